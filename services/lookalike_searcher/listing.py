"""What passes a filter: by page, in counts, and as rows."""

import numpy as np

from lookalike.finding import counts
from lookalike.finding.orders import from_cursor, to_cursor
from lookalike.mirror import filtering
from lookalike.mirror.collection import Mirror
from lookalike.schemas.filters import FacetQuery, Facets, FacetValue, Filter
from lookalike.schemas.questions import Passing
from lookalike.schemas.search import Query, Results
from lookalike_searcher.results import ResultMaker


def listing(mirror: Mirror, query: Query, maker: ResultMaker) -> Results:
    catalog, table, sort = mirror.catalog, mirror.catalog.table, query.sort or "-added"
    after = from_cursor(sort, query.cursor) if query.cursor else None
    selection = filtering.select(catalog, query)
    wanted = selection.rows
    if query.group_by:  # the first of each group in this order stands for it
        in_order = table.page(wanted, sort, 0, table.size)
        groups = filtering.groups(catalog, query.group_by, selection).take(in_order)
        wanted = np.zeros_like(wanted)
        wanted[in_order[groups == 0]] = True
        wanted[in_order[np.unique(groups, return_index=True)[1]]] = True
    rows = table.page(wanted, sort, query.offset, query.k + 1, after).tolist()
    cursor = to_cursor(sort, table.position(sort, rows[-2])) if len(rows) > query.k else None
    return Results(
        descriptor=query.descriptor or mirror.collection.descriptors[0],
        results=maker.results(query, {row: {} for row in rows[: query.k]}),
        annotations=[],
        unindexed=0,
        total=int(np.count_nonzero(wanted)),
        cursor=cursor,
        **vars(filtering.unknown_names(catalog, [*query.where, query.group_by])),
    )


def facets(mirror: Mirror, asked: FacetQuery) -> Facets:
    catalog, found = mirror.catalog, {}
    selection = filtering.select(catalog, asked)
    attributes = {by: filtering.attribute_meant(catalog, by) for by in asked.names}
    for by, attribute in attributes.items():
        counted = filtering.count(catalog, asked, selection, by, asked.k).items()
        if by.removeprefix(filtering.FACT) in counts.DATES and not attribute:
            listed = sorted(counted, reverse=True)
        else:
            listed = sorted(counted, key=lambda pair: (-pair[1], str(pair[0])))[: asked.k]
        found[by] = [FacetValue(value=value, count=count) for value, count in listed]
    return Facets(
        total=int(np.count_nonzero(selection.rows)),
        facets=found,
        **vars(filtering.unknown_names(catalog, [*asked.where, *attributes.values()])),
    )


def rows_passing(mirror: Mirror, asked: Filter) -> Passing:
    rows = np.flatnonzero(filtering.select(mirror.catalog, asked).rows)
    return Passing(rows=rows.tolist(), **vars(filtering.unknown_names(mirror.catalog, asked.where)))
