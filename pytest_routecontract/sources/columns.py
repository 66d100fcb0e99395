"""Which of a file's columns holds which key of a case. The names themselves are in `column_names.py`."""

import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from ..core.checks import CLARIFY, NO_CALL
from ..core.english import listing
from ..core.errors import InputError, Place, suggest
from .column_names import (
    CALLS,
    MESSAGES,
    SEVERAL,
    TOOLS,
    TRIGGER,
    VAGUE_LABELS,
    are_of_a_span,
    fold,
    is_transcript,
    may_hold,
    pattern_of,
    says_to_clarify,
)
from .documents import parse_cell
from .files import SettingNeeded, Source, UnknownShape
from .untyped import Bare, Fields, is_null

_FILE_NAME = "$file"

_MAPPINGS = ("slots", "context", "input", "scores")
_ANSWERS = ("intent", "clarify", "sequence", "calls", TRIGGER)
_NOTHING = ("", "~", "none", "null", "false", "[]", "{}")
_LIKE_JSON = re.compile(r"""\s*\[?\s*\{\s*["']""")


class _Plan(NamedTuple):
    """How to read the records that have one set of columns."""

    place: Place
    """Of the first of them."""
    columns: dict[str, list[str]]
    """Those that each key is read from."""
    doubtful: dict[str, str]
    """The columns that are not read, each with the key that it may hold."""


class Columns:
    """Picks the known keys from the records of one file. The keys of a JSON or YAML record count as columns."""

    def __init__(self, keys: Collection[str], source: Source, path: Path, *, is_log: bool) -> None:
        self.file_name = normalize("NFC", path.stem)
        self.layout = ""
        """How the file is read, if not by columns."""
        self.used: dict[str, list[str]] = {}
        """Each key that was filled so far, with the columns that it was read from."""
        self.holds = cache(self._holds)

        self._is_log = is_log
        self._keys = [*keys, TRIGGER] if "intent" in keys else keys
        self._main = "text" if "text" in keys else "input"
        self._source = source
        self._given = source.columns
        self._nested = [name for names in self._given.values() for name in names if "." in name]
        self._plans: dict[tuple[str, ...], _Plan] = {}

    # What the user is told

    @property
    def ignored(self) -> list[str]:
        """The columns met so far that fill no key."""
        return list(dict.fromkeys(name for names in self._plans for name in names if name and not self.holds(name)))

    def describe(self) -> str:
        read = ", ".join(f"`{key}` from {' and '.join(map(repr, names))}" for key, names in self.used.items())
        if self.ignored:
            read += f"; ignored: {listing(map(repr, self.ignored))}"
        return self.layout or read

    def missing(self, record: Fields, place: Place, *, in_table: bool) -> UnknownShape:
        keys = self.lacks(record)
        problem = f"the first record has no column for `{'` or `'.join(keys)}`"
        if in_table:
            problem += " (a table with no header row needs `header: [text, intent]`, or --header text,intent)"
        return UnknownShape(place, problem, record, keys)

    def check_whole_file(self, path: Path) -> None:
        """Once all is read: a record may lack a column that `columns` names, but the whole file may not."""
        names = {name for names in self._plans for name in names if name}
        folded = {_FILE_NAME, *map(fold, names)}
        for key, columns in self._given.items():
            for column in columns:
                if names and fold(column) not in folded:
                    problem = f"there is no column {column!r}, which `columns` names for `{key}`"
                    raise InputError(path, f"{problem}. {suggest(column, names)}")

        # `label` alone would make such a record expect the label, though it may be one that should not trigger.
        for plan in self._plans.values():
            if TRIGGER in self.used and TRIGGER not in plan.columns:
                raise InputError(plan.place, f"the record has no `{TRIGGER}`, and others have. Add it")

    # Finding the header, or the list of records

    def _holds(self, name: str) -> list[str]:
        """The keys that a column fills: by the source's `columns`, or else by its name."""
        given = [key for key, columns in self._given.items() if fold(name) in map(fold, columns)]
        return given or [key for key in self._keys if key not in self._given and self._is_named_as(key, name)]

    def _is_named_as(self, key: str, name: str) -> bool:
        if key in _MAPPINGS:
            name = name.partition(".")[0]
        return pattern_of(key, self._is_log).fullmatch(fold(name)) is not None

    def lacks(self, names: Collection[str]) -> list[str]:
        """The keys that keep these names from being a header."""
        found = {key for name in names for key in self.holds(name)}
        found |= {key for key, columns in self._given.items() if set(columns) <= {_FILE_NAME}}
        lacking = [] if self._main in found else [self._main]
        has_transcripts = any(fold(name) in MESSAGES and self.holds(name) for name in names)
        needs_answers = "intent" in self._keys and not (self._is_log or self._source.label or has_transcripts)
        if needs_answers and found.isdisjoint((*_ANSWERS, "forbidden", "unreviewed")):
            lacking.append("intent")
        return lacking

    def fits(self, record: Any) -> bool:
        return isinstance(record, dict) and not self.lacks(self.with_nested(record))

    def with_nested(self, record: Fields) -> Fields:
        """The record, and a column for each path such as `inputs.prompt` that `columns` names."""
        for path in self._nested:
            value: Any = record
            for step in path.split("."):
                inner = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
                value = inner.get(step) if isinstance(inner, dict) else None
            if value is not None and path not in record:
                record = {**record, path: value}
        return record

    # Reading a record

    def is_blank(self, picked: Fields) -> bool:
        """Whether a row gave no more than an id, as one does that was numbered in advance."""
        return all(key == "id" or self.used.get(key) == [_FILE_NAME] for key in picked)

    def pick(self, record: Fields, place: Place) -> Fields:
        """The record's values by key, but for those that are blank."""
        plan = self.plan(record, place)
        for name, key in plan.doubtful.items():
            if str(record[name]).lower() not in _NOTHING and record[name] != self._source.label:
                remedy = f"Give the source `columns: {{{key}: {name}}}` to read it, or `columns: {{{key}: []}}` not to"
                flags = f"--column {shlex.quote(f'{key}={name}')}, or --column {key}="
                raise SettingNeeded(place, f"the column {name!r} may hold `{key}`, and is not read. {remedy}", flags)

        cells = {**record, _FILE_NAME: self.file_name}
        picked = {}
        for key, names in plan.columns.items():
            filled = {name: cells[name] for name in names if self._is_filled(key, cells[name])}
            if filled:
                picked[key] = self._as_one_value(key, filled)
                self.used[key] = names

        if "text" in picked:
            picked["text"] = self._as_text(picked["text"], plan.columns["text"][0], record, place)
            if TRIGGER in plan.columns:
                picked.setdefault(TRIGGER, "")  # a blank is neither yes nor no, and is refused
            elif self._source.label and plan.columns.keys().isdisjoint(_ANSWERS):
                picked["intent"] = self._source.label
        answer_column = fold(plan.columns.get("intent", [""])[0])
        if CALLS.fullmatch(answer_column):
            self._read_calls(picked, answer_column)
        return picked

    def _is_filled(self, key: str, value: Any) -> bool:
        if key == "text" and not isinstance(value, Bare):  # "" in quotes is a text
            return value is not None
        if key == "tools" and key not in self._given:  # tools are defined by mappings, and not by their names
            return "{" in str(value)
        is_a_count = key == "calls" and str(value).isdigit()
        return value not in ("", None) and not is_a_count

    def _as_one_value(self, key: str, cells: Fields) -> Any:
        first = next(iter(cells))
        if len(self._given.get(key, ())) > 1:
            return cells if key in _MAPPINGS else "_".join(str(cell).strip() for cell in cells.values())
        if key not in self._given and "." in first:  # as in `slots.time`
            return {name.partition(".")[2].strip(): cell for name, cell in cells.items()}
        return cells[first]

    def _as_text(self, value: Any, column: str, record: Fields, place: Place) -> Any:
        """A text, or a list of messages. Other JSON is a text only if the column is surely that of the texts."""
        is_json = isinstance(value, str) and _LIKE_JSON.match(value) and fold(column) != "text"
        if is_json:
            with suppress(ValueError):
                messages = parse_cell(value)
                value = messages if is_transcript(messages) else value
        if "text" not in self._given and (is_json or fold(column) in MESSAGES) and not is_transcript(value):
            problem = f"the record's {column!r} holds no list of messages, and may not be what a user said"
            raise UnknownShape(place, problem, record, ["text"])
        return value

    def _read_calls(self, picked: Fields, column: str) -> None:
        """A column such as `expected_tool` may hold a label, a call, a list of calls or a null."""
        value = picked.pop("intent", None)
        word = str(value).strip().lower()
        names_no_tool = word in ("none", "n/a", "nan") and TOOLS.fullmatch(column) and "intent" not in self._given
        if is_null(value) or word in ("", "null") or names_no_tool or says_to_clarify(picked):
            if says_to_clarify(picked) or str(picked.get("slots")).lower() in _NOTHING:
                picked.pop("slots", None)
            return
        are_calls = word.startswith(("[", "{")) or (SEVERAL.fullmatch(column) and word not in (NO_CALL, CLARIFY))
        picked["calls" if are_calls and "calls" not in picked else "intent"] = value

    # Choosing the columns

    def plan(self, record: Fields, place: Place) -> _Plan:
        names = tuple(record)
        if names not in self._plans:
            if are_of_a_span(names) and len(self._given.keys() & {"text", "intent", "calls"}) < 2:
                problem = "the record is a span of a trace, and spans are read only as OpenTelemetry's OTLP JSON"
                raise UnknownShape(place, problem, record, ["text", "intent"])
            self._plans[names] = self._new_plan(names, place)
        return self._plans[names]

    def _new_plan(self, names: Sequence[str], place: Place) -> _Plan:
        found = {key: [name for name in names if key in self.holds(name)] for key in self._keys}
        if self._given.get("calls"):
            found["intent"] = [name for name in found["intent"] if not CALLS.fullmatch(fold(name))]

        plan = _Plan(place, {}, {})
        for key in self._keys:
            sure = found[key]
            perhaps = [name for name in names if name and not self.holds(name) and may_hold(key, name)]
            if key in self._given:
                sure, perhaps = self._given_columns(key, names), []
            elif key == "intent":
                sure, perhaps = self._label_columns(found, perhaps)
            elif sure and self._source.select:  # it may have copied the other column
                perhaps = []
            if not sure:
                plan.doubtful.update(dict.fromkeys(perhaps, key))
            else:
                plan.columns[key] = sure if key in self._given else _only_one(key, sure + perhaps, place)
        return plan

    def _label_columns(self, found: dict[str, list[str]], perhaps: list[str]) -> tuple[list[str], list[str]]:
        """The columns that surely hold the label, and those that may."""
        sure = found["intent"]
        if found[TRIGGER]:  # a label beside it may be what it is about, or what should be answered in its place
            return [], [name for name in sure + perhaps if fold(name) != "category"]
        has_sure_name = any(fold(name) not in VAGUE_LABELS for name in sure)
        if has_sure_name or (not sure and (self._is_log or found.get("calls"))):
            return sure, []
        return sure, perhaps

    def _given_columns(self, key: str, names: Sequence[str]) -> list[str]:
        """A column that is spelt as `columns` spells it comes before one with other capitals."""
        spelt = {fold(name): name for name in (*names, _FILE_NAME)}
        return [name if name in names else spelt[fold(name)] for name in self._given[key] if fold(name) in spelt]


def _only_one(key: str, names: list[str], place: Place) -> list[str]:
    """The one column that may hold the key, or its columns such as `slots.time` and `slots.room`."""
    if key not in ("text", "intent", "slots"):  # beside `note`, a `comment` misleads no test
        names = [name for name in names if fold(name.partition(".")[0]) == fold(key)] or names
    prefixes = {fold(name.partition(".")[0]) for name in names}
    are_parts = len(prefixes) == 1 and all("." in name for name in names)
    if len(names) < 2 or are_parts:
        return names
    problem = f"the columns {' and '.join(map(repr, names))} could each be `{key}`"
    remedy = f"Rename one, or give the source `columns: {{{key}: NAME}}` to choose"
    raise SettingNeeded(place, f"{problem}. {remedy}", f"--column {key}=NAME")
