"""Why the ratchet fails one router's run. It gives data, which report/ratchet.py puts into words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto

from ..core.checks import Term
from .compare import Comparison
from .policy import Policy
from .status import CaseResult, Status


class Cause(Enum):
    ERRORS = auto()
    WORSE = auto()
    NEW_MISSES = auto()
    REMOVED = auto()
    GIVEN_UP = auto()
    """Something that is no single case, such as a total."""
    STALE_GUARD = auto()
    """A label was renamed in the cases, and a guard still has its old name."""
    UNRECORDED = auto()
    """A strict run may not leave a gain out of the baseline, since it could be lost again."""
    NO_TOTALS = auto()
    TOO_FEW_SAMPLES = auto()
    PARTIAL_RECORDING = auto()
    NO_REQUESTS = auto()
    """A replayed router made no request that could be seen, so its client may be an unknown one."""


_Violation = tuple[Cause, Sequence[Term]]


def review(policy: Policy, comparison: Comparison) -> Mapping[Cause, Sequence[Term]]:
    """Each cause, with the cases or other terms that it is about, if there are any."""
    if not comparison.now.verdicts:
        return {}
    found = [*_failing_cases(policy, comparison), *_changed_contract(policy, comparison)]
    if policy.options.recording:
        found += _unrecordable(policy, comparison)
    else:
        found += _unrecorded(policy, comparison)
    if (policy.options.strict or policy.options.replay == "only") and has_no_requests(comparison):
        found.append((Cause.NO_REQUESTS, ()))
    return dict(found)


def _terms(cases: Iterable[CaseResult]) -> list[Term]:
    return [Term("case", case.id) for case in cases]


def _failing_cases(policy: Policy, comparison: Comparison) -> Iterator[_Violation]:
    causes = {Status.ERROR: Cause.ERRORS, Status.WORSE: Cause.WORSE, Status.NEW_MISS: Cause.NEW_MISSES}
    for status, cause in causes.items():
        if comparison.having(status) and policy.blocks(status):
            yield cause, _terms(comparison.having(status))


def _changed_contract(policy: Policy, comparison: Comparison) -> Iterator[_Violation]:
    # What concerns cases that did not run can be accepted only by a run of them all.
    if not (policy.accepting and comparison.now.complete):
        if comparison.having(Status.REMOVED):
            yield Cause.REMOVED, _terms(comparison.having(Status.REMOVED))
        # A ratcheted figure fails its own gate.
        terms = [term for term in comparison.given_up if term.kind not in ("case", "figure")]
        if not policy.accepting:
            terms += [Term("figure", trend.metric.name) for trend in comparison.trends if trend.worse]
        if terms:
            yield Cause.GIVEN_UP, terms

    if comparison.renamed:
        demands = {term for case in policy.suite.written.values() for term in policy.suite.terms(case).demands}
        guards = [term for term in demands if term.kind != "check" and term.name in comparison.renamed]
        stale = [term for term in guards if term._replace(name=comparison.renamed[term.name]) not in demands]
        if stale:
            yield Cause.STALE_GUARD, sorted(stale)


def _unrecorded(policy: Policy, comparison: Comparison) -> Iterator[_Violation]:
    stored, seal = comparison.before.seal, comparison.now.seal
    if seal and (
        policy.stored is None or (stored and seal.totals.keys() - stored.totals.keys() & _of_variants(policy))
    ):
        yield Cause.NO_TOTALS, ()
    if not policy.options.strict:
        return
    # Among many noisy cases, some always look better.
    better = [] if comparison.noisy else comparison.having(Status.BETTER)
    stale = _terms([*better, *comparison.having(Status.EDITED)])
    has_samples = comparison.now.repeats >= comparison.before.repeats
    if stale or (has_samples and any(trend.better for trend in comparison.trends)):
        yield Cause.UNRECORDED, stale


def _of_variants(policy: Policy) -> set[str]:
    return {name for name, metric in policy.suite.metrics.items() if metric.variant}


def _unrecordable(policy: Policy, comparison: Comparison) -> Iterator[_Violation]:
    if not policy.is_by_case and not comparison.now.complete:
        yield Cause.PARTIAL_RECORDING, ()
    # Only stored answers can be too few.
    due = [case for case in comparison.cases.values() if not case.before and case.status is not Status.ERROR]
    if policy.accepting:
        due += comparison.having(Status.WORSE)
    short = [case for case in due if not has_samples_to_record(policy, case)]
    if short:
        yield Cause.TOO_FEW_SAMPLES, _terms(short)


def has_samples_to_record(policy: Policy, case: CaseResult) -> bool:
    return len(case.now) >= policy.samples_to_record(case.samples, case.before)


def has_no_requests(comparison: Comparison) -> bool:
    """Whether a replayed router went through its whole suite, and no request of its was seen."""
    side = comparison.now
    counts = (one.sample.requests for case in side.samples.values() for one in case)
    return side.complete and not side.errors and all(count is not None and not any(count) for count in counts)
