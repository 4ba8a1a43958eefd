"""Vectors kept between runs, by the content that they describe and the descriptor's identity."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from threading import Lock

import numpy as np

from lookalike.arrays import Floats
from lookalike.errors import LookalikeError
from lookalike.retrieval.distances import Halves


class VectorFile:
    """Safe to use from several threads and processes. An interrupted run keeps its work."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path, self._lock = path, Lock()
        self._database = sqlite3.connect(
            path, timeout=60, isolation_level=None, check_same_thread=False
        )
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        self._run("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")

    def get(self, digest: str, identity: str, make: Callable[[], Floats]) -> Halves:
        """Rounded to float16, as the service stores it."""
        key = f"{digest} {identity}"
        if found := self._run("SELECT vector FROM vectors WHERE key = ?", key):
            return np.frombuffer(found[0], np.float16)
        vector = make().astype(np.float16)
        self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", key, vector.tobytes())
        return vector

    def close(self) -> None:
        self._database.close()

    def _run(self, statement: str, *values: str | bytes) -> tuple[bytes] | None:
        try:
            with self._lock:
                row: tuple[bytes] | None = self._database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise LookalikeError(f"The cache {self._path} cannot be used: {error}") from error
        return row
