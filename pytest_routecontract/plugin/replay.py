"""Replay in the process that runs the cases. Nothing is patched unless a selected router has `replay`."""

from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from ..core.suite import AnySuite
from ..models.recording import recording_path
from ..models.replay import Replayer, Tape
from ..ratchet.hints import UPDATE, command
from ..suites.discovery import find_suites
from . import compat, options, registered


def replayer_for(config: pytest.Config, suite: AnySuite, router: str) -> Replayer:
    registered(config, "replay", _ReplayHooks)

    def other_recordings() -> list[Path]:
        """On disk, since the suite that has made a request may not be among those that run."""
        others = [path for path in find_suites(config.rootpath) if path != suite.path]
        return [recording_path(path, router) for path in others]

    mode = options(config).replay
    if mode == "recorded":
        mode = "only" if recording_path(suite.path, router).exists() else "auto"
    return Replayer(
        suite,
        router,
        mode,
        updating=options(config).recording,
        update_command=command(suite, UPDATE),
        other_recordings=other_recordings,
    )


class _User(NamedTuple):
    """A replayed router that needs a fixture."""

    file: object
    replayer: Replayer


class _ReplayHooks:
    """A fixture may make requests too, as to embed the seeds. They go to the recording of each router that needs it."""

    def __init__(self, config: pytest.Config) -> None:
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
        tape = replayer.setup_tape()
        try:
            with tape.playing():
                return (yield)
        finally:
            if tape.error or tape.warnings or any(tape.requests):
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
