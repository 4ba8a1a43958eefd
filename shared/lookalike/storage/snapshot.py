"""Reading all of a collection, as it is stored, while it changes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

from pydantic import ValidationError

from lookalike.records import ImageRecord
from lookalike.storage.collection import BATCH, Collection
from lookalike.storage.connection import Command

_ROUNDS = 100
_KEPT_STATE = ("rows", "turnover", "refit", "asked", "before", "suggested")
# Hashes that are read by row, and those about work under way. All others are a collection's fields.
_NO_FIELDS = ("state", "images", "vectors", "tasks", "failures", "queue", "due", "exports")


@dataclass(frozen=True)
class Entry:
    """What Redis holds for one row at one instant."""

    row: int
    stored: bytes | None
    vectors: dict[str, bytes]  # by identity

    def record(self) -> ImageRecord | None:
        """None if the row has none, or one that cannot be read."""
        try:
            return ImageRecord.model_validate_json(self.stored) if self.stored else None
        except ValidationError:
            return None


class Field(NamedTuple):
    """A value that belongs to a collection as a whole."""

    part: str
    name: bytes
    value: bytes


def read_records(collection: Collection, rows: Sequence[int]) -> list[Entry]:
    """Without their vectors."""
    found = collection.database.call("HMGET", collection.key("images"), *rows)
    return [Entry(row, stored, {}) for row, stored in zip(rows, found, strict=True)]


def read_entries(collection: Collection, rows: Sequence[int]) -> list[Entry]:
    identities: list[str] = []
    while True:
        parts = ["images", *(f"vectors:{identity}" for identity in identities)]
        reads: list[Command] = [("HMGET", collection.key(part), *rows) for part in parts]
        listed, records, *columns = collection.database.read_at_once(
            [("HGET", collection.key("state"), "identities"), *reads]
        )
        if (current := (listed or b"").decode().split()) == identities:
            break
        identities = current
    return [
        Entry(row, stored, {name: it for name, it in zip(identities, vectors, strict=True) if it})
        for row, stored, *vectors in zip(rows, records, *columns, strict=True)
    ]


def walk(
    collection: Collection, visit: Callable[[list[Entry]], None]
) -> Mapping[str, bytes] | None:
    """Visit every row, then again those that changed meanwhile, until none has.

    The last visit to each row then shows the collection at one instant, whose state is returned.
    None means that writers outran the reading: each entry is whole, but they differ in age.
    """
    changes = collection.changes_since(None)
    rows: Iterable[int] = range(1, int(changes.state.get("rows", 0)) + 1)
    for _ in range(_ROUNDS):
        for batch in batched(rows, BATCH):
            visit(read_entries(collection, batch))
        earlier, changes = changes, collection.changes_since(changes.position)
        if not changes.state:
            raise collection.gone()
        if changes.rows is None:
            return None
        if not changes.rows:
            return earlier.state
        rows = dict.fromkeys(changes.rows)
    return None


def read_fields(collection: Collection) -> Iterator[Field]:
    """Counters, centroids, declared tags, folders, steps and whatever else its hashes hold."""
    keys = collection.database.keys(collection.key("*"), "hash")
    parts = [key.removeprefix(collection.key("")) for key in keys]
    # The centroids must be those of the refit that the state names.
    at_once = [part for part in parts if part.startswith("clusters:")]
    reads: list[Command] = [("HGETALL", collection.key(part)) for part in at_once]
    state, *clusters = collection.database.read_at_once(
        [("HMGET", collection.key("state"), *_KEPT_STATE), *reads]
    )
    for name, value in zip(_KEPT_STATE, state, strict=True):
        if value:
            yield Field("state", name.encode(), value)
    for part, flat in zip(at_once, clusters, strict=True):
        yield from (Field(part, *pair) for pair in zip(flat[::2], flat[1::2], strict=True))
    for part in parts:
        if part not in at_once and part.partition(":")[0] not in _NO_FIELDS:
            pairs = collection.database.scan(collection.key(part))
            yield from (Field(part, *pair) for pair in pairs)
    if not collection.database.call("EXISTS", collection.key("state")):
        raise collection.gone()
