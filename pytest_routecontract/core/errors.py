"""How bad input is reported."""

import difflib
import functools
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from .english import listing, shortened


class Place(NamedTuple):
    """A file, and the line or row in it, counted from 1."""

    file: Path
    line: int | None = None

    def __str__(self) -> str:
        name = relative(self.file, Path.cwd())
        return name if self.line is None else f"{name}:{self.line}"


Where = Callable[..., Place]
"""The place of a key in the suite file: `where("gates", 0, "metric")`."""


class InputError(Exception):
    """A mistake in something that the user gave us. The message has the place, the problem and the remedy."""

    def __init__(self, place: Place | Path, message: str) -> None:
        self.place = place if isinstance(place, Place) else Place(place)
        self.message = message
        super().__init__(f"{self.place}: {message}")


@functools.lru_cache(maxsize=256)
def relative(path: Path, start: Path) -> str:
    """`path` as seen from `start`, with forward slashes."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # on another Windows drive
        return path.as_posix()


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known name that is most like `word`, capitals aside, if any is much like it."""
    names = {name.lower(): name for name in sorted(known)}
    near = difflib.get_close_matches(word.lower(), names, n=1)
    return names[near[0]] if near else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them if none is near."""
    names = sorted(known)
    near = nearest(word, names)
    if near:
        return f"Did you mean {near!r}?"
    if not names:
        return "There are none."
    return f"Choose from: {listing(names)}."


def misspelt(word: str, known: Iterable[str]) -> str | None:
    """The known name that is one slip of a finger from `word`: a letter added, lost, changed or swapped."""
    for name in sorted(known):
        start = len(os.path.commonprefix([word, name]))  # noqa: RUF071, these are no paths
        ours, theirs = word[start:], name[start:]
        if ours[1:] in (theirs, theirs[1:]) or ours == theirs[1:] or ours[1::-1] + ours[2:] == theirs:
            return name
    return None


def private(text: str) -> str:
    """Quote what may be a case's text or id, in the marks that `conceal` looks for."""
    return "“" + shortened(text, 60).replace("”", '"') + "”"


def conceal(message: str) -> str:
    """The message as a sealed suite may give it."""
    return re.sub("“[^”]*”", "(sealed)", message)


class RouterError(Exception):
    """A call that failed for a cause that its message gives in full, so that it is shown with no traceback."""


class OwnCodeError(Exception):
    """An answer cannot be judged, as when a user's check raises. The case is then an error."""


class RunStopped(Exception):
    """The whole run has to end here, as when its budget is spent. The message says why, and what to do."""
