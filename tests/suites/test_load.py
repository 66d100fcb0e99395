"""The suite file itself: how its values are read, and what is refused at which line."""

import pytest

ONE = "cases: [{text: hi, intent: chat, band: clear}, {text: go, intent: act, tags: hard}]\n"


def only_case(suite):
    [case] = suite.cases.values()
    return case


def test_null_is_nothing_where_a_key_is_optional(load):
    case = only_case(load("gates:\ncases: [{text: hm, intent: null, clarify: yes, band: ~, history: null}]"))
    assert (case.intent, case.clarify, case.band, case.history) == (None, True, None, ())


def test_a_sequence_gives_the_intent(load):
    case = only_case(load("episode: {stop: DONE}\ncases: [{text: a, sequence: [{intent: open}, DONE]}]"))
    assert case.intent == "open"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "a suite is a mapping"),
        ("cases: []", 1, "has no cases"),
        ("routers: [a]", 1, "has no cases"),
        (ONE + "seed: x", 2, "Did you mean 'seeds'?"),
        (ONE + "replay: true", 2, "`replay` takes a fixture's name"),
        (ONE + "noisy: true", 2, "`noisy` takes a fixture's name, and the suite does not list 'true'. Did you mean"),
        ("cases: [{text: a, tool: store_hours}]", 1, "Did you mean 'intent'?"),
        (ONE + "seeds:", 2, "`seeds` is empty"),
        (ONE + "seeds: seeds/*.txt", 2, "no file matches 'seeds/*.txt'"),
        (ONE + "heldout:\n  on_leek: fail", 3, "Did you mean 'on_leak'?"),
        (ONE + "ratchet: total", 2, "`ratchet` must be 'cases' or 'totals'"),
        (ONE + "prices:\n  router: {input: 1, ouput: 2}", 3, "Did you mean 'output'?"),
        (ONE + "prices:\n  llm: {input: 1, output: 2}", 3, "does not list 'llm'"),
        (ONE + "routers:\n- a\n- my-router", 4, "cannot name a pytest fixture"),
        (ONE + "routers:\n- a\n- a", 4, "twice"),
        (ONE + "routers: []", 2, "`routers` is empty"),
        (ONE + "episode: {stop: DONE, executor: a b}", 2, "cannot name a pytest fixture"),
        (ONE + "request: {}", 2, "checks nothing"),
        (ONE + "gates:\n- {metric: errors, max: 0}\n- {metrc: errors, max: 0}", 4, "Did you mean 'metric'?"),
        (ONE + "gates: {metric: intent_accuracy, min: 0,8}", 2, "with a point, as in 0.8"),
        (ONE + "gates: {metric: accuracy, min: 0.8}", 2, "Did you mean 'intent_accuracy' or "),
        (ONE + "gates: {metric: intent_acuracy, min: 0.5}", 2, "Did you mean 'intent_accuracy'?"),
        (ONE + "gates: {metric: clarify_recall, min: 0.5}", 2, "no metric 'clarify_recall'"),
        (ONE + "gates: {metric: macro_f1, min: 80%}", 2, "must be a number"),
        (ONE + "gates: {metric: macro_f1, min: 80}", 2, "Write 80% as 0.8"),
        (ONE + "gates:\n- metric: errors\n  max: 0\n  band: claer", 5, "Did you mean 'clear'?"),
        (ONE + "gates: {metric: errors, max: 0, band: clear, tag: hard}", 2, "together"),
        (ONE + "gates: {metric: errors, max: 0, each: lang}", 2, "no case under the gate has a lang"),
        (ONE + "gates: {metric: errors, max: 0, router: ruter}", 2, "Did you mean 'router'?"),
        (ONE + "gates: {metric: errors, against: router}", 2, "nothing to compare"),
        (ONE + "sealed: true\ngates: {metric: macro_f1, ratchet: true}", 3, "ratcheted already"),
        (ONE + "cases: []", 2, "written twice, here and on line 1"),
        (ONE + "---\nrouters: a", 3, "a second YAML document"),
        ("cases:\n- text: a\n  intnet: b", 3, "Did you mean 'intent'?"),
        ("cases:\n- text: a\n  intent: b\n  history:\n  - {role: user, contnet: c}", 5, "Did you mean 'content'?"),
        ("cases:\n- {text: a}", 2, "no right answer"),
        ("cases:\n- {text: ' ', intent: a}", 2, "`text` is empty"),
        ("cases:\n- {text: a, clarify: maybe}", 2, "neither yes nor no"),
        ("cases:\n- {text: a, intent: b, min_actions: 1}", 2, "`min_actions` is for episodes"),
        ("cases:\n- {id: x, text: a, intent: b}\n- {id: x, text: c, intent: b}", 3, "already used at s.routing.yaml:2"),
        ("cases:\n- {text: hello, world, intent: b}", 2, "A comma ends a text there"),
        ("cases:\n- {text: a, intent: b, slots: {degrees: 21,5}}", 2, "A comma ends a text there"),
        ("cases:\n- text: {{ 3*3 }}\n  intent: b", 2, "put it in quotes"),
        ("cases:\n- text: *sigh\n  intent: b", 2, "put it in quotes"),
        ("cases:\n- text: !help me\n  intent: b", 2, "put it in quotes"),
        ("cases:\n- text: note: milk\n  intent: b", 2, "not valid YAML"),
        ("cases:\n- text: a\x07\n  intent: b", 2, "does not allow the character '\\x07'"),
        ("cases: {from: a.csv, colums: {}}", 1, "Did you mean 'columns'?"),
        ("cases: {from: a.csv, columns: {phrase: text}}", 1, "'phrase' is no key"),
    ],
)
def test_a_fault_is_told_at_its_line(refusal, text, line, words):
    message = refusal(text)
    assert message.startswith(f"s.routing.yaml:{line}: ")
    assert words in message


def test_a_phrasing_suite_is_checked_too(refusal):
    name = "s.phrasing.yaml"
    assert refusal("cases:\n- {input: a, quantities: 3 parsecs}", name=name).startswith(f"{name}:2: in `quantities`")
    assert "Did you mean 'max_chars'?" in refusal("max_char: 3\ncases: {input: a}", name=name)
    assert "no metric 'mood_pass_rate'" in refusal(
        "gates: {metric: mood_pass_rate, min: 1}\ncases: {input: a}", name=name
    )


@pytest.mark.parametrize(
    ("cases", "files"),
    [
        ("[{id: secret, text: a, intent: b}, {id: secret, text: c, intent: b}]", {}),
        ("[{text: hi, secret: plan, intent: b}]", {}),
        ("[{text: hi, secret: a, secret: b}]", {}),
        ("c.csv", {"c.csv": "secret,b\nsecret plan,b\n"}),
        ("c.yaml", {"c.yaml": "secret: [a]\nsecret: [b]"}),
        ("c.json", {"c.json": '{"secret": [1, {}], "b": [{}]}'}),
    ],
)
def test_errors_quote_nothing_of_a_sealed_suite(refusal, cases, files):
    assert "secret" not in refusal(f"cases: {cases}\nsealed: true", files)


def test_two_suites_may_not_share_baselines(refusal):
    assert "s.routing.json would share their baselines" in refusal(ONE, {"s.routing.json": "{}"})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("gates: [{metric: errors, maximum: 0}]", "unknown key 'maximum'"),
        ("open the vault: b", "unknown key (sealed)"),
        ("ratchett: totals", "unknown key 'ratchett'"),
        ("gates: [{metric: errors, max: 1/2}]", "errors is a count, and 1/2 is a share"),
    ],
)
def test_a_sealed_suite_names_a_mistyped_setting(refusal, keys, words):
    assert words in refusal(f"sealed: true\ncases: {{text: a, intent: b}}\n{keys}")


def test_a_gate_on_stages_needs_nothing_of_the_cases(load):
    gates = "[{metric: latency_p95_ms, each: stage, max: 800}, {metric: full_accuracy, stage: llm, min: 28/76}]"
    assert len(load(f"cases: {{text: a, intent: b}}\ngates: {gates}").spec.gates) == 2


def test_what_a_sealed_suites_source_prints_is_not_shown(load, capfd):
    source = "def cases():\n    print('the secret')\n    return [{'text': 'the secret', 'intent': 'a'}]"
    assert len(load("sealed: true\ncases: source.py:cases", {"source.py": source}).cases) == 1
    assert "secret" not in "".join(capfd.readouterr())
