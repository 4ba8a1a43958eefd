"""Nearest-neighbour search over one descriptor of one collection. See docs/methods/index.md."""

import sys
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Mask, Rows
from lookalike.retrieval.cluster_pages import ClusterPages
from lookalike.retrieval.distances import Metric, contenders, distances_to, widen
from lookalike.retrieval.growing import with_room
from lookalike.retrieval.kmeans import Assigner
from lookalike.retrieval.probing import Matches, Nearest, probe
from lookalike.retrieval.sketches import Sketches
from lookalike.retrieval.vector_cache import Fetch, VectorCache
from lookalike.turns import aside, give_way

__all__ = ["Fetch", "Metric", "Strategy", "VectorIndex"]

Strategy = Literal["auto", "exact", "nearest-cluster"]

_WIDEST_KEPT_WHOLE = 40  # up to here a vector is not much larger than its sketch
_LEAST_K = 10  # fewer results say too little about how far to look


def scan_limit(width: int) -> int:
    """The most vectors that `auto` measures one by one: about as slow as probing can be."""
    return 2**24 // (width + 128)


class VectorIndex:
    """Finds the nearest of vectors that are stored elsewhere, as float16, under row numbers.

    `fetch(rows)` gives the stored vectors, (n, width), with NaNs for a row that has been deleted.
    A row's vector never changes. Answers depend on the centroids and the rows held, never on the
    order in which rows came and went. One call at a time, but for those let in by `give_way`.
    `words` is the mean text vector, for unit vectors with a text side.
    """

    def __init__(
        self, width: int, centroids: Floats | None, fetch: Fetch, words: Floats | None = None
    ) -> None:
        self.width = width
        self.centroids = centroids
        # Before the first refit there is one cluster, around the origin.
        self._centroids = widen(np.zeros((1, width)) if centroids is None else centroids)
        self._assigner = Assigner(self._centroids)
        self._pages = ClusterPages(len(self._centroids))
        self._scan_limit = scan_limit(width)
        self._sketches = Sketches(self._centroids, words) if width > _WIDEST_KEPT_WHOLE else None
        capacity = self._scan_limit if self._sketches else sys.maxsize
        self._cache = VectorCache(width, capacity, fetch)
        self._end = 0
        self._held: Mask = np.zeros(1, np.bool_)  # always ends in False, for rows beyond it
        self._clusters: NDArray[np.int16] = np.full(1, -1, np.int16)

    def __len__(self) -> int:
        return int(self._pages.sizes.sum())

    @property
    def held(self) -> Mask:
        """By row, up to the highest row ever added. To be read, not changed."""
        return self._held[: self._end]

    @property
    def clusters(self) -> NDArray[np.int16]:
        """Like `held`: the cluster of each row; -1 if it is not held or there are no centroids."""
        if self.centroids is None:
            return np.full(self._end, -1, np.int16)
        return self._clusters[: self._end]

    def add(self, rows: Rows, vectors: NDArray[np.floating]) -> None:
        """(n,), (n, width). Rows that are already held, and vectors of NaNs, are passed over."""
        halves = vectors.astype(np.float16, copy=False).reshape(len(rows), self.width)
        rows, firsts = np.unique(np.asarray(rows, np.int64), return_index=True)
        new = ~self._held.take(rows, mode="clip") & ~np.isnan(halves[firsts, 0])
        if not new.any():
            return
        rows, firsts = rows[new], firsts[new]
        if not np.array_equal(firsts, np.arange(len(halves))):
            halves = halves.take(firsts, axis=0)
        clusters = self._assigner.assign(halves)
        slots = self._pages.add(rows, clusters)
        if self._sketches:
            self._sketches.put(slots, halves, clusters)
        self._cache.add(rows, halves)
        self._end = max(self._end, int(rows[-1]) + 1)
        self._held = with_room(self._held, self._end + 1)
        self._clusters = with_room(self._clusters, self._end + 1, -1)
        self._held[rows] = True
        self._clusters[rows] = clusters

    def remove(self, rows: Rows) -> None:
        """Rows that are not held are passed over."""
        rows = np.unique(np.asarray(rows, np.int64))
        rows = rows[self._held.take(rows, mode="clip")]
        self._pages.remove(rows)
        self._cache.remove(rows)
        self._held[rows] = False
        self._clusters[rows] = -1

    def gather(self) -> None:
        """Lay each cluster out in one piece, which is quicker to read. Call it after a load."""
        order = self._pages.gather()
        if self._sketches:
            self._sketches.reorder(order)

    def vectors(self, rows: Rows) -> Floats:
        """-> (n, width). The results of the last search are usually still in memory."""
        return widen(self._cache.read(np.asarray(rows, np.int64)))

    def search(
        self,
        query: Floats,
        k: int,
        *,
        metric: Metric = "euclidean",
        strategy: Strategy = "auto",
        allowed: Mask | None = None,
    ) -> tuple[Rows, Floats]:
        """The k nearest rows and their true distances, nearest first and ties by row.

        `allowed` is a mask by row, of any length; rows beyond its end are not allowed. Nothing is
        near a query of NaNs, such as the vector of a deleted row.
        """
        if not np.isfinite(query).all():
            return np.zeros(0, np.int64), np.zeros(0, np.float32)
        is_large = len(self) > self._scan_limit
        if is_large:
            self._cache.make_room()
        wanted = None if allowed is None else self._held_among(allowed)
        nearest = Nearest(widen(query), max(k, _LEAST_K), metric, self._cache)
        if strategy == "nearest-cluster":
            self._search_nearest_cluster(nearest, metric, wanted)
        elif strategy == "auto" and is_large:
            matches = Matches(self._pages, self._clusters, wanted)
            probe(nearest, matches, self._centroids, self._sketches)
        else:
            nearest.measure(np.flatnonzero(self.held if wanted is None else wanted))
        return nearest.rows[:k], nearest.distances[:k]

    def search_many(self, queries: Floats, k: int) -> list[tuple[Rows, Floats]]:
        """What `search` gives by default for each of (n, width). It gives way between queries.

        In a small collection, one matrix product finds the few rows that each has to measure.
        """
        queries, found = widen(queries), []
        if not k < len(self) <= self._scan_limit or not np.isfinite(queries).all():
            for query in queries:
                give_way()
                found.append(self.search(query, k))
            return found
        rows = np.flatnonzero(self.held)
        halves = self._cache.read(rows, keep=True)
        with aside():
            for query, close in zip(queries, contenders(queries, halves, k), strict=True):
                distances = distances_to(query, halves.take(close, axis=0), "euclidean")
                order = np.argsort(distances, kind="stable")[:k]
                found.append((rows[close[order]], distances[order]))
        return found

    def _held_among(self, allowed: Mask) -> Mask:
        wanted = np.zeros(self._end + 1, np.bool_)
        shared = min(len(allowed), self._end)
        np.logical_and(allowed[:shared], self._held[:shared], out=wanted[:shared])
        return wanted

    def _search_nearest_cluster(
        self, nearest: Nearest, metric: Metric, wanted: Mask | None
    ) -> None:
        matches = Matches(self._pages, self._clusters, wanted)
        order = np.argsort(distances_to(nearest.query, self._centroids, metric), kind="stable")
        for cluster in order[matches.expected[order] > 0]:
            slots = matches.slots_in(np.arange(len(order)) == cluster)
            nearest.measure(matches.rows_at(slots))
            if len(nearest.rows):
                return
