"""Looking images up, editing them, and following their changes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from lookalike import limits
from lookalike.errors import BadInput, NotFound
from lookalike.library import steps
from lookalike.library.presenting import present
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.tagged import KEYWORDS, PERSON
from lookalike.schemas.base import Changed
from lookalike.schemas.images import ChangedImages, Edit, ImageEdit, Lookup
from lookalike.storage import index
from lookalike.storage.collection import Collection
from lookalike.storage.steps import StepRecord
from lookalike.tags import distinct


def look_up(collection: Collection, asked: Lookup) -> list[ImageRecord]:
    """Those that are there, each once. While a key's file is being replaced, the earlier one."""
    found = list(collection.find(asked.ids).values())
    for rows in collection.rows_under([index.of_key(key) for key in asked.keys]):
        holders = collection.records(rows).values()
        found += sorted(holders, key=lambda record: not record.ready)[:1]
    return list({record.row: record for record in found}.values())


def edit(collection: Collection, edits: Sequence[ImageEdit], undoable: bool = False) -> Changed:
    """Either all the edits are made, or none.

    Undoable ones are a person's, whose selection can hold an image that has gone since. That is
    passed over, unless nothing else is left.
    """
    if undoable:
        there = collection.find([it.id for it in edits])
        edits = [it for it in edits if it.id in there] or edits
    by_row: defaultdict[int, list[Edit]] = defaultdict(list)
    for one, record in zip(edits, collection.require([it.id for it in edits]), strict=True):
        by_row[record.row].append(one)

    def change(record: ImageRecord) -> ImageRecord:
        return reduce(edited, by_row[record.row], record)

    if not undoable:
        return Changed(images=len(collection.update(by_row, change)))
    tags = distinct(tag for it in edits for tag in (*it.add_tags, *it.remove_tags, *it.reject_tags))
    return steps.take(collection, StepRecord(kind="edit", tags=tuple(tags[:20])), by_row, change)


def edited(record: ImageRecord, edit: Edit) -> ImageRecord:
    """A person's edit. Removals come before additions, and a rejection wins over an addition."""
    record = (
        record.tagged(edit.add_keywords, KEYWORDS)
        .untagged(edit.remove_tags)
        .unrejecting(edit.unreject_tags)
        .tagged(edit.add_tags, PERSON)
        .rejecting(edit.reject_tags)
    )
    for name in edit.add_names:
        record = _named(record, name)
    chosen = record.present_files if edit.file is None else _files_called(record, edit.file)
    for file in chosen if edit.set_attributes or edit.remove_attributes else ():
        changed = file.with_attributes(edit.set_attributes, edit.remove_attributes)
        record = record.replacing(file, changed)
    return record


def changes(collection: Collection, since: int | None) -> ChangedImages:
    now = collection.changes_since(None)
    if since is None or since == now.position:
        return ChangedImages(revision=now.position, images=[], gone=[], complete=True)
    # An erased image has left no id by which it could be named.
    if int(now.state.get("erased", -1)) < since < now.position <= since + limits.MAX_PAGE_SIZE:
        found = collection.changes_since(since)
        if found.rows is not None and len(rows := set(found.rows)) <= limits.MAX_PAGE_SIZE:
            records = collection.records_with_hidden(sorted(rows)).values()
            hidden = [record.id for record in records if not record.shown]
            return ChangedImages(
                revision=found.position,
                images=[present(record) for record in records if record.browsable],
                gone=sorted(set(hidden) - collection.find(hidden).keys()),
                complete=True,
            )
    return ChangedImages(revision=now.position, images=[], gone=[], complete=False)


def _named(record: ImageRecord, name: str) -> ImageRecord:
    if any(file.name == name for file in record.present_files):
        return record
    for file in (it for it in record.present_files if it.stored):
        return record.replacing(None, file.but(name=name, key=None, place=None))
    raise BadInput("This image lies in a watched folder, and is named by its path there.")


def _files_called(record: ImageRecord, wanted: str) -> list[FileRecord]:
    keyed = [file for file in record.present_files if file.key == wanted]
    if found := keyed or [file for file in record.present_files if file.name == wanted]:
        return found
    raise NotFound(
        f"The image {record.file.name} has no file with the key or name {wanted[:80]!r}."
    )
