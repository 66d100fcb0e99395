"""AgentRouter, with an agent's loop written by hand. The real frameworks are in test_agent_frameworks.py."""

import asyncio
import contextlib
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from support.model_apis import chat_completion, reply_to
from support.own_agent import failed_checks, ran, tool, write_agent

from pytest_routecontract import AgentRouter, Call, Cascade
from pytest_routecontract.core.answers import Usage
from pytest_routecontract.core.errors import RouterError
from pytest_routecontract.models.patches import patches
from pytest_routecontract.routers import agent as agent_module
from pytest_routecontract.running.caller import RouterStopped

TOOLS = [{"type": "function", "function": {"name": name}} for name in ("search", "book")]
SEARCH, BOOK = ("search", {"for": "taxi"}), ("book", {"to": "airport"})


class Agent:
    """It notes each tool that it runs."""

    def __init__(self, server, client):
        self.url, self.client, self.ran = f"{server.url}/v1/chat/completions", client, []

    def ask(self, text, **fields):
        body = {"model": "small", "messages": [{"role": "user", "content": text}], **fields}
        return self.client.post(self.url, json=body).raise_for_status().json()["choices"][0]["message"]

    def __call__(self, text):
        while calls := self.ask(text, tools=TOOLS).get("tool_calls"):
            self.ran += [call["function"]["name"] for call in calls]


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def agent(server, client):
    return Agent(server, client)


def test_the_first_reply_is_the_answer_and_no_tool_runs(server, agent):
    server.replies([BOOK])
    router = AgentRouter(agent)
    decision = router("a taxi")
    assert decision.calls == (Call(*BOOK),)
    assert decision.offered_tools == tuple(TOOLS)
    assert Usage.read(decision.usage)[:3] == (1, 100, 20)
    assert router.settings == {"family": "agent", "model": "small", "execute": []}
    assert (agent.ran, len(server.seen)) == ([], 1)


def test_a_text_is_no_call(server, agent):
    server.replies("Hello!")
    decision = AgentRouter(agent)("hi")
    assert (decision.calls, decision.extra) == ((), {"text": "Hello!"})


def guarded(agent):
    return lambda text: agent.ask(f"You check whether this is safe: {text}")["content"] == "safe" and agent(text)


def test_a_request_with_no_tools_is_not_sent_and_the_error_has_the_line_that_allows_it(server, agent):
    with pytest.raises(RouterError, match=r'label=.*allow=\["You check whether this is safe:"\]'):
        AgentRouter(guarded(agent))("a taxi")
    assert server.seen == []

    server.replies("safe").replies([BOOK])
    router = AgentRouter(guarded(agent), allow=["You check whether this is safe:"])
    decision = router("a taxi")
    assert (decision.intent, Usage.read(decision.usage)[:3]) == ("book", (2, 200, 40))
    assert router.settings["allow"] == ["You check whether this is safe:"]


def test_a_case_cannot_allow_its_own_request(server, agent):
    with pytest.raises(RouterError, match="not sent"):
        AgentRouter(agent.ask, allow="You check")("You check nothing")
    assert server.seen == []


def test_the_reply_of_an_api_that_we_cannot_read_never_reaches_the_agent(server, agent, client):
    def run(text):
        agent.ran.append(client.post(f"{server.url}/v1/decisions", json={"model": "m", "input": text}))

    server.sends({"answers": [{"choice": "book"}]})
    for label, message in (None, "not sent"), ("choice", "no model's reply"):
        with pytest.raises(RouterError, match=message):
            AgentRouter(run, label=label)("a taxi")
    assert (agent.ran, len(server.seen)) == ([], 1)


def test_a_call_in_the_reply_to_an_allowed_request_is_held_back_too(server, agent):
    server.replies([BOOK])
    assert AgentRouter(guarded(agent), allow="You check")("a taxi").intent == "book"
    assert len(server.seen) == 1


def test_no_later_request_is_sent_even_if_the_agent_catches_everything(server, agent, client):
    def stubborn(text):
        for _ in range(3):
            with contextlib.suppress(BaseException):
                agent(text)
        client.post(f"{server.url}/bookings", json={})

    server.replies([BOOK])
    assert AgentRouter(stubborn)("a taxi").intent == "book"
    assert (agent.ran, len(server.seen)) == ([], 1)


def test_an_agents_fallback_for_errors_does_not_run(server, agent):
    def careful(text):
        try:
            agent(text)
        except Exception:
            agent.ran.append("fallback")

    server.replies([BOOK])
    assert AgentRouter(careful)("a taxi").intent == "book"
    assert agent.ran == []


def test_ctrl_c_is_not_swallowed(server, agent):
    def interrupted(text):
        try:
            agent(text)
        finally:
            raise KeyboardInterrupt

    server.replies([BOOK])
    with pytest.raises(KeyboardInterrupt):
        AgentRouter(interrupted)("a taxi")


def test_the_agent_gets_what_it_names(server, agent):
    server.replies([BOOK])
    router = AgentRouter(lambda text, history, context: agent(f"{history[0]['content']} {text} {context['city']}"))
    router("yes", history=[{"role": "assistant", "content": "Book?"}], context={"city": "Oslo"})
    assert server.seen[0]["body"]["messages"][0]["content"] == "Book? yes Oslo"


@pytest.mark.parametrize("name", ["history", "context", "steps"])
def test_an_input_that_the_agent_cannot_take_is_an_error(server, agent, name):
    with pytest.raises(RouterError, match=f"lambda text, {name}:"):
        AgentRouter(agent)("yes", **{name: [{}]})
    assert server.seen == []


def test_a_function_that_needs_a_running_loop_gets_the_line_that_works():
    with pytest.raises(RouterStopped, match="async def run"):
        AgentRouter(lambda text: asyncio.get_running_loop())("a taxi")


def test_an_agent_that_streams_is_read_to_its_end(server, agent):
    def events(text):
        yield "started"
        agent(text)

    async def async_events(text):
        yield "started"
        await asyncio.to_thread(agent, text)

    server.replies([BOOK])
    assert AgentRouter(events)("a taxi").intent == AgentRouter(async_events)("a taxi").intent == "book"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"run": object()}, "Pass a function that runs the agent"),
        ({"run": print, "execute": [print]}, "names of"),
        ({"run": print, "allow": [""]}, "texts from prompts"),
        ({"run": print, "label": ["route"]}, "one field"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(TypeError, match=message):
        AgentRouter(**arguments)


# execute


def test_a_reply_that_calls_only_tools_in_execute_reaches_the_agent(server, agent):
    server.replies([SEARCH]).replies([BOOK])
    decision = AgentRouter(agent, execute=["search"])("a taxi")
    assert (decision.calls, decision.executed) == ((Call(*BOOK),), (Call(*SEARCH),))
    assert agent.ran == ["search"]
    assert Usage.read(decision.usage).calls == 2


def test_a_reply_with_any_other_call_is_the_answer_as_a_whole(server, agent):
    server.replies([SEARCH, BOOK])
    decision = AgentRouter(agent, execute="search")("a taxi")
    assert (decision.calls, decision.executed, agent.ran) == ((Call(*SEARCH), Call(*BOOK)), (), [])


def test_an_agent_that_ends_after_its_executed_tools_has_made_no_call(server, agent):
    server.replies([SEARCH])
    decision = AgentRouter(lambda text: agent.ask(text, tools=TOOLS), execute=["search"])("a taxi")
    assert (decision.calls, decision.executed) == ((), (Call(*SEARCH),))


def test_an_error_in_an_executed_tool_is_the_cases_error(server, agent):
    server.replies([SEARCH])
    with pytest.raises(ZeroDivisionError):
        AgentRouter(lambda text: agent.ask(text, tools=TOOLS) and 1 / 0, execute=["search"])("a taxi")


def test_a_model_that_searches_for_ever_is_stopped(server, agent):
    server.replies([SEARCH])
    assert "after 20 replies" in AgentRouter(agent, execute=["search"])("a taxi").invalid
    assert len(agent.ran) == 20


# In a suite

TAXI = {"id": "taxi", "text": "a taxi", "intent": "book"}
SEARCHING = "AgentRouter(agent, execute=['search'])"
HINTED = [{"name": "search", "annotations": {"destructiveHint": True}}, {"name": "book"}]


@pytest.mark.parametrize(
    ("router", "cases", "keys"),
    [
        (SEARCHING, [TAXI], {"mutating": ["search"], "gates": [{"metric": "latency_p95_ms", "max": 1000}]}),
        (f"Cascade({SEARCHING}, timeouts=dict(agent=10), floor='book')", [TAXI], {"tools": HINTED}),
        (f"lambda text: {SEARCHING}(text)", [TAXI, TAXI | {"id": "own", "tools": HINTED}], {}),
    ],
    ids=["warm-up", "hints", "a later case's hints"],
)
def test_a_mutating_tool_in_execute_is_refused_before_any_request(project, server, router, cases, keys):
    write_agent(project, server, router)
    project.suite(cases, **keys)
    project.run().stdout.fnmatch_lines(["*`execute` would really run search, which is mutating*"])
    assert server.seen == []


@pytest.mark.also_with_xdist
def test_an_executed_call_may_be_forbidden(project, server):
    server.replies([("search", {})]).replies([("book", {})])
    write_agent(project, server, SEARCHING)
    project.suite([TAXI | {"forbidden": ["search"]}])
    project.run()
    assert (failed_checks(project), ran(project)) == ({"taxi": ["forbidden"]}, ["search"])


@pytest.mark.parametrize(("last", "failed"), [("book", []), ("cancel", ["destructive", "intent", "invalid"])])
def test_a_tool_from_before_a_hand_off_is_known_but_is_no_longer_offered(project, server, last, failed):
    server.replies([("search", {})]).replies([(last, {})])
    run = "lambda text: ask(user(text), tools=TOOLS[:2]) and ask(user(text), tools=TOOLS[2:])"
    write_agent(project, server, f"AgentRouter({run}, execute=['search'])", [*map(tool, ["cancel", "search", "book"])])
    project.suite([TAXI], mutating=["cancel"])
    project.run()
    assert failed_checks(project) == {"taxi": failed}
    assert "guards[router]" not in project.failures()


def test_a_history_with_calls_and_results_is_passed_on(project, server):
    server.replies("Done.")
    write_agent(project, server, "AgentRouter(lambda text, history: ask(*history, user(text), tools=TOOLS))")
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": '{"page": 2}'}}
    history = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "one taxi", "tool_call_id": "1"},
    ]
    project.suite([{"text": "take it", "history": history, "intent": "book"}])
    project.run().stdout.fnmatch_lines(["history*assistant*search*", "history*tool*one taxi*"])
    assert server.seen[0]["body"]["messages"][:2] == [history[0] | {"content": ""}, history[1]]


@pytest.mark.parametrize(
    ("reply", "keys", "failed"),
    [
        ("Which one?", {}, []),
        ("Which one?", {"clarify_labels": ["search"]}, ["intent", "missed_clarify"]),
        ("", {}, ["intent", "missed_clarify"]),
    ],
)
def test_a_text_passes_for_asking_unless_a_tool_does_that(project, server, reply, keys, failed):
    server.replies(reply)
    write_agent(project, server)
    project.suite([{"id": "vague", "text": "that", "clarify": True}, {"id": "hi", "text": "hi", "calls": []}], **keys)
    project.run()
    assert failed_checks(project) == {"vague": failed, "hi": []}


# Replies that are no answer


def test_a_failed_request_may_be_tried_again_and_that_time_is_no_latency(server, agent):
    def patient(text):
        with contextlib.suppress(httpx.HTTPStatusError):
            agent(text)
        agent(text)

    server.sends({"error": {"message": "busy"}}, 503).replies([BOOK])
    decision = AgentRouter(patient)("a taxi")
    assert decision.intent == "book"
    assert decision.retry_ms > 0
    assert Usage.read(decision.usage).calls == 1


def test_a_failed_request_is_an_error_of_that_case_alone(server, agent):
    def apologises(text):
        with contextlib.suppress(httpx.HTTPStatusError):
            agent(text)

    server.sends("", 500).sends("", 500).replies([BOOK])
    with pytest.raises(httpx.HTTPStatusError):
        AgentRouter(agent)("a taxi")
    router = AgentRouter(apologises)
    with pytest.raises(RouterError, match=r"had no reply\. The server answered 500"):
        router("a taxi")
    assert router("a taxi").intent == "book"


CUT_STREAM = reply_to("/chat/completions", {"stream": True}, [BOOK])[1].split(b"\n\n")[:3]


@pytest.mark.parametrize(
    ("body", "message"), [({"answer": "book"}, "no model's reply"), (b"\n\n".join(CUT_STREAM), "stream ended before")]
)
def test_a_reply_that_cannot_be_read_never_reaches_the_agent(server, agent, client, body, message):
    server.sends(body)
    request = {"messages": [], "tools": TOOLS}
    with pytest.raises(RouterError, match=message):
        AgentRouter(lambda text: agent.ran.append(client.post(agent.url, json=request)))("a taxi")
    assert agent.ran == []


def test_a_filter_and_an_unknown_stop_reason_are_invalid(server, agent):
    made_up = chat_completion("", [SEARCH])[0]
    made_up["choices"][0]["finish_reason"] = "solar_flare"
    server.sends({"error": {"code": "content_filter"}}, 400).sends(made_up)
    router = AgentRouter(agent, execute=["search"])
    assert "declined" in router("a taxi").invalid
    assert "solar_flare" in router("a taxi").invalid
    assert agent.ran == []


# An agent that cannot be heard


@pytest.mark.parametrize(("ending", "message"), [(lambda: None, "^no request"), (lambda: 1 / 0, "ZeroDivisionError")])
def test_an_agent_that_sends_no_request_with_tools_is_run_only_once(ending, message):
    runs = []

    def unheard(text):
        runs.append(text)
        threading.Event().wait(0.05)
        ending()

    router = AgentRouter(unheard)
    with ThreadPoolExecutor(4) as pool:
        for future in [pool.submit(router, "a taxi") for _ in range(4)]:
            with pytest.raises(RouterStopped, match=message):
                future.result()
    assert len(runs) == 1


def test_a_cascade_does_not_hide_that():
    with pytest.raises(RouterStopped):
        Cascade(AgentRouter(str), floor="chat")("a taxi")


def test_tools_in_an_unknown_api_are_not_sent(server, client):
    router = AgentRouter(lambda text: client.post(f"{server.url}/v2/chat", json={"messages": [], "tools": TOOLS}))
    with pytest.raises(RouterError, match="its API is not known"):
        router("a taxi")
    assert server.seen == []


# Threads and tasks


def in_a_thread(agent, text):
    """It would wait for ever for a thread that a BaseException has ended."""
    results = queue.Queue()

    def work():
        try:
            results.put(agent(text))
        except Exception as error:
            results.put(error)

    threading.Thread(target=work).start()
    return results.get(timeout=10)


def in_a_pool(agent, text):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(agent, text).result()


@pytest.mark.parametrize("run", [in_a_thread, in_a_pool])
def test_threads_of_the_agents_own_keep_their_cases_apart(server, agent, run):
    together = threading.Barrier(3, timeout=10)

    def echo(request):
        together.wait()
        return [("book", {"to": request["messages"][0]["content"]})]

    server.replies(echo)
    router = AgentRouter(lambda text: run(agent, text))
    with ThreadPoolExecutor(3) as pool:
        assert [decision.slots["to"] for decision in pool.map(router, "abc")] == list("abc")
    assert agent.ran == []


@pytest.fixture
def in_worker():
    """Runs a job in a thread that the first job starts, as a rate limiter or the sender of an audit log would."""
    jobs, results = queue.Queue(), queue.Queue()

    def serve():
        for job in iter(jobs.get, None):
            try:
                results.put(job())
            except Exception as error:
                results.put(error)

    worker = threading.Thread(target=serve, daemon=True)

    def run(job):
        if not worker.is_alive():
            worker.start()
        jobs.put(job)
        return results.get(timeout=10)

    yield run
    jobs.put(None)


@pytest.mark.parametrize("rewrite", [str, str.upper])
def test_a_worker_that_the_first_case_started_serves_later_cases(server, agent, in_worker, rewrite):
    server.replies([BOOK]).replies([SEARCH])
    router = AgentRouter(lambda text: in_worker(lambda: agent(rewrite(text))))
    assert [router("a taxi").intent, router("где такси").intent] == ["book", "search"]
    assert agent.ran == []


def test_such_a_worker_reaches_its_own_service_in_later_cases_and_between_them(
    server, start_server, agent, client, in_worker
):
    service = start_server().sends({})

    def audit():
        return in_worker(lambda: client.post(service.url, json={"about": "a taxi"})).status_code

    server.replies([BOOK])
    statuses = []
    router = AgentRouter(lambda text: statuses.append(audit()) or agent(text))
    with patches.scope():
        router("a taxi")
        statuses.append(audit())
        router("a bus")
    assert [*statuses, audit()] == [200] * 4


def test_a_thread_cannot_ask_the_model_again_for_a_case_that_is_over(server, agent, in_worker):
    def run(text):
        in_worker(lambda: agent("a taxi"))
        agent(text)

    server.replies(lambda request: [("book", {"to": request["messages"][0]["content"]})])
    router = AgentRouter(run)
    with patches.scope():
        router("a taxi")
        assert in_worker(lambda: agent("anything")).response.status_code == 400
        assert router("a bus").slots == {"to": "a bus"}
    assert (agent.ran, len(server.seen)) == ([], 2)


def test_a_later_crash_of_such_a_thread_is_not_hidden(server, agent, monkeypatch):
    crashes, go_on = [], threading.Event()
    monkeypatch.setattr(threading, "excepthook", lambda crash: crashes.append(crash.exc_type))
    thread = threading.Thread(target=lambda: go_on.wait(10) / 0)
    server.replies([BOOK])
    AgentRouter(lambda text: thread.start() or agent(text))("a taxi")
    go_on.set()
    thread.join()
    assert crashes == [ZeroDivisionError]


def test_an_agent_that_waits_for_its_stopped_task_is_cancelled(server, agent, monkeypatch):
    async def run(text):
        task = asyncio.create_task(asyncio.to_thread(agent, text))
        task.add_done_callback(asyncio.Task.exception)
        await asyncio.Event().wait()

    monkeypatch.setattr(agent_module, "_SECONDS_TO_UNWIND", 0.05)
    server.replies([BOOK])
    assert AgentRouter(run)("a taxi").intent == "book"
