"""An agent that keeps its conversation is an error, and no other agent is."""

import pytest
from support.own_agent import write_agent

from pytest_routecontract.routers.earlier_cases import EarlierCases


def first_error(*requests):
    """Each is the case's text, the user's messages, and maybe the texts of the case's history."""
    earlier = EarlierCases()
    found = (earlier.are_in(messages, text, history, is_first=True) for text, messages, *history in requests)
    return next((number for number, is_kept in enumerate(found) if is_kept), None)


@pytest.mark.parametrize(
    "requests",
    [
        [("pay", ["pay"]), ("stop", ["pay", "stop"])],
        [("pay", ["pay"]), ("pay", ["pay", "pay"])],
        [("pay it", ["pay it"]), ("pay", ["pay it", "pay"])],
        [("pay", ["<q>pay</q> at 9:00"]), ("go", ["<q>pay</q> at 9:00", "<q>go</q> at 9:01"])],
        [("付款", ["问题：付款"]), ("停止", ["问题：付款", "问题：停止"])],
        [("pay", ["pay", "pay"]), ("stop", ["pay", "pay", "stop"])],
        [("pay", ["pay"]), ("yes", ["pay", "pay", "yes"], "pay")],
        [("pay", ["pay", "Be brief."]), ("stop", ["pay", "stop", "Be brief."])],
    ],
    ids=["next", "same", "part", "template", "chinese", "few-shot", "history", "reminder"],
)
def test_a_message_that_is_left_over(requests):
    assert first_error(*requests) == 1


@pytest.mark.parametrize(
    "requests",
    [
        [("pay", ["pay"]), ("pay", ["pay"]), ("pay it", ["pay it"]), ("pay", ["pay"])],
        [("stop", ["pay", "stop"]), ("pay", ["pay", "pay"]), ("go", ["pay", "go"])],
        [("pay", ["pay", "pay"]), ("go", ["pay", "go"])],
        [("pay", ["Q: pay"]), ("yes", ["Q: pay", "Q: yes"], "pay"), ("pay", ["Q: pay", "Q: pay"], "pay")],
        [("pay", ["pay"]), ("Pay!", ["pay"]), ("zahlen", ["pay"])],
        [("hi", ["Q: hi", "Think first."]), ("go", ["Q: go", "Think first."])],
        [("", ["Be brief."]), ("go", ["Be brief.", "go"])],
    ],
    ids=["again", "few-shot", "few-shot first", "history", "reworded", "reminder", "empty"],
)
def test_messages_that_are_not_left_over(requests):
    assert first_error(*requests * 2) is None


CASES = [
    {"id": f"c{n}", "text": text, "intent": "book"} for n, text in enumerate(["a taxi", "a taxi now", "a cab"] * 2)
]
CASES = [case | {"history": [["user", "a taxi"]]} if n > 2 else case for n, case in enumerate(CASES)]
WAYS = pytest.mark.parametrize(
    "flags", [[], ["--route-concurrency=3"], ["-n", "2"]], ids=["serial", "threads", "xdist"]
)


@WAYS
def test_a_kept_conversation_is_not_sent_even_with_a_new_router_for_each_test(project, server, flags):
    server.replies([("book", {})])
    router = "AgentRouter(lambda text, history: KEPT.append(user(text)) or ask(*KEPT, tools=TOOLS))"
    write_agent(project, server, router, scope="function")
    project.suite(CASES[:3])
    result = project.run(*flags)
    assert result.ret == 1
    assert "make a new agent or session" in " ".join(result.stdout.str().split())
    assert {len(request["body"]["messages"]) for request in server.seen} == {1}


@WAYS
def test_samples_variants_history_examples_and_hand_offs_are_no_kept_conversation(project, server, flags):
    server.sends("", 500).replies(lambda body: [("book" if "hand-off" in str(body) else "search", {})])
    first = "ask(user('a cab'), *history, user(text), tools=TOOLS)"
    second = "ask(user(text), user('hand-off'), user(text), tools=TOOLS)"
    write_agent(project, server, f"AgentRouter(lambda text, history: {first} and {second}, execute=['search'])")
    project.suite(CASES, variants=["fillers"])
    project.record(*flags)
    assert set(project.tests().values()) == {"passed"}
