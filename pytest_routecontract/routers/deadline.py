"""A deadline for any function, sync or async: a stage of a cascade, or a request to a server."""

import asyncio
import contextvars
import queue
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Generic, TypeVar

from ..core.errors import RouterError
from ..models.network import refused_once
from ..running.loop import hand_awaitables_to, wait_for

_T = TypeVar("_T")

_SECONDS_TO_UNWIND = 0.05


class Late(RouterError):
    """The function has missed its deadline."""


def call_within(seconds: float, function: Callable[[], _T], clock: Callable[[], float] = time.perf_counter) -> _T:
    """What the function gives. It raises Late if that takes longer."""
    return _TimedCall(seconds, function, clock).result()


class _TimedCall(Generic[_T]):
    """Python cannot stop a function, so it runs in a thread that is left behind if it is late.

    What the function awaits is handed back to the caller's thread. It runs there on the usual event loop, where
    its client has its connections, and where it can be cancelled.
    """

    def __init__(self, seconds: float, function: Callable[[], _T], clock: Callable[[], float]) -> None:
        self._clock = clock
        self._function = function
        self._late = Late(f"gave no answer within {seconds:g} s")
        self._ends_at = clock() + seconds
        self._answer: Future[_T] = Future()
        self._given_up: Future[Any] = Future()
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def result(self) -> _T:
        context = contextvars.copy_context()  # tracing and replay see the call as the caller's
        threading.Thread(target=context.run, args=(self._run,), daemon=True).start()
        try:
            while not self._answer.done():
                self._jobs.get(timeout=self._seconds_left())()
        except queue.Empty:
            raise self._late from None
        finally:
            self._given_up.set_result(None)
        if not self._seconds_left():  # it blocked the event loop, or a replayed request once took that long
            raise self._late
        return self._answer.result()

    def _seconds_left(self) -> float:
        return max(self._ends_at - self._clock(), 0.0)

    def _run(self) -> None:
        hand_awaitables_to(self._hand_back)
        try:
            with refused_once(self._given_up.done):
                self._answer.set_result(self._function())
        except BaseException as error:  # raised again in the caller's thread
            self._answer.set_exception(error)
        self._jobs.put(lambda: None)  # to wake the caller

    def _hand_back(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        """Called in the function's thread."""
        finished: Future[asyncio.Task[Any]] = Future()
        context = contextvars.copy_context()

        def job() -> None:
            if finished.set_running_or_notify_cancel():
                finished.set_result(wait_for(self._await_in_time(coroutine, context)))

        self._jobs.put(job)
        wait([finished, self._given_up], return_when=FIRST_COMPLETED)
        if finished.cancel():
            coroutine.close()
        if self._given_up.done():
            raise asyncio.CancelledError
        return finished.result().result()

    async def _await_in_time(
        self, coroutine: Coroutine[Any, Any, Any], context: contextvars.Context
    ) -> "asyncio.Task[Any]":
        """`asyncio.wait_for` would wait for as long as the coroutine takes to give up."""
        task = context.run(asyncio.create_task, coroutine)
        await asyncio.wait([task], timeout=self._seconds_left())
        if task.cancel():
            await asyncio.wait([task], timeout=_SECONDS_TO_UNWIND)
            raise self._late
        return task
