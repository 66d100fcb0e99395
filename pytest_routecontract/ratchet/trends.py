"""Whether a count has moved from the baseline's, over many cases, by more than noise."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

from ..core.metrics import Metric
from ..core.suite import AnySuite
from .baseline import Seal
from .digests import digest, sealed_cases
from .noise import ALPHA, SUITE_ALPHA, decline_p_value, stratum
from .policy import Mode, Policy, totals_of
from .status import CaseResult, Status, repeats_of

_ROUNDING = 1e-6


class Trend(NamedTuple):
    metric: str
    before: float
    now: float
    of: int
    worse: bool
    better: bool
    p_worse: float = 1.0
    """For a noisy router, the chance of a move this bad if nothing has changed."""

    def __str__(self) -> str:
        verb = "fell" if self.now < self.before else "rose"
        return f"{self.metric} {verb} from {round(self.before, 1):g} to {round(self.now, 1):g} of {self.of} cases"


def trends(policy: Policy, cases: Sequence[CaseResult]) -> list[Trend]:
    """Of the counts that may not get worse. They share one allowance of false alarms."""
    suite, baseline = policy.suite, policy.baseline
    if baseline is None:
        return []
    if baseline.seal:
        return sealed_trends(suite, baseline.seal, seal_of(suite, cases), policy.drift)
    if policy.mode is Mode.CASES and not policy.noisy:
        return []
    metrics = counts_to_test(policy)
    alpha = SUITE_ALPHA / len(metrics) if policy.noisy else None
    return [trend(suite, metric, counted_by(suite, metric, cases), alpha, policy.drift) for metric in metrics]


def counts_to_test(policy: Policy) -> list[Metric]:
    """Even where each case is judged, a noisy router can get worse all over, with no single case to show it."""
    suite = policy.suite
    if policy.mode is Mode.CASES:
        return [suite.headline, *(metric for metric in suite.metrics.values() if metric.variant)]
    return totals_of(suite)


def counted_by(suite: AnySuite, metric: Metric, cases: Sequence[CaseResult]) -> list[CaseResult]:
    """Variants have totals of their own."""
    return [case for case in cases if suite.cases[case.id].variant == metric.variant]


def trend(suite: AnySuite, metric: Metric, cases: Sequence[CaseResult], alpha: float | None, drift: float = 0) -> Trend:
    """On the cases that both runs have. With `alpha`, a move counts only if the exact test finds it beyond `drift`."""
    assert metric.holds is not None
    strata = []
    for case in cases:
        if case.before and case.status is not Status.ERROR and metric.applies(suite.cases[case.id]):
            strata.append(stratum(case.before.verdicts, case.passes, metric.holds))
    before = math.fsum(case.good_before / case.samples_before for case in strata)
    now = math.fsum(case.good_now / case.samples_now for case in strata)
    fell, rose = now < before - _ROUNDING, now > before + _ROUNDING
    if alpha is None:
        return _moved(metric, before, now, len(strata), fell=fell, rose=rose)

    p_fell = p_rose = 1.0
    if fell and not _replays_the_baseline(cases):
        p_fell = decline_p_value(strata, _drift_of(metric, drift))
    if rose and not _replays_the_baseline(cases):
        p_rose = decline_p_value([case.reversed() for case in strata], _drift_of(metric, drift))
    found = _moved(metric, before, now, len(strata), fell=p_fell < alpha, rose=p_rose < alpha)
    return found._replace(p_worse=p_fell if metric.better == "higher" else p_rose)


def _drift_of(metric: Metric, drift: float) -> float:
    """It is for pass rates, and a variant's misses are one. More destructive answers are never forgiven."""
    if metric.better == "higher" or metric.name == f"{metric.variant}_misses":
        return drift
    return 0.0


def _replays_the_baseline(cases: Sequence[CaseResult]) -> bool:
    """The baseline's own samples are no news. An unlucky few of them would fail every rerun alike."""
    replayed = 0
    for case in cases:
        for one in case.samples:
            if one.sample.requests is None or one.sample.requests.sent:
                return False
            replayed += one.sample.requests.replayed
        if case.before and not Counter(case.verdicts) <= Counter(case.before.verdicts):
            return False
    return replayed > 0


def _moved(metric: Metric, before: float, now: float, of: int, *, fell: bool, rose: bool) -> Trend:
    if metric.better == "higher":
        return Trend(metric.name, before, now, of, worse=fell, better=rose)
    return Trend(metric.name, before, now, of, worse=rose, better=fell)


# A baseline with no lines


def seal_of(suite: AnySuite, cases: Sequence[CaseResult]) -> Seal:
    totals = {}
    for metric in totals_of(suite):
        assert metric.holds is not None
        means, variances = [], []
        for case in counted_by(suite, metric, cases):
            samples = [float(metric.holds(verdict)) for verdict in case.verdicts]
            means.append(fmean(samples))
            if len(set(samples)) > 1:
                variances.append(variance(samples))
        totals[metric.name] = round(math.fsum(means), 6), round(math.fsum(variances), 6)
    return Seal(digest(sealed_cases(suite)), repeats_of(cases), totals)


def sealed_trends(suite: AnySuite, before: Seal, now: Seal, drift: float = 0.0) -> list[Trend]:
    """With no cases to pair, noise is judged from the recorded variance, by the normal approximation."""
    found = []
    for name in sorted(now.totals.keys() & before.totals.keys() & suite.metrics.keys()):
        metric, size = suite.metrics[name], len(suite.written)
        (was, noise), (count, _) = before.totals[name], now.totals[name]
        deviation = math.sqrt(noise * (1 / before.repeats + 1 / now.repeats))
        margin = NormalDist().inv_cdf(1 - ALPHA / len(now.totals)) * deviation
        margin += _drift_of(metric, drift) * size + _ROUNDING
        if before.repeats > 1:
            margin += 0.5 / now.repeats  # counts move in whole steps
        found.append(_moved(metric, was, count, size, fell=count < was - margin, rose=count > was + margin))
    return found
