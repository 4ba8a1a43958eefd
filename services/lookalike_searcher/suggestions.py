"""Stored suggestions, bulk steps, and what to review next."""

from collections import defaultdict

import numpy as np

from lookalike.library.presenting import present
from lookalike.mirror.catalog import Posting, union
from lookalike.mirror.collection import Mirror
from lookalike.schemas.images import Annotation, Images
from lookalike.schemas.questions import Nothing, RowList, Step
from lookalike.schemas.tagging import (
    BulkAccept,
    BulkSteps,
    ReviewSize,
    Suggestion,
    SuggestionPage,
    Suggestions,
    bulk_step,
    least_percent,
)
from lookalike.tagging.review import most_instructive
from lookalike.tags import tag_key

_REVIEW_POOL = 200


def listing(mirror: Mirror, asked: SuggestionPage) -> Suggestions:
    postings = _open(mirror, asked.tag, asked.min_confidence)
    postings.sort(key=lambda posting: (-int(posting.detail), posting.text))
    chosen: list[tuple[Posting, int]] = []
    total = 0
    for posting in postings:
        start, stop = (max(edge - total, 0) for edge in (asked.offset, asked.offset + asked.k))
        chosen += [(posting, posting.rows[at]) for at in range(len(posting.rows))[start:stop]]
        total += len(posting.rows)
    records = mirror.collection.records(row for _, row in chosen)
    found = [
        Suggestion(tag=it.text, confidence=int(it.detail) / 100, image=present(records[row]))
        for it, row in chosen
        if row in records
    ]
    return Suggestions(suggestions=found, total=total)


def rows_suggested(mirror: Mirror, asked: BulkAccept) -> RowList:
    return RowList(rows=list(union(_open(mirror, asked.tag, asked.min_confidence))))


def steps(mirror: Mirror, _: Nothing) -> BulkSteps:
    newest_first = sorted(_by_step(mirror).items(), reverse=True)
    return BulkSteps(steps=[bulk_step(step, len(union(found))) for step, found in newest_first])


def rows_of_step(mirror: Mirror, asked: Step) -> RowList:
    return RowList(rows=list(union(_by_step(mirror)[asked.step])))


def review(mirror: Mirror, asked: ReviewSize) -> Images:
    """Images that nobody has described or corrected, with fresh suggestions."""
    spec = mirror.descriptors.choose(mirror.collection, None)
    space, annotator, catalog = mirror.space(spec), mirror.annotator(spec), mirror.catalog
    unseen = catalog.ready - catalog.looked_at.rows
    chance = np.random.default_rng(len(catalog.looked_at.rows))
    places = chance.choice(len(unseen), min(len(unseen), _REVIEW_POOL), replace=False)
    rows, halves = space.vectors.present(np.array([unseen[at] for at in places.tolist()], np.int64))
    vectors = halves.astype(np.float32)
    found = [annotator.annotate(vector, skip=catalog.context) for vector in vectors]
    chosen = {int(rows[at]): found[at] for at in most_instructive(vectors, found, asked.k)}
    images = []
    for row, record in mirror.collection.records(chosen).items():
        image = present(record)
        image.suggestions = [
            Annotation(tag=mirror.spelling(key), confidence=round(confidence, 2))
            for key, confidence in chosen[row]
        ]
        images.append(image)
    return Images(images=images, total=len(unseen))


def _open(mirror: Mirror, tag: str | None, min_confidence: float) -> list[Posting]:
    postings = mirror.catalog.postings(tag_key(tag) if tag else None, "suggested")
    return [posting for posting in postings if int(posting.detail) >= least_percent(min_confidence)]


def _by_step(mirror: Mirror) -> defaultdict[str, list[Posting]]:
    by_step = defaultdict(list)
    for posting in mirror.catalog.postings(None, "bulk"):
        by_step[str(posting.detail)].append(posting)
    return by_step
