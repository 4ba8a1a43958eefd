"""Finding and mending what disagrees between keys, and between keys and objects.

Each finding rests on reads made at one instant, and each repair expects those reads to still hold.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lookalike.batches import batched
from lookalike.records import ImageRecord
from lookalike.storage import Store
from lookalike.storage.collection import BATCH, Collection, Write
from lookalike.storage.connection import Command
from lookalike.storage.database import Transaction
from lookalike.storage.objects import Kind, object_name, parse_name
from lookalike.storage.queues import Priority
from lookalike.storage.snapshot import Entry
from lookalike.storage.trash import reference


@dataclass(frozen=True)
class Stray:
    """An object that no record owns, and that nothing is going to collect."""

    uid: str
    kind: Kind
    row: int

    @property
    def name(self) -> str:
        return object_name(self.uid, self.kind, self.row)


def stray_objects(store: Store) -> Iterator[Stray]:
    found = (Stray(*parts) for parts in filter(None, map(parse_name, store.objects.names())))
    for batch in batched(found, BATCH):
        recorded = store.database.pipeline([_has_record(it) for it in batch])
        for stray in (it for it, there in zip(batch, recorded, strict=True) if not there):
            owners = [
                _has_record(stray),
                *store.trash.lookups(stray.uid, stray.row),
                *store.extraction.lookups(reference(stray.uid, stray.row)),
            ]
            if not any(store.database.read_at_once(owners)) and store.objects.exists(stray.name):
                yield stray


def _has_record(stray: Stray) -> Command:
    return ("HEXISTS", f"c:{stray.uid}:images", stray.row)


def set_aside(store: Store, stray: Stray) -> None:
    """An original may be the only copy of a picture, so it is moved and not deleted."""
    if stray.kind == "originals":
        with store.objects.open(stray.name) as content:
            size = content.seek(0, io.SEEK_END)
            content.seek(0)
            store.objects.put(lost_name(stray), content, size)
    store.objects.remove([stray.name])


def lost_name(stray: Stray) -> str:
    return f"{stray.uid}/lost/{stray.row}"


def dangling_ids(collection: Collection) -> Iterator[tuple[str, int]]:
    """Ids that lead to a row without a record."""
    index, images = collection.key("rows"), collection.key("images")
    for batch in batched(collection.database.scan(index), BATCH):
        reads: list[Command] = []
        for image_id, row in batch:
            reads += [("HGET", index, image_id), ("HEXISTS", images, row)]
        replies = collection.database.read_at_once(reads)
        for (image_id, row), now, recorded in zip(batch, replies[::2], replies[1::2], strict=True):
            if now == row and not recorded:
                yield image_id.decode(), int(row)


def forget_id(collection: Collection, image_id: str, row: int) -> None:
    write = Write(rows=[row])
    write.expect_field(collection.key("rows"), image_id, row)
    write.do("HDEL", collection.key("rows"), image_id)
    collection.commit(write)


def list_id(collection: Collection, record: ImageRecord) -> None:
    while collection.watch(write := Write(), [record.row]):
        write.do("HSET", collection.key("rows"), record.id, record.row)
        if collection.commit(write):
            return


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


def requeue(collection: Collection, record: ImageRecord) -> None:
    transaction = Transaction()
    priority = Priority.BACKGROUND if record.ready else Priority.USUAL
    collection.extraction.add(transaction, collection.reference(record.row), priority)
    collection.database.commit(transaction)
