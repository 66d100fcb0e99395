"""Seed vectors on disk, so that a model embeds each seed once."""

import hashlib
import sqlite3
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .onnx_encoder import require

Vector = NDArray[np.float32]
Embed = Callable[[list[str]], NDArray[np.float32]]

_CHUNK = 256
_LOCK_TIMEOUT_S = 3600


def embed_once(texts: Sequence[str], embed: Embed, key: str, folder: Path | None) -> list[Vector]:
    """A vector for each text, from the cache of the model that `key` stands for, or else from `embed`."""
    place = folder or "the Hugging Face cache folder"
    try:
        folder = folder or require("huggingface_hub").cached_assets_path("pytest-routecontract", "seeds", "vectors")
        folder.mkdir(parents=True, exist_ok=True)
        place = folder / f"{key}.sqlite"
        return _fill(place, texts, embed)
    except (OSError, sqlite3.Error) as error:
        warnings.warn(
            f"Seed vectors cannot be cached in {place}: {error}. Delete it, or pass another folder as `cache=`.",
            stacklevel=2,
        )
        return _fill(":memory:", texts, embed)


def _fill(path: Path | str, texts: Sequence[str], embed: Embed) -> list[Vector]:
    vectors: dict[str, Vector] = {}
    # Texts of like length batch well.
    queue = sorted(dict.fromkeys(texts), key=len)
    with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_S)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (text_sha256 BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        for start in range(0, len(queue), _CHUNK):
            vectors |= _fill_chunk(database, queue[start : start + _CHUNK], embed)
    return [vectors[text] for text in texts]


def _fill_chunk(database: sqlite3.Connection, texts: list[str], embed: Embed) -> dict[str, Vector]:
    """One transaction: other xdist workers wait for it rather than repeat it, and a killed run keeps those before."""
    keys = {text: hashlib.sha256(text.encode()).digest() for text in texts}
    vectors = {}
    with database:
        database.execute("BEGIN IMMEDIATE")
        for text, key in keys.items():
            for (stored,) in database.execute("SELECT vector FROM vectors WHERE text_sha256 = ?", [key]):
                vectors[text] = np.frombuffer(stored, dtype=np.float32)
        missing = [text for text in texts if text not in vectors]
        if missing:
            vectors |= zip(missing, embed(missing), strict=True)
            rows = [(keys[text], vectors[text].tobytes()) for text in missing]
            database.executemany("INSERT INTO vectors VALUES (?, ?)", rows)
    return vectors
