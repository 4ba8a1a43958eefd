"""One query, from its target to an annotated page of results."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO

import numpy as np

from lookalike.arrays import Floats, Mask, Rows
from lookalike.descriptors import Spec
from lookalike.library.presenting import image_fields
from lookalike.mirror.catalog import Catalog, as_rows
from lookalike.mirror.collection import Mirror
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.mirror.space import Space
from lookalike.records import ImageRecord
from lookalike.retrieval.paging import Grouping, Hit, page, ranking
from lookalike.schemas.images import Annotation
from lookalike.schemas.search import Annotate, Copy, Query, Result, Results
from lookalike.tagging import adaptive_threshold
from lookalike.tags import tag_key
from lookalike_searcher.copies import verify
from lookalike_searcher.target import Target, resolve


def search(mirror: Mirror, query: Query, upload: BinaryIO | None, prints: Fingerprints) -> Results:
    spec = mirror.descriptors.choose(mirror.collection, query.descriptor)
    target = resolve(mirror, spec, query, upload)
    for _ in range(3):  # a deletion during the search would leave the page short
        space = mirror.space(spec, current=query.strategy == "nearest-cluster")
        hits = _ranking(mirror.catalog, space, query, target)
        copies: dict[int, Copy] = {}
        if query.copies and target.picture:
            itself = None if upload or query.crop else target.named_rows[0]
            verified, copies = verify(mirror.collection, target.picture, itself, hits, prints)
            hits = iter(verified)
        leading = list(islice(hits, query.offset + query.k))
        distances = dict(page(iter(leading), query.offset, query.k))
        records = mirror.collection.records(distances)
        unindexed = len(mirror.catalog.ready) - len(space.index)
        if len(records) == query.k or not _overtaken_by_deletion(mirror):
            break
    first_page = records
    if query.offset and query.annotate:  # annotations are the same on every page
        first_page = mirror.collection.records(row for row, _ in page(iter(leading), 0, query.k))
    return Results(
        descriptor=spec.name,
        results=[
            Result(
                **image_fields(record),
                score=_score(distances[row], spec, query),
                match=copies.get(row),
            )
            for row, record in records.items()
        ],
        annotations=_annotations(mirror, spec, query, target, list(first_page.values())),
        unindexed=unindexed,
    )


def _overtaken_by_deletion(mirror: Mirror) -> bool:
    before = mirror.catalog.ready.copy()
    mirror.catch_up()
    return not before <= mirror.catalog.ready


def _ranking(catalog: Catalog, space: Space, query: Query, target: Target) -> Iterator[Hit]:
    def nearest(depth: int, allowed: Mask | None) -> tuple[Rows, Floats]:
        return space.index.search(
            target.vector, depth, metric=query.metric, strategy=query.strategy, allowed=allowed
        )

    return ranking(nearest, _allowed(catalog, query), target.named_rows, _grouping(catalog, query))


def _allowed(catalog: Catalog, query: Query) -> Mask | None:
    if not (query.tags or query.without_tags or query.where or query.group_by):
        return None
    rows = catalog.ready
    for tag in query.tags:
        rows = rows & catalog.with_tag(tag)
    for name, wanted in query.where.items():
        rows = rows & catalog.with_value(name, wanted if isinstance(wanted, list) else [wanted])
    for tag in query.without_tags:
        rows = rows - catalog.with_tag(tag)
    return catalog.mask(rows)


def _grouping(catalog: Catalog, query: Query) -> Grouping | None:
    if query.group_by is None:
        return None
    group_of = partial(catalog.attribute_of, name=query.group_by)

    def mates_of(row: int) -> Rows:
        return as_rows(group.rows) if (group := group_of(row)) else np.array([row])

    # Leaving groups out could empty the nearest cluster, and so let the search into the next.
    return Grouping(group_of, None if query.strategy == "nearest-cluster" else mates_of)


def _score(distance: float, spec: Spec, query: Query) -> float:
    if spec.reads_text and query.metric == "euclidean":
        return round(1 - distance**2 / 2, 6)  # the cosine, for unit vectors
    return round(1 / (1 + distance), 6)


def _annotations(
    mirror: Mirror, spec: Spec, query: Query, target: Target, results: list[ImageRecord]
) -> list[Annotation]:
    if query.annotate is False:
        return []
    wanted = Annotate() if query.annotate is True else query.annotate
    skip = frozenset(map(tag_key, target.subject.rejected if target.subject else ()))
    if wanted.method == "adaptive-threshold":
        retrieved = [[tag_key(tag) for tag in record.taught] for record in results]
        found = adaptive_threshold.annotate(retrieved, top=wanted.top, skip=skip)
        if spare := wanted.top and wanted.top - len(found):
            found += [
                (key, 0.0) for key in sorted(mirror.vocabulary() - skip - {*dict(found)})[:spare]
            ]
    else:
        appearance, leave_out = target.appearance, target.named_rows
        if appearance is None:  # words have no look, so the best picture of them stands in
            if not results:
                return []
            appearance = mirror.space(spec).index.vectors(np.array([results[0].row]))[0]
            leave_out = [*leave_out, results[0].row]
        found = mirror.annotator(spec).annotate(
            appearance, top=wanted.top, skip=skip, leave_out=leave_out
        )
    return [Annotation(tag=mirror.spelling(key), confidence=round(p, 4)) for key, p in found]
