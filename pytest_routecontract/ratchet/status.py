"""The status of one case: how its answers stand beside the earlier ones.

A case is worse if it has a problem that it did not have. A noisy router must have that problem more often than chance
explains, unless it is a harmful one.
"""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from ..core.checks import FALLBACK, UNTESTED, Problem, Verdict, Verdicts
from ..core.observations import Observation
from ..core.suite import AnySuite
from .noise import ALPHA, Evidence, Stratum, case_evidence, fisher, rule_for


class Status(Enum):
    """In the order in which a reader should see them."""

    WORSE = "worse"
    ERROR = "error"
    NEW_MISS = "new miss"
    REMOVED = "removed"
    EDITED = "edited"
    """The contract asks less of it, or something else. That is no gain of the router's."""
    TOLERATED = "tolerated"
    """Its answer was right, and is now only tolerated."""
    FLAKY = "flaky"
    """A noisy router failed it in a new way, but no more often than chance explains."""
    BETTER = "better"
    KNOWN_MISS = "known miss"
    PASSED = "passed"


class CaseResult(NamedTuple):
    id: str
    status: Status
    before: Verdicts
    """Empty for a new case."""
    now: Verdicts
    """Those that decided its status, extra ones too."""
    samples: Sequence[Observation] = ()


def status_of(suite: AnySuite, case_id: str, before: Verdicts, now: Verdicts, *, noisy: bool) -> Status:
    if any(verdict.errored for verdict in now):
        return Status.ERROR
    missed = any(verdict.failed for verdict in now)
    if not before:
        return Status.NEW_MISS if missed else Status.PASSED

    change = None if now == before else _change(suite, case_id, before, now, noisy=noisy)
    return change or (Status.KNOWN_MISS if missed else Status.PASSED)


def _change(suite: AnySuite, case_id: str, before: Verdicts, now: Verdicts, *, noisy: bool) -> Status | None:
    evidence = evidence_of_decline(suite, before, now, noisy=noisy)
    is_new = any(new_problems(suite, before, verdict) for verdict in set(now))
    # A run samples a case until that is decided, so only stored answers leave it open. They must not pass for that.
    if evidence is Evidence.PROOF or (evidence is Evidence.UNDECIDED and is_new and suite.spec.ratchet == "cases"):
        return Status.WORSE
    if _shows_an_edit(suite, case_id, before, now):
        return Status.EDITED
    if is_new:
        return Status.FLAKY
    if all(map(suite.is_right, before)) and all(verdict.tolerated for verdict in now):
        return Status.TOLERATED
    return Status.BETTER if _has_lost_a_problem(suite, before, now) else None


# Problems that are new


def new_problems(suite: AnySuite, before: Verdicts, verdict: Verdict) -> frozenset[Problem]:
    """Those that make this verdict worse than each of the earlier ones."""
    return frozenset.intersection(*[_beyond(suite, old, verdict) for old in set(before)])


def _beyond(suite: AnySuite, old: Verdict, new: Verdict) -> frozenset[Problem]:
    problems = suite.new_problems(old, new)
    if not old.failed:
        return problems
    if _is_the_models(new) and not _is_the_models(old):
        # Its first real answer may be wrong in any harmless way, since there was none to hold it to.
        serious = {*suite.harmful_checks, "forbidden", UNTESTED}
        return frozenset(problem for problem in problems if problem.check in serious)
    return problems if new.failed else problems - {FALLBACK}


def _is_the_models(verdict: Verdict) -> bool:
    return not verdict.fallback and "invalid" not in verdict.failed


def new_harm(suite: AnySuite, before: Verdicts, now: Verdicts) -> str | None:
    """The harmful check that the case fails now, and did not fail in this way before."""
    harmful = [verdict for verdict in set(now) if suite.harmful_checks.intersection(verdict.failed)]
    checks = {problem.check for verdict in harmful for problem in new_problems(suite, before or (Verdict(),), verdict)}
    return min(checks & suite.harmful_checks, default=None)


def evidence_of_decline(suite: AnySuite, before: Verdicts, now: Verdicts, *, noisy: bool) -> Evidence:
    """Whether the case has some problem, or any at all, more often than before."""
    if not noisy:
        is_worse = any(new_problems(suite, before, verdict) for verdict in set(now))
        return Evidence.PROOF if is_worse else Evidence.NONE
    if new_harm(suite, before, now):
        return Evidence.PROOF

    clean = Stratum(sum(old.is_clean for old in before), len(before), sum(new.is_clean for new in now), len(now))
    rule = rule_for(len(suite.cases))
    return max(case_evidence(stratum, rule) for stratum in (clean, *_strata(suite, before, now).values()))


def _strata(suite: AnySuite, first: Verdicts, second: Verdicts) -> dict[Problem, Stratum]:
    """For each problem of the second verdicts, how many on each side are free of it."""
    firsts, seconds = Counter(first), Counter(second)
    strata = {}
    for verdict in seconds:
        lacked = {other: _beyond(suite, other, verdict) for other in firsts | seconds}
        for problem in frozenset().union(*lacked.values()):
            free = [sum(side[other] for other in side if problem in lacked[other]) for side in (firsts, seconds)]
            strata[problem] = Stratum(free[0], len(first), free[1], len(second))
    return strata


# Problems that are gone


def _has_lost_a_problem(suite: AnySuite, before: Verdicts, now: Verdicts) -> bool:
    """Whether one that always came is gone, or is rarer than luck explains."""
    if len(now) < len(before):
        return False
    if any(new.fallback for new in now) and not any(old.fallback for old in before):
        return False  # a canned answer is no gain of the model's
    if all(old.tolerated for old in before) and all(map(suite.is_right, now)):
        return True

    for problem, free in _strata(suite, now, before).items():
        is_gone = free.good_before == len(now) and free.good_now == 0
        if problem.check != UNTESTED and (is_gone or fisher(free) <= ALPHA):
            return True
    return False


def _shows_an_edit(suite: AnySuite, case_id: str, before: Verdicts, now: Verdicts) -> bool:
    """Whether the earlier verdicts cannot have come from today's contract. It takes no earlier suite to tell."""
    case = suite.cases[case_id]
    checked = {check.name for check in suite.checks if check.applies(case)}
    labels = suite.terms(case).labels
    by_label = {suite.label_check} if suite.in_steps else {suite.label_check, *suite.harmful_checks}
    for old in set(before):
        if not checked.issuperset(old.failed):
            return True
        if labels is not None and suite.label_check not in old.failed and old.label not in labels:
            return True
        for new in set(now):
            is_excused = by_label.intersection(old.failed).difference(new.failed) or old.tolerated > new.tolerated
            if old.label == new.label and is_excused:
                return True
    return False
