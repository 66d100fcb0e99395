"""Temperature scaling: one number that turns a router's scores into probabilities that can be trusted."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .calibration import Scored

_RANGE = math.log(1e-3), math.log(1e3)


def _logits(answers: Sequence[Scored]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A row for each answer, less its largest, and where in the row the expected label is."""
    rows = np.full((len(answers), max(len(answer.scores) for answer in answers)), np.nan)
    for row, answer in zip(rows, answers, strict=True):
        row[: len(answer.scores)] = list(answer.scores.values())
    if np.nanmin(rows) >= 0 and np.allclose(np.nansum(rows, axis=1), 1, atol=0.01):  # they are probabilities already
        rows = np.log(np.maximum(rows, 1e-9))
    rows = np.nan_to_num(rows - np.nanmax(rows, axis=1, keepdims=True), nan=-np.inf, neginf=-np.inf)
    wanted = [list(answer.scores).index(answer.expected) for answer in answers]
    return rows, rows[np.arange(len(rows)), wanted]


def fit_temperature(answers: Sequence[Scored]) -> float:
    """The one that makes the expected labels likeliest. Each answer's scores must hold its expected label."""
    rows, expected = _logits(answers)
    finite = np.where(np.isfinite(rows), rows, 0)
    low, high = _RANGE
    # The loss is convex in 1/T, so the sign of its slope says which half holds the minimum.
    for _ in range(40):
        middle = (low + high) / 2
        weights = np.exp(rows / math.exp(middle))
        slope = ((weights * finite).sum(axis=1) / weights.sum(axis=1) - expected).sum()
        low, high = (middle, high) if slope > 0 else (low, middle)
    return math.exp((low + high) / 2)


def confidences(answers: Sequence[Scored], temperature: float) -> list[float]:
    """The probability of each answer's top label at this temperature."""
    return [float(top) for top in 1 / np.exp(_logits(answers)[0] / temperature).sum(axis=1)]
