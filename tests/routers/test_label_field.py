"""Reading the label from a field. What a suite makes of such labels is in routing/test_label_field.py."""

import json

import httpx
import pytest
from support.own_agent import tool

from pytest_routecontract import AgentRouter, Call

TOOLS = [tool("transfer", route={"type": "string"}), tool("search")]


@pytest.fixture
def route(server):
    def route(*replies, fields=None, **options):
        def run(text):
            body = {"model": "m", "messages": [{"role": "user", "content": text}], **(fields or {})}
            with httpx.Client(trust_env=False, verify=False) as client:
                for _ in replies:
                    route.reached.append(client.post(f"{server.url}/v1/chat/completions", json=body))

        for reply in replies:
            server.replies(json.dumps(reply) if isinstance(reply, dict) else reply)
        return AgentRouter(run, label="route", **options)("my bill")

    route.reached = []
    return route


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        ({"route": "billing", "year": 2020}, [Call("billing", {"year": 2020})]),
        ('```json\n{"route": "billing", "intent": "other"}\n```', [Call("billing", {"intent": "other"})]),
        ({"route": ["billing", "travel"]}, [Call("billing"), Call("travel")]),
        ({"route": 0}, [Call("0")]),
        ({"route": None}, []),
        ("Hello!", []),
    ],
)
def test_a_reply_with_no_tools_is_the_answer(route, reply, calls):
    decision = route(reply)
    assert (list(decision.calls), decision.invalid, route.reached) == (calls, None, [])


@pytest.mark.parametrize("reply", [{"safe": True}, 'Sure! {"route": "billing"}', "Route: billing"])
def test_a_reply_that_may_hide_a_route_is_invalid(route, reply):
    assert "no JSON object with the field 'route'" in route(reply).invalid
    assert route.reached == []


def test_a_call_without_the_field_or_of_a_made_up_tool_keeps_its_name(route):
    reply = [("transfer", {"route": "billing"}), ("search", {}), ("fly", {"route": "billing"})]
    assert [call.intent for call in route(reply, fields={"tools": TOOLS}).calls] == ["billing", "search", "fly"]


def test_execute_names_labels(route):
    replies = [[("transfer", {"route": name})] for name in ("desk", "billing")]
    decision = route(*replies, fields={"tools": TOOLS}, execute=["desk", "transfer"])
    assert (decision.executed, decision.calls, len(route.reached)) == ((Call("desk"),), (Call("billing"),), 1)
