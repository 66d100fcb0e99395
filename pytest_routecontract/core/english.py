"""Small pieces of wording that messages share."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"{number} {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{number} {noun}{ending}"


def listing(names: Iterable[str], most: int = 12) -> str:
    """The first of the names, and how many more there are."""
    names = list(names)
    shown = ", ".join(names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most} more"
    return shown


def few(names: Iterable[str]) -> str:
    return listing(names, 3)


def with_and(items: Sequence[str]) -> str:
    """`a, b and c`."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def how_it_went(ok: bool, result: object) -> str:
    """What follows an action of an episode. It is empty for one that simply succeeded."""
    word = "ok" if ok else "failed"
    if result is not None:
        return f" → {word} {as_json(result)}"
    return "" if ok else f" → {word}"


# An answer with its wrong parts marked


class Piece(NamedTuple):
    text: str
    wrong: bool = False


def marked(text: str, words: Sequence[str]) -> list[Piece]:
    """The text in pieces, of which those among the words are wrong."""
    if not words:
        return [Piece(text)]
    wrong: set[int] = set()
    for word in words:
        # As a word of its own if it stands so, or «ты» would be marked in «цветы» too.
        found = list(re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", text)) or re.finditer(re.escape(word), text)
        wrong |= {index for match in found for index in range(*match.span())}
    runs = groupby(range(len(text)), wrong.__contains__)
    return [Piece("".join(text[index] for index in run), is_wrong) for is_wrong, run in runs]


def joined(between: str, parts: Iterable[Iterable[Piece]]) -> list[Piece]:
    pieces = []
    for part in parts:
        pieces += [Piece(between), *part]
    return pieces[1:]


def quoted(word: str) -> str:
    """shlex would quote any letter outside ASCII, in a way that cmd.exe does not understand."""
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return shlex.quote(word)
