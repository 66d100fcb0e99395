"""The ways in which files write a right answer, turned into the keys of a case."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..core.answers import ARGUMENT_KEYS, NAME_KEYS
from ..core.checks import CLARIFY, NO_CALL
from ..core.errors import Place, private
from .column_names import TRIGGER, fold, has_answer
from .documents import parse_answer
from .files import SettingNeeded, Source, UnknownShape
from .untyped import Fields, as_flag, is_matcher, is_null

BLANK_ANSWER = (
    "A blank answer, or a tool named none, can mean two things. "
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
_HARMLESS_IN_A_CALL = ("id", "callid", "toolcallid", "type", "index", "description", "reasoning", "output", "result")

# The keys of an entity.
_ENTITY_NAMES = (
    *("slot_name", "alias", "parameterId", "entity", "entityName"),
    *("category", "slot", "name", "label", "type"),
)
_ENTITY_VALUES = ("value", "text")


def with_answer(record: Fields, place: Place, source: Source) -> Fields:
    """The record, with its answer written as a case writes it."""
    try:
        if TRIGGER in record:
            record = _from_trigger(record, place, source)
        if isinstance(record.get("intent"), dict | list):
            record = _from_nested_intent(record)
        if not is_null(record.get("calls")):
            record = _with_calls(record)
        if isinstance(record.get("slots"), list):
            record = record | {"slots": _as_slots(record["slots"], str(record.get("text", "")))}
        elif "slots" in record:
            record = record | {"slots": _parsed(record["slots"])}
    except ValueError as error:
        raise UnknownShape(place, f"cannot read the record's answer: {error}", record) from None
    if source.if_blank and not has_answer(record):
        record = record | {"intent": _BLANK_LABELS[source.if_blank]}
    return record


def without_special_label(answer: Fields) -> Fields:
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


def _without(record: Fields, *keys: str) -> Fields:
    return {key: value for key, value in record.items() if key not in keys}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _from_trigger(record: Fields, place: Place, source: Source) -> Fields:
    """`should_trigger` says whether one skill or tool is right. The source's `label`, or else a column, says which."""
    should_trigger = as_flag(record[TRIGGER])
    own = None if is_null(record.get("intent")) else record["intent"]
    label = source.label or own
    rest = _without(record, TRIGGER, "intent")
    if label is None:
        if source.columns.get("intent") and not should_trigger:
            return rest  # nothing should trigger, which is a blank answer
        remedy = "Give the source `label: NAME` if every record is about one, or else `columns: {intent: NAME}`"
        flags = "--label NAME, or --column intent=NAME"
        raise SettingNeeded(place, f"`{TRIGGER}` does not say what should trigger. {remedy}", flags)
    if should_trigger:
        return rest | {"intent": own or label}
    if own and own != label:
        rest["intent"] = own
    return rest | {"forbidden": [label, *_listed(record.get("forbidden", []))]}


# Calls


def _from_nested_intent(record: Fields) -> Fields:
    """The column of labels may hold a whole call, or a list of calls."""
    written = record["intent"]
    if _is_call(written):
        return record | _call(written)
    if written and all(map(_is_call, written)):
        return _without(record, "intent") | {"calls": written}
    raise ValueError("`intent` must be one label. In `columns`, a path such as NAME.KEY leads to one inside it")


def _is_call(written: Any) -> bool:
    return isinstance(written, dict) and any(fold(key) in _CALL_NAMES for key in written)


def _with_calls(record: Fields) -> Fields:
    calls = _listed(_parsed(record["calls"], "[{"))
    arguments = _parsed(record.get("slots"))
    if not is_null(arguments) and arguments not in ({}, []):
        pairs = zip(calls, _arguments_of_each(calls, arguments), strict=True)
        calls = [{"intent": name, "slots": slots} for name, slots in pairs]
    return _without(record, "slots") | {"calls": [call if isinstance(call, str) else _call(call) for call in calls]}


def _arguments_of_each(names: list[Any], arguments: Any) -> list[Any]:
    """For a file that has the tools in one column, and their arguments in another."""
    if all(isinstance(name, str) for name in names):
        if isinstance(arguments, list) and len(arguments) == len(names):
            return arguments
        if isinstance(arguments, dict):
            if all(name in names and isinstance(slots, dict) for name, slots in arguments.items()):
                return [arguments.get(name, {}) for name in names]
            if len(names) == 1:
                return [arguments]
    raise ValueError(
        "cannot tell which call each argument is for. List a mapping for each name in `calls`, "
        "or ignore the arguments with `columns: {slots: []}`"
    )


def _call(written: Any) -> Fields:
    """A call as any API or framework writes it, with the keys `intent` and `slots`."""
    if not _is_call(written):
        raise ValueError(
            "each of its `calls` must be a name, or {name, arguments}. Of a list of steps that are lists of calls, "
            "`calls: NAME[0]` in a `select` takes the first step, and `calls: NAME[]` takes all as one answer"
        )
    if isinstance(written.get("function"), dict):
        written = _without(written, "function") | written["function"]
    call: Fields = {}
    for key, value in written.items():
        if is_null(value) or fold(key) in _HARMLESS_IN_A_CALL:
            continue
        if fold(key) in _CALL_NAMES and "intent" not in call:
            call["intent"] = value
        elif fold(key) in _CALL_ARGUMENTS and "slots" not in call:
            call["slots"] = _parsed(value)
        else:
            raise ValueError(f"a call has the key {private(key)}, and only its name and arguments can be checked")
    return call


def _parsed(value: Any, brackets: str = "{") -> Any:
    """APIs and logs write arguments, and whole calls, as JSON in a string."""
    if not isinstance(value, str):
        return value
    if not value.strip():
        return None
    return parse_answer(value) if value.lstrip()[0] in brackets else value


def literal_slots(arguments: Mapping[str, Any]) -> Fields:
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


def _as_slots(entities: Iterable[Any], text: str) -> Fields:
    """A slot for each entity. One that occurs twice has a list of values."""
    values: dict[str, list[Any]] = {}
    for name, value in _named_values(entities, text, ""):
        values.setdefault(name, []).append(value)
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}


def _named_values(entities: Iterable[Any], text: str, parent: str) -> Iterator[tuple[str, Any]]:
    for entity in entities:
        names = [entity[key] for key in _ENTITY_NAMES if isinstance(entity, dict) and entity.get(key)]
        if not names:
            raise ValueError("an entity has no name. Write it as {entity: city, value: Oslo}")
        parts = [parent, names[0], entity.get("role"), entity.get("group")]
        name = ".".join(str(part).strip() for part in parts if not is_null(part) and part != "")
        values = [entity[key] for key in _ENTITY_VALUES if key in entity]
        yield name, values[0] if values else _span(entity, text)
        if isinstance(entity.get("children"), list):
            yield from _named_values(entity["children"], text, name)


def _span(entity: Fields, text: str) -> str:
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
