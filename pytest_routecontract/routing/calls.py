"""Expected calls and answered ones: their label, the best way to pair them, and how they are written out."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..core.answers import Call
from ..core.english import as_json
from .matchers import Slots, cheapest_pairs, exactly

ANY_OTHER = "(any other)"
"""What a case expects that only has `forbidden`."""


def titles(intents: Sequence[str]) -> Iterator[str]:
    """Each intent, with a number if it is repeated."""
    total, so_far = Counter(intents), Counter[str]()
    for intent in intents:
        so_far[intent] += 1
        yield f"{intent}#{so_far[intent]}" if total[intent] > 1 else intent


# Pairing

# More than any number of wrong slots, so that the most calls are wholly right.
_IMPERFECT = 100_000


class Expected(NamedTuple):
    intent: str
    written: Mapping[str, Any]
    slots: Slots
    title: str
    """What tells it from the other calls of its case."""


class RightAnswer(NamedTuple):
    label: str
    calls: Sequence[Expected]


class Pair(NamedTuple):
    expected: Expected
    call: Call | None
    """None if no call with this intent was left for it."""
    wrong: Sequence[str]
    """The names of the wrong slots."""

    def is_deferred(self, name: str, deferred: Collection[str]) -> bool:
        return name in deferred and name in self.expected.written

    def difference(self, name: str) -> str:
        """How this slot is wrong."""
        given = self.call.slots if self.call else {}
        if name not in self.expected.written:
            return f"{name} is not expected, and is {given[name]!r}"

        wanted = self.expected.written[name]
        if not isinstance(given.get(name), str):
            wanted = unquoted(wanted)
        if wanted is None:
            should_be = "absent"
        elif isinstance(wanted, dict):
            should_be = as_json(wanted)
        else:
            should_be = repr(wanted)
        actual = repr(given[name]) if name in given else "missing"
        return f"{name} should be {should_be}, and is {actual}"


def best_pairs(expected: Sequence[Expected], calls: Sequence[Call]) -> list[Pair]:
    """A pair for each expected call. As many as can be are right, and then as few slots as can be are wrong."""
    wanted, given = defaultdict(list), defaultdict(list)
    for index, one in enumerate(expected):
        wanted[one.intent].append(index)
    for call in calls:
        given[call.intent].append(call)

    found: dict[int, Pair] = {}
    for intent, indexes in wanted.items():
        candidates = given[intent]
        if len(candidates) > 1:  # among equally good pairings, the order of the answer must not choose
            candidates.sort(key=lambda call: exactly(call.slots))
        wrong = [[expected[index].slots.wrong(call.slots) for call in candidates] for index in indexes]
        costs = [list(map(_cost, row)) for row in wrong]
        for row, column in cheapest_pairs(costs):
            index = indexes[row]
            found[index] = Pair(expected[index], candidates[column], wrong[row][column])
    return [found.get(index) or Pair(one, None, list(one.written)) for index, one in enumerate(expected)]


def _cost(wrong_slots: Sequence[str]) -> int:
    return _IMPERFECT + len(wrong_slots) if wrong_slots else 0


def distance(pairs: Sequence[Pair], deferred: Collection[str] = ()) -> tuple[int, int]:
    """The number of missing calls, and of wrong slots."""
    missing = wrong = 0
    for pair in pairs:
        missing += pair.call is None
        wrong += sum(not pair.is_deferred(name, deferred) for name in pair.wrong)
    return missing, wrong


def without_extras(
    calls: Sequence[Call], answers: Sequence[RightAnswer], may_be_extra: Callable[[str], bool]
) -> list[Call]:
    """The calls, without those that the nearest right answer does not need and that may be made besides."""
    choices = []
    for answer in answers:
        pairs = best_pairs(answer.calls, calls)
        needed = {id(pair.call) for pair in pairs}
        kept = [call for call in calls if id(call) in needed or not may_be_extra(call.intent)]
        missing, wrong = distance(pairs)
        unwanted = len(kept) - (len(pairs) - missing)
        choices.append(((missing + unwanted, wrong), kept))
    return min(choices, key=lambda choice: choice[0])[1]


# In words

# Only what is printed as it was written: not 007, and not 1.10.
_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{0,8}|-?(0|[1-9]\d{0,8})\.\d{0,3}[1-9]", re.ASCII)
_VERBATIM = ("$exact", "$regex")


def unquoted(expected: Any) -> Any:
    """Expected values are kept as text, but one that matches a number should not look like a string in a message."""
    if isinstance(expected, Mapping):
        return {key: value if key in _VERBATIM else unquoted(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return list(map(unquoted, expected))
    if isinstance(expected, str) and _PLAIN_NUMBER.fullmatch(expected):
        return json.loads(expected)
    return expected
