"""Suggestions for a whole collection."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lookalike.batches import batched
from lookalike.mirror.annotator import embed_names
from lookalike.mirror.collection import Mirror
from lookalike.records import ImageRecord
from lookalike.storage.vectors import Vectors
from lookalike_clusterer.job import Job


def embed_vocabulary(job: Job, tags: list[str]) -> None:
    for spec in job.descriptors.of(job.collection):
        if spec.reads_text:
            for left in embed_names(job.descriptors, Vectors(job.collection, spec), tags):
                job.report(max(len(tags) - left, 0), len(tags))


def suggest(job: Job) -> None:
    """Replace each image's stored suggestions. An image is never its own example."""
    spec = job.descriptors.choose(job.collection, None)
    mirror = Mirror(job.collection, job.descriptors, ThreadPoolExecutor(1))
    mirror.catch_up()
    embed_vocabulary(job, [mirror.spelling(key) for key in mirror.vocabulary()])
    every_row = mirror.catalog.ready.copy()
    for number, batch in enumerate(batched(every_row, 100)):
        job.report(100 * number, len(every_row))
        mirror.catch_up()  # what the owner corrects or renames meanwhile counts from here on
        annotator, catalog = mirror.annotator(spec), mirror.catalog
        rows, vectors = mirror.space(spec).vectors.present(np.array(batch))
        suggested: dict[int, list[tuple[str, int]]] = {}
        for row, vector in zip(rows.tolist(), vectors.astype(np.float32), strict=True):
            # Tags accepted in bulk stay among the suggestions, for an undo to reopen.
            skip = frozenset(catalog.keys_of(row, "taught", "rejected"))
            found = annotator.annotate(vector, skip=skip, leave_out=[row])
            suggested[row] = [(mirror.spelling(key), round(100 * p)) for key, p in found]
        _store(job, suggested)


def _store(job: Job, suggested: dict[int, list[tuple[str, int]]]) -> None:
    def change(record: ImageRecord) -> ImageRecord:
        return record.but(suggested=suggested[record.row])

    job.collection.update(suggested, change)
