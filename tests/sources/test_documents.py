"""YAML and JSON that is too large, or is nonsense, gets an InputError and nothing else."""

import contextlib
import csv
import io
import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_routecontract.cli.schema import file_model
from pytest_routecontract.core.errors import InputError
from pytest_routecontract.routing.cases import RoutingCase
from pytest_routecontract.routing.suite import RoutingSuite
from pytest_routecontract.sources import documents
from pytest_routecontract.suites import cases

in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
DEEP = "[" * 100_000 + "]" * 100_000


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.yaml", DEEP),
        ("c.yaml", "- " * 100_000),
        ("c.json", DEEP),
        ("c.json", "[" * 60 + "]" * 60),
        ("c.jsonl", DEEP),
        ("c.jsonl", '{"text": "a", "intent": "b", "context": {"c": ' + "[" * 60 + "]" * 60 + "}}"),
    ],
    ids=range(6),
)
def test_nesting(refusal, name, content):
    assert "nested more than 50 deep" in refusal(f"cases: {name}", {name: content})


def aliased(levels, copies):
    lists = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * copies)}]" for n in range(1, levels)]
    return f"cases: {{text: a, intent: b, context: {{a0: &a0 [x], {', '.join(lists)}}}}}"


def test_aliases(refusal):
    assert "aliases expand to more than" in refusal(aliased(levels=12, copies=9))
    assert "nested more than 50 deep" in refusal(aliased(levels=500, copies=1))
    assert "has no anchor" in refusal("cases: &loop [*loop]")


@pytest.mark.parametrize("name", ["c.json", "c.yaml"])
def test_too_long_a_list_is_refused_before_its_records_are_read(refusal, load, monkeypatch, name):
    monkeypatch.setattr(cases, "MAX_CASES", 3)
    content = json.dumps({"rows": [{"text": "a", "intent": "b"}] * 4})
    assert "a list has more than 3 items" in refusal(f"cases: {name}", {name: content})
    assert len(load(f"cases: {{from: {name}, select: 'rows[:2]'}}").cases) == 2


_WORDS = st.sampled_from(
    [
        *RoutingCase.model_fields,
        *file_model(RoutingSuite).model_fields,
        "from",
        "columns",
        "field",
        "nlu",
        "examples",
        "by_intent",
        "stop",
        "metric",
        "",
        "*",
        "c.json",
    ]
)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=4),
    max_leaves=8,
)
_EXTRAS = st.dictionaries(_WORDS, _JSON, max_size=2)


@in_one_folder
@given(_EXTRAS, _EXTRAS, _JSON)
def test_any_document_loads_or_is_refused(load, suite_keys, case_keys, source):
    suite = {"cases": [{"text": "a", "intent": "b"} | case_keys, "c.json"]} | suite_keys
    with contextlib.suppress(InputError):
        assert load(json.dumps(suite), {"c.json": json.dumps(source)}).labels


@in_one_folder
@given(
    st.sampled_from(["c.csv", "c.jsonl", "c.yaml", "c.xlsx"]),
    st.sampled_from(list(RoutingCase.model_fields)),
    st.text("a1,;:=|\"'[]{}&*!- \n\t\\", max_size=12),
)
def test_any_text_loads_or_is_refused(load, name, key, text):
    for content in (text, f"text,intent,{key}\na,b,{text}"):
        with contextlib.suppress(InputError):
            assert load(f"cases: {name}", {name: content}).cases


@in_one_folder
@given(
    st.lists(st.text("aяй,;\"'|\t\n #:{[\\0", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
)
def test_what_a_library_writes_is_read_back(read, texts, delimiter):
    cases = [{"text": text, "intent": "x"} for text in texts]
    csv.writer(table := io.StringIO(), delimiter=delimiter).writerows(
        [["text", "intent"], *([text, "x"] for text in texts)]
    )
    assert read("c.csv", table.getvalue()) == cases
    assert read("c.yaml", yaml.safe_dump(cases)) == cases
    assert read("c.json", json.dumps(cases, indent=1)) == cases
    assert read("c.jsonl", "\n".join(map(json.dumps, cases))) == cases


def only_case(suite):
    [case] = suite.cases.values()
    return case


def test_anchors_and_merges(load):
    suite = load("cases:\n- &base {text: a, intent: x, band: b}\n- {<<: *base, text: c}")
    assert [(case.text, case.band) for case in suite.cases.values()] == [("a", "b"), ("c", "b")]


def test_without_libyaml(load, refusal, monkeypatch):
    monkeypatch.setattr(documents, "_PARSER", yaml.BaseLoader)
    assert only_case(load("cases: [{text: no, intent: x, context: {a: 1, b: '1'}}]")).context == {"a": 1, "b": "1"}
    assert refusal("\n#\ncases: \x01").startswith("s.routing.yaml:2: YAML does not allow")


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('{"cases": [\n{"text": "a",\n"intnet": "b"}]}', 3, "Did you mean 'intent'?"),
        ('{"cases": [\n{"text": "a",\n"text": "b"}]}', 3, "written twice"),
        ('{"cases": [\n{"text": "a" "intent": "b"}]}', 2, "not valid JSON"),
        ('{"cases": [\n{"text": "\\ud83d", "intent": "b"}]}', 2, "half of a \\u escape pair"),
    ],
)
def test_a_fault_in_json_is_told_at_its_line(refusal, text, line, words):
    message = refusal(text, name="s.routing.json")
    assert message.startswith(f"s.routing.json:{line}: ")
    assert words in message
