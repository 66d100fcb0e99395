"""The parts of a run that a gate is judged on: some of the cases, and perhaps one stage of a cascade."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ..core.answers import Reply
from ..core.metrics import Measure, Metric, Results, Unit
from ..core.observations import Observation
from ..core.spec import Gate
from ..core.suite import AnySuite
from .side import Side


class Slice(NamedTuple):
    name: str
    """Its value of the gate's `each`. Empty if the gate has none."""
    ids: Collection[str]
    stage: str | None
    label: str | None = None
    """For a metric that has `by_label`, the label whose value is meant."""


def whole_of(suite: AnySuite, gate: Gate) -> Slice:
    """All that the gate covers. A label's precision needs the cases that expect other labels, too."""
    label = None
    if suite.metrics[gate.metric].by_label:
        label, gate = gate.intent, gate.model_copy(update={"intent": None})
    return Slice("", {case.id: None for case in suite.cases.values() if gate.covers(case)}, gate.stage, label)


def slices_of(side: Side, gate: Gate) -> list[Slice]:
    """The side tells which stages there are, and which tools were offered or called."""
    suite, whole = side.suite, whole_of(side.suite, gate)
    if gate.each is None:
        return [whole]
    if gate.each == "stage":
        return [whole._replace(name=stage, stage=stage) for stage in stages_in(side)]

    ids: dict[str, list[str]] = defaultdict(list)
    for case_id in whole.ids:
        for value in suite.cases[case_id].values_of(gate.each):
            ids[value].append(case_id)
    if gate.each == "intent" and gate.intent is None:
        if gate.metric == "cases":  # no other figure can be too low for want of cases
            ids = {label: [] for label in side.labels} | ids
        if suite.metrics[gate.metric].by_label:
            labels = ids.keys() | side.by_label(gate.metric).keys()
            return [whole._replace(name=label, label=label) for label in sorted(labels)]
    return [whole._replace(name=value, ids=ids[value]) for value in sorted(ids)]


def measures_of(metric: Metric, parts: Sequence[Slice], results: Callable[[Slice], Results]) -> list[Measure | None]:
    """The slices of one gate that are for a label all have the same cases, so one pass serves them all."""
    if metric.by_label and parts and parts[0].label is not None:
        by_label = metric.by_label(results(parts[0]))
        return [by_label.get(str(part.label)) for part in parts]

    measures: list[Measure | None] = []
    for part in parts:
        found = results(part)
        if not part.ids:  # a declared label that has no case
            measures.append(Measure(0, 0, 0))
        else:
            measures.append(metric.compute(found) if found.cases else None)
    return measures


def stages_in(side: Side) -> list[str]:
    stages = {key.stage for figures in side.figures.values() for key in figures.values}
    for samples in side.samples.values():
        for reply in (reply for sample in samples for reply in sample.replies):
            stages.add(reply.answer.stage)
            stages.update(attempt.stage for attempt in reply.answer.attempts)
    return sorted(stage for stage in stages if stage)


def in_stage(results: Results, stage: str | None, metric: Metric) -> Results:
    """A time or an error belongs to each stage that was tried. All else belongs to the stage that answered."""
    if stage is None:
        return results
    is_about_attempts = metric.unit is Unit.MILLISECONDS or metric.name == "stage_errors"
    cases, observations = [], []
    for case, samples in zip(results.cases, results.observations, strict=False):
        if is_about_attempts:
            narrowed = [_with_attempts_of(stage, sample) for sample in samples]
            kept = [sample for sample in narrowed if sample.replies]
        else:
            kept = [sample for sample in samples if sample.replies and sample.replies[0].answer.stage == stage]
        if kept:
            cases.append(case)
            observations.append(kept)
    verdicts = [[sample.verdict for sample in samples] for samples in observations]
    return Results(results.router, cases, verdicts, observations, results.related)


def _with_attempts_of(stage: str, observation: Observation) -> Observation:
    """The observation, as if the stage had been called alone."""
    replies: list[Reply] = []
    for reply in observation.replies:
        answer = reply.answer
        if not answer.attempts and answer.stage == stage:
            replies.append(reply)
        for attempt in answer.attempts:
            if attempt.stage == stage:
                alone = dataclasses.replace(answer, attempts=(attempt,))
                replies.append(reply._replace(answer=alone, latency_ms=attempt.latency_ms))
    return observation._replace(sample=observation.sample._replace(replies=replies))


def rule_of(gate: Gate, metric: Metric) -> str:
    """The gate in a few words, which also name its test."""
    bounds = []
    if gate.min is not None:
        bounds.append(f">= {gate.min:g}")
    if gate.max is not None:
        bounds.append(f"<= {gate.max:g}")

    sign, leeway = (">=", "-") if metric.better == "higher" else ("<=", "+")
    slack = f" {leeway} {gate.slack:g}" if gate.slack else ""
    if gate.ratchet:
        bounds.append(f"{sign} baseline{slack}")
    if gate.against:
        bounds.append(f"{sign} {gate.against}{slack}")

    scope = [f"{facet} {value}" for facet, value in gate.filters]
    if gate.stage:
        scope.append(f"stage {gate.stage}")
    if gate.each:
        scope.append(f"each {gate.each}")
    rule = f"{gate.metric} {' and '.join(bounds)}"
    return f"{rule} in {', '.join(scope)}" if scope else rule
