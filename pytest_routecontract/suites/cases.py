"""The `cases` key: cases that are written out, and sources of more."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

from ..core.cases import Case
from ..core.english import counted, listing
from ..core.errors import InputError, Place, private
from ..core.files import baselines_of
from ..sources.answers import BLANK_ANSWER, without_special_label
from ..sources.column_names import has_answer, is_draft
from ..sources.columns import Columns
from ..sources.files import MAX_CASES, SettingNeeded
from ..sources.records import Reader, find_origin
from ..sources.untyped import (
    Bare,
    Record,
    as_expected,
    as_flag,
    as_text,
    as_typed,
    as_written,
    clean,
    is_null,
    items,
    locate,
    validate,
)
from .ids import with_ids

_C = TypeVar("_C", bound=Case)

_DRAFT_KEYS = ("text", "history", "intent")
_ROLES = ("user", "assistant", "system", "tool", "developer", "human", "ai", "bot", "agent", "model")


@dataclass
class CaseList(Generic[_C]):
    """All that the key `cases` gave."""

    cases: dict[str, _C] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    drafts: list[dict[str, Any]] = field(default_factory=list)
    """The text, history and label of the rows that have `unreviewed`."""
    notes: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)


def read_cases(
    model: type[_C], written: Any, place: Place, declared: Collection[str] = (), *, may_be_empty: bool = False
) -> CaseList[_C]:
    """`declared` has the labels that the suite lists."""
    found: CaseList[_C] = CaseList()
    cases: list[_C] = []
    places: list[Place] = []
    keys = (*model.model_fields, "unreviewed")
    records = list(islice(_records(written, place, keys, declared, found), MAX_CASES + 1))
    if len(records) > MAX_CASES:
        raise InputError(place, f"the suite has more than {MAX_CASES:,} cases, which is the limit. Split it")
    for record_place, record, columns in records:
        if is_draft(record):
            kept = {key: record[key] for key in _DRAFT_KEYS if key in record}
            found.drafts.append({"text": ""} | _prepare(kept, record_place))
        else:
            cases.append(_as_case(model, record, record_place, columns))
            places.append(record_place)

    if not cases and not may_be_empty:
        raise _no_cases(place, len(found.drafts))
    for case, case_place in zip(with_ids(cases, places, baselines_of(place.file)), places, strict=True):
        found.cases[case.id] = case
        found.places[case.id] = case_place
    return found


def read_log(sources: Any, place: Place, keys: Collection[str], notes: list[str]) -> Iterator[Record]:
    """Each line of a log as plain JSON, with those of the `keys` that it has. Unlike a case, it may have no answer."""
    for source in sources:
        reader = Reader(find_origin(source, place, keys), keys, is_log=True)
        for record_place, record in reader:
            if not str(record.get("text", "")).strip():
                record.pop("text", None)
            yield record_place, _prepare(record, record_place)
        notes += reader.notes


def _records(
    written: Any, place: Place, keys: Collection[str], declared: Collection[str], found: CaseList[Any]
) -> Iterator[tuple[Place, dict[str, Any], Columns | None]]:
    """Each record, with the columns of its file unless it is written in the suite itself."""
    if is_null(written):
        return
    for item, item_place in items(written, place):
        if isinstance(item, dict) and item.keys().isdisjoint(("from", "columns", "select")):
            yield item_place, item, None
            continue
        reader = Reader(find_origin(item, item_place, keys), keys, declared, most_records=MAX_CASES)
        for record_place, record in reader:
            yield record_place, record, reader.columns
        found.notes += reader.notes
        found.details += reader.details


def _no_cases(place: Place, drafts: int) -> InputError:
    if drafts:
        remedy = "Correct the answer of a row, and clear its `unreviewed`"
        return InputError(place, f"the suite has no cases, only {counted(drafts, 'draft')}. {remedy}")
    return InputError(place, "the suite has no cases. List some under `cases`, or name a file there")


def _as_case(model: type[_C], record: dict[str, Any], place: Place, columns: Columns | None) -> _C:
    values = _prepare(record, place)
    values.pop("unreviewed", None)
    try:
        return validate(model, values, record, place)
    except InputError as error:
        if columns and "text" in values and "intent" in model.model_fields and not has_answer(values):
            raise _with_remedies(error, columns) from None
        raise


def _with_remedies(error: InputError, columns: Columns) -> InputError:
    """The ways to give a record an answer without editing its file."""
    message = f"{error.message}. {BLANK_ANSWER}"
    flags = "--if-blank no_call, or --if-blank clarify"
    if columns.ignored:
        flags += ", or --column clarify=NAME"
        message += f". These columns are ignored: {listing(map(private, columns.ignored))}"
        message += ". If one of them says to ask, give the source `columns: {clarify: NAME}`"
    return SettingNeeded(error.place, message, flags)


def _prepare(record: dict[str, Any], place: Place) -> dict[str, Any]:
    """The record as plain JSON, each key read in the way that its meaning calls for."""
    values = {}
    for key, value in record.items():
        if value is None or (isinstance(value, Bare) and _stands_for_nothing(key, value, record)):
            continue
        try:
            values[key] = _READERS.get(key, _name)(value)
        except ValueError as error:
            raise InputError(locate(record, [key], place), f"in `{key}`, {error}") from None
    if values.get("text") == "" and record["text"] != "":
        raise InputError(
            locate(record, ["text"], place), '`text` is empty. Fill it in, or write "" if no text is meant'
        )
    if "intent" not in values and values.get("sequence"):
        first = values["sequence"][0]
        values["intent"] = first.get("intent") if isinstance(first, dict) else first
    try:
        if "alternatives" in values:
            values["alternatives"] = list(map(_alternative, values["alternatives"]))
        return without_special_label(values)
    except ValueError as error:
        raise InputError(place, str(error)) from None


def _alternative(written: Any) -> Any:
    if isinstance(written, str):
        written = {"intent": written}
    if isinstance(written, dict):
        return without_special_label(written)
    return written


def _stands_for_nothing(key: str, value: Bare, record: dict[str, Any]) -> bool:
    """`null` is a word like any other where a case needs one."""
    needed = key in ("text", "id", "input") or (key == "intent" and "clarify" not in record)
    return value == "" or (not needed and is_null(value))


def _name(value: Any) -> Any:
    if isinstance(value, str):
        return clean(value.strip())
    return as_text(value)


def _each(value: Any, **own: Callable[[Any], Any]) -> list[Any]:
    """Steps, calls or alternatives. Each is a mapping of keys that a case has too, or a label."""
    readers = _READERS | own
    found = []
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, dict):
            found.append({key: readers.get(key, _name)(part) for key, part in one.items() if not _is_unset(key, part)})
        else:
            found.append(_name(one))
    return found


def _is_unset(key: str, value: Any) -> bool:
    return key in ("slots", "calls") and is_null(value)


def _history(value: Any) -> Any:
    """A turn may be written as [role, text]."""
    turns = as_text(value)
    if not isinstance(turns, list):
        return turns
    for index, turn in enumerate(turns):
        if isinstance(turn, list):
            if len(turn) != 2 or str(turn[0]).lower() not in _ROLES:
                raise ValueError("a turn is no [role, text] pair. Write it as [user, hi] or {role: user, content: hi}")
            turns[index] = {"role": turn[0].lower(), "content": turn[1]}
    return turns


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["clarify", "seen", "ok"], as_flag),
    **dict.fromkeys(["context", "input", "result", "tools", "scores", "confidence"], as_typed),
    **dict.fromkeys(["sequence", "calls", "alternatives"], _each),
    # Steps that are done are a part of the input, and so of an id.
    "steps": partial(_each, slots=as_written),
    "slots": as_expected,
    "history": _history,
}
