"""The model APIs as HTTP: which requests go to a model, what in them decides the answer, and what comes back."""

import base64
import copy
import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import SplitResult, unquote, urljoin, urlsplit

from ..core.plain import json_object
from ..core.secrets import HIDDEN, credentials, without_secrets
from .replies import FailedReply, ModelReply, api_fields
from .streams import read_body, read_stream

Headers = Sequence[tuple[str, str]]


class _Api(NamedTuple):
    path: str
    """A pattern for the end of the path."""
    fields: tuple[str, ...]
    """The body has one of these. A router's own service may well have a /messages too."""
    is_chat: bool = False
    """Its reply may call tools."""


_APIS = (
    # OpenAI, and the servers that follow it
    _Api("/chat/completions", ("messages",), is_chat=True),
    _Api("/responses", ("model", "prompt"), is_chat=True),
    _Api("/responses/(compact|input_tokens)", ("model",)),
    _Api("/v1/completions", ("prompt",)),
    _Api("/(embeddings|moderations)", ("input",)),
    # Anthropic, also on Vertex AI and Bedrock
    _Api("/messages", ("messages",), is_chat=True),
    _Api("/messages/count_tokens", ("messages",)),
    _Api("(:rawPredict|:streamRawPredict|/invoke|/invoke-with-response-stream)", ("anthropic_version",), is_chat=True),
    # Gemini
    _Api(":(generateContent|streamGenerateContent)", ("contents",), is_chat=True),
    _Api(r"/v\d\w*/(.*/)?interactions", ("input",), is_chat=True),
    _Api(":(embedContent|batchEmbedContents|countTokens)", ()),
    _Api("/publishers/[^/]+/models/[^/]+:predict", ()),
    # Bedrock
    _Api("/model/.+/converse(-stream)?", (), is_chat=True),
    _Api("/model/.+/invoke(-with-response-stream)?", ("messages",), is_chat=True),
    _Api("/model/.+/(invoke|invoke-with-response-stream|count-tokens)", ()),
    # Ollama
    _Api("/api/chat", ("model",), is_chat=True),
    _Api("/api/(generate|embed|embeddings)", ("model",)),
)
# A reply that the provider works on in the background is fetched by its id.
_FETCH = re.compile(r"/responses/resp_[^/]+$")
_FETCH_BY_SDK = re.compile(r"/(responses|interactions)/[^/]+$")
_MODEL_IN_PATH = re.compile(r"/(?:models|tunedModels|deployments)/([^/:]+)|/model/(.+)/[\w-]+$")
# What the providers' own clients put in User-Agent, or for Bedrock in Authorization.
_MODEL_SDK = re.compile(r"(OpenAI|Anthropic\w*)/Python|google-genai-sdk/|ollama-python/|/bedrock/aws4_request")
_PROVIDER = re.compile(
    r"api\.(openai\.com|anthropic\.com)|.*\.openai\.azure\.com|openrouter\.ai"
    r"|(generativelanguage|.*aiplatform)\.googleapis\.com|bedrock.*\.amazonaws\.com"
)

# These fields are about caches, bills and logs. The model does not see them.
_NOT_IN_THE_KEY = frozenset().union(
    ("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "cache_control", "keep_alive"),
    ("service_tier", "store", "storage_routing"),
    ("metadata", "requestMetadata", "safety_identifier", "user", "user_profile_id"),
)
_MADE_UP_ID = re.compile(r"pyd_ai_[0-9a-f]{32}")
_TOOL_FIELDS = ("tools", "functions", "toolConfig", "tool_choice", "mcp_servers")
_SYSTEM_FIELDS = ("system", "instructions", "systemInstruction", "system_instruction")
_MESSAGE_FIELDS = ("messages", "input", "contents", "prompt")
PARTS = ("the model", "the tools", "the system prompt", "the messages", "another field")
"""The parts of a request. A recording has a short digest of each, to tell later which of them changed."""

# The Responses API and Gemini's Interactions send these fields of the request back.
_ECHOED = frozenset().union(
    ("instructions", "system_instruction", "prompt", "input", "tools", "text", "response_format"),
    ("metadata", "prompt_cache_key", "safety_identifier", "user"),
)
# The prompt in other forms: vLLM's tokens, llama-server's debug output, and Gemini's steps.
_COPIES_OF_THE_PROMPT = ("prompt_token_ids", "prompt_logprobs", "__verbose")
_INPUT_STEPS = ("user_input", "system_input")
_EVENT = re.compile(r"^(data: ?|)(\{.*\})(?=\r?$)", re.MULTILINE)  # a server-sent event, or one of JSON lines
_BINARY_STREAM = "application/vnd.amazon.eventstream"
_BINARY = "base64:"
_REDIRECTS = (307, 308)


@dataclass(repr=False)  # a traceback would show its key
class Request:
    """Any HTTP request, from any client."""

    method: str
    url: str
    headers: Headers
    content: bytes

    @cached_property
    def address(self) -> SplitResult:
        return urlsplit(self.url)

    @cached_property
    def path(self) -> str:
        return unquote(self.address.path).rstrip("/")

    @cached_property
    def server(self) -> str:
        """A digest of the host and the port, since the name of a company's own server need not be public."""
        host = self.address.hostname
        if host == "localhost":
            host = "127.0.0.1"
        default_port = 443 if self.address.scheme == "https" else 80
        return hashlib.sha256(f"{host}:{self.address.port or default_port}".encode()).hexdigest()[:8]

    @cached_property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", "replace")

    @cached_property
    def body(self) -> dict[str, Any]:
        """Empty if it is no JSON object."""
        return json_object(self.text) or {}

    def header(self, name: str) -> str:
        return _header(self.headers, name)

    @property
    def is_to_provider(self) -> bool:
        """Whether its host or its client shows that it goes to a model's server, whatever it asks for."""
        if _PROVIDER.fullmatch(self.address.hostname or ""):
            return True
        return _MODEL_SDK.search(self.header("user-agent") + self.header("authorization")) is not None

    @cached_property
    def _api(self) -> _Api | None:
        if self.method != "POST":
            return None
        for api in _APIS:
            is_at_path = re.search(f"{api.path}$", self.path)
            if is_at_path and self.body and (not api.fields or not self.body.keys().isdisjoint(api.fields)):
                return api
        return None

    @property
    def is_to_model(self) -> bool:
        """Whether it goes to one of the APIs that can be recorded."""
        if self.method != "GET":
            return self._api is not None
        return bool(_FETCH.search(self.path) or (_FETCH_BY_SDK.search(self.path) and self.is_to_provider))

    @property
    def is_chat(self) -> bool:
        return self._api is not None and self._api.is_chat

    @property
    def model(self) -> str | None:
        if self.body.get("model"):
            return str(self.body["model"])
        found = _MODEL_IN_PATH.search(self.path)
        if found is None:
            return None
        return found[1] or found[2]


def _header(headers: Headers, name: str) -> str:
    for one, value in headers:
        if one.lower() == name:
            return value
    return ""


class Response(NamedTuple):
    status: int
    headers: Headers
    content: bytes

    @classmethod
    def refusal(cls, message: str) -> "Response":
        """An exception would have an SDK wait and try again. None of them does so after a 400."""
        body = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
        return cls(400, [("content-type", "application/json")], json.dumps(body).encode())

    def reply(self) -> ModelReply | None:
        """None if it is no chat model's reply. It raises FailedReply if it says that the server failed."""
        if self.is_binary:
            return read_stream(list(_bedrock_events(self.content)))
        return read_body(self.content)

    def header(self, name: str) -> str:
        return _header(self.headers, name)

    @property
    def is_binary(self) -> bool:
        return self.header("content-type").startswith(_BINARY_STREAM)


def _bedrock_events(content: bytes) -> Iterator[object]:
    from botocore.eventstream import EventStreamBuffer  # type: ignore[import-untyped]  # every such client has it

    messages = EventStreamBuffer()
    messages.add_data(content)
    for message in messages:
        event = json_object(message.payload.decode(errors="replace")) or {}
        if message.headers.get(":message-type") != "event":
            raise FailedReply(event or message.headers)
        if "bytes" in event:  # one of the model's own events
            yield json_object(base64.b64decode(event["bytes"]).decode(errors="replace"))
        else:
            yield {message.headers.get(":event-type"): event}


# What decides the answer


class Key:
    """What tells a request to a model from any other, however its JSON is laid out."""

    def __init__(self, request: Request, ignore: Sequence[re.Pattern[str]], case_text: str) -> None:
        self._request = request
        whole_body = body_in_schema_order(request)
        self._body = {name: value for name, value in whole_body.items() if name not in _NOT_IN_THE_KEY}
        if b"functionCall" in request.content or b"pyd_ai_" in request.content:
            self._body = _without_made_up_ids(self._body)

        # A date that is part of the case is no clock: a case with another date must not get this one's answer.
        from_the_case = []
        for pattern in ignore:
            before, self._body = self._body, _without(pattern, self._body)
            if self._body != before:
                from_the_case += [match[0] for match in pattern.finditer(case_text)]
        self.fingerprint = digest([request.path, self._body, *from_the_case])

    def parts(self) -> list[str]:
        """A short digest for each of PARTS."""
        others = dict(self._body)
        model = [self._request.path, others.pop("model", None)]
        tools = [others.pop(name, None) for name in _TOOL_FIELDS]
        system = [others.pop(name, None) for name in _SYSTEM_FIELDS]
        messages = []
        for name in _MESSAGE_FIELDS:
            value = others.pop(name, [])
            for message in value if isinstance(value, list) else [value]:
                if isinstance(message, dict) and message.get("role") in ("system", "developer"):
                    system.append(message)
                else:
                    messages.append(message)
        return [digest(part).hex()[:4] for part in (model, tools, system, messages, others)]


def body_in_schema_order(request: Request) -> Any:
    return request.body and json.loads(request.text, object_hook=_keeping_schema_order)


def _keeping_schema_order(fields: dict[str, Any]) -> dict[str, Any]:
    """A model fills in a schema's properties in the order in which they are given, so another order is a change."""
    if isinstance(fields.get("properties"), dict):
        fields["properties"] = [list(pair) for pair in fields["properties"].items()]
    return fields


def _without_made_up_ids(value: Any, field: str = "") -> Any:
    """Gemini and some local servers give a call no id, so an agent's framework makes up a random one."""
    if isinstance(value, str):
        return _MADE_UP_ID.sub("", value)
    if isinstance(value, list):
        return [_without_made_up_ids(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: _without_made_up_ids(item, name) for name, item in value.items()}
    if field in ("functionCall", "functionResponse"):
        fields.pop("id", None)
    return fields


def _without(pattern: re.Pattern[str], value: Any) -> Any:
    if isinstance(value, str):
        return pattern.sub("", value)
    if isinstance(value, list):
        return [_without(pattern, item) for item in value]
    if isinstance(value, dict):
        return {name: _without(pattern, item) for name, item in value.items()}
    return value


def digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()


# What a recording holds of a response


def body_to_store(request: Request, response: Response) -> Any:
    """JSON, or the text of a stream, with no key and no echo of the request. None if the request failed."""
    if response.status in _REDIRECTS:
        target = urlsplit(urljoin(request.url, response.header("location")))
        if target.netloc == request.address.netloc:
            return {"location": target.path}
        return {"location": f"{target.scheme}://{target.netloc.rpartition('@')[2]}{target.path}"}

    try:
        reply = response.reply()
    except FailedReply:
        return None
    # A filter stops the same prompt every time, so that is the provider's answer to it.
    is_filtered = reply is not None and reply.refusal is not None
    if response.status != 200 and not is_filtered:
        return None
    if response.is_binary:
        return _BINARY + base64.b64encode(response.content).decode()

    text = without_secrets(response.content.decode("utf-8-sig", "replace"), credentials(request.url, request.headers))
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return without_echo(text) if _EVENT.search(text) else None
    return without_echo(body) if isinstance(body, dict | list) else None


def stored_response(request: Request, status: int, body: Any) -> Response:
    """The response that `body_to_store` was given."""
    if status in _REDIRECTS and isinstance(body, dict):
        location = f"{body.get('location')}?{request.address.query}".removesuffix("?")
        return Response(status, [("location", location)], b"")

    def put_back(part: dict[str, Any]) -> None:
        reply = _echoing_reply(part)
        for name in _ECHOED & reply.keys() & request.body.keys():
            reply[name] = reply[name] or request.body[name]

    body = _with_each_part(copy.deepcopy(body), put_back)
    if not isinstance(body, str):
        content_type, content = "application/json", json.dumps(body).encode()
    elif body.startswith(_BINARY):
        content_type, content = _BINARY_STREAM, base64.b64decode(body.removeprefix(_BINARY))
    elif body.startswith("{"):
        content_type, content = "application/x-ndjson; charset=utf-8", body.encode(errors="replace")
    else:
        content_type, content = "text/event-stream; charset=utf-8", body.encode(errors="replace")
    return Response(status, [("content-type", content_type)], content)


def without_echo(body: Any) -> Any:
    return _with_each_part(body, _remove_echo)


def _remove_echo(part: dict[str, Any]) -> None:
    for name in _COPIES_OF_THE_PROMPT:
        if part.get(name):
            del part[name]
    if part.get("done"):  # Ollama gives the prompt's tokens
        part.pop("context", None)
    if str(part.get("response_type")).startswith("embeddings"):  # Cohere, on Bedrock
        part.pop("texts", None)

    error = part.get("error")
    details = error.get("metadata") if isinstance(error, dict) else None
    if isinstance(details, dict) and "flagged_input" in details:  # OpenRouter quotes the prompt
        details["flagged_input"] = HIDDEN

    reply = _echoing_reply(part)
    for name in _ECHOED & reply.keys():
        if reply[name]:
            reply[name] = [] if name == "tools" else None
    if isinstance(reply.get("steps"), list):
        reply["steps"] = [step for step in reply["steps"] if api_fields(step).get("type") not in _INPUT_STEPS]


def _echoing_reply(part: dict[str, Any]) -> dict[str, Any]:
    """The response or the interaction that a body is, or that an event has. Empty for the other APIs."""
    for name in ("response", "interaction"):
        if isinstance(part.get(name), dict):
            return part[name]  # type: ignore[no-any-return]
    has_items = not part.keys().isdisjoint(("output", "outputs", "steps"))
    if part.get("object") in ("response", "interaction") or ("status" in part and has_items):
        return part
    return {}


def _with_each_part(body: Any, change: Callable[[dict[str, Any]], None]) -> Any:
    """Change a body that is one JSON object, or each event of a stream."""

    def change_event(line: re.Match[str]) -> str:
        event = json_object(line[2])
        if event is None:
            return line[0]
        before = json.dumps(event, ensure_ascii=False)
        change(event)
        after = json.dumps(event, ensure_ascii=False)
        return line[0] if after == before else line[1] + after

    if isinstance(body, str):
        return _EVENT.sub(change_event, body)
    if isinstance(body, dict):
        change(body)
    return body
