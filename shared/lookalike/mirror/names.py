"""The text vectors of a collection's tags, each made once and kept in Redis."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched

import numpy as np

from lookalike.arrays import Floats
from lookalike.errors import Unavailable
from lookalike.mirror.vocabulary import Vocabulary
from lookalike.storage.vectors import Vectors
from lookalike.tagging.names import REFERENCE_TEXTS, Names
from lookalike.turns import aside
from lookalike.workers.descriptors import Descriptors

# A query embeds this many new names itself. More are left to the clusterer, and until then those
# tags are suggested from their examples alone.
_NAMES_IN_A_QUERY = 32


def embed_names(descriptors: Descriptors, vectors: Vectors, texts: Iterable[str]) -> Iterator[int]:
    """Store the vectors that these texts lack. Yields how many are left."""
    wanted = list(dict.fromkeys([*REFERENCE_TEXTS, *texts]))
    known = vectors.named_texts()
    lacking = [text for text in wanted if text not in known]
    left = len(lacking)
    for batch in batched(lacking, 16):
        yield left
        embedded = descriptors.describe_texts(vectors.spec, batch)
        vectors.put_names(dict(zip(batch, embedded, strict=True)))
        left -= len(batch)


class NameBook:
    def __init__(self, descriptors: Descriptors, vectors: Vectors) -> None:
        self._descriptors, self._vectors = descriptors, vectors
        self._known: dict[str, Floats] = {}
        self._vocabulary: Vocabulary | None = None
        self._texts: dict[str, list[str]] = {}  # those that `_names` was made from
        self._names: Names | None = None
        self._is_stale = False
        self.lacking: list[str] = []

    def follow(self, vocabulary: Vocabulary) -> None:
        if vocabulary is not self._vocabulary and self._vectors.spec.words:
            self._vocabulary = vocabulary
            wanted = [text for texts in vocabulary.texts.values() for text in texts]
            self._read([*REFERENCE_TEXTS, *wanted] if wanted else [])

    def complete(self) -> None:
        """Embed what is lacking, if that is little. Steps `aside`."""
        if (lacking := self.lacking) and len({*lacking} - {*REFERENCE_TEXTS}) <= _NAMES_IN_A_QUERY:
            with aside(), suppress(Unavailable):  # a Redis that is full still serves searches
                list(embed_names(self._descriptors, self._vectors, lacking))
            self._read(self.lacking)

    def names(self) -> Names | None:
        model, known = self._vectors.spec.words, self._known
        if self._is_stale and model and self._vocabulary:
            texts = {
                key: ready
                for key, own in self._vocabulary.texts.items()
                if (ready := [text for text in own if text in known])
            }
            if not (texts and all(text in known for text in REFERENCE_TEXTS)):
                self._names, self._texts = None, {}
            elif texts != self._texts:
                self._names = Names(texts, lambda some: np.array([known[it] for it in some]), model)
                self._texts = texts
            self._is_stale = False
        return self._names

    def _read(self, texts: list[str]) -> None:
        unknown = [text for text in dict.fromkeys(texts) if text not in self._known]
        self._known |= self._vectors.names(unknown)
        self.lacking, self._is_stale = [text for text in unknown if text not in self._known], True
