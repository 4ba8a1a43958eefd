"""How well a search by example or by words ranks a labelled set. Scores run from 0 to 1."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from lookalike.arrays import Floats, Mask, Rows
from lookalike.evaluation.dataset import Item
from lookalike.retrieval.distances import Halves, Metric, distances_to
from lookalike.retrieval.index import Strategy, VectorIndex
from lookalike.retrieval.kmeans import choose_k, fit_centroids, sample_size

METRICS: tuple[Metric, ...] = get_args(Metric)
STRATEGIES: tuple[Strategy, ...] = ("exact", "nearest-cluster", "auto")
CUTS = (1, 5, 10, 20, 50, 100)
TEXT_CUTS = (1, 5, 10)
PAGE = 20
CURVE_STEPS = 20


@dataclass(frozen=True)
class Ranking:
    metric: Metric
    precision_at: dict[int, float]
    recall_at: dict[int, float]
    mean_average_precision: float
    curve: list[float]  # interpolated precision at recall 0, 1 / CURVE_STEPS, ... 1


@dataclass(frozen=True)
class Search:
    metric: Metric
    strategy: Strategy
    clusters: int
    milliseconds: float  # mean CPU time of one search
    recall: float  # the share of the exact search's first page that it finds
    precision: float  # of its first page; a short page counts as misses


@dataclass(frozen=True)
class TextRanking:
    queries: int
    images: int
    recall_at: dict[int, float]


def sample_queries(candidates: Sequence[int], searched: int) -> list[int]:
    """Up to 1,000 of them, and down to 100 as the number of images to search grows."""
    count = min(max(20_000_000 // max(searched, 1), 100), 1_000)
    return sorted(np.random.default_rng(0).permutation(candidates)[:count].tolist())


class Protocol:
    """Who asks, who is searched, and what counts as relevant: an image that shares a tag.

    With a test split, its images search the others. Without one, each image searches all the
    others. Images without tags take no part, nor do queries to which nothing is relevant.
    """

    def __init__(self, items: Sequence[Item]) -> None:
        self._tags = [item.tags for item in items]
        tagged = [row for row, item in enumerate(items) if item.tags]
        test = [row for row in tagged if items[row].is_test]
        self.is_split = 0 < len(test) < len(tagged)
        searched = [row for row in tagged if not (self.is_split and items[row].is_test)]
        self.searched: Rows = np.array(searched, np.int64)
        having = defaultdict(list)
        for row in searched:
            for tag in items[row].tags:
                having[tag].append(row)
        self._having = {tag: np.array(rows) for tag, rows in having.items()}
        itself = 0 if self.is_split else 1
        answerable = [
            row
            for row in (test if self.is_split else tagged)
            if any(len(having.get(tag, ())) > itself for tag in items[row].tags)
        ]
        self.queries = sample_queries(answerable, len(searched))

    def relevant(self, query: int) -> Mask:
        """By row."""
        mask = np.zeros(len(self._tags), np.bool_)
        for tag in self._tags[query]:
            mask[self._having.get(tag, [])] = True
        return mask


def score_ranking(vectors: Halves, protocol: Protocol, metric: Metric) -> Ranking:
    """The means over the queries of a full ranking, with the query left out of its own results.

    Average precision is the mean of the precision at each relevant image's rank. Interpolated
    precision is the highest at that recall or beyond. In a set smaller than k, P@k is of all.
    """
    precisions, recalls, averages, curves = [], [], [], []
    for query in protocol.queries:
        distances = distances_to(vectors[query].astype(np.float32), vectors, metric)
        ranked = protocol.searched[np.argsort(distances[protocol.searched], kind="stable")]
        ranked = ranked[ranked != query]
        ranks = np.flatnonzero(protocol.relevant(query)[ranked]) + 1
        found = np.searchsorted(ranks, CUTS, side="right")
        precisions.append(found / np.minimum(CUTS, len(ranked)))
        recalls.append(found / len(ranks))
        at_each_hit = np.arange(1, len(ranks) + 1) / ranks
        averages.append(at_each_hit.mean())
        best_ahead = np.maximum.accumulate(at_each_hit[::-1])[::-1]
        hits_needed = -(-np.arange(CURVE_STEPS + 1) * len(ranks) // CURVE_STEPS)
        curves.append(best_ahead[np.maximum(hits_needed - 1, 0)])
    return Ranking(
        metric,
        dict(zip(CUTS, np.mean(precisions, axis=0).tolist(), strict=True)),
        dict(zip(CUTS, np.mean(recalls, axis=0).tolist(), strict=True)),
        float(np.mean(averages)),
        np.mean(curves, axis=0).tolist(),
    )


def compare_strategies(vectors: Halves, protocol: Protocol) -> list[Search]:
    """The searcher's index on the clusterer's centroids, with each metric and strategy."""
    rows = protocol.searched
    k = choose_k(len(rows))
    sample = np.random.default_rng(0).permutation(rows)[: sample_size(k)]
    centroids = fit_centroids(vectors[sample], k)
    index = VectorIndex(vectors.shape[1], centroids, lambda wanted: vectors[wanted])
    index.add(rows, vectors[rows])

    searches = []
    for metric in METRICS:
        runs = {each: _pages(index, vectors, protocol, metric, each) for each in STRATEGIES}
        for strategy, (pages, milliseconds) in runs.items():
            shares = [
                (
                    len(set(page) & set(exact)) / len(exact),
                    protocol.relevant(query)[page].sum() / len(exact),
                )
                for query, page, exact in zip(
                    protocol.queries, pages, runs["exact"][0], strict=True
                )
            ]
            recall, precision = np.mean(shares, axis=0).tolist()
            searches.append(
                Search(metric, strategy, len(centroids), milliseconds, recall, precision)
            )
    return searches


def _pages(
    index: VectorIndex, vectors: Halves, protocol: Protocol, metric: Metric, strategy: Strategy
) -> tuple[list[list[int]], float]:
    """Each query's first page without the query itself, and the mean time of a search in ms."""
    queries = vectors[protocol.queries].astype(np.float32)
    start = time.thread_time()
    found = [index.search(each, PAGE + 1, metric=metric, strategy=strategy)[0] for each in queries]
    milliseconds = 1000 * (time.thread_time() - start) / len(queries)
    pairs = zip(protocol.queries, found, strict=True)
    return [rows[rows != query][:PAGE].tolist() for query, rows in pairs], milliseconds


def score_texts(vectors: Halves, texts: Floats, owners: Sequence[int]) -> TextRanking:
    """How often the image `owners[i]` is among the k nearest to `texts[i]`. A tie is a loss."""
    ranks = []
    for text, owner in zip(texts, owners, strict=True):
        distances = distances_to(text, vectors, "euclidean")
        ranks.append(np.count_nonzero(distances <= distances[owner]))
    recall_at = {k: float(np.mean(np.array(ranks) <= k)) for k in TEXT_CUTS}
    return TextRanking(len(owners), len(vectors), recall_at)
