"""A streamed reply. Its events are joined into the reply that the API gives without streaming, for `replies.py`."""

import functools
import json
import operator
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ..core.answers import ARGUMENT_KEYS, unwrapped_call
from .replies import (
    TEXT_FIELDS,
    FailedReply,
    Fields,
    ModelReply,
    answer_in_error,
    api_fields,
    as_list,
    block_reason,
    read_reply,
)

Events = Sequence[Fields]

_LINE_END = re.compile(r"\r\n|\r|\n")  # `splitlines` would also split inside a JSON string


def read_body(body: bytes | str) -> ModelReply | None:
    """Read the body of an HTTP response: JSON, server-sent events, or JSON lines. None if it is no model's reply."""
    if isinstance(body, bytes):
        body = body.decode("utf-8-sig", "replace")
    whole = _parsed(body)
    if isinstance(whole, dict):
        return read_reply(whole) or answer_in_error(whole.get("message"))  # Bedrock's errors have only this field
    if isinstance(whole, list):  # Gemini's stream, when it is not asked for events
        return read_stream(whole)

    texts = _data_of_events(body) or body.split("\n")
    events = [_parsed(text) for text in texts if text.strip()]
    reply = read_stream([event for event in events if event is not None])
    if reply is not None and None in events:
        raise FailedReply("an event of the stream is not JSON")
    return reply


def read_stream(events: Sequence[object]) -> ModelReply | None:
    """Read all the events of a stream, as an SDK's objects or as JSON. None if they are no model's reply."""
    if events and all(type(event).__name__ == "AIMessageChunk" for event in events):  # LangChain's chunks add up
        return read_reply(functools.reduce(operator.add, events))
    all_fields = [api_fields(event) for event in events]
    types = [re.sub(r"\..*", ".*", f"type {event.get('type')}") for event in all_fields]
    marks = set(types).union(*all_fields)
    join = next((join for needed, join in _JOINS if marks.issuperset(needed)), None)
    for event in all_fields:
        error = event.get("error") or (event.get("type") == "error" and event)
        if error:
            return read_reply({"error": error}) if join else answer_in_error(error)
    if join is None:
        return None
    whole = join(all_fields)
    if whole is None:
        raise FailedReply("the stream ended before the reply was complete")
    return read_reply(whole)


def _parsed(text: str) -> object:
    if text.strip() == "[DONE]":  # the last event of a chat completion
        return {"done": True}
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _data_of_events(body: str) -> list[str]:
    """An empty line ends a server-sent event, and the event's data may take several lines."""
    events = [""]
    for line in _LINE_END.split(body):
        if line.startswith("data:"):
            events[-1] += line.removeprefix("data:") + "\n"
        elif not line:
            events.append("")
    return [data for data in events if data]


def _merged(values: Iterable[object]) -> dict[str, Any]:
    """The last value of each field that is not empty."""
    return {name: item for value in values for name, item in api_fields(value).items() if item}


def _first_alternatives(events: Events, name: str) -> list[Fields]:
    """The pieces of the first choice or candidate, since a request may ask for several."""
    pieces = [api_fields(piece) for event in events for piece in as_list(event.get(name))]
    return [piece for piece in pieces if not piece.get("index")]


# Each of the following gives the whole reply, or None if the stream did not come to its end.


def _join_chat_completion(events: Events) -> Fields | None:
    pieces = _first_alternatives(events, "choices")
    whole, choice = _merged(events), _merged(pieces)
    if "done" not in whole and choice.keys().isdisjoint(("finish_reason", "error")):
        return None
    choice["message"] = _join_messages(piece.get("delta") or piece.get("message") for piece in pieces)
    return whole | {"choices": [choice]}


def _join_messages(pieces: Iterable[object]) -> Fields:
    deltas = list(map(api_fields, pieces))
    texts = {name: "".join(str(delta.get(name, "")) for delta in deltas) for name in TEXT_FIELDS}
    content = [item for delta in deltas for item in as_list(delta.get("content"))]
    return {**texts, "content": content, "tool_calls": _join_calls(deltas)}


def _join_calls(deltas: Events) -> list[dict[str, Any]]:
    calls: list[dict[str, Any]] = []
    open_calls: dict[str, dict[str, Any]] = {}
    for delta in deltas:
        for piece in map(api_fields, as_list(delta.get("tool_calls") or delta.get("function_call"))):
            function = api_fields(unwrapped_call(piece))
            index = str(piece.get("index"))
            call = open_calls.get(index)
            # Some servers give every call the same index, or none. A new call then shows by its name and its id.
            if call is None or (function.get("name") and (not piece.get("id") or piece["id"] != call["id"])):
                call = open_calls[index] = {"id": piece.get("id"), "name": function.get("name")}
                calls.append(call)
            for name in ARGUMENT_KEYS:
                if isinstance(function.get(name), str):
                    call[name] = f"{call.get(name, '')}{function[name]}"
                elif name in function:
                    call[name] = function[name]
    return calls


def _join_response(events: Events) -> Fields | None:
    last_types = ("response.completed", "response.incomplete", "response.failed")
    response = _merged(event.get("response") for event in events if event.get("type") in last_types)
    if not response:
        return None
    items = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
    return {"object": "response", "output": items} | response


def _join_anthropic(events: Events) -> Fields | None:
    heads = [event for event in events if event.get("type") in ("message_start", "message_delta")]
    message = _merged(event.get("message") or event.get("delta") for event in heads)
    if "stop_reason" not in message:
        return None
    blocks: dict[str, dict[str, Any]] = {}
    for event in events:
        if "index" in event:
            delta = api_fields(event.get("delta"))
            block = blocks.setdefault(str(event["index"]), api_fields(event.get("content_block")))
            _append(block, text=delta.get("text"), arguments=delta.get("partial_json"))
            block["incomplete"] = event.get("incomplete")
    # The whole reply does not have an incomplete block either.
    content = as_list(message.get("content")) + [block for block in blocks.values() if not block["incomplete"]]
    usage = api_fields(message.get("usage")) | api_fields(_merged(heads).get("usage"))
    return message | {"role": "assistant", "content": content, "usage": usage}


def _append(block: dict[str, Any], **pieces: object) -> None:
    for name, piece in pieces.items():
        if piece:
            block[name] = f"{block.get(name, '')}{piece}"


def _join_gemini(events: Events) -> Fields | None:
    pieces = _first_alternatives(events, "candidates")
    whole, candidate = _merged(events), _merged(pieces)
    if "finish_reason" not in candidate and not block_reason(whole):
        return None
    parts = [part for piece in pieces for part in as_list(api_fields(piece.get("content")).get("parts"))]
    return whole | {"candidates": [candidate | {"content": {"parts": parts}}]}


def _join_interaction(events: Events) -> Fields | None:
    if not any(event.get("event_type") == "interaction.completed" for event in events):
        return None
    steps: dict[str, dict[str, Any]] = {}
    for event in events:
        if "step" in event:
            steps[str(event.get("index"))] = _merged([event["step"]])  # without the empty arguments of its start
        elif "delta" in event:
            delta = api_fields(event["delta"])
            _add_to_step(steps.setdefault(str(event.get("index")), {"type": delta.get("type")}), delta)
    return {"id": "", "steps": list(steps.values())} | _merged(event.get("interaction") for event in events)


def _add_to_step(step: dict[str, Any], delta: Fields) -> None:
    if delta.get("type") == "arguments_delta":
        _append(step, arguments=delta.get("arguments"))
    elif delta.get("type") == step.get("type"):
        step.update(delta)
    elif not str(delta.get("type")).endswith("annotation_delta"):
        step["content"] = [*as_list(step.get("content")), delta]


def _join_bedrock(events: Events) -> Fields | None:
    whole = _merged(event.get("message_stop") or event.get("metadata") for event in events)
    if "stop_reason" not in whole:
        return None
    blocks: dict[str, dict[str, Any]] = {}
    for event in events:
        step = api_fields(event.get("content_block_start") or event.get("content_block_delta"))
        for item_type, piece in api_fields(step.get("start") or step.get("delta")).items():
            block = blocks.setdefault(f"{step.get('content_block_index')} {item_type}", {"type": item_type})
            details = api_fields(piece)
            _append(block, text=isinstance(piece, str) and piece, arguments=details.pop("input", None))
            block.update(details)
    return whole | {"output": {"message": {"content": list(blocks.values())}}}


def _join_ollama(events: Events) -> Fields | None:
    if not events[-1].get("done"):
        return None
    return {**events[-1], "message": _join_messages(event.get("message") for event in events)}


# A stream is of the first API whose marks it has. A mark is the name of a field, or an event's type.
_JOINS = (
    (["choices"], _join_chat_completion),
    (["type message_start"], _join_anthropic),
    (["candidates"], _join_gemini),
    (["prompt_feedback"], _join_gemini),
    (["event_type"], _join_interaction),
    (["message_start"], _join_bedrock),
    (["message", "done"], _join_ollama),
    (["type response.*"], _join_response),
    (["type error"], _join_response),
)
