"""The ways in which files write a right answer, turned into the keys of a case."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..core.answers import ARGUMENT_KEYS, NAME_KEYS
from ..core.checks import CLARIFY, NO_CALL
from ..core.errors import InputError, Place
from .column_names import TRIGGER, fold, lacks_answer
from .columns import Columns
from .documents import parse_json_line
from .files import SettingNeeded, Source, UnknownShape
from .untyped import as_flag, is_matcher, is_null

BLANK_ANSWER = (
    "A blank answer can mean two things. "
    "For no call, give the source `if_blank: no_call`. If the router should ask, give it `if_blank: clarify`"
)

_BLANK_LABELS = {"no_call": NO_CALL, "clarify": CLARIFY}

# The keys of a call, folded. A file may have more of them than an API does.
_CALL_NAMES = (*NAME_KEYS, "tool", "toolname", "function", "functionname", "expectedtool")
_CALL_ARGUMENTS = (
    *ARGUMENT_KEYS,
    *("params", "toolinput", "toolargs", "inputparameters"),
    *("expectedarguments", "expectedargs", "expectedparameters", "expectedparams"),
)
_HARMLESS_IN_A_CALL = ("id", "callid", "toolcallid", "type", "index")

# The keys of an entity.
_ENTITY_NAMES = (
    *("slot_name", "alias", "parameterId", "entity", "entityName"),
    *("category", "slot", "name", "label", "type"),
)
_ENTITY_VALUES = ("value", "text")


def with_answer(record: dict[str, Any], place: Place, source: Source, columns: Columns) -> dict[str, Any]:
    """The record, with its answer written as a case writes it."""
    if TRIGGER in record:
        record = _from_trigger(record, place, source)
    if isinstance(record.get("intent"), dict | list):
        record = _from_nested_intent(record, place, columns)
    if isinstance(record.get("calls"), str):
        record = record | {"calls": _parsed(record["calls"], place, "[{")}
    if not is_null(record.get("calls")):
        record = _with_calls(record, place, columns)
    if "slots" in record:
        record = record | {"slots": _slots(record["slots"], str(record.get("text", "")), place)}
    if source.if_blank and lacks_answer(["intent"], _without_nulls(record)):
        record = record | {"intent": _BLANK_LABELS[source.if_blank]}
    return record


def without_special_label(answer: dict[str, Any]) -> dict[str, Any]:
    """Reports call two answers `(none)` and `(clarify)`, and a case or an alternative may do so too."""
    label = str(answer.get("intent")).lower()
    if label not in (NO_CALL, CLARIFY) or answer.get("sequence") or "calls" in answer:
        return answer
    rest = _without(answer, "intent")
    if label == CLARIFY or answer.get("clarify"):
        return rest | {"clarify": True}
    if answer.get("slots"):
        raise ValueError(f"the label {NO_CALL} means no call, which has no `slots`. Clear them")
    return rest | {"calls": []}


def _without(record: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in keys}


def _without_nulls(record: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if not is_null(value)}


def _from_trigger(record: dict[str, Any], place: Place, source: Source) -> dict[str, Any]:
    """`should_trigger` says whether one skill or tool is right. It does not say which."""
    label = source.label or record.get("intent")
    if label is None:
        remedy = "Give the source `label: NAME`, or `columns: {intent: NAME}` if a column says it"
        raise SettingNeeded(place, f"`{TRIGGER}` does not say what should trigger. {remedy}", {"label": "NAME"})
    try:
        should_trigger = as_flag(record[TRIGGER])
    except ValueError as error:
        raise InputError(place, f"in `{TRIGGER}`, {error}") from None
    rest = _without(record, TRIGGER, "intent")
    if should_trigger:
        return rest | {"intent": label}
    forbidden = record.get("forbidden", [])
    if not isinstance(forbidden, list):
        forbidden = [forbidden]
    return rest | {"forbidden": [label, *forbidden]}


# Calls


def _from_nested_intent(record: dict[str, Any], place: Place, columns: Columns) -> dict[str, Any]:
    """The column of labels may hold a whole call, or a list of calls."""
    written = record["intent"]
    if _is_call(written):
        return record | _call(written, place, columns)
    if isinstance(written, list) and written and all(map(_is_call, written)):
        return _without(record, "intent") | {"calls": written}
    remedy = (
        "Give the source `columns: {intent: NAME.KEY}` that leads to the label inside it, "
        "`columns: {calls: NAME}` if it is a list of calls, or a `select:`"
    )
    raise UnknownShape(place, f"`intent` must be one label, and is a list or a mapping. {remedy}")


def _is_call(written: Any) -> bool:
    return isinstance(written, dict) and any(fold(key) in _CALL_NAMES for key in written)


def _with_calls(record: dict[str, Any], place: Place, columns: Columns) -> dict[str, Any]:
    calls = record["calls"]
    if not isinstance(calls, list):
        calls = [calls]
    calls = [_call(call, place, columns) if _is_call(call) else call for call in calls]

    arguments = _parsed(record.get("slots"), place)
    if is_null(arguments) or arguments in ({}, []):
        return _without(record, "slots") | {"calls": calls}
    if not calls or not all(isinstance(call, str) for call in calls):
        return record | {"calls": calls}  # the case is refused, for it has two answers
    pairs = zip(calls, _arguments_of_each(calls, arguments, place), strict=True)
    return _without(record, "slots") | {"calls": [{"intent": name, "slots": slots} for name, slots in pairs]}


def _arguments_of_each(names: list[str], arguments: Any, place: Place) -> list[Any]:
    """For a file that has the tools in one column, and their arguments in another."""
    if isinstance(arguments, list) and len(arguments) == len(names):
        return arguments
    if isinstance(arguments, dict):
        is_by_tool = all(name in names and isinstance(slots, dict) for name, slots in arguments.items())
        if is_by_tool:
            return [arguments.get(name, {}) for name in names]
        if len(names) == 1:
            return [arguments]
    remedy = "List one mapping for each call, or give the source `columns: {slots: []}` to check no arguments"
    raise SettingNeeded(place, f"cannot tell which call each argument is for. {remedy}", {"columns": {"slots": ""}})


def _call(written: dict[str, Any], place: Place, columns: Columns) -> dict[str, Any]:
    """A call as any API or framework writes it, with the keys `intent` and `slots`."""
    if isinstance(written.get("function"), dict):
        written = _without(written, "function") | written["function"]
    call: dict[str, Any] = {}
    for key, value in written.items():
        if fold(key) in _CALL_NAMES and "intent" not in call:
            call["intent"] = value
        elif fold(key) in _CALL_ARGUMENTS and "slots" not in call:
            call["slots"] = _parsed(value, place)
        elif "intent" in written:  # it is written our way, where a stray key is a mistake that is refused
            call[key] = value
        elif fold(key) not in _HARMLESS_IN_A_CALL:
            columns.note(place, f"the key {key!r} of a call is ignored. If it holds arguments, rename it with `select`")
    if is_null(call.get("slots")):
        call.pop("slots", None)
    return call


def _parsed(value: Any, place: Place, brackets: str = "{") -> Any:
    """APIs and logs write arguments, and whole calls, as JSON in a string."""
    if not isinstance(value, str):
        return value
    if not value.strip():
        return None
    if value.lstrip()[0] not in brackets:
        return value
    try:
        return parse_json_line(value, place)
    except InputError:
        raise InputError(
            place, "a call or its arguments are in a string, which is not valid JSON. Correct it"
        ) from None


def literal_slots(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that a model gave, as a case expects them. "*" or {"$gt": 5} would be read as a matcher."""
    slots = dict(arguments)
    for name, value in arguments.items():
        is_exact = isinstance(value, dict) and list(value) == ["$exact"]
        if _holds_matcher(value) and not is_exact:
            slots[name] = {"$exact": value}
    return slots


def _holds_matcher(value: Any) -> bool:
    if isinstance(value, dict):
        return is_matcher(value) or any(map(_holds_matcher, value.values()))
    if isinstance(value, list):
        return any(map(_holds_matcher, value))
    return bool(value == "*")


# Entities


def _slots(written: Any, text: str, place: Place) -> Any:
    if not isinstance(written, list):
        return _parsed(written, place)
    try:
        return as_slots(written, text)
    except ValueError as error:
        raise InputError(place, f"in `slots`, {error}") from None


def as_slots(entities: Iterable[Any], text: str) -> dict[str, Any]:
    """A slot for each entity. One that occurs twice has a list of values. It raises ValueError."""
    values: dict[str, list[Any]] = {}
    for name, value in _named_values(entities, text, ""):
        values.setdefault(name, []).append(value)
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}


def _named_values(entities: Iterable[Any], text: str, parent: str) -> Iterator[tuple[str, Any]]:
    for entity in entities:
        name = parent + _entity_name(entity)
        values = [entity[key] for key in _ENTITY_VALUES if key in entity]
        if values:
            yield name, values[0]
        else:
            yield name, _span(entity, text)
        if isinstance(entity.get("children"), list):
            yield from _named_values(entity["children"], text, f"{name}.")


def _entity_name(entity: Any) -> str:
    names = [entity[key] for key in _ENTITY_NAMES if isinstance(entity, dict) and entity.get(key)]
    if not names:
        raise ValueError("an entity has no name. Write it as {entity: city, value: Oslo}")
    name, role = str(names[0]).strip(), entity.get("role")
    if role and not is_null(role):
        return f"{name}.{str(role).strip()}"
    return name


def _span(entity: Mapping[str, Any], text: str) -> str:
    """LUIS and CLU count UTF-16 code units, and LUIS includes the end."""
    try:
        if "start" in entity:
            encoding, width, start, end = "utf-32-le", 4, int(entity["start"]), int(entity["end"])
        elif "offset" in entity:
            encoding, width, start = "utf-16-le", 2, int(entity["offset"])
            end = start + int(entity["length"])
        else:
            encoding, width, start, end = "utf-16-le", 2, int(entity["startPos"]), int(entity["endPos"]) + 1
        units = text.encode(encoding)
        if 0 <= start < end <= len(units) // width:
            return units[start * width : end * width].decode(encoding)
    except (KeyError, TypeError, ValueError):
        pass
    raise ValueError("an entity has no value, and no position inside the text. Give it a `value`, or `start` and `end`")
