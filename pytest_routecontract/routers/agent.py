"""Any agent as a router. It runs as it is, and is stopped when its model has chosen what to do.

This needs no code for any framework, because it listens at the HTTP client (`models/network.py`):

1. `_Sample.on_request` sees each request before it is sent, and holds back those that could run a tool.
2. `_Sample._on_response` sees each reply before the agent does. It takes one as the answer, and stops the agent.
3. `_Sample.decision` says what came of it, once the agent has ended.
"""

import asyncio
import dataclasses
import functools
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..core.answers import Call, Decision, Usage
from ..core.english import listing
from ..core.errors import RouterError
from ..core.observations import clock
from ..models.apis import Request, Response
from ..models.network import Listener, Reader, can_raise_to, listening
from ..models.replies import FailedReply, ModelReply
from ..models.tools import tools_of_request
from ..running.caller import Caller, RouterStopped
from ..running.read_answer import decision_from
from .hosted_tools import hosted_tools_outside, is_hosted_call_in

_MOST_EXECUTED_REPLIES = 20
_SECONDS_TO_UNWIND = 5.0
_NO_REQUEST = (
    "no request that offers tools to a model was seen, so the agent may be running real tools. Check that `run` "
    "waits for the agent's end, and that the agent calls its model over HTTP from this process."
)
_STOPPED = "AgentRouter has stopped the agent, so that no tool runs."


class AgentRouter:
    """Runs an agent, and answers with its model's first reply to a request that offers tools.

    That reply never reaches the agent, so no tool runs. A reply that calls only tools in `execute` does reach it.
    """

    def __init__(self, run: Callable[..., Any], *, execute: Iterable[str] = ()) -> None:
        if not callable(run):
            raise TypeError(
                f"`run` is a {type(run).__name__}, which cannot be called. "
                "Pass a function that runs the agent, as in AgentRouter(lambda text: agent.run_sync(text))."
            )
        names = [execute] if isinstance(execute, str) else list(execute)
        if not all(isinstance(name, str) for name in names):
            raise TypeError('`execute` takes the names of tools, as in execute=["search"].')
        self._run = run
        self._execute = frozenset(names)
        self._model: str | None = None
        self._stopped_by: str | None = None
        self._first_sample = threading.Lock()
        self._others_may_start = threading.Event()

    @property
    def settings(self) -> dict[str, Any]:
        """The model's name is known from the first request on."""
        settings: dict[str, Any] = {"family": "agent", "execute": sorted(self._execute)}
        if self._model:
            settings["model"] = self._model
        return settings

    def __call__(
        self,
        text: str,
        history: Sequence[Mapping[str, Any]] = (),
        context: Mapping[str, Any] | None = None,
        steps: Sequence[Mapping[str, Any]] = (),
    ) -> Decision:
        waited = self._wait_for_first_sample()
        if self._stopped_by:
            raise RouterStopped(self._stopped_by)
        sample = _Sample(text, self._execute, self._on_offer, lost_seconds=waited)
        try:
            sample.run(self._run, history=history, context=context, steps=steps)
            return sample.decision()
        except RouterStopped as stop:
            self._stopped_by = str(stop)
            raise
        finally:
            self._others_may_start.set()

    def _wait_for_first_sample(self) -> float:
        """An agent that we cannot hear runs real tools. So the first sample runs alone, until its request is seen."""
        if self._others_may_start.is_set() or self._first_sample.acquire(blocking=False):
            return 0.0
        began = clock()
        self._others_may_start.wait()
        return clock() - began

    def _on_offer(self, request: Request) -> None:
        self._model = self._model or request.model
        self._others_may_start.set()


class _Stop(BaseException):
    """Ends the agent. It is no Exception, so that no SDK tries again, and no `except Exception` goes on."""


class _Sample(Listener):
    """One run of the agent, for one case."""

    def __init__(
        self, text: str, execute: frozenset[str], on_offer: Callable[[Request], None], lost_seconds: float
    ) -> None:
        self._text = text
        self._execute = execute
        self._on_offer = on_offer
        self._lost_seconds = lost_seconds
        self._lock = threading.RLock()
        self._task: asyncio.Task[Any] | None = None

        self._outcome: Decision | RouterError | None = None
        """Why the agent was stopped."""
        self._agents_error: Exception | None = None
        self._waiting_since: float | None = None
        """When a request offered tools, if it has had no reply."""
        self._last_status: int | None = None
        self._tools: list[Any] = []
        self._executed: list[Call] = []
        self._executed_replies = 0
        self._usages: list[Usage] = []

    # Running the agent

    def run(self, agent: Callable[..., Any], **inputs: object) -> None:
        @functools.wraps(agent, updated=())  # Caller reads the signature
        def run_to_the_end(*args: Any, **kwargs: Any) -> Any:
            result = agent(*args, **kwargs)
            if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
                return self._await_the_end(result)
            return _exhaust(result)

        call = Caller(run_to_the_end).bind(self._text, **inputs)
        with listening(self):
            try:
                call()
            except Exception as error:
                self._agents_error = error
            except BaseException as error:
                if not (self.has_stopped and _comes_from_stopping(error)):
                    raise
            finally:
                with self._lock:
                    self.has_stopped = True

    async def _await_the_end(self, result: Any) -> None:
        self._task = asyncio.current_task()
        if inspect.isawaitable(result):
            result = await result
        if isinstance(result, AsyncIterator):
            async for _ in result:
                pass
        _exhaust(result)

    def _stop(self, outcome: Decision | RouterError) -> None:
        if self.has_stopped:
            return
        self._outcome = outcome
        self.has_stopped = True
        task = self._task
        if task and not task.done():
            # The agent may wait for ever for a task of its own that `_Stop` has ended.
            loop = task.get_loop()
            loop.call_soon_threadsafe(lambda: loop.call_later(_SECONDS_TO_UNWIND, task.cancel))

    def _turn_away(self) -> Response:
        """In a thread of the agent's own, `_Stop` would end only that thread, and the agent would wait for it."""
        if can_raise_to(self):
            raise _Stop(_STOPPED)
        return Response.refusal(_STOPPED)

    # Step 1: the requests

    def on_request(self, request: Request) -> Response | Reader | None:
        with self._lock:
            if not self.has_stopped:
                problem = self._why_not_to_send(request)
                if problem is None:
                    return self._send(request)
                self._stop(RouterError(problem))
            elif not request.is_to_model:  # it may be part of the agent's clean-up, which should go on
                return Response.refusal(_STOPPED)
        return self._turn_away()

    def on_shared_request(self, request: Request) -> Response | None:
        if not request.is_chat and not _offers_tools_in_unknown_api(request):
            return None
        problem = (
            "a request to the model came from a thread that serves several cases at once, so its case is not known. "
            "Run without --route-concurrency."
        )
        with self._lock:
            self._stop(RouterError(problem))
        return Response.refusal(problem)

    def recognises(self, request: Request) -> bool:
        return _holds_text(request.body, self._text)

    def _why_not_to_send(self, request: Request) -> str | None:
        if _offers_tools_in_unknown_api(request):
            return (
                "a request that offers tools was not sent, because its API is not known, and so its reply could not "
                "be read. Use one of the provider's other APIs, or write a router that returns the model's reply."
            )
        if not request.is_chat:
            return None
        hosted = hosted_tools_outside(self._execute, request.body)
        if hosted:
            return (
                f"a request was not sent, because it may let the provider run {listing(hosted)} with no approval. "
                "Only tools and fields that are known to be harmless are sent. "
                f"If that is safe in a test, pass execute={sorted({*self._execute, *hosted})} to AgentRouter."
            )
        return None

    def _send(self, request: Request) -> Reader | None:
        if not request.is_chat:
            return None
        tools = tools_of_request(request.body)
        offers_tools = bool(tools or request.body.get("mcp_servers"))
        if offers_tools:
            now = clock()
            if self._waiting_since is not None:  # this is another try
                self._lost_seconds += now - self._waiting_since
            self._waiting_since = now
            self._on_offer(request)
        return functools.partial(self._on_response, tools, offers_tools)

    # Step 2: the replies

    def _on_response(self, tools: list[Any], offers_tools: bool, response: Response) -> Response:
        with self._lock:
            self._read(tools, offers_tools, response)
            if not self.has_stopped:
                return response
        return self._turn_away()

    def _read(self, tools: list[Any], offers_tools: bool, response: Response) -> None:
        failure = RouterError("the model's server answered with something that is no model's reply.")
        try:
            reply = response.reply()
        except FailedReply as error:
            reply, failure = None, RouterError(f"the model's server {error}")

        if reply is None:
            if offers_tools and 200 <= response.status < 300:  # the agent might still find a call in it
                self._stop(failure)
            elif offers_tools:  # its SDK may try again
                self._last_status = response.status
            return

        self._usages.append(Usage.read(reply.usage or {}))
        # A prompt that the provider stores may have tools that the request does not show.
        if not self.has_stopped and (offers_tools or reply.calls):
            self._waiting_since = self._last_status = None
            self._tools = tools
            self._take(reply)

    def _take(self, reply: ModelReply) -> None:
        """Let the reply through, or take it as the answer."""
        hosted = [call for call in reply.built_in_calls if self._may_run_hosted(call)]
        chosen = [call for call in reply.calls if call not in hosted]
        if reply.calls and not reply.invalid and all(call.intent in self._execute for call in chosen):
            if self._executed_replies < _MOST_EXECUTED_REPLIES:
                self._executed_replies += 1
                self._executed += reply.calls
            else:
                endless = f"after {_MOST_EXECUTED_REPLIES} replies, the model still calls only tools in `execute`"
                self._stop(Decision(invalid=endless))
            return
        self._executed += hosted
        others = [call for call in reply.built_in_calls if call not in hosted]
        self._stop(decision_from(dataclasses.replace(reply, calls=chosen, built_in_calls=others)))

    def _may_run_hosted(self, call: Call) -> bool:
        return call.intent in self._execute or is_hosted_call_in(self._execute, call.intent)

    # Step 3: the answer

    def decision(self) -> Decision:
        outcome = self._outcome or self._outcome_without_stop()
        if isinstance(outcome, RouterError):
            raise outcome
        return dataclasses.replace(
            outcome,
            executed=tuple(self._executed),
            may_execute=tuple(sorted(self._execute)),
            offered_tools=tuple(self._tools) or None,
            usage=Usage.total(self._usages)._asdict(),
            retry_ms=self._lost_seconds * 1000,
        )

    def _outcome_without_stop(self) -> Decision:
        error = self._agents_error
        has_no_reply = self._waiting_since is not None
        if not has_no_reply and not self._executed:
            if error is None:
                raise RouterStopped(_NO_REQUEST)
            raise RouterStopped(f"the agent raised {type(error).__name__}: {error}\nBefore that, {_NO_REQUEST}")
        if error is not None:
            raise error
        if has_no_reply:
            status = f" The server answered {self._last_status}." if self._last_status else ""
            raise RouterError(f"the agent ended, but its request to the model had no reply.{status}")
        return Decision(calls=())  # the tools in `execute` were all that it needed


def _exhaust(result: object) -> None:
    """An agent that streams does its work only while it is read."""
    if isinstance(result, Iterator):
        for _ in result:
            pass


def _comes_from_stopping(error: BaseException) -> bool:
    """A task group raises its tasks' errors together."""
    grouped = getattr(error, "exceptions", None)
    if grouped:
        return all(map(_comes_from_stopping, grouped))
    return isinstance(error, _Stop | asyncio.CancelledError | Exception)


def _offers_tools_in_unknown_api(request: Request) -> bool:
    if request.is_to_model or not tools_of_request(request.body):
        return False
    return request.has_conversation


def _holds_text(value: object, text: str) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return any(_holds_text(item, text) for item in value)
    return isinstance(value, str) and text in value
