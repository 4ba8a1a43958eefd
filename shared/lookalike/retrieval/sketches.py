"""One bit for each dimension of a vector, from which its distance to a query can be estimated.

The estimator is RaBitQ's (Gao and Long, 2024). For a vector x = c + r in the cluster of centroid
c, a sketch keeps s = sign(R r) for a rotation R, and scale = |r|^2 / |R r|_1. Then <u, r> is about
scale <R u, s>, with an error in proportion to |u|. For any fixed origin o,

    |q - x|^2 = |q - c|^2 + bias - 2 <q - o, r>      where bias = |r|^2 + 2 <c - o, r>

so one rotated query q - o serves every cluster. It is cut into bit planes, which turns the inner
product into Hamming distances. There are two origins, each with a bias of its own:

- For pictures, the mean of the centroids. The bias holds the *estimate* of <c - o, r>, whose error
  cancels that of the query but for the short part q - c.
- For words, which lie far from every centroid but along one line, the nearest point on that
  line. The bias is exact, which leaves the error of the short part q - o.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from faiss import swig_ptr
from faiss.swigfaiss import hammings
from numpy.typing import NDArray
from scipy.fft import dct

from lookalike.arrays import Floats, Rows
from lookalike.retrieval.cluster_pages import PAGE
from lookalike.retrieval.distances import Halves, widen
from lookalike.retrieval.growing import grown_in_place

_LEAST_BITS = 384
_BLOCK = 64  # vectors encoded at a time, to stay in the processor's cache
_PAGES_AT_A_TIME = 1_024  # so that what passes the screen is still in the cache afterwards
_SLIGHT = 0.1  # words that lean less along their line are quicker to take from the origin 0
_SIGN_LOSS = 1 - 2 / math.pi  # the share of a Gaussian's variance that its sign does not explain
_QUERY_SPAN = 2.7  # standard deviations that the query's levels cover on each side of zero
_POWERS = np.array([[1], [2], [4], [8]], np.uint8)
_WEIGHTS = _POWERS.ravel().astype(np.float32)


class QuerySketch:
    """A rotated query, (bits,), in two forms: its signs, which are quick to compare, and 16 levels.

    `leaning` is None for a picture. For words, their origin is that multiple of the line's vector.
    """

    def __init__(self, rotated: Floats, leaning: float | None) -> None:
        self.leaning = leaning
        self._square = float(rotated @ rotated) or 1e-30
        step = _QUERY_SPAN * math.sqrt(self._square / len(rotated)) / 8
        levels = (rotated / step + 8).clip(0, 15).astype(np.uint8)
        self.planes = np.packbits(levels & _POWERS, axis=1)  # the last holds the signs
        rounded = levels - np.float32(7.5)
        # A gain undoes the shrinkage that rounding brings.
        self.gain = self._square / (float(rounded @ rotated) or 1.0)
        self.rough_gain = 2 * self._square / (float(np.abs(rotated).sum()) or 1.0)
        self._rounding = max(self.gain**2 * float(rounded @ rounded) - self._square, 0)
        self._rough_rounding = max(self.rough_gain**2 * len(rotated) / 4 - self._square, 0)

    def error(self, radius: float, *, rough: bool = False) -> float:
        """An estimate's standard error, for a vector of scale 1 within `radius` of the query."""
        # The signs err only across r, and that part of q - c is no longer than q - x.
        estimated = radius**2 if self.leaning is None else self._square
        rounding = self._rough_rounding if rough else self._rounding
        return 2 * math.sqrt(_SIGN_LOSS * estimated + rounding)


class Sketches:
    """The sketch of each slot of a `ClusterPages`. A sketch depends on no other vector.

    `words` is the mean text vector, if the descriptor has a text side. Only speed depends on it.
    """

    def __init__(self, centroids: Floats, words: Floats | None) -> None:
        width = centroids.shape[1]
        # A narrow vector is repeated, with other signs each time, to give it more bits.
        repeats = math.ceil(_LEAST_BITS / width)
        self._bits = 64 * math.ceil(repeats * width / 64)
        coins = np.random.default_rng(0).random((repeats, width)) < 0.5
        self._flips = (np.where(coins, 1, -1) / math.sqrt(repeats)).astype(np.float32)
        self._centroids = centroids
        self._mean = centroids.mean(axis=0)
        self._rotated_centroids = self._rotate(centroids - self._mean)
        self._words = None if words is None else words / (np.linalg.norm(words) or 1)
        self.arrays: dict[str, NDArray[Any]] = {
            "codes": np.zeros((0, self._bits // 8), np.uint8),
            "scales": np.zeros(0, np.float32),
            "biases": np.zeros(0, np.float32),
        }
        if words is not None:  # the bias at the origin 0, and its change along the line
            self.arrays |= {name: np.zeros(0, np.float32) for name in ("word_biases", "slopes")}

    def put(self, slots: Rows, vectors: Halves, clusters: Rows) -> None:
        for name, array in self.arrays.items():
            self.arrays[name] = grown_in_place(array, (int(slots.max()) // PAGE + 1) * PAGE)
        for start in range(0, len(slots), _BLOCK):
            block = slice(start, start + _BLOCK)
            self._put_block(slots[block], widen(vectors[block]), clusters[block])

    def reorder(self, pages: Rows) -> None:
        """Keep these pages, in this order."""
        for name, array in self.arrays.items():
            self.arrays[name] = (
                _by_page(array, pages).reshape(-1, *array.shape[1:]).copy()
            )  # resizable

    def prepare(self, query: Floats) -> QuerySketch:
        offset, leaning = query - self._mean, None
        if self._words is not None:
            along = float(query @ self._words)
            along *= abs(along) > _SLIGHT
            if query @ query - along**2 < offset @ offset:
                offset, leaning = query - along * self._words, along
        return QuerySketch(self._rotate(offset[None])[0], leaning)

    def estimate(self, query: QuerySketch, slots: Rows) -> tuple[Floats, Floats]:
        """For each slot, |q - x|^2 - |q - c|^2, and the scale of that estimate's error."""
        codes, size = self.arrays["codes"].take(slots, axis=0), self._bits // 8
        differing = np.empty((len(query.planes), len(slots)), np.int32)
        hammings(swig_ptr(query.planes), swig_ptr(codes), 4, len(slots), size, swig_ptr(differing))
        scales = self.arrays["scales"].take(slots)
        estimates = _WEIGHTS @ differing.astype(np.float32)  # whole numbers, so no rounding
        estimates -= 15 * self._bits / 2
        estimates *= 2 * query.gain * scales
        estimates += self._biases(query, lambda array: array.take(slots))
        return estimates, scales

    def screen(
        self, query: QuerySketch, pages: Rows, limits: Floats, margin: float
    ) -> Iterator[Rows]:
        """The slots whose rough estimate, less `margin` times its scale, is in its page's limit.

        Runs of consecutive pages are read where they lie: a copy would take longer than the scan.
        """
        signs, size = swig_ptr(query.planes[-1]), self._bits // 8
        for start in range(0, len(pages), _PAGES_AT_A_TIME):
            block = pages[start : start + _PAGES_AT_A_TIME]
            codes = self.arrays["codes"].reshape(-1)
            differing = np.empty((len(block), PAGE), np.int32)
            firsts = np.flatnonzero(block[1:] - block[:-1] != 1) + 1
            bounds = [0, *firsts.tolist(), len(block)]
            for first, end in pairwise(bounds):
                run, found = swig_ptr(codes[block[first] * PAGE * size :]), differing[first:]
                hammings(signs, run, 1, (end - first) * PAGE, size, swig_ptr(found))
            estimates = differing.astype(np.float32)
            estimates *= 2 * query.rough_gain
            estimates -= query.rough_gain * self._bits + margin
            estimates *= _by_page(self.arrays["scales"], block)
            estimates += self._biases(query, partial(_by_page, pages=block))
            close = np.flatnonzero(estimates <= limits[start : start + len(block), None])
            yield block.take(close // PAGE) * PAGE + close % PAGE

    def _biases(self, query: QuerySketch, pick: Callable[[Floats], Floats]) -> Floats:
        if query.leaning is None:
            return pick(self.arrays["biases"])
        biases = pick(self.arrays["word_biases"])
        if query.leaning:
            biases += query.leaning * pick(self.arrays["slopes"])
        return biases

    def _put_block(self, slots: Rows, vectors: Floats, clusters: Rows) -> None:
        centroids = self._centroids[clusters]
        residuals = vectors - centroids
        rotated = self._rotate(residuals)
        positive = rotated > 0
        signs = positive.astype(np.float32) * 2 - 1
        squares = _dots(residuals, residuals)
        scales = squares / np.maximum(_dots(rotated, signs), 1e-30)
        biases = squares + 2 * scales * _dots(self._rotated_centroids[clusters], signs)
        self.arrays["codes"][slots] = np.packbits(positive, axis=1)
        self.arrays["scales"][slots] = scales
        self.arrays["biases"][slots] = biases
        if self._words is not None:
            self.arrays["word_biases"][slots] = squares + 2 * _dots(centroids, residuals)
            self.arrays["slopes"][slots] = -2 * np.einsum("ij,j->i", residuals, self._words)

    def _rotate(self, vectors: Floats) -> Floats:
        """Random signs, then a cosine transform: as even as a random rotation, and far cheaper."""
        flipped = (vectors[:, None] * self._flips).reshape(len(vectors), -1)
        rotated: Floats = dct(flipped, n=self._bits, norm="ortho", overwrite_x=True)
        return rotated


def _by_page(array: NDArray[Any], pages: Rows) -> NDArray[Any]:
    """A copy of these pages of an array by slot -> (len(pages), PAGE, ...)."""
    whole = array[: len(array) // PAGE * PAGE]
    taken: np.ndarray = whole.reshape(-1, PAGE, *array.shape[1:]).take(pages, axis=0)
    return taken


def _dots(left: Floats, right: Floats) -> Floats:
    """Row by row. Unlike BLAS, einsum rounds the same way wherever a row lies in memory."""
    dots: Floats = np.einsum("ij,ij->i", left, right)
    return dots
