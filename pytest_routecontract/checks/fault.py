"""What a failed check says."""

from typing import NamedTuple


class Fault(NamedTuple):
    check: str
    reason: str
    word: str | None = None
    """The offending part of the text, exactly as it stands there."""

    def __str__(self) -> str:
        return f"{self.check}: {self.reason}"
