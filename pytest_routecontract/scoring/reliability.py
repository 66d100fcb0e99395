"""Whether a router's confidence means what it says."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

_BINS = 10


class Bin(NamedTuple):
    low: float
    high: float
    answers: int
    confidence: float
    accuracy: float


def reliability(answers: Sequence[tuple[float, bool]]) -> list[Bin]:
    """Each answer's confidence and whether it was right, in equal bins from 0 to 1. Empty bins are left out."""
    binned = defaultdict(list)
    for confidence, right in answers:
        binned[min(max(int(confidence * _BINS), 0), _BINS - 1)].append((confidence, right))
    return [
        Bin(index / _BINS, (index + 1) / _BINS, len(inside), *map(fmean, zip(*inside, strict=True)))
        for index, inside in sorted(binned.items())
    ]


def expected_calibration_error(bins: Sequence[Bin]) -> float:
    gaps = sum(inside.answers * abs(inside.confidence - inside.accuracy) for inside in bins)
    return gaps / sum(inside.answers for inside in bins)
