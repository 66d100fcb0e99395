"""Judging a suite's gates."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ..core.checks import GateResult
from ..core.english import counted, listing
from ..core.metrics import Measure, Metric, Results, Unit
from ..core.spec import Gate, fixture_of
from .figures import RatchetedFigure, is_slower, is_worse, measured, move_of
from .hints import UPDATE, command, how_to_accept
from .noise import SUITE_ALPHA
from .policy import totals_of
from .run import ScoredRun
from .slices import Slice, in_stage, slices_of, stages_in, whole_of
from .status import Status, having, results_of
from .trends import trend

_ROUNDING = 1e-9


def judge_gates(run: ScoredRun, everyone: Sequence[ScoredRun]) -> list[GateResult]:
    """Those of one router. `everyone` has the run of each router that was selected."""
    results = []
    for gate in run.suite.spec.gates:
        rivals = [other for other in everyone if fixture_of(other.router) == gate.against]
        has_own_bound = gate.min is not None or gate.max is not None or gate.ratchet
        if gate.binds(fixture_of(run.router)) and (rivals or has_own_bound):
            results.append(_GateOnRun(gate, run, rivals).result())
    if run.cases:
        found = list(run.suite.check_run(run.results, [other.results for other in everyone]))
        results += [one for one in found if isinstance(one, GateResult)]
        run.warnings = list(dict.fromkeys(one for one in found if isinstance(one, str)))
    return results


def rule_of(gate: Gate, metric: Metric) -> str:
    """The gate in a few words, which also name its test."""
    bounds = []
    if gate.min is not None:
        bounds.append(f">= {gate.min:g}")
    if gate.max is not None:
        bounds.append(f"<= {gate.max:g}")

    sign, leeway = (">=", "-") if metric.better == "higher" else ("<=", "+")
    slack = f" {leeway} {gate.slack:g}" if gate.slack else ""
    if gate.ratchet:
        bounds.append(f"{sign} baseline{slack}")
    if gate.against:
        bounds.append(f"{sign} {gate.against}{slack}")

    scope = [f"{facet} {value}" for facet, value in gate.filters]
    if gate.stage:
        scope.append(f"stage {gate.stage}")
    if gate.each:
        scope.append(f"each {gate.each}")
    rule = f"{gate.metric} {' and '.join(bounds)}"
    return f"{rule} in {', '.join(scope)}" if scope else rule


class _Breach(NamedTuple):
    text: str
    cases: Sequence[str] = ()


class _GateOnRun:
    def __init__(self, gate: Gate, run: ScoredRun, rivals: Sequence[ScoredRun]) -> None:
        self.gate, self.run, self.rivals = gate, run, rivals
        self.suite, self.policy = run.suite, run.policy
        self.metric = self.suite.metrics[gate.metric]
        self.whole = whole_of(self.suite, gate)
        self._by_label: dict[Hashable, Mapping[str, Measure]] = {}
        self.slices = slices_of(self.suite, gate, run.cases)

    def result(self) -> GateResult:
        for party in (self.run, *self.rivals):
            errors = having(party.cases, Status.ERROR)
            if errors:
                problem = f"{party.router} errored on {counted(len(errors), 'case')}, so this gate cannot be judged"
                own_errors = [case.id for case in errors if party is self.run]
                return self._result("failed", problem)._replace(cases=own_errors)
        reason = self._why_unknown(self.run)
        if reason:
            return self._result("skipped", reason)

        # Without its rival, a gate's own bounds can still fail it.
        unknown = {rival.router: self._why_unknown(rival) for rival in self.rivals}
        present = [rival for rival in self.rivals if not unknown[rival.router]]
        breaches = {part.name: list(self._breaches(part, present)) for part in self.slices}
        if any(breaches.values()):
            return self._failed(breaches)
        if any(unknown.values()):
            return self._result("skipped", "; ".join(filter(None, unknown.values())))

        lacking = self._not_recorded()
        if lacking:
            remedy = f"Record one: {command(self.suite, UPDATE)}"
            return self._result("skipped", f"there is no {lacking} to compare with. {remedy}")
        if self.gate.each:
            return self._result("passed", f"holds in {counted(len(self.slices), self.gate.each)}")
        measure = self._measure(self.run, self.whole)
        assert measure is not None
        return self._result("passed", self._shown(measure))._replace(cases=measure.cases)

    def _result(self, status: Literal["passed", "failed", "skipped"], summary: str) -> GateResult:
        ids = self._needed_cases()
        needs = [(party.router, case_id) for party in (self.run, *self.rivals) for case_id in ids]
        rule = rule_of(self.gate, self.metric)
        return GateResult("gate", self.run.router, rule, status, summary, needs=needs, gate=self.gate)

    def _failed(self, breaches: dict[str, list[_Breach]]) -> GateResult:
        lines = []
        for name, found in breaches.items():
            prefix = f"{name}: " if name else ""
            lines += [prefix + breach.text for breach in found]
        failed = {name: found[0].cases for name, found in breaches.items() if found}
        cases = dict.fromkeys(case_id for ids in failed.values() for case_id in ids)
        result = self._result("failed", listing(lines, 2))._replace(cases=list(cases))
        if len(lines) > 2:
            result = result._replace(details=lines)
        if self.gate.ratchet and self.policy.baseline:
            result = result._replace(hints=how_to_accept(self.policy))
        if self.gate.each:  # a small slice would give away its cases
            without_cases = f"it fails in some of {counted(len(breaches), self.gate.each)}"
            result = result._replace(failed_slices=failed, without_cases=without_cases)
        return result

    def _needed_cases(self) -> Collection[str]:
        if not self.metric.reads_variants:
            return self.whole.ids
        originals = {self.suite.cases[case_id].original.id for case_id in self.whole.ids}
        return [case.id for case in self.suite.cases.values() if case.original.id in originals]

    def _results(self, party: ScoredRun, part: Slice) -> Results:
        return in_stage(party.results_on(part.ids), part.stage, self.metric)

    def _measure(self, party: ScoredRun, part: Slice) -> Measure | None:
        return self._computed(lambda: self._results(party, part), part, party.router)

    def _computed(self, results: Callable[[], Results], part: Slice, whose: Hashable) -> Measure | None:
        if part.label is not None and self.metric.by_label:
            # The slices of the labels all have the same cases, so one pass serves them all.
            key = whose, id(part.ids), part.stage
            if key not in self._by_label:
                self._by_label[key] = self.metric.by_label(results())
            return self._by_label[key].get(part.label)
        if not part.ids:  # a declared label that has no case
            return Measure(0, 0, 0)
        found = results()
        return self.metric.compute(found) if found.cases else None

    # Why it cannot be judged

    def _why_unknown(self, party: ScoredRun) -> str | None:
        ran, size = len(party.results_on(self.whole.ids).cases), len(self.whole.ids)
        if ran < size and party.skipped is not None:
            return f"{party.router} was skipped: {party.skipped}"
        if ran < size:
            return f"only {ran} of its {counted(size, 'case')} ran for {party.router}"

        results = self._results(party, self.whole)
        if not results.cases or not self.slices:
            stages = listing(stages_in(party.cases), 8) or "none"
            return f"no answer of {party.router} came from this stage. The stages that it named: {stages}"
        reason = self.metric.why_unknown(results)
        if reason is None and self._measure(party, self.whole) is None:
            return f"no answer of {party.router} has a value for it"
        return reason

    def _not_recorded(self) -> str | None:
        baseline = self.policy.baseline
        if not self.gate.ratchet or self.policy.options.recording:
            return None
        if baseline is None:
            return "baseline"
        if self.metric.in_baseline:
            return None
        for part in self.slices:
            figure = RatchetedFigure(self.gate, self.metric, part)
            if move_of(figure, baseline, measured(self.policy, figure, self.run.cases)):
                return None
        return "figure in the baseline"

    # Its bounds, in one slice

    def _breaches(self, part: Slice, rivals: Sequence[ScoredRun]) -> Iterator[_Breach]:
        gate, now = self.gate, self._measure(self.run, part)
        if now is None:  # such as clarify_recall in a slice with nothing to clarify
            return
        if gate.min is not None and now.value < gate.min - _ROUNDING:
            yield _Breach(f"{self._shown(now)} is below {gate.min:g}", now.cases)
        if gate.max is not None and now.value > gate.max + _ROUNDING:
            yield _Breach(f"{self._shown(now)} is above {gate.max:g}", now.cases)
        for rival in rivals:
            yield from self._against_rival(part, now, rival)
        if gate.ratchet and not self.policy.accepting:
            yield from self._against_lines(part) if self.metric.in_baseline else self._against_figures(part)

    def _against_rival(self, part: Slice, ours: Measure, rival: ScoredRun) -> Iterator[_Breach]:
        theirs = self._measure(rival, part)
        if theirs is None or not self._is_worse(ours, theirs):
            return
        if self.metric.unit is Unit.MILLISECONDS:
            our_times, their_times = self._results(self.run, part).latencies, self._results(rival, part).latencies
            if not is_slower(ours.value, our_times, theirs.value, their_times, self.gate.slack):
                return
        yield _Breach(f"{self._shown(ours)} against {self._shown(theirs)} for {rival.router}", ours.cases)

    def _against_figures(self, part: Slice) -> Iterator[_Breach]:
        if self.policy.baseline is None:
            return
        figure = RatchetedFigure(self.gate, self.metric, part)
        move = move_of(figure, self.policy.baseline, measured(self.policy, figure, self.run.cases))
        if move and is_worse(self.metric, move.now, move.before, self.gate.slack):
            now = Measure(move.now.value, 0, len(move.now.times) or move.now.cases)
            yield _Breach(f"{self._shown(now)} against {shown_value(self.metric, move.before.value)} in the baseline")

    def _against_lines(self, part: Slice) -> Iterator[_Breach]:
        """On the cases that the baseline has too, so that adding hard cases is no fall."""
        lines = {case.id: case.before.verdicts for case in self.run.cases if case.before}
        ids = {case.id for case in self._results(self.run, part).cases} & lines.keys()
        cases = [case for case in self.run.cases if case.id in ids]
        if not cases:
            return
        related = {case_id: verdicts for case_id, verdicts in self.run.related.items() if case_id in lines}
        results = results_of(self.policy, cases, related)
        recorded = Results(results.router, results.cases, [lines[case.id] for case in cases], related=lines)
        was = self._computed(lambda: recorded, part, ("baseline", "recorded"))
        now = self._computed(lambda: results, part, ("baseline", "now"))
        if was is None or now is None or not self._is_worse(now, was):
            return
        if not self.policy.noisy or self._fall_is_beyond_noise(ids):
            yield _Breach(f"{self._shown(now)} against {self._shown(was)} in the baseline", now.cases)

    def _fall_is_beyond_noise(self, ids: Collection[str]) -> bool:
        cases = [case for case in self.run.cases if case.id in ids]
        if self.metric.reads_variants:
            written = self.suite.cases
            variants = [one for one in self.run.cases if written[one.id].variant and written[one.id].original.id in ids]
            cases = variants or cases
        # A figure such as macro_f1 is no count, so the suite's first count stands in for it.
        tested = self.metric if self.metric.holds else totals_of(self.suite)[0]
        return trend(self.suite, tested, cases, SUITE_ALPHA / len(self.slices), self.policy.drift).worse

    def _is_worse(self, ours: Measure, theirs: Measure) -> bool:
        lead = ours.value - theirs.value if self.metric.better == "higher" else theirs.value - ours.value
        return lead < -self.gate.slack - _ROUNDING

    def _shown(self, measure: Measure) -> str:
        count = f"{round(measure.hits, 2):g} of {measure.of}"
        match self.metric.unit:
            case Unit.RATE:
                return f"{measure.value:.3f} ({count})"
            case Unit.SCORE:
                return f"{measure.value:.3f} ({counted(measure.of, 'case')})"
            case Unit.NUMBER:
                return f"{shown_value(self.metric, measure.value)} ({counted(measure.of, 'case')})"
            case Unit.MILLISECONDS:
                return f"{shown_value(self.metric, measure.value)} in {counted(measure.of, 'call')}"
        return count


def shown_value(metric: Metric, value: float) -> str:
    if metric.unit is Unit.MILLISECONDS:
        return f"{value:.4g} ms"
    return f"{value:.6g}"
