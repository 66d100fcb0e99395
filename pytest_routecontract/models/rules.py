"""What may answer a router's requests to a model, as the flags, its suite and its recording settle it."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..core.errors import InputError
from ..core.spec import Replay, fixture_of
from ..core.suite import AnySuite
from .apis import Request
from .cache import ReplyCache
from .recording import Entry, Recording, RecordingFile, read_entries, recording_path


@dataclass
class Shared:
    """What all the routers of one process have in common."""

    mode: Literal["auto", "only", "off", "recorded"]
    updating: bool
    cache_folder: Callable[[], Path | None]
    spend: Callable[[], str | None]
    """It counts one request against the budget, and says why not if that is spent."""
    suites: Callable[[], Sequence[Path]]
    """Those on disk, since the suite that has made a request may not be among those that run."""

    def __post_init__(self) -> None:
        self._recordings: dict[str, Recording] = {}
        self._local_models: dict[str, dict[str, str]] = {}

    def local_model(self, request: Request) -> str:
        from .local_server import model_for  # it imports an HTTP client

        return model_for(request, self._local_models)

    def all_recordings(self, router: str) -> Recording:
        """A router that several suites share may make a request only once, as to embed its index on first use."""
        if router not in self._recordings:
            entries: list[Entry] = []
            for suite in self.suites():
                with contextlib.suppress(InputError):  # there is none, or its own suite reports the error
                    entries += read_entries(recording_path(suite, router), updating=False)[1]
            self._recordings[router] = Recording(entries)
        return self._recordings[router]


class Rules:
    """What holds for all the tapes of one router."""

    def __init__(self, suite: AnySuite, router: str, shared: Shared, update_command: str) -> None:
        self.suite, self.router, self.shared, self.update_command = suite, router, shared, update_command
        settings = suite.spec.replay.get(fixture_of(router), Replay())
        self.file = RecordingFile(suite, router)
        self.recording = Recording(self.file.read(updating=shared.updating) if settings else [])
        self.ignore = settings.ignore if settings else ()
        self.mode = shared.mode if settings else "off"
        if self.mode == "recorded":
            self.mode = "only" if self.recording.by_case else "auto"
        self.is_turned_off = settings is None
        self.is_declared = not self.is_turned_off and fixture_of(router) in suite.spec.replay
        self.updating = shared.updating and not self.is_turned_off

        self.is_replayed = self.is_declared or bool(self.recording.by_case)
        """From its first request to a chat model on, if not before. A router that only embeds is left alone."""
        self.has_chats = False
        self.model_servers = set(self.recording.servers)

    @cached_property
    def cache(self) -> ReplyCache:
        return ReplyCache(self.shared.cache_folder(), f"{self.suite.path.resolve()}::{self.router}")

    @cached_property
    def mutating(self) -> set[str]:
        """The tools that are mutating in any case of the suite."""
        terms = (term for case in self.suite.written.values() for term in self.suite.terms(case).demands)
        return {term.name for term in terms if term.kind == "mutating"}
