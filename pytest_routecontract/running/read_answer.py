"""Reading whatever a router or a phraser returned as an answer. A model's reply is read in `models/replies.py`."""

import dataclasses
import reprlib
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, TypeVar

from pydantic import ValidationError

from ..core.answers import BrokenArguments, Decision, Phrase
from ..core.errors import RouterError, misspelt
from ..core.plain import fields_of
from ..models.replies import FailedReply, ModelReply, json_answer, read_reply, without_code_fence
from ..models.streams import read_stream
from .caller import RouterStopped, settle

_A = TypeVar("_A", Decision, Phrase)


def as_decision(value: object) -> Decision:
    """Read whatever a router may return."""
    if type(value) is Decision:
        return value
    if hasattr(type(value), "tolist"):  # numpy
        value = value.tolist()  # type: ignore[attr-defined]
    if value is None or isinstance(value, str | Enum) or type(value) is int:
        return _build(Decision, {"intent": value})

    reply = _model_reply(value)
    if reply is not None:
        return decision_from(reply)
    if isinstance(value, list):
        return _build(Decision, {"calls": value})
    wanted = "a label, None, a list of calls, an SDK's whole reply, a Decision or its fields"
    return _from_fields(Decision, value, wanted)


def as_phrase(value: object) -> Phrase:
    """Read whatever a phraser may return."""
    if type(value) is Phrase:
        return value
    if isinstance(value, str):
        return _build(Phrase, {"text": value})
    given = fields_of(value) or {}
    if not isinstance(given.get("text"), str):  # OpenAI's response has a `text` too, which is a setting
        reply = _model_reply(value)
        if reply is not None:
            return _phrase_from(reply)
    return _from_fields(Phrase, value, "a string, a Phrase or a mapping of its fields")


def stop_if_agents_result(value: object) -> None:
    """For a value that is no answer. If an agent has run to its end, each further call would run real tools again."""
    is_of_pydantic_ai = hasattr(value, "all_messages")
    is_of_openai_agents = hasattr(value, "new_items")
    is_of_langgraph = isinstance((fields_of(value) or {}).get("messages"), list)
    if (is_of_pydantic_ai or is_of_openai_agents or is_of_langgraph) and not _has_our_fields(value):
        raise RouterStopped(
            f"returned the result of a whole agent run ({type(value).__name__}), so real tools may have run. "
            "Have the fixture return AgentRouter(your_function), which stops the agent before it runs a tool."
        ) from None


def read_to_end(value: Any) -> Any:
    """The events of an SDK's stream, as a tuple. Any other value comes back as it is."""
    if isinstance(value, dict) and "stream" in value and "ResponseMetadata" in value:  # boto3
        return tuple(value["stream"])
    if isinstance(value, Iterator):
        return tuple(value)
    if isinstance(value, AsyncIterator):
        return settle(_collect(value))
    return value


async def _collect(stream: AsyncIterator[object]) -> tuple[object, ...]:
    return tuple([event async for event in stream])


# A model's reply


def _model_reply(value: object) -> ModelReply | None:
    value = read_to_end(value)
    if _has_our_fields(value):
        return None
    if isinstance(value, list | tuple):
        if any(map(_has_our_fields, value)):
            return None
        return read_stream(value) or read_reply(value)
    return read_reply(value)


def _has_our_fields(value: object) -> bool:
    """Such a value is the router's own answer, whatever other fields it has."""
    given = fields_of(value) or {}
    return not given.keys().isdisjoint(Decision.ANSWERING)


def decision_from(reply: ModelReply) -> Decision:
    if reply.invalid:
        # Nobody runs the calls of a reply that is cut off or broken, but a built-in tool may have run already.
        calls = reply.calls if reply.invalid == reply.unknown else reply.built_in_calls
        return Decision(invalid=reply.invalid, calls=tuple(calls) or None, usage=reply.usage)
    if not reply.calls:
        written = _written_answer(Decision, reply)
        if written is not None:
            return written
    extra = {"text": without_code_fence(reply.text)} if reply.text else {}
    return _build(Decision, {"calls": reply.calls, "extra": extra, "usage": reply.usage})


def _phrase_from(reply: ModelReply) -> Phrase:
    if reply.invalid:
        return Phrase(invalid=reply.invalid, usage=reply.usage)
    return _written_answer(Phrase, reply) or Phrase(reply.text, usage=reply.usage)


def _written_answer(kind: type[_A], reply: ModelReply) -> _A | None:
    """The answer whose fields the model wrote as JSON. A mistake in them is the model's miss, and no error."""
    written = json_answer(reply.text)
    if not written or written.keys().isdisjoint(kind.ANSWERING):
        return None
    try:
        return _from_fields(kind, {**written, "usage": reply.usage}, "")
    except RouterError as error:
        return kind(invalid=f"the model {error}", usage=reply.usage)


# The router's own fields


def _from_fields(kind: type[_A], value: object, wanted: str) -> _A:
    given = fields_of(value)
    if not given:
        shown = reprlib.repr(value)
        if type(value).__repr__ is object.__repr__ or isinstance(value, Iterator | AsyncIterator):
            shown = "an object"  # its address would make each case's error a different one
        raise RouterError(f"returned {shown} ({type(value).__name__}). Return {wanted}.")
    known = [field.name for field in dataclasses.fields(kind)]
    if not isinstance(value, kind):
        if given.get("error"):
            raise FailedReply(given["error"])
        _check_names(kind, given, known)

    # Other languages write an unset field as null.
    ours = {name: item for name, item in given.items() if name in known and item is not None}
    others = {str(name): item for name, item in given.items() if name not in known}
    if others:
        extra = fields_of(ours.get("extra")) or {}
        ours["extra"] = {**extra, **others}
    return _build(kind, ours)


def _check_names(kind: type[_A], given: Mapping[str, Any], known: Sequence[str]) -> None:
    """A misspelt field would go to `extra`, and a misspelt `intent` would be read as asking."""
    unknown = [str(name) for name in given if name not in known]
    for name in unknown:
        near = misspelt(name.lower(), known)
        if near:
            raise RouterError(f"returned the unknown field {name!r}. Did you mean {near!r}? If not, put it in `extra`.")
    if unknown and given.keys().isdisjoint(kind.ANSWERING):
        problem = f"returned the unknown field {unknown[0]!r}, and no {kind.ANSWERING[0]!r}"
        raise RouterError(f"{problem}. The fields are: {', '.join(sorted(known))}.")


def _build(kind: type[_A], given: Mapping[str, Any]) -> _A:
    try:
        return kind(**given)
    except BrokenArguments as error:
        return kind(invalid=str(error), usage=given.get("usage"))
    except ValidationError as error:
        first = error.errors()[0]
        what = "fields that disagree"
        if first["loc"]:
            what = f"{first['loc'][0]}={reprlib.repr(first['input'])}"
        raise RouterError(f"returned {what}. {first['msg'].removeprefix('Value error, ')}.") from None
