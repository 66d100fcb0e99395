"""For any two runs and any edits of a suite, every place gives each case the same status."""

import re
import shutil

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from pytest_routecontract.ratchet import compare

CASES = {
    "a": {"intent": "query"},
    "b": {"intent": "query", "forbidden": ["chat"]},
    "c": {"intent": "act", "slots": {"x": 1}},
    "d": {"intent": "chat"},
    "e": {"clarify": True},
}
SURE = {"q": {"intent": "query"}, "r": {"intent": "act"}, "s": {"intent": "chat"}}
ANSWERS = ["query", "chat", "act", {"intent": "act", "slots": {"x": 1}}, None, {"intent": "query", "fallback": True}]
RUNS = st.fixed_dictionaries(dict.fromkeys(CASES, st.sampled_from(ANSWERS)))
CHANGES = st.dictionaries(st.sampled_from(list(CASES)), st.sampled_from(ANSWERS), max_size=3)
FREE_EDITS = st.sets(st.sampled_from(["rename", "punctuate", "add a case", "add a gate", "forbid"]))
RELABELS = st.dictionaries(st.sampled_from("ad"), st.sampled_from(["query", "chat"]), max_size=1)
LIMITS = settings(max_examples=10, suppress_health_check=list(HealthCheck))
RIGHT = {"a": "query", "b": "query", "c": ANSWERS[3], "d": "chat", "e": None}


def write(project, answers, edits=(), relabels=None):
    cases = [{"id": id, "text": f"say {id}", **keys} for id, keys in (CASES | SURE).items()]
    for case in cases:
        case.update({"intent": relabels[case["id"]]} if case["id"] in (relabels or {}) else {})
        case["text"] += "!" * ("punctuate" in edits)
    if "add a case" in edits:
        cases.append({"id": "new", "text": "new", "intent": "chat"})
    if "forbid" in edits:
        cases[-2 - ("add a case" in edits)]["forbidden"] = ["chat"]
    project.suite(cases, mutating=["act"], gates=[{"metric": "cases", "min": 1}] * ("add a gate" in edits))
    project.answer(**answers)
    if "rename" in edits:
        for name in ("demo.routing.json", "router.json"):
            project.write(name, (project.path / name).read_text().replace('"act"', '"switch"'))


def start(repo, answers):
    for folder in ("baselines", "out-before"):
        shutil.rmtree(repo.project.path / folder, ignore_errors=True)
    write(repo.project, answers)
    repo.branch_off("--route-report=out-before")


def listed(text, heading):
    section = re.search(rf"^  {heading}.*:\n((?:    .*\n)*)", text + "\n", re.MULTILINE)
    return set(re.findall(r'^    (\w+)  "', section[1], re.MULTILINE)) if section else set()


def ids(cases):
    return {case["id"] for case in cases}


@LIMITS
@given(first=RUNS, changes=CHANGES, edits=FREE_EDITS, relabels=RELABELS)
@example(first=RIGHT | {"b": "act"}, changes={"a": "act", "b": "query"}, edits=set(), relabels={})
def test_every_place_agrees_on_every_case(new_repo, first, changes, edits, relabels):
    project = new_repo.project
    start(new_repo, first)
    write(project, first | changes, edits, relabels)
    result = project.run("-v", "--tb=no", "--route-base=main")
    text, summary = result.stdout.str(), project.summary()
    worse, better = set(project.result()["regressed"]), set(project.result()["improved"])

    assert {name for name in project.failures() if name.startswith("router[")} == {f"router[{id}]" for id in worse}
    assert (listed(text, "Worse"), listed(text, "Better")) == (worse, better)
    assert listed(text, "Edited") == set(project.result()["edited"])
    assert {id for change in summary["changes"] for id in ids(change["worse"])} == worse
    assert ids(case for case in summary["base"]["baselines"][0]["cases"] if case["change"] == "worse") == worse
    assert summary["holds"] == (result.ret == 0)
    assert result.ret == 1 or not (worse or project.result()["edited"])
    if not edits & {"rename", "punctuate"} and not relabels:  # `compare` judges both runs by today's suite
        compared = project.command("compare", "out-before", "out", "-v")[1]
        assert (listed(compared, "Worse"), listed(compared, "Better")) == (worse, better)

    # To record it anew is no way around that.
    shutil.rmtree(project.path / "baselines")
    project.record()
    assert (new_repo.check().ret == 0) == (not worse and not listed(text, "Edited"))


@LIMITS
@given(answers=RUNS, edits=FREE_EDITS)
def test_an_unchanged_router_with_free_edits_is_never_red(new_repo, answers, edits):
    start(new_repo, answers)
    write(new_repo.project, answers, edits)
    assert new_repo.project.run("--route-strict").ret == 0
    new_repo.project.record()
    assert new_repo.check().ret == 0


def test_a_failing_case_is_judged_once_in_its_test_and_once_for_the_run(repo, monkeypatch):
    judged, status_of = [], compare.status_of

    def counting(suite, case_id, *args, **keys):
        judged.append(case_id)
        return status_of(suite, case_id, *args, **keys)

    monkeypatch.setattr(compare, "status_of", counting)
    repo.project.answer(blank="chat", sleep="act")
    assert (repo.check().ret, judged.count("sleep")) == (1, 2)
