"""Deleting and restoring images. The trash is the files that bear the mark of a deletion."""

import os
from collections.abc import Callable, Iterable, Sequence
from itertools import batched

from lookalike.errors import Conflict
from lookalike.files.walking import as_text
from lookalike.library import holding
from lookalike.library.identity import free_id, with_same_bytes
from lookalike.library.presenting import image_fields
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.base import new_step, time_of
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.trash import Deletion, FileOnDisk, TrashedImage
from lookalike.storage import index
from lookalike.storage.collection import BATCH, Collection
from lookalike.storage.folders import folders
from lookalike.storage.originals import path_of
from lookalike.storage.write import Write

KEEP_SECONDS = 30 * 24 * 3_600

Choice = Callable[[ImageRecord, FileRecord], bool]


def trashed(record: ImageRecord, step: str, chosen: Choice = lambda *_: True) -> ImageRecord:
    return record.with_files(
        lambda file: file.but(deleted=step) if not file.deleted and chosen(record, file) else file
    )


def delete_rows(
    collection: Collection, rows: Iterable[int], chosen: Choice = lambda *_: True
) -> Changed:
    """Put files in the trash: by default all, so that their images go. The disk is not touched."""
    step = new_step()
    changed = collection.update(rows, lambda it: trashed(it, step, chosen), frees_memory=True)
    return Changed(images=len(changed), step=step if changed else None)


def delete(collection: Collection, asked: Deletion) -> Changed:
    """What the collection lacks is passed over."""
    whole = {record.row for record in collection.find(asked.ids).values()}
    keyed = collection.rows_under([index.of_key(key) for key in asked.keys])
    keys, named = set(asked.keys), set[tuple[int, str, str | None]]()
    holders = collection.find([file.sha256 for file in asked.files])
    for wanted in asked.files:
        if (record := holders.get(wanted.sha256)) and (file := _at(collection, record, wanted)):
            named.add((record.row, file.name, file.folder))

    def chosen(record: ImageRecord, file: FileRecord) -> bool:
        is_named = (record.row, file.name, file.folder) in named
        return record.row in whole or file.key in keys or is_named

    rows = [*whole, *(row for rows in keyed for row in rows), *(row for row, *_ in named)]
    return delete_rows(collection, rows, chosen)


def listing(collection: Collection, page: Page) -> tuple[list[TrashedImage], int]:
    """A page of it, last deleted first, and the number of all."""
    [oldest_first] = collection.rows_under([index.DELETED])
    images = []
    for record in collection.records_with_hidden(oldest_first[::-1][page.window]).values():
        if files := [file for file in record.files if file.deleted]:
            deleted = max(time_of(file.deleted) for file in files if file.deleted)
            images.append(TrashedImage(**image_fields(record, files), deleted=deleted))
    return images, len(oldest_first)


def restore(collection: Collection, ids: Sequence[str]) -> Changed:
    """Of an image that is in the trash in several versions, the last."""
    found = collection.rows_under([index.of_trashed(image_id) for image_id in ids])
    return Changed(images=len(_restore(collection, [max(rows) for rows in found if rows], None)))


def restore_step(collection: Collection, step: str) -> set[str]:
    """Returns the ids of the images that it had deleted."""
    return _restore(collection, collection.rows_under([index.of_step(step)])[0], step)


def _restore(collection: Collection, rows: list[int], step: str | None) -> set[str]:
    def plan(write: Write) -> set[str]:
        current = (collection.watch(write, [row])[row] for row in collection.watch(write, batch))
        return {_stage_restored(collection, write, record, step).id for record in current}

    restored: set[str] = set()
    for batch in batched(dict.fromkeys(rows), BATCH):
        for record in collection.records_with_hidden(batch).values():
            for file in (it for it in record.files if it.deleted and step in (None, it.deleted)):
                holding.bring_back(collection, file)
        restored |= collection.transact(plan)
    return restored


def _stage_restored(
    collection: Collection, write: Write, record: ImageRecord, step: str | None
) -> ImageRecord:
    def back(file: FileRecord) -> FileRecord:
        if not file.deleted or step not in (None, file.deleted):
            return file
        if file.folder and step is None and not folders(collection).get(file.folder):
            raise Conflict(f"The folder of {file.name} is no longer watched. Watch it again.")
        is_taken = file.key and collection.watch_term(write, index.of_key(file.key))
        return holding.as_found(collection, file).but(
            deleted=None, key=None if is_taken else file.key
        )

    restored = record.with_files(back)
    if record.trashed:
        twins = (with_same_bytes(collection, write, file.sha256) for file in record.files)
        if twin := next(filter(None, twins), None):  # it has been added afresh meanwhile
            write.erase(record)
            restored = _joined(twin, restored)
        else:
            restored = restored.but(id=free_id(collection, write, record.id, record.row))
    write.put(restored)
    return restored


def _joined(record: ImageRecord, restored: ImageRecord) -> ImageRecord:
    for file in restored.files:
        same = (
            it
            for it in record.present_files
            if (it.name, it.sha256, it.place) == (file.name, file.sha256, file.place)
        )
        if file.present and not file.key and (kept := next(same, None)):
            attributes = file.with_attributes(kept.attributes).attributes
            record = record.replacing(kept, kept.but(attributes=attributes))
        else:
            record = record.replacing(None, file)
    return record.gaining(restored)


def _at(collection: Collection, record: ImageRecord, wanted: FileOnDisk) -> FileRecord | None:
    """The watched file at that path, or else the upload with the longest name that ends it."""
    files = [file for file in record.present_files if file.sha256 == wanted.sha256]
    paths = {path_of(collection, file): file for file in files if file.place}
    for spell in (as_text, lambda it: as_text(os.path.realpath(it))):
        for path, file in paths.items():
            if spell(path) == spell(wanted.path):
                return file
    uploads = (it for it in files if not it.place and wanted.path.endswith(f"/{it.name}"))
    return max(uploads, key=lambda file: len(file.name), default=None)
