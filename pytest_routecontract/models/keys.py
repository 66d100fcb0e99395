"""What in a request to a model decides the answer, and which part of that has changed."""

import contextlib
import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from ..core.secrets import without_environment
from .apis import Request
from .prompts import MESSAGE_FIELDS, SYSTEM_FIELDS, texts_in
from .tools import read_tools, tools_of_request

NOT_IN_THE_KEY = frozenset().union(
    ("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "cache_control", "keep_alive"),
    ("service_tier", "store", "storage_routing", "requestMetadata", "safety_identifier", "user", "user_profile_id"),
)
"""These fields are about caches, bills and logs. `metadata` is not among them, since a gateway may route by it."""

# `ignore` is for what the model reads as text. In a model's name or a tool's schema, a date is no clock.
_PROMPT_FIELDS = (*SYSTEM_FIELDS, *MESSAGE_FIELDS, "description")

_MADE_UP_ID = re.compile(r"pyd_ai_[0-9a-f]{32}")
_TOOL_FIELDS = ("tools", "functions", "toolConfig", "tool_choice", "mcp_servers")
_TOOLS = "the tools"
_PARTS = ("the model", _TOOLS, "the system prompt", "the messages", "another field", "the server")
"""A recording has a short digest of each, to tell later which of them changed."""


class Key:
    """What tells a request to a model from any other, however its JSON is laid out."""

    def __init__(self, request: Request, ignore: Sequence[re.Pattern[str]], case_text: str) -> None:
        self.request = request
        whole = json_in_schema_order(without_environment(request.text)) if request.body else {}
        body = {name: value for name, value in whole.items() if name not in NOT_IN_THE_KEY}
        if isinstance(body.get("metadata"), dict):
            body["metadata"].pop("user_id", None)  # Anthropic's name for `user`
        if b"functionCall" in request.content or b"pyd_ai_" in request.content:
            body = without_made_up_ids(body)

        # A date that is part of the case is no clock: a case with another date must not get this one's answer.
        from_the_case = []
        for pattern in ignore:
            before, body = body, without(pattern, body, _PROMPT_FIELDS)
            if body != before:
                from_the_case += [match[0] for match in pattern.finditer(case_text)]
        self._body = body
        self.fingerprint = digest([request.host, request.path, body, *from_the_case])

    @property
    def prompts(self) -> list[str]:
        """All the text that `ignore` applies to, and has left."""
        return list(texts_in(self._body, _PROMPT_FIELDS))

    @cached_property
    def parts(self) -> str:
        others = dict(self._body)
        model = [self.request.path, others.pop("model", None)]
        tools = [others.pop(name, None) for name in _TOOL_FIELDS]
        system = [others.pop(name, None) for name in SYSTEM_FIELDS[:4]]
        messages = []
        for name in MESSAGE_FIELDS:
            value = others.pop(name, [])
            for message in value if isinstance(value, list) else [value]:
                if isinstance(message, dict) and message.get("role") in ("system", "developer"):
                    system.append(message)
                else:
                    messages.append(message)
        parts = model, tools, system, messages, others, self.request.host
        return " ".join(digest(part).hex()[:8] for part in parts)

    @cached_property
    def tools(self) -> dict[str, str]:
        """By each tool's name, a digest of its description and one of its schema."""
        return dict(pair for tool in tools_of_request(self._body) for pair in _tool_digests(json.dumps(tool)))

    def changes_since(self, parts: str, tools: Mapping[str, str]) -> list[str]:
        """In words. An earlier release stored shorter digests, and none of the single tools."""
        changes = []
        for name, now, before in zip(_PARTS, self.parts.split(), parts.split(), strict=False):
            if not now.startswith(before):
                changes += (name == _TOOLS and tools and list(_changed_tools(tools, self.tools))) or [name]
        return changes


@lru_cache(maxsize=4096)
def _tool_digests(definition: str) -> list[tuple[str, str]]:
    with contextlib.suppress(ValueError, TypeError, AttributeError):  # the model's server will say what is wrong
        tools = read_tools([json.loads(definition)])
        return [(tool.name, f"{digest(tool.description).hex()[:6]} {digest(tool.schema).hex()[:6]}") for tool in tools]
    return []


def _changed_tools(before: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    for name in {**before, **now}:
        if name not in before or name not in now:
            yield f"the {'new' if name in now else 'removed'} tool `{name}`"
            continue
        for part, old, new in zip(("description", "schema"), before[name].split(), now[name].split(), strict=False):
            if old != new:
                yield f"the {part} of `{name}`"


def json_in_schema_order(text: str) -> Any:
    return json.loads(text, object_hook=_keeping_schema_order)


def _keeping_schema_order(fields: dict[str, Any]) -> dict[str, Any]:
    """A model fills in a schema's properties in the order in which they are given, so another order is a change."""
    if isinstance(fields.get("properties"), dict):
        fields["properties"] = [list(pair) for pair in fields["properties"].items()]
    return fields


def without_made_up_ids(value: Any, field: str = "") -> Any:
    """Gemini and some local servers give a call no id, so an agent's framework makes up a random one."""
    if isinstance(value, str):
        return _MADE_UP_ID.sub("", value)
    if isinstance(value, list):
        return [without_made_up_ids(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: without_made_up_ids(item, name) for name, item in value.items()}
    if field in ("functionCall", "functionResponse"):
        fields.pop("id", None)
    return fields


def without(pattern: re.Pattern[str], value: Any, under: Collection[str] | None = None) -> Any:
    """Remove the matches from every text, or only from those that are inside a field with one of these names."""
    if isinstance(value, dict):
        return {
            name: without(pattern, item, None if under is None or name in under else under)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [without(pattern, item, under) for item in value]
    return pattern.sub("", value) if under is None and isinstance(value, str) else value


def digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()
