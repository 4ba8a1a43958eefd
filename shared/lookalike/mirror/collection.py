"""A whole collection in memory, kept current by following its log."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future, wait
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats, Rows
from lookalike.batches import batched
from lookalike.descriptors import Spec
from lookalike.errors import StillLoading
from lookalike.finding.bearings import Bearings
from lookalike.mirror.annotator import Annotator
from lookalike.mirror.background import Background
from lookalike.mirror.catalog import Catalog
from lookalike.mirror.space import Space
from lookalike.storage import vocabulary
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
        self.declared: dict[str, str] = {}
        self.position: int | None = None
        self.state: Mapping[str, bytes] = {}
        self._builder = builder
        self._patience = patience  # seconds that a caller waits for an index
        self._spaces: dict[Spec, Space] = {}
        self._building: dict[Spec, Future[Space]] = {}
        self._annotators: dict[Spec, Annotator] = {}
        self._backgrounds: dict[Spec, Background] = {}
        self._context_finder = ContextFinder(self._first_vectors)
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
        if changes.state.get("vocabulary") != self.state.get("vocabulary"):
            self.declared = vocabulary.declared(self.collection)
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
        return self.position, {spec: space.version for spec, space in self._spaces.items()}

    def contents(self) -> Contents:
        state = {name: value for name, value in self.state.items() if name != "vocabulary"}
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
        self._find_context()
        annotator = self._annotators.setdefault(spec, Annotator(self.descriptors))
        version = (self.catalog.vocabulary_version, self.state.get("vocabulary"))
        annotator.refresh(self.catalog, self.space(spec), self.declared, version)
        return annotator

    def background(self, space: Space, bearings: Bearings) -> Floats:
        background = self._backgrounds.setdefault(space.vectors.spec, Background())
        return background.of(self.catalog, space, bearings)

    def spelling(self, key: str) -> str:
        return self.declared.get(key) or self.catalog.spelling(key)

    def vocabulary(self) -> set[str]:
        return self.catalog.keys_in_use() | self.declared.keys()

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
        for record in self.collection.scan():
            catalog.put(record)
        self.catalog, self._annotators, self._context_version = catalog, {}, None
        for space in self._spaces.values():
            space.follow_all(catalog)
