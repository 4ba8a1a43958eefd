"""The clusters of a collection: how many, where their centroids lie, and who belongs to which."""

import math
import warnings
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from lookalike.arrays import Floats, Rows
from lookalike.limits import MAX_CLUSTERS

Metric = Literal["euclidean", "cityblock"]


def choose_k(count: int) -> int:
    """The square root of the collection's size."""
    return min(max(round(math.sqrt(count)), 1), MAX_CLUSTERS)


def sample_size(k: int) -> int:
    """How many vectors a fit of k centroids wants."""
    return max(40 * k, 10_000)


def fit_centroids(sample: NDArray[np.floating], k: int) -> Floats:
    """(n, d) with n >= 1 -> (at most k, d) distinct centroids."""
    model = KMeans(min(k, len(sample)), init="random", n_init=1, max_iter=10, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(sample.astype(np.float32))
    return np.unique(model.cluster_centers_[np.unique(model.labels_)], axis=0).astype(np.float32)


def assign(vectors: NDArray[np.floating], centroids: Floats, metric: Metric = "euclidean") -> Rows:
    """(n, d), (k, d) -> (n,): the nearest centroid of each vector."""
    labels: Rows = cdist(vectors, centroids, metric).argmin(axis=1)
    return labels
