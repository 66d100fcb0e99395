"""Whether a count has moved over many cases, by more than noise."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

from ..core.metrics import Metric
from ..core.suite import AnySuite
from .digests import digest, sealed_cases
from .noise import ALPHA, SUITE_ALPHA, decline_p_value, stratum
from .side import Seal, Side

_ROUNDING = 1e-6


class Trend(NamedTuple):
    metric: Metric
    before: float
    now: float
    worse: bool
    better: bool
    p_worse: float = 1.0
    """For a noisy router, the chance of a move this bad if nothing has changed."""


def totals_of(suite: AnySuite) -> list[Metric]:
    """The counts that must hold when the ratchet is not by case."""
    return [metric for metric in suite.metrics.values() if metric.is_total]


def trends(before: Side, now: Side, ids: Sequence[str], *, noisy: bool) -> list[Trend]:
    """Of the counts that may not get worse, on these cases. They share one allowance of false alarms."""
    suite = now.suite
    metrics = totals_of(suite)
    if suite.spec.ratchet == "cases":
        # Even where each case is judged, a noisy router can get worse all over, with no single case to show it.
        metrics = [metric for metric in metrics if noisy and (metric.variant or metric is suite.headline)]

    found = []
    for metric in metrics:
        counted = [case_id for case_id in ids if suite.cases[case_id].variant == metric.variant]
        found.append(trend(metric, before, now, counted, SUITE_ALPHA / len(metrics) if noisy else None))
    return found


def trend(metric: Metric, before: Side, now: Side, ids: Iterable[str], alpha: float | None) -> Trend:
    """With `alpha`, a move counts only if the exact test finds it beyond the router's `drift`."""
    assert metric.holds is not None
    strata = []
    for case_id in ids:
        if metric.applies(now.suite.cases[case_id]):
            # Other extra samples follow a failure, and would bias the test.
            further = [one.verdict for one in now.samples.get(case_id, ()) if one.sample.resampled]
            strata.append(stratum(before.verdicts[case_id], [*now.verdicts[case_id], *further], metric.holds))
    was = math.fsum(case.good_before / case.samples_before for case in strata)
    count = math.fsum(case.good_now / case.samples_now for case in strata)
    fell, rose = count < was - _ROUNDING, count > was + _ROUNDING
    if alpha is None or not (fell or rose):
        return _moved(metric, was, count, fell=fell, rose=rose)

    p_value = decline_p_value(strata if fell else [case.reversed() for case in strata], _drift(metric, now))
    found = _moved(metric, was, count, fell=fell and p_value < alpha, rose=rose and p_value < alpha)
    return found._replace(p_worse=p_value if fell == (metric.better == "higher") else 1.0)


def _drift(metric: Metric, side: Side) -> float:
    """It is for pass rates, and a variant's misses are one. More destructive answers are never forgiven."""
    if side.noise and (metric.better == "higher" or metric.name == f"{metric.variant}_misses"):
        return side.noise.drift
    return 0.0


def _moved(metric: Metric, before: float, now: float, *, fell: bool, rose: bool) -> Trend:
    if metric.better == "higher":
        return Trend(metric, before, now, worse=fell, better=rose)
    return Trend(metric, before, now, worse=rose, better=fell)


# A baseline with no cases


def seal_of(side: Side) -> Seal:
    totals = {}
    for metric in totals_of(side.suite):
        assert metric.holds is not None
        counted = [case_id for case_id in side.verdicts if side.suite.cases[case_id].variant == metric.variant]
        cases = [[float(metric.holds(verdict)) for verdict in side.verdicts[case_id]] for case_id in counted]
        noise = math.fsum(variance(samples) for samples in cases if len(set(samples)) > 1)
        totals[metric.name] = round(math.fsum(map(fmean, cases)), 6), round(noise, 6)
    return Seal(digest(sealed_cases(side.suite)), side.repeats, totals)


def sealed_trends(before: Seal, now: Seal, side: Side) -> list[Trend]:
    """With no cases to pair, noise is judged from the recorded variance, by the normal approximation."""
    found = []
    for name in sorted(now.totals.keys() & before.totals.keys() & side.suite.metrics.keys()):
        metric = side.suite.metrics[name]
        (was, noise), (count, noise_now) = before.totals[name], now.totals[name]
        if before.repeats == 1 and side.samples:  # one sample of each case tells nothing of the noise
            noise = noise_now
        deviation = math.sqrt(noise * (1 / before.repeats + 1 / now.repeats))
        margin = NormalDist().inv_cdf(1 - ALPHA / len(now.totals)) * deviation
        margin += _drift(metric, side) * len(side.suite.written) + _ROUNDING
        if before.repeats > 1:
            margin += 0.5 / now.repeats  # counts move in whole steps
        found.append(_moved(metric, was, count, fell=count < was - margin, rose=count > was + margin))
    return found
