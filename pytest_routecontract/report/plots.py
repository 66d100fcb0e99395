"""The plots of the page. Their coordinates are percentages of the width and the height, from the top left."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.answers import Decision
from ..core.english import counted
from ..core.metrics import percentile
from ..ratchet.statistics import expected_calibration_error, reliability
from .formatting import duration
from .table import Figures

_SHORTEST_MS = 0.001
"""A logarithmic axis has no zero."""


class Point(NamedTuple):
    x: float
    y: float
    radius: float = 0
    title: str = ""


class Series(NamedTuple):
    router: str
    caption: str
    points: Sequence[Point]


class Plot(NamedTuple):
    series: Sequence[Series]
    ticks: Sequence[tuple[float, str]]
    """Along the x axis. The y axis always runs from 0 to 100%."""


def latency_plot(routers: Sequence[Figures]) -> Plot | None:
    """The share of calls that were done within each time."""
    timed = [router for router in routers if router.side.results.latencies]
    if not timed:
        return None
    low = math.floor(min(_decade(router.side.results.latencies[0]) for router in timed))
    high = max(low + 1, math.ceil(max(_decade(router.side.results.latencies[-1]) for router in timed)))

    def place(milliseconds: float) -> float:
        return round((_decade(milliseconds) - low) / (high - low) * 100, 2)

    series = []
    for router in timed:
        times = router.side.results.latencies
        steps = [Point(place(times[0]), 100)]
        for rank in range(1, 101):
            x = place(percentile(times, rank))
            steps += [Point(x, 101 - rank), Point(x, 100 - rank)]
        caption = f"p50 {duration(percentile(times, 50))}, p95 {duration(percentile(times, 95))}"
        caption += f" in {counted(len(times), 'call')}"
        if router.side.results.contended:
            caption += ", contended"
        series.append(Series(router.name, caption, steps))
    return Plot(series, [(place(time), duration(time).replace(".0 ", " ")) for time in _round_times(low, high)])


def _decade(milliseconds: float) -> float:
    return math.log10(max(milliseconds, _SHORTEST_MS))


def _round_times(low: int, high: int) -> Iterator[float]:
    """About eight at most, between two powers of ten."""
    multiples = (1, 2, 5) if high - low <= 2 else (1,)
    for power in range(low, high, 1 + (high - low) // 8):
        for multiple in multiples:
            yield multiple * 10.0**power
    yield 10.0**high


def calibration_plot(routers: Sequence[Figures]) -> Plot | None:
    """How often the intent was right, against the confidence that came with it."""
    series = []
    for router in routers:
        claims = list(_claims(router))
        if not claims:
            continue
        bins = reliability(claims)
        points = []
        for one in bins:
            x, y = round(one.confidence * 100, 2), round(100 - one.accuracy * 100, 2)
            radius = round(2 + 7 * math.sqrt(one.answers / len(claims)), 2)
            title = f"{counted(one.answers, 'answer')}: claimed {one.confidence:.0%}, right {one.accuracy:.0%}"
            points.append(Point(x, y, radius, title))
        caption = f"calibration error {expected_calibration_error(bins):.3f} in {counted(len(claims), 'answer')}"
        series.append(Series(router.name, caption, points))
    if not series:
        return None
    return Plot(series, [(x, f"{x / 100:g}") for x in range(0, 101, 25)])


def _claims(router: Figures) -> Iterator[tuple[float, bool]]:
    """A refusal claims no label, and a confidence outside 0 to 1 is no probability."""
    for samples in router.side.results.observations:
        for sample in samples:
            answer = None if sample.verdict.errored else sample.replies[0].answer
            if not isinstance(answer, Decision) or answer.refused or answer.confidence is None:
                continue
            if 0 <= answer.confidence <= 1:
                yield answer.confidence, "intent" not in sample.verdict.failed
