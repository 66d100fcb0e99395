"""report.html: one file that needs nothing else."""

import base64
import hashlib
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..core.answers import Decision
from ..core.cases import FACETS
from ..core.checks import GateResult
from ..core.english import counted
from ..core.metrics import Measure, Metric, Unit, percentile
from ..ratchet.account import Direction
from ..ratchet.statistics import expected_calibration_error, reliability, wilson
from .account import HEADINGS, CaseInWords, cases_in_words, count_of, heading, sentences, worst_and_rest
from .base import base_notices
from .case_rows import WORST_FIRST, Links, address, case_rows
from .formatting import clip, duration, printable, share
from .headline import changes_first, headline
from .notices import Notice, compared, notices, subtitle
from .table import Row, rows
from .view import AccountView, CaseRef, RouterView, SuiteView, View

_MOST_ACCOUNTS = 3
_MOST_MOVED = 6
_MOST_NOTICES = 5
_MOST_SLICES = 200
_SCRIPTS = ("dom.js", "state.js", "cases.js", "matrix.js", "page.js")


def render_html(view: View) -> Iterator[str]:
    """In pieces, so that a large page is not in memory several times over."""
    links = Links(view)
    accounts_in_full, other_accounts = worst_and_rest(view.accounts, _MOST_ACCOUNTS)
    page = _environment().get_template("page.html")
    return page.generate(
        headline=headline(view),
        problems=view.problems,
        accounts_in_full=accounts_in_full,
        other_accounts=other_accounts,
        base=list(base_notices(view, _MOST_NOTICES)),
        links=links,
        sections=[Section(suite, links) for suite in changes_first(view)],
    )


@cache
def _environment() -> Environment:
    loader = PackageLoader(__package__, "templates")
    environment = Environment(
        loader=loader,
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters.update(clip=clip, printable=printable, unbroken=_unbroken)
    words = (compared, counted, heading, sentences, share, subtitle)
    for function in (*words, calibration_plot, case_rows, latency_plot, moved_cases, wilson):
        environment.globals[function.__name__] = function

    style = Markup(loader.get_source(environment, "page.css")[0])
    script = Markup("\n".join(loader.get_source(environment, name)[0] for name in _SCRIPTS))
    environment.globals.update(
        style=style,
        script=script,
        style_hash=_sha256(style),
        script_hash=_sha256(script),
        statuses=WORST_FIRST,
        most_notices=_MOST_NOTICES,
        most_slices=_MOST_SLICES,
    )
    return environment


def _printable(value: object) -> object:
    """Escaping leaves control characters as they are, so each value that a template prints passes through here."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value)
    return value


# Such as `61% (50–70)`, `0.593 (54 of 91)`, `2 of 7` and `219 / 333 µs`.
_VALUE = re.compile(r"(\b\d[\d.]{0,12}(?:%? \([\d.]+(?:–| of )\d+\)| of \d+|(?: / [\d.]+){0,2} [µm]?s\b))")


def _unbroken(text: str) -> Markup:
    """The text, marked so that a line cannot end inside a value."""
    html = Markup()
    for index, part in enumerate(_VALUE.split(printable(text))):
        html += Markup('<span class="value">{}</span>').format(part) if index % 2 else part
    return html


def _sha256(source: str) -> str:
    """The name by which a Content-Security-Policy allows an inline style or script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


# The account of a change


class Moved(NamedTuple):
    """The cases of an account that moved one way."""

    heading: str
    how_many: str
    link: str | None
    is_open: bool
    cases: Sequence[CaseInWords]
    rest: int
    """How many are left out."""
    link_to_rest: str | None


def moved_cases(view: AccountView, links: Links) -> Iterator[Moved]:
    for direction in Direction:
        moved = view.account.having(direction)
        if not moved:
            continue
        title = f"{view.router}: {direction.value}"
        refs = view.refs(case.id for case in moved)
        cases, rest = cases_in_words(view, direction, _MOST_MOVED)
        shown = {case.ref for case in cases}
        yield Moved(
            heading=HEADINGS[direction],
            how_many=count_of(view, moved),
            link=links.to(title, refs),
            is_open=direction is not Direction.BETTER,
            cases=cases,
            rest=rest,
            link_to_rest=links.to(f"{title}, the other {rest}", [ref for ref in refs if ref not in shown]),
        )


# A suite's section


class Rate(NamedTuple):
    label: str
    measures: Sequence[Measure | None]
    """One for each router."""
    title: str
    """The label, as it reads outside its table."""
    filters: Mapping[str, str] | None = None
    """If it is a slice's, they list all the cases of the slice."""

    @property
    def lowest(self) -> float:
        return min(measure.value for measure in self.measures if measure)


class Section:
    """What the templates need of one suite."""

    def __init__(self, view: SuiteView, links: Links) -> None:
        self.view, self.links = view, links
        self.routers = [router.name for router in view.answered]
        self.lists_cases = view.title in links.by_suite
        self.address = address([("suite", view.title)])

    def link(self, title: str, router: str, ids: Iterable[str]) -> str | None:
        if len(self.routers) > 1:
            title = f"{router}: {title}"
        return self.links.to(title, [CaseRef(self.view.suite.path, router, case_id) for case_id in ids])

    def rate_link(self, rate: Rate, router: str, measure: Measure) -> str | None:
        return self.link(f"counts against {rate.title} {share(measure)}", router, measure.cases)

    def cell_link(self, row: Row, column: int) -> str | None:
        router = self.routers[column]
        if row.metric and row.metric.unit is Unit.MILLISECONDS:
            return self.filtered({"router": router, "highest": "latency"})
        if not row.cases:
            return None
        title = f"{row.label} {row.cells[column]}"
        is_rate = row.nested if row.metric is None else row.metric.better == "higher"
        return self.link(f"counts against {title}" if is_rate else title, router, row.cases[column])

    def gate_link(self, result: GateResult) -> str | None:
        gate = result.gate
        if gate is None:
            return self.link(result.summary, result.router, result.cases)
        is_timed = any(one.name == gate.metric and one.unit is Unit.MILLISECONDS for one in self.view.metrics)
        if is_timed and not result.cases and result.status != "skipped":
            return self.filtered({"router": result.router, **dict(gate.filters), "highest": "latency"})
        return self.link(f"{result.rule}: {result.summary}", result.router, result.cases)

    def filtered(self, filters: Mapping[str, str]) -> str | None:
        """The address of the list with these filters. It is for a link that is no count."""
        if not self.lists_cases:
            return None
        return address([("suite", self.view.title), *filters.items()])

    def notices(self) -> list[Notice]:
        """Without the gates, which have a table of their own."""
        return notices(self.view, _MOST_NOTICES, of_gates=False)

    def gates(self, *statuses: str) -> list[GateResult]:
        """Without the skips of a router that never ran, which one notice covers."""
        told = [gate for gate in self.view.gates if gate.status != "skipped" or gate.router in self.routers]
        return [gate for status in statuses for gate in told if gate.status == status]

    def figures(self) -> list[Row]:
        return rows(self.view, moves=False)

    def rates(self) -> list[Rate]:
        return self._rates(metric for metric in self.view.metrics if not metric.check and not metric.nested)

    def checks(self) -> list[Rate]:
        """The most failed first. A rate would not do: fallbacks lower those of all checks."""

        def failures(rate: Rate) -> float:
            counts = [router.metrics.get(rate.label) for router in self.view.answered]
            return sum(count.hits for count in counts if count)

        rates = self._rates(metric for metric in self.view.metrics if metric.check)
        return sorted(rates, key=failures, reverse=True)

    def _rates(self, metrics: Iterable[Metric]) -> list[Rate]:
        rates = []
        for metric in metrics:
            measures = [router.metrics.get(metric.name) for router in self.view.answered]
            if metric.unit is Unit.RATE and any(measures):
                rates.append(Rate(metric.label, measures, metric.label))
        return rates

    def slices(self) -> Iterator[tuple[str, list[Rate]]]:
        """For each facet, the weakest first."""
        for facet in FACETS:
            by_router = [router.headline_by(facet) for router in self.view.answered]
            rates = _weakest_first(by_router, facet)
            if rates:
                yield facet, [rate._replace(filters={facet: rate.label}) for rate in rates]

    def precision(self) -> list[Rate]:
        """Of each label or tool that was answered."""
        return _weakest_first([router.precision for router in self.view.answered], "precision of")


def _weakest_first(by_router: Sequence[Mapping[str, Measure]], what: str) -> list[Rate]:
    rates = []
    for label in sorted(set().union(*by_router)):
        rates.append(Rate(label, [measures.get(label) for measures in by_router], f"{what} {label}"))
    return sorted(rates, key=lambda rate: rate.lowest)


# Plots. Their coordinates are percentages of the width and the height, from the top left.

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


def latency_plot(routers: Sequence[RouterView]) -> Plot | None:
    """The share of calls that were done within each time."""
    timed = [router for router in routers if router.latencies]
    if not timed:
        return None
    low = math.floor(min(_decade(router.latencies[0]) for router in timed))
    high = max(low + 1, math.ceil(max(_decade(router.latencies[-1]) for router in timed)))

    def place(milliseconds: float) -> float:
        return round((_decade(milliseconds) - low) / (high - low) * 100, 2)

    series = []
    for router in timed:
        times = router.latencies
        steps = [Point(place(times[0]), 100)]
        for rank in range(1, 101):
            x = place(percentile(times, rank))
            steps += [Point(x, 101 - rank), Point(x, 100 - rank)]
        caption = f"p50 {duration(percentile(times, 50))}, p95 {duration(percentile(times, 95))}"
        caption += f" in {counted(len(times), 'call')}"
        if router.contended:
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


def calibration_plot(routers: Sequence[RouterView]) -> Plot | None:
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


def _claims(router: RouterView) -> Iterator[tuple[float, bool]]:
    """A refusal claims no label, and a confidence outside 0 to 1 is no probability."""
    for case in router.written:
        for sample in case.samples:
            answer = None if sample.verdict.errored else sample.replies[0].answer
            if not isinstance(answer, Decision) or answer.refused or answer.confidence is None:
                continue
            if 0 <= answer.confidence <= 1:
                yield answer.confidence, "intent" not in sample.verdict.failed
