"""Score stored answers against today's suites, baselines and gates, with no router call."""

import argparse
from itertools import chain
from pathlib import Path

from ..base.git import Repository
from ..conclude import score_and_record
from ..core.errors import relative
from ..ratchet.branch import compare_with_base
from ..ratchet.options import Options, in_force, read_reason, settled
from ..ratchet.run import ObservedSuite
from ..report.blocks import Notice
from ..report.document import Document, build
from ..report.folder import ReportFolder
from ..report.formatting import printable
from ..report.terminal import summary, wrapped
from .console import show, width
from .stored import StoredRun, add_suite_option, observations_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("observations", type=Path, nargs="+", help="observations.jsonl, or its folder; one for each shard")
    add_suite_option(parser)
    add("--route-update", action="store_true", help="record better and new cases, but never a worse one")
    add("--route-accept", metavar="REASON", type=read_reason, help="record worse and deleted cases too, and why")
    add(
        "--route-strict",
        action="store_true",
        help="fail on a skipped gate or router, or on a gain that is not recorded",
    )
    add("--route-base", metavar="REF", help="fail on what this branch gave up since REF with no reason")
    add("--route-local", action="store_true", help="in CI, run as at a desk")
    add("--route-report", metavar="DIR", type=Path, help="write the reports, as pytest does")
    add("-v", "--verbose", action="store_true", help="show every slice and every change")


def run(args: argparse.Namespace) -> int:
    inputs = {observations_file(path).resolve() for path in args.observations}
    in_place = args.route_report is not None and observations_file(args.route_report).resolve() in inputs
    # Old reports go first, whatever comes of this run. But a summary beside the observations is itself an input.
    folder = None if in_place or args.route_report is None else ReportFolder(args.route_report)
    stored = StoredRun(args.observations, args.suite)
    options = settled(args)
    if options.in_ci:
        show([Notice(printable(in_force(options, runs_routers=False)))])
    document = _scored(stored, options, verbose=args.verbose)
    if in_place:
        ReportFolder(args.route_report, keep_observations=True).write(document)
    elif folder:
        for _, suite_run in sorted(stored.runs.items()):
            _copy_observations(suite_run, folder)
        folder.write(document)
    show(summary(document, width=width(), verbose=args.verbose))
    show(wrapped([Notice(""), *document.remedies, Notice("All holds." if document.holds else "FAILED")], width()))
    return 0 if document.holds else 1


def _scored(stored: StoredRun, options: Options, *, verbose: bool) -> Document:
    commit = None if options.base is None else Repository.around(min(stored.runs)).merge_base(options.base)
    problems = stored.problems()
    omissions = stored.omissions(with_answers=options.accept is None and not problems)
    runs = [run for _, run in sorted(stored.runs.items())]
    for suite_run in runs:
        suite_run.heldout = suite_run.suite.check_heldout(Path.cwd())
    scores = [score_and_record(one, options, may_write=not problems) for one in runs]
    accept = None if problems else options.accept
    base = compare_with_base(commit, scores, stored.selection, accept) if commit else None
    return build(scores, [*problems, *omissions], stored.selection, base, verbose=verbose)


def _copy_observations(run: ObservedSuite, folder: ReportFolder) -> None:
    origin = {"path": relative(run.suite.path, Path.cwd())}
    for name, router in run.routers.items():
        folder.append(run.suite, name, chain.from_iterable(router.observations.values()), router.settings, origin)
