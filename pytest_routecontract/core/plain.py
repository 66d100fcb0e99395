"""Any object as plain data, whatever framework it comes from."""

import dataclasses
import json
import math
import re
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any


def plain(value: Any) -> Any:
    """Any value as plain JSON, the same in every process."""
    if type(value) is str:  # by far the commonest
        return value
    if isinstance(value, Enum):
        return plain(value.value) if isinstance(value.value, str) else value.name
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Set):
        items = [plain(item) for item in value]
        return sorted(items, key=str) if isinstance(value, Set) else items
    return _plain_object(value)


def _plain_object(value: Any) -> Any:
    if isinstance(value, PurePath):
        return value.as_posix()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain(dataclasses.asdict(value))
    for method in ("tolist", "model_dump"):  # numpy and pydantic
        if hasattr(type(value), method):
            return plain(getattr(value, method)())
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))


def plain_fields(value: object, names: Iterable[str]) -> dict[str, Any]:
    """Those of these attributes that are set, as plain JSON."""
    return {name: plain(getattr(value, name)) for name in names if getattr(value, name)}


def fields_of(value: object) -> Mapping[str, Any] | None:
    """Those of a mapping, a dataclass, a named tuple or a pydantic model. They are not copied."""
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):
        return dict(value)  # type: ignore[call-overload, no-any-return]
    if hasattr(type(value), "_asdict"):
        return value._asdict()  # type: ignore[attr-defined, no-any-return]
    return vars(value) if isinstance(value, SimpleNamespace) else None


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
