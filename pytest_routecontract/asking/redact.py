"""Making what a router says about itself fit to store: plain JSON, with no keys or tokens in it."""

import dataclasses
import math
import os
import re
from collections.abc import Mapping, Set
from enum import Enum
from pathlib import PurePath
from typing import Any

HIDDEN = "***"

_SECRET = r"(?:api[_-]?key|access[_-]?key|secret[_-]?key|token|secret|password|authorization|credentials?|cookie)"
_SECRET_NAME = re.compile(rf"(?:{_SECRET}|^key|[_-]key)$", re.IGNORECASE)
_SECRET_IN_TEXT = re.compile(
    rf"""(
        \bBearer\s+(?=[\w.~+/=-]{{8}}) | \bBasic\s+(?=[\w+/]{{8,}}=)
        | (?<=://)(?=[^/\s@]+@)
        | [?&]key= | {_SECRET}(?:=['"]?|['"]:\s*['"])(?!Bearer\s|Basic\s)
        | \b(?=sk-[\w-]{{16}})
    )[^\s&@'",)]+""",
    re.IGNORECASE | re.VERBOSE,
)


def plain(value: Any) -> Any:
    """Any value as plain JSON, the same in every process."""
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


def redact(value: Any) -> Any:
    """Plain JSON with its secrets hidden, told by the name of their field or by their look."""
    if isinstance(value, dict):
        return {
            key: HIDDEN if isinstance(item, str) and _SECRET_NAME.search(key) else redact(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [redact(item) for item in value]
    return _SECRET_IN_TEXT.sub(rf"\1{HIDDEN}", value) if isinstance(value, str) else value


def redact_message(text: str) -> str:
    """An error's text, which may quote a key with nothing around it to tell by."""
    for name, secret in os.environ.items():
        if len(secret) >= 8 and _SECRET_NAME.search(name):
            text = text.replace(secret, HIDDEN)
    return str(redact(text))
