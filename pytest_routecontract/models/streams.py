"""A streamed reply. Its events are joined into the reply that the API gives without streaming, for `replies.py`."""

import functools
import json
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from ..core.answers import ARGUMENT_KEYS, unwrapped_call
from ..core.plain import fields_of
from .replies import FailedReply, Fields, ModelReply, answer_in_error, api_fields, as_list, read_reply

_CUT_OFF = "the stream ended before the reply was complete"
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
    join = _how_to_join(all_fields)
    for event in all_fields:
        error = event.get("error") or (event.get("type") == "error" and event)
        if error:
            return read_reply({"error": error}) if join else answer_in_error(error)
    if join is None:
        return None
    whole = join(all_fields)
    if whole is None:
        raise FailedReply(_CUT_OFF)
    return read_reply(whole)


def _how_to_join(events: Sequence[Fields]) -> Callable[[Sequence[Fields]], Fields | None] | None:
    types = {str(event.get("type")) for event in events}
    names = set().union(*events)
    if "choices" in names:
        return _join_chat_completion
    if "message_start" in types:
        return _join_anthropic
    if "candidates" in names or "prompt_feedback" in names:
        return _join_gemini
    if "event_type" in names:
        return _join_interaction
    if "message_start" in names:
        return _join_bedrock
    if "message" in names and "done" in names:
        return _join_ollama
    if "error" in types or any(one.startswith("response.") for one in types):
        return _join_response
    return None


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


def _last(events: Sequence[Fields], name: str) -> Any:
    for event in reversed(events):
        if event.get(name):
            return event[name]
    return None


def _first_alternatives(events: Sequence[Fields], name: str) -> list[Fields]:
    """The pieces of the first choice or candidate, since a request may ask for several."""
    pieces = [api_fields(piece) for event in events for piece in as_list(event.get(name))]
    return [piece for piece in pieces if not piece.get("index")]


# Each of the following gives the whole reply, or None if the stream did not come to its end.


def _join_chat_completion(events: Sequence[Fields]) -> Fields | None:
    choices = _first_alternatives(events, "choices")
    finish_reason, error = _last(choices, "finish_reason"), _last(choices, "error")
    if not (finish_reason or error or _last(events, "done")):
        return None
    deltas = [api_fields(choice.get("delta") or choice.get("message")) for choice in choices]
    message = _join_messages(deltas)
    message["tool_calls"] = _join_calls(deltas)
    choice = {"message": message, "finish_reason": finish_reason, "error": error}
    return {"choices": [choice], "usage": _last(events, "usage")}


def _join_messages(deltas: Sequence[Fields]) -> dict[str, Any]:
    message: dict[str, Any] = {"content": []}
    for delta in deltas:
        message["content"] += as_list(delta.get("content"))
    for name in ("refusal", "reasoning_content", "reasoning", "thinking"):
        message[name] = "".join(str(delta.get(name, "")) for delta in deltas)
    return message


def _join_calls(deltas: Sequence[Fields]) -> list[dict[str, Any]]:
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


def _join_response(events: Sequence[Fields]) -> Fields | None:
    last_types = ("response.completed", "response.incomplete", "response.failed")
    response = api_fields(_last([event for event in events if event.get("type") in last_types], "response"))
    if not response:
        return None
    items = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
    return {**response, "object": "response", "output": response.get("output") or items}


def _join_anthropic(events: Sequence[Fields]) -> Fields | None:
    message: dict[str, Any] = {}
    usage: dict[str, Any] = {}
    blocks: dict[str, dict[str, Any]] = {}
    for event in events:
        index = str(event.get("index"))
        if event.get("type") == "message_start":
            message.update(api_fields(event.get("message")))
            usage.update(api_fields(message.get("usage")))
        elif event.get("type") == "message_delta":
            message.update(api_fields(event.get("delta")))
            usage.update(api_fields(event.get("usage")))
        elif event.get("type") == "content_block_start":
            blocks[index] = api_fields(event.get("content_block"))
        elif event.get("type") == "content_block_delta":
            delta = api_fields(event.get("delta"))
            _append(blocks.setdefault(index, {}), text=delta.get("text"), arguments=delta.get("partial_json"))
        elif event.get("type") == "content_block_stop" and event.get("incomplete"):
            blocks.pop(index, None)  # the whole reply does not have it either
    if not message.get("stop_reason"):
        return None
    content = as_list(message.get("content")) + list(blocks.values())
    return {**message, "role": "assistant", "content": content, "usage": usage}


def _append(block: dict[str, Any], **pieces: object) -> None:
    for name, piece in pieces.items():
        if piece:
            block[name] = f"{block.get(name, '')}{piece}"


def _join_gemini(events: Sequence[Fields]) -> Fields | None:
    whole: dict[str, Any] = {}
    for event in events:
        whole.update(event)
    candidate: dict[str, Any] = {}
    parts = []
    for piece in _first_alternatives(events, "candidates"):
        candidate.update({name: value for name, value in piece.items() if value})
        parts += as_list(api_fields(piece.get("content")).get("parts"))
    if "finish_reason" not in candidate and "block_reason" not in api_fields(whole.get("prompt_feedback")):
        return None
    return {**whole, "candidates": [{**candidate, "content": {"parts": parts}}]}


def _join_interaction(events: Sequence[Fields]) -> Fields | None:
    interaction: dict[str, Any] = {}
    steps: dict[str, dict[str, Any]] = {}
    for event in events:
        interaction.update(api_fields(event.get("interaction")))
        if "step" in event:
            steps[str(event.get("index"))] = api_fields(event["step"])
        elif "delta" in event:
            delta = api_fields(event["delta"])
            _add_to_step(steps.setdefault(str(event.get("index")), {"type": delta.get("type")}), delta)
    if not any(event.get("event_type") == "interaction.completed" for event in events):
        return None
    return {"id": "", **interaction, "steps": interaction.get("steps") or list(steps.values())}


def _add_to_step(step: dict[str, Any], delta: Fields) -> None:
    if delta.get("type") == "arguments_delta":
        if not isinstance(step.get("arguments"), str):  # the step began with an empty object
            step.pop("arguments", None)
        _append(step, arguments=delta.get("arguments"))
    elif delta.get("type") == step.get("type"):
        step.update(delta)
    elif not str(delta.get("type")).endswith("annotation_delta"):
        step["content"] = [*as_list(step.get("content")), delta]


def _join_bedrock(events: Sequence[Fields]) -> Fields | None:
    stop_reason = api_fields(_last(events, "message_stop")).get("stop_reason")
    if not stop_reason:
        return None
    blocks: dict[str, dict[str, Any]] = {}
    for event in events:
        step = api_fields(event.get("content_block_start") or event.get("content_block_delta"))
        for item_type, piece in api_fields(step.get("start") or step.get("delta")).items():
            if item_type == "citation":  # it belongs to a text
                continue
            block = blocks.setdefault(f"{step.get('content_block_index')} {item_type}", {"type": item_type})
            if fields_of(piece) is None:
                _append(block, text=piece)
            else:
                details = api_fields(piece)
                _append(block, arguments=details.pop("input", None))
                block.update(details)
    usage = api_fields(_last(events, "metadata")).get("usage")
    return {"output": {"message": {"content": list(blocks.values())}}, "stop_reason": stop_reason, "usage": usage}


def _join_ollama(events: Sequence[Fields]) -> Fields | None:
    if not events[-1].get("done"):
        return None
    deltas = [api_fields(event.get("message")) for event in events]
    message = _join_messages(deltas)
    message["tool_calls"] = [call for delta in deltas for call in as_list(delta.get("tool_calls"))]
    return {**events[-1], "message": message}
