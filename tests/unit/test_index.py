from functools import cached_property

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances_argmin

from lookalike.retrieval import index as index_module
from lookalike.retrieval import probing, vector_cache
from lookalike.retrieval.index import VectorIndex
from lookalike.retrieval.kmeans import fit_centroids

COUNT = 4_000
SCAN_LIMIT = 800
METRICS = ["euclidean", "cityblock"]
STRATEGIES = ["auto", "exact", "nearest-cluster"]


@pytest.fixture(autouse=True)
def small_collections_count_as_large(monkeypatch):
    monkeypatch.setattr(index_module, "scan_limit", lambda width: SCAN_LIMIT)
    monkeypatch.setattr(probing, "_FIRST_ROWS", 100)


class Collection:
    """Overlapping groups in a few dimensions, laid into `width`, and the store that holds them."""

    def __init__(self, width, seed=0):
        random = np.random.default_rng(seed)
        hidden = random.normal(size=(30, 24))[random.integers(30, size=COUNT + 20)]
        hidden += random.normal(size=hidden.shape)
        vectors = hidden @ random.normal(size=(24, width)) + 5 * random.normal(size=width)
        vectors += random.normal(size=vectors.shape)
        if width == 768:
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        self.width = width
        self.stored = vectors[:COUNT].astype(np.float16)
        self.vectors = self.stored.astype(np.float64)
        self.queries = vectors[COUNT:].astype(np.float32)
        self.centroids = fit_centroids(self.stored[:600], 50)
        self.reset()

    def reset(self):
        self.deleted = np.zeros(COUNT, bool)
        self.fetched = 0

    def fetch(self, rows):
        self.fetched += len(rows)
        vectors = self.stored[rows]
        vectors[self.deleted[rows]] = np.nan
        vectors.flags.writeable = False  # as when read from bytes
        return vectors

    @cached_property
    def whole(self):
        """An index of every row, for tests that only read it."""
        return self.index()

    def index(self, rows=range(COUNT), centroids=...):
        centroids = self.centroids if centroids is ... else centroids
        words = np.eye(768, dtype=np.float32)[653] if self.width == 768 else None
        index = VectorIndex(self.width, centroids, self.fetch, words)
        index.add(np.array(rows, int), self.stored[rows])
        return index

    def nearest(self, queries, k, metric="euclidean", allowed=None):
        rows = np.arange(COUNT) if allowed is None else np.flatnonzero(allowed)
        distances = cdist(queries, self.vectors[rows], metric)
        return rows[np.argsort(distances, axis=1, kind="stable")[:, :k]]

    def recall(self, index, queries=None, metric="euclidean", allowed=None):
        queries = self.queries if queries is None else queries
        found = [index.search(query, 10, metric=metric, allowed=allowed)[0] for query in queries]
        assert {len(rows) for rows in found} == {10}
        assert allowed is None or allowed[found].all()
        truth = self.nearest(queries, 10, metric, allowed)
        return np.mean([np.isin(right, rows) for right, rows in zip(truth, found, strict=True)])


@pytest.fixture(scope="module")
def collections():
    return {width: Collection(width) for width in (10, 70, 768)}


@pytest.fixture(params=[10, 70, 768])
def data(request, collections):
    collections[request.param].reset()
    return collections[request.param]


@pytest.fixture
def wide(collections):
    collections[768].reset()
    return collections[768]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("strategy", "count"), [("exact", COUNT), ("auto", SCAN_LIMIT)])
def test_exact_search_and_a_small_collection_agree_with_scipy(data, metric, strategy, count):
    query = data.queries[0]
    rows, distances = data.index(range(count)).search(query, 25, metric=metric, strategy=strategy)
    expected = cdist([query], data.vectors[:count], metric)[0]
    assert np.array_equal(rows, np.argsort(expected)[:25])
    assert np.allclose(distances, expected[rows], rtol=1e-5)


@pytest.mark.parametrize("metric", METRICS)
def test_auto_finds_the_nearest_and_gives_their_true_distances(data, metric):
    index = data.whole
    assert data.recall(index, metric=metric) >= 0.95
    rows, distances = index.search(data.vectors[7].astype(np.float32), 30, metric=metric)
    assert (rows[0], distances[0]) == (7, 0)
    assert np.allclose(distances, cdist(data.vectors[7:8], data.vectors[rows], metric), rtol=1e-5)


@pytest.mark.parametrize("fit", ["none", "two clusters", "one corner"])
def test_recall_holds_with_centroids_that_do_not_fit(data, fit):
    centroids = {
        "none": lambda: None,
        "two clusters": lambda: fit_centroids(data.stored[:200], 2),
        "one corner": lambda: fit_centroids(
            data.stored[data.nearest(data.queries[:1], 300)[0]], 30
        ),
    }[fit]()
    assert data.recall(data.index(centroids=centroids)) >= 0.95


@pytest.mark.parametrize(("axis", "leaning"), [(0, -0.9), (653, -0.9), (653, 0)])
def test_recall_holds_for_queries_far_from_every_vector(wide, axis, leaning):
    queries = np.random.default_rng(1).normal(size=(20, 768)).astype(np.float32) / 60
    queries[:, axis] = leaning
    assert wide.recall(wide.whole, queries) >= 0.95


@pytest.mark.parametrize("share", [0.01, 0.05, 0.2, 0.9])
def test_recall_holds_under_a_filter(data, share):
    allowed = np.random.default_rng(1).random(COUNT) < share
    assert data.recall(data.whole, allowed=allowed) >= 0.95


@pytest.mark.parametrize("matches", [150, 1_000])
def test_a_filter_whose_matches_lie_far_off_but_for_one_still_gives_the_nearest(data, matches):
    order = data.nearest(data.queries[:1], COUNT)[0]
    allowed = np.isin(np.arange(COUNT), [order[0], *order[-matches:]])
    assert data.recall(data.whole, data.queries[:1], allowed=allowed) >= 0.9


def test_outliers_of_near_clusters_do_not_hide_a_tight_group_farther_off():
    random = np.random.default_rng(0)
    centroids = np.eye(768, dtype=np.float32)[:61] * np.linspace(0.3, 0.7, 61, dtype="f")[:, None]
    clusters = np.repeat(np.arange(61), 50)
    spread = np.where(clusters < 60, 0.7, 0.1)[:, None] / 768**0.5
    stored = (centroids[clusters] + spread * random.normal(size=(3_050, 768))).astype(np.float16)
    index = VectorIndex(768, centroids, lambda rows: stored[rows])
    index.add(np.arange(3_050), stored)
    rows, _ = index.search(np.zeros(768, np.float32), 10)
    assert set(rows) == set(np.argsort(np.linalg.norm(stored.astype(float), axis=1))[:10])


@pytest.mark.parametrize("strategy", ["auto", "exact"])
def test_as_many_rows_come_back_as_are_asked_for_held_and_allowed(data, strategy):
    index = data.index()
    index.remove(np.arange(5))

    def found(k, allowed):
        return index.search(data.queries[0], k, strategy=strategy, allowed=allowed)[0].tolist()

    assert sorted(found(11_000, None)) == list(range(5, COUNT))
    assert sorted(found(50, np.ones(8, bool))) == [5, 6, 7]
    assert sorted(found(50, np.arange(3 * COUNT) >= COUNT - 1)) == [COUNT - 1]
    assert found(50, np.zeros(0, bool)) == found(0, None) == []
    assert len(set(found(1_500, np.arange(COUNT) % 2 == 0))) == 1_500


@pytest.mark.parametrize("metric", METRICS)
def test_nearest_cluster_searches_the_one_nearest_cluster_that_holds_a_match(data, metric):
    index, query = data.whole, data.queries[0]
    clusters = pairwise_distances_argmin(data.vectors, data.centroids.astype(float))
    assert np.array_equal(index.clusters, clusters)
    first, second = cdist([query], data.centroids, metric)[0].argsort()[:2]
    for allowed, cluster in [(None, first), (clusters != first, second)]:
        rows, _ = index.search(
            query, COUNT, metric=metric, strategy="nearest-cluster", allowed=allowed
        )
        assert np.array_equal(rows, data.nearest([query], COUNT, metric, clusters == cluster)[0])


def test_without_centroids_no_row_has_a_cluster_and_nearest_cluster_is_exact(data):
    index = data.index(centroids=None)
    rows, _ = index.search(data.queries[0], 20, strategy="nearest-cluster")
    assert np.array_equal(rows, data.nearest(data.queries[:1], 20)[0])
    assert (index.clusters == -1).all()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_index_of_no_rows_or_one_row_answers(data, strategy):
    index = data.index([])
    for allowed in (None, np.ones(9, bool)):
        assert not len(index.search(data.queries[0], 5, strategy=strategy, allowed=allowed)[0])
    index.add(np.array([3]), data.stored[3:4])
    assert index.search(data.queries[0], 5, strategy=strategy)[0].tolist() == [3]
    assert index.held.tolist() == [False, False, False, True]


def test_answers_do_not_depend_on_how_the_rows_came_and_went(data):
    random = np.random.default_rng(2)
    kept = random.random(COUNT) < 0.8
    loaded, grown = data.index(np.flatnonzero(kept)), data.index([])
    cuts = np.cumsum(random.choice([1, 2, 7, 130], size=100))
    for rows in np.split(random.permutation(COUNT), cuts):
        grown.add(rows, data.stored[rows].astype(np.float32))
        grown.remove(rows[~kept[rows]])
        if random.random() < 0.1:
            grown.gather()
    assert len(grown) == len(loaded) == kept.sum()
    assert np.array_equal(grown.held, kept)
    for number, query in enumerate(data.queries):
        allowed = random.random(COUNT) < [1, 0.3, 0.04][number % 3]
        options = {"metric": METRICS[number % 2], "allowed": allowed}
        assert np.array_equal(
            loaded.search(query, 20, **options), grown.search(query, 20, **options)
        )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_identical_vectors_come_back_in_the_order_of_their_rows(data, metric, strategy):
    same = np.repeat(data.stored[:1], 1_000, axis=0)
    index = VectorIndex(data.width, fit_centroids(same, 5), lambda rows: same[rows])
    for rows in np.split(np.arange(1_000)[::-1], 4):
        index.add(rows, same[rows])
    for query in (same[0], data.queries[0]):
        assert index.search(query, 12, metric=metric, strategy=strategy)[0].tolist() == [*range(12)]


def test_adding_again_and_removing_unknown_rows_change_nothing(data):
    index = data.index([4, 4, 9])
    index.add(np.array([9, 2, 6]), np.vstack([data.stored[[9, 2]], np.full(data.width, np.nan)]))
    index.remove(np.array([4, 4, 5, 10**9]))
    assert len(index) == 2
    assert index.clusters[4] == -1
    assert sorted(index.search(data.queries[0], 9)[0]) == [2, 9]


@pytest.mark.parametrize("strategy", ["auto", "exact"])
def test_rows_deleted_from_the_store_a_moment_ago_give_way_to_the_next_nearest(wide, strategy):
    index, query = wide.index(), wide.queries[0]
    wide.deleted[wide.nearest([query], 600)[0]] = True
    rows, _ = index.search(query, 10, strategy=strategy)
    assert len(rows) == 10
    assert np.isin(rows, wide.nearest([query], 10, allowed=~wide.deleted)).mean() >= 0.9


def test_nothing_is_near_the_vector_of_a_deleted_row(wide):
    index = wide.index()
    wide.deleted[-1] = True
    assert not len(index.search(index.vectors(np.array([COUNT - 1]))[0], 10)[0])


def test_a_search_fetches_few_vectors_and_its_results_are_not_fetched_again(wide):
    index = wide.index()
    for query in wide.queries:
        wide.fetched = 0
        rows, _ = index.search(query, 10)
        wide.fetched, during_search = 0, wide.fetched
        assert np.array_equal(index.vectors(rows), wide.vectors[rows])
        assert during_search < 150
        assert wide.fetched == 0
    assert np.array_equal(index.vectors(np.arange(COUNT)), wide.vectors)


def test_a_collection_that_shrinks_is_searched_from_memory_again(wide):
    index = wide.index()
    index.remove(np.arange(COUNT - 500))
    index.search(wide.queries[0], 10)
    wide.fetched = 0
    assert wide.recall(index, allowed=index.held) == 1
    assert wide.fetched == 0


@pytest.mark.parametrize("strategy", ["auto", "exact"])
def test_a_long_search_that_gives_way_to_changes_still_gives_true_answers(
    wide, strategy, monkeypatch
):
    index, late = wide.index(range(3_000)), iter(range(3_000, COUNT))
    allowed, query = np.arange(3_000) % 7 > 0, wide.queries[0]
    doomed = iter(wide.nearest([query], COUNT, allowed=allowed)[0, 400:])

    def change():
        index.add(rows := np.array([next(late)]), wide.stored[rows])
        index.remove(np.array([next(doomed)]))

    monkeypatch.setattr(vector_cache, "_VALUES_PER_READ", 768 * 20)
    monkeypatch.setattr(vector_cache, "give_way", change)
    rows, _ = index.search(query, 300, strategy=strategy, allowed=allowed)
    assert next(late) > 3_005
    assert np.isin(rows, wide.nearest([query], 300, allowed=allowed)).mean() > 0.97


@pytest.mark.parametrize("count", [5, SCAN_LIMIT, COUNT])
def test_many_queries_at_once_get_the_answers_of_each_alone(data, count):
    index = data.index(range(count))
    index.remove(np.array([1]))
    for query, answer in zip(data.queries, index.search_many(data.queries, 12), strict=True):
        assert np.array_equal(answer, index.search(query, 12))
