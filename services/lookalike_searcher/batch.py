"""Many queries in one request. They get the answers that they would get one by one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from lookalike.arrays import Floats, Rows
from lookalike.descriptors import Spec
from lookalike.errors import BadInput, Conflict, NotFound
from lookalike.mirror.collection import Mirror
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.retrieval.paging import FIRST_DEPTH
from lookalike.schemas.search import Answers, Batch, Query
from lookalike.turns import give_way
from lookalike_searcher.results import ResultMaker
from lookalike_searcher.search import search
from lookalike_searcher.target import callers_vector


def search_all(mirror: Mirror, batch: Batch, prints: Fingerprints) -> Answers:
    queries, maker, answers = batch.queries, ResultMaker(mirror), []
    found = _search_together(mirror, queries)
    maker.records(row for at, (rows, _) in found.items() for row in rows[: queries[at].k].tolist())
    for at, query in enumerate(queries):
        give_way()
        with _naming(at):
            answers.append(search(mirror, query, None, prints, maker, found.get(at)))
    return Answers(answers=answers)


def _search_together(mirror: Mirror, queries: list[Query]) -> dict[int, tuple[Rows, Floats]]:
    """The nearest for each plain query by vector, by its place in the batch."""
    plain: defaultdict[Spec, dict[int, Floats]] = defaultdict(dict)
    for at, query in enumerate(queries):
        if (
            query.vector
            and (query.metric, query.strategy) == ("euclidean", "auto")
            and query.lets_all_pass
            and not (query.text or query.like or query.unlike or query.group_by)
        ):
            with _naming(at):
                spec = mirror.descriptors.choose(mirror.collection, query.descriptor)
                plain[spec][at] = callers_vector(spec, query.vector)
    found: dict[int, tuple[Rows, Floats]] = {}
    for spec, vectors in plain.items():
        nearest = mirror.space(spec).index.search_many(np.stack([*vectors.values()]), FIRST_DEPTH)
        found.update(zip(vectors, nearest, strict=True))
    return found


@contextmanager
def _naming(place: int) -> Iterator[None]:
    try:
        yield
    except (BadInput, Conflict, NotFound) as error:
        raise type(error)(f"queries.{place}: {error}") from error
