"""Compares records, objects, checksums and vectors, and repairs what can be derived again."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from pyroaring import BitMap

from lookalike.errors import NotFound
from lookalike.maintenance import THREADS, Meter, Problem, Progress
from lookalike.maintenance.pictures import Pictures
from lookalike.maintenance.verified import Verified
from lookalike.storage import Store, consistency, staging
from lookalike.storage.collection import BATCH, Collection
from lookalike.storage.lineup import Lineup
from lookalike.storage.migration import claim_format
from lookalike.storage.snapshot import Entry, read_entries, walk
from lookalike.storage.vectors import Vectors, is_sound
from lookalike.storage.write import TALLIED, tallies

Repair = Callable[[], object]

_SECOND_LOOK_SECONDS = 1


class CheckReport(BaseModel):
    collections: int = 0
    images: int = 0
    problems: list[Problem] = []


@dataclass(frozen=True)
class _Fault:
    cause: str
    repair: Repair | None = None
    passing: bool = False  # as it should be, while the image waits for an extractor


def check(
    store: Store,
    offered: list[str],
    progress: Progress,
    *,
    repair: bool = False,
    verify: bool = False,
    cache: Path | None = None,
) -> CheckReport:
    """Unless it is to `verify`, it trusts the pictures that `cache` has as read and unchanged."""
    claim_format(store.database)
    verified = Verified(cache and cache / "checks" / store.database.origin(), afresh=verify)
    report = _Check(store, offered, Pictures(store.objects, verified), repair).run(progress)
    verified.save()
    return report


class _Check:
    def __init__(self, store: Store, offered: list[str], pictures: Pictures, repair: bool) -> None:
        self._pictures = pictures
        self._store = store
        self._offered = offered
        self._repairing = repair
        self._report = CheckReport()

    def run(self, progress: Progress) -> CheckReport:
        collections = self._store.collections.all()
        total = sum(it.images + it.pending for it in map(Collection.counts, collections))
        meter = Meter(total, progress)
        for collection in collections:
            with suppress(NotFound):  # deleted meanwhile
                self._check_images(collection, self._check_counts(collection), meter)
                self._check_the_rest(collection)
                self._report.collections += 1
        self._check_objects()
        if staging.is_unfinished(self._store) and staging.has_content(self._store):
            cause = "A restore was never finished, and what it wrote takes up room."
            self._found(Problem(cause=cause), partial(staging.discard, self._store))
        return self._report

    def _found(self, problem: Problem, repair: Repair | None) -> None:
        problem.repairable = repair is not None
        if repair and self._repairing:
            repair()
            problem.repaired = True
        self._report.problems.append(problem)

    def _check_counts(self, collection: Collection) -> BitMap:
        """Returns the rows that hold anything."""
        used, unreadable = BitMap(), BitMap()
        shares: dict[int, tuple[str, ...]] = {}
        kinds: dict[tuple[str, ...], tuple[str, ...]] = {}  # so that a million rows share a few

        def tally(entries: list[Entry]) -> None:
            for entry in entries:
                share = tuple(tallies(record := entry.record()).elements())
                shares[entry.row] = kinds.setdefault(share, share)
                (used.add if entry.stored or entry.vectors else used.discard)(entry.row)
                (unreadable.add if entry.stored and not record else unreadable.discard)(entry.row)

        write = consistency.watch_recounts(collection)
        if (state := walk(collection, tally)) is None or unreadable:
            return used
        errors = Counter(name for share in shares.values() for name in share)
        errors.subtract({it: int(state[it]) for it in state if it.partition(":")[0] in TALLIED})
        if wrong := {name: error for name, error in errors.items() if error}:
            collection.count(write, **wrong)
            cause = f"These counts disagree with the records: {', '.join(wrong)}."
            problem = Problem(cause=cause, collection=collection.name)
            self._found(problem, partial(collection.commit, write))
        return used

    def _check_images(self, collection: Collection, rows: BitMap, meter: Meter) -> None:
        suspects: dict[int, set[str]] = {}
        with ThreadPoolExecutor(THREADS) as pool:
            for batch in batched(rows, BATCH):
                entries = read_entries(collection, batch)
                found = pool.map(lambda entry: list(self._faults(collection, entry)), entries)
                for entry, faults in zip(entries, found, strict=True):
                    if faults:
                        suspects[entry.row] = {fault.cause for fault in faults}
                    self._report.images += bool(entry.stored) and (
                        not (it := entry.record()) or it.shown
                    )
                    meter.advance()
        if suspects:
            time.sleep(_SECOND_LOOK_SECONDS)
        for row, causes in suspects.items():
            self._look_again(self._store.collections.by_uid(collection.uid), row, causes)

    def _look_again(self, collection: Collection, row: int, causes: set[str]) -> None:
        """Work goes from a job to the queue to the record. Read in that order, none is missed."""
        jobs = {job.kind for job in self._store.tasks.open_jobs(collection)}
        queued = collection.extraction.holds(collection.reference(row))
        waits = queued or "extract" in jobs
        [entry] = read_entries(collection, [row])
        faults = [it for it in self._faults(collection, entry) if it.cause in causes]
        if entry.stored != read_entries(collection, [row])[0].stored:
            return  # changed while its objects were being read
        for fault in faults:
            if not (fault.passing and waits):
                problem = Problem(cause=fault.cause, collection=collection.name)
                if record := entry.record():
                    problem = Problem.of(collection.name, record, fault.cause)
                self._found(problem, fault.repair)

    def _faults(self, collection: Collection, entry: Entry) -> Iterator[_Fault]:
        if not (record := entry.record()):
            if entry.stored:
                yield _Fault(f"The record in row {entry.row} cannot be read.")
            elif entry.vectors:
                drop = partial(consistency.drop_vectors, collection, entry, list(entry.vectors))
                yield _Fault(f"Row {entry.row} has vectors but no record.", drop)
            return
        if not consistency.is_indexed(collection, record):
            mend = partial(consistency.index_again, collection, record.row)
            yield _Fault("Its id, key or path does not lead to it.", mend)
        if flaw := self._pictures.flaw_of_original(collection, record):
            yield _Fault(flaw)
        extract = None if flaw else partial(consistency.requeue, collection, [record])
        if record.pending:
            yield _Fault("It is pending, but in no queue.", extract, passing=True)
        if record.stage != "ready":
            return
        if flaw := self._pictures.flaw_of_thumbnail(collection, record):
            yield _Fault(flaw, extract, passing=True)
        for spec in (it for it in Lineup.of(collection).kept if it.is_offered(self._offered)):
            if spec.identity not in entry.vectors:
                yield _Fault(f"Its {spec.name} vector is missing.", extract, passing=True)
            elif not is_sound(entry.vectors[spec.identity], spec):
                drop = partial(consistency.drop_vectors, collection, entry, [spec.identity])
                yield _Fault(
                    f"Its {spec.name} vector is damaged.", extract and _both(drop, extract)
                )

    def _check_the_rest(self, collection: Collection) -> None:
        name = collection.name
        for listed, entry in consistency.false_entries(collection):
            problem = Problem(cause=f"The index leads to row {entry.row} in vain.", collection=name)
            self._found(problem, partial(consistency.drop_entry, collection, listed, entry))
        for vectors in (Vectors(collection, spec) for spec in Lineup.of(collection).kept):
            if not _has_sound_centroids(vectors):
                problem = Problem(
                    cause=f"The {vectors.spec.name} centroids are damaged.", collection=name
                )
                refit = partial(self._store.submit, collection, "recluster", periodic=True)
                self._found(problem, _both(vectors.forget_clustering, refit))
            if texts := vectors.damaged_names():
                cause = f"The vectors of {len(texts)} tag names are damaged."
                forget = partial(vectors.forget_names, texts, damaged=True)
                self._found(Problem(cause=cause, collection=name), forget)

    def _check_objects(self) -> None:
        foreign: Counter[str] = Counter()
        arriving = staging.uids(self._store)
        for stray in consistency.stray_objects(self._store, self._pictures.stamps):
            if stray.uid in arriving:
                continue
            if not (owners := self._store.collections.handles([stray.uid])):
                foreign[stray.uid] += 1
                continue
            cause = f"No image owns the object {stray.name}."
            if stray.kind == "originals":
                cause += f" A repair moves it to {consistency.lost_name(stray)}."
            problem = Problem(cause=cause, collection=owners[0].name)
            self._found(problem, partial(consistency.set_aside, self._store, stray))
        for uid, count in foreign.items():  # never removed: they may be all that is left
            cause = (
                f"{count} objects under {uid}/ belong to no collection here. "
                "Redis has lost data, or another stack shares the bucket."
            )
            self._found(Problem(cause=cause), None)


def _both(first: Repair, second: Repair) -> Repair:
    return lambda: (first(), second())


def _has_sound_centroids(vectors: Vectors) -> bool:
    try:
        clustering = vectors.clustering()
    except KeyError, ValueError:
        return False
    return clustering is None or bool(np.isfinite(clustering.centroids).all())
