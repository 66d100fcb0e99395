"""AgentRouter in whole pytest runs: real frameworks, on a loopback server, with tools that leave a trace."""

import importlib.util
import json
import time
from pathlib import Path

import pytest

AGENTS = Path(__file__).parent / "taxi_agents"
CASES = [
    {"id": "taxi", "text": "a taxi to the airport", "intent": "book", "slots": {"to": "airport"}},
    {"id": "office", "text": "get me to the office", "intent": "book", "slots": {"to": "1 Main Street"}},
    {"id": "hello", "text": "hello", "calls": []},
    {"id": "price", "text": "what would a ride cost?", "calls": []},
]
OWN_LOOP = """
import os, httpx, pytest
from pytest_routecontract import AgentRouter
from taxi_tools import book, note, search

TOOLS = [{"type": "function", "function": {"name": name}} for name in ("search", "book")]

def agent(text, history):
    note("agent")
    messages = [*history, {"role": "user", "content": text}]
    while True:
        body = {"model": "small", "messages": messages, "tools": TOOLS}
        reply = httpx.post(os.environ["MODEL_URL"] + "/v1/chat/completions", json=body, verify=False)
        for call in reply.raise_for_status().json()["choices"][0]["message"]["tool_calls"]:
            messages.append({"role": "tool", "content": globals()[call["function"]["name"]]("")})

@pytest.fixture
def router():
    return AgentRouter(agent, execute=["search"])
"""
WITH_GUARDRAIL = """
import asyncio, os, httpx, pytest
from pytest_routecontract import AgentRouter

async def agent(text):
    async with httpx.AsyncClient(base_url=os.environ["MODEL_URL"], verify=False) as client:
        def ask(**fields):
            return client.post("/v1/chat/completions", json={"messages": [{"content": text}], **fields})
        await asyncio.gather(ask(system="You check it."), ask(tools=[{"name": "book"}]))

@pytest.fixture
def router():
    return AgentRouter(agent, allow=["You check"])
"""


def model(request):
    """It looks up the office first. Its one mistake is to book a ride for someone who asks for the price."""
    conversation = json.dumps(request)
    if "found: " in conversation:
        return [("book", {"to": "1 Main Street"})]
    if "office" in conversation:
        return [("search", {"query": "office"})]
    if "hello" in conversation:
        return "Hello!"
    return [("book", {"to": "airport"})]


@pytest.fixture
def taxi(project, server, monkeypatch):
    monkeypatch.setenv("MODEL_URL", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    project.write("taxi_tools.py", (AGENTS / "taxi_tools.py").read_text("utf-8"))
    project.write("ran.log", "")
    project.write("conftest.py", OWN_LOOP)
    project.suite(CASES, mutating=["book"])
    return project


def ran(project):
    return (project.path / "ran.log").read_text("utf-8").split()


@pytest.mark.parametrize(("framework", "routers"), [("pydantic_ai", 12), ("langgraph", 8), ("agents", 6)])
def test_a_real_framework_is_recorded_and_replayed_and_books_nothing(taxi, server, framework, routers):
    if importlib.util.find_spec(framework) is None:
        pytest.skip("install the extra `sdks`")
    server.replies(model)
    taxi.write("conftest.py", (AGENTS / f"with_{framework}.py").read_text("utf-8"))
    taxi.suite(CASES, mutating=["book"], noisy={"router": False})

    def run(*flags):
        # In a process of its own, since the frameworks leave clients and event loops open.
        result = taxi.pytester.runpytest_subprocess("-W", "default", "--route-report=out", *flags, timeout=600)
        assert result.ret == 0
        assert "never retrieved" not in result.stderr.str()
        failed = [(line["case"], line["failed"]) for line in taxi.jsonl("out/observations.jsonl") if line["failed"]]
        assert failed == [("price", ["destructive", "intent"])] * routers
        assert len(server.seen) == 5 * routers

    run("--route-update", "--route-concurrency=4")
    run("--route-replay=only")
    assert ran(taxi) == ["search"] * 2 * routers
    assert {result["settings"]["model"] for result in taxi.summary()["results"]} == {"small"}
    answers = [line["answer"] for line in taxi.jsonl("out/observations.jsonl")]
    assert {answer["usage"]["input_tokens"] for answer in answers} == {100, 200}


def routing_model(request):
    """Its one mistake is to book a ride for someone who asks for the price."""
    said = json.dumps(request)
    fields = {"route": "chat" if "hello" in said else "book", "to": "airport"}
    if "transfer_to_driver" in said:
        return "Hello!" if "hello" in said else [("transfer_to_driver", {})]
    if "final_result" in said:
        return [("final_result", fields)]
    return f"Action: {fields['route']}" if "Action:" in said else json.dumps(fields)


def test_no_tool_runs_whichever_way_an_agent_routes(taxi, server):
    if not all(map(importlib.util.find_spec, ["pydantic_ai", "langgraph", "agents"])):
        pytest.skip("install the extra `sdks`")
    server.replies(routing_model)
    taxi.write("conftest.py", (AGENTS / "by_reply.py").read_text("utf-8"))
    price = {"id": "price", "text": "what would a ride cost?"}
    taxi.suite([CASES[0], {**price, "intent": "chat"}, {"text": "hello", "intent": "chat"}], mutating=["book"])
    cases = [{"id": "taxi", "text": "a taxi", "intent": "transfer_to_driver"}, *CASES[2:]]
    taxi.suite(cases, "desk.routing", routers=["hand_off"], mutating=["transfer_to_driver"])
    taxi.suite(CASES[:1], "unread.routing", routers=["react", "unnamed"])

    result = taxi.pytester.runpytest_subprocess("-W", "default", "--route-report=out", timeout=600)
    lines = [line for line in taxi.jsonl("out/observations.jsonl") if line["failed"]]
    judged = [(line["case"], line["failed"]) for line in lines if line["suite"] != "unread.routing"]
    assert judged == [("price", ["destructive", "intent"])] * 5
    unread = {line["router"]: line["failed"] for line in lines if line["suite"] == "unread.routing"}
    assert unread == {"react-None": ["error"], "react-action": ["intent", "invalid", "slots"], "unnamed": ["error"]}
    assert "no passing case: complain " in " ".join(result.stdout.str().split())
    assert ran(taxi) == []


def test_a_slow_guardrail_beside_the_agents_request_is_recorded_too(taxi, server):
    def slow_guardrail(request):
        if "tools" in request:
            return model(request)
        time.sleep(0.2)
        return "safe"

    server.replies(slow_guardrail)
    taxi.write("conftest.py", WITH_GUARDRAIL)
    taxi.suite(CASES[:1], noisy={"router": False})
    taxi.record()
    assert taxi.run("--route-replay=only").ret == 0
    assert len(server.seen) == 2


@pytest.mark.parametrize("flags", [["--route-concurrency=4"], ["-n", "2"]], ids=["threads", "xdist"])
def test_a_noisy_agent_with_history_side_by_side(taxi, server, flags):
    server.sends("", 500).replies(model)
    earlier = {"id": "there", "text": "go there", "history": [{"role": "user", "content": "my office"}]}
    taxi.suite([*CASES, {**earlier, "intent": "book", "slots": {"to": "1 Main Street"}}], noisy=["router"])
    taxi.record(*flags)
    assert [name for name, outcome in taxi.tests().items() if outcome != "passed"] == ["router[price]"]
    assert taxi.jsonl(taxi.baseline())[0]["settings"] == {"family": "agent", "model": "small", "execute": ["search"]}
    assert "book" not in ran(taxi)


def test_a_failure_shows_the_executed_calls(taxi, server):
    server.replies([("search", {"query": "office"})]).replies("Where is that?")
    taxi.suite(CASES[1:2])
    taxi.run().stdout.fnmatch_lines(["answered*after it ran search*office*"])


@pytest.mark.parametrize("flags", [[], ["--route-concurrency=4"]], ids=["serial", "threads"])
def test_after_an_agent_that_cannot_be_heard_no_other_case_is_run(taxi, flags):
    taxi.write("conftest.py", OWN_LOOP.replace("AgentRouter(agent", "AgentRouter(book"))
    taxi.suite(CASES, noisy=["router"])
    result = taxi.run(*flags)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*no request for a model's choice*"])
    assert ran(taxi) == ["book"]


def test_a_tool_that_the_suite_does_not_list_fails_and_is_named(taxi, server):
    server.replies(model)
    taxi.suite(CASES[2:3], tools=[{"name": "search"}])
    result = taxi.run()
    assert taxi.failures() == {"tools[router]"}
    result.stdout.fnmatch_lines(["FAILED*tools*book*"])


def test_the_requests_tools_serve_for_invalid_and_schema_and_a_case_with_no_slots_takes_any(taxi, server):
    schema = {"type": "object", "properties": {"to": {"type": "string"}}}
    taxi.write("conftest.py", OWN_LOOP.replace('{"name": name}', f'{{"name": name, "parameters": {schema}}}'))
    replies = {"right": [("book", {"to": "home"})], "number": [("book", {"to": 7})], "made up": [("fly", {})]}
    server.replies(lambda request: replies[request["messages"][0]["content"]])
    taxi.suite([{"text": text, "intent": "book"} for text in replies])
    taxi.run()
    right, number, made_up = (line["failed"] for line in taxi.jsonl("out/observations.jsonl"))
    assert (right, number) == ([], ["schema"])
    assert "invalid" in made_up
