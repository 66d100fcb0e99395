"""Replay in the process that runs the cases. Every router is listened to, since any may ask a model."""

import itertools
import os
from collections.abc import Generator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from ..core.english import counted
from ..core.suite import AnySuite
from ..models.cache import prune
from ..models.replay import Replayer
from ..models.rules import Rules, Shared
from ..models.tape import Tape
from ..ratchet.hints import UPDATE, command
from ..suites.discovery import find_suites
from . import compat, options, registered


def replayer_for(config: pytest.Config, suite: AnySuite, router: str) -> Replayer:
    return Replayer(Rules(suite, router, registered(config, "replay", _ReplayHooks).shared, command(suite, UPDATE)))


def _cache_folder(config: pytest.Config) -> Path | None:
    """Only a run at a desk has one."""
    if options(config).in_ci or not hasattr(config, "cache"):
        return None
    try:
        folder = config.cache.mkdir("routecontract")
    except OSError:
        return None
    config.add_cleanup(partial(prune, folder))
    return folder


class _Budget:
    def __init__(self, config: pytest.Config) -> None:
        self._most: int | None = config.option.route_budget
        self._numbers = itertools.count(compat.worker_count(config) or 1, compat.worker_count(config) or 1)
        self._folder = compat.folder_of_all_workers(config)

    def spend(self) -> str | None:
        if self._most is None or self._next_number() <= self._most:
            return None
        spent = f"the budget of {counted(self._most, 'request')} is spent"
        return f"{spent}. A run at a desk keeps the replies, so the same command goes on from here"

    def _next_number(self) -> int:
        """Workers on one machine count in one file. Others each get an equal share."""
        if self._folder is None:
            return next(self._numbers)
        with (self._folder / "routecontract-budget").open("ab", buffering=0) as file:
            file.write(b".")
            return os.lseek(file.fileno(), 0, os.SEEK_CUR)


class _User(NamedTuple):
    """A router that needs a fixture."""

    file: object
    replayer: Replayer


class _ReplayHooks:
    """A fixture may make requests too, as to embed the seeds. They go to the recording of each router that needs it."""

    def __init__(self, config: pytest.Config) -> None:
        told = options(config)
        folder, suites = cache(partial(_cache_folder, config)), cache(partial(find_suites, config.rootpath))
        self.shared = Shared(told.replay, told.recording, folder, _Budget(config).spend, suites)
        self._users: dict[object, list[_User]] = {}
        self._running: Replayer | None = None
        self._tapes: dict[object, tuple[Tape, set[Replayer]]] = {}
        """By fixture: the requests of its latest setup, and the routers that have been told of them."""

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        one_item_each = {_replayer_of(item): item for item in session.items}
        for replayer, item in one_item_each.items():
            if replayer is None:
                continue
            for fixture in _fixtures_of(item):
                self._users.setdefault(fixture, []).append(_User(item.parent, replayer))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        replayer = _replayer_of(item)
        self._running = replayer
        try:
            return (yield)
        finally:
            self._running = None
            if replayer and self._tapes:
                self._hand_over_setups(item, replayer)

    def _hand_over_setups(self, item: pytest.Item, replayer: Replayer) -> None:
        for fixture in _fixtures_of(item):
            if fixture not in self._tapes:
                continue
            tape, told = self._tapes[fixture]
            if replayer not in told:
                told.add(replayer)
                replayer.add_setup(tape)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> Generator[None, object, object]:
        replayer = self._replayer_for(fixturedef, request)
        self._tapes.pop(fixturedef, None)
        if replayer is None:
            return (yield)
        tape = Tape(replayer.rules)
        try:
            with tape.playing():
                return (yield)
        finally:
            if tape.is_used:
                self._tapes[fixturedef] = tape, set()

    def _replayer_for(self, fixture: Any, request: pytest.FixtureRequest) -> Replayer | None:
        """Another test may be the first to need a fixture that outlives it."""
        users = self._users.get(fixture, [])
        if any(user.replayer is self._running for user in users):
            return self._running
        for user in users:
            if fixture.scope in ("session", "package") or user.file is request.node:
                return user.replayer
        return None


def _replayer_of(item: pytest.Item) -> Replayer | None:
    replayer = getattr(getattr(item, "contract", None), "replayer", None)
    return replayer if isinstance(replayer, Replayer) else None


def _fixtures_of(item: Any) -> list[object]:
    return [fixture for fixtures in compat.fixture_definitions(item).values() for fixture in fixtures]
