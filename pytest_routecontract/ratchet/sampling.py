"""How many samples a router's ratchet needs beyond the ordinary ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ..core.observations import Observation
from .noise import IN_DOUBT, MOST_PASSES, SUITE_ALPHA, Evidence
from .policy import Policy, recorded_samples
from .side import Side
from .status import evidence_of_decline
from .trends import trend, trends

Samples = Mapping[str, Sequence[Observation]]
TakeMany = Callable[[Sequence[tuple[str, int]]], Iterable[Observation]]
"""It takes an extra sample of each of some cases, given the id of the case and the number of the sample."""


def samples_wanted(policy: Policy, samples: Sequence[Observation]) -> int:
    """How many a case should have, as far as these tell.

    A replayed case takes all that were recorded, so that an unchanged run gives the very same figures.
    """
    start, taken, recorded = policy.start, len(samples), recorded_samples(samples)
    before, now = start.before.verdicts.get(samples[0].case, ()), tuple(one.verdict for one in samples)
    if any(verdict.errored for verdict in now):
        return taken

    wanted = max(taken, recorded)
    if policy.options.recording:
        wanted = max(wanted, policy.samples_to_record(samples, before))
    if wanted > taken or (recorded and (policy.options.replay == "only" or not policy.options.recording)):
        return wanted
    if now == before or not (before and policy.is_by_case and start.is_noisy(before, now, samples)):
        return taken

    may_be_mended = taken < len(before) and all(old.failed for old in before) and not any(new.failed for new in now)
    is_open = evidence_of_decline(policy.suite, before, now, noisy=True) is Evidence.UNDECIDED
    return taken + 1 if is_open or may_be_mended else taken


def further_passes(policy: Policy, samples: Samples, take: TakeMany) -> list[Observation]:
    """Sample these cases again, while the test over all of them is in doubt.

    An xdist worker or a shard decides by the cases that it has run.
    """
    cases = {case_id: list(case) for case_id, case in samples.items()}
    further: list[Observation] = []
    passes = min((sum(not one.extra for one in case) for case in samples.values()), default=MOST_PASSES)
    while passes < MOST_PASSES and _is_in_doubt(policy, cases, passes):
        passes += 1
        for observation in take([(case_id, len(case)) for case_id, case in cases.items()]):
            further.append(observation._replace(sample=observation.sample._replace(resampled=True)))
            cases[observation.case].append(further[-1])
            if observation.verdict.errored:
                return further
    return further


def _is_in_doubt(policy: Policy, samples: Samples, passes: int) -> bool:
    """Whether another pass may well prove a decline, of the ratchet's counts or a gate's."""
    before, now = policy.start.before, Side.of_run(policy.suite, policy.router, samples)
    found = trends(before, now, list(samples), noisy=True)
    for gate in now.ratcheted_gates:
        metric = policy.suite.metrics[gate.metric]
        if metric.holds:
            covered = [case_id for case_id in samples if gate.covers(policy.suite.cases[case_id])]
            found.append(trend(metric, before, now, covered, SUITE_ALPHA))
    if any(one.worse for one in found):
        return False
    return any(one.p_worse <= IN_DOUBT / passes / len(found) for one in found)
