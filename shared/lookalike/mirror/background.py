"""A sample of a collection's vectors, which shows how far from a query its pictures usually lie."""

import numpy as np

from lookalike.arrays import Floats
from lookalike.finding.bearings import Bearings
from lookalike.finding.relevance import BACKGROUND_SIZE, background_of
from lookalike.mirror.catalog import Catalog
from lookalike.mirror.space import Space


class Background:
    """The same on every searcher, and drawn again when the collection has changed by an eighth."""

    def __init__(self) -> None:
        self._drawn_for: object = None
        self._vectors: Floats = np.zeros(0, np.float32)

    def of(self, catalog: Catalog, space: Space, bearings: Bearings) -> Floats:
        ready = catalog.ready
        coarse = max(len(ready).bit_length() - 4, 0)
        horizon = len(ready) >> coarse << coarse  # only this many of the oldest are drawn from
        last_row = ready[horizon - 1] if horizon else None  # moves if one of them is deleted
        state = (horizon, last_row, (len(ready) - len(space.index)) >> coarse)
        if state != self._drawn_for:
            count = min(horizon, BACKGROUND_SIZE)
            rows = np.array([ready[at * horizon // count] for at in range(count)], np.int64)
            self._vectors = background_of(bearings, space.vectors.present(rows)[1])
            self._drawn_for = state
        return self._vectors
