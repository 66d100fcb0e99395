"""From what a suite's run observed, and its baselines, to its score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from ..core.checks import GateResult, HeldoutResult
from ..core.english import counted
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from .baseline import Baseline
from .gates import judge_gates
from .options import Options
from .policy import Policy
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
    heldout = observed.heldout
    for run in runs:
        judge_gates(run, runs)
        own = _heldout_of(run)
        if own:
            run.gates.append(_heldout_test(run, own))
            heldout = heldout.joined(own) if heldout else own
        run.next_baseline = next_baseline(run)

    if observed.collected is not None:
        gone = [router for router in baselines if router not in observed.collected]
    else:
        gone = [router for router in baselines if fixture_of(router) not in suite.routers]
    return SuiteScore(suite, runs, heldout, [Orphan(router) for router in gone if runs])


def _heldout_of(run: ScoredRun) -> HeldoutResult | None:
    """By what the router itself told of its training data."""
    results = [one for case in run.side.samples.values() for one in case[0].sample.heldout]
    return reduce(HeldoutResult.joined, results) if results else None


def _heldout_test(run: ScoredRun, heldout: HeldoutResult) -> GateResult:
    summary = f"{counted(len(heldout.leaks), 'case')} leaked from what the router learned"
    if not heldout.fails:
        return GateResult("heldout", run.router, "", "passed", summary)
    ids = [leak.case for leak in heldout.leaks]
    needs = [(run.router, case_id) for case_id in ids]
    return GateResult("heldout", run.router, "", "failed", summary, heldout.lines(), needs=needs, cases=ids)
