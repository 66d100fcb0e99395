"""One baseline beside what it was at the base. What is worse is decided by the base's own ratchet policy."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.cases import Case, split_variant_id
from ..core.checks import Verdict, check_of
from ..core.english import as_json
from ..core.folding import with_letters_only
from ..core.metrics import Measure
from ..core.observations import Observation, Sample
from ..core.suite import AnySuite
from ..ratchet.account import accuracy, recorded_accuracy
from ..ratchet.baseline import Baseline, CaseFigures, Line
from ..ratchet.figures import Figure, RatchetedFigure, is_worse, move_of
from ..ratchet.gates import shown_value
from ..ratchet.policy import Policy, totals_of
from ..ratchet.run import ScoredRun
from ..ratchet.slices import slices_of, whole_of
from ..ratchet.status import CaseResult, Status, blocks, case_result, has_gained_a_problem, was_relabelled
from ..ratchet.trends import Trend, sealed_trends, trends
from ..suites.discovery import kind_of_baseline, suite_class, suite_stem
from .changes import Acceptance, BaselineChange, CaseChange, Change, LabelChanges, Loss

TRADED = "the totals hold, and this suite lets cases trade places"


@dataclass(frozen=True)
class BaselinePair:
    """A router's baseline at the base and today."""

    path: Path
    suite: AnySuite
    before: Baseline
    now: Baseline
    old_suite: AnySuite | None = None
    run: ScoredRun | None = None
    acceptances: Sequence[Acceptance] = ()
    """Those that the branch added for this baseline."""
    other_reason: str | None = None
    """One that stands for every change: that for removing the baseline that this one follows."""

    def compare(self) -> BaselineChange:
        losses = [Loss(what, self._whole_reason) for what in self._lost_totals]
        losses += self._lost_variants()
        losses += self._worse_figures()
        change = BaselineChange(
            self.path,
            self.suite.headline.label,
            before=recorded_accuracy(self._suite_at_base, self.before),
            now=accuracy(self.suite, self._verdicts) or recorded_accuracy(self.suite, self.now),
            losses=losses,
            old_baseline=self.before,
            new_baseline=self.now,
        )
        if self.before.seal or self.now.seal or self.suite.spec.sealed:
            return replace(change, sealed=True)
        return replace(change, cases=list(self._cases()), unedited=self._unedited_accuracy(), labels=self._labels)

    @property
    def _suite_at_base(self) -> AnySuite:
        return self.old_suite or self.suite

    @cached_property
    def _policy(self) -> Policy:
        """A branch cannot excuse its changes by choosing a milder one."""
        suite, ratchet = self.suite, self._suite_at_base.spec.ratchet
        if ratchet != suite.spec.ratchet:
            suite = replace(suite, spec=suite.spec.model_copy(update={"ratchet": ratchet}))
        return Policy(suite, "", self.before)

    # Accuracy

    @cached_property
    def _verdicts(self) -> Mapping[str, Sequence[Verdict]]:
        """How the router does today: by this run if it is whole, and else by its baseline."""
        if self.run and self.run.complete:
            return {case.id: case.verdicts for case in self.run.cases}
        return self.now.verdicts

    def _unedited_accuracy(self) -> tuple[Measure, Measure] | None:
        ids = (self.before.lines.keys() & self._verdicts.keys()) - self._edited.keys()
        if len(ids) == len(self.before.lines) == len(self._verdicts):
            return None
        before = accuracy(self.suite, {case_id: self.before.lines[case_id].verdicts for case_id in ids})
        now = accuracy(self.suite, {case_id: self._verdicts[case_id] for case_id in ids})
        if before is None or now is None:
            return None
        return before, now

    # Case by case

    @cached_property
    def _recorded(self) -> dict[str, CaseResult]:
        """Each line that differs from the base's, judged as if a run had given its verdicts."""
        results = {}
        for case_id, line in self.now.lines.items():
            if case_id in self.suite.cases and self._differs(case_id, line.verdicts):
                results[case_id] = self._judged(case_id, line.verdicts)
        return results

    @cached_property
    def _observed(self) -> dict[str, CaseResult]:
        """This run's cases beside the base. A line may allow more than it shows, and a run may beat its line."""
        if self.run is None or self.now.repeats > 1 or self.before.repeats > 1:
            return {}
        plain_policy = Policy(self.suite, "")
        results = {}
        for case in self.run.cases:
            fails_its_own_test = blocks(plain_policy, case.status)
            if not fails_its_own_test and self._differs(case.id, case.verdicts):
                results[case.id] = self._judged(case.id, case.verdicts)
        return results

    def _differs(self, case_id: str, verdicts: Sequence[Verdict]) -> bool:
        line = self.before.lines.get(case_id)
        return line is not None and line.verdicts != tuple(verdicts)

    def _judged(self, case_id: str, verdicts: Sequence[Verdict]) -> CaseResult:
        samples = [Observation(case_id, repeat, Sample(), verdict) for repeat, verdict in enumerate(verdicts)]
        return case_result(self._policy, samples)

    @cached_property
    def _worse(self) -> dict[str, CaseResult]:
        judged = [*self._observed.values(), *self._recorded.values()]
        return {case.id: case for case in judged if self._is_worse(case)}

    def _is_worse(self, case: CaseResult) -> bool:
        if case.status in (Status.REGRESSED, Status.ERROR):
            return True
        if case.before is None or not self._policy.noisy:
            return False
        # An update never replaces a noisy line with such a one.
        return has_gained_a_problem(self.suite, case.before, case.verdicts)

    @cached_property
    def _labels(self) -> LabelChanges:
        return label_changes(self._suite_at_base, self.suite)

    @cached_property
    def _edited(self) -> dict[str, tuple[str | None, str | None]]:
        """What each edited case was, and is."""
        old, suite = self._suite_at_base, self.suite
        edits: dict[str, tuple[str | None, str | None]] = {}
        dropped_checks = {check.name for check in old.checks} - {check.name for check in suite.checks}
        for case in (*self._recorded.values(), *self._observed.values()):
            line = self.before.lines[case.id]
            unchecked = dropped_checks.intersection(map(check_of, line.problems))
            if unchecked:
                edits[case.id] = f"checked for {', '.join(sorted(unchecked))}", "not checked"
            elif was_relabelled(suite, line, case.verdicts):
                edits[case.id] = None, suite.describe_expected(suite.cases[case.id])
        if old is suite:
            return edits
        for case_id in self.before.lines:
            if case_id in old.cases and case_id in suite.cases:
                keys = _edited_keys(old.cases[case_id], suite.cases[case_id], self._labels.renamed)
                if keys:
                    edits[case_id] = _described(old, case_id, keys), _described(suite, case_id, keys)
        return edits

    def _cases(self) -> Iterator[CaseChange]:
        old, new = self.before.lines, self.now.lines
        for case_id, case in self._worse.items():
            reason = self._case_reason(case_id) or self._reason_by_totals()
            yield self._change(case_id, Change.WORSE, case.verdicts, reason)
        for case_id in filter(_is_written, old):
            if case_id not in new:
                yield self._change(case_id, Change.REMOVED, (), self._case_reason(case_id))
        for case_id in filter(_is_written, self._edited):
            before, now = self._edited[case_id]
            yield CaseChange(case_id, Change.EDITED, self._text(case_id), before, now, self._case_reason(case_id))
        for case_id in filter(_is_written, new):
            if case_id not in old:
                yield self._change(case_id, Change.ADDED, new[case_id].verdicts, new[case_id].reason)
        for case_id, case in (self._recorded | self._observed).items():
            if case.status is Status.IMPROVED and case_id not in self._edited and case_id not in self._worse:
                yield self._change(case_id, Change.IMPROVED, case.verdicts, None)

    def _change(self, case_id: str, change: Change, now: Sequence[Verdict], reason: str | None) -> CaseChange:
        before = self.before.lines.get(case_id, Line(())).verdicts
        return CaseChange(case_id, change, self._text(case_id), _in_words(before), _in_words(now), reason)

    def _text(self, case_id: str) -> str | None:
        case = self.suite.cases.get(case_id) or self._suite_at_base.cases.get(case_id)
        return case.input_as_text if case else None

    # The baseline as a whole

    @cached_property
    def _lost_totals(self) -> list[str]:
        if self._policy.mismatch:
            return [self._policy.mismatch]
        if self.before.seal:
            wanted = self.before.seal.totals.keys() & {total.name for total in totals_of(self.suite)}
            if self.now.seal is None or not wanted <= self.now.seal.totals.keys():
                return ["a sealed total was removed"]
        declines = {trend.metric: str(trend) for trend in self._trends() if trend.worse}
        return list(declines.values())

    def _trends(self) -> Iterator[Trend]:
        before, now = self.before, self.now
        # A baseline that was made to look noisy would let this run fall, though its own totals have not.
        if self.run and before != now:
            if before.seal and self.run.complete:
                yield from trends(self._policy, self.run.cases)
            elif not before.seal and before.repeats == 1 and now.repeats > 1:
                yield from self._trends_of(self._verdicts)

        if before.seal and now.seal:
            yield from sealed_trends(self.suite, before.seal, now.seal)
        elif self._recorded:
            yield from self._trends_of(now.verdicts)

    def _trends_of(self, verdicts: Mapping[str, Sequence[Verdict]]) -> list[Trend]:
        cases = []
        for case_id in self.before.lines:
            # An edit may cost something, but it pays for nothing.
            counts = case_id not in self._edited or case_id in self._worse
            if counts and case_id in verdicts and case_id in self.suite.cases:
                cases.append(self._judged(case_id, verdicts[case_id]))
        return trends(self._policy, cases)

    def _lost_variants(self) -> Iterator[Loss]:
        """A kind of variant that left the suite is one loss, however many cases had it."""
        lost = [case_id for case_id in self._policy.lost_cases if case_id not in self.now.lines]
        for variant in dict.fromkeys(split_variant_id(case_id)[1] for case_id in lost):
            if variant is not None:
                what = f"the variant {variant} was removed"
                yield Loss(what, self._reason_for(what))

    # Ratcheted figures, such as a cost

    def _worse_figures(self) -> Iterator[Loss]:
        """The words of each are stored with its reason, so they must stay as they are."""
        if self._policy.mismatch or self.before is self.now:
            return
        for figure in self._ratcheted_figures():
            before = self._figure_at_base(figure)
            if before is None:
                continue
            name, metric = figure.name, figure.metric
            rose, fell, was_reset = f"{name} rose from", f"{name} fell from", f"{name} was reset"
            reason = self._reason_for(rose, fell, was_reset)
            move = move_of(figure, self.before, self._todays_figures)
            if move is None:
                yield Loss(was_reset, reason)
            elif is_worse(metric, move.now, move.before, figure.gate.slack):
                beginning = rose if move.now.value > move.before.value else fell
                values = f"{shown_value(metric, move.before.value)} to {shown_value(metric, move.now.value)}"
                yield Loss(f"{beginning} {values}", reason)

    def _figure_at_base(self, figure: RatchetedFigure) -> Figure | None:
        """None if the base has no value for it, or only for cases whose input was rewritten since."""
        comparable = {}
        for case_id, stored in self.before.figures.items():
            today = self._todays_figures.get(case_id, stored)
            if stored.input in ("", today.input):
                comparable[case_id] = stored
        move = move_of(figure, self.before, comparable)
        return move.before if move else None

    def _ratcheted_figures(self) -> Iterator[RatchetedFigure]:
        """Those of today's gates. A gate that was removed or loosened is told as a change of the rules."""
        router = self.path.stem.rpartition(".")[2]
        for gate in Policy(self.suite, router).ratcheted_gates:
            metric = self.suite.metrics[gate.metric]
            if metric.in_baseline:
                continue
            if gate.each == "stage":  # only a run or a baseline tells which stages there are
                whole = whole_of(self.suite, gate)
                parts = [whole._replace(name=stage, stage=stage) for stage in _stages_in(self.before)]
            else:
                parts = slices_of(self.suite, gate, ())
            yield from (RatchetedFigure(gate, metric, part) for part in parts)

    @cached_property
    def _todays_figures(self) -> dict[str, CaseFigures]:
        """A case that was not edited is the same case, even if its text now has a question mark."""
        figures = dict(self.now.figures)
        if self.old_suite:
            for case_id in (figures.keys() & self.before.figures.keys()) - self._edited.keys():
                figures[case_id] = figures[case_id]._replace(input=self.before.figures[case_id].input)
        return figures

    # The reasons that the branch added

    @cached_property
    def _accepted(self) -> dict[str, str]:
        return {case_id: acceptance.reason for acceptance in self.acceptances for case_id in acceptance.cases}

    def _case_reason(self, case_id: str) -> str | None:
        old, new = self.before.lines.get(case_id, Line(())), self.now.lines.get(case_id, Line(()))
        return _added(old.reason, new.reason) or self._accepted.get(case_id) or self.other_reason

    def _reason_for(self, *beginnings: str) -> str | None:
        """The reason for a loss that begins with such words. That for a case or for another loss does not do."""
        for acceptance in self.acceptances:
            if any(change.startswith(beginnings) for change in acceptance.changes):
                return acceptance.reason
        return self.other_reason

    @cached_property
    def _whole_reason(self) -> str | None:
        reasons: list[str | None] = [acceptance.reason for acceptance in self.acceptances if acceptance.changes]
        reasons.append(_added(self.before.reason, self.now.reason))
        reasons += map(self._case_reason, [*self._worse, *self._recorded])
        return next(filter(None, reasons), self.other_reason)

    def _reason_by_totals(self) -> str | None:
        if blocks(self._policy, Status.REGRESSED):
            return None
        return self._whole_reason if self._lost_totals else TRADED


def _added(before: str | None, now: str | None) -> str | None:
    """Today's reason, if it has other words than the base's."""
    if now is None or now.split() in ([], (before or "").split()):
        return None
    return now


def _is_written(stored_id: str) -> bool:
    return split_variant_id(stored_id)[1] is None


def _stages_in(baseline: Baseline) -> list[str]:
    keys = {key for figures in baseline.figures.values() for key in figures.values}
    return sorted({key.partition(" in stage ")[2] for key in keys} - {""})


def _in_words(verdicts: Sequence[Verdict]) -> str | None:
    answers = []
    for verdict, times in Counter(verdicts).most_common():
        marks = sorted(verdict.problems)
        if verdict.tolerated:
            marks.append("tolerated")
        words = ", ".join(marks) or "passes"
        if verdict.label is not None:
            words = f"{verdict.label} ({words})"
        if len(verdicts) > 1:
            words += f" ×{times}"
        answers.append(words)
    return ", ".join(answers) or None


# Edits to cases

_NOT_JUDGED = {"id", "band", "tags", "lang", "note"}


def label_changes(before: AnySuite, now: AnySuite) -> LabelChanges:
    """A label was renamed if it is gone, and one new label has taken its place in all its cases and in no others."""
    gone = set(before.known_labels).difference(now.known_labels)
    added = set(now.known_labels).difference(before.known_labels)
    if not gone or not added:
        return LabelChanges(sorted(added), sorted(gone))

    became, came_from = defaultdict(set), defaultdict(set)
    for case_id in before.written.keys() & now.written.keys():
        old_labels, new_labels = before.cases[case_id].values_of("intent"), now.cases[case_id].values_of("intent")
        for old, new in zip(old_labels, new_labels, strict=False):
            became[old].add(new)
            came_from[new].add(old)
    renamed = {}
    for old in sorted(gone):
        for new in became[old] & added:
            if became[old] == {new} and came_from[new] == {old}:
                renamed[old] = new
    return LabelChanges(sorted(added.difference(renamed.values())), sorted(gone.difference(renamed)), renamed)


def with_new_names(value: Any, renamed: Mapping[str, str]) -> Any:
    """Plain data, with the new name of each renamed label in it."""
    if isinstance(value, str):
        return renamed.get(value, value)
    if isinstance(value, dict):
        return {renamed.get(key, key): with_new_names(item, renamed) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_new_names(item, renamed) for item in value]
    return value


def _edited_keys(old: Case, new: Case, renamed: Mapping[str, str]) -> list[str]:
    """Those that differ, among the keys that can decide a verdict."""
    if vars(old) == vars(new):
        return []
    before, now = _essence(old, renamed), _essence(new, renamed)
    return [key for key in now if before[key] != now[key]]


def _essence(case: Case, renamed: Mapping[str, str]) -> dict[str, Any]:
    """Without what a harmless edit changes: capitals, spacing, punctuation, and the names of labels."""
    content = with_letters_only(case.model_dump(exclude=_NOT_JUDGED))
    return {key: with_new_names(value, renamed) for key, value in content.items()}


def _described(suite: AnySuite, case_id: str, keys: Sequence[str]) -> str:
    case = suite.cases[case_id]
    if list(keys) == ["intent"]:
        return str(suite.expected_label(case))
    return ", ".join(f"{key}: {as_json(value)}" for key, value in case.model_dump(include=set(keys)).items())


def bare_suite(baseline: Path) -> AnySuite:
    """It stands in for a suite that is not at hand. It has no cases, but knows which verdicts are right."""
    kind = suite_class(str(kind_of_baseline(baseline)))
    return kind(Path(f"{suite_stem(baseline)}.yaml"), kind.spec_model(), cases={})
