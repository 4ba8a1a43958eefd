"""The transactions that take an image from accepted to searchable, failed or deleted."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO

from lookalike.errors import BadInput, Unavailable
from lookalike.records import ImageRecord
from lookalike.schemas.images import Edit
from lookalike.storage.collection import Collection, Write
from lookalike.storage.queues import Priority
from lookalike.storage.tasks import TaskItem, TaskRecord, note_failure, stage_task
from lookalike.tags import distinct, without

_PARALLEL_PUTS = 4
_EXPRESS_FILES = 10  # someone is waiting for so few, so they pass a running import
_LATE_PUT_SECONDS = 60  # a put that timed out may still arrive


@dataclass(frozen=True)
class Upload:
    name: str
    id: str
    size: int
    content: BinaryIO
    edit: Edit  # its name, tags and attributes


@dataclass(frozen=True)
class Extracted:
    row: int
    width: int
    height: int
    media_type: str
    keywords: Sequence[str]
    vectors: Mapping[str, bytes]  # by identity, as `vectors.encode` gives them


@dataclass(frozen=True)
class Reservation:
    """Rows whose objects may be written, and are collected again unless they are kept."""

    rows: range
    ticket: int


@contextmanager
def reserve(collection: Collection, count: int) -> Iterator[Reservation]:
    if count == 0:
        yield Reservation(range(0), 0)
        return
    while True:
        last, write = collection.database.call("HGET", collection.key("state"), "rows"), Write()
        write.expect_field(collection.key("state"), "rows", last)
        collection.count(write, rows=count)
        if collection.commit(write):
            break
    rows = range(int(last or 0) + 1, int(last or 0) + count + 1)
    members = [collection.reference(row) for row in rows]
    delay = _LATE_PUT_SECONDS
    try:
        yield Reservation(rows, collection.trash.reserve(members))
        delay = 0
    finally:
        with suppress(Unavailable):  # they then lapse by themselves
            collection.trash.release(members, delay)


def stage_new(
    collection: Collection,
    write: Write,
    record: ImageRecord,
    ticket: int,
    priority: Priority = Priority.USUAL,
) -> None:
    """Create the record of a reserved row whose original has been written."""
    write.expect_field(collection.key("rows"), record.id, None)
    write.do("HSET", collection.key("rows"), record.id, record.row)
    collection.put(write, record)
    collection.trash.keep(write, collection.reference(record.row), ticket)
    if record.ready:
        collection.count(write, images=1, turnover=1)
    else:
        collection.count(write, pending=1)
        collection.extraction.add(write, collection.reference(record.row), priority)


def stage_vectors(collection: Collection, write: Write, row: int, by: Mapping[str, bytes]) -> None:
    """The write must also `use_identities`."""
    for identity, vector in by.items():
        write.do("HSET", collection.key(f"vectors:{identity}"), row, vector)


def accept(collection: Collection, files: Sequence[Upload | TaskItem]) -> TaskRecord:
    """Store the originals, then create their records and their task in one transaction.

    A file that was refused on arrival is given as its failed item.
    """
    uploads = {file.id: file for file in files if isinstance(file, Upload)}
    for _ in range(3):
        known = collection.find(list(uploads))
        new = [upload for upload in uploads.values() if upload.id not in known]
        with reserve(collection, len(new)) as reservation:
            rows = {upload.id: row for upload, row in zip(new, reservation.rows, strict=True)}
            _put_originals(collection, new, rows)
            if task := _create_records(collection, files, rows, reservation.ticket):
                return task
    raise Unavailable("These images are being deleted as they arrive. Send them again.")


def _put_originals(collection: Collection, uploads: list[Upload], rows: Mapping[str, int]) -> None:
    def put(upload: Upload) -> None:
        upload.content.seek(0)
        collection.put_original(rows[upload.id], upload.content, upload.size)

    with ThreadPoolExecutor(_PARALLEL_PUTS) as pool:
        list(pool.map(put, uploads))


def _create_records(
    collection: Collection, files: Sequence[Upload | TaskItem], rows: Mapping[str, int], ticket: int
) -> TaskRecord | None:
    """None if an image that seemed to be there has since gone, so that its file is needed."""
    ids = [file.id for file in files if isinstance(file, Upload)]
    priority = Priority.EXPRESS if len(files) <= _EXPRESS_FILES else Priority.USUAL
    while time.time() < ticket or not rows:
        write, task = Write(), TaskRecord.new("upload", collection)
        watched = collection.watch(write, filter(None, collection.rows_of(ids)))
        known = {record.id: record for record in watched.values()}
        if not set(ids) <= known.keys() | rows.keys():
            return None
        records = dict(known)
        for file in files:
            task.items.append(
                _merge(file, records, rows, task.id) if isinstance(file, Upload) else file
            )
        for record in records.values():
            if record.id not in known:
                stage_new(collection, write, record, ticket, priority)
            elif record.differs_from(known[record.id]):
                collection.put(write, record)
        stage_task(collection, write, task)
        if collection.commit(write):
            return task
    return None


def _merge(
    upload: Upload, records: dict[str, ImageRecord], rows: Mapping[str, int], task_id: str
) -> TaskItem:
    earlier = records.get(upload.id)
    record = earlier or ImageRecord(
        id=upload.id,
        row=rows[upload.id],
        names=(),
        size=upload.size,
        added=int(time.time()),
        task=task_id,
    )
    try:
        records[upload.id] = record.edited(upload.edit)
    except BadInput as error:
        return TaskItem(name=upload.name, id=upload.id, error=str(error))
    return TaskItem(name=upload.name, id=upload.id, row=record.row, duplicate=earlier is not None)


def finish(collection: Collection, batch: Sequence[Extracted]) -> bool:
    """Make extracted images searchable. Doing it twice does no harm.

    False, with nothing written, if the collection now wants other descriptors.
    """
    while batch:
        write = Write()
        if set(collection.watch_descriptors(write)) != set(collection.descriptors):
            return False
        records = collection.watch(write, [extracted.row for extracted in batch])
        collection.use_identities(write, {name: None for it in batch for name in it.vectors})
        for extracted in batch:
            collection.extraction.finish(write, collection.reference(extracted.row))
            if record := records.get(extracted.row):
                _stage_extracted(collection, write, record, extracted)
            else:  # deleted meanwhile, perhaps before its thumbnail was written
                collection.trash.add(write, collection.reference(extracted.row))
        if collection.commit(write):
            break
    return True


def _stage_extracted(
    collection: Collection, write: Write, record: ImageRecord, extracted: Extracted
) -> None:
    if not record.ready:  # a later extraction must not bring back keywords that were removed
        keywords = without(extracted.keywords, [*record.rejected, *record.removed])
        record = record.but(task=None, tags=distinct([*record.tags, *keywords]))
        collection.count(write, images=1, pending=-1, turnover=1)
    facts = {"width": extracted.width, "height": extracted.height}
    collection.put(write, record.but(**facts, media_type=extracted.media_type))
    stage_vectors(collection, write, record.row, extracted.vectors)


def fail(collection: Collection, row: int, cause: str) -> bool:
    """Give up on an upload. An image that was already searchable keeps all that it has.

    False if the image has been deleted, which is no failure.
    """
    while True:
        write = Write()
        record = collection.watch(write, [row]).get(row)
        if record is None:
            collection.trash.add(write, collection.reference(row))
        elif not record.ready:
            _stage_removal(collection, write, record)
            note_failure(collection, write, row, cause)
        collection.extraction.finish(write, collection.reference(row))
        if collection.commit(write):
            return record is not None


def delete(collection: Collection, rows: Sequence[int]) -> int:
    while True:
        write = Write(frees_memory=True)
        records = collection.watch(write, dict.fromkeys(rows))
        identities = collection.watch_identities(write)
        for record in records.values():
            _stage_removal(collection, write, record)
            collection.extraction.withdraw(write, collection.reference(record.row))
            for identity in identities:
                write.do("HDEL", collection.key(f"vectors:{identity}"), record.row)
        if collection.commit(write):
            return len(records)


def _stage_removal(collection: Collection, write: Write, record: ImageRecord) -> None:
    write.do("HDEL", collection.key("images"), record.row)
    write.do("HDEL", collection.key("rows"), record.id)
    write.rows.append(record.row)
    collection.trash.add(write, collection.reference(record.row))
    if record.ready:
        collection.count(write, images=-1, turnover=1)
    else:
        collection.count(write, pending=-1)


def extract_again(collection: Collection, rows: Sequence[int]) -> None:
    """Queue searchable images behind all uploads."""
    write = Write()
    for row in rows:
        collection.extraction.add(write, collection.reference(row), Priority.BACKGROUND)
    collection.commit(write)
