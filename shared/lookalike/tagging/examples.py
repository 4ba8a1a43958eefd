"""What the learned annotator needs to know of a collection, and of a picture that it is asked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Floats, Mask, Rows
from lookalike.tagging.context import ContextFinder
from lookalike.tagging.hierarchy import implied

BACKGROUND_SIZE = 1_024


@dataclass(frozen=True)
class Asked:
    """A picture to annotate."""

    vector: Floats  # (d,)
    row: int | None = None  # if it is in the collection. It is never its own example.
    leave_out: Collection[int] = ()  # further rows that are not to serve as examples
    held: Collection[str] = ()  # tags that it has: neither they nor their ancestors are offered
    rejected: Collection[str] = ()  # neither these nor what lies below them are offered


class Examples(Protocol):
    """The images on which a person has given or rejected at least one tag, known by their rows."""

    @property
    def counts(self) -> Mapping[str, int]:
        """For each tag of the vocabulary, ancestors included, how many examples teach it."""
        ...

    @property
    def total(self) -> int:
        """How many examples teach a tag."""
        ...

    @property
    def background(self) -> Floats:
        """(m, d): a fixed random sample of the collection, tagged or not; m <= BACKGROUND_SIZE."""
        ...

    @property
    def usual_distance(self) -> float | None:
        """Between unrelated pictures, where the descriptor's is known."""
        ...

    @property
    def context(self) -> frozenset[str]:
        """The tags that do not describe a picture. See `context.py`."""
        ...

    def without_context(self) -> Examples:
        """The examples as they would be if no image had a context tag."""
        ...

    def nearest(self, vectors: Floats, count: int) -> Rows:
        """(b, d) -> (b, k <= count): the nearest by Euclidean distance, in any order; or -1."""
        ...

    def company(self, row: int) -> BitMap:
        """The examples of the same outing or folder as an image of the collection."""
        ...

    def vectors(self, rows: Rows) -> Floats:
        """-> (n, d), with NaNs for an image that has just gone."""
        ...

    def taught(self, row: int) -> Collection[str]: ...

    def rejected(self, row: int) -> Collection[str]: ...


class ExamplesInMemory:
    """`Examples` for a whole collection held as arrays. Rows with no tags are background only.

    Images that have the same value in `outings` keep each other company.
    """

    def __init__(
        self,
        vectors: Floats,
        taught: Sequence[Collection[str]],
        rejected: Sequence[Collection[str]] | None = None,
        declared: Collection[str] = (),
        *,
        outings: Sequence[Hashable] | None = None,
        usual_distance: float | None = None,
        context: frozenset[str] | None = None,
    ) -> None:
        self._vectors, self._taught, self._outings = vectors, taught, outings
        self._rejected = rejected or [()] * len(taught)
        rows = [row for row, tags in enumerate(taught) if tags or self._rejected[row]]
        self._scan = Scan(np.array(rows, np.int64), vectors[rows])
        members: defaultdict[str, BitMap] = defaultdict(BitMap)
        self._company: defaultdict[Hashable, BitMap] = defaultdict(BitMap)
        for row in rows:
            for tag in taught[row]:
                members[tag].add(row)
            if outings is not None:
                self._company[outings[row]].add(row)
        counts = Counter(tag for row in rows for tag in implied(taught[row]))
        self.counts = dict.fromkeys(implied(declared), 0) | counts
        self.total, self.usual_distance = sum(map(bool, taught)), usual_distance
        sample = np.random.default_rng(0).permutation(len(vectors))[:BACKGROUND_SIZE]
        self.background = vectors[sample]
        if context is None:
            context = ContextFinder(vectors.__getitem__).find(members, BitMap(range(len(vectors))))
        self.context = context
        self._plain: ExamplesInMemory | None = None
        if context:
            self._plain = ExamplesInMemory(
                vectors,
                [[tag for tag in tags if tag not in context] for tags in taught],
                rejected,
                [tag for tag in declared if tag not in context],
                outings=outings,
                usual_distance=usual_distance,
                context=frozenset(),
            )

    def without_context(self) -> ExamplesInMemory:
        return self._plain or self

    def nearest(self, vectors: Floats, count: int) -> Rows:
        return self._scan.nearest(vectors, count)

    def company(self, row: int) -> BitMap:
        return BitMap() if self._outings is None else self._company[self._outings[row]]

    def vectors(self, rows: Rows) -> Floats:
        return self._vectors[rows]

    def taught(self, row: int) -> Collection[str]:
        return self._taught[row]

    def rejected(self, row: int) -> Collection[str]:
        return self._rejected[row]


class Scan:
    """Finds the nearest of some rows, given in rising order, by comparing all of them."""

    def __init__(self, rows: Rows, vectors: Floats) -> None:
        self.rows, self._vectors = rows, vectors
        self._half_norms = np.vecdot(vectors, vectors) / 2

    def vectors_of(self, rows: Rows) -> Floats:
        return self._vectors[self.rows.searchsorted(rows)]

    def nearest(self, vectors: Floats, count: int, allowed: Mask | None = None) -> Rows:
        """`allowed` is by row."""
        usable = np.arange(len(self.rows))
        if allowed is not None:
            usable = usable[: self.rows.searchsorted(len(allowed))]
            usable = usable[allowed[self.rows[usable]]]
        if len(usable) <= count:
            return np.tile(self.rows[usable], (len(vectors), 1))
        distances = self._half_norms - vectors @ self._vectors.T
        if allowed is not None:
            distances = distances[:, usable]
        places = np.argpartition(distances, count - 1)[:, :count]
        nearest: Rows = self.rows[usable[places]]
        return nearest
