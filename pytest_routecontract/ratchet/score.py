"""From what a suite's run observed, and its baselines, to its score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.checks import HeldoutResult
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from .baseline import Baseline
from .gates import judge_gates
from .policy import Options, Policy
from .run import ObservedSuite, ScoredRun
from .update import next_baseline


class Orphan(NamedTuple):
    """A baseline whose router is gone."""

    router: str
    removed: bool = False
    error: str | None = None
    """Why it could not be removed."""


@dataclass
class SuiteScore:
    suite: AnySuite
    runs: Sequence[ScoredRun]
    """One for each router that was selected, skipped ones too."""
    heldout: HeldoutResult | None
    orphans: list[Orphan]


def score_suite(observed: ObservedSuite, baselines: Mapping[str, Baseline | None], options: Options) -> SuiteScore:
    """`baselines` has every one that is stored for the suite, by router."""
    suite = observed.suite
    names = sorted(observed.routers, key=lambda name: (suite.routers.index(fixture_of(name)), name))
    runs = [ScoredRun.of(Policy(suite, name, baselines.get(name), options), observed.routers[name]) for name in names]
    for run in runs:
        judge_gates(run, runs)
        run.next_baseline = next_baseline(run)

    if observed.collected is not None:
        gone = [router for router in baselines if router not in observed.collected]
    else:
        gone = [router for router in baselines if fixture_of(router) not in suite.routers]
    return SuiteScore(suite, runs, observed.heldout, [Orphan(router) for router in gone if runs])
