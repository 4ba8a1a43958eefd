"""All of a backup but the pictures, in one SQLite file."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from lookalike.errors import LookalikeError
from lookalike.records import ImageRecord
from lookalike.schemas.service import Key
from lookalike.storage.migration import FORMAT, upgraded_record
from lookalike.storage.snapshot import Field

_PAGE = 200
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE collections (name TEXT PRIMARY KEY, descriptors TEXT);
CREATE TABLE images (
    collection TEXT, row INTEGER, id TEXT, record TEXT, thumbnail TEXT,
    PRIMARY KEY (collection, row)
);
CREATE INDEX thumbnails ON images (thumbnail);
CREATE TABLE originals (
    collection TEXT, row INTEGER, sha256 TEXT, PRIMARY KEY (collection, row, sha256)
);
CREATE INDEX digests ON originals (sha256);
CREATE TABLE vectors (
    collection TEXT, row INTEGER, identity TEXT, vector BLOB,
    PRIMARY KEY (collection, row, identity)
);
CREATE TABLE fields (collection TEXT, part TEXT, name BLOB, value BLOB);
CREATE TABLE keys (digest TEXT PRIMARY KEY, key TEXT);
"""


@dataclass(frozen=True)
class Saved:
    record: ImageRecord
    thumbnail: str | None  # its digest


@contextmanager
def new_catalog(path: Path) -> Iterator["Catalog"]:
    path.unlink(missing_ok=True)
    with _connect(path, "nolock=1") as database:  # the folder's lock covers it
        database.executescript(_SCHEMA)
        yield Catalog(database)
        database.commit()


@contextmanager
def open_catalog(path: Path, storage_format: int = FORMAT) -> Iterator["Catalog"]:
    with _connect(path, "mode=ro&immutable=1") as database:
        yield Catalog(database, storage_format)


@contextmanager
def _connect(path: Path, options: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)) as opened:
            yield opened
    except sqlite3.OperationalError as error:  # such as a full disk
        raise LookalikeError(f"{path}: {error}") from error


class Catalog:
    def __init__(self, database: sqlite3.Connection, storage_format: int = FORMAT) -> None:
        self._run = database.execute
        self._parse = upgraded_record if storage_format == 1 else ImageRecord.model_validate_json

    def add_collection(self, name: str, descriptors: list[str], fields: Iterable[Field]) -> None:
        self._run("INSERT INTO collections VALUES (?, ?)", (name, json.dumps(descriptors)))
        for field in fields:
            self._run("INSERT INTO fields VALUES (?, ?, ?, ?)", (name, *field))

    def remove_collection(self, name: str) -> None:
        self._run("DELETE FROM collections WHERE name = ?", [name])
        for table in ("images", "originals", "vectors", "fields"):
            self._run(f"DELETE FROM {table} WHERE collection = ?", [name])

    def collections(self) -> dict[str, list[str]]:
        """Their descriptors, by name."""
        return {name: json.loads(it) for name, it in self._run("SELECT * FROM collections")}

    def fields(self, collection: str) -> Iterator[Field]:
        query = "SELECT part, name, value FROM fields WHERE collection = ?"
        return map(Field._make, self._run(query, [collection]))

    def put(self, collection: str, record: ImageRecord, vectors: Mapping[str, bytes]) -> None:
        place, stored = (collection, record.row), record.as_stored()
        self._run("REPLACE INTO images VALUES (?, ?, ?, ?, NULL)", (*place, record.id, stored))
        for file in record.stored_files:
            self._run("REPLACE INTO originals VALUES (?, ?, ?)", (*place, file.sha256))
        for vector in vectors.items():
            self._run("REPLACE INTO vectors VALUES (?, ?, ?, ?)", (*place, *vector))

    def remove(self, collection: str, row: int) -> None:
        for table in ("images", "originals", "vectors"):
            self._run(f"DELETE FROM {table} WHERE collection = ? AND row = ?", (collection, row))

    def set_thumbnail(self, collection: str, row: int, digest: str | None) -> None:
        query = "UPDATE images SET thumbnail = ? WHERE collection = ? AND row = ?"
        self._run(query, (digest, collection, row))

    def pages(self, collection: str) -> Iterator[list[Saved]]:
        """Oldest first. The catalog may be changed between pages."""
        query = (
            "SELECT record, thumbnail FROM images WHERE collection = ? AND row > ? "
            "ORDER BY row LIMIT ?"
        )
        last = 0
        while found := self._run(query, (collection, last, _PAGE)).fetchall():
            page = [Saved(self._parse(record), it) for record, it in found]
            yield page
            last = page[-1].record.row

    def vectors(self, collection: str, row: int) -> dict[str, bytes]:
        query = "SELECT identity, vector FROM vectors WHERE collection = ? AND row = ?"
        return dict(self._run(query, (collection, row)))

    def count(self) -> int:
        return int(self._run("SELECT count(*) FROM images").fetchone()[0])

    def mentions(self, digest: str) -> bool:
        query = (
            "SELECT 1 FROM originals WHERE sha256 = :it UNION ALL "
            "SELECT 1 FROM images WHERE thumbnail = :it"
        )
        return self._run(query, {"it": digest}).fetchone() is not None

    def put_keys(self, keys: Mapping[str, Key]) -> None:
        for digest, key in keys.items():
            self._run("INSERT INTO keys VALUES (?, ?)", (digest, key.model_dump_json()))

    def keys(self) -> dict[str, Key]:
        return {it: Key.model_validate_json(key) for it, key in self._run("SELECT * FROM keys")}
