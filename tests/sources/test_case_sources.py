"""Files as people save them give the clean file's cases, or a message that names the cause."""

import datetime
import io
import sys
import unicodedata

import pytest

CLEAN = 'text,intent\n"мой свет, пожалуйста",act\nno,chat\n'
CASES = [{"text": "мой свет, пожалуйста", "intent": "act"}, {"text": "no", "intent": "chat"}]
ROWS = [["text", "intent"], *(list(case.values()) for case in CASES)]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("c.csv", CLEAN, ""),
        ("c.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n"), ""),
        ("c.csv", CLEAN.replace("\n", "\r"), ""),
        ("c.csv", unicodedata.normalize("NFD", CLEAN), ""),
        ("c.csv", "sep=;\ntext;intent\nмой свет, пожалуйста;act\nno;chat", ""),
        ("c.csv", "My cases, by intent;;\n;;\ntext;intent;\n\nмой свет, пожалуйста;act;\n;;\nno;chat;\n", ""),
        ("c.csv", ' Label , UTTERANCE \n act , "мой свет, пожалуйста"\nchat,\u00a0no \n', ""),
        ("c.csv", ',Phrase,Expected Intent,who\n0,"мой свет, пожалуйста",act,me\n1,no,chat\n', ""),
        ("c.csv", CLEAN.replace("no,", "\ufefftext,intent\nno,"), ""),
        ("c.csv", CLEAN.encode("cp1251"), "encoding: cp1251"),
        ("c.txt", CLEAN.encode("utf-16"), "encoding: utf-16, format: csv"),
        ("c.csv", "мой свет, пожалуйста;act\nno;chat", "header: [text, intent]"),
        ("c.csv", CLEAN.replace("text,intent", "Фраза,Класс"), "columns: {text: фраза, intent: класс}"),
        ("c.csv", CLEAN.replace("text,intent", "Реплика:,НАМЕРЕНИЕ"), ""),
        ("c.csv", "№;text;intent\n1;мой свет, пожалуйста;act\n2;;\n3;no;chat\n4", ""),
        ("c.csv", "id;text;intent\n;мой свет, пожалуйста;act\n;no;chat\n3;;", ""),
        ("c.tsv", "text\tintent\nмой свет, пожалуйста\tact\nno\tchat\n", ""),
        ("c.xlsx", {"About": [["These are cases"]], "Cases": [["Title"], [], *ROWS]}, ""),
        ("c.xlsx", {"Old": ROWS[:2], "New": ROWS}, "sheet: New"),
        (
            "c.jsonl",
            '{"Query": "мой свет, пожалуйста", "label": "act", "at": 1}\r\n\n'
            '{"text": "no", "intent": "chat", "band": null}',
            "",
        ),
        ("c.json", '[{"text": "мой свет, пожалуйста", "intent": "act"}, {"text": "no", "intent": "chat"}]', ""),
        (
            "c.json",
            '{"v": 1, "data": [{"text": "мой свет, пожалуйста", "intent": "act"}, {"text": "no", "intent": "chat"}]}',
            "",
        ),
        (
            "c.json",
            '{"a": [], "b": [["мой свет, пожалуйста", "act"], ["no", "chat"]]}',
            "field: b, header: [text, intent]",
        ),
        ("c.yaml", "- text: мой свет, пожалуйста\n  intent: act\n- {text: no, intent: chat}", ""),
        ("c.yaml", "act:\n- мой свет, пожалуйста\nchat: [no]", ""),
        (
            "c.yml",
            "nlu:\n- intent: act\n  examples: |\n    - мой свет, пожалуйста\n- intent: chat\n  examples:\n  - text: no",
            "",
        ),
    ],
)
def test_the_same_cases_and_ids_from_every_form(load, read, name, content, options):
    assert read(name, content, options) == CASES
    assert list(load(f"cases: {{from: {name}, {options}}}").cases) == list(load("cases: x.csv", {"x.csv": CLEAN}).cases)


@pytest.mark.parametrize("text", ["NA", "7:45", "007", "{{ 3*3 }}", "null", "TRUE", "# 1", "a\u2028b", "[a, b]"])
def test_text_in_a_cell_is_as_written(read, text):
    assert read("c.csv", f'text,intent\n"{text}",a\n')[0]["text"] == text


def test_a_quoted_line_break_moves_later_places(load):
    suite = load("cases: c.csv", {"c.csv": 'text,intent\r\n"a\r\nb",x\r\nc,x\r\n'})
    assert [(case.text, suite.places[case.id].line) for case in suite.cases.values()] == [("a\nb", 2), ("c", 4)]


HISTORY = [{"role": "user", "content": "hi; you"}, {"role": "assistant", "content": "Close: yes?"}]


@pytest.mark.parametrize(
    ("key", "cell", "value"),
    [
        *[
            ("tags", cell, ["a", "010"])
            for cell in ("a, 010", "a;010;", "a | 010", "a\n010", "[a, 010]", "['a', '010']")
        ],
        *[("clarify", cell, True) for cell in ("TRUE", "yes", "да", "ИСТИНА", "1")],
        *[("clarify", cell, None) for cell in ("FALSE", "no", "нет", "0", "")],
        *[
            ("slots", cell, {"time": "07:00", "degrees": "21,5"})
            for cell in (
                "time=07:00; degrees=21,5",
                "time = 07:00, degrees = 21,5",
                "time: 07:00\ndegrees: 21,5",
                '{"time": "07:00", "degrees": "21,5"}',
                "{time: 07:00, degrees: '21,5'}",
            )
        ],
        ("context", "page=3; open=true; app=no", {"page": 3, "open": True, "app": "no"}),
        ("history", "user: hi; you | Assistant: Close: yes?", HISTORY),
        ("history", "user: hi; you\nbot: Close: yes?", HISTORY),
        ("history", str(HISTORY), HISTORY),
    ],
)
def test_structure_in_a_cell(read, key, cell, value):
    [case] = read("c.csv", 'text,intent,{}\na,b,"{}"'.format(key, cell.replace('"', '""')))
    assert case.get(key) == value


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


def test_inline_cases_beside_sources(load):
    suite = load("cases: [c.csv, {text: hm, clarify: true}, act.txt]", {"c.csv": CLEAN, "act.txt": " go \n\n"})
    assert [str(place) for place in suite.places.values()] == ["c.csv:2", "c.csv:3", "s.routing.yaml:1", "act.txt:1"]


def test_russian_columns(read):
    table = "№;Фраза;Интент;Уточнить?;Теги;Комментарий;Язык;Слоты.время\n1;ну;a;да;b, c;d;ru;7"
    case = {"text": "ну", "intent": "a", "clarify": True, "tags": ["b", "c"], "note": "d", "lang": "ru"}
    assert read("c.csv", table) == [case | {"slots": {"время": "7"}}]


def test_a_label_from_the_file_name_does_not_fill_an_empty_row(read):
    assert read("act.csv", "n,text\n1,a\n2,", "columns: {intent: $file}") == [{"text": "a", "intent": "act"}]


def test_a_column_can_be_ignored(read):
    assert read("c.csv", "id,text,intent,context\n1,a,b,at home", "columns: {context: []}") == [
        {"text": "a", "intent": "b"}
    ]


def test_near_misses_are_noted(load):
    suite = load("cases: c.csv", {"c.csv": "text,intent,tolerate,author\na,b,c,d"})
    assert suite.notes == ["c.csv:1: the column 'tolerate' is ignored. Did you mean 'tolerated'?"]


def test_phrasing_cases_from_a_table(load):
    table = 'input;topic;quantities\n"{rule: water, hours: 3}";вода, пить;1,5 л, 3 hours\nplain words;;\n'
    first, second = load("cases: c.csv", {"c.csv": table}, name="s.phrasing.yaml").cases.values()
    assert (first.input, first.topic, first.quantities) == (
        {"rule": "water", "hours": 3},
        ("вода", "пить"),
        ("1,5 л", "3 hours"),
    )
    assert second.input == "plain words"


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (42, "42"),
        (0.1 + 0.2, "0.3"),
        ((7, "000"), "007"),
        ((1.1, "0.00"), "1.10"),
        ((1.234, "0.0"), "1.234"),
        ((0.5, "0%"), "50%"),
        (True, "TRUE"),
        ((datetime.time(7, 45), "h:mm"), "7:45"),
        ((datetime.time(7, 45), "hh:mm:ss"), "07:45:00"),
        ((datetime.time(19, 5), "h:mm AM/PM"), "7:05 PM"),
        ((datetime.timedelta(hours=25, minutes=5), "[h]:mm"), "25:05"),
        ((datetime.date(2024, 1, 2), "dd.mm.yyyy"), "2024-01-02"),
    ],
)
def test_a_workbook_gives_cells_as_text(read, cell, text):
    assert read("c.xlsx", {"S": [["text", "intent"], [cell, "a"]]})[0]["text"] == text


def test_a_merged_cell_holds_for_each_of_its_rows(read):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in (["text", "intent", "sum"], ["a", "x", "=1+1"], ["b"], ["c", "y"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(content := io.BytesIO())
    assert [case["intent"] for case in read("c.xlsx", content.getvalue())] == ["x", "x", "y"]


def test_a_workbook_needs_its_extra(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "pip install 'pytest-routecontract[xlsx]'" in refusal("cases: c.xlsx", {"c.xlsx": b"PK"})


def test_rasa_entities_become_slots(load):
    nlu = """version: "3.1"
nlu:
- synonym: credit
  examples: |
    - credit card
- intent: travel
  examples: |
    - pay [Bob](PERSON) or [Ann](PERSON) [sic]

    - from [NYC]{"entity": "city", "role": "from", "value": "New York"} by [car](mode:auto)
    - [Oslo][{"entity": "city"}, {"entity": "place"}]
"""
    suite = load("cases: nlu.yml", {"nlu.yml": nlu})
    assert [(case.text, case.slots, suite.places[case.id].line) for case in suite.cases.values()] == [
        ("pay Bob or Ann [sic]", {"PERSON": ["Bob", "Ann"]}, 8),
        ("from NYC by car", {"city.from": "New York", "mode": "auto"}, 10),
        ("Oslo", {"city": "Oslo", "place": "Oslo"}, 11),
    ]


@pytest.mark.parametrize(
    ("name", "content", "options", "start", "words"),
    [
        ("c.csv", CLEAN.encode("cp1251"), "", "c.csv:2", "`encoding:`"),
        ("c.csv", CLEAN.encode("utf-16"), "", "c.csv:1", "`encoding:`"),
        ("c.csv", "text,intent\na,b".encode("utf-16-le"), "", "c.csv:1", "`encoding:`"),
        ("c.csv", CLEAN, "encoding: klingon", "c.csv", "no text encoding"),
        ("c.csv", "", "", "c.csv", "no utterances"),
        ("c.csv", "text,intent\n", "", "c.csv", "no utterances"),
        ("c.csv", "a,b\nc,d", "", "c.csv:1", "`header:`"),
        ("c.csv", "Cases\nutterence;intent\na;b", "", "c.csv:2", "Is “utterence” misspelt?"),
        ("c.csv", "a,b\nc,d", "", "c.csv:1", "`columns: {text: NAME, intent: NAME}`"),
        ("c.csv", "№,text,intent,Ask\n1,a,,yes", "", "c.csv:2", "These columns are ignored: “№”, “Ask”"),
        (
            "c.xlsx",
            {"Data": [["Said", "Goal"], ["a", "b"]], "Key": [["intent", "About"]], "Empty": []},
            "",
            "c.xlsx",
            "'Data' has “Said”, “Goal”, and none for `text` or `intent`; 'Key' has “intent”, “About”, and none for",
        ),
        ("c.csv", "text,class\na,b", "", "c.csv:1", "`columns: {intent: NAME}`"),
        ("c.csv", "text,label,category\na,b,c", "", "c.csv:1", "could each be `intent`"),
        ("c.csv", "text,intent,text\na,b,c", "", "c.csv:1", "Rename one"),
        ("c.csv", "text,intent,domain\na,b,c", "columns: {band: domian}", "c.csv", "Did you mean"),
        ("c.csv", "text,intent\nhello, you,chat", "", "c.csv:2", "more cells"),
        ("c.csv", 'text,intent\na,b\n"c,d\ne,f\n', "", "c.csv:3", "Close each quote"),
        ("c.csv", 'text,intent\n"c,d\n"e",f\n', "", "c.csv:2", "Close each quote"),
        ("c.csv", "text,intent\na,b\nc,\n", "", "c.csv:3", "no right answer"),
        ("c.csv", "text,intent\n,b\n", "", "c.csv:2", "`text` is missing"),
        ("c.csv", "text,intent,slots\na,b,kitchen", "", "c.csv:2", "`name=value; name=value`"),
        ("c.csv", "text;intent;slots\na;b;{t: 21,5}", "", "c.csv:2", "cannot read the `slots` cell"),
        ("c.csv", "text,intent,history\na,b,hello", "", "c.csv:2", "`user: … | assistant: …`"),
        ("c.txt", "text\tintent\na\tb", "", "c.txt:1", "`format: tsv`"),
        ("c.xls", "x", "", "c.xls", "Save it as one of"),
        ("c.md", "x", "", "c.md", "only seeds"),
        ("c.xlsx", CLEAN, "", "c.xlsx", "not a readable .xlsx file"),
        ("c.xlsx", {"A": ROWS, "B": ROWS}, "", "c.xlsx", "Give the source a `sheet:`"),
        ("c.xlsx", {"Cases": ROWS}, "sheet: Case", "c.xlsx", "Did you mean 'Cases'?"),
        ("c.xlsx", {"A": [*ROWS, ["=1+1", "a"]]}, "", "c.xlsx:4", "the formula in A4 has no result"),
        ("c.jsonl", '{"text": "a", "intent": "b"}\n{"text": "a", "text": "b"}', "", "c.jsonl:2", "written twice"),
        ("c.jsonl", '{"text": "a", "intent": "b"}\n{"text": "a", "int', "", "c.jsonl:2", "not valid JSON"),
        ("c.jsonl", '{"text": "a", "intent": "b"}\n{"level": "info"}', "", "c.jsonl:2", "`text` is missing"),
        ("c.jsonl", '{"said": "a", "intent": "b"}', "", "c.jsonl:1", "`columns: {text: NAME}`"),
        ("c.json", '{"text": "a"}\n{"text": "b"}', "", "c.json:2", "name it .jsonl"),
        ("c.json", '{"train": [{}], "test": [{}]}', "", "c.json:1", "`field:`"),
        ("c.yaml", "a: [{prompt: a, tool: b}]\nb: [{text: c, intent: d}]", "", "c.yaml:1", "`field:`"),
        ("c.yml", "nlu:\n- intent: a\n  examples: |\n    - b\n    c", "", "c.yml:5", "must start with '- '"),
        ("c.yml", "nlu:\n- intent: a\n  examples: |\n    - [b]{entity: c}", "", "c.yml:4", "cannot read an entity"),
    ],
)
def test_the_cause_is_named(refusal, name, content, options, start, words):
    message = refusal(f"cases: {{from: {name}, {options}}}", {name: content})
    assert message.startswith(f"{start}: ")
    assert words in message


def test_a_list_for_each_column_is_not_taken_for_labels(read, refusal):
    table = '{"utterance": ["hi", "bye"], "label": ["greet", "part"]}'
    assert "look like the columns of a table" in refusal("cases: c.json", {"c.json": table})
    assert [case["intent"] for case in read("c.json", '{"query": ["a"], "clarify": ["b"]}')] == ["query", "clarify"]


def test_invisible_characters_in_a_header_do_not_hide_its_columns(read):
    assert read("c.csv", CLEAN.replace("text,intent", "\u200etext,in\u00adtent")) == CASES
