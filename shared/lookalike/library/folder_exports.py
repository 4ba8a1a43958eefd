"""The service's own exchanges with watched folders: when asked, or to keep one in step."""

import time
from collections.abc import Callable, Iterable
from itertools import batched

from lookalike.errors import Conflict
from lookalike.library.exchange import Exchange
from lookalike.metadata.export import Export
from lookalike.records import FolderRecord, ImageRecord
from lookalike.records.base import blind
from lookalike.schemas.exchange import (
    IMAGES_AT_ONCE,
    MOST_REPORTED,
    ExportOptions,
    ExportReport,
    LastExport,
    LastExports,
)
from lookalike.storage import Store, exports, folders, index
from lookalike.storage.collection import Collection
from lookalike.storage.steps import steps
from lookalike.storage.write import Write


def request(store: Store, collection: Collection, folder_id: str, options: ExportOptions) -> str:
    """Returns its task."""
    _require_ready(collection, folder_id, options)
    return store.submit(collection, "export", folder=folder_id, **options.model_dump())


def last_exports(collection: Collection) -> LastExports:
    watched, reports = folders.folders(collection).all(), exports.reports(collection).all()
    listed = [it.last for folder, it in reports.items() if folder in watched]
    for last in listed:
        if last.step and not steps(collection).get(last.step):  # undone, or too old
            last.step = None
    return LastExports(exports=listed)


def run(
    collection: Collection,
    folder_id: str,
    options: ExportOptions,
    progress: Callable[[int, int], None],
) -> None:
    folder, exchange = _require_ready(collection, folder_id, options), Exchange(collection)
    export, rows = Export(folder.path, exchange, options), _rows(collection, folder)
    for number, batch in enumerate(batched(rows, IMAGES_AT_ONCE)):
        progress(number * IMAGES_AT_ONCE, len(rows))
        _require_ready(collection, folder_id, options)
        export.exchange(exchange.images(collection.records(batch).values(), folder.id))
    _keep(collection, folder, options, export.report)


def keep_in_step(collection: Collection, folder: FolderRecord, rows: Iterable[int] | None) -> None:
    """Exchange those of `rows`, or of all, whose tags or files have changed since they agreed."""
    options, exchange = ExportOptions(embed=folder.keep_in_step == "embed"), Exchange(collection)
    export = Export(folder.path, exchange, options, always_sidecar=False)
    table = exports.in_step(collection, folder.id)
    for batch in batched(_rows(collection, folder) if rows is None else rows, IMAGES_AT_ONCE):
        now = folders.require_folder(collection, folder.id)
        if not now.is_kept_in_step or now.keep_in_step != folder.keep_in_step:
            break
        known = table.among(map(str, batch))
        due = [
            (record, state)
            for record in collection.records(batch).values()
            if (state := _state(record, folder)) and known.get(str(record.row)) != state
        ]
        export.exchange(exchange.images((record for record, _ in due), folder.id))
        write = Write()
        for record, state in (it for it in due if it[0].id not in export.failed):
            table.put(write, str(record.row), state)
        if write.commands:
            collection.commit(write)
    if export.report.changes or export.report.problems:
        _keep(collection, folder, options, export.report)


def _require_ready(collection: Collection, folder_id: str, options: ExportOptions) -> FolderRecord:
    folder = folders.require_folder(collection, folder_id)
    if not (folder.writable or options.dry_run):
        raise Conflict(f"The service may not change {folder.path}. Make it writable first.")
    if not folder.online:
        raise Conflict(f"{folder.path} is offline.")
    return folder


def _rows(collection: Collection, folder: FolderRecord) -> list[int]:
    return collection.rows_under([index.below(folder.id)])[0]


def _state(record: ImageRecord, folder: FolderRecord) -> exports.InStep | None:
    """Without its suggestions and attributes, whose changes are no reason to read its files."""
    files = [(it.name, it.place) for it in record.present_files if it.folder == folder.id]
    state = folder.keep_in_step, sorted(record.taught), sorted(record.all_tags), files
    return exports.InStep(digest=blind(repr(state))) if files and record.browsable else None


def _keep(
    collection: Collection, folder: FolderRecord, options: ExportOptions, report: ExportReport
) -> None:
    first = {"changes": report.changes[:MOST_REPORTED], "problems": report.problems[:MOST_REPORTED]}
    last = LastExport(
        **dict(report) | first,
        **options.model_dump(),
        folder=folder.id,
        ended=int(time.time()),
        changed=len(report.changes),
        failed=len(report.problems),
    )
    exports.reports(collection).put(write := Write(), folder.id, exports.Reported(last=last))
    collection.commit(write)
