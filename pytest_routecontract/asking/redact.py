"""Making what a router says about itself fit to store: plain JSON, with no keys or tokens in it."""

import dataclasses
import math
import os
import re
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from pathlib import PurePath
from typing import Any

HIDDEN = "***"

_SECRET = r"(?:api[_-]?key|access[_-]?key|secret[_-]?key|token|secret|password|authorization|credentials?|cookie)"
_SECRET_NAME = re.compile(rf"{_SECRET}$", re.IGNORECASE)
# Settings call a key all sorts of things. In a request, `prompt_cache_key` or a tool's `key` is data to be compared.
_SECRET_SETTING = re.compile(rf"(?:{_SECRET}|^key|[_-]key)$", re.IGNORECASE)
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


def redact(value: Any, context: Any = None) -> Any:
    """Plain JSON with its secrets hidden. `context` is the router's settings, unless the value itself is.

    A secret is told by the name of its field or by its look. One that the environment or the settings hold under such
    a name is hidden wherever else it stands too, as in an error that quotes it.
    """
    names = _SECRET_SETTING if context is None else _SECRET_NAME
    holders = [dict(os.environ), value if context is None else context]
    known = [secret for secret in _named_secrets(holders) if len(secret) >= 8]

    def hide(item: Any) -> Any:
        if isinstance(item, dict):
            return {
                key: HIDDEN if isinstance(part, str) and names.search(key) else hide(part) for key, part in item.items()
            }
        if isinstance(item, list):
            return [hide(part) for part in item]
        if not isinstance(item, str):
            return item
        for secret in known:
            item = item.replace(secret, HIDDEN)
        return _SECRET_IN_TEXT.sub(rf"\1{HIDDEN}", item)

    return hide(value)


def _named_secrets(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            is_secret = isinstance(item, str) and _SECRET_SETTING.search(name)
            yield from [item.removeprefix("Bearer ")] if is_secret else _named_secrets(item)
    elif isinstance(value, list):
        for item in value:
            yield from _named_secrets(item)
