"""Every image's nearest neighbours at once, in time that grows about as the number of images."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Rows
from lookalike.retrieval.distances import widen
from lookalike.retrieval.kmeans import fit_centroids

COUNT = 16

_ALL_PAIRS_UP_TO = 4_000
_CELL = 400  # images in a cell, on average
_CELLS_SEARCHED = 6
_LARGEST_CELL = 8_000  # only a heap of equal pictures makes one so large
_BLOCK = 2_000


@dataclass(frozen=True)
class Neighbours:
    """Both are (n, k), nearest first. An image with fewer than k fills up with itself at inf."""

    places: Rows
    distances: Floats

    @property
    def reach(self) -> Floats:
        """(n,): how far the farthest of its neighbours is."""
        finite = np.where(np.isfinite(self.distances), self.distances, 0)
        return np.asarray(finite.max(axis=1), np.float32)


def find_neighbours(
    vectors: NDArray[np.floating],
    among: Rows | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Neighbours:
    """(n, d) -> each one's `COUNT` nearest of the places `among`, itself aside.

    A large set is cut into cells by k-means, and an image looks in the few cells nearest to it.
    """
    everyone = np.arange(len(vectors))
    among = everyone if among is None else among
    places = np.repeat(everyone[:, None], COUNT, axis=1)
    squares = np.full(places.shape, np.inf, np.float32)
    cells = [(among, everyone)] if len(among) <= _ALL_PAIRS_UP_TO else _cells(vectors, among)
    for number, (members, visitors) in enumerate(cells):
        progress(number / len(cells))
        held = widen(vectors[members])
        for start in range(0, len(visitors) if len(members) else 0, _BLOCK):
            asking = visitors[start : start + _BLOCK]
            found = _squared_distances(widen(vectors[asking]), held)
            found[asking[:, None] == members] = np.inf
            nearest = _least(found, COUNT)
            both = np.hstack([squares[asking], np.take_along_axis(found, nearest, 1)])
            kept = np.argsort(both, axis=1, kind="stable")[:, :COUNT]
            squares[asking] = np.take_along_axis(both, kept, 1)
            places[asking] = np.take_along_axis(
                np.hstack([places[asking], members[nearest]]), kept, 1
            )
    return Neighbours(places, np.sqrt(np.maximum(squares, 0)))


def _cells(vectors: NDArray[np.floating], among: Rows) -> list[tuple[Rows, Rows]]:
    """For each cell, its members, and the images that look in it."""
    count = len(among) // _CELL
    sample = np.random.default_rng(0).choice(among, min(30 * count, len(among)), replace=False)
    centroids = fit_centroids(vectors[sample], count)
    searched, home = [], []
    for start in range(0, len(vectors), _BLOCK):
        squares = _squared_distances(widen(vectors[start : start + _BLOCK]), centroids)
        searched.append(_least(squares, _CELLS_SEARCHED))
        home.append(squares.argmin(axis=1))
    looks_in = np.vstack(searched)
    members = _by_cell(np.concatenate(home)[among], len(centroids))
    visitors = _by_cell(looks_in.ravel(), len(centroids))
    return [
        (among[own[:_LARGEST_CELL]], asking // looks_in.shape[1])
        for own, asking in zip(members, visitors, strict=True)
    ]


def _by_cell(cells: Rows, count: int) -> list[Rows]:
    ends = np.bincount(cells, minlength=count).cumsum()
    return np.split(np.argsort(cells, kind="stable"), ends[:-1])


def _least(values: Floats, count: int) -> Rows:
    count = min(count, values.shape[1])
    return np.argpartition(values, count - 1, axis=1)[:, :count]


def _squared_distances(some: Floats, others: Floats) -> Floats:
    squares: Floats = some @ (-2 * others.T)
    squares += np.vecdot(some, some)[:, None]
    squares += np.vecdot(others, others)
    return squares
