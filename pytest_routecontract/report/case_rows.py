"""The data of the page's script: a row for each case, and the cases behind each number. It reads fields by name."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote, urlencode

from ..base.changes import CaseChange, Change
from ..core.checks import Failure
from ..core.english import Piece, counted, listing
from ..core.metrics import is_flaky
from ..core.suite import AnySuite
from ..ratchet.status import CaseResult, Status, new_problems
from .cases import answer_facts, answered, case_facts, change, recorded, source_facts
from .formatting import clip, printable
from .headline import changes_first
from .view import CaseRef, RouterView, SuiteView, View

_WIDTH = 2000
_MOST_FAILURES = 5
_FROM_A_WRONG_LABEL = ("intent", "slots", "false_clarify", "missed_clarify")
_REMOVED = "removed"
_NOT_RUN = "not run"
WORST_FIRST = (
    Status.REGRESSED.value,
    Status.ERROR.value,
    Status.NEW_MISS.value,
    _REMOVED,
    Status.UNCONFIRMED.value,
    Status.FLAKY.value,
    Status.IMPROVED.value,
    Status.KNOWN_MISS.value,
    Status.PASSED.value,
    _NOT_RUN,
)


# A number and its cases


class Elsewhere(TypedDict):
    suite: str
    cases: int


class CaseLink(TypedDict):
    """The cases that one number counts in one suite. The script lists them, and works out none of its own."""

    title: str
    cases: Mapping[str, Sequence[str]]
    """Their ids, by router."""
    elsewhere: Sequence[Elsewhere]
    """The other suites in which the number counts cases."""


class Links:
    """Whatever counts cases also gives their ids. They are collected here while the page is written."""

    def __init__(self, view: View) -> None:
        listed = [suite for suite in changes_first(view) if suite.answered and not suite.sealed]
        self.titles: dict[tuple[Path, str], str] = {}  # by what a CaseRef says of its suite and router
        for suite in listed:
            for router in ("", *(router.name for router in suite.routers)):
                self.titles[suite.suite.path, router] = suite.title
        self.has_sealed_cases = any(suite.sealed and suite.answered for suite in view.suites)
        self.by_suite: dict[str, dict[str, CaseLink]] = {suite.title: {} for suite in listed}

    def to(self, title: str, cases: Iterable[CaseRef]) -> str | None:
        """The address that lists these cases under this title. None if the page has none of them."""
        found: dict[str, dict[str, list[str]]] = {suite: defaultdict(list) for suite in self.by_suite}
        is_whole = True
        for case in cases:
            suite = self.titles.get((case.suite, case.router))
            if suite is None:
                is_whole = False
            else:
                found[suite][printable(case.router)].append(printable(case.id))
        found = {suite: ids for suite, ids in found.items() if ids}
        if not found:
            return None
        title = clip(title.strip(), 120)
        if not is_whole:
            title += ", without those that did not run"

        # Named by its content, so that an address from another run cannot show other cases as its own.
        name = hashlib.sha256(json.dumps([title, found]).encode()).hexdigest()[:10]
        sizes = {suite: len(set().union(*ids.values())) for suite, ids in found.items()}
        for suite, ids in found.items():
            elsewhere = [Elsewhere(suite=printable(other), cases=sizes[other]) for other in found if other != suite]
            self.by_suite[suite][name] = CaseLink(title=title, cases=ids, elsewhere=elsewhere)
        return address(pair for suite in found for pair in (("suite", suite), ("list", name)))

    def to_case(self, case: CaseRef) -> str | None:
        """The address of its row, opened. Unlike that of a count, it holds for any run."""
        suite = self.titles.get((case.suite, case.router))
        if suite is None:
            return None
        return address([("suite", suite), ("case", case.id)])

    def over_all_suites(self, title: str, cases: Iterable[CaseRef]) -> str | None:
        return self.to(f"{title}, without sealed cases" if self.has_sealed_cases else title, cases)


def address(pairs: Iterable[tuple[str, str]]) -> str:
    """state.js reads it."""
    return "#" + urlencode([(name, printable(value)) for name, value in pairs], quote_via=quote)


# The rows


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


def case_rows(view: SuiteView, links: Mapping[str, CaseLink]) -> Iterator[CaseRow]:
    """The worst first. One at a time, since all of them can take 100 MB.

    A case that did not run has a row only if one of the suite's `links` counts it.
    """
    linked: dict[str, set[str]] = defaultdict(set)
    for link in links.values():
        for name, ids in link["cases"].items():
            linked[name].update(ids)
    routers = [_RouterRows(router, linked[router.name] | linked[""]) for router in view.routers]
    leaks = {leak.case: leak.description for leak in view.leaks}
    texts = {case.id: case.text for router in view.routers for case in router.since_base.values()}
    removed = [case_id for router in routers for case_id in router.removed]
    every = dict.fromkeys([*view.suite.cases, *removed])
    listed = [case_id for case_id in every if any(router.has(case_id) for router in routers)]
    listed.sort(key=lambda case_id: min(router.rank(case_id) for router in routers))
    for case_id in listed:
        if case_id in view.suite.cases:
            row = _written(view.suite, case_id, leaks.get(case_id))
        else:
            row = CaseRow(id=printable(case_id), input=clip(texts.get(case_id) or "", _WIDTH))
        row["answers"] = [router.answer(case_id) for router in routers if router.has(case_id)]
        yield row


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
    """What one router did on each case."""

    def __init__(self, router: RouterView, linked: Collection[str]) -> None:
        self.router, self.suite, self.linked = router, router.suite, linked
        self.results = {case.id: case for case in router.cases}
        self.edited = set(router.edited)
        removed_since_base = [case.id for case in router.since_base.values() if case.change is Change.REMOVED]
        self.removed = dict.fromkeys([*router.lost, *removed_since_base])
        self.failed_variants = _failed_variants(router)

    def has(self, case_id: str) -> bool:
        return case_id in self.results or case_id in self.removed or printable(case_id) in self.linked

    def status(self, case_id: str) -> str:
        if case_id in self.results:
            return self.results[case_id].status.value
        return _REMOVED if case_id in self.removed else _NOT_RUN

    def rank(self, case_id: str) -> tuple[int, bool]:
        """By status, and then those that did harm."""
        case = self.results.get(case_id)
        is_harmless = case is None or self.suite.harmful_checks.isdisjoint(case.worst.verdict.failed)
        return WORST_FIRST.index(self.status(case_id)), is_harmless

    def answer(self, case_id: str) -> AnswerRow:
        row = AnswerRow(router=printable(self.router.name), status=self.status(case_id))
        filters: list[str] = []
        notes: list[str] = []
        case = self.results.get(case_id)
        since_base = self.router.since_base.get(case_id)
        if case:
            row |= _said(self.suite, case)
            filters += self._filters(case)
            notes += self._notes(case)
        if since_base:
            filters.append(_filter("base", since_base.change.value))
            notes.append(_since_base(since_base))
        elif case_id in self.router.lost:
            notes.append(f"recorded as {recorded(self.suite, self.router.lost[case_id])}")
            if self.router.reason and self.router.recorded:
                notes.append(f"accepted: {self.router.reason}")

        if filters:
            row["filters"] = list(dict.fromkeys(filters))
        if notes:
            row["notes"] = [clip(note, _WIDTH) for note in dict.fromkeys(notes)]
        return row

    def _filters(self, case: CaseResult) -> Iterator[str]:
        """Figures count variants apart from the cases as written, and so do these marks."""
        marks = sorted({check for verdict in case.verdicts for check in verdict.failed} & self.suite.harmful_checks)
        if any(verdict.fallback for verdict in case.verdicts):
            marks.append("fallback")
        if case.status is Status.FLAKY or is_flaky(case.samples):
            marks.append("flaky")
        for mark in marks:
            yield _filter("is", mark if case.id in self.suite.written else f"{mark} variant")
        if case.id in self.edited:
            yield _filter("is", "edited")

    def _notes(self, case: CaseResult) -> Iterator[str]:
        """What the expected and the given answer, side by side, do not already tell."""
        router = self.router
        if case.status in (Status.REGRESSED, Status.IMPROVED):
            yield change(self.suite, case)
        yield from _failures(self.suite, case)

        alike = case.verdicts.count(case.worst.verdict)
        if 0 < alike < len(case.samples):
            yield f"{alike} of {len(case.samples)} samples went this way"
        if case.id in self.failed_variants:
            yield f"fails as a variant: {listing(self.failed_variants[case.id])}"

        if case.status is Status.REGRESSED and Status.REGRESSED not in router.blocking:
            yield f"accepted: {router.reason}" if router.reason else "only the totals can block this router"
        reason = case.before.reason if case.before else None
        if reason and case.status is Status.KNOWN_MISS and case.id not in router.since_base:
            yield f"accepted: {reason}"


def _failed_variants(router: RouterView) -> Mapping[str, Sequence[str]]:
    """By the id of a case as written, the names of its variants that fail."""
    failed = defaultdict(list)
    for result in router.cases:
        case = router.suite.cases[result.id]
        if case.variant and any(verdict.failed for verdict in result.verdicts):
            failed[case.original.id].append(case.variant)
    return failed


def _said(suite: AnySuite, case: CaseResult) -> AnswerRow:
    """The worst sample is shown. The others are among the details."""
    worst = case.worst
    facts = list(answer_facts(suite, case))
    for sample in (*case.samples, *case.extra):
        if sample is not worst and sample.replies and sample.content != worst.content:
            fact = ("other sample", " → ".join(answered(reply) for reply in sample.replies))
            if fact not in facts:
                facts.append(fact)
    row = AnswerRow(parts=_parts(suite.mark_answer(suite.cases[case.id], worst)), details=_facts(facts))

    if suite.label_check:
        is_wrong = {str(one.label): one.errored or suite.label_check in one.failed for one in case.verdicts}
        row["labels"] = [Part(text=printable(label), wrong=wrong) for label, wrong in is_wrong.items()]
    times = [reply.latency_ms for one in case.samples for reply in one.replies if reply.latency_ms is not None]
    if times:
        row["latency_ms"] = round(max(times), 3)
    return row


def _failures(suite: AnySuite, case: CaseResult) -> list[str]:
    """A line for each. Those that the baseline does not know come first, and are never left out."""
    verdict = case.worst.verdict
    if not verdict.failed:
        return []
    problems: Collection[str] = ()
    if case.before and not verdict.errored:
        problems = new_problems(suite, verdict, case.before)

    new, known = [], []
    for failure in case.worst.failures:
        if "intent" in verdict.failed and _follows_from_the_label(failure):
            continue
        line = str(failure).partition("\n")[0]
        if failure.check in problems or f"{failure.check}: {failure.word}" in problems:
            new.append(f"new failure, {line}")
        else:
            known.append(line)

    known = list(dict.fromkeys(known))
    if len(known) > _MOST_FAILURES:
        known[_MOST_FAILURES:] = [f"and {counted(len(known) - _MOST_FAILURES, 'more failure')}, in the details"]
    return new + known


def _follows_from_the_label(failure: Failure) -> bool:
    names_one_call = failure.check == "intent" and failure.word is not None
    return failure.check in _FROM_A_WRONG_LABEL and not names_one_call


def _since_base(case: CaseChange) -> str:
    note = f"{case.change.value} since the base"
    sides = [side for side in (case.before, case.now) if side]
    if sides:
        note += f": {' → '.join(sides)}"
    if case.reason:
        return f"{note}. Accepted: {case.reason}"
    if case.change.needs_reason:
        return f"{note}. No reason is given"
    return note


def _facts(facts: Iterable[tuple[str, str]]) -> list[Fact]:
    return [Fact(title=title, text=clip(text, _WIDTH)) for title, text in facts]


def _parts(pieces: Sequence[Piece]) -> list[Part]:
    parts = []
    for wrong, run in groupby(pieces, lambda piece: piece.wrong):
        parts.append(Part(text=clip("".join(piece.text for piece in run), _WIDTH), wrong=wrong))
    return parts


def _filter(name: str, value: str) -> str:
    return printable(f"{name}={value}")
