"""Fills an empty stack from a generation of a backup."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import batched
from pathlib import Path

from pydantic import BaseModel

from lookalike.errors import BadInput, NotFound
from lookalike.maintenance import THREADS, Meter, Problem, Progress
from lookalike.maintenance.catalog import Readable, Saved
from lookalike.maintenance.folder import Damaged, Folder
from lookalike.maintenance.generations import open_catalog
from lookalike.records import FileRecord, ImageRecord
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.storage.consistency import requeue
from lookalike.storage.lineup import lacks_vectors
from lookalike.storage.models import Models
from lookalike.storage.staging import Staging, written_objects


class RestoreReport(BaseModel):
    generation: str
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
    generation: str = "",
    skip_damaged: bool = False,
) -> RestoreReport:
    """Nothing shows in the stack until all is there. After a failure, the next run goes on."""
    folder = Folder(source)
    with folder.reading(generation) as chosen:
        try:
            catalog = open_catalog(folder, chosen)
            total = _count(catalog)
        except Damaged as error:
            raise Damaged(f"{error} Nothing was changed. Try an earlier generation.") from error
        store.open(offered)
        # A backup without pictures finds them in the store, where they lie under the old uids.
        uids = None if chosen.pictures else catalog.uids()
        staging = Staging(store, chosen.catalog, catalog.collections(), uids)
        meter, problems = Meter(total, progress), []
        for collection in staging.collections:
            problems += _fill(staging, collection, folder, catalog, meter)
        if problems and not skip_damaged:
            raise BadInput(
                f"{len(problems)} of the backup's originals cannot be used, so nothing was "
                f"restored. The first is {problems[0].name}: {problems[0].cause} Put good "
                "copies in place and run this again, or pass --skip-damaged to restore "
                "those images without their originals."
            )
        problems += _add_models(store, folder, catalog)
        staging.publish(chosen.origin, catalog.keys())
    for collection in staging.collections:
        if lacks_vectors(collection, offered):  # made before a descriptor was upgraded
            store.submit_once(collection, "extract")
    return RestoreReport(
        generation=chosen.name,
        created=chosen.created.isoformat(timespec="seconds"),
        collections=len(staging.collections),
        images=chosen.images,
        pending=sum(collection.counts().pending for collection in staging.collections),
        problems=problems,
    )


def _count(catalog: Readable) -> int:
    """The records. It reads all that cannot be made again, so that damage shows before a change."""
    total = 0
    for name in catalog.collections():
        total += sum(len(catalog.records(name, number)) for number in catalog.page_numbers(name))
        for _ in catalog.fields(name):
            pass
    return total


def _add_models(store: Store, folder: Folder, catalog: Readable) -> Iterator[Problem]:
    models = Models.of(store)
    for model in catalog.models():
        copy = folder.file(it) if (it := model.archive) and folder.is_sound(it) else None
        try:
            with copy.open("rb") if copy else models.archive(model.spec) as archive:
                size = archive.seek(0, io.SEEK_END)
                archive.seek(0)
                models.add(model.spec, archive, size)
        except NotFound:
            yield Problem(cause=f"The model {model.spec.name} is lost. Add it again by that name.")


def _fill(
    staging: Staging, collection: Collection, folder: Folder, catalog: Readable, meter: Meter
) -> list[Problem]:
    written, name, problems = written_objects(collection), collection.name, []

    def put_original(file: FileRecord) -> bool:
        if not file.stored or file.stored in written["originals"]:
            return True
        if is_sound := folder.is_sound(file.sha256):
            with folder.file(file.sha256).open("rb") as content:
                collection.put_original(file.stored, content, file.size)
        return is_sound

    def put_pictures(saved: Saved, record: ImageRecord) -> tuple[list[FileRecord], bool]:
        """The files whose originals the store then lacks, and whether it has the thumbnail."""
        thumbnail = saved.row in written["thumbnails"]
        if not thumbnail and saved.thumbnail and (thumbnail := folder.is_sound(saved.thumbnail)):
            collection.put_thumbnail(saved.row, folder.file(saved.thumbnail).read_bytes())
        return [file for file in record.stored_files if not put_original(file)], thumbnail

    with ThreadPoolExecutor(THREADS) as pool:
        for number in catalog.page_numbers(name):
            page, vectors, unfinished = catalog.records(name, number).values(), {}, []
            with suppress(Damaged):  # they are made again
                vectors = catalog.vectors(name, number)
            records = [saved.record for saved in page]
            for batch in batched(records, 200):
                staging.put_images(collection, [(it, vectors.get(it.row, {})) for it in batch])
            outcomes = pool.map(put_pictures, page, records)
            for record, (lost, thumbnail) in zip(records, outcomes, strict=True):
                for file in lost:
                    cause = f"{folder.file(file.sha256)} is missing or damaged."
                    problems.append(Problem.of(name, record, cause))
                is_whole = thumbnail and not record.unread and (vectors or record.stage != "ready")
                if not (lost or is_whole) and record.stage != "accepted":
                    unfinished.append(record)
                meter.advance()
            requeue(collection, unfinished)
    for fields in batched(catalog.fields(name), 500):
        staging.put_fields(collection, fields)
    staging.pass_numbers(collection, max(written["originals"] | written["thumbnails"], default=0))
    return problems
