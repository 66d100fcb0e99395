"""The ways in which the files of agents, MCP servers and skills write a right answer."""

import json
import re
from pathlib import Path

import pytest
import yaml

from pytest_routecontract.cli import main
from pytest_routecontract.core.errors import Place
from pytest_routecontract.suites.cases import read_log
from pytest_routecontract.suites.load import load_suite

FAN = {"intent": "fan", "slots": {"level": 3}}


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ({"expected_tool": "fan", "expected_parameters": {"level": 3}}, FAN),
        ({"expectedTool": "fan", "expectedArgs": '{"level": 3}'}, FAN),
        ({"tool": "fan", "arguments": {"level": 3}}, FAN),
        ({"expected": {"tool": "fan", "args": {"level": 3}}}, FAN),
        ({"intent": "fan", "arguments": {"level": 3}}, FAN),
        ({"expected_tools": []}, {"calls": []}),
        ({"clarify": True, "expected_tools": ["fan"], "expected_args": {"level": 3}}, {"clarify": True}),
        ({"expected_tool": "(none)", "expected_parameters": {}}, {"calls": []}),
        ({"expected_tools": ["fan"], "expected_parameters": {"level": 3}}, {"calls": [FAN]}),
        ({"expected_tools": ["fan", "a"], "expected_params": {"fan": {"level": 3}}}, {"calls": [FAN, {"intent": "a"}]}),
        ({"expected_tools": ["fan", "a"], "expected_params": [{"level": 3}, {}]}, {"calls": [FAN, {"intent": "a"}]}),
        ({"expected_tools": [{"name": "fan", "params": {"level": 3}}, "a"]}, {"calls": [FAN, {"intent": "a"}]}),
        ({"expected_tool_use": [{"tool_name": "fan", "tool_input": {"level": 3}}]}, {"calls": [FAN]}),
        ({"tool_calls": [{"id": "1", "function": {"name": "fan", "arguments": '{"level": 3}'}}]}, {"calls": [FAN]}),
        ({"calls": [{"intent": "fan", "slots": '{"level": 3}'}]}, {"calls": [FAN]}),
        ({"expected_tool": "fan", "tools": ["fan", "lamp"]}, {"intent": "fan"}),
        ({"intent": "fan", "calls": 17}, {"intent": "fan"}),
        ({"intent": "fan", "alternatives": ["a"]}, {"intent": "fan", "alternatives": [{"intent": "a"}]}),
        ({"expected_route": "none"}, {"intent": "none"}),
        ({"tools_called": [{"name": "fan", "input_parameters": {"level": 3}, "output": "ok"}]}, {"calls": [FAN]}),
    ],
)
def test_names_and_shapes_of_an_answer(load, read, written, answer):
    record = {"prompt": "hi", **written}
    assert read("c.json", json.dumps({"tests": [record]})) == [{"text": "hi", **answer}]
    cells = [value if isinstance(value, str) else json.dumps(value) for value in record.values()]
    table = "\t".join(record) + "\n" + "\t".join(cells)
    if not isinstance(written.get("expected"), dict):  # a cell of labels holds any text as a label
        assert read("c.tsv", table) == [{"text": "hi", **answer}]
    assert load("cases: c.json").notes == []


@pytest.mark.parametrize(
    ("other", "columns"), [("category", "{intent: expected_tools}"), ("tool", "{calls: expected_tools}")]
)
def test_a_chosen_column_of_calls_keeps_its_arguments(read, other, columns):
    content = json.dumps([{"prompt": "hi", other: "a", "expected_tools": ["fan"], "expected_args": {"level": 3}}])
    assert read("c.json", content, f"columns: {columns}") == [{"text": "hi", "calls": [FAN]}]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("{prompt: a, question: b, intent: c}", "'prompt' and 'question' could each be `text`"),
        ("{prompt: a, expected_tool: b, expected_agent: c}", "could each be `intent`"),
        ("{prompt: a, tool: b, expected_args.c: d, args.c: e}", "could each be `slots`"),
        ("{prompt: a, expected_tool: null}", "`if_blank: no_call`. If the router should ask"),
        ("{prompt: a, expected_tools: [b, c], expected_args: {d: e}}", "cannot tell which call each argument is for"),
        ("{prompt: a, expected_tools: [{name: b, args: '{oops'}]}", "not valid JSON"),
        ("{query: a, should_trigger: true}", "Give the source `label: NAME`"),
        ("{query: a, category: b, should_trigger: false}", "does not say what should trigger"),
        ("{text: a, intent: b, calls: [{intent: c}]}", "Keep one answer"),
        ("{prompt: a, expected_tools: [{name: b, with: {c: d}}]}", "a call has the key “with”"),
        ("{prompt: a, expected_tools: [{ordered: [{name: b}]}]}", "must be a name, or {name, arguments}"),
        ("{prompt: a, expected_tool: None}", "or a tool named none"),
        ("{prompt: a, label: [b, c]}", "`intent` must be one label"),
    ],
)
def test_what_is_ambiguous_is_refused(refusal, content, words):
    message = refusal("cases: c.yaml", {"c.yaml": f"- {content}"})
    assert message.startswith("c.yaml:1: ")
    assert words in message


def test_steps_of_calls_are_refused_with_a_select_that_reads_them(refusal, read):
    content = "- {query: hi, expected_tool_calls: [[{tool_name: fan, arguments: {level: '3'}}], [{tool_name: a}]]}"
    paths = re.findall("`calls: NAME(.*?)`", refusal("cases: c.yaml", {"c.yaml": content}))
    selected = [
        read("c.yaml", content, f"select: '[].{{text: query, calls: expected_tool_calls{at}}}'") for at in paths
    ]
    assert [[call["intent"] for call in case["calls"]] for [case] in selected] == [["fan"], ["fan", "a"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.jsonl", '{"prompt": "a", "tool": null, "args": null}\n{"prompt": "b"}'),
        ("c.yaml", "- {prompt: a, tool: null}\n- {prompt: b, tool: ~}"),
        ("c.csv", "prompt,tool,args\na,NULL,NULL\nb,,"),
        ("c.csv", "prompt,tool,args\na,None,None\nb,n/a,{}"),
        ("c.csv", "prompt,intent,clarify\na,,no\nb,,"),
        ("c.jsonl", '{"prompt": "a", "label": NaN}\n{"prompt": "b", "label": NaN}'),
    ],
)
def test_if_blank(read, name, content):
    assert read(name, content, "if_blank: no_call") == [{"text": text, "calls": []} for text in "ab"]
    assert read(name, content, "if_blank: clarify") == [{"text": text, "clarify": True} for text in "ab"]


@pytest.mark.parametrize("options", ["label: deck", "columns: {intent: $file}"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("deck.json", '[{"query": "a", "should_trigger": true}, {"query": "b", "should_trigger": false}]'),
        ("deck.csv", "Prompt;Should trigger;category\na;TRUE;x\nb;no;y"),
    ],
)
def test_should_trigger(read, name, content, options):
    assert read(name, content, options) == [{"text": "a", "intent": "deck"}, {"text": "b", "forbidden": ["deck"]}]


def triggers(column, *rows):
    return json.dumps([{"query": text, column: skill, "should_trigger": flag} for text, skill, flag in rows])


@pytest.mark.parametrize("column", ["expected_skill", "skill", "skill_name", "Target skill", "label"])
def test_a_label_never_overrules_the_skill_that_a_record_names(refusal, read, column):
    content = triggers(column, ("a", "deck", True), ("b", "pdf", True), ("c", "pdf", False), ("d", None, False))
    for label in ("", "label: deck"):
        message = refusal(f"cases: {{from: c.json, {label}}}", {"c.json": content})
        assert f"`columns: {{intent: {column}}}` to read it" in message
    assert read("c.json", content, f"columns: {{intent: {column}}}, if_blank: no_call") == [
        {"text": "a", "intent": "deck"},
        {"text": "b", "intent": "pdf"},
        {"text": "c", "forbidden": ["pdf"]},
        {"text": "d", "calls": []},
    ]
    assert read("c.json", content, f"columns: {{intent: {column}}}, label: deck")[2:] == [
        {"text": "c", "intent": "pdf", "forbidden": ["deck"]},
        {"text": "d", "forbidden": ["deck"]},
    ]


def test_a_column_that_agrees_with_the_label_needs_no_setting(read):
    content = triggers("skill", ("a", "deck", True), ("b", None, False))
    assert read("c.json", content, "label: deck") == [
        {"text": "a", "intent": "deck"},
        {"text": "b", "forbidden": ["deck"]},
    ]


@pytest.mark.parametrize("second", ['{"query": "b"}', '{"query": "b", "should_trigger": null}'])
def test_a_missing_should_trigger_is_not_taken_for_true(refusal, second):
    content = f'{{"query": "a", "should_trigger": true}}\n{second}'
    assert refusal("cases: {from: c.jsonl, label: deck}", {"c.jsonl": content}).startswith("c.jsonl:2: ")


def test_the_same_files_as_seeds(load):
    files = {
        "a.yaml": "- {prompt: a, expected_tools: [{name: x}]}\n- {prompt: b, expected_tools: []}",
        "b.csv": "query,should_trigger\nc,true\nd,false",
    }
    suite = load("cases: {text: hi, intent: x}\nseeds: [a.yaml, {from: b.csv, label: y}]", files)
    assert [seed[:2] for seed in suite.seeds] == [("a", "x"), ("b", None), ("c", "y"), ("d", None)]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("log.txt", "hi", {"text": "hi"}),
        ("log.csv", "prompt,route,scores.a\nhi,a,0.5", {"text": "hi", "intent": "a", "scores": {"a": 0.5}}),
        ("log.csv", "text,predicted_intent,scores\nhi,a,a=0.5", {"text": "hi", "intent": "a", "scores": {"a": 0.5}}),
        ("log.jsonl", '{"message": "hi", "route": "a", "ms": NaN, "max": Infinity}', {"text": "hi", "intent": "a"}),
        ("log.csv", "Our log\nmessage,who\nhi,me", {"text": "hi"}),
        ("log.jsonl", '{"messages": [{"role": "user", "content": "hi"}]}', {"text": "hi"}),
    ],
)
def test_a_log(write, name, content, line):
    write({name: content})
    assert [record for _, record in read_log([name], Place(Path("x")), ["text", "intent", "scores"], [])] == [line]


def test_init_asks_for_the_label_and_for_the_meaning_of_a_blank(write, capsys):
    write({"deck.csv": "query,should_trigger\na,true\nb,false", "log.csv": "prompt,tool\na,b\nc,"})
    assert (main(["init", "deck.csv"]), main(["init", "log.csv"])) == (2, 2)
    errors = capsys.readouterr().err
    assert "(here: --label NAME, or --column intent=NAME)" in errors
    assert "(here: --if-blank no_call, or --if-blank clarify)" in errors
    assert main(["init", "deck.csv", "--label", "slides"]) == main(["init", "log.csv", "--if-blank", "no_call"]) == 0
    assert [case.forbidden for case in load_suite(Path("deck.routing.yaml")).cases.values()] == [(), ("slides",)]


@pytest.mark.parametrize(("call", "extra_slots"), [("a", "ignore"), ("{name: a, args: {b: c}}", None)])
def test_init_lets_any_arguments_pass_if_the_file_has_none(write, call, extra_slots):
    write({"c.yaml": f"- {{input: hi, expected_tools: [{call}]}}"})
    assert main(["init", "c.yaml"]) == 0
    assert yaml.safe_load(Path("c.routing.yaml").read_bytes()).get("extra_slots") == extra_slots


@pytest.mark.parametrize(
    ("entities", "slots"),
    [
        ("[{entity: city, start: 5, end: 9}]", {"city": "Oslo"}),
        ("[{entity: city, role: to, startPos: 6, endPos: 9}]", {"city.to": "Oslo"}),
        ("[{entity: city, role: to, group: 2, value: Oslo}]", {"city.to.2": "Oslo"}),
        ("[{name: n, value: 007}, {name: n, value: 8}]", {"n": ["007", "8"]}),
        (
            "[{entity: trip, startPos: 3, endPos: 9, children: [{entity: city, startPos: 6, endPos: 9}]}]",
            {"trip": "to Oslo", "trip.city": "Oslo"},
        ),
    ],
)
def test_entities_as_slots(read, entities, slots):
    assert read("c.yaml", f"- {{text: 🛫 to Oslo, intent: a, slots: {entities}}}")[0]["slots"] == slots


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("c.csv", "text,Right route\na,b\nc,", "columns: {intent: Right route}"),
        ("c.json", '{"rows": [{"text": "a", "label": "b"}, {"text": "c", "label": null}]}', ""),
    ],
)
def test_the_remedies_for_a_blank_label_work(refusal, read, name, content, columns):
    settings = re.findall("`(if_blank: .*?)`", refusal(f"cases: {{from: {name}, {columns}}}", {name: content}))
    assert [read(name, content, f"{setting}, {columns}") for setting in settings] == [
        [{"text": "a", "intent": "b"}, {"text": "c", "calls": []}],
        [{"text": "a", "intent": "b"}, {"text": "c", "clarify": True}],
    ]
