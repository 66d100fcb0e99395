"""Many suites in which nothing failed, as one table."""

from collections.abc import Iterator, Sequence

from ..core.english import counted
from ..core.observations import Requests
from ..ratchet.hints import UPDATE
from .blocks import Block, Cell, Notice, Row, Table, capped
from .formatting import fraction, latency, number, percent
from .notices import no_passing_case, requests_in_words
from .suite import SuiteReport
from .table import Figures

_COUNTS = {"destructive": "destructive", "missed_clarify": "missed clarify", "fallbacks": "fallbacks"}
_MOST_NOTICES = 4


def overview(suites: Sequence[SuiteReport]) -> Iterator[Block]:
    routers = [router for suite in suites for router in suite.answered]
    columns = ["right", "", *_COUNTS.values(), "held out", "p95"]
    rows = [_row(suite, router) for suite in suites for router in suite.answered]
    used = [index for index in range(len(columns)) if any(row.cells[index].text for row in rows)]
    rows = [row._replace(cells=[row.cells[index] for index in used]) for row in rows]
    yield Table([columns[index] for index in used], rows)

    held = sum(gate.status == "passed" for suite in suites for gate in suite.gates if gate.rule)
    gates = f" {counted(held, 'gate')} held." if held else ""
    yield Notice(f"No failure in {counted(len(suites), 'suite')}.{gates} For each suite's own table, add -v", "good")
    untested = sum(len(router.run.comparison.unguarded) for router in routers)
    if untested:
        yield Notice(no_passing_case(untested))
    requests = Requests.total(router.requests for router in routers)
    if requests.sent or requests.replayed:
        yield Notice(requests_in_words(requests) + ", with their recorded latency" * bool(requests.replayed))

    named = [(suite.title, notice) for suite in suites for notice in suite.notices if not notice.is_routine]
    notices = [notice._replace(text=f"{title}: {notice.text.strip()}") for title, notice in named]
    yield from capped(sorted(notices, key=lambda notice: notice.tone != "warning"), _MOST_NOTICES)
    if sum(UPDATE in notice.command for notice in notices) > _MOST_NOTICES:
        yield Notice(f"To record them all, run the same command with {UPDATE}")


def _row(suite: SuiteReport, router: Figures) -> Row:
    right = router.metrics.get(suite.suite.headline_name)
    cells = [fraction(right), percent(right.value)] if right else ["", ""]
    for name in _COUNTS:
        count = router.metrics.get(name)
        is_listed = count and count.of and (count.hits or suite.suite.metrics[name].shown(count, router.metrics))
        cells.append(number(count.hits) if count and is_listed else "")
    cells += ["yes" if suite.heldout else "", latency(router.side.results, [95])]
    label = f"{suite.title} {router.name}" if len(suite.routers) > 1 else suite.title
    return Row(label, list(map(Cell, cells)))
