"""The summary on the terminal. Colour only repeats what the words say."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ..ratchet.status import Status
from .blocks import Block, CaseInWords, CaseList, Notice, Table, Tone
from .change import Change
from .document import Document
from .formatting import clip, printable
from .overview import overview
from .suite import SuiteReport

_MOST = 3
_MOST_CASES = {Status.WORSE: 5, Status.BETTER: 0}
_GAP = 3
_WIDEST_LABEL = 36


def summary(document: Document, *, width: int, verbose: bool) -> Iterator[Notice]:
    """Lines that are safe to print."""
    parts = [list(rendered(part, width, verbose)) for part in _parts(document, verbose)]
    for index, lines in enumerate(filter(None, parts)):
        if index:
            yield Notice("")
        yield from lines
    yield from wrapped([Notice(problem, "bad") for problem in document.problems], width)


def _parts(document: Document, verbose: bool) -> Iterator[Iterable[Block]]:
    in_full = document.changes if verbose else document.changes_in_full
    yield from map(blocks_of, in_full)
    yield [change.heading for change in document.changes if change not in in_full]

    routine = []
    if len(document.suites) > _MOST and not verbose:
        routine = [suite for suite in document.suites if not suite.fails and not suite.leaks]
        yield overview(routine) if routine else ()
    for suite in document.suites:
        if suite not in routine:
            yield _suite(suite, with_table=bool(suite.answered) if verbose else document.needs_table(suite))
    if document.base:
        yield [*document.base.notices, *document.base.failures]


def blocks_of(change: Change) -> Iterator[Block]:
    yield change.heading
    for block in change.blocks:
        yield block._replace(text=f"  {block.text}") if isinstance(block, Notice) else block


def _suite(suite: SuiteReport, *, with_table: bool) -> Iterator[Block]:
    yield Notice(f"{suite.title}   {suite.subtitle}")
    if with_table:
        yield suite.table
    yield from (*suite.failures, *suite.notices)


def rendered(blocks: Iterable[Block], width: int, verbose: bool) -> Iterator[Notice]:
    """A blank line parts a table from what stands around it."""
    last: Block | None = None
    for block in blocks:
        if last is not None and (isinstance(block, Table) or isinstance(last, Table)):
            yield Notice("")
        if isinstance(block, Table):
            yield from map(Notice, _table(block, width))
        elif isinstance(block, CaseList):
            yield from _cases(block, width, verbose)
        else:
            yield from wrapped([block], width, None if verbose or block.tone != "bad" else 4)
        last = block


def wrapped(found: Sequence[Notice], width: int, most_lines: int | None = None) -> Iterator[Notice]:
    for notice in found:
        lines = _wrap(str(notice), width, most_lines)
        if notice.command and len(lines) > 1:  # a command stays on one line, to be copied
            lines = [*_wrap(f"{notice.text}:", width, most_lines), f"    {printable(notice.command)}"]
        yield from (Notice(line, notice.tone) for line in lines)


def _wrap(text: str, width: int, most_lines: int | None, indent: int = 4) -> list[str]:
    return textwrap.wrap(
        printable(text),
        width,
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
        max_lines=most_lines,
        placeholder=" …",
    )


def _cases(block: CaseList, width: int, verbose: bool) -> Iterator[Notice]:
    cases = block.first(None if verbose else _MOST_CASES.get(block.status, _MOST))
    if not cases:
        return
    yield from wrapped([Notice(f"  {block.heading}:")], width)
    for case in cases:
        yield from _case(case, "good" if block.status is Status.BETTER else "warning", width, None if verbose else 4)
    if len(cases) < len(block.cases):
        yield Notice(f"    and {len(block.cases) - len(cases)} more. To list them all, add -v")


def _case(case: CaseInWords, tone: Tone, width: int, most_lines: int | None) -> Iterator[Notice]:
    name = f"    {clip(case.ref.id, 40)}"
    text = f'  "{clip(case.text, max(width - len(name) - 4, 30))}"' if case.text else ""
    yield Notice(name + text, "bad" if case.harm else tone)
    facts = {"Expected": case.expected, "Before:": case.before, "Now:": case.now, "It": case.samples}
    sentences = [f"{start} {clip(fact, 200)}." for start, fact in facts.items() if fact]
    yield from map(Notice, _wrap(f"      {' '.join(sentences)}", width, most_lines, indent=6))


def _table(table: Table, width: int) -> Iterator[str]:
    """As many routers side by side as fit, and then the rest in the same way."""
    labels = ["", *("  " * row.nested + _label(row.label) for row in table.rows)]
    label_width = max(map(len, labels))
    room = width - label_width
    lines = [table.columns, *([cell.text for cell in row.cells] for row in table.rows)]
    texts = [[clip(text, max(room - _GAP, _WIDEST_LABEL)) for text in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]

    groups = _side_by_side(widths, room) if table.can_split else [list(range(len(widths)))]
    for index, group in enumerate(groups):
        if index:
            yield ""
        for label, line in zip(labels, texts, strict=True):
            if any(line[column] for column in group):
                cells = [line[column].ljust(widths[column]) for column in group]
                yield (" " * _GAP).join([label.ljust(label_width), *cells]).rstrip()


def _side_by_side(widths: Sequence[int], room: int) -> list[list[int]]:
    """The columns, in groups that each fit the room."""
    groups: list[list[int]] = [[]]
    used = 0
    for column, width in enumerate(widths):
        if groups[-1] and used + width + _GAP > room:
            groups.append([])
            used = 0
        groups[-1].append(column)
        used += width + _GAP
    return groups


def _label(text: str) -> str:
    """Both labels of a confusion stay in view."""
    parts = text.split(" → ") if len(text) > _WIDEST_LABEL else [text]
    return " → ".join(clip(part, _WIDEST_LABEL // len(parts)) for part in parts)
