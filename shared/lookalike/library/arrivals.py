"""The first step of every import: a file whose hash is known joins its image, or begins one."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from posixpath import basename

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.library.identity import (
    continued,
    free_id,
    holders,
    same_slot,
    vacate,
    with_same_bytes,
)
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.tagged import GUESSED, SHEET
from lookalike.schemas.facts import Facts
from lookalike.storage.collection import Collection
from lookalike.storage.originals import has_left
from lookalike.storage.write import Write

_TRACEABLE = 8  # among more identical files, one that has changed tells nothing of a new one


@dataclass(frozen=True)
class Arrival:
    file: FileRecord
    tags: Sequence[str] = ()  # from a sheet, a folder's name or the request
    guesses: Sequence[str] = ()  # those of the file's keywords that it marks as accepted in bulk
    facts: Facts = Facts()  # noqa: RUF009 - it is frozen
    unread: bool = False  # these leave out what the file itself says
    bulk_tags: Sequence[str] = ()  # those that an exported sheet lists as accepted in bulk


def take_in(
    collection: Collection,
    write: Write,
    arrival: Arrival,
    new_row: Callable[[], int],
    task: str | None = None,
) -> ImageRecord:
    """Stage the file, and return its image. If that is new, `succession` may yet find its past."""
    file, earlier = arrival.file, holders(collection, write, arrival.file)
    unchanged = (record for record, held in earlier if held.sha256 == file.sha256)
    record = next(unchanged, None) or with_same_bytes(collection, write, file.sha256)
    if record is None:
        row = new_row()
        image_id = free_id(collection, write, file.sha256, row)
        record = ImageRecord(
            id=image_id,
            row=row,
            added=int(time.time()),
            files=(),
            stage="accepted",
            task=task,
            unread=arrival.unread,
        )
    old = _earlier_self(record, file)
    if not old and len(record.files) >= limits.MAX_FILES_PER_IMAGE:
        raise BadInput(
            f"{limits.MAX_FILES_PER_IMAGE:,} files are identical to this one already, such as "
            f"{record.file.name}. An image can have no more."
        )
    if not file.place and earlier:  # a key's attributes outlive its picture
        file = file.but(attributes=earlier[-1][1].with_attributes(file.attributes).attributes)
    elif file.place and not old:
        record, old = forked(collection, record, file)
    record = with_facts(record, old if file.place else None, arrival.facts)
    record = continued(record, old, file, arrival.guesses).tagged(arrival.tags, SHEET)
    record = record.tagged(arrival.bulk_tags, GUESSED)
    vacate(collection, write, record, file)
    write.put(record)
    return record


def forked(
    collection: Collection, record: ImageRecord, file: FileRecord
) -> tuple[ImageRecord, FileRecord | None]:
    """The record with an entry for `file` to continue, if one of its paths holds other bytes now.

    That may be a swap, or an edit beside a backup. Only reading that path tells, so it stays too.
    """
    if not (left := departed(collection, record, file)):
        return record, None
    old = left.but(stored=None, key=None)
    return record.replacing(left, left.but(keywords=())).replacing(None, old), old


def departed(collection: Collection, record: ImageRecord, file: FileRecord) -> FileRecord | None:
    """A file of the image in the same folder that has left its path, unknown to the last scan."""
    near = (it for it in record.files if it.place and it.folder == file.folder and not it.missing)
    candidates = living_first(islice(near, _TRACEABLE + 1))
    if len(candidates) > _TRACEABLE:
        return None
    return next((it for it in candidates if has_left(collection, it)), None)


def living_first(files: Iterable[FileRecord]) -> list[FileRecord]:
    """A file that moves must not be taken for its twin in the trash."""
    return sorted(files, key=lambda file: file.deleted is not None)


def with_facts(record: ImageRecord, old: FileRecord | None, facts: Facts) -> ImageRecord:
    """A fact goes when the image's only file, being watched and so read whole, no longer has it."""
    known = record.facts
    if old and old.place and all(file is old for file in record.present_files):
        known = Facts(width=known.width, height=known.height, frames=known.frames)
    return record.but(facts=known.updated(facts))


def _earlier_self(record: ImageRecord, file: FileRecord) -> FileRecord | None:
    """The entry that this file already has in the image: in its slot, or else as the same bytes."""
    name, key = file.name, file.key
    related = [it for it in record.files if it.name == name or (key and it.key == key)]
    if in_slot := next((it for it in related if same_slot(file, it)), None):
        return in_slot
    if not file.place:
        named = (it for it in related if it.sha256 == file.sha256 and it.name == name)
        return next((it for it in named if it.present and not it.key), None)
    unplaced = [it for it in record.files if not it.place or it.place.missing]
    twins = [it for it in living_first(unplaced) if it.sha256 == file.sha256]
    adopted = [it for it in twins if it.present and basename(it.name) == basename(name)]
    adopted.sort(key=lambda it: it.name != name)
    return next((it for it in twins if it.missing), next(iter(adopted), None))
