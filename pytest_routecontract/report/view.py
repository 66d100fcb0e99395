"""A scored run as every report reads it. A sealed suite's cases are taken out here, so no report can leak one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.cases import Facet
from ..core.checks import GateResult, HeldoutResult, Leak, Verdict
from ..core.errors import Place
from ..core.metrics import Measure, Metric, Results, measure_all
from ..core.observations import Observation
from ..core.spec import Match
from ..core.suite import AnySuite
from ..ratchet.account import Account, Direction, account_of, account_since_base
from ..ratchet.baseline import Line
from ..ratchet.comparison import Comparison, comparisons
from ..ratchet.policy import Policy
from ..ratchet.review import has_no_requests
from ..ratchet.run import ScoredRun, Selection
from ..ratchet.score import SuiteScore
from ..ratchet.slices import labels_to_guard
from ..ratchet.status import CaseResult, Status, blocks, having, related_verdicts, results_of, was_relabelled
from .cost import Cost, Stage, cost, stages
from .ratchet import result_of_orphan, results_of_run

if TYPE_CHECKING:
    from ..base.changes import BaseComparison, BaselineChange, CaseChange


class CaseRef(NamedTuple):
    """One of the cases that a figure or a sentence counts."""

    suite: Path
    router: str
    """Empty if it is about the case alone, as a leak is."""
    id: str


def count_cases(cases: Iterable[CaseRef]) -> int:
    """Each once, however many routers it is named for. That is the number of its rows on the page."""
    return len({(case.suite, case.id) for case in cases})


@dataclass(frozen=True)
class AccountView:
    """The account of one router on one suite. The router need not have run, if its baseline has changed."""

    title: str
    suite: AnySuite
    router: str
    account: Account
    since_base: bool = False
    """Otherwise it is beside the router's own baseline."""
    blocks: bool = True
    """Whether a worse case with no reason fails the run."""
    reason: str | None = None
    """That of --route-accept, once it is stored."""
    samples: Mapping[str, Sequence[Observation]] = field(default_factory=dict)
    """By id, what this run saw of the cases that moved."""
    errors: Sequence[str] = ()
    labels_added: Sequence[str] = ()
    labels_removed: Sequence[str] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    new_and_unguarded: Sequence[str] = ()
    """The labels and tools that are new, and that no passing case expects."""

    def refs(self, ids: Iterable[str]) -> list[CaseRef]:
        return [CaseRef(self.suite.path, self.router, case_id) for case_id in ids]

    @property
    def has_changes(self) -> bool:
        labels = self.labels_added or self.labels_removed or self.renamed or self.new_and_unguarded
        return self.account.has_changes or bool(labels)

    @property
    def needs_review(self) -> bool:
        account = self.account
        has_lost = account.having(Direction.WORSE) or account.having(Direction.TOLERATED) or account.figures
        return bool(has_lost or account.new_and_harmful or self.new_and_unguarded)

    @property
    def is_a_plain_gain(self) -> bool:
        """Some cases are better, and nothing else has changed."""
        others = self.needs_review or self.account.settings or self.labels_added or self.labels_removed
        return bool(self.account.cases) and not others


@dataclass(frozen=True)
class RouterView:
    name: str
    suite: AnySuite
    skipped: str | None
    settings: Mapping[str, Any] | None
    ran: int
    complete: bool
    repeats: int
    contended: bool
    counts: Counter[Status]
    blocking: Collection[Status]
    """The statuses that fail a case's test."""
    metrics: Mapping[str, Measure]
    without_leaks: Mapping[str, Measure] | None
    latencies: Sequence[float]
    warnings: Sequence[str]
    warnings_about_cases: Collection[str]
    has_no_requests: bool
    """It is listed under `replay`, and no request of its was seen."""
    stages: Mapping[str, Stage]
    cost: Cost | None
    gates: Sequence[GateResult]
    """The ratchet's result comes first."""
    had_baseline: bool
    recording: bool
    recorded: bool
    reason: str | None
    """That of --route-accept."""
    account: AccountView | None
    """None if there is no baseline to compare with."""
    unguarded: Sequence[str]
    """The labels and tools that no passing case expects. Only a whole run can tell."""
    unguarded_count: int
    """A sealed suite gives only this."""
    cases: Sequence[CaseResult]
    edited: Sequence[str]
    """The cases that do better than their lines because they were edited. None of them has the status IMPROVED."""
    lost: Mapping[str, Line]
    """By id, the baseline's lines whose cases have left the suite."""
    since_base: Mapping[str, CaseChange]
    """By id, the cases that --route-base found changed."""

    def refs(self, ids: Iterable[str]) -> list[CaseRef]:
        return [CaseRef(self.suite.path, self.name, case_id) for case_id in ids]

    def having(self, status: Status) -> list[CaseResult]:
        return having(self.cases, status)

    def refs_of(self, status: Status) -> list[CaseRef]:
        return self.refs(case.id for case in self.having(status))

    @property
    def precision(self) -> Mapping[str, Measure]:
        metric = self.suite.metrics.get("precision")
        return metric.by_label(self.results_on(self.written)) if metric and metric.by_label else {}

    @property
    def written(self) -> list[CaseResult]:
        """Without the variants, which count in no score."""
        return [case for case in self.cases if case.id in self.suite.written]

    @cached_property
    def _related(self) -> Mapping[str, Sequence[Verdict]]:
        return related_verdicts(self.suite, self.cases)

    def results_on(self, cases: Sequence[CaseResult]) -> Results:
        return results_of(Policy(self.suite, self.name), cases, self._related)

    def slices(self, facet: Facet) -> dict[str, Results]:
        cases = self.cases if facet == "variant" else self.written
        groups = defaultdict(list)
        for case in cases:
            for value in self.suite.cases[case.id].values_of(facet):
                groups[value].append(case)
        return {value: self.results_on(groups[value]) for value in sorted(groups)}

    def headline_by(self, facet: Facet) -> dict[str, Measure]:
        measures = {}
        for value, results in self.slices(facet).items():
            measure = self.suite.headline.compute(results)
            if measure:
                measures[value] = measure
        return measures

    @cached_property
    def confusions(self) -> list[tuple[str, str, int]]:
        """Expected label, answered label and the number of cases, commonest first."""
        suite = self.suite
        pairs: Counter[tuple[str, str]] = Counter()
        for case in self.written:
            wrong_labels = {verdict.label for verdict in case.verdicts if suite.label_check in verdict.failed}
            for label in wrong_labels:
                pairs[str(suite.expected_label(suite.cases[case.id])), str(label)] += 1
        rows = [(expected, answered, count) for (expected, answered), count in pairs.items()]
        return sorted(rows, key=lambda row: (-row[2], row))


@dataclass(frozen=True)
class SuiteView:
    title: str
    """Its name, or its path if another suite has that name."""
    suite: AnySuite
    size: int
    variants: int
    """How many there are, beside the `size` cases as written."""
    drafts: int
    """The rows that wait for a person, and are no cases yet."""
    sealed: bool
    metrics: Sequence[Metric]
    routers: Sequence[RouterView]
    """Each one that was selected, skipped ones too."""
    orphans: Sequence[GateResult]
    heldout: HeldoutResult | None
    leaked: Counter[Match]
    comparisons: Sequence[Comparison]

    @property
    def headline(self) -> Metric:
        return next(metric for metric in self.metrics if metric.name == self.suite.headline_name)

    @property
    def answered(self) -> list[RouterView]:
        return [router for router in self.routers if router.ran]

    @property
    def accounts(self) -> list[AccountView]:
        """Those that have a change to tell."""
        return [router.account for router in self.routers if router.account and router.account.has_changes]

    @property
    def gates(self) -> list[GateResult]:
        return [*(gate for router in self.routers for gate in router.gates), *self.orphans]

    @property
    def leaks(self) -> Sequence[Leak]:
        return self.heldout.leaks if self.heldout else ()

    @property
    def leak_refs(self) -> list[CaseRef]:
        return [CaseRef(self.suite.path, "", leak.case) for leak in self.leaks]

    @property
    def fails(self) -> bool:
        if self.heldout and self.heldout.fails:
            return True
        return any(gate.status == "failed" for gate in self.gates)


@dataclass(frozen=True)
class View:
    suites: Sequence[SuiteView]
    problems: Sequence[str] = ()
    selection: Selection = field(default_factory=Selection)
    base: BaseComparison | None = None
    """What --route-base found."""
    accounts_of_absent: Sequence[AccountView] = ()
    """Of the routers that did not run, by their baselines alone."""

    @property
    def holds(self) -> bool:
        if self.problems or (self.base and not self.base.holds):
            return False
        return not any(suite.fails for suite in self.suites)

    @property
    def accounts(self) -> list[AccountView]:
        """Each one that has a change to tell, the worst first."""

        def badness(view: AccountView) -> tuple[int, int, bool]:
            return len(view.account.harmful), len(view.account.having(Direction.WORSE)), view.needs_review

        every = [*(account for suite in self.suites for account in suite.accounts), *self.accounts_of_absent]
        return sorted(every, key=badness, reverse=True)


def view_of(
    scores: Sequence[SuiteScore], problems: Sequence[str], selection: Selection, base: BaseComparison | None
) -> View:
    changes = {change.path: change for change in base.baselines} if base else {}
    names = Counter(score.suite.name for score in scores)
    suites = []
    for score in scores:
        title = score.suite.name if names[score.suite.name] == 1 else str(Place(score.suite.path))
        view = _suite_view(score, title, changes)
        suites.append(_without_cases(view) if view.sealed else view)
    if base is None:
        return View(suites, problems, selection)

    ran = {_baseline_path(run) for score in scores for run in score.runs if run.cases}
    absent = []
    for change in base.baselines:
        account = None if change.path in ran else _account_since_base(change, None, f"{change.suite} {change.router}")
        if account and account.has_changes:
            absent.append(_account_without_cases(account) if change.sealed else account)
    baselines = [_change_without_cases(change) if change.sealed else change for change in base.baselines]
    return View(suites, problems, selection, replace(base, baselines=baselines), absent)


def _baseline_path(run: ScoredRun) -> Path:
    return run.suite.baseline_path(run.router).resolve()


def _suite_view(score: SuiteScore, title: str, changes: Mapping[Path, BaselineChange]) -> SuiteView:
    suite, heldout = score.suite, score.heldout
    leaks = heldout.leaks if heldout else ()
    leaked = {leak.case for leak in leaks}
    return SuiteView(
        title=title,
        suite=suite,
        size=len(suite.written),
        variants=len(suite.cases) - len(suite.written),
        drafts=len(suite.drafts),
        sealed=suite.spec.sealed,
        metrics=list(suite.metrics.values()),
        routers=[_router_view(run, title, leaked, changes.get(_baseline_path(run))) for run in score.runs],
        orphans=[result_of_orphan(score, orphan) for orphan in score.orphans],
        heldout=heldout,
        leaked=Counter(leak.level for leak in leaks),
        comparisons=comparisons(score.runs),
    )


def _router_view(run: ScoredRun, suite_title: str, leaked: Set[str], change: BaselineChange | None) -> RouterView:
    suite, policy, metrics = run.suite, run.policy, run.suite.metrics.values()
    since_base = {case.id: case for case in change.cases} if change else {}
    edited = _edited(run, change)
    cases = [_as_no_gain(case) if case.id in edited else case for case in run.cases]
    samples = (one.sample for case in cases for one in (*case.samples, *case.extra))
    labels = labels_to_guard(suite, run.results) if run.complete and not having(cases, Status.ERROR) else {}
    unguarded = [label for label, measure in labels.items() if measure.hits]
    return RouterView(
        name=run.router,
        suite=suite,
        skipped=run.skipped,
        settings=policy.settings,
        ran=len(cases),
        complete=run.complete,
        repeats=run.repeats,
        contended=run.results.contended,
        counts=Counter(case.status for case in cases),
        blocking=[status for status in Status if blocks(policy, status)],
        metrics=measure_all(metrics, run.results),
        without_leaks=measure_all(metrics, run.results_on(suite.written.keys() - leaked)) if leaked else None,
        latencies=run.results.latencies,
        warnings=sorted({warning for sample in samples for warning in sample.warnings}),
        warnings_about_cases=run.warnings,
        has_no_requests=has_no_requests(policy, run.cases),
        stages=stages(run),
        cost=cost(run),
        gates=results_of_run(run),
        had_baseline=policy.stored is not None,
        recording=policy.options.recording,
        recorded=run.recorded,
        reason=policy.options.accept,
        account=_account_view(run, f"{suite_title} {run.router}", edited, change, unguarded),
        unguarded=unguarded,
        unguarded_count=len(unguarded),
        cases=cases,
        edited=list(edited),
        lost=policy.lost_cases,
        since_base=since_base,
    )


def _edited(run: ScoredRun, change: BaselineChange | None) -> dict[str, None]:
    known = change.edited_ids if change else set()
    edited: dict[str, None] = {}
    for case in having(run.cases, Status.IMPROVED):
        if case.id in known or (case.before and was_relabelled(run.suite, case.before, case.verdicts)):
            edited[case.id] = None
    return edited


def _as_no_gain(case: CaseResult) -> CaseResult:
    missed = any(verdict.failed for verdict in case.verdicts)
    return case._replace(status=Status.KNOWN_MISS if missed else Status.PASSED)


# The account of a change


def _account_view(
    run: ScoredRun, title: str, edited: Collection[str], change: BaselineChange | None, unguarded: Sequence[str]
) -> AccountView | None:
    """Beside the base branch if that has this router's baseline, and otherwise beside its own."""
    if not run.cases:
        return None
    view = _account_since_base(change, run, title) if change else None
    if view is None:
        account = account_of(run, edited)
        if account is None:
            return None
        new_labels = _labels_of_new_cases(run) if unguarded else set()
        view = AccountView(title, run.suite, run.router, account)
    else:
        new_labels = set(view.labels_added)
    new_labels.update(view.account.tools_added)

    moved = {case.id for case in view.account.cases}
    return replace(
        view,
        blocks=blocks(run.policy, Status.REGRESSED),
        reason=run.policy.options.accept if run.recorded else None,
        samples={case.id: [*case.samples, *case.extra] for case in run.cases if case.id in moved},
        errors=[case.id for case in having(run.cases, Status.ERROR)],
        labels_added=sorted({*view.labels_added, *view.account.tools_added} - {*view.renamed.values()}),
        labels_removed=sorted({*view.labels_removed, *view.account.tools_removed} - {*view.renamed}),
        new_and_unguarded=[label for label in unguarded if label in new_labels],
    )


def _account_since_base(change: BaselineChange, run: ScoredRun | None, title: str) -> AccountView | None:
    suite = run.suite if run else change.new_suite
    if suite is None or change.old_baseline is None or change.new_baseline is None:
        return None
    edited, reasons = change.edited_ids, change.reasons_for_worse
    account = account_since_base(suite, change.old_baseline, change.new_baseline, run, edited, reasons)
    if account is None:
        return None
    added, removed, renamed = change.labels
    view = AccountView(title, suite, change.router, account, since_base=True)
    return replace(view, labels_added=added, labels_removed=removed, renamed=renamed)


def _labels_of_new_cases(run: ScoredRun) -> set[str]:
    """Those that no case with a line in the baseline expects."""
    old: set[str] = set()
    new: set[str] = set()
    for case in run.written:
        labels = new if case.before is None else old
        labels.update(run.suite.cases[case.id].values_of("intent"))
    return new - old


# Sealed suites


def _without_cases(view: SuiteView) -> SuiteView:
    return replace(
        view,
        suite=_emptied(view.suite),
        routers=[_router_without_cases(router) for router in view.routers],
        orphans=[_gate_without_cases(gate) for gate in view.orphans],
        heldout=view.heldout and view.heldout._replace(leaks=()),
        comparisons=[comparison._replace(wins=((), ())) for comparison in view.comparisons],
    )


def _emptied(suite: AnySuite) -> AnySuite:
    return type(suite)(suite.path, suite.spec, cases={})


def _router_without_cases(view: RouterView) -> RouterView:
    return replace(
        view,
        suite=_emptied(view.suite),
        metrics=_measures_without_cases(view.metrics),
        without_leaks=view.without_leaks and _measures_without_cases(view.without_leaks),
        stages={name: stage.without_cases() for name, stage in view.stages.items()},
        gates=[_gate_without_cases(gate) for gate in view.gates],
        account=view.account and _account_without_cases(view.account),
        unguarded=(),
        warnings_about_cases=(),
        cases=(),
        edited=(),
        lost={},
        since_base={},
    )


def _change_without_cases(change: BaselineChange) -> BaselineChange:
    return replace(change, cases=(), old_baseline=None, new_baseline=None, old_suite=None, new_suite=None)


def _measures_without_cases(measures: Mapping[str, Measure]) -> dict[str, Measure]:
    return {name: measure._replace(cases=()) for name, measure in measures.items()}


def _gate_without_cases(gate: GateResult) -> GateResult:
    return gate._replace(summary=gate.without_cases or gate.summary, details=(), needs=(), failed_slices={}, cases=())


def _account_without_cases(view: AccountView) -> AccountView:
    account = replace(view.account, cases=(), new_and_harmful=(), metrics_before={})
    return AccountView(view.title, _emptied(view.suite), view.router, account, view.since_base, reason=view.reason)
