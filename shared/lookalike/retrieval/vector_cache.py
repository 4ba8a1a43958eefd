"""The whole vectors that an index keeps in memory, in front of the store that has them all."""

from collections.abc import Callable

import numpy as np

from lookalike.arrays import Floats, Rows
from lookalike.retrieval.distances import Halves, Metric, distances_to
from lookalike.retrieval.growing import grown_in_place, with_room
from lookalike.turns import give_way

Fetch = Callable[[Rows], Halves]

_VALUES_PER_READ = 800_000


class VectorCache:
    """At most `capacity` float16 vectors, packed without gaps. What it holds changes no answer."""

    def __init__(self, width: int, capacity: int, fetch: Fetch) -> None:
        self._capacity = capacity
        self._fetch = fetch
        self._count = 0
        self._vectors = np.zeros((0, width), np.float16)
        self._row_at = np.zeros(0, np.int32)
        self._place_of = np.full(1, -1, np.int32)  # always ends in -1, for rows beyond it
        # An annotated query searches twice with one vector: for results, then for examples.
        self._scanned_for: tuple[bytes, Metric] | None = None
        self._scan: Floats = np.zeros(0, np.float32)

    def add(self, rows: Rows, vectors: Halves) -> None:
        """Keep as many of these distinct rows as fit."""
        new = np.flatnonzero(self._places(rows) < 0)[: self._capacity - self._count]
        if not len(new):
            return
        rows, self._scanned_for = rows[new], None
        start, self._count = self._count, self._count + len(new)
        self._vectors = grown_in_place(self._vectors, self._count)
        self._row_at = with_room(self._row_at, self._count)
        self._place_of = with_room(self._place_of, int(rows.max()) + 2, -1)
        self._vectors[start : self._count] = vectors.take(new, axis=0)
        self._row_at[start : self._count] = rows
        self._place_of[rows] = np.arange(start, self._count)

    def remove(self, rows: Rows) -> None:
        """Forget these distinct rows. The last vectors move into the gaps."""
        self._scanned_for = None
        places = self._places(rows)
        places = places[places >= 0]
        self._place_of[self._row_at[places]] = -1
        end, self._count = self._count, self._count - len(places)
        gaps = places[places < self._count]
        last = np.setdiff1d(np.arange(self._count, end), places)
        self._vectors[gaps] = self._vectors[last]
        self._row_at[gaps] = self._row_at[last]
        self._place_of[self._row_at[gaps]] = gaps

    def make_room(self) -> None:
        """Start afresh when nearly full, so that what the next search fetches can stay."""
        if self._count > self._capacity * 7 // 8:
            self._place_of[self._row_at[: self._count]] = -1
            self._count = 0

    def read(self, rows: Rows, *, keep: bool = False) -> Halves:
        """-> (n, width), fetching what is not here. To `keep` that, the rows must be distinct."""
        places = self._places(rows)
        missing = places < 0
        if not missing.any():
            return self._vectors.take(places, axis=0)
        fetched = self._fetch(rows[missing])
        if keep:
            stored = ~np.isnan(fetched[:, 0])
            self.add(rows[missing][stored], fetched[stored])
        if missing.all():
            return fetched
        vectors = self._vectors.take(places, axis=0)
        vectors[missing] = fetched
        return vectors

    def distances(self, query: Floats, rows: Rows, metric: Metric) -> Floats:
        """From the query to each of these distinct rows; NaN for one that the store has lost.

        A long read gives way to other questions, so rows may come and go meanwhile.
        """
        asked = (query.tobytes(), metric)
        # Reading straight through is quicker than picking out most of the vectors.
        worth_a_scan = asked == self._scanned_for or 2 * len(rows) > self._count
        if worth_a_scan and ((places := self._places(rows)) >= 0).all():
            if asked != self._scanned_for:
                self._scan = distances_to(query, self._vectors[: self._count], metric)
                self._scanned_for = asked
            return self._scan.take(places)
        found = np.empty(len(rows), np.float32)
        step = min(_VALUES_PER_READ // len(query) + 1, 10_000)
        for start in range(0, len(rows), step):
            if start:
                give_way()
            vectors = self.read(rows[start : start + step], keep=True)
            found[start : start + step] = distances_to(query, vectors, metric)
        return found

    def _places(self, rows: Rows) -> Rows:
        return self._place_of.take(rows, mode="clip").astype(np.int64)
