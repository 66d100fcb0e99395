"""What a router has learned from, as it tells that while it answers. So it is found inside any wrapper or cascade."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, eq=False)
class TrainingData:
    source: str
    """For a message: `the seeds of CentroidRouter`."""
    texts: Sequence[str]
    kind: Literal["seeds", "prompt", "system prompt", "descriptions"]
    """The last two are from one request, so they may quote its case."""


told: ContextVar[list[TrainingData] | None] = ContextVar("told", default=None)
"""What the router has told during the sample that is being taken."""


def tell(data: TrainingData) -> None:
    so_far = told.get()
    if so_far is not None and data not in so_far:
        so_far.append(data)
