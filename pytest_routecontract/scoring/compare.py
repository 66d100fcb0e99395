"""Is B better than A? Judged on the cases that both answered, pair by pair."""

from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from .metrics import is_right, latencies
from .scorecard import RouterScore, SuiteScore, differing_settings
from .statistics import SIGNIFICANT, mcnemar, paired_interval, percentile, smallest_gap


class Comparison(NamedTuple):
    a: str
    b: str
    cases: int
    only_a: list[str]
    """The ids of the cases that A gets right more often than B."""
    only_b: list[str]
    difference: float
    """B's share of right answers less A's."""
    interval: tuple[float, float]
    p_value: float
    detectable: float | None
    """The smallest difference that would be significant, at this much disagreement. None if no difference would."""
    identical: bool
    """They gave the same answer to every case."""
    errors: int
    """Cases on which either errored. They count as wrong."""
    settings: dict[str, tuple[Any, Any]]
    p50_ms: tuple[float, float] | None
    """None unless both were timed in quiet."""

    @property
    def verdict(self) -> str:
        if self.p_value >= SIGNIFICANT:
            return "within noise"
        return f"{self.b if len(self.only_b) > len(self.only_a) else self.a} is better"


def compare(a: RouterScore, b: RouterScore, names: tuple[str, str] | None = None) -> Comparison | None:
    """None if they have no case in common."""
    right, in_b = is_right(a.suite), {case.id: case for case in b.cases}
    pairs = [(case, in_b[case.id]) for case in a.cases if case.id in in_b]
    if not pairs:
        return None
    differences, identical = {}, True
    for first, second in pairs:
        # The same number of asks from each, or the one asked less often would win more cases by luck.
        asks = list(zip(first.asks, second.asks, strict=False))
        differences[first.id] = sum(right(other.outcome) - right(one.outcome) for one, other in asks) / len(asks)
        identical = identical and all(one.gist == other.gist for one, other in asks)
    only_a = [case for case, difference in differences.items() if difference < 0]
    only_b = [case for case, difference in differences.items() if difference > 0]
    gap = smallest_gap(len(only_a) + len(only_b))
    timings = [latencies(ask for case in side for ask in case.asks) for side in zip(*pairs, strict=True)]
    quiet = all(timings) and not a.contended and not b.contended
    return Comparison(
        *(names or (a.router, b.router)),
        cases=len(pairs),
        only_a=only_a,
        only_b=only_b,
        difference=fmean(differences.values()),
        interval=paired_interval(list(differences.values())),
        p_value=mcnemar(len(only_a), len(only_b)),
        detectable=gap / len(pairs) if gap <= len(pairs) else None,
        identical=identical,
        errors=sum(first.worst.outcome.errored or second.worst.outcome.errored for first, second in pairs),
        settings=differing_settings(a.run.settings, b.run.settings),
        p50_ms=(percentile(timings[0], 50), percentile(timings[1], 50)) if quiet else None,
    )


def comparisons(score: SuiteScore) -> list[Comparison]:
    """Of each pair of a suite's routers."""
    return [comparison for a, b in combinations(score.answered, 2) if (comparison := compare(a, b))]
