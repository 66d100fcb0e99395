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


def headline(document: Document) -> Headline:
    gaps = list(_gaps(document))
    counts = [*_harm(document), *_moves(document), *_results(document), *gaps]
    if not document.holds:
        return Headline("The contract fails", "bad", counts)
    if not any(suite.answered or suite.heldout is not None for suite in document.suites):
        return Headline("Nothing was tested", "warning", counts)
    if gaps:
        return Headline("The contract holds as far as it ran", "warning", counts)
    has_lost = document.base and any(baseline.lost for _, baseline in document.base.baselines)
    if has_lost or any(change.needs_review for change in document.changes):
        return Headline("The contract holds, with changes to review", "warning", counts)
    return Headline("The contract holds", "good", counts)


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


def _results(document: Document) -> Iterator[Cell]:
    suites = document.suites
    errors = [(suite, router) for suite in suites for router in suite.answered if router.side.errors]
    refs = [ref for suite, router in errors for ref in suite.subject.refs(router.name, router.side.errors)]
    errored = {(suite.title, case_id) for suite, router in errors for case_id in router.side.errors}
    yield from _count(len(errored), "case", "errored", refs)

    results = [result for suite in suites for result in suite.gates]
    yield from _count(sum(one.kind == "ratchet" and one.status == "failed" for one in results), "ratchet", "failed")
    gates = [result.status for result in results if result.kind != "ratchet" and result.status != "skipped"]
    if "failed" in gates:
        yield Cell(f"{gates.count('failed')} of {counted(len(gates), 'gate')} failed")
    else:
        yield from _count(len(gates), "gate", "held")
    yield from _count(len(document.base_failures), "failure", "against the base")

    for fails, words in ((True, "leaked"), (False, "also among the seeds, as allowed")):
        leaky = [suite for suite in suites if suite.heldout and suite.heldout.fails is fails]
        refs = [case for suite in leaky for case in suite.leak_refs]
        yield from _count(sum(len(suite.leaks) for suite in leaky), "case", words, refs)


def _gaps(document: Document) -> Iterator[Cell]:
    """What was not tested, which a green headline must not hide."""
    suites = document.suites
    yield from _count(sum(len(suite.routers) - len(suite.answered) for suite in suites), "router", "skipped")
    yield from _count(sum(not router.side.complete for suite in suites for router in suite.answered), "partial run", "")
    gates = [gate for suite in suites for router in suite.answered for gate in suite.results[router.name][1:]]
    yield from _count(sum(gate.status == "skipped" for gate in gates), "gate", "skipped")
