"""The jobs that keep a collection's centroids and vectors current."""

from itertools import batched

from lookalike.retrieval.kmeans import choose_k, fit_centroids, sample_size
from lookalike.storage import signatures
from lookalike.storage.audit import CLARITY
from lookalike.storage.collection import Collection
from lookalike.storage.consistency import requeue
from lookalike.storage.lineup import Lineup
from lookalike.storage.vectors import Refit, Vectors, publish
from lookalike_clusterer.job import Job


def refit(job: Job, k: int | None = None, periodic: bool = False) -> None:
    collection, asked = job.collection, job.task.created
    if periodic:
        last = Refit.last(collection)
        k, asked = last.k, last.asked
    counts, specs = collection.counts(), job.descriptors.of(collection)
    clusters = k or choose_k(counts.images)
    centroids = {}
    for finished, spec in enumerate(specs):
        job.report(finished, len(specs))
        if len(sample := Vectors(collection, spec).sample(sample_size(clusters))):
            centroids[spec.identity] = fit_centroids(sample, clusters)
    publish(collection, centroids, k, counts.images, counts.turnover, asked)


def extract_missing(job: Job) -> None:
    """Queue each image that lacks a vector."""
    collection = job.collection
    total, finished = collection.counts().described, 0
    # Hidden images too, so that they are whole when they return.
    described = (record for record in collection.scan(with_hidden=True) if record.stage == "ready")
    for records in batched(described, 1_000):
        job.report(min(finished, total), total)
        rows, specs = [record.row for record in records], job.descriptors.of(collection)
        lacking = {row for spec in specs for row in Vectors(collection, spec).missing(rows)}
        requeue(collection, [record for record in records if record.row in lacking])
        finished += len(rows)
    job.store.broker.wake("extractor")
    change_over(collection)


def change_over(collection: Collection) -> None:
    """To the wanted descriptors once they are complete, and then drop the vectors of others."""
    Lineup.of(collection).change_over()
    Lineup.of(collection).drop_unused(measures={signatures.IDENTITY, CLARITY})
