"""The next baseline: what --route-update and --route-accept make of a run."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from ..core.checks import Verdicts
from ..suites.ids import fingerprint_of
from .baseline import Baseline
from .figures import Move, falls_short, next_figures
from .review import Cause, has_samples_to_record
from .run import ScoredRun
from .status import CaseResult, Status


def next_baseline(run: ScoredRun) -> Baseline | None:
    """What to store, or None to leave the file alone."""
    policy, comparison, now = run.policy, run.comparison, run.side
    if not now.verdicts or not policy.options.recording or _is_refused(run):
        return None

    before = cast(Baseline, comparison.before)
    after = _with_next_seal(run, before) if now.seal else _with_next_entries(run, before)
    if not after.verdicts and not after.seal:
        return None

    # Old settings stay while anything is unsettled: they are the likeliest cause.
    is_settled = now.complete and not run.violations
    if now.settings is not None and (is_settled or policy.stored is None):
        after = replace(after, settings=now.settings)
    if is_settled:
        after = replace(after, tools=now.tools)
    if policy.accepting and (after.seal != before.seal or "family" in comparison.settings):
        after = replace(after, reason=policy.options.accept)

    renewed = [move for move in comparison.moves if _is_renewed(run, move, is_rewritten=after != policy.stored)]
    figures = next_figures(before, now, renewed)
    after = replace(after, figures={case_id: figures[case_id] for case_id in figures if case_id in after.verdicts})
    return None if after == policy.stored else after


def _is_refused(run: ScoredRun) -> bool:
    if run.violations.keys() & {Cause.GIVEN_UP, Cause.STALE_GUARD}:
        return True
    if run.violations and not run.policy.is_by_case:  # totals are recorded whole or not at all
        return True
    failed = [result for result in run.gates if result.status == "failed"]
    # These answers were judged with a guard that does nothing, or were given in an outage.
    if any(result.kind == "guards" or (result.gate and result.gate.metric == "stage_errors") for result in failed):
        return True
    # Recording would lower the very bar that a ratcheted gate has just failed.
    has_slipped = any(result.gate and result.gate.ratchet for result in failed)
    return has_slipped and not run.policy.accepting


def _replaces_all(run: ScoredRun) -> bool:
    """Whether this run as a whole is the better record. A noisy run's lucky cases alone would raise the bar falsely."""
    comparison = run.comparison
    if run.policy.accepting or not comparison.noisy or run.side.repeats > comparison.before.repeats:
        return True
    return any(trend.better for trend in comparison.trends)


def _with_next_seal(run: ScoredRun, before: Baseline) -> Baseline:
    seal = run.side.seal
    if seal and before.seal and not _replaces_all(run):
        seal = before.seal._replace(totals={**seal.totals, **before.seal.totals})
    return Baseline(before.suite, settings=before.settings, seal=seal, tools=before.tools, reason=before.reason)


def _with_next_entries(run: ScoredRun, before: Baseline) -> Baseline:
    policy, cases = run.policy, run.suite.cases
    verdicts, reasons = dict(before.verdicts), dict(before.reasons)
    if policy.accepting and run.side.complete:
        verdicts = {case_id: verdicts[case_id] for case_id in verdicts if case_id in cases}

    replaces_all = _replaces_all(run)
    for case in run.comparison.cases.values():
        if _is_written(run, case, replaces_all=replaces_all):
            verdicts[case.id] = case.now
            if _is_perfect(case.now):
                reasons.pop(case.id, None)
            elif policy.options.accept and case.status not in (Status.KNOWN_MISS, Status.PASSED, Status.FLAKY):
                reasons[case.id] = policy.options.accept

    fingerprints = {case_id: fingerprint_of(cases[case_id]) for case_id in verdicts if case_id in cases}
    wordings = {case.original.id: case.wording for case in cases.values() if case.wording}

    def of_entries(values: Mapping[str, str | None]) -> dict[str, str]:
        return {case_id: value for case_id, value in values.items() if value and case_id in verdicts}

    return replace(
        before,
        verdicts=verdicts,
        seal=None,
        has_private_text=False,
        reasons=of_entries(reasons),
        fingerprints=of_entries({**fingerprints, **before.fingerprints}),
        wordings=of_entries(wordings),
    )


def _is_written(run: ScoredRun, case: CaseResult, *, replaces_all: bool) -> bool:
    policy = run.policy
    if not case.now or policy.blocks(case.status) or Counter(case.now) == Counter(case.before):
        return False
    if not has_samples_to_record(policy, case):
        return False
    if case.status is Status.TOLERATED and policy.is_by_case:
        return policy.accepting
    if replaces_all or not case.before or case.status is Status.EDITED:
        return True
    is_too_short = len(case.before) < policy.repeats(varies=run.side.varies(one.sample for one in case.samples))
    return is_too_short or (policy.is_by_case and case.status is Status.BETTER)


def _is_perfect(verdicts: Verdicts) -> bool:
    return all(verdict.is_clean and not verdict.tolerated for verdict in verdicts)


def _is_renewed(run: ScoredRun, move: Move, *, is_rewritten: bool) -> bool:
    """A figure stays while it only wanders."""
    before, now = run.comparison.before, run.side
    if now.errors or not all(case_id in now.verdicts for case_id in move.slice.ids):
        return False
    has_shares = any(not figures.input for figures in before.figures.values())
    if now.repeats > before.repeats or (has_shares and is_rewritten):
        return True
    is_better = falls_short(move.metric, move.before.value, move.now.value, 0)
    return move.moved and (is_better or run.policy.accepting)
