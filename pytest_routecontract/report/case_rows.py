"""The rows of the page, one for each case. The templates and the script read the fields by name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TypedDict

from ..core.checks import Problem
from ..core.english import Piece, counted, listing
from ..core.metrics import is_flaky
from ..core.observations import Observation
from ..core.suite import AnySuite
from ..ratchet.run import ScoredRun
from ..ratchet.status import CaseResult, Status, new_problems
from .blocks import CaseInWords
from .cases import answer_facts, answered, case_facts, source_facts, telling_sample, what_is_wrong
from .change import Change
from .document import Document
from .formatting import clip, printable
from .links import CaseLink
from .suite import SuiteReport

_WIDTH = 2000
_MOST_FAILURES = 5
_FROM_A_WRONG_LABEL = ("intent", "slots", "false_clarify", "missed_clarify")
_ORDER = list(Status)
_NOT_RUN, _ACCEPTED = "not run", "accepted"
STATUSES = (Status.WORSE.value, _ACCEPTED, *(status.value for status in _ORDER[1:]), _NOT_RUN)


class AnswerRow(TypedDict, total=False):
    """One router on one case. A field with nothing in it may be left out."""

    router: str
    status: str
    rank: tuple[int, bool, int]
    """Every list is in this order: by status, the harmful first, and then as in the summary of the change."""
    marks: Sequence[str]
    parts: Sequence[Piece]
    labels: Sequence[Piece]
    """Its columns in the confusion matrix. Samples that disagree have several."""
    notes: Sequence[str]
    details: Sequence[tuple[str, str]]


class CaseRow(TypedDict, total=False):
    id: str
    input: str
    expected: str
    label: str
    """Its row in the confusion matrix."""
    filters: Sequence[str]
    """Those that list it, each as `NAME=VALUE`."""
    notes: Sequence[str]
    details: Sequence[tuple[str, str]]
    answers: Sequence[AnswerRow]


def case_rows(document: Document, report: SuiteReport, links: Mapping[str, CaseLink]) -> Iterator[CaseRow]:
    """One at a time, since all of them can take 100 MB.

    A case that did not run has a row only if one of the suite's `links` counts it.
    """
    suite, changes = report.suite, document.changes_of(report)
    linked = {case_id for link in links.values() for ids in link["cases"].values() for case_id in ids}
    routers = [_RouterRows(router.run, changes) for router in report.routers]
    leaks = {leak.case: leak.description for leak in report.leaks}
    told = {case_id: words for router in routers for case_id, (_, words, _) in router.told.items()}

    for case_id in dict.fromkeys([*suite.cases, *told]):
        answering = [router for router in routers if case_id in router.own or case_id in router.told]
        if not answering and printable(case_id) not in linked:
            continue
        row = _written(suite, case_id, leaks.get(case_id)) if case_id in suite.cases else CaseRow(id=printable(case_id))
        if case_id in told:
            row["input"], row["expected"] = clip(told[case_id].text, _WIDTH), clip(told[case_id].expected, _WIDTH)
        row["answers"] = [router.answer(case_id) for router in answering or routers]
        yield row


def _written(suite: AnySuite, case_id: str, leak: str | None) -> CaseRow:
    """What the suite says of a case."""
    case = suite.cases[case_id]
    facts = [*case_facts(suite, case_id), *source_facts(suite, case_id)]
    told = dict(facts)
    row = CaseRow(
        id=printable(case_id),
        input=clip(case.input_as_text, _WIDTH),
        expected=clip(told.get("expected", ""), _WIDTH),
        details=_facts(fact for fact in facts if fact[0] not in ("input", "expected", "variant")),
    )

    # A variant counts in no slice and in no cell of the matrix, so their filters must not list it.
    if case.variant:
        row["filters"] = [printable(f"variant={case.variant}")]
        row["notes"] = [clip(f"variant {told['variant']}", _WIDTH)]
        return row

    row["filters"] = [printable(f"{facet}={value}") for facet, value in case.facets()]
    label = suite.expected_label(case)
    if label is not None:
        row["label"] = printable(label)
    if leak:
        row["filters"] = [*row["filters"], "is=leaked"]
        row["notes"] = [clip(f"leaked: it {leak.splitlines()[-1].strip()}", _WIDTH)]
    return row


class _RouterRows:
    """What one router did on each case. Where the summary of a change lists a case, it has the same status here."""

    def __init__(self, run: ScoredRun, changes: Sequence[Change]) -> None:
        self.run, self.suite, self.own = run, run.suite, run.comparison.cases
        told = [
            (change.comparison.cases[words.ref.id], words, place)
            for change in changes
            if change.router == run.router
            for cases in change.lists.values()
            for place, words in enumerate(cases.cases)
        ]
        # The base and the baseline may both list a case. The worse status stands, and one with no reason before that.
        told.sort(key=lambda one: (_ORDER.index(one[0].status), bool(one[1].reason)), reverse=True)
        self.told = {one[0].id: one for one in told}

        self.failed_variants = defaultdict(list)
        for case_id, verdicts in run.side.verdicts.items():
            written = self.suite.cases[case_id]
            if written.variant and any(verdict.failed for verdict in verdicts):
                self.failed_variants[written.original.id].append(written.variant)

    def answer(self, case_id: str) -> AnswerRow:
        router, own = printable(self.run.router), self.own.get(case_id)
        case, words, place = self.told.get(case_id, (own, None, 0))
        if case is None:
            return AnswerRow(router=router, status=_NOT_RUN, rank=(len(_ORDER), True, 0))
        if own and own.samples and not case.samples:  # the base was compared with its committed baseline
            case = own._replace(status=case.status, before=case.before)

        row = answer_row(self.suite, case, words)
        is_harmful = words.harm if words else self.suite.harmful_checks.intersection(row["marks"])
        row["router"], row["rank"] = router, (_ORDER.index(case.status), not is_harmful, place)
        if case_id in self.failed_variants:
            row["notes"] = [*row["notes"], printable(f"fails as a variant: {listing(self.failed_variants[case_id])}")]
        if case.samples:
            # It is stored on every entry that an accepting run changed, and so need not be about this case.
            reason = self.run.comparison.before.reasons.get(case_id)
            row["details"] = _facts([*_details(self.suite, case), *([("reason", reason)] if reason else [])])
        if case.samples and self.suite.label_check:
            is_wrong = {str(one.label): one.errored or self.suite.label_check in one.failed for one in case.now}
            row["labels"] = [Piece(printable(label), wrong) for label, wrong in is_wrong.items()]
        return row


def answer_row(suite: AnySuite, case: CaseResult, words: CaseInWords | None) -> AnswerRow:
    """What a closed row shows, at the top of the page and in the list alike. `words` are those of a change."""
    row = AnswerRow(status=case.status.value, marks=list(_marks(suite, case)), parts=[])
    notes = [f"before: {words.before}", words.samples] if words and words.before else []
    if case.samples:
        sample = telling_sample(suite, case)
        row["parts"] = _merged(suite.mark_answer(suite.cases[case.id], sample))
        notes += _failures(suite, case, sample)
        alike = case.now.count(sample.verdict)
        if alike < len(case.now) and not words:
            notes.append(f"{alike} of {len(case.now)} samples went this way")
    elif words:
        row["parts"] = _merged([Piece(words.now, case.status is Status.WORSE)])
    if words and words.reason:
        row["status"] = _ACCEPTED if case.status is Status.WORSE else case.status.value
        notes.append(f"reason: {words.reason}")
    row["notes"] = [clip(note, _WIDTH) for note in notes if note]
    return row


def _marks(suite: AnySuite, case: CaseResult) -> Iterator[str]:
    """Figures count variants apart from the cases as written, and so do these marks."""
    marks = sorted({check for verdict in case.now for check in verdict.failed} & suite.harmful_checks)
    if any(verdict.fallback for verdict in case.now):
        marks.append("fallback")
    if case.status is Status.FLAKY or is_flaky(case.samples):
        marks.append("flaky")
    for mark in marks:
        yield printable(mark if case.id in suite.written else f"{mark} variant")


def _details(suite: AnySuite, case: CaseResult) -> Iterator[tuple[str, str]]:
    yield from answer_facts(suite, case)
    shown = telling_sample(suite, case)
    others = [sample for sample in case.samples if sample is not shown and sample.content != shown.content]
    for text in dict.fromkeys(" → ".join(map(answered, sample.replies)) for sample in others if sample.replies):
        yield "other sample", text


def _failures(suite: AnySuite, case: CaseResult, worst: Observation) -> list[str]:
    """What the marked answer does not tell. What the baseline does not know comes first, and is never left out."""
    verdict = worst.verdict
    problems = new_problems(suite, case.before, verdict) if case.before and not verdict.errored else frozenset()
    new, known = [], []
    for failure in worst.failures:
        names_one_call = failure.check == "intent" and failure.problem is not None
        is_evident = "intent" in verdict.failed and failure.check in _FROM_A_WRONG_LABEL and not names_one_call
        if is_evident or failure.check in suite.harmful_checks:
            continue
        line = str(failure).partition("\n")[0]
        if Problem(failure.check) in problems or failure.problem in problems:
            new.append(line)
        else:
            known.append(line)

    # A case can get worse with no check that fails anew, as by a deferred slot.
    unchecked = problems - {problem for one in worst.failures for problem in (one.problem, Problem(one.check))}
    if unchecked and case.status is Status.WORSE:
        new.append(f"it {what_is_wrong(suite, verdict, unchecked)}")

    known = list(dict.fromkeys(known))
    if len(known) > _MOST_FAILURES:
        known[_MOST_FAILURES:] = [f"and {counted(len(known) - _MOST_FAILURES, 'more failure')}, in the details"]
    prefix = "new: " if known else ""
    return [*(prefix + line for line in dict.fromkeys(new)), *known]


def _facts(facts: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(title, clip(text, _WIDTH)) for title, text in facts]


def _merged(pieces: Sequence[Piece]) -> list[Piece]:
    runs = groupby(pieces, lambda piece: piece.wrong)
    return [Piece(clip("".join(piece.text for piece in run), _WIDTH), wrong) for wrong, run in runs]
