"""The learned annotator, fed from a collection in memory."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Floats, Rows
from lookalike.mirror.catalog import Catalog, as_rows, union
from lookalike.mirror.examples import SCAN_LIMIT, Counts, MirroredExamples, scan_of
from lookalike.mirror.names import NameBook
from lookalike.mirror.space import Space
from lookalike.mirror.vocabulary import Vocabulary
from lookalike.schemas.facts import Facts
from lookalike.tagging import Suggestion, learned
from lookalike.tagging.circumstances import Whereabouts
from lookalike.tagging.examples import BACKGROUND_SIZE, Asked, Scan
from lookalike.tagging.hierarchy import raise_ancestors
from lookalike.tagging.learned import Confidences
from lookalike.tagging.names import Names
from lookalike.tagging.places import Places
from lookalike.turns import Together, aside, give_way
from lookalike.workers.descriptors import Descriptors

# With more examples than a scan takes, the images of one cluster share the examples around it.
_SHARED_EXAMPLES = 4_096
_FEWEST_SHARING = 32
_GROUP = 512
_FEW = 4_096


class Annotator:
    """Keeps what is costly to derive, and derives it again only when its inputs change."""

    def __init__(self, descriptors: Descriptors, space: Space) -> None:
        self.book = NameBook(descriptors, space.vectors)
        self._sample: object = None  # what the background was drawn from
        self._scanned: object = None  # the examples, and how far their vectors had come
        self._scan = scan_of(space, BitMap())
        self._set_against: tuple[Names | None, Floats | None] = None, None
        self._names: Names | None = None
        self._places: tuple[object, Places] | None = None
        # Weakly, so that the index is freed as soon as its mirror is let go.
        self._together = Together(partial(Annotator.annotate_all, weakref.proxy(self)))

    def refresh(self, catalog: Catalog, space: Space, vocabulary: Vocabulary) -> None:
        self._catalog, self._space, self._vocabulary = catalog, space, vocabulary
        self._counts = Counts(vocabulary.keys, catalog)
        self.book.follow(vocabulary)

    def annotate(
        self, asked: Asked, top: int | None = None, read_facts: Callable[[], Facts] | None = None
    ) -> list[Suggestion]:
        """(key, confidence), best first. `read_facts` is for a picture from outside."""
        if not (top or read_facts):
            return self._together(asked)
        [confidences] = self._weigh([asked], top or 0)
        if read_facts and self._current_places():
            with aside():
                facts = read_facts()
            self._judge_places(confidences, Whereabouts.of(facts), None)
        return self.choose(asked, confidences, top)

    def choose(
        self, asked: Asked, confidences: Confidences, top: int | None = None
    ) -> list[Suggestion]:
        declared = self._vocabulary.declared
        if categories := [it for it in confidences if it in declared and declared[it].is_category]:
            asked = replace(asked, held=[*asked.held, *categories])
        return learned.choose(asked, confidences, self._counts, top)

    def weigh(self, rows: Iterable[int]) -> dict[int, Confidences]:
        """The chances of each image's tags, its own included, as if it had none."""
        return {it.row: found for it, found in self.each(rows) if it.row}

    def each(self, rows: Iterable[int]) -> Iterator[tuple[Asked, Confidences]]:
        """In no set order, and without the images that have no vector. Calls `give_way`."""
        for group in self.groups(rows):
            present, halves = self._space.vectors.present(group)
            vectors, scan = halves.astype(np.float32), None
            if len(present) >= _FEWEST_SHARING and len(self._catalog.examples.rows) > SCAN_LIMIT:
                scan = self._scan_around(present, vectors.mean(axis=0))
            keys_of = self._catalog.keys_of
            for batch in batched(zip(present.tolist(), vectors, strict=True), learned.BATCH):
                asked = [
                    Asked(vector, row, (), keys_of(row, "taught"), keys_of(row, "rejected"))
                    for row, vector in batch
                ]
                yield from zip(asked, self._weigh(asked, scan=scan), strict=True)
                give_way()

    def groups(self, rows: Iterable[int]) -> list[Rows]:
        """The rows in groups that are cheap to weigh together."""
        ordered, clusters = as_rows(BitMap(rows)), self._space.index.clusters
        parts = [ordered]
        if len(self._catalog.examples.rows) > SCAN_LIMIT:
            labels = clusters.take(ordered, mode="clip")
            order = np.argsort(labels, kind="stable")
            parts = np.split(ordered[order], np.flatnonzero(np.diff(labels[order])) + 1)
        return [it for part in parts for it in np.array_split(part, len(part) // _GROUP + 1)]

    def annotate_all(self, asked: list[Asked]) -> list[list[Suggestion]]:
        return [self.choose(*pair) for pair in zip(asked, self._weigh(asked), strict=True)]

    def _weigh(
        self, asked: Sequence[Asked], wanted: int = 0, scan: Scan | None = None
    ) -> list[Confidences]:
        if not self._counts:
            return [{} for _ in asked]
        self.book.complete()
        self._draw_background()
        catalog, names = self._catalog, self._current_names()
        scan = scan or self._scan_of_all()
        examples = MirroredExamples(catalog, self._space, self._counts, self._background, scan)
        weighed = learned.weigh(asked, examples, names, wanted)
        for it, confidences in zip(asked, weighed, strict=True):
            if it.row:
                self._judge_places(confidences, catalog.circumstances.whereabouts(it.row), it.row)
        return weighed

    def _judge_places(
        self, confidences: Confidences, whereabouts: Whereabouts | None, row: int | None
    ) -> None:
        if whereabouts and (places := self._current_places()):
            keys_of = self._catalog.keys_of
            places.judge(confidences, whereabouts, row, lambda other: keys_of(other, "taught"))
            raise_ancestors(confidences)

    def _scan_of_all(self) -> Scan | None:
        rows = self._catalog.examples.rows
        if len(rows) > SCAN_LIMIT:
            return None
        still_to_describe = len(self._catalog.ready) - len(self._space.index)
        if (rows, still_to_describe) != self._scanned:
            self._scan = scan_of(self._space, rows, self._scan)
            self._scanned = rows.copy(), still_to_describe
        return self._scan

    def _scan_around(self, rows: Rows, centre: Floats) -> Scan | None:
        if self._space.index.centroids is None:  # the group is then no cluster
            return None
        catalog = self._catalog
        shared = BitMap(rows.tolist()) & catalog.examples.rows
        for among in (catalog.examples, catalog.looked_at)[: 1 + bool(catalog.context)]:
            found, _ = self._space.index.search(centre, _SHARED_EXAMPLES, allowed=among.mask)
            shared.update(found.tolist())
        return scan_of(self._space, shared)

    def _draw_background(self) -> None:
        """The same sample on every searcher, drawn again when the collection grows by an eighth."""
        ready = self._catalog.ready
        coarse = max(len(ready).bit_length() - 4, 0)
        horizon = len(ready) >> coarse << coarse  # the sample comes from this many first images
        last = horizon and ready[horizon - 1]  # another, if one of them was deleted
        still_to_describe = (len(ready) - len(self._space.index)) >> coarse
        if (horizon, last, still_to_describe) != self._sample:
            size = min(horizon, BACKGROUND_SIZE)
            places = np.random.default_rng(0).choice(horizon, size, replace=False)
            rows = np.array([ready[place] for place in places.tolist()], np.int64)
            self._background = self._space.vectors.present(rows)[1].astype(np.float32)
            self._sample = horizon, last, still_to_describe

    def _current_names(self) -> Names | None:
        names, (earlier, background) = self.book.names(), self._set_against
        if names is not earlier or background is not self._background:
            self._names = names and names.against(self._background)
            self._set_against = names, self._background
        return self._names

    def _current_places(self) -> Places:
        catalog, where = self._catalog, self._catalog.circumstances
        # In a large collection, one more tag or picture hardly moves a place's extent.
        lessons = catalog.lessons_version if catalog.lessons < _FEW else _roughly(catalog.lessons)
        inputs = (self._vocabulary, self._names, lessons, _roughly(where.version))
        if not self._places or self._places[0] != inputs:
            places = Places(
                self._vocabulary.keys,
                self._names,
                where,
                catalog.teaching,
                lambda key: union(catalog.postings_within(key, "taught")),
                lambda key: union(catalog.postings(key, "rejected")),
            )
            self._places = inputs, places
        return self._places[1]


def _roughly(count: int) -> int:
    """Exact below `_FEW`, and beyond it to about one part in a hundred."""
    step = 1 if count < _FEW else 1 << count.bit_length() - 7
    return count // step * step
