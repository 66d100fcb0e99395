"""The model APIs as HTTP: which requests go to a model, and what comes back."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from ..core.plain import json_object
from .prompts import MESSAGE_FIELDS
from .replies import ModelReply
from .streams import read_body, read_stream

Headers = Sequence[tuple[str, str]]


# The APIs whose body need not name a model, since the URL does, or the server has only one.
_KNOWN_CHAT = re.compile(
    r"(/chat/completions|/v1/completions|/v1/responses|/v\d\w*/(.*/)?interactions"  # OpenAI and its followers; Gemini
    r"|:(generateContent|streamGenerateContent|rawPredict|streamRawPredict)"  # Gemini and Vertex AI
    r"|/model/.+/converse(-stream)?)$"  # Bedrock
)
_KNOWN_OTHER = re.compile(
    r"(/embeddings|/moderations|:(embedContent|batchEmbedContents|countTokens)|/publishers/[^/]+/models/[^/]+:predict"
    r"|/model/.+/(invoke|invoke-with-response-stream|count-tokens))$"
)
_NO_CHAT = re.compile(r"(embed|rerank|moderation|token|compact|/audio/|/images/)[^/]*$", re.IGNORECASE)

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

BINARY_STREAM = "application/vnd.amazon.eventstream"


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
    def is_local(self) -> bool:
        return is_loopback(self.address.hostname or "")

    @property
    def host(self) -> str:
        """With its port, unless it is on this machine, where a port is often chosen at random."""
        port = None if self.is_local or self.address.port in (80, 443) else self.address.port
        return f"{self.address.hostname}:{port or ''}"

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
    def is_to_model(self) -> bool:
        if self.method == "GET":
            return bool(_FETCH.search(self.path) or (_FETCH_BY_SDK.search(self.path) and self.is_to_provider))
        if self.method != "POST" or not self.body:
            return False
        is_known = _KNOWN_CHAT.search(self.path) or _KNOWN_OTHER.search(self.path)
        return bool(is_known) or isinstance(self.body.get("model"), str)

    @property
    def has_conversation(self) -> bool:
        return not self.body.keys().isdisjoint(MESSAGE_FIELDS)

    @cached_property
    def is_chat(self) -> bool:
        """Whether a model is to write the reply, which an embedder or a token count does not."""
        if not self.is_to_model or _NO_CHAT.search(self.path):
            return False
        return self.has_conversation or _KNOWN_CHAT.search(self.path) is not None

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
        return self.header("content-type").startswith(BINARY_STREAM)


def _bedrock_events(content: bytes) -> Iterator[object]:
    from botocore.eventstream import EventStreamBuffer  # type: ignore[import-untyped]  # every such client has it

    messages = EventStreamBuffer()
    messages.add_data(content)
    for message in messages:
        event = json_object(message.payload.decode(errors="replace")) or {}
        if message.headers.get(":message-type") != "event":
            yield {"type": "error", "error": event or message.headers}
        elif "bytes" in event:  # one of the model's own events
            yield json_object(base64.b64decode(event["bytes"]).decode(errors="replace"))
        else:
            yield {message.headers.get(":event-type"): event}


def is_loopback(host: str) -> bool:
    return re.fullmatch(r"(.*\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|::1?", host) is not None
