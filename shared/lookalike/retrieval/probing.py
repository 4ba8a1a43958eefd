"""One query's way through an index: which rows it may return, and which of them it measures."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Mask, Rows
from lookalike.retrieval.cluster_pages import PAGE, ClusterPages
from lookalike.retrieval.distances import Metric, distances_to
from lookalike.retrieval.sketches import QuerySketch, Sketches
from lookalike.retrieval.vector_cache import VectorCache

_SPARSE_SHARE = 1 / 16  # below it, listing a filter's rows is quicker than reading whole clusters
_REACH = 3.6
_INNER_SHARE = 0.96
_FIRST_ROWS = 2_000
_ROUND_GROWTH = 16
_BLOCK = 8_192  # slots estimated at a time, to stay in the processor's cache
# A row is passed over when its estimate is this many standard errors beyond the radius.
_ROUGH_ERRORS = 2.3
_FINE_ERRORS = 2.0


class Matches:
    """The rows that a search may return, by cluster.

    `wanted` is a mask of held rows that ends in False, or None for all.
    `expected` is the number in each cluster: a guess for a dense filter, but never wrongly zero.
    """

    def __init__(self, pages: ClusterPages, clusters: NDArray[np.int16], wanted: Mask | None):
        self.pages = pages
        self._wanted = wanted
        held = int(pages.sizes.sum())
        count = held if wanted is None else int(np.count_nonzero(wanted))
        self.is_sparse = count < held * _SPARSE_SHARE
        self.cluster_of_row = clusters
        if wanted is not None and self.is_sparse:
            self._rows = np.flatnonzero(wanted)
            self._clusters = clusters.take(self._rows).astype(np.int64)
            self.expected = np.bincount(self._clusters, minlength=len(pages.sizes))
        else:
            self.expected = -(-pages.sizes * count // max(held, 1))

    def slots_in(self, clusters: Mask) -> Rows:
        if self.is_sparse:
            rows = self._rows[clusters.take(self._clusters)]
            return self.pages.slot_of_row.take(rows).astype(np.int64)
        return self.among(self.pages.slots_of(clusters))

    def among(self, slots: Rows) -> Rows:
        rows = self.pages.row_of_slot.take(slots)
        matching = rows >= 0
        if self._wanted is not None:
            matching &= self._wanted.take(rows, mode="clip")
        return slots[matching]

    def rows_at(self, slots: Rows) -> Rows:
        rows = self.pages.row_of_slot.take(slots).astype(np.int64)
        return rows[rows >= 0]  # one may have been removed while the search gave way


class Nearest:
    """The k nearest of the rows measured so far, nearest first and ties by row."""

    def __init__(self, query: Floats, k: int, metric: Metric, cache: VectorCache) -> None:
        self.query = query
        self.k = k
        self.rows: Rows = np.zeros(0, np.int64)
        self.distances: Floats = np.zeros(0, np.float32)
        self._metric = metric
        self._cache = cache

    def measure(self, rows: Rows) -> None:
        """Take in rows that were not measured before."""
        distances = self._cache.distances(self.query, rows, self._metric)
        close = _smallest(distances, self.k)
        rows = np.concatenate([self.rows, rows[close]])
        distances = np.concatenate([self.distances, distances[close]])
        order = np.lexsort((rows, distances))[: self.k]
        self.rows, self.distances = rows[order], distances[order]

    def radius(self) -> float:
        """The Euclidean distance from the query within which a better row would lie."""
        if len(self.rows) < self.k:
            return math.inf
        radius = float(self.distances[-1])
        if self._metric == "cityblock" and radius > 0:
            # The results show how the two metrics relate around this query.
            rows, blocks = self.rows[-64:], self.distances[-64:]
            straight = self._cache.distances(self.query, rows, "euclidean")
            known = (blocks > 0) & ~np.isnan(straight)
            ratios = straight[known] / blocks[known]
            radius *= min(float(ratios.mean() + 3 * ratios.std()), 1) if len(ratios) else 1
        return radius * 1.0001  # rounding must not shut out a tie


class Shortlist:
    """Rows whose distance is known only from their sketches, waiting to be measured."""

    def __init__(
        self,
        sketches: Sketches,
        query: QuerySketch,
        matches: Matches,
        nearest: Nearest,
        to_centroids: Floats,
    ) -> None:
        self._sketches = sketches
        self._matches = matches
        self._nearest = nearest
        self._centroid_squares = np.square(to_centroids)
        self._query = query
        self._batch = nearest.k + 16
        self._slots: Rows = np.zeros(0, np.int64)
        self._squares: Floats = np.zeros(0, np.float32)
        self._scales: Floats = np.zeros(0, np.float32)

    def extend(self, clusters: Mask, radius: float) -> None:
        """Add the matches in these clusters that may lie within the radius."""
        blocks: Iterator[Rows]
        if self._matches.is_sparse or radius == math.inf:
            slots = self._matches.slots_in(clusters)
            blocks = (slots[start : start + _BLOCK] for start in range(0, len(slots), _BLOCK))
        else:
            blocks = self._screen(self._matches.pages.pages_of(clusters), radius)
        parts = [(self._slots, self._squares, self._scales)]
        for slots in blocks:
            squares, scales = self._sketches.estimate(self._query, slots)
            squares += self._to_centroid(slots // PAGE)
            close = self._may_be_within(radius, squares, scales)
            parts.append((slots[close], squares[close], scales[close]))
        self._slots, self._squares, self._scales = map(np.concatenate, zip(*parts, strict=True))

    def measure_best(self, radius: float) -> bool:
        """Measure the most promising rows that may lie within the radius. False if none may."""
        self._keep(self._may_be_within(radius, self._squares, self._scales))
        if not len(self._slots):
            return False
        best = _smallest(self._squares, self._batch)
        self._nearest.measure(self._matches.rows_at(self._slots[best]))
        self._keep(~best)
        self._batch *= 2
        return True

    def _screen(self, pages: Rows, radius: float) -> Iterator[Rows]:
        """The slots of the matches that a rough estimate does not rule out, in blocks."""
        margin = _ROUGH_ERRORS * self._query.error(radius, rough=True)
        limits = radius**2 - self._to_centroid(pages)
        return map(self._matches.among, self._sketches.screen(self._query, pages, limits, margin))

    def _to_centroid(self, pages: Rows) -> Floats:
        return self._centroid_squares.take(self._matches.pages.cluster_of_page.take(pages))

    def _may_be_within(self, radius: float, squares: Floats, scales: Floats) -> Mask:
        if radius == math.inf:
            return ~np.isnan(squares)
        return squares - _FINE_ERRORS * self._query.error(radius) * scales <= radius**2

    def _keep(self, kept: Mask) -> None:
        self._slots, self._squares = self._slots[kept], self._squares[kept]
        self._scales = self._scales[kept]


def probe(nearest: Nearest, matches: Matches, centroids: Floats, sketches: Sketches | None) -> None:
    """Fill `nearest` from ever farther clusters, in growing rounds, until none is left in reach."""
    to_centroids = distances_to(nearest.query, centroids, "euclidean")
    query = sketches.prepare(nearest.query) if sketches else None
    shortlist = sketches and query and Shortlist(sketches, query, matches, nearest, to_centroids)
    # The best picture of some words may be in any cluster, and words lie nearest to the vaguest.
    is_words = query is not None and query.leaning is not None
    order = np.argsort(centroids @ -nearest.query if is_words else to_centroids, kind="stable")
    ordered, totals = to_centroids[order], np.cumsum(matches.expected[order])
    budget = max(_FIRST_ROWS, 16 * nearest.k)
    radius, done, in_reach = math.inf, 0, len(order)
    while done < in_reach:
        stop = min(max(int(np.searchsorted(totals, budget)), done) + 1, in_reach)
        clusters = np.zeros(len(centroids), np.bool_)
        clusters[order[done:stop]] = True
        done, budget = stop, int(totals[stop - 1]) * _ROUND_GROWTH
        if shortlist:
            shortlist.extend(clusters, radius)
            shortlist.measure_best(radius)
        else:
            nearest.measure(matches.rows_at(matches.slots_in(clusters)))
        if (radius := nearest.radius()) < math.inf and not is_words:
            of_results = to_centroids[matches.cluster_of_row[nearest.rows]]
            in_reach = _clusters_in_reach(ordered, of_results, radius, len(nearest.query))
    while shortlist and shortlist.measure_best(radius):
        radius = nearest.radius()


def _clusters_in_reach(ordered: Floats, of_results: Floats, radius: float, width: int) -> int:
    """How many clusters to search, given the sorted distances to all centroids and the results'.

    Let d be the distance to the centroid of the median result, and m the number of centroids that
    near. The i-th cluster after those is in reach while

        |q - c| <= d + radius * reach * sqrt((m + 1) / 2i) / width^(1/4)

    The wider the vectors, the less of the way to a neighbour points towards any one centroid.
    The form and the constants are fitted to measured recall.
    """
    # When a filter shuts out the query's own kind, the results so far may be outliers of near
    # clusters, while any centroid within the radius has better ones around it.
    base = max(np.sort(of_results)[len(of_results) // 2], _INNER_SHARE * radius)
    inner = int(np.searchsorted(ordered, base, side="right"))
    steps = np.arange(1, len(ordered) - inner + 1)
    reaches = radius * _REACH / width**0.25 * np.sqrt((inner + 1) / (2 * steps))
    return inner + int(np.count_nonzero(ordered[inner:] - base <= reaches))


def _smallest(values: Floats, count: int) -> Mask:
    """Marks the `count` smallest values and all that tie with them, whatever their order.

    NaNs are never marked.
    """
    last = np.partition(values, count - 1)[count - 1] if len(values) > count else math.nan
    smallest: Mask = values <= (math.inf if math.isnan(last) else last)
    return smallest
