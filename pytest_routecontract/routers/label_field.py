"""AgentRouter's `label`: a call or a JSON reply that has this field is labelled by its value."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..core.answers import Call, labels_in
from ..models.prompts import names_of_tools
from ..models.replies import ModelReply, json_answer

# Where the APIs keep the schema of a JSON reply: OpenAI's two, Anthropic's two, Gemini's and Ollama's.
_FORMAT_FIELDS = ("response_format", "text", "output_config", "output_format", "generationConfig", "format")


def labelled(reply: ModelReply, field: str, tools: Sequence[Any]) -> ModelReply:
    offered = names_of_tools(tools)
    calls = []
    for call in reply.calls:
        is_made_up = offered and call.intent not in offered
        calls += [call] if is_made_up else _calls(call.slots, field) or [call]

    written = json_answer(reply.text) or {}
    calls += _calls(written, field)
    # The agent may find a route in such a text. To take it for no call would hide that.
    if not (calls or tools or field in written) and re.search(rf"(?i){{|\b{re.escape(field)}\W*[:=]", reply.text):
        problem = f"the reply is no JSON object with the field {field!r}. If it is a guardrail's, name that in `allow`"
        return dataclasses.replace(reply, broken_call=problem)
    return dataclasses.replace(reply, calls=calls)


def _calls(fields: Mapping[str, Any], field: str) -> list[Call]:
    slots = {name: value for name, value in fields.items() if name != field}
    return [Call(label, slots) for label in labels_in(fields.get(field))]


def format_as_tool(body: Mapping[str, Any], field: str, tools: Sequence[Any], *, has_labels: bool) -> list[Any]:
    """The schema of a JSON reply lists labels as a tool's does. If no schema has the field, any label may come."""
    schemas = list(_schemas_with(field, [body.get(name) for name in _FORMAT_FIELDS]))
    if has_labels and not any(_schemas_with(field, list(tools))):
        schemas.append({"properties": {field: {}}})
    return [{"name": "the reply", "parameters": schema} for schema in schemas[:1]]


def _schemas_with(field: str, value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        if isinstance(value.get("properties"), dict) and field in value["properties"]:
            yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _schemas_with(field, item)
