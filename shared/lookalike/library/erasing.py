"""Emptying the trash. Afterwards no store holds the names, the tags or the pictures."""

import time

from lookalike.library.tags import forget_unused
from lookalike.library.trash import KEEP_SECONDS
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.base import blind, time_of
from lookalike.schemas.base import Changed
from lookalike.storage import Store, exports, folders, history, index
from lookalike.storage.collection import Collection
from lookalike.storage.collections import TRASHED, stage_erasure
from lookalike.storage.database import Transaction
from lookalike.storage.steps import stage_forgetting, steps
from lookalike.storage.tasks import forget_names
from lookalike.storage.write import Write


def empty_trash(collection: Collection) -> Changed:
    """This also ends every step that could be undone, as those hold tags too."""
    erased = _erase_deleted(collection, time.time(), on_request=True)
    history.rewrite_if_stale(collection.database)
    return Changed(images=erased)


def erase_collections(store: Store, uids: list[str], *, on_request: bool = True) -> None:
    """Of those in the trash."""
    for uid in uids:
        history.mark_stale(store.database, on_request=on_request)
        transaction = Transaction(frees_memory=True)
        transaction.expectations.append(("HEXISTS", TRASHED, uid, 1))
        transaction.do("HDEL", TRASHED, uid)
        stage_erasure(transaction, uid)
        store.database.commit(transaction)
    store.collections.unlink_doomed()
    history.rewrite_if_stale(store.database)


def erase_expired(store: Store) -> None:
    """Whatever has lain in any trash for its thirty days."""
    until = time.time() - KEEP_SECONDS
    for collection in store.collections.all():
        _erase_deleted(collection, until, on_request=False)
    trashed = store.collections.trashed()
    erase_collections(
        store, [uid for uid, entry in trashed.items() if entry.deleted <= until], on_request=False
    )


def _erase_deleted(collection: Collection, until: float, *, on_request: bool) -> int:
    def is_due(file: FileRecord) -> bool:
        return file.deleted is not None and time_of(file.deleted) <= until

    def without_due(record: ImageRecord) -> ImageRecord:
        return record.with_files(lambda file: None if is_due(file) else file)

    def keep_out(write: Write) -> None:
        write.do("HSET", collection.key("state"), "erased", collection.changes_since(None).position)
        for record in write.before.values():
            for file in filter(is_due, record.files):
                names.add(file.name)
                if (place := file.place) and place.folder in watched:
                    mark = folders.Erased(
                        stamp=place.stamp, sha256=file.sha256, pixels=record.pixels
                    )
                    folders.erased(collection, place.folder).put(write, blind(file.name), mark)

    [rows] = collection.rows_under([index.DELETED])
    ended = [step for step in steps(collection).all() if time_of(step) <= until]
    oldest = collection.records_with_hidden(rows[:1]).values()
    if not (ended or any(is_due(file) for record in oldest for file in record.files)):
        return 0
    history.mark_stale(collection.database, on_request=on_request)
    names, watched = set[str](), folders.folders(collection).all()
    erased = collection.update(rows, without_due, keep_out, frees_memory=True)
    for step in ended:
        stage_forgetting(collection, write := Write(frees_memory=True), step)
        collection.commit(write)
    exports.reports(collection).clear(write := Write(frees_memory=True))
    collection.commit(write)
    forget_names(collection, names)
    forget_unused(collection)
    # Again, as another caller may have rewritten the log or made a backup halfway.
    history.mark_stale(collection.database, on_request=on_request)
    return len(erased)
