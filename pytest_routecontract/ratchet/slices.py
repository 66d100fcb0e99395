"""The parts of a run that a gate is judged on: some of the cases, and perhaps one stage of a cascade."""

import dataclasses
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..core.answers import Reply
from ..core.metrics import Measure, Metric, Results, Unit
from ..core.observations import Observation
from ..core.spec import Gate
from ..core.suite import AnySuite
from .status import CaseResult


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


def slices_of(suite: AnySuite, gate: Gate, cases: Sequence[CaseResult]) -> list[Slice]:
    """`cases` tell which stages there are, and which tools were offered or called."""
    whole = whole_of(suite, gate)
    if gate.each is None:
        return [whole]
    if gate.each == "stage":
        return [whole._replace(name=stage, stage=stage) for stage in stages_in(cases)]

    ids: dict[str, set[str]] = defaultdict(set)
    for case_id in whole.ids:
        for value in suite.cases[case_id].values_of(gate.each):
            ids[value].add(case_id)
    if gate.each == "intent" and gate.intent is None:
        written = [suite.cases[case.id] for case in cases]
        results = Results("", written, [case.verdicts for case in cases], [case.samples for case in cases])
        if gate.metric == "cases":  # no other figure can be too low for want of cases
            for label in labels_to_guard(suite, results):
                ids.setdefault(label, set())
        by_label = suite.metrics[gate.metric].by_label
        if by_label:
            labels = ids.keys() | by_label(results).keys()
            return [whole._replace(name=label, label=label) for label in sorted(labels)]
    return [whole._replace(name=value, ids=ids[value]) for value in sorted(ids)]


def stages_in(cases: Iterable[CaseResult]) -> list[str]:
    stages = set()
    for case in cases:
        for sample in case.samples:
            for reply in sample.replies:
                stages.add(reply.answer.stage)
                stages.update(attempt.stage for attempt in reply.answer.attempts)
    return sorted(stage for stage in stages if stage)


def in_stage(results: Results, stage: str | None, metric: Metric) -> Results:
    """A time or an error belongs to each stage that was tried. All else belongs to the stage that answered."""
    if stage is None:
        return results
    is_about_attempts = metric.unit is Unit.MILLISECONDS or metric.name == "stage_errors"
    cases, observations = [], []
    for case, samples in zip(results.cases, results.observations, strict=True):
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


def labels_to_guard(suite: AnySuite, results: Results) -> Mapping[str, Measure]:
    """The labels and tools that are declared, offered or expected. The value is 1 for each with no passing case."""
    metric = suite.metrics.get("unguarded")
    return metric.by_label(results) if metric and metric.by_label else {}
