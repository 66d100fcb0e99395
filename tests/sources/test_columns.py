import json

import pytest


@pytest.mark.parametrize(
    ("key", "first", "second"),
    [
        ("text", "text", "prompt"),
        ("text", "Query", "messages"),
        ("intent", "intent", "category"),
        ("intent", "Интент", "Категория"),
        ("intent", "expected_tool", "label"),
        ("intent", "expected_tool", "tool"),
        ("intent", "category", "route"),
        ("slots", "slots", "arguments"),
        ("slots", "slots", "entities"),
    ],
)
def test_two_columns_for_one_key_are_named_until_the_source_chooses(read, refusal, key, first, second):
    cells = {"text": "hi", "intent": "greet", "slots": "to=me"}
    names = [first if name == key else name for name in cells]
    table = f"{','.join(names)},{second}\n{','.join(cells.values())},other"
    message = refusal("cases: c.csv", {"c.csv": table})
    assert message.startswith(f"c.csv:2: the columns {first!r} and {second!r} could each be `{key}`")
    assert read("c.csv", table, f"columns: {{{key}: {first}}}") == [cells | {"slots": {"to": "me"}}]


def test_the_own_name_of_any_other_key_is_enough(read):
    assert read("c.csv", "text,intent,comment,note\na,b,c,d") == [{"text": "a", "intent": "b", "note": "d"}]


def test_should_trigger_about_a_column(read):
    table = "query,skill,should_trigger\na,x,true\nb,y,false"
    cases = [{"text": "a", "intent": "x"}, {"text": "b", "forbidden": ["y"]}]
    assert read("c.csv", table, "columns: {intent: skill}") == cases


@pytest.mark.parametrize(("name", "content"), [("c.txt", "hi"), ("c.csv", "prompt\nhi"), ("c.json", '["hi"]')])
def test_a_label_for_a_whole_file(read, name, content):
    assert read(name, content, "label: greet") == [{"text": "hi", "intent": "greet"}]


def test_a_column_for_each_slot(read):
    table = "text,intent,slots.time,slots.room,context.page\na,b,07:00,,3\n"
    assert read("c.csv", table) == [{"text": "a", "intent": "b", "slots": {"time": "07:00"}, "context": {"page": 3}}]
    assert read("c.csv", "text,intent,time,room\na,b,7,hall", "columns: {slots: [time, room]}")[0]["slots"] == {
        "time": "7",
        "room": "hall",
    }


def test_labels_from_file_names_and_joined_columns(load):
    files = {
        "in/b_get.csv": "text;area;intent\ny;b;get",
        "in/a_set.csv": "text;area;intent\nx;a;set",
        "in/~$a_set.csv": "",
    }
    for label in ("$file", "[area, intent]"):
        suite = load(f"cases: {{from: in/*.csv, columns: {{intent: {label}}}}}", files)
        assert [case.intent for case in suite.cases.values()] == ["a_set", "b_get"]
        assert suite.notes == []


def test_a_label_from_the_file_name_does_not_fill_an_empty_row(read):
    assert read("act.csv", "n,text\n1,a\n2,", "columns: {intent: $file}") == [{"text": "a", "intent": "act"}]


def test_a_column_can_be_ignored(read):
    assert read("c.csv", "id,text,intent,context\n1,a,b,at home", "columns: {context: []}") == [
        {"text": "a", "intent": "b"}
    ]


@pytest.mark.parametrize(
    ("column", "cell", "key", "value"),
    [
        ("Entities", "c=1", "slots", {"c": "1"}),
        ("slot", "c=1", "slots", {"c": "1"}),
        ("tolerate", "c", "tolerated", ["c"]),
        ("forbiden", "c", "forbidden", ["c"]),
        ("forbidden_tools", "c", "forbidden", ["c"]),
        ("acceptable_intents", "c", "alternatives", [{"intent": "c"}]),
        ("should_clarify", "yes", "clarify", True),
    ],
)
def test_a_column_that_may_hold_answers_is_read_or_ignored_only_on_request(read, refusal, column, cell, key, value):
    table = f"text,intent,{column},author\nx,b,,me\na,b,{cell},me"
    message = refusal("cases: c.csv", {"c.csv": table})
    assert message.startswith(f"c.csv:3: the column {column!r} may hold `{key}`")
    assert read("c.csv", table, f"columns: {{{key}: {column}}}")[1] == {"text": "a", "intent": "b", key: value}
    assert read("c.csv", table, f"columns: {{{key}: []}}")[1] == {"text": "a", "intent": "b"}


def test_a_label_for_the_file_does_not_hide_a_column_of_answers(refusal):
    assert "'route' may hold `intent`" in refusal("cases: {from: c.csv, label: a}", {"c.csv": "text,route\nhi,b"})


@pytest.mark.parametrize("sent", ["is it raining?", '{"city": "Bergen"}', [{"role": "user", "content": "hi"}]])
@pytest.mark.parametrize("options", ["", "columns: {text: input}", "columns: {intent: name}"])
def test_a_span_of_another_kind_of_trace_is_refused(refusal, sent, options):
    span = {"traceId": "t", "type": "SPAN", "name": "weather", "input": sent, "output": "rain", "toolCalls": []}
    content = json.dumps({"trace": {"id": "t"}, "observations": [span]})
    assert "is a span of a trace" in refusal(f"cases: {{from: t.json, {options}}}", {"t.json": content})


@pytest.mark.parametrize("sent", ['{"city": "Bergen"}', '[{"role": "user", "content": "cut o'])
def test_json_is_a_text_only_in_a_column_that_is_surely_the_texts(refusal, read, sent):
    content = json.dumps([{"input": "hi", "tool": "a"}, {"input": sent, "tool": "a"}])
    assert "may not be what a user said" in refusal("cases: c.json", {"c.json": content})
    assert read("c.json", content, "columns: {text: input}")[1]["text"] == sent
    assert read("c.json", content.replace('"input"', '"text"'))[1]["text"] == sent


def test_no_entities_need_no_note(load):
    assert load("cases: c.json", {"c.json": '[{"text": "a", "intent": "b", "entities": []}]'}).notes == []


def test_a_list_of_texts_and_a_nested_key_in_columns(read):
    content = "- {tag: a, in: [{say: [hi, hey]}]}\n- {tag: b, in: [{say: []}]}"
    assert read("c.yaml", content, "columns: {text: in.0.say, intent: tag}") == [
        {"text": "hi", "intent": "a"},
        {"text": "hey", "intent": "a"},
    ]
