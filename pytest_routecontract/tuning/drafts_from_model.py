"""Drafts that a chat model writes from a tool's description and schema. No case or seed is ever sent to it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import yaml

from ..core.answers import Call
from ..core.cases import Seed
from ..core.english import as_json
from ..core.errors import Place
from ..core.folding import normalized
from ..core.spec import Heldout
from ..models.prompts import texts_in
from ..models.replies import ModelReply, json_answer
from ..models.tools import Tool
from ..routing.cases import ENOUGH_CASES
from ..routing.suite import RoutingSuite
from ..sources.answers import literal_slots
from ..sources.training_data import examples_in
from ..sources.untyped import as_written
from .drafts import Draft, count_cases, leaked, mutating_labels

TAG = "model_written"

Complete = Callable[[dict[str, Any]], ModelReply]
"""Sends a request for a chat completion, to which it adds the model's name."""

_Task = Literal["requests", "near_misses"]

_NEAR_MISSES = 2
_COPIED_WORDS = 5
_LIKE_CODE = re.compile(r"[_.]|[a-z][A-Z]")
"""A user may well say "weather", but not "get_weather"."""

_PROMPT = yaml.safe_load(Path(__file__).with_name("drafts_prompt.yaml").read_bytes())


def tools_with_few_cases(suite: RoutingSuite) -> list[tuple[Tool, int]]:
    """Each with the number of cases that it lacks, the neediest first. A label that is no tool has only its name."""
    counts = count_cases(suite)
    # With the drafts that wait, a second run goes on where the first stopped.
    counts.update(str(draft.get("intent", "")) for draft in suite.drafts)
    labels = [label for label in suite.labels if counts[label] < ENOUGH_CASES and suite.canonical(label) == label]
    mutating = mutating_labels(suite)
    labels.sort(key=lambda label: (counts[label], label not in mutating))
    return [(suite.toolbox.tools.get(label, Tool(label)), ENOUGH_CASES - counts[label]) for label in labels]


class Writer:
    """Has the model write drafts, and counts in `left_out` those that cannot be used, by the reason."""

    def __init__(self, suite: RoutingSuite, complete: Complete, left_out: Counter[str]) -> None:
        self._suite = suite
        self._complete = complete
        self._left_out = left_out

    def drafts_for(self, tool: Tool, count: int) -> Iterator[Draft]:
        for text, arguments in self._messages(tool, "requests", count):
            if not isinstance(arguments, dict) or any(self._suite.toolbox.violations(Call(tool.name, arguments), ())):
                self._left_out["with arguments that break the schema"] += 1
                continue
            answer: Draft = {"intent": tool.name}
            if arguments and tool.schema:
                answer["slots"] = literal_slots(arguments)
            yield _draft(text, answer, f"a model wrote it as a request for {tool.name}")

        # Another tool may well be right for a near miss, so it only forbids this one.
        for text, _ in self._messages(tool, "near_misses", _NEAR_MISSES):
            yield _draft(text, {"forbidden": [tool.name]}, f"a model wrote it as a near miss of {tool.name}")

    def _messages(self, tool: Tool, task: _Task, count: int) -> Iterator[tuple[str, Any]]:
        reply = self._complete(_request(tool, task, count))
        # Under a grammar, a thinking model never gets to close its thoughts, so its answer is filed as one.
        messages = (json_answer(reply.text or reply.thinking or "") or {}).get("messages")
        if not isinstance(messages, list) or not messages:
            self._left_out[f"in a reply that cannot be read ({reply.invalid or 'no JSON with `messages`'})"] += count
            return
        for message in messages:
            fields = _fields(message)
            if fields is None:
                self._left_out["with no text that can be read"] += 1
            elif _leaks(fields["text"], tool):
                self._left_out["leaked from the tool's description"] += 1
            else:
                yield fields["text"].strip(), fields.get("arguments") or {}


def _draft(text: str, answer: Draft, reason: str) -> Draft:
    return {"text": text, **answer, "tags": [TAG], "unreviewed": reason}


def _request(tool: Tool, task: _Task, count: int) -> dict[str, Any]:
    arguments = dict(tool.schema or {"type": "object", "properties": {}})
    described = {"name": tool.name, "description": tool.description, "parameters": arguments.copy()}
    # A `$ref` starts from the top of the whole schema.
    definitions = {key: arguments.pop(key) for key in ("$defs", "definitions") if key in arguments}

    properties: dict[str, Any] = {"text": {"type": "string"}}
    if task == "requests":
        properties["arguments"] = arguments
    messages = {"type": "array", "items": _object(properties), "minItems": count, "maxItems": count}
    schema = _object({"messages": messages}) | definitions

    def asking(tool: object, count: int) -> dict[str, str]:
        return {"role": "user", "content": f"Tool: {as_json(tool)}\n{_PROMPT[task].format(count=count)}"}

    turns = [{"role": "system", "content": _PROMPT["system"]}]
    for example in _PROMPT["examples"]:
        turns.append(asking(example["tool"], len(example[task])))
        turns.append({"role": "assistant", "content": as_json({"messages": example[task]})})
    return {
        "messages": [*turns, asking(described, count)],
        "response_format": {"type": "json_schema", "json_schema": {"name": "drafts", "schema": schema}},
        "max_tokens": 2048,
    }


def _object(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _fields(message: object) -> dict[str, Any] | None:
    """None if the message has no text, or holds what a file of cases cannot."""
    try:
        fields = as_written(message)
    except ValueError:
        return None
    if isinstance(fields, dict) and isinstance(fields.get("text"), str) and normalized(fields["text"]):
        return fields
    return None


def _leaks(text: str, tool: Tool) -> bool:
    """The router reads the description too, so a case that copies from it passes too easily."""
    if _LIKE_CODE.search(tool.name) and tool.name.casefold() in text.casefold():
        return True
    description = "\n".join([tool.description, *texts_in(tool.schema, under=["description"])])
    words = normalized(text).split()
    length = min(_COPIED_WORDS, len(words))
    described = f" {normalized(description)} "
    for start in range(len(words) - length + 1):
        if f" {' '.join(words[start : start + length])} " in described:
            return True
    pieces = [piece for line in description.splitlines() for piece in examples_in(line)]
    return bool(leaked([text], [Seed(piece, None, Place(Path())) for piece in pieces], Heldout(match="near")))
