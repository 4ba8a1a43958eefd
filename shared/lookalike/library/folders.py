"""Watching a folder, changing how it is watched, and ceasing to. Nothing here writes to one."""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from lookalike.errors import BadInput
from lookalike.files.labels import read_labels
from lookalike.files.walking import as_text
from lookalike.library import steps
from lookalike.library.outages import prefixes_of
from lookalike.records import FileRecord, FolderRecord
from lookalike.records.base import new_step
from lookalike.schemas.base import Changed
from lookalike.schemas.folders import FolderChange, FolderSettings, NewFolder
from lookalike.storage import Store, exports, folders, index
from lookalike.storage import steps as journal
from lookalike.storage.collection import Collection
from lookalike.storage.originals import has_left
from lookalike.storage.write import Write, stage_log


def watch(store: Store, collection: Collection, asked: NewFolder, own: Sequence[Path]) -> str:
    """Returns the task of its scan. A folder that is watched already takes the new settings.

    `own` are the service's own folders.
    """
    path = _readable_folder(asked.path, own)
    for step, summary in journal.steps(collection).all().items():
        earlier = filter(None, summary.fields.get("folders", {}).values())
        if any(FolderRecord.model_validate_json(it).path == path for it in earlier):
            _refuse_overlap(collection, Write(), path, None)
            steps.undo(collection, step)  # it was watched before, and its tags are in the trash

    def plan(write: Write) -> str:
        same = (it for it in folders.folders(collection).all().values() if it.path == path)
        folder = next(same, None) or FolderRecord(id=secrets.token_hex(3), path=path)
        return _stage(store, collection, write, folder, asked)

    return _started(store, collection.transact(plan))


def change(
    store: Store, collection: Collection, folder_id: str, asked: FolderChange, own: Sequence[Path]
) -> str:
    def plan(write: Write) -> str:
        folder = folders.require_folder(collection, folder_id, write)
        if asked.path and (path := _readable_folder(asked.path, own)) != folder.path:
            if folder.labels and Path(folder.labels).is_relative_to(folder.path):
                folder = folder.but(labels=path + folder.labels.removeprefix(folder.path))
            folder = folder.but(path=path)
            folders.subfolders(collection, folder.id).clear(write)
        return _stage(store, collection, write, folder, asked)

    return _started(store, collection.transact(plan))


def request_scan(store: Store, collection: Collection) -> str:
    return _started(
        store, collection.transact(lambda it: store.tasks.request_scan(collection, it).id)
    )


def scan_returned(store: Store, collection: Collection) -> None:
    """A folder that an undo brought back shows its files once it has been scanned."""
    unscanned = any(it.scanned is None for it in folders.folders(collection).all().values())
    if unscanned and not store.tasks.open_scans(collection):
        request_scan(store, collection)


def stop_watching(collection: Collection, folder_id: str) -> Changed:
    """Its files go to the trash, but for those that were uploaded too, which are uploads again."""
    step, folder = new_step(), folders.require_folder(collection, folder_id)

    def released(file: FileRecord) -> FileRecord:
        if file.folder != folder.id or file.deleted:
            return file
        return file.but(place=None) if file.stored else file.gone_missing().but(deleted=step)

    def release(write: Write) -> None:
        kept = {"folders": {folder.id: folder.but(scanned=None).as_stored()}}
        summary = journal.StepRecord(kind="stop-watching", fields=kept)
        journal.steps(collection).put(write, step, summary)
        folders.folders(collection).drop(write, folder.id)
        for table in (folders.due, folders.failures, folders.passed_over, folders.subfolders):
            table(collection, folder.id).clear(write)
        exports.in_step(collection, folder.id).clear(write)
        exports.reports(collection).drop(write, folder.id)
        stage_log(collection, write, [])

    # The files first, so that a call that broke off can be repeated; then what arrived meanwhile.
    changed = collection.update(_rows(collection, folder), lambda it: it.with_files(released))
    collection.transact(release, frees_memory=True)
    changed += collection.update(_rows(collection, folder), lambda it: it.with_files(released))
    return Changed(images=len({record.row for record in changed}), step=step)


def forget_missing(collection: Collection, folder_id: str) -> Changed:
    """Put the files that have gone, or are offline, in the trash."""
    folder = folders.require_folder(collection, folder_id)
    offline, step = dict(folder.offline), new_step()

    def forgotten(file: FileRecord) -> FileRecord:
        is_gone = file.missing or any(prefix in offline for prefix in prefixes_of(file.name))
        is_chosen = file.folder == folder.id and is_gone and not file.deleted
        return file.gone_missing().but(deleted=step) if is_chosen else file

    changed = collection.update(_rows(collection, folder), lambda it: it.with_files(forgotten))
    return Changed(images=len(changed), step=step if changed else None)


def free_copies(collection: Collection, folder_id: str) -> Changed:
    """Drop the stored copies of files that are on disk, unchanged since their hash was compared."""
    folder = folders.require_folder(collection, folder_id)

    def freed(file: FileRecord) -> FileRecord:
        is_spare = file.folder == folder.id and file.stored and file.present
        return file.but(stored=None) if is_spare and not has_left(collection, file) else file

    changed = collection.update(_rows(collection, folder), lambda it: it.with_files(freed))
    return Changed(images=len(changed))


def _rows(collection: Collection, folder: FolderRecord) -> list[int]:
    found = collection.rows_under([index.below(folder.id, missing=it) for it in (False, True)])
    return sorted({row for rows in found for row in rows})


def _stage(
    store: Store, collection: Collection, write: Write, folder: FolderRecord, asked: FolderSettings
) -> str:
    _refuse_overlap(collection, write, folder.path, folder.id)
    given = asked.model_dump(exclude_none=True, exclude={"path"})
    try:
        GitIgnoreSpec.from_lines(asked.exclude or ())
    except ValueError as error:
        raise BadInput(f"exclude: {error}") from error
    if asked.labels is not None:
        given |= {"labels": asked.labels or None, "labels_version": "given anew", "problems": ()}
    if asked.labels:
        read_labels(sheet := _absolute(asked.labels))
        given["labels"] = str(sheet)
    folder = folder.but(**given)
    if not folder.writable:
        if asked.keep_in_step not in (None, "off"):
            raise BadInput("Only a writable folder can be kept in step. Make it writable too.")
        folder = folder.but(keep_in_step="off")
    folders.folders(collection).put(write, folder.id, folder)
    stage_log(collection, write, [])
    return store.tasks.request_scan(collection, write).id


def _started(store: Store, task_id: str) -> str:
    store.broker.wake("clusterer")
    return task_id


def _absolute(typed: str) -> Path:
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 - Path's own raises for an unknown user
    if not path.is_absolute():
        raise BadInput(f"{typed[:200]!r} is not an absolute path, such as /home/me/Pictures.")
    return Path(os.path.realpath(path))


def _readable_folder(typed: str, own: Sequence[Path]) -> str:
    path = _absolute(typed)
    try:
        os.scandir(path).close()
    except FileNotFoundError:
        raise BadInput(f"{as_text(path)} does not exist, as far as the service can see.") from None
    except NotADirectoryError:
        raise BadInput(f"{as_text(path)} is a file. Name the folder that holds it.") from None
    except OSError as error:
        raise BadInput(f"{as_text(path)} cannot be read: {error.strerror}.") from error
    for folder in own:
        if path.is_relative_to(folder):
            raise BadInput(f"{as_text(path)} is inside Lookalike's data folder, {folder}.")
    if as_text(path) != str(path):
        raise BadInput(f"The name of {as_text(path)} is not UTF-8. Rename the folder.")
    return str(path)


def _refuse_overlap(collection: Collection, write: Write, path: str, folder_id: str | None) -> None:
    others = folders.folders(collection).all()
    write.expectations.append(("HLEN", collection.key("folders"), len(others)))
    for other in (it for it in others.values() if it.id != folder_id):
        if Path(path).is_relative_to(other.path):
            raise BadInput(f"{path} is inside {other.path}, which is watched already.")
        if Path(other.path).is_relative_to(path):
            raise BadInput(
                f"{path} holds {other.path}, which is watched already. "
                "Point that folder at this path instead, which keeps its tags."
            )
