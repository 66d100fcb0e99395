"""What a recording holds of a response: no key, and no echo of the request."""

import base64
import copy
import json
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from urllib.parse import urljoin, urlsplit

from ..core.plain import json_object
from ..core.secrets import HIDDEN, credentials, masked, without_secrets
from .apis import BINARY_STREAM, Request, Response
from .replies import FailedReply, UnfinishedReply, api_fields

# The Responses API and Gemini's Interactions send these fields of the request back.
_ECHOED = frozenset().union(
    ("instructions", "system_instruction", "prompt", "input", "tools", "text", "response_format"),
    ("metadata", "prompt_cache_key", "safety_identifier", "user"),
)
# The prompt in other forms: vLLM's text and tokens, llama-server's debug output, and Gemini's steps.
_COPIES_OF_THE_PROMPT = ("prompt_text", "prompt_token_ids", "prompt_logprobs", "__verbose")
_INPUT_STEPS = ("user_input", "system_input")
_EVENT = re.compile(r"^(data: ?|)(\{.*\})(?=\r?$)", re.MULTILINE)  # a server-sent event, or one of JSON lines
_PIECE = re.compile(r'"(content|text|delta|arguments|partial_json|thinking|reasoning\w*)": ?"((?:[^"\\]|\\.)+)"')
_BINARY = "base64:"
_REDIRECTS = (307, 308)


def body_to_store(request: Request, response: Response) -> Any:
    """JSON, or the text of a stream, with no key and no echo of the request. None if the request failed."""
    if response.status in _REDIRECTS:
        target = urlsplit(urljoin(request.url, response.header("location")))
        if target.netloc == request.address.netloc:
            return {"location": target.path}
        return {"location": f"{target.scheme}://{target.netloc.rpartition('@')[2]}{target.path}"}

    try:
        reply = response.reply()
    except UnfinishedReply:
        reply = None
    except FailedReply:
        return None
    is_answer = reply is not None and reply.invalid  # a filter's verdict or a malformed call may come as an error
    if response.status != 200 and not is_answer:
        return None
    if response.is_binary:
        return _BINARY + base64.b64encode(response.content).decode()

    text = without_secrets(response.content.decode("utf-8-sig", "replace"), credentials(request.url, request.headers))
    text = masked(text)
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return without_echo(_without_split_keys(text)) if _EVENT.search(text) else None
    return without_echo(body) if isinstance(body, dict | list) else None


def _without_split_keys(stream: str) -> str:
    """A stream cuts a text into pieces, and so a key too. Each of its characters becomes a star."""
    joined: dict[str, str] = defaultdict(str)
    for name, piece in _PIECE.findall(stream):
        joined[name] += piece
    rest: dict[str, str] = {}
    for name, text in joined.items():
        kept = masked(text).split(HIDDEN)
        keys = re.fullmatch("(.*?)".join(map(re.escape, kept)), text) if masked(text) != text else None
        for key in keys.groups() if keys else ():
            rest[name] = rest.get(name, text).replace(key, "*" * len(key))

    def change(piece: re.Match[str]) -> str:
        name, length = piece[1], len(piece[2])
        if name not in rest:
            return piece[0]
        text, rest[name] = rest[name][:length], rest[name][length:]
        return f'"{name}": "{text}"'

    return _PIECE.sub(change, stream) if rest else stream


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
        content_type, content = BINARY_STREAM, base64.b64decode(body.removeprefix(_BINARY))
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
