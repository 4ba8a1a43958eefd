"""Finding and mending what disagrees between keys, and between keys and objects.

Each finding rests on reads made at one instant, and each repair expects those reads to still hold.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import batched, groupby

from lookalike.errors import NotFound
from lookalike.records import ImageRecord
from lookalike.storage import Store, index
from lookalike.storage.collection import BATCH, Collection
from lookalike.storage.database import Transaction
from lookalike.storage.objects import Kind, object_name, parse_name
from lookalike.storage.queues import Priority
from lookalike.storage.snapshot import Entry, read_records, walk
from lookalike.storage.write import Write, objects_of, stage_log


@dataclass(frozen=True)
class Stray:
    """An object that no record owns, and that nothing is going to collect."""

    uid: str
    kind: Kind
    number: int

    @property
    def name(self) -> str:
        return object_name(self.uid, self.kind, self.number)


def stray_objects(store: Store, names: Iterable[str]) -> Iterator[Stray]:
    found = (Stray(*parts) for parts in filter(None, map(parse_name, names)))
    for uid, objects in groupby(found, lambda it: it.uid):
        for collection in store.collections.handles([uid]):
            with suppress(NotFound):
                objects = iter(_unowned(collection, objects))
        for stray in objects:
            if not store.collections.is_doomed(uid) and store.objects.exists(stray.name):
                yield stray


def _unowned(collection: Collection, objects: Iterator[Stray]) -> list[Stray]:
    """An object goes from the garbage to a record and back. Asked in that order, none is missed."""

    def is_listed(it: Stray) -> bool:
        queued = collection.extraction.lookups(collection.reference(it.number))
        lookups = [collection.garbage.lookup(it.kind, it.number), *queued]
        return any(collection.database.read_at_once(lookups[: 1 if it.kind == "originals" else 3]))

    suspects = []
    for batch in batched(objects, BATCH):  # nearly all belong to the row of their own number
        entries = read_records(collection, [it.number for it in batch])
        suspects += [
            it
            for it, entry in zip(batch, entries, strict=True)
            if not (_may_own(entry, it) or is_listed(it))
        ]
    owners: dict[int, set[tuple[Kind, int]]] = {}
    wanted = {(it.kind, it.number) for it in suspects}

    def note(entries: list[Entry]) -> None:
        for entry in entries:
            owners.pop(entry.row, None)
            if owned := objects_of([entry.record()]) & wanted:
                owners[entry.row] = owned

    if not suspects or walk(collection, note) is None:
        return []
    owned = set().union(*owners.values())
    return [it for it in suspects if (it.kind, it.number) not in owned and not is_listed(it)]


def _may_own(entry: Entry, stray: Stray) -> bool:
    record = entry.record()
    return (stray.kind, stray.number) in objects_of([record]) if record else bool(entry.stored)


def set_aside(store: Store, stray: Stray) -> None:
    """An original may be the only copy of a picture, so it is moved and not deleted."""
    if stray.kind == "originals":
        with store.objects.open(stray.name) as content:
            size = content.seek(0, io.SEEK_END)
            content.seek(0)
            store.objects.put(lost_name(stray), content, size)
    store.objects.remove([stray.name])


def lost_name(stray: Stray) -> str:
    return f"{stray.uid}/lost/{stray.number}"


def false_entries(collection: Collection) -> Iterator[tuple[bytes, Entry]]:
    """Entries of the index that the record of their row does not call for."""
    key, start = collection.key("index"), b"-"
    while page := collection.database.call("ZRANGEBYLEX", key, start, "+", "LIMIT", 0, BATCH):
        start, rows = b"(" + page[-1], [index.row_of(it) for it in page]
        scores, stored = collection.database.read_at_once(
            [("ZMSCORE", key, *page), ("HMGET", collection.key("images"), *rows)]
        )
        for listed, score, row, now in zip(page, scores, rows, stored, strict=True):
            record = (entry := Entry(row, now, {})).record()
            if score and (record or not now) and listed.decode() not in index.entries(record):
                yield listed, entry


def drop_entry(collection: Collection, listed: bytes, entry: Entry) -> None:
    write = Write()
    write.expect_field(collection.key("images"), entry.row, entry.stored)
    write.do("ZREM", collection.key("index"), listed)
    stage_log(collection, write, [entry.row])
    collection.commit(write)


def is_indexed(collection: Collection, record: ImageRecord) -> bool:
    return all(collection.database.call("ZMSCORE", collection.key("index"), *index.entries(record)))


def index_again(collection: Collection, row: int) -> None:
    def plan(write: Write) -> None:
        for listed in index.entries(collection.watch(write, [row]).get(row)):
            write.do("ZADD", collection.key("index"), 0, listed)

    collection.transact(plan)


def drop_vectors(collection: Collection, entry: Entry, identities: Sequence[str]) -> None:
    write = Write()
    for identity in identities:
        key = collection.key(f"vectors:{identity}")
        write.expect_field(key, entry.row, entry.vectors[identity])
        write.do("HDEL", key, entry.row)
    collection.count(write, generation=1)  # searchers may hold them, and build their indexes anew
    collection.commit(write)


def watch_recounts(collection: Collection) -> Write:
    """Begin a correction of the counts, which two checks at once must not both make."""
    write, state = Write(), collection.key("state")
    write.expect_field(state, "recounts", collection.database.call("HGET", state, "recounts"))
    collection.count(write, recounts=1)
    return write


def requeue(collection: Collection, records: Sequence[ImageRecord]) -> None:
    """Have an extractor make whatever they lack: behind all uploads, if they are searchable."""
    transaction = Transaction()
    for record in records:
        priority = Priority.USUAL if record.pending else Priority.BACKGROUND
        collection.extraction.add(transaction, collection.reference(record.row), priority)
    collection.database.commit(transaction)
