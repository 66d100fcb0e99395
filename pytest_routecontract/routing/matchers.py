"""An expected value as a test of the answered one, and the pairing of values that have no order."""

import json
import operator
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ..core.errors import private, suggest
from ..core.folding import lower_cases
from ..sources.untyped import is_matcher

# 1,000 may be one or a thousand, so it is no number.
_NUMBER = re.compile(r"[+-]?(?![1-9]\d{0,2},\d{3}$)\d+([.,]\d+|(\.\d+)?e[+-]?\d{1,3})?", re.ASCII)
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d[t ])?\d\d:\d\d(:\d\d(\.\d+)?)?(z|[+-]\d\d:\d\d)?", re.ASCII)
_PATH_OR_ID = re.compile(
    r"""
      (^|[\s"'=])(~|\.\.?)?/[^\s/] | \b[A-Za-z]:\\ | ://           # anywhere: /srv, ./a, C:\a, a URL
    | ^(?=\S+$).*[/\\]                                             # as the only word: src/a
    | ^[^\s@]*\.(?!(?i:com|org|net)$)[A-Za-z]\w{0,4}$              # a.txt, but no domain or e-mail address
    | ^(?=[-\w.:]+$).*([A-Za-z]-?\d | _ | [a-z][A-Z].*[a-z][A-Z])  # AB12, user_id, aBcDe
    """,
    re.VERBOSE | re.ASCII,
)


class Reading(NamedTuple):
    """The ways in which a text, a number or a boolean can be read."""

    text: str
    caseless: tuple[str, ...]
    """Empty for a path or an id, whose capitals matter."""
    amount: Decimal | None
    moment: datetime | time | None
    is_text: bool

    def means(self, other: "Reading") -> bool:
        if self.text == other.text or any(map(operator.eq, self.caseless, other.caseless)):
            return True
        if self.amount is None or other.amount is None:
            return self.moment is not None and self.moment == other.moment
        if self.is_text and other.is_text:  # the version 3.10 is not 3.1, and the code 007 is not 7
            return self.text.replace(",", ".") == other.text.replace(",", ".")
        return self.amount == other.amount

    def is_in(self, other: "Reading") -> bool:
        return self.text in other.text or any(map(operator.contains, lower_cases(other.text), self.caseless))


def read(value: object) -> Reading:
    return _read(value if isinstance(value, str | int | float) else str(value))


@lru_cache(maxsize=16_384, typed=True)
def _read(value: str | float) -> Reading:
    text = " ".join(unicodedata.normalize("NFC", str(value)).split())
    caseless = () if _PATH_OR_ID.search(text) else lower_cases(text)
    is_number = type(value) in (int, float) or _NUMBER.fullmatch(text.lower())
    amount = Decimal(text.replace(",", ".")) if is_number else None
    return Reading(text, caseless, amount, _moment(text.lower()), isinstance(value, str))


def _moment(text: str) -> datetime | time | None:
    found = _MOMENT.fullmatch(text)
    if found:
        kind = datetime if found[1] else time
        with suppress(ValueError):
            return kind.fromisoformat(text.replace("z", "+00:00"))
    return None


Matcher = Callable[[Any], bool]
"""A value that is absent is given to it as None."""

_ANY_VALUE = "*"

Spares = Callable[..., bool]
"""Whether a slot that is not expected may have this `value`. Before that come the names that lead to the slot."""


def any_value(*names: str, value: Any) -> bool:
    return True


def no_value(*names: str, value: Any) -> bool:
    return False


@dataclass(frozen=True)
class Slots:
    matchers: Mapping[str, Matcher]
    spares: Spares

    def wrong(self, answered: Mapping[str, Any]) -> list[str]:
        """The names of those that are missing, different, or not wanted."""
        wrong = [name for name, matches in self.matchers.items() if not matches(answered.get(name))]
        for name, value in answered.items():
            if name not in self.matchers and value is not None and not self.spares(name, value=value):
                wrong.append(name)
        return wrong


@dataclass(frozen=True)
class Matching:
    """Makes matchers. It raises ValueError, with the remedy, on one that is written wrongly."""

    spares: Spares = any_value
    literal: bool = False
    """Whether plain values must be equal as they are, as in a request."""

    def slots(self, expected: Mapping[str, Any]) -> Slots:
        if is_matcher(expected):
            raise ValueError("a matcher stands for one slot's value. Give the slot's name, or use `alternatives`")
        matchers = {}
        for name, value in expected.items():
            matchers[name] = Matching(partial(self.spares, name), self.literal).matcher(value)
        return Slots(matchers, self.spares)

    def matcher(self, expected: Any) -> Matcher:
        if expected is None:
            return lambda value: value is None
        if is_matcher(expected):
            return self._named(expected)
        if isinstance(expected, Mapping):
            slots = self.slots(expected)
            return lambda value: isinstance(value, Mapping) and not slots.wrong(value)
        if isinstance(expected, list):
            items = list(map(self.matcher, expected))
            return lambda value: _is_list_of(value, len(items)) and all(map(lambda m, v: m(v), items, value))
        if expected == _ANY_VALUE:
            return lambda value: value not in (None, "", [], {})
        if self.literal:
            return lambda value: bool(value == expected)
        means = read(expected).means
        return lambda value: value is not None and means(read(value))

    def _named(self, expected: Mapping[str, Any]) -> Matcher:
        name = next(key for key in expected if key.startswith("$"))
        if name not in _MATCHERS:
            remedy = f"{suggest(name, _MATCHERS)} If it is data, put the mapping under `$exact`"
            raise ValueError(f"there is no matcher {private(name)}. {remedy}")
        if len(expected) > 1:
            raise ValueError(f"`{name}` has other keys beside it. Put one inside the other, or remove them")
        return _MATCHERS[name](self, expected[name])


REQUEST_MATCHING = Matching(no_value, literal=True)


def _any(matching: Matching, choices: Any) -> Matcher:
    if not isinstance(choices, list) or not choices:
        raise ValueError("`$any` takes a list of values. Write {$any: [A, B]}")
    matchers = list(map(matching.matcher, choices))
    return lambda value: any(matches(value) for matches in matchers)


def _optional(matching: Matching, expected: Any) -> Matcher:
    return _any(matching, [None, expected])


def _unordered(matching: Matching, items: Any) -> Matcher:
    if not isinstance(items, list):
        raise ValueError("`$unordered` takes a list of values. Write {$unordered: [A, B]}")
    matchers = list(map(matching.matcher, items))

    def in_any_order(value: Any) -> bool:
        if not _is_list_of(value, len(matchers)):
            return False
        misfits = [[int(not matches(item)) for item in value] for matches in matchers]
        return not any(misfits[row][column] for row, column in cheapest_pairs(misfits))

    return in_any_order


def _contains(matching: Matching, part: Any) -> Matcher:
    if part is None or part == "":
        raise ValueError("`$contains` has nothing to look for. Write {$contains: A}")
    matches = matching.matcher(part)
    # In a text, each choice of an `$any` is looked for.
    pieces = part["$any"] if isinstance(part, Mapping) and "$any" in part else [part]
    texts = [str(piece) for piece in pieces if not isinstance(piece, Mapping | list | None)]

    def holds(value: Any) -> bool:
        if isinstance(value, str):
            return matches(value) or any(
                text in value if matching.literal else read(text).is_in(read(value)) for text in texts
            )
        return isinstance(value, list | tuple) and any(map(matches, value))

    return holds


def _regex(matching: Matching, pattern: Any) -> Matcher:
    if isinstance(pattern, Mapping | list | None):
        raise ValueError("`$regex` takes a text. Put the pattern in single quotes")
    try:
        whole = re.compile(str(pattern)).fullmatch
    except re.error as error:
        raise ValueError(f"`$regex` has no valid pattern: {error.msg}. Correct it") from None
    return lambda value: isinstance(value, str | int | float) and whole(str(value)) is not None


def _between(matching: Matching, bounds: Any) -> Matcher:
    low = high = None
    if _is_list_of(bounds, 2):
        low, high = read(bounds[0]).amount, read(bounds[1]).amount
    if low is None or high is None or low > high:
        raise ValueError("`$between` takes two numbers, the lower one first. Write {$between: [1, 5]}")

    def is_within(value: Any) -> bool:
        amount = read(value).amount
        return amount is not None and amount.is_finite() and low <= amount <= high

    return is_within


def _exact(matching: Matching, expected: Any) -> Matcher:
    return lambda value: exactly(value) == exactly(expected)


def exactly(value: Any) -> str:
    """A text that is the same only for values of the same type and content."""
    return json.dumps(value, sort_keys=True, default=str)


def _is_list_of(value: Any, length: int) -> bool:
    return isinstance(value, list | tuple) and len(value) == length


_MATCHERS: dict[str, Callable[[Matching, Any], Matcher]] = {
    "$any": _any,
    "$optional": _optional,
    "$unordered": _unordered,
    "$contains": _contains,
    "$regex": _regex,
    "$between": _between,
    "$exact": _exact,
}


def same_values(first: Any, second: Any) -> bool:
    """Of two answers, in which nothing is a matcher."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return all(same_values(first.get(key), second.get(key)) for key in {*first, *second})
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same_values, first, second))
    if first is None or second is None:
        return first is second
    return read(first).means(read(second))


# Pairing


def cheapest_pairs(costs: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    """Row and column of each pair, for as many pairs as the shorter side allows.

    This is the Hungarian method. scipy has it too, but takes longer to import than most suites take to run.
    """
    if not costs or not costs[0]:
        return []
    if len(costs) > len(costs[0]):
        return sorted((row, column) for column, row in cheapest_pairs(list(zip(*costs, strict=True))))
    cheapest = [row.index(min(row)) for row in costs]
    if len(set(cheapest)) == len(costs):
        return list(enumerate(cheapest))
    return _solved(costs)


def _solved(costs: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
    import numpy as np

    matrix: Any = np.array(costs, dtype=float)
    rows, columns = matrix.shape
    row_price, column_price = np.zeros(rows), np.zeros(columns)
    row_of, column_of = np.full(columns, -1), np.full(rows, -1)
    for start in range(rows):
        # Dijkstra's search, from this row to a free column, through the pairs that are already made.
        distance, came_from = np.full(columns, np.inf), np.zeros(columns, dtype=int)
        seen = np.zeros(columns, dtype=bool)
        row, reach = start, 0.0
        while row >= 0:
            through = reach + matrix[row] - row_price[row] - column_price
            nearer = ~seen & (through < distance)
            distance[nearer], came_from[nearer] = through[nearer], row
            # Distances are whole numbers, so the half only breaks a tie, for a free column.
            column = int(np.where(seen, np.inf, distance + (row_of >= 0) / 2).argmin())
            seen[column], reach, row = True, distance[column], row_of[column]
        taken = seen & (row_of >= 0)
        row_price[start] += reach
        row_price[row_of[taken]] += reach - distance[taken]
        column_price[seen] -= reach - distance[seen]
        while column >= 0:
            row = row_of[column] = came_from[column]
            column_of[row], column = column, column_of[row]
    return list(enumerate(column_of.tolist()))
