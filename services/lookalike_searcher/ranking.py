"""The order of a search's results, and the score and relevance of each."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Mask, Rows
from lookalike.descriptors import Spec
from lookalike.finding import relevance, text_match
from lookalike.finding.bearings import Bearings
from lookalike.finding.relevance import Judge, PictureJudge, WordJudge
from lookalike.finding.text_match import Evidence
from lookalike.mirror.catalog import Catalog
from lookalike.mirror.space import Space
from lookalike.retrieval.distances import distances_to
from lookalike.retrieval.paging import Grouping, Hit, ranking
from lookalike.schemas.search import Query
from lookalike_searcher.regions import nearest_to_any
from lookalike_searcher.target import Target
from lookalike_searcher.wording import Wording, evidence

_UNSEEN = -4.0  # the log-odds of a picture that the model has yet to describe


@dataclass(frozen=True)
class Ranking:
    """A hit is a row and a cost. Costs rise, as far as the index is exact."""

    hits: Iterator[Hit]
    score: Callable[[float], float]
    log_odds: Callable[[float], float]

    @classmethod
    def by_distance(cls, hits: Iterator[Hit], judge: Judge, spec: Spec, query: Query) -> Ranking:
        if spec.unit and query.metric == "euclidean":
            return cls(hits, lambda distance: 1 - distance**2 / 2, judge.log_odds)  # the cosine
        return cls(hits, lambda distance: 1 / (1 + distance), judge.log_odds)

    def scored(self, hits: Iterable[Hit], least_relevance: float) -> dict[int, dict[str, Any]]:
        """By row, the `score` and `relevance` of those that are relevant enough."""
        return {
            row: {"score": round(self.score(cost), 6), "relevance": likely}
            for row, cost in hits
            if (likely := round(relevance.chance(self.log_odds(cost)), 4)) >= least_relevance
        }


@dataclass(frozen=True)
class Ranker:
    catalog: Catalog
    space: Space
    bearings: Bearings
    background: Floats
    query: Query
    target: Target
    allowed: Mask | None
    groups: NDArray[np.uint64] | None

    def rank(self) -> Ranking:
        if self.target.wording:
            return self._by_words(self.target.wording)
        leading, hits = _peek(self._nearest(self.allowed))
        return Ranking.by_distance(hits, self._judge(leading), self.space.vectors.spec, self.query)

    def _by_words(self, wording: Wording) -> Ranking:
        """Pictures with the same textual evidence keep the order of their distances. So each kind
        of evidence is searched by itself, and the results are merged by their log-odds."""
        handicaps: dict[int, float] = {}

        def note_blanks(rows: Rows) -> None:
            found = relevance.blank_handicaps(self.bearings, self.space.index.vectors(rows))
            handicaps.update(zip(rows[found > 0].tolist(), found[found > 0].tolist(), strict=True))

        def costs(hits: Iterator[Hit], given: Evidence) -> Iterator[Hit]:
            held_back: list[tuple[float, int]] = []
            for row, distance in hits:
                log_odds = judge.log_odds(distance)
                heapq.heappush(held_back, (-given.log_odds(log_odds - handicaps.get(row, 0)), row))
                least_to_come = -given.log_odds(log_odds)
                while held_back and held_back[0][0] <= least_to_come:
                    yield heapq.heappop(held_back)[::-1]
            yield from (entry[::-1] for entry in sorted(held_back))

        tiers = list(self._tiers(wording))
        streams = [(given, *_peek(self._nearest(rows, note_blanks))) for given, rows in tiers]
        judge = self._judge(np.sort(np.concatenate([leading for _, leading, _ in streams])))
        merged = heapq.merge(
            *(costs(hits, given) for given, _, hits in streams),
            *(self._undescribed(given, rows) for given, rows in tiers if given.alone > 0),
            key=lambda hit: hit[1],
        )
        scale = judge if isinstance(judge, WordJudge) else WordJudge(0, wording.spread)
        return Ranking(self._one_a_group(merged), lambda cost: scale.fit_at(-cost), lambda it: -it)

    def _tiers(self, wording: Wording) -> Iterator[tuple[Evidence, Mask | None]]:
        """Each allowed row in the tier of its strongest evidence."""
        rest = self.allowed
        for given, rows in evidence(self.catalog, wording):
            if rest is None:
                rest = np.ones(self.catalog.table.size, np.bool_)
            tier = rest & self.catalog.mask(rows)[: len(rest)]
            if tier.any():
                yield given, tier
                rest = rest & ~tier
        yield text_match.NONE, rest

    def _undescribed(self, given: Evidence, tier: Mask | None) -> Iterator[Hit]:
        """A caption finds its picture before the model has seen it."""
        rows = np.flatnonzero(tier if tier is not None else [])
        return ((row, -given.log_odds(_UNSEEN)) for row in rows[~self.space.holds(rows)].tolist())

    def _judge(self, leading: Floats) -> Judge:
        vector, wording = self.target.vector, self.target.wording
        leading = leading if len(leading) else np.ones(1, np.float32)
        background = distances_to(vector, self.background, self.query.metric)
        if wording and not wording.by_examples:
            level = 1 + float(vector @ vector) - 2 * wording.usual_cosine
            return WordJudge.of(
                level, wording.spread, background, float(leading[0]), wording.meaninglessness
            )
        if self.query.text and not wording:
            return WordJudge.against(background, float(leading[0]))
        return PictureJudge.against(background, leading)

    def _nearest(
        self, allowed: Mask | None, inspect: Callable[[Rows], None] = lambda rows: None
    ) -> Iterator[Hit]:
        query, groups = self.query, self.groups

        def search(depth: int, among: Mask | None) -> tuple[Rows, Floats]:
            if self.target.regions:
                return nearest_to_any(self.space.index, query, self.target, depth, among)
            rows, distances = self.space.index.search(
                self.target.vector,
                depth,
                metric=query.metric,
                strategy=query.strategy,
                allowed=among,
            )
            inspect(rows)
            return rows, distances

        if groups is None:
            return ranking(search, allowed, self.target.named_rows)

        def mates_of(row: int) -> Rows:
            return np.flatnonzero(groups == groups[row]) if groups[row] else np.array([row])

        # Leaving groups out could empty the nearest cluster, and so let the search into the next.
        grouping = Grouping(
            lambda row: int(groups[row]) or None,
            None if query.strategy == "nearest-cluster" else mates_of,
        )
        return ranking(search, allowed, self.target.named_rows, grouping)

    def _one_a_group(self, hits: Iterator[Hit]) -> Iterator[Hit]:
        seen = set()
        for hit in hits:
            group = 0 if self.groups is None else int(self.groups[hit[0]])
            if not group or group not in seen:
                seen.add(group)
                yield hit


def _peek(hits: Iterator[Hit]) -> tuple[Floats, Iterator[Hit]]:
    """The first few distances, and all the hits."""
    leading = list(islice(hits, 3))
    return np.array([distance for _, distance in leading], np.float32), chain(leading, hits)
