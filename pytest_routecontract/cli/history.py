"""Show accuracy commit by commit, from the committed baselines alone."""

import argparse
import functools
import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..base.git import Commit, Repository
from ..core.errors import InputError, Place
from ..core.metrics import Measure
from ..ratchet.baseline import Baseline
from ..ratchet.branch import bare_suite, moves, parsed
from ..ratchet.measures import accuracy
from ..report.formatting import clip, fraction, number, percent
from ..suites.discovery import BASELINES, is_under, kind_of_baseline
from .console import positive, say_blocks, width


class _Blobs(NamedTuple):
    """The ids of a file's content before a commit and after it. None where there was no such file."""

    old: str | None
    new: str | None


class _LogEntry(NamedTuple):
    commit: str
    date: str
    subject: str
    files: dict[Path, _Blobs]


class _Version(NamedTuple):
    entry: _LogEntry
    baseline: Baseline | None
    """None if the commit removed the file, or left it damaged."""
    removed: bool


class _Row(NamedTuple):
    version: _Version
    accuracy: Measure | None
    reasons: Sequence[str]
    """Those that the commit added to the baseline."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="suites, baselines or folders (default: here)")
    add("-n", "--limit", type=positive, default=20, metavar="N", help="the last N commits of each (default: 20)")
    add("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    paths = [path.resolve() for path in args.paths or [Path()]]
    repository = Repository.around(paths[0])
    log_of = functools.cache(_read_log)
    histories = {}
    for path in _committed_baselines(repository, paths):
        owner = Repository.around(path)  # a submodule has its own commits
        histories[path] = _rows(_versions(owner, log_of(owner), path), args.limit)

    if args.json:
        print(json.dumps([_as_json(path, row) for path, rows in histories.items() for row in rows], indent=2))
        return 0
    blocks = [list(_lines(path, rows)) for path, rows in histories.items()]
    if repository.is_shallow:
        blocks.append(["This clone is shallow. For the older commits, run: git fetch --unshallow"])
    say_blocks(blocks)
    return 0


# Reading the log


def _committed_baselines(repository: Repository, paths: Sequence[Path]) -> list[Path]:
    head = Commit(repository, repository.commit_named("HEAD"), "HEAD")
    committed = sorted(filter(kind_of_baseline, head.files_in("baselines")))
    chosen = []
    for path in paths:
        found = [baseline for baseline in committed if is_under(baseline, path)]
        if not found:
            raise InputError(path, "no baseline is committed here. Run pytest --route-update, and commit baselines/.")
        chosen += found
    return list(dict.fromkeys(chosen))


def _read_log(repository: Repository) -> list[_LogEntry]:
    """The commits that changed a baseline, the newest first. A merged branch counts as its merge commit."""
    form = ["--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature"]
    fields = iter(repository.fields("log", *form, "--format=%h %cs %s", "HEAD", "--", BASELINES))
    entries: list[_LogEntry] = []
    for field in fields:
        is_about_a_file = field.lstrip().startswith(":")
        if not is_about_a_file:
            commit, date, subject = field.split(" ", 2)
            entries.append(_LogEntry(commit, date, subject, {}))
            continue
        path = repository.top / next(fields)
        if kind_of_baseline(path):
            old, new = (blob if blob.strip("0") else None for blob in field.split()[2:4])
            entries[-1].files[path] = _Blobs(old, new)
    return entries


def _versions(repository: Repository, log: Sequence[_LogEntry], path: Path) -> Iterator[_Version]:
    """The newest first. A baseline that was moved or renamed is followed."""
    for entry in log:
        blobs = entry.files.get(path)
        if blobs is None:
            continue
        baseline = _parsed(repository, path, blobs.new)
        yield _Version(entry, baseline, removed=blobs.new is None)
        if blobs.old is None and baseline:
            path = _earlier_path(repository, entry, path)


def _earlier_path(repository: Repository, entry: _LogEntry, path: Path) -> Path:
    gone = {old: _parsed(repository, old, blobs.old) for old, blobs in entry.files.items() if blobs.new is None}
    if not gone:
        return path
    added = {new: _parsed(repository, new, blobs.new) for new, blobs in entry.files.items() if blobs.old is None}
    came_from = {new: old for old, new in moves(gone, added).items()}
    return came_from.get(path, path)


def _parsed(repository: Repository, path: Path, blob: str | None) -> Baseline | None:
    return parsed(repository.content(path, blob), path) if blob else None


# Showing it


def _rows(versions: Iterator[_Version], limit: int) -> list[_Row]:
    """The oldest first. One more version is read than is shown, to tell which reasons were there before."""
    rows = []
    known: set[tuple[str | None, str]] = set()
    for version in reversed(list(islice(versions, limit + 1))):
        reasons = _reasons(version.baseline)
        added = sorted({reason for _, reason in reasons - known})
        rows.append(_Row(version, accuracy(version.baseline) if version.baseline else None, added))
        known = reasons
    return rows[-limit:]


def _reasons(baseline: Baseline | None) -> set[tuple[str | None, str]]:
    """Each with the id of its case, if it has one."""
    if baseline is None:
        return set()
    by_case = {None: baseline.reason} | dict(baseline.reasons)
    return {(case_id, reason) for case_id, reason in by_case.items() if reason}


def _lines(path: Path, rows: Sequence[_Row]) -> Iterator[str]:
    yield f"{Place(path)}: {bare_suite(path).headline.label}"
    cell_width = max((len(_cell(row)) for row in rows), default=0)
    last = None
    for row in rows:
        entry, now = row.version.entry, row.accuracy
        step = ""
        if now and last and now.value != last.value:
            step = f"{(now.value - last.value) * 100:+.1f}"
        line = f"  {entry.commit[:7]}  {entry.date}  {_cell(row):>{cell_width}}  {step:>6}  "
        yield line + clip(entry.subject, max(width() - len(line), 20))
        for reason in row.reasons:
            yield f"      accepted: {reason}"
        last = now or last


def _cell(row: _Row) -> str:
    right = row.accuracy
    if right:
        return f"{fraction(right)} {percent(right.value)}" if right.of else f"{number(right.hits)} right"
    return "removed" if row.version.removed else "damaged"


def _as_json(path: Path, row: _Row) -> dict[str, Any]:
    entry, right = row.version.entry, row.accuracy
    return {
        "baseline": str(Place(path)),
        "commit": entry.commit,
        "date": entry.date,
        "subject": entry.subject,
        "right": right and right.hits,
        "cases": (right and right.of) or None,
        "reasons": row.reasons,
    }
