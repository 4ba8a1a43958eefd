"""The audit of a collection."""

import io
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import batched

import numpy as np
from PIL import Image

from lookalike.auditing.clarity import Clarity
from lookalike.auditing.findings import Found, Subject, audit
from lookalike.copies.judging import examine, search_side
from lookalike.errors import Conflict, NotFound
from lookalike.library.audit import blinded, splits_of
from lookalike.library.duplicates.candidates import candidate
from lookalike.limits import MAX_FINDINGS_OF_A_KIND
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.retrieval.distances import Halves
from lookalike.storage import audit as stored
from lookalike.storage.collection import Collection
from lookalike.storage.signatures import signatures
from lookalike.storage.vectors import Vectors
from lookalike.tags import tag_key
from lookalike_clusterer.job import Job

_PROGRESS = 1_000
_READING = 0.3  # of the work
_WITNESSES = 3


def run(job: Job, split: str, afresh: bool) -> None:
    collection, fingerprints = job.collection, Fingerprints(job.store.objects)
    rows, subjects, vectors = _read(job, split)

    def are_copies(first: int, second: int) -> bool:
        return _are_copies(collection, fingerprints, [rows[first], rows[second]])

    def progress(share: float) -> None:
        job.report(round(_PROGRESS * (_READING + share * (1 - _READING))), _PROGRESS)

    found, counts = [], Counter[str]()
    for finding in audit(subjects, vectors, are_copies, progress):
        counts[finding.kind] += 1
        if counts[finding.kind] <= MAX_FINDINGS_OF_A_KIND:
            found.append(finding)
    if afresh:
        stored.forget_dismissals(collection)
    findings = tuple(
        stored.StoredFinding(
            it.kind,
            rows[it.place],
            round(it.score, 4),
            it.tag and blinded(it.tag),
            it.likelier and blinded(it.likelier),
            None if it.other is None else rows[it.other],
        )
        for it in found
    )
    witnesses = _witnesses(found, rows, subjects)
    stored.keep_audit(
        collection,
        stored.StoredAudit(
            ended=int(time.time()), split=split, findings=findings, witnesses=witnesses
        ),
    )


def _are_copies(collection: Collection, fingerprints: Fingerprints, rows: list[int]) -> bool:
    """Thumbnails decide for photos. Two pages can differ in print that only their files show."""
    pair = [
        candidate(collection, record, fingerprint)
        for row, record in collection.records(rows).items()
        if (fingerprint := fingerprints.get(collection.uid, row))
    ]
    if len(pair) < 2:  # one was deleted a moment ago
        return False
    one, other = pair
    comparison = one.finder.compare(other.fingerprint)
    if not (comparison.match and (one.fingerprint.is_page or other.fingerprint.is_page)):
        return bool(comparison.match)
    verdict = examine(one, other, comparison, search_side(one, other), ranking=False)
    return verdict.kind in ("copies", "versions")


def _read(job: Job, split: str) -> tuple[list[int], list[Subject], Halves]:
    collection, counts = job.collection, job.collection.counts()
    spec = job.descriptors.choose(collection, None)
    rows, subjects, chunks = [], [], [np.empty((0, spec.width), np.float16)]
    for batch in batched((it for it in collection.scan() if it.ready), 2_000):
        job.report(round(_PROGRESS * _READING * batch[0].row / max(counts.rows, 1)), _PROGRESS)
        own = [record.row for record in batch]
        described, vectors = Vectors(collection, spec).present(np.array(own))
        if len(described) < len(own) and job.store.extraction.depth():
            raise Conflict(f"The {spec.name} vectors are still being extracted. Try again later.")
        clarity, signature = _clarities(collection, own), signatures(collection, own)
        records = {record.row: record for record in batch}
        for row in described.tolist():
            files, tags = records[row].present_files, frozenset(map(tag_key, records[row].taught))
            splits = splits_of(files, split)
            subjects.append(Subject(tags, splits, len(files), clarity.get(row), signature.get(row)))
            rows.append(row)
        chunks.append(vectors)
    return rows, subjects, np.vstack(chunks)


def _clarities(collection: Collection, rows: list[int]) -> dict[int, Clarity]:
    """The extractor measures it. Images from before it did are measured here, once."""
    known, measured = stored.clarities(collection, rows), {}
    for row in set(rows) - known.keys():
        with suppress(NotFound):  # deleted a moment ago
            thumbnail = Image.open(io.BytesIO(collection.thumbnail(row)), formats=["JPEG"])
            measured[row] = Clarity.of(thumbnail.convert("RGB")).to_bytes()
    if measured:
        stored.put_clarities(collection, measured)
    return {row: Clarity.from_bytes(it) for row, it in (known | measured).items()}


def _witnesses(
    found: Sequence[Found], rows: Sequence[int], subjects: Sequence[Subject]
) -> dict[str, list[int]]:
    """For each tag that a fix would add; by preference, images that no fix will change."""
    wanted = {it.tag if it.kind == "missing-tag" else it.likelier for it in found}
    doubted = {it.place for it in found}
    witnesses = defaultdict[str, list[int]](list)
    for place in sorted(range(len(rows)), key=doubted.__contains__):
        for tag in subjects[place].tags & wanted:
            if len(witnesses[tag]) < _WITNESSES:
                witnesses[tag].append(rows[place])
    return {blinded(tag): own for tag, own in witnesses.items()}
