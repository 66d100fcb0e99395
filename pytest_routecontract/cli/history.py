"""Show accuracy commit by commit, from the committed baselines alone."""

import argparse
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..base.git import Commit, Repository
from ..core.errors import InputError, Place
from ..core.metrics import Measure
from ..ratchet.baseline import Baseline
from ..ratchet.branch import bare_suite, parsed
from ..ratchet.measures import accuracy
from ..report.formatting import clip, fraction, number, percent
from ..suites.discovery import is_under, kind_of_baseline
from .console import positive, say_blocks, width

# A commit in `git log --raw`, with the id of the file's new content and a letter for what happened to it.
_LOG_ENTRY = re.compile(r"^(\w+) (\S+) (.*)\n+:\d+ \d+ \w+ (\w+) ([A-Z])", re.MULTILINE)
_DELETED, _COPIED = "D", "C"


class _Version(NamedTuple):
    commit: str
    date: str
    subject: str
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
    histories = {path: _rows(_versions(path), args.limit) for path in _committed_baselines(repository, paths)}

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


def _versions(path: Path) -> Iterator[_Version]:
    """The newest first. A merged branch counts as its merge commit. A moved or renamed baseline is followed."""
    repository = Repository.around(path)  # a submodule has its own commits
    form = ["--follow", "--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--no-show-signature"]
    log = repository.text("log", *form, "--format=%h %cs %s", "HEAD", "--", f":(literal){path}")
    for commit, date, subject, blob, change in _LOG_ENTRY.findall(log):
        removed = change == _DELETED
        baseline = None if removed else parsed(repository.content(path, blob), path)
        yield _Version(commit, date, subject, baseline, removed)
        if change == _COPIED:  # git would go on with another router's baseline, which only looks like this one
            return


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
        version, now = row.version, row.accuracy
        step = ""
        if now and last and now.value != last.value:
            step = f"{(now.value - last.value) * 100:+.1f}"
        line = f"  {version.commit[:7]}  {version.date}  {_cell(row):>{cell_width}}  {step:>6}  "
        yield line + clip(version.subject, max(width() - len(line), 20))
        for reason in row.reasons:
            yield f"      accepted: {reason}"
        last = now or last


def _cell(row: _Row) -> str:
    right = row.accuracy
    if right:
        return f"{fraction(right)} {percent(right.value)}" if right.of else f"{number(right.hits)} right"
    return "removed" if row.version.removed else "damaged"


def _as_json(path: Path, row: _Row) -> dict[str, Any]:
    version, right = row.version, row.accuracy
    return {
        "baseline": str(Place(path)),
        "commit": version.commit,
        "date": version.date,
        "subject": version.subject,
        "right": right and right.hits,
        "cases": (right and right.of) or None,
        "reasons": row.reasons,
    }
