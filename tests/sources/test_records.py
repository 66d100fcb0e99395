"""Files as people save them give the clean file's cases, or a message that names the cause."""

import json
import unicodedata
from pathlib import Path

import pytest


def test_records_under_the_name_messages(read):
    assert read("c.yaml", "messages: [{role: user, text: hi, intent: greet}]") == [{"text": "hi", "intent": "greet"}]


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
        ("c.jsonl", f"// ours\n{json.dumps(CASES[0])}\n  # near misses\n{json.dumps(CASES[1])}", ""),
        ("c.json", "\n".join(map(json.dumps, CASES)), ""),
        ("c.csv", "Exported,2024-01-02\n" + CLEAN, ""),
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


def test_inline_cases_beside_sources(load):
    suite = load("cases: [c.csv, {text: hm, clarify: true}, act.txt]", {"c.csv": CLEAN, "act.txt": " go \n\n"})
    assert [str(place) for place in suite.places.values()] == ["c.csv:2", "c.csv:3", "s.routing.yaml:1", "act.txt:1"]


@pytest.mark.parametrize(
    ("name", "content", "options", "start", "words"),
    [
        ("c.csv", CLEAN.encode("cp1251"), "", "c.csv:2", "`encoding:`"),
        ("c.csv", CLEAN.encode("utf-16"), "", "c.csv:1", "`encoding:`"),
        ("c.csv", "text,intent\na,b".encode("utf-16-le"), "", "c.csv:1", "`encoding:`"),
        ("c.csv", CLEAN, "encoding: klingon", "c.csv", "no text encoding"),
        ("c.csv", "", "", "c.csv", "no utterances"),
        ("c.csv", "text,intent\n", "", "c.csv", "no utterances"),
        ("c.csv", "a,b\nc,d", "", "c.csv:2", "`header: [text, intent]`"),
        ("c.csv", "Cases\nutterence;intent\na;b", "", "c.csv:3", "It has “utterence”: “a”, “intent”: “b”"),
        ("c.csv", "a,b\nc,d", "", "c.csv:2", "`columns: {text: NAME, intent: NAME}`"),
        ("c.csv", "№,text,intent,Ask\n1,a,,yes", "", "c.csv:2", "These columns are ignored: “№”, “Ask”"),
        (
            "c.xlsx",
            {"Data": [["Said", "Goal"], ["a", "b"]], "Key": [["intent", "About"]], "Empty": []},
            "",
            "c.xlsx:2",
            "no column for `text` or `intent`",
        ),
        ("c.csv", "text,class\na,b", "", "c.csv:2", "`columns: {intent: class}`"),
        ("c.csv", "text,label,category\na,b,c", "", "c.csv:2", "could each be `intent`"),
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
        ("c.xlsx", {"A": [*ROWS, ["=1+1", "a"]]}, "", "c.xlsx:4", "a formula with no result in A4"),
        ("c.jsonl", '{"text": "a", "intent": "b"}\n{"text": "a", "text": "b"}', "", "c.jsonl:2", "written twice"),
        ("c.jsonl", '{"text": "a", "intent": "b"}\n{"text": "a", "int', "", "c.jsonl:2", "not valid JSON"),
        ("c.jsonl", '{"text": "a", "intent": "b"}\n{"level": "info"}', "", "c.jsonl:2", "`text` is missing"),
        ("c.jsonl", '{"said": "a", "intent": "b"}', "", "c.jsonl:1", "`columns: {text: NAME}`"),
        ("c.txt", "i am sad;sadness\nwhat a day;joy", "", "c.txt:1", "or else `format: text`"),
        ("c.csv", "text,intent,band\na,b,#REF!", "", "c.csv:2", "`columns: {band: []}`"),
        ("c.csv", "text,area,kind\na,b,#N/A", "columns: {intent: [area, kind]}", "c.csv:2", "spreadsheet error"),
        ("c.csv", 'text,intent\n"a,x\nb,x\nc",x', "", "c.csv:2", "seems to hold several rows"),
        ("c.csv", "said,goal\noven off,act\nis it off,query\nhi,chat", "label: a", "c.csv:2", "no column for `text`"),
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


def test_a_file_of_no_known_shape_is_shown_with_the_ways_to_read_it(refusal):
    message = refusal("cases: c.jsonl", {"c.jsonl": '{"said": "hi", "goal": {"name": "greet"}, "api_key": "hunter22"}'})
    assert "It has “said”: “hi”, “goal”: “{'name': 'greet'}”, “api_key”" in message
    assert all(way in message for way in ("`columns:", "`select:`", "Python function"))
    assert "hunter22" not in message


def test_a_sealed_suite_shows_no_record(refusal):
    assert "private" not in refusal("sealed: true\ncases: c.csv", {"c.csv": "private one,a\nprivate two,b"})


def test_an_empty_text_in_quotes_is_a_text(read):
    assert read("c.jsonl", '{"text": "", "intent": "act"}') == [{"text": "", "intent": "act"}]


def test_a_list_for_each_column_is_not_taken_for_labels(read, refusal):
    table = '{"utterance": ["hi", "bye"], "label": ["greet", "part"]}'
    assert "look like the columns of a table" in refusal("cases: c.json", {"c.json": table})
    assert [case["intent"] for case in read("c.json", '{"query": ["a"], "clarify": ["b"]}')] == ["query", "clarify"]


def test_invisible_characters_in_a_header_do_not_hide_its_columns(read):
    assert read("c.csv", CLEAN.replace("text,intent", "\u200etext,in\u00adtent")) == CASES


OSLO = {"text": "a bus to Oslo", "intent": "book"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.csv", "text,intent\na,#Н/Д", "c.csv:2: cannot read the `intent` cell: it holds the spreadsheet error"),
        ("c.xlsx", {"S": [["text", "intent"], ["a", "#N/A"]]}, "c.xlsx:2: cannot read the `intent` cell"),
        ("c.txt", "__label__a b\nc", "c.txt:2: the line has no `__label__NAME`"),
        (
            "c.yaml",
            "- {text: a, intent: b, slots: [{entity: c, start: 0, end: 9}]}",
            "c.yaml:1: cannot read the record",
        ),
        ("c.yaml", "- {text: a, intent: b, history: [[hi, hello]]}", "c.yaml:1: in `history`, a turn is no [role"),
        ("c.yml", "nlu:\n- lookup: city\n  examples: |\n    - Oslo", "c.yml: the file holds no utterances"),
    ],
)
def test_refusals(refusal, name, content, message):
    assert refusal(f"cases: {name}", {name: content}).startswith(message)


def test_the_list_that_has_the_columns_is_read(read):
    assert read("c.yaml", f"intents: [{{name: book}}]\nutterances: [{OSLO}]") == [OSLO]


@pytest.fixture
def public(load, public_data):
    def public(options=None, **patterns):
        sources = {
            key: {"from": str(Path(public_data, pattern)), **(options or {})} for key, pattern in patterns.items()
        }
        return load(json.dumps(sources), name="s.routing.json")

    return public


def test_rasa(public):
    cases = public(cases="rasa_financial/nlu.yml").cases.values()
    assert len(cases) == 578
    assert not [case.text for case in cases if set(case.text) & set("[]{}")]
    assert next(case.slots for case in cases if case.text == "I want to transfer $100 to Bob") == {"PERSON": "Bob"}


def test_home_assistant(public, public_data):
    suite = public(cases="home_assistant_ru/cases.jsonl")
    assert suite.notes == []
    cases = suite.cases
    rows = map(json.loads, (public_data / "home_assistant_ru/cases.jsonl").read_text("utf-8").splitlines())
    assert (len(cases), sum(bool(case.slots) for case in cases.values())) == (614, 546)
    assert {case.id: case.slots for case in cases.values()} == {row["id"]: row.get("slots", {}) for row in rows}
