"""The index against FAISS's RaBitQ fast scan, on the same centroids and at the same recall.

    python -m tests.benchmarks.index REAL.npy [MORE.npy ...] [--words WORDS.npy] [--count N]

Each file holds real vectors, (n, width). The collection is synthetic, mixed from all but a few of
them, which serve as queries. Times are mean CPU time on one thread. The stored vectors are in
memory here, so the cost of fetching them from Redis is added by formula in a column of its own.
A million vectors of width 768 need 3 GB.
"""

import argparse
import importlib
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import faiss
import numpy as np
from scipy.fft import dct
from threadpoolctl import threadpool_limits

from lookalike.retrieval.distances import distances_to, widen
from lookalike.retrieval.index import VectorIndex
from lookalike.retrieval.kmeans import choose_k, fit_centroids, sample_size
from tests.benchmarks.synthetic import CHUNK, synthetic_vectors

K = 10
QUERIES = 200
FILTERS = (0.001, 0.01, 0.1, 0.9)
FOR_PICTURES = [(probes, ranked) for probes in (16, 24, 32, 48, 64, 96) for ranked in (50, 100)]
REDIS_MS_PER_CALL, REDIS_MS_PER_ROW = 0.15, 0.003


class Store:
    """Stands where Redis does, and adds up what Redis would have taken."""

    def __init__(self, vectors):
        self.vectors = vectors
        self.redis_ms = 0.0

    def fetch(self, rows):
        self.redis_ms += REDIS_MS_PER_CALL + REDIS_MS_PER_ROW * len(rows)
        return self.vectors.take(rows, axis=0)

    def chunks(self):
        for start in range(0, len(self.vectors), CHUNK):
            chunk = self.vectors[start : start + CHUNK]
            yield np.arange(start, start + len(chunk)), chunk


@dataclass
class Result:
    recall: float
    ms: float
    with_redis_ms: float

    def __str__(self):
        return (
            f"recall {self.recall:.3f} {self.ms:6.2f} ms, with Redis {self.with_redis_ms:6.2f} ms"
        )


def true_nearest(store, queries, masks=None):
    """(queries, K) by brute force, with none of the index's search code."""
    scores = np.empty((len(queries), len(store.vectors)), np.float32)
    for rows, chunk in store.chunks():
        floats = widen(chunk)
        scores[:, rows[0] : rows[-1] + 1] = np.vecdot(floats, floats) - 2 * queries @ floats.T
    if masks is not None:
        scores[~masks] = np.inf
    return np.array([np.argpartition(row, K)[:K].copy() for row in scores])


def measure(search, store, truth):
    """`search(i)` answers the i-th query. One pass, so that no query finds its rows cached."""
    store.redis_ms = 0.0
    started = time.process_time()
    answers = [search(number) for number in range(len(truth))]
    ms = 1000 * (time.process_time() - started) / len(truth)
    hits = [np.isin(right, rows).mean() for right, rows in zip(truth, answers, strict=True)]
    return Result(float(np.mean(hits)), ms, ms + store.redis_ms / len(truth))


def filled(index, store):
    started = time.process_time()
    for rows, chunk in store.chunks():
        index.add(rows, chunk)
    print(f"built in {time.process_time() - started:.1f} s")
    return index


def index_of(checkout):
    """The class `VectorIndex` of another version of Lookalike."""
    with patch.dict(sys.modules), patch.object(sys, "path", [str(checkout / "shared"), *sys.path]):
        for name in [it for it in sys.modules if it.split(".")[0] == "lookalike"]:
            del sys.modules[name]
        return importlib.import_module("lookalike.retrieval.index").VectorIndex


class Baseline:
    """`IndexIVFRaBitQFastScan` on rotated vectors, with its best candidates ranked exactly."""

    def __init__(self, store, index):
        self._store, width = store, index.width
        self._flips = np.random.default_rng(0).choice(np.float32([-1, 1]), width)
        self._centroids = faiss.IndexFlatL2(width)
        self._centroids.add(self._rotate(index.centroids))
        self._index = faiss.IndexIVFRaBitQFastScan(self._centroids, width, len(index.centroids))
        self._index.train(self._rotate(index.centroids))
        for _, chunk in store.chunks():
            self._index.add(self._rotate(widen(chunk)))

    def search(self, query, probes, candidates):
        self._index.nprobe = probes
        rows = self._index.search(self._rotate(query[None]), candidates)[1][0]
        rows = rows[rows >= 0]
        return rows[np.argsort(distances_to(query, self._store.fetch(rows), "euclidean"))[:K]]

    def quickest(self, queries, truth, recall, settings):
        """The first setting that comes within 0.002 of a recall on these queries, or the last."""
        for setting in settings:
            found = measure(lambda i, at=setting: self.search(queries[i], *at), self._store, truth)
            if found.recall >= recall - 0.002:
                break
        return found, "{} clusters, {} ranked exactly".format(*setting)

    def _rotate(self, vectors):
        return dct(vectors * self._flips, norm="ortho")


def compare(name, index, rivals, store, queries, settings):
    baseline, earlier = rivals
    truth = true_nearest(store, queries)
    ours = measure(lambda i: index.search(queries[i], K)[0], store, truth)
    print(f"{name:18} {ours}")
    theirs, setting = baseline.quickest(queries, truth, ours.recall, settings)
    print(f"{'  FAISS':18} {theirs}: {theirs.ms / ours.ms:.2f}x ours; {setting}")
    if earlier:
        before = measure(lambda i: earlier.search(queries[i], K)[0], store, truth)
        print(f"{'  earlier':18} {before}: {before.ms / ours.ms:.2f}x ours")
    return ours


def compare_filter(share, index, store, queries, unfiltered):
    random = np.random.default_rng(0)
    masks = np.array([random.random(len(index), np.float32) < share for _ in queries])
    truth = true_nearest(store, queries, masks)
    ours = measure(lambda i: index.search(queries[i], K, allowed=masks[i])[0], store, truth)
    slowdown = ours.with_redis_ms / unfiltered.with_redis_ms
    print(f"{f'filter {share:.1%}':18} {ours}: {slowdown:.1f}x unfiltered")


def run(real, count, words, checkout):
    real = np.random.default_rng(0).permutation(real)
    held_out, real = real[:QUERIES], real[QUERIES:]
    vectors = np.empty((count, real.shape[1]), np.float16)
    for number, chunk in enumerate(synthetic_vectors(real, count)):
        vectors[number * CHUNK : (number + 1) * CHUNK] = chunk
    store = Store(vectors)
    k, started = choose_k(count), time.process_time()
    centroids = fit_centroids(vectors[: sample_size(k)], k)
    print(f"{count:,} synthetic vectors from {len(real):,} real ones")
    print(f"{len(centroids):,} centroids fitted in {time.process_time() - started:.1f} s")
    width, mean_text = real.shape[1], None if words is None else words.mean(axis=0)
    index = filled(VectorIndex(width, centroids, store.fetch, mean_text), store)
    index.gather()
    earlier = checkout and filled(index_of(checkout)(width, centroids, store.fetch), store)
    rivals = Baseline(store, index), earlier

    fresh = next(synthetic_vectors(real, CHUNK, seed=1))
    unfiltered = compare("synthetic queries", index, rivals, store, fresh[-QUERIES:], FOR_PICTURES)
    compare("real queries", index, rivals, store, held_out, FOR_PICTURES)
    if words is not None:
        words, everywhere = words[:: max(len(words) // 50, 1)].copy(), [(len(centroids), 1_500)]
        compare("words", index, rivals, store, words, everywhere)
        compare("less their mean", index, (rivals[0], None), store, words - mean_text, everywhere)
    for number, share in enumerate(FILTERS):
        compare_filter(share, index, store, fresh[100 * number : 100 * (number + 1)], unfiltered)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("real", type=Path, nargs="+", help=".npy files of real picture vectors")
    parser.add_argument("--words", type=Path, help="a .npy file of text vectors, as queries")
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--earlier", type=Path, help="a checkout of version 0.1, to compare with")
    arguments = parser.parse_args()
    real = widen(np.concatenate([np.load(path) for path in arguments.real]))
    words = widen(np.load(arguments.words)) if arguments.words else None
    with threadpool_limits(1):
        run(real, arguments.count, words, arguments.earlier)


if __name__ == "__main__":
    main()
