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
    """A terminal gets one line that is rewritten. A log of CI gets a new line, and less often."""
    total = f" of {len(items)}" if isinstance(items, Sized) else ""
    end, pause = "\n", 10.0
    show_at = time.monotonic() + pause
    if sys.stderr.isatty():
        end, pause, show_at = "\r", 0.2, 0
    done = 0
    for item in items:
        if time.monotonic() > show_at:
            print(f"{doing}: {done}{total}", end=end, file=sys.stderr, flush=True)
            show_at = time.monotonic() + pause
        yield item
        done += 1
    print(f"{doing}: {done}{total}", file=sys.stderr, flush=True)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)
