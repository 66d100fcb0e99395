"""The page keeps its state in its address."""

import json

import pytest

PHONE = {"width": 390, "height": 800}


def listed(page):
    return page.locator(".case button").all_inner_texts()


@pytest.fixture
def page(changed, visit):
    return visit(changed.out, unfolded=True)


def test_a_reload_and_a_sent_link_show_the_same(page):
    page.get_by_role("radio", name="worse").check()
    page.get_by_label("Search the cases").fill("спал")
    page.get_by_role("button", name="sleep").click()
    page.reload()
    assert listed(page) == ["sleep"]
    assert page.get_by_role("radio", name="worse").is_checked()
    assert page.get_by_label("Search the cases").input_value() == "спал"
    page.get_by_role("link", name="Link to this case").click()
    assert page.url.endswith("#suite=home.routing&case=sleep")
    page.reload()
    assert "act changes something" in page.locator(".details").inner_text()


def test_back_and_forward_restore_the_controls_and_the_cases(page):
    page.locator(".matrix").get_by_label("expected query, answered act").click()
    page.locator(".cases").get_by_label("Router").select_option("large")
    assert (listed(page), page.locator(".confusion").get_by_label("Router").input_value()) == ([], "small")
    page.go_back()
    assert (listed(page), page.locator(".cases").get_by_label("Router").input_value()) == (["sleep"], "small")
    page.go_back()
    assert len(listed(page)) == 7
    page.go_forward()
    assert listed(page) == ["sleep"]


def test_a_cell_keeps_its_meaning_for_another_router(page):
    page.locator(".matrix").get_by_label("expected query, answered query").click()
    assert listed(page) == ["steps"]
    page.locator(".cases").get_by_label("Router").select_option("large")
    assert listed(page) == ["sleep", "keys", "steps"]


@pytest.mark.parametrize(
    ("within", "name", "cases"),
    [
        (".lead", "1 case got worse", ["sleep"]),
        (".lead", "1 case became destructive", ["sleep"]),
        (".moved", "sleep", ["sleep"]),
        (".moved:has-text('Better')", "1 case", ["lamp"]),
        (".blocked", "1 of 7 is above 0", ["sleep"]),
        (".figures tr:has-text('destructive')", "1/7", ["sleep"]),
        (".figures tr:has-text('intent accuracy')", "5/7", ["sleep", "keys"]),
        (".figures tr:has-text('flaky')", "1/7", ["keys"]),
    ],
)
def test_a_figure_leads_to_its_cases(page, within, name, cases):
    page.locator(within).get_by_role("link", name=name).first.click()
    assert listed(page) == cases
    assert 0 <= page.locator(".cases h3").bounding_box()["y"] < page.viewport_size["height"]


def test_a_row_has_every_routers_answer_and_fits_a_phone(changed, visit):
    page = visit(changed.out, unfolded=True, viewport=PHONE)
    page.get_by_role("link", name="only large gets 2").click()
    row = page.locator(".cases .case").first
    assert row.locator(".answer p").all_inner_texts() == ["small act", "large query"]
    for part in (row.locator(".input"), *row.locator(".answer").all()):
        box = part.bounding_box()
        assert box["x"] + box["width"] <= PHONE["width"]


def test_the_search_does_not_find_the_pages_own_words(page):
    page.get_by_label("Search the cases").fill("intent")
    assert listed(page) == []


def test_an_address_that_means_nothing_lists_nothing(page):
    page.goto(page.url + "#constructor=%3Cb%3E&rows=x&router=none&size=-")
    assert listed(page) == []
    assert page.get_by_title("Remove this filter").inner_text() == "constructor <b> ✕"


def test_calls_are_shown_with_the_differing_argument_marked(stored, visit):
    pay = [{"intent": "pay", "slots": {"to": name, "amount": 5}} for name in ("bob", "eve")]
    stored.suite("bank.routing", [{"id": "both", "text": "pay them", "calls": pay}])
    wrong = [pay[1], {"intent": "pay", "slots": {"amount": 50, "now": True}}, {"intent": "close"}]
    stored.answer("bank.routing", "router", {"both": {"calls": wrong}})
    stored.score()
    marks = visit(stored.out).locator("mark").all_inner_texts()
    assert marks == ['"amount": 50', '"now": true', '"to": missing', "close"]


def test_changes_from_the_base_are_listed_with_their_reasons(stored, recorded, visit):
    stored.commit()
    suite = stored.path / "home.routing.json"
    document = json.loads(suite.read_text())
    suite.write_text(json.dumps(document | {"cases": document["cases"][1:]}))
    del recorded["sleep"]
    for flags in (["--route-accept=no sleep tracking"], []):
        stored.answer("home.routing", "small", recorded | {"keys": "chat", "lamp": "chat"})
        stored.answer("home.routing", "large", recorded)
        assert stored.score("--route-base=HEAD", *flags) == 0
    page = visit(stored.out)
    page.locator(".lead").get_by_role("link", name="1 case removed").click()
    assert listed(page) == ["sleep"]
    assert "reason: no sleep tracking" in page.locator(".cases .case").inner_text()


def test_every_deleted_case_is_listed(stored, recorded, visit):
    stored.suite("home.routing", [{"id": "hello", "text": "hello there", "intent": "chat"}], routers=["large"])
    stored.answer("home.routing", "large", {"hello": "chat"})
    stored.score()
    page = visit(stored.out)
    page.get_by_role("radio", name="removed 6").check()
    assert set(listed(page)) == recorded.keys() - {"hello"}


def test_long_names_can_be_told_apart_and_a_label_is_found_by_the_suites_own_word(stored, visit):
    names = [f"billing.invoices.documents.download.{number:02}" for number in range(25)]
    cases = [{"id": name[-2:], "text": name, "intent": name} for name in names]
    cases += [{"id": f"oos{number}", "text": f"other {number}", "intent": "oos"} for number in range(12)]
    router = "a_router_whose_name_goes_on_for_fifty_one_characters"
    stored.suite("wide.routing", cases, routers=[router], clarify_labels=["oos"])
    answers = {case["id"]: names[index % 25] for index, case in enumerate(cases)}
    stored.answer("wide.routing", router, answers | {"00": names[1]})
    stored.score()
    page = visit(stored.out, unfolded=True, viewport=PHONE)
    page.get_by_label("Labels shown").select_option("20")
    heads = page.locator(".matrix thead th[title]").all_inner_texts()
    assert len(set(heads)) == len(heads) == 20
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert f"{names[0]} → {names[1]}" in page.locator(".pairs").inner_text()
    page.get_by_label("Find a label").fill("oos")
    assert "(clarify)" in page.locator(".matrix tbody th").first.inner_text()


def in_sight(page, locator):
    return 0 <= locator.bounding_box()["y"] < page.viewport_size["height"]


@pytest.fixture
def two_suites(stored, visit):
    """Each has 40 cases, and the router got worse on two."""
    cases = [{"id": f"c{number}+x", "text": f"text {number}", "intent": "chat"} for number in range(40)]
    right = {case["id"]: "chat" for case in cases}
    for answers, flags in ((right, ["--route-update"]), (right | {"c1+x": "act", "c2+x": "act"}, [])):
        for name in ("first.routing", "second.routing"):
            stored.suite(name, cases)
            stored.answer(name, "router", answers)
        stored.score(*flags)
    return visit(stored.out)


def paste(page, address):
    """Into the open tab, so the page is not loaded again."""
    with page.expect_navigation():
        page.evaluate("address => { location.hash = address }", address)
    page.wait_for_function("() => history.state !== null")


def test_a_pasted_link_scrolls_to_its_case_and_a_plus_sign_is_no_space(two_suites):
    paste(two_suites, "#suite=second.routing&case=c7+x")
    second = two_suites.get_by_label("second.routing")
    assert listed(second) == ["c7+x"]
    assert in_sight(two_suites, second.locator(".case"))


@pytest.mark.parametrize("rows", ["215", "-3", "0", "1.5"])
def test_a_link_to_a_row_far_down_shows_that_row(two_suites, rows):
    paste(two_suites, f"#suite=first.routing&rows={rows}&open=c33%2Bx")
    assert in_sight(two_suites, two_suites.locator(".details"))
    assert two_suites.locator(".case:has(.details) button").inner_text() == "c33+x"


def test_back_returns_to_where_the_reader_was(two_suites):
    link = two_suites.locator(".change .figures").get_by_role("link").last
    link.click()
    two_suites.go_back()
    two_suites.wait_for_function("link => link.getBoundingClientRect().y > 0", arg=link.element_handle())
    assert in_sight(two_suites, link)
    assert link.evaluate("link => link === document.activeElement")


def test_the_focus_follows_a_suites_link_and_back(two_suites):
    link = two_suites.locator("nav").get_by_role("link", name="second.routing")
    link.press("Enter")
    two_suites.keyboard.press("Tab")
    search = two_suites.get_by_label("second.routing").get_by_label("Search the cases")
    assert search.evaluate("field => field === document.activeElement")
    two_suites.go_back()
    two_suites.wait_for_function("link => link === document.activeElement", arg=link.element_handle())


def test_a_row_that_a_link_opened_can_be_closed_and_opened_again(page):
    page.locator(".moved").get_by_role("link", name="sleep").click()
    shown = [page.locator(".details").count()]
    for _ in range(2):
        page.get_by_role("button", name="sleep", exact=True).click()
        shown.append(page.locator(".details").count())
    assert shown == [1, 0, 1]


def test_each_suite_keeps_its_own_filters(two_suites):
    first, second = two_suites.get_by_label("first.routing"), two_suites.get_by_label("second.routing")
    first.get_by_role("radio", name="worse").check()
    second.locator("summary").first.click()
    second.get_by_label("Search the cases").fill("text 39")
    second.get_by_role("button", name="c39+x").click()
    two_suites.locator("nav").get_by_role("link", name="first.routing").click()
    two_suites.reload()
    assert (listed(first), listed(second)) == (["c1+x", "c2+x"], ["c39+x"])
    assert second.locator(".details").count() == 1


def test_a_count_over_several_suites_leads_from_one_to_the_next(two_suites):
    two_suites.locator(".lead").get_by_role("link", name="4 cases").click()
    assert listed(two_suites) == ["c1+x", "c2+x"] * 2
    two_suites.get_by_role("link", name="and 2 cases in second.routing").click()
    assert in_sight(two_suites, two_suites.get_by_label("second.routing").locator(".case").first)


def test_an_address_with_no_suite_is_for_them_all(two_suites):
    paste(two_suites, "#status=worse")
    two_suites.get_by_role("button", name="c1+x").first.click()
    assert listed(two_suites) == ["c1+x", "c2+x"] * 2


def test_the_router_of_the_matrix_is_not_that_of_the_list(page):
    page.get_by_role("radio", name="worse").check()
    page.locator(".confusion").get_by_label("Router").select_option("large")
    page.reload()
    assert listed(page) == ["sleep"]
    assert page.locator(".matrix a.wrong").count() == 0


def test_a_number_from_another_run_lists_nothing(page):
    paste(page, "#suite=home.routing&list=0123456789")
    assert listed(page) == []
    assert page.get_by_title("Remove this filter").inner_text() == "a number of another report ✕"
