"""Each patch of another library. If one of these fails after an upgrade, mend that library's patch in network.py."""

import asyncio
import gzip
import inspect
import json
import queue
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

import httpx
import pytest

from pytest_routecontract.core.errors import RouterError
from pytest_routecontract.models import network
from pytest_routecontract.models.apis import Request, Response
from pytest_routecontract.models.network import Listener, can_raise_to, listening, relay

BODY = json.dumps({"text": "привет"}, ensure_ascii=False).encode()
HEADERS = {"x-sent": "yes", "content-type": "application/json"}


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


class Hears(Listener):
    def __init__(self, answer=None):
        self.answer, self.requests, self.shared = answer, [], []

    def on_request(self, request):
        self.requests.append(request)
        return self.answer

    def on_shared_request(self, request):
        self.shared.append(request)
        return Response.refusal("whose?")


# Each of these gives the status, the header x-reply and the body.


def with_urllib(_, url):
    with urllib.request.build_opener().open(urllib.request.Request(url, BODY, HEADERS)) as response:
        return response.status, response.headers["x-reply"], response.read()


def with_urllib3(urllib3, url):
    with urllib3.PoolManager() as pool:
        response = pool.request("POST", url, body=BODY, headers=HEADERS)
    return response.status, response.headers["x-reply"], response.data


def with_requests(requests, url):
    response = requests.post(url, BODY, headers=HEADERS)
    return response.status_code, response.headers["x-reply"], response.content


def with_httpx(httpx, url):
    response = httpx.post(url, content=BODY, headers=HEADERS, verify=False)
    return response.status_code, response.headers["x-reply"], response.content


def with_async_httpx(httpx, url):
    async def post():
        async with httpx.AsyncClient(verify=False) as client:
            response = await client.post(url, content=BODY, headers=HEADERS)
        return response.status_code, response.headers["x-reply"], response.content

    return asyncio.run(post())


def with_aiohttp(aiohttp, url):
    async def post():
        async with aiohttp.ClientSession() as session, session.post(url, data=BODY, headers=HEADERS) as response:
            return response.status, response.headers["x-reply"], await response.read()

    return asyncio.run(post())


CLIENTS = [
    ("urllib", with_urllib),
    ("urllib3", with_urllib3),
    ("requests", with_requests),
    ("httpx", with_httpx),
    ("httpx", with_async_httpx),
    ("httpx2", with_httpx),
    ("httpx2", with_async_httpx),
    ("aiohttp", with_aiohttp),
]


@pytest.fixture(params=CLIENTS, ids=lambda client: f"{client[0]}-{client[1].__name__}")
def post(request, server):
    name, send = request.param
    library = pytest.importorskip(name)
    server.sends(gzip.compress(b"live"), headers={"content-encoding": "gzip", "x-reply": "live"})
    if name == "urllib":  # it unpacks nothing
        server.script[:] = []
        server.sends(b"live", headers={"x-reply": "live"})
    return lambda: send(library, f"{server.url}/path?query=1")


def test_a_listener_sees_a_request_once_and_answers_in_place_of_the_server(post, server):
    listener = Hears(Response(200, [("x-reply", "ours")], b"ours"))
    with listening(listener):
        assert post() == (200, "ours", b"ours")
    assert not server.seen
    (request,) = listener.requests
    assert (request.method, request.url, request.content) == ("POST", f"{server.url}/path?query=1", BODY)
    assert request.header("x-sent") == "yes"


def test_a_reader_gets_the_unpacked_response_before_the_client(post):
    with listening(Hears(lambda response: response._replace(content=response.content + b" and read"))):
        assert post() == (200, "live", b"live and read")


def test_a_request_that_nobody_takes_is_sent_as_it_is(post, server):
    assert post() == (200, "live", b"live")
    with listening(Hears()):
        assert post() == (200, "live", b"live")
    assert [seen["body"] for seen in server.seen] == [json.loads(BODY)] * 2


@pytest.mark.parametrize(
    ("library", "method", "parameters"),
    [
        ("httpx", "Client._transport_for_url", ["self", "url"]),
        ("httpx", "AsyncClient._transport_for_url", ["self", "url"]),
        ("httpx2", "Client._transport_for_url", ["self", "url"]),
        ("httpx2", "AsyncClient._transport_for_url", ["self", "url"]),
        ("urllib3", "HTTPConnectionPool.urlopen", ["self", "method", "url", "body", "headers"]),
        ("aiohttp", "ClientSession._request", ["self", "method", "str_or_url"]),
        ("urllib.request", "AbstractHTTPHandler.do_open", ["self", "http_class", "req"]),
        ("threading", "Thread.start", ["self"]),
        ("concurrent.futures", "ThreadPoolExecutor.submit", ["self", "fn"]),
    ],
)
def test_a_patched_method_still_takes_the_same_arguments(library, method, parameters):
    module = pytest.importorskip(library)
    with listening(Hears()):
        patched = attrgetter(method)(module)
    assert hasattr(patched, "__wrapped__"), f"{library}: {method} is no longer patched"
    names = list(inspect.signature(patched).parameters)
    assert names[: len(parameters)] == parameters, f"{library} has changed the arguments of {method}"


def test_a_client_of_our_own_is_heard_once():
    request = Request("POST", "http://127.0.0.1/own", [], b"")
    listener = Hears(lambda response: response._replace(status=201))
    with listening(listener):
        assert relay(request, lambda: Response(200, [], send().content)) == Response(201, [], b"live")
    assert listener.requests == [request]


def test_an_aiohttp_sessions_own_middleware_runs_first(server):
    aiohttp = pytest.importorskip("aiohttp")

    async def sign(request, handler):
        request.headers["x-signed"] = "yes"
        return await handler(request)

    async def post(url):
        async with aiohttp.ClientSession(middlewares=[sign]) as session, session.post(url, json={}) as response:
            return await response.json()

    listener = Hears(Response(200, [("content-type", "application/json")], b"[1]"))
    with listening(listener):
        assert asyncio.run(post(server.url)) == [1]
    assert listener.requests[0].header("x-signed") == "yes"


# Whose request it is


def send(path="/"):
    transport = httpx.MockTransport(lambda request: httpx.Response(200, text="live"))
    with httpx.Client(transport=transport) as client:
        return client.post(f"http://127.0.0.1{path}")


def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def test_samples_side_by_side_each_hear_their_own_threads_and_jobs():
    listeners, both_listen = {"/a": Hears(), "/b": Hears()}, threading.Barrier(2)

    def sample(path):
        with listening(listeners[path]):
            both_listen.wait(60)
            in_thread(lambda: send(path))
            shared_pool.submit(send, path).result()
            both_listen.wait(60)

    with ThreadPoolExecutor(1) as shared_pool, ThreadPoolExecutor(2) as samples:
        list(samples.map(sample, listeners))
    for path, listener in listeners.items():
        assert [request.path for request in listener.requests] == [path, path]


def test_an_older_thread_works_for_the_only_sample_and_is_refused_among_several():
    jobs, statuses = queue.Queue(), queue.Queue()

    def work():
        for path in iter(jobs.get, None):
            statuses.put(send(path).status_code)

    def status_in_sample(listener):
        with listening(listener):
            jobs.put("/")
            return statuses.get(timeout=60)

    worker, first, second = threading.Thread(target=work, daemon=True), Hears(), Hears()
    worker.start()
    assert status_in_sample(first) == 200
    with ThreadPoolExecutor(1) as pool:
        in_sample = threading.Event()
        other = pool.submit(lambda: in_sample.wait(60) and status_in_sample(second))
        with listening(first):
            in_sample.set()
            assert other.result() == 400
    jobs.put(None)
    assert (len(first.requests), len(first.shared), len(second.shared)) == (1, 1, 1)


def test_an_inner_listener_is_asked_first_and_reads_last():
    outer = Hears(Response(200, [], b"replayed"))
    inner = Hears(lambda response: response._replace(content=response.content.upper()))
    with listening(outer), listening(inner):
        assert send().text == "REPLAYED"
        inner.answer = Response.refusal("no")
        assert send().status_code == 400
    assert len(outer.requests) == 1


def test_an_exception_cannot_reach_the_sample_from_a_thread_of_its_own():
    listener, can_raise = Hears(), []
    with listening(listener):
        can_raise.append(can_raise_to(listener))
        in_thread(lambda: can_raise.append(can_raise_to(listener)))
    assert can_raise == [True, False]


def test_an_application_in_the_same_process_is_not_listened_to():
    def application(environ, start_response):
        start_response("200 OK", [])
        return [send("/inner").content]

    listener = Hears()
    with listening(listener), httpx.Client(transport=httpx.WSGITransport(application)) as client:
        client.post("http://127.0.0.1/outer")
    assert [request.path for request in listener.requests] == ["/inner"]


def test_a_response_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(network, "_MAX_BYTES", 3)
    with listening(Hears(lambda response: response)), pytest.raises(RouterError, match="the limit for one response"):
        send()
