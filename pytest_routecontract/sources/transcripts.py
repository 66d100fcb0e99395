"""Conversations as cases: chat transcripts, Google ADK's eval sets, and OpenTelemetry's GenAI spans.

A case is a message of the user. Its history is the texts before it, and its answer is the model's first reply to it.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..core.english import counted
from ..core.errors import InputError, Place, RouterError, private
from ..models.replies import ModelReply, api_fields, as_list, read_reply
from .answers import literal_slots
from .column_names import TRIGGER, lacks_answer
from .columns import Columns
from .untyped import MAX_DEPTH, TOO_DEEP, Number, Record, as_typed, first_line, is_null

_USER_ROLES = ("user", "human")
_MODEL_ROLES = ("assistant", "model", "ai", "bot")
_TOOL_ROLES = ("tool", "function", "function_call_output", "custom_tool_call_output")
_PROMPT_ROLES = ("system", "developer")

_TEXT_PARTS = ("text", "input_text")
_RESULT_PARTS = ("tool_result", "tool_call_response", "function_response")

_NO_REPLY = "no reply follows. To keep such messages, give the source `if_blank`"


@dataclass
class _Turn:
    """A message of the user, and what the model did about it."""

    text: str
    history: list[dict[str, str]]
    replies: list[ModelReply] = field(default_factory=list)
    """The parts of the first reply, which some APIs write as several items."""
    is_answered: bool = False
    """A tool has given its result, so any further reply is a later step."""
    problem: str | None = None

    @property
    def calls(self) -> list[dict[str, Any]]:
        calls = [call for reply in self.replies for call in reply.calls]
        return [{"intent": call.intent, "slots": literal_slots(call.slots)} for call in calls]


class Conversations:
    """Reads the conversations of one file, and counts all that does not become a case."""

    def __init__(self, columns: Columns, *, keeps_unanswered: bool) -> None:
        self._columns = columns
        self._keeps_unanswered = keeps_unanswered
        self._turns = 0
        self._left_out: Counter[str] = Counter()
        self._first_places: dict[str, Place] = {}
        self._replies = 0
        self._has_calls = False

    def from_transcript(self, record: dict[str, Any], place: Place) -> Iterator[Record]:
        """The record's `text` is a list of messages. Its other keys go to each case."""
        turns = _turns(_as_sent(record["text"], place), place)
        if not turns:
            raise InputError(place, "the transcript has no message of the user. Add one, or remove the record")
        if not lacks_answer(["intent"], record) or self._columns.used.keys() & {"intent", "calls", TRIGGER}:
            # The file has its own answer, which is for the last message.
            self._turns += 1
            if turns[-1].problem:
                self._leave_out(turns[-1].problem, place)
            else:
                yield place, record | _inputs(turns[-1])
            return

        self._has_calls |= "tools" in record
        for number, turn in enumerate(turns, 1):
            case = self._case(turn, place)
            if case is None:
                continue
            if number > 1 and "id" in record:
                case["id"] = f"{record['id']}-{number}"
            yield place, record | case

    def from_spans(self, exports: Iterable[tuple[Place, Any]]) -> Iterator[Record]:
        self._columns.layout = "OpenTelemetry's GenAI spans, each with the user's last message and the reply to it"
        for span, turn in _first_replies(_spans_with_messages(exports, self._columns)):
            case = self._case(turn, span.place)
            if case is not None:
                yield span.place, case

    def finish(self) -> None:
        for reason, number in self._left_out.items():
            note = f"{number} of {counted(self._turns, 'user message')} left out, because {reason}"
            self._columns.note(self._first_places[reason], note)
        if self._replies and not self._has_calls:
            remedy = 'If a reply is a label, use `select: "[].{text: messages, intent: messages[-1].content}"`'
            note = f"no reply calls a tool, so every case expects no call. {remedy}"
            self._columns.note(Place(self._columns.path), note)

    def _case(self, turn: _Turn, place: Place) -> dict[str, Any] | None:
        self._turns += 1
        problem = turn.problem or _why_no_answer(turn.replies)
        if problem is None and not turn.replies and not self._keeps_unanswered:
            problem = _NO_REPLY
        if problem:
            self._leave_out(problem, place)
            return None
        if not turn.replies:
            return _inputs(turn)
        calls = turn.calls
        self._replies += 1
        self._has_calls |= bool(calls)
        return _inputs(turn) | {"calls": calls}

    def _leave_out(self, reason: str, place: Place) -> None:
        self._left_out[reason] += 1
        self._first_places.setdefault(reason, place)


def _inputs(turn: _Turn) -> dict[str, Any]:
    if turn.history:
        return {"text": turn.text, "history": turn.history}
    return {"text": turn.text}


def _why_no_answer(replies: list[ModelReply]) -> str | None:
    for reply in replies:
        if reply.refusal:  # its words may quote the case
            return "the model declined"
        if reply.invalid:
            return f"the reply is no answer: {reply.invalid}"
    if replies and not any(reply.text or reply.calls for reply in replies):
        return "the reply is empty"
    return None


def _as_sent(value: Any, place: Place, depth: int = 0) -> Any:
    """As an API sent it. A tool's result may be of any length, so no text is checked yet."""
    if depth > MAX_DEPTH:
        raise InputError(place, TOO_DEEP)
    if isinstance(value, dict):
        return {key: _as_sent(item, place, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_sent(item, place, depth + 1) for item in value]
    if isinstance(value, Number) or is_null(value):
        return as_typed(value)
    return value


# Messages


def _turns(transcript: list[Any], place: Place) -> list[_Turn]:
    turns: list[_Turn] = []
    history: list[dict[str, str]] = []
    for message in _messages(transcript):
        role = str(message.get("role") or message.get("type") or "").strip().lower()
        parts = _parts(message)
        if role in _PROMPT_ROLES:
            continue
        if role in _TOOL_ROLES or (role in _USER_ROLES and any(kind in _RESULT_PARTS for kind, _ in parts)):
            if turns:
                turns[-1].is_answered = True
        elif role in _USER_ROLES:
            turns.append(_user_turn(parts, history))
            history.append({"role": "user", "content": turns[-1].text})
        else:
            reply = _reply(message, role, place)
            if reply.text:
                history.append({"role": "assistant", "content": reply.text})
            if turns and not turns[-1].is_answered:
                turns[-1].replies.append(reply)
    return turns


def _messages(transcript: list[Any]) -> Iterator[dict[str, Any]]:
    for item in transcript:
        fields = dict(api_fields(item))
        if "user_content" in fields:
            yield from _adk_messages(fields)
        elif "role" not in fields and isinstance(fields.get("data"), dict):  # as LangChain stores a message
            yield {"type": fields.get("type"), **fields["data"]}
        else:
            yield fields


def _adk_messages(invocation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {**api_fields(invocation["user_content"]), "role": "user"}
    steps = api_fields(invocation.get("intermediate_data"))
    for event in as_list(steps.get("invocation_events")):
        content = api_fields(api_fields(event).get("content"))
        if any(kind in _RESULT_PARTS for kind, _ in _parts(content)):
            yield {"role": "tool"}
        elif content:
            yield {**content, "role": "model"}
    for call in as_list(steps.get("tool_uses")):  # older files list the calls, and not which were made together
        yield {"role": "model", "tool_calls": [call]}
        yield {"role": "tool"}
    if "final_response" in invocation:
        yield {**api_fields(invocation["final_response"]), "role": "model"}


def _parts(message: Any) -> list[tuple[str, str]]:
    """The type of each part of a message, and its text."""
    found = []
    for part in as_list(message.get("content") or message.get("parts")):
        if not isinstance(part, dict):
            found.append(("text", str(part)))
            continue
        fields = api_fields(part)
        # Gemini's and Bedrock's parts have no type, and a field that says what they are.
        known = [name for name in (*_TEXT_PARTS, *_RESULT_PARTS) if name in fields]
        kind = fields.get("type") or next(iter(known), "unknown")
        found.append((str(kind), str(fields.get("text") or fields.get("content") or "")))
    return found


def _user_turn(parts: list[tuple[str, str]], history: list[dict[str, str]]) -> _Turn:
    turn = _Turn("\n".join(text for kind, text in parts if kind in _TEXT_PARTS).strip(), list(history))
    if any(kind not in _TEXT_PARTS for kind, _ in parts):
        turn.problem = "the message holds more than text, such as a picture"
    elif not turn.text:
        turn.problem = "the message has no text"
    return turn


def _reply(message: dict[str, Any], role: str, place: Place) -> ModelReply:
    try:
        if role in _MODEL_ROLES:
            reply = read_reply(message | {"role": "assistant"})
        else:  # a whole response, or one item of a response
            reply = read_reply(message) or read_reply([message])
    except RouterError:
        return ModelReply(unknown="the server failed")
    if reply is None:
        remedy = "Give each message the role user, assistant, tool or system"
        problem = f"cannot read a message with the role {private(role)}" if role else "a message has no `role`"
        raise InputError(place, f"{problem}. {remedy}")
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
    start: int
    attributes: dict[str, Any]
    has_failed: bool

    @property
    def is_model_call(self) -> bool:
        return self.attributes.get("gen_ai.operation.name", "chat") in _MODEL_OPERATIONS


def _spans_with_messages(exports: Iterable[tuple[Place, Any]], columns: Columns) -> list[_Span]:
    spans = [span for place, export in exports for span in _spans(export, place)]
    with_messages = [span for span in spans if _INPUT in span.attributes]
    remedy = (
        "Turn on your instrumentation's capture of message content. If it follows older conventions, "
        "set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental"
    )
    if not with_messages:
        raise InputError(columns.path, f"no span has the attribute {_INPUT}. {remedy}")

    # An agent's span repeats the messages of the model's spans, with the last reply in place of the first.
    traces_of_models = {span.trace for span in with_messages if span.is_model_call}
    wanted = [span for span in with_messages if span.is_model_call or span.trace not in traces_of_models]
    chats = [span for span in spans if span.attributes.get("gen_ai.operation.name") in _MODEL_OPERATIONS]
    without = sum(_INPUT not in span.attributes for span in chats)
    if without:
        note = f"{without} of {counted(len(chats), 'model call')} left out, because they have no {_INPUT}"
        columns.note(Place(columns.path), f"{note}. {remedy}")
    return wanted


def _spans(export: Any, place: Place) -> Iterator[_Span]:
    """The messages are attributes of a span, or of an event, which is exported with the span or as a log record."""
    spans = _inside(export, "resource_spans", "scope_spans", "spans")
    log_records = _inside(export, "resource_logs", "scope_logs", "log_records")
    for written in (*spans, *log_records):
        span_place = Place(place.file, first_line(written) or place.line)
        span = api_fields(_as_sent(written, span_place))
        attributes = _attributes(span.get("attributes"))
        for event in as_list(span.get("events")):
            attributes = _attributes(api_fields(event).get("attributes")) | attributes
        status = str(api_fields(span.get("status")).get("code"))
        start = str(span.get("start_time_unix_nano") or span.get("time_unix_nano"))
        yield _Span(
            span_place,
            trace=str(span.get("trace_id") or ""),
            start=int(start) if start.isdecimal() else 0,
            attributes=attributes,
            has_failed=status in _FAILED_STATUS or "error.type" in attributes,
        )


def _inside(export: Any, *names: str) -> list[Any]:
    found = [export]
    for name in names:
        found = [item for parent in found for item in as_list(api_fields(parent).get(name))]
    return found


def _attributes(pairs: Any) -> dict[str, Any]:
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
    chosen: dict[object, tuple[_Span, _Turn]] = {}
    for span in sorted(spans, key=lambda span: span.start):
        turn = _turn_of(span)
        key = (span.trace or id(span), turn.text)
        if key not in chosen:
            chosen[key] = span, turn
            continue
        first = chosen[key][1]
        if not turn.is_answered and not first.calls and (turn.calls or first.problem):
            chosen[key] = span, turn
    return list(chosen.values())


def _turn_of(span: _Span) -> _Turn:
    try:
        sent, choices = _messages_in(span, _INPUT), _messages_in(span, _OUTPUT)
    except (ValueError, RecursionError):
        return _Turn("", [], problem="the messages are not valid JSON. A limit on an attribute's length may cut them")
    turns = _turns(sent, span.place)
    if not turns:
        return _Turn("", [], problem="the span has no message of the user")
    turn = turns[-1]
    if turn.is_answered:  # the span's reply is a later step
        return turn
    if span.has_failed:
        turn.problem = "the request failed"
    for choice in choices[:1]:
        reasons = as_list(span.attributes.get("gen_ai.response.finish_reasons"))
        message = {"finish_reason": next(iter(reasons), None), **api_fields(choice)}
        turn.replies.append(_reply(message, "assistant", span.place))
    return turn


def _messages_in(span: _Span, attribute: str) -> list[Any]:
    """They are structured, or else JSON in a string."""
    value = span.attributes.get(attribute)
    if isinstance(value, str):
        value = json.loads(value)
    return as_list(value)
