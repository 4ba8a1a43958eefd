"""The index against FAISS IVFFlat, on the same centroids and at the same recall.

    python -m tests.benchmarks.index REAL.npy [MORE.npy ...] [--words WORDS.npy] [--count N]

Each file holds real vectors, (n, width). The collection is synthetic, mixed from all but a few of
them, which serve as queries. Times are mean CPU time on one thread. The stored vectors are in
memory here, so the cost of fetching them from Redis is added by formula in a column of its own.
A million vectors of width 768 need 6 GB, most of it for the baseline.
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

import faiss
import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from lookalike.retrieval.distances import widen
from lookalike.retrieval.index import VectorIndex
from lookalike.retrieval.kmeans import choose_k, fit_centroids, sample_size
from tests.benchmarks.synthetic import CHUNK, synthetic_vectors

K = 10
QUERIES = 200
FILTERS = (0.001, 0.01, 0.1, 0.9)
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


def build_index(store, centroids):
    process = psutil.Process()
    started, memory = time.process_time(), process.memory_info().rss
    index = VectorIndex(centroids.shape[1], centroids, store.fetch)
    for rows, chunk in store.chunks():
        index.add(rows, chunk)
    megabytes = (process.memory_info().rss - memory) / 1e6
    print(f"built in {time.process_time() - started:.1f} s; the process grew {megabytes:.0f} MB")
    return index


def build_baseline(store, index):
    quantizer = faiss.IndexFlatL2(index.width)
    quantizer.add(index.centroids)
    baseline = faiss.IndexIVFFlat(quantizer, index.width, len(index.centroids))
    for rows, chunk in store.chunks():
        floats, clusters = widen(chunk), index.clusters[rows].astype(np.int64)
        baseline.add_core(len(rows), *map(faiss.swig_ptr, (floats, rows, clusters)))
    return baseline


def fewest_probes(baseline, clusters, queries, truth, recall):
    """The least `nprobe` with which IVFFlat reaches this recall on these very queries."""
    _, order = baseline.quantizer.search(queries, baseline.nlist)
    ranks = np.take_along_axis(order.argsort(axis=1), clusters[truth].astype(np.int64), axis=1)
    return int(np.sort(ranks, axis=None)[round(recall * ranks.size) - 1]) + 1


def compare(name, index, baseline, store, queries):
    truth = true_nearest(store, queries)
    ours = measure(lambda i: index.search(queries[i], K)[0], store, truth)
    baseline.nprobe = fewest_probes(baseline, index.clusters, queries, truth, ours.recall)
    theirs = measure(lambda i: baseline.search(queries[i : i + 1], K)[1][0], store, truth)
    print(f"{name:18} {ours}")
    print(
        f"{'  IVFFlat':18} recall {theirs.recall:.3f} {theirs.ms:6.2f} ms,",
        f"{baseline.nprobe} probes: {theirs.ms / ours.ms:.1f}x ours,",
        f"{theirs.ms / ours.with_redis_ms:.1f}x with Redis",
    )
    return ours


def compare_filter(share, index, store, queries, unfiltered):
    random = np.random.default_rng(0)
    masks = np.array([random.random(len(index), np.float32) < share for _ in queries])
    truth = true_nearest(store, queries, masks)
    ours = measure(lambda i: index.search(queries[i], K, allowed=masks[i])[0], store, truth)
    slowdown = ours.with_redis_ms / unfiltered.with_redis_ms
    print(f"{f'filter {share:.1%}':18} {ours}: {slowdown:.1f}x unfiltered")


def run(real, count, words=None):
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
    index = build_index(store, centroids)
    baseline = build_baseline(store, index)

    fresh = next(synthetic_vectors(real, CHUNK, seed=1))
    unfiltered = compare("synthetic queries", index, baseline, store, fresh[-QUERIES:])
    compare("real queries", index, baseline, store, held_out)
    if words is not None:
        compare("words", index, baseline, store, words[:: max(len(words) // 40, 1)].copy())
    for number, share in enumerate(FILTERS):
        compare_filter(share, index, store, fresh[100 * number : 100 * (number + 1)], unfiltered)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("real", type=Path, nargs="+", help=".npy files of real picture vectors")
    parser.add_argument("--words", type=Path, help="a .npy file of text vectors, as queries")
    parser.add_argument("--count", type=int, default=1_000_000)
    arguments = parser.parse_args()
    real = widen(np.concatenate([np.load(path) for path in arguments.real]))
    words = widen(np.load(arguments.words)) if arguments.words else None
    with threadpool_limits(1):
        run(real, arguments.count, words)


if __name__ == "__main__":
    main()
