"""The addresses on the page that lead from a number to the cases behind it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote, urlencode

from .blocks import CaseRef
from .document import Document
from .formatting import clip, printable


class CaseLink(TypedDict):
    """The cases that one number counts in one suite. The script lists them, and works out none of its own."""

    title: str
    cases: Mapping[str, Sequence[str]]
    """Their ids, by router."""


class Links:
    """Whatever counts cases also gives their ids. They are collected here while the page is written."""

    def __init__(self, document: Document) -> None:
        listed = [suite for suite in document.changes_first if suite.answered and suite.subject.is_open]
        self.titles: dict[tuple[Path, str], str] = {}  # by what a CaseRef says of its suite and router
        for suite in listed:
            for router in ("", *(router.name for router in suite.routers)):
                self.titles[suite.suite.path, router] = suite.title
        self.has_sealed_cases = any(suite.answered and suite not in listed for suite in document.suites)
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
        for suite, ids in found.items():
            self.by_suite[suite][name] = CaseLink(title=title, cases=ids)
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
