"""One router's requests to a model, over a run: what may answer them, and where paid replies are kept."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..core.cases import Case
from ..core.errors import InputError, RunStopped
from ..core.observations import Requests, Sample
from ..core.spec import Replay, fixture_of
from ..core.suite import AnySuite
from .apis import Request
from .cache import ReplyCache
from .recording import Entry, Recording, RecordingFile, Use, read_entries, recording_path
from .tape import Rules, Tape

_NOT_REPLAYED = "a request that cannot be replayed"


@dataclass
class Shared:
    """What all the routers of one process have in common."""

    mode: Literal["auto", "only", "off", "recorded"]
    updating: bool
    cache: Callable[[], ReplyCache | None]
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


class Replayer:
    def __init__(self, suite: AnySuite, router: str, shared: Shared, update_command: str) -> None:
        settings = suite.spec.replay.get(fixture_of(router), Replay())
        self._file = RecordingFile(suite, router)
        recording = Recording(self._file.read(updating=shared.updating) if settings else [])
        mode = shared.mode if settings else "off"
        if mode == "recorded":
            mode = "only" if recording.by_case else "auto"
        self._shared, self._owner = shared, f"{suite.path.resolve()}::{router}"
        self._is_declared = settings is not None and fixture_of(router) in suite.spec.replay
        self.rules = Rules(
            suite,
            router,
            mode,
            updating=shared.updating and settings is not None,
            ignore=settings.ignore if settings else (),
            recording=recording,
            is_replayed=self._is_declared or bool(recording.by_case),
            is_turned_off=settings is None,
            update_command=update_command,
            spend=shared.spend,
            cached=self._cached,
            elsewhere=lambda: shared.all_recordings(router),
            served=shared.local_model,
        )
        self._used: list[Use] = []
        self._unread: list[Tape] = []
        """Those from before the router's first request to a chat model."""
        self._uncounted: list[Tape] = []
        self._setup_error: str | None = None

    def _cached(self, request: str, sample: int, turn: int) -> Entry | None:
        cache = self._shared.cache()
        return cache.find(self._owner, request, sample, turn) if cache else None

    def add_setup(self, tape: Tape) -> None:
        """Count a finished tape of the router's setup as its own."""
        self._setup_error = self._setup_error or tape.error
        self._uncounted.append(tape)
        self._keep(tape, is_setup=True)

    def warm_up(self, call: Callable[[], object]) -> None:
        tape = Tape(self.rules)
        with tape.playing():
            call()
        tape.error = None
        self.add_setup(tape)

    def sample(self, case: Case, number: int, run: Callable[[], Sample]) -> Sample:
        tape = Tape(self.rules, case, number)
        try:
            with tape.playing():
                sample = run()
        except BaseException:  # such as Ctrl-C
            self._keep(tape)
            raise
        if not (tape.is_used or self._uncounted or self._is_declared or self._setup_error):
            return sample

        refusal = self._setup_error or tape.error
        if refusal:
            sample = Sample(error=refusal, exception=_NOT_REPLAYED)
        self._keep(tape, sample)

        tapes = [tape, *self._uncounted]
        self._uncounted = []
        for one in tapes:
            if one.stop:
                raise RunStopped(one.stop)
        # A request of the setup tells nothing of whether this case's answer varies.
        requests = Requests.total(one.requests for one in tapes)._replace(chats=tape.requests.chats)
        return sample._replace(
            requests=requests, changes=tuple(tape.changes), training=[*sample.training, *tape.training]
        )

    def batch(self, run: Callable[[], list[object]]) -> list[object] | None:
        """None if the router asks a chat model. That request would change with the selection of cases."""
        tape = Tape(self.rules, is_batch=True)
        try:
            with tape.playing():
                answers = run()
        except Exception:
            if tape.error is None:
                raise
        return None if tape.error else answers

    def refused(self, sample: Sample) -> bool:
        """Whether the sample's error is a request that was not sent, so that a second try is of no use."""
        return sample.exception == _NOT_REPLAYED

    def take_used(self) -> list[Use]:
        """Since the last call. Only an update has any."""
        return [self._used.pop(0) for _ in range(len(self._used))]

    def _keep(self, tape: Tape, sample: Sample | None = None, *, is_setup: bool = False) -> None:
        if not self.rules.is_replayed:
            if is_setup or self.rules.updating:
                self._unread.append(tape)
            return
        earlier, self._unread = self._unread, []
        for one in earlier:
            self._keep(one)
        tape.read_responses()
        used = tape.used
        if sample and sample.error is None:
            used = [*used, *tape.unanswered()]
        elif sample and not (tape.server_failed or tape.stop):
            # Replayed, a response that the router cannot read would fail the case for ever.
            used = [use for use in used if use.how == "replayed"]

        paid = [use for use in used if use.how != "replayed" and not use.entry.is_unanswered]
        cache = self._shared.cache() if paid else None
        if cache:
            for use in paid:
                cache.add(self._owner, use.entry)
        if self.rules.updating:
            self._used += used
            self._file.add([use.entry for use in paid if use.how == "sent"])
