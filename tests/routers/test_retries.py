import email.utils
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_routecontract import HttpRouter
from pytest_routecontract.core.errors import RouterError
from pytest_routecontract.routers.retries import RateLimit


class Clock:
    """Time that passes only while somebody sleeps. Sleeps in several threads overlap, as real ones do."""

    def __init__(self):
        self.now, self.sleeps = 1000.0, []
        self._lock, self._thread = threading.Lock(), threading.local()

    def monotonic(self):
        self._thread.last_seen = self.now
        return self._thread.last_seen

    def sleep(self, seconds):
        with self._lock:
            self.sleeps.append(seconds)
            self.now = max(self.now, self._thread.last_seen + seconds)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "monotonic", clock.monotonic)
    monkeypatch.setattr(time, "sleep", clock.sleep)
    return clock


def limited(server, clock, seconds):
    end = clock.now + seconds
    return server.does(lambda handler: handler.send("act", 429 if clock.now < end else 200)).url


@pytest.mark.parametrize("seconds", [30, 115])
@pytest.mark.parametrize("threads", [1, 8])
def test_200_cases_pass_through_a_rate_limit_with_no_retry_after(server, clock, threads, seconds):
    router = HttpRouter(limited(server, clock, seconds), timeout=600)
    with ThreadPoolExecutor(threads) as pool:
        decisions = list(pool.map(router, ["hi"] * 200))
    assert [decision.intent for decision in decisions] == ["act"] * 200
    assert len(server.seen) - 200 <= 25 * threads
    assert seconds <= clock.now - 1000 < seconds + 30


def test_the_wait_is_retry_time(server, clock):
    decision = HttpRouter(limited(server, clock, 30))("hi")
    assert decision.retry_ms == pytest.approx(sum(clock.sleeps) * 1000)
    assert decision.retry_ms >= 30_000


def test_a_run_through_a_rate_limit_is_green_and_its_latency_leaves_the_wait_out(pytester, few_plugins, server):
    server.sends("", 429, {"retry-after-ms": "1500"}).sends("act")
    pytester.makeconftest(f"""
        import pytest
        from pytest_routecontract import HttpRouter

        @pytest.fixture(scope="session")
        def router():
            return HttpRouter({server.url!r})
    """)
    pytester.makefile(".routing.yaml", demo="cases: [{text: hi, intent: act}]")
    assert pytester.runpytest_subprocess("--route-report=report").ret == 0
    assert len(server.seen) == 2
    (result,) = json.loads((pytester.path / "report/summary.json").read_bytes())["results"]
    assert result["metrics"]["latency_p95_ms"] < 1500


def test_a_limit_that_never_ends_is_waited_for_once(server, clock):
    router = HttpRouter(server.sends("slow down", 429).url)
    for _ in range(50):
        with pytest.raises(RouterError, match=r"slow down.*lasts longer than 120 s"):
            router("hi")
    assert 120 <= sum(clock.sleeps) < 130


def test_each_rate_limit_gets_the_whole_wait(server, clock):
    for _ in range(3):
        server.sends("", 429, {"retry-after": "100"}).sends("act")
    router = HttpRouter(server.url)
    assert [router("hi").intent for _ in range(3)] == ["act"] * 3


def test_milliseconds_win_over_seconds(server, clock):
    HttpRouter(server.sends("", 429, {"retry-after-ms": "4200", "retry-after": "60"}).sends("act").url)("hi")
    assert 4.2 <= sum(clock.sleeps) <= 5.2


def test_no_retries_means_no_wait(server, clock):
    with pytest.raises(RouterError, match="429"):
        HttpRouter(server.sends("", 429).url, retries=0)("hi")
    assert clock.sleeps == []


def test_an_account_with_no_credit_is_not_waited_for(server, clock):
    server.sends({"error": {"message": "Check your plan.", "code": "insufficient_quota"}}, 429)
    with pytest.raises(RouterError, match="Check your plan"):
        HttpRouter(server.url)("hi")
    assert sum(clock.sleeps) < 3


def test_one_refusal_pauses_every_thread_and_each_wakes_at_its_own_time(monkeypatch):
    sleeps = []
    monkeypatch.setattr(time, "monotonic", lambda: 1000.0)
    monkeypatch.setattr(time, "sleep", sleeps.append)
    limit = RateLimit()
    limit.pause(retry_after=10, sent_at=1000.0)
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda _: limit.wait(), range(8)))
    assert len(set(sleeps)) == 8
    assert all(10 <= seconds <= 11 for seconds in sleeps)


def test_the_pause_doubles_once_for_each_round_of_overlapping_requests(clock):
    limit, pauses = RateLimit(), []
    for _ in range(4):
        sent_at = clock.monotonic()
        for _ in range(3):
            limit.pause(retry_after=0, sent_at=sent_at)
        limit.wait()
        pauses.append(clock.sleeps[-1])
    assert all(low <= pause <= 2 * low for low, pause in zip([0.25, 0.5, 1, 2], pauses, strict=True))


# Other failures, and the circuit breaker


def results(router, calls):
    def result():
        try:
            return router("hi").intent
        except RouterError as error:
            return str(error)

    return [result() for _ in range(calls)]


@pytest.fixture
def pauses(monkeypatch):
    """The waits between tries, which are noted and not taken."""
    noted = []
    monkeypatch.setattr(time, "sleep", noted.append)
    return noted


def test_retries_are_bounded_and_back_off(server, pauses):
    server.sends("", 500).drops().sends("", 502).sends("busy", 503).sends("act")
    with pytest.raises(RouterError, match="503"):
        HttpRouter(server.url)("hi")
    assert pauses == pytest.approx([0.3, 0.55, 1.05], abs=0.05)


def test_retry_time_is_reported(server):
    decision = HttpRouter(server.sends("", 429, {"retry-after": "0.3"}).sends("act").url)("hi")
    assert decision.intent == "act"
    assert decision.retry_ms >= 300


def test_honours_retry_after(server, pauses):
    for value in ("7", email.utils.formatdate(time.time() + 30, usegmt=True), "soon", "nan"):
        server.sends("", 503, {"retry-after": value})
    assert HttpRouter(server.sends("act").url, retries=4)("hi").intent == "act"
    assert pauses == [7, pytest.approx(28, abs=2), pytest.approx(1.05, abs=0.05), pytest.approx(2.05, abs=0.05)]


def test_does_not_wait_out_a_long_retry_after(server, pauses):
    (message,) = set(results(HttpRouter(server.sends("quota", 429, {"retry-after": "3600"}).url), 20))
    assert "429" in message
    assert (pauses, len(server.seen)) == ([], 3)


def test_a_server_that_is_not_there_is_waited_for_once(free_port, pauses, start_server):
    router = HttpRouter(f"http://127.0.0.1:{free_port}")
    (message,) = set(results(router, 50))
    assert "Is the server running?" in message
    assert len(pauses) == 3

    start_server(free_port).sends("act")
    deadline = time.monotonic() + 30
    while results(router, 1) != ["act"]:
        assert time.monotonic() < deadline


def test_a_server_that_hangs_does_not_cost_a_timeout_for_each_case(server):
    (message,) = set(results(HttpRouter(server.hangs().url, timeout=0.2), 50))
    assert "no answer within" in message
    assert len(server.seen) == 3


def test_slow_calls_do_not_condemn_the_rest(server):
    server.hangs().sends("act").hangs().hangs().hangs().sends("act")
    assert results(HttpRouter(server.url, timeout=0.3), 7).count("act") == 3


def test_one_stall_under_many_threads_counts_once(server):
    for _ in range(8):
        server.hangs()
    router = HttpRouter(server.sends("act").url, timeout=1)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(results, [router] * 8, [1] * 8))
    assert router("hi").intent == "act"


def test_inputs_that_crash_a_service_do_not_condemn_the_rest(server, pauses):
    server.does(lambda handler: handler.send("act", 500 if handler.body["text"] == "hi" else 200))
    router = HttpRouter(server.url)
    results(router, 20)
    assert len(pauses) == 9  # three calls with retries, then one try each
    assert router("fine").intent == "act"


@pytest.mark.parametrize("status", [408, 409, 500, 529])
def test_a_status_that_may_pass_is_retried(server, pauses, status):
    assert HttpRouter(server.sends("", status).sends("act").url)("hi").intent == "act"
