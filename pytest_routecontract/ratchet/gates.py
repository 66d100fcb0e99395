"""Judging a suite's gates."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from ..core.checks import GateResult
from ..core.english import counted, listing
from ..core.metrics import Measure, Metric, Results, Unit
from ..core.spec import Gate, fixture_of
from .figures import ROUNDING, falls_short, is_slower
from .hints import UPDATE, command, how_to_accept
from .run import ScoredRun
from .slices import Slice, in_stage, measures_of, rule_of, slices_of, stages_in, whole_of


def judge_gates(run: ScoredRun, everyone: Sequence[ScoredRun]) -> None:
    """Those of one router. `everyone` has the run of each router that was selected."""
    for gate in run.suite.spec.gates:
        rivals = [other for other in everyone if fixture_of(other.router) == gate.against]
        has_own_bound = gate.min is not None or gate.max is not None or gate.ratchet
        if gate.binds(fixture_of(run.router)) and (rivals or has_own_bound):
            run.gates.append(_GateOnRun(gate, run, rivals).result())
    if run.side.verdicts:
        found = list(run.suite.check_run(run.side.results, [other.side.results for other in everyone]))
        run.gates += [one for one in found if isinstance(one, GateResult)]
        run.warnings = list(dict.fromkeys(one for one in found if isinstance(one, str)))


class _Breach(NamedTuple):
    slice: str
    text: str
    cases: Sequence[str]


class _GateOnRun:
    def __init__(self, gate: Gate, run: ScoredRun, rivals: Sequence[ScoredRun]) -> None:
        self.gate, self.run, self.rivals = gate, run, rivals
        self.metric = run.suite.metrics[gate.metric]
        self.whole = whole_of(run.suite, gate)
        self.slices = slices_of(run.side, gate)
        self.moves = [move for move in run.comparison.moves if move.gate is gate] if gate.ratchet else []

    def result(self) -> GateResult:
        for party in (self.run, *self.rivals):
            if party.side.errors:
                errors = counted(len(party.side.errors), "case")
                problem = f"{party.router} errored on {errors}, so this gate cannot be judged"
                return self._result("failed", problem)._replace(cases=self.run.side.errors)
        reason = self._why_unknown(self.run)
        if reason:
            return self._result("skipped", reason)

        # Without its rival, a gate's own bounds can still fail it.
        unknown = {rival.router: self._why_unknown(rival) for rival in self.rivals}
        breaches = list(self._breaches([rival for rival in self.rivals if not unknown[rival.router]]))
        if breaches:
            return self._failed(breaches)
        if any(unknown.values()):
            return self._result("skipped", "; ".join(filter(None, unknown.values())))

        is_unrecorded = self.run.policy.stored is None or not (self.moves or self.metric.in_baseline)
        if self.gate.ratchet and is_unrecorded and not self.run.policy.options.recording:
            remedy = f"Record one: {command(self.run.suite, UPDATE)}"
            return self._result("skipped", f"there is no figure in the baseline to compare with. {remedy}")
        if self.gate.each:
            return self._result("passed", f"holds in {counted(len(self.slices), self.gate.each)}")
        [measure] = self._measures(self.run, [self.whole])
        assert measure is not None
        return self._result("passed", self._shown(measure))._replace(cases=measure.cases)

    def _result(self, status: Literal["passed", "failed", "skipped"], summary: str) -> GateResult:
        ids = self._needed_cases()
        needs = [(party.router, case_id) for party in (self.run, *self.rivals) for case_id in ids]
        rule = rule_of(self.gate, self.metric)
        return GateResult("gate", self.run.router, rule, status, summary, needs=needs, gate=self.gate)

    def _failed(self, breaches: Sequence[_Breach]) -> GateResult:
        lines = [f"{breach.slice}: {breach.text}" if breach.slice else breach.text for breach in breaches]
        cases = dict.fromkeys(case_id for breach in breaches for case_id in breach.cases)
        result = self._result("failed", listing(lines, 2))._replace(cases=list(cases))
        if len(lines) > 2:
            result = result._replace(details=lines)
        if any(move.worse for move in self.moves):
            result = result._replace(hints=how_to_accept(self.run.policy))
        if self.gate.each:  # a small slice would give away its cases
            result = result._replace(without_cases=f"it fails in some of {counted(len(self.slices), self.gate.each)}")
        return result

    def _needed_cases(self) -> Collection[str]:
        if not self.metric.reads_variants:
            return self.whole.ids
        cases = self.run.suite.cases
        originals = {cases[case_id].original.id for case_id in self.whole.ids}
        return [case.id for case in cases.values() if case.original.id in originals]

    def _results(self, party: ScoredRun, part: Slice) -> Results:
        return in_stage(party.side.results_on(part.ids), part.stage, self.metric)

    def _measures(self, party: ScoredRun, parts: Sequence[Slice]) -> list[Measure | None]:
        return measures_of(self.metric, parts, partial(self._results, party))

    def _why_unknown(self, party: ScoredRun) -> str | None:
        ran, size = len(party.side.verdicts.keys() & self.whole.ids), len(self.whole.ids)
        if ran < size and party.skipped is not None:
            return f"{party.router} was skipped: {party.skipped}"
        if ran < size:
            return f"only {ran} of its {counted(size, 'case')} ran for {party.router}"

        results = self._results(party, self.whole)
        if not results.cases or not self.slices:
            stages = listing(stages_in(party.side), 8) or "none"
            return f"no answer of {party.router} came from this stage. The stages that it named: {stages}"
        reason = self.metric.why_unknown(results)
        if reason is None and self._measures(party, [self.whole]) == [None]:
            return f"no answer of {party.router} has a value for it"
        return reason

    def _breaches(self, rivals: Sequence[ScoredRun]) -> Iterator[_Breach]:
        gate = self.gate
        columns = [self._measures(party, self.slices) for party in (self.run, *rivals)]
        for part, now, *others in zip(self.slices, *columns, strict=True):
            if now is None:  # such as clarify_recall in a slice with nothing to clarify
                continue
            if gate.min is not None and now.value < gate.min - ROUNDING:
                yield _Breach(part.name, f"{self._shown(now)} is below {gate.min:g}", now.cases)
            if gate.max is not None and now.value > gate.max + ROUNDING:
                yield _Breach(part.name, f"{self._shown(now)} is above {gate.max:g}", now.cases)
            for rival, theirs in zip(rivals, others, strict=True):
                if theirs and self._is_behind(part, now, rival, theirs):
                    text = f"{self._shown(now)} against {self._shown(theirs)} for {rival.router}"
                    yield _Breach(part.name, text, now.cases)

        for move in self.moves:
            if move.worse and not self.run.policy.accepting:
                text = f"{self._shown(move.now)} against {self._shown(move.before)} in the baseline"
                yield _Breach(move.slice.name, text, move.now.cases)

    def _is_behind(self, part: Slice, ours: Measure, rival: ScoredRun, theirs: Measure) -> bool:
        if self.metric.unit is not Unit.MILLISECONDS:
            return falls_short(self.metric, ours.value, theirs.value, self.gate.slack)
        our_times, their_times = self._results(self.run, part).latencies, self._results(rival, part).latencies
        return is_slower(ours.value, our_times, theirs.value, their_times, self.gate.slack)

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
