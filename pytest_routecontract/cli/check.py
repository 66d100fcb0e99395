"""Lint suites, seeds and baselines without running a router."""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..core.checks import Lint
from ..core.english import counted, listing
from ..core.errors import InputError, Place
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from ..ratchet.baseline import read_baseline
from ..ratchet.compare import compare
from ..ratchet.side import Side
from ..report.blocks import Notice
from ..report.formatting import printable_lines
from ..routing.lint import lint_routing, unexpected_arguments
from ..routing.suite import RoutingSuite
from ..suites.discovery import find_foreign, find_orphans, find_suites, foreign_warning
from ..suites.lint import alike, duplicate
from ..suites.load import load_suite
from .console import say, show

_SHOWN_OF_A_KIND = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="suite files or folders (default: here)")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show all that is found, and the arguments that no case expects"
    )


def run(args: argparse.Namespace) -> int:
    paths: list[Path] = args.paths or [Path()]
    suites = _suites_with_roots(paths)
    found = []
    for folder in filter(Path.is_dir, paths):
        found += [_orphan(orphan, "its suite is gone") for orphan in find_orphans(folder)]
        found += [Lint("skipped", False, foreign_warning(path)) for path in find_foreign(folder)]
    if not suites and not found:
        rule = "A suite is named NAME.routing.yaml or NAME.phrasing.yaml (or .yml, or .json)"
        remedy = "Rename yours, or make one with `routecontract init FILE`"
        raise InputError(paths[0], f"there is no suite in this folder. {rule}. {remedy}")
    _print(found, args.verbose)
    unreadable = 0
    for path, root in suites.items():
        try:
            suite = load_suite(path)
            lints = [*_lints(suite, root), *_orphans(suite)]
        except InputError as error:
            unreadable += 1
            say(f"ERROR    {error}")
        else:
            say(f"{Place(path)}: {counted(len(suite.written), 'case')}")
            say(*(f"  {line}" for line in suite.details))
            _print(lints, args.verbose)
            if args.verbose and isinstance(suite, RoutingSuite) and not suite.spec.sealed:
                say(*(f"  no case expects {gap}" for gap in unexpected_arguments(suite)))
            found += lints
    failures = sum(one.fails for one in found)
    warnings = len(found) - failures
    totals = [counted(unreadable, "error")] if unreadable else []
    totals += [counted(failures, "failure"), counted(warnings, "warning")]
    say(f"{counted(len(suites), 'suite')}: {', '.join(totals)}")
    if unreadable:
        return 2
    return 1 if failures or (args.strict and warnings) else 0


def _suites_with_roots(paths: Sequence[Path]) -> dict[Path, Path]:
    suites = {}
    for path in paths:
        root = _root(path)
        suites.update(dict.fromkeys(find_suites(path) if path.is_dir() else [path], root))
    return suites


def _root(path: Path) -> Path:
    """Where to look for the open suites that a sealed one is held out from."""
    if not path.exists():
        raise InputError(path, "there is no such file or folder. Name a suite, or a folder of them")
    if path.resolve().is_relative_to(Path.cwd().resolve()):
        return Path()
    return path if path.is_dir() else path.parent


def _lints(suite: AnySuite, root: Path) -> Iterator[Lint]:
    yield from (Lint("note", False, note) for note in suite.notes)
    if isinstance(suite, RoutingSuite):
        yield from lint_routing(suite, root)
    else:
        yield from (duplicate(group, suite) for group in alike(suite.written.values(), suite.case_model.inputs))


def _orphans(suite: AnySuite) -> Iterator[Lint]:
    for router, path in suite.baselines().items():
        baseline = read_baseline(path, suite)
        if fixture_of(router) not in suite.routers:
            yield _orphan(path, f"the suite does not list {router!r}")
            continue
        lost = compare(baseline, Side(suite, router)).lost_entries if baseline else []
        if lost:
            yield _orphan(path, f"it has entries with no case ({listing(lost)})")


def _orphan(path: Path, problem: str) -> Lint:
    return Lint("orphan", True, f"{Place(path)}: {problem}. Put that back, or run pytest --route-accept=REASON")


def _print(lints: Iterable[Lint], in_full: bool) -> None:
    groups: dict[tuple[bool, str], list[str]] = defaultdict(list)
    for one in sorted(lints, key=lambda one: not one.fails):
        groups[one.fails, one.kind].append(one.message)
    for (fails, kind), messages in groups.items():
        shown: Sequence[str] = messages if in_full else messages[:_SHOWN_OF_A_KIND]
        if len(shown) < len(messages):
            shown = [*shown, f"and {len(messages) - len(shown)} more, which -v shows"]
        for message in map(printable_lines, shown):
            show([Notice(f"{'FAILED ' if fails else 'warning'}  {kind}: {message}".replace("\n", "\n" + " " * 7))])
