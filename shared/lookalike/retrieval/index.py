"""Nearest-neighbour search over one descriptor of one collection."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from lookalike.arrays import Floats, Mask, Rows
from lookalike.retrieval.kmeans import Metric, assign

Strategy = Literal["auto", "exact", "nearest-cluster"]
Fetch = Callable[[Rows], NDArray[np.float16]]


class VectorIndex:
    """Holds vectors by row. `fetch` gives the stored vectors of rows, NaNs for a deleted one."""

    def __init__(self, width: int, centroids: Floats | None, fetch: Fetch) -> None:
        self.width = width
        self.centroids = centroids
        self._vectors = np.zeros((0, width), np.float32)
        self.held: Mask = np.zeros(0, np.bool_)
        self.clusters: NDArray[np.int16] = np.zeros(0, np.int16)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.held))

    def add(self, rows: Rows, vectors: NDArray[np.floating]) -> None:
        if not len(rows):
            return
        if rows.max() >= len(self.held):
            extra = int(rows.max()) + 1
            self._vectors = np.pad(self._vectors, ((0, extra), (0, 0)))
            self.held = np.pad(self.held, (0, extra))
            self.clusters = np.pad(self.clusters, (0, extra), constant_values=-1)
        self._vectors[rows] = vectors.astype(np.float16)
        self.held[rows] = True
        if self.centroids is not None:
            self.clusters[rows] = assign(self._vectors[rows], self.centroids)

    def remove(self, rows: Rows) -> None:
        rows = rows[rows < len(self.held)]
        self.held[rows] = False
        self.clusters[rows] = -1

    def vectors(self, rows: Rows) -> Floats:
        return self._vectors[rows]

    def search(
        self,
        query: Floats,
        k: int,
        *,
        metric: Metric = "euclidean",
        strategy: Strategy = "auto",
        allowed: Mask | None = None,
    ) -> tuple[Rows, Floats]:
        """-> (rows, distances), nearest first and ties by row."""
        rows = np.flatnonzero(self.held)
        if allowed is not None:
            rows = rows[rows < len(allowed)]
            rows = rows[allowed[rows]]
        if strategy == "nearest-cluster" and self.centroids is not None and len(rows):
            matching = np.unique(self.clusters[rows])
            nearest = matching[assign(query[None], self.centroids[matching], metric)[0]]
            rows = rows[self.clusters[rows] == nearest]
        distances = cdist(query[None], self._vectors[rows], metric)[0].astype(np.float32)
        order = np.argsort(distances, kind="stable")[:k]
        return rows[order], distances[order]
