"""HttpRouter, and with it the deadline, limits and secrecy that the chat routers share."""

import contextvars
import datetime
import json
import socket
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from support.own_router import act_suite, ready_made

from pytest_routecontract import ChatRouter, Decision, HttpRouter, Phrase
from pytest_routecontract.core.errors import RouterError

KEY = "hunter2/hunter2"


def results(router, calls):
    def result():
        try:
            return router("hi").intent
        except RouterError as error:
            return str(error)

    return [result() for _ in range(calls)]


def test_wire_format(server):
    server.sends({"intent": "act", "slots": {"room": "кухня"}, "confidence": None}).sends("chat").sends(None)
    server.sends({"text": "Пей.", "mood": "calm"})
    with HttpRouter(server.url + "/route") as router:
        assert router("свет", context={"day": datetime.date(2026, 1, 2)}) == Decision("act", {"room": "кухня"})
        assert router("\ud83d").intent == "chat"
        assert router("hm").refused
        assert router.phrase("water") == Phrase("Пей.", "calm")
    assert server.seen[0]["body"] == {"text": "свет", "history": [], "context": {"day": "2026-01-02"}, "steps": []}
    assert server.seen[3]["body"] == {"input": "water"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((b"<html>hello</html>",), "'<html>hello</html>' That is not JSON"),
        (({"label": "act"},), "unknown field 'label'"),
        (({"error": "no model", "intent": None},), "reported an error: 'no model'"),
        ((b"[" * 100_000,), "That is not JSON"),
        ((b"", 308, {"location": "/route/"}), "308: 'moved to /route/'"),
    ],
)
def test_a_reply_that_is_no_answer_is_an_error(server, reply, message):
    with pytest.raises(RouterError, match=message):
        HttpRouter(server.sends(*reply).url)("hi")


def test_the_deadline_covers_a_reply_that_trickles(server):
    def trickle(handler):
        handler.send(b"", headers={"content-length": 45})
        for byte in b" " * 40 + b'"act"':
            handler.wfile.write(bytes([byte]))
            server.ended.wait(0.05)

    with pytest.raises(RouterError, match=r"no answer within 0\.2 s"):
        HttpRouter(server.does(trickle).url, timeout=0.2)("hi")


@pytest.mark.parametrize("make", [HttpRouter, lambda url: ChatRouter(url, labels=["act"])])
def test_eight_threads_make_eight_calls_at_once(server, make):
    together = threading.Barrier(8, timeout=10)

    def reply(handler):
        together.wait()
        handler.send("act" if "text" in handler.body else {"choices": [{"message": {"content": "act"}}]})

    with ThreadPoolExecutor(8) as pool:
        assert {decision.intent for decision in pool.map(make(server.does(reply).url), "12345678")} == {"act"}


@pytest.mark.parametrize(("host", "answer"), [("127.0.0.1", "direct"), ("localhost", "direct"), ("r.invalid", "proxy")])
def test_only_loopback_bypasses_the_proxy(server, start_server, monkeypatch, host, answer):
    proxy = start_server().sends("proxy")
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name.upper(), raising=False)
        monkeypatch.setenv(name, "" if name == "no_proxy" else proxy.url)
    assert HttpRouter(f"http://{host}:{server.sends('direct').server_port}")("hi").intent == answer


@pytest.mark.parametrize("status", [200, 401, 500])
@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("http://{host}", {"api_key": KEY + "\n"}),
        ("http://{host}", {"headers": {"X-Api-Key": KEY}}),
        ("http://{host}?key=" + KEY, {}),
        ("http://me:hunter2%2Fhunter2@{host}", {}),
    ],
)
def test_the_key_is_sent_and_never_shown(server, url, options, status):
    def echo(handler):
        said = f"{KEY} {handler.headers['authorization']}"
        handler.send({"error": {"message": said}, "choices": [{"message": {"content": said}}]}, status)

    url = url.format(host=server.does(echo).url.removeprefix("http://"))
    router = ChatRouter(url, labels=["act"], retries=0, **options)
    try:
        result = repr(router("hi"))
    except RouterError as error:
        result = str(error)
    sent = server.seen[0]
    basic = "bWU6aHVudGVyMi9odW50ZXIy"
    assert any(secret in f"{sent['path']} {sent['headers']}" for secret in (KEY, basic))
    assert "***" in result
    assert not any(secret in f"{result} {router.settings} {router!r}" for secret in ("hunter2", basic))


def test_a_dummy_key_does_not_garble_answers(server):
    assert HttpRouter(server.sends("test").url, api_key="test")("hi").intent == "test"


@pytest.mark.parametrize(
    ("url", "key"),
    [("localhost:8080/?key=hunter2", None), ("http://me:hunter2", None), ("http://localhost", "hunter2й")],
)
def test_a_bad_url_or_key_is_refused_without_quoting_it(url, key):
    with pytest.raises(ValueError, match=r"Write it in full|Retype it") as error:
        HttpRouter(url, api_key=key)
    assert "hunter2" not in str(error.value)


def test_a_reply_is_read_as_utf8_and_never_garbled(server):
    server.sends('"свет"'.encode(), headers={"content-type": "application/json; charset=iso-8859-1"})
    server.sends('"свет"'.encode("cp1251"))
    first, second = results(HttpRouter(server.url), 2)
    assert first == "свет"
    assert second.endswith("That is not JSON in UTF-8.")


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_an_endless_reply_is_refused_in_bounded_memory(server, status, encoding):
    def endless(handler):
        handler.send(b"", status, {"content-length": 2**40, "content-encoding": encoding})
        packer, block = zlib.compressobj(wbits=31), b"a" * 2**20
        while not server.ended.is_set():
            handler.wfile.write(
                packer.compress(block) + packer.flush(zlib.Z_SYNC_FLUSH) if encoding == "gzip" else block
            )

    router = HttpRouter(server.does(endless).url)
    tracemalloc.start()
    try:
        (message,) = set(results(router, 2))
        assert tracemalloc.get_traced_memory()[1] < 200 * 2**20
    finally:
        tracemalloc.stop()
    assert "more than 16 MB" in message
    assert len(server.seen) == 2


def test_a_label_of_20_mb_is_refused(server):
    with pytest.raises(RouterError, match="more than 16 MB"):
        HttpRouter(server.sends("a" * 20_000_000).url)("hi")


def test_the_transport_runs_in_the_context_of_the_caller(server, monkeypatch):
    case, seen, send = contextvars.ContextVar("case"), [], httpx.HTTPTransport.handle_request
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *args: seen.append(case.get(None)) or send(*args))
    case.set("tea")
    HttpRouter(server.sends("act").url)("hi")
    assert seen == ["tea"]


@pytest.fixture
def set_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return lambda url: monkeypatch.setenv("ALL_PROXY", url)


def test_goes_through_a_socks_proxy(set_proxy):
    def proxy(listener):
        with listener.accept()[0] as client:
            client.recv(256)
            client.sendall(b"\5\0")
            target = client.recv(256)
            client.sendall(b"\5\0\0\1" + bytes(6))
            while not client.recv(4096).endswith(b"}"):
                pass
            client.sendall(b'HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\n"act"')
        return target

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(10)
        target = pool.submit(proxy, listener)
        set_proxy(f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        assert HttpRouter("http://r.invalid")("hi").intent == "act"
        assert b"r.invalid" in target.result()


def test_a_proxy_of_an_unknown_kind_is_explained(set_proxy):
    set_proxy("socks://hunter2@127.0.0.1:1")
    with pytest.raises(ValueError, match="socks5://HOST:PORT") as error:
        HttpRouter("http://r.invalid")
    assert "hunter2" not in str(error.value)


def test_a_service_gets_the_tools_as_they_are_written(server):
    tools = [{"name": "lock", "inputSchema": {"type": "object"}}]
    server.sends([{"intent": "lock"}, {"intent": "lock"}])
    with HttpRouter(server.url) as router:
        assert len(router("lock both", tools=tools).calls) == 2
    assert server.seen[0]["body"]["tools"] == tools


# In whole runs


def test_concurrency_makes_eight_calls_at_once(pytester, few_plugins, server):
    together = threading.Barrier(8, timeout=10)

    def reply(handler):
        together.wait()
        handler.send("act")

    ready_made(pytester, f"HttpRouter({server.does(reply).url!r}, retries=0)")
    act_suite(pytester, 16)
    assert pytester.runpytest_subprocess("--route-concurrency=8").ret == 0
    assert len(server.seen) == 16


def test_a_server_that_is_down_fails_every_case_without_a_traceback(pytester, few_plugins, free_port):
    ready_made(pytester, f'ChatRouter("http://127.0.0.1:{free_port}/v1", labels=["act"], retries=0)')
    act_suite(pytester, 30)
    result = pytester.runpytest_subprocess("--route-report=report")
    assert result.ret == 1
    (report,) = json.loads((pytester.path / "report/summary.json").read_bytes())["results"]
    assert report["metrics"]["errors"] == 30
    result.stdout.fnmatch_lines(["*Is the server running?*"])
    result.stdout.no_fnmatch_line("*endpoint.py*")


def test_no_file_or_line_holds_a_key_that_the_server_echoes(pytester, few_plugins, server):
    server.says("act").does(lambda handler: handler.send(handler.headers["authorization"][7:], 401))
    ready_made(pytester, f'ChatRouter({server.url!r}, labels=["act"], api_key="hunter2" * 2)')
    act_suite(pytester, 2)
    result = pytester.runpytest_subprocess("--route-update", "--route-report=report", "--junitxml=report/junit.xml")
    files = [*pytester.path.glob("report/*"), *pytester.path.glob("baselines/*")]
    written = "".join(path.read_text("utf-8") for path in files) + result.stdout.str()
    assert "answered 401" in written
    assert "hunter2hunter2" not in written
