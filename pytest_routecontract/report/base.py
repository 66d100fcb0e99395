"""The comparison with the base branch as a whole. What one router changed is in the summary of its change."""

from collections import defaultdict
from collections.abc import Iterator

from ..core.checks import Hint
from ..core.english import counted, few
from ..core.errors import Place
from ..ratchet.baseline import router_of
from ..ratchet.branch import BaseComparison, BaselineChange
from ..ratchet.status import Status
from .blocks import Notice
from .change import term_in_words
from .subject import Subject

_CASES = {Status.WORSE: "worse than at the base", Status.EDITED: "edited to ask less", Status.REMOVED: "removed"}


class BaseReport:
    def __init__(self, base: BaseComparison, subjects: list[Subject]) -> None:
        """`subjects` has one for each baseline."""
        self.base = base
        self.baselines = list(zip(subjects, base.baselines, strict=True))
        self.title = base.commit[:7] if base.commit.startswith(base.ref) else f"{base.ref} at {base.commit[:7]}"

    @property
    def failures(self) -> list[Notice]:
        found = []
        for subject, baseline in self.baselines:
            name = f"{subject.title} {router_of(baseline.path)}"
            ids = [term.name for term in baseline.unexplained if term.kind == "case"]
            cases = subject.refs(baseline.comparison.now.router, ids)
            for why in why_it_fails(subject, baseline):
                found.append(Notice(f"base: {name}: {why}", "bad", cases=cases, outcome="FAILED"))
        return found

    @property
    def hints(self) -> list[Hint]:
        hints: list[Hint | None] = []
        for baseline in self.base.baselines:
            hints += [baseline.how_to_accept if baseline.unexplained else None, *baseline.gaps.values()]
        return list(dict.fromkeys(filter(None, hints)))

    @property
    def notices(self) -> Iterator[Notice]:
        """What a reviewer should know, though it fails nothing."""
        yield Notice(f"base   {self.title}: {counted(len(self.baselines), 'baseline')} compared")
        for subject, baseline in self.baselines:
            name = f"{subject.title} {router_of(baseline.path)}"
            if baseline.moved_from:
                yield Notice(f"{name} was {Place(baseline.moved_from)} at the base")
            if baseline.left_out:
                yield Notice(f"{name} did not run: {baseline.left_out}", "warning")
            for term in baseline.lost:
                reason = baseline.comparison.reason_for(term)
                if reason:
                    text = f"{name}: {term_in_words(subject, baseline.comparison, term)}. Accepted: {reason}"
                    yield Notice(text, "warning")
        yield from (Notice(note, "warning") for note in self.base.notes)


def why_it_fails(subject: Subject, baseline: BaselineChange) -> list[str]:
    found, cases = [], defaultdict(list)
    for term in baseline.unexplained:
        if term.kind == "case":
            cases[baseline.comparison.cases[term.name].status].append(term.name)
        else:
            found.append(f"{term_in_words(subject, baseline.comparison, term)}, with no reason")
    for status, ids in cases.items():
        named = f" ({few(ids)})" if subject.shown(ids) else ""
        found.append(f"{counted(len(ids), 'case')} {_CASES[status]}, with no reason{named}")
    return [*found, *baseline.gaps]
