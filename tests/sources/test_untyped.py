import json

import pytest


def test_text_length(load, refusal):
    assert len(load("cases: a.txt", {"a.txt": "x" * 100_000}).cases) == 1
    assert "longer than 100,000 characters" in refusal("cases: a.txt", {"a.txt": "x" * 100_001})
    assert "longer than 100,000 characters" in refusal("cases: a.csv", {"a.csv": f"text,intent\n{'x' * 200_000},a"})


def only_case(suite):
    [case] = suite.cases.values()
    return case


@pytest.mark.parametrize("word", ["no", "19:30", "010", "1.10", "null", "true", "~", "2024-01-02", "1e3", "0x1F"])
def test_words_stay_as_written(load, word):
    case = only_case(
        load(f"cases: [{{id: {word}, text: {word}, intent: {word}, tags: [{word}], slots: {{a: {word}}}}}]")
    )
    assert (case.id, case.text, case.intent, case.tags) == (word, word, word, (word,))
    assert case.slots == {"a": None if word in ("null", "~") else word}
    assert type(case.text) is str
    assert type(case.slots["a"]) in (str, type(None))


def test_free_form_values_get_json_types(load):
    values = "{a: 3, b: 0.2, c: true, d: null, e: no, f: none, g: 19:30, h: 010, i: 2024-01-02, j: '3', k: 1e999}"
    typed = dict(
        zip("abcdefghijk", [3, 0.2, True, None, "no", "none", "19:30", "010", "2024-01-02", "3", "1e999"], strict=True)
    )
    suite = load(f"""
        episode: {{stop: DONE}}
        request: {{by_intent: {{act: {values}}}}}
        cases: [{{text: go, intent: act, context: {values}, steps: [{{intent: act, result: {values}}}]}}]
    """)
    case = only_case(suite)
    phrased = only_case(load(f"cases: [{{input: {values}}}]", name="s.phrasing.yaml"))
    for found in (case.context, case.steps[0].result, suite.spec.request.by_intent["act"], phrased.input):
        assert json.dumps(found) == json.dumps(typed)


def test_json_numbers_are_text_except_in_slots_and_context(load):
    text = '{"$schema": "x", "cases": [{"id": 7, "text": 1.10, "intent": 0, "slots": {"a": 1.5}, "context": {"b": 2}}]}'
    case = only_case(load(text, name="s.routing.json"))
    assert (case.id, case.text, case.intent, case.slots, case.context) == ("7", "1.10", "0", {"a": 1.5}, {"b": 2})


def test_text_is_composed_and_stripped(load):
    case = only_case(load('\ufeffcases: [{text: " мои\u0306  ", intent: "е\u0308ж "}]'))
    assert (case.text, case.intent) == ("мой", "ёж")
