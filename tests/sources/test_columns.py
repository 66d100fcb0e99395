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
    ],
)
def test_two_columns_for_one_key_are_named_until_the_source_chooses(read, refusal, key, first, second):
    cells = {"text": "hi", "intent": "greet", "slots": "to=me"}
    names = [first if name == key else name for name in cells]
    table = f"{','.join(names)},{second}\n{','.join(cells.values())},other"
    message = refusal("cases: c.csv", {"c.csv": table})
    assert message.startswith(f"c.csv:1: the columns {first!r} and {second!r} could each be `{key}`")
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


def test_near_misses_are_noted(load):
    suite = load("cases: c.csv", {"c.csv": "text,intent,tolerate,author\na,b,c,d"})
    assert suite.notes == ["c.csv:1: the column 'tolerate' is ignored. Did you mean 'tolerated'?"]


@pytest.mark.parametrize(
    ("name", "content", "words", "answer"),
    [
        ("c.csv", 'text,intent,Entities\na,b,"{""c"": 1}"', "`columns: {slots: Entities}`", "columns: {slots: []}"),
        (
            "c.json",
            '[{"text": "a", "intent": "b", "entities": [{"entity": "c", "value": "a"}]}]',
            "the column 'entities' is ignored, so a wrong slot passes",
            "columns: {slots: entities}",
        ),
        ("c.txt", "i am sad;sadness\nwhat a day;joy", "`format: csv`", "format: text"),
        ("c.csv", "text,intent,band\na,b,#REF!", "`band` cell holds the spreadsheet error", "columns: {band: []}"),
        ("c.csv", 'text,intent\n"a,x\nb,x\nc",x', "seems to hold several rows", None),
    ],
)
def test_a_doubt_is_noted_until_the_source_answers_it(load, name, content, words, answer):
    [note] = load(f"cases: {name}", {name: content}).notes
    assert words in note
    assert answer is None or load(f"cases: {{from: {name}, {answer}}}").notes == []


def test_no_entities_need_no_note(load):
    assert load("cases: c.json", {"c.json": '[{"text": "a", "intent": "b", "entities": []}]'}).notes == []


def test_a_list_of_texts_and_a_nested_key_in_columns(read):
    content = "- {tag: a, in: [{say: [hi, hey]}]}\n- {tag: b, in: [{say: []}]}"
    assert read("c.yaml", content, "columns: {text: in.0.say, intent: tag}") == [
        {"text": "hi", "intent": "a"},
        {"text": "hey", "intent": "a"},
    ]
