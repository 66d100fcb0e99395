"""A known miss may not get worse, and what it gains is kept."""

import json

import pytest

CASES = [
    {"id": "pay", "text": "pay bob", "intent": "pay", "slots": {"to": "bob", "amount": 5, "memo": "tea"}},
    {"id": "door", "text": "lock up", "intent": "lock"},
    {"id": "sum", "text": "how much", "intent": "query"},
    {"id": "note", "text": "note it", "intent": "note"},
]


def pay(**changes):
    return {"intent": "pay", "slots": {**CASES[0]["slots"], **changes}}


def calls(*intents):
    return {"calls": [{"intent": intent} for intent in intents]}


def start(project, **answers):
    project.suite(CASES, mutating=["pay", "lock", "unlock"])
    project.answer(**{"pay": pay(), **answers})


@pytest.mark.parametrize(
    ("case", "before", "now"),
    [
        ("pay", pay(memo="x"), pay(to="eve", amount=5000)),
        ("pay", pay(memo="x"), pay(memo="x", to="eve")),
        ("pay", None, pay(amount=5000)),
        ("sum", None, "chat"),
        ("sum", "query", None),
        ("sum", calls("query", "chat"), "chat"),
        ("sum", calls("query", "chat"), "joke"),
        ("sum", calls("query", "chat"), calls()),
        ("sum", calls("query", "query"), "chat"),
    ],
)
def test_worse(project, case, before, now):
    start(project, **{case: before})
    recorded = project.record()
    start(project, **{case: now})
    assert (project.run("--route-update").ret, project.baseline().read_bytes()) == (1, recorded)
    assert project.failures() == {f"router[{case}]", "ratchet[router]"}


@pytest.mark.parametrize(
    ("case", "before", "now"),
    [
        ("pay", pay(memo="x", to="eve"), pay(memo="x")),
        ("pay", "chat", pay(memo="x")),
        ("pay", pay(amount=5000), None),
        ("sum", "chat", None),
        ("sum", "lock", None),
        ("sum", "lock", "note"),
        ("sum", calls("query", "chat"), None),
        ("sum", calls("joke", "chat"), calls("query", "chat")),
    ],
)
def test_better(project, case, before, now):
    start(project, **{case: before})
    project.record()
    start(project, **{case: now})
    assert (project.run().ret, project.result()["improved"], project.tests()[f"router[{case}]"]) == (
        0,
        [case],
        "xfailed",
    )
    assert project.run("--route-strict").ret == 1
    project.record()
    assert project.run("--route-strict").ret == 0
    start(project, **{case: before})
    assert project.run().ret == 1


def test_fewer_calls_are_no_regression_where_the_router_should_ask(project):
    project.suite([{"id": "vague", "text": "that thing", "clarify": True}, CASES[2]])
    project.answer(vague=calls("query", "chat"))
    project.record()
    project.answer(vague="query")
    assert (project.run().ret, project.tests()["router[vague]"]) == (0, "xfailed")


def test_the_line_and_the_message_name_the_slots(project):
    start(project, pay=pay(memo="x"))
    project.record()
    assert project.lines()["pay"] == {"id": "pay", "label": "pay", "failed": ["slots"], "wrong": ["slots: memo"]}
    start(project, pay=pay(to="eve"))
    project.run().stdout.fnmatch_lines(["worse: still pay, but now it has a wrong value for to"])


def test_a_phrase_that_loses_one_of_its_failed_checks_is_an_improvement(project):
    (project.path / "demo.routing.json").unlink()
    project.write("p.phrasing.yaml", "phrasers: router\nmax_chars: 9\ncases: [{id: a, input: a, topic: tea}]")
    project.write("router.json", '{"a": "a very long text"}')
    assert project.run("--route-update").ret == 0
    project.write("router.json", '{"a": "short"}')
    assert [project.run(*flags).ret for flags in ([], ["--route-strict"], ["--route-update"])] == [0, 1, 0]
    project.write("router.json", '{"a": "a very long text"}')
    assert project.run().ret == 1


def write_version_1(project, *lines):
    records = [{"version": 1, "settings": {}}, *lines]
    project.write("baselines/demo.routing.router.jsonl", "\n\n".join(map(json.dumps, records)))


@pytest.mark.parametrize("ratchet", ["cases", "totals"])
def test_a_version_1_baseline_passes_and_gains_detail(project, ratchet):
    start(project, pay=pay(memo="x"), door="unlock")
    project.suite(CASES, mutating=["pay", "lock", "unlock"], ratchet=ratchet)
    write_version_1(
        project,
        {"id": "door", "label": "unlock", "failed": ["intent"]},
        {"id": "pay", "label": "pay", "failed": ["slots"], "reason": "why"},
        {"id": "sum", "label": "query", "failed": []},
    )
    assert project.run("--route-strict").ret == 0
    project.record()
    assert (project.lines()["pay"]["wrong"], project.lines()["pay"]["reason"]) == (["slots: memo"], "why")
    assert project.run("--route-strict").ret == 0


def rename_lock(project, mutating):
    project.suite([{**case, "intent": case["intent"].replace("lock", "close")} for case in CASES], mutating=mutating)
    project.answer(pay=pay())


@pytest.mark.parametrize("flag", ["--route-update", "--route-accept=renamed"])
def test_a_renamed_label_is_renamed_in_the_baseline_once_mutating_has_it(project, flag):
    start(project)
    project.record()
    rename_lock(project, ["pay", "lock"])
    result = project.run(flag)
    result.stdout.fnmatch_lines(["*'lock' seems to be 'close' now, but `mutating` has only 'lock'*"])
    assert (result.ret, project.lines()["door"]["label"]) == (1, "lock")
    rename_lock(project, ["pay", "close"])
    assert (project.run(flag).ret, project.lines()["door"]["label"]) == (0, "close")
