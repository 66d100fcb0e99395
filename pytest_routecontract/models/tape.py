"""The requests of one sample: each is answered from the recording or the cache, refused, or sent and noted."""

import contextlib
import hashlib
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial

from ..core.cases import Case
from ..core.english import as_json, listing
from ..core.errors import Place
from ..core.observations import Requests, replayed_seconds
from ..core.spec import fixture_of
from ..core.training import TrainingData
from .apis import Request, Response
from .dates import ignore_for_today
from .keys import Key
from .migrations import older_fingerprints
from .network import Listener, Reader, listeners_here, listening, setting
from .prompts import MESSAGE_FIELDS, system_prompts, texts_in
from .recording import (
    SETUP,
    UNANSWERED,
    Entry,
    Recording,
    Use,
    decode_response,
    encode_response,
    name_in_recording,
)
from .rules import Rules
from .stored import body_to_store, stored_response

# The OpenAI Agents SDK sends its traces to the model's server. They are refused, but no answer depends on them.
_TRACES = "/traces/ingest"
_NO_REPLY = {"error": {"message": "this request failed or was late when it was recorded"}}


def rules_here() -> Rules | None:
    """Those of the router that is being set up or called, inside whatever wrapper. None outside a suite's tests."""
    return next((listener._rules for listener in listeners_here() if isinstance(listener, Tape)), None)


class Tape(Listener):
    def __init__(self, rules: Rules, case: Case | None = None, sample: int = 0, *, is_batch: bool = False) -> None:
        """With no case, it is for a fixture's setup or for a batch."""
        self._rules, self._case, self._sample, self._is_batch = rules, case, sample, is_batch
        self.is_used = False
        self.used: list[Use] = []
        self.error: str | None = None
        """It is the sample's error, even if the router goes on to give an answer."""
        self.stop: str | None = None
        """Why the whole run is to end."""
        self.changes: list[str] = []
        self.training: list[TrainingData] = []
        self._lock = threading.Lock()
        self._turns: dict[str, int] = defaultdict(int)
        self._counts: dict[str, int] = defaultdict(int)
        self._replayed_seconds: list[float] = []
        self._recorded_samples: list[int] = []
        self._pending: dict[str, tuple[Key, int | None]] = {}
        """Each request that was sent and has not succeeded, with its status. That is None until a response comes."""
        self._responses: list[tuple[Key, float, Response]] = []
        self._waits: list[tuple[float, float]] = []
        self._started = time.perf_counter()

    @contextlib.contextmanager
    def playing(self) -> Iterator[None]:
        with setting(replayed_seconds, self._replayed_seconds), listening(self):
            yield

    @cached_property
    def _name(self) -> str:
        return name_in_recording(self._rules.suite, self._case) if self._case else SETUP

    @cached_property
    def _case_text(self) -> str:
        return as_json(self._case.inputs()) if self._case else ""

    @property
    def requests(self) -> Requests:
        is_recorded = self._case and not (self._sample or self._counts["sent"] or self._counts["cached"])
        recorded_samples = max(self._recorded_samples, default=0) if is_recorded else 0
        return Requests(len(self._replayed_seconds), **self._counts, recorded_samples=recorded_samples)

    @property
    def server_failed(self) -> bool:
        """Whether a request failed for a cause that passes, and that no earlier response has a part in."""
        return any(status is None or status == 429 or status >= 500 for _, status in self._pending.values())

    # A request

    def on_request(self, request: Request) -> Response | Reader | None:
        if not request.is_to_model:
            return self._on_other_request(request)
        rules = self._rules
        self.is_used = True
        if request.is_chat and not self._sample:
            self.training += _training_in(request)
        with self._lock:
            self._counts["chats"] += request.is_chat
            rules.has_chats |= request.is_chat
            if rules.is_turned_off or (self._is_batch and not request.is_chat):
                return self._spend()
            rules.is_replayed |= request.is_chat
            if self._is_batch:
                return self._refuse("a batch cannot be replayed.")
            rules.model_servers.add(request.server)
            key = Key(request, rules.ignore, self._case_text)
            response = self._stop_at_date(key) or self._replay(key) or self._on_miss(key) or self._spend()
            if response is not None:
                return response
            self._pending[_request_name(key.fingerprint)] = key, None
            return partial(self._record, key, time.perf_counter())

    def on_shared_request(self, request: Request) -> Response | None:
        if not request.is_to_model:
            return self._on_other_request(request)
        if self._rules.is_turned_off or not (self._rules.is_replayed or request.is_chat):
            return None
        return self._refuse(
            "a model request came from a thread that serves several cases at once, so it cannot be replayed. "
            "Run without --route-concurrency."
        )

    def _refuse(self, message: str) -> Response:
        self.is_used = True
        self.error = self.error or message
        return Response.refusal(message)

    def _end_the_run(self, message: str) -> Response:
        self.stop = self.stop or message
        return self._refuse(message)

    def _spend(self) -> Response | None:
        why_not = self._rules.shared.spend()
        if why_not:
            return self._end_the_run(why_not)
        self._counts["sent"] += 1
        return None

    def _on_other_request(self, request: Request) -> Response | None:
        """The router's own services always run. The model's server may charge for a request that we do not know."""
        rules = self._rules
        if rules.mode != "only" or not rules.is_replayed:
            return None
        if not request.is_to_provider and request.server not in rules.model_servers:
            return None
        if request.path.endswith(_TRACES):
            return Response.refusal("--route-replay=only sends no traces.")
        path = "(sealed)" if rules.suite.spec.sealed else request.path
        return self._refuse(
            f"the request {request.method} {path} goes to the model's server, but names no model, so it is not "
            "recorded. --route-replay=only does not send it. Leave it out of the test."
        )

    def _stop_at_date(self, key: Key) -> Response | None:
        rules = self._rules
        pattern = ignore_for_today(key.prompts) if rules.updating and rules.is_replayed else None
        if pattern is None or ignore_for_today([self._case_text]):
            return None
        patterns = ", ".join(
            "'" + one.replace("'", "''") + "'" for one in (*(old.pattern for old in rules.ignore), pattern)
        )
        return self._end_the_run(
            "a prompt has today's date, so tomorrow no request would be in the recording. Add this to "
            f"{Place(rules.suite.path)}:\nreplay: {{{fixture_of(rules.router)}: {{ignore: [{patterns}]}}}}"
        )

    # Replaying

    def _replay(self, key: Key) -> Response | None:
        rules, name = self._rules, _request_name(key.fingerprint)
        if rules.mode == "off":
            return None
        is_to_send = rules.updating and rules.mode != "only"
        samples, fingerprint = self._recorded(rules.recording, key)
        if not samples and rules.recording.by_case and not is_to_send:
            samples, fingerprint = self._recorded(rules.shared.all_recordings(rules.router), key)
        entry = samples.get(self._sample)
        is_recorded = entry is not None and self._is_current(entry, key) and not (is_to_send and entry.is_unanswered)
        if not is_recorded:
            entry = None if rules.mode == "only" else rules.cache.find(name, self._sample, self._turns[name])
            fingerprint = key.fingerprint
        if entry is None or not self._is_current(entry, key):
            return None

        try:
            body = decode_response(entry.response, fingerprint)
        except ValueError:
            return self._refuse("a line of the recording is damaged. Restore the file from version control.")
        if not is_recorded:
            self._counts["cached"] += 1
            self._note_changes(key)
        elif key.request.is_chat:
            self._recorded_samples.append(len(samples))
        if rules.updating:
            renewed = self._entry(key, entry.ms, entry.status, body)._replace(server=entry.server, served=entry.served)
            self.used.append(Use("replayed", renewed, entry.request) if is_recorded else self._paid(key, renewed))
        self._turns[name] += not entry.is_unanswered
        self._replayed_seconds.append(entry.ms / 1000)
        return stored_response(key.request, entry.status, body)

    def _recorded(self, recording: Recording, key: Key) -> tuple[dict[int, Entry], bytes]:
        """The request's samples, and the fingerprint that they were recorded under."""
        turn = self._turns[_request_name(key.fingerprint)]
        for fingerprint in self._fingerprints(recording, key):
            samples = recording.samples(self._name, _request_name(fingerprint), turn)
            if samples:
                return samples, fingerprint
        return {}, key.fingerprint

    def _fingerprints(self, recording: Recording, key: Key) -> Iterator[bytes]:
        ignore = self._rules.ignore
        yield key.fingerprint
        for fewer in range(len(ignore)):  # the suite may have gained some since
            yield Key(key.request, ignore[:fewer], self._case_text).fingerprint
        yield from older_fingerprints(key.request, recording.versions, ignore, self._case_text)

    def _is_current(self, entry: Entry, key: Key) -> bool:
        """A local server may have been given another model since."""
        if self._rules.mode == "only" or not entry.served:
            return True
        if self._rules.shared.local_model(key.request) in ("", entry.served):
            return True
        self.changes = ["the model that the local server has"]
        return False

    def _on_miss(self, key: Key) -> Response | None:
        rules = self._rules
        self._note_changes(key)
        if rules.mode != "only" or not rules.is_replayed:
            return None
        path = Place(rules.file.path)
        # The summary cuts a long error, so the command stands early.
        sentences = [f"a request is not in {path}. Record it with `{rules.update_command}`."]
        if self.changes:
            sentences.append(f"What changed: {listing(self.changes, 4)}.")
        sentences.append("No request is sent under --route-replay=only, the default in CI.")
        if {"the system prompt", "the messages"}.intersection(self.changes):
            sentences.append("If a clock or a random id is the cause, leave it out with `ignore` under `replay`.")
        return self._refuse(" ".join(sentences))

    def _note_changes(self, key: Key) -> None:
        """How the sample's first new request differs from the nearest one that is recorded for its case."""
        if self.changes or self._counts["sent"] or self._counts["cached"] > 1:
            return
        recording = self._rules.recording
        entries = {entry.parts: entry for entry in recording.by_case.get(self._name, ()) if entry.parts}
        differences = [
            key.changes_since(parts, recording.tools.get(entry.tools_digest, {}))
            for parts, entry in entries.items()
            if not self._turns.get(entry.request)
        ]
        if not self._recorded(recording, key)[0]:
            self.changes = min(differences, key=len, default=[])

    # Recording

    def _record(self, key: Key, started: float, response: Response) -> Response:
        with self._lock:
            self._responses.append((key, round(self._waited_since(started) * 1000, 1), response))
        if self._rules.is_replayed:
            self.read_responses()
        return response

    def read_responses(self) -> None:
        """They stay as bytes until the router is known to be replayed, since an embedder's can be huge."""
        with self._lock:
            responses, self._responses = self._responses, []
            for key, ms, response in responses:
                name, body = _request_name(key.fingerprint), body_to_store(key.request, response)
                if body is None:
                    self._pending[name] = key, response.status
                    continue
                self.used.append(self._paid(key, self._entry(key, ms, response.status, body)))
                self._turns[name] += 1
                self._pending.pop(name, None)

    def unanswered(self) -> list[Use]:
        """For a sample that did without these requests. Replayed, each fails, and takes as long as the sample did."""
        ms = round((time.perf_counter() - self._started + sum(self._replayed_seconds)) * 1000 + 1, 1)
        with self._lock:
            return [self._paid(key, self._entry(key, ms, UNANSWERED, _NO_REPLY)) for key, _ in self._pending.values()]

    def _entry(self, key: Key, ms: float, status: int, body: object) -> Entry:
        rules, request, name = self._rules, key.request, _request_name(key.fingerprint)
        response = encode_response(rules.suite, body, key.fingerprint)
        tools = {} if rules.suite.spec.sealed else key.tools
        turn = self._turns[name]
        return Entry(self._name, self._sample, name, turn, ms, status, key.parts, request.server, response, "", tools)

    def _paid(self, key: Key, entry: Entry) -> Use:
        rules = self._rules
        if not entry.served:
            entry = entry._replace(served=rules.shared.local_model(key.request))
        return Use("sent again" if self._recorded(rules.recording, key)[0] else "sent", entry)

    def _waited_since(self, started: float) -> float:
        """Requests that were in flight together share that time, so that their sum is what the sample waited."""
        now, counted = time.perf_counter(), 0.0
        while self._waits and self._waits[-1][1] > started:
            other_start, other_end = self._waits.pop()
            counted += other_end - other_start
            started = min(started, other_start)
        self._waits.append((started, now))
        return max(now - started - counted, 0.0)


def _training_in(request: Request) -> Iterator[TrainingData]:
    yield TrainingData("an example in the system prompt", system_prompts(request.body), "system prompt")
    schemas = [value for name, value in request.body.items() if name not in MESSAGE_FIELDS]
    descriptions = list(texts_in(schemas, ["description"]))
    yield TrainingData("an example in the description of a tool or a field", descriptions, "descriptions")


def _request_name(fingerprint: bytes) -> str:
    """The fingerprint itself is not stored, as it unscrambles a sealed suite's response."""
    return hashlib.sha256(fingerprint).hexdigest()[:20]
