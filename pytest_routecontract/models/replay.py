"""Answering a router's requests to a model from its recording, and noting the responses that an update pays for."""

import contextlib
import hashlib
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from ..core.cases import Case
from ..core.english import as_json
from ..core.errors import InputError, Place
from ..core.observations import Requests, Sample, replayed_seconds
from ..core.spec import fixture_of
from ..core.suite import AnySuite
from .apis import PARTS, Key, Request, Response, body_to_store, stored_response
from .migrations import older_fingerprints
from .network import Listener, Reader, listening
from .recording import (
    SETUP,
    Entry,
    Recording,
    RecordingFile,
    Use,
    decode_response,
    encode_response,
    name_in_recording,
    read_entries,
)

Mode = Literal["auto", "only", "off"]

_NOT_REPLAYED = "a request that cannot be replayed"
# The OpenAI Agents SDK sends its traces to the model's server. They are refused, but no answer depends on them.
_TRACES = "/traces/ingest"


class Replayer:
    """One router's use of its recording, over a run."""

    def __init__(
        self,
        suite: AnySuite,
        router: str,
        mode: Mode,
        *,
        updating: bool,
        update_command: str,
        other_recordings: Callable[[], Iterable[Path]],
    ) -> None:
        """`other_recordings` finds the files of the same router under other suites."""
        self.suite, self.router, self.mode, self.updating = suite, router, mode, updating
        self.update_command = update_command
        self.ignore = suite.spec.replay[fixture_of(router)].ignore
        self.file = RecordingFile(suite, router)
        self.recording = Recording(self.file.read(updating=updating))
        self.model_servers = set(self.recording.servers)
        self.own_services: set[str] = set()
        """The servers that were taken for the router's own."""
        self._other_recordings = other_recordings
        self._used: dict[str, list[Use]] = defaultdict(list)
        self._uncounted: list[Tape] = []
        self._setup_error: str | None = None

    @cached_property
    def elsewhere(self) -> Recording:
        """A router that several suites share may make a request only once, as to embed its index on first use."""
        entries: list[Entry] = []
        is_to_send = self.updating and self.mode != "only"
        if self.recording.by_case and not is_to_send:
            for path in self._other_recordings():
                with contextlib.suppress(InputError):  # there is none, or its own suite reports the error
                    entries += read_entries(path, updating=False)[1]
        return Recording(entries)

    def setup_tape(self) -> "Tape":
        return Tape(self, SETUP)

    def add_setup(self, tape: "Tape") -> None:
        """Count a finished tape of the router's setup as its own."""
        self._setup_error = self._setup_error or tape.error
        self._uncounted.append(tape)
        self._keep(SETUP, tape.used)

    def warm_up(self, call: Callable[[], object]) -> None:
        tape = self.setup_tape()
        with tape.playing():
            call()
        tape.error = None
        self.add_setup(tape)

    def sample(self, case: Case, number: int, run: Callable[[], Sample], *, extra: bool) -> Sample:
        # An extra sample only tests a failure, for which the recorded ones serve as often as it takes.
        reuse = extra and (not self.updating or self.mode == "only")
        tape = Tape(self, name_in_recording(self.suite, case), number, reuse=reuse)
        tape.case_text = as_json(case.inputs())
        try:
            with tape.playing():
                sample = run()
        except BaseException:  # such as Ctrl-C
            self._keep(case.id, tape.used)
            raise

        refusal = self._setup_error or tape.error
        if refusal:
            sample = Sample(error=refusal, exception=_NOT_REPLAYED)
        if sample.error is None or tape.server_failed:
            self._keep(case.id, tape.used)
        else:  # replayed, a response that the router cannot read would fail the case for ever
            self._keep(case.id, [use for use in tape.used if use.how == "replayed"])

        tapes = [tape, *self._uncounted]
        self._uncounted = []
        warnings = [warning for one in tapes for warning in one.warnings]
        return sample._replace(
            requests=Requests.total(one.requests for one in tapes), warnings=(*sample.warnings, *warnings)
        )

    def refused(self, sample: Sample) -> bool:
        """Whether the sample's error is a request that was not sent, so that a second try is of no use."""
        return sample.exception == _NOT_REPLAYED

    def take_used(self, cases: Iterable[str]) -> list[Use]:
        """Those of these cases and of the setup, since the last call. Only an update has any."""
        used = []
        for case in (SETUP, *cases):
            used += self._used.pop(case, [])
        return used

    def _keep(self, case: str, used: list[Use]) -> None:
        if not self.updating:
            return
        self._used[case] += used
        paid = [use.entry for use in used if use.how == "sent"]
        if paid:
            self.file.add(paid)


class Tape(Listener):
    """The requests of one sample, or of one fixture's setup."""

    def __init__(self, replayer: Replayer, case: str, sample: int = 0, *, reuse: bool = False) -> None:
        self._replayer, self._case, self._sample, self._reuse = replayer, case, sample, reuse
        self.case_text = ""
        self.used: list[Use] = []
        self.error: str | None = None
        """It is the sample's error, even if the router goes on to give an answer."""
        self.warnings: dict[str, None] = {}
        self._lock = threading.Lock()
        self._turns: Counter[bytes] = Counter()
        self._replayed_seconds: list[float] = []
        self._sent = 0
        self._failed: dict[str, int | None] = {}
        """The status of each request that is to be recorded and has not succeeded. None if no response came."""
        self._waits: list[tuple[float, float]] = []

    @contextlib.contextmanager
    def playing(self) -> Iterator[None]:
        token = replayed_seconds.set(self._replayed_seconds)
        try:
            with listening(self):
                yield
        finally:
            replayed_seconds.reset(token)

    @property
    def requests(self) -> Requests:
        return Requests(len(self._replayed_seconds), self._sent, len(self._failed))

    @property
    def server_failed(self) -> bool:
        """Whether a request failed for a cause that passes, and that no earlier response has a part in."""
        return any(status is None or status == 429 or status >= 500 for status in self._failed.values())

    def warn(self, sentence: str) -> None:
        self.warnings[sentence] = None

    def on_request(self, request: Request) -> Response | Reader | None:
        if not request.is_to_model:
            return self._on_other_request(request)
        replayer = self._replayer
        server = request.server
        replayer.model_servers.add(server)
        if replayer.mode == "only" and server in replayer.own_services:
            return self._refuse(
                "an earlier request was sent to the model's server, which was not yet known as that. "
                "--route-replay=only allows no such request. Leave it out of the test."
            )
        key = Key(request, replayer.ignore, self.case_text)
        with self._lock:
            if replayer.mode != "off":
                response = self._replay(request, key) or self._on_miss(key)
                if response is not None:
                    return response
            self._sent += 1
            if replayer.updating:
                self._failed[_request_name(key.fingerprint)] = None
                return partial(self._record, request, key, time.perf_counter())
        return None

    def on_shared_request(self, request: Request) -> Response | None:
        if not request.is_to_model:
            return self._on_other_request(request)
        return self._refuse(
            "a model request came from a thread that serves several cases at once, so it cannot be replayed. "
            "Run without --route-concurrency."
        )

    def _refuse(self, message: str) -> Response:
        self.error = self.error or message
        return Response.refusal(message)

    def _on_other_request(self, request: Request) -> Response | None:
        """The router's own services always run. The model's server may charge for a request that we do not know."""
        replayer = self._replayer
        server = request.server
        if not request.is_to_provider and server not in replayer.model_servers:
            replayer.own_services.add(server)
            return None
        if replayer.mode != "only":
            return None
        if request.path.endswith(_TRACES):
            return Response.refusal("--route-replay=only sends no traces.")
        path = "(sealed)" if replayer.suite.spec.sealed else request.path
        return self._refuse(
            f"the request {request.method} {path} goes to the model's server, and is of no API that is recorded. "
            "--route-replay=only does not send it. Leave it out of the test."
        )

    # Replaying

    def _replay(self, request: Request, key: Key) -> Response | None:
        replayer = self._replayer
        found = self._find(replayer.recording, request, key)
        if found is not None:
            self.used.append(Use("replayed", found[0]))
        else:
            found = self._find(replayer.elsewhere, request, key)
        if found is None:
            return None

        entry, fingerprint = found
        try:
            response = stored_response(request, entry.status, decode_response(entry.response, fingerprint))
        except ValueError:
            return self._refuse("a line of the recording is damaged. Restore the file from version control.")
        self._turns.update({key.fingerprint, fingerprint})
        self._replayed_seconds.append(entry.ms / 1000)
        if entry.server and entry.server != request.server and request.body and request.model is None:
            self.warn(
                "the answers were recorded from another server, and the requests name no model, so they may be "
                "another model's. Name the model in the request, or run pytest with --route-replay=off --route-update"
            )
        return response

    def _find(self, recording: Recording, request: Request, key: Key) -> tuple[Entry, bytes] | None:
        for fingerprint in self._fingerprints(recording, request, key):
            turn = self._turns[fingerprint]
            entry = recording.find(self._case, self._sample, _request_name(fingerprint), turn, reuse=self._reuse)
            if entry is not None:
                return entry, fingerprint
        return None

    def _fingerprints(self, recording: Recording, request: Request, key: Key) -> Iterator[bytes]:
        yield key.fingerprint
        yield from older_fingerprints(request, recording.servers, ignores=bool(self._replayer.ignore))

    def _on_miss(self, key: Key) -> Response | None:
        replayer = self._replayer
        if replayer.updating and replayer.mode != "only":
            return None
        change = self._likely_change(key)
        if replayer.mode == "only":
            problem = f"a request is not in {Place(replayer.file.path)}, and --route-replay=only sends none."
            return self._refuse(" ".join(filter(None, [problem, change, f"Record it: {replayer.update_command}"])))
        if change:
            self.warn(f"some requests are not in the recording, so they were sent. {change}".removesuffix("."))
        return None

    def _likely_change(self, key: Key) -> str | None:
        """How the request differs from the nearest one that its case has made, and that this sample has not."""
        parts = key.parts()
        replayed = {use.entry.request for use in self.used}
        differences = []
        for entry in self._replayer.recording.by_case.get(self._case, ()):
            if entry.parts and entry.request not in replayed:
                pairs = zip(PARTS, parts, entry.parts.split(), strict=False)
                differences.append([name for name, now, before in pairs if now != before])
        changed = min(differences, key=len, default=None)
        if not changed:
            return None
        sentence = f"What most likely changed: {' and '.join(changed)}."
        if "the system prompt" in changed or "the messages" in changed:
            sentence += " If a clock or a random id is the cause, leave it out with `ignore` under `replay`."
        return sentence

    # Recording

    def _record(self, request: Request, key: Key, started: float, response: Response) -> Response:
        replayer, name = self._replayer, _request_name(key.fingerprint)
        with self._lock:
            ms = round(self._waited_since(started) * 1000, 1)
            body = body_to_store(request, response)
            if body is None:
                self._failed[name] = response.status
                return response

            stored = encode_response(replayer.suite, body, key.fingerprint)
            turn, parts, server = self._turns[key.fingerprint], " ".join(key.parts()), request.server
            entry = Entry(self._case, self._sample, name, turn, ms, response.status, parts, server, stored)
            names = map(_request_name, self._fingerprints(replayer.recording, request, key))
            if replayer.mode == "off" and not replayer.recording.by_request.keys().isdisjoint(names):
                self.used.append(Use("sent again", entry))
            else:
                self.used.append(Use("sent", entry))
            self._turns[key.fingerprint] += 1
            self._failed.pop(name, None)
        return response

    def _waited_since(self, started: float) -> float:
        """Requests that were in flight together share that time, so that their sum is what the sample waited."""
        now, counted = time.perf_counter(), 0.0
        while self._waits and self._waits[-1][1] > started:
            other_start, other_end = self._waits.pop()
            counted += other_end - other_start
            started = min(started, other_start)
        self._waits.append((started, now))
        return max(now - started - counted, 0.0)


def _request_name(fingerprint: bytes) -> str:
    """The fingerprint itself is not stored, as it unscrambles a sealed suite's response."""
    return hashlib.sha256(fingerprint).hexdigest()[:20]
