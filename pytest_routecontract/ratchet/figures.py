"""Ratcheting what verdicts do not tell: a latency, a cost, or a user's own mean.

Each case's line holds its own values, and two runs are compared on the cases that both have with the same input. So a
case that is added, edited or merged in cannot move a figure.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

from ..core.metrics import Metric, Results, Unit, percentile
from ..core.spec import Gate
from .baseline import Baseline, CaseFigures
from .digests import input_digest
from .noise import SUITE_ALPHA, Stratum, fisher
from .policy import Policy
from .slices import Slice, in_stage, slices_of
from .status import CaseResult, Status, results_of

_ROUNDING = 1e-9


class Figure(NamedTuple):
    """A metric's value over many cases, with what it takes to judge its noise."""

    value: float
    cases: int
    repeats: int = 1
    variance: float = 0.0
    """Of the value, from one pass over the cases to the next."""
    times: tuple[float, ...] = ()
    """For a latency, the calls' times in milliseconds, sorted."""


class RatchetedFigure(NamedTuple):
    """One slice of one gate."""

    gate: Gate
    metric: Metric
    slice: Slice

    @property
    def key(self) -> str:
        """Its name on a case's line."""
        if self.slice.stage is None:
            return self.metric.name
        return f"{self.metric.name} in stage {self.slice.stage}"

    @property
    def name(self) -> str:
        scope = [f"{facet} {value}" for facet, value in self.gate.filters]
        if self.gate.each and self.gate.each != "stage":
            scope.append(f"{self.gate.each} {self.slice.name}")
        return f"{self.key} in {', '.join(scope)}" if scope else self.key


class Move(NamedTuple):
    before: Figure
    now: Figure


def ratcheted_figures(policy: Policy, cases: Sequence[CaseResult]) -> Iterator[RatchetedFigure]:
    suite = policy.suite
    for gate in policy.ratcheted_gates:
        metric = suite.metrics[gate.metric]
        if not metric.in_baseline:
            for part in slices_of(suite, gate, cases):
                yield RatchetedFigure(gate, metric, part)


# Measuring


def measured(policy: Policy, figure: RatchetedFigure, cases: Sequence[CaseResult]) -> dict[str, CaseFigures]:
    """What each case of the slice measured in this run, by id. Nothing if the run cannot tell, as under xdist."""
    metric = figure.metric
    answered = [case for case in cases if case.id in figure.slice.ids and case.status is not Status.ERROR]
    results = in_stage(results_of(policy, answered), figure.slice.stage, metric)
    if not results.cases or metric.why_unknown(results):
        return {}

    found = {}
    for case, samples in zip(results.cases, results.observations, strict=True):
        values = []
        for sample in samples:
            values += _values(metric, Results(results.router, [case], [[sample.verdict]], [[sample]]))
        if values:
            found[case.id] = CaseFigures(input_digest(case), {figure.key: tuple(values)})
    return found


def _values(metric: Metric, one_sample: Results) -> list[float]:
    """With no more digits than they deserve, since a person reads the baseline's diff."""
    if metric.unit is Unit.MILLISECONDS:
        return [float(f"{time:.3g}") for time in one_sample.latencies]
    measure = metric.compute(one_sample)
    return [float(f"{measure.value:.12g}")] if measure else []


def _figure_of(metric: Metric, by_case: Sequence[Sequence[float]]) -> Figure:
    size, repeats = len(by_case), min(map(len, by_case))
    if metric.statistic is not None:
        pooled = sorted(value for values in by_case for value in values)
        return Figure(metric.statistic(pooled), size, times=tuple(pooled))
    noise = 0.0
    if repeats > 1:
        noise = math.fsum(variance(values) for values in by_case if len(set(values)) > 1) / size**2
    return Figure(fmean(map(fmean, by_case)), size, repeats, noise)


# Comparing


def move_of(figure: RatchetedFigure, baseline: Baseline, now: Mapping[str, CaseFigures]) -> Move | None:
    """The figure in the baseline and now, on the same cases. None if there are none."""
    key, metric = figure.key, figure.metric
    now = {case_id: one for case_id, one in now.items() if case_id in figure.slice.ids and key in one.values}

    common = [case_id for case_id, one in now.items() if _has_values(baseline, case_id, key, one.input)]
    if not common:
        return None
    before = _figure_of(metric, [baseline.figures[case_id].values[key] for case_id in common])
    return Move(before, _figure_of(metric, [now[case_id].values[key] for case_id in common]))


def _has_values(baseline: Baseline, case_id: str, key: str, on_input: str) -> bool:
    stored = baseline.figures.get(case_id)
    return stored is not None and key in stored.values and stored.input in ("", on_input)


def is_worse(metric: Metric, now: Figure, before: Figure, slack: float = 0.0) -> bool:
    """By more than `slack` and noise together."""
    if metric.unit is Unit.MILLISECONDS:
        return is_slower(now.value, now.times, before.value, before.times, slack)
    noise = max(now.variance, before.variance) * (1 / now.repeats + 1 / before.repeats)
    margin = NormalDist().inv_cdf(1 - SUITE_ALPHA) * math.sqrt(noise) + _ROUNDING * max(abs(before.value), 1)
    fall = before.value - now.value if metric.better == "higher" else now.value - before.value
    return fall > slack + margin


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


def with_next_figures(policy: Policy, after: Baseline, cases: Sequence[CaseResult]) -> Baseline:
    """`after` has the next lines. A figure stays while it only wanders, so that it cannot creep."""
    before = policy.baseline or Baseline()
    wanted = list(ratcheted_figures(policy, cases))
    figures = _still_wanted(policy, after)

    for figure in wanted:
        now = measured(policy, figure, cases)
        ran = {case.id for case in cases if case.status is not Status.ERROR}
        move = move_of(figure, before, now)
        renews = move is not None and ran.issuperset(figure.slice.ids) and _renews(policy, figure.metric, move)

        for case_id, one in now.items():
            is_new = not _has_values(before, case_id, figure.key, one.input)
            if case_id in after.lines and (renews or is_new):
                figures[case_id] = _joined(figures.get(case_id), one)
    return replace(after, figures=figures)


def _still_wanted(policy: Policy, baseline: Baseline) -> dict[str, CaseFigures]:
    """Without the figures of cases and gates that are gone."""
    metrics = {gate.metric for gate in policy.ratcheted_gates}
    kept = {}
    for case_id, stored in baseline.figures.items():
        values = {key: value for key, value in stored.values.items() if key.partition(" ")[0] in metrics}
        if values and case_id in baseline.lines:
            kept[case_id] = stored._replace(values=values)
    return kept


def _renews(policy: Policy, metric: Metric, move: Move) -> bool:
    before, now = move
    if now.cases != before.cases or now.repeats > before.repeats:
        return True
    is_better = is_worse(metric, before, now)
    if policy.accepting:
        return is_better or is_worse(metric, now, before)
    return is_better and now.repeats == before.repeats


def _joined(stored: CaseFigures | None, new: CaseFigures) -> CaseFigures:
    if stored is None or stored.input != new.input:
        return new
    return CaseFigures(new.input, {**stored.values, **new.values})
