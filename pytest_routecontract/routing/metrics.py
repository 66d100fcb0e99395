"""The metrics of a routing suite, and what its cases leave unguarded."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from ..core.checks import CLARIFY, Verdict, calls_in
from ..core.metrics import (
    Measure,
    Metric,
    Results,
    Unit,
    always,
    count,
    fails,
    fallbacks,
    if_any,
    never,
    rate,
    rounded,
    tally,
)
from ..core.observations import Observation
from .cases import RoutingCase
from .expectations import Expectations, executable_in
from .label_field import replaced_in


def routing_metrics(suite: Expectations) -> Iterator[Metric]:
    yield rate("intent_accuracy", "intent accuracy", _has_right_label, is_total=True)
    yield rate("tolerant_accuracy", "with tolerated", _is_accepted, shown=_if_higher, verbose=False, nested=True)
    yield rate("full_accuracy", "full accuracy", _is_right, is_total=True)
    from_verdicts: dict[str, Any] = {"better": "higher", "in_baseline": True}
    yield Metric("macro_f1", "macro F1", partial(_macro_f1, suite), unit=Unit.SCORE, shown=never, **from_verdicts)
    is_gated = any(gate.metric == "precision" for gate in suite.spec.gates)
    yield Metric(
        "precision",
        "precision",
        partial(_precision, suite),
        by_label=partial(precision_by_label, suite),
        unit=Unit.RATE,
        shown=always if is_gated else never,
        **from_verdicts,
    )
    yield from _counts(suite)
    yield Metric(
        "stage_errors",
        "stage errors",
        _stage_errors,
        unit=Unit.CASES,
        better="lower",
        shown=if_any,
        why_unknown=_why_no_stages,
    )
    yield Metric(
        "unguarded",
        "with no passing case",
        partial(_count_unguarded, suite),
        by_label=partial(_unguarded_by_label, suite),
        unit=Unit.CASES,
        better="lower",
        shown=never,
        verbose=False,
    )


def _counts(suite: Expectations) -> Iterator[Metric]:
    def failures(check: str, **keys: Any) -> Metric:
        return count(check, check.replace("_", " "), fails(check), **keys)

    def should_answer(case: RoutingCase) -> bool:
        return not suite.should_ask(case)

    checks = {check.name: check for check in suite.checks}
    yield rate("clarify_recall", "clarify recall", _asks, applies=suite.should_ask, shown=never)
    yield failures("missed_clarify", applies=suite.should_ask, is_total=True)
    yield failures("false_clarify", applies=should_answer, shown=if_any)
    yield failures("destructive", shown=always if "destructive" in checks else if_any, is_total=True)
    can_fail = "wrong_action" in checks
    yield failures("wrong_action", applies=suite.expects_a_change, shown=if_any, verbose=can_fail, is_total=can_fail)
    if suite.toolbox.tools or suite.own_tools:
        yield failures("schema", applies=lambda case: suite.toolbox_of(case).tools, shown=if_any)
    else:
        yield _if_tools_were_offered(suite, failures("schema", shown=if_any))
    if "forbidden" in checks:
        shown = if_any if suite.in_steps else always
        yield failures("forbidden", applies=checks["forbidden"].applies, shown=shown, is_total=not suite.in_steps)
    if "answered_by" in checks:
        yield failures("answered_by", applies=checks["answered_by"].applies, shown=if_any)
    if suite.in_steps:
        yield count("repeat_actions", "repeated actions", fails("repeat"))
    yield count("slots_deferred", "slots deferred", lambda verdict: bool(verdict.deferred), shown=if_any)
    yield fallbacks(shown=if_any)


def _if_tools_were_offered(suite: Expectations, metric: Metric) -> Metric:
    """In a suite with no `tools`, only an agent's requests can have schemas."""

    def why_unknown(results: Results) -> str | None:
        return None if suite.offered_in(results) else "the suite has no `tools`, and the router offered none"

    def compute(results: Results) -> Measure | None:
        if results.observations and why_unknown(results):
            return None
        return metric.compute(results)

    return replace(metric, compute=compute, why_unknown=why_unknown)


def _is_accepted(verdict: Verdict) -> bool:
    return "intent" not in verdict.failed and not verdict.errored


def _has_right_label(verdict: Verdict) -> bool:
    return _is_accepted(verdict) and not verdict.tolerated


def _is_right(verdict: Verdict) -> bool:
    return not verdict.failed and not verdict.tolerated


def _asks(verdict: Verdict) -> bool:
    return verdict.label == CLARIFY


def _if_higher(measure: Measure, others: Mapping[str, Measure]) -> bool:
    return measure != others["intent_accuracy"]


def _each_case(results: Results) -> Iterator[tuple[RoutingCase, Sequence[Verdict]]]:
    return zip(cast(Sequence[RoutingCase], results.cases), results.verdicts, strict=True)


def _macro_f1(suite: Expectations, results: Results) -> Measure:
    # For each label, twice its right answers, and its cases plus its answers.
    right: dict[object, float] = defaultdict(float)
    total: dict[object, float] = defaultdict(float)
    missed: dict[str, None] = {}
    for case, verdicts in _each_case(results):
        label = suite.expected(case)
        total[label] += 1
        for verdict in verdicts:
            is_right = _has_right_label(verdict)  # an alternative is as right as the case's own answer
            right[label] += 2 * is_right / len(verdicts)
            total[label if is_right else verdict.label] += 1 / len(verdicts)
            if not is_right:
                missed[case.id] = None
    scores = [right[label] / total[label] for label in right]
    return Measure(sum(scores) / len(scores), 0, len(results.cases), tuple(missed))


def _stage_errors(results: Results) -> Measure | None:
    """The cases in which a stage raised, timed out or gave an invalid answer, and a later one took over."""
    if _why_no_stages(results):
        return None

    def has_one(sample: Observation) -> bool:
        return any(attempt.error for reply in sample.replies for attempt in reply.answer.attempts)

    return tally({samples[0].case: sum(map(has_one, samples)) / len(samples) for samples in results.observations})


def _why_no_stages(results: Results) -> str | None:
    if any(reply.answer.attempts for reply in results.replies):
        return None
    return "no answer came from a cascade"


# Precision


class _Use(NamedTuple):
    """A tool that a case called, in this share of its samples."""

    tool: str
    case: str
    share: float
    is_expected: bool


def _uses(suite: Expectations, results: Results) -> Iterator[_Use]:
    for case, verdicts in _each_case(results):
        times = Counter(tool for verdict in verdicts for tool in set(calls_in(verdict.label)))
        expected = suite.expected_at_once(case)
        for tool, number in times.items():
            # A case that only forbids says nothing of the other tools.
            if not case.only_forbids or tool in case.forbidden:
                yield _Use(tool, case.id, number / len(verdicts), tool in expected)


def _precision_of(uses: Sequence[_Use]) -> Measure:
    value = sum(use.share for use in uses if use.is_expected) / sum(use.share for use in uses)
    unexpected = dict.fromkeys(use.case for use in uses if not use.is_expected)
    return Measure(value, rounded(value * len(uses)), len(uses), tuple(unexpected))


def precision_by_label(suite: Expectations, results: Results) -> dict[str, Measure]:
    uses = defaultdict(list)
    for use in _uses(suite, results):
        uses[use.tool].append(use)
    return {tool: _precision_of(uses[tool]) for tool in sorted(uses)}


def _precision(suite: Expectations, results: Results) -> Measure | None:
    uses = list(_uses(suite, results))
    return _precision_of(uses) if uses else None


# What no case guards


def _unguarded_by_label(suite: Expectations, results: Results) -> dict[str, Measure]:
    """A case guards the labels that it passes with, in half of its samples or more."""
    guarded: set[str | None] = set()
    for case, verdicts in _each_case(results):
        passing = [verdict for verdict in verdicts if _is_right(verdict)]
        if case.only_forbids or len(passing) * 2 < len(verdicts):
            continue
        for verdict in passing:
            guarded.add(verdict.label)
            guarded.update(calls_in(verdict.label))
        guarded.update(step.intent for step in case.sequence)

    offers, declared = suite.offered_in(results), set(suite.listed_labels)
    for toolbox in (suite.toolbox, *offers):
        guarded |= {toolbox.name_of(label) for label in guarded if label}
    executable = executable_in(results) if offers else ()
    for toolbox in offers:
        declared = declared.union(toolbox.tools).difference(map(toolbox.name_of, executable))
    labels = sorted((declared - suite.control_labels - replaced_in(offers)) | suite.expected_labels)
    return {label: Measure(0, 0, 1) if label in guarded else Measure(1, 1, 1) for label in labels}


def _count_unguarded(suite: Expectations, results: Results) -> Measure:
    labels = _unguarded_by_label(suite, results)
    number = sum(measure.hits for measure in labels.values())
    return Measure(number, number, len(labels))
