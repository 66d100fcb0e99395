"""The results of a run as one document. The terminal, summary.md, summary.json and the page only render it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import Place
from ..core.suite import AnySuite
from ..ratchet.compare import Comparison
from ..ratchet.run import ScoredRun, Selection
from ..ratchet.score import SuiteScore
from ..ratchet.status import Status
from .blocks import Notice
from .change import Change
from .subject import Subject
from .suite import SuiteReport

if TYPE_CHECKING:
    from ..ratchet.branch import BaseComparison
    from .base import BaseReport

_MOST_CHANGES = 3


@dataclass(frozen=True)
class Document:
    suites: Sequence[SuiteReport]
    changes: Sequence[Change]
    """Each that has something to tell, the worst first."""
    problems: Sequence[str]
    """What went wrong outside any result."""
    selection: Selection
    base: "BaseReport | None"

    @property
    def holds(self) -> bool:
        return not self.problems and not any(suite.fails for suite in self.suites) and not self.base_failures

    @property
    def base_failures(self) -> list[Notice]:
        return self.base.failures if self.base else []

    @property
    def remedies(self) -> list[Notice]:
        """What pytest prints among its failures."""
        failed = [gate for suite in self.suites for gate in suite.gates if gate.status == "failed"]
        details = [Notice(line) for gate in failed for line in gate.details]
        offered = [*(hint for gate in failed for hint in gate.hints), *(self.base.hints if self.base else ())]
        return list(dict.fromkeys([*details, *(Notice(hint.text, command=hint.command) for hint in offered)]))

    @property
    def changes_in_full(self) -> list[Change]:
        """Of the others, a summary gives only the heading."""
        return [one for index, one in enumerate(self.changes) if index < _MOST_CHANGES or one.is_urgent]

    def changes_of(self, suite: SuiteReport) -> list[Change]:
        return [change for change in self.changes if change.subject.suite is suite.suite]

    def needs_table(self, suite: SuiteReport) -> bool:
        """The table of a suite's only router gives way to its before-and-after table."""
        return len(suite.answered) > any(change.table for change in self.changes_of(suite))

    @property
    def changes_first(self) -> list[SuiteReport]:
        """The suites that fail, then those in which something has changed, then the rest."""
        changed = {change.subject.suite for change in self.changes}
        return sorted(self.suites, key=lambda suite: (not suite.fails, suite.suite not in changed))


def build(
    scores: Sequence[SuiteScore],
    problems: Sequence[str],
    selection: Selection,
    base: "BaseComparison | None",
    *,
    verbose: bool,
) -> Document:
    baselines = base.baselines if base else ()
    suites = [*(score.suite for score in scores), *(baseline.comparison.suite for baseline in baselines)]
    names = Counter(stem.name for stem in {_stem(suite) for suite in suites})

    def subject(suite: AnySuite) -> Subject:
        return Subject(suite, suite.name if names[suite.name] == 1 else str(Place(suite.path)))

    since_base = {id(baseline.run): baseline.comparison for baseline in baselines if baseline.run}
    changes = [
        Change(subject(one.comparison.suite), one.comparison, "base", verbose) for one in baselines if one.is_kept
    ]
    for run in (run for score in scores for run in score.runs if run.side.verdicts):
        if _has_own_news(run, since_base.get(id(run))):
            changes.append(Change(subject(run.suite), run.comparison, "baseline", verbose))
    changes = sorted(filter(lambda change: change.has_changes, changes), key=_badness, reverse=True)

    report = None
    if base:
        from .base import BaseReport  # most runs compare with no branch

        report = BaseReport(base, [subject(baseline.comparison.suite) for baseline in baselines])
    reports = [SuiteReport(subject(score.suite), score, verbose=verbose) for score in scores]
    return Document(reports, changes, problems, selection, report)


def _stem(suite: AnySuite) -> Path:
    return suite.path.resolve().with_suffix("")


def _has_own_news(run: ScoredRun, since_base: Comparison | None) -> bool:
    """Whether the run has given up something of its own baseline that the comparison with the base does not tell."""
    if since_base is None or not (since_base.before.verdicts or since_base.before.seal):
        return True
    return not set(run.comparison.unexplained) <= set(since_base.unexplained)


def _badness(change: Change) -> tuple[float, int, bool]:
    harm = sum(count for count, _ in change.harm.values())
    return harm, len(change.having(Status.WORSE)), change.needs_review
