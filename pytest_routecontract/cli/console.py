"""What the verbs share: printing lines, tables and progress, and reading a count."""

import argparse
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import TypeVar

from ..report.blocks import Notice
from ..report.formatting import encodable, printable

_T = TypeVar("_T")

_SECONDS_OF_SILENCE = 3


def width() -> int:
    return max(shutil.get_terminal_size().columns, 40)


def show(lines: Iterable[Notice]) -> None:
    for line in lines:
        print(encodable(line.text, sys.stdout.encoding))


def say(*lines: str) -> None:
    """Each may hold users' text."""
    show(Notice(printable(line)) for line in lines)


def say_blocks(blocks: Iterable[Iterable[str]]) -> None:
    """With a blank line between them."""
    lines: list[str] = []
    for block in blocks:
        lines += ["", *block]
    say(*lines[1:])


def aligned(table: Iterable[Sequence[str]]) -> Iterator[str]:
    rows = list(table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def progress(items: Iterable[_T], doing: str) -> Iterator[_T]:
    """A slow step says now and then how far it is."""
    total = f" of {len(items)}" if isinstance(items, Sized) else ""
    shown_at = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - shown_at > _SECONDS_OF_SILENCE:
            print(f"{doing}: {done}{total}", file=sys.stderr, flush=True)
            shown_at = time.monotonic()
        yield item


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)
