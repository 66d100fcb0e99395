"""Standing between Python's HTTP clients and the network, for replay and for AgentRouter.

Each of these two has a `Listener` for each sample. While `listening` lasts, the listener sees the requests of that
sample, in whatever thread or task they are made. Every patch and every private name that this takes is in this
module. The patches last while somebody listens, or for as long as a wider `patches.scope()` is open.
"""

import contextlib
import functools
import inspect
import io
import threading
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from ..core.errors import RouterError
from ..core.observations import replayed_seconds
from .apis import Headers, Request, Response
from .patches import Patch, patches

_R = TypeVar("_R")

_MAX_BYTES = 64 * 2**20
_CHUNK_BYTES = 2**16
_SECONDS_FOR_OTHER_REQUESTS = 60
_OF_THE_ENCODED_BODY = ("content-encoding", "content-length", "transfer-encoding")
# Behind these is an application in the same process. That is the thing under test, so its own requests are heard.
_IN_PROCESS = ("ASGITransport", "WSGITransport", "_TestClientTransport")

Reader = Callable[[Response], Response]
"""Gets a whole response before the client does, and gives the one that the client is to get."""


class Listener:
    has_stopped = False
    """Whether it has cut its sample short. It then keeps the requests of the tasks that the sample left behind."""

    def on_request(self, request: Request) -> Response | Reader | None:
        """A response takes the place of the network's. With a reader or None, the request is sent."""
        raise NotImplementedError

    def on_shared_request(self, request: Request) -> Response | None:
        """The request is from a thread that works for several samples at once, so it may be another sample's."""
        raise NotImplementedError

    def recognises(self, request: Request) -> bool:
        """Whether the request itself shows that it is from this listener's sample."""
        return False


# Which sample a request belongs to

_Listeners = tuple[Listener, ...]
"""Those of one sample. The first is the nearest to the router, and the last is the nearest to the network."""


class _Origin(NamedTuple):
    listeners: _Listeners = ()
    """Those of the sample that started this code."""
    is_other_thread: bool = False
    """An exception would end this thread, and would not reach the sample."""
    is_sending: bool = False
    """The listeners have seen this request already, in a client that sends through another one."""
    is_given_up: Callable[[], bool] = bool
    """Whether nobody waits for this code any more, as for a late stage."""


_NO_SAMPLE = _Origin()
_origin = ContextVar("routecontract_origin", default=_NO_SAMPLE)
_running: dict[_Listeners, threading.Thread] = {}


@contextlib.contextmanager
def listening(listener: Listener) -> Iterator[None]:
    outer = _origin.get()
    listeners = (listener, *outer.listeners) if outer.listeners in _running else (listener,)
    _running[listeners] = threading.current_thread()
    try:
        with setting(_origin, _Origin(listeners, is_given_up=outer.is_given_up)), patches.scope(_PATCHES):
            yield
    finally:
        del _running[listeners]


@contextlib.contextmanager
def refused_once(is_given_up: Callable[[], bool]) -> Iterator[None]:
    """For code that may outlive its sample. Its later requests to a model are no other sample's, and are not sent."""
    origin = _origin.get()
    with patches.scope(), setting(_origin, origin._replace(is_given_up=is_given_up)):
        yield


def listeners_here() -> _Listeners:
    """Those of the sample that started this code."""
    return _origin.get().listeners


def can_raise_to(listener: Listener) -> bool:
    """Whether an exception that is raised here goes up to the code that started the listener's sample."""
    origin = _origin.get()
    return listener in origin.listeners and not origin.is_other_thread


def _possible_samples(request: Request) -> list[_Listeners]:
    origin = _origin.get()
    own = origin.listeners
    was_stopped = bool(own) and own[0].has_stopped
    if own in _running or (was_stopped and not origin.is_other_thread):
        return [own]

    # Code that outlives samples, such as the reader of a queue, may be working for any that is under way.
    running = dict(_running)
    outer = {listeners[1:] for listeners in running}
    samples = [listeners for listeners in running if listeners not in outer]
    if not own and threading.current_thread() is threading.main_thread():
        # This is pytest's own code, or a task that it started. The samples in other threads only run beside it.
        samples = [listeners for listeners in samples if running[listeners] is threading.main_thread()]
    recognised = [listeners for listeners in samples if listeners[0].recognises(request)]
    if recognised:
        return recognised
    if was_stopped and request.is_to_model and (not samples or own[0].recognises(request)):
        return [own]  # the thread asks the model again for a case that is over
    return samples


@contextlib.contextmanager
def setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


# One request, in any client


def _is_heard() -> bool:
    """A user's mock that ends may put back a patch whose time is over."""
    origin = _origin.get()
    return patches.are_applied and not origin.is_sending and bool(_running or origin.listeners)


def _tell_listeners(request: Request) -> tuple[Response | None, list[Reader]]:
    """The response that takes the place of the network's, if there is one, and the readers in their order."""
    if _is_heard() and _origin.get().is_given_up() and request.is_to_model:
        return Response.refusal("this request comes after its deadline, so it is not sent."), []
    samples = _possible_samples(request) if _is_heard() else []
    if len(samples) > 1:
        refusals = [listener.on_shared_request(request) for listeners in samples for listener in listeners]
        return next(filter(None, refusals), None), []

    readers: list[Reader] = []
    for listeners in samples:
        for listener in listeners:
            answer = listener.on_request(request)
            if isinstance(answer, Response):
                return answer, readers
            if answer is not None:
                readers.insert(0, answer)
    return None, readers


def relay(request: Request, send: Callable[[], Response]) -> Response:
    """For a client of our own. A replayed request then costs it no thread, and nothing of its HTTP library."""
    return _relay(request, send, lambda sent: _whole(sent.status, sent.headers, [sent.content]), lambda built: built)


def _relay(
    request: Request, send: Callable[[], _R], read: Callable[[_R], Response], build: Callable[[Response], _R]
) -> _R:
    """`send` and `build` give the client's own kind of response, and `read` reads one to its end."""
    response, readers = _tell_listeners(request)
    if response is None:
        with setting(_origin, _Origin(is_sending=True)):
            sent = send()
            if not readers:
                return sent
            response = read(sent)
    for reader in readers:
        response = reader(response)
    return build(response)


async def _relay_async(
    request: Request,
    send: Callable[[], Awaitable[Any]],
    read: Callable[[Any], Awaitable[Response]],
    build: Callable[[Response], Any],
) -> Any:
    response, readers = _tell_listeners(request)
    if response is None:
        with _awaiting(readers), setting(_origin, _Origin(is_sending=True)):
            sent = await send()
            if not readers:
                return sent
            response = await read(sent)
    try:
        for reader in readers:
            response = reader(response)
    except BaseException:
        await _let_other_requests_finish()
        raise
    return build(response)


_awaited: list[_Listeners] = []
"""The sample of each async request whose response a reader waits for."""


@contextlib.contextmanager
def _awaiting(readers: list[Reader]) -> Iterator[None]:
    own = _origin.get().listeners if readers else ()
    _awaited.append(own)
    try:
        yield
    finally:
        _awaited.remove(own)


async def _let_other_requests_finish() -> None:
    """A reader ends the sample. That would cancel a request beside it, such as a guardrail's, before it is recorded."""
    import asyncio  # it is slow to import, and most routers are sync

    own, deadline = _origin.get().listeners, time.monotonic() + _SECONDS_FOR_OTHER_REQUESTS
    while own and own in _awaited and time.monotonic() < deadline:
        await asyncio.sleep(0.005)


def _whole(status: int, headers: Iterable[tuple[str, str]], chunks: Iterable[bytes]) -> Response:
    """The chunks are unpacked already."""
    content = bytearray()
    for chunk in chunks:
        _add_chunk(content, chunk)
    kept: Headers = [(name, value) for name, value in headers if name.lower() not in _OF_THE_ENCODED_BODY]
    return Response(status, kept, bytes(content))


async def _whole_async(status: int, headers: Iterable[tuple[str, str]], chunks: AsyncIterable[bytes]) -> Response:
    content = bytearray()
    async for chunk in chunks:
        _add_chunk(content, chunk)
    return _whole(status, headers, [bytes(content)])


def _add_chunk(content: bytearray, chunk: bytes) -> None:
    content += chunk
    if len(content) > _MAX_BYTES:
        content.clear()  # the traceback would keep it alive
        raise RouterError(f"the model sent more than {_MAX_BYTES >> 20} MB, which is the limit for one response.")


def _as_bytes(body: object) -> bytes:
    """A body that is a file or a generator can be read only once, so it is left to the client."""
    if isinstance(body, str):
        return body.encode(errors="replace")
    if isinstance(body, bytes | bytearray):
        return bytes(body)
    return b""


def _encoded(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.encode(errors="replace"), value.encode(errors="replace")) for name, value in headers]


def _reason(response: Response) -> str:
    from http.client import responses

    return responses.get(response.status, "")


# The patches. Each of these functions gets a library and one of its methods, and gives the method's replacement.


def _bound(function: Callable[..., Any], origin: _Origin) -> Callable[..., Any]:
    """Hand the origin on to a new thread or to a pool's job, as Python does only to asyncio's tasks."""
    seconds = replayed_seconds.get()

    def run(*args: Any, **kwargs: Any) -> Any:
        with setting(_origin, origin), setting(replayed_seconds, seconds):
            return function(*args, **kwargs)

    return run


def _thread_start(_: object, old_start: Any) -> Any:
    def quiet_once_stopped(run: Callable[[], None], listener: Listener) -> None:
        try:
            run()
        except BaseException:
            if not (listener.has_stopped and patches.are_applied):
                raise

    def start(thread: Any) -> None:
        listeners = _origin.get().listeners
        if listeners and patches.are_applied:
            run = _bound(thread.run, _Origin(listeners, is_other_thread=True))
            thread.run = functools.partial(quiet_once_stopped, run, listeners[0])
        old_start(thread)

    return start


def _pool_submit(_: object, old_submit: Any) -> Any:
    def submit(pool: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
        return old_submit(pool, _bound(job, _origin.get()), *args, **kwargs)

    return submit


def _urllib_open(urllib: Any, old_open: Any) -> Any:
    def read(sent: Any) -> Response:
        with sent:
            return _whole(sent.status, sent.headers.items(), iter(lambda: sent.read(_CHUNK_BYTES), b""))

    def do_open(handler: Any, connection: Any, outgoing: Any, **options: Any) -> Any:
        def build(response: Response) -> Any:
            from email.message import Message

            headers = Message()
            for name, value in response.headers:
                headers[name] = value
            built = urllib.response.addinfourl(io.BytesIO(response.content), headers, request.url, response.status)
            built.msg = _reason(response)
            return built

        request = Request(outgoing.get_method(), outgoing.full_url, outgoing.header_items(), _as_bytes(outgoing.data))
        return _relay(request, lambda: old_open(handler, connection, outgoing, **options), read, build)

    return do_open


def _urllib3_urlopen(urllib3: Any, old_urlopen: Any) -> Any:
    """requests and boto3 send through it."""

    def read(sent: Any) -> Response:
        if sent.isclosed():  # urllib3 has read it already
            return _whole(sent.status, sent.headers.items(), [sent.data or b""])
        with contextlib.closing(sent):
            return _whole(sent.status, sent.headers.items(), sent.stream(_CHUNK_BYTES, decode_content=True))

    def urlopen(pool: Any, method: str, url: str, body: Any = None, headers: Any = None, *args: Any, **kw: Any) -> Any:
        def build(response: Response) -> Any:
            return urllib3.HTTPResponse(
                io.BytesIO(response.content),
                response.headers,
                response.status,
                reason=_reason(response),
                preload_content=kw.get("preload_content", True),
            )

        send = functools.partial(old_urlopen, pool, method, url, body, headers, *args, **kw)
        if url.startswith("/"):  # a proxy gets the whole URL
            host = f"[{pool.host}]" if ":" in pool.host else pool.host
            url = f"{pool.scheme}://{host}:{pool.port or ''}{url}"
        named = [(name, _as_bytes(value).decode("latin-1")) for name, value in (headers or pool.headers).items()]
        return _relay(Request(method, url, named, _as_bytes(body)), send, read, build)

    return urlopen


def _httpx_transport(httpx: Any, choose: Any) -> Any:
    def transport_for_url(client: Any, url: Any) -> Any:
        chosen = choose(client, url)
        if _is_heard() and type(chosen).__name__ not in _IN_PROCESS:
            return _HttpxTransport(httpx, chosen)
        return chosen

    return transport_for_url


class _HttpxTransport(NamedTuple):
    """It is in front of the transport that a client has chosen, which may be one on aiohttp."""

    httpx: Any
    chosen: Any

    def handle_request(self, outgoing: Any) -> Any:
        def read(sent: Any) -> Response:
            with contextlib.closing(sent):
                return _whole(sent.status_code, sent.headers.multi_items(), sent.iter_bytes())

        request = Request(outgoing.method, str(outgoing.url), outgoing.headers.multi_items(), outgoing.read())
        return _relay(request, lambda: self.chosen.handle_request(outgoing), read, self._build)

    async def handle_async_request(self, outgoing: Any) -> Any:
        async def read(sent: Any) -> Response:
            async with contextlib.aclosing(sent):
                return await _whole_async(sent.status_code, sent.headers.multi_items(), sent.aiter_bytes())

        if threading.current_thread() is not threading.main_thread():
            # An agent's `run_sync` has an event loop for each thread, and a connection works only on its own.
            outgoing.headers["connection"] = "close"
        request = Request(outgoing.method, str(outgoing.url), outgoing.headers.multi_items(), await outgoing.aread())
        return await _relay_async(request, lambda: self.chosen.handle_async_request(outgoing), read, self._build)

    def _build(self, response: Response) -> Any:
        stream = self.httpx.ByteStream(response.content)
        return self.httpx.Response(response.status, headers=_encoded(response.headers), stream=stream)


def _aiohttp_request(aiohttp: Any, old_request: Any) -> Any:
    """Every request gets one more middleware, after its own."""

    async def read(sent: Any) -> Response:
        async with sent:
            return await _whole_async(sent.status, sent.headers.items(), sent.content.iter_any())

    async def middleware(outgoing: Any, handler: Any) -> Any:
        content = b""
        if isinstance(outgoing.body, aiohttp.BytesPayload | aiohttp.BytesIOPayload):
            content = await outgoing.body.as_bytes()
        request = Request(outgoing.method, str(outgoing.url), list(outgoing.headers.items()), content)
        build = functools.partial(_aiohttp_response, aiohttp, outgoing)
        return await _relay_async(request, lambda: handler(outgoing), read, build)

    # It is async like the old one, since `mock.patch` chooses its kind of mock by that.
    async def request(session: Any, *args: Any, **kwargs: Any) -> Any:
        if _is_heard() and hasattr(session, "_middlewares"):  # since version 3.12
            middlewares = kwargs.get("middlewares")
            if middlewares is None:
                middlewares = session._middlewares or ()
            kwargs["middlewares"] = (*middlewares, middleware)
        return await old_request(session, *args, **kwargs)

    return request


def _aiohttp_response(aiohttp: Any, outgoing: Any, response: Response) -> Any:
    """aiohttp has no public way to make a response without a connection."""
    from multidict import CIMultiDict, CIMultiDictProxy

    protocol = aiohttp.client_proto.ResponseHandler(outgoing.loop)
    arguments = {
        "writer": None,
        "continue100": None,
        "timer": None,
        "request_info": outgoing.request_info,
        "traces": [],
        "loop": outgoing.loop,
        "session": outgoing.session,
    }
    if "stream_writer" in inspect.signature(aiohttp.ClientResponse).parameters:  # since version 3.14
        arguments["stream_writer"] = aiohttp.http.StreamWriter(protocol, outgoing.loop)
    built = outgoing.response_class(outgoing.method, outgoing.url, **arguments)
    built.version, built.status, built.reason = aiohttp.HttpVersion11, response.status, _reason(response)
    built._headers = CIMultiDictProxy(CIMultiDict(response.headers))
    built._raw_headers = tuple(_encoded(response.headers))
    built.content = aiohttp.StreamReader(protocol, _MAX_BYTES, loop=outgoing.loop)
    built.content.feed_data(response.content)
    built.content.feed_eof()
    return built


_PATCHES = (
    Patch("threading", "Thread", "start", _thread_start),
    Patch("concurrent.futures.thread", "ThreadPoolExecutor", "submit", _pool_submit),
    Patch("urllib.request", "AbstractHTTPHandler", "do_open", _urllib_open),
    Patch("urllib3.connectionpool", "HTTPConnectionPool", "urlopen", _urllib3_urlopen),
    Patch("httpx._client", "Client", "_transport_for_url", _httpx_transport),
    Patch("httpx._client", "AsyncClient", "_transport_for_url", _httpx_transport),
    Patch("httpx2._client", "Client", "_transport_for_url", _httpx_transport),
    Patch("httpx2._client", "AsyncClient", "_transport_for_url", _httpx_transport),
    Patch("aiohttp.client", "ClientSession", "_request", _aiohttp_request),
)
