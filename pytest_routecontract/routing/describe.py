"""A routing case and its answer in words, for the reports."""

from collections.abc import Sequence
from typing import cast

from ..core.answers import Call, Decision
from ..core.checks import CLARIFY, INVALID
from ..core.describe import describe_call, describe_calls
from ..core.english import Piece, as_json, joined, listing
from ..core.observations import Observation
from .calls import Pair, best_pairs, unquoted
from .cases import Alternative, RoutingCase
from .expectations import Expectations


def expected(suite: Expectations, case: RoutingCase) -> str:
    if case.only_forbids:
        return f"any answer but {' or '.join(case.forbidden)}"
    text = ", or ".join(_right_answer(suite, one) for one in case.right_answers)
    if case.tolerated:
        text += f" (or {', '.join(case.tolerated)})"
    if case.forbidden:
        text += f"; never {' or '.join(case.forbidden)}"
    allowed = suite.extra_calls(case)
    if allowed == ("ignore",):
        text += "; may also call any tool that changes nothing"
    elif allowed:
        text += f"; may also call {listing(allowed)}"
    return text


def _right_answer(suite: Expectations, right: RoutingCase | Alternative) -> str:
    if isinstance(right, RoutingCase) and right.sequence:
        steps = [Call(step.intent, step.slots) for step in right.sequence]
        if steps[0].intent == right.intent:
            steps[0] = Call(steps[0].intent, {**right.slots, **steps[0].slots})
        return " → ".join(describe_call(step.intent, unquoted(step.slots)) for step in steps)
    if right.calls is None:
        return describe_call(suite.expected(right), unquoted(right.slots))
    return describe_calls(Call(call.intent, unquoted(call.slots)) for call in right.calls)


def marked_answer(suite: Expectations, case: RoutingCase, observation: Observation) -> list[Piece]:
    """A sample's answers on one line, with their wrong calls and arguments marked."""
    failed, replies = observation.verdict.failed, observation.replies
    pairs, unwanted = _paired_and_unwanted(suite, case, observation)

    def mark(call: Call, decision: Decision) -> list[Piece]:
        # Two calls may be equal, and only one of them wrong.
        is_unwanted = call.intent in case.forbidden or any(call is other for other in unwanted)
        wrong = []
        for pair in pairs:
            if ("slots" in failed or "sequence" in failed) and pair.call is call:
                wrong += [name for name in pair.wrong if not pair.is_deferred(name, decision.deferred)]
        if "schema" in failed:
            toolbox = suite.offered_to(decision) or suite.toolbox_of(case)
            wrong += [name for name, _ in toolbox.violations(call, decision.deferred) if name in call.slots]
        return [Piece(call.intent, is_unwanted), *_marked_arguments(call, wrong)]

    steps = []
    for reply in replies:
        decision = cast(Decision, reply.answer)
        label = suite.label_of(decision)
        if label in (CLARIFY, INVALID) or not decision.all_calls:
            steps.append([Piece(label, "intent" in failed)])
        else:
            steps.append(joined(" + ", [mark(call, decision) for call in decision.all_calls]))
    return joined(" → ", steps)


def _paired_and_unwanted(
    suite: Expectations, case: RoutingCase, observation: Observation
) -> tuple[list[Pair], list[Call]]:
    failed, replies = observation.verdict.failed, observation.replies
    if not failed or not replies or case.only_forbids:
        return [], []
    judged = suite.answer_to(case, replies)
    pairs = suite.pairs_with(case, judged)
    unwanted = _unpaired(suite.calls_of(judged), pairs) if "intent" in failed else []

    # In an episode, the harm may be done after a right first step.
    made = [call for call in suite.calls_made(replies) if not suite.may_be_extra(case, call.intent)]
    if "destructive" in failed:
        unwanted += [call for call in made if suite.canonical(call.intent) in suite.mutating(case)]
    if "sequence" in failed:
        pairs = best_pairs(suite.expected_calls(case, case.sequence, judged), made)
        unwanted += [call for call in _unpaired(made, pairs) if not suite.stops_at(call.intent)]
    return pairs, unwanted


def _unpaired(calls: Sequence[Call], pairs: Sequence[Pair]) -> list[Call]:
    return [call for call in calls if all(pair.call is not call for pair in pairs)]


def _marked_arguments(call: Call, wrong: Sequence[str]) -> list[Piece]:
    arguments = []
    for name in dict.fromkeys([*call.slots, *wrong]):
        value = as_json(call.slots[name]) if name in call.slots else "missing"
        arguments.append([Piece(f"{as_json(name)}: {value}", name in wrong)])
    if not arguments:
        return []
    return [Piece(" {"), *joined(", ", arguments), Piece("}")]
