"""What a run's options mean for a case's test and for the samples that it takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..core.checks import Verdicts
from ..core.observations import Observation
from ..core.suite import AnySuite
from .baseline import Baseline
from .compare import Comparison, compare
from .noise import rule_for
from .options import Options
from .side import Side
from .status import Status


@dataclass(frozen=True)
class Policy:
    """For one router on one suite."""

    suite: AnySuite
    router: str
    stored: Baseline | None = None
    options: Options = field(default_factory=Options)

    @cached_property
    def start(self) -> Comparison:
        """The baseline beside a run that has no answer yet."""
        return compare(self.stored or Baseline(self.suite), Side(self.suite, self.router))

    @property
    def accepting(self) -> bool:
        return self.options.accept is not None

    @property
    def is_by_case(self) -> bool:
        """Otherwise cases may trade places, while the totals get no worse."""
        return self.suite.spec.ratchet == "cases" and not self.suite.spec.sealed

    def blocks(self, status: Status) -> bool:
        """Whether a case with this status fails its test."""
        if status is Status.WORSE:
            return self.is_by_case and not self.accepting
        if status is Status.NEW_MISS:
            return not self.options.recording and not self.suite.spec.sealed
        return status is Status.ERROR

    def repeats(self, *, varies: bool) -> int:
        """The samples that it takes to record a case whose answers agree."""
        noise = self.start.now.noise
        if noise or (varies and not self.start.now.is_steady):
            return (noise and noise.repeats) or rule_for(len(self.suite.cases)).repeats
        return self._repeats_of_every_entry

    @cached_property
    def _repeats_of_every_entry(self) -> int:
        """A baseline that was recorded with --route-repeats stays so."""
        if self.start.now.is_steady:
            return 1
        return min(map(len, self.start.before.verdicts.values()), default=self.start.before.repeats)

    def samples_to_record(self, samples: Sequence[Observation], before: Verdicts) -> int:
        """A flaky case needs more than the others. An entry that its recording bears out needs no new request."""
        now = self.start.now
        varies = now.varies(one.sample for one in samples)
        stored = len(before) or (self.start.before.seal.repeats if self.start.before.seal else 0)
        if 0 < stored <= recorded_samples(samples) and not (now.noise and now.noise.repeats):
            return stored
        is_flaky = len(set(before)) > 1 or len({one.verdict for one in samples}) > 1
        fewest = 2 * rule_for(len(self.suite.cases)).repeats if is_flaky and varies else 1
        return max(self.repeats(varies=varies), fewest)


def recorded_samples(samples: Sequence[Observation]) -> int:
    """How many the recording has of a case that was replayed from it. Else 0."""
    requests = samples[0].sample.requests if samples else None
    return requests.recorded_samples if requests else 0
