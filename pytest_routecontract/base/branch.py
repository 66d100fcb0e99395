"""Finding the baselines at the base and on this branch, and what the branch has to answer for."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..core.checks import Hint
from ..core.english import counted, few
from ..core.errors import InputError, Place
from ..core.spec import Gate, fixture_of
from ..core.suite import AnySuite
from ..ratchet.account import accuracy, recorded_accuracy
from ..ratchet.baseline import Baseline, parse_baseline, read_baseline
from ..ratchet.gates import rule_of
from ..ratchet.hints import ACCEPT, UPDATE, command, command_for, quoted
from ..ratchet.run import ScoredRun, Selection
from ..ratchet.score import SuiteScore
from ..suites.discovery import BASELINES, is_under, kind_of_baseline, suite_stem, suites_named
from ..suites.load import load_suite
from .changes import (
    PATTERN,
    REMOVED,
    Acceptance,
    BaseComparison,
    BaselineChange,
    Loss,
    RuleChange,
    read_acceptance,
    write_acceptance,
)
from .compare import BaselinePair, bare_suite, label_changes, with_new_names
from .git import WHOLE_HISTORY, Commit, GitError, existing_folder, is_checked_out, past_tree

_NOT_SELECTED = "Run every case. To leave a whole router out, use -m. With shards, give --route-base to `score` alone."
_NOT_COLLECTED = "Its suite was not collected. Put it where pytest looks, or name the folders that this job is for."
_CHECK_OUT = (
    "Run `git submodule update --init --recursive`. On GitHub, give actions/checkout `submodules: recursive`. "
    "On GitLab, set `GIT_SUBMODULE_STRATEGY: recursive`."
)


def compare_with_base(
    commit: Commit, scores: Sequence[SuiteScore], selection: Selection, accept: str | None
) -> BaseComparison:
    """With `accept`, that reason is first stored for all that lacks one. Raises InputError for what it cannot check."""
    comparison = _Branch(commit, scores, selection).compare()
    if accept is None:
        return comparison
    written = [write_acceptance(change, accept, commit.id.encode()) for change in comparison.baselines]
    if not any(written):
        return comparison
    comparison = _Branch(commit, scores, selection).compare()
    note = f"the reason is in a new file, baselines/{PATTERN}. Commit it"
    return replace(comparison, notes=[*comparison.notes, note])


class _Branch:
    """A suite is known here by its stem: its path without the last extension, which a baseline's name also gives."""

    def __init__(self, commit: Commit, scores: Sequence[SuiteScore], selection: Selection) -> None:
        self._commit = commit
        self._repository = commit.repository
        self._selection = selection
        self._paths = [_real(path) for path in selection.paths]
        self._left_out = {_real(path).with_suffix(""): routers for path, routers in selection.left_out.items()}
        self._at_base = commit.files_in("baselines")
        self._notes = list(commit.notes)
        self._suites: dict[Path, AnySuite | None] = {}
        self._runs: dict[Path, ScoredRun] = {}
        for score in scores:
            self._suites[_real(score.suite.path).with_suffix("")] = score.suite
            for run in score.runs:
                self._runs[_real(run.suite.baseline_path(run.router))] = run

    def compare(self) -> BaseComparison:
        self._check_that_git_has_the_suites()
        self._check_submodules()
        pairs = [(old, new) for old, new in self._pairs() if self._is_asked_for(old) or self._is_asked_for(new)]
        todays_stems = {suite_stem(old): suite_stem(new or old) for old, new in pairs if old}
        old_suites = self._old_suites(todays_stems)

        changes = []
        for old, new in pairs:
            old_suite = old_suites.get(suite_stem(old)) if old else None
            changes.append(self._change(old, new, old_suite))
        rules = []
        for stem, old_suite in old_suites.items():
            suite = self._suite(todays_stems[stem])
            if suite:
                rules += [RuleChange(suite.path, what) for what in _changed_rules(old_suite, suite)]
        return BaseComparison(self._commit.ref, self._commit.id, changes, rules, self._notes)

    # What cannot be checked

    def _check_that_git_has_the_suites(self) -> None:
        for path, run in self._runs.items():
            if run.cases and not self._repository.has(path):
                problem = f"its baselines are not in the repository {self._repository.top}, so they have no base there"
                raise InputError(run.suite.path, f"{problem}. Check this suite in a run of its own.")

    def _check_submodules(self) -> None:
        """Nothing tells whether a submodule that cannot be read has suites. It fails only if the branch changed it."""
        readable = {commit.repository.top for commit in self._commit.with_submodules}
        for commit in self._commit.with_submodules:
            for folder, old_pin in commit.pins.items():
                if folder in readable or not self._overlaps_the_run(folder):
                    continue
                name, pin = f"the submodule {Place(folder)}", commit.repository.pins.get(folder)
                if pin is None:
                    self._notes.append(f"{name} was removed or moved. If it had baselines, they are not compared")
                elif is_checked_out(folder):
                    problem = f"{name} lacks the commit {old_pin[:7]}, which it had at the base"
                    raise GitError(f"{problem}. Fetch its history. {WHOLE_HISTORY}")
                elif pin != old_pin:
                    other_way = "If it has no suite, name the folders that this job is for."
                    raise GitError(f"this branch changes {name}, which is not checked out. {_CHECK_OUT} {other_way}")
                else:
                    self._notes.append(f"{name} is not checked out. If it has suites, they did not run")

    def _overlaps_the_run(self, folder: Path) -> bool:
        paths = [*self._paths, *self._runs]
        return any(folder.is_relative_to(path) or path.is_relative_to(folder) for path in paths)

    # Which baselines there are

    def _pairs(self) -> list[tuple[Path | None, Path | None]]:
        """Each baseline's path at the base, and today."""
        old = set(filter(kind_of_baseline, self._at_base))
        now = set(filter(kind_of_baseline, self._repository.files(BASELINES, tracked=True)))
        now.update(path for path in old if path.is_file())
        now.update(path for path, run in self._runs.items() if run.cases or path.exists())
        moved = self._moved(old - now, now - old)

        pairs: list[tuple[Path | None, Path | None]] = [(path, path) for path in old & now]
        pairs += [(path, moved.get(path)) for path in old - now]
        pairs += [(None, path) for path in now - old - set(moved.values())]
        return sorted(pairs, key=lambda pair: str(pair[1] or pair[0]))

    def _moved(self, gone: set[Path], new: set[Path]) -> dict[Path, Path]:
        if not gone:
            return {}
        untracked = set(filter(kind_of_baseline, self._repository.files(BASELINES, tracked=False)))
        before = {path: self._before(path) for path in gone}
        now = {path: _readable(path) for path in (new | untracked).difference(self._at_base)}
        return moves(before, now)

    def _is_asked_for(self, baseline: Path | None) -> bool:
        if baseline is None:
            return False
        return baseline in self._runs or any(is_under(baseline, path) for path in self._paths)

    def _before(self, path: Path) -> Baseline | None:
        """None if it is damaged."""
        content = self._commit.read(path) or b""
        try:
            return parse_baseline(content, path, self._suite(suite_stem(path)) or bare_suite(path))
        except InputError:
            return None

    def _now(self, path: Path) -> Baseline | None:
        run = self._runs.get(path)
        if run is None:
            return read_baseline(path, self._suite(suite_stem(path)) or bare_suite(path))
        return run.next_baseline if run.recorded else run.policy.stored

    def _suite(self, stem: Path) -> AnySuite | None:
        if stem not in self._suites:
            self._suites[stem] = _load(stem)
        return self._suites[stem]

    def _old_suites(self, todays_stems: Mapping[Path, Path]) -> dict[Path, AnySuite]:
        """The suites as they were at the base, by their stems there."""
        if not todays_stems:
            return {}
        if all(path.parent.name == "baselines" for path in self._commit.changed):
            suites = {stem: self._suite(today) for stem, today in todays_stems.items()}
        else:
            suites = self._loaded_at_base(todays_stems)
            unread = [str(Place(stem)) for stem in todays_stems if suites.get(stem) is None]
            if unread:
                self._notes.append(f"{few(unread)} cannot be loaded at the base, so edits and gates may not be listed")
        return {stem: suite for stem, suite in suites.items() if suite}

    def _loaded_at_base(self, stems: Iterable[Path]) -> dict[Path, AnySuite | None]:
        suites = {}
        try:
            with past_tree(self._commit, [stem.parent for stem in stems]) as root:
                for stem in stems:
                    with contextlib.suppress(InputError):
                        suites[stem] = _load(root / stem.relative_to(self._repository.top))
        except OSError as error:
            self._notes.append(f"cannot make a copy of the base: {error.strerror}")
        return suites

    # The reasons that the branch added

    @cached_property
    def _acceptances(self) -> list[tuple[Path, Acceptance]]:
        """Each with its folder. One that the branch only moved is not among them."""
        known = {path.name for path in self._at_base}
        pattern = f"*baselines/{PATTERN}"
        paths = {*self._repository.files(pattern, tracked=True), *self._repository.files(pattern, tracked=False)}
        return [(path.parent, read_acceptance(path)) for path in sorted(paths) if path.name not in known]

    def _accepted(self, *baselines: Path) -> list[Acceptance]:
        folders, names = {path.parent for path in baselines}, {path.name for path in baselines}
        return [one for folder, one in self._acceptances if folder in folders and one.baseline in names]

    def _whole_reason(self, *baselines: Path) -> str | None:
        return next((one.reason for one in self._accepted(*baselines) if one.changes), None)

    def _reason_for_removing(self, baseline: Path) -> str | None:
        return next((one.reason for one in self._accepted(baseline) if REMOVED in one.changes), None)

    # One baseline

    def _change(self, old: Path | None, new: Path | None, old_suite: AnySuite | None) -> BaselineChange:
        path = new or old
        assert path is not None
        suite = self._suite(suite_stem(path))
        now = self._now(new) if new else None
        if old is None:
            change = self._first(path, suite or bare_suite(path), now)
        else:
            change = self._compared(old, path, old_suite, suite, now)
        change = replace(change, old_suite=old_suite, new_suite=suite)

        if self._is_asked_for(new):
            change = self._with_its_run(change, now)
        elif new and old:
            loss = Loss("it was moved out of the paths of this run", self._whole_reason(old, new))
            change = replace(change, losses=[*change.losses, loss])
        if change.unexplained_cases or change.unexplained_losses:
            change = replace(change, hints=[self._how_to_accept(old or path, suite, now), *change.hints])
        return change

    def _first(self, path: Path, suite: AnySuite, now: Baseline | None) -> BaselineChange:
        """A baseline with nothing at the base to compare it with."""
        measure = None
        if path in self._runs:
            measure = accuracy(suite, {case.id: case.verdicts for case in self._runs[path].cases})
        measure = measure or recorded_accuracy(suite, now)
        return BaselineChange(path, suite.headline.label, now=measure, sealed=suite.spec.sealed, new_baseline=now)

    def _compared(
        self, old: Path, path: Path, old_suite: AnySuite | None, suite: AnySuite | None, now: Baseline | None
    ) -> BaselineChange:
        is_moved = old != path
        is_untouched = now is not None and not is_moved and path not in self._commit.changed
        before = now if is_untouched else self._before(old)
        if before is None or now is None:
            stand_in = old_suite or suite or bare_suite(old)
            loss = Loss(REMOVED if now is None else "it is damaged at the base", self._whole_reason(old, path))
            change = self._first(path, suite or stand_in, now)
            return replace(change, before=recorded_accuracy(stand_in, before), losses=[loss], old_baseline=before)

        run = self._runs.get(path)
        pair = BaselinePair(
            path,
            suite or old_suite or bare_suite(path),
            before,
            now,
            old_suite,
            run=run if run and run.cases else None,
            acceptances=self._accepted(old, path),
            other_reason=self._reason_for_removing(old) if is_moved else None,
        )
        return replace(pair.compare(), moved_from=old if is_moved else None)

    def _with_its_run(self, change: BaselineChange, now: Baseline | None) -> BaselineChange:
        """A baseline proves nothing unless all its cases ran."""
        if change.path in self._runs:
            gaps = dict(_gaps(self._runs[change.path], now))
            return replace(change, problems=list(gaps), hints=list(gaps.values()))
        left_out = self._left_out.get(suite_stem(change.path))
        if left_out and (change.router in left_out or fixture_of(change.router) in left_out):
            return replace(change, left_out="-m leaves it out")
        if now and now.seal and not self._selection.sealed:
            return replace(change, left_out="it is sealed, and runs only in pytest --route-sealed")
        hint = Hint(_NOT_COLLECTED if left_out is None else _NOT_SELECTED)
        return replace(change, problems=["it did not run"], hints=[hint])

    def _how_to_accept(self, baseline: Path, suite: AnySuite | None, now: Baseline | None) -> Hint:
        flags = f"{ACCEPT} --route-base={quoted(self._commit.ref)}"
        if suite is None:
            return Hint("If that is intended", command_for(existing_folder(baseline.parent.parent), flags))
        return Hint("If that is intended", command(suite, flags, now.repeats if now else 1))


def _gaps(run: ScoredRun, baseline: Baseline | None) -> Iterator[tuple[str, Hint]]:
    """The cases that did not run, and those that have no line."""
    suite = run.suite
    if not run.complete:
        problem = f"only {len(run.cases)} of its {counted(len(suite.cases), 'case')} ran"
        if run.skipped is not None:
            problem += f" (skipped: {run.skipped})"
        yield problem, Hint(_NOT_SELECTED)

    lines = baseline.lines if baseline else {}
    unrecorded = [case_id for case_id in suite.cases if case_id not in lines]
    if unrecorded and not suite.spec.sealed:
        problem = f"{counted(len(unrecorded), 'case')} with no line in the baseline ({few(unrecorded)})"
        yield problem, Hint("Record that", command(suite, UPDATE, baseline.repeats if baseline else run.repeats))


def _load(stem: Path) -> AnySuite | None:
    paths = suites_named(stem.parent, stem.name)
    return load_suite(paths[0]) if paths else None


def _readable(path: Path) -> Baseline | None:
    try:
        return read_baseline(path, bare_suite(path))
    except InputError:
        return None


def _real(path: Path) -> Path:
    """As git spells it, with no link among its folders."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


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
                same_router = Path(old.stem).suffix == Path(path.stem).suffix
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
    return len(before.lines.keys() & now.lines.keys()) / max(len(before.lines), 1)


# A suite's keys

_TOLD_ELSEWHERE = {"gates", "ratchet", "sealed", "routers", "phrasers"}


def _changed_rules(before: AnySuite, now: AnySuite) -> Iterator[str]:
    """The gates that allow more than they did, and the other keys that differ."""
    renamed = label_changes(before, now).renamed
    old_gates = [gate.model_copy(update={"intent": with_new_names(gate.intent, renamed)}) for gate in before.spec.gates]
    for gate in old_gates:
        alike = [other for other in now.spec.gates if _subject(other) == _subject(gate)]
        routers = [router for router in before.routers if gate.binds(router) and router in now.routers]
        for_each_router = [[other for other in alike if other.binds(router)] for router in routers]
        if all(_is_kept(gate, others) for others in for_each_router or [alike]):
            continue
        replacements = [_written(now, other) for other in alike if other not in old_gates]
        if replacements:
            yield f"the gate {_written(before, gate)} was loosened to {'; '.join(replacements)}"
        else:
            yield f"the gate {_written(before, gate)} was removed"
    if before.spec.ratchet != now.spec.ratchet:
        yield f"`ratchet` was {before.spec.ratchet}, and is now {now.spec.ratchet}"
    old_keys = before.spec.model_dump(exclude=_TOLD_ELSEWHERE)
    for key, value in now.spec.model_dump(exclude=_TOLD_ELSEWHERE).items():
        if with_new_names(value, renamed) != with_new_names(old_keys[key], renamed):
            yield f"`{key}` was changed"


def _subject(gate: Gate) -> object:
    return gate.metric, gate.filters, gate.stage, gate.each


def _is_kept(gate: Gate, others: Sequence[Gate]) -> bool:
    """Whether each of its bounds is in one of the others, at least as strictly."""
    as_close = [other for other in others if other.slack <= gate.slack]
    keeps_min = gate.min is None or any(other.min is not None and other.min >= gate.min for other in others)
    keeps_max = gate.max is None or any(other.max is not None and other.max <= gate.max for other in others)
    keeps_ratchet = not gate.ratchet or any(other.ratchet for other in as_close)
    keeps_rival = gate.against is None or any(other.against == gate.against for other in as_close)
    return keeps_min and keeps_max and keeps_ratchet and keeps_rival


def _written(suite: AnySuite, gate: Gate) -> str:
    rule = rule_of(gate, suite.metrics[gate.metric])
    return f"{rule} for {gate.router}" if gate.router else rule
