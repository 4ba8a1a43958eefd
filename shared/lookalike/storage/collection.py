"""One collection's records, and the log through which others follow its changes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

from pydantic import BaseModel

from lookalike.batches import batched
from lookalike.errors import NotFound
from lookalike.records import ImageRecord
from lookalike.storage.connection import Command
from lookalike.storage.database import Database, Transaction
from lookalike.storage.objects import Objects, object_name
from lookalike.storage.queues import WorkQueue
from lookalike.storage.trash import Trash, reference

COLLECTIONS = "collections"
LOG_LENGTH = 20_000
BATCH = 500

Change = Callable[[ImageRecord], ImageRecord]


class Listing(BaseModel):
    """What the list of collections holds under a name."""

    uid: str
    descriptors: list[str]


@dataclass(frozen=True)
class Counts:
    images: int
    pending: int
    rows: int  # the highest row handed out
    turnover: int  # images ever added or deleted, which tells when to refit

    @classmethod
    def of(cls, state: Mapping[str, bytes]) -> "Counts":
        return cls(*(int(state.get(it, 0)) for it in ("images", "pending", "rows", "turnover")))


@dataclass(frozen=True)
class Changes:
    position: int
    rows: list[int] | None  # None: the log no longer reaches back that far
    state: Mapping[str, bytes]  # empty once the collection has been deleted


@dataclass
class Write(Transaction):
    """A transaction on one collection, which logs the rows that it touches."""

    rows: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Collection:
    """A handle. Keys hold the random `uid`, so a name used again is another collection."""

    name: str
    uid: str
    descriptors: list[str]
    database: Database
    objects: Objects
    extraction: WorkQueue
    trash: Trash

    def key(self, part: str) -> str:
        return f"c:{self.uid}:{part}"

    def reference(self, row: int) -> str:
        return reference(self.uid, row)

    def gone(self) -> NotFound:
        return NotFound(f"The collection {self.name!r} has been deleted.")

    def counts(self) -> Counts:
        return Counts.of(self.database.hash(self.key("state")))

    def rows_of(self, ids: Sequence[str]) -> list[int | None]:
        rows = self.database.call("HMGET", self.key("rows"), *ids) if ids else []
        return [None if row is None else int(row) for row in rows]

    def records(self, rows: Iterable[int]) -> dict[int, ImageRecord]:
        """In the order asked for, without those that are deleted."""
        return {record.row: record for record, _ in self._read(list(rows))}

    def find(self, ids: Sequence[str]) -> dict[str, ImageRecord]:
        records = self.records(filter(None, self.rows_of(ids)))
        return {record.id: record for record in records.values()}

    def require(self, ids: Sequence[str]) -> list[ImageRecord]:
        found = self.find(ids)
        for image_id in ids:
            if image_id not in found:
                raise NotFound(f"The collection {self.name!r} has no image {image_id[:80]}.")
        return [found[image_id] for image_id in ids]

    def scan(self) -> Iterator[ImageRecord]:
        """Every record, oldest first. Each that exists throughout comes exactly once."""
        for rows in batched(range(1, self.counts().rows + 1), 4 * BATCH):
            yield from self.records(rows).values()

    def original(self, row: int) -> BinaryIO:
        return self.objects.open(object_name(self.uid, "originals", row))

    def stream_original(self, row: int) -> Iterator[bytes]:
        return self.objects.stream(object_name(self.uid, "originals", row))

    def thumbnail(self, row: int) -> bytes:
        return self.objects.read(object_name(self.uid, "thumbnails", row))

    def put_original(self, row: int, content: BinaryIO, size: int) -> None:
        self.objects.put(object_name(self.uid, "originals", row), content, size)

    def put_thumbnail(self, row: int, content: bytes) -> None:
        self.objects.put_bytes(object_name(self.uid, "thumbnails", row), content)

    def changes_since(self, position: int | None) -> Changes:
        """The rows written after a position in the log; with None, only the present position."""
        log = self.key("log")
        read: Command = ("XRANGE", log, f"(0-{position}", "+")
        if position is None:
            read = ("XREVRANGE", log, "+", "-", "COUNT", "1")
        entries, flat = self.database.pipeline([read, ("HGETALL", self.key("state"))])
        state = dict(zip((name.decode() for name in flat[::2]), flat[1::2], strict=True))
        positions = [int(entry[0].removeprefix(b"0-")) for entry in entries]
        last = positions[-1] if positions else position or 0
        if position is None or (positions and positions[0] != position + 1):
            return Changes(last, None, state)
        return Changes(last, [int(row) for _, (_, rows) in entries for row in rows.split()], state)

    def update(self, rows: Iterable[int], change: Change) -> list[ImageRecord]:
        """Apply a change to each record, in atomic batches. Returns those that it altered."""
        altered: list[ImageRecord] = []
        for batch in batched(dict.fromkeys(rows), 2 * BATCH):
            altered += self._update_batch(batch, change)
        return altered

    def _update_batch(self, rows: list[int], change: Change) -> list[ImageRecord]:
        while True:
            write, altered = Write(), []
            for record in self.watch(write, rows).values():
                if (changed := change(record)).differs_from(record):
                    self.put(write, changed)
                    altered.append(changed)
            if self.commit(write):
                return altered

    def watch(self, write: Write, rows: Iterable[int]) -> dict[int, ImageRecord]:
        """Read records, and let the write happen only if they are then still the same."""
        records = {}
        for record, stored in self._read(list(rows)):
            write.expect_field(self.key("images"), record.row, stored)
            records[record.row] = record
        return records

    def watch_descriptors(self, write: Write) -> list[str]:
        """As they are now, which may be newer than this handle."""
        stored = self.database.call("HGET", COLLECTIONS, self.name)
        if stored is None or (listing := Listing.model_validate_json(stored)).uid != self.uid:
            raise self.gone()
        write.expect_field(COLLECTIONS, self.name, stored)
        return listing.descriptors

    def watch_identities(self, write: Write) -> list[str]:
        """The descriptor identities that anything is stored under."""
        stored = self.database.call("HGET", self.key("state"), "identities")
        write.expect_field(self.key("state"), "identities", stored)
        return list((stored or b"").decode().split())

    def use_identities(self, write: Write, identities: Iterable[str]) -> None:
        """List these identities, so that a deletion finds what is stored under them."""
        known = self.watch_identities(write)
        if new := [identity for identity in identities if identity not in known]:
            write.do("HSET", self.key("state"), "identities", " ".join([*known, *new]))

    def put(self, write: Write, record: ImageRecord) -> None:
        stored = record.model_dump_json(exclude_defaults=True)
        write.do("HSET", self.key("images"), record.row, stored)
        write.rows.append(record.row)

    def count(self, write: Write, **steps: int) -> None:
        for name, step in steps.items():
            write.do("HINCRBY", self.key("state"), name, step)

    def commit(self, write: Write) -> bool:
        """False if something that was watched has changed: read again and retry."""
        write.expect_field(self.key("state"), "name", self.name)
        for rows in batched(write.rows, 50):
            entry = " ".join(map(str, rows))
            write.do("XADD", self.key("log"), "MAXLEN", "~", LOG_LENGTH, "0-*", "rows", entry)
        if self.database.commit(write):
            return True
        if not self.database.call("EXISTS", self.key("state")):
            raise self.gone()
        return False

    def write(self, *commands: Command) -> None:
        """Run commands atomically, unless the collection has been deleted."""
        self.commit(Write(commands=list(commands)))

    def _read(self, rows: list[int]) -> list[tuple[ImageRecord, bytes]]:
        found = self.database.call("HMGET", self.key("images"), *rows) if rows else []
        return [(ImageRecord.model_validate_json(stored), stored) for stored in found if stored]
