"""The one process that sees every report: it scores the run, reports the gates, writes the files and the summary."""

from __future__ import annotations

import contextlib
import os
import sys
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pytest

from ..conclude import remove_baseline, score_and_record
from ..core.checks import Hint
from ..core.errors import InputError, relative
from ..core.judging import observe
from ..core.observations import Observation, Sample
from ..core.secrets import redact
from ..core.suite import AnySuite
from ..ratchet.options import in_force
from ..ratchet.run import ObservedSuite, Selection
from ..ratchet.score import SuiteScore
from ..report.document import Document, build
from ..report.formatting import encodable, printable, printable_lines
from ..report.suite import SuiteReport
from ..report.terminal import summary
from . import baselines_read, compat, options, suite_at
from .collection import item_class
from .contract import Payload
from .items import PAYLOAD
from .selection import from_root, paths_of, selection_of

if TYPE_CHECKING:
    from ..base.git import Commit
    from ..ratchet.branch import BaseComparison
    from ..report.base import BaseReport
    from ..report.folder import ReportFolder

_COLOURS = {"bad": {"red": True}, "warning": {"yellow": True}, "good": {"green": True}, "plain": {}}
_FAILURES_SHOWN = 20


class Controller:
    def __init__(self, config: pytest.Config, *, has_tests: bool) -> None:
        """Without `has_tests`, the run has selected none of ours. It then has a base only if it names one."""
        self._config = config
        self._runs: dict[str, ObservedSuite] = {}
        """By the part of a node id that names the file."""
        self._settled: set[tuple[Path, str]] = set()
        """The suites and routers whose settings are final."""
        self._orphans: list[Path] = []
        self._problems: dict[str, None] = {}
        self._untested_problems = 0
        """Those that no failed test stands for."""
        self._concluding = False
        self._document: Document | None = None
        self._to_rerun: list[str] = []
        self._has_written = False
        try:
            self._base = _base_commit(config) if has_tests or config.option.route_base is not None else None
            self._folder = _report_folder(config)
        except InputError as error:
            raise pytest.UsageError(printable_lines(str(error))) from None

    @contextlib.contextmanager
    def _failing_the_run(self) -> Iterator[None]:
        """An error that left a hook would be an INTERNALERROR."""
        try:
            yield
        except InputError as error:
            self._problems[str(error)] = None
            self._untested_problems += 1

    def announce(self) -> None:
        terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal and options(self._config).in_ci:
            terminal.write_line(printable(in_force(options(self._config))))

    # While the tests run

    def record(self, report: pytest.TestReport) -> None:
        payload: Payload | str | None = vars(report).pop(PAYLOAD, None)
        if self._concluding:
            return
        file, _, name = report.nodeid.partition("::")
        router, bracket, rest = name.partition("[")
        if not bracket and payload is None:
            self._record_plain(report)
            return

        if file not in self._runs:
            suite = suite_at(self._config, from_root(self._config, report.location[0]))
            self._runs[file] = ObservedSuite(suite, baselines=baselines_read(self._config, suite))
        run = self._runs[file]
        if isinstance(payload, str):
            payload = Payload.unpacked(run.suite, payload)  # even if it is dropped, later ones may refer to its tools
        if str(report.outcome) == "rerun":  # pytest-rerunfailures will report this case again
            return

        if payload is not None:
            self._take(run, router, payload)
        elif report.skipped:
            run.router(router).skipped = _skip_reason(report)
        elif report.failed and report.when == "teardown":
            self._problems[f"the teardown of {report.nodeid} failed"] = None
        elif report.failed:
            test_id = rest.rpartition("]")[0]  # xdist may add @GROUP after it
            self._take(run, router, _lost(run.suite, test_id, report))

    def _record_plain(self, report: pytest.TestReport) -> None:
        """A test that is about no router: an orphaned baseline, or a held-out check that could not be made."""
        if report.failed:
            self._problems[f"FAILED  {report.nodeid}"] = None
        elif report.passed and report.location[0].endswith(".jsonl"):
            self._orphans.append(self._config.rootpath / report.location[0])

    def _take(self, run: ObservedSuite, name: str, payload: Payload) -> None:
        if payload.heldout is not None:
            run.heldout = payload.heldout
            return
        router = run.router(name)
        run.collected = payload.collected or run.collected
        router.used_responses += payload.used

        by_case = defaultdict(list)
        for observation in payload.observations:
            by_case[observation.case].append(observation)
        if router.observations.keys().isdisjoint(by_case):  # else a plugin has run the test twice
            self._store(run, name, payload.observations, self._take_settings(run, name, payload))
        router.observations.update(by_case)

        # A noisy router's last test may bring further samples of cases that have been reported.
        resampled = [one for one in payload.resampled if one.case in router.observations]
        for observation in resampled:
            router.observations[observation.case].append(observation)
        self._store(run, name, resampled, None)

    def _take_settings(self, run: ObservedSuite, name: str, payload: Payload) -> Mapping[str, Any] | None:
        """They are final with the first answer, which may tell a router its model. Then they are returned, once."""
        if payload.settings is None or (run.suite.path, name) in self._settled:
            return None
        run.router(name).settings = payload.settings
        if not any(observation.replies for observation in payload.observations):
            return None
        self._settled.add((run.suite.path, name))
        return payload.settings

    def _store(
        self, run: ObservedSuite, router: str, observations: Sequence[Observation], settings: Mapping[str, Any] | None
    ) -> None:
        """Each goes to observations.jsonl at once, so that a killed run keeps its answers."""
        if self._folder is None or not observations or not item_class(run.suite).shows_cases:
            return
        origin = {"path": relative(run.suite.path, self._config.rootpath)}
        if self._config.option.route_shard:
            origin["shard"] = "{}/{}".format(*self._config.option.route_shard)
        with self._failing_the_run():
            self._folder.append(run.suite, router, observations, settings, origin)

    # After the last test

    def conclude(
        self,
        session: pytest.Session,
        not_collected: Mapping[str, str],
        left_out: Mapping[str, Sequence[str]],
        *,
        finished: bool,
    ) -> None:
        """`not_collected` has the files that failed to load, with our own message for those that are suites."""
        self._concluding = True
        for file, message in not_collected.items():
            self._problems[message or f"{file} could not be collected"] = None
        if self._runs and not finished:
            ending = ", so nothing was recorded" if options(self._config).recording else ""
            self._problems[f"the run stopped early{ending}"] = None

        # A file that fails to load stops a serial run before it starts, but not one under xdist.
        is_whole = finished and not not_collected
        scores = self._score(may_write=is_whole)
        not_loaded = [file for file, message in not_collected.items() if message]
        selection = selection_of(self._config, left_out, not_loaded, self._base)
        base = self._compare_with_base(list(scores.values()), selection) if is_whole else None
        verbose = self._config.option.verbose > 0
        document = build(list(scores.values()), list(self._problems), selection, base, verbose=verbose)

        for file, report in zip(scores, document.suites, strict=True):
            _report_gates(session, file, report)
            self._to_rerun += _tests_behind_failed_gates(file, report)
            _offer_to_benchmark(self._config, file, report)
        if document.base:
            _report_base(session, document.base)
        if self._folder:
            with self._failing_the_run():
                self._folder.write(document)
                self._has_written = True
        self._document = replace(document, problems=list(self._problems))
        session.testsfailed += self._untested_problems

    def _score(self, *, may_write: bool) -> dict[str, SuiteScore]:
        told = options(self._config)
        scores = {}
        for file, run in sorted(self._runs.items()):
            with self._failing_the_run():  # as when a baseline was damaged while the cases ran
                scores[file] = score_and_record(run, told, may_write=may_write)
        if may_write:
            for orphan in self._orphans:
                with self._failing_the_run():
                    remove_baseline(orphan, str(told.accept))
        return scores

    def _compare_with_base(self, scores: list[SuiteScore], selection: Selection) -> BaseComparison | None:
        if self._base is not None:
            from ..ratchet.branch import compare_with_base

            with self._failing_the_run():
                return compare_with_base(self._base, scores, selection, self._config.option.route_accept)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self) -> Generator[None]:
        yield
        # A gate is no item that --lf could select, so its cases stand in for it.
        if self._to_rerun:
            compat.add_to_last_failed(self._config, self._to_rerun)

    # The terminal

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        word = getattr(report, "routecontract_word", None)
        if word and report.passed and not hasattr(report, "wasxfail"):
            return "passed", ".", word
        return None

    @pytest.hookimpl(wrapper=True, tryfirst=True, specname="pytest_terminal_summary")
    def pytest_terminal_summary_failures(self, terminalreporter: Any) -> Generator[None]:
        """Keep pytest's list of failures readable when a thousand cases fail, as on a first run."""
        hidden = 0
        with compat.reports_to_print(terminalreporter) as reports:
            for category in ("failed", "error"):
                if category in reports and self._config.option.verbose <= 0:
                    shown = _few(reports[category])
                    hidden += len(reports[category]) - len(shown)
                    reports[category] = shown
            _drop_repeated_hints(reports.get("failed", []))
            if "" in reports and self._config.option.durations is None:
                # For each failure, pytest searches all these setup and teardown reports for captured output.
                reports[""] = [report for report in reports[""] if report.sections]
            yield
        if hidden and not self._config.option.no_summary:
            terminalreporter.line(f"and {hidden} more like these; -v shows them all", red=True)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        document = self._document
        if document is None or not (document.suites or document.base or self._orphans or self._untested_problems):
            return
        terminalreporter.section("routecontract")
        width = self._config.get_terminal_writer().fullwidth
        for line in summary(document, width=width, verbose=self._config.option.verbose > 0):
            terminalreporter.line(encodable(line.text, sys.stdout.encoding), **_COLOURS[line.tone])
        if self._has_written:
            terminalreporter.line(printable(f"reports are in {self._config.option.route_report}"))


def _base_commit(config: pytest.Config) -> Commit | None:
    ref = options(config).base
    if ref is None:
        return None
    from ..base.git import Repository

    return Repository.around(paths_of(config, None)[0]).merge_base(ref)


def _report_folder(config: pytest.Config) -> ReportFolder | None:
    if config.option.route_report is None:
        return None
    from ..report.folder import ReportFolder

    return ReportFolder(config.invocation_params.dir / config.option.route_report)


def _skip_reason(report: pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    return getattr(report, "wasxfail", "")


def _lost(suite: AnySuite, test_id: str, report: pytest.TestReport) -> Payload:
    """A test that failed with no answer to show, as when its worker crashed. Its cases stay in the denominator."""
    if compat.worker_crashed(report):
        error = "its worker crashed"
    else:
        crash = getattr(report.longrepr, "reprcrash", None)
        error = redact(getattr(crash, "message", "its test could not run"))
    kind = item_class(suite)
    if kind.shows_cases and test_id in suite.cases:
        case_ids = [test_id]
    else:
        case_ids = [case_id for case_id in suite.cases if kind.test_id(case_id) == test_id]
    return Payload(suite, [observe(suite, case_id, Sample(error=error)) for case_id in case_ids])


# The ratchet, the gates and the base, as tests. They exist only after the last case, so they are never collected.


def _report_gates(session: pytest.Session, file: str, report: SuiteReport) -> None:
    """Passing ones too: that is what clears them from --lf."""
    session.testscollected += len(report.gates)  # for the exit status and the percentages
    for gate in report.gates:
        lines = [gate.summary, *gate.details]
        _report_test(session, file, gate.name, gate.status, lines, gate.hints, {report.suite.kind: 1})


def _report_base(session: pytest.Session, base: BaseReport) -> None:
    if session.testscollected:  # a run that selected nothing keeps the exit status that says so
        session.testscollected += 1
    lines = [notice.text.removeprefix("base: ") for notice in base.failures]
    _report_test(session, "routecontract", "base", "failed" if lines else "passed", lines, base.hints, {})


def _report_test(
    session: pytest.Session,
    file: str,
    name: str,
    status: Literal["passed", "failed", "skipped"],
    lines: Iterable[str],
    next_steps: Iterable[Hint],
    keywords: Mapping[str, Literal[1]],
) -> None:
    name = printable(name)
    nodeid = f"{file}::{name}"
    location = file, 0, name
    hints = [printable(str(hint)) for hint in next_steps]
    message = printable_lines("\n".join([*map(printable, lines), *hints]))
    longrepr = {"failed": message, "skipped": (file, 1, f"Skipped: {message}"), "passed": None}[status]

    hook = session.config.hook
    hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
    for report in (
        pytest.TestReport(nodeid, location, keywords, "passed", None, "setup"),
        pytest.TestReport(nodeid, location, keywords, status, longrepr, "call", routecontract_hints=hints),
        pytest.TestReport(nodeid, location, keywords, "passed", None, "teardown"),
    ):
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)


def _tests_behind_failed_gates(file: str, report: SuiteReport) -> Iterator[str]:
    """The node ids of the cases that it takes to judge them again."""
    test_id = item_class(report.suite).test_id
    for result in report.gates:
        if result.status == "failed":
            for router, case_id in result.needs:
                yield f"{file}::{router}[{test_id(case_id)}]"


# pytest's list of failures


def _few(reports: list[Any]) -> list[Any]:
    """One case for each error, then regressions, then new misses. Other tests and gates all stay."""
    cases = [report for report in reports if hasattr(report, "routecontract_cause")]
    first_by_cause: dict[str, Any] = {}
    for report in cases:
        first_by_cause.setdefault(report.routecontract_cause or report.nodeid, report)
    ranked = sorted(first_by_cause.values(), key=lambda report: (report.routecontract_is_new_miss, report.start))
    dropped = set(map(id, cases)) - set(map(id, ranked[:_FAILURES_SHOWN]))
    return [report for report in reports if id(report) not in dropped]


def _drop_repeated_hints(reports: list[pytest.TestReport]) -> None:
    """A hint stays in the last failure that has it, which is the one that is still on the screen."""
    seen: set[str] = set()
    for report in reversed(reports):
        hints = getattr(report, "routecontract_hints", ())
        if seen.intersection(hints):
            lines = [line for line in str(report.longrepr).split("\n") if line not in seen]
            report.longrepr = "\n".join(lines).rstrip()
        seen.update(hints)


# pytest-benchmark gets the latencies that were measured anyway, for its table, its JSON and its comparisons.


def _offer_to_benchmark(config: pytest.Config, file: str, report: SuiteReport) -> None:
    # Our summary has the latency already, so it takes a flag. The options do not tell a default from a given value.
    given = *config.invocation_params.args, *config.getini("addopts"), *os.environ.get("PYTEST_ADDOPTS", "").split()
    if not any(str(argument).startswith("--benchmark-") for argument in given):
        return
    for router in report.answered:
        results = router.side.results
        if results.latencies:
            # --benchmark-compare matches by name, and must not match contended timings with quiet ones.
            name = f"{router.name} (contended)" if results.contended else router.name
            seconds = [milliseconds / 1000 for milliseconds in results.latencies]
            compat.add_benchmark(config, f"{file}::{name}", printable(report.suite.name), seconds)
