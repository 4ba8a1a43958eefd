"""A hash of small records that belongs to a collection."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from lookalike.records.base import Record
from lookalike.storage.collection import Collection
from lookalike.storage.write import Write

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Table(Generic[R]):
    collection: Collection
    part: str
    kind: type[R]

    def get(self, name: str, write: Write | None = None) -> R | None:
        """A write that is given then fails if the entry changes."""
        stored = self.collection.database.call("HGET", self._key, name)
        if write:
            write.expect_field(self._key, name, stored)
        return self.kind.model_validate_json(stored) if stored else None

    def all(self) -> dict[str, R]:
        stored = self.collection.database.scan(self._key)
        return {name.decode(): self.kind.model_validate_json(entry) for name, entry in stored}

    def count(self) -> int:
        return int(self.collection.database.call("HLEN", self._key))

    def put(self, write: Write, name: str, entry: R) -> None:
        write.do("HSET", self._key, name, entry.as_stored())

    def drop(self, write: Write, name: str) -> None:
        write.do("HDEL", self._key, name)

    def clear(self, write: Write) -> None:
        write.do("UNLINK", self._key)

    @property
    def _key(self) -> str:
        return self.collection.key(self.part)
