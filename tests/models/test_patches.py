"""Whatever is patched is undone, and the user's own mocks stay."""

import asyncio
import functools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import httpx
import pytest

from pytest_routecontract.models.apis import Response
from pytest_routecontract.models.network import Listener, listening
from pytest_routecontract.models.patches import patches

METHOD = httpx.Client, "_transport_for_url"


class Answers(Listener):
    def __init__(self, response=None):
        self.response, self.heard = response, 0

    def on_request(self, request):
        self.heard += 1
        return self.response


def send():
    with httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(200, text="live"))) as client:
        return client.get("http://127.0.0.1").text


def send_in_a_sample():
    with listening(Answers(Response(200, [], b"ours"))):
        return send()


def state():
    return threading.Thread.start, getattr(*METHOD), list(sys.meta_path)


def spy_on(method, calls):
    @functools.wraps(method)
    def spy(*args):
        calls.append(args)
        return method(*args)

    return spy


def test_a_wrapper_that_has_to_be_bound_is_bound(monkeypatch):
    class Traced:
        """Like those of wrapt, it takes its first argument for the job unless it is bound."""

        def __get__(self, pool, owner, submit=ThreadPoolExecutor.submit):
            return lambda job: submit(pool, lambda: f"traced {job()}")

    monkeypatch.setattr(ThreadPoolExecutor, "submit", Traced())
    with listening(Answers()), ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: "job").result() == "traced job"


def test_the_patches_last_until_the_last_scope_ends():
    before = state()
    with patches.scope():
        assert state() == before
        assert send_in_a_sample() == "ours"
        assert state() != before
        assert send() == "live"
    assert state() == before


def test_they_are_undone_after_an_interruption():
    before = state()
    with pytest.raises(KeyboardInterrupt), listening(Answers()):
        raise KeyboardInterrupt
    assert state() == before


def test_a_mock_from_before_stays():
    calls = []
    with mock.patch.object(*METHOD, spy_on(getattr(*METHOD), calls)) as spy:
        assert send_in_a_sample() == "ours"
        assert (getattr(*METHOD), len(calls)) == (spy, 1)


def test_a_mock_from_before_may_end_while_the_patches_last():
    before = state()
    with patches.scope():
        with mock.patch.object(*METHOD, spy_on(getattr(*METHOD), [])):
            send_in_a_sample()
        assert send_in_a_sample() == "ours"
    assert state() == before


def test_a_later_mock_may_outlast_the_patches_and_no_request_is_heard_twice():
    before, calls, listener = state(), [], Answers()
    with pytest.MonkeyPatch.context() as monkeypatch:
        with patches.scope():
            send_in_a_sample()
            spy = spy_on(getattr(*METHOD), calls)
            monkeypatch.setattr(*METHOD, spy)
            with listening(listener):
                send()
        assert (getattr(*METHOD), len(calls), listener.heard) == (spy, 1, 1)
    assert send() == "live"
    send_in_a_sample()
    assert state() == before


@pytest.mark.parametrize("name", ["threading.Thread", "threading.Thread.start"])
def test_a_mock_object_gets_the_calls_that_it_would_get_without_us(name):
    with mock.patch(name), listening(Answers()):
        thread = threading.Thread()
        thread.start()
        thread.start.assert_called_once_with()


def test_a_mock_of_a_patched_async_method_is_async():
    aiohttp = pytest.importorskip("aiohttp")

    async def status():
        async with aiohttp.ClientSession() as session:
            return (await session.get("http://127.0.0.1")).status

    reply = mock.Mock(status=299)
    with listening(Answers()), mock.patch.object(aiohttp.ClientSession, "_request", return_value=reply):
        assert asyncio.run(status()) == 299


# In whole runs

CONFTEST = """
import pytest
from pytest_routecontract import AgentRouter

def ask(text):
    import httpx
    body = dict(model="m", messages=[dict(role="user", content=text)], tools=[dict(name="act")])
    return httpx.post({url!r} + "/v1/chat/completions", json=body, verify=False, trust_env=False).json()

@pytest.fixture(scope="session")
def router():
    return {router}
"""
ORDINARY_TESTS = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor

def test_nothing_is_patched():
    assert not {"aiohttp", "urllib3", "httpx2"} & sys.modules.keys()
    httpx = sys.modules["httpx"]
    import urllib.request
    methods = [httpx.Client._transport_for_url, httpx.AsyncClient._transport_for_url, threading.Thread.start]
    methods += [ThreadPoolExecutor.submit, urllib.request.AbstractHTTPHandler.do_open]
    assert [method for method in methods if "routecontract" in method.__code__.co_filename] == []
    hooks = [*sys.meta_path, httpx._client.__loader__, httpx._client.__spec__.loader]
    assert [hook for hook in hooks if "routecontract" in repr(hook)] == []

def test_the_router_in_an_ordinary_test(router):
    assert router("hi")
    test_nothing_is_patched()
"""


@pytest.mark.parametrize(
    "flags", [[], ["--route-concurrency=2"], ["-n", "2", "--dist=each"]], ids=["serial", "threads", "workers"]
)
@pytest.mark.parametrize(
    ("router", "replay"), [("AgentRouter(ask)", []), ("ask", ["router"])], ids=["agent", "replayed"]
)
def test_a_client_that_a_case_imports_is_heard_and_later_tests_see_no_patch(project, server, router, replay, flags):
    server.replies([("act", {})])
    project.write("conftest.py", CONFTEST.format(url=server.url, router=router))
    project.write("test_ordinary.py", ORDINARY_TESTS)
    project.suite([{"text": text, "intent": "act"} for text in "abc"], replay=replay)
    no_cache = "-p", "no:cacheprovider"  # or one worker may take the other's replies
    result = project.pytester.runpytest_subprocess("demo.routing.json", "test_ordinary.py", "-v", *no_cache, *flags)
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*test_nothing_is_patched*", *(["requests sent *3*"] if replay else [])])


def test_the_patches_last_from_a_suites_first_case_to_its_last(project, server):
    server.replies([("act", {})])
    note = "from pytest_routecontract.models.patches import patches\n@pytest.fixture(autouse=True)\ndef note():\n"
    note += "    print(f'patched: {patches.are_applied}')"
    project.write("conftest.py", CONFTEST.format(url=server.url, router="AgentRouter(ask)") + note)
    project.write("test_ordinary.py", "def test_it(): assert True")
    project.suite([{"text": text, "intent": "act"} for text in "ab"])
    result = project.run("-s", "demo.routing.json", "test_ordinary.py")
    result.stdout.fnmatch_lines(["*patched: True", "*patched: True", "*patched: False"])
