"""What YAML, JSON and cells are read into: values that know their lines, and scalars that have no type yet.

Whether `010` is a number depends on where it stands, so the readers leave that to `as_written` and `as_typed`.
`validate` then makes a model of the result, and says in plain words what is wrong with it.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, get_args
from unicodedata import normalize

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..core.english import shortened
from ..core.errors import InputError, Place, misspelt, private, suggest
from ..core.spec import Spec

_M = TypeVar("_M", bound=BaseModel)

MAX_TEXT_CHARS = 100_000
MAX_DEPTH = 50

NO_RESULT = "#a formula with no result in"
"""With its address, this stands for a workbook's formula that gave no value. It is an error only if it is read."""

TOO_LONG = f"a text is longer than {MAX_TEXT_CHARS:,} characters, which is the limit. Shorten it"
TOO_DEEP = f"lists and mappings are nested more than {MAX_DEPTH} deep. Flatten them"

_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_WORDS = dict.fromkeys(_NULLS) | _BOOLEANS
_YES = ("true", "yes", "y", "on", "1", "1.0", "x", "+", "да", "истина")
_NO = ("false", "no", "n", "off", "0", "0.0", "-", "нет", "ложь")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_JSON_SCHEMA_KEYS = ("$schema", "$id", "$ref", "$defs", "$comment")
_SURROGATE = re.compile("[\ud800-\udfff]")

Fields = dict[str, Any]
"""A record's values by key, or a mapping inside one."""
Record = tuple[Place, Fields]
"""A case or a seed as it was read, and where."""


class Bare(str):
    """A scalar that was written without quotes."""


class Number(Bare):
    """A JSON number, as it was written."""


class Map(dict[str, Any]):
    def __init__(self, values: Fields, line: int | None = None) -> None:
        self.update(values)
        self.lines = dict.fromkeys(values, line) if line else {}

    def add(self, key: str, value: Any, place: Place) -> None:
        if key in self:
            raise InputError(place, f"{repeated(key)}, here and on line {self.lines[key]}. Keep one")
        self[key] = value
        self.lines[key] = place.line or 1


class Built(Map):
    """A mapping that `select` made."""


class Seq(list[Any]):
    def __init__(self) -> None:
        self.lines: list[int] = []

    def add(self, value: Any, line: int) -> None:
        self.append(value)
        self.lines.append(line)


class _Numbered(Place):
    number: int

    def __str__(self) -> str:
        return f"{super().__str__()}, record {self.number}"


def numbered(place: Place, number: int) -> Place:
    """The place of a record that has no line to itself."""
    result = _Numbered(*place)
    result.number = number
    return result


def first_line(value: Any) -> int | None:
    if not isinstance(value, Map):
        return None
    return next(iter(value.lines.values()), None)


def own_place(value: Any, outer: Place) -> Place:
    """Where a mapping is written, if it knows that. `outer` is the place of what holds it."""
    return locate(value, list(value)[:1], outer) if isinstance(value, Map) else outer


def repeated(key: str) -> str:
    return f"the key {private(key)} is written twice"


def locate(value: Any, keys: Iterable[str | int], place: Place) -> Place:
    """Where `value[key][key]…` is written, or as near to that as is known. `value` itself is at `place`."""
    line = place.line
    for key in keys:
        if isinstance(value, Map) and key in value:
            line, value = value.lines.get(str(key), line), value[str(key)]
        elif isinstance(value, Seq) and isinstance(key, int) and key < len(value):
            line, value = value.lines[key], value[key]
    return place if line == place.line else Place(place.file, line)


def items(value: Any, place: Place) -> list[tuple[Any, Place]]:
    """The items of a list, which may be written as its only item, each with its place."""
    if isinstance(value, Seq):
        return [(item, Place(place.file, line)) for item, line in zip(value, value.lines, strict=True)]
    if isinstance(value, list):
        return [(item, place) for item in value]
    return [(value, place)]


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Bare) and value in _NULLS)


def clean(text: str) -> str:
    """The text in NFC. Like the functions below, it raises ValueError on what cannot be passed on."""
    if len(text) > MAX_TEXT_CHARS:
        raise ValueError(TOO_LONG)
    if text.isascii():
        return str(text)
    if _SURROGATE.search(text):
        raise ValueError("a text holds half of a \\u escape pair, which is no character. Complete it or remove it")
    return normalize("NFC", str(text))


def as_written(value: Any) -> Any:
    """Plain JSON in which what YAML or a cell left unquoted is text."""
    return _converted(value, _typed_if_number)


def as_expected(value: Any) -> Any:
    """As `as_written`, but an unquoted null is one, and what stands under `$exact` has its type."""
    return _converted(value, _expected)


def as_sent(value: Any, place: Place) -> Any:
    """As an API sent it. A tool's result may be of any length, so no text is checked yet."""
    try:
        return _converted(value, lambda text: _typed(text) if isinstance(text, Number) or is_null(text) else text)
    except ValueError as error:
        raise InputError(place, str(error)) from None


def is_matcher(value: Any) -> bool:
    return isinstance(value, dict) and any(key[:1] == "$" and key not in _JSON_SCHEMA_KEYS for key in value)


def as_typed(value: Any) -> Any:
    """Plain JSON in which what looks like a JSON number, boolean or null is one."""
    return _converted(value, _typed)


def as_text(value: Any) -> Any:
    """Plain JSON in which numbers, too, are text."""
    return _converted(value, clean)


def as_flag(value: Any) -> bool:
    word = str(value).strip().casefold()
    if word not in _YES and word not in _NO:
        raise ValueError("the value is neither yes nor no. Write true or false")
    return word in _YES


def _converted(value: Any, scalar: Callable[[str], Any], depth: int = 0) -> Any:
    if isinstance(value, str):
        return scalar(value)
    if depth > MAX_DEPTH:
        raise ValueError(TOO_DEEP)
    if isinstance(value, dict):
        converted = {}
        for key, item in value.items():
            is_exact = scalar is _expected and key == "$exact"
            converted[clean(key)] = _converted(item, _typed if is_exact else scalar, depth + 1)
        return converted
    if isinstance(value, list):
        return [_converted(item, scalar, depth + 1) for item in value]
    return value


def _typed(text: str) -> Any:
    if isinstance(text, Bare):
        if text in _WORDS:
            return _WORDS[text]
        if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
            return json.loads(text)
    return clean(text)


def _typed_if_number(text: str) -> Any:
    return _typed(text) if isinstance(text, Number) else clean(text)


def _expected(text: str) -> Any:
    return None if is_null(text) else _typed_if_number(text)


# Validation

_PROBLEMS = {
    "missing": "is missing. Add it",
    "string_too_short": "is empty. Fill it in",
    "too_short": "is empty. Fill it in",
    "string_type": "must be text. Put it in quotes",
    "tuple_type": "must be a list, as in [a, b]",
    **dict.fromkeys(["bool_type", "bool_parsing"], "must be true or false"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "must be a whole number"),
    **dict.fromkeys(["float_type", "float_parsing"], "must be a number, as in 0.8"),
    **dict.fromkeys(["dict_type", "model_type"], "must be a mapping, as in {key: value}"),
}


def validate(model: type[_M], values: Any, written: Any, place: Place, other_keys: Iterable[str] = ()) -> _M:
    """Build the model from `values`, which were made from what is `written` at `place`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is what to tell.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(locate(written, problem["loc"], place), _explain(problem, model, other_keys)) from None


def _explain(problem: ErrorDetails, model: type[BaseModel], other_keys: Iterable[str]) -> str:
    path = problem["loc"]
    if problem["type"] == "extra_forbidden":
        return _unknown_key(path, model, other_keys)

    # pydantic puts the names of a union's members in the path, too.
    name = ".".join(key for key in path if isinstance(key, str) and "[" not in key and key != "bool")
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
        return f"in `{name}`, {cause}" if name else cause
    subject = f"`{name}`" if name else "this"
    pydantics_words = problem["msg"].removeprefix("Input ").replace("should", "must")
    return f"{subject} {_PROBLEMS.get(problem['type'], pydantics_words)}"


def _unknown_key(path: Sequence[str | int], model: type[BaseModel], other_keys: Iterable[str]) -> str:
    key = str(path[-1])
    known = _keys_at(model, path[:-1])
    if len(path) == 1:
        known += other_keys
    # A slip in YAML can turn a case's text into a key, but not into a key of a gate or another setting.
    is_in_a_setting = len(path) > 1 and issubclass(model, Spec)
    shown = f"'{shortened(key, 60)}'" if is_in_a_setting or misspelt(key.lower(), known) else private(key)
    if key.lower() == "tool" and "intent" in known:
        return f"unknown key {shown}. Did you mean 'intent'? It names the tool that should be called"
    return f"unknown key {shown}. {suggest(key.lower(), known)}"


def _keys_at(model: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    for key in path:
        if isinstance(key, str) and key in model.model_fields:
            model = _model_in(model.model_fields[key].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    arguments = get_args(annotation)
    if arguments:
        return next(filter(None, map(_model_in, arguments)), None)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return None
