"""A routing suite: its expectations, with the checks and metrics that read them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from ..core.answers import Reply
from ..core.checks import Check, GateResult, Term, Terms, Verdict
from ..core.english import as_json
from ..core.errors import OwnCodeError
from ..core.metrics import Metric, Results
from ..core.observations import Observation
from ..core.suite import CallRouter
from . import checks, describe, episodes, guards, heldout, metrics, offered, ranking, request, robustness
from .cases import ANY_INTENT, RoutingCase
from .expectations import Expectations


class RoutingSuite(Expectations):
    steps_taken = episodes.steps_taken
    new_problems = ranking.new_problems
    expected_label = Expectations.expected
    describe_expected = describe.expected
    mark_answer = describe.marked_answer
    check_heldout = heldout.check_heldout
    check_training = heldout.check_training

    def run_case(self, case: RoutingCase, call: CallRouter, fixtures: Sequence[Any], replies: list[Reply]) -> None:
        if self.in_steps:
            episodes.run_episode(self, case, call, fixtures[0] if fixtures else None, replies)
        else:
            replies.append(call(self.inputs(case)))

    def built_in_checks(self) -> Iterator[Check]:
        yield from checks.answer_checks(self)
        if self.in_steps:
            yield from episodes.episode_checks(self)

    def built_in_metrics(self) -> Iterator[Metric]:
        yield from metrics.routing_metrics(self)
        if self.variants:
            yield from robustness.variant_metrics(self)

    def verdict(self, case: RoutingCase, replies: Sequence[Reply], failed: tuple[str, ...]) -> Verdict:
        problem = self.why_unanswerable(case)
        if problem:
            raise OwnCodeError(problem)
        decision = self.answer_to(case, replies)
        label = self.label_of(decision)
        fallback = any(reply.answer.fallback for reply in replies)
        deferred = checks.deferred_slots(self, case, decision)
        return Verdict(label, failed, self.tolerates(case, label), fallback, deferred)

    def terms(self, case: RoutingCase) -> Terms:
        demands = {Term("mutating", label) for label in self.mutating(case)}
        demands |= {Term("forbidden", label) for label in case.forbidden}
        is_closed = self.fails_extra_slots(case, is_a_listed_call=bool(case.slots))
        if is_closed and not (case.only_forbids or self.should_ask(case)):
            demands.add(Term("check", "extra_slots"))
        if self.spec.heldout.on_leak == "fail" and not case.seen:
            demands.add(Term("check", "heldout"))
        if self.spec.request:
            by_intent = self.spec.request.by_intent
            demands |= {
                Term("check", f"request {key}") for key in chain(self.spec.request.invariant, *by_intent.values())
            }
            for intent in (ANY_INTENT, *case.expected_intents):
                values = by_intent.get(intent, {}).items()
                demands |= {Term("check", f"request {key}: {as_json(value)}") for key, value in values if value != "*"}

        labels = frozenset([*map(self.expected, case.right_answers), *map(self.canonical, case.tolerated)])
        checks = super().terms(case).demands
        return Terms(checks | demands, None if case.only_forbids else labels, frozenset(self.extra_calls(case)))

    def check_run(self, results: Results, everyone: Sequence[Results]) -> Iterator[GateResult | str]:
        offers = self.offered_in(results)
        for toolbox in offers:
            yield from toolbox.not_checked().values()
        if offers and self.toolbox.tools:
            yield offered.judge_offered_tools(self, results, offers)
        yield from guards.judge_guards(self, results.router, everyone)
        if self.spec.request is not None:
            yield from request.judge_requests(self, results, everyone)

    def explain_miss(self, case: RoutingCase, observation: Observation) -> Iterable[tuple[str, str]]:
        from ..tuning.explain_miss import explain_miss  # only a failure that is shown needs it

        return explain_miss(self, case, observation)
