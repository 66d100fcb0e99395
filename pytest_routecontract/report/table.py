"""A suite's figures as rows, with a cell for each router."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, zip_longest

from ..core.cases import FACETS, Facet
from ..core.metrics import Measure, Metric, Unit, measure_all
from ..core.observations import Requests
from ..ratchet.measures import by_slice, confusions
from ..ratchet.run import ScoredRun
from ..ratchet.status import Status
from .blocks import Cell, Row, Table
from .cost import Cost, Stage, cost, stages
from .formatting import clip, duration, fraction, kind_of_timings, latency, number, percent, share, shown
from .subject import Subject

_FEW_SLICES = 4
_FEW_CONFUSIONS = 2
_MANY_CONFUSIONS = 10


class Figures:
    """Those of one router's run, each worked out once."""

    def __init__(self, run: ScoredRun, leaked: Sequence[str]) -> None:
        self.run, self.name, self.side, self._leaked = run, run.router, run.side, set(leaked)

    @cached_property
    def metrics(self) -> Mapping[str, Measure]:
        return measure_all(self.run.suite.metrics.values(), self.side.results)

    @cached_property
    def without_leaks(self) -> Mapping[str, Measure] | None:
        if not self._leaked:
            return None
        held_out = [case_id for case_id in self.side.written if case_id not in self._leaked]
        return measure_all(self.run.suite.metrics.values(), self.side.results_on(held_out))

    @cached_property
    def confusions(self) -> Mapping[tuple[str, str], Measure]:
        return confusions(self.side)

    @cached_property
    def stages(self) -> Mapping[str, Stage]:
        return stages(self.side)

    @cached_property
    def requests(self) -> Requests:
        samples = (one.sample for case in self.side.samples.values() for one in case)
        return Requests.total(sample.requests for sample in samples if sample.requests)

    @cached_property
    def cost(self) -> Cost | None:
        return cost(self.side)


def figures_table(subject: Subject, routers: Sequence[Figures], *, whole: bool) -> Table:
    """A number of rows that does not grow with the suite, unless `whole` asks for every slice and metric."""
    rows = _Rows(subject, routers, whole)
    every = [*rows.metrics(), *rows.of_the_run(), *rows.stages(), *rows.costs(), *rows.confusions()]
    filled = [row for row in every if any(cell.text for cell in row.cells)]
    return Table([router.name for router in routers], filled, can_split=True)


def slice_tables(subject: Subject, routers: Sequence[Figures]) -> Iterator[tuple[str, Table]]:
    """Each with its title, and with the weakest slices first. Only the page has room for them."""
    rows, headline = _Rows(subject, routers, whole=True), subject.suite.headline
    rates: dict[str, Sequence[Mapping[str, Measure]]] = {
        f"{headline.label} by {facet}": [by_slice(router.side, facet, headline) for router in routers]
        for facet in FACETS
    }
    rates["precision by label or tool"] = [router.side.by_label("precision") for router in routers]
    for title, by_router in rates.items():
        found = [rows.slice("", value, by_router) for value in _weakest_first(by_router)]
        if found:
            yield title, Table([router.name for router in routers], found)


def _weakest_first(by_router: Sequence[Mapping[str, Measure]]) -> list[str]:
    values = sorted(set().union(*by_router))
    return sorted(values, key=lambda value: min(measures[value].value for measures in by_router if value in measures))


_Shown = tuple[str, Iterable[str]]
"""A cell's text, and the ids of its cases."""


class _Rows:
    def __init__(self, subject: Subject, routers: Sequence[Figures], whole: bool) -> None:
        self.subject, self.suite, self.routers, self.whole = subject, subject.suite, routers, whole

    def row(self, label: str, cells: Iterable[_Shown | None], *, nested: bool = False) -> Row:
        shown_cells = []
        for router, cell in zip(self.routers, cells, strict=True):
            shown_cells.append(Cell(cell[0], self.subject.refs(router.name, cell[1])) if cell else Cell())
        return Row(label, shown_cells, nested)

    def metrics(self) -> Iterator[Row]:
        for index, metric in enumerate(self.suite.metrics.values()):
            rows = []
            if self._shows(metric):
                measures = [router.metrics.get(metric.name) for router in self.routers]
                rows.append(self.row(metric.label, [_measured(metric, one) for one in measures], nested=metric.nested))
                rows += self._parts_of(metric)
            if index == 0 and self.routers[0].without_leaks:
                measures = [(router.without_leaks or {}).get(metric.name) for router in self.routers]
                cells = [_measured(metric, one) or ("no case is left", ()) for one in measures]
                rows.append(self.row("without leaks", cells, nested=True))
            yield from (row._replace(better=metric.better) for row in rows)

    def _shows(self, metric: Metric) -> bool:
        known = [router.metrics for router in self.routers if metric.name in router.metrics]
        return (self.whole and metric.verbose) or any(metric.shown(one[metric.name], one) for one in known)

    def _parts_of(self, metric: Metric) -> Iterator[Row]:
        facets: Sequence[Facet] = ()
        if metric is self.suite.headline:
            facets = [facet for facet in FACETS if facet != "variant"] if self.whole else ["lang", "band"]
        elif metric.reads_variants and not metric.variant:
            facets = ["variant"]
        for facet in self.subject.shown(facets):
            prefix = "" if facet == "variant" else f"{facet} "
            yield from self._few(prefix, [by_slice(router.side, facet, metric) for router in self.routers])
        if metric.by_label and metric.unit is Unit.RATE and self.subject.is_open:
            yield from self._few("", [router.side.by_label(metric.name) for router in self.routers])

    def _few(self, prefix: str, by_router: Sequence[Mapping[str, Measure]]) -> Iterator[Row]:
        values = sorted(set().union(*by_router))
        if not self.whole and len(values) > _FEW_SLICES:
            values = _weakest_first(by_router)[:_FEW_SLICES]
        for value in values:
            yield self.slice(prefix, value, by_router)._replace(nested=True)

    def slice(self, prefix: str, value: str, by_router: Sequence[Mapping[str, Measure]]) -> Row:
        show = share if self.whole else fraction
        found = [measures.get(value) for measures in by_router]
        return self.row(prefix + value, [one and (show(one), one.cases) for one in found])

    def of_the_run(self) -> Iterator[Row]:
        misses = [[case.id for case in router.run.comparison.having(Status.KNOWN_MISS)] for router in self.routers]
        if any(misses):
            yield self.row("known misses", [(str(len(ids)), ids) for ids in misses])._replace(better="lower")
        results = [router.side.results for router in self.routers]
        yield self.row("p50 / p95 / max", [(latency(one, (50, 95, 100)), ()) for one in results])
        yield self.row("timings", [(kind_of_timings(one), ()) for one in results], nested=True)

    def stages(self) -> Iterator[Row]:
        for name in dict.fromkeys(name for router in self.routers for name in router.stages):
            found = [router.stages.get(name) for router in self.routers]
            yield self.row(f"stage {name}", [stage and (_stage(stage), stage.cases) for stage in found])

    def costs(self) -> Iterator[Row]:
        def row(label: str, figure: str, show: Callable[[float], str]) -> Row:
            return self.row(label, [one.cost and (_spent(one.cost, figure, show), ()) for one in self.routers])

        yield row("calls a case", "calls", lambda calls: f"{calls:.3g}")
        yield row("tokens in", "input_tokens", _tokens)
        if any(router.cost and router.cost.cached_share is not None for router in self.routers):
            yield row("cached", "cached_share", percent)._replace(nested=True)
        yield row("tokens out", "output_tokens", _tokens)
        if self.suite.spec.prices:
            yield row("cost of 1,000 cases", "per_1000_turns", _money)
            yield row("cost of 1,000 right", "per_1000_right", _money)

    def confusions(self) -> Iterator[Row]:
        most = _MANY_CONFUSIONS if self.whole else _FEW_CONFUSIONS
        columns = [self.subject.shown(islice(router.confusions.items(), most)) for router in self.routers]
        for rank, found in enumerate(zip_longest(*columns)):
            yield self.row("" if rank else "most confused", [one and _confusion(*one) for one in found])


def _measured(metric: Metric, measure: Measure | None) -> _Shown | None:
    return (shown(metric, measure), measure.cases) if measure and measure.of else None


def _stage(stage: Stage) -> str:
    """Its share of the answers, how many of those were right, and its median latency."""
    parts = [percent(stage.answered / stage.of)]
    if stage.answered:
        parts.append(f"{stage.right}/{stage.answered} right")
    if stage.p50_ms is not None:
        parts.append(duration(stage.p50_ms))
    return ", ".join(parts)


def _confusion(pair: tuple[str, str], count: Measure) -> _Shown:
    return f"{clip(pair[0], 14)} → {clip(pair[1], 14)} ×{number(count.hits)}", count.cases


def _spent(spent: Cost, figure: str, show: Callable[[float], str]) -> str:
    value = getattr(spent, figure)
    if value is None:
        return "unknown"
    return f"at most {show(value)}" if spent.at_most and show is _money else show(value)


def _tokens(tokens: float) -> str:
    return f"{number(tokens)} a case"


def _money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 1 else f"{amount:.3g}"
