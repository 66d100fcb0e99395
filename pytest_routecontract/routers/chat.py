"""A router and a phraser on any server that speaks OpenAI's chat completions, and the client that they share."""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import re
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..core.answers import Decision, Phrase
from ..core.english import as_json
from ..core.errors import RouterError
from ..core.plain import plain
from ..core.training import TrainingData, tell
from ..models.replies import Fields, ModelReply, api_fields, read_reply
from ..running.caller import Caller
from . import CallFailed, Closing, excerpt
from .chat_formats import (
    Completion,
    FormatName,
    InvalidReply,
    OfferedToolsFormat,
    OutputFormat,
    ToolFormat,
    named,
    output_format,
)
from .endpoint import Address, Endpoint, Rejected
from .strict_schema import StrictSchema

PromptSource = str | Callable[..., Any]

_ROUTE = "/chat/completions"
_DEFAULT_FIELDS = {"temperature": 0, "max_tokens": 256}
_TOKENS_FOR_CALLS = 1024


class ChatClient(Closing):
    """Sends requests for chat completions. `url` is a server's bare host, its base URL or the full route."""

    def __init__(
        self,
        url: str,
        *,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30.0,
        retries: int = 3,
    ) -> None:
        __tracebackhide__ = True  # pytest would print the key among the arguments
        self.address = Address(url, api_key, headers)
        path = self.address.url.path.rstrip("/") or "/v1"
        self.address.url = self.address.url.copy_with(path=path.removesuffix(_ROUTE) + _ROUTE)
        self._endpoint = Endpoint(self.address, timeout, retries)
        self.settings = {"family": "chat", **self._endpoint.settings}

    def close(self) -> None:
        self._endpoint.close()

    def complete(self, body: Fields) -> Completion:
        """Send the body as it is. A failure of the server is a RouterError."""
        request = plain(body)
        try:
            reply, retry_ms = self._endpoint.post(request, self._read)
        except CallFailed as failure:
            message = str(failure)
            if isinstance(failure, Rejected):
                message += _how_to_leave_out_field(failure.error, request)
            raise CallFailed(message, dataclasses.replace(failure.spent, request=request)) from None
        return Completion(reply, request, retry_ms)

    def _read(self, data: Any) -> ModelReply:
        reply = read_reply(data) if isinstance(data, dict) else None
        if reply is None:
            shown = excerpt(self.address.hide(as_json(data)), 300)
            raise CallFailed(f"{self.address} did not answer with a chat completion: {shown}")
        return reply


def _how_to_leave_out_field(error: Fields, request: Fields) -> str:
    """A sentence about the request field that the server objects to, if it names one."""
    # `param` may be a path, such as tools[0].function.name. A gateway keeps the provider's words in `metadata`.
    complaint = error.get("param") or f"{error.get('message')} {error.get('metadata')}"
    for field in re.findall(r"\w+", str(complaint)):
        if field in request and field not in ("messages", "model", "tools"):
            return f' To leave `{field}` out of the request, pass body={{"{field}": None}}.'
    return ""


class ChatRouter(Closing):
    """Has a chat model choose one of `labels`, or call a suite's tools."""

    def __init__(
        self,
        url: str,
        *,
        labels: Iterable[Any] = (),
        model: str | None = None,
        prompt: PromptSource | None = None,
        answer: FormatName = "schema",
        slots: Iterable[str] | Fields = (),
        unclear: str | None = "unclear",
        logprobs: bool = False,
        min_score: float | None = None,
        body: Fields | None = None,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30.0,
        retries: int = 3,
    ) -> None:
        __tracebackhide__ = True  # pytest would print the key among the arguments
        self._format = output_format(answer, labels, slots, unclear)
        self._format_name = answer
        self._unclear = unclear
        self._min_score = min_score
        self._client = ChatClient(url, api_key=api_key, headers=headers, timeout=timeout, retries=retries)
        self._has_own_prompt = prompt is not None
        self._prompt = _Prompt(self._format.default_prompt() if prompt is None else prompt)

        self._our_fields = {"model": model, **self._format.request_fields()}
        if logprobs or min_score is not None:
            self._our_fields["logprobs"] = True
        self._users_fields = plain(body or {})
        self._body = _request_body(self._our_fields, self._users_fields)

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        return {
            **self._client.settings,
            "prompt": self._prompt.describe("{text}"),
            **self._body,
            "answer": self._format_name,
            "labels": list(self._format.labels),
            "unclear": self._unclear,
            "min_score": self._min_score,
        }

    def close(self) -> None:
        self._client.close()

    def __call__(
        self,
        text: str,
        history: Sequence[Fields] = (),
        context: Fields | None = None,
        steps: Sequence[Fields] = (),
        tools: Sequence[Any] = (),
    ) -> Decision:
        form, prompt, body = self._request_for(tools)
        tell(self._prompt.training)
        messages = prompt.messages(text, history=history, context=context, steps=steps, tools=tools)
        completion = self._client.complete({**body, "messages": messages})
        try:
            calls, confidence = form.read(completion)
        except InvalidReply as cause:
            return Decision(invalid=str(cause), **completion.spent)

        if not calls:
            extra = {"text": completion.reply.text} if completion.reply.text else {}
            return Decision(calls=(), extra=extra, **completion.spent)
        if all(call.intent == self._unclear for call in calls) and not isinstance(form, OfferedToolsFormat):
            return Decision(clarify=True, **completion.spent)
        # An answer below the threshold keeps its label, so that another threshold can be tried on the same run.
        details = {"clarify": self._is_below_threshold(confidence), "confidence": confidence, **completion.spent}
        if len(calls) == 1:
            return Decision(calls[0].intent, calls[0].slots, **details)
        return Decision(calls=tuple(calls), **details)

    def _request_for(self, tools: Sequence[Any]) -> tuple[OutputFormat, "_Prompt", Fields]:
        """A suite's or a case's tools take the place of those that the labels would make."""
        if not self._format.labels and not tools and not self._users_fields.get("tools"):
            raise RouterError("it has no tools to offer. Give the suite `tools`, or pass `labels` to ChatRouter.")
        if not tools or not isinstance(self._format, ToolFormat):
            return self._format, self._prompt, self._body
        form = OfferedToolsFormat(tools)
        prompt = self._prompt if self._has_own_prompt else _Prompt(form.default_prompt())
        our_fields = {**self._our_fields, "max_tokens": _TOKENS_FOR_CALLS, **form.request_fields()}
        return form, prompt, _request_body(our_fields, self._users_fields)

    def _is_below_threshold(self, confidence: float | None) -> bool:
        if self._min_score is None:
            return False
        if confidence is None:
            raise RouterError(f"{self._client.address} gave no logprobs for the label. Remove `min_score`.")
        return confidence < self._min_score


class ChatPhraser(Closing):
    """Has a chat model put an input into words: as plain text, or with `moods` as JSON with a text and a mood."""

    def __init__(
        self,
        url: str,
        *,
        model: str | None = None,
        prompt: PromptSource | None = None,
        moods: Iterable[Any] = (),
        text_field: str = "text",
        body: Fields | None = None,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30.0,
        retries: int = 3,
    ) -> None:
        __tracebackhide__ = True  # pytest would print the key among the arguments
        self._moods = list(named(moods, "moods"))
        self._text_field = text_field
        our_fields: dict[str, Any] = {"model": model}
        instructions = "Tell the user what the input says, in one short sentence."
        if self._moods:
            properties = {text_field: {"type": "string"}, "mood": {"type": "string", "enum": self._moods}}
            our_fields |= StrictSchema("phrase", properties).request_fields
            instructions += f' Reply in JSON, with "{text_field}" and a "mood" from: {", ".join(self._moods)}.'
        self._client = ChatClient(url, api_key=api_key, headers=headers, timeout=timeout, retries=retries)
        self._prompt = _Prompt(instructions if prompt is None else prompt)
        self._body = _request_body(our_fields, plain(body or {}))

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        return {**self._client.settings, "prompt": self._prompt.describe(_AnyInput()), **self._body}

    def close(self) -> None:
        self._client.close()

    def __call__(self, input: Any) -> Phrase:
        completion = self._client.complete({**self._body, "messages": self._prompt.messages(input)})
        try:
            text, mood = self._read(completion)
        except InvalidReply as cause:
            return Phrase(invalid=str(cause), **completion.spent)
        return Phrase(text, mood, **completion.spent)

    def _read(self, completion: Completion) -> tuple[str, str | None]:
        completion.check()
        said = completion.text()
        if not self._moods and not re.match(r'\{\s*"', said):
            if completion.reply.truncated:
                raise completion.invalid("truncated", said)
            return said, None
        fields = completion.json_in(said)
        text, mood = fields.get(self._text_field), fields.get("mood")
        if not isinstance(text, str):
            raise InvalidReply(f'no text under "{self._text_field}": {excerpt(said)}')
        if (self._moods and mood not in self._moods) or not isinstance(mood, str | None):
            raise InvalidReply(f"unknown mood: {excerpt(str(mood))}")
        return text, mood


def _request_body(our_fields: Fields, users_fields: Fields) -> dict[str, Any]:
    """All but the messages. The user's fields win, and None removes one."""
    if "messages" in users_fields or users_fields.get("stream"):
        raise ValueError(
            "`body` cannot set `messages` or `stream`. To build the messages, pass a function as `prompt`."
        )
    body: dict[str, Any] = {**_DEFAULT_FIELDS, **our_fields}
    if "max_completion_tokens" in users_fields:  # OpenAI refuses the two together
        body["max_tokens"] = None
    body.update(users_fields)
    return {name: value for name, value in body.items() if value is not None}


# The messages


class _Prompt:
    """A system prompt, or the user's function that builds all the messages."""

    def __init__(self, source: PromptSource) -> None:
        self._source = source
        if isinstance(source, str):
            self._caller = Caller(functools.partial(_conversation, source))
        elif callable(source):
            self._caller = Caller(source)
        else:
            kind = type(source).__name__
            raise TypeError(f"`prompt` is a {kind}. Pass a string, or a function that builds messages.")

    def messages(self, main: object, **extras: object) -> list[dict[str, Any]]:
        messages = plain(self._caller.bind(main, **extras)())
        if messages and isinstance(messages, list) and all("role" in api_fields(one) for one in messages):
            return messages
        raise RouterError(
            f"the prompt function returned {reprlib.repr(messages)}. Return a list of messages, such as "
            "[{'role': 'user', 'content': text}]."
        )

    @functools.cached_property
    def training(self) -> TrainingData:
        texts = []
        with contextlib.suppress(Exception):  # a function may need a real case
            texts = [_as_text(message.get("content")) for message in self.messages("{text}")]
        return TrainingData("an example in the prompt of ChatRouter", texts, "prompt")

    def describe(self, placeholder: object) -> object:
        """For `settings`. A function is known by its code, and by what it makes of a placeholder."""
        if isinstance(self._source, str):
            return self._source
        function: Any = getattr(self._source, "func", self._source)  # a partial
        if not inspect.isroutine(function):
            function = type(function)
        description: dict[str, object] = {"function": function.__name__}
        with contextlib.suppress(OSError, TypeError):
            description["code"] = hashlib.sha256(inspect.getsource(function).encode()).hexdigest()[:12]
        with contextlib.suppress(Exception):  # it may well need a real case
            description["messages"] = self.messages(placeholder)
        return description


class _AnyInput(dict[str, str]):
    """A phraser's input that has every key, each with its own name as a placeholder."""

    def __missing__(self, key: str) -> str:
        return f"{{{key}}}"


def _conversation(
    system: str,
    main: object,
    history: Sequence[Fields],
    context: Fields,
    steps: Sequence[Fields],
) -> list[Fields]:
    """What varies comes last, so that the server can keep the system prompt cached."""
    messages = [{"role": "system", "content": system}, *history] if system else list(history)
    said = _as_text(main)
    if context:
        said = f"Context: {_as_text(context)}\n\n{said}"
    messages.append({"role": "user", "content": said})
    for step in steps:
        action = {"intent": step.get("intent"), "slots": step.get("slots")}
        result = {"ok": step.get("ok"), "result": step.get("result")}
        messages.append({"role": "assistant", "content": _as_text(action)})
        messages.append({"role": "user", "content": _as_text(result)})
    return messages


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return as_json(plain(value))
