"""Which image a file belongs to, and what becomes of the file that it takes the place of.

A file's slot is its key if it is an upload, and its path if it is watched. One file holds a slot.
"""

import hashlib
from collections.abc import Iterable

from lookalike.records import FileRecord, ImageRecord
from lookalike.records.base import new_step
from lookalike.records.file import IN_STEP, UNKNOWN_PAST
from lookalike.records.tagged import GUESSED, KEYWORDS
from lookalike.storage import index
from lookalike.storage.collection import Collection
from lookalike.storage.write import Write
from lookalike.tags import distinct, leaf, without

Holder = tuple[ImageRecord, FileRecord]


def with_same_bytes(collection: Collection, write: Write, sha256: str) -> ImageRecord | None:
    """Outside the trash: what was deleted is added afresh."""
    found = collection.watch_term(write, index.of_hash(sha256))
    return next((it for it in found if any(file.sha256 == sha256 for file in it.files)), None)


def free_id(collection: Collection, write: Write, wanted: str, row: int) -> str:
    """An image keeps its id through edits, so its first bytes can return as another image."""
    others = collection.watch_term(write, index.of_hash(wanted))
    if any(other.id == wanted and other.row != row for other in others):
        return hashlib.sha256(f"{wanted}:{row}".encode()).hexdigest()
    return wanted


def same_slot(file: FileRecord, other: FileRecord) -> bool:
    if file.place:
        return (file.folder, file.name) == (other.folder, other.name)
    return bool(file.key) and file.key == other.key and not (other.place or other.deleted)


def holders(collection: Collection, write: Write, file: FileRecord) -> list[Holder]:
    """Who has this file's slot, and after them who had it until their file went missing."""
    terms = [index.of_key(file.key)] if file.key else []
    if file.folder:
        terms = [index.of_place(file.folder, file.name, missing=it) for it in (False, True)]
    records = {it.row: it for term in terms for it in collection.watch_term(write, term)}
    return [(it, held) for it in records.values() for held in it.files if same_slot(file, held)]


def continued(
    record: ImageRecord, old: FileRecord | None, new: FileRecord, guesses: Iterable[str] = ()
) -> ImageRecord:
    """With `new` as the successor of `old`, whose attributes it keeps; and with its keywords."""
    if old is None:
        return record.replacing(None, new).with_keywords(new.keywords, guesses)
    is_unchanged, is_read_whole = old.sha256 == new.sha256, bool(old.place and new.place)
    new = new.but(
        key=new.key or old.key,
        stored=old.stored if is_unchanged and old.stored else new.stored,
        attributes=old.with_attributes(new.attributes).attributes,
        deleted=old.deleted if new.place else None,
    )
    if not new.place and is_unchanged:
        new = new.but(place=old.place)
    record = record.replacing(old, new)
    if not is_unchanged:
        record = record.replacing(None, retired(old))
    if is_read_whole:  # an upload may come without its sidecars
        record = record.without_keywords(without(old.keywords, new.keywords))
        # A scan's reading may be older than the last exchange, and the next would write it back.
        if old.exchanged != IN_STEP:
            record = record.forgiving(without(new.keywords, old.keywords))
    arriving = new.keywords
    if old.exchanged == UNKNOWN_PAST:
        arriving = tuple(it for it in arriving if not record.has_lost(leaf(it)))
    record = record.with_keywords(arriving, guesses)
    return record.replacing(new, _with_last_exchanged(record, old, new, is_read_whole))


def _with_last_exchanged(
    record: ImageRecord, old: FileRecord, new: FileRecord, is_read_whole: bool
) -> FileRecord:
    """A change on disk that was not followed here is left for the next exchange to find."""
    keywords = distinct([*new.keywords, *old.keywords])
    if old.exchanged != UNKNOWN_PAST:
        keywords = without(keywords, without(new.keywords, [*old.keywords, *record.tags]))
    if is_read_whole:
        confirmed = [
            tag for tag, origin in record.tags.items() if origin not in (KEYWORDS, GUESSED)
        ]
        keywords = without(keywords, without(old.keywords, [*new.keywords, *confirmed]))
    is_kept = old.exchanged in (UNKNOWN_PAST, IN_STEP) or not new.place
    replaced = not new.place and (old.replaced or old.sha256 != new.sha256)
    return new.but(
        keywords=keywords, exchanged=old.exchanged if is_kept else None, replaced=replaced
    )


def retired(file: FileRecord) -> FileRecord | None:
    """What stays of a file that has a successor: its bytes in the trash, if they are stored."""
    return file.but(place=None, deleted=file.deleted or new_step()) if file.stored else None


def vacate(collection: Collection, write: Write, record: ImageRecord, file: FileRecord) -> None:
    """Take the slot and the key of `file` from all other images. `record` is its own."""
    rivals = {other.row for other, _ in holders(collection, write, file)}
    if file.key:
        rivals |= {it.row for it in collection.watch_term(write, index.of_key(file.key))}

    def displaced(held: FileRecord) -> FileRecord | None:
        if same_slot(file, held):
            held = held.gone_missing() if held.place else held.but(deleted=new_step())
        return held.but(key=None) if file.key == held.key and not held.deleted else held

    for other in collection.watch(write, rivals - {record.row}).values():
        # An image that is searchable stays so until its replacement is.
        if record.stage != "accepted" or other.stage == "accepted":
            write.put(_without_echoes(other.with_files(displaced), file))


def _without_echoes(record: ImageRecord, usurper: FileRecord) -> ImageRecord:
    """After a swap, a file that went on under another name leaves nothing behind to be missed."""

    def is_echo(held: FileRecord) -> bool:
        return any(
            (it.attributes, it.deleted) == (held.attributes, held.deleted) and not it.missing
            for it in record.files
        )

    for held in record.files:
        is_bare = held.missing and not (held.stored or held.key)
        if is_bare and same_slot(usurper, held) and is_echo(held):
            return record.replacing(held, None)
    return record
