"""Taking samples: running cases through a router or a phraser, one at a time, in batches or side by side."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.answers import Answer, Reply
from ..core.cases import Case
from ..core.errors import RouterError
from ..core.observations import Observation, Requests, Sample, clock
from ..core.plain import plain, plain_fields
from ..core.secrets import masked, public_settings, redact
from ..core.suite import AnySuite
from ..core.training import TrainingData, told
from .caller import Caller, RouterStopped, settle
from .read_answer import read_to_end
from .redaction import redact_observation

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ..models.replay import Replayer
    from .loop import Threads

_PACKAGE = Path(__file__).parents[1]
_PLUMBING = {"_pytest", "pluggy", "asyncio", "concurrent"}

_BATCH = 64
# Enough to keep the threads busy behind one slow call, and few enough that a killed run loses little.
_SAMPLES_PER_THREAD = 4


class Sampler:
    """One router object under one suite. Its samples hold the router's answers as they are, with any key in them."""

    def __init__(
        self,
        suite: AnySuite,
        router: Any,
        fixtures: Sequence[object],
        replayer: Replayer,
        *,
        retries: Callable[[Sample], bool],
    ) -> None:
        """`fixtures` are the values of the suite's other fixtures. `retries` says if an error gets a second try."""
        self.router = router
        self.fixtures = fixtures
        self.stopped: str | None = None
        """Why the router is no longer called."""
        self.exceptions: dict[str, Exception] = {}
        """By case id, the last one that the router raised, for a debugger."""
        self._suite = suite
        self._replayer = replayer
        self._retries = retries

        function = getattr(router, suite.method, router) if suite.method else router
        self._caller = Caller(function, suite.optional_inputs)
        self._call_many: Any = None
        if suite.batch_method and not suite.in_steps:
            self._call_many = getattr(router, suite.batch_method, None)

        self._has_answered = False
        self._read_settings()

    def _read_settings(self) -> None:
        settings = plain(getattr(self.router, "settings", None) or {})
        if not isinstance(settings, dict):
            raise RouterError(f"its `settings` is a {type(self.router.settings).__name__}. Make it a mapping.")
        self._raw_settings = settings
        self.settings: dict[str, Any] = public_settings(settings) if settings else {}

    def _learn_model(self) -> None:
        """A router may know its model only once it has seen a request. What else a call changes is no setting."""
        settings = getattr(self.router, "settings", None)
        if "model" not in self._raw_settings and isinstance(settings, Mapping) and "model" in settings:
            self._read_settings()

    # One case

    def sample(self, case: Case, number: int = 0) -> Sample:
        """`number` counts the case's samples in this run, so that recorded ones come back in their order."""
        if self.stopped is not None:
            return Sample(error=f"not run: {self.stopped}")
        first = self._try(case, number)
        if first.error is None or not self._retries(first) or self.stopped or self._replayer.refused(first):
            return first
        second = self._try(case, number)
        if first.requests and second.requests:
            second = second._replace(
                requests=Requests.total([first.requests._replace(recorded_samples=0), second.requests])
            )
        return second._replace(retried=True)

    def _try(self, case: Case, number: int) -> Sample:
        return self._replayer.sample(case, number, partial(self._run, case))

    def _run(self, case: Case) -> Sample:
        replies: list[Reply] = []
        training: list[TrainingData] = []
        token = told.set(training)
        try:
            self._suite.run_case(case, self._call, self.fixtures, replies)
        except Exception as error:
            self.exceptions[case.id] = error
            return failed_sample(error, self._raw_settings)._replace(replies=replies)
        finally:
            told.reset(token)
        return Sample(replies, training=training)

    def _call(self, inputs: Mapping[str, Any]) -> Reply:
        call = self._caller.bind(_main_input(inputs), **inputs)
        started = clock()
        try:
            value = read_to_end(call())
            elapsed_ms = (clock() - started) * 1000
            answer = self._read(value)
        except RouterStopped as error:
            self.stopped = redact(str(error), self._raw_settings)
            raise
        if not self._has_answered:
            self._learn_model()
            self._has_answered = True
        return Reply(answer, round(max(elapsed_ms - answer.retry_ms, 0), 6))

    def _read(self, value: object) -> Answer:
        """The answer in plain JSON values, so that it is judged the same now and when it is scored again."""
        answer = self._suite.read_answer(value)
        changes = plain_fields(answer, answer.FREE_FORM + answer.MAY_HOLD_SECRETS)
        return dataclasses.replace(answer, **changes) if changes else answer

    def redacted(self, observation: Observation) -> Observation:
        """For when the checks have seen the answer."""
        return redact_observation(observation, self._raw_settings)

    def warm_up(self, case: Case) -> None:
        """One call whose answer, time and failure count for nothing."""

        def call() -> None:
            with contextlib.suppress(Exception):
                self._call(self._suite.inputs(case))

        self._replayer.warm_up(call)

    # Several cases in one call

    @property
    def has_batches(self) -> bool:
        """A batch's request would change with the selection of cases, and so could not be replayed."""
        return self._call_many is not None and not self._replayer.rules.is_replayed

    def can_batch(self, case: Case) -> bool:
        """A batch is of texts alone, so it is of no use where the router would read more."""
        return self.has_batches and self._caller.extras.keys().isdisjoint(self._suite.inputs(case))

    def sample_batch(self, cases: Sequence[Case]) -> list[Sample]:
        """Empty if the router turns out to ask a chat model."""
        texts = [_main_input(self._suite.inputs(case)) for case in cases]

        def call() -> list[object]:
            return list(settle(self._call_many(texts)))

        training: list[TrainingData] = []
        token = told.set(training)
        started = time.perf_counter()
        try:
            values = self._replayer.batch(call)
        except Exception as error:
            # Single calls lay the error on the case that causes it.
            warning = _batch_warning(error)
            samples = [self.sample(case) for case in cases]
            return [sample._replace(warnings=(*sample.warnings, warning)) for sample in samples]
        finally:
            told.reset(token)
        if values is None:
            return []
        each_ms = (time.perf_counter() - started) * 1000 / len(cases)
        if len(values) != len(cases):
            problem = f"route_many returned {len(values)} answers to {len(cases)} texts. Return one for each."
            return [Sample(error=problem)] * len(cases)
        return [self._from_batch(value, each_ms)._replace(training=training) for value in values]

    def _from_batch(self, value: object, latency_ms: float) -> Sample:
        try:
            return Sample([Reply(self._read(value), round(latency_ms, 6))], contended=True)
        except RouterError as error:
            return failed_sample(error, self._raw_settings)


def _main_input(inputs: Mapping[str, Any]) -> Any:
    return next(iter(inputs.values()))


# Exceptions


def failed_sample(error: BaseException, settings: Any = None) -> Sample:
    """What a raised exception leaves to report, with only the user's frames, and no secret."""
    if isinstance(error, RouterError):
        return Sample(error=masked(redact(str(error), settings)))
    trace = traceback.TracebackException.from_exception(error)
    trace.stack = traceback.StackSummary.from_list(_users_frames(trace.stack))
    name = type(error).__name__
    message = f"{name}: {error}".removesuffix(": ")
    message, shown = map(masked, redact([message, "".join(trace.format())], settings))
    return Sample(error=message, traceback=shown, exception=name)


def _users_frames(frames: Iterable[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    own = []
    for frame in frames:
        file = Path(frame.filename)
        if not file.is_relative_to(_PACKAGE) and _PLUMBING.isdisjoint(file.parts):
            own.append(frame)
    return own


def _batch_warning(error: Exception) -> str:
    """The error's message is left out, since it may quote a case."""
    frames = _users_frames(traceback.extract_tb(error.__traceback__))
    place = f" ({Path(frames[0].filename).name}:{frames[0].lineno})" if frames else ""
    return f"route_many raised {type(error).__name__}{place}, so the cases of that batch were run one at a time"


# Running cases before their turn, where that is faster

Upcoming = Callable[[Case], Iterable[Case]]
"""Gives the cases that will be run after this one."""


class InBatches:
    def __init__(self, upcoming: Upcoming, repeats: int) -> None:
        self._upcoming = upcoming
        self._repeats = repeats
        self._answered: dict[str, list[Sample]] = {}

    def take(self, sampler: Sampler, case: Case) -> list[Sample]:
        """Every repeat of the case whose turn it is. Empty if it has to be run by itself."""
        if case.id not in self._answered and sampler.can_batch(case):
            waiting = (other for other in self._upcoming(case) if other.id not in self._answered)
            batch = [case, *islice(filter(sampler.can_batch, waiting), _BATCH - 1)]
            rounds = [sampler.sample_batch(batch) for _ in range(self._repeats)]
            for member, *samples in zip(batch, *rounds, strict=False):
                self._answered[member.id] = samples
        return self._answered.pop(case.id, [])


class InThreads:
    """If the router is `lasting`, calls go on between tests. Otherwise each test sees out those that it starts."""

    def __init__(self, upcoming: Upcoming, repeats: Callable[[Case], int], threads: int, *, lasting: bool) -> None:
        self._upcoming = upcoming
        self._repeats = repeats
        self._size = threads
        self._lasting = lasting
        self._threads: Threads | None = None
        self._started: dict[str, list[Future[Sample]]] = {}

    def take(self, sampler: Sampler, case: Case) -> list[Sample]:
        """Every repeat of the case whose turn it is."""
        if self._lasting or case.id not in self._started:
            self._start_from(case, sampler)
        futures = self._started.pop(case.id)
        # What is no Exception, such as a skip, is raised here, in the test of the case that caused it.
        return [future.result()._replace(contended=True) for future in futures]

    def _start_from(self, case: Case, sampler: Sampler) -> None:
        from .loop import Threads  # asyncio is slow to import, and most runs take one case at a time

        if self._threads is None:
            self._threads = Threads(self._size)
        samples_at_once = self._size * _SAMPLES_PER_THREAD if self._lasting else self._size
        further = math.ceil(samples_at_once / self._repeats(case)) - 1
        fresh = [other for other in (case, *islice(self._upcoming(case), further)) if other.id not in self._started]
        for other in fresh:
            jobs = [partial(sampler.sample, other, number) for number in range(self._repeats(other))]
            self._started[other.id] = [self._threads.start(job) for job in jobs]

        awaited = [case] if self._lasting else fresh
        try:
            self._threads.wait([future for one in awaited for future in self._started[one.id]])
        except BaseException:  # a timeout or Ctrl-C: if the case is run again, it starts afresh
            del self._started[case.id]
            raise
        if not self._lasting:
            self.close()

    def close(self) -> None:
        """Drop the calls that are still under way. A later case starts afresh."""
        self._started = {case: calls for case, calls in self._started.items() if all(call.done() for call in calls)}
        if self._threads:
            self._threads.close()
        self._threads = None


def side_by_side(jobs: Sequence[Callable[[], Sample]], size: int) -> Iterator[Sample]:
    """Their results in order, from that many threads."""
    if size == 1:
        for job in jobs:
            yield job()
        return
    from .loop import Threads

    threads = Threads(size)
    try:
        futures = [threads.start(job) for job in jobs]
        for future in futures:
            threads.wait([future])
            yield future.result()
    finally:
        threads.close()
