"""One collection's records, and the log through which others follow its changes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import batched
from typing import BinaryIO

from lookalike.errors import NotFound
from lookalike.records import ImageRecord
from lookalike.storage import index
from lookalike.storage.connection import Command
from lookalike.storage.database import Database
from lookalike.storage.garbage import Garbage
from lookalike.storage.keys import collection_key, reference
from lookalike.storage.objects import Objects, object_name
from lookalike.storage.queues import WorkQueue
from lookalike.storage.write import Write, stage_consequences

BATCH = 500

Change = Callable[[ImageRecord], ImageRecord]


@dataclass(frozen=True)
class Counts:
    images: int  # searchable
    pending: int  # shown, and not searchable yet
    unseen: int  # of those, the ones that are not browsable yet either
    described: int  # images with vectors, hidden ones included
    rows: int  # the highest row handed out
    turnover: int  # images ever added or deleted, which tells when to refit

    @classmethod
    def of(cls, state: Mapping[str, bytes]) -> Counts:
        return cls(*(int(state.get(it.name, 0)) for it in fields(cls)))


@dataclass(frozen=True)
class Changes:
    position: int
    rows: list[int] | None  # None: the log no longer reaches back that far
    state: Mapping[str, bytes]  # empty once the collection has been erased


@dataclass(frozen=True)
class Collection:
    """A handle. Keys hold the random `uid`, so a name used again is another collection."""

    name: str
    uid: str
    descriptors: list[str]
    database: Database
    objects: Objects
    extraction: WorkQueue

    @property
    def garbage(self) -> Garbage:
        return Garbage(self.uid, self.database, self.objects)

    def key(self, part: str) -> str:
        return collection_key(self.uid, part)

    def reference(self, member: object) -> str:
        return reference(self.uid, member)

    def gone(self) -> NotFound:
        return NotFound(f"The collection {self.name!r} has been deleted.")

    def state(self) -> dict[str, bytes]:
        return self.database.hash(self.key("state"))

    def counts(self) -> Counts:
        return Counts.of(self.state())

    def records(self, rows: Iterable[int]) -> dict[int, ImageRecord]:
        """Those that are shown, in the order asked for."""
        return {record.row: record for record, _ in self._read(list(rows)) if record.shown}

    def records_with_hidden(self, rows: Iterable[int]) -> dict[int, ImageRecord]:
        return {record.row: record for record, _ in self._read(list(rows))}

    def stored_records(self, rows: Sequence[int]) -> list[bytes]:
        """Unparsed, and with the hidden ones."""
        found = self.database.call("HMGET", self.key("images"), *rows) if rows else []
        return list(filter(None, found))

    def scan(self, *, with_hidden: bool = False) -> Iterator[ImageRecord]:
        """Every record, oldest first. Each that exists throughout comes exactly once."""
        read = self.records_with_hidden if with_hidden else self.records
        for rows in batched(range(1, self.counts().rows + 1), 4 * BATCH):
            yield from read(rows).values()

    def rows_under(self, terms: Sequence[str], most: int = -1) -> list[list[int]]:
        """For each term of `index`, or beginning of one."""
        reads: list[Command] = [
            ("ZRANGEBYLEX", self.key("index"), *index.span(it), "LIMIT", 0, most) for it in terms
        ]
        found = self.database.pipeline(reads)
        return [list(dict.fromkeys(map(index.row_of, entries))) for entries in found]

    def hidden_rows(self) -> set[int]:
        """Those with a file that is missing or in the trash."""
        return {row for rows in self.rows_under([index.MISSING, index.DELETED]) for row in rows}

    def find(self, ids: Sequence[str]) -> dict[str, ImageRecord]:
        """Shown images, by what was asked for: an id, or the hash of a file."""
        candidates = self.rows_under([index.of_hash(it) for it in ids])
        records = self.records({row: None for rows in candidates for row in rows})
        found = {}
        for wanted, rows in zip(ids, candidates, strict=True):
            for record in filter(None, map(records.get, rows)):
                if record.id == wanted:
                    found[wanted] = record
                elif any(file.sha256 == wanted for file in record.files):
                    found.setdefault(wanted, record)
        return found

    def require(self, ids: Sequence[str]) -> list[ImageRecord]:
        found = self.find(ids)
        for image_id in ids:
            if image_id not in found:
                raise self._lacking(image_id)
        return [found[image_id] for image_id in ids]

    def _lacking(self, image_id: str) -> NotFound:
        for rows in self.rows_under([index.of_trashed(image_id), index.of_hash(image_id)]):
            for record in self.records_with_hidden(rows).values():
                if record.id == image_id:
                    where = "in the trash" if record.trashed else "missing from its folder"
                    return NotFound(f"The image {record.file.name} is {where}.")
        return NotFound(f"The collection {self.name!r} has no image {image_id[:80]}.")

    def thumbnail(self, row: int) -> bytes:
        return self.objects.read(object_name(self.uid, "thumbnails", row))

    def put_original(self, number: int, content: BinaryIO, size: int) -> None:
        self.objects.put(object_name(self.uid, "originals", number), content, size)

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

    def transact[T](self, plan: Callable[[Write], T], *, frees_memory: bool = False) -> T:
        """Run `plan`, which reads and stages, again and again until its write goes through."""
        while True:
            outcome = plan(write := Write(frees_memory=frees_memory))
            if self.commit(write):
                return outcome

    def update(
        self,
        rows: Iterable[int],
        change: Change,
        also: Callable[[Write], None] = lambda write: None,
        *,
        frees_memory: bool = False,
    ) -> list[ImageRecord]:
        """Apply a change to each record, in atomic batches. Returns those that it altered.

        `also` adds to the write of each batch, once its records are staged.
        """

        def plan(write: Write) -> list[ImageRecord]:
            for record in self.watch(write, batch).values():
                write.put(change(record))
            also(write)
            return [it for _, before, after in write.changes() if (it := after or before)]

        altered: list[ImageRecord] = []
        for batch in batched(dict.fromkeys(rows), 2 * BATCH):  # noqa: B007 - `plan` reads it
            altered += self.transact(plan, frees_memory=frees_memory)
        return altered

    def watch(self, write: Write, rows: Iterable[int]) -> dict[int, ImageRecord]:
        """Records as the write has them, hidden or not. It fails if another changes them."""
        rows = list(rows)
        unread = [row for row in rows if row not in write.before and row not in write.after]
        for record, stored in self._read(unread):
            write.expect_field(self.key("images"), record.row, stored)
            write.before[record.row] = record
        current = (write.after.get(row, write.before.get(row)) for row in rows)
        return {record.row: record for record in current if record}

    def watch_term(self, write: Write, term: str) -> list[ImageRecord]:
        """The records under a file's term, oldest first. The write fails if others join."""
        bounds = (self.key("index"), *index.span(term))
        entries = self.database.call("ZRANGEBYLEX", *bounds)
        write.expectations.append(("ZLEXCOUNT", *bounds, len(entries)))
        records = self.watch(
            write, sorted({*map(index.row_of, entries), *write.staged_under(term)})
        )

        def has_term(record: ImageRecord) -> bool:
            held = (it for file in record.files for it in index.terms_of_file(record, file))
            return any(it.startswith(term) for it in held)

        return list(filter(has_term, records.values()))

    def watch_descriptors(self, write: Write) -> list[str]:
        """As they are now, which may be newer than this handle."""
        return self._watch_words(write, "descriptors")

    def watch_identities(self, write: Write) -> list[str]:
        """The descriptor identities that anything is stored under."""
        return self._watch_words(write, "identities")

    def use_identities(self, write: Write, identities: Iterable[str]) -> None:
        """List these identities, so that a deletion finds what is stored under them."""
        known = self.watch_identities(write)
        if new := [identity for identity in identities if identity not in known]:
            write.do("HSET", self.key("state"), "identities", " ".join([*known, *new]))

    def count(self, write: Write, **steps: int) -> None:
        for name, step in steps.items():
            write.do("HINCRBY", self.key("state"), name, step)

    def commit(self, write: Write) -> bool:
        """False if something that was watched has changed: read again and retry."""
        stage_consequences(self, write)
        write.expectations.append(("HEXISTS", self.key("state"), "name", 1))
        if self.database.commit(write):
            return True
        if not self.database.call("EXISTS", self.key("state")):
            raise self.gone()
        return False

    def write(self, *commands: Command) -> None:
        """Run commands atomically, unless the collection has been erased."""
        self.commit(Write(commands=list(commands)))

    def _watch_words(self, write: Write, name: str) -> list[str]:
        stored = self.database.call("HGET", self.key("state"), name)
        write.expect_field(self.key("state"), name, stored)
        return list((stored or b"").decode().split())

    def _read(self, rows: list[int]) -> list[tuple[ImageRecord, bytes]]:
        return [(ImageRecord.model_validate_json(it), it) for it in self.stored_records(rows)]
