"""Every use of a private name or the inner state of pytest, pytest-xdist and pytest-benchmark.

Each function has a test in tests/plugin/test_compat.py, which says what it takes for granted.
"""

import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import pytest
from _pytest.fixtures import FixtureDef
from _pytest.mark.expression import Expression

_F = TypeVar("_F", bound=pytest.Function)


# pytest: fixtures and parameters


def fixture_definitions(test: pytest.Function) -> Mapping[str, Sequence[FixtureDef[Any]]]:
    """By name, for each fixture that the test needs and that exists. The last of a name overrides the others."""
    return test._fixtureinfo.name2fixturedefs


def parameter_ids(test: pytest.Function) -> Sequence[str]:
    """The parts of what stands in the brackets of its name, one for each time that it was parametrized."""
    return test.callspec._idlist


def copy_test(
    template: pytest.Function, kind: type[_F], name: str, test_id: str, marks: Iterable[pytest.Mark], **fields: Any
) -> _F:
    """The test `name[test_id]`, with the template's fixtures and parameters.

    It is what `parametrize` would make, but faster, and with an id that stays readable outside ASCII.
    """
    callspec = dataclasses.replace(template.callspec, _idlist=[test_id], marks=[*template.callspec.marks, *marks])
    return kind.from_parent(
        template.parent,
        name=f"{name}[{test_id}]",
        originalname=name,
        callobj=_no_body,
        callspec=callspec,
        fixtureinfo=template._fixtureinfo,
        **fields,
    )


def _no_body() -> None:
    """A case's item calls its router itself."""


# pytest: selection


def marker_filter(expression: str) -> Callable[[pytest.Item], bool]:
    """Whether `-m expression` takes a test."""
    compiled = Expression.compile(expression)

    def takes(item: pytest.Item) -> bool:
        def has_marker(name: str, /, **arguments: object) -> bool:
            return any(arguments.items() <= mark.kwargs.items() for mark in item.iter_markers(name))

        return compiled.evaluate(has_marker)

    return takes


def add_to_last_failed(config: pytest.Config, nodeids: Iterable[str]) -> None:
    """Have --lf run these tests. pytest writes its own list when the session finishes, so call this after that."""
    cache = getattr(config, "cache", None)
    if cache is not None:
        cache.set("cache/lastfailed", cache.get("cache/lastfailed", {}) | dict.fromkeys(nodeids, True))


# pytest: the reports of a session


@contextlib.contextmanager
def reports_to_print(terminal: Any) -> Iterator[dict[str, list[Any]]]:
    """The terminal's reports by category, with "" for setups and teardowns that passed.

    A list may be replaced. The whole ones are put back at the end, for pytest's last line.
    """
    whole = dict(terminal.stats)
    try:
        yield terminal.stats
    finally:
        terminal.stats.update(whole)


# pytest-xdist


def worker_count(config: pytest.Config) -> int | None:
    """None unless this process is a worker."""
    worker_input = getattr(config, "workerinput", None)
    return None if worker_input is None else int(worker_input["workercount"])


def folder_of_all_workers(config: pytest.Config) -> Path | None:
    """xdist gives each worker on this machine a temporary folder, and all of these are in one."""
    own = config.getoption("basetemp", None) if worker_count(config) else None
    return Path(own).parent if own else None


def send_to_controller(config: pytest.Config, key: str, value: object) -> None:
    """A worker hands it over when it ends. In any other process this does nothing."""
    getattr(config, "workeroutput", {})[key] = value


def worker_crashed(report: pytest.TestReport) -> bool:
    return str(report.when) == "???"


def worker_queue(session: pytest.Session) -> Callable[[], list[pytest.Item]]:
    """Gives the tests that this worker has been handed, and has not started. Before xdist 3.7 it gives none."""
    plugins = session.config.pluginmanager.get_plugins()
    workers: list[Any] = [plugin for plugin in plugins if hasattr(getattr(plugin, "torun", None), "lock")]

    def waiting() -> list[pytest.Item]:
        if not workers:
            return []
        with workers[0].torun.lock() as queue:
            indices = [workers[0].nextitem_index, *queue]
        return [session.items[index] for index in indices if isinstance(index, int)]

    return waiting


# pytest-benchmark


@contextlib.contextmanager
def as_benchmarks(config: pytest.Config, tests: Iterable[pytest.Function]) -> Iterator[None]:
    """During selection, --benchmark-only skips each test that does not name the `benchmark` fixture."""
    names = {}
    if config.getoption("benchmark_only", False):
        names = {test: test.fixturenames for test in tests}
    for test in names:
        test.fixturenames = [*names[test], "benchmark"]
    yield
    for test in names:
        test.fixturenames = names[test]


def add_benchmark(config: pytest.Config, nodeid: str, group: str, seconds: Iterable[float]) -> None:
    """Hand over times that are measured already. It does nothing if pytest-benchmark is absent or turned off."""
    session = getattr(config, "_benchmarksession", None)
    if session is None or session.disabled or session.skip:
        return
    from pytest_benchmark.fixture import BenchmarkFixture

    # Before 5.3.1 it reads `_nodeid`.
    node = SimpleNamespace(name=nodeid.partition("::")[2], nodeid=nodeid, _nodeid=nodeid)
    fixture = BenchmarkFixture(
        node,
        add_stats=session.benchmarks.append,
        logger=session.logger,
        warner=warnings.warn,
        disabled=False,
        group=group,
        **session.options,
    )
    benchmark = fixture._make_stats(iterations=1)
    for duration in seconds:
        benchmark.update(duration)
