"""Which of a file's columns holds which key of a case."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from .errors import InputError, Place, listing, misspelt, private, suggest
from .folding import unspaced

_FILE_NAME = "$file"

_USUAL_NAMES = {
    "text": ("utterance", "phrase", "message", "query", "transcript"),
    "intent": ("label", "category", "expected", "expected_intent"),
    "tags": ("tag",),
    "lang": ("language",),
    "note": ("notes", "comment"),
}
_MAPPINGS = ("slots", "context", "input")
_ANSWERS = ("intent", "clarify", "sequence")


@lru_cache(maxsize=4096)
def _fold(name: str) -> str:
    return unspaced(name).replace("_", "").replace("-", "")


class _Plan(NamedTuple):
    whole: dict[str, str]
    """Keys that have a column to themselves."""
    joined: dict[str, list[str]]
    """Keys that are made of several columns, or of the file's name."""
    parts: list[tuple[str, str, str]]
    """Key, name and column, for columns such as `slots.time`."""


class Columns:
    """Picks the known keys from the records of one file. The keys of a JSON or YAML record count as columns."""

    def __init__(self, keys: Collection[str], given: Mapping[str, Sequence[str]], path: Path) -> None:
        self._keys = keys
        self._given = given
        self._path = path
        self._plans: dict[tuple[str, ...], _Plan] = {}
        self._by_name: dict[str, list[str]] = {}
        for key in keys:
            for name in given.get(key, self._names(key)):
                self._by_name.setdefault(_fold(name), []).append(key)
        self._main = "text" if "text" in keys else "input"
        self.file_name = normalize("NFC", path.stem)
        self.notes: dict[str, Place] = {}

    def lacks(self, names: Sequence[str]) -> str | None:
        """The key that keeps these names from being a header, if there is one."""
        found = {key for name in names for key in self.holds(name)}
        found |= {key for key, columns in self._given.items() if set(columns) <= {_FILE_NAME}}
        if self._main not in found:
            return self._main
        return "intent" if "intent" in self._keys and found.isdisjoint(_ANSWERS) else None

    def missing(self, key: str, names: Sequence[str], place: Place) -> InputError:
        names = [name for name in names if name]
        wanted = self._given.get(key) or self._names(key)
        fault = f"no column for `{key}`: looked for {', '.join(wanted)} among {listing(map(private, names))}"
        if near := next((name for name in names if misspelt(_fold(name), map(_fold, wanted))), None):
            return InputError(place, f"{fault}. Is {private(near)} misspelt?")
        other = (
            f"`columns: {{intent: {_FILE_NAME}}}` for the file's name"
            if key == "intent"
            else "a `header:` if it has none"
        )
        return InputError(place, f"{fault}. Give the source `columns: {{{key}: NAME}}`, or {other}")

    def pick(self, record: Mapping[str, Any], place: Place) -> dict[str, Any]:
        """The record's values by key, but for those that are blank."""
        names = tuple(record)
        whole, joined, parts = self._plans.get(names) or self.plan(names, place)
        picked = {key: value for key, name in whole.items() if (value := record[name]) != "" and value is not None}
        for key, columns in joined.items():
            pieces = [self.file_name if name == _FILE_NAME else record[name] for name in columns]
            if text := "_".join(str(piece).strip() for piece in pieces if piece):
                picked[key] = text
        for key, part, name in parts:
            if record[name] not in ("", None):
                picked.setdefault(key, {})[part] = record[name]
        return picked

    def plan(self, names: tuple[str, ...], place: Place) -> _Plan:
        plan = _Plan({}, {}, [])
        taken = {_fold(name) for columns in self._given.values() for name in columns}
        free = [name for name in names if _fold(name) not in taken]
        for key in self._keys:
            if key in self._given:
                self._plan_given(plan, key, names, place)
            elif found := [name for name in free if key in self.holds(name)]:
                self._plan_usual(plan, key, found, place)
        filled = {*plan.whole, *self._given}
        unfilled = {_fold(name): name for key in self._keys if key not in filled for name in self._names(key)}
        for name in free:
            if not self.holds(name) and len(name) > 3 and (near := misspelt(_fold(name), unfilled)):
                self.notes.setdefault(f"the column {name!r} is ignored. Did you mean {unfilled[near]!r}?", place)
        self._plans[names] = plan
        return plan

    def check_given(self) -> None:
        """Once all is read: a record may lack a column that `columns` names, but the whole file may not."""
        names = {name for names in self._plans for name in names if name}
        folded = {_FILE_NAME, *map(_fold, names)}
        for key, columns in self._given.items():
            for column in columns:
                if names and _fold(column) not in folded:
                    fault = f"there is no column {column!r}, which `columns` names for `{key}`"
                    raise InputError(self._path, f"{fault}. {suggest(column, names)}")

    def _plan_given(self, plan: _Plan, key: str, names: Sequence[str], place: Place) -> None:
        found: list[str] = []
        for column in self._given[key]:
            matches = [name for name in (*names, _FILE_NAME) if _fold(name) == _fold(column)]
            if len(matches) > 1:
                raise InputError(place, f"two columns are named {column!r}. Rename one")
            found += matches
        if key in _MAPPINGS and len(self._given[key]) > 1:
            plan.parts.extend((key, name, name) for name in found if name != _FILE_NAME)
        elif len(found) > 1 or _FILE_NAME in found:
            plan.joined[key] = found
        elif found:
            plan.whole[key] = found[0]

    def _plan_usual(self, plan: _Plan, key: str, found: Sequence[str], place: Place) -> None:
        if len(set(found)) == len(found) and all("." in name for name in found):
            plan.parts.extend((key, name.partition(".")[2].strip(), name) for name in found)
            return
        best = [name for name in found if _fold(name) == _fold(key)] or found
        remedy = f"Give the source `columns: {{{key}: NAME}}` to choose"
        if len(best) > 1 or any("." in name for name in found):
            remedy = "Rename one" if len(set(map(_fold, found))) < len(found) else remedy
            raise InputError(place, f"the columns {' and '.join(map(repr, found))} could each be `{key}`. {remedy}")
        plan.whole[key] = best[0]
        for other in found:
            if other != best[0]:
                self.notes.setdefault(f"`{key}` is read from the column {best[0]!r}, not {other!r}. {remedy}", place)

    def holds(self, name: str) -> list[str]:
        """The keys that a column of this name may fill."""
        key = _fold(name.partition(".")[0])
        is_part = key in _MAPPINGS and key in self._keys and key not in self._given
        return [key] if is_part else self._by_name.get(_fold(name), [])

    @staticmethod
    def _names(key: str) -> tuple[str, ...]:
        return (key, *_USUAL_NAMES.get(key, ()))
