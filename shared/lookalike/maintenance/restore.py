"""Fills an empty stack from a backup."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import BaseModel

from lookalike.batches import batched
from lookalike.errors import BadInput
from lookalike.maintenance import THREADS, Meter, Problem, Progress
from lookalike.maintenance.catalog import Catalog, Saved, open_catalog
from lookalike.maintenance.folder import Folder
from lookalike.records import FileRecord
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.storage.consistency import requeue
from lookalike.storage.lineup import lacks_vectors
from lookalike.storage.staging import Staging, written_objects


class RestoreReport(BaseModel):
    created: str  # when the backup was made
    collections: int
    images: int
    pending: int  # of those, the ones that were still waiting for extraction
    problems: list[Problem]


def restore(
    store: Store,
    source: Path,
    offered: list[str],
    progress: Progress,
    *,
    skip_damaged: bool = False,
) -> RestoreReport:
    """Nothing shows in the stack until all is there. After a failure, the next run goes on."""
    folder = Folder(source)
    with folder.reading() as manifest:
        if not folder.is_sound(manifest.catalog):
            raise BadInput(
                f"The backup's catalog, {folder.file(manifest.catalog)}, is missing or damaged. "
                "Nothing was changed."
            )
        store.open(offered)
        with open_catalog(folder.file(manifest.catalog), manifest.storage_format) as catalog:
            staging = Staging(store, manifest.catalog, catalog.collections())
            meter, problems = Meter(catalog.count(), progress), []
            for collection in staging.collections:
                problems += _fill(staging, collection, folder, catalog, meter)
            if problems and not skip_damaged:
                raise BadInput(
                    f"{len(problems)} of the backup's originals cannot be used, so nothing was "
                    f"restored. The first is {problems[0].name}: {problems[0].cause} Put good "
                    "copies in place and run this again, or pass --skip-damaged to restore "
                    "those images without their originals."
                )
            staging.publish(manifest.origin, catalog.keys())
    for collection in staging.collections:
        if lacks_vectors(collection, offered):  # made before a descriptor was upgraded
            store.submit_once(collection, "extract")
    return RestoreReport(
        created=manifest.created,
        collections=len(staging.collections),
        images=manifest.images,
        pending=sum(collection.counts().pending for collection in staging.collections),
        problems=problems,
    )


def _fill(
    staging: Staging, collection: Collection, folder: Folder, catalog: Catalog, meter: Meter
) -> list[Problem]:
    written, name, problems = written_objects(collection), collection.name, []

    def put_original(file: FileRecord) -> bool:
        if not file.stored or file.stored in written["originals"]:
            return True
        if is_sound := folder.is_sound(file.sha256):
            with folder.file(file.sha256).open("rb") as content:
                collection.put_original(file.stored, content, file.size)
        return is_sound

    def put_pictures(saved: Saved) -> tuple[list[FileRecord], bool]:
        """The files whose originals the store then lacks, and whether it has the thumbnail."""
        thumbnail = saved.record.row in written["thumbnails"]
        if not thumbnail and saved.thumbnail and (thumbnail := folder.is_sound(saved.thumbnail)):
            collection.put_thumbnail(saved.record.row, folder.file(saved.thumbnail).read_bytes())
        return [file for file in saved.record.stored_files if not put_original(file)], thumbnail

    with ThreadPoolExecutor(THREADS) as pool:
        for page in catalog.pages(name):
            records, unfinished = [saved.record for saved in page], []
            staging.put_images(collection, [(it, catalog.vectors(name, it.row)) for it in records])
            for record, (lost, thumbnail) in zip(
                records, pool.map(put_pictures, page), strict=True
            ):
                for file in lost:
                    cause = f"{folder.file(file.sha256)} is missing or damaged."
                    problems.append(Problem.of(name, record, cause))
                if not lost and record.stage != "accepted" and (record.unread or not thumbnail):
                    unfinished.append(record)
                meter.advance()
            requeue(collection, unfinished)
    for fields in batched(catalog.fields(name), 500):
        staging.put_fields(collection, fields)
    return problems
