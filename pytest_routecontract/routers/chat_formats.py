"""ChatRouter's output formats: how a request holds the model to the labels, and how the label is found in the reply."""

import math
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ..core.answers import BrokenArguments, Call, call_fields
from ..core.english import as_json
from ..core.errors import RouterError
from ..core.plain import plain
from ..models.replies import Fields, ModelReply, api_fields, as_list, json_answer, without_code_fence
from ..models.tools import read_tools
from . import excerpt
from .strict_schema import StrictSchema

FormatName = Literal["schema", "grammar", "token", "tool"]

_DECORATION = " \t\r\n\"'`*.!"
_UNCLEAR = "The message is ambiguous, or fits nothing else."
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_BEFORE_A_LABEL = r'"(?:intent|name)"\s*:\s*"'


class InvalidReply(Exception):
    """The server did its job, but what the model said is no answer."""


class Completion(NamedTuple):
    """One request, and the model's reply to it."""

    reply: ModelReply
    request: Fields
    retry_ms: float

    @property
    def spent(self) -> dict[str, Any]:
        """The fields of an answer that tell of the request."""
        return {"request": self.request, "usage": self.reply.usage or {"calls": 1}, "retry_ms": self.retry_ms}

    def check(self) -> None:
        """Raise InvalidReply if the reply is no answer. Only a text that met the token limit may still be whole."""
        reply = self.reply
        if reply.refusal:
            raise InvalidReply(f"the model declined: {excerpt(reply.refusal)}")
        if reply.unknown or reply.broken_call or (reply.truncated and reply.calls):
            raise InvalidReply(reply.invalid)

    def text(self) -> str:
        """The answer, where a text must be one."""
        reply = self.reply
        was_thinking = reply.text.startswith("<think>") or (reply.thinking is not None and not reply.text)
        if reply.truncated and was_thinking:
            raise InvalidReply("truncated while the model was thinking. Turn thinking off, or raise max_tokens.")
        # Under a grammar, a thinking model never gets to close its thoughts, so the answer is filed as one.
        said = reply.text or (reply.thinking or "").strip()
        if not said:
            raise self.invalid("empty", said)
        return without_code_fence(said)

    def json_in(self, text: str) -> dict[str, Any]:
        """JSON that is closed is whole, even if the model then ran into the token limit."""
        fields = json_answer(text)
        if fields is None:
            raise self.invalid("not a JSON object", text)
        return fields

    def invalid(self, cause: str, text: str) -> InvalidReply:
        if self.reply.truncated:
            cause = "truncated at the token limit"
        return InvalidReply(f"{cause}: {excerpt(text)}")

    def probability(self, text: str, after: str = "") -> float | None:
        """The probability of the tokens that spell `text`, where it last follows the pattern `after`."""
        tokens = [api_fields(token) for token in as_list(self.reply.logprobs)]
        pieces = [bytes(token.get("bytes") or _utf8(token.get("token", ""))) for token in tokens]
        pattern = b"%b(%b)" % (_utf8(after), re.escape(_utf8(text)))
        matches = list(re.finditer(pattern, b"".join(pieces)))
        if not matches:
            return None
        start, end = matches[-1].span(1)
        total, position = 0.0, 0
        for token, piece in zip(tokens, pieces, strict=True):
            if position < end and position + len(piece) > start:
                total += token.get("logprob", math.nan)
            position += len(piece)
        if math.isnan(total):
            return None
        return math.exp(min(total, 0.0))


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


Prediction = tuple[list[Call], float | None]
"""The calls, and the confidence."""


class OutputFormat(ABC):
    """A server may ignore a format, and `body` may replace it. So a reply is read in whichever form it has."""

    has_slots = False
    _start_is_enough = False
    _how_to_reply = "Reply with the label alone."
    _unreadable = "unknown label"

    def __init__(self, labels: Mapping[str, str], slots: Fields) -> None:
        self.labels = labels
        self._slots = slots

    @abstractmethod
    def request_fields(self) -> Fields:
        """Those that hold the model to the labels."""

    def default_prompt(self) -> str:
        lines = ["Choose the label that fits the user's last message."]
        for label, meaning in self.labels.items():
            lines.append(f"- {label}: {meaning}" if meaning else f"- {label}")
        lines.append(self._how_to_reply)
        if self._slots:
            lines[-1] += f" Fill in the slots that the message gives: {', '.join(self._slots)}."
        return "\n".join(lines)

    def read(self, completion: Completion) -> Prediction:
        completion.check()
        calls = completion.reply.calls or _calls_written_in(completion.reply.text)
        if calls is None:
            return self._read_text(completion)
        return self._predict(completion, calls)

    def _read_text(self, completion: Completion) -> Prediction:
        text = completion.text()
        if text.startswith("{"):
            fields = completion.json_in(text)
            if not isinstance(fields.get("intent"), str):
                raise InvalidReply(f'no label under "intent": {excerpt(text)}')
            slots = fields.get("slots")
            if not isinstance(slots, dict | None):
                raise InvalidReply(f"the slots are not a JSON object: {excerpt(as_json(slots))}")
            return self._predict(completion, [Call(fields["intent"], self._slots_in(fields))])

        said = text if text in self.labels else text.strip(_DECORATION)
        label = self._label_for(said)
        if completion.reply.truncated and said:
            label = self._label_that_begins_with(said)
        if label is None:
            raise completion.invalid(self._unreadable, text)
        return [Call(label)], completion.probability(said)

    def _predict(self, completion: Completion, calls: list[Call]) -> Prediction:
        """The calls under the user's own labels. The confidence is that of the least likely one."""
        labelled, probabilities = [], []
        for call in calls:
            label = self._label_for(call.intent)
            if label is None:
                raise InvalidReply(f"unknown label: {excerpt(call.intent)}")
            labelled.append(Call(label, self._filled(call.slots)))
            probability = completion.probability(call.intent, after=_BEFORE_A_LABEL)
            if probability is not None:
                probabilities.append(probability)
        return labelled, min(probabilities) if 0 < len(probabilities) == len(calls) else None

    def _slots_in(self, fields: Fields) -> Any:
        return fields.get("slots") or {}

    def _filled(self, slots: Fields) -> Fields:
        return {name: value for name, value in slots.items() if value not in (None, "")}

    def _label_for(self, said: str) -> str | None:
        return _match(said, self.labels)

    def _label_that_begins_with(self, said: str) -> str | None:
        """The label in a reply that the token limit has cut."""
        labels = [label for label in self.labels if label.casefold().startswith(said.casefold())]
        if len(labels) > 1:
            raise InvalidReply(f"truncated: {said!r} begins both {labels[0]} and {labels[1]}")
        return labels[0] if labels and self._start_is_enough else self._label_for(said)


def _calls_written_in(text: str) -> list[Call] | None:
    """The calls of a text that is a JSON array of them."""
    written = json_answer(text) or {}
    if "intent" in written or not isinstance(written.get("calls"), list):
        return None
    try:
        return [Call(**call_fields(call)) for call in written["calls"]]
    except (BrokenArguments, RouterError, ValueError):
        raise InvalidReply(f"not a list of calls: {excerpt(text)}") from None


class SchemaFormat(OutputFormat):
    """A JSON object, with the label under "intent"."""

    has_slots = True
    _how_to_reply = 'Reply in JSON, with the label as "intent".'
    _unreadable = "not a JSON object"

    @cached_property
    def _schema(self) -> StrictSchema:
        properties: dict[str, Any] = {"intent": {"type": "string", "enum": list(self.labels)}}
        if self._slots:
            properties["slots"] = {"type": "object", "properties": self._slots}
        return StrictSchema("route", properties)

    def request_fields(self) -> Fields:
        return self._schema.request_fields

    def _slots_in(self, fields: Fields) -> Any:
        # Where the server ignores the schema, as Anthropic's does, the model may put the slots beside the label.
        beside = {name: fields[name] for name in self._slots if name in fields and name not in ("intent", "slots")}
        return self._schema.restore(beside | super()._slots_in(fields))


class GrammarFormat(OutputFormat):
    """The bare label, under a GBNF grammar."""

    def request_fields(self) -> Fields:
        return {"grammar": "root ::= " + " | ".join(map(as_json, self.labels))}


class TokenFormat(OutputFormat):
    """The first token of the bare label."""

    _start_is_enough = True

    def request_fields(self) -> Fields:
        return {"max_tokens": 1}


class ToolFormat(OutputFormat):
    """A tool for each label, whose arguments are the slots."""

    has_slots = True
    _how_to_reply = "Reply by calling the tool of that name."
    _tool_choice = "required"

    @cached_property
    def _label_of_tool(self) -> dict[str, str]:
        labels: dict[str, str] = {}
        for label in self.labels:
            labels[_tool_name(label, taken={*self.labels, *labels})] = label
        return labels

    def request_fields(self) -> Fields:
        functions = [self._function(name, label) for name, label in self._label_of_tool.items()]
        tools = [{"type": "function", "function": function} for function in functions]
        return {"tools": tools, "tool_choice": self._tool_choice}

    def _function(self, name: str, label: str) -> dict[str, Any]:
        description = self.labels[label]
        if name != label:  # the prompt speaks of labels, so a tool with another name says which label it is
            description = f"{label}: {description}".removesuffix(": ")
        return {"name": name, "description": description, "parameters": {"type": "object", "properties": self._slots}}

    def _read_text(self, completion: Completion) -> Prediction:
        if completion.reply.truncated:  # the call might have come next
            raise completion.invalid("no tool call", completion.text())
        return [], None

    def _label_for(self, said: str) -> str | None:
        labels = self._label_of_tool | {label: label for label in self.labels}
        name = _match(said, labels)
        return None if name is None else labels[name]


class OfferedToolsFormat(ToolFormat):
    """The tools of a suite or a case. The model may call any number of them, or none."""

    _tool_choice = "auto"

    def __init__(self, definitions: Iterable[Any]) -> None:
        self._tools = {tool.name: tool for tool in read_tools(definitions)}
        for tool in self._tools.values():
            if tool.kind != "function":
                raise RouterError(
                    f"{tool.name} is a provider's own tool, and chat completions can offer only functions. "
                    "Call the provider's SDK in your router, and return its reply."
                )
        super().__init__({name: tool.description for name, tool in self._tools.items()}, {})

    def default_prompt(self) -> str:
        return "Call the tools that the user's last message needs. If none of them fits, call none."

    def _function(self, name: str, label: str) -> dict[str, Any]:
        function, tool = super()._function(name, label), self._tools[label]
        if tool.schema:
            function["parameters"] = tool.schema
        if tool.strict:
            function["strict"] = True
        return function

    def _filled(self, slots: Fields) -> Fields:
        """As the model wrote them, since that is what the tool would get."""
        return slots

    def _label_for(self, said: str) -> str:
        """A tool that was not offered stays in the answer, beside the calls that may do harm."""
        return self._label_of_tool.get(said, said)


_FORMATS: dict[str, type[OutputFormat]] = {
    "schema": SchemaFormat,
    "grammar": GrammarFormat,
    "token": TokenFormat,
    "tool": ToolFormat,
}


def output_format(name: str, labels: Iterable[Any], slots: Iterable[str], unclear: str | None) -> OutputFormat:
    """The format that these arguments of `ChatRouter` describe."""
    if name not in _FORMATS:
        raise ValueError(f"`answer` is {name!r}. Choose from: {', '.join(_FORMATS)}.")
    if slots and not _FORMATS[name].has_slots:
        raise ValueError(f"a {name} answer is a bare label, with no room for slots. Use answer='schema' or 'tool'.")
    meanings = named(labels, "labels", default="")
    if not meanings and name == "tool":
        return OfferedToolsFormat(())
    if not meanings:
        raise ValueError("`labels` is empty. List what the model may answer, or pass `route_suite.labels`.")
    if unclear is not None and not meanings.get(unclear):
        meanings[unclear] = _UNCLEAR
    return _FORMATS[name](meanings, named(slots, "slots", default={"type": "string"}))


def named(items: Iterable[Any], argument: str, default: Any = None) -> dict[str, Any]:
    """Names from a list, a set or an Enum, or from a mapping that says more about each."""
    if isinstance(items, str):
        raise TypeError(f"`{argument}` is one string. Pass a list: {argument}=[{items!r}].")
    if isinstance(items, Mapping):
        return {name: value or default for name, value in plain(items).items()}
    if not isinstance(items, set | frozenset):  # `plain` sorts a set, whose own order changes from run to run
        items = list(items)
    return dict.fromkeys(map(str, plain(items)), default)


def _match(said: str, names: Mapping[str, object]) -> str | None:
    if said in names:
        return said
    for name in names:
        if name.casefold() == said.strip().casefold():
            return name
    return None


def _tool_name(label: str, taken: set[str]) -> str:
    """The label, or a name for it that OpenAI and Anthropic accept."""
    if _TOOL_NAME.fullmatch(label):
        return label
    name = "_".join(_TOOL_NAME.findall(label))
    if label.isascii() and _TOOL_NAME.fullmatch(name) and name not in taken:
        return name
    return f"{name[:55] or 'tool'}_{zlib.crc32(label.encode()):08x}"
