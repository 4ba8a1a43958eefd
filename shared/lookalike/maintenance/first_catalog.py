"""Reads the catalog of a backup in format 1, which is one SQLite file."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from lookalike.maintenance.catalog import PAGE_ROWS, Model, Saved, Vectors, page_of
from lookalike.schemas.service import Key
from lookalike.storage.migration import upgraded_record
from lookalike.storage.snapshot import Field

_ON_PAGE = f"WHERE collection = ?1 AND row > ?2 * {PAGE_ROWS} AND row <= (?2 + 1) * {PAGE_ROWS}"


class FirstCatalog:
    def __init__(self, path: Path) -> None:
        self._uri = f"{path.absolute().as_uri()}?mode=ro&immutable=1"

    def collections(self) -> dict[str, list[str]]:
        return {name: json.loads(it) for name, it in self._select("* FROM collections")}

    def uids(self) -> dict[str, str]:
        return {}

    def page_numbers(self, name: str) -> list[int]:
        rows = self._select("row FROM images WHERE collection = ?", name)
        return sorted({page_of(row) for (row,) in rows})

    def records(self, name: str, number: int) -> dict[int, Saved]:
        found = self._select(f"record, thumbnail FROM images {_ON_PAGE} ORDER BY row", name, number)
        records = ((upgraded_record(stored), thumbnail) for stored, thumbnail in found)
        return {it.row: Saved.of(it, it.as_stored(), thumbnail) for it, thumbnail in records}

    def vectors(self, name: str, number: int) -> Vectors:
        found: Vectors = {}
        query = f"row, identity, vector FROM vectors {_ON_PAGE}"
        for row, identity, vector in self._select(query, name, number):
            found.setdefault(row, {})[identity] = vector
        return found

    def fields(self, name: str) -> Iterator[Field]:
        found = self._select("part, name, value FROM fields WHERE collection = ?", name)
        return map(Field._make, found)

    def keys(self) -> dict[str, Key]:
        return {it: Key.model_validate_json(key) for it, key in self._select("* FROM keys")}

    def models(self) -> list[Model]:
        return []

    def digests(self, passed: set[str]) -> Iterator[str]:
        for pair in self._select("id, thumbnail FROM images"):
            yield from filter(None, pair)

    def _select(self, query: str, *values: object) -> list[Any]:
        with closing(sqlite3.connect(self._uri, uri=True)) as database:
            return database.execute(f"SELECT {query}", values).fetchall()
