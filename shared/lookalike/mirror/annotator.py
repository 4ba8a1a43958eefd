"""The learned annotator, fed from a collection in memory."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Floats
from lookalike.batches import batched
from lookalike.errors import Unavailable
from lookalike.mirror.catalog import Catalog, RowSet
from lookalike.mirror.space import Space
from lookalike.storage.vectors import Vectors
from lookalike.tagging import Suggestion, learned
from lookalike.tagging.examples import BACKGROUND_SIZE, Neighbours
from lookalike.tagging.names import BLANK_TEXTS, Names, name_text
from lookalike.workers.descriptors import Descriptors

# A query embeds this many new names itself. More are left to the clusterer, and until then those
# tags are suggested from their examples alone.
_NAMES_IN_A_QUERY = 32


def embed_names(descriptors: Descriptors, vectors: Vectors, tags: Iterable[str]) -> Iterator[int]:
    """Store the text vectors that these tags lack. Yields how many texts are left."""
    texts = list(dict.fromkeys([*BLANK_TEXTS, *map(name_text, tags)]))
    known = vectors.names(texts)
    lacking = [text for text in texts if text not in known]
    left = len(lacking)
    for batch in batched(lacking, 16):
        yield left
        embedded = descriptors.describe_texts(vectors.spec, batch)
        vectors.put_names(dict(zip(batch, embedded, strict=True)))
        left -= len(batch)


@dataclass(frozen=True)
class _Examples:
    catalog: Catalog
    space: Space
    counts: Mapping[str, int]
    background: Floats
    leave_out: Collection[int]
    among: RowSet
    hidden: frozenset[str] = frozenset()

    @property
    def total(self) -> int:
        return len(self.among.rows)

    @property
    def context(self) -> frozenset[str]:
        return self.catalog.context - self.hidden

    def without_context(self) -> "_Examples":
        return replace(self, among=self.catalog.looked_at, hidden=self.catalog.context)

    def nearest(self, vector: Floats, count: int) -> Neighbours:
        index, catalog = self.space.index, self.catalog
        found, _ = index.search(vector, count + len(self.leave_out), allowed=self.among.mask)
        rows = found[~np.isin(found, list(self.leave_out))][:count]
        vectors = index.vectors(rows)
        if (deleted := np.isnan(vectors[:, 0])).any():
            rows, vectors = rows[~deleted], vectors[~deleted]
        taught = [catalog.keys_of(row, "taught") for row in rows.tolist()]
        if self.hidden:
            taught = [[key for key in keys if key not in self.hidden] for keys in taught]
        rejected = [catalog.keys_of(row, "rejected") for row in rows.tolist()]
        return Neighbours(vectors, taught, rejected)


class _Counts(Mapping[str, int]):
    """The live number of examples for each tag of a vocabulary."""

    def __init__(self, keys: Iterable[str], catalog: Catalog) -> None:
        self._keys = dict.fromkeys(keys)
        self._counts = catalog.taught_counts

    def __getitem__(self, key: str) -> int:
        if key not in self._keys:
            raise KeyError(key)
        return self._counts[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class Annotator:
    """Keeps what is costly to derive, and derives it again only when its inputs change."""

    def __init__(self, descriptors: Descriptors) -> None:
        self._descriptors = descriptors
        self._vocabulary_version: object = None
        self._sample_version: object = None
        self._spellings: dict[str, str] = {}
        self._text_vectors: dict[str, Floats] = {}
        self._names: Names | None = None
        self._names_are_stale = True

    def refresh(
        self, catalog: Catalog, space: Space, declared: Mapping[str, str], version: object
    ) -> None:
        self._catalog, self._space = catalog, space
        if version != self._vocabulary_version:
            in_use = {key: catalog.spelling(key) for key in catalog.keys_in_use()}
            self._spellings = dict(sorted({**in_use, **declared}.items()))
            self._counts = _Counts(self._spellings, catalog)
            self._read_names()
            self._vocabulary_version = version
        self._draw_background()

    def unnamed(self) -> list[str]:
        """The tags whose text vector has not been made yet."""
        return self._unnamed

    def annotate(
        self,
        vector: Floats,
        *,
        top: int | None = None,
        skip: Collection[str] = frozenset(),
        leave_out: Collection[int] = (),
    ) -> list[Suggestion]:
        """(key, confidence), best first. The rows in `leave_out` do not serve as examples."""
        if not self._spellings:
            return []
        examples = _Examples(
            self._catalog,
            self._space,
            self._counts,
            self._background,
            leave_out,
            self._catalog.examples,
        )
        return learned.annotate(vector, examples, self._current_names(), top=top, skip=skip)

    def _read_names(self) -> None:
        self._unnamed: list[str] = []
        if self._space.vectors.spec.reads_text and self._spellings:
            texts = {tag: name_text(tag) for tag in self._spellings.values()}
            lacking = {*BLANK_TEXTS, *texts.values()} - self._text_vectors.keys()
            self._text_vectors |= self._space.vectors.names(list(lacking))
            self._unnamed = [tag for tag, text in texts.items() if text not in self._text_vectors]
            self._names_are_stale = True

    def _draw_background(self) -> None:
        """The same sample on every searcher, drawn again when the collection grows by an eighth."""
        ready, held = self._catalog.ready, len(self._space.index)
        coarse = max(len(ready).bit_length() - 4, 0)
        horizon = len(ready) >> coarse << coarse
        version = (horizon, horizon and ready[horizon - 1], (len(ready) - held) >> coarse)
        if version != self._sample_version:
            size = min(horizon, BACKGROUND_SIZE)
            places = np.random.default_rng(0).choice(horizon, size, replace=False)
            rows = np.array([ready[place] for place in places.tolist()], np.int64)
            self._background = self._space.vectors.present(rows)[1].astype(np.float32)
            self._sample_version, self._names_are_stale = version, True

    def _current_names(self) -> Names | None:
        if 0 < len(self._unnamed) <= _NAMES_IN_A_QUERY:
            with suppress(Unavailable):  # a Redis that is full still serves searches
                list(embed_names(self._descriptors, self._space.vectors, self._unnamed))
            self._read_names()
        if self._names_are_stale:
            known = self._text_vectors
            texts = {key: name_text(tag) for key, tag in self._spellings.items()}
            named = {key: known[text] for key, text in texts.items() if text in known}
            self._names, self._names_are_stale = None, False
            if named and all(text in known for text in BLANK_TEXTS):
                blanks = np.stack([known[text] for text in BLANK_TEXTS])
                vectors = np.stack(list(named.values()))
                self._names = Names(list(named), vectors, self._background, blanks)
        return self._names
