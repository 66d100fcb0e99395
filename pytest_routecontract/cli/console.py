"""Printing findings from the command."""

import shutil
import sys
from collections.abc import Iterable

from ..report.findings import Finding
from ..report.text import encodable


def width() -> int:
    return max(shutil.get_terminal_size().columns, 40)


def show(lines: Iterable[Finding]) -> None:
    for line in lines:
        print(encodable(line.text, sys.stdout.encoding))
