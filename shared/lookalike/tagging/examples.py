"""What the learned annotator needs to know of a collection."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Floats
from lookalike.tagging.context import ContextFinder

BACKGROUND_SIZE = 512


@dataclass(frozen=True)
class Neighbours:
    """Examples near a query, in any order. Row i of `vectors` has `taught[i]` and `rejected[i]`."""

    vectors: Floats  # (n, d); n may be 0
    taught: Sequence[Collection[str]]
    rejected: Sequence[Collection[str]]


class Examples(Protocol):
    """The images on which a person has given or rejected at least one tag."""

    def nearest(self, vector: Floats, count: int) -> Neighbours:
        """The `count` examples nearest by Euclidean distance, or all if there are fewer."""
        ...

    @property
    def counts(self) -> Mapping[str, int]:
        """For each tag of the vocabulary, how many examples teach it: 0 if only declared."""
        ...

    @property
    def total(self) -> int:
        """How many examples there are."""
        ...

    @property
    def background(self) -> Floats:
        """(m, d): a fixed random sample of the collection, tagged or not; m <= BACKGROUND_SIZE."""
        ...

    @property
    def context(self) -> frozenset[str]:
        """The tags that do not describe a picture. See `context.py`."""
        ...

    def without_context(self) -> "Examples":
        """The examples as they would be if no image had a context tag."""
        ...


class ExamplesInMemory:
    """`Examples` for a whole collection held as arrays. Rows with no tags are background only."""

    def __init__(
        self,
        vectors: Floats,
        taught: Sequence[Collection[str]],
        rejected: Sequence[Collection[str]] | None = None,
        declared: Collection[str] = (),
        context: frozenset[str] | None = None,
    ) -> None:
        refused = rejected or [()] * len(taught)
        rows = [row for row, tags in enumerate(taught) if tags or refused[row]]
        self._vectors = vectors[rows]
        self._half_norms = np.einsum("ij,ij->i", self._vectors, self._vectors) / 2
        self._taught = [taught[row] for row in rows]
        self._rejected = [refused[row] for row in rows]
        members: defaultdict[str, BitMap] = defaultdict(BitMap)
        for row in rows:
            for tag in taught[row]:
                members[tag].add(row)
        self.counts = dict.fromkeys(declared, 0) | {tag: len(it) for tag, it in members.items()}
        self.total = len(rows)
        sample = np.random.default_rng(0).permutation(len(vectors))[:BACKGROUND_SIZE]
        self.background = vectors[sample]
        if context is None:
            context = ContextFinder(vectors.__getitem__).find(members, BitMap(range(len(vectors))))
        self.context = context
        self._plain: ExamplesInMemory | None = None
        if self.context:
            rest = [[tag for tag in tags if tag not in self.context] for tags in taught]
            named = [tag for tag in declared if tag not in self.context]
            self._plain = ExamplesInMemory(vectors, rest, rejected, named, frozenset())

    def without_context(self) -> "ExamplesInMemory":
        return self._plain or self

    def nearest(self, vector: Floats, count: int) -> Neighbours:
        distances = self._half_norms - self._vectors @ vector
        rows = np.argpartition(distances, min(count, self.total) - 1)[:count].tolist()
        return Neighbours(
            self._vectors[rows],
            [self._taught[row] for row in rows],
            [self._rejected[row] for row in rows],
        )
