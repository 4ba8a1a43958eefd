"""A whole collection in memory, kept current by following its log."""

import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future, wait
from functools import partial
from itertools import batched
from typing import NamedTuple

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Floats, Rows
from lookalike.descriptors import Spec
from lookalike.errors import StillLoading
from lookalike.files.keyword_lists import Keyword
from lookalike.finding.bearings import Bearings
from lookalike.mirror.annotator import Annotator
from lookalike.mirror.background import Background
from lookalike.mirror.catalog import Catalog
from lookalike.mirror.space import Space
from lookalike.mirror.vocabulary import Vocabulary
from lookalike.storage import suggesting, vocabulary
from lookalike.storage.collection import Collection
from lookalike.storage.vectors import Refit, Vectors
from lookalike.tagging.context import ContextFinder
from lookalike.turns import Turns
from lookalike.workers.descriptors import Descriptors


class Contents(NamedTuple):
    """All that is costly to read from Redis."""

    position: int | None
    state: Mapping[str, bytes]
    catalog: Catalog
    spaces: dict[Spec, Space]


class Mirror:
    """For the thread that has taken its turn. New indexes are built on `builder` meanwhile."""

    def __init__(
        self,
        collection: Collection,
        descriptors: Descriptors,
        builder: Executor,
        patience: float | None = None,
    ) -> None:
        self.collection = collection
        self.descriptors = descriptors
        self.turns = Turns()
        self.catalog = Catalog()
        self.last_run, self.suggested_rows = suggesting.Run(), BitMap()
        self.position: int | None = None
        self.state: Mapping[str, bytes] = {}
        self._builder = builder
        self._patience = patience  # seconds that a caller waits for an index
        self._spaces: dict[Spec, Space] = {}
        self._building: dict[Spec, Future[Space]] = {}
        self._annotators: dict[Spec, Annotator] = {}
        self._backgrounds: dict[Spec, Background] = {}
        self._declared: dict[str, Keyword] = {}
        self._vocabulary: tuple[object, Vocabulary] | None = None
        # Weakly, as the garbage collector does not look at a searcher's first mirrors.
        self._context_finder = ContextFinder(partial(Mirror._first_vectors, weakref.proxy(self)))
        self._context_version: object = None

    def catch_up(self) -> None:
        """Take in every write that was acknowledged before this call."""
        # An index that is finished by now holds nothing that the log does not yet tell of.
        built = [spec for spec, building in self._building.items() if building.done()]
        changes = self.collection.changes_since(self.position)
        if not changes.state:
            raise self.collection.gone()
        if changes.state.get("generation") != self.state.get("generation") and self.state:
            self._spaces, self._building, self._annotators, built = {}, {}, {}, []
        if changes.rows is None:
            self._reload()
        else:
            self._follow(changes.rows)
        if changes.state.get(vocabulary.COUNTER) != self.state.get(vocabulary.COUNTER):
            self._declared, self._vocabulary = vocabulary.declared(self.collection), None
            self.catalog.set_synonyms(self._declared)
        if changes.state.get(suggesting.COUNTER) != self.state.get(suggesting.COUNTER):
            self.last_run = suggesting.last_run(self.collection)
            self.suggested_rows = self.last_run.done
        self.position, self.state = changes.position, changes.state
        for spec in built:
            space = self._building.pop(spec).result()
            space.follow_all(self.catalog)
            self._spaces[spec] = space

    def prepare(self, spec: Spec) -> None:
        """Start to build the index, if it is missing or its centroids are out of date."""
        if spec not in self._building and not self._is_current(spec):
            self._building[spec] = self._builder.submit(Space.load, Vectors(self.collection, spec))

    def hold_only(self, specs: Sequence[Spec]) -> None:
        """Prepare these indexes, and let go of all others."""
        for held in (self._spaces, self._building, self._annotators):
            for spec in held.keys() - set(specs):
                del held[spec]
        for spec in specs:
            self.prepare(spec)

    @property
    def is_building(self) -> bool:
        return bool(self._building)

    @property
    def contents_version(self) -> object:
        return self.position, {spec.identity: it.version for spec, it in self._spaces.items()}

    def contents(self) -> Contents:
        read_again = (vocabulary.COUNTER, suggesting.COUNTER)
        state = {name: value for name, value in self.state.items() if name not in read_again}
        return Contents(self.position, state, self.catalog, self._spaces)

    def resume(self, contents: Contents) -> None:
        """Go on from an earlier mirror's contents. The vocabulary is read again."""
        self.position, self.state, self.catalog, self._spaces = contents

    def await_indexes(self) -> None:
        wait(self._building.values())
        self.catch_up()

    def has_space(self, spec: Spec) -> bool:
        return spec in self._spaces

    def space(self, spec: Spec, *, current: bool = False) -> Space:
        """`current` waits for the newest clusters. Any index has every image."""
        while spec not in self._spaces or (current and not self._is_current(spec)):
            self.prepare(spec)
            if wait([self._building[spec]], self._patience).not_done:
                raise StillLoading(f"The {spec.name} index is still being built.")
            self.catch_up()
        return self._spaces[spec]

    def annotator(self, spec: Spec) -> Annotator:
        space = self.space(spec)
        self._find_context()
        if spec not in self._annotators:
            self._annotators[spec] = Annotator(self.descriptors, space)
        annotator = self._annotators[spec]
        annotator.refresh(self.catalog, space, self.vocabulary)
        return annotator

    def background(self, space: Space, bearings: Bearings) -> Floats:
        background = self._backgrounds.setdefault(space.vectors.spec, Background())
        return background.of(self.catalog, space, bearings)

    def spelling(self, key: str) -> str:
        return self.vocabulary.spelling(key)

    @property
    def vocabulary(self) -> Vocabulary:
        version = (self.catalog, self.catalog.vocabulary_version)
        if not self._vocabulary or self._vocabulary[0] != version:
            self._vocabulary = version, Vocabulary(self.catalog, self._declared)
        return self._vocabulary[1]

    def _find_context(self) -> None:
        catalog = self.catalog
        version = (
            catalog.vocabulary_version,
            catalog.taught_scale,
            len(catalog.ready).bit_length(),
        )
        if version != self._context_version:
            catalog.set_context(self._context_finder.find(catalog.taught_rows(), catalog.ready))
            self._context_version = version

    def _first_vectors(self, rows: Rows) -> Floats:
        vectors = Vectors(self.collection, self.descriptors.choose(self.collection, None))
        return vectors.present(rows)[1].astype(np.float32)

    def _is_current(self, spec: Spec) -> bool:
        return spec in self._spaces and self._spaces[spec].version >= Refit.of(self.state).version

    def _follow(self, changed: list[int]) -> None:
        for rows in batched(dict.fromkeys(changed), 2_000):
            records = self.collection.records(rows)
            for row in rows:
                if row in records:
                    self.catalog.put(records[row])
                else:
                    self.catalog.remove(row)
            for space in self._spaces.values():
                space.follow(self.catalog, np.array(rows))

    def _reload(self) -> None:
        catalog = Catalog()
        catalog.set_synonyms(self._declared)
        for record in self.collection.scan():
            catalog.put(record)
        self.catalog, self._annotators, self._context_version = catalog, {}, None
        for space in self._spaces.values():
            space.follow_all(catalog)
