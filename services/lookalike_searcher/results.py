"""From rows to the results that a caller sees."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import batched, chain
from typing import Any

import numpy as np

from lookalike.library.filtered import narrowed
from lookalike.library.presenting import image_fields
from lookalike.mirror.collection import Mirror
from lookalike.records import ImageRecord
from lookalike.schemas.images import Annotation
from lookalike.schemas.search import Query, Result
from lookalike.storage.vectors import Vectors
from lookalike.turns import give_way

_AT_ONCE = 50
_USUAL_BYTES = 2_000


class ResultMaker:
    """Reads and converts each record once, however many queries of a batch find it."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._records: dict[int, ImageRecord] = {}
        self._plain: dict[int, Result] = {}

    def records(self, rows: Iterable[int]) -> list[ImageRecord]:
        """Those that are still there."""
        rows = list(rows)
        unread = {row for row in rows if row not in self._records}
        for some in _giving_way(unread):
            for stored in self._mirror.collection.stored_records(some):
                record, plain = (_recently_read if len(stored) <= _USUAL_BYTES else _read)(stored)
                if plain:
                    self._records[record.row], self._plain[record.row] = record, plain
        return [self._records[row] for row in rows if row in self._records]

    def results(self, query: Query, scored: Mapping[int, dict[str, Any]]) -> list[Result]:
        """`scored` has, by row, the fields that depend on the query."""
        records = self.records(scored)
        vectors = self._vectors(query, records) if query.with_vectors else {}
        results = []
        for record in chain.from_iterable(_giving_way(records)):
            row, fields = record.row, scored[record.row]
            if (passing := narrowed(record, query)) is not record and passing.files:
                file = passing.file
                fields |= {"name": file.name, "size": file.size, "attributes": passing.attributes}
            if row in vectors:
                fields |= {"vector": vectors[row]}
            results.append(self._plain[row].model_copy(update=fields))
        return results

    def _vectors(self, query: Query, records: list[ImageRecord]) -> dict[int, list[float]]:
        collection = self._mirror.collection
        spec = self._mirror.descriptors.choose(collection, query.descriptor)
        asked = np.array([record.row for record in records], np.int64)
        rows, vectors = Vectors(collection, spec).present(asked)
        return dict(zip(rows.tolist(), vectors.tolist(), strict=True))


def _read(stored: bytes) -> tuple[ImageRecord, Result | None]:
    """With its result in a listing, if it is shown."""
    record = ImageRecord.model_validate_json(stored)
    return record, Result(**image_fields(record), score=1, relevance=1) if record.shown else None


_recently_read = lru_cache(4_096)(_read)  # by the very bytes, so it is never out of date


def as_annotations(mirror: Mirror, found: Iterable[tuple[str, float]]) -> list[Annotation]:
    return [Annotation(tag=mirror.spelling(key), confidence=round(p, 4)) for key, p in found]


def _giving_way[T](items: Iterable[T]) -> Iterator[tuple[T, ...]]:
    """A page of a thousand takes long, and a usual one should not go to the back of the line."""
    for number, some in enumerate(batched(items, _AT_ONCE)):
        if number:
            give_way()
        yield some
