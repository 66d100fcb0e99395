"""Replies that were paid for at a desk. They are kept in pytest's cache, so that a later run need not pay again."""

import contextlib
import json
from pathlib import Path

from ..core.files import replace_file
from .keys import digest
from .recording import Entry

MOST_BYTES = 200 * 2**20


class ReplyCache:
    """A file for each reply. To fail to read or write one only costs a request."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, owner: str, request: str, sample: int, turn: int) -> Entry | None:
        try:
            return Entry(*json.loads(self._path(owner, request, sample, turn).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def add(self, owner: str, entry: Entry) -> None:
        with contextlib.suppress(OSError):
            replace_file(self._path(owner, entry.request, entry.sample, entry.turn), json.dumps(entry).encode())

    def _path(self, owner: str, request: str, sample: int, turn: int) -> Path:
        """Two routers may send the same request to two local servers, so each has its own replies."""
        return self._folder / f"{digest([owner, request, sample, turn]).hex()[:32]}.json"

    def prune(self) -> None:
        """Delete the oldest, down to the limit."""
        with contextlib.suppress(OSError):
            files = [(path.stat(), path) for path in self._folder.iterdir()]
            room = MOST_BYTES
            for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
                room -= status.st_size
                if room < 0:
                    path.unlink()
