"""Replies that were paid for at a desk. They are kept in pytest's cache, so that a later run need not pay again."""

import contextlib
import json
from pathlib import Path

from ..core.files import replace_file
from .keys import digest
from .recording import Entry

MOST_BYTES = 200 * 2**20


class ReplyCache:
    """One router's replies, each in a file. To fail to read or write one only costs a request."""

    def __init__(self, folder: Path | None, owner: str) -> None:
        """With no folder it keeps nothing. `owner` parts two routers that send one request to two local servers."""
        self._folder, self._owner = folder, owner

    def find(self, request: str, sample: int, turn: int) -> Entry | None:
        with contextlib.suppress(OSError, ValueError, TypeError):
            if self._folder:
                return Entry(*json.loads((self._folder / self._name(request, sample, turn)).read_bytes()))
        return None

    def add(self, entry: Entry) -> None:
        with contextlib.suppress(OSError):
            if self._folder:
                name = self._name(entry.request, entry.sample, entry.turn)
                replace_file(self._folder / name, json.dumps(entry).encode())

    def _name(self, request: str, sample: int, turn: int) -> str:
        return f"{digest([self._owner, request, sample, turn]).hex()[:32]}.json"


def prune(folder: Path) -> None:
    """Delete the oldest replies, down to the limit."""
    with contextlib.suppress(OSError):
        files = [(path.stat(), path) for path in folder.iterdir()]
        room = MOST_BYTES
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            room -= status.st_size
            if room < 0:
                path.unlink()
