"""Distances from one query to many vectors.

Each distance is computed from its own pair alone, so it has the same bits wherever the vector
stands in a batch. A matrix product gives no such promise.
"""

from typing import Literal

import numpy as np
from faiss import METRIC_L1, METRIC_L2, swig_ptr
from faiss.swigfaiss import fp16_to_fp32, pairwise_extra_distances
from numpy.typing import NDArray

from lookalike.arrays import Floats, Rows

Metric = Literal["euclidean", "cityblock"]
Halves = NDArray[np.float16]

_BLOCK_VALUES = 65_536  # widened to float32, a block stays in the processor's cache
_ROUNDING = 1e-5  # far above float32's error in a score, relative to the lengths that enter it


def widen(vectors: NDArray[np.floating]) -> Floats:
    """As contiguous float32. NumPy's own cast from float16 is several times slower."""
    if vectors.dtype != np.float16:
        return np.ascontiguousarray(vectors, np.float32)
    halves = np.ascontiguousarray(vectors).view(np.uint16)
    floats = np.empty(vectors.shape, np.float32)
    fp16_to_fp32(floats.size, swig_ptr(halves), swig_ptr(floats))
    return floats


def distances_to(query: Floats, vectors: NDArray[np.floating], metric: Metric) -> Floats:
    """(d,), (n, d) -> (n,): Euclidean (not squared) or city-block distances."""
    count, width = vectors.shape
    query = widen(query).reshape(width)
    kind = METRIC_L2 if metric == "euclidean" else METRIC_L1
    found = np.empty(count, np.float32)
    step = max(_BLOCK_VALUES // width, 1)
    for start in range(0, count, step):
        block = widen(vectors[start : start + step])
        pairwise_extra_distances(
            width, 1, swig_ptr(query), len(block), swig_ptr(block), kind, 0, swig_ptr(found[start:])
        )
    return np.sqrt(found, out=found) if metric == "euclidean" else found


def contenders(queries: Floats, vectors: Halves, k: int) -> list[Rows]:
    """(m, d), (n, d) with n > k -> for each query, the places that may be among its k nearest.

    A matrix product finds them, with room for its rounding. Vectors of NaNs are left out.
    """
    scores = np.empty((len(queries), len(vectors)), np.float32)
    step, longest = 16 * _BLOCK_VALUES // vectors.shape[1] + 1, 0.0
    for start in range(0, len(vectors), step):
        block = widen(vectors[start : start + step])
        squares = np.vecdot(block, block)
        scores[:, start : start + step] = squares - 2 * queries @ block.T
        longest = float(np.nanmax(squares, initial=longest))
    limits = np.nan_to_num(np.partition(scores, k, axis=1)[:, k], nan=np.inf)
    limits += _ROUNDING * (longest + np.vecdot(queries, queries))
    return [np.flatnonzero(row <= limit) for row, limit in zip(scores, limits, strict=True)]
