"""Episodes: the loop that takes a router through its steps, and the checks on the steps as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, cast

from ..core.answers import Call, Decision, Reply
from ..core.checks import INVALID, Check, Failure, Problem, Reasons, whole_sample
from ..core.describe import describe_call, describe_calls
from ..core.plain import plain
from ..core.suite import CallRouter
from ..running.caller import Caller, settle
from .calls import best_pairs
from .cases import Episode, RoutingCase
from .expectations import Expectations
from .matchers import same_values

_EXECUTOR_INPUTS = {"text": str, "context": dict, "steps": list}


def run_episode(suite: Expectations, case: RoutingCase, call: CallRouter, executor: Any, replies: list[Reply]) -> None:
    """Add a reply for each step. Without an executor, every action succeeds."""
    execute = None if executor is None else Caller(executor, _EXECUTOR_INPUTS)
    reset = getattr(executor, "reset", None)
    if reset:
        settle(reset())

    inputs = dict(suite.inputs(case))
    steps = inputs["steps"] = list(inputs.get("steps", ()))
    for _ in range(_episode(suite).max_steps):
        replies.append(call(inputs))
        calls = suite.calls_of(cast(Decision, replies[-1].answer))
        actions = [one for one in calls if not suite.stops_at(one.intent)]
        if not actions or not all(suite.allows(one.intent, case) for one in actions):
            return
        if _stops_on_repeat(suite, case, replies):
            return

        for action in actions:
            ok, result = True, None
            if execute:
                ok, result = _ok_and_result(execute.bind(action.intent, action.slots, **inputs)())
            steps.append({"intent": action.intent, "slots": dict(action.slots), "ok": ok, "result": result})
        replies[-1] = _with_results(replies[-1], steps[-len(actions) :])
        if len(actions) < len(calls):
            return


def _episode(suite: Expectations) -> Episode:
    assert suite.spec.episode is not None
    return suite.spec.episode


def _ok_and_result(value: object) -> tuple[bool, Any]:
    """What an executor returned, as whether the action succeeded and what it gave."""
    if isinstance(value, bool):
        return value, None
    if not isinstance(value, Mapping) or "ok" not in value:
        return True, plain(value)
    rest = {key: item for key, item in value.items() if key != "ok"}
    if list(rest) == ["result"]:
        return bool(value["ok"]), plain(rest["result"])
    return bool(value["ok"]), plain(rest or None)


def _with_results(reply: Reply, steps: Sequence[Mapping[str, Any]]) -> Reply:
    """A reply with several actions has the list of their results."""
    results = [step["result"] for step in steps]
    return reply._replace(ok=all(step["ok"] for step in steps), result=results if len(steps) > 1 else results[0])


class StepTaken(dict[str, Any]):
    """A step as a router gets it, which can also be read as a case's step is: `step["slots"]` or `step.slots`."""

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"a step has no {key!r}. It has: {', '.join(self)}")
        return self[key]


def steps_taken(suite: Expectations, replies: Sequence[Reply]) -> list[StepTaken]:
    """Every call of a sample, in order. Calls that were made together are `ok` if all of them were."""
    steps = []
    for reply in replies:
        calls = suite.calls_of(cast(Decision, reply.answer))
        actions = [call for call in calls if not suite.stops_at(call.intent)]
        results = list(reply.result) if len(actions) > 1 and isinstance(reply.result, list) else [reply.result]
        for call in calls:
            result = results.pop(0) if call in actions and results else None
            steps.append(StepTaken(intent=call.intent, slots=dict(call.slots), ok=reply.ok, result=result))
    return steps


# Checks


class _Step(NamedTuple):
    """One reply. If it makes no call, its label stands as one."""

    calls: Sequence[Call]
    ok: bool


def episode_checks(suite: Expectations) -> Iterator[Check]:
    for check in (sequence, repeat, unfinished):
        yield Check(check.__name__, partial(check, suite), reads=whole_sample)


def _steps(suite: Expectations, replies: Sequence[Reply]) -> list[_Step]:
    steps = []
    for reply in replies:
        decision = cast(Decision, reply.answer)
        calls = [Call(suite.canonical(call.intent), call.slots) for call in suite.calls_of(decision)]
        steps.append(_Step(calls or [Call(suite.label_of(decision))], reply.ok))
    return steps


def sequence(suite: Expectations, case: RoutingCase, replies: Sequence[Reply]) -> Iterator[Failure]:
    if not case.sequence:
        return
    wanted = " → ".join(describe_call(step.intent, step.slots) for step in case.sequence)
    got = " → ".join(describe_calls(step.calls) for step in _steps(suite, replies))
    for part, how in _departures(suite, case, replies):
        yield Failure.of(Problem.of_argument("sequence", part), how or f"expected {wanted}, got {got}")


def _departures(
    suite: Expectations, case: RoutingCase, replies: Sequence[Reply], *, has_ended: bool = True
) -> Iterator[tuple[str, str | None]]:
    """Each step or slot that is not as in `sequence`. Calls that are made together may stand in any order."""
    expected = suite.expected_calls(case, case.sequence, cast(Decision, replies[0].answer))
    groups = [step.calls for step in _steps(suite, replies)]
    if not suite.stops_at(case.sequence[-1].intent):
        groups[-1] = [call for call in groups[-1] if not suite.stops_at(call.intent)]

    def compare(start: int, end: int, calls: Sequence[Call]) -> Iterator[tuple[str, str | None]]:
        for number, pair in enumerate(best_pairs(expected[start:end], calls), start + 1):
            if pair.call is None:
                yield f"step {number}", None
                yield from ((f"step {number} {name}", None) for name in pair.wrong)
            else:
                for name in pair.wrong:
                    yield f"step {number} {name}", f"in step {number}, {pair.difference(name)}"
        for index in range(max(start, len(expected)), end):
            yield f"step {index + 1}", None

    position = 0
    for group in groups:
        due = _due_next(suite, case, [one.intent for one in expected[position:]], group)
        yield from compare(position, position + len(due), due)
        position += len(due)
    if has_ended:
        yield from compare(position, len(expected), ())


def _due_next(suite: Expectations, case: RoutingCase, remaining: Sequence[str], calls: Sequence[Call]) -> list[Call]:
    """The calls of one reply, without those that `extra_calls` allows and that the sequence does not want now."""
    due = [call for call in calls if not suite.may_be_extra(case, call.intent)]
    spare = [call for call in calls if suite.may_be_extra(case, call.intent)]
    unmatched = [call.intent for call in due]
    for intent in remaining:
        wanted = [call for call in spare if call.intent == intent]
        if intent in unmatched:
            unmatched.remove(intent)
        elif wanted:
            spare.remove(wanted[0])
            due.append(wanted[0])
        else:
            break
    return due


def repeat(suite: Expectations, case: RoutingCase, replies: Sequence[Reply]) -> Reasons:
    if case.sequence and not any(_departures(suite, case, replies)):  # the case may well want two scrolls
        return None
    for call in _repeats(suite, case, replies):
        if call:
            return f"{call.intent} again, with the same slots, right after it succeeded"
    return None


def _repeats(suite: Expectations, case: RoutingCase, replies: Sequence[Reply]) -> list[Call | None]:
    """For each step that follows another, the call that it repeats, if any."""
    last_given = [_Step([Call(step.intent, step.slots)], step.ok) for step in case.steps[-1:]]
    return [_repeated_call(*pair) for pair in pairwise(last_given + _steps(suite, replies))]


def _repeated_call(before: _Step, step: _Step) -> Call | None:
    if not before.ok:
        return None
    for earlier in before.calls:
        for call in step.calls:
            if call.intent == earlier.intent and same_values(call.slots, earlier.slots):
                return call
    return None


def _stops_on_repeat(suite: Expectations, case: RoutingCase, replies: Sequence[Reply]) -> bool:
    """Whether `stop_on_repeat` ends the episode at its last reply."""
    if not _episode(suite).stop_on_repeat or not any(_repeats(suite, case, replies)[-1:]):
        return False
    return not case.sequence or any(_departures(suite, case, replies, has_ended=False))


def unfinished(suite: Expectations, case: RoutingCase, replies: Sequence[Reply]) -> Reasons:
    steps = _steps(suite, replies)
    if not any(suite.stops_at(call.intent) for call in steps[-1].calls):
        if _stops_on_repeat(suite, case, replies):  # we ended it, and `repeat` says why
            return None
        return f"no stop label after {len(steps)} of at most {_episode(suite).max_steps} steps"
    actions = 0
    for step in steps:
        actions += sum(not suite.stops_at(call.intent) and call.intent != INVALID for call in step.calls)
    if actions < case.min_actions:
        return f"it stopped after {actions} of at least {case.min_actions} actions"
    return None
