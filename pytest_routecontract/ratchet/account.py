"""The account of a change: how one router does now, beside its baseline or the base branch's.

It decides nothing. It is what a person reads before they accept a change, so it also has what does not block.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from statistics import fmean
from typing import Any, NamedTuple

from ..core.cases import split_variant_id
from ..core.checks import Verdict
from ..core.metrics import Measure, Metric, Results, measure_all
from ..core.suite import AnySuite
from .baseline import Baseline, Line
from .comparison import differing_settings
from .figures import is_worse, measured, move_of, ratcheted_figures
from .noise import SAMPLES_IF_CHANGED
from .policy import Policy
from .run import ScoredRun
from .slices import labels_to_guard
from .statistics import SIGNIFICANT, paired_test
from .status import Status, having, is_always_worse, new_problems, status
from .update import unlisted_tools

Verdicts = Mapping[str, Sequence[Verdict]]
"""By case id, a verdict for each sample."""


class Direction(Enum):
    WORSE = "worse"
    TOLERATED = "tolerated"
    """Its answer was right, and is now only tolerated."""
    BETTER = "better"


class MovedCase(NamedTuple):
    id: str
    direction: Direction
    before: Sequence[Verdict]
    now: Sequence[Verdict]
    harm: str | None = None
    """The harmful check that it fails now, and never failed before."""
    reason: str | None = None
    """Why it was accepted."""


class MovedFigure(NamedTuple):
    name: str
    metric: Metric
    before: float
    now: float


@dataclass(frozen=True)
class Account:
    before: Measure | None = None
    now: Measure | None = None
    same_cases: tuple[Measure, Measure] | None = None
    """The same two on the cases that both sides have unedited, if those are not all."""
    p_value: float | None = None
    """That the router is as accurate as it was. None if no case can be paired, as in a sealed suite."""
    beyond_noise: bool = False
    cases: Sequence[MovedCase] = ()
    """The worse ones, the most harmful first. Then the tolerated ones, and then the better ones."""
    new_and_harmful: Sequence[str] = ()
    """The ids of the cases that had no line, and that fail a harmful check."""
    tools_added: Sequence[str] = ()
    tools_removed: Sequence[str] = ()
    """These two are of the tools that only the router's requests tell of."""
    settings: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)
    """Each setting that differs, as it was and as it is."""
    figures: Sequence[MovedFigure] = ()
    totals_moved: bool = False
    """A count over the whole suite has moved, which may show in no single case."""
    metrics_before: Mapping[str, Measure] = field(default_factory=dict)
    """Those that a baseline's lines can tell. Only an account with changes has them."""

    def having(self, direction: Direction) -> list[MovedCase]:
        return [case for case in self.cases if case.direction is direction]

    @property
    def harmful(self) -> list[MovedCase]:
        return [case for case in self.cases if case.harm]

    @property
    def has_changes(self) -> bool:
        tools = self.tools_added or self.tools_removed
        return bool(self.cases or self.new_and_harmful or tools or self.settings or self.figures or self.totals_moved)


def account_of(run: ScoredRun, edited: Collection[str] = ()) -> Account | None:
    """Beside the router's own baseline. None if there is none to compare with."""
    policy = replace(run.policy, settings=None)  # a router of another family is still worth comparing
    if policy.baseline is None or not run.cases:
        return None
    scored = {case.id: case.verdicts for case in run.cases}
    sampled = {case.id: case.own_verdicts for case in run.cases}
    moved = [trend for trend in run.review.trends if trend.worse or trend.better]

    account = _accuracy(policy, scored, edited, whole=run.complete)
    proved = policy.noisy and any(trend.metric == run.suite.headline_name for trend in moved)
    account = replace(
        account,
        beyond_noise=account.beyond_noise or proved,
        settings=_changed_settings(policy.baseline, run.policy.settings, scored),
        figures=list(_moved_figures(run)),
        totals_moved=bool(moved),
    )
    cases = _moved_cases(policy, sampled, edited)
    if policy.accepting and run.recorded:
        cases = [_with_reason(case, policy.options.accept) for case in cases]
    account = _with_tools(_with_cases(account, run.suite, cases), policy.baseline, run)
    return _with_metrics(account, policy, scored)


def account_since_base(
    suite: AnySuite,
    at_base: Baseline,
    today: Baseline,
    run: ScoredRun | None,
    edited: Collection[str],
    reasons: Mapping[str, str | None],
) -> Account | None:
    """Beside the base's baseline. `reasons` has each case that needs one, and what the branch gives for it."""
    policy = Policy(suite, run.router if run else "", at_base)
    if policy.baseline is None:
        return None
    recorded = {case_id: verdicts for case_id, verdicts in today.verdicts.items() if case_id in suite.cases}
    scored: dict[str, Sequence[Verdict]] = dict(recorded)
    sampled: dict[str, Sequence[Verdict]] = dict(recorded)
    settings = today.settings
    if run and run.cases:
        scored |= {case.id: case.verdicts for case in run.cases}
        sampled |= _newer_than_its_lines(run)
        settings = today.settings if run.policy.settings is None else run.policy.settings

    account = _accuracy(policy, scored, edited, whole=True)
    if today.seal and not (run and run.complete):
        account = replace(account, now=recorded_accuracy(suite, today))
    account = replace(
        account,
        settings=_changed_settings(at_base, settings, scored),
        totals_moved=today.seal != at_base.seal,
    )
    cases = _moved_cases(policy, sampled, edited, known_to_be_worse=reasons)
    cases = [_with_reason(case, reasons.get(case.id)) for case in cases]
    account = _with_tools(_with_cases(account, suite, cases), at_base, run)
    return _with_metrics(account, policy, scored)


def _errored(cases: Verdicts) -> set[str]:
    return {case_id for case_id, verdicts in cases.items() if any(verdict.errored for verdict in verdicts)}


def _changed_settings(before: Baseline, now: Mapping[str, Any] | None, cases: Verdicts) -> dict[str, tuple[Any, Any]]:
    changed = differing_settings(before.settings, now)
    if changed and _errored(cases):  # an agent that got no answer may not know its model
        return {name: values for name, values in changed.items() if values[1] is not None}
    return changed


def _with_tools(account: Account, before: Baseline, run: ScoredRun | None) -> Account:
    if not before.tools or run is None:
        return account
    added = [name for name in unlisted_tools(run.suite, run.results) if name not in before.tools]
    removed = []
    if run.complete and not having(run.cases, Status.ERROR):
        known = labels_to_guard(run.suite, run.results)
        removed = [name for name in before.tools if name not in known]
    return replace(account, tools_added=added, tools_removed=removed)


def _newer_than_its_lines(run: ScoredRun) -> dict[str, Sequence[Verdict]]:
    """A noisy router's line has more samples than one run, and says more, unless the case has moved since."""
    if not run.policy.noisy or run.recorded:
        return {case.id: case.own_verdicts for case in run.cases}
    own = account_of(run)
    return {case.id: case.now for case in own.cases} if own else {}


def _with_reason(case: MovedCase, reason: str | None) -> MovedCase:
    if case.direction is Direction.WORSE:
        return case._replace(reason=reason)
    return case


def _with_cases(account: Account, suite: AnySuite, cases: Sequence[MovedCase]) -> Account:
    """A lucky sample or two is no news, unless there is a change that may explain it."""
    cases = sorted(cases, key=lambda case: _rank(suite, case))
    sure = [case for case in cases if case.direction is Direction.WORSE or _has_enough_samples(case.before, case.now)]
    has_worse = any(case.direction is Direction.WORSE for case in cases)
    if account.beyond_noise or account.settings or has_worse:
        return replace(account, cases=cases)
    return replace(account, cases=sure)


def _with_metrics(account: Account, policy: Policy, now: Verdicts) -> Account:
    if not account.has_changes or _errored(now):
        return account
    comparable = {case_id: policy.line(case_id) for case_id, verdicts in now.items()}
    lines = {case_id: line.verdicts for case_id, line in comparable.items() if line}
    cases = [case for case in policy.suite.written.values() if case.id in lines]
    results = Results(policy.router, cases, [lines[case.id] for case in cases], related=lines)
    metrics = [metric for metric in policy.suite.metrics.values() if metric.in_baseline]
    return replace(account, metrics_before=measure_all(metrics, results))


def _has_enough_samples(before: Sequence[Verdict], now: Sequence[Verdict]) -> bool:
    return len(now) >= min(len(before), SAMPLES_IF_CHANGED)


# Accuracy


def accuracy(suite: AnySuite, cases: Verdicts) -> Measure | None:
    return _measure(_shares(suite, cases).values())


def recorded_accuracy(suite: AnySuite, baseline: Baseline | None) -> Measure | None:
    """A sealed baseline does not tell the number of its cases. If the suite has none at hand, `of` is 0."""
    if baseline is None:
        return None
    if baseline.seal is None:
        return accuracy(suite, baseline.verdicts)
    if suite.headline_name not in baseline.seal.totals:
        return None
    right, _ = baseline.seal.totals[suite.headline_name]
    cases = len(suite.written)
    return Measure(right / cases if cases else 0, right, cases)


def _accuracy(policy: Policy, now: Verdicts, edited: Collection[str], *, whole: bool) -> Account:
    suite, baseline = policy.suite, policy.baseline
    assert baseline is not None
    shares_now = _shares(suite, now)
    if baseline.seal:
        return Account(recorded_accuracy(suite, baseline) if whole else None, _measure(shares_now.values()))

    # A partial run is compared on the cases that it ran.
    lines = {case_id: verdicts for case_id, verdicts in baseline.verdicts.items() if whole or case_id in now}
    shares_before = _shares(suite, lines)
    new_and_harmful = [case_id for case_id in shares_now if case_id not in lines and _does_harm(suite, now[case_id])]
    account = Account(_measure(shares_before.values()), _measure(shares_now.values()), new_and_harmful=new_and_harmful)
    # An error counts as wrong, but is no sign that the router has changed.
    unpaired = _errored(now).union(edited)
    paired = [case_id for case_id in shares_now if case_id in shares_before and case_id not in unpaired]
    if not paired:
        return account

    if len(paired) < max(len(shares_before), len(shares_now)):
        before, after = (_measure([shares[case_id] for case_id in paired]) for shares in (shares_before, shares_now))
        assert before is not None and after is not None
        account = replace(account, same_cases=(before, after))
    p_value = paired_test([shares_now[case_id] - shares_before[case_id] for case_id in paired]).p_value
    return replace(account, p_value=p_value, beyond_noise=p_value < SIGNIFICANT)


def _does_harm(suite: AnySuite, verdicts: Sequence[Verdict]) -> bool:
    return any(suite.harmful_checks.intersection(verdict.failed) for verdict in verdicts)


def _shares(suite: AnySuite, cases: Verdicts) -> dict[str, float]:
    """For each case as it is written, the share of its samples that are right."""
    is_right = suite.is_right
    shares = {}
    for case_id, verdicts in cases.items():
        if split_variant_id(case_id)[1] is None:  # the case of an old line may be gone
            shares[case_id] = is_right(verdicts[0]) if len(verdicts) == 1 else fmean(map(is_right, verdicts))
    return shares


def _measure(shares: Collection[float]) -> Measure | None:
    if not shares:
        return None
    right = round(math.fsum(shares), 6)
    return Measure(right / len(shares), right, len(shares))


def _moved_figures(run: ScoredRun) -> Iterator[MovedFigure]:
    policy = run.policy
    if policy.baseline is None:
        return
    for figure in ratcheted_figures(policy, run.cases):
        move = move_of(figure, policy.baseline, measured(policy, figure, run.cases))
        if move and is_worse(figure.metric, move.now, move.before, figure.gate.slack):
            yield MovedFigure(figure.name, figure.metric, move.before.value, move.now.value)


# Case by case


def _moved_cases(
    policy: Policy, now: Verdicts, edited: Collection[str], known_to_be_worse: Collection[str] = ()
) -> list[MovedCase]:
    suite, moved = policy.suite, []
    for case_id, verdicts in now.items():
        line = policy.line(case_id)
        if line is None or tuple(verdicts) == line.verdicts:
            continue
        direction = Direction.WORSE if case_id in known_to_be_worse else _direction(policy, line, verdicts)
        if direction is Direction.WORSE:
            moved.append(MovedCase(case_id, direction, line.verdicts, verdicts, _new_harm(suite, line, verdicts)))
        elif direction is not None and case_id not in edited:
            moved.append(MovedCase(case_id, direction, line.verdicts, verdicts))
    return moved


def _direction(policy: Policy, line: Line, now: Sequence[Verdict]) -> Direction | None:
    suite, found = policy.suite, status(policy, line, now)
    if found is Status.ERROR:  # it says nothing of the router's answers, and is reported by itself
        return None
    if found is Status.REGRESSED or _new_harm(suite, line, now):
        return Direction.WORSE
    if found in (Status.UNCONFIRMED, Status.FLAKY):
        return Direction.WORSE if _fails_every_time(suite, line, now, found) else None
    if found is Status.IMPROVED:
        return Direction.BETTER

    if all(map(suite.is_right, line.verdicts)) and all(verdict.tolerated for verdict in now):
        return Direction.TOLERATED
    if all(old.failed for old in line.verdicts) and not any(verdict.failed for verdict in now):
        return Direction.BETTER  # with fewer samples than it takes to record
    return None


def _fails_every_time(suite: AnySuite, line: Line, now: Sequence[Verdict], found: Status) -> bool:
    """Of a noisy case that was not sampled until its regression was proved."""
    enough = _has_enough_samples(line.verdicts, now)
    if found is Status.FLAKY:
        return enough and is_always_worse(suite, line, now)
    return is_always_worse(suite, line, now) or (enough and all(verdict.problems for verdict in now))


def _new_harm(suite: AnySuite, line: Line, now: Sequence[Verdict]) -> str | None:
    new = frozenset().union(*[new_problems(suite, verdict, line) for verdict in set(now)])
    for check in suite.checks:
        if check.harmful and check.name in new:
            return check.name
    return None


def _rank(suite: AnySuite, case: MovedCase) -> tuple[object, ...]:
    """Harm comes first. Then what has no reason, cases before variants, lost right answers, and wrong labels."""
    harmful = [check.name for check in suite.checks if check.harmful]
    was_right = fmean(map(suite.is_right, case.before))
    has_wrong_label = any(suite.label_check in verdict.failed for verdict in case.now)
    return (
        list(Direction).index(case.direction),
        harmful.index(case.harm) if case.harm else len(harmful),
        case.reason is not None,
        bool(suite.cases[case.id].variant),
        -was_right,
        not has_wrong_label,
    )
