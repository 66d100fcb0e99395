"""Which cases a run takes: markers and -m, shards and the limit. And, for the score, what it was meant to cover."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..core.cases import FACETS
from ..core.errors import InputError, relative, suggest
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from ..ratchet.run import Selection
from ..suites.discovery import find_suites
from . import compat, options, suite_at
from .contract import Contract
from .items import ALL_CASES, CaseItem

if TYPE_CHECKING:
    from ..base.git import Commit

_OUR_MARKER = re.compile(rf"\b(?:{'|'.join([*FACETS, 'router'])})_[\w:+.\-\[\]\\/]*")
_TESTPATHS = re.compile(r"^testpaths\s*[=:].*(?:\n[ \t\]].*)*", re.MULTILINE)


class Selector:
    """The hooks of the process that collects the cases."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._markers: dict[tuple[str, str], pytest.Mark] = {}
        self.left_out: dict[str, list[str]] = {}
        """For each suite, by its path from the root, the routers and fixtures of which -m takes no case."""

    def markers(self, facets: Iterable[tuple[str, str]]) -> dict[tuple[str, str], pytest.Mark]:
        """The marker for each band, tag, language, intent or router, registered for --strict-markers."""
        wanted = dict.fromkeys(facets)
        new = {facet: re.sub(r"\W", "_", "_".join(facet)) for facet in wanted if facet not in self._markers}
        # pytest reads the whole register again whenever it meets a new name, so all are registered first.
        for (prefix, _), name in new.items():
            self._config.addinivalue_line("markers", f"{name}: cases with this {prefix}")
        for facet, name in new.items():
            self._markers[facet] = getattr(pytest.mark, name).mark
        return {facet: self._markers[facet] for facet in wanted}

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> Generator[None]:
        if not self._config.getoption("keepduplicates", False):
            items[:] = dict.fromkeys(items)  # two gates in the command may need the same case
        self._refuse_misspelt_marker(session, items)
        cases = [item for item in items if isinstance(item, CaseItem)]
        with compat.as_benchmarks(self._config, cases):
            yield
        self.left_out = _left_out(self._config, cases)
        compat.send_to_controller(self._config, "routecontract", self.left_out)

        dropped = _beyond_shard_or_limit(self._config, items)
        if dropped:
            items[:] = [item for item in items if item not in dropped]
            self._config.hook.pytest_deselected(items=list(dropped))

    # Left alone, a typo in -m selects nothing, or with `not` everything, and says no word.

    def _refuse_misspelt_marker(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        problem = self._misspelt_marker(session, items)
        if problem is None:
            return
        if compat.worker_count(self._config) is None:
            raise pytest.UsageError(problem)
        # xdist shows a worker's UsageError as a crash.
        self._config.hook.pytest_collectreport(report=pytest.CollectReport("-m", "failed", problem, []))
        items.clear()
        self._config.option.markexpr = ""

    def _misspelt_marker(self, session: pytest.Session, items: list[pytest.Item]) -> str | None:
        named = _OUR_MARKER.findall(self._config.option.markexpr)
        # A suite that failed to load, or that --lf left out, may well have it.
        if not named or session.testsfailed or self._config.getoption("lf", False):
            return None
        known = {line.partition(":")[0].partition("(")[0].strip() for line in self._config.getini("markers")}
        unknown = set(named) - known
        if unknown:
            unknown -= {mark.name for item in items for mark in item.iter_markers()}
        if unknown:  # only now is it worth loading every other suite
            unknown -= self._markers_elsewhere()  # a sealed suite's are among these, so the hint has none of them
        if not unknown:
            return None
        name = min(unknown)
        return f"-m names {name!r}, which no case has. {suggest(name, filter(_OUR_MARKER.match, known))}"

    def _markers_elsewhere(self) -> set[str]:
        """The same -m should work in any folder of a project, though only some of its suites have that marker."""
        facets: set[tuple[str, str]] = set()
        for path in find_suites(self._config.rootpath):
            with contextlib.suppress(InputError):
                suite = suite_at(self._config, path)
                facets |= {("router", router) for router in (*suite.routers, *suite.baselines())}
                facets |= {facet for case in suite.cases.values() for facet in case.facets()}
        return {mark.name for mark in self.markers(facets).values()}


# --route-shard and --route-limit


def _beyond_shard_or_limit(config: pytest.Config, items: Sequence[pytest.Item]) -> dict[pytest.Item, None]:
    """By the order of the suite file, so that it is the same cases for every router and in any order of the run."""
    shard, limit = config.option.route_shard, config.option.route_limit
    if shard is None and limit is None:
        return {}
    number, shards = shard or (1, 1)
    cases = [item for item in items if isinstance(item, CaseItem)]

    selected: dict[AnySuite, set[str]] = defaultdict(set)
    for item in cases:
        selected[item.contract.suite].add(_written_case(item))
    kept = {}
    for suite, ids in selected.items():
        # A test that runs all the cases belongs to the first shard.
        every = [ALL_CASES] if ALL_CASES in ids else list(suite.written)
        in_shard = [case_id for case_id in every[number - 1 :: shards] if case_id in ids]
        kept[suite] = set(in_shard[:limit])
    return {item: None for item in cases if _written_case(item) not in kept[item.contract.suite]}


def _written_case(item: CaseItem) -> str:
    """A variant goes where its case goes."""
    if item.case_id == ALL_CASES:
        return ALL_CASES
    return str(item.contract.suite.cases[item.case_id].original.id)


# What the run was meant to cover


def _left_out(config: pytest.Config, cases: Iterable[CaseItem]) -> dict[str, list[str]]:
    takes = compat.marker_filter(config.option.markexpr) if config.option.markexpr else None
    contracts: dict[Contract, bool] = {}
    for item in cases:
        if not contracts.get(item.contract):
            contracts[item.contract] = takes is None or takes(item)

    every: dict[str, set[str]] = defaultdict(set)
    taken: dict[str, set[str]] = defaultdict(set)
    for contract, is_taken in contracts.items():
        path = relative(contract.suite.path, config.rootpath)
        names = {contract.router, fixture_of(contract.router)}
        every[path] |= names
        if is_taken:
            taken[path] |= names
    return {path: sorted(names - taken[path]) for path, names in every.items()}


def selection_of(
    config: pytest.Config, left_out: Mapping[str, Sequence[str]], not_loaded: Iterable[str], base: Commit | None
) -> Selection:
    group, groups = config.getoption("group", None), config.getoption("splits", None)  # of pytest-split
    return Selection(
        paths=paths_of(config, base),
        left_out={from_root(config, path): routers for path, routers in left_out.items()},
        not_loaded=[from_root(config, path) for path in not_loaded],
        groups=[f"{group}/{groups}"] if group and groups else [],
        sealed=options(config).sealed,
    )


def from_root(config: pytest.Config, path: str) -> Path:
    return Path(os.path.normpath(config.rootpath / path))


def paths_of(config: pytest.Config, base: Commit | None) -> list[Path]:
    """Those in the command, and else `testpaths`. A branch must not be able to narrow them in pytest's settings."""
    here = config.invocation_params.dir
    typed = [*map(str, config.invocation_params.args), *shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))]
    paths = [argument.partition("::")[0] for argument in config.args if argument in typed]
    if not paths and config.args_source is pytest.Config.ArgsSource.TESTPATHS and _has_same_testpaths(config, base):
        # pytest forgets one that no longer exists.
        paths = [*config.args, *config.getini("testpaths")]
    if not paths or config.getoption("pyargs"):
        return [here]
    return list(dict.fromkeys(Path(os.path.normpath(here / path)) for path in paths))


def _has_same_testpaths(config: pytest.Config, base: Commit | None) -> bool:
    if base is None or config.inipath is None:
        return True
    before = base.read(config.inipath.resolve()) or b""
    return _testpaths_in(before) == _testpaths_in(config.inipath.read_bytes())


def _testpaths_in(settings: bytes) -> list[str]:
    return "".join(_TESTPATHS.findall(settings.decode(errors="replace"))).split()
