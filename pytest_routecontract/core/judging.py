"""Putting a sample through a suite's checks, which gives an observation."""

import math
from collections.abc import Sequence

from .answers import Attempt, Reply
from .cases import Case
from .checks import ERROR, Failure, Verdict
from .errors import OwnCodeError
from .observations import Observation, Sample
from .spec import Gate, fixture_of
from .suite import AnySuite

_ERRORED = Verdict(ERROR, ("error",))

RAISED = "raised: "
"""How the `error` of a cascade's stage starts if the stage raised, and was not just late or invalid."""


def observe(
    suite: AnySuite, case_id: str, sample: Sample, repeat: int = 0, *, extra: bool = False, router: str | None = None
) -> Observation:
    """If `router` is not given, the gates of all the suite's routers count."""
    case, error = suite.cases[case_id], sample.error
    if error is None:
        error = _outage(suite, case, sample, router)
    if error is None:
        try:
            verdict, failures = _checked(suite, case, sample.replies)
            values = _own_values(suite, case, sample.replies)
            return Observation(case_id, repeat, sample, verdict, failures, values, extra)
        except OwnCodeError as raised:
            error = str(raised)
    return Observation(case_id, repeat, sample, _ERRORED, [Failure("error", error)], extra=extra)


def has_raised(attempt: Attempt) -> bool:
    return attempt.error is not None and attempt.error.startswith(RAISED)


def _outage(suite: AnySuite, case: Case, sample: Sample, router: str | None) -> str | None:
    """The stage that took over says nothing of the one that raised, so its answer counts only under a gate."""
    for reply in sample.replies:
        for attempt in filter(has_raised, reply.answer.attempts):
            if not any(_allows_errors(gate, case, attempt.stage, router) for gate in suite.spec.gates):
                remedy = "To let the next stage take over, give the suite a gate on `stage_errors`"
                return f"the stage {attempt.stage} {attempt.error}\n{remedy}"
    return None


def _allows_errors(gate: Gate, case: Case, stage: str, router: str | None) -> bool:
    if gate.metric != "stage_errors" or gate.stage not in (None, stage):
        return False
    if gate.each not in (None, "stage") and not case.values_of(gate.each):
        return False
    # A variant is in no figure, and goes with the case that it was made from.
    covers = gate.covers(case) or gate.covers(case.original)
    return covers and (router is None or gate.binds(fixture_of(router)))


def _checked(suite: AnySuite, case: Case, replies: Sequence[Reply]) -> tuple[Verdict, Sequence[Failure]]:
    failures: list[Failure] = []
    for check in suite.checks:
        if check.applies(case):
            failures += check.failures(case, replies)

    verdict = suite.verdict(case, replies, tuple(sorted({failure.check for failure in failures})))
    wrong = {failure.problem for failure in failures if failure.problem}
    if wrong:
        verdict = verdict._replace(wrong=tuple(sorted(wrong)))
    return verdict, tuple(dict.fromkeys(failures))


def _own_values(suite: AnySuite, case: Case, replies: Sequence[Reply]) -> dict[str, float]:
    """An episode has the mean over its steps."""
    means = {}
    for metric in suite.own_metrics:
        values = [metric.function(case, answer) for answer in metric.reads(replies)]
        numbers = [value for value in values if value is not None]
        if numbers:
            means[metric.name] = math.fsum(numbers) / len(numbers)
    return means
