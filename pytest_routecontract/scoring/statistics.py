"""The statistics that the ratchet and the comparisons rest on. The unit is always the case, never the repeat."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

_Z95 = 1.959963984540054
SIGNIFICANT = 0.05


def wilson(count: float, of: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a rate."""
    centre = count + _Z95**2 / 2
    spread = _Z95 * math.sqrt(max(count * (of - count), 0) / of + _Z95**2 / 4)
    return max((centre - spread) / (of + _Z95**2), 0), min((centre + spread) / (of + _Z95**2), 1)


def percentile(samples: Sequence[float], rank: int) -> float:
    """The nearest-rank percentile, which is always one of the samples."""
    return sorted(samples)[math.ceil(rank * len(samples) / 100) - 1]


def mcnemar(only_a: int, only_b: int) -> float:
    """The exact two-sided p-value that two routers are equally good, from the cases on which they differ."""
    differing = only_a + only_b
    log_all = math.lgamma(differing + 1) - differing * math.log(2)
    tail = math.fsum(
        math.exp(log_all - math.lgamma(wins + 1) - math.lgamma(differing - wins + 1))
        for wins in range(min(only_a, only_b) + 1)
    )
    return 1.0 if abs(only_a - only_b) <= 1 else min(2 * tail, 1.0)


def smallest_gap(differing: int) -> int:
    """The smallest lead, in cases, that is significant when two routers differ on this many."""
    fewest = math.ceil(1 - math.log2(SIGNIFICANT))  # below six, not even a clean sweep is
    differing = max(differing, fewest)
    losses = max(int((differing - _Z95 * math.sqrt(differing)) / 2) + 1, 0)  # the normal bound, which errs high
    while mcnemar(differing - losses, losses) >= SIGNIFICANT:
        losses -= 1
    return differing - 2 * losses


def paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """The 95% interval of a mean paired difference. Agresti and Min's two made-up cases keep it open at zero."""
    cases = len(differences) + 2
    mean = math.fsum(differences) / cases
    variance = (math.fsum(difference**2 for difference in differences) + 1) / cases - mean**2
    spread = _Z95 * math.sqrt(variance / cases)
    return max(mean - spread, -1), min(mean + spread, 1)


class Stratum(NamedTuple):
    """How often one case went well, in the baseline and now."""

    good_before: int
    asks_before: int
    good_now: int
    asks_now: int

    def reversed(self) -> "Stratum":
        """With the runs swapped, a test for a decline is one for a rise."""
        return Stratum(self.good_now, self.asks_now, self.good_before, self.asks_before)


def decline_p_value(strata: Iterable[Stratum]) -> float:
    """The exact chance of doing this badly or worse now, if no case has changed.

    Given a case's good answers in both runs together, those that fall in this run are hypergeometric. The sum over the
    cases is the convolution of these. It is Fisher's one-sided test when there is one case.
    """
    import numpy as np  # only a noisy baseline needs it

    chances: Any = np.ones(1)
    seen = 0
    for good_before, asks_before, good_now, asks_now in strata:
        good, asks = good_before + good_now, asks_before + asks_now
        if 0 < good < asks:
            ways = [math.comb(good, now) * math.comb(asks - good, asks_now - now) for now in range(asks_now + 1)]
            all_ways = math.comb(asks, asks_now)
            chances = np.convolve(chances, [way / all_ways for way in ways])
            seen += good_now
    return min(float(chances[: seen + 1].sum()), 1.0)
