"""The sampling plan: the samples that a router's ratchet needs beyond the ordinary ones, and no more."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ..core.checks import Verdict
from ..core.observations import Observation
from .baseline import Line
from .noise import IN_DOUBT, MOST_PASSES, SAMPLES_IF_CHANGED, SUITE_ALPHA
from .policy import Mode, Policy
from .status import CaseResult, Status, blocks, case_result, status
from .trends import counted_by, counts_to_test, trend

TakeMany = Callable[[Mapping[str, int]], Iterable[Observation]]
"""It takes an extra sample of each of some cases, given the number of each sample by the id of its case."""


class SamplingPlan:
    """For one router, in one process. An xdist worker or a shard decides by the cases that it has run."""

    def __init__(self) -> None:
        self._failing: set[str] = set()
        """With any case here, the run is sure to fail, and no other needs a proof."""
        self._noisy_cases: dict[str, CaseResult] = {}

    # In a case's own test

    def complete(self, policy: Policy, observed: list[Observation], take: Callable[[int], Observation]) -> None:
        """Add extra samples to a case's ordinary ones. `take` is given the number of each."""
        case_id = observed[0].case
        self._failing.discard(case_id)  # pytest-rerunfailures may run it again
        if policy.mode is Mode.SEALED:
            return
        verdicts = [one.verdict for one in observed]
        extra: list[Verdict] = []
        while self._needs_sample(policy, case_id, verdicts, extra):
            observed.append(take(len(observed)))
            extra.append(observed[-1].verdict)

    def _needs_sample(self, policy: Policy, case_id: str, verdicts: list[Verdict], extra: list[Verdict]) -> bool:
        line, every = policy.line(case_id), [*verdicts, *extra]
        has_problem = any(verdict.problems for verdict in every)
        if has_problem and line and policy.mode is Mode.CASES:
            so_far = status(policy, policy.line(case_id), verdicts, extra)
            if so_far in (Status.UNCONFIRMED, Status.REGRESSED):
                if policy.accepting:
                    return len(every) < policy.samples_to_record(line, every)
                if so_far is Status.REGRESSED:
                    return False
                return not self._failing or _may_have_broken(line, every)

        # A line that may be written gets as many samples as it takes.
        if not policy.options.recording or any(verdict.errored for verdict in every):
            return False
        if policy.noise or (policy.noisy and line is None):
            return len(every) < policy.samples_to_record(line, every)
        return False

    def judge(self, policy: Policy, observed: Sequence[Observation]) -> CaseResult:
        case = case_result(policy, observed)
        if blocks(policy, case.status):
            self._failing.add(case.id)
        elif policy.noisy and case.before:
            self._noisy_cases[case.id] = case
        return case

    # In the router's last test

    def finish(self, policy: Policy, take: TakeMany) -> list[Observation]:
        """Further samples of cases that have been judged."""
        cases, self._noisy_cases = self._noisy_cases, {}
        further: list[Observation] = []
        # The whole suite again, while the test over all its cases is in doubt.
        while cases and not self._failing and _is_in_doubt(policy, list(cases.values())):
            further += self._once_more(cases, list(cases.values()), take, resampled=True)
        # A person has to decide on a run that a regression fails, and should know what it gains, too.
        while self._failing and not any(one.verdict.errored for one in further):
            mended = [case for case in cases.values() if _may_be_mended(case)]
            if not mended:
                break
            further += self._once_more(cases, mended, take, resampled=False)
        return further

    def _once_more(
        self, cases: dict[str, CaseResult], chosen: Sequence[CaseResult], take: TakeMany, *, resampled: bool
    ) -> list[Observation]:
        taken = []
        for observation in take({case.id: len(case.samples) + len(case.extra) for case in chosen}):
            taken.append(observation._replace(sample=observation.sample._replace(resampled=resampled)))
            case = cases[observation.case]
            cases[case.id] = case._replace(extra=[*case.extra, taken[-1]])
            if observation.verdict.errored:
                self._failing.add(case.id)
                break
        return taken


def _may_have_broken(line: Line, verdicts: Sequence[Verdict]) -> bool:
    """Whether a case is worth a few samples, though the run does not need its proof."""
    if len(verdicts) >= SAMPLES_IF_CHANGED or not all(verdict.problems for verdict in verdicts):
        return False
    failures_before = sum(old.problems >= verdicts[0].problems for old in line.verdicts)
    return 2 * failures_before < len(line.verdicts)


def _may_be_mended(case: CaseResult) -> bool:
    """It never passed, and now it has never failed, but in fewer samples."""
    if case.before is None or any(verdict.failed for verdict in case.own_verdicts):
        return False
    too_few = len(case.own_verdicts) < min(len(case.before.verdicts), SAMPLES_IF_CHANGED)
    return too_few and all(old.failed for old in case.before.verdicts)


def _is_in_doubt(policy: Policy, cases: Sequence[CaseResult]) -> bool:
    """Whether another pass over these cases may well prove a decline, of the ratchet's counts or a gate's."""
    suite = policy.suite
    passes = min(len(case.passes) for case in cases)
    if passes >= MOST_PASSES or policy.accepting:
        return False

    tests = [(metric, counted_by(suite, metric, cases)) for metric in counts_to_test(policy)]
    for gate in policy.ratcheted_gates:
        metric = suite.metrics[gate.metric]
        if metric.holds:
            tests.append((metric, [case for case in cases if gate.covers(suite.cases[case.id])]))

    found = [trend(suite, metric, some, SUITE_ALPHA / len(tests), policy.drift) for metric, some in tests]
    if any(one.worse for one in found):
        return False
    return any(one.p_worse <= IN_DOUBT / passes / len(tests) for one in found)
