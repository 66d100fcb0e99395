"""Real servers. Any model will do: these tests prove the protocol, not the routing.

Set ROUTECONTRACT_LLAMA_URL or ROUTECONTRACT_OLLAMA_URL to a base URL that ends in /v1. The first model that the server
lists is used.
"""

import importlib.util
import json
import os

import httpx
import pytest

from pytest_routecontract import ChatRouter
from pytest_routecontract.core.answers import Usage

CONFTEST = """
import pytest
from pytest_routecontract import ChatPhraser, ChatRouter

SERVER = {server!r}

@pytest.fixture(scope="module")
def router(route_suite):
    return ChatRouter(labels=route_suite.labels, logprobs=True, **SERVER)

@pytest.fixture(scope="module")
def phraser():
    return ChatPhraser(moods=["neutral", "happy"], **SERVER)
"""

ROUTING = """
labels: [reminder, chat]
gates: [{metric: invalid, max: 0}]
cases:
  - {text: remind me to call mom tomorrow, intent: reminder}
  - {text: how are you today, intent: chat}
  - {text: yes please, intent: reminder, history: [{role: assistant, content: Shall I remind you?}]}
"""

PHRASING = """
moods: [neutral, happy]
gates: [{metric: invalid, max: 0}]
cases:
  - {id: laundry, input: {event: the laundry is done}}
  - {id: door, input: The door is open.}
"""


@pytest.fixture(params=["llama", "ollama"])
def kind(request):
    return request.param


@pytest.fixture
def live(kind):
    variable = f"ROUTECONTRACT_{kind.upper()}_URL"
    url = os.environ.get(variable)
    if not url:
        pytest.skip(f"set {variable} to a running server")
    model = httpx.get(f"{url.rstrip('/')}/models", trust_env=False).json()["data"][0]["id"]
    return {"url": url, "model": model, "timeout": 120}


def observations(pytester):
    return [json.loads(line) for line in (pytester.path / "report/observations.jsonl").read_bytes().splitlines()]


def answers(pytester, live, marker):
    """The first sample of each case."""
    pytester.makeconftest(CONFTEST.format(server=live))
    pytester.makefile(".routing.yaml", live=ROUTING)
    pytester.makefile(".phrasing.yaml", live=PHRASING)
    assert pytester.runpytest_subprocess("-m", marker, "--route-update", "--route-report=report").ret == 0
    return [line["answer"] for line in observations(pytester) if not line.get("repeat")]


def test_routing(pytester, live):
    decisions = answers(pytester, live, "routing")
    assert len(decisions) == 3
    assert all(Usage.read(decision["usage"]).input_tokens > 0 for decision in decisions)
    confidences = [decision["confidence"] for decision in decisions if decision.get("intent")]
    assert confidences
    assert all(0 < confidence < 1 for confidence in confidences)


def test_phrasing(pytester, live):
    phrases = answers(pytester, live, "phrasing")
    assert len(phrases) == 2
    assert all(phrase["text"] and phrase["mood"] in ("neutral", "happy") for phrase in phrases)


def test_a_token_limit_is_told_from_a_wrong_answer(live):
    assert ChatRouter(labels=["chat"], body={"max_tokens": 2}, **live)("hi").invalid.startswith("truncated")


def test_a_schema_with_slots_is_enforced(live):
    router = ChatRouter(labels=["zzz"], unclear=None, slots={"room": {"enum": ["qqq"]}}, **live)
    decision = router("Switch on the light in room qqq.")
    assert decision.intent == "zzz"
    assert decision.slots in ({}, {"room": "qqq"})


def test_only_llama_server_honours_a_grammar_and_reports_its_cache(live, kind):
    router = ChatRouter(
        labels=['ё "ж"'], prompt="Be brief.", answer="grammar", unclear=None, body={"max_tokens": 16}, **live
    )
    _, again = router("hi"), router("hi")
    assert (again.intent == 'ё "ж"') == (kind == "llama")
    assert bool(Usage.read(again.usage).cached_tokens) == (kind == "llama")


AGENT = """
import pathlib, pytest
from pydantic_ai import Agent
from pydantic_ai.messages import ModelRequest, ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pytest_routecontract import AgentRouter

def book_taxi(to: str) -> str:
    '''Order a taxi to a place.'''
    pathlib.Path("booked").touch()
    return "ok"

model = OpenAIChatModel({model!r}, provider=OpenAIProvider({url!r}, api_key="none"))
agent = Agent(model, tools=[book_taxi], model_settings=dict(temperature=0, max_tokens=50))
EXAMPLE = [
    ModelRequest.user_text_prompt("Book a taxi to the museum"),
    ModelResponse([ToolCallPart("book_taxi", dict(to="museum"), tool_call_id="1")]),
    ModelRequest([ToolReturnPart("book_taxi", "ok", tool_call_id="1")]),
]

async def streamed(text):
    async with agent.run_stream(text, message_history=EXAMPLE) as result:
        await result.get_output()

@pytest.fixture(params=[lambda text: agent.run_sync(text, message_history=EXAMPLE), streamed], ids=["whole", "stream"])
def router(request):
    return AgentRouter(request.param)
"""


@pytest.mark.parametrize("kind", ["llama"])
def test_a_real_agent_is_stopped_at_its_first_reply(pytester, live):
    """Whether the model calls the tool depends on the server's chat template: fixtures/agent has one with tools."""
    if importlib.util.find_spec("pydantic_ai") is None:
        pytest.skip("install the extra `sdks`")
    pytester.makeconftest(AGENT.format(**live))
    pytester.makefile(".routing.yaml", live="cases: [{text: Book a taxi to the airport, intent: book_taxi}]")
    assert pytester.runpytest_subprocess("--route-update", "--route-report=report").ret == 0
    lines = observations(pytester)
    models = {line["router"]: line["settings"]["model"] for line in lines if "settings" in line}
    assert models == {"router-whole": live["model"], "router-stream": live["model"]}
    for line in lines:
        usage = Usage.read(line["answer"]["usage"])
        assert usage.calls == 1
        assert usage.input_tokens > 0
    assert not (pytester.path / "booked").exists()
