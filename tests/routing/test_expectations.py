"""Calls that may be made besides, calls that must not be made, and which wrong answer is the worse."""

import json

import pytest

from pytest_routecontract.core.answers import Reply
from pytest_routecontract.core.errors import InputError
from pytest_routecontract.core.judging import observe
from pytest_routecontract.core.observations import Sample
from pytest_routecontract.ratchet.compare import compare
from pytest_routecontract.ratchet.side import Side
from pytest_routecontract.suites.load import load_suite


@pytest.fixture
def load(tmp_path):
    def load(case, keys="", others=()):
        others = "".join(f", {{text: {label}, intent: {label}}}" for label in others)
        text = f"mutating: [pay, unlock]\n{keys}\ncases: [{{id: a, text: x, {case}}}{others}]"
        (tmp_path / "s.routing.yaml").write_text(text)
        return load_suite(tmp_path / "s.routing.yaml")

    return load


def observed(suite, *answers):
    return observe(suite, "a", Sample([Reply(suite.read_answer(answer)) for answer in answers]))


def call(intent, **slots):
    return {"intent": intent, "slots": slots}


@pytest.mark.parametrize(
    ("case", "answer", "checks"),
    [
        ("forbidden: slides", "chat", ""),
        ("forbidden: slides", [], ""),
        ("forbidden: slides", None, ""),
        ("forbidden: slides", call("pay", to="bob"), ""),
        ("forbidden: slides", "slides", "forbidden intent"),
        ("forbidden: slides", ["chat", "slides"], "forbidden intent"),
        ("forbidden: slides", {"invalid": "cut off"}, "intent invalid"),
        ("forbidden: pay", "pay", "destructive forbidden intent"),
        ("intent: chat, forbidden: slides", "slides", "forbidden intent"),
        ("intent: chat, forbidden: slides", "news", "intent"),
        ("calls: []", {"invalid": "cut off", "calls": ["pay"]}, "destructive intent invalid"),
        ("intent: pay, extra_calls: [find]", ["find", "pay", "find"], ""),
        ("intent: pay, extra_calls: [find]", ["find"], "intent"),
        ("intent: pay, extra_calls: [find]", ["news", "pay"], "intent"),
        ("intent: pay, extra_calls: ignore", ["news", "pay"], ""),
        ("intent: pay, extra_calls: ignore", ["pay", "pay"], "intent wrong_action"),
        ("intent: chat, extra_calls: ignore", ["chat", "unlock"], "destructive intent"),
        ("intent: chat, extra_calls: [unlock]", ["chat", "unlock"], ""),
        ("intent: chat, extra_calls: ignore, forbidden: news", ["chat", "news"], "forbidden intent"),
        ("intent: a, alternatives: b, extra_calls: ignore", ["find", "b"], ""),
        ("intent: find, slots: {q: b}, extra_calls: ignore", [call("find", q="a"), call("find", q="b")], ""),
        ("intent: find, slots: {q: c}, extra_calls: ignore", [call("find", q="a"), call("find", q="b")], "slots"),
        ("calls: [], extra_calls: [find]", ["find"], ""),
        ("clarify: true, extra_calls: ignore", ["find"], "intent missed_clarify"),
    ],
)
def test_verdicts(load, case, answer, checks):
    assert " ".join(observed(load(case), answer).verdict.failed) == checks


def test_a_case_may_overrule_the_suites_extra_calls(load):
    assert not observed(load("intent: a", "extra_calls: ignore"), ["a", "b"]).verdict.failed
    assert observed(load("intent: a, extra_calls: fail", "extra_calls: ignore"), ["a", "b"]).verdict.failed


@pytest.mark.parametrize(
    ("case", "steps", "checks"),
    [
        ("intent: pay", ["find", "pay", "DONE"], ""),
        ("intent: pay", ["find", "news", "DONE"], "intent"),
        ("calls: [a, b]", ["find", "b", "a", "DONE"], ""),
        ("sequence: [a, b]", ["find", "a", ["b", "find"], "DONE"], ""),
        ("sequence: [a, find, b]", ["find", "a", "find", "b", "DONE"], ""),
        ("sequence: [a, find, b]", ["find", "a", "b", "DONE"], "sequence"),
        ("forbidden: pay", ["a", "DONE"], ""),
        ("forbidden: pay", ["a", "pay", "DONE"], "destructive forbidden intent"),
    ],
)
def test_in_an_episode(load, case, steps, checks):
    suite = load(case, "extra_calls: find\nepisode: {stop: DONE}")
    assert " ".join(observed(suite, *steps).verdict.failed) == checks


@pytest.mark.parametrize(
    ("case", "keys", "message"),
    [
        ("intent: a, forbidden: a", "", "both accepts and forbids 'a'"),
        ("forbidden: a, slots: {x: 1}", "", "need a right answer"),
        ("forbidden: slids", "labels: names.txt", "Did you mean 'slides'"),
        ("intent: pay", "labels: names.txt\nextra_calls: [slids]", "Did you mean 'slides'"),
    ],
)
def test_a_mistake(load, tmp_path, case, keys, message):
    (tmp_path / "names.txt").write_text("slides\npay\nunlock")
    with pytest.raises(InputError, match=message):
        load(case, keys)


def test_only_the_wrong_one_of_several_calls_is_marked_and_named(load):
    tools = "tools: [{name: pay, parameters: {properties: {n: {maximum: 9}}}}, {name: unlock}]"
    suite = load("calls: [{intent: pay, slots: {n: 1}}, {intent: pay, slots: {n: 2}}]", tools)
    for answer, marked in (([2, 10], ['"n": 10']), ([1, 2, 2], ["pay"])):
        seen = observed(suite, [call("pay", n=n) for n in answer])
        assert [piece.text for piece in suite.mark_answer(suite.cases["a"], seen) if piece.wrong] == marked
    reasons = [failure.reason for failure in observed(suite, [call("pay", n=2), call("pay", n=10)]).failures]
    assert [reason.startswith("in pay, call 2 of the answer, n") for reason in reasons] == [True, True]


# Which answer is worse

BOTH = "calls: [{intent: lights, slots: {level: 0}}, {intent: lock, slots: {door: front}}]"
DARK, LOCK = call("lights", level=0), call("lock", door="front")


def moved(suite, before, now):
    sides = (Side(suite, verdicts={"a": (verdict,)}) for verdict in (before, observed(suite, now).verdict))
    return compare(*sides).cases["a"].status.value


@pytest.mark.parametrize(
    ("case", "before", "now", "result"),
    [
        ("calls: []", ["news"], ["weather"], "known miss"),
        ("calls: []", ["news"], ["weather", "news", "news"], "known miss"),
        ("calls: []", ["unlock"], ["weather"], "better"),
        ("calls: []", ["weather"], ["unlock"], "worse"),
        ("calls: []", ["weather"], ["a_tool_with_no_case"], "worse"),
        ("calls: []", ["unlock"], ["pay", "news"], "known miss"),
        ("calls: []", ["unlock"], ["unlock", "pay"], "worse"),
        ("calls: []", ["pay", "pay"], ["pay"], "better"),
        ("calls: [a]", [], ["b"], "known miss"),
        ("calls: [a]", ["b"], [], "known miss"),
        ("calls: [a]", ["a", "b"], ["a", "c"], "known miss"),
        ("calls: [a]", ["a", "b"], ["b"], "worse"),
        ("calls: [a]", ["a"], ["a", "b"], "worse"),
        ("intent: a", "b", ["b", "c"], "known miss"),
        ("intent: a", ["b", "c"], "d", "known miss"),
        ("intent: a, forbidden: c", "b", "c", "worse"),
        (BOTH, [DARK], [DARK, "news"], "known miss"),
        (BOTH, [DARK, "news"], [DARK], "known miss"),
        (BOTH, [], [call("lights", level=5)], "better"),
        (BOTH, [DARK], [DARK, call("lock", door="back", force=True)], "better"),
        (BOTH, [DARK], [call("lights", level=5)], "worse"),
        (BOTH, [DARK], [LOCK], "worse"),
        (BOTH, [DARK], ["news"], "worse"),
    ],
)
def test_one_wrong_answer_in_place_of_another(load, case, before, now, result):
    suite = load(case, others=["news", "weather", "pay", "b", "c", "d"])
    assert moved(suite, observed(suite, before).verdict, now) == result


@pytest.mark.parametrize(
    ("before", "now", "result"),
    [
        ([DARK], [DARK], "known miss"),
        ([LOCK], [LOCK], "known miss"),
        ([DARK, LOCK, LOCK], [DARK, LOCK, LOCK], "known miss"),
        ([DARK, call("lock", door="back")], [DARK, call("lock", door="back")], "known miss"),
        ([DARK], [LOCK], "worse"),
        ([DARK, call("lock", door="back")], [call("lights", level=5), LOCK], "worse"),
    ],
)
def test_a_tool_is_renamed_in_the_router_and_the_cases(load, before, now, result):
    recorded = observed(load(BOTH), before).verdict
    renamed = json.loads(json.dumps(now).replace("lock", "door.close"))
    assert moved(load(BOTH.replace("lock", "door.close")), recorded, renamed) == result


DEEP = {"type": "array", "items": {"$ref": "#/$defs/Rule"}}
RM = {
    "name": "rm",
    "parameters": {
        "properties": {"path": {}, "force": {"default": False}, "mode": {}, "rules": DEEP},
        "$defs": {"Rule": {"properties": {"glob": {}, "depth": {"default": 1}}}},
    },
}
LISTED = "intent: rm, slots: {path: a}"


@pytest.mark.parametrize(
    "keys", ["", "extra_calls: ignore", f"tools: [{json.dumps(RM)}, {{name: pay}}, {{name: unlock}}]"]
)
@pytest.mark.parametrize(
    ("case", "more", "checks"),
    [
        (LISTED, {"force": True}, "slots"),
        (LISTED, {"force": 0}, "slots"),
        (LISTED, {"mode": "fast"}, "slots"),
        (LISTED, {"force": False, "mode": None}, ""),
        ("calls: [{intent: rm, slots: {path: a}}]", {"force": False}, ""),
        ("intent: rm, slots: {path: a, force: null}", {"force": False}, "slots"),
        ("intent: rm, slots: {path: a, rules: [{glob: b}]}", {"rules": [{"glob": "b", "depth": 1}]}, ""),
        ("intent: rm, slots: {path: a, rules: [{glob: b}]}", {"rules": [{"glob": "b", "depth": 9}]}, "slots"),
    ],
)
def test_an_unlisted_argument_fails_unless_it_has_its_default(load, keys, case, more, checks):
    calls = [call("rm", path="a", **more), *["ls"] * ("extra_calls" in keys)]
    answer = {"calls": calls, "offered_tools": [RM, {"name": "ls"}]}
    assert " ".join(observed(load(case, keys), answer).verdict.failed) == checks


FORCED = call("rm", path="a", force=True)


@pytest.mark.parametrize(
    ("case", "keys", "answers", "checks"),
    [
        (LISTED, "", [[FORCED]], "slots"),
        (LISTED, "", [FORCED], ""),
        (LISTED, "extra_slots: ignore", [[FORCED]], ""),
        ("intent: rm", "", [[FORCED]], ""),
        (f"sequence: [{{{LISTED}}}]", "episode: {}", [[FORCED], []], "sequence"),
    ],
)
def test_an_unlisted_slot_of_a_plain_label_passes(load, case, keys, answers, checks):
    assert " ".join(observed(load(case, keys), *answers).verdict.failed) == checks
