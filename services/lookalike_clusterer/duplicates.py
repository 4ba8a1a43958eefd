"""The search for duplicates: among new images as they arrive, or in full when it is asked for."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import batched, combinations

import numpy as np
from pyroaring import BitMap

from lookalike.copies import POOL
from lookalike.copies.judging import Candidate, judge
from lookalike.copies.linking import MOST_NEIGHBOURS, NEIGHBOURS, Linker
from lookalike.descriptors import Spec
from lookalike.errors import BadInput, Conflict, NotFound, Unavailable
from lookalike.library.duplicates.candidates import candidate
from lookalike.library.duplicates.families import Scope, groups_around
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.storage import Store
from lookalike.storage.collection import BATCH, Collection
from lookalike.storage.duplicates import (
    Node,
    Progress,
    Verdicts,
    changes_unchecked,
    note_asked,
    note_found,
)
from lookalike.storage.lineup import Lineup
from lookalike.storage.signatures import signatures
from lookalike.storage.vectors import Vectors
from lookalike.verdicts import UNRELATED, Verdict
from lookalike_clusterer.job import Job
from lookalike_clusterer.neighbours import Neighbours

log = logging.getLogger(__name__)

_AT_ONCE = 8_000  # images whose neighbours are found together, and after which progress is kept
_DURING_IMPORT = 5_000  # images that gather before a check takes processor time from an import
_TINY = 100  # pixels on the shorter side; the descriptor puts such a picture far from its original
_MOST_TINY = 1_000  # of those checked at once; more are a data set of small pictures
_ALL_PAIRS = 5  # in a group up to this size, so that any member can be the keeper at once


def ask_for_checks(store: Store) -> None:
    for collection in store.collections.all():
        with suppress(NotFound):
            changes = changes_unchecked(collection)
            is_due = changes >= _DURING_IMPORT or (changes and not collection.counts().pending)
            if is_due and not any(
                job.kind == "duplicates" for job in store.tasks.open_jobs(collection)
            ):
                note_asked(collection)
                store.submit(collection, "duplicates")


def find(job: Job, against: str | None = None) -> None:
    """With `against`, which may be the collection's own uid, every image is looked at afresh."""
    collection = job.collection
    scope = Scope(collection, job.store.collections.by_uid(against) if against else collection)
    spec, verdicts = (
        _common_descriptor(job, scope.other),
        Verdicts(collection, scope.other, bool(against)),
    )
    progress = Progress(BitMap(), None) if against else Progress.of(collection)
    position, changed, ready = _changes(collection, progress)
    # One that comes back from the trash has yet to meet those that arrived meanwhile.
    checked = progress.checked - (changed - ready)
    new = ready - checked
    among = _changes(scope.other, progress)[2] if scope.is_across else checked | new
    neighbours = Neighbours(Vectors(collection, spec), len(new), Vectors(scope.other, spec), among)
    check = _Check(job, scope, verdicts, len(new))
    for rows in batched(new, _AT_ONCE):
        check.link(rows, neighbours)
        checked.update(rows)
        if not against:
            verdicts.save()
            Progress(checked, progress.position).save(collection)
    check.regroup(changed)
    verdicts.save()
    if not scope.is_across:
        Progress(checked, position).save(collection)
    note_found(collection, scope.other)


def _changes(collection: Collection, progress: Progress) -> tuple[int, BitMap, BitMap]:
    """The log's position, the rows that have changed since the last check, and which are ready."""
    changes = collection.changes_since(progress.position)
    changed = BitMap(changes.rows or ())
    if changes.rows is None:
        changed.add_range(1, int(changes.state.get("rows", 0)) + 1)
    ready = BitMap()
    for rows in batched(changed, 4 * BATCH):
        ready.update([row for row, record in collection.records(rows).items() if record.ready])
    return changes.position, changed, ready


class _Check:
    def __init__(self, job: Job, scope: Scope, verdicts: Verdicts, total: int) -> None:
        self._job, self._scope, self._verdicts = job, scope, verdicts
        self._finished, self._total = 0, total
        self._sign = -1 if scope.is_across else 1  # of the neighbours
        self._fingerprints = Fingerprints(job.store.objects)
        self._candidate = lru_cache(3)(self._read)
        self._signatures: dict[Node, bytes] = {}
        self._retried: set[frozenset[Node]] = set()
        self._linker = Linker[Node](lambda *_: [], self._signed, self._link, self._kin)

    def link(self, rows: Sequence[int], neighbours: Neighbours) -> None:
        records = self._scope.records(rows)
        tiny = [row for row, it in records.items() if min(it.width, it.height) < _TINY]
        tiny = tiny if len(tiny) <= _MOST_TINY else []
        for some, count in ((sorted({*rows} - {*tiny}), NEIGHBOURS), (tiny, POOL)):
            if some:
                self._visit(some, neighbours, count)

    def _visit(self, rows: list[int], neighbours: Neighbours, wanted: int) -> None:
        nearest = neighbours.of(np.array(rows), max(wanted, MOST_NEIGHBOURS))
        self._signatures.clear()
        self._linker.neighbours = lambda row, count: [
            (self._sign * other, distance) for other, distance in nearest(row, count)
        ]
        for _ in self._linker.visit(rows, wanted):
            self._finished += 1
            self._job.report(self._finished, self._total)

    def regroup(self, rows: Iterable[int]) -> None:
        """Reaches each verdict that the groups around these rows rest on."""
        for _, groups, _ in groups_around(self._scope, self._verdicts, rows, self._verdict):
            for group in groups:
                if group.kind == "copies" and len(group.members) <= _ALL_PAIRS:
                    for pair in combinations(group.others, 2):
                        self._verdict(*pair)

    def _link(self, first: Node, second: Node, relative_distance: float) -> Verdict:
        verdict = self._verdicts.of(first).get(second) or self._judge(
            first, second, relative_distance
        )
        if verdict.kind:
            self._verdicts.put(first, second, verdict)
        return verdict

    def _verdict(self, first: Node, second: Node) -> Verdict:
        """Even that two are unrelated is kept, as grouping would ask again."""
        verdict, pair = self._verdicts.of(first).get(second), frozenset((first, second))
        if verdict is None or ("unread" in verdict.traits and pair not in self._retried):
            self._retried.add(pair)
            self._job.report(self._finished, self._total)
            self._verdicts.put(first, second, verdict := self._judge(first, second, 0))
        return verdict

    def _judge(self, first: Node, second: Node, relative_distance: float) -> Verdict:
        one, other = self._candidate(first), self._candidate(second)
        try:
            return judge(one, other, relative_distance) if one and other else UNRELATED
        except Unavailable:
            raise
        except Exception:  # one odd pair must not stop every later check
            log.exception("two images could not be compared", extra={"rows": [first, second]})
            return UNRELATED

    def _kin(self, node: Node) -> set[Node]:
        near = {other for other, verdict in self._verdicts.of(node).items() if verdict.is_kin}
        return near.union(
            other for one in near for other, it in self._verdicts.of(one).items() if it.is_kin
        )

    def _read(self, node: Node) -> Candidate | None:
        holder, record = self._scope.holder(node), self._scope.records([node]).get(node)
        fingerprint = record and self._fingerprints.get(holder.uid, record.row)
        return candidate(holder, record, fingerprint) if record and fingerprint else None

    def _signed(self, nodes: Sequence[Node]) -> dict[Node, bytes]:
        for sign in {1, self._sign}:
            rows = [sign * it for it in nodes if sign * it > 0 and it not in self._signatures]
            found = signatures(self._scope.holder(sign), rows)
            self._signatures.update((sign * row, it) for row, it in found.items())
        return self._signatures


def _common_descriptor(job: Job, other: Collection) -> Spec:
    theirs = job.descriptors.of(other)
    common = [spec for spec in job.descriptors.of(job.collection) if spec in theirs]
    if not common:
        raise BadInput(f"{job.collection.name!r} and {other.name!r} share no descriptor.")
    # One that is still being extracted would find nothing, and say that there is nothing.
    is_busy = job.store.extraction.depth() > 0
    complete = [
        spec
        for spec in common
        if not (is_busy and any(Lineup.of(it).lacking([spec]) for it in (job.collection, other)))
    ]
    if not complete:
        raise Conflict(f"The {common[0].name} vectors are still being extracted. Try again later.")
    return max(complete, key=lambda spec: spec.width)  # the widest tells most pictures apart
