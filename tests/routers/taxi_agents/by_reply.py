"""A conftest.py for test_agent_frameworks.py: agents that act on a reply which calls none of their tools."""

import os
from typing import Literal, TypedDict

import agents
import openai
import pydantic_ai
import pytest
from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph
from pydantic import BaseModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from taxi_tools import book, note

from pytest_routecontract import AgentRouter

CLIENT = {"base_url": os.environ["MODEL_URL"] + "/v1", "api_key": "dummy"}


class Route(BaseModel):
    route: Literal["book", "chat", "complain"]
    to: str


class State(TypedDict):
    text: str
    route: str


def with_langgraph(**options):
    model = ChatOpenAI(model="small", **CLIENT, **options).with_structured_output(Route)
    graph = StateGraph(State)
    graph.add_node("choose", lambda state: {"route": model.invoke(state["text"]).route})
    graph.add_node("act", lambda state: note(state["route"]))
    run = graph.add_edge(START, "choose").add_edge("choose", "act").compile().invoke
    return lambda text: run({"text": text})


def with_pydantic_ai(output_type):
    agent = pydantic_ai.Agent(OpenAIChatModel("small", provider=OpenAIProvider(**CLIENT)), output_type=output_type)
    return lambda text: note(agent.run_sync(text).output.route)


AGENTS = {
    "langgraph": with_langgraph,
    "langgraph_responses": lambda: with_langgraph(use_responses_api=True),
    "pydantic_ai": lambda: with_pydantic_ai(Route),
    "pydantic_ai_native": lambda: with_pydantic_ai(pydantic_ai.NativeOutput(Route)),
}


@pytest.fixture(scope="session", params=AGENTS)
def router(request):
    return AgentRouter(AGENTS[request.param](), label="route")


@pytest.fixture(scope="session")
def unnamed():
    return AgentRouter(with_langgraph())


@pytest.fixture(scope="session")
def hand_off():
    model = agents.OpenAIResponsesModel("small", openai.AsyncOpenAI(**CLIENT))
    guard = agents.Agent("guard", instructions="You check whether it is rude.", model=model)

    @agents.input_guardrail(run_in_parallel=False)
    async def is_rude(context, agent, text):
        return agents.GuardrailFunctionOutput(None, (await agents.Runner.run(guard, text)).final_output == "rude")

    driver = agents.Agent("driver", model=model, tools=[agents.function_tool(book)])
    to_driver = agents.handoff(driver, on_handoff=lambda context: note("hand-off"))
    agent = agents.Agent("desk", model=model, handoffs=[to_driver], input_guardrails=[is_rude])
    return AgentRouter(lambda text: agents.Runner.run(agent, text), allow=["You check whether"])


@pytest.fixture(scope="session", params=[None, "action"])
def react(request):
    def run(text):
        messages = [{"role": "system", "content": "Write Action: and a tool."}, {"role": "user", "content": text}]
        reply = openai.OpenAI(**CLIENT).chat.completions.create(model="small", messages=messages)
        note(reply.choices[0].message.content.removeprefix("Action: "))

    return AgentRouter(run, label=request.param)
