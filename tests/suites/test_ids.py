import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_routecontract.ratchet.digests import digest, sealed_cases
from pytest_routecontract.suites.ids import fingerprint_of, id_of_wording


def test_derived_ids_never_change(load):
    """They are stored in users' baselines."""
    suite = load("""
        cases:
        - {text: "Сколько я вчера спал?", intent: a}
        - {text: please tell me what the weather will be like, intent: a}
        - {text: "???", intent: a}
        - {text: "yes", intent: a, history: [{role: assistant, content: Now?}], context: {b: 1, a: [true]}}
    """)
    phrasing = load("cases: {input: {rule: water, hours: 3}}", name="s.phrasing.yaml")
    assert [*suite.cases, *phrasing.cases] == [
        "сколько-я-вчера-спал-d6c57950",
        "please-tell-me-what-the-weather-542116ab",
        "case-0db7817d",
        "yes-758290f8",
        "3-water-4173f837",
    ]


def test_only_the_input_counts(load):
    ids = [
        next(iter(load(f"cases: {{text: a, {rest}}}").cases))
        for rest in ("intent: x", "intent: y, tags: t", "intent: x, context: {a: 1}")
    ]
    assert ids[0] == ids[1] != ids[2]


def test_steps_give_one_id_from_yaml_and_json(load):
    step = {"intent": "c", "slots": {"n": 3, "on": True}}
    text = json.dumps({"episode": {"stop": "DONE"}, "cases": {"text": "a", "intent": "b", "steps": step}})
    assert list(load(text).cases) == list(load(text, name="t.routing.json").cases)


def test_a_derived_id_gives_way_to_a_written_one(load):
    [derived] = load("cases: {text: a, intent: x}").cases
    assert list(load(f"cases: [{{text: a, intent: x}}, {{id: {derived}, text: b, intent: x}}]").cases) == [
        f"{derived}-2",
        derived,
    ]


_CASES = st.fixed_dictionaries(
    {"text": st.sampled_from(["a", "A", "b"]), "intent": st.sampled_from("xy")}, optional={"band": st.just("z")}
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(_CASES, min_size=1, max_size=12).flatmap(lambda cases: st.tuples(st.just(cases), st.permutations(cases)))
)
def test_identical_inputs_all_run_and_keep_their_ids_in_any_order(load, orders):
    first, second = (load(json.dumps({"cases": cases})).cases for cases in orders)
    assert len(first) == len(orders[0])
    assert first == second


@pytest.fixture
def ids(load):
    """The ids of these cases, in order. With `record`, a baseline of that version is then stored for them."""

    def ids(*cases, record=None):
        cases = [{"text": case, "intent": "a"} if isinstance(case, str) else case for case in cases]
        suite = load(json.dumps({"cases": cases}))
        if record:
            lines = [{"version": record}]
            for case in suite.cases.values():
                lines.append({"id": case.id, "label": case.intent, "failed": []})
                if record == 3:
                    lines[-1]["case"] = fingerprint_of(case)
            Path("baselines").mkdir(exist_ok=True)
            Path("baselines/s.routing.router.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return list(suite.cases)

    return ids


def test_fingerprints_never_change(load):
    cases = load("cases: [{text: 'Hi, you!', intent: a}, {id: log-20240101, text: b, intent: a}]").cases.values()
    assert [id_of_wording(case) for case in cases] == [case.id for case in cases]
    assert list(map(fingerprint_of, cases)) == ["06e54c8e7423b5883f77", None]


@pytest.mark.parametrize(
    ("before", "after", "is_kept"),
    [
        ("are you happy today", "Are you happy  today?", True),
        ("Well dont tell me what the weather will be like.", "well, don't tell me what the weather will be like", True),
        (
            "please tell me what the weather will be like today",
            "please tell me what the weather will be like now",
            False,
        ),
        ("set it to 15", "set it to 1.5", False),
        ("set it to 5", "set it to -5", False),
    ],
)
def test_only_a_correction_keeps_the_id(ids, before, after, is_kept):
    recorded = ids(before, "other", record=3)
    assert (ids(after, "other") == recorded) is is_kept


def test_a_line_with_no_fingerprint_knows_its_case_by_the_exact_input(ids):
    kept, corrected = ids("hi", "bye", record=2)
    now = ids("hi", "Bye!")
    assert (now[0], now[1] == corrected) == (kept, False)


def test_a_corrected_case_keeps_its_id_when_its_old_text_comes_back(ids):
    [recorded] = ids("wi fi on", record=3)
    assert ids("Wi-Fi on") == [recorded]
    assert ids({"text": "wi fi on", "intent": "b"}, "Wi-Fi on")[1] == recorded


def test_the_id_of_a_wording_follows_a_correction(ids, load):
    [recorded] = ids("hi", record=3)
    cases = [load(f"cases: {{text: {text}, intent: a}}").cases[recorded] for text in ("hi", "Hi", "Hi!")]
    assert id_of_wording(cases[0]) == recorded
    assert len(set(map(id_of_wording, cases))) == 3


def twin(name):
    return {"text": "open it", "intent": name, "tools": [{"name": name, "inputSchema": {"type": "object"}}]}


@pytest.mark.parametrize("version", [2, 3])
def test_an_added_case_takes_no_other_id(ids, version):
    recorded = ids(twin("door"), twin("window"), record=version)
    app, *others = ids(twin("app"), twin("door"), twin("window"))
    assert others == recorded
    assert len({app, ids(twin("door"), twin("window"), twin("box"))[2], *recorded}) == 4


_TWINS = st.lists(
    st.fixed_dictionaries(
        {"text": st.sampled_from(["a", "A", "a!", "b"]), "intent": st.sampled_from("xy")},
        optional={"band": st.just("z"), "tools": st.just([{"name": "x"}, {"name": "y"}])},
    ),
    min_size=2,
    max_size=8,
    unique_by=lambda case: json.dumps(case, sort_keys=True),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(_TWINS, st.data())
def test_recorded_cases_keep_their_ids_whatever_is_added_or_removed(ids, cases, data):
    Path("baselines/s.routing.router.jsonl").unlink(missing_ok=True)
    old = cases[: data.draw(st.integers(1, len(cases)))]
    recorded = ids(*old, record=3)
    now = data.draw(st.permutations(cases))[: data.draw(st.integers(1, len(cases)))]
    for case, case_id in zip(now, ids(*now), strict=True):
        assert case not in old or case_id == recorded[old.index(case)]


def test_a_corrected_text_needs_no_reason(pytester):
    pytester.makeconftest("import pytest\n@pytest.fixture\ndef router():\n    return lambda text: 'a'")
    pytester.makefile(".routing.yaml", s="cases: [{text: are you happy today, intent: b}, {text: hi, intent: a}]")
    assert pytester.runpytest("--route-update").ret == 0
    pytester.makefile(".routing.yaml", s="cases: [{text: 'Are you happy today?', intent: b}, {text: Hi, intent: a}]")
    result = pytester.runpytest("--route-strict")
    assert (result.ret, result.parseoutcomes()["xfailed"]) == (0, 1)


PRIVATE = "card 4111 1111 1111 1111 of anna@corp.io"


def test_a_new_id_ends_before_personal_data(ids):
    found = ids(PRIVATE, "anna.smith@corp.io wrote", "why is sk-abcdef0123456789ABCD wrong", "wake me at 7:30")
    assert [case_id[:-9] for case_id in found] == ["card", "case", "why-is-sk", "wake-me-at-7-30"]


@pytest.mark.parametrize("version", [2, 3])
def test_a_stored_id_with_personal_data_is_kept(ids, version):
    [new] = ids(PRIVATE, record=version)
    old = new.replace("card", "card-4111-1111-1111-1111-of-anna")
    baseline = Path("baselines/s.routing.router.jsonl")
    baseline.write_text(baseline.read_text().replace(new, old))
    assert ids(PRIVATE) == [old]


def test_the_digest_of_a_sealed_suite_with_personal_data_never_changes(load):
    suite = load(f"sealed: true\ncases: [{{text: {PRIVATE}, intent: a}}, {{text: card 5, intent: a}}]")
    assert digest(sealed_cases(suite))[:12] == "1d5cdfe29941"
