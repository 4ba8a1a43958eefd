"""One descriptor's index over a collection."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Mask, Rows
from lookalike.descriptors.base import mean_text
from lookalike.mirror.catalog import Catalog
from lookalike.retrieval.index import VectorIndex
from lookalike.storage.vectors import Refit, Vectors


@dataclass(frozen=True)
class Space:
    vectors: Vectors
    index: VectorIndex
    version: int  # of the refit whose centroids it uses

    @classmethod
    def load(cls, vectors: Vectors) -> Space:
        """Read it all from Redis. What changes meanwhile is mended by `follow_all`."""
        version, clustering = Refit.last(vectors.collection).version, vectors.clustering()
        centroids = clustering.centroids if clustering else None
        words = mean_text(vectors.spec)
        index = VectorIndex(vectors.spec.width, centroids, vectors.fetch, words)
        for rows, chunk in vectors.scan():
            index.add(rows, chunk)
        index.gather()
        return cls(vectors, index, max(version, clustering.version if clustering else 0))

    def holds(self, rows: Rows) -> Mask:
        held, known = np.zeros(len(rows), np.bool_), rows < len(self.index.held)
        held[known] = self.index.held[rows[known]]
        return held

    def follow(self, catalog: Catalog, rows: Rows) -> None:
        """Bring these rows in line with the catalog."""
        ready = np.fromiter((row in catalog.ready for row in rows.tolist()), np.bool_, len(rows))
        held = self.holds(rows)
        if (held & ~ready).any():
            self.index.remove(rows[held & ~ready])
        lacking = rows[ready & ~held]
        for start in range(0, len(lacking), 10_000):
            self.index.add(*self.vectors.present(lacking[start : start + 10_000]))

    def follow_all(self, catalog: Catalog) -> None:
        ready = np.flatnonzero(catalog.mask(catalog.ready))
        self.follow(
            catalog, np.setxor1d(ready, np.flatnonzero(self.index.held), assume_unique=True)
        )
