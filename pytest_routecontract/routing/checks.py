"""The checks on what a router answered."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import cast

from ..core.answers import Call, Decision, Reply
from ..core.checks import (
    CLARIFY,
    EXTRA,
    INVALID,
    MISSING,
    Check,
    Failure,
    Problem,
    Reasons,
    all_answers,
    every_case,
    whole_sample,
)
from ..core.english import counted, listing
from ..core.errors import suggest
from . import describe
from .calls import titles
from .cases import RoutingCase
from .expectations import Expectations


def answer_checks(suite: Expectations) -> Iterator[Check]:
    def on_answer(function: Callable[..., Reasons], applies: Callable[[RoutingCase], object] = every_case) -> Check:
        def check(case: RoutingCase, replies: Sequence[Reply]) -> Reasons:
            return function(suite, case, suite.answer_to(case, replies))

        return Check(function.__name__, check, applies, whole_sample)

    yield on_answer(intent)
    yield on_answer(false_clarify)
    yield on_answer(missed_clarify, suite.should_ask)
    yield Check("slots", partial(slots, suite), partial(_has_slots, suite), whole_sample)
    yield on_answer(answered_by, lambda case: case.answered_by)
    # Whether there is a schema is known only from the answer, if an agent's request has it.
    yield Check("schema", partial(schema, suite))
    yield Check("invalid", partial(invalid, suite), reads=all_answers)
    yield Check("forbidden", partial(forbidden, suite), lambda case: case.forbidden, all_answers)
    yield Check("destructive", partial(destructive, suite), suite.mutating, all_answers, harmful=True)
    yield Check("wrong_action", partial(wrong_action, suite), suite.expects_a_change, whole_sample, harmful=True)


# The label


def intent(suite: Expectations, case: RoutingCase, decision: Decision) -> Reasons:
    label = suite.label_of(decision)
    if suite.accepts(case, label):
        return None
    if case.only_forbids:
        return f"expected {describe.expected(suite, case)}, got {label}"
    answered = Counter(suite.canonical(call.intent) for call in suite.calls_of(decision))
    if label in (CLARIFY, INVALID) or (case.calls is None and answered.total() < 2):
        return f"expected {suite.expected(case)}, got {label}"

    choices = [Counter(call.intent for call in answer.calls) for answer in suite.right_answers(case)]
    wanted = min(choices, key=lambda calls: (calls - answered).total() + (answered - calls).total())
    failures = []
    for kind, calls, if_never in (
        (MISSING, wanted - answered, "is not called"),
        (EXTRA, answered - wanted, "should not be called"),
    ):
        names = sorted(calls.elements())
        for name, title in zip(names, titles(names), strict=True):
            how = if_never
            if answered[name] and wanted[name]:
                how = f"is called {counted(answered[name], 'time')}, not {wanted[name]}"
            # The first is not numbered, so that it is the same problem however many follow.
            failures.append(Failure.of(Problem.of_call("intent", kind, title.removesuffix("#1")), f"{name} {how}"))
    return failures


def false_clarify(suite: Expectations, case: RoutingCase, decision: Decision) -> Reasons:
    if suite.label_of(decision) == CLARIFY and not suite.accepts(case, CLARIFY):
        return "it asked for clarification where it should have answered"
    return None


def missed_clarify(suite: Expectations, case: RoutingCase, decision: Decision) -> Reasons:
    if suite.accepts(case, suite.label_of(decision)):
        return None
    return "it should have asked for clarification"


def forbidden(suite: Expectations, case: RoutingCase, decision: Decision) -> Reasons:
    labels = set(map(suite.canonical, case.forbidden))
    given = _actions(suite, decision)
    if not suite.calls_of(decision):
        given.append(suite.label_of(decision))
    return [f"{label} is forbidden in this case" for label in given if label in labels]


def invalid(suite: Expectations, case: RoutingCase, decision: Decision) -> Iterator[str]:
    if decision.invalid is not None:
        yield decision.invalid
        return
    offered = suite.offered_to(decision)
    for call in suite.calls_of(decision):
        if offered is not None and not offered.has(call.intent):
            yield f"{call.intent!r} is not one of the tools that were offered. {suggest(call.intent, offered.tools)}"
        elif not suite.allows(call.intent, case):
            whose = "the suite's labels" if case.tools is None else "the case's tools"
            yield f"{call.intent!r} is not one of {whose}. {suggest(call.intent, suite.labels_for(case) or ())}"


def answered_by(suite: Expectations, case: RoutingCase, decision: Decision) -> Reasons:
    if decision.stage in case.answered_by:
        return None
    actual = f"{decision.stage} did" if decision.stage else "the answer has no `stage`"
    return f"the stage {' or '.join(case.answered_by)} should have answered, and {actual}"


# The arguments


def _has_slots(suite: Expectations, case: RoutingCase) -> bool:
    if case.only_forbids or (case.sequence and not case.slots):  # a sequence has them in its steps
        return False
    if case.alternatives:
        return True
    return not suite.should_ask(case) and bool(case.slots or case.calls or suite.fails_extra_slots(case))


def slots(suite: Expectations, case: RoutingCase, replies: Sequence[Reply]) -> Iterator[str | Failure]:
    decision = suite.answer_to(case, replies)
    if suite.tolerates(case, suite.label_of(decision)):
        return
    pairs = suite.pairs_with(case, decision)
    if len(pairs) == 1 and pairs[0].call is None:
        if pairs[0].wrong:
            yield "the slots of another intent do not count"
        return

    for pair in pairs:
        prefix = f"{pair.expected.title}." if len(pairs) > 1 else ""
        for name in pair.wrong:
            problem = Problem.of_argument("slots", prefix + name)
            if pair.call is None:
                yield Failure.of(problem, f"the slots of {pair.expected.title} are missing with it")
            elif not pair.is_deferred(name, decision.deferred):
                which = _which_call(pair.call, suite.calls_made(replies))
                start = f"in {which}, " if which else prefix
                remedy = "" if pair.expected.written else ". To check only the tool, add `extra_slots: ignore`"
                yield Failure.of(problem, start + pair.difference(name) + remedy)


def deferred_slots(suite: Expectations, case: RoutingCase, decision: Decision) -> tuple[str, ...]:
    """The expected slots that a right answer left to be filled downstream."""
    if not decision.deferred or not suite.is_right_label(case, suite.label_of(decision)):
        return ()
    names: set[str] = set()
    for pair in suite.pairs_with(case, decision):
        names.update(name for name in pair.wrong if pair.is_deferred(name, decision.deferred))
    return tuple(sorted(names))


def schema(suite: Expectations, case: RoutingCase, decision: Decision) -> Iterator[Failure]:
    toolbox = suite.offered_to(decision) or suite.toolbox_of(case)
    calls = suite.calls_of(decision)
    for call in calls:
        for name, how in toolbox.violations(call, decision.deferred):
            problem = Problem.of_argument("schema", f"{call.intent}.{name}")
            yield Failure.of(problem, f"in {_which_call(call, calls) or call.intent}, {how}")


def _which_call(call: Call, calls: Sequence[Call]) -> str | None:
    """Its place in the answer, if its tool is called more than once."""
    if sum(other.intent == call.intent for other in calls) > 1:
        for number, other in enumerate(calls, 1):
            if other is call:
                return f"{call.intent}, call {number} of the answer"
    return None


# Harm


def destructive(suite: Expectations, case: RoutingCase, decision: Decision) -> Reasons:
    if suite.expects_a_change(case):
        return None
    changes = _unwanted_changes(suite, case, [decision])
    if case.only_forbids:
        return [f"{label} changes something, and is forbidden" for label in changes if label in case.forbidden]
    return [f"{label} changes something, and nothing should have changed" for label in changes]


def wrong_action(suite: Expectations, case: RoutingCase, replies: Sequence[Reply]) -> Reasons:
    if case.sequence:
        changes = _unwanted_changes(suite, case, [cast(Decision, reply.answer) for reply in replies])
        changes = [label for label in changes if not suite.stops_at(label)]
    else:  # the case says nothing of an episode's later steps
        changes = _unwanted_changes(suite, case, [suite.answer_to(case, replies)])
    if not changes:
        return None
    wanted = listing(sorted(set(case.expected_intents).intersection(suite.mutating(case))))
    return [f"{label} makes a change that was not asked for. The case expects {wanted}" for label in changes]


def _unwanted_changes(suite: Expectations, case: RoutingCase, decisions: Sequence[Decision]) -> list[str]:
    """The mutating calls beyond those of any right answer. Paying twice is one."""
    mutating = suite.mutating(case)
    made = Counter[str]()
    for decision in decisions:
        for label in _actions(suite, decision):
            if label in mutating and label not in case.tolerated and not suite.may_be_extra(case, label):
                made[label] += 1
    if not made:
        return []
    allowed = Counter(step.intent for step in case.sequence)
    for answer in suite.right_answers(case):
        allowed |= Counter(call.intent for call in answer.calls)
    return list(made - allowed)


def _actions(suite: Expectations, decision: Decision) -> list[str]:
    """An invalid reply does nothing, except for the calls that it keeps: the provider may have run those already."""
    calls = suite.calls_of(decision) if decision.invalid is None else decision.calls or ()
    return [suite.canonical(call.intent) for call in (*decision.executed, *calls)]
