"""The ratchet's review of one router's whole run. It gives data, which report/ratchet.py puts into words."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from .policy import Mode, Policy
from .status import CaseResult, Status, blocks, having, is_always_worse, repeats_of
from .trends import Trend, trends


class Cause(Enum):
    """Why the ratchet fails."""

    ERRORS = auto()
    REGRESSIONS = auto()
    NEW_MISSES = auto()
    UNCONFIRMED = auto()
    """Cases failed in a new way every time, and stored answers lack the samples that could clear them."""
    DECLINE = auto()
    """Of a count over the whole suite."""
    MISMATCH = auto()
    LOST_CASES = auto()
    STALE_LABEL = auto()
    """A label was renamed in the cases, and not in the rest of the suite."""
    UNRECORDED_CASES = auto()
    UNRECORDED_TOTALS = auto()
    """These two are gains that a strict run may not leave unrecorded."""
    TOO_FEW_SAMPLES = auto()
    PARTIAL_RECORDING = auto()
    NO_TOTALS = auto()
    NO_TOTALS_OF_VARIANT = auto()
    NO_REQUESTS = auto()
    """A replayed router made no request that could be seen, so its client may be an unknown one."""


class Violation(NamedTuple):
    cause: Cause
    cases: Sequence[CaseResult] = ()
    """Those that cause it. There are none if it takes the whole suite to tell."""


class Review(NamedTuple):
    violations: Sequence[Violation] = ()
    trends: Sequence[Trend] = ()
    judged: bool = True
    """False if it takes all the cases, and only some of them ran."""

    def has(self, cause: Cause) -> bool:
        return any(violation.cause is cause for violation in self.violations)


def review(policy: Policy, cases: Sequence[CaseResult]) -> Review:
    """`cases` are those that ran."""
    if not cases:
        return Review(judged=False)
    judged = policy.mode is Mode.CASES or is_complete(policy, cases)
    moves = trends(policy, cases) if judged else []

    violations = [
        *_failing_cases(policy, cases),
        *_unrecorded_gains(policy, cases, moves),
        *_changed_contract(policy, cases),
    ]
    accepted = policy.accepting and has_repeats_to_record(policy, cases)
    if not accepted and any(move.worse for move in moves):
        violations.append(Violation(Cause.DECLINE))
    if policy.mode is not Mode.SEALED:
        violations += _unrecordable_cases(policy, cases)
    if policy.options.recording and not judged:
        violations.append(Violation(Cause.PARTIAL_RECORDING))
    if policy.mode is Mode.SEALED and not policy.options.recording:
        violations += _missing_totals(policy)
    if policy.mode is Mode.CASES:
        violations += _unconfirmed_cases(policy, cases)
    if (policy.options.strict or policy.options.replay_only) and has_no_requests(policy, cases):
        violations.append(Violation(Cause.NO_REQUESTS))
    return Review(violations, moves, judged)


def has_no_requests(policy: Policy, cases: Sequence[CaseResult]) -> bool:
    """Whether a replayed router went through its whole suite, and no request of its was seen."""
    if not is_complete(policy, cases) or having(cases, Status.ERROR):
        return False
    counts = (one.sample.requests for case in cases for one in case.samples)
    return all(count is not None and not any(count) for count in counts)


def _failing_cases(policy: Policy, cases: Sequence[CaseResult]) -> Iterator[Violation]:
    causes = {Status.ERROR: Cause.ERRORS, Status.REGRESSED: Cause.REGRESSIONS, Status.NEW_MISS: Cause.NEW_MISSES}
    for status, cause in causes.items():
        failing = having(cases, status)
        if failing and blocks(policy, status):
            yield Violation(cause, failing)


def _unrecorded_gains(policy: Policy, cases: Sequence[CaseResult], moves: Sequence[Trend]) -> Iterator[Violation]:
    if not policy.options.strict or policy.options.recording:
        return
    improved = having(cases, Status.IMPROVED)
    if improved and not policy.noisy:  # among many noisy cases, some always look improved
        yield Violation(Cause.UNRECORDED_CASES, improved)
    elif has_repeats_to_record(policy, cases) and any(move.better for move in moves):
        yield Violation(Cause.UNRECORDED_TOTALS)


def _changed_contract(policy: Policy, cases: Sequence[CaseResult]) -> Iterator[Violation]:
    accepted = accepts_the_whole(policy, cases)
    if policy.mismatch and not (accepted and has_repeats_to_record(policy, cases)):
        yield Violation(Cause.MISMATCH)
    if policy.lost_cases and not accepted:
        yield Violation(Cause.LOST_CASES)


def _unrecordable_cases(policy: Policy, cases: Sequence[CaseResult]) -> Iterator[Violation]:
    if policy.options.recording:
        short = [case for case in cases if is_due(policy, case) and not has_samples_to_record(policy, case)]
        if short:
            yield Violation(Cause.TOO_FEW_SAMPLES, short)
    stale = [case for case in cases if why_stale(policy, case)]
    if stale:
        yield Violation(Cause.STALE_LABEL, stale)


def _missing_totals(policy: Policy) -> Iterator[Violation]:
    if policy.stored is None:
        yield Violation(Cause.NO_TOTALS)
    elif policy.baseline and policy.baseline.seal:
        of_variants = {metric.name for metric in policy.suite.metrics.values() if metric.variant}
        if of_variants - policy.baseline.seal.totals.keys():
            yield Violation(Cause.NO_TOTALS_OF_VARIANT)


def _unconfirmed_cases(policy: Policy, cases: Sequence[CaseResult]) -> Iterator[Violation]:
    suspects = []
    for case in having(cases, Status.UNCONFIRMED):
        if case.before and is_always_worse(policy.suite, case.before, case.own_verdicts):
            suspects.append(case)
    # Where another case fails, that is why these were not sampled to the end.
    if suspects and not any(blocks(policy, case.status) for case in cases):
        yield Violation(Cause.UNCONFIRMED, suspects)


# What the next baseline asks too


def is_complete(policy: Policy, cases: Sequence[CaseResult]) -> bool:
    return len(cases) == len(policy.suite.cases)


def accepts_the_whole(policy: Policy, cases: Sequence[CaseResult]) -> bool:
    """What concerns cases that did not run can be accepted only by a run of them all."""
    return policy.accepting and is_complete(policy, cases)


def has_repeats_to_record(policy: Policy, cases: Sequence[CaseResult]) -> bool:
    return repeats_of(cases) >= policy.repeats_to_record


def has_samples_to_record(policy: Policy, case: CaseResult) -> bool:
    return len(case.own_verdicts) >= policy.samples_to_record(case.before, case.own_verdicts)


def is_due(policy: Policy, case: CaseResult) -> bool:
    """Whether a recording run was told to record the case: it is new, or its regression is accepted."""
    if case.status is Status.REGRESSED:
        return policy.accepting and policy.mode is Mode.CASES
    return case.before is None and case.status is not Status.ERROR and not policy.mismatch


def why_stale(policy: Policy, case: CaseResult) -> str | None:
    """A case that passed under one label, and passes under another, shows that the label was renamed."""
    if case.before is None:
        return None
    old, new = case.before.verdicts[0], case.samples[0].verdict
    if old.label == new.label or old.failed or old.tolerated or new.failed or new.tolerated:
        return None
    stale: str | None = policy.suite.why_stale(str(old.label), str(new.label))  # type: ignore[attr-defined]
    return stale
