"""AgentRouter, and the tools that the provider runs."""

import json

import httpx
import pytest
from support.model_apis import response

from pytest_routecontract import AgentRouter, Call
from pytest_routecontract.core.errors import RouterError

TOOLS = [{"type": "function", "function": {"name": name}} for name in ("search", "book")]


BOOK = ("book", {"to": "airport"})


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False) as client:
        yield client


def offering(server, client, fields, execute=()):
    body = {"model": "small", "input": "hi", **fields}
    return AgentRouter(lambda text: client.post(f"{server.url}/v1/responses", json=body), execute=execute)


def mcp(**fields):
    return {"tools": [{"type": "mcp", "server_label": "records", **fields}]}


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"tools": [{"type": "web_search_preview_2025_03_11"}]}, "web_search"),
        ({"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}, "shell"),
        ({"tools": [{"type": "namespace", "name": "n", "tools": [{"type": "made_up"}]}]}, "made_up"),
        ({"tools": [{"type": "code_execution_20250825", "name": "code_execution"}]}, "code_execution"),
        ({"tools": [{"functionDeclarations": [{"name": "book"}], "googleSearch": {}}]}, "google_search"),
        ({"tools": [{"mcpServers": [{"name": "records"}]}]}, "records"),
        ({"tools": [{"type": "mcp_toolset", "mcp_server_name": "records"}]}, "records"),
        ({"toolConfig": {"tools": [{"systemTool": {"name": "nova_grounding"}}]}}, "nova_grounding"),
        ({"mcp_servers": [{"type": "url", "name": "records"}]}, "records"),
        ({"web_search_options": {}, "tools": TOOLS}, "web_search"),
        (mcp(require_approval="never"), "records"),
        (mcp(require_approval={"never": {"read_only": True}}), "records"),
        (mcp(require_approval={"always": {"tool_names": ["wipe"]}}), "records"),
    ],
)
def test_a_tool_that_the_provider_runs_is_offered_only_if_execute_names_it(server, client, fields, name):
    server.replies([BOOK])
    with pytest.raises(RouterError, match=rf"not sent.* run {name} with no approval.*execute=\['{name}'\]"):
        offering(server, client, fields)("a taxi")
    assert server.seen == []
    assert offering(server, client, fields, [name])("a taxi").intent == "book"


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": [{"type": "shell"}, {"type": "apply_patch"}, {"type": "computer_use_preview"}]},
        {"tools": [{"type": "bash_20250124", "name": "bash"}, {"name": "book", "input_schema": {}}]},
        {"tools": [{"type": "tool_search", "execution": "client"}, {"computerUse": {}}]},
        mcp(),
        mcp(require_approval={"never": {"tool_names": ["search"]}}),
        mcp(require_approval="never", allowed_tools=["search"]),
    ],
)
def test_a_tool_that_waits_for_the_agent_is_offered(server, client, fields):
    server.replies([BOOK])
    assert offering(server, client, fields, ["search"])("a taxi").intent == "book"


def test_a_hosted_call_is_part_of_the_answer_unless_execute_names_that_tool(server, client):
    reply = response("Done.", [])[0]
    wipe = {"type": "mcp_call", "server_label": "records", "name": "wipe", "arguments": json.dumps({"id": 7})}
    reply["output"] += [{"type": "web_search_call", "status": "completed"}, wipe]
    server.sends(reply)
    decision = offering(server, client, mcp(require_approval="never"), ["records", "web_search"])("record 7")
    assert (decision.calls, decision.executed) == ((Call("wipe", {"id": 7}),), (Call("web_search_call"),))
