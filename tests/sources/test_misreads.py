"""Files that are easy to read wrongly are read rightly, or the user is told."""

import io
import re

import pytest

CASE = "cases: {text: a bus to Oslo, intent: book}\n"
OSLO = {"text": "a bus to Oslo", "intent": "book"}
RASA = "version: '3.1'\nnlu:\n- intent: faq/ask_name\n  examples: |\n    - who are you\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.txt", "__label__book a bus to Oslo"),
        ("train.txt", "a bus to Oslo\t__label__book"),
        ("train.txt", "__label__book , a bus to Oslo"),
        ("train.txt", "__label__book __label__travel a bus to Oslo"),
        ("nlu.md", "<!-- ours -->\n## intent:book\n- a bus to [Oslo](city)\n\n## lookup:city\ncities.txt"),
        ("nlu.md", '## intent: book\n* a bus to [Oslo]{"entity": "city"} <!-- new -->\n## synonym:Oslo\n- oslo'),
    ],
)
def test_labelled_lines(load, name, content):
    suite = load(f"cases: {name}\nseeds: {name}", {name: content})
    assert [seed[:2] for seed in suite.seeds] == [(case.text, case.intent) for case in suite.cases.values()]
    assert [seed[:2] for seed in suite.seeds] == [tuple(OSLO.values())]


def test_further_fasttext_labels_are_tolerated(read):
    assert read("c.txt", "__label__a __label__b hi") == [{"text": "hi", "intent": "a", "tolerated": ["b"]}]


@pytest.mark.parametrize("mark", ["[Oslo](city)", "[city : Oslo]", "{@city=Oslo}", "{Oslo|city}"])
@pytest.mark.parametrize(
    ("name", "form"),
    [("book.txt", "{}"), ("s.csv", "text,intent\n{},book"), ("p.md", "## intent:book\nRoute these:\n- {} -> book")],
)
def test_an_annotation_hides_no_seed(load, name, form, mark):
    seeds = load(f"{CASE}seeds: {name}", {name: form.format(f"a bus to {mark}")}).seeds
    assert ("a bus to Oslo", None) in [seed[:2] for seed in seeds]
    assert [seed.text for seed in seeds if seed.label] == [f"a bus to {mark}"] * (name != "p.md")


def test_labels_in_a_second_file(load, read, refusal):
    load(CASE, {"label": "book\n", "y.txt": "book", "short": "", "late": "\nbook"})
    for name, options in [("seq.in", ""), ("seq.in", "format: text"), ("x.txt", "label_file: y.txt")]:
        assert read(name, "a bus to Oslo\n", options) == [OSLO]
    assert refusal("cases: {from: x.txt, label_file: short}").startswith("short: the file has 0 labels for the 1 text")
    assert refusal("cases: {from: x.txt, label_file: late}").startswith("x.txt:1: the next label is at late:2")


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


@pytest.mark.parametrize(
    ("entities", "slots"),
    [
        ("[{entity: city, start: 5, end: 9}]", {"city": "Oslo"}),
        ("[{entity: city, role: to, startPos: 6, endPos: 9}]", {"city.to": "Oslo"}),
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
    ("name", "content", "message"),
    [
        ("c.csv", "text,intent\na,#Н/Д", "c.csv:2: the `intent` cell holds the spreadsheet error #Н/Д"),
        ("c.xlsx", {"S": [["text", "intent"], ["a", "#N/A"]]}, "c.xlsx:2: the `intent` cell holds the spreadsheet"),
        ("c.txt", "__label__a b\nc", "c.txt:2: the line has no `__label__NAME`"),
        ("c.yaml", "- {text: a, intent: b, slots: [{entity: c, start: 0, end: 9}]}", "c.yaml:1: in `slots`, an entity"),
        ("c.yaml", "- {text: a, intent: b, history: [[hi, hello]]}", "c.yaml:1: in `history`, a turn is no [role"),
        ("c.yml", "nlu:\n- lookup: city\n  examples: |\n    - Oslo", "c.yml: the file holds no utterances"),
    ],
)
def test_refusals(refusal, name, content, message):
    assert refusal(f"cases: {name}", {name: content}).startswith(message)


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


def test_a_list_of_texts_and_a_nested_key_in_columns(read):
    content = "- {tag: a, in: [{say: [hi, hey]}]}\n- {tag: b, in: [{say: []}]}"
    assert read("c.yaml", content, "columns: {text: in.0.say, intent: tag}") == [
        {"text": "hi", "intent": "a"},
        {"text": "hey", "intent": "a"},
    ]


def test_the_list_that_has_the_columns_is_read(read):
    assert read("c.yaml", f"intents: [{{name: book}}]\nutterances: [{OSLO}]") == [OSLO]


def test_history_as_pairs(read):
    [case] = read("c.csv", 'text,intent,history\na,b,"[[""User"", ""hi""], [""assistant"", ""007""]]"')
    assert case["history"] == [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "007"}]


def test_a_rasa_folder(load):
    files = {
        "data/nlu.yml": RASA,
        "data/cities.yml": "nlu:\n- lookup: city\n  examples: |\n    - Oslo",
        "data/rules.yml": "version: '3.1'\nrules:\n- rule: answer\n  steps: [{intent: faq}]",
    }
    suite = load("cases: data/*.yml\nseeds: data/*.yml", files)
    assert [case.intent for case in suite.cases.values()] == [seed.label for seed in suite.seeds] == ["faq/ask_name"]


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ('"hi" she said\tx\nb\tx', ['"hi" she said', "b"]),
        ('"a\tx\nb\tx\nc 5"\tx', ['"a', "b", 'c 5"']),
        ('"a\tx\n"b ""c"""\tx', ['"a', 'b "c"']),
        ('"a\nb"\tx\n"c\td"\tx', ["a\nb", "c\td"]),
    ],
)
def test_quotes_in_tsv(read, rows, texts):
    assert [case["text"] for case in read("c.tsv", f"text\tintent\n{rows}")] == texts


def test_a_hidden_sheet_is_read_only_if_it_is_named(read, refusal):
    def workbook(visible):
        book = pytest.importorskip("openpyxl").Workbook()
        hidden = book.create_sheet("Old")
        hidden.sheet_state = "hidden"
        for sheet, rows in ((book.active, visible), (hidden, [["text", "intent"], ["old", "a"]])):
            for row in rows:
                sheet.append(row)
        book.save(content := io.BytesIO())
        return content.getvalue()

    assert read("c.xlsx", workbook([["text", "intent"], ["new", "a"]])) == [{"text": "new", "intent": "a"}]
    assert "no column for `text`" in refusal("cases: c.xlsx", {"c.xlsx": workbook([["Said", "Goal"], ["new", "a"]])})
    assert "no visible sheet has any rows" in refusal("cases: c.xlsx", {"c.xlsx": workbook([])})
    assert read("c.xlsx", workbook([]), "sheet: Old") == [{"text": "old", "intent": "a"}]


@pytest.mark.parametrize("content", ["version: 1\nresponses: [{text: a, intent: rules}]", "version: []\nrules: [a]"])
def test_a_file_that_only_shares_rasas_keys(read, content):
    assert read("c.yaml", content) == [{"text": "a", "intent": "rules"}]
