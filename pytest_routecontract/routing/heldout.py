"""The check that a suite's cases are not among its seeds."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.cases import Seed
from ..core.checks import CLARIFY, HeldoutResult, Leak
from ..core.english import shortened
from ..core.training import TrainingData
from ..suites.discovery import find_suites, kind_of_suite
from ..suites.load import load_suite
from ..suites.seeds import Overlap, find_leaks
from .expectations import Expectations


def check_heldout(suite: Expectations, root: Path) -> HeldoutResult | None:
    if not suite.has_heldout_check:
        return None
    return _result(suite, suite_leaks(suite, root), len(suite.seeds))


def check_training(suite: Expectations, data: TrainingData) -> HeldoutResult | None:
    seeds = [Seed(text, None, data.source) for text in data.texts if text not in suite.seed_texts]
    if not seeds:
        return None
    cases = suite.written.values() if data.kind == "seeds" else suite.case_index.like(data.texts)
    return _result(suite, find_leaks(cases, seeds, suite.spec.heldout), len(seeds))


def _result(suite: Expectations, overlaps: Iterable[Overlap], seeds: int) -> HeldoutResult:
    leaks = tuple(Leak(leak.case.id, leak.level, describe(leak, suite)) for leak in overlaps)
    heldout = suite.spec.heldout
    return HeldoutResult(leaks, seeds, heldout.match, bool(leaks) and heldout.on_leak == "fail")


def suite_leaks(suite: Expectations, root: Path) -> list[Overlap]:
    """People tune against open suites, so to a sealed one the cases of all those under `root` are seeds too."""
    seeds = [*suite.seeds, *(_open_cases(root, suite.kind) if suite.spec.sealed else ())]
    return find_leaks(suite.written.values(), seeds, suite.spec.heldout)


def _open_cases(root: Path, kind: str) -> Iterator[Seed]:
    for path in find_suites(root):
        if kind_of_suite(path) != kind:
            continue
        other = load_suite(path)
        if not other.spec.sealed:
            for case in other.written.values():
                yield Seed(case.text, CLARIFY if case.clarify else case.intent, other.places[case.id])


def describe(leak: Overlap, suite: Expectations) -> str:
    """The leak in two lines. For a sealed suite it is one line, which gives places alone."""
    case, seed = suite.cases[leak.case.id], leak.seed
    how = {
        "exact": "the same as",
        "normalized": "the same, once normalized, as",
        "near": f"{leak.similarity:.2f} similar to",
    }
    if suite.spec.sealed:
        return f"the case at {suite.places[case.id]} is {how[leak.level]} {seed.place}"
    line = f"  is {how[leak.level]} {seed.place}" + ("" if leak.level == "exact" else f" {_quote(seed.text)}")
    if seed.label is not None and not case.only_forbids and suite.canonical(seed.label) != suite.expected(case):
        line += f", whose label differs: {seed.label!r}, not {CLARIFY if case.clarify else case.intent!r}"
    return f"{case.id} {_quote(case.text)}\n{line}"


def _quote(text: str) -> str:
    return repr(shortened(text, 100))
