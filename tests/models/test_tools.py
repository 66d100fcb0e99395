"""The tools of a request, wherever it keeps them."""

import pytest

from pytest_routecontract.models.tools import read_tools, tools_of_request

LOCK, REFUND = ({"type": "function", "name": name} for name in ("lock", "refund"))
ADDITION = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": REFUND}}


@pytest.mark.parametrize(
    "fields",
    [
        {"input": [{"type": "additional_tools", "tools": [REFUND]}, {"type": "mcp_list_tools", "tools": [LOCK]}]},
        {"input": ["hi", {"type": "tool_search_output", "tools": [REFUND]}]},
        {"messages": [{"content": "hi"}, {"content": [ADDITION, {"type": "tool_addition", "tool": {"name": "lock"}}]}]},
        {"toolConfig": {"tools": [{"toolSpec": {"name": "refund"}}]}},
        {"functions": [{"name": "refund"}]},
    ],
)
def test_tools_beside_those_in_tools(fields):
    assert [tool.name for tool in read_tools(tools_of_request({"tools": [LOCK], **fields}))] == ["lock", "refund"]


@pytest.mark.parametrize("stored", [{"cachedContent": "cachedContents/x"}, {"prompt": {"id": "pmpt_1"}}])
def test_an_agent_whose_tools_the_provider_keeps_may_call_one_or_none(project, server, stored):
    server.replies(lambda body: [("lock", {})] if "lock" in str(body) else "You are welcome.")
    project.suite([{"text": "thanks", "calls": []}, {"text": "lock up", "intent": "lock"}], noisy={"router": False})
    project.write(
        "conftest.py",
        f"""
import httpx, pytest
from pytest_routecontract import AgentRouter

@pytest.fixture(scope="session")
def router():
    url = "{server.url}/v1beta/models/m:generateContent"
    return AgentRouter(lambda text: httpx.post(url, json=dict({stored}, contents=text), trust_env=False))
""",
    )
    assert project.pytester.runpytest().ret == 0
    assert len(server.seen) == 2
