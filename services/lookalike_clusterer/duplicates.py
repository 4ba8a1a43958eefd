"""The search for duplicates, in one collection or across two."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from lookalike.copies.duplicates import Facts, find_duplicates
from lookalike.descriptors import Spec
from lookalike.errors import BadInput, Conflict
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.mirror.space import Space
from lookalike.schemas.duplicates import GroupKind
from lookalike.storage.collection import Collection
from lookalike.storage.duplicates import Findings, Place, StoredGroup
from lookalike.storage.lineup import Lineup
from lookalike.storage.signatures import signatures
from lookalike.storage.vectors import Vectors
from lookalike_clusterer.job import Job


def find(job: Job, against: str) -> None:
    collection, other = job.collection, job.store.collections.by_uid(against)
    across = other.uid != collection.uid
    spec = _common_descriptor(job, other)
    own_vectors, space = Vectors(collection, spec), Space.load(Vectors(other, spec))
    sides = {False: collection, across: other}
    facts, distinct_pairs = _read(sides)
    images = [place for place in facts if not place[0]]
    fingerprints = Fingerprints(job.store.objects)

    def neighbours(place: Place, count: int) -> list[tuple[Place, float]]:
        _, vectors = own_vectors.present(np.array([place[1]]))
        if not len(vectors):
            return []
        rows, distances = space.index.search(vectors[0].astype(np.float32), count)
        found = zip(rows.tolist(), distances.tolist(), strict=True)
        return [((across, row), distance) for row, distance in found if (across, row) in facts]

    def signatures_of(places: Sequence[Place]) -> dict[Place, bytes]:
        return {
            (side, row): stored
            for side, held in sides.items()
            for row, stored in signatures(held, [row for at, row in places if at == side]).items()
        }

    groups: defaultdict[GroupKind, list[StoredGroup]] = defaultdict(list)
    for group in find_duplicates(
        images,
        neighbours,
        lambda place: fingerprints.get(sides[place[0]].uid, place[1]),
        facts.__getitem__,
        distinct_pairs,
        lambda finished: job.report(finished, len(images)),
        signatures=signatures_of,
        across=across,
    ):
        parts = [key for key, match in group.matches.items() if match.relation != "same"]
        groups[group.kind].append(StoredGroup(members=list(group.members), parts=parts))
    Findings(collection, other).replace(groups)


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


def _read(sides: dict[bool, Collection]) -> tuple[dict[Place, Facts], set[tuple[Place, Place]]]:
    facts, marked = {}, defaultdict(list)
    for side, collection in sides.items():
        for record in collection.scan():
            if record.ready:
                facts[side, record.row] = Facts(
                    record.width, record.height, record.file.size, record.media_type
                )
                for mark in record.distinct_marks:
                    marked[mark].append((side, record.row))
    return facts, {pair for places in marked.values() for pair in combinations(places, 2)}
