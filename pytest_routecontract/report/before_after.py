"""The before-and-after table of a comparison."""

from collections.abc import Collection, Iterator

from ..core.metrics import Measure, Metric, Unit
from ..ratchet.compare import Comparison, Figure
from ..ratchet.gates import shown_value
from ..ratchet.statistics import SIGNIFICANT
from .blocks import Cell, Row, Table
from .formatting import fraction, kind_of_timings, latency, number, p_value, percent
from .subject import Subject

ENOUGH_CASES = 30
"""With fewer, even a large move can be noise. To say that it is within noise would read as if it were small."""
_MOST_SLICES = 6
_MOST_CONFUSIONS = 5


def accuracies(comparison: Comparison) -> list[Metric]:
    return [metric for metric in comparison.suite.metrics.values() if metric.is_total and metric.unit is Unit.RATE]


def is_beyond_noise(comparison: Comparison, metric: Metric) -> bool:
    if comparison.noisy and any(one.metric is metric and (one.worse or one.better) for one in comparison.trends):
        return True
    test = comparison.test(metric)
    return test is not None and test.p_value < SIGNIFICANT


def verdict_on_noise(comparison: Comparison, metric: Metric) -> str:
    figure, test = comparison.figures[metric.name], comparison.test(metric)
    if test and test.p_value < SIGNIFICANT:
        return f"more than noise ({p_value(test.p_value)})"
    if is_beyond_noise(comparison, metric):
        return "more than noise"
    if test is None or figure.now is None:
        return ""
    if not figure.change:
        return "no change"
    return "within noise" if figure.now.of >= ENOUGH_CASES else "too few cases to tell"


def before_after(subject: Subject, comparison: Comparison, *, whole: bool = False) -> Table:
    """A row that did not move gives way. Only with `whole` are all the slices and confusions there that did."""
    rows = _Rows(subject, comparison, whole)
    figures = [*rows.metrics(), *rows.confusions()]
    return Table(["before", "now", ""], [*figures, *rows.ratcheted({row.label for row in figures}), *rows.latency()])


class _Rows:
    def __init__(self, subject: Subject, comparison: Comparison, whole: bool) -> None:
        self.subject, self.comparison, self.whole = subject, comparison, whole

    def row(self, label: str, figure: Figure, unit: Unit, remark: str = "", *, nested: bool = False) -> Row:
        cases = self.subject.refs(self.comparison.now.router, figure.now.cases if figure.now else ())
        cells = [Cell(_shown(figure.before, unit, nested)), Cell(_shown(figure.now, unit, nested), cases), Cell(remark)]
        return Row(label, cells, nested)

    def metrics(self) -> Iterator[Row]:
        comparison, figures = self.comparison, self.comparison.figures
        before = {name: figure.before for name, figure in figures.items() if figure.before}
        now = {name: figure.now for name, figure in figures.items() if figure.now}
        for name, metric in comparison.suite.metrics.items():
            if metric in accuracies(comparison):
                yield self.row(metric.label, figures[name], Unit.RATE, verdict_on_noise(comparison, metric))
            elif name in now and metric.unit in (Unit.RATE, Unit.CASES):
                is_listed = any(name in side and metric.shown(side[name], side) for side in (before, now))
                has_moved = figures[name].change or (name == "errors" and name not in before)
                if metric.stays or (is_listed and has_moved):
                    yield self.row(metric.label, figures[name], metric.unit, nested=metric.nested)
            if metric is comparison.suite.headline:
                yield from self.slices()

    def slices(self) -> Iterator[Row]:
        comparison = self.comparison
        moved = [one for facet in ("lang", "band") for one in comparison.slices(facet) if one.change]
        largest = sorted(moved, key=lambda one: -one.change)[: None if self.whole else _MOST_SLICES]
        for figure in self.subject.shown(one for one in moved if one in largest):
            yield self.row(figure.name, figure, Unit.RATE, nested=True)
        if not comparison.is_on_all_cases:
            remark = "with those that only one side has, or that were edited"
            yield self.row("all cases", comparison.overall, Unit.RATE, remark, nested=True)

    def confusions(self) -> Iterator[Row]:
        for figure in self.subject.shown(self.comparison.confusions[: None if self.whole else _MOST_CONFUSIONS]):
            yield self.row(figure.name, figure, Unit.CASES)

    def ratcheted(self, shown: Collection[str]) -> Iterator[Row]:
        """The figures of the gates with `ratchet: true`, unless a row with one of these labels has them."""
        for move in self.subject.shown(self.comparison.moves):
            if (move.worse or move.moved) and not (move.name == move.metric.name and move.metric.label in shown):
                values = [shown_value(move.metric, measure.value) for measure in (move.before, move.now)]
                yield Row(move.name, [*map(Cell, values), Cell("worse" if move.worse else "")])

    def latency(self) -> Iterator[Row]:
        comparison = self.comparison
        before, now = (
            side.results for side in (comparison.shared if comparison.paired else (comparison.before, comparison.now))
        )
        if now.latencies:
            times = [Cell(latency(results) or "not stored") for results in (before, now)]
            yield Row("latency p50 / p95", [*times, Cell(kind_of_timings(before, now))])


def _shown(measure: Measure | None, unit: Unit, nested: bool) -> str:
    if measure is None:
        return "not stored"
    if unit is Unit.CASES:
        return number(measure.hits)
    return fraction(measure) if nested else f"{fraction(measure)}  {percent(measure.value)}"
