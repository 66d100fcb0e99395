"""Routers in a row, cheapest first."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from ..core.answers import Answer, Attempt, Decision, Usage
from ..core.errors import RouterError, suggest
from ..core.judging import RAISED, has_raised
from ..core.observations import clock
from ..core.plain import plain
from ..core.secrets import redact
from ..running.caller import Caller, RouterStopped
from ..running.read_answer import as_decision
from . import CallFailed, Closing

_FLOOR = "floor"


class _Turn(NamedTuple):
    """What came of trying one stage. If it raised, `answer` is only what it spent."""

    answer: Answer
    attempt: Attempt
    error: Exception | None = None


class Cascade(Closing):
    """Tries each stage until one answers. A refusal, an invalid answer, an error or a timeout falls through.

    In a suite, a stage that raises still makes the case an error, unless a gate on `stage_errors` covers it.

    Pass stages by keyword to name them. `floor`, a label or a router, answers last, and is marked as a fallback.
    `timeouts` gives stages a deadline, in seconds, by their names.
    """

    def __init__(
        self,
        *stages: Callable[..., Any],
        floor: str | int | Enum | Decision | Callable[..., Any] | None = None,
        timeouts: Mapping[str, float] | None = None,
        **named: Callable[..., Any],
    ) -> None:
        self._stages = _by_name(stages, named)
        if not self._stages:
            raise ValueError("a Cascade needs a stage. Pass it one or more routers.")
        for name, stage in self._stages.items():
            if not callable(stage):
                raise TypeError(f"the stage {name} is {stage!r}. Pass routers as stages, and a label as `floor=`.")
        self._callers = {name: Caller(stage) for name, stage in self._stages.items()}
        self._floor_router: Callable[..., Any] | None = None
        self._floor: Decision | None = None
        if callable(floor) and not isinstance(floor, Enum):
            self._floor_router = floor
            self._callers[_FLOOR] = Caller(floor)
        elif floor is not None:
            self._floor = _as_floor(as_decision(floor))
        self._timeouts = _checked_timeouts(timeouts or {}, self._callers)

    @property
    def settings(self) -> dict[str, Any]:
        stages = {name: getattr(stage, "settings", None) for name, stage in self._stages.items()}
        known = {name: settings for name, settings in stages.items() if isinstance(settings, Mapping)}
        # A new kind of stage makes a new kind of cascade.
        families = [str(settings["family"]) for settings in known.values() if "family" in settings]
        settings: dict[str, Any] = {
            "family": f"cascade({', '.join(families)})",
            "order": list(stages),
            "stages": plain(known),
            "floor": self._describe_floor(),
        }
        if self._timeouts:
            settings["timeouts"] = self._timeouts
        return settings

    def _describe_floor(self) -> object:
        if self._floor:
            return self._floor.intent
        return self._floor_router and _describe(self._floor_router)

    def __call__(
        self,
        text: str,
        history: Sequence[Mapping[str, Any]] = (),
        context: Mapping[str, Any] | None = None,
        steps: Sequence[Mapping[str, Any]] = (),
        tools: Sequence[Any] = (),
    ) -> Decision:
        inputs = {"history": history, "context": context, "steps": steps, "tools": tools}
        turns = []
        for name, caller in self._callers.items():
            turn = _try(name, caller.bind(text, **inputs), self._timeouts.get(name))
            turns.append(turn)
            if not isinstance(turn.answer, Decision):
                continue
            if name == _FLOOR:
                return _with_costs(_as_floor(turn.answer), turns)
            if turn.answer.invalid is None and not turn.answer.refused:
                return _with_costs(dataclasses.replace(turn.answer, stage=name), turns)
        return _with_costs(self._floor or _no_answer(turns), turns)

    def close(self) -> None:
        for stage in (*self._stages.values(), self._floor_router):
            close = getattr(stage, "close", None)
            if close:
                close()


def _checked_timeouts(timeouts: Mapping[str, float], stages: Mapping[str, object]) -> dict[str, float]:
    if not isinstance(timeouts, Mapping):
        raise TypeError(f'`timeouts` is {timeouts!r}. Give the seconds for each stage, as in timeouts={{"llm": 0.8}}.')
    for name, seconds in timeouts.items():
        if name not in stages:
            raise ValueError(f"`timeouts` names {name!r}, which is no stage. {suggest(str(name), stages)}")
        if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
            raise ValueError(f"the timeout of {name} is {seconds!r}. Give a number of seconds above 0.")
    return dict(timeouts)


def _as_floor(decision: Decision) -> Decision:
    return dataclasses.replace(decision, stage=_FLOOR, fallback=True)


def _describe(router: Callable[..., Any]) -> object:
    return plain(getattr(router, "settings", None)) or getattr(router, "__name__", type(router).__name__)


def _by_name(
    stages: Sequence[Callable[..., Any]], named: Mapping[str, Callable[..., Any]]
) -> dict[str, Callable[..., Any]]:
    found: dict[str, Callable[..., Any]] = {}
    for stage in stages:
        kind = type(stage).__name__
        name = base = getattr(stage, "__name__", (kind.removesuffix("Router") or kind).lower()).strip("<>")
        number = 1
        while name in found or name in named or name == _FLOOR:
            number += 1
            name = f"{base}-{number}"
        found[name] = stage
    return {**found, **named}


def _answer_of(call: Callable[[], object], timeout: float | None) -> Decision:
    if timeout is None:
        return as_decision(call())
    from .deadline import call_within  # asyncio is slow to import

    return call_within(timeout, lambda: as_decision(call()), clock)  # a streamed reply is read in time too


def _try(name: str, call: Callable[[], object], timeout: float | None) -> _Turn:
    answer: Answer
    error = None
    start = clock()
    try:
        answer = _answer_of(call, timeout)
    except RouterStopped:
        raise
    except Exception as raised:
        error = raised
        # A stage that does not say what it spent may have called a model before it failed.
        answer = raised.spent if isinstance(raised, CallFailed) else Answer(usage={"calls": 1})
    latency_ms = max(0.0, (clock() - start) * 1000 - answer.retry_ms)
    return _Turn(answer, Attempt(name, latency_ms, _problem(answer, error)), error)


def _problem(answer: Answer, error: Exception | None) -> str | None:
    # A stage that is itself a cascade has passed over failures of its own.
    inner = [f"{one.stage}: {one.error.removeprefix(RAISED)}" for one in answer.attempts if one.error]
    if inner:
        return RAISED * any(map(has_raised, answer.attempts)) + "; ".join(inner)
    if error is None:
        return answer.invalid and f"invalid: {answer.invalid}"

    from .deadline import Late

    kind = "" if isinstance(error, RouterError) else type(error).__name__
    message: str = redact(": ".join(filter(None, [kind, str(error)])))
    return message if isinstance(error, Late) else RAISED + message


def _no_answer(turns: Sequence[_Turn]) -> Decision:
    """Only a cascade whose every stage refused has refused."""
    for turn in turns:
        if turn.error is not None:
            problem = str(turn.attempt.error).removeprefix(RAISED)
            message = f"no stage answered, and {turn.attempt.stage} failed: {problem}"
            raise CallFailed(message, _with_costs(Decision(), turns)) from turn.error
    for turn in turns:
        if turn.answer.invalid is not None:
            return Decision(invalid=turn.answer.invalid, stage=turn.attempt.stage)
    return Decision(clarify=True, stage=turns[-1].attempt.stage)


def _with_costs(decision: Decision, turns: Sequence[_Turn]) -> Decision:
    answers = [turn.answer for turn in turns]
    return dataclasses.replace(
        decision,
        attempts=tuple(turn.attempt for turn in turns),
        usage=Usage.total(Usage.read(answer.usage) for answer in answers if answer.usage is not None)._asdict(),
        request=next((answer.request for answer in reversed(answers) if answer.request is not None), None),
        retry_ms=sum(answer.retry_ms for answer in answers),
    )
