"""How one case stands beside its line in the baseline. Here a regression is decided, and whether it fails a test.

A verdict has problems: its failed checks, the parts that were wrong, a fallback. A case has regressed if it has a
problem that its line does not have. A noisy router must have that problem more often than chance explains.
"""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from ..core.checks import Verdict, check_of
from ..core.metrics import Results
from ..core.observations import Observation, Requests
from ..core.suite import AnySuite
from .baseline import Line
from .noise import ALPHA, Evidence, Stratum, case_evidence, fisher
from .policy import Mode, Policy

_NOT_THE_MODEL = {"invalid", "fallback"}


class Status(Enum):
    PASSED = "passed"
    IMPROVED = "improved"
    KNOWN_MISS = "known miss"
    FLAKY = "flaky"
    """A noisy router failed it in a new way, and further samples did not confirm that."""
    UNCONFIRMED = "unconfirmed"
    """A noisy router failed it, and it would take more samples to tell whether that is a regression."""
    NEW_MISS = "new miss"
    REGRESSED = "regressed"
    ERROR = "error"


def status(policy: Policy, line: Line | None, verdicts: Sequence[Verdict], extra: Sequence[Verdict] = ()) -> Status:
    """`verdicts` are of the ordinary samples. `extra` ones were taken to tell a failure from noise."""
    every = (*verdicts, *extra)
    if any(verdict.errored for verdict in every):
        return Status.ERROR
    missed = any(verdict.failed for verdict in verdicts)
    if line is None:
        return Status.NEW_MISS if missed else Status.PASSED

    if every != line.verdicts:
        decline = _decline(policy, line, every)
        if decline is not None:
            return decline
        # A canned answer that was right, and a model's own that is wrong, are neither better nor worse.
        comparable = not missed or any(verdict.failed for verdict in line.verdicts)
        if comparable and has_lost_a_problem(policy.suite, line, verdicts):
            return Status.IMPROVED
    return Status.KNOWN_MISS if missed else Status.PASSED


def _decline(policy: Policy, line: Line, verdicts: Sequence[Verdict]) -> Status | None:
    """REGRESSED, UNCONFIRMED or FLAKY. None if nothing speaks for a decline."""
    suite = policy.suite
    if not any(verdict.problems for verdict in verdicts):
        return None
    has_new_problem = any(new_problems(suite, verdict, line) for verdict in set(verdicts))
    if not policy.noisy and len(line.verdicts) == 1:
        return Status.REGRESSED if has_new_problem else None

    evidence = evidence_of_regression(suite, line, verdicts)
    if evidence is Evidence.PROOF:
        return Status.REGRESSED
    if evidence is Evidence.UNDECIDED and policy.mode is Mode.CASES:
        # What is accepted in any case needs no proof.
        enough_to_record = len(verdicts) >= policy.samples_to_record(line, verdicts)
        if policy.accepting and (enough_to_record or is_always_worse(suite, line, verdicts)):
            return Status.REGRESSED
        return Status.UNCONFIRMED
    return Status.FLAKY if has_new_problem else None


def blocks(policy: Policy, status: Status) -> bool:
    """Whether a case with this status fails its test."""
    if status is Status.REGRESSED:
        return policy.mode is Mode.CASES and not policy.accepting
    if status is Status.NEW_MISS:
        # With a mismatch every miss is new, and the ratchet says why once.
        return policy.mode is not Mode.SEALED and not policy.options.recording and not policy.mismatch
    return status is Status.ERROR


# Problems that are new, or gone


def new_problems(suite: AnySuite, verdict: Verdict, line: Line) -> frozenset[str]:
    """The problems that make this verdict worse than each one in the line."""
    new = _held_against(suite, verdict, line)
    for old in set(line.verdicts):
        new = frozenset(problem for problem in new if not suite.has_problem(old, problem))
    return new


def is_always_worse(suite: AnySuite, line: Line, verdicts: Sequence[Verdict]) -> bool:
    return all(new_problems(suite, verdict, line) for verdict in verdicts)


def _held_against(suite: AnySuite, verdict: Verdict, line: Line) -> frozenset[str]:
    """The problems of a verdict that can count against it."""
    if not verdict.problems:
        return frozenset()
    problems = suite.problems(verdict)
    model_never_answered = all(old.problems & _NOT_THE_MODEL for old in line.verdicts)
    if model_never_answered and not verdict.problems & _NOT_THE_MODEL:
        # Otherwise a model would be held to answers that it never gave.
        return problems & suite.harmful_checks
    return problems


def evidence_of_regression(suite: AnySuite, line: Line, now: Sequence[Verdict]) -> Evidence:
    """Whether a noisy router has some problem, or any at all, more often than the line has."""
    before = line.verdicts
    held = [_held_against(suite, verdict, line) for verdict in now]

    clean_before = sum(not old.problems for old in before)
    clean_now = sum(not problems for problems in held)
    strata = [Stratum(clean_before, len(before), clean_now, len(now))]
    for problem in frozenset().union(*held):
        free_before = sum(not suite.has_problem(old, problem) for old in before)
        free_now = sum(problem not in problems for problems in held)
        strata.append(Stratum(free_before, len(before), free_now, len(now)))
    return max(map(case_evidence, strata))


def was_relabelled(suite: AnySuite, line: Line, now: Sequence[Verdict]) -> bool:
    """Whether the same label was wrong and is now right, or the reverse. That shows an edit, with no old suite."""
    check = suite.label_check
    if check is None or any(check in map(check_of, one.wrong) for one in (*line.verdicts, *now)):
        return False  # the label alone did not decide it
    was_wrong = {old.label: check in old.failed for old in line.verdicts}
    return any(new.label in was_wrong and was_wrong[new.label] != (check in new.failed) for new in now)


def has_lost_a_problem(suite: AnySuite, line: Line, now: Sequence[Verdict]) -> bool:
    return len(now) >= len(line.verdicts) and has_a_rarer_problem(suite, line.verdicts, now)


def has_gained_a_problem(suite: AnySuite, line: Line, now: Sequence[Verdict]) -> bool:
    return has_a_rarer_problem(suite, now, line.verdicts)


def has_a_rarer_problem(suite: AnySuite, first: Sequence[Verdict], second: Sequence[Verdict]) -> bool:
    """Whether some problem is rarer in the second run than luck explains. An answer that is only tolerated has one."""
    if tuple(first) == tuple(second):
        return False

    def times(problem: str, verdicts: Sequence[Verdict]) -> int:
        if problem == "tolerated":
            return sum(verdict.tolerated for verdict in verdicts)
        return sum(suite.has_problem(verdict, problem) for verdict in verdicts)

    for problem in {"tolerated"}.union(*map(suite.problems, first)):
        before, after = times(problem, first), times(problem, second)
        if before == len(first) and after == 0:
            return True
        if before and fisher(Stratum(before, len(first), after, len(second))) <= ALPHA:
            return True
    return False


# A case with all its samples


class CaseResult(NamedTuple):
    id: str
    samples: Sequence[Observation]
    """One for each repeat. These alone are scored."""
    extra: Sequence[Observation]
    before: Line | None
    status: Status

    @property
    def verdicts(self) -> list[Verdict]:
        return [sample.verdict for sample in self.samples]

    @property
    def passes(self) -> list[Verdict]:
        """One from each pass over the suite. Other extra samples follow a failure, and would bias a test of it all."""
        return self.verdicts + [one.verdict for one in self.extra if one.sample.resampled]

    @property
    def own_verdicts(self) -> list[Verdict]:
        """Those that were taken for this case's own sake, which decide its status."""
        return self.verdicts + [one.verdict for one in self.extra if not one.sample.resampled]

    @property
    def worst(self) -> Observation:
        """The sample to show: an error, else the one with the most problems that the baseline does not know."""
        if len(self.samples) == 1 and not self.extra:
            return self.samples[0]
        known = self.before.problems if self.before else frozenset()

        def badness(sample: Observation) -> tuple[bool, int, int]:
            return sample.verdict.errored, len(sample.verdict.problems - known), len(sample.verdict.problems)

        return max([*self.samples, *self.extra], key=badness)


def case_result(policy: Policy, observations: Sequence[Observation], known: Status | None = None) -> CaseResult:
    """`known` is the status, if the case's own test has decided it by the same baseline."""
    case_id = observations[0].case
    samples = [one for one in observations if not one.extra]
    extra = [one for one in observations if one.extra]
    line = policy.line(case_id)
    if known is None:
        own = [one.verdict for one in extra if not one.sample.resampled or one.verdict.errored]
        known = status(policy, line, [one.verdict for one in samples], own)
    if extra:
        samples[0] = _with_requests_of(extra, samples[0])
    return CaseResult(case_id, samples, extra, line, known)


def _with_requests_of(extra: Sequence[Observation], first: Observation) -> Observation:
    """Metrics see no extra sample, yet its requests are paid for like any other. The first sample carries them."""
    counts = [one.sample.requests for one in extra if one.sample.requests]
    if not counts:
        return first
    total = Requests.total([first.sample.requests or Requests(), *counts])
    return first._replace(sample=first.sample._replace(requests=total))


def repeats_of(cases: Sequence[CaseResult]) -> int:
    return min((len(case.samples) for case in cases), default=1)


def having(cases: Sequence[CaseResult], status: Status) -> list[CaseResult]:
    return [case for case in cases if case.status is status]


def related_verdicts(suite: AnySuite, cases: Sequence[CaseResult]) -> Mapping[str, Sequence[Verdict]]:
    """Where a case finds the verdicts of its variants, and a variant those of its original."""
    if not suite.variants:
        return {}
    return {case.id: case.verdicts for case in cases}


def results_of(
    policy: Policy, cases: Sequence[CaseResult], related: Mapping[str, Sequence[Verdict]] | None = None
) -> Results:
    """The cases as a metric reads them."""
    written = [policy.suite.cases[case.id] for case in cases]
    verdicts = [case.verdicts for case in cases]
    return Results(policy.router, written, verdicts, [case.samples for case in cases], related or {})
