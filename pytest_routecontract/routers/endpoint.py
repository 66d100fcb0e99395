"""Posting JSON to a server, within a deadline and a size limit, and without giving its key away."""

import email.utils
import json
import math
import re
import time
import weakref
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import httpx

from ..core.plain import json_object
from ..core.secrets import credentials, without_secrets
from ..models.apis import Request, Response, is_loopback
from ..models.network import relay
from ..models.replies import FailedReply, Fields, answer_in_error
from . import MAX_REPLY_BYTES, OVER_THE_LIMIT, CallFailed, excerpt
from .deadline import Late, call_within
from .retries import Cause, Retries, TransientError

_T = TypeVar("_T")

_CONNECT_TIMEOUT = 3.0
# httpx unpacks a chunk whole. With these encodings that is 64 MB at most; with others it can be gigabytes.
_HEADERS = {"content-type": "application/json", "accept-encoding": "gzip, deflate"}
_TRANSIENT_STATUSES: dict[int, Cause] = {
    408: "crash",
    409: "crash",
    429: "rate limit",
    502: "busy",
    503: "busy",
    504: "busy",
    529: "busy",  # Anthropic's "overloaded"
}


class Address:
    """A server's URL and credentials. As a string it has no key."""

    def __init__(self, url: str, api_key: str | None, headers: Mapping[str, str] | None) -> None:
        __tracebackhide__ = True  # pytest prints the arguments of each frame that it shows
        self.url = _parse_url(url)
        self.headers = {name.lower(): value.strip() for name, value in (headers or {}).items()}
        if api_key and api_key.strip():
            self.headers["authorization"] = f"Bearer {api_key.strip()}"
        for name, value in self.headers.items():
            if not (value.isascii() and value.isprintable()):
                raise ValueError(f"the key or {name} header has a line break or a character outside ASCII. Retype it.")
        self.secrets = credentials(str(self.url), self.headers.items(), long_values=True)
        # A webhook's token stands in its path. A model's name, as in a deployment, has many short parts.
        self._tokens = [part for part in self.url.path.split("/") if re.search(r"(?=[^\W_]*\d)[^\W_]{10}", part)]
        self.is_loopback = is_loopback(self.url.host)

    def __str__(self) -> str:
        return without_secrets(str(self.url.copy_with(userinfo=b"", query=None, fragment=None)), self._tokens)

    def hide(self, text: str) -> str:
        """The text of an error, without even a short key."""
        return without_secrets(text, [*self.secrets, *self._tokens], shortest=4)


def _parse_url(url: str) -> httpx.URL:
    __tracebackhide__ = True
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise ValueError("the server's URL cannot be read. Write it in full, like http://127.0.0.1:8080/v1.")
    return parsed


class Rejected(CallFailed):
    """The server finds fault with the request, however often it is sent. `error` is the object in its reply."""

    def __init__(self, message: str, error: Fields) -> None:
        super().__init__(message)
        self.error = error


class Endpoint:
    """One URL, for any number of threads."""

    def __init__(self, address: Address, timeout: float, retries: int) -> None:
        if timeout <= 0 or retries < 0:
            raise ValueError("`timeout` is in seconds and must be above 0, and `retries` cannot be negative.")
        self.address = address
        url = httpx.URL(str(address)).copy_with(path=address.url.path)
        if address.is_loopback:  # a local port is often picked afresh for each run
            url = url.copy_with(port=None)
        self.settings: dict[str, object] = {"url": str(url), "timeout": timeout}
        header_names = sorted(address.headers.keys() - {"authorization"})
        if header_names:
            self.settings["headers"] = header_names
        self._timeout = timeout
        self._retries = Retries(retries)
        self._client = _open_client(address, timeout)
        self.close = weakref.finalize(self, self._client.close)

    def post(self, body: Fields, read: Callable[[Any], _T]) -> tuple[_T, float]:
        """What `read` makes of the reply's JSON, and the milliseconds that were lost to retries."""
        content = json.dumps(body).encode()
        return self._retries.run(lambda: self._read(self._relay(content), read))

    def _relay(self, content: bytes) -> Response:
        """Replay may have the response, and then nothing is sent."""
        request = Request("POST", str(self.address.url), list(self.address.headers.items()), content)
        return relay(request, lambda: self._send(content))

    def _send(self, content: bytes) -> Response:
        try:
            return call_within(self._timeout, lambda: self._fetch(content))  # httpx limits each read, and not their sum
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            message = f"{self.address} cannot be reached: {self.address.hide(str(error))}. Is the server running?"
            raise TransientError(message, "unreachable") from None
        except (Late, httpx.TimeoutException):
            raise TransientError(f"{self.address} gave no answer within {self._timeout:g} s.", "timeout") from None
        except httpx.RequestError:
            raise TransientError(f"{self.address} dropped the connection, or garbled its reply.", "crash") from None

    def _fetch(self, content: bytes) -> Response:
        deadline, body = time.monotonic() + self._timeout, bytearray()
        with self._client.stream("POST", self.address.url, content=content) as response:
            for part in response.iter_bytes():
                if time.monotonic() > deadline:  # nobody waits for this thread any longer
                    raise Late
                if len(body) + len(part) > MAX_REPLY_BYTES:
                    body.clear()  # the traceback would keep it alive
                    raise CallFailed(f"{self.address} sent {OVER_THE_LIMIT}. Does its reply ever end?")
                body += part
        return Response(response.status_code, response.headers.multi_items(), bytes(body))

    def _read(self, response: Response, read: Callable[[Any], _T]) -> _T:
        answered = f"answered {response.status}"
        if response.status >= 300:
            error = _error_in(response)
            if not answer_in_error(error):
                raise self._failure(response, answered, error)
            response = response._replace(content=json.dumps({"error": error}).encode())
        try:
            data = json.loads(without_secrets(response.content.decode("utf-8-sig"), self.address.secrets))
        except (ValueError, RecursionError):
            raise CallFailed(f"{self._describe(answered, _error_in(response))} That is not JSON in UTF-8.") from None
        try:
            return read(data)
        except FailedReply as failed:
            error = _as_object(failed.error)
            code = str(error.get("code"))  # OpenRouter puts the true status here
            response = response._replace(status=int(code) if re.fullmatch(r"[45]\d\d", code) else 500)
            raise self._failure(response, "did not answer with a chat completion, but with an error", error) from None

    def _failure(self, response: Response, event: str, error: Fields) -> Exception:
        message = self._describe(event, error)
        cause = _TRANSIENT_STATUSES.get(response.status, "crash" if response.status >= 500 else None)
        if "insufficient_quota" in (error.get("code"), error.get("type")):
            cause = "busy"  # OpenAI's 429 for an account with no credit, which waiting does not mend
        if cause:
            return TransientError(message, cause, _retry_after(response))
        return Rejected(message, error) if response.status in (400, 422) else CallFailed(message)

    def _describe(self, event: str, error: Fields) -> str:
        return f"{self.address} {event}: {excerpt(self.address.hide(str(error.get('message', error))), 300)}"


def _open_client(address: Address, timeout: float) -> httpx.Client:
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    transport = None
    if address.is_loopback:  # a client that is given a transport ignores the proxy variables
        transport = httpx.HTTPTransport(limits=limits)
    try:
        client = httpx.Client(
            timeout=httpx.Timeout(timeout, connect=_CONNECT_TIMEOUT), limits=limits, transport=transport
        )
    except (ValueError, httpx.InvalidURL):  # its message would quote the proxy's user name
        raise ValueError(
            "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY cannot be read. "
            "Write a proxy as http://HOST:PORT or socks5://HOST:PORT."
        ) from None
    client.headers.update({**_HEADERS, **address.headers})
    return client


# What a server says when it fails


def _error_in(response: Response) -> Fields:
    location = response.header("location")
    body = f"moved to {location.partition('?')[0]}" if location else response.content.decode("utf-8", "replace")
    return _as_object((json_object(body) or {}).get("error") or body)


def _as_object(error: object) -> Fields:
    return error if isinstance(error, dict) else {"message": error}


def _retry_after(response: Response) -> float:
    """The seconds that the server wants us to wait, or 0. OpenAI and Azure also give milliseconds."""
    milliseconds = _positive_number(response.header("retry-after-ms"))
    if milliseconds:
        return milliseconds / 1000
    value = response.header("retry-after")
    date = email.utils.parsedate_tz(value)
    if date:
        return max(email.utils.mktime_tz(date) - time.time(), 0.0)
    return _positive_number(value)


def _positive_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        return 0.0
    return number if 0 < number < math.inf else 0.0
