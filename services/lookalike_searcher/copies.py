"""A search for copies: screen by signature, match thumbnails, then examine the files themselves."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from functools import cache, partial
from itertools import batched, islice
from typing import BinaryIO

from lookalike import copies
from lookalike.copies.finder import Comparison
from lookalike.copies.judging import Candidate, examine, judge, search_side
from lookalike.copies.marking import marking
from lookalike.copies.original import Original
from lookalike.library.duplicates.candidates import candidate
from lookalike.library.duplicates.families import standing_of
from lookalike.library.duplicates.grouping import is_displaced
from lookalike.library.duplicates.paths import Paths
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.records import ImageRecord
from lookalike.retrieval.paging import Hit
from lookalike.schemas.duplicates import Differences, ImagePair, RegionPair
from lookalike.schemas.search import Copy, Query
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.storage.duplicates import Verdicts
from lookalike.storage.originals import open_original
from lookalike.storage.signatures import signatures
from lookalike.turns import aside
from lookalike_searcher.target import Target

_CONTENDERS = 5  # for being the original


def verify(
    collection: Collection,
    query: Query,
    target: Target,
    upload: BinaryIO | None,
    hits: Iterator[Hit],
    fingerprints: Fingerprints,
) -> tuple[list[Hit], dict[int, Copy]]:
    """The copies among the hits, nearest first, as far as the page that was asked for."""
    distances = dict(islice(hits, copies.POOL))
    with aside():
        search = _Search(collection, query, target, upload, fingerprints, list(distances))
        nearest_first = sorted(search.records, key=lambda row: (distances[row], row))
        rows = list(islice(filter(search.is_copy, nearest_first), query.offset + query.k))
        original = search.original() if rows else None
    found = {
        row: Copy(**asdict(match), likely_original=row == original)
        for row in rows
        if (match := search.matched[row].match)
    }
    return [(row, distances[row]) for row in found], found


@aside()
def differences(
    store: Store, collection: Collection, asked: ImagePair, fingerprints: Fingerprints
) -> Differences:
    other = store.collections.get(asked.against) if asked.against else collection
    pair = [
        candidate(holder, record, fingerprint)
        for holder, image_id in ((collection, asked.first), (other, asked.second))
        for record in holder.require([image_id])
        if (fingerprint := fingerprints.get(holder.uid, record.row))
    ]
    if len(pair) < 2 or (found := marking(*pair)) is None:
        return Differences(shared=None, places=[])
    shared, *places = (
        RegionPair(first=list(first), second=list(second))
        for first, second in (found.shared, *found.places)
    )
    return Differences(shared=shared, places=places)


class _Search:
    def __init__(
        self,
        collection: Collection,
        query: Query,
        target: Target,
        upload: BinaryIO | None,
        fingerprints: Fingerprints,
        pool: list[int],
    ) -> None:
        assert target.picture
        self._collection = collection
        self._load = partial(fingerprints.get, collection.uid)
        # A stored query is no result, but may well be the original.
        self._itself = None if upload else collection.require(query.like[:1])[0]
        region = (
            (query.crop[0], query.crop[1], query.crop[2], query.crop[3]) if query.crop else None
        )
        self._query = Candidate(
            copies.Fingerprint.of(target.picture),
            cache(partial(Original.read, partial(self._open, upload), region=region)),
            self._itself.facts.taken if self._itself else None,
        )
        self.matched = self._match(copies.signature(target.picture), pool)
        self.records = collection.records(self.matched)
        self.is_copy = cache(self._is_copy)

    def original(self) -> int | None:
        """The row that would be the keeper, of the few largest."""
        paths, verdicts = Paths({}, None), Verdicts(self._collection, self._collection)
        standings = {row: standing_of(record, paths) for row, record in self.records.items()}
        by_merit = sorted(standings, key=lambda row: standings[row].merit, reverse=True)
        contenders = [
            self.records[it] for it in islice(filter(self.is_copy, by_merit), _CONTENDERS)
        ]
        best, *others = filter(None, [self._itself, *contenders])
        for other in others:
            verdict = verdicts.of(best.row).get(other.row)
            if not verdict and (one := self._candidate(best)) and (two := self._candidate(other)):
                verdict = judge(one, two, side=search_side(one, two))
            if not verdict:
                continue
            if (verdict.better is None or verdict.is_slight) and (
                self._is_upright(best) != self._is_upright(other)
            ):
                verdict = replace(verdict, better=int(self._is_upright(other)), is_slight=True)
            if is_displaced(standing_of(best, paths), standing_of(other, paths), verdict):
                best = other
        return best.row

    def _match(self, signature: bytes, rows: list[int]) -> dict[int, Comparison]:
        """Check one shortlist, and the next for as long as most of the last were copies."""
        pool = signatures(self._collection, rows)
        rows, matched = list(pool), dict[int, Comparison]()
        order = copies.screen(signature, list(pool.values()))
        for shortlist in batched((rows[place] for place in order), copies.SHORTLIST):
            matched.update(
                found := copies.find_copies(self._query.fingerprint, shortlist, self._load)
            )
            if 2 * len(found) < copies.SHORTLIST:
                break
        return matched

    def _is_copy(self, row: int) -> bool:
        """A file that cannot be read, as in an offline folder, is not vouched for."""
        if (other := self._candidate(self.records[row])) is None:
            return False
        side = search_side(self._query, other)
        return not examine(self._query, other, self.matched[row], side, ranking=False).are_distinct

    def _is_upright(self, record: ImageRecord) -> bool:
        """Whether it stands as the query does."""
        match = self.matched[record.row].match if record.row in self.matched else None
        return not (match and (match.mirrored or match.rotation))

    def _candidate(self, record: ImageRecord) -> Candidate | None:
        fingerprint = self._load(record.row)
        return candidate(self._collection, record, fingerprint) if fingerprint else None

    def _open(self, upload: BinaryIO | None) -> AbstractContextManager[BinaryIO]:
        if upload:
            return nullcontext(upload)
        assert self._itself
        return open_original(self._collection, self._itself)
