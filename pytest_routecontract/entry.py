"""The pytest11 entry point. Every pytest run loads it, so it imports the rest only once a suite turns up."""

from __future__ import annotations

import argparse
import contextlib
import functools
import gc
import os
import re
import warnings
from collections.abc import Generator, Iterable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from . import KINDS

if TYPE_CHECKING:
    from .core.suite import AnySuite
    from .plugin.controller import Controller

_BASE_TEST = "routecontract::base"

_FLAGS_THAT_RUN_NOTHING = (
    "collectonly",
    "help",
    "markers",
    "showfixtures",
    "show_fixtures_per_test",
    "setuponly",
    "setupplan",
)


# Options


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("routecontract", "routing and phrasing contracts").addoption
    add("--route-update", action="store_true", help="record better and new cases, but never a worse one")
    add("--route-accept", metavar="REASON", type=_reason, help="record worse and deleted cases too, and why")
    add(
        "--route-strict",
        action="store_true",
        help="fail on a skipped gate or router, or on a gain that is not recorded",
    )
    add("--route-base", metavar="REF", help="fail on what this branch gave up since REF with no reason")
    add("--route-repeats", metavar="N", type=_positive, default=1, help="run each case N times")
    add("--route-concurrency", metavar="N", type=_positive, default=1, help="run up to N cases at once")
    add("--route-limit", metavar="N", type=_positive, help="run only the first N selected cases of each suite")
    add("--route-shard", metavar="I/N", type=_shard, help="run the I-th of N parts of each suite")
    add("--route-replay", choices=("auto", "only", "off"), help="whether to use recorded requests")
    add("--route-budget", metavar="N", type=_whole, help="send at most N requests to a model")
    add("--route-sealed", action="store_true", help="run sealed suites too")
    add("--route-local", action="store_true", help="in CI, run as at a desk")
    add("--route-report", metavar="DIR", help="write observations.jsonl, summary.json, summary.md and report.html")


def _reason(text: str) -> str:
    from .ratchet.options import read_reason

    return read_reason(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _whole(text: str) -> int:
    return 0 if text == "0" else _positive(text)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    # A conftest that cannot be imported ends the run before `pytest_configure`.
    if "PYTEST_XDIST_WORKER" not in os.environ:
        _remove_old_reports(early_config.invocation_params.dir, early_config.known_args_namespace)
    # This test has no file. It is judged by the whole run, which is what its id selects.
    if _BASE_TEST in early_config.known_args_namespace.file_or_dir:
        if early_config.known_args_namespace.route_base is None:
            raise pytest.UsageError(f"{_BASE_TEST} compares with a branch. Name it, as in --route-base=origin/main")
        args.remove(_BASE_TEST)


def _remove_old_reports(here: Path, options: argparse.Namespace) -> None:
    """However this run ends, the last one's reports must not pass for its own."""
    if options.route_report is None or _runs_nothing(options) or not (here / options.route_report).is_dir():
        return
    from .core.errors import InputError
    from .report.files import remove_reports

    try:
        remove_reports(here / options.route_report)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def _runs_nothing(options: argparse.Namespace) -> bool:
    return any(getattr(options, flag, False) for flag in _FLAGS_THAT_RUN_NOTHING)


def pytest_configure(config: pytest.Config) -> None:
    for flag in ("--route-accept", "--route-update"):
        if any(argument.startswith(flag) for argument in config.getini("addopts")):
            raise pytest.UsageError(f"{flag} in addopts would make every run record. Give it on the command line.")
    for kind in KINDS:
        config.addinivalue_line("markers", f"{kind}: a test from a {kind} suite")
    config.addinivalue_line("markers", "heldout: the check that a suite's cases are not among its seeds")
    if not hasattr(config, "workerinput"):
        _remove_old_reports(config.invocation_params.dir, config.option)
        config.pluginmanager.register(_Lookout(config), "routecontract-lookout")


@pytest.fixture(scope="module")
def route_suite(request: pytest.FixtureRequest) -> AnySuite:
    """The suite that is being run, for its `labels` and `seeds`."""
    suite: AnySuite | None = getattr(request.node, "suite", None)
    if suite is None:
        pytest.fail("route_suite is for the routers of a suite file, and this test is not in one", pytrace=False)
    return suite


# Our files. pytest makes a collector for any file beside a test that it was given, so these import little.


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not _is_ours(str(file_path)):
        return None
    from .core.errors import relative
    from .suites.discovery import is_orphan

    # Outside its root folder, pytest would give different files the same id.
    nodeid = relative(file_path, parent.config.rootpath)
    if file_path.suffix != ".jsonl":
        return SuiteFile.from_parent(parent, path=file_path, nodeid=nodeid)
    if is_orphan(file_path):
        return OrphanFile.from_parent(parent, path=file_path, nodeid=nodeid)
    return None


class SuiteFile(pytest.Module):
    """A made-up module, because only a module's functions can have fixtures."""

    suite: AnySuite

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.obj = ModuleType(self.path.stem)

    def collect(self) -> list[pytest.Item | pytest.Collector]:
        from .suites.discovery import foreign_warning, is_foreign

        if not self.session.isinitpath(self.path) and is_foreign(self.path):
            self._warn(foreign_warning(self.path))
            return []
        from .plugin.collection import collect_suite

        with _few_collections():
            self.suite, tests = collect_suite(self)
        return tests

    def setup(self) -> None:
        """What a stopped agent leaves running is held back between its cases too."""
        from .models.patches import patches

        scope = contextlib.ExitStack()
        scope.enter_context(patches.scope())
        self.addfinalizer(scope.close)

    def _warn(self, message: str) -> None:
        try:
            self.warn(pytest.PytestCollectionWarning(message))
        except pytest.PytestCollectionWarning as warning:
            # Even with `-W error`, another program's file must not stop the project's own tests.
            warnings.showwarning(warning, type(warning), str(self.path), 1)


class OrphanFile(pytest.File):
    """A baseline whose suite is gone."""

    def collect(self) -> list[pytest.Item]:
        from .plugin.collection import collect_orphan

        return [collect_orphan(self)]


@functools.lru_cache(maxsize=256)
def _is_ours(path: str) -> bool:
    """A quick look at a name, for every file and every report of any run."""
    folder, name = os.path.split(path)
    parts = name.split(".")
    if len(parts) < 3 or not parts[0]:  # editors and macOS leave hidden copies
        return False
    if parts[-1] == "jsonl":
        return len(parts) > 3 and parts[-3] in KINDS and Path(folder).name == "baselines"
    return parts[-2] in KINDS and parts[-1].lower() in ("yaml", "yml", "json")


@contextlib.contextmanager
def _few_collections() -> Generator[None]:
    """The cases and their tests live to the end of the run, so to scan them while they are made is wasted."""
    thresholds = young, *older = gc.get_threshold()
    gc.set_threshold(young and max(young, 100_000), *older)  # 0 turns the collector off
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


# The start and the end of the controller


class _Lookout:
    """Starts the controller once a run has selected one of our tests."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._controller: Controller | None = None
        self._has_tests = False
        self._not_collected: dict[str, str] = {}
        self._left_out: dict[str, list[str]] = {}

    def _started(self) -> Controller:
        if self._controller is None:
            from .plugin.controller import Controller

            self._controller = Controller(self._config, has_tests=self._has_tests)
            self._config.pluginmanager.register(self._controller, "routecontract-controller")
        return self._controller

    def _note_selection(self, nodeids: Iterable[str]) -> None:
        """The base of a run in CI is looked up now, before any router is paid for."""
        if self._has_tests or _runs_nothing(self._config.option):
            return
        self._has_tests = any(_is_ours(nodeid.partition("::")[0]) for nodeid in nodeids)
        if self._has_tests:
            self._started().announce()

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._note_selection(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._note_selection(ids)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        # The base is looked up before any router is paid for, and is compared even if no suite turns up.
        if self._config.option.route_base is not None and not _runs_nothing(self._config.option):
            self._started()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._left_out |= getattr(node, "workeroutput", {}).get("routecontract", {})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._not_collected[report.nodeid] = report.longreprtext if _is_ours(report.nodeid) else ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (report.when == "call" or not report.passed) and _is_ours(report.location[0]):
            self._started().record(report)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        finished = False
        try:
            result = yield
            finished = True
            return result
        finally:
            self._conclude(session, finished=finished)

    def _conclude(self, session: pytest.Session, *, finished: bool) -> None:
        option = self._config.option
        selector = self._config.pluginmanager.get_plugin("routecontract-selector")
        if selector:
            self._left_out |= selector.left_out
        # A pytest-split group with no case in it must still tell `score` that it ran.
        owes_a_report = self._left_out and option.route_report and not _runs_nothing(option)
        not_loaded = (self._not_collected and selector) or any(self._not_collected.values())
        if self._controller or owes_a_report or not_loaded:
            self._started().conclude(session, self._not_collected, self._left_out, finished=finished)
