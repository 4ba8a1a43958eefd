"""Stored suggestions, bulk steps, and what to review next."""

from collections import Counter, defaultdict

import numpy as np

from lookalike.library.presenting import present
from lookalike.library.tags import PICTURES_OF_A_STEP, bulk_step
from lookalike.mirror import upkeep
from lookalike.mirror.catalog import Posting, union
from lookalike.mirror.collection import Mirror
from lookalike.schemas.images import Annotation, Images
from lookalike.schemas.questions import Nothing, RowList, Step, StepPage
from lookalike.schemas.tagging import (
    BulkAccept,
    BulkSteps,
    ReviewSize,
    Suggestion,
    SuggestionPage,
    Suggestions,
    SuggestionState,
    least_percent,
)
from lookalike.storage import suggesting
from lookalike.tagging.examples import Asked
from lookalike.tagging.review import most_instructive
from lookalike.tags import tag_key

_REVIEW_POOL = 200


def listing(mirror: Mirror, asked: SuggestionPage) -> Suggestions:
    every = _open(mirror, asked.tag, 0)
    if asked.tag and not asked.below:
        every = [posting for posting in every if posting.key == tag_key(asked.tag)]
    postings = [it for it in every if int(it.detail) >= least_percent(asked.min_confidence)]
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
    waiting = len(upkeep.waiting(mirror))
    state = "open" if every else _why_none(mirror, asked.tag, waiting)
    return Suggestions(suggestions=found, total=total, state=state, waiting=waiting)


def rows_suggested(mirror: Mirror, asked: BulkAccept) -> RowList:
    return RowList(rows=list(union(_open(mirror, asked.tag, asked.min_confidence))))


def steps(mirror: Mirror, _: Nothing) -> BulkSteps:
    thresholds, listed = suggesting.thresholds(mirror.collection).all(), []
    for step, postings in sorted(_by_step(mirror).items(), reverse=True):
        rows, given = union(postings), Counter({it.text: len(it.rows) for it in postings})
        first = mirror.collection.records(rows[:PICTURES_OF_A_STEP]).values()
        least = thresholds[step].min_confidence if step in thresholds else None
        listed.append(bulk_step(step, len(rows), given, least, list(first)))
    return BulkSteps(steps=listed)


def images_of_step(mirror: Mirror, asked: StepPage) -> Images:
    rows = union(_by_step(mirror)[asked.step])
    records = mirror.collection.records(rows[place] for place in range(len(rows))[asked.window])
    return Images(images=[present(record) for record in records.values()], total=len(rows))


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
    weighed = annotator.weigh(rows.tolist())
    found = [
        annotator.choose(Asked(vector, held=catalog.context), weighed.get(row, {}))
        for row, vector in zip(rows.tolist(), vectors, strict=True)
    ]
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


def _why_none(mirror: Mirror, tag: str | None, waiting: int) -> SuggestionState:
    if tag and tag_key(tag) not in mirror.vocabulary.keys:
        return "no-such-tag"
    if tag:
        is_known = suggesting.checks(mirror.collection).get(tag_key(tag)) is not None
    else:
        is_known = mirror.last_run.vocabulary == mirror.vocabulary.digest
    return "reviewed" if is_known and not waiting else "not-worked-out"


def _open(mirror: Mirror, tag: str | None, min_confidence: float) -> list[Posting]:
    catalog = mirror.catalog
    postings = (
        catalog.postings_within(tag_key(tag), "suggested")
        if tag
        else catalog.postings(None, "suggested")
    )
    return [posting for posting in postings if int(posting.detail) >= least_percent(min_confidence)]


def _by_step(mirror: Mirror) -> defaultdict[str, list[Posting]]:
    by_step = defaultdict(list)
    for posting in mirror.catalog.postings(None, "bulk"):
        by_step[str(posting.detail)].append(posting)
    return by_step
