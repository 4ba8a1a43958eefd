"""Accepting uploads. Once `accept` returns, they will be extracted whatever fails."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO

from lookalike import limits, metadata
from lookalike.errors import BadInput, Conflict, TooLarge, Unavailable
from lookalike.files.clutter import reason_to_pass_over
from lookalike.files.sidecars import match_sidecars
from lookalike.library.arrivals import Arrival, take_in
from lookalike.library.identity import with_same_bytes
from lookalike.records import FileRecord, ImageRecord
from lookalike.schemas.images import ManifestEntry, Names, PlannedFile
from lookalike.storage.collection import Collection
from lookalike.storage.queues import FEW, Priority
from lookalike.storage.reservations import Reservation, reserve
from lookalike.storage.tasks import TaskItem, TaskRecord, stage_task
from lookalike.storage.write import Write
from lookalike.tags import distinct

_PARALLEL_PUTS = 4


@dataclass(frozen=True)
class Sent:
    """One part of a request."""

    name: str
    sha256: str
    size: int
    content: BinaryIO


@dataclass(frozen=True)
class _Upload:
    arrival: Arrival
    content: BinaryIO | None  # None: the caller counts on bytes that are stored already
    notes: list[str]


class _BytesNeeded(Exception):
    """An image that seemed to have these bytes has gone since."""


def plan(chosen: Names) -> list[PlannedFile]:
    """For a browser: which of the files to send, and with which sidecars."""
    sidecars = match_sidecars(chosen.names)
    return [
        PlannedFile(
            name=name,
            sidecars=sidecars.get(name, []),
            passed_over=reason_to_pass_over(name, bytes.fromhex(chosen.heads.get(name, ""))),
        )
        for name in chosen.names
    ]


def accept(
    collection: Collection,
    files: Sequence[Sent],
    manifest: Sequence[ManifestEntry] | None = None,
    sidecars: Sequence[Sent] = (),
) -> TaskRecord:
    """Store the originals, then create their records and their task in one transaction."""
    uploads = _read(
        files, [ManifestEntry()] * len(files) if manifest is None else manifest, sidecars
    )
    sent = {it.arrival.file.sha256: it for it in uploads if isinstance(it, _Upload) and it.content}
    for _ in range(3):
        known = collection.find(list(sent))
        new = [it for sha256, it in sent.items() if not _stored_twin(known.get(sha256), sha256)]
        with reserve(collection, len(new)) as reservation:
            numbers = _put_originals(collection, new, reservation)
            with suppress(_BytesNeeded):
                return collection.transact(
                    partial(_stage, collection, uploads, numbers, reservation)
                )
    raise Unavailable("These images are being deleted as they arrive. Send them again.")


def _read(
    files: Sequence[Sent], manifest: Sequence[ManifestEntry], sidecars: Sequence[Sent]
) -> list[_Upload | TaskItem]:
    """A file that is refused on arrival is given as its failed item."""
    if len(manifest) > limits.MAX_FILES_PER_REQUEST:
        raise TooLarge(f"A request holds at most {limits.MAX_FILES_PER_REQUEST} files.")
    if (expected := sum(not entry.sha256 for entry in manifest)) != len(files):
        raise BadInput(f"The manifest has {expected} entries for {len(files)} files.")
    remaining = iter(files)
    parts = [None if entry.sha256 else next(remaining) for entry in manifest]
    names = [
        it.name or (part and part.name) or "unnamed"
        for it, part in zip(manifest, parts, strict=True)
    ]
    by_name = {sidecar.name: sidecar for sidecar in sidecars}
    matched = match_sidecars([*names, *by_name])
    uploads = []
    for name, entry, part in zip(names, manifest, parts, strict=True):
        if any(place >= len(sidecars) for place in entry.sidecars or ()):
            raise BadInput(f"The entry for {name[:80]!r} names a sidecar that was not sent.")
        own = [by_name[it] for it in matched.get(name, ()) if it in by_name]
        if entry.sidecars is not None:
            own = [sidecars[place] for place in entry.sidecars]
        uploads.append(_upload(name, entry, part, own))
    return uploads


def _upload(
    name: str, entry: ManifestEntry, part: Sent | None, sidecars: list[Sent]
) -> _Upload | TaskItem:
    if len(name) > (longest := limits.MAX_NAME_LENGTH):
        return TaskItem(name=name[:longest], error=f"A name has at most {longest:,} characters.")
    try:
        limits.check_file_size(part.size if part else 0)
    except TooLarge as error:
        return TaskItem(name=name, error=str(error))
    packets = []
    for sidecar in sidecars:
        sidecar.content.seek(0)
        packets.append(sidecar.content.read(limits.MAX_JSON_BYTES + 1))
    # A sidecar can overrule its file, so the two are read together. The file alone can wait.
    content = part.content if part and packets else None
    read = metadata.read(content, packets)
    file = FileRecord(
        name=name,
        sha256=part.sha256 if part else entry.sha256 or "",
        size=part.size if part else 0,
        key=entry.key,
        attributes=dict(entry.attributes),
        keywords=tuple(distinct([*entry.keywords, *read.keywords])),
    )
    arrival = Arrival(
        file,
        entry.tags,
        read.guesses,
        read.facts,
        unread=content is None,
        bulk_tags=entry.bulk_tags,
    )
    return _Upload(arrival, part.content if part else None, list(read.problems))


def _put_originals(
    collection: Collection, uploads: list[_Upload], reservation: Reservation
) -> dict[str, int]:
    """Returns their numbers, by hash."""

    def put(upload: _Upload, number: int) -> tuple[str, int]:
        assert upload.content
        upload.content.seek(0)
        collection.put_original(number, upload.content, upload.arrival.file.size)
        return upload.arrival.file.sha256, number

    with ThreadPoolExecutor(_PARALLEL_PUTS) as pool:
        return dict(pool.map(put, uploads, reservation.numbers))


def _stage(
    collection: Collection,
    uploads: Sequence[_Upload | TaskItem],
    numbers: Mapping[str, int],
    reservation: Reservation,
    write: Write,
) -> TaskRecord:
    if numbers and reservation.has_lapsed():
        raise _BytesNeeded
    task = TaskRecord.new("upload", collection)
    write.priority = Priority.EXPRESS if len(uploads) <= FEW else Priority.USUAL
    for upload in uploads:
        if isinstance(upload, _Upload):
            upload = _item(collection, write, upload, numbers, task)
        task.items.append(upload)
    owned = {file.stored for it in write.after.values() if it for file in it.files}
    for number in (it for it in numbers.values() if it in owned):
        reservation.keep(write, number)
    stage_task(collection, write, task)
    return task


def _item(
    collection: Collection,
    write: Write,
    upload: _Upload,
    numbers: Mapping[str, int],
    task: TaskRecord,
) -> TaskItem:
    file = upload.arrival.file
    known = with_same_bytes(collection, write, file.sha256)
    item = TaskItem(name=file.name, id=file.sha256, notes=upload.notes)
    item.duplicate = bool(known and known.shown)
    if twin := _stored_twin(known, file.sha256):
        file = file.but(stored=twin.stored, size=twin.size)
    elif file.sha256 in numbers:
        file = file.but(stored=numbers[file.sha256])
    elif upload.content:
        raise _BytesNeeded
    else:
        raise Conflict(f"The bytes of {file.name[:80]!r} are not stored here. Send the file.")
    arrival = replace(upload.arrival, file=file)
    try:
        item.row = take_in(collection, write, arrival, lambda: numbers[file.sha256], task.id).row
    except BadInput as error:
        item.error = str(error)
    return item


def _stored_twin(record: ImageRecord | None, sha256: str) -> FileRecord | None:
    files = record.files if record else ()
    return next((file for file in files if file.sha256 == sha256 and file.stored), None)
