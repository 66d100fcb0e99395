"""What a router would have done under another confidence threshold, worked out from its stored scores."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ..core.answers import Decision, Reply
from ..core.checks import CLARIFY, Verdict
from ..core.judging import observe
from ..core.metrics import Measure, Metric, Results
from ..core.observations import Observation, Sample
from ..routing.suite import RoutingSuite
from .explain_miss import Scores

Signal = Literal["score", "margin"]
_Limits = Sequence[tuple[str, float]]

RATES = ("intent_accuracy", "full_accuracy", "in_scope_accuracy", "clarify_recall")
METRICS = (*RATES, "missed_clarify", "false_clarify", "destructive")


class Scored(NamedTuple):
    """One stored answer, and how it is judged on either side of a threshold."""

    sample: Observation
    weight: float
    expected: str
    scores: Mapping[str, float]
    signals: Mapping[Signal, float]
    """Empty where no threshold applies: an error, an invalid answer, or one that came with no score."""
    if_answered: Verdict
    if_refused: Verdict
    metrics: Sequence[Metric]
    """Those that count this case."""

    def is_below(self, signal: Signal, threshold: float) -> bool:
        return self.signals.get(signal, math.inf) < threshold


class Point(NamedTuple):
    signal: Signal
    threshold: float
    metrics: Mapping[str, Measure]


def scored_answers(suite: RoutingSuite, results: Results) -> list[Scored]:
    # A threshold would change an episode's later steps, so only its first is judged, as a suite of single steps is.
    if suite.in_steps:
        suite = replace(suite, in_steps=False, declared_labels=None)
    accuracy = suite.metrics["intent_accuracy"]
    in_scope = replace(accuracy, name="in_scope_accuracy", applies=lambda case: suite.expected(case) != CLARIFY)
    metrics = [suite.metrics.get(name, in_scope) for name in METRICS]
    answers = []
    for samples in results.observations:
        answers += [_scored(suite, sample, 1 / len(samples), metrics) for sample in samples]
    return answers


def _scored(suite: RoutingSuite, sample: Observation, weight: float, offered: Iterable[Metric]) -> Scored:
    case = suite.cases[sample.case]
    expected = suite.expected(case)
    metrics = [metric for metric in offered if metric.applies(case)]
    decision = None if sample.verdict.errored else cast(Decision, sample.replies[0].answer)
    if decision is None or decision.invalid is not None:
        return Scored(sample, weight, expected, {}, {}, sample.verdict, sample.verdict, metrics)

    scores, signals = decision.scores or {}, _signals(decision)
    if decision.refused and scores:  # the recorded run had a threshold of its own
        decision = replace(decision, intent=max(scores, key=scores.__getitem__), clarify=False, calls=None)
    if_answered = observe(suite, case.id, Sample([Reply(decision)])).verdict
    if_refused = observe(suite, case.id, Sample([Reply(Decision())])).verdict
    return Scored(sample, weight, expected, scores, signals, if_answered, if_refused, metrics)


def _signals(decision: Decision) -> dict[Signal, float]:
    top = heapq.nlargest(2, (decision.scores or {}).values())
    if len(top) == 2:
        return {"score": top[0], "margin": round(top[0] - top[1], 12)}
    if top:
        return {"score": top[0]}
    if decision.confidence is not None:
        return {"score": decision.confidence}
    return {}


def _hits(answer: Scored, verdict: Verdict) -> Counter[str]:
    return Counter({metric.name: answer.weight for metric in answer.metrics if metric.holds and metric.holds(verdict)})


def _denominators(answers: Sequence[Scored]) -> Counter[str]:
    cases = {answer.sample.case: answer.metrics for answer in answers}
    return Counter(metric.name for metrics in cases.values() for metric in metrics)


def _point(signal: Signal, threshold: float, hits: Mapping[str, float], denominators: Mapping[str, int]) -> Point:
    measures = {}
    for name in filter(denominators.get, METRICS):
        count, of = abs(round(hits[name], 6)), denominators[name]
        measures[name] = Measure(count / of if name in RATES else count, count, of)
    return Point(signal, threshold, measures)


def at(answers: Sequence[Scored], signal: Signal, threshold: float) -> Point:
    hits: Counter[str] = Counter()
    for answer in answers:
        verdict = answer.if_refused if answer.is_below(signal, threshold) else answer.if_answered
        hits.update(_hits(answer, verdict))
    return _point(signal, threshold, hits, _denominators(answers))


def sweep(answers: Sequence[Scored], signal: Signal) -> Iterator[Point]:
    """No threshold, and then each one that refuses one more score. Nothing if no answer has this signal."""
    by_value = defaultdict(list)
    for answer in answers:
        if signal in answer.signals:
            by_value[answer.signals[signal]].append(answer)
    if not by_value:
        return
    unlimited = at(answers, signal, -math.inf)
    yield unlimited

    hits = Counter({name: measure.hits for name, measure in unlimited.metrics.items()})
    denominators = _denominators(answers)
    for value, next_value in pairwise(sorted(by_value)):
        for answer in by_value[value]:
            hits.subtract(_hits(answer, answer.if_answered))
            hits.update(_hits(answer, answer.if_refused))
        yield _point(signal, _between(value, next_value), hits, denominators)


def _between(low: float, high: float) -> float:
    """The shortest decimal that parts them, so that the threshold works as it is printed."""
    for digits in range(1, 16):
        middle = round((low + high) / 2, digits)
        if low < middle < high:
            return middle
    return high


def best(points: Sequence[Point], least: _Limits, most: _Limits) -> Point | None:
    """The most accurate within the limits. Of equals, the first: the one that refuses least.

    With no limit, answering and refusing weigh the same. A suite has few cases to refuse, so accuracy alone would
    hardly refuse at all.
    """
    goals = ("intent_accuracy",) if least or most else ("in_scope_accuracy", "clarify_recall")
    for name, bound in least:
        points = [point for point in points if point.metrics[name].value >= bound - 1e-9]
    for name, bound in most:
        points = [point for point in points if point.metrics[name].value <= bound + 1e-9]

    def merit(point: Point) -> float:
        return round(sum(point.metrics[goal].value for goal in goals if goal in point.metrics), 9)

    return max(points, key=merit, default=None)


class Handover(NamedTuple):
    """What a cascade would give that passes the refused answers on to a second router."""

    passed_on: Measure
    accuracy: Measure
    latencies_ms: Sequence[float]


def hand_over(answers: Sequence[Scored], point: Point, second: Results) -> Handover:
    theirs = {case.id: samples for case, samples in zip(second.cases, second.observations, strict=True)}
    passed_on = right = 0.0
    latencies = []
    for answer in answers:
        samples, verdict = [answer.sample], answer.if_answered
        if answer.is_below(point.signal, point.threshold):
            their_samples = theirs[answer.sample.case]
            samples.append(their_samples[answer.sample.repeat % len(their_samples)])
            verdict = samples[-1].verdict
            passed_on += answer.weight
        right += _hits(answer, verdict)["intent_accuracy"]
        times = [sample.replies[0].latency_ms if sample.replies else None for sample in samples]
        if None not in times:
            latencies.append(sum(cast(list[float], times)))
    cases = len({answer.sample.case for answer in answers})
    return Handover(Measure(passed_on / cases, passed_on, cases), Measure(right / cases, right, cases), latencies)


# Temperature scaling

_LOG_TEMPERATURES = math.log(1e-3), math.log(1e3)


def _logits(answers: Sequence[Scored]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A row for each answer, less its largest, and where in the row the expected label is."""
    are_probabilities = all(Scores(answer.scores).are_probabilities() for answer in answers)
    rows = np.full((len(answers), max(len(answer.scores) for answer in answers)), -np.inf)
    for row, answer in zip(rows, answers, strict=True):
        scores = list(answer.scores.values())
        row[: len(scores)] = np.log(np.maximum(scores, 1e-9)) if are_probabilities else scores
    rows -= rows.max(axis=1, keepdims=True)
    wanted = [list(answer.scores).index(answer.expected) for answer in answers]
    return rows, rows[np.arange(len(rows)), wanted]


def fit_temperature(answers: Sequence[Scored]) -> float:
    """The one that makes the expected labels likeliest. Each answer's scores must hold its expected label."""
    rows, expected = _logits(answers)
    finite = np.where(np.isfinite(rows), rows, 0)
    low, high = _LOG_TEMPERATURES
    # The loss is convex in 1/T, so the sign of its slope says which half holds the minimum.
    for _ in range(40):
        middle = (low + high) / 2
        weights = np.exp(rows / math.exp(middle))
        slope = ((weights * finite).sum(axis=1) / weights.sum(axis=1) - expected).sum()
        if slope > 0:
            low = middle
        else:
            high = middle
    return math.exp((low + high) / 2)


def confidences(answers: Sequence[Scored], temperature: float) -> list[float]:
    """The probability of each answer's top label at this temperature."""
    return [float(top) for top in 1 / np.exp(_logits(answers)[0] / temperature).sum(axis=1)]
