"""Deadlines, through the stages of a cascade. test_endpoint.py has those of requests."""

import asyncio
import threading
import time

import pytest

from pytest_routecontract import Cascade


def raises(text):
    raise TimeoutError


def errors(decision):
    return {attempt.stage: attempt.error for attempt in decision.attempts}


@pytest.fixture
def released():
    event = threading.Event()
    yield event
    event.set()


def test_a_late_stage_is_an_error_and_its_answer_goes_to_no_other_case(released):
    answered_late = threading.Event()

    def llm(text):
        if text == "slow":
            released.wait()
            answered_late.set()
        else:
            released.set()
            answered_late.wait()
        return text

    cascade = Cascade(llm, floor="act", timeouts={"llm": 0.5})
    late = cascade("slow")
    assert (late.intent, errors(late)) == ("act", {"llm": "gave no answer within 0.5 s"})
    assert (cascade("quick").intent, cascade.settings["timeouts"]) == ("quick", {"llm": 0.5})


def test_an_async_stage_keeps_its_event_loop_and_is_cancelled_when_late():
    loops, cancelled = set(), []

    async def llm(text):
        loops.add(asyncio.get_running_loop())
        try:
            await asyncio.sleep(60 if text == "slow" else 0)
        except asyncio.CancelledError:
            cancelled.append(text)
            raise
        return text

    assert Cascade(llm)("free").intent == "free"
    cascade = Cascade(outer=Cascade(llm), floor="act", timeouts={"outer": 0.5})
    assert [cascade(text).intent for text in ("slow", "quick")] == ["act", "quick"]
    assert (len(loops), cancelled) == (1, ["slow"])


def test_an_async_stage_that_blocks_past_its_deadline_does_not_win():
    async def llm(text):
        time.sleep(0.1)
        return "chat"

    assert Cascade(llm, floor="act", timeouts={"llm": 0.05})("hm").intent == "act"


def test_a_stage_with_a_deadline_keeps_its_own_error():
    assert errors(Cascade(raises, floor="act", timeouts={"raises": 5})("hm")) == {"raises": "raised: TimeoutError"}


@pytest.mark.parametrize("flags", [[], ["--route-concurrency=3"]])
def test_a_stage_that_never_ends_counts_in_stage_errors_and_the_run_ends(project, flags):
    project.write(
        "conftest.py",
        """
        import asyncio, threading, pytest
        from pytest_routecontract import Cascade

        def stuck(text):
            if text == "hm":
                threading.Event().wait()

        async def waits(text):
            await asyncio.sleep(600 if text == "hm" else 0)
            return "chat"

        @pytest.fixture(scope="session")
        def router():
            return Cascade(stuck, waits, floor="act", timeouts={"stuck": 0.2, "waits": 1})
        """,
    )
    cases = [{"text": "hm", "intent": "act"}, {"text": "hello", "intent": "chat"}]
    project.suite(cases, gates=[{"metric": "stage_errors", "max": 0}])
    result = project.pytester.runpytest_subprocess(*flags, timeout=120)
    result.stdout.fnmatch_lines(["FAILED*stage_errors <= 0*1 of 2*"])
    assert result.parseoutcomes()["failed"] == 1
