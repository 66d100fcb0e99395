"""`select`, the recipes in the manual, and the `select` that is suggested for the same files."""

import json
import re
import shlex
from pathlib import Path

import jmespath
import pytest

from pytest_routecontract.cli import main
from pytest_routecontract.suites.load import load_suite

ROWS = [("007", 10, True, "x"), ("1.10", 3, False, None), ("no", 3.5, True, "y")]
KEYS = ("q", "score", "ok", "route")
RECORDS = [dict(zip(KEYS, row, strict=True)) for row in ROWS]
FILES = {
    "c.json": json.dumps(RECORDS, indent=1),
    "c.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "c.yaml": "- {q: 007, score: 10, ok: true, route: x}\n- {q: 1.10, score: 3, ok: false, route: null}\n"
    "- {q: no, score: 3.5, ok: true, route: y}",
    "c.csv": "A title\n\nQ;Score;OK;Route\n007;10;TRUE;x\n1.10;3;FALSE;\nno;3.5;TRUE;y",
    "c.xlsx": {"About": [["Our log"]], "Log": [KEYS, *ROWS]},
    "c.py:load": f"def load():\n    return {RECORDS!r}",
}


@pytest.fixture
def select(load):
    def select(expression, name, content=None):
        source = json.dumps({"from": name, "select": expression})
        return load(f"cases: {source}", {name.removesuffix(":load"): content or FILES[name]})

    return select


@pytest.mark.parametrize("name", FILES)
def test_values_compare_by_type_and_are_passed_on_as_written(select, name):
    for expression, texts in {
        "[?score > `3`]": "007 no",
        "[?score == `3.0`]": "1.10",
        "[?ok == `true`]": "007 no",
        "[?ok != `true`]": "1.10",
        "[?ok]": "007 no",
        "[?!ok]": "1.10",
        "[?route == `null`]": "1.10",
        "[?route != null]": "007 no",
        "[?not_null(route, 'z') == 'z']": "1.10",
        "[?q == '007' || q == '1.1']": "007",
        "[?starts_with(q, '1.') || length(q) == `2`]": "1.10 no",
        "[?contains(`[3, 10]`, score)]": "007 1.10",
        "[?floor(score) == `3` && max([score, `3.2`]) > `3.3`]": "no",
        "sort_by(@, &score)[:2]": "1.10 no",
    }.items():
        suite = select(f"{expression}.{{text: q, intent: route || 'oos'}}", name)
        assert [case.text for case in suite.cases.values()] == texts.split(), expression
        assert {case.intent for case in suite.cases.values() if case.text == "1.10"} <= {"oos"}


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("c.json", "c.json:9"),
        ("c.jsonl", "c.jsonl:2"),
        ("c.yaml", "c.yaml:2"),
        ("c.csv", "c.csv:5"),
        ("c.xlsx", "c.xlsx:3"),
        ("c.py:load", "c.py, record 2"),
    ],
)
@pytest.mark.parametrize(
    "record", ["{text: q, intent: route, clarify: `false`}", "merge(@, {text: q, intent: route, clarify: 'no'})"]
)
def test_an_error_names_the_record(refusal, name, place, record):
    source = json.dumps({"from": name, "select": f"[].{record}"})
    message = refusal(f"cases: {source}", {name.removesuffix(":load"): FILES[name]})
    assert message.startswith(f"{place}: the case has no right answer")


def test_each_text_of_a_list_has_its_own_line_and_id(select):
    suite = select("[].{id: n, intent: tag, text: say}", "c.yaml", "- n: 1\n  tag: a\n  say:\n  - hi\n  - hey")
    assert [(case_id.split("-")[0], place.line) for case_id, place in suite.places.items()] == [("hi", 4), ("hey", 5)]


def test_records_on_one_line_are_numbered(select):
    suite = select("[].{text: q, intent: 'a'}", "c.json", json.dumps(RECORDS))
    assert [str(place) for place in suite.places.values()] == [f"c.json:1, record {n}" for n in (1, 2, 3)]


def test_selected_cells_are_read_as_cells(select):
    table = 'q,kinds,time,room\nnull,"a, b",07:00,'
    [case] = select(
        "[].{text: q, intent: q, tags: kinds, slots: {time: time, room: room}}", "c.csv", table
    ).cases.values()
    assert (case.text, case.intent, case.tags, case.slots) == ("null", "null", ("a", "b"), {"time": "07:00"})


@pytest.mark.parametrize(
    ("name", "expression", "start", "words"),
    [
        ("c.csv", "[?ok == 'yes'", "s.routing.yaml:1", "not valid JMESPath at character 14"),
        ("c.csv", "[].{text: q, intent: rout || 'oos'}", "c.csv", "finds no 'rout' in any record"),
        ("c.json", "[?ok == true]", "c.json", "Write it as `true`"),
        ("c.json", "cases", "c.json", "`select` gives no records"),
        ("c.yaml", "[?q > `3`]", "c.yaml:3", "“no” is compared with a number"),
        ("c.jsonl", "[?length(route) > `0`]", "c.jsonl:2", "length() needs string or array or object, and gets null"),
        ("c.jsonl", "[].lower(q)", "c.jsonl:1", "Unknown function: lower()"),
        ("c.json", "[].{words: q, intent: q}", "c.json:3", "no column for `text`"),
        ("c.json", "{text: @, intent: 'a'}", "c.json:1", "`text` must be a text, or a list of texts"),
    ],
)
def test_refusals(refusal, name, expression, start, words):
    message = refusal(f"cases: {json.dumps({'from': name, 'select': expression})}", {name: FILES[name]})
    assert message.startswith(f"{start}: ")
    assert words in message


def test_a_key_that_no_record_has_is_noted(select):
    [note] = select("[].{text: q, intent: rout || 'oos'}", "c.json").notes
    assert (
        note == "s.routing.yaml:1: `select` finds no 'rout' in any record, and reads it as null. Did you mean 'route'?"
    )


def test_a_file_of_a_glob_may_give_nothing(load):
    files = {"in/a.yaml": "tests: [{text: a, intent: b}]", "in/fixtures.yaml": "areas: [hall]"}
    suite = load("cases: {from: in/*.yaml, select: tests}", files)
    assert (len(suite.cases), suite.notes) == (1, [])


def test_labels_can_be_selected(load):
    suite = load(
        "cases: {text: a, intent: b}\nlabels: {from: r.yaml, select: '[?live].name'}",
        {"r.yaml": "- {name: b, live: true}\n- {name: c, live: false}"},
    )
    assert suite.labels == ["b"]


def test_jmespath_still_has_what_the_interpreter_builds_on():
    """None of this is in its public API. If it fails, adapt sources/selection.py to the new version."""
    interpreter = jmespath.visitor.TreeInterpreter
    overridden = ["field", "multi_select_dict", "comparator", "not_expression", "function_expression"]
    assert [name for name in overridden if not hasattr(interpreter, f"visit_{name}")] == []
    assert hasattr(interpreter, "_is_false")
    assert jmespath.compile("a == b").parsed == {
        "type": "comparator",
        "value": "eq",
        "children": [{"type": "field", "value": name, "children": []} for name in "ab"],
    }
    assert jmespath.functions.Functions.FUNCTION_TABLE["abs"]["signature"] == ({"types": ["number"]},)


PAGE = (Path(__file__).parents[2] / "docs/reference/recipes.md").read_text("utf-8")
RECIPES = {section.partition("\n")[0]: section for section in PAGE.split("\n## ")[1:]}
CASES = {
    "Tag and patterns": [("hi", "greet", {}), ("good morning", "greet", {}), ("bye", "part", {})],
    "Alexa": [("when is the next bus", "NextBus", {})],
    "Dialogflow": [("a table for four", "book", {"guests": "four"})],
    "LUIS": [("fly to Oslo", "Fly", {"city": "Oslo"})],
    "CLU": [("🛫 to Oslo", "Fly", {"city": "Oslo"})],
    "Rasa JSON": [("fly to NYC", "fly", {"city": "New York"})],
    "Snips": [
        ("light up the hall", "lightsOn", {"room": "hall"}),
        ("lights on", "lightsOn", {}),
        ("make it dark", "lightsOff", {}),
    ],
    "Google ADK": [("dim the lamp to 30", "set_light", {"level": 30})],
    "pydantic-evals": [("wake me at six", "alarm", {})],
    "promptfoo": [("where is my refund", "billing", {})],
    "Home Assistant": [
        ("light up the hall", "HassTurnOn", {"area": "Hall"}),
        ("hall lights on", "HassTurnOn", {"area": "Hall"}),
        ("make the lamp red", "HassLightSet", {"name": "Lamp", "color": "red"}),
    ],
    "A production log": [("where is my refund", "billing", {}), ("sing me a song", "oos", {})],
    'A blank label that means "no route"': [("where is my refund", "billing", {}), ("sing me a song", None, {})],
}
SUGGESTED = {
    "Alexa": [*CASES["Alexa"], ("when does number {line} come", "NextBus", {})],
    "CLU": [("a flight, please", "Fly", {}), *CASES["CLU"]],
    "Home Assistant": CASES["Home Assistant"][:2],
}


def files_of(recipe):
    return dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", RECIPES[recipe], re.MULTILINE | re.DOTALL))


def cases_of(suite):
    found = []
    for case in suite.cases.values():
        [answer] = case.calls or [case]
        found.append((case.text, answer.intent, answer.slots))
    return found


@pytest.mark.parametrize("recipe", RECIPES)
def test_recipe(load, recipe):
    suite = load(re.findall(r"^```yaml\n(.*?)^```", RECIPES[recipe], re.MULTILINE | re.DOTALL)[-1], files_of(recipe))
    assert cases_of(suite) == CASES[recipe]
    assert [seed.text for seed in suite.seeds] == ["a flight, please"] * (recipe == "CLU")
    assert suite.notes == []


NEED_A_SELECT = [name for name in RECIPES if name not in ("LUIS", "Google ADK") and "```csv" not in RECIPES[name]]


@pytest.mark.parametrize("recipe", NEED_A_SELECT)
def test_init_suggests_a_select_that_works(write, capsys, recipe):
    write(files := files_of(recipe))
    arguments = ["init", next(iter(files))]
    assert main(arguments) == 2
    [flags] = re.findall(r"\(here: (--select .*)\)\. Nothing was written", capsys.readouterr().err)
    assert main([*arguments, *shlex.split(flags)]) == 0
    [suite] = Path().glob("*.routing.yaml")
    assert cases_of(load_suite(suite)) == SUGGESTED.get(recipe, CASES[recipe])


def offered(message):
    [select] = re.findall('`(select: ".*?")` ', message)
    return select


@pytest.mark.parametrize(
    "content",
    [
        "- {input: hi, ideal: greet}",
        "- {input: [{role: system, content: Name the intent}, {role: user, content: hi}], ideal: greet}",
        "greet: {examples: [hi, ''], responses: [good to see you]}",
        "{displayName: greet, trainingPhrases: [{parts: [{text: h}, {text: i}]}]}",
        "bot: {intents: [{name: greet, sampleUtterances: [hi], confirmationPrompt: {content: is that all}}]}",
        "- {vars: {question: hi}, assert: [{type: equals, value: greet}]}",
    ],
    ids=range(6),
)
def test_a_select_is_offered_for_other_tools(refusal, read, content):
    select = offered(refusal("cases: c.yaml", {"c.yaml": content}))
    assert read("c.yaml", content, select) == [{"text": "hi", "intent": "greet"}]


PROMPTFOO = """tests:
- {vars: {message: hi}, assert: [{type: equals, value: greet}]}
- {vars: {message: hm}, assert: [{type: llm-rubric, value: is kind}]}
- file://more.yaml
"""


def test_an_offer_says_what_it_leaves_out(refusal, load):
    message = refusal("cases: c.yaml", {"c.yaml": PROMPTFOO})
    assert "gives 1 of 2 records" in message
    assert "1 link of the form file://NAME cannot be followed" in message
    suite = load(f"cases: {{from: c.yaml, {offered(message)}}}")
    assert len(suite.cases) == 1
    assert [note.split(". ")[0] for note in suite.notes] == [
        "c.yaml:1: 1 link of the form file://NAME cannot be followed"
    ]


@pytest.mark.parametrize("tests", ["file://more.yaml", "[{vars: {message: 'file://a.txt'}, assert: []}]"])
def test_a_file_that_only_links_to_its_tests(refusal, tests):
    assert "file://NAME cannot be followed" in refusal(
        "cases: c.yaml", {"c.yaml": f"prompts: [a]\nb: c\ntests: {tests}"}
    )


def test_home_assistant_keeps_its_context_and_its_choices(refusal, load):
    intent = "{name: HassTurnOn, context: {area: Hall}, slots: {name: [Lamp, Light]}}"
    files = {"en/a.yaml": f"language: en\ntests:\n- {{sentences: [lamp on], intent: {intent}}}"}
    select = offered(refusal("cases: en/*.yaml", files))
    suite = load(f"cases: {{from: en/*.yaml, {select}}}", {"en/_fixtures.yaml": "language: en\nareas: [{name: Hall}]"})
    [case] = suite.cases.values()
    assert (case.context, case.slots, suite.notes) == ({"area": "Hall"}, {"name": {"$any": ["Lamp", "Light"]}}, [])
