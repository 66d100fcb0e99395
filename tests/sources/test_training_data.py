"""Lines of text, fastText and Rasa's NLU data."""

import pytest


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
    - [tea]{"entity": "drink", "group": "1"} and [milk]{"entity": "drink", "group": "2"}
    - [Oslo][{"entity": "city"}, {"entity": "place"}]
"""
    suite = load("cases: nlu.yml", {"nlu.yml": nlu})
    assert [(case.text, case.slots, suite.places[case.id].line) for case in suite.cases.values()] == [
        ("pay Bob or Ann [sic]", {"PERSON": ["Bob", "Ann"]}, 8),
        ("from NYC by car", {"city.from": "New York", "mode": "auto"}, 10),
        ("tea and milk", {"drink.1": "tea", "drink.2": "milk"}, 11),
        ("Oslo", {"city": "Oslo", "place": "Oslo"}, 12),
    ]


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
    for labels in ("short", "late"):
        assert refusal(f"cases: {{from: x.txt, label_file: {labels}}}").startswith("x.txt:1: the line has a text or a")


def test_a_rasa_folder(load):
    files = {
        "data/nlu.yml": RASA,
        "data/cities.yml": "nlu:\n- lookup: city\n  examples: |\n    - Oslo",
        "data/rules.yml": "version: '3.1'\nrules:\n- rule: answer\n  steps: [{intent: faq}]",
    }
    suite = load("cases: data/*.yml\nseeds: data/*.yml", files)
    assert [case.intent for case in suite.cases.values()] == [seed.label for seed in suite.seeds] == ["faq/ask_name"]


@pytest.mark.parametrize("content", ["version: 1\nresponses: [{text: a, intent: rules}]", "version: []\nrules: [a]"])
def test_a_file_that_only_shares_rasas_keys(read, content):
    assert read("c.yaml", content) == [{"text": "a", "intent": "rules"}]
