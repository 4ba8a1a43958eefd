"""Fills an empty stack from a backup."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import BaseModel

from lookalike.batches import batched
from lookalike.errors import BadInput
from lookalike.maintenance import THREADS, Meter, Problem, Progress
from lookalike.maintenance.catalog import Catalog, Saved, open_catalog
from lookalike.maintenance.folder import Folder
from lookalike.storage import Store
from lookalike.storage.staging import Staged, Staging
from lookalike.storage.vectors import lacks_vectors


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
        with open_catalog(folder.file(manifest.catalog)) as catalog:
            staging = Staging(store, manifest.catalog, catalog.collections())
            meter, problems = Meter(manifest.images, progress), []
            for staged in staging.collections:
                problems += _fill(staging, staged, folder, catalog, meter)
            if problems and not skip_damaged:
                raise BadInput(
                    f"{len(problems)} of the backup's originals cannot be used, so nothing was "
                    f"restored. The first is {problems[0].name}: {problems[0].cause} Put good "
                    "copies in place and run this again, or pass --skip-damaged to restore "
                    "those images without their originals."
                )
            staging.publish(manifest.origin, catalog.keys())
    for staged in staging.collections:
        if lacks_vectors(staged.collection, offered):  # made before a descriptor was upgraded
            store.submit_once(staged.collection, "extract")
    return RestoreReport(
        created=manifest.created,
        collections=len(staging.collections),
        images=manifest.images,
        pending=sum(len(staged.pending) for staged in staging.collections),
        problems=problems,
    )


def _fill(
    staging: Staging, staged: Staged, folder: Folder, catalog: Catalog, meter: Meter
) -> list[Problem]:
    collection, written, problems = staged.collection, staged.objects(), []
    name = collection.name

    def put_pictures(saved: Saved) -> tuple[bool, bool]:
        """Whether the store then has the original, and the thumbnail."""
        record = saved.record
        original, thumbnail = (record.row in written[it] for it in ("originals", "thumbnails"))
        if not original and (original := folder.is_sound(record.id)):
            with folder.file(record.id).open("rb") as content:
                collection.put_original(record.row, content, record.size)
        if not thumbnail and saved.thumbnail and (thumbnail := folder.is_sound(saved.thumbnail)):
            collection.put_thumbnail(record.row, folder.file(saved.thumbnail).read_bytes())
        return original, thumbnail

    for fields in batched(catalog.fields(name), 500):
        staging.put_fields(staged, fields)
    with ThreadPoolExecutor(THREADS) as pool:
        for page in catalog.pages(name):
            records = [saved.record for saved in page]
            staging.put_images(staged, [(it, catalog.vectors(name, it.row)) for it in records])
            outcomes = pool.map(put_pictures, page)
            for record, (original, thumbnail) in zip(records, outcomes, strict=True):
                if not original:
                    cause = f"{folder.file(record.id)} is missing or damaged."
                    problems.append(Problem.of(name, record, cause))
                elif record.ready and not thumbnail:
                    staged.redo.add(record.row)
                meter.advance()
    return problems
