"""The jobs that keep a collection's centroids and vectors current."""

from lookalike.batches import batched
from lookalike.descriptors import SPECS
from lookalike.retrieval.kmeans import choose_k, fit_centroids, sample_size
from lookalike.storage import lifecycle, signatures
from lookalike.storage.vectors import Refit, Vectors, keep_only, publish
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
    """Queue each image that lacks a vector, and drop vectors of identities no longer in use."""
    collection = job.collection
    identities = {SPECS[name].identity for name in collection.descriptors}
    keep_only(collection, identities | {signatures.IDENTITY})
    total, finished = collection.counts().images, 0
    for rows in batched((record.row for record in collection.scan() if record.ready), 1_000):
        job.report(min(finished, total), total)
        lacking = (
            Vectors(collection, spec).missing(rows) for spec in job.descriptors.of(collection)
        )
        lifecycle.extract_again(collection, sorted({row for found in lacking for row in found}))
        finished += len(rows)
    job.store.broker.wake("extractor")
