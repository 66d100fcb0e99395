"""Putting a sample through a suite's checks, which gives an observation."""

import math
from collections.abc import Sequence

from .answers import Reply
from .cases import Case
from .checks import ERROR, Failure, Verdict
from .errors import OwnCodeError
from .observations import Observation, Sample
from .suite import AnySuite

_ERRORED = Verdict(ERROR, ("error",))


def observe(suite: AnySuite, case_id: str, sample: Sample, repeat: int = 0, *, extra: bool = False) -> Observation:
    case, error = suite.cases[case_id], sample.error
    if error is None:
        try:
            verdict, failures = _checked(suite, case, sample.replies)
            values = _own_values(suite, case, sample.replies)
            return Observation(case_id, repeat, sample, verdict, failures, values, extra)
        except OwnCodeError as raised:
            error = str(raised)
    return Observation(case_id, repeat, sample, _ERRORED, [Failure("error", error)], extra=extra)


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
