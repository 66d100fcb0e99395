"""Conversations as cases: chat transcripts, Google ADK's eval sets, and OpenTelemetry's GenAI spans.

A case is a message of the user. Its history is the texts before it, and its answer is the model's first reply to it.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.english import counted
from ..core.errors import InputError, Place, RouterError
from ..models.replies import ModelReply, api_fields, as_list, read_reply, words
from .answers import literal_slots
from .column_names import fold
from .files import SettingNeeded, UnknownShape
from .untyped import Fields, Record, as_sent, own_place

_ROLES = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "model", "ai", "bot"], "assistant"),
    **dict.fromkeys(["tool", "function"], "tool"),
    **dict.fromkeys(["system", "developer"], "system"),
}

_TEXT_PARTS = ("text", "input_text")
_KNOWN_PARTS = ("text", "tool_result", "function_response")
_RESULT = re.compile(".*(tool|call|function)(result|output|response)")
"""The type of a part, or of a whole message, that holds what a tool gave back. It is folded."""

_MESSAGE_KEYS = words("""
    content parts tool_calls function_call tool_call_id tool_call_chunks invalid_tool_calls
    additional_kwargs annotations cache_control logprobs metadata provider_specific_fields response_metadata
    reasoning reasoning_details thinking_blocks usage usage_metadata
""")
"""Under any other key, a list or a mapping may be a call or a picture that would be lost."""
_LIKE_A_CALL = re.compile("(tool|function|action).*")

_NO_REPLY = "no reply follows. To keep such messages, give the source `if_blank`"


@dataclass
class _Turn:
    """A message of the user, and what the model did about it."""

    text: str
    history: list[Fields]
    replies: list[ModelReply] = field(default_factory=list)
    """The parts of the first reply, which some APIs write as several items."""
    is_answered: bool = False
    """A tool has given its result, so any further reply is a later step."""
    needs_a_reply: bool = True
    problem: str | None = None

    @property
    def calls(self) -> list[Fields]:
        calls = [call for reply in self.replies for call in reply.calls]
        return [{"intent": call.intent, "slots": literal_slots(call.slots)} for call in calls]


class Conversations:
    """Reads the conversations of one source, and counts all that does not become a case."""

    def __init__(self, *, keeps_unanswered: bool) -> None:
        self._keeps_unanswered = keeps_unanswered
        self._turns = 0
        self._left_out: dict[str, list[Place]] = {}
        self._expects_no_call = False
        self._knows_tools = False

    def from_transcript(self, record: Fields, place: Place, *, has_own_answer: bool) -> Iterator[Record]:
        """The record's `text` is a list of messages. Its other keys go to each case."""
        turns = _turns(record["text"], place)
        if not turns:
            raise InputError(place, "the transcript has no message of the user. Add one, or remove the record")
        self._knows_tools |= "tools" in record
        if has_own_answer:  # it is for the last message
            turns = [replace(turns[-1], replies=[], needs_a_reply=False)]
        for number, turn in enumerate(turns, 1):
            own_id = {"id": f"{record['id']}-{number}"} if number > 1 and "id" in record else {}
            yield from self._case(turn, record | own_id, place)

    def from_spans(self, exports: Iterable[tuple[Place, Any]], path: Path) -> Iterator[Record]:
        for span, turn in _first_replies(_wanted_spans(exports, path)):
            yield from self._case(turn, {}, span.place)

    def finish(self, path: Path) -> list[str]:
        """A note for each reason why messages were left out."""
        if self._expects_no_call and not self._knows_tools and not self._keeps_unanswered:
            select = "[].{text: messages, intent: messages[-1].content}"
            remedy = f'If a reply is a label, give the source `select: "{select}"`. If not, give it `if_blank: no_call`'
            problem = "no reply calls a tool, so every case would expect no call"
            raise SettingNeeded(path, f"{problem}. {remedy}", f"--select '{select}', or --if-blank no_call")
        return [
            f"{places[0]}: {len(places)} of {counted(self._turns, 'user message')} left out, because {reason}"
            for reason, places in self._left_out.items()
        ]

    def _case(self, turn: _Turn, shared: Fields, place: Place) -> Iterator[Record]:
        """The turn's case, unless it is left out."""
        self._turns += 1
        self._knows_tools |= bool(turn.calls)
        problem = turn.problem or _why_no_answer(turn.replies)
        if not turn.replies and turn.needs_a_reply and not self._keeps_unanswered:
            problem = problem or _NO_REPLY
        if problem:
            self._left_out.setdefault(problem, []).append(place)
            return
        case = shared | {"text": turn.text, "history": turn.history or shared.get("history")}
        if turn.replies:
            case["calls"] = turn.calls
            self._expects_no_call |= not turn.calls
        yield place, case


def _why_no_answer(replies: list[ModelReply]) -> str | None:
    for reply in replies:
        if reply.refusal:  # its words may quote the case
            return "the model declined"
        if reply.invalid:
            return f"the reply is no answer: {reply.invalid}"
    if replies and not any(reply.text or reply.calls for reply in replies):
        return "the reply is empty"
    return None


# Messages


def _turns(transcript: list[Any], place: Place) -> list[_Turn]:
    turns: list[_Turn] = []
    history: list[Fields] = []
    for message in _messages(as_sent(transcript, place)):
        role = _role_of(message)
        reply = _reply(message) if role == "assistant" else ModelReply()
        if role is None or reply is None:
            problem = "cannot read a message, since its role, its type or one of its keys is of no known API"
            raise UnknownShape(place, problem, message)
        parts = _parts(message)
        said = [(kind, text) for kind, text in parts if not _RESULT.fullmatch(fold(kind))]
        has_result = role == "tool" or (role == "user" and said != parts)
        if has_result and turns:
            turns[-1].is_answered = True
        if role == "user" and (not has_result or any(text for _, text in said)):
            turns.append(_user_turn(said, history))
            text = turns[-1].text
        elif role == "assistant":
            text = reply.text
            if turns and not turns[-1].is_answered:
                turns[-1].replies.append(reply)
        else:
            continue
        if text:
            history.append({"role": role, "content": text})
    return turns


def _role_of(message: Fields) -> str | None:
    """One of system, user, assistant and tool. None if the message is not known whole."""
    kind = fold(str(message.get("type", "message")))
    role = _ROLES.get(fold(str(message.get("role", kind))))
    if _RESULT.fullmatch(kind):
        return "tool"
    if role in ("system", "tool"):
        return role
    if kind == "functioncall" or (role is None and "role" not in message):
        return "assistant"  # a whole response, or one item of a response
    has_unknown_key = any(
        key not in _MESSAGE_KEYS and value and (isinstance(value, dict | list) or _LIKE_A_CALL.fullmatch(key))
        for key, value in message.items()
    )
    lacks_content = role == "user" and message.keys().isdisjoint(("content", "parts"))
    return None if has_unknown_key or lacks_content or kind not in ("message", "text", *_ROLES) else role


def _messages(transcript: list[Any]) -> Iterator[Fields]:
    for item in transcript:
        fields = api_fields(item)
        if "user_content" in fields:
            yield from _adk_messages(fields)
        elif "role" not in fields and isinstance(fields.get("data"), dict):  # as LangChain stores a message
            yield {"type": fields.get("type"), **fields["data"]}
        else:
            yield fields


def _adk_messages(invocation: Fields) -> Iterator[Fields]:
    yield {**api_fields(invocation["user_content"]), "role": "user"}
    steps = api_fields(invocation.get("intermediate_data"))
    for event in as_list(steps.get("invocation_events")):
        if content := api_fields(api_fields(event).get("content")):
            yield {"role": "model", **content}
    for call in as_list(steps.get("tool_uses")):  # older files list the calls, and not which were made together
        yield {"role": "model", "tool_calls": [call]}
        yield {"role": "tool"}
    if "final_response" in invocation:
        yield {**api_fields(invocation["final_response"]), "role": "model"}


def _parts(message: Any) -> list[tuple[str, str]]:
    """The type of each part of a message, and its text."""
    found = []
    for part in as_list(message.get("content") or message.get("parts")):
        fields = api_fields(part) if isinstance(part, dict) else {"text": part}
        # Gemini's and Bedrock's parts have no type, and a field that says what they are.
        kind = fields.get("type") or next((name for name in _KNOWN_PARTS if name in fields), "unknown")
        found.append((str(kind), str(fields.get("text") or fields.get("content") or "")))
    return found


def _user_turn(parts: list[tuple[str, str]], history: list[Fields]) -> _Turn:
    turn = _Turn("\n".join(text for kind, text in parts if kind in _TEXT_PARTS).strip(), list(history))
    if any(kind not in _TEXT_PARTS for kind, _ in parts):
        turn.problem = "the message holds more than text, such as a picture"
    elif not turn.text:
        turn.problem = "the message has no text"
    return turn


def _reply(message: Fields) -> ModelReply | None:
    if message.get("type") == "functioncall":  # WebMCP's word
        message = message | {"type": "function_call"}
    elif fold(str(message.get("role", message.get("type")))) in _ROLES:
        message = message | {"role": "assistant"}
    try:
        reply = read_reply(message) or read_reply([message])
    except RouterError:
        return ModelReply(unknown="the server failed")
    if reply and str(message.get("weight")) in ("0", "0.0"):
        reply.unknown = "its weight is 0, which marks a reply that should not be learned"
    return reply


# OpenTelemetry

_INPUT = "gen_ai.input.messages"
_OUTPUT = "gen_ai.output.messages"
_MODEL_OPERATIONS = ("chat", "generate_content", "text_completion")
_FAILED_STATUS = ("2", "STATUS_CODE_ERROR")


@dataclass
class _Span:
    place: Place
    trace: str
    start: str
    """Digits, padded so that they sort as numbers."""
    attributes: Fields
    has_failed: bool

    @property
    def operation(self) -> Any:
        return self.attributes.get("gen_ai.operation.name", "chat" if _INPUT in self.attributes else None)


_CAPTURE = (
    "Turn on your instrumentation's capture of message content. If it follows older conventions, "
    "set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental"
)


def _wanted_spans(exports: Iterable[tuple[Place, Any]], path: Path) -> list[_Span]:
    spans = [span for place, export in exports for span in _spans(export, place)]
    with_messages = [span for span in spans if _INPUT in span.attributes]
    if not with_messages:
        raise InputError(path, f"no span has the attribute {_INPUT}. {_CAPTURE}")
    # An agent's span repeats the messages of the model's spans, with the last reply in place of the first.
    traces_of_models = {span.trace for span in with_messages if span.operation in _MODEL_OPERATIONS}
    return [
        span
        for span in spans
        if span.operation in _MODEL_OPERATIONS or (_INPUT in span.attributes and span.trace not in traces_of_models)
    ]


def _spans(export: Any, place: Place) -> Iterator[_Span]:
    """The messages are attributes of a span, or of an event, which is exported with the span or as a log record."""
    spans = _inside(export, "resource_spans", "scope_spans", "spans")
    log_records = _inside(export, "resource_logs", "scope_logs", "log_records")
    for written in (*spans, *log_records):
        span = api_fields(as_sent(written, place))
        attributes = _attributes(span.get("attributes"))
        for event in as_list(span.get("events")):
            attributes = _attributes(api_fields(event).get("attributes")) | attributes
        status = str(api_fields(span.get("status")).get("code"))
        yield _Span(
            own_place(written, place),
            trace=str(span.get("trace_id") or ""),
            start=str(span.get("start_time_unix_nano") or span.get("time_unix_nano")).zfill(20),
            attributes=attributes,
            has_failed=status in _FAILED_STATUS or "error.type" in attributes,
        )


def _inside(export: Any, *names: str) -> list[Any]:
    found = [export]
    for name in names:
        found = [item for parent in found for item in as_list(api_fields(parent).get(name))]
    return found


def _attributes(pairs: Any) -> Fields:
    fields = map(api_fields, as_list(pairs))
    return {str(pair.get("key")): _attribute_value(pair.get("value")) for pair in fields}


def _attribute_value(written: Any) -> Any:
    """OTLP wraps a value in a mapping whose one key is its type. A whole number is written as a string."""
    for kind, value in api_fields(written).items():
        if kind == "array_value":
            return [_attribute_value(item) for item in _inside(value, "values")]
        if kind == "kvlist_value":
            return _attributes(_inside(value, "values"))
        if kind == "int_value" and str(value).removeprefix("-").isdecimal():
            return int(value)
        return value
    return None


def _first_replies(spans: list[_Span]) -> list[tuple[_Span, _Turn]]:
    """One for each message in a trace. A guardrail or a retry may have been sent the same message."""
    attempts = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.start):
        turn = _turn_of(span)
        attempts[span.trace or id(span), turn.text].append((span, turn))
    return [min(same, key=lambda one: (bool(one[1].problem), not one[1].calls)) for same in attempts.values()]


def _turn_of(span: _Span) -> _Turn:
    try:
        sent, choices = _messages_in(span, _INPUT), _messages_in(span, _OUTPUT)
    except (ValueError, RecursionError):
        return _Turn("", [], problem="the messages are not valid JSON. A limit on an attribute's length may cut them")
    turns = _turns(sent, span.place)
    if not turns:
        return _Turn("", [], problem=f"the span has no message of the user in {_INPUT}. {_CAPTURE}")
    turn = turns[-1]
    if turn.is_answered:  # the span's reply is a later step
        return turn
    if span.has_failed:
        turn.problem = "the request failed"
    reasons = as_list(span.attributes.get("gen_ai.response.finish_reasons"))
    for choice in choices[:1]:
        message = {"finish_reason": next(iter(reasons), None), **api_fields(choice), "role": "assistant"}
        turn.replies.append(_reply(message) or ModelReply())
    return turn


def _messages_in(span: _Span, attribute: str) -> list[Any]:
    """They are structured, or else JSON in a string."""
    value = span.attributes.get(attribute)
    if isinstance(value, str):
        value = json.loads(value)
    return as_list(value)
