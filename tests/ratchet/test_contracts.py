"""An edit of the contract is never a pardon, and an edit that gives up nothing is free."""

import json

import pytest

PAY = {"id": "pay", "text": "pay 20", "intent": "pay", "slots": {"amount": 20}, "tags": ["hot"]}
ASK = {"id": "ask", "text": "did I pay", "intent": "query", "forbidden": ["pay"], "tags": ["hot"]}
MISS = {"id": "miss", "text": "hello", "intent": "chat"}
RIGHT = {"pay": {"intent": "pay", "slots": {"amount": 20}}, "miss": "query"}
FLOOR = {"metric": "full_accuracy", "tag": "hot", "min": 0.5}
TOOLS = [{"name": "query"}, {"name": "chat"}, {"name": "pay", "annotations": {"destructiveHint": True}}]
BASE = {"cases": [PAY, ASK, MISS], "tools": TOOLS, "gates": [FLOOR], "checks": ["rules.py:short"]}


def write(repo, answers=None, **keys):
    repo.project.suite(**BASE | keys)
    repo.project.answer(**RIGHT | (answers or {}))


@pytest.fixture
def bank(new_repo):
    new_repo.project.write("rules.py", "def short(case, answer): return None")
    write(new_repo)
    new_repo.branch_off()
    return new_repo


def said(result):
    return " ".join(result.stdout.str().split())


@pytest.mark.parametrize(
    ("keys", "answers", "words"),
    [
        ({"cases": [PAY, ASK, MISS | {"intent": "query"}]}, {}, "1 case edited"),
        ({"cases": [PAY, ASK, MISS | {"tolerated": ["query"]}]}, {}, "1 case edited"),
        ({"cases": [PAY | {"alternatives": ["chat"]}, ASK, MISS]}, {}, "1 case edited"),
        (
            {"cases": [PAY | {"slots": {"amount": 9}}, ASK, MISS]},
            {"pay": {"intent": "pay", "slots": {"amount": 9}}},
            "1 case edited",
        ),
        ({"cases": [PAY, ASK | {"intent": "pay", "forbidden": []}, MISS]}, {"ask": "pay"}, "1 case edited"),
        ({"cases": [PAY, ASK | {"forbidden": []}, MISS]}, {}, "1 case edited"),
        ({"cases": [PAY, ASK | {"context": {"easy": True}}, MISS]}, {}, "1 case edited"),
        ({"cases": [PAY, ASK | {"tags": []}, MISS]}, {}, "or cases have left it"),
        ({"gates": []}, {}, "the gate `full_accuracy >= 0.5 in tag hot` was loosened"),
        ({"gates": [FLOOR | {"min": 0.4}]}, {}, "was loosened"),
        ({"gates": [FLOOR | {"tag": None}]}, {}, "was loosened"),
        ({"tools": [*TOOLS[:2], {"name": "pay"}]}, {}, "pay is no longer mutating"),
        ({"checks": []}, {}, "the check short was dropped"),
        ({"extra_slots": "ignore"}, {}, "the check extra_slots was dropped"),
        ({"extra_calls": "ignore"}, {}, "the check extra_calls was dropped or loosened"),
    ],
)
def test_what_gives_something_up_takes_a_reason(bank, keys, answers, words):
    write(bank, answers, **keys)
    bank.project.record()
    assert words in said(bank.check())
    assert bank.project.failures() == {"base"}
    assert bank.project.run("--route-accept=on purpose", "--route-base=main").ret == 0
    assert (bank.check().ret, "on purpose" in bank.review()) == (0, True)


@pytest.mark.parametrize(
    "keys",
    [
        {"cases": [PAY, ASK, MISS, {"id": "new", "text": "new", "intent": "chat", "tags": ["hot"]}]},
        {"cases": [PAY | {"forbidden": ["chat"]}, ASK, MISS | {"note": "hard", "band": "b"}]},
        {"cases": [PAY, ASK, MISS | {"intent": "pay"}]},
        {"cases": [PAY | {"tags": ["warm"]}, ASK | {"tags": ["warm"]}, MISS], "gates": [FLOOR | {"tag": "warm"}]},
        {"gates": [FLOOR | {"min": 1}, {"metric": "destructive", "max": 0}]},
        {"tools": [*TOOLS, {"name": "wipe"}], "mutating": ["wipe"]},
    ],
)
def test_adding_and_tightening_are_free(bank, keys):
    write(bank, **keys)
    bank.project.record()
    assert bank.check().ret == 0


NEAR = {"match": "near", "similarity": 0.8}


def choice(value):
    return {"request": {"by_intent": {"pay": {"tool_choice": value}}}}


@pytest.mark.parametrize(
    ("stricter", "looser", "words"),
    [
        ({}, {"heldout": {"match": "exact"}}, "`heldout` lets more through"),
        ({"heldout": NEAR}, {"heldout": NEAR | {"similarity": 0.9}}, "`heldout` lets more through"),
        ({"seeds": ["a.txt", "b.txt"]}, {"seeds": ["b.txt"]}, "`seeds` lets more through"),
        (choice("auto"), choice("*"), 'request tool_choice: "auto" was dropped'),
    ],
)
def test_a_looser_check_of_the_whole_suite_takes_a_reason(new_repo, stricter, looser, words):
    for name in ("rules.py", "a.txt", "b.txt"):
        new_repo.project.write(name, "def short(case, answer): return None")
    answers = {"pay": RIGHT["pay"] | {"request": {"tool_choice": "auto"}}}
    write(new_repo, answers, **looser)
    new_repo.branch_off()
    write(new_repo, answers, **stricter)
    assert new_repo.check().ret == 0

    new_repo.commit()
    new_repo.git("branch", "--force", "main")
    write(new_repo, answers, **looser)
    assert words in said(new_repo.check())
    assert new_repo.project.failures() == {"base"}


def test_a_relabelled_miss_has_one_status_and_a_plain_accept_covers_it(bank):
    write(bank, cases=[PAY, ASK, MISS | {"intent": "query"}])
    output = said(bank.check("-v"))
    result, (change,) = bank.project.result(), bank.project.summary()["changes"]
    assert "router[miss] PASSED (edited)" in output
    assert (result["edited"], result["improved"], change["better"]) == (["miss"], [], [])
    assert bank.project.run("--route-accept=the label was wrong").ret == 0
    assert bank.check().ret == 0


def test_a_suite_that_cannot_be_loaded_at_the_base_takes_a_reason(bank):
    bank.git("checkout", "--quiet", "main")
    bank.project.write("rules.py", "import gone")
    bank.commit()
    bank.git("checkout", "--quiet", "-B", "branch")
    bank.project.write("rules.py", "def short(case, answer): return None")
    assert "cannot be loaded at the base" in said(bank.check())
    assert bank.project.failures() == {"base"}


def test_a_rename_moves_no_ratcheted_figure(new_repo):
    gates = [{"metric": "precision", "each": "intent", "ratchet": True}, {"metric": "macro_f1", "ratchet": True}]

    def name_it(label):
        cases = [{"id": id, "text": id, "intent": intent} for id, intent in zip("abc", (label, "q", "q"), strict=True)]
        new_repo.project.suite(cases, gates=gates)
        new_repo.project.answer(c=label)

    name_it("unlock")
    new_repo.branch_off()
    name_it("open_door")
    assert new_repo.check().ret == 0
    new_repo.project.record()
    assert (new_repo.check().ret, new_repo.project.lines()["c"]["label"]) == (0, "open_door")


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_full_stop_changes_no_variant(new_repo, with_ids):
    project, texts = (
        new_repo.project,
        [f"show the weather near the {place}" for place in ("garden", "office", "garage")],
    )

    def write_cases(ending, router):
        cases = [
            {"text": text + ending, "intent": "weather", **({"id": text[-6:]} if with_ids else {})} for text in texts
        ]
        project.suite(cases, variants=["typos", "fillers"])
        project.write("conftest.py", f"import pytest\n@pytest.fixture\ndef router(): return lambda text: {router}")

    def variants():
        return {one["case"]: one["input"] for one in project.jsonl("out/observations.jsonl") if "+" in one["case"]}

    write_cases("", "'weather'")
    new_repo.branch_off()
    before = variants()
    write_cases(".", "'weather'")
    assert "3 cases corrected" in said(new_repo.check())
    assert (project.failures(), variants()) == (set(), before)
    write_cases(".", f"'weather' if text.rstrip('.') in {json.dumps(texts)} else 'lock'")
    assert (project.run("--route-update").ret, len(project.result()["regressed"])) == (1, 6)
