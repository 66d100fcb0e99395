"""The next baseline: what --route-update and --route-accept make of a run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..core.checks import Verdict
from ..core.metrics import Results
from ..core.suite import AnySuite
from ..suites.ids import fingerprint_of
from .baseline import Baseline, Line
from .figures import with_next_figures
from .policy import Mode, Policy
from .review import (
    Cause,
    Review,
    accepts_the_whole,
    has_repeats_to_record,
    has_samples_to_record,
    is_complete,
    is_due,
    why_stale,
)
from .slices import labels_to_guard
from .status import CaseResult, Status, blocks, has_gained_a_problem, has_lost_a_problem, repeats_of, results_of
from .trends import seal_of


def next_baseline(policy: Policy, cases: Sequence[CaseResult], review: Review) -> Baseline | None:
    """What to store, or None to leave the file alone."""
    if not cases or not policy.options.recording or review.has(Cause.DECLINE):
        return None
    if review.violations and (policy.mismatch or policy.mode is not Mode.CASES):
        return None  # totals are recorded whole or not at all

    before = policy.baseline or Baseline()
    is_better = _is_better_record(policy, cases, review)
    if policy.mode is Mode.SEALED:
        after = _with_next_seal(policy, before, cases, is_better=is_better)
    else:
        after = _with_next_lines(policy, before, cases, is_better=is_better)
    if not after.lines and not after.seal:
        return None

    # Old settings stay while anything is unsettled: they are the likeliest cause.
    settled = policy.baseline is None or (is_complete(policy, cases) and not review.violations)
    if settled and policy.settings is not None:
        after = replace(after, settings=policy.settings)
    if settled and is_complete(policy, cases):
        after = replace(after, tools=unlisted_tools(policy.suite, results_of(policy, cases)))
    after = with_next_figures(policy, after, cases)
    return None if after == policy.stored else after


def unlisted_tools(suite: AnySuite, results: Results) -> tuple[str, ...]:
    """Those that only the router's requests tell of."""
    listed = labels_to_guard(suite, Results(results.router, [], []))
    return tuple(sorted(labels_to_guard(suite, results).keys() - listed.keys()))


def _is_better_record(policy: Policy, cases: Sequence[CaseResult], review: Review) -> bool:
    """Whether this run as a whole should replace the record. Its lucky cases alone would raise the bar falsely."""
    if not has_repeats_to_record(policy, cases):
        return False
    recorded_repeats = policy.stored.repeats if policy.stored else 1
    if policy.accepting or repeats_of(cases) > recorded_repeats:
        return True
    return policy.noisy and any(trend.better for trend in review.trends)


def _with_next_seal(policy: Policy, before: Baseline, cases: Sequence[CaseResult], *, is_better: bool) -> Baseline:
    seal = seal_of(policy.suite, cases)
    if before.seal and policy.noisy and not is_better:
        seal = before.seal._replace(totals={**seal.totals, **before.seal.totals})
    if policy.accepting and seal != before.seal:
        return replace(before, seal=seal, reason=policy.options.accept)
    return replace(before, seal=seal)


def _with_next_lines(policy: Policy, before: Baseline, cases: Sequence[CaseResult], *, is_better: bool) -> Baseline:
    lines = dict(before.lines)
    if accepts_the_whole(policy, cases):
        lines = {case_id: line for case_id, line in lines.items() if case_id in policy.suite.cases}

    for case in cases:
        if blocks(policy, case.status) or case.status is Status.UNCONFIRMED:
            continue
        if not has_samples_to_record(policy, case) or why_stale(policy, case):
            continue
        size = max(len(case.samples), policy.samples_to_record(case.before, case.own_verdicts))
        verdicts = tuple(case.own_verdicts[:size])
        wanted = case.before is None or is_due(policy, case)
        if wanted or _replaces(policy, lines[case.id], case, verdicts, is_better=is_better):
            lines[case.id] = _line(policy, case, verdicts)

    reason = policy.options.accept if policy.mismatch else before.reason
    return replace(before, lines=lines, reason=reason, fingerprints=_fingerprints(policy, before, lines))


def _fingerprints(policy: Policy, before: Baseline, lines: Mapping[str, Line]) -> dict[str, str]:
    fingerprints = {}
    for case_id in lines:
        fingerprint = before.fingerprints.get(case_id)
        if not fingerprint and case_id in policy.suite.cases:
            fingerprint = fingerprint_of(policy.suite.cases[case_id])
        if fingerprint:
            fingerprints[case_id] = fingerprint
    return fingerprints


def _replaces(policy: Policy, stored: Line, case: CaseResult, verdicts: Sequence[Verdict], *, is_better: bool) -> bool:
    """Whether these verdicts take the place of a line that no one asked to replace."""
    suite, line = policy.suite, case.before
    assert line is not None
    if Counter(verdicts) == Counter(stored.verdicts):
        return False
    if policy.noise is None and len(verdicts) < len(line.verdicts):
        return False
    gains_detail = not any(old.wrong for old in line.verdicts) and any(new.wrong for new in verdicts)
    if gains_detail and case.status is Status.KNOWN_MISS and not policy.noisy:
        return True
    if policy.mode is Mode.TOTALS:
        return is_better or not policy.noisy

    # A decline that falls short of proof is no regression, and no gain to record either.
    if policy.noisy and not policy.accepting and has_gained_a_problem(suite, line, verdicts):
        return False
    only_relabelled = not line.problems and not any(map(_is_imperfect, verdicts))
    return is_better or only_relabelled or has_lost_a_problem(suite, line, verdicts)


def _line(policy: Policy, case: CaseResult, verdicts: tuple[Verdict, ...]) -> Line:
    if not any(map(_is_imperfect, verdicts)):
        return Line(verdicts)
    if policy.accepting or case.before is None:
        return Line(verdicts, policy.options.accept)
    return Line(verdicts, case.before.reason)


def _is_imperfect(verdict: Verdict) -> bool:
    return bool(verdict.problems) or verdict.tolerated
