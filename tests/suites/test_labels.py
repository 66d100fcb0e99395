import pytest

from pytest_routecontract.core.errors import misspelt

CASES = "cases:\n- {text: a, intent: act}\n- {text: b, intent: query}\n"


@pytest.mark.parametrize(
    ("text", "files", "message"),
    [
        ("seeds: s.csv", {"s.csv": "text,intent\nx,act\ny,\n"}, "s.csv:3: the seed has no `intent`"),
        ("seeds: p.md", {"p.md": "\n---\n"}, "p.md: the prompt is empty"),
        (
            "seeds: Act.txt",
            {"Act.txt": "x"},
            "Act.txt:1: the label 'Act' differs only in case or spacing from 'act' at s.routing.yaml:2",
        ),
        (
            "- {text: c, intent: Que ry}",
            {},
            "s.routing.yaml:4: the label 'Que ry' differs only in case or spacing from 'query' at s.routing.yaml:3",
        ),
        ("- {text: c, intent: ａｃ\u200bｔ}", {}, "s.routing.yaml:4: the label 'ａｃ\\u200bｔ' differs only"),
        ("clarify_labels: QUERY", {}, "s.routing.yaml:4: the label 'QUERY' differs only"),
        (
            "labels: [act, queries]",
            {},
            "s.routing.yaml:3: the label 'query' is not in `labels`. Did you mean 'queries'?",
        ),
        (
            "- {text: c, intent: act, tolerated: x}\nlabels: [act, query]",
            {},
            "s.routing.yaml:4: `tolerated` has 'x'",
        ),
        ("labels: [act, query]\nmutating: [x]", {}, "s.routing.yaml:5: `mutating` has 'x'"),
        ("labels: [act, query]\nrequest: {by_intent: {x: {a: 1}}}", {}, "s.routing.yaml:5: `by_intent` has 'x'"),
        ("labels: []", {}, "s.routing.yaml:4: there are no labels"),
        ("labels: r.json", {"r.json": '{"version": 1, "tools": []}'}, "r.json:1: cannot tell which of version, tools"),
        ("labels: r.json", {"r.json": '[{"name": "act"}]'}, "r.json:1: this is no label. Give `labels` a `field:`"),
        (
            "labels: {from: r.yml, field: tool}",
            {"r.yml": "tools: [a]"},
            "r.yml:1: `field: tool` finds no 'tool' here. Did you mean 'tools'?",
        ),
    ],
)
def test_refusals(refusal, text, files, message):
    assert refusal(CASES + text, files).startswith(message)


def test_clarify_and_stop_labels_count_as_declared(load):
    suite = load(
        "labels: [act]\nclarify_labels: oos\nepisode: {stop: DONE}\n"
        "cases: [{text: a, intent: oos}, {text: b, sequence: [act, DONE]}]"
    )
    assert (suite.declared_labels, suite.registry, suite.notes) == (["act"], None, [])


@pytest.mark.parametrize(
    ("labels", "keys", "noted"),
    [
        ("Свте Свет Свет Свет", "", ("Свте", "Свет")),
        ("query qeury", "", ("qeury", "query")),
        ("timer timer timr", "", ("timr", "timer")),
        ("timer timer time", "labels: [time, timer]", None),
        ("timer timer time", "seeds: time.txt", None),
        ("timer timer time", "mutating: time", None),
        ("timer", "mutating: tiemr", ("tiemr", "timer")),
        ("timer time " * 3, "", None),
        ("floor_1 floor_2 plan_a plan_b GetAlarm SetAlarm on no time timer", "", None),
    ],
)
def test_a_label_that_looks_misspelt_is_noted(load, labels, keys, noted):
    table = "text,intent\n" + "".join(f"{n},{label}\n" for n, label in enumerate(labels.split()))
    notes = load(f"cases: c.csv\n{keys}", {"c.csv": table, "time.txt": "x"}).notes
    message = "the label {!r} is rare. Did you mean {!r}? If not, list it in `labels`"
    assert [note.partition(": ")[2] for note in notes] == ([message.format(*noted)] if noted else [])


@pytest.mark.parametrize(
    ("name", "content", "field"),
    [
        ("r.txt", "act\n\nno\n", "null"),
        ("r.json", '["act", "no"]', "null"),
        ("r.yaml", "act: Does a thing\nno: Refuses", "null"),
        ("r.yaml", "intents:\n- act: {use_entities: []}\n- no", "intents"),
        ("r.json", '{"v": 1, "tools": {"act": 1, "no": 2}}', "tools"),
        ("r.json", '{"tools": [{"function": {"name": "act"}}, {"function": {"name": "no"}}]}', "tools.function.name"),
        ("r.json", '{"id2label": {"0": "act", "1": "no"}}', "id2label.*"),
    ],
)
def test_a_registry(load, name, content, field):
    suite = load(CASES + f"labels: {name if field == 'null' else f'{{from: {name}, field: {field}}}'}", {name: content})
    assert (suite.declared_labels, suite.registry.name) == (["act", "no"], name)
    assert [case.intent for case in suite.cases.values() if suite.why_unanswerable(case)] == ["query"]
    assert (suite.without_a_case(suite.labels), suite.notes) == (["no"], [])


@pytest.mark.parametrize(
    ("word", "near"), [("ntoe", 1), ("not", 1), ("notes", 1), ("nute", 1), ("ote", 1), ("no", 0), ("tone", 0)]
)
def test_a_misspelling_is_one_slip(word, near):
    assert misspelt(word, ["act", "note"]) == ("note" if near else None)
