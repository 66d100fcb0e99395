"""What a router may return, with the real objects of the frameworks."""

import dataclasses
import enum
from typing import NamedTuple

import numpy as np
import pydantic
import pytest
from anthropic.types import Message
from langchain_core.messages import AIMessage
from openai.types.chat import ChatCompletion
from openai.types.responses import Response
from support.own_router import conftest, many

from pytest_routecontract import Decision
from pytest_routecontract.core.answers import Usage
from pytest_routecontract.core.errors import RouterError
from pytest_routecontract.core.plain import plain
from pytest_routecontract.running.read_answer import as_decision, as_phrase

CALLS = [("lights", {"on": False}), ("lock", {})]


def completion(text=None, calls=(), stop="stop", **message):
    calls = [{"id": "1", "type": "function", "function": {"name": n, "arguments": a}} for n, a in calls] or None
    choice = {
        "index": 0,
        "finish_reason": stop,
        "message": {"role": "assistant", "content": text, "tool_calls": calls, **message},
    }
    usage = {
        "prompt_tokens": 9,
        "completion_tokens": 4,
        "total_tokens": 13,
        "prompt_tokens_details": {"cached_tokens": 2},
    }
    return ChatCompletion.model_validate(
        {"id": "1", "created": 1, "model": "m", "object": "chat.completion", "choices": [choice], "usage": usage}
    )


def response(text=None, calls=(), **more):
    output = [{"type": "reasoning", "id": "r", "summary": []}]
    output += [{"type": "function_call", "call_id": "1", "name": n, "arguments": a} for n, a in calls]
    content = [{"type": "output_text", "text": text, "annotations": []}]
    output += [{"type": "message", "id": "1", "role": "assistant", "status": "completed", "content": content}] * bool(
        text
    )
    usage = {"input_tokens": 9, "output_tokens": 4, "total_tokens": 13, "input_tokens_details": {"cached_tokens": 2}}
    # The SDK builds its replies in this way.
    return Response.construct(**{"object": "response", "status": "completed", "output": output, "usage": usage, **more})


def anthropic(text=None, calls=(), stop="end_turn"):
    content = [{"type": "text", "text": text}] * bool(text)
    content += [{"type": "tool_use", "id": "1", "name": n, "input": a} for n, a in calls]
    usage = {"input_tokens": 7, "output_tokens": 4, "cache_read_input_tokens": 2}
    return Message.model_validate(
        {
            "id": "1",
            "model": "m",
            "role": "assistant",
            "type": "message",
            "content": content,
            "stop_reason": stop,
            "usage": usage,
        }
    )


def langchain(text="", calls=(), **more):
    usage = {"input_tokens": 9, "output_tokens": 4, "total_tokens": 13, "input_token_details": {"cache_read": 2}}
    return AIMessage(
        text, tool_calls=[{"id": "1", "name": n, "args": a} for n, a in calls], usage_metadata=usage, **more
    )


AS_TEXT = [("lights", '{"on": false}'), ("lock", "")]
FRAMEWORKS = [(completion, AS_TEXT), (response, AS_TEXT), (anthropic, CALLS), (langchain, CALLS)]


def calls_in(value):
    return [(call.intent, call.slots) for call in as_decision(value).all_calls]


@pytest.mark.parametrize(("make", "calls"), FRAMEWORKS)
@pytest.mark.parametrize("form", [lambda reply: reply, plain], ids=["object", "json"])
def test_a_models_reply(make, calls, form):
    assert calls_in(form(make("On it.", calls))) == CALLS
    assert Usage.read(plain(as_decision(form(make("", calls))).usage)) == (1, 9, 4, 2)
    no_call = as_decision(form(make("Hello!")))
    assert (no_call.calls, no_call.refused, no_call.extra) == ((), False, {"text": "Hello!"})
    assert calls_in(form(make('{"intent": "lock", "slots": {"door": 1}}'))) == [("lock", {"door": 1})]
    assert as_phrase(form(make("Hello!"))).text == "Hello!"


def test_a_part_of_a_reply():
    message = completion(None, AS_TEXT).choices[0].message
    assert calls_in(message) == calls_in(message.tool_calls) == calls_in(langchain("", CALLS).tool_calls) == CALLS


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(None, [("lock", '{"a":')]), "not a JSON object"),
        (completion(None, [("lock", "[1]")]), "not a JSON object"),
        (completion("Let me", stop="length"), "truncated"),
        (completion(refusal="No."), "declined: No."),
        (completion('{"intent": ["a"]}'), "the model returned intent"),
        (response("Let", status="incomplete", incomplete_details={"reason": "max_output_tokens"}), "truncated"),
        (anthropic("", CALLS, stop="max_tokens"), "truncated"),
        (anthropic(stop="refusal"), "declined"),
        (langchain(invalid_tool_calls=[{"name": "lock", "args": "{", "id": "1", "error": None}]), "not a JSON object"),
    ],
)
def test_a_reply_that_is_no_answer_is_invalid(reply, cause):
    assert cause in as_decision(reply).invalid


class Label(enum.IntEnum):
    LOCK = 3


@dataclasses.dataclass
class Routed:
    intent: object
    why: str = "a rule"


class Door(pydantic.BaseModel):
    door: str


class Parsed(pydantic.BaseModel):
    intent: str
    slots: Door
    why: str = "a rule"


class Named(NamedTuple):
    intent: str
    why: str


@pytest.mark.parametrize(
    ("value", "decision"),
    [
        (3, Decision("3")),
        (np.int64(3), Decision("3")),
        (np.array([3]), Decision(calls=["3"])),
        (Label.LOCK, Decision("LOCK")),
        ({"intent": 0, "scores": {0: 0.0, 1: float("-inf")}}, Decision("0", scores={"0": 0.0})),
        (Routed(None), Decision(extra={"why": "a rule"})),
        (Named("a", "b"), Decision("a", extra={"why": "b"})),
        (Parsed(intent="a", slots=Door(door="x")), Decision("a", {"door": "x"}, extra={"why": "a rule"})),
        ({"intent": "a", "extra": {"x": 1}, "y": 2}, Decision("a", extra={"x": 1, "y": 2})),
        (["a", {"intent": "b", "slots": {"x": 1}}], Decision(calls=[Decision("a"), Decision("b", {"x": 1})])),
        ([], Decision(calls=[])),
    ],
)
def test_a_routers_own_value(value, decision):
    assert as_decision(value) == decision


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"intent": "a", "slot": {}}, "Did you mean 'slots'"),
        ({"Intent": "a"}, "Did you mean 'intent'"),
        ({"label": "a", "confidence": 0.9}, "no 'intent'"),
        ({"intent": None, "error": "down"}, "reported an error: 'down'"),
        (response(status="failed", error={"code": "server_error", "message": "down"}), "reported an error"),
        ({"intent": "a", "calls": ["b"]}, "none of its `calls`"),
        ({"calls": ["pay"], "slots": {"force": True}}, "`slots` are those of none"),
        ([{"label": "a", "score": 1}], "no `intent` or `name`"),
        (True, "bool"),
        (("a", 0.9), "tuple"),
        pytest.param("a" * 100_001, "at most 100000", id="endless"),
    ],
)
def test_what_cannot_be_read_is_an_error(value, message):
    with pytest.raises(RouterError, match=message):
        as_decision(value)


def test_an_object_that_is_no_answer_gives_the_same_error_for_each_case():
    with pytest.raises(RouterError, match=r"^returned an object \(object\)\. Return a label"):
        as_decision(object())


# In whole runs


@pytest.mark.parametrize(
    ("nonsense", "message"),
    [
        (4.2, "returned 4.2 (float). Return a label*"),
        ({}, "returned {} (dict)*"),
        ({"label": "act"}, "returned the unknown field 'label'*"),
        ({"intent": "act", "confidence": "high"}, "returned confidence='high'*"),
    ],
)
def test_nonsense_is_an_error_with_a_remedy_and_no_traceback(project, nonsense, message):
    before = project.record()
    project.answer(lamp=nonsense)
    result = project.run("--route-accept=anything")
    result.stdout.fnmatch_lines([f"error: {message}", "case *demo.routing.json:*"])
    result.stdout.no_fnmatch_line("*Traceback*")
    assert (result.ret, project.baseline().read_bytes()) == (1, before)


@pytest.mark.also_with_xdist
def test_a_subclass_of_decision_crosses_to_the_controller(project):
    many(project, 2)
    conftest(
        project,
        """
        import dataclasses
        from pytest_routecontract import Decision
        Mine = dataclasses.make_dataclass("Mine", [("why", str, "because")], bases=(Decision,), frozen=True)
        route = lambda text: Mine(text)
        """,
    )
    project.run().assert_outcomes(passed=3)


def test_a_whole_agent_run_stops_the_router_after_one_call(project):
    project.answer(sleep={"messages": [{"role": "assistant", "content": "Done."}]})
    result = project.run()
    result.stdout.fnmatch_lines(["*the result of a whole agent run (dict)*AgentRouter(*"])
    assert (result.ret, len(project.calls())) == (1, 1)
    project.answer(sleep={"intent": "query", "messages": []})
    assert project.run().ret == 0
