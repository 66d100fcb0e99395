"""The figures that gates with `ratchet: true` hold: an accuracy in a slice, a latency, a cost, or a user's own mean.

What verdicts do not tell, each case's entry holds itself. Two sides are compared on the cases that both have, so a case
that is added or merged in cannot move a figure.
"""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

from ..core.metrics import Measure, Metric, Results, Unit, percentile
from ..core.spec import Gate
from .digests import input_digest
from .noise import SUITE_ALPHA, Stratum, fisher
from .side import CaseFigures, FigureKey, Side
from .slices import Slice, in_stage, measures_of, slices_of
from .trends import totals_of, trend

ROUNDING = 1e-9


class Move(NamedTuple):
    """One slice of one gate, on both sides."""

    gate: Gate
    metric: Metric
    slice: Slice
    before: Measure
    now: Measure
    worse: bool
    """By more than the gate's slack and noise together."""
    moved: bool = False
    """For a figure that the entries hold: it has moved by more than noise, either way."""

    @property
    def key(self) -> FigureKey:
        return FigureKey(self.metric.name, self.slice.stage)

    @property
    def name(self) -> str:
        scope = [f"{facet} {value}" for facet, value in self.gate.filters]
        if self.gate.each and self.gate.each != "stage":
            scope.append(f"{self.gate.each} {self.slice.name}")
        return f"{self.key} in {', '.join(scope)}" if scope else str(self.key)


def moves(before: Side, now: Side, paired: Collection[str], *, noisy: bool) -> Iterator[Move]:
    """Each that the two sides can be compared on. `paired` has the ids of the cases that count."""
    for gate in now.ratcheted_gates:
        metric, parts = now.suite.metrics[gate.metric], slices_of(now, gate)
        if metric.in_baseline:
            yield from _moves_of_verdicts(gate, parts, before, now, paired, noisy=noisy)
        else:
            yield from filter(None, (_move_of_values(gate, part, before, now) for part in parts))


def falls_short(metric: Metric, ours: float, theirs: float, slack: float) -> bool:
    lead = ours - theirs if metric.better == "higher" else theirs - ours
    return lead < -slack - ROUNDING * max(abs(theirs), 1)


# What the verdicts tell


def _moves_of_verdicts(
    gate: Gate, parts: Sequence[Slice], before: Side, now: Side, paired: Collection[str], *, noisy: bool
) -> Iterator[Move]:
    suite, metric = now.suite, now.suite.metrics[gate.metric]

    def ids_in(part: Slice) -> list[str]:
        results = in_stage(now.results_on(filter(paired.__contains__, part.ids)), part.stage, metric)
        return [case.id for case in results.cases]

    def measures(side: Side) -> list[Measure | None]:
        shared = Side(suite, verdicts={case_id: side.verdicts[case_id] for case_id in paired})
        return measures_of(metric, parts, lambda part: shared.results_on(ids_in(part)))

    for part, was, measure in zip(parts, measures(before), measures(now), strict=True):
        if was is None or measure is None:
            continue
        is_worse = falls_short(metric, measure.value, was.value, gate.slack)
        if is_worse and noisy:
            ids = set(ids_in(part))
            if metric.reads_variants:
                ids = {one for one in paired if suite.cases[one].variant and suite.cases[one].original.id in ids} or ids
            # A figure such as macro_f1 is no count, so the suite's first count stands in for it.
            tested = metric if metric.holds else totals_of(suite)[0]
            is_worse = trend(tested, before, now, ids, SUITE_ALPHA / len(parts)).worse
        yield Move(gate, metric, part, was, measure, is_worse)


# What each case measures


def measured(side: Side) -> dict[str, CaseFigures]:
    """Of a run, by case id. A figure that it cannot tell, such as a latency under xdist, is left out."""
    found: dict[str, dict[FigureKey, tuple[float, ...]]] = {}
    errors = set(side.errors)
    for gate in side.ratcheted_gates:
        metric = side.suite.metrics[gate.metric]
        for part in () if metric.in_baseline else slices_of(side, gate):
            results = in_stage(side.results_on(one for one in part.ids if one not in errors), part.stage, metric)
            if not results.cases or metric.why_unknown(results):
                continue
            for case, samples in zip(results.cases, results.observations, strict=True):
                alone = [Results(side.router, [case], [[sample.verdict]], [[sample]]) for sample in samples]
                values = tuple(value for sample in alone for value in _values(metric, sample))
                if values:
                    found.setdefault(case.id, {})[FigureKey(metric.name, part.stage)] = values
    return {case_id: CaseFigures(input_digest(side.suite.cases[case_id]), found[case_id]) for case_id in found}


def _values(metric: Metric, one_sample: Results) -> list[float]:
    """With no more digits than they deserve, since a person reads the baseline's diff."""
    if metric.unit is Unit.MILLISECONDS:
        return [float(f"{time:.3g}") for time in one_sample.latencies]
    measure = metric.compute(one_sample)
    return [float(f"{measure.value:.12g}")] if measure else []


def _move_of_values(gate: Gate, part: Slice, before: Side, now: Side) -> Move | None:
    metric = now.suite.metrics[gate.metric]
    key = FigureKey(metric.name, part.stage)
    common = [case_id for case_id in part.ids if _are_comparable(before.figures, now.figures, case_id, key)]
    if not common:
        return None

    was, values = ([side.figures[case_id].values[key] for case_id in common] for side in (before, now))
    is_worse = _is_worse(metric, values, was, gate.slack)
    moved = _is_worse(metric, values, was) or _is_worse(metric, was, values)
    return Move(gate, metric, part, _measure(metric, was), _measure(metric, values), is_worse, moved)


_Figures = Mapping[str, CaseFigures]
_ByCase = Sequence[Sequence[float]]


def _are_comparable(before: _Figures, now: _Figures, case_id: str, key: FigureKey) -> bool:
    old, new = before.get(case_id), now.get(case_id)
    if old is None or new is None:
        return False
    return key in old.values and key in new.values and old.input in ("", new.input)


def _pooled(by_case: _ByCase) -> list[float]:
    return sorted(value for values in by_case for value in values)


def _measure(metric: Metric, by_case: _ByCase) -> Measure:
    if metric.statistic is None:
        return Measure(fmean(map(fmean, by_case)), 0, len(by_case))
    return Measure(metric.statistic(_pooled(by_case)), 0, len(_pooled(by_case)))


def _is_worse(metric: Metric, ours: _ByCase, theirs: _ByCase, slack: float = 0.0) -> bool:
    our_value, their_value = _measure(metric, ours).value, _measure(metric, theirs).value
    if metric.unit is Unit.MILLISECONDS:
        return is_slower(our_value, _pooled(ours), their_value, _pooled(theirs), slack)

    noise = 0.0
    for one, other in zip(ours, theirs, strict=True):
        spread = max((variance(values) for values in (one, other) if len(set(values)) > 1), default=0)
        noise += spread * (1 / len(one) + 1 / len(other))
    margin = NormalDist().inv_cdf(1 - SUITE_ALPHA) * math.sqrt(noise) / len(ours)
    return falls_short(metric, our_value, their_value, slack + margin)


# A latency may wander by this factor, and by this much besides.
_ALLOWANCE = 1.25
_ALLOWANCE_MS = 0.1

_RANKS = (50, 75, 90, 95, 99)
_ALPHA = 0.001


def is_slower(
    ours: float, our_times: Sequence[float], theirs: float, their_times: Sequence[float], slack: float
) -> bool:
    """`ours` and `theirs` are the figure that is gated, such as the p95. The times are sorted."""

    def reduced(time: float) -> float:
        return (time - slack - _ALLOWANCE_MS) / _ALLOWANCE

    return reduced(ours) > theirs and _has_more_slow_calls([reduced(time) for time in our_times], their_times)


def _has_more_slow_calls(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    """Fisher's test of who has the calls above the joint median, or above a higher percentile."""
    if not theirs or ours[0] > theirs[-1]:  # all that a handful of calls can show
        return True
    for limit in {percentile([*ours, *theirs], rank) for rank in _RANKS}:
        within_the_limit = Stratum(bisect_right(theirs, limit), len(theirs), bisect_right(ours, limit), len(ours))
        if fisher(within_the_limit) <= _ALPHA:
            return True
    return False


# Recording


def next_figures(before: Side, now: Side, renewed: Sequence[Move]) -> dict[str, CaseFigures]:
    """A figure stays unless it is renewed, so that it cannot creep. Those of a gate that is gone are dropped."""
    metrics = {gate.metric for gate in now.ratcheted_gates}
    figures = {}
    for case_id, stored in before.figures.items():
        values = {key: value for key, value in stored.values.items() if key.metric in metrics}
        if values:
            figures[case_id] = stored._replace(values=values)

    for case_id, new in now.figures.items():
        stored = figures.get(case_id, new)
        if stored.input not in ("", new.input):
            figures[case_id] = new
            continue
        fresh = {move.key for move in renewed if case_id in move.slice.ids}
        kept = {key: value for key, value in stored.values.items() if key not in fresh}
        figures[case_id] = CaseFigures(new.input if fresh else stored.input, {**new.values, **kept})
    return figures
