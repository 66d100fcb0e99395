"""What routers and phrasers answer: a decision with its calls, a phrase, and the tokens that they used."""

import hashlib
import json
import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, fields
from enum import Enum
from functools import cached_property
from numbers import Integral
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BeforeValidator, ConfigDict, FiniteFloat, PlainValidator, StringConstraints
from pydantic.dataclasses import dataclass

from .english import shortened
from .errors import RouterError
from .plain import fields_of, json_object

NAME_KEYS = ("intent", "name")
ARGUMENT_KEYS = ("slots", "arguments", "args", "input", "parameters")


class BrokenArguments(Exception):
    """A model wrote arguments that are no JSON object. That is its miss, and no error of the router."""


def call_fields(value: object) -> dict[str, Any]:
    """A call as ours, OpenAI's, Anthropic's, LangChain's or MCP's, or a label alone."""
    fields = fields_of(value)
    if fields is None:
        return {"intent": value}
    fields = unwrapped_call(fields)
    name = _first_set(fields, NAME_KEYS, None)
    if name is None:
        raise RouterError(f"returned the call {reprlib.repr(value)}, which has no `intent` or `name`. Give it one.")

    arguments = _first_set(fields, ARGUMENT_KEYS, {})
    if arguments == {} and "slot" in fields:
        raise RouterError("returned a call with the unknown field 'slot'. Did you mean 'slots'?")
    if isinstance(arguments, str):
        is_free_text = arguments is fields.get("input")  # one of OpenAI's custom tools
        arguments = {"input": arguments} if is_free_text else json_object(arguments.strip() or "{}")
    slots = fields_of(arguments)
    if slots is None:
        raise BrokenArguments(f"the arguments of {shortened(str(name), 80)} are not a JSON object")
    return {"intent": name, "slots": slots}


def unwrapped_call(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """OpenAI's chat completions keep the name and the arguments one level down."""
    return fields_of(fields.get("function")) or fields_of(fields.get("custom")) or fields


def _first_set(fields: Mapping[str, Any], keys: Sequence[str], default: Any) -> Any:
    for key in keys:
        if fields.get(key) is not None:
            return fields[key]
    return default


class OfferedTools(tuple[Any, ...]):
    """The tool definitions of a request. Most requests have the same, so a file lists them once, and then their id."""

    is_reference = False
    """Whether only the id is known."""

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self, default=str).encode()).hexdigest()[:12]

    @classmethod
    def read(cls, value: Any) -> "OfferedTools":
        if isinstance(value, OfferedTools):
            return value
        if isinstance(value, list | tuple):
            return cls(value)
        if not isinstance(value, Mapping) or "id" not in value or not isinstance(value.get("tools", []), list):
            raise ValueError("Give a list of tool definitions")
        tools = cls(value.get("tools", ()))
        tools.id, tools.is_reference = str(value["id"]), "tools" not in value
        return tools

    def to_json(self, written: set[str] | None) -> dict[str, Any]:
        """`written` has the ids that the reader will have seen, and is added to."""
        if written is not None:
            if self.id in written:
                return {"id": self.id}
            written.add(self.id)
        return {"id": self.id, "tools": list(self)}


_CONFIG = ConfigDict(extra="forbid")
_MAX_LABEL_CHARS = 100_000


def label_name(label: object) -> object:
    """An Enum's member or a whole number as text. Any other value stays as it is."""
    if isinstance(label, Enum):
        return label.value if isinstance(label.value, str) else label.name
    return str(label) if isinstance(label, Integral) and not isinstance(label, bool) else label


def labels_in(value: object) -> list[str]:
    """The value of a field that names a label, or several."""
    values = value if isinstance(value, list | tuple) else [value]
    return [one if isinstance(one, str) else json.dumps(one) for one in values if one not in (None, "")]


def _possible(scores: object) -> object:
    """A score of minus infinity rules a label out, and JSON cannot hold it."""
    if isinstance(scores, Mapping) and -math.inf in scores.values():
        return {label: score for label, score in scores.items() if score != -math.inf}
    return scores


def _as_fields(value: object) -> object:
    given = fields_of(value)
    return value if given is None else given


_Label = Annotated[str, StringConstraints(max_length=_MAX_LABEL_CHARS), BeforeValidator(label_name)]
_Offered = Annotated[Sequence[Any], PlainValidator(OfferedTools.read)]
_Fields = Annotated[Mapping[str, Any], BeforeValidator(_as_fields)]
_Names = Annotated[tuple[str, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


@dataclass(frozen=True, config=_CONFIG)
class Attempt:
    """One stage of a cascade that was tried, whether or not it answered."""

    stage: str
    latency_ms: FiniteFloat
    error: str | None = None


@dataclass(frozen=True, config=_CONFIG)
class Call:
    """One tool call, or one intent of several."""

    intent: _Label
    slots: _Fields = field(default_factory=dict)


_Call = Annotated[Call, BeforeValidator(lambda call: call if isinstance(call, Call) else call_fields(call))]


@dataclass(frozen=True, kw_only=True, config=_CONFIG)
class Answer:
    """What routers and phrasers can both say about how an answer came to be."""

    FREE_FORM: ClassVar[tuple[str, ...]] = ("usage",)
    """The fields that may hold any object, and are stored as plain JSON."""
    MAY_HOLD_SECRETS: ClassVar[tuple[str, ...]] = ("request", "invalid", "attempts", "extra")
    ANSWERING: ClassVar[tuple[str, ...]] = ()
    """The fields of which a mapping needs one, to be taken for an answer with further fields."""

    fallback: bool = False
    """A canned answer, not the model's."""
    invalid: str | None = None
    """Why the model's reply could not be used: truncated, unparsable, or an unknown label."""
    stage: str | None = None
    attempts: tuple[Attempt, ...] = ()
    usage: _Fields | None = None
    request: Mapping[str, Any] | None = None
    retry_ms: FiniteFloat = 0.0
    """Time lost to failed tries and to waiting between them, which is left out of the latency."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else was returned, for the user's own checks and metrics."""

    @property
    def content(self) -> object:
        """What was answered, without the scores and timings, which differ from sample to sample."""
        shared = {spec.name for spec in fields(Answer)}
        return [getattr(self, spec.name) for spec in fields(self) if spec.name not in shared]


@dataclass(frozen=True, config=_CONFIG)
class Decision(Answer):
    """A router's answer. With neither `intent` nor `calls`, or with `clarify`, it asks the person what they meant."""

    FREE_FORM: ClassVar[tuple[str, ...]] = ("usage", "slots", "calls", "executed")
    ANSWERING: ClassVar[tuple[str, ...]] = ("intent", "calls", "clarify", "invalid")

    intent: _Label | None = None
    slots: _Fields = field(default_factory=dict)
    clarify: bool = False
    confidence: FiniteFloat | None = None
    scores: Annotated[Mapping[_Label, FiniteFloat], BeforeValidator(_possible)] | None = None
    deferred: _Names = ()
    """Slots that are filled downstream."""
    calls: tuple[_Call, ...] | None = None
    """In place of `intent`, any number of calls. An empty list is the answer that no tool is needed."""
    executed: tuple[_Call, ...] = field(default=(), kw_only=True)
    """The calls that an agent made before it answered. They are no part of the answer, but may be forbidden."""
    may_execute: _Names = field(default=(), kw_only=True)
    """The tools that the agent is allowed to run. No case can expect them, so they are never unguarded."""
    offered_tools: _Offered | None = field(default=None, kw_only=True, repr=False)
    """The tool definitions of the request to the model, as plain JSON in the provider's own form."""
    label_field: str | None = field(default=None, kw_only=True)
    """An offered tool that has this argument is no label. The argument's values are."""

    def __post_init__(self) -> None:
        if self.calls is None:
            return
        if self.slots and self.calls and all(call.slots != self.slots for call in self.calls):
            raise ValueError("Its `slots` are those of none of its `calls`. Give each call its own")
        if self.intent is None and len(self.calls) == 1:
            object.__setattr__(self, "intent", self.calls[0].intent)
            object.__setattr__(self, "slots", self.calls[0].slots)
        elif self.intent is not None and self.calls and all(call.intent != self.intent for call in self.calls):
            raise ValueError("Its `intent` is none of its `calls`. Give one of the two")

    @cached_property
    def all_calls(self) -> Sequence[Call]:
        """What the router would do, however it said that. Asking and an invalid answer do nothing."""
        if self.clarify or self.invalid is not None:
            return ()
        if self.calls or self.intent is None:
            return self.calls or ()
        return (Call(self.intent, self.slots),)

    @property
    def refused(self) -> bool:
        return self.invalid is None and (self.clarify or (self.intent is None and self.calls is None))

    @property
    def content(self) -> object:
        if self.calls and len(self.calls) > 1:
            return sorted(json.dumps([call.intent, call.slots], sort_keys=True, default=str) for call in self.calls)
        return self.refused or (self.intent, self.slots)


@dataclass(frozen=True, config=_CONFIG)
class Phrase(Answer):
    """A phraser's answer."""

    ANSWERING: ClassVar[tuple[str, ...]] = ("text", "invalid")

    text: str = ""
    mood: _Label | None = None


class Reply(NamedTuple):
    """One timed call. In an episode, `ok` and `result` say how the action that it chose went."""

    answer: Answer
    latency_ms: float | None = None
    ok: bool = True
    result: Any = None


_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")


class Usage(NamedTuple):
    """Model calls and their tokens. None is unknown, which is not zero.

    The input includes the cached tokens, and the output includes the model's thinking.
    """

    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None

    @classmethod
    def read(cls, usage: Mapping[str, Any]) -> "Usage":
        """Read an answer's `usage`, under these field names or those of OpenAI, Anthropic or LangChain."""
        sources = [usage, *(usage[key] for key in _DETAILS if isinstance(usage.get(key), Mapping))]

        def count(*names: str) -> int | None:
            for name in names:
                for source in sources:
                    figure = source.get(name)
                    if isinstance(figure, int | float) and math.isfinite(figure):
                        return int(figure)
            return None

        calls, total = count("calls"), count("total_tokens")
        inputs = count("input_tokens", "prompt_tokens", "input")
        outputs = count("output_tokens", "completion_tokens", "output")
        # Anthropic leaves the cache out of `input_tokens`. A gateway's `prompt_tokens` has it already.
        cache = (count("cache_read_input_tokens") or 0) + (count("cache_creation_input_tokens") or 0)
        if cache and inputs is not None:
            inputs = count("prompt_tokens") or inputs + cache
        # Gemini counts thinking only in the total.
        if total is not None and inputs is not None and total - inputs > (outputs or 0):
            outputs = total - inputs
        cached = count("cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens", "cache_read")
        return cls(1 if calls is None else calls, inputs, outputs, cached)

    @classmethod
    def total(cls, usages: Iterable["Usage"]) -> "Usage":
        """Add up. A figure that is unknown for one call is unknown for the sum."""
        columns = zip(cls(0, 0, 0, 0), *usages, strict=True)
        return cls._make(None if None in column else sum(column) for column in columns)
