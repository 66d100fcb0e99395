"""What a report is made of. These hold users' text as it is: each format escapes it in its own way."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ..core.checks import Hint
from ..core.english import counted
from ..ratchet.status import Status

Tone = Literal["bad", "warning", "good", "plain"]


class CaseRef(NamedTuple):
    """One of the cases that a figure or a sentence counts."""

    suite: Path
    router: str
    """Empty if it is about the case alone, as a leak is."""
    id: str


def count_cases(cases: Iterable[CaseRef]) -> int:
    """Each once, however many routers it is named for. That is the number of its rows on the page."""
    return len({(case.suite, case.id) for case in cases})


class Notice(NamedTuple):
    text: str
    tone: Tone = "plain"
    command: str = ""
    """What the text tells the user to run."""
    cases: Sequence[CaseRef] = ()
    """Those that it counts, which the page can list."""
    is_routine: bool = False
    """It is left out where many suites share one table, and the page folds it away."""
    outcome: str = ""
    """Of the test that it is about, such as FAILED. It begins the line."""

    def __str__(self) -> str:
        return str(Hint(f"{self.outcome:<7} {self.text}" if self.outcome else self.text, self.command))


def capped(found: list[Notice], most: int | None) -> list[Notice]:
    if most is None or len(found) <= most + 1:
        return found
    cases = [case for notice in found[most:] for case in notice.cases]
    text = f"and {len(found) - most} more"
    if cases:
        text += f", about {counted(count_cases(cases), 'case')}"
    return [*found[:most], found[most]._replace(text=text, command="", cases=cases)]


class Cell(NamedTuple):
    text: str = ""
    cases: Sequence[CaseRef] = ()
    """Those that it counts, or that count against it."""


class Row(NamedTuple):
    label: str
    cells: Sequence[Cell]
    nested: bool = False
    """It is a part of the row above."""
    better: Literal["higher", "lower"] | None = None


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Row]
    can_split: bool = False
    """Whether its columns may go into several tables, where they do not fit side by side."""


class CaseInWords(NamedTuple):
    ref: CaseRef
    text: str
    expected: str
    before: str
    now: str
    samples: str
    """How sure that is: `failed 4 of 4; passed 3 of 3 before`. Empty if each side has one sample."""
    harm: str | None
    reason: str | None


class CaseList(NamedTuple):
    status: Status
    heading: str
    cases: Sequence[CaseInWords]

    def first(self, most: int | None) -> list[CaseInWords]:
        """A harmful case is never left out."""
        return [case for index, case in enumerate(self.cases) if most is None or index < most or case.harm]


Block = Notice | Table | CaseList
