"""One bit for each dimension of a vector, from which its distance to a query can be estimated.

The estimator is RaBitQ's (Gao and Long, 2024). For a vector x = c + r in the cluster of centroid
c, a sketch keeps s = sign(R r) for a rotation R, and scale = |r|^2 / |R r|_1. Then <u, r> is about
scale <R u, s>, with an error in proportion to |u|. For any fixed origin o,

    |q - x|^2 = |q - c|^2 + bias - 2 <q - o, r>      where bias = |r|^2 + 2 <c - o, r>

so one rotated query q - o serves every cluster. It is cut into bit planes, which turns the inner
product into Hamming distances. There are two origins, each with a bias of its own:

- For pictures, the mean of the centroids. The bias holds the *estimate* of <c - o, r>, whose error
  cancels that of the query but for the short part q - c.
- For words, which lie far from every centroid but close to each other, the point where they
  gather. The bias is exact, which leaves the error of the short part q - o.
"""

import math

import numpy as np
from faiss import swig_ptr
from faiss.swigfaiss import hammings
from numpy.typing import NDArray
from scipy.fft import dct

from lookalike.arrays import Floats, Rows
from lookalike.retrieval.cluster_pages import PAGE
from lookalike.retrieval.distances import Halves, widen
from lookalike.retrieval.growing import grow_in_place

# Where SigLIP 2 puts words: five coordinates hold nearly all of their mean. Only speed depends on
# this point. Any other would give the same recall, from more vectors fetched.
_WORDS_WIDTH = 768
_WORDS_ORIGIN = {4: 0.34, 100: 0.24, 434: -0.29, 626: 0.31, 653: -0.65}

_LEAST_BITS = 384
_BLOCK = 64  # vectors encoded at a time, to stay in the processor's cache
_SIGN_LOSS = 1 - 2 / math.pi  # the share of a Gaussian's variance that its sign does not explain
_QUERY_SPAN = 2.7  # standard deviations that the query's levels cover on each side of zero


class QuerySketch:
    """A rotated query, (bits,), rounded to 2^planes levels."""

    def __init__(self, rotated: Floats, planes: int, is_words: bool) -> None:
        self.is_words = is_words
        self._square = float(np.square(rotated).sum())
        half = 2 ** (planes - 1)
        step = _QUERY_SPAN * math.sqrt(self._square / len(rotated)) / half or 1.0
        levels = np.clip(np.floor(rotated / step), -half, half - 1)
        rounded = levels + 0.5
        self._gain = self._square / (
            float((rounded * rotated).sum()) or 1.0
        )  # undoes the shrinkage
        self._rounding = float(np.square(self._gain * rounded - rotated).sum())
        powers = 2 ** np.arange(planes, dtype=np.uint8)
        self._planes = np.packbits((levels + half).astype(np.uint8) & powers[:, None], axis=1)

    def products(self, codes: NDArray[np.uint8]) -> Floats:
        """(n, bits / 8) -> (n,): twice the inner product of the query with each row of signs."""
        planes, size = self._planes.shape
        differing = np.empty((planes, len(codes)), np.int32)
        hammings(
            swig_ptr(self._planes), swig_ptr(codes), planes, len(codes), size, swig_ptr(differing)
        )
        balance = 4 * size * (2**planes - 1) - differing[0]
        for plane in range(1, planes):
            balance -= differing[plane] << plane
        products: Floats = balance.astype(np.float32)
        products *= 2 * self._gain
        return products

    def error(self, radius: float) -> float:
        """An estimate's standard error, for a vector of scale 1 within `radius` of the query."""
        # The signs err only across r, and that part of q - c is no longer than q - x.
        estimated = self._square if self.is_words else radius**2
        return 2 * math.sqrt(_SIGN_LOSS * estimated + self._rounding)


class Sketches:
    """The sketch of each slot of a `ClusterPages`. A sketch depends on no other vector."""

    def __init__(self, centroids: Floats) -> None:
        width = centroids.shape[1]
        # A narrow vector is repeated, with other signs each time, to give it more bits.
        repeats = math.ceil(_LEAST_BITS / width)
        self._bits = 64 * math.ceil(repeats * width / 64)
        coins = np.random.default_rng(0).random((repeats, width)) < 0.5
        self._flips = (np.where(coins, 1, -1) / math.sqrt(repeats)).astype(np.float32)
        self._centroids = centroids
        self._mean = centroids.mean(axis=0)
        self._rotated_centroids = self._rotate(centroids - self._mean)
        self._words: Floats | None = None
        if width == _WORDS_WIDTH:
            self._words = np.zeros(width, np.float32)
            self._words[list(_WORDS_ORIGIN)] = list(_WORDS_ORIGIN.values())
        self._codes = np.zeros((0, self._bits // 8), np.uint8)
        self._scales = np.zeros(0, np.float32)
        self._biases = np.zeros(0, np.float32)
        self._word_biases = np.zeros(0, np.float32)

    def put(self, slots: Rows, vectors: Halves, clusters: Rows) -> None:
        length = (int(slots.max()) // PAGE + 1) * PAGE
        for array in (self._codes, self._scales, self._biases):
            grow_in_place(array, length)
        if self._words is not None:
            grow_in_place(self._word_biases, length)
        for start in range(0, len(slots), _BLOCK):
            block = slice(start, start + _BLOCK)
            self._put_block(slots[block], widen(vectors[block]), clusters[block])

    def prepare(self, query: Floats) -> tuple[QuerySketch, QuerySketch]:
        """A rough form of the query, which is quick to compare, and a fine one."""
        offset, is_words = query - self._mean, False
        if (
            self._words is not None
            and np.square(query - self._words).sum() < np.square(offset).sum()
        ):
            offset, is_words = query - self._words, True
        rotated = self._rotate(offset[None])[0]
        return QuerySketch(rotated, 1, is_words), QuerySketch(rotated, 4, is_words)

    def estimate(self, query: QuerySketch, units: Rows, size: int = 1) -> tuple[Floats, Floats]:
        """For slots, or for whole pages if `size` is `PAGE`: |q - x|^2 - |q - c|^2, and the scale.

        Both are (len(units), size).
        """
        whole = len(self._scales) // size * size
        biases = self._word_biases if query.is_words else self._biases
        codes = self._codes[:whole].reshape(-1, size, self._bits // 8).take(units, axis=0)
        scales, estimates = (
            array[:whole].reshape(-1, size).take(units, axis=0) for array in (self._scales, biases)
        )
        estimates -= scales * query.products(codes.reshape(-1, self._bits // 8)).reshape(-1, size)
        return estimates, scales

    def _put_block(self, slots: Rows, vectors: Floats, clusters: Rows) -> None:
        centroids = self._centroids[clusters]
        residuals = vectors - centroids
        rotated = self._rotate(residuals)
        positive = rotated > 0
        signs = positive.astype(np.float32) * 2 - 1
        squares = _dots(residuals, residuals)
        scales = squares / np.maximum(_dots(rotated, signs), 1e-30)
        self._codes[slots] = np.packbits(positive, axis=1)
        self._scales[slots] = scales
        self._biases[slots] = squares + 2 * scales * _dots(self._rotated_centroids[clusters], signs)
        if self._words is not None:
            self._word_biases[slots] = squares + 2 * _dots(centroids - self._words, residuals)

    def _rotate(self, vectors: Floats) -> Floats:
        """Random signs, then a cosine transform: as even as a random rotation, and far cheaper."""
        flipped = (vectors[:, None] * self._flips).reshape(len(vectors), -1)
        rotated: Floats = dct(flipped, n=self._bits, norm="ortho", overwrite_x=True)
        return rotated


def _dots(left: Floats, right: Floats) -> Floats:
    """Row by row. Unlike BLAS, einsum rounds the same way wherever a row lies in memory."""
    dots: Floats = np.einsum("ij,ij->i", left, right)
    return dots
