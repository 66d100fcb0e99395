"""When to try a request again: after a failure that may pass, after a rate limit, and not while a server is down.

tenacity counts the tries and backs off. It keeps nothing between calls, so what all calls share is here: the pause
for a rate limit, and the circuit breaker.
"""

import random
import threading
import time
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import tenacity

from ..core.answers import Answer
from . import CallFailed

_T = TypeVar("_T")

# Times are in seconds.
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 60.0
_BACKOFF = tenacity.wait_exponential(_FIRST_PAUSE, _LONGEST_PAUSE) + tenacity.wait_random(0, 0.1)

_RATE_LIMIT_MAX_WAIT = 120.0  # most limits are counted by the minute
_RATE_LIMIT_LONGEST_PAUSE = 8.0
_RATE_LIMIT_MAX_JITTER = 1.0
# A request may be too large for the rate limit while others pass, so that the limit never seems to last.
_MOST_REFUSALS = 100
_LIMIT_LASTS = f" The rate limit lasts longer than {_RATE_LIMIT_MAX_WAIT:g} s. Raise it, or run fewer cases at once."

_FAILURES_AT_FIRST = 3
_FAILURES_AFTER_AN_ANSWER = 5
_COOLDOWN_FACTOR = 10  # so a dead server takes a tenth of the run at most

Cause = Literal["unreachable", "timeout", "rate limit", "busy", "crash"]
"""After a `crash` the request itself may be to blame, so other requests are still worth sending."""


class TransientError(Exception):
    """A try that brought no answer, for a cause that may pass. `retry_after` is in seconds."""

    def __init__(self, message: str, cause: Cause, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.message = message
        self.cause = cause
        self.retry_after = retry_after


class Retries:
    """What all the requests to one server share, from any number of threads."""

    def __init__(self, retries: int) -> None:
        self._retries = retries
        self._breaker = CircuitBreaker()
        self._rate_limit = RateLimit()

    def run(self, send: Callable[[], _T]) -> tuple[_T, float]:
        """What `send` gave, and the milliseconds that were lost before its last try. It raises CallFailed."""
        self._breaker.check()
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_worth_another_try),
            stop=tenacity.stop_after_attempt(1 if self._breaker.is_open else 1 + self._retries),
            wait=_pause,
            reraise=True,
        )
        starts: list[float] = []
        try:
            result = retrying(self._send_within_rate_limit, send, starts)
        except TransientError as error:
            self._breaker.record_failure(error, starts[0], starts[-1])
            usage = {"calls": 1} if error.cause == "timeout" else None  # the model worked, for an unknown time
            raise CallFailed(error.message, Answer(usage=usage, retry_ms=_lost_ms(starts))) from None
        except CallFailed as failure:
            self._record_answer()
            failure.spent = Answer(retry_ms=_lost_ms(starts))
            raise
        self._record_answer()
        return result, _lost_ms(starts)

    def _send_within_rate_limit(self, send: Callable[[], _T], starts: list[float]) -> _T:
        """A rate limit is bounded by time, and uses up none of the retries. `starts` gets the time of each try."""
        refusals = 0
        while True:
            starts.append(time.monotonic())
            if self._rate_limit.wait():
                starts.append(time.monotonic())
            try:
                return send()
            except TransientError as error:
                if error.cause != "rate limit" or not self._retries:
                    raise
                refusals += 1
                if refusals == _MOST_REFUSALS or not self._rate_limit.pause(error.retry_after, starts[-1]):
                    error.message += _LIMIT_LASTS
                    raise

    def _record_answer(self) -> None:
        self._breaker.record_answer()
        self._rate_limit.reset()


def _is_worth_another_try(error: BaseException) -> bool:
    """A timeout and a rate limit have had their time already."""
    if not isinstance(error, TransientError):
        return False
    return error.cause not in ("timeout", "rate limit") and error.retry_after <= _LONGEST_PAUSE


def _pause(state: Any) -> float:
    return float(state.outcome.exception().retry_after or _BACKOFF(state))


def _lost_ms(starts: list[float]) -> float:
    return (starts[-1] - starts[0]) * 1000


class RateLimit:
    """One pause for all threads. It doubles while the server keeps refusing, for two minutes in all."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._random = random.Random()  # the user may have seeded the global one
        self._refusing_since: float | None = None
        self._pause = 0.0
        self._counted_at = 0.0
        self._resume_at = 0.0

    def wait(self) -> bool:
        """Sleep through the pause, and again if another thread extends it. Returns whether there was one."""
        slept_until = 0.0
        while self._resume_at > slept_until:
            until = self._resume_at
            seconds = until - time.monotonic()
            if seconds <= 0:
                break
            time.sleep(seconds + self._random.uniform(0, min(seconds, _RATE_LIMIT_MAX_JITTER)))
            slept_until = until
        return slept_until > 0

    def pause(self, retry_after: float, sent_at: float) -> bool:
        """Pause after a refused request. Returns False if the limit lasts too long to be waited out."""
        with self._lock:
            now = time.monotonic()
            if self._refusing_since is None:
                self._refusing_since = now
                self._pause = 0.0
            if sent_at - self._refusing_since + retry_after > _RATE_LIMIT_MAX_WAIT:
                return False
            if not self._pause or sent_at > self._counted_at:  # requests that were in flight together count once
                self._counted_at = now
                self._pause = min(2 * self._pause or _FIRST_PAUSE, _RATE_LIMIT_LONGEST_PAUSE)
            self._resume_at = max(self._resume_at, self._counted_at + self._pause, now + retry_after)
            return True

    def reset(self) -> None:
        """The server has accepted a request."""
        with self._lock:
            self._refusing_since = None


class CircuitBreaker:
    """Opens when too many calls fail in a row, and closes when the server answers again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures_left = _FAILURES_AT_FIRST
        self._has_answered = False
        self._counted_at = 0.0
        self._cooldown_ends = 0.0
        self._message = ""

    @property
    def is_open(self) -> bool:
        return self._failures_left <= 0

    def check(self) -> None:
        """Raise the last failure, while it is too soon to try again."""
        with self._lock:
            if time.monotonic() < self._cooldown_ends:
                raise CallFailed(self._message)

    def record_answer(self) -> None:
        with self._lock:
            self._has_answered = True
            self._failures_left = _FAILURES_AFTER_AN_ANSWER
            self._cooldown_ends = 0.0

    def record_failure(self, error: TransientError, call_began: float, try_began: float) -> None:
        with self._lock:
            now = time.monotonic()
            if error.cause == "unreachable" and not self._has_answered:
                self._failures_left = 0
            elif call_began >= self._counted_at:  # calls that were in flight together met the same failure
                self._failures_left -= 1
                self._counted_at = now
            if self.is_open and error.cause != "crash":
                self._message = error.message
                self._cooldown_ends = now + max(error.retry_after, _COOLDOWN_FACTOR * (now - try_began))
