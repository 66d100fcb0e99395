"""Any agent as a router. It runs as it is, and is stopped when its model has chosen what to do.

This needs no code for any framework, because it listens at the HTTP client (`models/network.py`):

1. `_Sample.on_request` sees each request before it is sent, and holds back those that could lead to a tool.
2. `_Sample._on_response` sees each reply before the agent does. It takes one as the answer, and stops the agent.
3. `_Sample.decision` says what came of it, once the agent has ended.
"""

import asyncio
import dataclasses
import functools
import inspect
import re
import threading
import weakref
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..core.answers import Call, Decision, Usage
from ..core.english import as_json, listing
from ..core.errors import RouterError
from ..core.observations import clock
from ..models.apis import Request, Response
from ..models.network import Listener, Reader, can_raise_to, listening
from ..models.prompts import names_of_tools, system_prompts, texts_in, user_messages
from ..models.replies import FailedReply, ModelReply
from ..models.tape import rules_here
from ..models.tools import tools_of_request
from ..running.caller import Caller, RouterStopped
from ..running.read_answer import decision_from
from .earlier_cases import EarlierCases
from .hosted_tools import hosted_tools_outside, is_hosted_call_in
from .label_field import format_as_tool, labelled

_MOST_EXECUTED_REPLIES = 20
_SECONDS_TO_UNWIND = 5.0
_CHARACTERS_QUOTED = 50
_NO_REQUEST = (
    "no request for a model's choice was seen, so the agent may be running real tools. Check that `run` "
    "waits for the agent's end, and that the agent calls its model over HTTP from this process."
)
_NO_LOOP = "`run` needs an event loop. Pass AgentRouter this: async def run(text): return await agent.run(text)"
_KEPT_CONVERSATION = (
    "a request was not sent, because it has an earlier case's message: the agent keeps its conversation. Start each "
    "case anew: make a new agent or session inside `run`, as in AgentRouter(lambda text: make_agent()(text))."
)
_STOPPED = "AgentRouter has stopped the agent, so that no tool runs."

_earlier_cases: weakref.WeakKeyDictionary[object, EarlierCases] = weakref.WeakKeyDictionary()
"""By a suite's rules for a router, since a fixture may put a new AgentRouter around the same agent for each test."""


class AgentRouter:
    """Runs an agent, and answers with its model's first reply. That never reaches the agent, so no tool runs.

    Only a reply that calls nothing but tools in `execute`, or that answers a request in `allow`, does reach it.
    """

    def __init__(
        self,
        run: Callable[..., Any],
        *,
        execute: Iterable[str] = (),
        label: str | None = None,
        allow: Iterable[str] = (),
    ) -> None:
        if not callable(run):
            raise TypeError(
                f"`run` is a {type(run).__name__}, which cannot be called. "
                "Pass a function that runs the agent, as in AgentRouter(lambda text: agent.run_sync(text))."
            )
        if label is not None and not _is_text(label):
            raise TypeError('`label` takes the name of one field, as in label="route".')
        self._run = run
        self._execute = _texts(execute, '`execute` takes the names of tools, as in execute=["search"].')
        self._label = label
        self._allow = _texts(allow, '`allow` takes texts from prompts, as in allow=["You check whether"].')
        self._earlier_cases = EarlierCases()
        self._model: str | None = None
        self._stopped_by: str | None = None
        self._first_sample = threading.Lock()
        self._others_may_start = threading.Event()

    @property
    def settings(self) -> dict[str, Any]:
        """The model's name is known from the first request on."""
        optional = {"label": self._label, "allow": sorted(self._allow), "model": self._model}
        given = {name: value for name, value in optional.items() if value}
        return {"family": "agent", "execute": sorted(self._execute), **given}

    def __call__(
        self,
        text: str,
        history: Sequence[Mapping[str, Any]] = (),
        context: Mapping[str, Any] | None = None,
        steps: Sequence[Mapping[str, Any]] = (),
    ) -> Decision:
        inputs = {"history": history, "context": context, "steps": steps}
        self._check_before_start(inputs)
        waited = self._wait_for_first_sample()
        if self._stopped_by:
            raise RouterStopped(self._stopped_by)
        sample = _Sample(self, text, inputs, lost_seconds=waited)
        try:
            sample.run(self._run)
            return sample.decision()
        except RouterStopped as stop:
            self._stopped_by = str(stop)
            raise
        finally:
            self._others_may_start.set()

    def _check_before_start(self, inputs: Mapping[str, object]) -> None:
        rules = rules_here()
        if rules:
            self._earlier_cases = _earlier_cases.setdefault(rules, self._earlier_cases)
            harmful = self._execute and self._execute & rules.mutating
            if harmful:
                raise RouterStopped(
                    f"`execute` would really run {listing(sorted(harmful))}, which is mutating, so the agent was not "
                    "started. Take it out of `execute`. If it changes nothing, correct the suite's `mutating` or the "
                    "tool's `readOnlyHint`."
                )
        for name, value in inputs.items():
            if value and name not in Caller(self._run).extras:
                raise RouterError(
                    f"the case has `{name}`, which the agent would never see. Give AgentRouter a function that takes "
                    f"it and passes it on, as in AgentRouter(lambda text, {name}: ...)."
                )

    def _wait_for_first_sample(self) -> float:
        """An agent that we cannot hear runs real tools. So the first sample runs alone, until its request is seen."""
        if self._others_may_start.is_set() or self._first_sample.acquire(blocking=False):
            return 0.0
        began = clock()
        self._others_may_start.wait()
        return clock() - began

    def _on_asking(self, request: Request) -> None:
        self._model = self._model or request.model
        self._others_may_start.set()


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _texts(given: Iterable[str], problem: str) -> frozenset[str]:
    texts = [given] if isinstance(given, str) else list(given)
    if not all(map(_is_text, texts)):
        raise TypeError(problem)
    return frozenset(texts)


class _Stop(BaseException):
    """Ends the agent. It is no Exception, so that no SDK tries again, and no `except Exception` goes on."""


class _Sample(Listener):
    """One run of the agent, for one case."""

    def __init__(self, router: AgentRouter, text: str, inputs: dict[str, Any], lost_seconds: float) -> None:
        self._router = router
        self._execute, self._label = router._execute, router._label
        self._text, self._inputs = text, inputs
        self._lost_seconds = lost_seconds
        self._lock = threading.RLock()
        self._task: asyncio.Task[Any] | None = None

        self._outcome: Decision | RouterError | None = None
        """Why the agent was stopped."""
        self._agents_error: Exception | None = None
        self._waiting_since: float | None = None
        """When the model was asked for its choice, if it has had no reply."""
        self._last_status: int | None = None
        self._tools: list[Any] = []
        self._has_asked = False
        self._executed: list[Call] = []
        self._executed_replies = 0
        self._usages: list[Usage] = []

    # Running the agent

    def run(self, agent: Callable[..., Any]) -> None:
        @functools.wraps(agent, updated=())  # Caller reads the signature
        def run_to_the_end(*args: Any, **kwargs: Any) -> Any:
            result = agent(*args, **kwargs)
            if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
                return self._await_the_end(result)
            return _exhaust(result)

        call = Caller(run_to_the_end).bind(self._text, **self._inputs)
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
                try:
                    return self._send(request)
                except RouterError as problem:
                    self._stop(problem)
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
        return any(self._text in text for text in texts_in(request.body))

    def _send(self, request: Request) -> Reader | None:
        """It raises RouterError if the request must not be sent."""
        if _offers_tools_in_unknown_api(request):
            raise RouterError(
                "a request that offers tools was not sent, because its API is not known, and so its reply could not "
                "be read. Use one of the provider's other APIs, or write a router that returns the model's reply."
            )
        if not request.is_chat:
            return None
        hosted = hosted_tools_outside(self._execute, request.body)
        if hosted:
            raise RouterError(
                f"a request was not sent, because it may let the provider run {listing(hosted)} with no approval. "
                "Only tools and fields that are known to be harmless are sent. "
                f"If that is safe in a test, pass execute={sorted({*self._execute, *hosted})} to AgentRouter."
            )
        offers_tools = bool(tools_of_request(request.body) or request.body.get("mcp_servers"))
        is_for_choice = offers_tools or not self._is_allowed(request)
        if is_for_choice:
            if not offers_tools and not self._label:
                raise RouterError(self._how_to_name(request))
            self._ask_for_choice(request)
        return functools.partial(self._on_response, request, is_for_choice)

    def _is_allowed(self, request: Request) -> bool:
        """A case cannot get a request through by saying such a text itself."""
        whole, own = ("\n".join(texts_in(value)) for value in (request.body, [self._text, self._inputs]))
        return any(whole.count(text) > own.count(text) for text in self._router._allow)

    def _how_to_name(self, request: Request) -> str:
        prompt = "\n".join([*system_prompts(request.body), *user_messages(request.body)])
        before_the_case = re.split(rf"\n|(?<!\w){re.escape(self._text)}(?!\w)", prompt.strip())[0]
        start = before_the_case[:_CHARACTERS_QUOTED].strip()
        allow = [*sorted(self._router._allow), start or "a text from its prompt"]
        return (
            "a request with no tools was not sent, because the agent could act on its reply. If that reply names the "
            'route in a JSON field, pass label="that field" to AgentRouter. If it is a guardrail\'s, and cannot make '
            f"a tool run, pass allow={as_json(allow)}."
        )

    def _ask_for_choice(self, request: Request) -> None:
        messages, inputs = user_messages(request.body), texts_in(self._inputs)
        if self._router._earlier_cases.are_in(messages, self._text, inputs, is_first=not self._has_asked):
            raise RouterStopped(_KEPT_CONVERSATION)
        now = clock()
        if self._waiting_since is not None:  # this is another try
            self._lost_seconds += now - self._waiting_since
        self._waiting_since, self._has_asked = now, True
        self._router._on_asking(request)

    # Step 2: the replies

    def _on_response(self, request: Request, is_for_choice: bool, response: Response) -> Response:
        with self._lock:
            self._read(request, is_for_choice, response)
            if not self.has_stopped:
                return response
        return self._turn_away()

    def _read(self, request: Request, is_for_choice: bool, response: Response) -> None:
        failure = RouterError("the model's server answered with something that is no model's reply.")
        try:
            reply = response.reply()
        except FailedReply as error:
            reply, failure = None, RouterError(f"the model's server {error}")

        if reply is None:
            if is_for_choice and 200 <= response.status < 300:  # the agent might still find a call in it
                self._stop(failure)
            elif is_for_choice:  # its SDK may try again
                self._last_status = response.status
            return

        self._usages.append(Usage.read(reply.usage or {}))
        # A prompt that the provider stores may have tools that the request does not show.
        if not self.has_stopped and (is_for_choice or reply.calls):
            self._waiting_since = self._last_status = None
            self._take(reply, request)

    def _take(self, reply: ModelReply, request: Request) -> None:
        """Let the reply through, or take it as the answer."""
        tools = tools_of_request(request.body)
        # The tools from before a hand-off are still the agent's, but this reply may not call them.
        called = {call.intent for call in reply.calls}
        earlier = [tool for tool in self._tools if tool not in tools and called.isdisjoint(names_of_tools([tool]))]
        self._tools = earlier + tools
        if self._label:
            calls, reply = reply.calls, labelled(reply, self._label, tools)
            self._tools += format_as_tool(request.body, self._label, tools, has_labels=reply.calls != calls)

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
            label_field=self._label,
            usage=Usage.total(self._usages)._asdict(),
            retry_ms=self._lost_seconds * 1000,
        )

    def _outcome_without_stop(self) -> Decision:
        error = self._agents_error
        has_no_reply = self._waiting_since is not None
        if not has_no_reply and not self._executed:
            if error is None:
                raise RouterStopped(_NO_REQUEST)
            if str(error) == "no running event loop":
                raise RouterStopped(_NO_LOOP)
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
