"""Many queries in one request. They get the answers that they would get one by one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched

import numpy as np

from lookalike.errors import BadInput, Conflict, NotFound
from lookalike.finding.relevance import PictureJudge
from lookalike.mirror.collection import Mirror
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.retrieval.distances import distances_to
from lookalike.retrieval.paging import FIRST_DEPTH, page
from lookalike.schemas.search import Answers, Batch, Query, Results
from lookalike.tagging import learned
from lookalike.tagging.examples import Asked
from lookalike.turns import give_way
from lookalike_searcher.ranking import Ranking
from lookalike_searcher.results import ResultMaker, as_annotations
from lookalike_searcher.search import search
from lookalike_searcher.target import callers_vector

# A query that sets no other field is answered together with its like.
_PLAIN = {"vector", "descriptor", "k", "offset", "min_relevance", "with_vectors", "annotate"}
_DEFAULTS = {name: value for name, value in vars(Query()).items() if name not in _PLAIN}


def search_all(mirror: Mirror, batch: Batch, prints: Fingerprints) -> Answers:
    maker, answers = ResultMaker(mirror), dict[int, Results]()
    plain: defaultdict[str | None, dict[int, Query]] = defaultdict(dict)
    for at, query in enumerate(batch.queries):
        if _is_plain(query):
            plain[query.descriptor][at] = query
    for descriptor, queries in plain.items():
        answers.update(_search_together(mirror, descriptor, queries, maker))
    for at, query in enumerate(batch.queries):
        if at not in answers:
            give_way()
            with _naming(at):
                answers[at] = search(mirror, query, None, prints, maker)
    return Answers(answers=[answers[at] for at in sorted(answers)])


def _is_plain(query: Query) -> bool:
    return (
        query.vector is not None
        and query.offset + query.k <= FIRST_DEPTH
        and isinstance(query.annotate, bool)
        and all(getattr(query, name) == value for name, value in _DEFAULTS.items())
    )


def _search_together(
    mirror: Mirror, descriptor: str | None, queries: dict[int, Query], maker: ResultMaker
) -> dict[int, Results]:
    """By place in the batch. A query that a deletion has overtaken is left unanswered."""
    with _naming(min(queries)):
        spec = mirror.descriptors.choose(mirror.collection, descriptor)
    vectors = {}
    for at, query in queries.items():
        with _naming(at):
            vectors[at] = callers_vector(spec, query.vector or [])
    bearings, space = mirror.descriptors.bearings(spec), mirror.space(spec)
    background = mirror.background(space, bearings)
    unindexed = len(mirror.catalog.browsable) - len(space.index)
    nearest = space.index.search_many(np.stack([*vectors.values()]), FIRST_DEPTH)

    scored = {}
    for (at, query), (rows, distances) in zip(queries.items(), nearest, strict=True):
        if len(rows):
            hits = zip(rows.tolist(), distances.tolist(), strict=True)
            around = distances_to(vectors[at], background, "euclidean")
            ranking = Ranking.by_distance(
                hits, PictureJudge.against(around, distances), spec, query
            )
            scored[at] = ranking.scored(page(hits, query.offset, query.k), query.min_relevance)
    maker.records(row for rows in scored.values() for row in rows)

    answers = {}
    for at, wanted in scored.items():
        give_way()
        if len(results := maker.results(queries[at], wanted)) == len(wanted):
            answers[at] = Results(
                descriptor=spec.name, results=results, annotations=[], unindexed=unindexed
            )
    for places in batched((at for at in answers if queries[at].annotate), learned.BATCH):
        give_way()
        found = mirror.annotator(spec).annotate_all([Asked(vectors[at]) for at in places])
        for at, suggestions in zip(places, found, strict=True):
            answers[at].annotations = as_annotations(mirror, suggestions)
    return answers


@contextmanager
def _naming(place: int) -> Iterator[None]:
    try:
        yield
    except (BadInput, Conflict, NotFound) as error:
        raise type(error)(f"queries.{place}: {error}") from error
