"""A collection in memory, as the learned annotator reads it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Floats, Rows
from lookalike.mirror.catalog import Catalog, RowSet, as_rows
from lookalike.mirror.space import Space
from lookalike.tagging.examples import Scan

# Up to this many examples are compared one by one, whatever the size of the collection.
SCAN_LIMIT = 8_192


class Counts(Mapping[str, int]):
    """The live number of examples for each tag of a vocabulary."""

    def __init__(self, keys: Mapping[str, None], catalog: Catalog) -> None:
        self._keys, self._counts = keys, catalog.taught_counts

    def __getitem__(self, key: str) -> int:
        if key not in self._keys:
            raise KeyError(key)
        return self._counts[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


@dataclass(frozen=True)
class MirroredExamples:
    """`scan` holds the examples to choose from. Without one, the index finds them."""

    catalog: Catalog
    space: Space
    counts: Counts
    background: Floats
    scan: Scan | None
    hides_context: bool = False

    @property
    def total(self) -> int:
        return self._among.rows.intersection_cardinality(self.catalog.teaching)

    @property
    def usual_distance(self) -> float | None:
        return self.space.vectors.spec.usual_distance

    @property
    def context(self) -> frozenset[str]:
        return frozenset() if self.hides_context else self.catalog.context

    def without_context(self) -> MirroredExamples:
        return replace(self, hides_context=bool(self.catalog.context))

    def nearest(self, vectors: Floats, count: int) -> Rows:
        allowed = self._among.mask
        if self.scan:
            return self.scan.nearest(vectors, count, allowed if self.hides_context else None)
        nearest = np.full((len(vectors), count), -1, np.int64)
        for vector, rows in zip(vectors, nearest, strict=True):
            found, _ = self.space.index.search(vector, count, allowed=allowed)
            rows[: len(found)] = found
        return nearest

    def company(self, row: int) -> BitMap:
        return self.catalog.circumstances.company(row, self._among.rows)

    def vectors(self, rows: Rows) -> Floats:
        return self.scan.vectors_of(rows) if self.scan else self.space.index.vectors(rows)

    def taught(self, row: int) -> list[str]:
        keys = self.catalog.keys_of(row, "taught")
        return [it for it in keys if it not in self.catalog.context] if self.hides_context else keys

    def rejected(self, row: int) -> list[str]:
        return self.catalog.keys_of(row, "rejected")

    @property
    def _among(self) -> RowSet:
        return self.catalog.looked_at if self.hides_context else self.catalog.examples


def scan_of(space: Space, rows: BitMap, earlier: Scan | None = None) -> Scan:
    """Reads only the vectors that the earlier scan lacks."""
    wanted = as_rows(rows)
    vectors = np.empty((len(wanted), space.index.width), np.float32)
    known = np.isin(wanted, earlier.rows if earlier else [])
    if earlier:
        vectors[known] = earlier.vectors_of(wanted[known])
    vectors[~known] = space.index.vectors(wanted[~known])
    present = ~np.isnan(vectors[:, 0])
    return Scan(wanted, vectors) if present.all() else Scan(wanted[present], vectors[present])
