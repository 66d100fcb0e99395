"""summary.md, for a pull request or a job summary."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby

from ..ratchet.status import Status
from .blocks import Block, CaseList, Notice, Table
from .document import Document
from .formatting import clip
from .headline import headline
from .suite import SuiteReport

_MOST_BYTES = 60_000
"""A comment holds 65,536 characters, and a job summary 1 MiB. This leaves room for a workflow's own lines."""

_MOST_TABLE_BYTES = 8000
"""For each table, so that a long one leaves room for the rest."""
_MOST_COLUMNS = 8
_MOST_LINES = 25
_MOST_CASES = {Status.TOLERATED: 10, Status.BETTER: 5}
_MOST_ROWS = 30
_CUT = "Some of this summary did not fit. `report.html` has all of it."


def render_markdown(document: Document) -> str:
    return "\n\n".join(_fitted(filter(None, _parts(document)))) + "\n"


def _parts(document: Document) -> Iterator[str]:
    top, changes = headline(document), document.changes
    yield f"### routecontract: {top.text.lower()}"
    if top.counts or top.failures:
        yield f"{', '.join(count.text for count in (*top.counts, *top.failures))}."
    yield _diff([Notice(problem, "bad") for problem in document.problems])

    in_full = document.changes_in_full
    for change in in_full:
        yield from _rendered([change.heading, *change.blocks], len(in_full))
    yield _diff([change.heading for change in changes if change not in in_full])
    if document.base:
        hints = [Notice(hint.text, command=hint.command) for hint in document.base.hints]
        yield _diff([*document.base.failures, *hints, *document.base.notices])

    suites = document.changes_first
    if suites and (document.base or changes):
        yield "#### This run"
    for suite in suites:
        yield f"**{_title(suite)}**: {suite.subtitle}\n\n{_diff([*suite.failures, *suite.notices])}".rstrip()
    for suite in filter(document.needs_table, suites):
        table = _figures(suite.table)
        # Only between blank lines is the title read as Markdown, and so as code.
        folded = f"<details><summary>\n\n{_title(suite)}\n\n</summary>\n\n{table}\n\n</details>"
        yield folded if len(suites) > 1 else table


def _fitted(blocks: Iterable[str]) -> Iterable[str]:
    """Whole blocks, so that no fence or table is left open."""
    room = _MOST_BYTES - len(_CUT) - 1
    for block in blocks:
        room -= len(block.encode()) + 2
        if room < 0:
            yield _CUT
            return
        yield block


def _title(suite: SuiteReport) -> str:
    return _code(clip(suite.title, 120))


def _rendered(blocks: Iterable[Block], sharing: int) -> Iterator[str]:
    """`sharing` is the number of changes that share the room for rows."""
    for _, same in groupby(blocks, type):
        group = list(same)
        yield _diff([block for block in group if isinstance(block, Notice)])
        for block in group:
            if isinstance(block, Table):
                yield _figures(block)
            elif isinstance(block, CaseList):
                yield from _cases(block, math.ceil(_MOST_CASES.get(block.status, _MOST_ROWS) / sharing))


def _figures(table: Table) -> str:
    columns = table.columns[:_MOST_COLUMNS]
    lines = [_row(["", *map(_cell, columns)]), _row(["---"] * (len(columns) + 1))]
    for row in table.rows:
        cells = [_cell(cell.text) for cell in row.cells[:_MOST_COLUMNS]]
        lines.append(_row(["&emsp;" * row.nested + _cell(row.label), *cells]))
    return "\n".join([*_that_fit(lines), _how_many(len(columns), len(table.columns), "columns")]).rstrip()


def _cases(block: CaseList, most: int) -> Iterator[str]:
    cases = block.first(most)
    # The reasons stand above the table.
    is_mixed = len({case.reason is None for case in block.cases}) > 1
    columns = {
        "case": [case.ref.id for case in cases],
        "input": [case.text for case in cases],
        "expected": [case.expected for case in cases],
        "before": [case.before for case in cases],
        "now": [case.now for case in cases],
        "samples": [case.samples for case in cases],
        "accepted": ["yes" if case.reason else "no" for case in cases if is_mixed],
    }
    columns = {name: texts for name, texts in columns.items() if any(texts)}
    lines = [_row(columns), _row(["---"] * len(columns))]
    lines = _that_fit([*lines, *(_row(map(_cell, texts)) for texts in zip(*columns.values(), strict=True))])
    shown = len(lines) - 2
    yield "\n".join([f"**{block.heading}**", "", *lines])

    harmful = [case.ref.id for case in cases[shown:] if case.harm]
    if harmful:
        yield f"These are harmful too: {_code(clip(', '.join(harmful), 2 * _MOST_TABLE_BYTES))}"
    yield _how_many(shown, len(block.cases), "rows").strip()


def _that_fit(lines: Sequence[str]) -> list[str]:
    sizes = accumulate(len(line.encode()) for line in lines)
    return [line for line, size in zip(lines, sizes, strict=True) if size <= _MOST_TABLE_BYTES]


def _how_many(shown: int, total: int, what: str) -> str:
    return "" if shown == total else f"\nThese are {shown} of {total} {what}. `summary.json` has them all."


# Markdown in which users' text stays text

_SIGNS = {"bad": "-", "warning": "!", "good": "+", "plain": " "}
# Words and figures, which mean nothing to Markdown. A long hexadecimal word would be linked as a commit.
_INERT = re.compile(r"(?!.*[0-9a-fA-F]{7})(?:[^\W_]|[ /%(),;–×→]|[.<>](?=\d)|(?<=p )[=<](?= 0))*")


def _diff(found: Sequence[Notice]) -> str:
    """A `diff` fence, whose signs GitHub colours."""
    if not found:
        return ""
    lines = [f"{_SIGNS[notice.tone]} {clip(str(notice), 600)}" for notice in found[:_MOST_LINES]]
    if len(found) > len(lines):
        lines.append(f"  and {len(found) - len(lines)} more lines")
    body = "\n".join(lines)
    fence = _backticks(body, least=3)
    return f"{fence}diff\n{body}\n{fence}"


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(text: str) -> str:
    text = clip(text, 120)
    if _INERT.fullmatch(text):
        return text
    return _code(text).replace("|", r"\|")


def _code(text: str) -> str:
    ticks = _backticks(text, least=1)
    space = " " if "`" in text else ""
    return f"{ticks}{space}{text}{space}{ticks}"


def _backticks(text: str, least: int) -> str:
    """A run that is longer than any in the text, which therefore cannot close it."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
