"""The clusters of a collection: how many, where their centroids lie, and who belongs to which."""

import math
import warnings

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Rows
from lookalike.limits import MAX_CLUSTERS
from lookalike.retrieval.distances import Metric, distances_to, widen

_SCORES_PER_BLOCK = 500_000
_ROUNDING = 1e-5  # far above float32's error in a score, relative to the lengths that enter it


def choose_k(count: int) -> int:
    """The square root of the count: as many clusters as each has members."""
    return min(max(round(math.sqrt(count)), 1), MAX_CLUSTERS)


def sample_size(k: int) -> int:
    """How many vectors a fit of k centroids wants. A smaller collection gives all that it has."""
    return min(max(40 * k, 10_000), 100_000)


def fit_centroids(sample: NDArray[np.floating], k: int) -> Floats:
    """Lloyd's k-means, seeded: (n, d) with n >= 1 -> (at most k, d) distinct centroids."""
    # Searchers use this module too, and scikit-learn would cost each a second and 60 MB.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    k = min(k, len(sample))
    # k-means++ finds small, distinct groups, but reads the whole sample once for each centroid.
    is_small = k * sample.size <= 1e9
    model = KMeans(
        k,
        init="k-means++" if is_small else "random",
        n_init=1,
        max_iter=50 if is_small else 10,
        random_state=0,
    )
    # The warning says that there are fewer distinct vectors than clusters.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(widen(sample))
    return widen(np.unique(model.cluster_centers_[np.unique(model.labels_)], axis=0))


class Assigner:
    """Finds the Euclidean-nearest of (k, d) centroids, the same in whatever batch a vector comes.

    One matrix product gives x.c - |c|^2 / 2 for every pair. Its rounding depends on the batch, so
    a vector whose two best scores are within rounding of each other is measured again directly.
    """

    def __init__(self, centroids: Floats) -> None:
        self._centroids = widen(centroids)
        self._mean = self._centroids.mean(axis=0)
        self._centred = self._centroids - self._mean
        self._half_squares = np.square(self._centred).sum(axis=1) / 2

    def assign(self, vectors: NDArray[np.floating]) -> Rows:
        """(n, d) -> (n,)."""
        labels = np.empty(len(vectors), np.int64)
        step = _SCORES_PER_BLOCK // max(self._centroids.shape) + 1
        for start in range(0, len(vectors), step):
            labels[start : start + step] = self._assign_block(widen(vectors[start : start + step]))
        return labels

    def _assign_block(self, vectors: Floats) -> Rows:
        centred = vectors - self._mean
        scores = centred @ self._centred.T
        scores -= self._half_squares
        labels: Rows = scores.argmax(axis=1)
        winners = np.arange(len(labels)), labels
        doubt = _ROUNDING * (np.vecdot(centred, centred) + 2 * self._half_squares[labels])
        safe_below = scores[winners] - doubt
        scores[winners] = -np.inf
        for close in np.flatnonzero(scores.max(axis=1) >= safe_below):
            labels[close] = distances_to(vectors[close], self._centroids, "euclidean").argmin()
        return labels


def assign(vectors: NDArray[np.floating], centroids: Floats, metric: Metric = "euclidean") -> Rows:
    """(n, d), (k, d) -> (n,): the nearest centroid of each vector, the first of them in a tie."""
    if metric == "euclidean":
        return Assigner(centroids).assign(vectors)
    nearest = [distances_to(vector, centroids, metric).argmin() for vector in widen(vectors)]
    return np.array(nearest, np.int64)
