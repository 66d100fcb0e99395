"""A whole run in a headline and one line, for the top of a report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..core.english import counted
from ..ratchet.status import Status
from .blocks import CaseRef, Cell, Tone, count_cases
from .change import harm_in_words
from .document import Document


class Headline(NamedTuple):
    text: str
    tone: Tone
    counts: Sequence[Cell]
    """With none of the users' text."""
    failures: Sequence[Cell]
    """Apart from the other counts, since the page lists them one by one."""


def headline(document: Document) -> Headline:
    gaps = list(_gaps(document))
    counts = [*_harm(document), *_moves(document), *_held(document), *gaps]
    return Headline(*_verdict(document, has_gaps=bool(gaps)), counts, list(_failures(document)))


def _verdict(document: Document, *, has_gaps: bool) -> tuple[str, Tone]:
    if not document.holds:
        return "The contract fails", "bad"
    if not any(suite.answered or suite.heldout is not None for suite in document.suites):
        return "Nothing was tested", "warning"
    if has_gaps:
        return "The contract holds as far as it ran", "warning"
    has_lost = document.base and any(baseline.lost for _, baseline in document.base.baselines)
    if has_lost or any(change.needs_review for change in document.changes):
        return "The contract holds, with changes to review", "warning"
    return "The contract holds", "good"


def _count(number: int, noun: str, words: str, cases: Sequence[CaseRef] = ()) -> Iterator[Cell]:
    if number:
        yield Cell(f"{counted(number, noun)} {words}".rstrip(), cases)


def _count_cases(cases: Iterable[CaseRef], words: str, noun: str = "case") -> Iterator[Cell]:
    cases = list(cases)
    return _count(count_cases(cases), noun, words, cases)


def _harm(document: Document) -> Iterator[Cell]:
    named: dict[str, list[CaseRef]] = defaultdict(list)
    unnamed: dict[str, float] = defaultdict(float)
    for change in document.changes:
        for check, (count, cases) in change.harm.items():
            named[check] += change.refs(cases)
            unnamed[check] += count - len(cases)
    for check, refs in named.items():
        yield Cell(harm_in_words(count_cases(refs) + unnamed[check], check), refs)

    new = (case for change in document.changes for case in change.refs(change.new_and_harmful))
    yield from _count_cases(new, "with a harmful answer", "new case")
    tools = {label for change in document.changes for label in change.new_and_unguarded}
    yield from _count(len(tools), "new tool", "with no passing case")


_MOVES = {
    Status.WORSE: "got worse",
    Status.EDITED: "edited",
    Status.REMOVED: "removed",
    Status.TOLERATED: "became only tolerated",
    Status.BETTER: "got better",
}


def _moves(document: Document) -> Iterator[Cell]:
    changes = document.changes
    for status, words in _MOVES.items():
        yield from _count_cases((case for change in changes for case in change.refs(change.having(status))), words)
    terms = [term for change in changes for term in change.comparison.given_up if term.kind != "case"]
    figures = sum(term.kind == "figure" for term in terms)
    yield from _count(figures, "figure", "got worse")
    yield from _count(len(terms) - figures, "other term", "of the contract given up")


def _failures(document: Document) -> Iterator[Cell]:
    suites = document.suites
    errored = {(suite.title, case_id) for suite in suites for one in suite.answered for case_id in one.side.errors}
    yield from _count(len(errored), "case", "errored")
    failed = [gate.kind for suite in suites for gate in suite.gates if gate.status == "failed"]
    yield from _count(failed.count("ratchet"), "ratchet", "failed")
    yield from _count(failed.count("gate"), "gate", "failed")
    yield from _count(len(document.base_failures), "failure", "against the base")
    yield from _count(sum(len(one.leaks) for one in suites if one.heldout and one.heldout.fails), "case", "leaked")


def _held(document: Document) -> Iterator[Cell]:
    gates = [gate.status for suite in document.suites for gate in suite.gates if gate.rule]
    if "failed" not in gates:
        yield from _count(gates.count("passed"), "gate", "held")
    leaky = [suite for suite in document.suites if suite.heldout and not suite.heldout.fails]
    refs = [case for suite in leaky for case in suite.leak_refs]
    yield from _count(sum(len(suite.leaks) for suite in leaky), "case", "also among the seeds, as allowed", refs)


def _gaps(document: Document) -> Iterator[Cell]:
    """What was not tested, which a green headline must not hide."""
    suites = document.suites
    yield from _count(sum(len(suite.routers) - len(suite.answered) for suite in suites), "router", "skipped")
    yield from _count(sum(not router.side.complete for suite in suites for router in suite.answered), "partial run", "")
    gates = [gate for suite in suites for router in suite.answered for gate in suite.results[router.name][1:]]
    yield from _count(sum(gate.status == "skipped" for gate in gates), "gate", "skipped")
