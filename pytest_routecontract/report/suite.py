"""One suite's part of a report."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, pairwise

from ..core.checks import GateResult, Leak
from ..core.english import counted
from ..ratchet.compare import Comparison, compare
from ..ratchet.score import SuiteScore
from .blocks import CaseRef, Notice, Table, Tone, capped
from .notices import errors, notices
from .pairs import are_identical, pair_notices
from .ratchet import result_of_orphan, results_of_run
from .subject import Subject
from .table import Figures, figures_table

_MOST = 3


class SuiteReport:
    def __init__(self, subject: Subject, score: SuiteScore, *, verbose: bool) -> None:
        self.subject, self.title, self.suite, self.heldout = subject, subject.title, score.suite, score.heldout
        self._most = None if verbose else _MOST
        self.leaks: Sequence[Leak] = score.heldout.leaks if score.heldout else ()
        self.routers = [Figures(run, [leak.case for leak in self.leaks]) for run in score.runs]
        """Each one that was selected, skipped ones too."""
        self.answered = [router for router in self.routers if router.side.verdicts]
        self.results = {run.router: results_of_run(subject, run) for run in score.runs}
        """By router, the ratchet's result and then those of the gates."""
        self.orphans = [result_of_orphan(score, orphan) for orphan in score.orphans]

    @property
    def gates(self) -> list[GateResult]:
        return [*(result for results in self.results.values() for result in results), *self.orphans]

    @property
    def fails(self) -> bool:
        return bool(self.heldout and self.heldout.fails) or any(gate.status == "failed" for gate in self.gates)

    @property
    def leak_refs(self) -> list[CaseRef]:
        return self.subject.refs("", (leak.case for leak in self.leaks))

    @cached_property
    def pairs(self) -> list[Comparison]:
        """Each router beside each one before it."""
        found = [compare(first.side, second.side) for first, second in combinations(self.answered, 2)]
        return [comparison for comparison in found if comparison.shared[1].written]

    @cached_property
    def table(self) -> Table:
        return figures_table(self.subject, self.answered, whole=self._most is None)

    @cached_property
    def subtitle(self) -> str:
        """What was tested: `84 cases, held out from 212 seeds`."""
        suite = self.suite
        tested = counted(len(suite.written), "case" if self.subject.is_open else "sealed case")
        if len(suite.cases) > len(suite.written):
            tested += f" and {counted(len(suite.cases) - len(suite.written), 'variant')}"
        repeats = max((min(map(len, router.side.verdicts.values())) for router in self.answered), default=1)
        if repeats > 1:
            tested += f" run {repeats} times"
        if self.heldout is None:
            return f"{tested}, not checked against seeds" if "seeds" in suite.file_keys else tested

        seeds = counted(self.heldout.seeds, "seed") + ("" if self.subject.is_open else " and the open suites")
        if not self.leaks:
            return f"{tested}, held out from {seeds}"
        exact = sum(leak.level == "exact" for leak in self.leaks)
        if self.heldout.fails:
            return f"{tested}, {len(self.leaks)} leaked ({exact} exact) from {seeds}"
        return f"{tested}, {len(self.leaks)} also among {seeds} ({exact} exact), as the suite allows"

    @cached_property
    def failures(self) -> list[Notice]:
        """Why it fails."""
        found = capped([notice for router in self.answered for notice in errors(self.subject, router.run)], self._most)
        if self.heldout and self.heldout.fails and all(gate.kind != "heldout" for gate in self.gates):
            leaked = counted(len(self.leaks), "case")
            found.append(Notice(f"heldout: {leaked} leaked", "bad", cases=self.leak_refs, outcome="FAILED"))
        failed = [self._of_gate("FAILED", "bad", gate) for gate in self.gates if gate.status == "failed"]
        return found + capped(failed, self._most)

    def _of_gate(self, outcome: str, tone: Tone, gate: GateResult) -> Notice:
        return Notice(
            f"{gate.name}: {gate.summary}", tone, cases=self.subject.refs(gate.router, gate.cases), outcome=outcome
        )

    @cached_property
    def notices(self) -> list[Notice]:
        """All else that there is to say, beside the summary of a change."""
        found = [notice for router in self.routers for notice in notices(self.subject, router, self._most)]
        found += self._other_gates()
        found += [Notice(gate.summary) for gate in self.orphans if gate.status == "passed"]
        if self.suite.drafts:
            waiting = counted(len(self.suite.drafts), "unreviewed row")
            found.append(Notice(f"{waiting} left out. Correct each one, and clear its `unreviewed`"))
        found += capped([Notice(note, "warning") for note in self.suite.notes], self._most)
        if self._most is None:
            found += map(Notice, self.suite.details)
            found += [Notice(f"leak    {leak.description}", "warning") for leak in self.subject.shown(self.leaks)]
        return [*found, *self._of_pairs()]

    def _other_gates(self) -> list[Notice]:
        """The skipped ones, and those that hold."""
        gates = [gate for router in self.answered for gate in self.results[router.name]]
        skipped = [self._of_gate("skipped", "warning", gate) for gate in gates if gate.status == "skipped"]
        found = capped(skipped, self._most)

        judged = [gate for gate in gates if gate.rule]
        held = [gate for gate in judged if gate.status == "passed"]
        if self._most is None:
            found += [self._of_gate("holds", "good", gate)._replace(is_routine=True) for gate in held]
        elif held:
            found.append(Notice(f"{len(held)} of {counted(len(judged), 'gate')} held", "good", is_routine=True))
        return found

    def _of_pairs(self) -> Iterator[Notice]:
        """Each router beside the one before it. That any two agree on every case is always said."""
        neighbours = set(pairwise(router.name for router in self.answered))
        in_full = self._most is None or len(self.answered) == 2
        for pair in self.pairs:
            if (pair.before.router, pair.now.router) in neighbours or are_identical(pair):
                for notice in pair_notices(self.subject, pair, in_full=in_full):
                    yield notice._replace(is_routine=notice.tone == "plain")
