from pathlib import Path

import pytest

from pytest_routecontract.core.answers import Reply
from pytest_routecontract.core.judging import observe
from pytest_routecontract.core.metrics import Results, measure_all
from pytest_routecontract.core.observations import Sample
from pytest_routecontract.report.observations import observation_from_json
from pytest_routecontract.routing.cases import RoutingCase, RoutingSpec
from pytest_routecontract.routing.matchers import Matching
from pytest_routecontract.routing.suite import RoutingSuite
from pytest_routecontract.running.read_answer import as_decision

SPEC = RoutingSpec(mutating=["act", "note"], clarify_labels=["oos"])
QUERY, UNCLEAR = {"intent": "query"}, {"clarify": True}
ALARM = {"intent": "act", "slots": {"time": "07:00"}}


def suite_of(*cases):
    cases = {str(n): RoutingCase(id=str(n), text="text", **case) for n, case in enumerate(cases)}
    return RoutingSuite(Path("x.routing.yaml"), SPEC, cases, declared_labels=["act", "note", "query", "chat"])


@pytest.mark.parametrize(
    ("case", "answer", "failed"),
    [
        (QUERY, "query", ""),
        (QUERY, "chat", "intent"),
        (QUERY, "act", "destructive intent"),
        (QUERY | {"tolerated": ["act"]}, "act", ""),
        (QUERY, None, "false_clarify intent"),
        (QUERY, "oos", "false_clarify intent"),
        (QUERY, {"intent": "act", "clarify": True}, "false_clarify intent"),
        (QUERY, "Query", "intent invalid"),
        (QUERY, {"intent": "query", "invalid": "truncated"}, "intent invalid"),
        (UNCLEAR, None, ""),
        (UNCLEAR, {"intent": "act", "clarify": True}, ""),
        ({"intent": "oos"}, None, ""),
        (UNCLEAR, "chat", "intent missed_clarify"),
        (UNCLEAR | {"tolerated": ["chat"]}, "chat", ""),
        (UNCLEAR | {"intent": "act"}, "act", "destructive intent missed_clarify"),
        (UNCLEAR, {"invalid": "truncated"}, "intent invalid missed_clarify"),
        (ALARM, ALARM, ""),
        (ALARM, "act", "slots"),
        (ALARM, {"intent": "act", "deferred": ["time"]}, ""),
        (ALARM, ALARM | {"intent": "note"}, "intent slots wrong_action"),
        (ALARM, {"intent": "note", "deferred": ["time"]}, "intent slots wrong_action"),
        (ALARM, ALARM | {"clarify": True}, "false_clarify intent slots"),
        (ALARM | {"tolerated": ["oos"]}, None, ""),
    ],
)
def test_verdicts(case, answer, failed):
    assert " ".join(observe(suite_of(case), "0", Sample([Reply(as_decision(answer))])).verdict.failed) == failed


@pytest.mark.parametrize(
    ("expected", "answered", "same"),
    [
        ("Первый  этаж", " первый этаж", True),
        ("чай", "чаи\u0306", True),
        ("21,5", 21.5, True),
        ("20", "20.0", False),
        ("20", 20.0, True),
        (90, "90", True),
        ("0.10", 0.1, True),
        ("010", 8, False),
        ("007", "7", False),
        ("07", 7, True),
        ("1,000", 1, False),
        ("true", True, True),
        ("1", True, False),
        ("19:30", 1170, False),
        ("12345678901234567890", "12345678901234567891", False),
        ("*", 0, True),
        ("*", "", False),
        ("*", None, False),
        ("none", None, False),
        (["a", "1"], ["A", 1], True),
        (["a", "b"], ["a"], False),
    ],
)
def test_slots(expected, answered, same):
    assert Matching().slots({"slot": expected}).wrong({"slot": answered, "more": 1}) == ([] if same else ["slot"])


def test_every_metric_on_a_worked_example():
    pairs = [
        (QUERY, {"intent": "query", "fallback": True}),
        (QUERY | {"tolerated": ["chat"]}, "chat"),
        (QUERY, "act"),
        (QUERY, "weather"),
        (ALARM, "act"),
        (ALARM, {"intent": "act", "deferred": "time"}),
        (ALARM, None),
        (UNCLEAR, None),
        (UNCLEAR, "chat"),
    ]
    suite = suite_of(*(case for case, _ in pairs), UNCLEAR)
    records = [{"case": str(n), "answer": answer, "latency_ms": n + 1} for n, (_, answer) in enumerate(pairs)]
    records.append({"case": "9", "error": "timed out", "latency_ms": 1000})
    observed = [[observation_from_json(suite, record)] for record in records]
    results = Results("r", list(suite.cases.values()), [[one.verdict] for [one] in observed], observed)
    metrics = measure_all(suite.metrics.values(), results)
    assert {name: one.value for name, one in metrics.items()} == pytest.approx(
        {
            "cases": 10,
            "intent_accuracy": 0.4,
            "tolerant_accuracy": 0.5,
            "full_accuracy": 0.3,
            "macro_f1": (2 / 5 + 4 / 6 + 2 / 5) / 3,
            "precision": 3 / 7,
            "unguarded": 2,
            "clarify_recall": 1 / 3,
            "false_clarify": 1,
            "missed_clarify": 1,
            "destructive": 1,
            "wrong_action": 0,
            "invalid": 1,
            "errors": 1,
            "slots_deferred": 1,
            "fallbacks": 1,
            "unstable": 0,
            "retried": 0,
            "latency_p50_ms": 5,
            "latency_p90_ms": 9,
            "latency_p95_ms": 9,
            "latency_p99_ms": 9,
            "latency_mean_ms": 5,
            "latency_max_ms": 9,
        }
    )
