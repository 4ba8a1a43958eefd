"""The recall of `auto` on real vectors, which are too few to need it, so it is forced on them."""

from unittest.mock import patch

import numpy as np

from lookalike.descriptors import SPECS
from lookalike.descriptors.base import mean_text
from lookalike.finding.bearings import SUBJECTS
from lookalike.retrieval import index, probing
from lookalike.retrieval.distances import widen
from lookalike.retrieval.kmeans import choose_k, fit_centroids
from tests.benchmarks.bench import report
from tests.benchmarks.tagging_data import embedder

K = 10
QUERIES = 100
SETS = ("corel5k", "wang1k", "kth_tips", "flickr500")


def _indexes(vectors, words):
    """With fresh centroids, ones from before the collection grew sixfold, just two, and none."""
    early = vectors[: len(vectors) // 6]
    for centroids in (
        fit_centroids(vectors, choose_k(len(vectors))),
        fit_centroids(early, choose_k(len(early))),
        fit_centroids(vectors, 2),
        None,
    ):
        built = index.VectorIndex(vectors.shape[1], centroids, vectors.__getitem__, words)
        built.add(np.arange(len(vectors)), vectors)
        yield built


def _lowest_recall(indexes, vectors, queries, metric):
    order = {"euclidean": 2, "cityblock": 1}[metric]
    floats = widen(vectors)
    distances = [np.linalg.norm(floats - query, order, axis=1) for query in queries]
    return min(
        np.mean(
            [  # by distance, as a picture that is in two sets ties with itself
                apart[built.search(query, K, metric=metric)[0]] <= np.sort(apart)[K - 1]
                for query, apart in zip(queries, distances, strict=True)
            ]
        )
        for built in indexes
    )


@patch.object(index, "scan_limit", lambda _: 100)
@patch.object(probing, "_FIRST_ROWS", 100)
def recall(bench):
    for name, spec in SPECS.items():
        real = np.concatenate([bench.vectors(it, name) for it in SETS])
        held_out = np.random.default_rng(0).permutation(len(real))[:QUERIES]
        vectors = np.delete(real, held_out, axis=0).astype(np.float16)
        kinds = {metric: (real[held_out], metric) for metric in ("euclidean", "cityblock")}
        if spec.reads_text:
            words = (bench.data / "corel5k/words.txt").read_text().split()
            captions = [sample.caption for sample in bench.samples("flickr500")]
            for kind, texts in (("words", words), ("captions", captions)):
                embed = embedder(bench.work)  # less the mean word, as the searcher asks
                kinds[kind] = embed(texts[:QUERIES]) - embed(SUBJECTS).mean(axis=0), "euclidean"
        indexes = list(_indexes(vectors, mean_text(spec)))
        for kind, asked in kinds.items():
            lowest = _lowest_recall(indexes, vectors, *asked)
            report(f"{name}, {len(vectors)} vectors: {kind}", f"{lowest:.3f}")
