"""A search that tries regions of its query image."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image

from lookalike.arrays import Floats, Mask, Rows
from lookalike.descriptors import Spec
from lookalike.errors import NotFound
from lookalike.mirror import filtering
from lookalike.mirror.collection import Mirror
from lookalike.retrieval.distances import distances_to
from lookalike.retrieval.index import VectorIndex
from lookalike.retrieval.regions import LEADS_A_REGION, WHOLE, find_regions
from lookalike.schemas.search import Query
from lookalike_searcher.target import Target


def with_regions(mirror: Mirror, spec: Spec, query: Query, target: Target) -> Target:
    """The region that comes nearest to any image then stands for the query, as in annotations."""
    assert target.picture
    mirror.space(spec)  # if it is still being built, say so before the model has run

    def describe(picture: Image.Image) -> Floats:
        return mirror.descriptors.describe_query(spec, picture)

    def nearest(vector: Floats) -> dict[int, Floats]:
        allowed = None if query.lets_all_pass else filtering.select(mirror.catalog, query).rows
        index = mirror.space(spec).index
        rows, _ = index.search(vector, LEADS_A_REGION + len(target.named_rows), allowed=allowed)
        rows = rows[~np.isin(rows, target.named_rows)]
        return dict(zip(rows.tolist(), index.vectors(rows), strict=True))

    def thumbnails(rows: Sequence[int]) -> list[Image.Image]:
        found: list[Image.Image] = []
        for row in rows:
            with suppress(NotFound):  # deleted a moment ago
                found.append(
                    Image.open(io.BytesIO(mirror.collection.thumbnail(row)), "r", ["JPEG"])
                )
        return found

    def gap(vector: Floats) -> float:
        return min(
            (float(np.linalg.norm(vector - it)) for it in nearest(vector).values()), default=0
        )

    regions = find_regions(target.picture, describe, nearest, thumbnails)
    best = min((region.vector for region in regions), key=gap)
    return replace(target, vector=best, appearance=best, regions=regions)


def nearest_to_any(
    index: VectorIndex, query: Query, target: Target, depth: int, allowed: Mask | None
) -> tuple[Rows, Floats]:
    """Each row at its distance from the region that is nearest to it."""
    found = [
        index.search(
            it.vector, depth, metric=query.metric, strategy=query.strategy, allowed=allowed
        )
        for it in target.regions
    ]
    rows, distances = (np.concatenate(part) for part in zip(*found, strict=True))
    order = np.lexsort((rows, distances))
    firsts = order[np.sort(np.unique(rows[order], return_index=True)[1])][:depth]
    return rows[firsts], distances[firsts]


def matched_region(index: VectorIndex, query: Query, target: Target, row: int) -> list[float]:
    """As fractions of the whole query image, even if it was cropped."""
    vectors = np.array([region.vector for region in target.regions])
    distances = distances_to(index.vectors(np.array([row]))[0], vectors, query.metric)
    start, end = np.reshape(query.crop or WHOLE, (2, 2))
    corners = start + np.reshape(target.regions[int(distances.argmin())].box, (2, 2)) * (
        end - start
    )
    return [round(at, 4) for at in corners.ravel().tolist()]
