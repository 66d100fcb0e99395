import json

import pytest

from pytest_routecontract.core.english import marked
from pytest_routecontract.ratchet.run import Selection
from pytest_routecontract.report.document import build
from pytest_routecontract.report.folder import ReportFolder

from .conftest import CASES, KEYS


def listed(page):
    return page.locator(".case button").all_inner_texts()


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent")


@pytest.fixture
def page(changed, visit):
    return visit(changed.out, unfolded=True)


def top(locator):
    return locator.first.bounding_box()["y"]


def words(locator):
    return " ".join(locator.inner_text().split())


def test_the_order_is_verdict_what_blocks_worse_cases_table_and_list_and_the_rest_is_folded(changed, visit):
    page = visit(changed.out)
    assert page.locator("h1").inner_text() == "The contract fails"
    assert page.locator(".lead").inner_text() == "1 case became destructive, 1 case got worse, 1 case got better"
    assert page.locator(".blocked li").all_inner_texts() == [
        "ratchet[small]: 1 case got worse (sleep)",
        "gate[small: destructive <= 0]: 1 of 7 is above 0",
    ]
    places = [top(page.locator(part)) for part in ("h1", ".blocked", ".moved .case", ".change .figures", ".cases")]
    assert places == sorted(places)
    assert places[-1] < 1200
    assert page.locator(".figures:visible").count() == 1
    folds = {text.split()[0] for text in page.locator(".fold:not([open]) > summary").all_inner_texts()}
    assert folds >= {"Figures", "Confusion", "Precision", "Latency", "Calibration"}
    page.get_by_text("What to do").click()
    assert '--route-accept="REASON"' in page.locator(".blocked").inner_text()


def test_a_worse_case_has_the_same_row_at_the_top_as_in_the_list(stored, visit):
    pay = [{"intent": "transfer", "slots": {"to": name, "amount": 5}} for name in ("ann", "bob")]
    stored.suite("bank.routing", [{"id": "both", "text": "pay them", "calls": pay}])
    wrong = {"intent": "transfer", "slots": {"to": "bob", "amount": 50}}
    for calls, flags in ((pay, ["--route-update"]), ([wrong, pay[0]], [])):
        stored.answer("bank.routing", "router", {"both": {"calls": calls}})
        stored.score(*flags)
    page = visit(stored.out)
    above, below = page.locator(".moved .case"), page.locator(".cases .case")
    assert above.inner_text() == below.inner_text()
    assert above.locator("mark").all_inner_texts() == ['"amount": 50']
    assert "in transfer, call 1 of the answer, amount should be 5, and is 50" in above.inner_text()
    assert "transfer#" not in page.locator("main").inner_text() + stored.markdown()


def test_a_case_that_is_worse_with_no_failed_check_says_why(stored, visit):
    stored.suite("home.routing", [{"id": "lamp", "text": "lamp on", "intent": "act", "slots": {"on": True}}])
    for answer, flags in (({"slots": {"on": True}}, ["--route-update"]), ({"deferred": ["on"]}, [])):
        stored.answer("home.routing", "router", {"lamp": {"intent": "act", **answer}})
        stored.score(*flags)
    assert "it leaves on for later" in visit(stored.out).locator(".moved .case").inner_text()


def test_where_only_errors_block_they_come_first_and_accepted_changes_are_folded(stored, recorded, visit):
    stored.commit()
    worse = recorded | {"hello": "query", "keys": "chat", "lamp": "chat"}
    stored.answer("home.routing", "small", worse)
    stored.answer("home.routing", "large", worse)
    stored.score("--route-accept=a cheaper model")
    stored.answer("home.routing", "small", worse)
    stored.answer("home.routing", "large", {case: worse[case] for case in worse if case != "tree"})
    stored.answer("home.routing", "large", {"tree": None}, error="TimeoutError: no answer in 30 s")
    assert stored.score("--route-base=HEAD") == 1
    page = visit(stored.out)
    assert (page.locator(".change").count(), page.locator(".change[open]").count()) == (2, 0)
    cause = page.locator(".blocked").get_by_role("link", name="TimeoutError")
    assert top(cause) < 300
    cause.click()
    assert listed(page) == ["tree"]


def test_a_failure_against_the_base_links_to_its_cases(stored, recorded, visit):
    stored.commit()
    (stored.path / "baselines/home.routing.large.jsonl").unlink()
    for flags in (["--route-update"], ["--route-base=HEAD"]):
        stored.answer("home.routing", "small", recorded | {"keys": "chat", "lamp": "chat"})
        stored.answer("home.routing", "large", recorded | {"hello": "query"})
        stored.score(*flags)
    page = visit(stored.out)
    page.locator(".blocked").get_by_role("link", name="1 case worse than at the base").click()
    assert listed(page) == ["hello"]


def test_a_link_lists_a_routers_cases_in_the_order_of_its_summary(stored, visit):
    cases = [{"id": f"c{n}", "text": f"text {n}", "intent": "query"} for n in range(4)]
    stored.suite("home.routing", cases, routers=["a", "b"], mutating=["act"])
    right = {case["id"]: "query" for case in cases}
    wrong = {"a": {"c0": "act", "c1": "chat"}, "b": {"c0": "chat", "c1": "chat", "c3": "act"}}
    for changes, flags in (({"a": {}, "b": {}}, ["--route-update"]), (wrong, [])):
        for router, answers in changes.items():
            stored.answer("home.routing", router, right | answers)
        stored.score(*flags)
    page = visit(stored.out)
    assert listed(page) == ["c0", "c3", "c1", "c2"]
    of_b = page.locator(".change", has_text="home.routing b")
    of_b.locator(".moved summary").get_by_role("link").click()
    assert listed(page) == of_b.locator(".id").all_inner_texts() == ["c3", "c0", "c1"]


def test_a_reason_stands_only_on_the_cases_that_it_accepts(stored, recorded, visit):
    stored.commit()
    stored.suite("home.routing", [*CASES, {"id": "new", "text": "new", "intent": "chat"}], **KEYS)
    for flags in (["--route-accept=greetings moved"], ["--route-base=HEAD"]):
        wrong = {"hello": "query", "new": "query"}
        stored.answer("home.routing", "small", recorded | {"keys": "chat", "lamp": "chat"} | wrong)
        stored.answer("home.routing", "large", recorded | {"new": "chat"})
        assert stored.score(*flags) == 0
        page = visit(stored.out)
        assert page.locator(".cases .case", has_text="greetings moved").locator(".id").all_inner_texts() == ["hello"]
        page.get_by_role("radio", name="accepted 1").check()
        assert listed(page) == ["hello"]


def test_a_heading_says_which_way_each_figure_counts(page):
    groups = page.locator(".fold", has_text="95% intervals").locator("tbody")
    higher, lower, other = (group.locator("th").all_text_contents() for group in groups.all())
    assert higher == [
        "Higher is better",
        "intent accuracy",
        "full accuracy",
        "band boundary",
        "band clear",
        *higher[5:],
    ]
    assert lower == ["Lower is better", "missed clarify", "destructive", "flaky", "known misses"]
    assert "p50 / p95 / max" in other


def test_a_large_fall_on_few_cases_is_not_called_noise(stored, visit):
    stored.suite("home.routing", [{"id": str(n), "text": str(n), "intent": "chat"} for n in range(4)])
    for right, flags in ((4, ["--route-update"]), (1, [])):
        stored.answer("home.routing", "router", {str(n): "chat" if n < right else "act" for n in range(4)})
        stored.score(*flags)
    assert "full accuracy 4/4 100% 1/4 25% too few cases to tell" in words(visit(stored.out).locator(".change"))


def test_a_filter_that_would_list_nothing_is_not_offered(page):
    page.get_by_label("Search the cases").fill("lamp")
    assert page.locator("fieldset label:visible").all_inner_texts() == ["all 1", "better 1", "passed 1"]


# For each text of a table: whether it lies inside its cell, and that inside the window.
UNCUT = """
cells => cells.filter((cell) => cell.textContent).map((cell) => {
  const range = document.createRange();
  range.selectNodeContents(cell);
  const [text, box] = [range, cell].map((one) => one.getBoundingClientRect());
  return text.right <= box.right + 10 && box.right <= innerWidth;
})
"""


def test_no_number_is_cut_off(stored, visit):
    cases = [{"id": f"c{n}", "text": f"text {n}", "intent": f"a_label_with_a_long_name_{n % 2}"} for n in range(1001)]
    routers = [f"a_router_with_a_long_name_{n}" for n in range(5)]
    stored.suite("wide.routing", cases, routers=routers)
    for router in routers:
        stored.answer("wide.routing", router, dict.fromkeys((case["id"] for case in cases), cases[0]["intent"]))
    stored.score()
    page = visit(stored.out, unfolded=True)
    assert page.locator(".suite > .figures td", has_text="501/1001").count() == 2 * len(routers)
    for width in (320, 390, 801, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert all(page.locator(".figures td").evaluate_all(UNCUT)), width
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_matrix_opens_on_the_router_that_got_worse_and_hides_no_mistake(stored, visit):
    cases = [{"id": f"c{n}", "text": f"text {n}", "calls": []} for n in range(90)]
    cases += [{"id": f"p{n}", "text": f"pay {n}", "intent": "pay"} for n in range(3)]
    stored.suite("wide.routing", cases, routers=["steady", "changed"])
    right = {case["id"]: case.get("intent", {"calls": []}) for case in cases}
    # Five pairs of 10 for one label, a pair of 3, and 30 pairs of 1.
    wrong = {f"c{n}": f"tool{n // 10 if n < 50 else n}" for n in range(80)} | {f"p{n}": "close" for n in range(3)}
    for changes, flags in (({}, ["--route-update"]), (wrong, [])):
        stored.answer("wide.routing", "steady", right)
        stored.answer("wide.routing", "changed", right | changes)
        stored.score(*flags)
    page = visit(stored.out, unfolded=True)
    assert page.locator(".confusion").get_by_label("Router").input_value() == "changed"
    assert page.locator(".pairs li > span").all_inner_texts()[:7] == ["10"] * 5 + ["3", "1"]
    row = page.locator(".matrix tbody tr", has_text="(none)")
    assert sum(map(int, row.locator("a").all_inner_texts())) == 90
    assert page.locator(".matrix").evaluate("matrix => matrix.scrollWidth <= matrix.clientWidth")
    row.get_by_label("answered another label: 18 of 90").click()
    assert page.locator(".cases output").inner_text() == "10 of 18 cases"


def test_filters(page):
    kinds = {"worse": "sleep", "better": "lamp", "known miss": "keys", "destructive": "sleep", "flaky": "keys"}
    for kind, case in kinds.items():
        page.get_by_role("radio", name=f"{kind} 1").check()
        assert listed(page) == [case]
    page.get_by_role("radio", name="all 7").check()
    assert listed(page)[:3] == ["sleep", "lamp", "keys"]


def test_search(page):
    page.locator(".cases").get_by_label("Router").select_option("small")
    for words, cases in {"ЕЛКУ": ["tree"], "did query": ["keys", "steps"], "vague": ["vague"], ".*": []}.items():
        page.get_by_label("Search the cases").fill(words)
        page.keyboard.press("Enter")
        assert listed(page) == cases


def test_a_cell_of_the_matrix_leads_to_its_cases_whatever_was_filtered(page):
    page.get_by_label("Search the cases").fill("lamp")
    page.get_by_role("radio", name="better").check()
    page.locator(".matrix").get_by_label("expected query, answered act: 1 of 3 cases").click()
    assert listed(page) == ["sleep"]
    page.locator(".confusion").get_by_label("Router").select_option("large")
    page.locator(".matrix").get_by_label("expected query, answered query: 3 of 3 cases").click()
    assert listed(page) == ["sleep", "keys", "steps"]
    page.get_by_role("button", name="expected query ✕").click()
    page.get_by_role("button", name="answered query ✕").click()
    assert len(listed(page)) == 7


def test_slices_and_comparisons_lead_to_their_cases(page):
    page.locator(".slices tr", has_text="boundary").get_by_role("link", name="1/3 33% (6–79)").click()
    assert listed(page) == ["sleep", "keys"]
    page.get_by_title("Remove this filter").click()
    page.get_by_role("link", name="only large gets 2").click()
    assert listed(page) == ["sleep", "keys"]


def test_the_keyboard_alone_goes_from_the_matrix_to_a_case(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return focused(page)

    page.locator(".confusion").get_by_label("Router").focus()
    assert press("Tab").startswith("expected (clarify), answered (clarify)")
    assert press("ArrowDown", "ArrowDown", "ArrowDown").startswith("expected query, answered chat")
    assert press("ArrowLeft").startswith("expected query, answered act")
    assert press("Tab", "Shift+Tab").startswith("expected query, answered act")
    assert press("Enter") == "Cases"
    assert press(*["Tab"] * 6) == "sleep"
    press("Enter")
    assert "act changes something" in page.locator(".details").inner_text()
    press("Shift+Tab", "ArrowRight")
    assert page.get_by_role("radio", name="worse").is_checked()
    assert listed(page) == ["sleep"]


def test_plots(page):
    latency, calibration = page.locator("figure").all()
    assert "small p50 8.0 ms, p95 14 ms in 14 calls\n" in latency.inner_text()
    assert latency.locator("text").all_text_contents()[5:] == [f"{time} ms" for time in (1, 2, 5, 10, 20, 50, 100)]
    assert latency.locator("polyline").first.get_attribute("points").split()[-1] == "57.31,0"  # log10(14) / 2
    assert "large calibration error 0.250 in 12 answers" in calibration.inner_text()
    assert [calibration.locator("circle").get_attribute(name) for name in ("cx", "cy")] == ["75.0%", "0.0%"]
    assert page.get_by_text("These timings were contended").count() == 0


def test_contended_timings_are_called_that(stored, recorded, visit):
    stored.answer("home.routing", "large", recorded, contended=True, latency_ms=0)
    stored.score()
    assert visit(stored.out, unfolded=True).get_by_text("These timings were contended").is_visible()


def test_it_follows_the_colour_scheme_and_fits_a_phone(changed, visit):
    pages = [visit(changed.out, color_scheme=one, viewport={"width": 390, "height": 800}) for one in ("light", "dark")]
    light, dark = (page.evaluate("getComputedStyle(document.body).backgroundColor") for page in pages)
    assert (light, dark) == ("rgb(255, 255, 255)", "rgb(20, 23, 28)")
    assert pages[0].evaluate("document.documentElement.scrollWidth") == 390


def test_the_policy_allows_no_source(page):
    policy = page.locator("[http-equiv=Content-Security-Policy]").get_attribute("content")
    sources = {source for directive in policy.split(";") for source in directive.split()[1:]}
    assert policy.startswith("default-src 'none';")
    assert {source for source in sources if not source.startswith("'sha256-")} == {"'none'"}


def test_150_labels(stored, visit):
    cases = [{"id": f"c{n}", "text": f"text {n}", "intent": f"label{n % 150}"} for n in range(450)]
    stored.suite("wide.routing", cases)
    answers = {case["id"]: case["intent"] for case in cases}
    stored.answer("wide.routing", "router", answers | {"c149": "label77", "c299": "label77"})
    stored.score()
    page = visit(stored.out, unfolded=True)
    labels, cell = (
        page.locator(".matrix thead th[title]"),
        page.locator(".matrix").get_by_label("label149, answered label77"),
    )
    assert (labels.count(), cell.inner_text()) == (20, "2")
    page.get_by_label("Find a label").fill("label77")
    assert labels.all_inner_texts() == ["label77", "label149"]
    page.get_by_label("Find a label").fill("")
    page.get_by_label("Labels shown").select_option("200")
    assert labels.count() == 150
    cell.click()
    assert listed(page) == ["c149", "c299"]
    page.goto(page.url.partition("#")[0])
    assert len(listed(page)) == 10
    assert page.locator(".cases output").inner_text() == "10 of 450 cases"
    page.get_by_role("button", name="Show more").click()
    assert len(set(listed(page))) == 210


def test_the_offending_word_is_marked_and_a_fallback_is_no_pass_of_the_model(stored, visit):
    cases = [{"id": name, "input": name} for name in ("flowers", "tea", "canned")]
    stored.suite("nudge.phrasing", cases, language="ru", address="formal")
    canned = {"text": "Пора отдохнуть.", "fallback": True}
    stored.answer(
        "nudge.phrasing", "phraser", {"flowers": "Цветы ждут, а ты нет.", "tea": "Чай готов.", "canned": canned}
    )
    stored.score()
    page = visit(stored.out)
    assert page.locator("mark").all_inner_texts() == ["ты"]
    assert "fallback" in page.locator(".case", has_text="canned").inner_text()
    page.locator(".figures tr", has_text="address").get_by_role("link", name="1/3").click()
    assert listed(page) == ["flowers", "canned"]
    page.locator(".figures tr", has_text="placeholder").get_by_role("link", name="2/3").click()
    assert listed(page) == ["canned"]


@pytest.mark.parametrize(
    ("text", "words", "pieces"),
    [
        ("ты и цветы", ["ты"], "[ты] и цветы"),
        ("a{x}b", ["{x}"], "a[{x}]b"),
        ("one two three", ["one two", "two three"], "[one two three]"),
        ("plain", [], "plain"),
    ],
)
def test_marking(text, words, pieces):
    assert "".join(f"[{piece.text}]" if piece.wrong else piece.text for piece in marked(text, words)) == pieces


def test_an_episode_shows_its_trace(stored, visit):
    stored.suite("desk.routing", [{"id": "save", "text": "save it", "intent": "CLICK"}], episode={"stop": ["DONE"]})
    click = {"intent": "CLICK", "slots": {"target": "Save"}}
    stored.answer("desk.routing", "router", {"save": click}, then=[{"answer": click, "ok": False}, {"answer": "DONE"}])
    stored.score()
    page = visit(stored.out)
    assert page.locator(".answer p").inner_text() == 'CLICK {"target": "Save"} → CLICK {"target": "Save"} → DONE'
    assert page.locator(".answer small").inner_text().startswith("repeat:")
    page.get_by_role("button", name="save", exact=True).click()
    assert 'step 2\nCLICK {"target": "Save"} → failed\nstep 3\nDONE' in page.locator(".details").inner_text()


@pytest.mark.parametrize(
    ("case", "expected"),
    [({"sequence": ["FIND", "OPEN"]}, "FIND → OPEN"), ({"sequence": ["FIND", "MOVE"]}, "FIND → MOVE"), ({}, "FIND")],
)
def test_an_episode_shows_all_that_was_expected_and_marks_the_harmful_step(stored, visit, case, expected):
    cases = [{"id": "plan", "text": "find the plan", "intent": "FIND", **case}]
    cases += [{"id": label, "text": label, "intent": label} for label in ("DELETE", "MOVE")]
    stored.suite("desk.routing", cases, episode={"stop": ["DONE"]}, mutating=["DELETE", "MOVE"])
    right = [*case.get("sequence", ["FIND"])[1:], "DONE"]
    for later, flags in ((right, ["--route-update"]), (["DELETE", "DONE"], [])):
        stored.answer("desk.routing", "router", {"plan": "FIND"}, then=[{"answer": one} for one in later])
        stored.answer("desk.routing", "router", {"DELETE": "DELETE", "MOVE": "MOVE"}, then=[{"answer": "DONE"}])
        stored.score(*flags)
    row = visit(stored.out).locator(".moved .case")
    assert row.locator(":is(.expected, .answer) p").all_inner_texts() == [expected, "FIND → DELETE → DONE"]
    assert row.locator("mark").all_inner_texts() == ["DELETE"]


def test_a_run_with_no_suite_shows_its_problems(tmp_path, visit):
    ReportFolder(tmp_path).write(
        build([], ["a.routing.yaml:3: <no cases>\nAdd some."], Selection(), None, verbose=False)
    )
    text = visit(tmp_path).locator("main").inner_text()
    assert text.startswith("The contract fails")
    assert "a.routing.yaml:3: <no cases>\nAdd some." in text


# For each cell in sight: whether a tap on its left edge, middle and right edge reaches it, and is clear of the total.
TAPS = """
(matrix) => [...matrix.querySelectorAll("tbody tr")].flatMap((row) => {
  row.scrollIntoView({ block: "center" });
  const total = row.querySelector("small").getBoundingClientRect();
  const inSight = [...row.querySelectorAll("a")].filter((cell) => cell.getBoundingClientRect().right < 370);
  return inSight.map((cell) => {
    const { left, right, top, bottom } = cell.getBoundingClientRect();
    const reaches = (x) => document.elementFromPoint(x, (top + bottom) / 2) === cell;
    return total.right <= left && [left + 1, (left + right) / 2, right - 1].every(reaches);
  });
})
"""


@pytest.mark.parametrize("stem", ["a", "billing_invoices_documents_download_"])
def test_on_a_phone_no_total_lies_over_a_cell_of_the_matrix(stored, visit, stem):
    cases = [{"id": f"c{n}", "text": f"text {n}", "intent": f"{stem}{n % 11}"} for n in range(121)]
    stored.suite("wide.routing", cases)
    answers = {case["id"]: f"{stem}{number // 11}" for number, case in enumerate(cases)}
    stored.answer("wide.routing", "router", answers)
    stored.score()
    page = visit(stored.out, unfolded=True, viewport={"width": 390, "height": 800})
    assert page.locator(".matrix").evaluate("matrix => matrix.scrollWidth <= matrix.clientWidth")
    page.get_by_label("Labels shown").select_option("20")
    taps = page.locator(".matrix").evaluate(TAPS)
    assert len(taps) >= 4 * 11
    assert all(taps)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_on_a_phone_no_line_ends_inside_a_value(changed, visit):
    page = visit(changed.out, unfolded=True, viewport={"width": 390, "height": 800})
    lines = page.locator(".value:visible").evaluate_all(
        "values => Object.fromEntries(values.map(value => [value.textContent, value.getClientRects().length]))"
    )
    assert {"71% (36–92)", "8.0 / 14 / 14 ms", "1 of 7"} <= lines.keys()
    assert set(lines.values()) == {1}


def test_a_new_failure_comes_before_the_known_ones_and_is_not_cut(stored, visit):
    slots = {f"argument_number_{number}": "right" for number in range(30)}
    stored.suite("bank.routing", [{"id": "pay", "text": "pay", "intent": "pay", "slots": slots | {"zone": "right"}}])
    for zone, flags in (("right", ["--route-update"]), ("x" * 300, [])):
        answer = {"intent": "pay", "slots": dict.fromkeys(slots, "wrong") | {"zone": zone}}
        stored.answer("bank.routing", "router", {"pay": answer})
        stored.score(*flags)
    notes = visit(stored.out).locator(".cases .answer small").all_inner_texts()
    failures = [note for note in notes if "should be" in note]
    assert failures[0] == f"new: slots: zone should be 'right', and is '{'x' * 300}'"
    assert (len(failures), notes[-1]) == (6, "and 25 more failures, in the details")


def test_a_leak_is_found_by_its_seed_and_is_listed_even_if_it_did_not_run(stored, visit):
    texts = {"near": "please remind me to water the plants", "absent": "good night", "clean": "hello"}
    (stored.path / "chat.txt").write_text("please remind me to water the plants tonight\ngood night\n")
    cases = [{"id": name, "text": text, "intent": "chat"} for name, text in texts.items()]
    heldout = {"on_leak": "report", "match": "near", "similarity": 0.6}
    stored.suite("home.routing", cases, seeds=["chat.txt"], heldout=heldout)
    stored.answer("home.routing", "router", {"near": "chat", "clean": "chat"})
    stored.score()
    page = visit(stored.out)
    page.get_by_label("Search the cases").fill("tonight")
    assert listed(page) == ["near"]
    page.get_by_role("link", name="2 cases also among the seeds").first.click()
    assert listed(page) == ["near", "absent"]
    assert page.locator(".not-run").count() == 1


def tool(name, **properties):
    return {"name": name, "parameters": {"type": "object", "properties": properties}}


def test_of_four_calls_only_the_one_that_is_wrong_is_marked_and_named(stored, visit):
    pay = [{"intent": "pay", "slots": {"to": name, "amount": 5}} for name in ("ann", "bob", "cy", "di")]
    tools = [tool("pay", to={"type": "string"}, amount={"type": "integer"})]
    stored.suite("bank.routing", [{"id": "all", "text": "pay them all", "calls": pay}], tools=tools)
    wrong = {"intent": "pay", "slots": {"to": "ann", "amount": "lots"}}
    stored.answer("bank.routing", "router", {"all": {"calls": [pay[1], wrong, *pay[2:]]}})
    stored.score()
    page = visit(stored.out)
    assert page.locator("mark").all_inner_texts() == ['"amount": "lots"']
    notes = page.locator(".answer small").all_inner_texts()
    assert [note.partition(":")[0] for note in notes if "call 2" in note] == ["slots", "schema"]
    assert not any("#1" in note for note in notes)


def test_what_no_case_guards_is_listed_with_precision_and_the_rows_that_wait(stored, visit):
    tools = [tool("pay", to={"type": "string"}, speed={"enum": ["now", "later"]}), tool("search"), tool("close")]
    cases = [
        {"id": "rent", "text": "pay the rent now", "intent": "pay", "slots": {"speed": "now"}},
        {"id": "fee", "text": "what is the fee", "forbidden": ["pay"]},
        {"id": "new", "text": "shut it", "intent": "close", "unreviewed": "near another label"},
    ]
    stored.suite("bank.routing", cases, tools=tools, extra_calls=["search"])
    rent = {"intent": "pay", "slots": {"speed": "now"}, "executed": [{"intent": "search"}]}
    stored.answer("bank.routing", "router", {"rent": rent, "fee": "pay"})
    stored.score()
    page = visit(stored.out, unfolded=True)
    assert page.locator(".no-passing-case li").all_inner_texts() == ["close", "search"]
    assert "1 unreviewed row" in page.locator(".suite").inner_text()

    page.get_by_role("button", name="rent").click()
    rent_row = page.locator(".case", has_text="rent").inner_text()
    assert "may also call search" in rent_row
    assert "after it ran search" in rent_row
    page.locator(".slices", has_text="Precision").get_by_role("link", name="1/2").click()
    assert listed(page) == ["fee"]
    assert "any answer but pay" in page.locator(".case").inner_text()


def test_the_change_of_a_sealed_suite_is_told_with_no_case_and_no_link(pytester, visit):
    cases = [{"id": f"secret{n}", "text": f"secret {n}", "intent": "secret", "band": "secret"} for n in range(4)]
    gates = [{"metric": "intent_accuracy", "each": "band", "min": 1}]
    suite = {"sealed": True, "tools": [tool("secret", secret={})], "gates": gates, "cases": cases}
    pytester.makefile(".routing.json", exam=json.dumps(suite))
    for missed, flags in ((None, ["--route-update"]), ("secret 1", [])):
        router = f"lambda text: None if text == {missed!r} else 'secret'"
        pytester.makeconftest(f"import pytest\n@pytest.fixture\ndef router(): return {router}")
        pytester.runpytest("-p", "no:asyncio", "--route-sealed", "--route-report=out", *flags)
    page = visit(pytester.path / "out")
    assert "full accuracy 4/4 100% 3/4 75%" in words(page.locator(".change"))
    assert page.locator("main a[href*='list='], main a[href*='case=']").count() == 0
    assert "secret" not in page.content()
