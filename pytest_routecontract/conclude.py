"""Scoring a suite by the baselines on disk, and storing what the run leaves behind."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .core.errors import InputError
from .core.files import changing, locked, replace_file
from .core.spec import fixture_of
from .core.suite import AnySuite
from .ratchet.baseline import Baseline, read_baseline, render_baseline
from .ratchet.compare import compare
from .ratchet.options import Options
from .ratchet.reasons import BASELINE, write_acceptance
from .ratchet.run import ObservedSuite, ScoredRun
from .ratchet.score import Orphan, SuiteScore, score_suite


def score_and_record(observed: ObservedSuite, options: Options, *, may_write: bool) -> SuiteScore:
    """Without `may_write`, as after Ctrl-C, no baseline changes. Responses that were paid for are still kept."""
    if not options.recording:
        return _scored(observed, options)
    # Another shard may be recording too, so the files are read and written in one turn.
    with locked(observed.suite.path):
        score = _scored(observed, options)
        for run in score.runs:
            try:
                used = observed.routers[run.router].used_responses
                if used or score.suite.spec.replay.get(fixture_of(run.router)):
                    _record_with_responses(run, used, may_write=may_write)
                elif may_write:
                    _record(run)
            except InputError as error:
                run.write_error = str(error)
        is_whole = may_write and all(run.side.complete for run in score.runs if run.skipped is None)
        if options.accept is not None and is_whole:
            score.orphans = [_removed(score.suite, orphan, options.accept) for orphan in score.orphans]
    return score


def _scored(observed: ObservedSuite, options: Options) -> SuiteScore:
    suite, read = observed.suite, {} if options.recording else observed.baselines
    baselines = {router: read.get(router) or read_baseline(path, suite) for router, path in suite.baselines().items()}
    return score_suite(observed, baselines, options)


def _record(run: ScoredRun) -> None:
    before, after, reason = run.policy.stored, run.next_baseline, run.policy.options.accept
    if after is None:
        return
    path = run.suite.baseline_path(run.router)
    if before and reason is not None:
        # The base will compare these same two.
        write_acceptance(
            path, compare(before, replace(after, router=run.router)).unexplained, reason, render_baseline(before)
        )
    write_baseline(path, after)
    run.recorded = True


def _record_with_responses(run: ScoredRun, used: Sequence[Any], *, may_write: bool) -> None:
    """A baseline and its recording change together, or else the recording only gains responses to new requests."""
    from .models.recording import RecordingFile  # only a replayed router needs it

    file = RecordingFile(run.suite, run.router)
    has_failed_gate = any(gate.status == "failed" for gate in run.gates)
    if not may_write or run.violations:
        run.next_baseline = None
        file.keep(used)
    elif run.next_baseline is not None:
        # Until the gates hold too, the router may well be changed back.
        drop_unused = bool(used) and run.side.complete and not has_failed_gate
        with file.replacing(used, render_baseline(run.next_baseline), drop_unused=drop_unused):
            _record(run)
    elif used and not has_failed_gate:
        file.replace(used, drop_unused=run.side.complete)
    else:
        file.keep(used)


def _removed(suite: AnySuite, orphan: Orphan, reason: str) -> Orphan:
    if fixture_of(orphan.router) in suite.routers:  # its parameter may be missing here alone, as for lack of a key
        return orphan
    try:
        remove_baseline(suite.baseline_path(orphan.router), reason)
    except InputError as error:
        return orphan._replace(error=str(error))
    return orphan._replace(removed=True)


def write_baseline(path: Path, baseline: Baseline) -> None:
    with changing(path, "write this baseline"):
        replace_file(path, render_baseline(baseline))


def remove_baseline(path: Path, reason: str) -> None:
    with changing(path, "remove this baseline"):
        write_acceptance(path, [BASELINE], reason, path.read_bytes())
        path.unlink()
