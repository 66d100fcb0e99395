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

    def repeats(self, samples: Sequence[Observation] = ()) -> int:
        """The samples that it takes to record a case whose answers agree."""
        noise = self.start.now.noise
        if noise is None:
            return self.start.before.repeats
        return noise.repeats or rule_for(len(self.suite.cases)).repeats

    def samples_to_record(self, samples: Sequence[Observation], before: Verdicts) -> int:
        """A flaky case needs more than the others."""
        is_flaky = len(set(before)) > 1 or len({one.verdict for one in samples}) > 1
        if is_flaky and self.start.now.noise:
            return max(self.repeats(samples), 2 * rule_for(len(self.suite.cases)).repeats)
        return self.repeats(samples)
