"""The nearest neighbours of many images at once."""

from collections.abc import Callable, Iterator
from functools import cached_property

import faiss
import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Floats, Rows
from lookalike.mirror.space import Space
from lookalike.retrieval.distances import widen
from lookalike.storage.vectors import Vectors

Nearest = Callable[[int, int], list[tuple[int, float]]]  # (a row, how many) -> (row, distance)

_PRODUCTS = 150_000**2  # pairs; beyond this, building the index and probing it is the quicker
_CHUNK = 10_000


class Neighbours:
    """Of `count` images with vectors in `own`, among the rows `allowed` in `among`."""

    def __init__(self, own: Vectors, count: int, among: Vectors, allowed: BitMap) -> None:
        self._own, self._among = own, among
        self._allowed = np.array(allowed.to_array(), np.int64)
        self._is_indexed = count * len(allowed) > _PRODUCTS

    def of(self, rows: Rows, most: int) -> Nearest:
        rows, halves = self._own.present(rows)
        places, queries = dict(zip(rows.tolist(), range(len(rows)), strict=True)), widen(halves)
        search = self._probing(queries) if self._is_indexed else self._scanning(queries, most)

        def nearest(row: int, count: int) -> list[tuple[int, float]]:
            if row not in places:
                return []
            found, distances = search(places[row], count)
            return list(zip(found.tolist(), distances.tolist(), strict=True))

        return nearest

    def _scanning(self, queries: Floats, most: int) -> Callable[[int, int], tuple[Rows, Floats]]:
        """One pass over the stored vectors serves all the queries, and needs no index."""
        best = faiss.ResultHeap(len(queries), most)
        for rows, vectors in self._chunks() if len(queries) else ():
            squares, places = faiss.knn(queries, vectors, min(most, len(rows)))
            best.add_result(squares, rows[places])
        best.finalize()

        def search(place: int, count: int) -> tuple[Rows, Floats]:
            count = min(count, int(np.count_nonzero(best.I[place] >= 0)))
            return best.I[place, :count], np.sqrt(best.D[place, :count].clip(min=0))

        return search

    def _probing(self, queries: Floats) -> Callable[[int, int], tuple[Rows, Floats]]:
        return lambda place, count: self._space.index.search(queries[place], count)

    def _chunks(self) -> Iterator[tuple[Rows, Floats]]:
        for start in range(0, len(self._allowed), _CHUNK):
            rows, halves = self._among.present(self._allowed[start : start + _CHUNK])
            if len(rows):
                yield rows, widen(halves)

    @cached_property
    def _space(self) -> Space:
        space = Space.load(self._among)
        space.index.remove(np.setdiff1d(np.flatnonzero(space.index.held), self._allowed))
        return space
