"""Any number of synthetic vectors, mixed from real ones.

Each is a blend of a real vector, two of its neighbours and one stranger, so the blends fill the
space between real subjects and form no tight clumps, which would flatter an index. Differences
between other real neighbours are then added, to restore the variety that blending averages away.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors

from lookalike.arrays import Floats

CHUNK = 10_000
NEIGHBOURS = 50
BLEND = (2.0, 1.5, 1.5, 0.7)  # Dirichlet weights: the vector, two neighbours, the stranger
DIFFERENCES = 4
VARIETY = 0.3


def synthetic_vectors(real: Floats, count: int, seed: int = 0) -> Iterator[Floats]:
    """(n, d) real vectors -> float32 chunks of at most `CHUNK` rows, `count` rows in all.

    They have unit length if the real ones do. With the same real vectors and seed, a smaller count
    gives the start of a larger one.
    """
    real = np.asarray(real, np.float32)
    is_unit = np.allclose(np.linalg.norm(real, axis=1), 1, atol=0.01)
    finder = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(real)), algorithm="brute")
    neighbours = finder.fit(real).kneighbors(real, return_distance=False)
    random = np.random.default_rng(seed)
    for start in range(0, count, CHUNK):
        chunk = _weights(neighbours, random)[: count - start] @ real
        if is_unit:
            chunk /= np.sqrt(np.vecdot(chunk, chunk))[:, None]
        yield chunk


def _weights(neighbours, random):
    """(CHUNK, n): how much of each real vector goes into each synthetic one."""

    def anyone(columns):
        return random.integers(len(neighbours), size=(CHUNK, columns))

    def near(rows):
        return neighbours[rows, random.integers(neighbours.shape[1], size=rows.shape)]

    base, others = anyone(1), anyone(DIFFERENCES)
    steps = random.normal(0, VARIETY, others.shape)
    sources = np.hstack([base, near(base), near(base), anyone(1), others, near(others)])
    weights = np.hstack([random.dirichlet(BLEND, CHUNK), steps, -steps]).astype(np.float32)
    starts = np.arange(CHUNK + 1) * sources.shape[1]
    return csr_array((weights.ravel(), sources.ravel(), starts), (CHUNK, len(neighbours)))
