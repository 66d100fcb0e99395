"""The files that this plugin stores: baselines, recordings and observations.

They are changed so that no interruption leaves half of one, and no two runs undo each other's work.
"""

import contextlib
import errno
import glob
import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .errors import InputError, Place
from .secrets import masked


def baselines_of(suite: Path) -> list[Path]:
    found = (suite.parent / "baselines").glob(f"{glob.escape(suite.stem)}.*.jsonl")
    return sorted(path for path in found if Path(path.stem).stem == suite.stem)


# Reading JSON Lines


CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


def json_lines(path: Path, remedy: str) -> Iterator[tuple[Place, dict[str, Any]]]:
    """The object on each line that is not blank. `remedy` says what to do about a damaged line."""
    with reading(path), path.open(encoding="utf-8-sig") as lines:
        yield from parse_json_lines(lines, path, remedy)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(path, "this file is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(path, f"cannot read this file: {error.strerror}. Check the path.") from None


def parse_json_lines(lines: Iterable[str], path: Path, remedy: str) -> Iterator[tuple[Place, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            place = Place(path, number)
            yield place, _parse_line(line, place, remedy)


def _parse_line(line: str, place: Place, remedy: str) -> dict[str, Any]:
    if line.startswith(CONFLICT_MARKERS):
        raise InputError(place, "this is a merge conflict marker. Resolve the conflict, keeping one line a case.")
    try:
        record = _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        raise InputError(place, f"this line is not JSON: {getattr(error, 'msg', error)}. {remedy}") from None
    if not isinstance(record, dict):
        raise InputError(place, f"this line is not a JSON object. {remedy}")
    return record


def _with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key is repeated")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_with_unique_keys)


# Writing


def replace_file(path: Path, *content: bytes) -> None:
    """In one step. The draft has a fixed name, so that the next run clears away one that a killed run left."""
    draft = _draft(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("wb") as file:
            file.write(without_keys(b"".join(content)))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def without_keys(content: bytes) -> bytes:
    return masked(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name.removeprefix('.')}.tmp")


def append_to_file(path: Path, content: bytes) -> None:
    """All of it, or nothing if the disk is full."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(without_keys(content))
    except OSError:
        os.truncate(path, size)
        raise


# No file system replaces two files in one step. So the new content of one, the follower, first waits beside it under
# a name that has the digest of the other's new content. Whoever reads the follower takes the waiting file if that name
# fits the leader. To replace the leader is then to replace both, and a kill at any moment leaves a pair that agrees.


@contextlib.contextmanager
def replacing_together(follower: Path, content: bytes, leader: Path, leader_content: bytes) -> Iterator[None]:
    """The block replaces the leader. An earlier change must have been settled."""
    replace_file(_waiting_file(follower, without_keys(leader_content)), content)
    try:
        yield
    finally:
        settle_pair(follower, leader)


def current_file(follower: Path, leader: Path) -> Path:
    """The file that has the follower's content."""
    if _leftovers(follower) and leader.is_file():
        waiting = _waiting_file(follower, leader.read_bytes())
        if waiting.exists():
            return waiting
    return follower


def settle_pair(follower: Path, leader: Path) -> None:
    """Complete a change of the two files, or undo it."""
    current = current_file(follower, leader)
    if current != follower:
        current.replace(follower)
    for leftover in _leftovers(follower):
        leftover.unlink()
    _draft(leader).unlink(missing_ok=True)


def _waiting_file(follower: Path, leader_content: bytes) -> Path:
    return follower.with_name(f".{follower.name}.{hashlib.sha256(leader_content).hexdigest()[:16]}")


def _leftovers(follower: Path) -> list[Path]:
    return list(follower.parent.glob(f".{glob.escape(follower.name)}.*"))


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """The lock's file is kept out of the project, where someone would commit it."""
    from filelock import FileLock  # only a run that records needs it

    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    lock = FileLock(Path(tempfile.gettempdir(), f"routecontract-{name}.lock"), mode=0o666)
    try:
        lock.acquire()
    except OSError as error:
        raise InputError(Path(lock.lock_file), f"cannot take this lock: {error.strerror}. Delete the file.") from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def changing(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Make its folder writable."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "Make room on the disk."
        raise InputError(path, f"cannot {what}: {error.strerror}. {remedy}") from None
