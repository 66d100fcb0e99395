"""What one router's run found, as sentences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..core.english import counted
from ..core.errors import Place
from ..core.observations import Requests
from ..ratchet.hints import UPDATE, command
from ..ratchet.review import Cause, has_no_requests
from ..ratchet.run import ScoredRun
from ..ratchet.status import Status
from .blocks import Notice
from .cases import change
from .subject import Subject
from .table import Figures


def errors(subject: Subject, run: ScoredRun) -> Iterator[Notice]:
    by_message = defaultdict(list)
    for case in subject.shown(run.comparison.having(Status.ERROR)):
        by_message[change(run.suite, case)].append(case.id)
    for message, ids in _commonest_first(by_message):
        text = f"{run.router}  {counted(len(ids), 'case')}: {message}"
        yield Notice(text, "bad", cases=subject.refs(run.router, ids), outcome="ERROR")


def _commonest_first(by_message: Mapping[str, Sequence[str]]) -> list[tuple[str, Sequence[str]]]:
    return sorted(by_message.items(), key=lambda pair: -len(pair[1]))


def notices(subject: Subject, figures: Figures, most: int | None) -> Iterator[Notice]:
    """With at most `most` of whatever grows with the suite."""
    run = figures.run
    if run.skipped is not None:
        yield Notice(f"{run.router} was skipped: {run.skipped}", "warning")
    if not run.side.verdicts:
        return
    if not run.side.complete:
        tests = "cases and variants" if run.suite.variants else "cases"
        yield Notice(
            f"{run.router}: a partial run, {len(run.side.verdicts)} of {len(run.suite.cases)} {tests}", "warning"
        )
    yield from _warnings(subject, figures, most)
    yield from _noise(subject, run, most)
    yield from _replay(figures)
    yield from _baseline(subject, run)


def _warnings(subject: Subject, figures: Figures, most: int | None) -> Iterator[Notice]:
    run, name = figures.run, figures.name
    of_samples = {warning for case in run.side.samples.values() for one in case for warning in one.sample.warnings}
    for warning in (*sorted(of_samples), *subject.shown(run.warnings)):
        yield Notice(f"{name}: {warning}", "warning")
    for stage_name, stage in figures.stages.items():
        for message, ids in subject.shown(_commonest_first(stage.errors))[: 1 if most else None]:
            text = f"{name} passed over {counted(len(ids), 'failure')} of {stage_name}: {message}"
            yield Notice(text, "warning", cases=subject.refs(name, dict.fromkeys(ids)))

    labels = run.comparison.unguarded
    if labels:
        text = subject.naming(f"{name}: {no_passing_case(len(labels))}", labels, most and 8)
        yield Notice(text, "warning", is_routine=True)


def no_passing_case(labels: int) -> str:
    return "1 label or tool has no passing case" if labels == 1 else f"{labels} labels or tools have no passing case"


def _noise(subject: Subject, run: ScoredRun, most: int | None) -> Iterator[Notice]:
    ids = [case.id for case in run.comparison.having(Status.FLAKY)]
    if ids:
        text = f"{run.router} has {counted(len(ids), 'flaky case')}, with a new failure that chance can explain"
        yield Notice(subject.naming(text, ids, most), "warning", cases=subject.refs(run.router, ids))
    passes = max(sum(one.sample.resampled for one in case) for case in run.side.samples.values())
    if passes:
        yield Notice(
            f"{run.router} was sampled again, as a decline was in doubt: {counted(passes, 'more sample')} a case"
        )


def _replay(figures: Figures) -> Iterator[Notice]:
    run, name = figures.run, figures.name
    if has_no_requests(run.comparison) and not run.violations:
        problem = f"{name} is listed under `replay`, but made no request that can be recorded"
        yield Notice(f"{problem}. Is its model called through httpx, aiohttp, requests, urllib3 or urllib?", "warning")
    requests = figures.requests
    if requests.sent or requests.replayed:
        yield Notice(f"{name}: {requests_in_words(requests)}", is_routine=True)
    if run.policy.options.recording and Cause.WORSE in run.violations and requests.chats:
        text = f"{name}: the replies to new requests are kept, bad ones too. To ask the model again"
        yield Notice(text, "warning", command(run.suite, "--route-replay=off", UPDATE))
    elif figures.run.comparison.changed_requests and not (run.policy.options.recording or run.violations):
        text = f"{name}: its recording is out of date, which fails in CI. Record that"
        yield Notice(text, "warning", command(run.suite, UPDATE))


def requests_in_words(requests: Requests) -> str:
    text = f"{counted(requests.sent, 'request')} sent, and {requests.replayed} replayed"
    return f"{text} ({requests.cached} of them from pytest's cache)" if requests.cached else text


def _baseline(subject: Subject, run: ScoredRun) -> Iterator[Notice]:
    """What was recorded, or should be."""
    name, update = run.router, command(run.suite, UPDATE)
    if run.recorded:
        in_part = ", except for the cases that failed" if run.violations else ""
        yield Notice(f"{name} is recorded in {Place(run.suite.baseline_path(name))}{in_part}", "good")
    elif run.policy.options.recording:
        yield Notice(f"{name}: its baseline is unchanged", is_routine=True)
    elif run.violations.keys() & {Cause.ERRORS, Cause.WORSE}:
        return
    elif run.policy.stored is None:
        yield Notice(f"{name} has no baseline yet. Record one", "warning", update)
    else:
        statuses = Status.NEW_MISS, Status.EDITED, Status.BETTER
        ids = [case.id for status in statuses for case in subject.shown(run.comparison.having(status))]
        if ids:
            text = f"{name}: the baseline is out of date for {counted(len(ids), 'case')}. Record that"
            yield Notice(text, "warning", update, subject.refs(name, ids))
