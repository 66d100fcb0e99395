"""The data of the page's script: a row for each case. The script reads the fields by name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TypedDict

from ..core.checks import Failure, Problem
from ..core.english import Piece, counted, listing
from ..core.metrics import is_flaky
from ..core.observations import Observation
from ..core.suite import AnySuite
from ..ratchet.status import CaseResult, Status, new_problems
from .blocks import CaseInWords
from .cases import answer_facts, answered, case_facts, change, recorded, source_facts, telling_sample
from .change import HEADINGS, Change
from .document import Document
from .formatting import clip, printable
from .links import CaseLink
from .suite import SuiteReport
from .table import Figures

_WIDTH = 2000
_MOST_FAILURES = 5
_FROM_A_WRONG_LABEL = ("intent", "slots", "false_clarify", "missed_clarify")
_NOT_RUN = "not run"
STATUSES = (*(status.value for status in Status), _NOT_RUN)


class Fact(TypedDict):
    title: str
    text: str


class Part(TypedDict):
    """A part of an answer's text, or a label that was answered."""

    text: str
    wrong: bool


class AnswerRow(TypedDict, total=False):
    """One router on one case. A field with nothing in it is left out."""

    router: str
    status: str
    filters: Sequence[str]
    """Those that list it, each as `NAME=VALUE`."""
    parts: Sequence[Part]
    labels: Sequence[Part]
    """Its columns in the confusion matrix. Samples that disagree have several."""
    notes: Sequence[str]
    details: Sequence[Fact]
    latency_ms: float


class CaseRow(TypedDict, total=False):
    id: str
    input: str
    expected: str
    label: str
    """Its row in the confusion matrix."""
    filters: Sequence[str]
    notes: Sequence[str]
    details: Sequence[Fact]
    answers: Sequence[AnswerRow]


def case_rows(document: Document, report: SuiteReport, links: Mapping[str, CaseLink]) -> Iterator[CaseRow]:
    """The worst first. One at a time, since all of them can take 100 MB.

    A case that did not run has a row only if one of the suite's `links` counts it.
    """
    suite, changes = report.suite, document.changes_of(report)
    linked = {case_id for link in links.values() for ids in link["cases"].values() for case_id in ids}
    routers = [_RouterRows(router, [one for one in changes if one.router == router.name]) for router in report.routers]
    leaks = {leak.case: leak.description for leak in report.leaks}
    removed = {case.ref.id: case.text for one in changes for case in _listed(one, Status.REMOVED)}

    answers = {case_id: [one for one in routers if case_id in one.cases] for case_id in (*suite.cases, *removed)}
    listed = [case_id for case_id in answers if answers[case_id] or printable(case_id) in linked]
    listed.sort(key=lambda case_id: min(router.rank(case_id) for router in routers))
    for case_id in listed:
        if case_id in suite.cases:
            row = _written(suite, case_id, leaks.get(case_id))
        else:
            row = CaseRow(id=printable(case_id), input=clip(removed[case_id], _WIDTH))
        row["answers"] = [router.answer(case_id) for router in answers[case_id] or routers]
        yield row


def _listed(change: Change, status: Status) -> Sequence[CaseInWords]:
    return change.lists[status].cases if status in change.lists else ()


def _written(suite: AnySuite, case_id: str, leak: str | None) -> CaseRow:
    """What the suite says of a case."""
    case = suite.cases[case_id]
    facts = [*case_facts(suite, case_id), *source_facts(suite, case_id)]
    told = dict(facts)
    row = CaseRow(id=printable(case_id), input=clip(told["input"], _WIDTH))
    row["details"] = _facts(fact for fact in facts if fact[0] not in ("input", "expected", "variant"))
    if "expected" in told:
        row["expected"] = clip(told["expected"], _WIDTH)

    # A variant counts in no slice and in no cell of the matrix, so their filters must not list it.
    if case.variant:
        row["filters"] = [_filter("variant", case.variant)]
        row["notes"] = [clip(f"variant {told['variant']}", _WIDTH)]
        return row

    row["filters"] = [_filter(facet, value) for facet, value in case.facets()]
    label = suite.expected_label(case)
    if label is not None:
        row["label"] = printable(label)
    if leak:
        row["filters"] = [*row["filters"], _filter("is", "leaked")]
        row["notes"] = [clip(f"leaked: it {leak.splitlines()[-1].strip()}", _WIDTH)]
    return row


class _RouterRows:
    """What one router did on each case. Where the summary of a change lists a case, it has the same status here."""

    def __init__(self, router: Figures, changes: Sequence[Change]) -> None:
        self.name, self.suite, self.policy = router.name, router.run.suite, router.run.policy
        self.own = router.run.comparison.cases
        self.cases = dict(self.own)
        self.reasons = dict(router.run.comparison.before.reasons)
        self.places: dict[str, int] = {}
        for told in changes:
            for status in reversed(HEADINGS):
                for place, (case, words) in enumerate(zip(told.having(status), _listed(told, status), strict=True)):
                    self.cases[case.id], self.places[case.id] = case, place
                    self.reasons[case.id] = words.reason or ""

        self.failed_variants = defaultdict(list)
        for case_id, verdicts in router.side.verdicts.items():
            written = self.suite.cases[case_id]
            if written.variant and any(verdict.failed for verdict in verdicts):
                self.failed_variants[written.original.id].append(written.variant)

    def status(self, case_id: str) -> str:
        return self.cases[case_id].status.value if case_id in self.cases else _NOT_RUN

    def rank(self, case_id: str) -> tuple[int, int, bool]:
        """By status, then in the order of the summary of the change, and then those that did harm."""
        return STATUSES.index(self.status(case_id)), self.places.get(case_id, 0), not self._harm(case_id)

    def _harm(self, case_id: str) -> list[str]:
        verdicts = self.cases[case_id].now if case_id in self.cases else ()
        return sorted({check for verdict in verdicts for check in verdict.failed} & self.suite.harmful_checks)

    def answer(self, case_id: str) -> AnswerRow:
        row = AnswerRow(router=printable(self.name), status=self.status(case_id))
        if case_id not in self.cases:
            return row
        case, notes = self.cases[case_id], []
        if not case.samples and case_id in self.own and self.own[case_id].samples:
            notes.append(
                f"by its baseline: was {recorded(self.suite, case.before)}; now {recorded(self.suite, case.now)}"
            )
            case = self.own[case_id]

        if case.samples:
            sample = telling_sample(self.suite, case)
            row |= _said(self.suite, case, sample)
            notes += self._notes(case, sample)
            row["filters"] = list(self._filters(case))
        else:
            notes.append(f"recorded as {recorded(self.suite, case.now or case.before)}")
        if self.reasons.get(case_id):
            notes.append(f"accepted: {self.reasons[case_id]}")
        elif case.status is Status.WORSE and not self.policy.is_by_case:
            notes.append("only the totals can block this router")
        row["notes"] = [clip(note, _WIDTH) for note in dict.fromkeys(notes)]
        return row

    def _filters(self, case: CaseResult) -> Iterator[str]:
        """Figures count variants apart from the cases as written, and so do these marks."""
        marks = self._harm(case.id)
        if any(verdict.fallback for verdict in case.now):
            marks.append("fallback")
        if case.status is Status.FLAKY or is_flaky(case.samples):
            marks.append("flaky")
        for mark in marks:
            yield _filter("is", mark if case.id in self.suite.written else f"{mark} variant")

    def _notes(self, case: CaseResult, sample: Observation) -> Iterator[str]:
        """What the expected and the given answer, side by side, do not already tell."""
        if case.status in HEADINGS:
            yield change(self.suite, case)
        yield from _failures(self.suite, case, sample)
        alike = case.now.count(sample.verdict)
        if alike < len(case.now):
            yield f"{alike} of {len(case.now)} samples went this way"
        if case.id in self.failed_variants:
            yield f"fails as a variant: {listing(self.failed_variants[case.id])}"


def _said(suite: AnySuite, case: CaseResult, worst: Observation) -> AnswerRow:
    """The worst sample is shown. The others are among the details."""
    facts = list(answer_facts(suite, case))
    for sample in case.samples:
        if sample is not worst and sample.replies and sample.content != worst.content:
            fact = ("other sample", " → ".join(answered(reply) for reply in sample.replies))
            if fact not in facts:
                facts.append(fact)
    row = AnswerRow(parts=_parts(suite.mark_answer(suite.cases[case.id], worst)), details=_facts(facts))

    if suite.label_check:
        is_wrong = {str(one.label): one.errored or suite.label_check in one.failed for one in case.now}
        row["labels"] = [Part(text=printable(label), wrong=wrong) for label, wrong in is_wrong.items()]
    times = [reply.latency_ms for one in case.samples for reply in one.replies if reply.latency_ms is not None]
    if times:
        row["latency_ms"] = round(max(times), 3)
    return row


def _failures(suite: AnySuite, case: CaseResult, worst: Observation) -> list[str]:
    """A line for each. Those that the baseline does not know come first, and are never left out."""
    verdict = worst.verdict
    if not verdict.failed:
        return []
    problems: Collection[Problem] = ()
    if case.before and not verdict.errored:
        problems = new_problems(suite, case.before, verdict)

    new, known = [], []
    for failure in worst.failures:
        if "intent" in verdict.failed and _follows_from_the_label(failure):
            continue
        line = str(failure).partition("\n")[0]
        if Problem(failure.check) in problems or failure.problem in problems:
            new.append(f"new failure, {line}")
        else:
            known.append(line)

    known = list(dict.fromkeys(known))
    if len(known) > _MOST_FAILURES:
        known[_MOST_FAILURES:] = [f"and {counted(len(known) - _MOST_FAILURES, 'more failure')}, in the details"]
    return new + known


def _follows_from_the_label(failure: Failure) -> bool:
    names_one_call = failure.check == "intent" and failure.problem is not None
    return failure.check in _FROM_A_WRONG_LABEL and not names_one_call


def _facts(facts: Iterable[tuple[str, str]]) -> list[Fact]:
    return [Fact(title=title, text=clip(text, _WIDTH)) for title, text in facts]


def _parts(pieces: Sequence[Piece]) -> list[Part]:
    parts = []
    for wrong, run in groupby(pieces, lambda piece: piece.wrong):
        parts.append(Part(text=clip("".join(piece.text for piece in run), _WIDTH), wrong=wrong))
    return parts


def _filter(name: str, value: str) -> str:
    return printable(f"{name}={value}")
