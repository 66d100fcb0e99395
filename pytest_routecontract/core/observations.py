"""The observation: one judged answer to one case. xdist workers, shards and other languages all deliver these."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import NamedTuple

from .answers import Reply
from .checks import Failure, HeldoutResult, Verdict
from .training import TrainingData


class Requests(NamedTuple):
    """The requests to a model that a sample made."""

    replayed: int = 0
    """Those that were not sent, since the recording or the cache had their replies."""
    sent: int = 0
    cached: int = 0
    """Those of the replayed ones that came from the cache."""
    chats: int = 0
    """Those of all of them that went to a chat model, whose answers vary."""
    recorded_samples: int = 0
    """If the whole of a case's first sample came from the recording, how many samples that has of the case."""

    @classmethod
    def total(cls, counts: Iterable["Requests"]) -> "Requests":
        return cls._make(map(sum, zip(cls(), *counts, strict=True)))


class Sample(NamedTuple):
    """What came of running a case once: a single reply, or one for each step of an episode."""

    replies: Sequence[Reply] = ()
    error: str | None = None
    traceback: str | None = None
    exception: str | None = None
    """The name of the error's class. Unlike its message, that cannot quote the case."""
    contended: bool = False
    requests: Requests | None = None
    retried: bool = False
    """Its first try was an error."""
    resampled: bool = False
    """It is from a further pass over the suite. Unlike other extra samples, it owes nothing to a failure."""
    warnings: tuple[str, ...] = ()
    """Sentences about the router that hold no case's text. Each summary shows each of them once."""
    changes: tuple[str, ...] = ()
    """How a request differed from the recorded one: `the system prompt`."""
    training: Sequence[TrainingData] = ()
    """It is not stored."""
    heldout: Sequence[HeldoutResult] = ()
    """For each part of `training` that no earlier sample had, the cases of the whole suite that are in it."""


class Observation(NamedTuple):
    case: str
    repeat: int
    sample: Sample
    verdict: Verdict
    failures: Sequence[Failure] = ()
    values: Mapping[str, float] | None = None
    """What the user's own metrics made of the answer."""
    extra: bool = False
    """Taken for the ratchet's sake, after the ordinary repeats. It enters no score."""

    @property
    def replies(self) -> Sequence[Reply]:
        return self.sample.replies

    @property
    def error(self) -> str | None:
        """The router's error, or else why its answer could not be judged."""
        return self.failures[0].reason if self.verdict.errored else None

    @property
    def content(self) -> object:
        return self.verdict, [reply.answer.content for reply in self.replies]


# The clock that a sample is timed by


replayed_seconds: ContextVar[Sequence[float]] = ContextVar("routecontract_replayed_seconds", default=())
"""What each request that this sample has replayed took when it was recorded."""


def clock() -> float:
    """`time.perf_counter`, as if each replayed request had taken the time that it once took."""
    return time.perf_counter() + sum(replayed_seconds.get())
