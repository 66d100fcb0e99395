"""A branch beside its base: which baselines belong together, and which of them had to run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ..base.git import Commit, existing_folder
from ..base.past import check_submodules, past_suites, suite_at
from ..core.checks import Hint, Term
from ..core.english import counted, few, quoted
from ..core.errors import InputError
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from ..suites.discovery import BASELINES, is_under, kind_of_baseline, suite_class, suite_stem
from .baseline import Baseline, parse_baseline, read_baseline, router_of
from .compare import Comparison, compare
from .hints import ACCEPT, UPDATE, command, command_for
from .reasons import BASELINE, PATTERN, Reasons, read_acceptance, write_acceptance
from .run import ScoredRun, Selection
from .score import SuiteScore
from .status import Status

_NOT_SELECTED = (
    "Run every case. To leave a whole router out, use -m. For a job that is to run a part, add --route-local."
)
_NOT_COLLECTED = "Its suite was not collected. Put it where pytest looks, or name the folders that this job is for."


@dataclass
class BaselineChange:
    """One router on one suite."""

    path: Path
    """Its baseline today, or where that was."""
    comparison: Comparison
    run: ScoredRun | None
    moved_from: Path | None = None
    lost: list[Term] = field(default_factory=list)
    """What the branch gave up that no comparison of two sides can show, such as the baseline itself."""
    left_out: str | None = None
    """Why it did not have to run."""
    gaps: dict[str, Hint] = field(default_factory=dict)
    """What fails it that no reason can excuse, and what to do about each."""
    how_to_accept: Hint | None = None

    @property
    def is_kept(self) -> bool:
        return BASELINE not in self.lost

    @property
    def given_up(self) -> Sequence[Term]:
        return [*self.lost, *self.comparison.given_up] if self.is_kept else self.lost

    @property
    def unexplained(self) -> list[Term]:
        return [term for term in self.given_up if self.comparison.reason_for(term) is None]


class BaseComparison(NamedTuple):
    ref: str
    commit: str
    baselines: Sequence[BaselineChange]
    notes: Sequence[str]


def compare_with_base(
    commit: Commit, scores: Sequence[SuiteScore], selection: Selection, accept: str | None
) -> BaseComparison:
    """With `accept`, that reason is stored for all that lacks one. Raises InputError for what it cannot check."""
    branch = _Branch(commit, scores, selection)
    changes = branch.changes()
    notes = [*commit.notes, *check_submodules(commit, [*branch.paths, *branch.runs])]
    unexplained = [change for change in changes if change.unexplained]
    if accept is not None and unexplained:
        for change in unexplained:
            write_acceptance(change.path, change.unexplained, accept, commit.id.encode())
            reasons = {**change.comparison.reasons, **dict.fromkeys(change.unexplained, accept)}
            change.comparison = replace(change.comparison, reasons=reasons)
        notes.append(f"the reason is in a new file, baselines/{PATTERN}. Commit it")
    return BaseComparison(commit.ref, commit.id, changes, notes)


class _Branch:
    def __init__(self, commit: Commit, scores: Sequence[SuiteScore], selection: Selection) -> None:
        self._commit = commit
        self._selection = selection
        self._left_out = {_real(path).with_suffix(""): routers for path, routers in selection.left_out.items()}
        self._at_base = commit.files_in("baselines")
        self._ran = {_real(score.suite.path).with_suffix(""): score.suite for score in scores}
        self._load = cache(suite_at)
        self.paths = [_real(path) for path in selection.paths]
        self.runs = {_real(run.suite.baseline_path(run.router)): run for score in scores for run in score.runs}

    def changes(self) -> list[BaselineChange]:
        repository = self._commit.repository
        for path, run in self.runs.items():
            if run.side.verdicts and not repository.has(path):
                problem = f"its baselines are not in the repository {repository.top}, so they have no base there"
                raise InputError(run.suite.path, f"{problem}. Check this suite in a run of its own.")

        pairs = [(old, new) for old, new in self._pairs() if self._is_asked_for(old) or self._is_asked_for(new)]
        old_suites = None
        if pairs and any(path.parent.name != "baselines" for path in self._commit.changed):
            old_suites = past_suites(self._commit, {suite_stem(old) for old, _ in pairs if old})
        return [self._change(old, new, old_suites) for old, new in pairs]

    # Which baselines there are

    def _pairs(self) -> list[tuple[Path | None, Path | None]]:
        """Each baseline's path at the base, and today."""
        repository = self._commit.repository
        old = set(filter(kind_of_baseline, self._at_base))
        now = set(filter(kind_of_baseline, repository.files(BASELINES, tracked=True)))
        now.update(path for path in old if path.is_file())
        now.update(path for path, run in self.runs.items() if run.side.verdicts or path.exists())

        moved = {}
        if old - now:
            new = now.union(filter(kind_of_baseline, repository.files(BASELINES, tracked=False))) - old
            gone = {path: parsed(self._commit.read(path), path) for path in old - now}
            moved = moves(gone, {path: parsed(path.read_bytes(), path) for path in new if path.is_file()})
        pairs: list[tuple[Path | None, Path | None]] = [(path, path) for path in old & now]
        pairs += [(path, moved.get(path)) for path in old - now]
        pairs += [(None, path) for path in now - old - set(moved.values())]
        return sorted(pairs, key=lambda pair: str(pair[1] or pair[0]))

    def _is_asked_for(self, baseline: Path | None) -> bool:
        return baseline is not None and (baseline in self.runs or any(is_under(baseline, path) for path in self.paths))

    @cached_property
    def _reasons(self) -> Mapping[Path, Reasons]:
        """By baseline, those that the branch added. One that it only moved is not among them."""
        known = {path.name for path in self._at_base}
        reasons: dict[Path, Reasons] = {}
        for tracked in (True, False):
            for path in self._commit.repository.files(f"*baselines/{PATTERN}", tracked=tracked):
                if path.name not in known:
                    acceptance = read_acceptance(path)
                    baseline = path.parent / acceptance.baseline
                    reasons[baseline] = {**reasons.get(baseline, {}), **acceptance.reasons}
        return reasons

    # One baseline

    def _change(
        self, old: Path | None, new: Path | None, old_suites: Mapping[Path, AnySuite | None] | None
    ) -> BaselineChange:
        """`old_suites` is None if the branch changed nothing that a suite could read."""
        path = new or old
        assert path is not None
        run = self.runs.get(path)
        today = self._ran.get(suite_stem(path)) or self._load(suite_stem(path))
        old_suite = old_suites.get(suite_stem(old)) if old and old_suites else None
        suite = today or bare_suite(path)

        if run:
            stored = run.next_baseline if run.recorded else run.policy.stored
        else:
            stored = read_baseline(path, suite)
        before = parsed(self._commit.read(old), old, old_suite or suite) if old else None
        names = [one.with_name(other.name) for one in (old or path, path) for other in (old or path, path)]
        reasons = {term: reason for name in names for term, reason in self._reasons.get(name, {}).items()}

        comparison = _compared(before or Baseline(suite), stored or Baseline(suite), run, router_of(path), reasons)
        change = BaselineChange(path, comparison, run, old if new and old != new else None)
        if old and (before is None or stored is None):
            change.lost.append(BASELINE)
        if old and old_suites is not None and suite_stem(old) not in old_suites:
            change.lost.append(Term("unreadable"))
        if self._is_asked_for(new):
            self._note_gaps(change, stored)
        elif new:
            change.lost.append(Term("moved"))

        flags = ACCEPT, f"--route-base={quoted(self._commit.ref)}"
        line = command(today, *flags) if today else command_for(existing_folder(path.parent.parent), *flags)
        change.how_to_accept = Hint("If that is intended", line)
        return change

    def _note_gaps(self, change: BaselineChange, stored: Baseline | None) -> None:
        """A baseline proves nothing unless all its cases ran."""
        router, left_out = router_of(change.path), self._left_out.get(suite_stem(change.path))
        if change.run:
            change.gaps = dict(_gaps(change.run, stored))
        elif left_out and (router in left_out or fixture_of(router) in left_out):
            change.left_out = "-m leaves it out"
        elif stored and stored.seal and not self._selection.sealed:
            change.left_out = "it is sealed, so only pytest runs it, in CI or with --route-sealed"
        else:
            change.gaps = {"it did not run": Hint(_NOT_COLLECTED if left_out is None else _NOT_SELECTED)}


def _compared(before: Baseline, stored: Baseline, run: ScoredRun | None, router: str, reasons: Reasons) -> Comparison:
    """The branch answers for its baseline, and for each case of this run that says as much as its entry."""
    now = replace(stored, router=router)
    if run is None or not run.side.verdicts:
        return compare(before, now, reasons=reasons)
    if run.side.settings is not None:
        now = replace(now, settings=run.side.settings)
    if run.side.seal:
        return compare(before, run.side if before == stored and run.side.complete else now, reasons=reasons)

    verdicts = dict(stored.verdicts if run.recorded else run.comparison.before.verdicts)
    decided = {}
    for case_id, scored in run.side.verdicts.items():
        status, entry = run.comparison.cases[case_id].status, stored.verdicts.get(case_id, ())
        is_as_at_base = not run.recorded and entry == before.verdicts.get(case_id, ())
        says_as_much = len(scored) >= len(entry) and (is_as_at_base or status is not Status.BETTER)
        if status in (Status.WORSE, Status.ERROR) or says_as_much:
            verdicts[case_id] = scored
            if is_as_at_base:
                decided[case_id] = status
    now = replace(
        now, verdicts=verdicts, samples=run.side.samples, tools=run.side.tools if run.side.complete else now.tools
    )
    return compare(before, now, reasons=reasons, decided=decided)


def _gaps(run: ScoredRun, baseline: Baseline | None) -> Iterator[tuple[str, Hint]]:
    """The cases that did not run, and those that have no entry."""
    suite = run.suite
    if len(run.side.verdicts) < len(suite.cases):
        problem = f"only {len(run.side.verdicts)} of its {counted(len(suite.cases), 'case')} ran"
        if run.skipped is not None:
            problem += f" (skipped: {run.skipped})"
        yield problem, Hint(_NOT_SELECTED)

    unrecorded = [case_id for case_id in suite.cases if baseline is None or case_id not in baseline.verdicts]
    if unrecorded and not run.side.seal:
        problem = f"{counted(len(unrecorded), 'case')} with no entry in the baseline ({few(unrecorded)})"
        yield problem, Hint("Record that", command(suite, UPDATE))


def _real(path: Path) -> Path:
    """As git spells it, with no link among its folders."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def bare_suite(baseline: Path) -> AnySuite:
    """It stands in for a suite that is not at hand. It has no cases, but knows which verdicts are right."""
    kind = suite_class(str(kind_of_baseline(baseline)))
    return kind(Path(f"{suite_stem(baseline)}.yaml"), kind.spec_model(), cases={})


def parsed(content: bytes | None, path: Path, suite: AnySuite | None = None) -> Baseline | None:
    """None if it is damaged."""
    try:
        return parse_baseline(content or b"", path, suite or bare_suite(path))
    except InputError:
        return None


# Baselines that were moved or renamed


def moves(gone: Mapping[Path, Baseline | None], new: Mapping[Path, Baseline | None]) -> dict[Path, Path]:
    """From old paths to new ones. A pair shares at least half of the old one's cases, or keeps the file's name."""
    candidates = []
    for old, before in gone.items():
        for path, now in new.items():
            if before is None or now is None or kind_of_baseline(old) != kind_of_baseline(path):
                continue
            shared, same_name = _shared(before, now), old.name == path.name
            if shared >= 0.5 or (shared and same_name):
                same_router = router_of(old) == router_of(path)
                likeness = (shared, same_name, same_router, before == now)
                candidates.append((likeness, old, path))
    found: dict[Path, Path] = {}
    for _, old, path in sorted(candidates, reverse=True):
        if old not in found and path not in found.values():
            found[old] = path
    return found


def _shared(before: Baseline, now: Baseline) -> float:
    if before.seal and now.seal:
        return float(before.seal.digest == now.seal.digest)
    return len(before.verdicts.keys() & now.verdicts.keys()) / max(len(before.verdicts), 1)
