"""Telling a change from chance, in a single case and over the whole suite."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from ..core.checks import Verdict

ALPHA = 0.005
"""How often chance alone may look like a change, where the test is made once."""
SUITE_ALPHA = 0.0004
"""The same for the test over the suite, which is made after every pass."""
IN_DOUBT = 0.2
"""A p-value below this, divided by the passes so far, calls for another pass."""
MOST_PASSES = 4


class Rule(NamedTuple):
    """How one noisy case is judged. A larger suite has more cases that could look worse by chance."""

    repeats: int
    """The samples to record. A flaky case gets twice as many."""
    level: float
    most_samples: int


def rule_for(cases: int) -> Rule:
    if cases <= 100:
        return Rule(5, 0.0002, 30)
    if cases <= 400:
        return Rule(6, 0.00005, 40)
    return Rule(8, 0.00001, 40)


class Evidence(IntEnum):
    """What the samples so far say about a decline."""

    NONE = 0
    UNDECIDED = 1
    PROOF = 2


class Stratum(NamedTuple):
    """How often one case went well, in the baseline and now."""

    good_before: int
    samples_before: int
    good_now: int
    samples_now: int

    def reversed(self) -> "Stratum":
        """With the runs swapped, a test for a decline is one for a rise."""
        return Stratum(self.good_now, self.samples_now, self.good_before, self.samples_before)

    @property
    def weight(self) -> float:
        """By how many good samples the test's count moves if the case's pass rate moves by 1."""
        return self.samples_before * self.samples_now / (self.samples_before + self.samples_now)


def stratum(before: Sequence[Verdict], now: Sequence[Verdict], good: Callable[[Verdict], bool]) -> Stratum:
    return Stratum(sum(map(good, before)), len(before), sum(map(good, now)), len(now))


@lru_cache(maxsize=4096)
def case_evidence(case: Stratum, rule: Rule) -> Evidence:
    """There is none once the case has gone well twice, and half as often as it did, or if no sample could prove any."""
    # With few samples in the baseline, not even a fall from always to never would reach the usual level.
    always_to_never = Stratum(case.samples_before, case.samples_before, 0, rule.most_samples)
    level = max(rule.level, beta_binomial_tail(always_to_never))
    if beta_binomial_tail(case) <= level:
        return Evidence.PROOF

    half_as_often = 2 * case.good_now * case.samples_before >= case.good_before * case.samples_now
    holds_up = case.good_now == case.samples_now or (case.good_now >= 2 and half_as_often)
    at_worst = case._replace(samples_now=max(case.samples_now, rule.most_samples))
    if holds_up or beta_binomial_tail(at_worst) > level:
        return Evidence.NONE
    return Evidence.UNDECIDED


def beta_binomial_tail(case: Stratum) -> float:
    """The chance of so few good samples now, given those of the baseline and a uniform prior on the pass rate."""
    good, bad, now = case.good_before, case.samples_before - case.good_before, case.samples_now
    ways = sum(math.comb(good + some, good) * math.comb(bad + now - some, bad) for some in range(case.good_now + 1))
    return ways / math.comb(case.samples_before + now + 1, now)


def fisher(case: Stratum) -> float:
    """Fisher's one-sided test: the exact chance of doing this badly or worse now, if the case has not changed."""
    return math.fsum(_chances(case)[: case.good_now + 1])


def decline_p_value(strata: Iterable[Stratum], drift: float = 0.0) -> float:
    """The same over many cases, each beside its own past. `drift` is a fall in the pass rate that is forgiven."""
    import numpy as np  # only a noisy baseline needs it

    chances: Any = np.ones(1)
    seen = 0.0
    for case, times in Counter(strata).items():
        seen += drift * case.weight * times
        if 0 < case.good_before + case.good_now < case.samples_before + case.samples_now:
            seen += case.good_now * times
            for _ in range(times):
                chances = np.convolve(chances, _chances(case))
    return min(float(chances[: round(seen) + 1].sum()), 1.0)


@lru_cache(maxsize=4096)
def _chances(case: Stratum) -> list[float]:
    """Given a case's good samples in both runs together, the number that fall in this run is hypergeometric."""
    good, samples, now = case.good_before + case.good_now, case.samples_before + case.samples_now, case.samples_now
    possible, all_ways = range(max(now - samples + good, 0), min(good, now) + 1), _log_ways(samples, now)
    logs = (_log_ways(good, some) + _log_ways(samples - good, now - some) - all_ways for some in possible)
    return [0.0] * possible.start + [math.exp(log) for log in logs]


def _log_ways(among: int, chosen: int) -> float:
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)
