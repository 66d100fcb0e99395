"""A run as it was observed, and one router's part of it beside its baseline."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.checks import GateResult, HeldoutResult, Verdict
from ..core.metrics import Results
from ..core.observations import Observation
from ..core.suite import AnySuite
from .baseline import Baseline
from .policy import Policy
from .review import Review, is_complete, review
from .status import CaseResult, Status, case_result, related_verdicts, repeats_of, results_of


@dataclass
class ObservedRouter:
    settings: Mapping[str, Any] | None = None
    """None if the router never came to exist, or a stored run does not say."""
    skipped: str | None = None
    observations: dict[str, list[Observation]] = field(default_factory=dict)
    """By case id."""
    statuses: dict[str, Status] = field(default_factory=dict)
    """By case id, the status that the case's own test decided. Stored observations have none."""
    used_responses: list[Any] = field(default_factory=list)
    """The lines of its recording that an update has used."""


@dataclass
class ObservedSuite:
    suite: AnySuite
    routers: dict[str, ObservedRouter] = field(default_factory=dict)
    collected: Sequence[str] | None = None
    """The routers that pytest made of the suite's fixtures, whether or not they were selected."""
    heldout: HeldoutResult | None = None
    """None if the held-out check did not run."""

    def router(self, name: str) -> ObservedRouter:
        if name not in self.routers:
            self.routers[name] = ObservedRouter()
        return self.routers[name]


@dataclass(frozen=True)
class Selection:
    """What a run was meant to cover. By this, what did not run can be told from what was never asked for."""

    paths: Sequence[Path] = ()
    left_out: Mapping[Path, Collection[str]] = field(default_factory=dict)
    """For each suite that was collected, the routers and fixtures that -m left out as a whole."""
    not_loaded: Sequence[Path] = ()
    groups: Sequence[str] = ()
    """The pytest-split groups that ran, each as I/N."""
    sealed: bool = False
    """Whether sealed suites were to run."""


@dataclass
class ScoredRun:
    policy: Policy
    cases: Sequence[CaseResult]
    """Those that ran, in the suite's order."""
    skipped: str | None = None
    """Why some or all of the others did not."""
    gates: list[GateResult] = field(default_factory=list)
    warnings: Sequence[str] = ()
    next_baseline: Baseline | None = None
    recorded: bool = False
    """Whether `next_baseline` was stored."""
    write_error: str | None = None
    """Why it could not be."""

    @classmethod
    def of(cls, policy: Policy, observed: ObservedRouter) -> "ScoredRun":
        # A run that records has read its baseline again, since another may have changed it.
        decided = {} if policy.options.recording else observed.statuses
        cases = []
        for case_id in policy.suite.cases:
            if case_id in observed.observations:
                cases.append(case_result(policy, observed.observations[case_id], decided.get(case_id)))
        return cls(policy, cases, observed.skipped)

    @property
    def suite(self) -> AnySuite:
        return self.policy.suite

    @property
    def router(self) -> str:
        return self.policy.router

    @property
    def complete(self) -> bool:
        return is_complete(self.policy, self.cases)

    @cached_property
    def repeats(self) -> int:
        return repeats_of(self.cases)

    @cached_property
    def review(self) -> Review:
        return review(self.policy, self.cases)

    @cached_property
    def written(self) -> Sequence[CaseResult]:
        """Without the variants, which count in no score."""
        return [case for case in self.cases if case.id in self.suite.written]

    @cached_property
    def related(self) -> Mapping[str, Sequence[Verdict]]:
        return related_verdicts(self.suite, self.cases)

    @cached_property
    def results(self) -> Results:
        return self.results_of(self.written)

    def results_of(self, cases: Sequence[CaseResult]) -> Results:
        return results_of(self.policy, cases, self.related)

    def results_on(self, ids: Collection[str]) -> Results:
        if len(ids) == len(self.suite.cases) and not self.suite.variants:
            return self.results
        return self.results_of([case for case in self.cases if case.id in ids])
