"""The texts in the body of a request to a chat model, in any API."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from .replies import as_list
from .tools import read_tools

SYSTEM_FIELDS = ("system", "instructions", "systemInstruction", "system_instruction", "preamble")
MESSAGE_FIELDS = ("messages", "input", "inputs", "contents", "prompt", "message")


def texts_in(value: Any, under: Collection[str] | None = None) -> Iterator[str]:
    """Every text in plain JSON, or only those that are inside a field with one of these names."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from texts_in(item, None if under is None or name in under else under)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item, under)
    elif under is None and isinstance(value, str):
        yield value


def system_prompts(body: Mapping[str, Any]) -> list[str]:
    fields = [body.get(name) for name in SYSTEM_FIELDS]
    return list(_said([*fields, *_messages(body, ("system", "developer"))]))


def user_messages(body: Mapping[str, Any]) -> list[str]:
    """Each part of a message counts as one, since some frameworks join the messages that follow each other."""
    return list(_said(_messages(body, ("user", None))))


def names_of_tools(definitions: Iterable[Any]) -> set[str]:
    with contextlib.suppress(ValueError):  # the model's server will say what is wrong
        return {tool.name for tool in read_tools(definitions)}
    return set()


def _messages(body: Mapping[str, Any], roles: Collection[str | None]) -> list[Any]:
    messages = [message for name in MESSAGE_FIELDS for message in as_list(body.get(name))]
    return [message for message in messages if (message.get("role") if isinstance(message, dict) else None) in roles]


def _said(value: Any) -> Iterator[str]:
    """Without the results of tools, which several APIs put into a user's message."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _said(item)
    elif isinstance(value, dict) and "result" not in str(value.get("type")):
        yield from _said([value.get("text"), value.get("content"), value.get("parts")])
