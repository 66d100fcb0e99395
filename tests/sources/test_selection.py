"""`select` reads every format alike."""

import json

import jmespath
import pytest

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
        ("c.json", "[].{text: q, intent: rout || 'oos'}", "c.json", "Did you mean 'route'?"),
        ("c.json", "[?ok == true]", "c.json", "Write it as `true`"),
        ("c.json", "cases", "c.json", "`select` gives no records"),
        ("c.yaml", "[?q > `3`]", "c.yaml", "“no” is compared with a number"),
        ("c.jsonl", "[?length(route) > `0`]", "c.jsonl", "length() needs string or array or object, and gets"),
        ("c.jsonl", "[].lower(q)", "c.jsonl", "Unknown function: lower()"),
        ("c.json", "[].{words: q, intent: q}", "c.json:3", "no column for `text`"),
        ("c.json", "{text: @, intent: 'a'}", "c.json:1", "`text` must be a text, or a list of texts"),
    ],
)
def test_refusals(refusal, name, expression, start, words):
    message = refusal(f"cases: {json.dumps({'from': name, 'select': expression})}", {name: FILES[name]})
    assert message.startswith(f"{start}: ")
    assert words in message


def test_a_filter_may_ask_for_a_key_that_no_record_has(select):
    suite = select("[].{text: q, intent: 'a', slots: parts[?alias]}", "c.yaml", "- {q: hi, parts: [{text: hi}]}")
    assert (len(suite.cases), suite.notes) == (1, [])


@pytest.mark.parametrize(
    ("name", "content", "start"),
    [
        ("c.csv", "text,intent,Unreviewed\nwhose turn,act,a likely error\nlamp on,act,", "[]"),
        (
            "c.jsonl",
            '{"text": "whose turn", "intent": "act", "unreviewed": true}\n{"text": "lamp on", "intent": "act"}',
            "[]",
        ),
        ("c.yaml", "rows: [{text: whose turn, intent: act, unreviewed: why}, {text: lamp on, intent: act}]", "rows[]"),
    ],
)
def test_drafts_are_left_out_before_select(select, name, content, start):
    for kept in ("", ", unreviewed: unreviewed"):
        suite = select(f"{start}.{{text: text, intent: intent{kept}}}", name, content)
        assert [case.text for case in suite.cases.values()] == ["lamp on"]
        assert suite.drafts == [{"text": "whose turn", "intent": "act"}]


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
    overridden = [
        "field",
        "multi_select_dict",
        "comparator",
        "not_expression",
        "function_expression",
        "filter_projection",
    ]
    assert [name for name in overridden if not hasattr(interpreter, f"visit_{name}")] == []
    assert hasattr(interpreter, "_is_false")
    assert hasattr(jmespath.functions.Functions, "_create_key_func")
    assert jmespath.compile("a == b").parsed == {
        "type": "comparator",
        "value": "eq",
        "children": [{"type": "field", "value": name, "children": []} for name in "ab"],
    }
    assert jmespath.functions.Functions.FUNCTION_TABLE["abs"]["signature"] == ({"types": ["number"]},)
