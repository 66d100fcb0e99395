"""A run as it was observed, and one router's part of it beside its baseline."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.checks import GateResult, HeldoutResult, Term
from ..core.observations import Observation
from ..core.suite import AnySuite
from .baseline import Baseline
from .compare import Comparison
from .figures import measured
from .policy import Policy
from .reasons import BASELINE
from .review import Cause, review
from .side import Side
from .trends import seal_of


@dataclass
class ObservedRouter:
    settings: Mapping[str, Any] | None = None
    """None if the router never came to exist, or a stored run does not say."""
    skipped: str | None = None
    observations: dict[str, list[Observation]] = field(default_factory=dict)
    """By case id."""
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
    baselines: Mapping[str, Baseline | None] = field(default_factory=dict)
    """By router, those that this process has read already."""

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


def side_of(suite: AnySuite, name: str, router: ObservedRouter) -> Side:
    """With all that a baseline would keep of it."""
    side = Side.of_run(suite, name, router.observations)
    listed = Side(suite).labels
    return replace(
        side,
        settings=router.settings,
        figures=measured(side),
        seal=seal_of(side) if suite.spec.sealed else None,
        tools=tuple(label for label in side.labels if label not in listed),
    )


@dataclass
class ScoredRun:
    """One router's part of a run, beside its baseline."""

    policy: Policy
    comparison: Comparison
    skipped: str | None = None
    """Why some or all of its cases did not run."""
    gates: list[GateResult] = field(default_factory=list)
    warnings: Sequence[str] = ()
    next_baseline: Baseline | None = None
    recorded: bool = False
    """Whether `next_baseline` was stored."""
    write_error: str | None = None
    """Why it could not be."""

    @classmethod
    def of(cls, policy: Policy, observed: ObservedRouter) -> "ScoredRun":
        options = policy.options
        comparison = replace(
            policy.start,
            now=side_of(policy.suite, policy.router, observed),
            reasons={BASELINE: options.accept} if options.accept else {},
        )
        return cls(policy, comparison, observed.skipped)

    @property
    def suite(self) -> AnySuite:
        return self.policy.suite

    @property
    def router(self) -> str:
        return self.policy.router

    @property
    def side(self) -> Side:
        return self.comparison.now

    @cached_property
    def violations(self) -> Mapping[Cause, Sequence[Term]]:
        return review(self.policy, self.comparison)
