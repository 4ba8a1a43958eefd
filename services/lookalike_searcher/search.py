"""One query, from its target to an annotated page of results."""

from itertools import compress, islice
from typing import BinaryIO

import numpy as np

from lookalike.descriptors import Spec
from lookalike.errors import BadInput
from lookalike.metadata import reading
from lookalike.mirror import filtering
from lookalike.mirror.collection import Mirror
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.mirror.space import Space
from lookalike.records import ImageRecord
from lookalike.retrieval.paging import page
from lookalike.schemas.images import Annotation
from lookalike.schemas.search import Annotate, Copy, Query, Results
from lookalike.tagging import adaptive_threshold
from lookalike.tagging.examples import Asked
from lookalike.tags import tag_key
from lookalike_searcher.copies import verify
from lookalike_searcher.listing import listing
from lookalike_searcher.ranking import Ranker, Ranking
from lookalike_searcher.regions import matched_region, with_regions
from lookalike_searcher.results import ResultMaker, as_annotations
from lookalike_searcher.target import Target, resolve


def search(
    mirror: Mirror,
    query: Query,
    upload: BinaryIO | None,
    prints: Fingerprints,
    maker: ResultMaker | None = None,
) -> Results:
    """The queries of a batch share a `maker`."""
    maker = maker or ResultMaker(mirror)
    if not (upload or query.ranks):
        if query.unlike or query.crop or query.copies or query.regions:
            raise BadInput("A query needs an image, text, or the id of an image in `like`.")
        return listing(mirror, query, maker)
    spec = mirror.descriptors.choose(mirror.collection, query.descriptor)
    target = resolve(mirror, spec, query, upload)
    if query.regions:
        target = with_regions(mirror, spec, query, target)
    for _ in range(3):  # a deletion during the search would leave the page short
        ranking, space = _rank(mirror, spec, query, target)
        hits, copies = ranking.hits, dict[int, Copy]()
        if query.copies and target.picture:
            verified, copies = verify(mirror.collection, query, target, upload, hits, prints)
            hits = iter(verified)
        leading = list(islice(hits, query.offset + query.k))
        costs = dict(page(iter(leading), query.offset, query.k))
        unindexed = len(mirror.catalog.browsable) - len(space.index)
        if len(maker.records(costs)) == query.k or not _overtaken_by_deletion(mirror):
            break
        maker = ResultMaker(mirror)

    least = 0 if query.copies else query.min_relevance
    scored = ranking.scored(costs.items(), least)
    for row in scored.keys() & copies.keys():
        scored[row] |= {"relevance": 1.0, "match": copies[row]}
    for row in scored if target.regions else ():
        scored[row]["region"] = matched_region(space.index, query, target, row)
    annotations = []
    if query.annotate:  # from the first page, so that they are the same on every page
        best = maker.records(ranking.scored(page(iter(leading), 0, query.k), least))
        held = space.holds(np.array([it.row for it in best], np.int64))  # texts also find others
        annotations = _annotations(mirror, spec, query, target, upload, [*compress(best, held)])
    return Results(
        descriptor=spec.name,
        results=maker.results(query, scored),
        annotations=annotations,
        unindexed=unindexed,
        **vars(filtering.unknown_names(mirror.catalog, [*query.where, query.group_by])),
    )


def _rank(
    mirror: Mirror,
    spec: Spec,
    query: Query,
    target: Target,
) -> tuple[Ranking, Space]:
    bearings = mirror.descriptors.bearings(spec)
    space = mirror.space(spec, current=query.strategy == "nearest-cluster")
    catalog, allowed, groups = mirror.catalog, None, None
    if query.group_by or not query.lets_all_pass:
        selection = filtering.select(catalog, query)
        allowed = selection.rows
        groups = filtering.groups(catalog, query.group_by, selection) if query.group_by else None
    background = mirror.background(space, bearings)
    ranker = Ranker(catalog, space, bearings, background, query, target, allowed, groups)
    return ranker.rank(), space


def _overtaken_by_deletion(mirror: Mirror) -> bool:
    before = mirror.catalog.ready.copy()
    mirror.catch_up()
    return not before <= mirror.catalog.ready


def _annotations(
    mirror: Mirror,
    spec: Spec,
    query: Query,
    target: Target,
    upload: BinaryIO | None,
    results: list[ImageRecord],
) -> list[Annotation]:
    wanted = query.annotate if isinstance(query.annotate, Annotate) else Annotate()
    skip = frozenset(map(tag_key, target.subject.rejected if target.subject else ()))
    if wanted.method == "adaptive-threshold":
        retrieved = [[tag_key(tag) for tag in record.taught] for record in results]
        found = adaptive_threshold.annotate(retrieved, top=wanted.top, skip=skip)
        if spare := wanted.top and wanted.top - len(found):
            rest = mirror.vocabulary.keys.keys() - skip - {*dict(found)}
            found += [(key, 0.0) for key in sorted(rest)[:spare]]
    else:
        appearance, leave_out = target.appearance, target.named_rows
        if appearance is None:  # words have no look, so the best picture of them stands in
            if not results:
                return []
            appearance = mirror.space(spec).index.vectors(np.array([results[0].row]))[0]
            leave_out = [*leave_out, results[0].row]
        row = target.subject.row if target.subject and not upload else None
        read_facts = (lambda: reading.read(upload).facts) if upload else None
        asked = Asked(appearance, row, leave_out, rejected=skip)
        found = mirror.annotator(spec).annotate(asked, wanted.top, read_facts)
    return as_annotations(mirror, found)
