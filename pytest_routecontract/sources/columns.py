"""Which of a file's columns holds which key of a case. The names themselves are in `column_names.py`."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from ..core.checks import CLARIFY, NO_CALL
from ..core.english import listing
from ..core.errors import InputError, Place, misspelt, private, suggest
from .column_names import (
    CALLS,
    ENTITIES,
    MESSAGES,
    PERHAPS_A_LABEL,
    SEVERAL,
    SIGNS,
    TRIGGER,
    VAGUE_LABELS,
    fold,
    is_transcript,
    looks_like,
    names_of,
    pattern_of,
    says_to_clarify,
)
from .files import SettingNeeded, Settings, Source, UnknownShape, columns_for, columns_remedy
from .untyped import is_null

_FILE_NAME = "$file"

_MAPPINGS = ("slots", "context", "input", "scores")
_ANSWERS = ("intent", "clarify", "sequence", "calls", TRIGGER)


class _Plan(NamedTuple):
    """How to read the records that have one set of columns."""

    place: Place
    """Of the first of them."""
    columns: dict[str, list[str]]
    """Those that each key is read from."""
    entities: list[str]
    """Ignored columns whose names say that they hold slots."""


class Columns:
    """Picks the known keys from the records of one file. The keys of a JSON or YAML record count as columns."""

    def __init__(self, keys: Collection[str], source: Source, path: Path, *, is_log: bool = False) -> None:
        self.path = path
        self.file_name = normalize("NFC", path.stem)
        self.is_log = is_log
        self.layout = ""
        """How the file is read, if not by columns."""
        self.list_name = ""
        """The key under which a document was found to hold its records."""
        self.may_be_empty = False
        self.notes: dict[str, Place] = {}

        self._keys = [*keys, TRIGGER] if "intent" in keys else keys
        self._main = "text" if "text" in keys else "input"
        self._needs_answers = not is_log and "intent" in keys and source.label is None
        self._label = source.label
        self._given = source.columns
        self._nested = [name for names in self._given.values() for name in names if "." in name]
        self._plans: dict[tuple[str, ...], _Plan] = {}
        self._was_read: dict[str, bool] = {}
        """For each key that a column may be named as by chance."""

    # What the user is told

    def note(self, place: Place, note: str) -> None:
        self.notes.setdefault(note, place)

    @property
    def used(self) -> dict[str, list[str]]:
        """Each key that was filled so far, with the columns that it was read from."""
        used: dict[str, list[str]] = {}
        for plan in self._plans.values():
            for key, names in plan.columns.items():
                if self._was_read.get(key, True):
                    used[key] = list(dict.fromkeys([*used.get(key, ()), *names]))
        return used

    @property
    def ignored(self) -> list[str]:
        """The columns met so far that fill no key."""
        used = {part for names in self.used.values() for name in names for part in (name, name.partition(".")[0])}
        return list(dict.fromkeys(name for names in self._plans for name in names if name and name not in used))

    def describe(self) -> str:
        if self.layout:
            return self.layout
        sources = []
        for key, names in sorted(self.used.items(), key=lambda entry: entry[0] != self._main):
            shown = ("the file's name" if name == _FILE_NAME else repr(name) for name in names)
            sources.append(f"`{key}` from {' and '.join(shown)}")
        read = ", ".join(sources)
        if self.list_name:
            read += f", in the list {self.list_name!r}"
        if self.ignored:
            read += f"; ignored: {listing(map(repr, self.ignored))}"
        return read

    def missing(self, names: Sequence[str], place: Place, *, in_table: bool = False) -> InputError:
        keys = self.lacks(names) or [self._main]
        header = _header_for(names, self._main)
        names = [name for name in names if name]
        sought = (f"`{key}`" + "".join(f" ({name!r})" for name in self._given.get(key, ())) for key in keys)
        problem = f"no column for {' or '.join(sought)} among {listing(map(private, names))}."
        wanted = [fold(name) for key in keys for name in self._given.get(key) or names_of(key)]
        near = [name for name in names if not self.holds(name) and misspelt(fold(name), wanted)]
        if near:
            problem += f" Is {' or '.join(map(private, near))} misspelt?"
        choices: list[Settings] = [columns_for(*keys)]
        remedy = columns_remedy(*keys)
        if self._main not in keys:
            choices.append({"columns": {"intent": _FILE_NAME}})
            remedy += f", or `columns: {{intent: {_FILE_NAME}}}` for the file's name"
        elif in_table:
            choices.append({"header": header})
            remedy += f". If this row is a case and not a header, give it a `header:`, such as [{', '.join(header)}]"
        return UnknownShape(place, f"{problem} {remedy}", *choices)

    def check_whole_file(self) -> None:
        """Once all is read: a record may lack a column that `columns` names, but the whole file may not."""
        names = {name for names in self._plans for name in names if name}
        folded = {_FILE_NAME, *map(fold, names)}
        for key, columns in self._given.items():
            for column in columns:
                if names and fold(column) not in folded:
                    problem = f"there is no column {column!r}, which `columns` names for `{key}`"
                    raise SettingNeeded(self.path, f"{problem}. {suggest(column, names)}", columns_for(key))

        # `label` alone would make such a record expect the label, though it may be one that should not trigger.
        if TRIGGER in self.used:
            for plan in self._plans.values():
                if TRIGGER not in plan.columns:
                    raise InputError(plan.place, f"the record has no `{TRIGGER}`, and others have. Add it")

    # Finding the header, or the list of records

    def holds(self, name: str) -> list[str]:
        """The keys that a column fills: by the source's `columns`, or else by its name."""
        given = [key for key, columns in self._given.items() if fold(name) in map(fold, columns)]
        return given or [key for key in self._keys if key not in self._given and self._is_named_as(key, name)]

    def _is_named_as(self, key: str, name: str) -> bool:
        if key in _MAPPINGS:
            name = name.partition(".")[0]
        return pattern_of(key, self.is_log).fullmatch(fold(name)) is not None

    def is_named_as_messages(self, name: str) -> bool:
        return fold(name) in MESSAGES and self._main == "text" and "text" not in self._given

    def lacks(self, names: Sequence[str]) -> list[str]:
        """The keys that keep these names from being a header."""
        if any(map(self.is_named_as_messages, names)):  # a transcript holds its answers
            return []
        found = {key for name in names for key in self.holds(name)}
        found |= {key for key, columns in self._given.items() if set(columns) <= {_FILE_NAME}}
        lacking = []
        if self._main not in found:
            lacking.append(self._main)
        if self._needs_answers and found.isdisjoint((*_ANSWERS, "forbidden")):
            lacking.append("intent")
        return lacking

    def fits(self, record: dict[str, Any]) -> bool:
        """Under a name such as `messages`, only a transcript is a text."""
        record = self.with_nested(record)
        if any(is_transcript(value) and "text" in self.holds(name) for name, value in record.items()):
            return True
        return not self.lacks([name for name in record if not self.is_named_as_messages(name)])

    def with_nested(self, record: dict[str, Any]) -> dict[str, Any]:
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

    def is_blank(self, picked: Mapping[str, Any]) -> bool:
        """Whether a row gave no more than an id, as one does that was numbered in advance."""
        return all(
            key == "id" or (value == self.file_name and _FILE_NAME in self._given.get(key, ()))
            for key, value in picked.items()
        )

    def pick(self, record: Mapping[str, Any], place: Place) -> dict[str, Any]:
        """The record's values by key, but for those that are blank."""
        plan = self.plan(tuple(record), place)
        cells = {**record, _FILE_NAME: self.file_name}
        picked = {}
        for key, names in plan.columns.items():
            filled = {name: cells[name] for name in names if cells[name] not in ("", None)}
            if filled:
                picked[key] = self._as_one_value(key, filled)

        answer_column = fold(plan.columns.get("intent", [""])[0])
        holds_calls = CALLS.fullmatch(answer_column) is not None
        if "text" in picked and TRIGGER in plan.columns:
            picked.setdefault(TRIGGER, "")  # a blank is neither yes nor no, and is refused
        self._drop_namesakes(picked, may_have_answer=holds_calls or TRIGGER in picked)
        if holds_calls:
            self._read_calls(picked, answer_column, place)
        if "text" in picked and self._label and plan.columns.keys().isdisjoint(_ANSWERS):
            picked["intent"] = self._label

        for name in plan.entities:
            if record[name] not in ("", None, [], {}, "[]", "{}", "null"):
                remedy = f"Give the source `columns: {{slots: {name}}}` to check it, or `columns: {{slots: []}}`"
                self.note(place, f"the column {name!r} is ignored, so a wrong slot passes. {remedy}")
        return picked

    def _as_one_value(self, key: str, cells: dict[str, Any]) -> Any:
        first = next(iter(cells))
        if len(self._given.get(key, ())) > 1:
            return cells if key in _MAPPINGS else "_".join(str(cell).strip() for cell in cells.values())
        if key not in self._given and "." in first:  # as in `slots.time`
            return {name.partition(".")[2].strip(): cell for name, cell in cells.items()}
        return cells[first]

    def _drop_namesakes(self, picked: dict[str, Any], *, may_have_answer: bool) -> None:
        """In a record with a text and no other answer, such a column can mean nothing else. Otherwise, shape tells."""
        for key in SIGNS:
            if key not in picked or key in self._given:
                continue
            has_answer = may_have_answer or "intent" in picked or "sequence" in picked or says_to_clarify(picked)
            is_meant = looks_like(key, picked[key]) or ("text" in picked and not has_answer)
            self._was_read[key] = is_meant or self._was_read.get(key, False)
            if not is_meant:
                del picked[key]

    def _read_calls(self, picked: dict[str, Any], column: str, place: Place) -> None:
        """A column such as `expected_tool` may hold a label, a call, a list of calls or a null."""
        value = picked.pop("intent", None)
        word = str(value).strip().lower()
        if is_null(value) or word in ("", "null") or says_to_clarify(picked):
            if says_to_clarify(picked) or picked.get("slots") in ("null", "NULL"):
                picked.pop("slots", None)
            return
        if word in ("none", "n/a", "nan") and "intent" not in column and "intent" not in self._given:
            self.note(place, f"{value!r} is read as the name of a tool. If it means no call, write (none)")
        are_calls = word.startswith(("[", "{")) or (SEVERAL.fullmatch(column) and word not in (NO_CALL, CLARIFY))
        picked["calls" if are_calls and "calls" not in picked else "intent"] = value

    # Choosing the columns

    def plan(self, names: tuple[str, ...], place: Place) -> _Plan:
        if names not in self._plans:
            self._plans[names] = self._new_plan(names, place)
        return self._plans[names]

    def _new_plan(self, names: Sequence[str], place: Place) -> _Plan:
        keys_of = {name: self.holds(name) for name in names}
        ignored = [name for name in names if not keys_of[name]]
        found = {key: [name for name in names if key in keys_of[name]] for key in self._keys}

        if found.get(TRIGGER):  # it is about `label`, or about the column that `columns` names
            found["intent"] = []
        elif self._given.get("calls"):
            found["intent"] = [name for name in found["intent"] if not CALLS.fullmatch(fold(name))]
        if any(fold(name) in VAGUE_LABELS for name in found.get("intent", ())):
            found["intent"] += [name for name in ignored if PERHAPS_A_LABEL.fullmatch(fold(name))]

        columns = {}
        for key, candidates in found.items():
            chosen = self._given_columns(key, names, place) if key in self._given else _sure(key, candidates, place)
            if chosen:
                columns[key] = chosen

        unfilled = {name: key for key in found.keys() - {*columns, *self._given, *SIGNS} for name in names_of(key)}
        for name in ignored:
            near = misspelt(fold(name), unfilled) if len(name) > 3 else None
            if near:
                self.note(place, f"the column {name!r} is ignored. Did you mean {unfilled[near]!r}?")
        entities = [name for name in ignored if "slots" in unfilled and ENTITIES.fullmatch(fold(name))]
        return _Plan(place, columns, entities)

    def _given_columns(self, key: str, names: Sequence[str], place: Place) -> list[str]:
        found: list[str] = []
        for column in self._given[key]:
            matches = [name for name in (*names, _FILE_NAME) if fold(name) == fold(column)]
            matches = [name for name in matches if name == column] or matches
            if len(matches) > 1:
                raise InputError(place, f"two columns are named {column!r}. Rename one")
            found += matches
        return found


def _sure(key: str, names: list[str], place: Place) -> list[str]:
    """The one column that may hold the key, or its columns such as `slots.time` and `slots.room`."""
    if key not in ("text", "intent", "slots"):  # beside `note`, a `comment` misleads no test
        names = [name for name in names if fold(name.partition(".")[0]) == fold(key)] or names
    prefixes = {fold(name.partition(".")[0]) for name in names}
    are_parts = len(prefixes) == 1 and len(set(names)) == len(names) and all("." in name for name in names)
    if len(names) < 2 or are_parts:
        return names
    problem = f"the columns {' and '.join(map(repr, names))} could each be `{key}`"
    if len(set(map(fold, names))) < len(names):
        raise InputError(place, f"{problem}. Rename one")
    raise SettingNeeded(place, f"{problem}. {columns_remedy(key)} to choose", columns_for(key))


def _header_for(cells: Sequence[str], main: str) -> list[str]:
    """For a row that may be a case: of two cells, the one with more words is the text."""
    if len(cells) != 2:
        return ["NAME"] * len(cells)
    return [main, "intent"] if len(cells[0].split()) >= len(cells[1].split()) else ["intent", main]
