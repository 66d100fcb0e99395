"""Several calls or none, tools and their schemas, as a user's suite has them."""

import json
import os
import sys
from pathlib import Path

import pytest

DOOR = {"type": "object", "properties": {"door": {"enum": ["front", "main", "back"]}}, "required": ["door"]}
TOOLS = [
    {"type": "function", "function": {"name": "lights", "parameters": {"properties": {"level": {"type": "integer"}}}}},
    {"name": "lock", "inputSchema": DOOR, "annotations": {"destructiveHint": True}},
    {"name": "unlock", "input_schema": DOOR},
    {"type": "function", "name": "show", "parameters": {}},
]
SUITE = """
tools: tools.json
mutating: [unlock]
cases:
  - id: both
    text: both
    calls:
      - {intent: lights, slots: {level: 0, room: {$optional: all}}}
      - {intent: lock, slots: {door: {$any: [front, main]}}}
  - {id: joke, text: joke, calls: []}
  - id: look
    text: look
    intent: show
    slots: {what: null}
    alternatives: [{intent: lights, slots: {level: {$between: [50, 100]}}}]
"""


def call(intent, **slots):
    return {"intent": intent, "slots": slots}


def several(*calls):
    return {"calls": list(calls)}


DARK, LOCK = call("lights", level=0), call("lock", door="main")
RIGHT = {"both": several(LOCK, DARK), "joke": several(), "look": call("lights", level=80)}


def start(project, suite=SUITE, **answers):
    (project.path / "demo.routing.json").unlink(missing_ok=True)
    project.write("demo.routing.yaml", suite)
    project.write("tools.json", json.dumps({"result": {"tools": TOOLS}}))
    project.write("router.json", json.dumps(RIGHT | answers))


def failed(project):
    return {one["case"]: " ".join(one["failed"]) for one in project.jsonl("out/observations.jsonl") if one["failed"]}


@pytest.mark.also_with_xdist
def test_right_answers_pass_in_pytest_and_in_score(project):
    start(project)
    assert (project.run().ret, project.result()["metrics"]["macro_f1"]) == (0, 1)
    project.record()
    assert [line["label"] for line in project.lines().values()] == ["lights + lock", "(none)", "lights"]
    assert project.command("score", "out", "--route-strict")[0] == 0


@pytest.mark.parametrize(
    ("case", "answer", "checks"),
    [
        ("both", DARK, "intent slots"),
        ("both", several(DARK, LOCK, "show"), "intent"),
        ("both", several(DARK, LOCK, LOCK), "intent wrong_action"),
        ("both", several(DARK, call("unlock", door="main")), "intent slots wrong_action"),
        ("both", several(DARK, call("lock", door="back")), "slots"),
        ("both", several(DARK, call("lock", door="main", force=True)), "slots"),
        ("both", several(call("lights", level="0"), LOCK), "schema"),
        ("both", several(DARK, "lock"), "schema slots"),
        ("joke", None, "false_clarify intent"),
        ("joke", "show", "intent"),
        ("look", several("show", LOCK), "destructive intent"),
        ("look", several("show", "wipe"), "intent invalid"),
        ("look", several(), "intent slots"),
        ("look", call("show", what="null"), "slots"),
        ("look", call("lights", level=10), "slots"),
    ],
)
def test_wrong_answers(project, case, answer, checks):
    start(project, **{case: answer})
    assert (project.run().ret, failed(project)) == (1, {case: checks})


def test_extra_slots_can_be_ignored_or_failed(project):
    start(project, "extra_slots: ignore" + SUITE, both=several(DARK, call("lock", door="main", force=True)))
    assert project.run().ret == 0
    start(project, "extra_slots: fail\ncases: [{id: a, text: look, intent: lights}]")
    assert (project.run().ret, failed(project)) == (1, {"a": "slots"})


def test_a_failure_shows_the_calls_and_the_argument_that_differs(project, snapshot):
    start(project, both=several(call("lock", door="back"), DARK))
    project.record()
    start(project, both=several(call("lock", door="back"), call("lights", level=5, room="all", fade=True)))
    output = project.run().stdout.str()
    assert output[output.index("worse: ") : output.index("case      demo")] == snapshot(name="calls")


@pytest.mark.parametrize(
    ("written", "given", "expected", "reason"),
    [
        ("20", 200, "20", "20, and is 200"),
        ("20", "200", "20", "'20', and is '200'"),
        ("007", 8, '"007"', "'007', and is 8"),
        ("{$between: [0.5, 2]}", 3, '{"$between": [0.5, 2]}', '{"$between": [0.5, 2]}, and is 3'),
        ("{$exact: '20'}", 20, '{"$exact": "20"}', '{"$exact": "20"}, and is 20'),
    ],
)
def test_an_expected_number_is_not_shown_as_a_string(project, written, given, expected, reason):
    start(project, f"cases: [{{text: look, intent: pay, slots: {{sum: {written}}}}}]", look=call("pay", sum=given))
    output = project.run().stdout.str()
    assert "pay is the right label, but it has a wrong value for sum" in output
    assert f'expected  pay {{"sum": {expected}}}' in output
    assert f"sum should be {reason}" in output


def test_a_known_miss_may_find_its_missing_call_but_not_lose_another(project):
    start(project, both=DARK)
    project.record()
    start(project, both=LOCK)
    assert project.run().ret == 1
    start(project, both=several(DARK, call("lock", door="back")))
    assert (project.run().ret, project.result()["improved"]) == (0, ["both"])


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ("cases: [{text: a, intent: b, slots: {x: {$one_of: [1]}}}]", "*:1: in `slots`, there is no matcher*"),
        ("cases: [{text: a, intent: b, calls: [c]}]", "*`calls` beside `intent`*"),
        ("cases: [{text: a, intent: b, alternatives: [{slots: {}}]}]", "*an alternative has no right answer*"),
        ("cases: [{text: a, calls: [b], tools: [{name: c}]}]", "*the label 'b' is not in `tools`. Choose from: c*"),
        ("tools: [{name: c}]\ncases: [{text: a, calls: [b]}]", "*:2: the label 'b' is not in `tools`*"),
        ("tools: [{title: c}]\ncases: [{text: a, calls: []}]", "*:1: in `tools`, a tool has no `name`*"),
        ("tools: [{name: c, parameters: {type: dict}}]\ncases: [{text: a, calls: []}]", "*no JSON Schema: at $.type*"),
        ("cases: [{text: ' ', calls: []}]", "*`text` is empty*"),
    ],
)
def test_a_mistake_in_the_suite(project, suite, message):
    start(project, suite)
    result = project.run()
    result.stdout.fnmatch_lines([message])
    assert result.ret == 2


@pytest.mark.parametrize("schema", [{"type": "dict"}, {"$ref": "missing.json"}])
def test_a_cases_own_broken_schema_is_an_error(project, schema):
    case = {"id": "a", "text": "look", "calls": ["lights"], "tools": [{"name": "lights", "parameters": schema}]}
    start(project, json.dumps({"cases": [case]}))
    assert (project.run("--route-update").ret, failed(project)) == (1, {"a": "error"})


def test_tools_may_differ_only_in_case(project):
    start(project, "cases: [{text: a, calls: [bmi, BMI], tools: [{name: BMI}, {name: bmi}]}]", a=several("BMI", "bmi"))
    assert project.run().ret == 0


def test_a_router_gets_the_tools_as_written_or_keeps_its_own(project):
    start(project, "tools: tools.json\ncases: [{text: a, intent: show}, {text: b, intent: x, tools: [{name: x}]}]")
    project.write("own.routing.yaml", "cases: [{text: a, intent: mine}]")
    router = "lambda text, tools=({'name': 'mine'},): tools[-1]['name']"
    project.write("conftest.py", f"import pytest\n@pytest.fixture\ndef router(): return {router}")
    project.run().assert_outcomes(passed=5)


def test_a_program_gets_the_tools_and_answers_with_a_list(project):
    start(project, "tools: [{name: a}, {name: b}]\ncases: [{text: x, calls: [b, a]}]")
    project.write(
        "echo.py", "import json, sys\nfor line in sys.stdin: print(json.dumps(json.loads(line)['tools']), flush=True)"
    )
    fixture = f"""
        import pytest
        from pytest_routecontract import CommandRouter
        @pytest.fixture
        def router():
            with CommandRouter([{sys.executable!r}, "echo.py"]) as program:
                yield program
        """
    project.write("conftest.py", fixture)
    project.run().assert_outcomes(passed=2)


def test_calls_and_matchers_in_a_table(project):
    start(project, "cases: cases.csv", names=several("b", "a"), cell=call("lock", door="main"), pair=LOCK)
    table = """\
        text,intent,calls,slots.door,alternatives
        both,,"[{intent: lights, slots: {level: 0}}, {intent: lock, slots: {door: {$regex: 'm.*'}}}]",,
        joke,,[],,
        names,,"a, b",,
        cell,lock,,"{$any: [front, main]}",
        look,show,,,"[{intent: lights}]"
        """
    project.write("cases.csv", table)
    project.write("pairs.routing.yaml", "cases: pairs.tsv")
    project.write("pairs.tsv", "text\tintent\tslots\npair\tlock\tdoor={$any: [front, main]}; code=null")
    project.run().assert_outcomes(passed=8)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.csv", "text,intent,tools,calls\nlook,lights,hammer,3\n,,,3"),
        ("c.jsonl", '{"text": "look", "intent": "lights", "tools": ["a"], "calls": 1}'),
    ],
)
def test_a_column_that_has_a_keys_name_by_chance_is_ignored(project, name, content):
    start(project, f"cases: {name}")
    project.write(name, content)
    project.run().assert_outcomes(passed=2)


def test_an_empty_text_that_is_meant(project):
    start(
        project,
        'seeds: s.txt\nheldout: {match: near}\ncases: [{text: "", clarify: true}, {from: c.jsonl}]',
        **{"": None},
    )
    project.write("s.txt", "hello")
    project.write("c.jsonl", '{"id": "b", "text": "", "clarify": true}')
    project.run().assert_outcomes(passed=4)


STEPS = """
import json, pathlib, pytest

@pytest.fixture
def router():
    script = json.loads(pathlib.Path("router.json").read_text())
    return lambda text, steps: script[text][str(len(steps))]
"""


@pytest.mark.parametrize(
    ("case", "script", "checks"),
    [
        ("calls: [a, b]", {0: "b", 1: "a", 2: []}, ""),
        ("calls: [a, b]", {0: ["b", "a"], 2: "DONE"}, ""),
        ("calls: [a, b]", {0: "b", 1: "DONE"}, "intent"),
        ("calls: []", {0: []}, ""),
        ("sequence: [a, b, c]", {0: ["b", "a"], 2: ["c", "DONE"]}, ""),
        ("sequence: [a, b, c]", {0: ["c", "a"], 2: "b", 3: []}, "sequence"),
        ("sequence: [a, {intent: b, slots: {x: {$any: [1, 2]}}}]", {0: "a", 1: call("b", x=2), 2: []}, ""),
        ("sequence: [a, lock]", {0: "a", 1: "unlock", 2: []}, "sequence wrong_action"),
        ("intent: lock", {0: "lock", 1: "unlock", 2: []}, ""),
        ("intent: a, forbidden: b", {0: "a", 1: ["c", "b", "lock"], 4: []}, "destructive forbidden"),
    ],
)
def test_calls_in_an_episode(project, case, script, checks):
    start(
        project, f"episode: {{stop: DONE}}\nmutating: [lock, unlock]\ncases: [{{id: x, text: go, {case}}}]", go=script
    )
    project.write("conftest.py", STEPS)
    project.run()
    assert (failed(project).get("x", ""), project.command("score", "out")[0]) == (checks, bool(checks))


def test_a_sequence_that_is_wrong_in_two_steps_is_explained_once(project):
    steps = {0: "lights", 1: "show", 2: "DONE"}
    start(project, "episode: {stop: DONE}\ncases: [{text: go, sequence: [show, lights]}]", go=steps)
    project.write("conftest.py", STEPS)
    assert project.run().stdout.str().count("failed    sequence: expected show → lights, got lights → show") == 1


CASCADE = """
import pytest
from pytest_routecontract import Cascade

def llm(text):
    raise TimeoutError("down")

@pytest.fixture
def router():
    return Cascade(rules={"a": "x"}.get, llm=llm, floor=lambda text: text)
"""


@pytest.mark.also_with_xdist
def test_a_cascades_stages(project):
    cases = "cases: [{id: a, text: a, intent: x, answered_by: rules}, {id: b, text: b, intent: b, answered_by: llm}]"
    start(project, f"gates: [{{metric: stage_errors, max: 0}}]\n{cases}")
    project.write("conftest.py", CASCADE)
    project.run().stdout.fnmatch_lines(["*the stage llm should have answered, and floor did", "*1 of 2 is above 0*"])
    assert (failed(project), project.result()["metrics"]["fallbacks"]) == ({"b": "answered_by"}, 1)


REPLAYED = """
import json, pathlib, pytest

DATA = pathlib.Path({folder!r})

def lines(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").splitlines()]

@pytest.fixture(scope="module")
def router():
    answers = {{one["case"]: one["answer"] for one in lines("answers.{model}.jsonl")}}
    by_input = {{(one["text"].strip(), json.dumps(one["tools"])): answers[one["id"]] for one in lines("cases.jsonl")}}
    return lambda text, tools: by_input[text.strip(), json.dumps(tools)]
"""


@pytest.mark.skipif(not os.environ.get("ROUTECONTRACT_DATA"), reason="set ROUTECONTRACT_DATA to a folder with bfcl/")
@pytest.mark.parametrize(("model", "right"), [("gpt4o", 1057), ("gpt4o_mini", 1074), ("sonnet", 973)])
def test_the_function_calling_leaderboard(project, model, right):
    folder = Path(os.environ["ROUTECONTRACT_DATA"], "bfcl")
    start(project, json.dumps({"cases": str(folder / "cases.jsonl")}))
    project.write("conftest.py", REPLAYED.format(folder=str(folder), model=model))
    project.record()
    theirs = project.jsonl(folder / f"answers.{model}.jsonl")
    misses = failed(project)
    assert abs(len(theirs) - len(misses) - right) <= 3
    assert sum((one["leaderboard"] == "pass") == (one["case"] not in misses) for one in theirs) >= 0.984 * len(theirs)
    project.write("theirs.jsonl", "\n".join(json.dumps({"suite": "demo", "router": "router", **one}) for one in theirs))
    assert project.command("score", "theirs.jsonl", "--route-strict")[0] == 0
