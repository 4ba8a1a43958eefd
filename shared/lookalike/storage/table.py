"""A hash of small records that belongs to a collection."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import batched

from lookalike.records.base import Record
from lookalike.storage.collection import Collection
from lookalike.storage.write import Write


@dataclass(frozen=True)
class Table[R: Record]:
    collection: Collection
    part: str
    kind: type[R]

    def get(self, name: str, write: Write | None = None) -> R | None:
        """A write that is given then fails if the entry changes."""
        stored = self.collection.database.call("HGET", self.key, name)
        if write:
            write.expect_field(self.key, name, stored)
        return self.kind.model_validate_json(stored) if stored else None

    def all(self) -> dict[str, R]:
        stored = self.collection.database.scan(self.key)
        return {name.decode(): self.kind.model_validate_json(entry) for name, entry in stored}

    def among(self, names: Iterable[str]) -> dict[str, R]:
        return {
            name: self.kind.model_validate_json(entry)
            for batch in batched(names, 5_000)
            for name, entry in zip(
                batch, self.collection.database.call("HMGET", self.key, *batch), strict=True
            )
            if entry
        }

    def count(self) -> int:
        return int(self.collection.database.call("HLEN", self.key))

    def put(self, write: Write, name: str, entry: R) -> None:
        write.do("HSET", self.key, name, entry.as_stored())

    def drop(self, write: Write, name: str) -> None:
        write.do("HDEL", self.key, name)

    def clear(self, write: Write) -> None:
        write.do("UNLINK", self.key)

    @property
    def key(self) -> str:
        return self.collection.key(self.part)
