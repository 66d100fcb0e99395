import pytest

from pytest_routecontract.ratchet.run import Selection
from pytest_routecontract.report.document import build
from pytest_routecontract.report.markdown import render_markdown

COMMENT_LIMIT = 65_536


def test_an_unchanged_run(stored, recorded, snapshot):
    stored.answer("home.routing", "large", recorded)
    assert stored.score() == 0
    assert stored.markdown() == snapshot


def test_a_worse_case(changed, snapshot):
    assert changed.markdown() == snapshot


def test_the_suite_that_fails_comes_first_and_figures_are_folded(stored, recorded, snapshot):
    stored.suite("a.phrasing", [{"id": "water", "input": "water"}], max_words=3)
    stored.answer("a.phrasing", "phraser", {"water": "Drink some water"})
    stored.answer("home.routing", "large", recorded | {"hello": "query"})
    assert stored.score() == 1
    text = stored.markdown()
    assert text.index("home.routing") < text.index("a.phrasing") < text.index("<details>")
    assert text == snapshot


def test_a_partial_run_says_so_at_the_top(stored, recorded):
    stored.answer("home.routing", "large", {"lamp": "act"})
    assert stored.score() == 0
    assert stored.markdown().startswith(
        "### routecontract: the contract holds as far as it ran\n\n1 partial run, 2 gates skipped.\n"
    )


@pytest.mark.parametrize(("problems", "headline"), [(["a.yaml:3: no cases"], "fails"), ([], "nothing was tested")])
def test_a_run_with_no_suite(problems, headline):
    title, _, rest = render_markdown(build([], problems, Selection(), None, verbose=False)).partition("\n")
    assert title.endswith(headline)
    assert all(problem in rest for problem in problems)


@pytest.mark.parametrize(
    "label",
    ["@octocat", "#12", "GH-12", "a9a834f0", "www.example.com", ":tada:", "_a_", "a|b", "a\\|b", "`", "$x$", "&lt;"],
)
def test_a_label_that_github_would_act_on_is_code_in_a_table(stored, read_markdown, label):
    stored.suite("one.routing", [{"id": "one", "text": "one", "intent": "chat", "band": label}])
    stored.answer("one.routing", "router", {"one": "chat"})
    assert stored.score() == 0
    code, _ = read_markdown(stored.markdown())
    assert f"band {label}" in code


def test_one_large_suite_stays_short(stored):
    routers = [f"router{number}" for number in range(12)]
    cases = [{"id": f"c{n}", "text": f"{n} " + "я" * 500, "intent": "chat", "band": f"b{n}"} for n in range(40)]
    gates = [{"metric": "intent_accuracy", "band": case["band"], "min": 1} for case in cases]
    stored.suite("big.routing", cases, routers=routers, gates=gates)
    for label, flags, status in [("chat", ["--route-update"], 0), ("щ" * 500, [], 1)]:
        for router in routers:
            stored.answer("big.routing", router, {case["id"]: label for case in cases})
        assert stored.score(*flags) == status
    text = stored.markdown()
    assert "40 cases got worse" in text
    assert "8 of 12 columns" in text
    assert len(text.splitlines()) < 170


def test_many_suites_fit_a_comment_and_the_failure_is_kept(stored, read_markdown):
    for number in range(300):
        name = f"{number:03}{'я' * 40}.routing"
        stored.suite(name, [{"id": "one", "text": "one", "intent": "chat"}])
        stored.answer(name, "router", {"one": "chat" if number < 299 else "act"})
    assert stored.score() == 1
    text = stored.markdown()
    code, prose = read_markdown(text)
    assert COMMENT_LIMIT * 0.8 < len(text.encode()) <= COMMENT_LIMIT
    assert code[0].startswith("299")
    assert "Some of this summary did not fit. " in prose
