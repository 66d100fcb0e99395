"""The suite that a part of a report is about. It alone decides whether the cases may be shown."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from ..core.checks import GateResult
from ..core.english import listing
from ..core.suite import AnySuite
from .blocks import CaseRef

_T = TypeVar("_T")


class Subject(NamedTuple):
    suite: AnySuite
    title: str
    """Its name, or its path if another suite has that name."""

    @property
    def is_open(self) -> bool:
        return not self.suite.spec.sealed

    def shown(self, items: Iterable[_T]) -> list[_T]:
        """Whatever could tell of a case goes through here: ids, texts, labels, slices and the messages of errors."""
        return list(items) if self.is_open else []

    def refs(self, router: str, ids: Iterable[str]) -> list[CaseRef]:
        return [CaseRef(self.suite.path, router, case_id) for case_id in self.shown(ids)]

    def naming(self, text: str, names: Iterable[str], most: int | None) -> str:
        """The text, and then the first of these names."""
        names = self.shown(names)
        return f"{text}: {listing(names, most or len(names))}" if names else text

    def result(self, gate: GateResult) -> GateResult:
        if self.is_open:
            return gate
        return gate._replace(summary=gate.without_cases or gate.summary, details=(), cases=())
