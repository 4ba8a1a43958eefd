import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lookalike.limits import MAX_CLUSTERS
from lookalike.retrieval.kmeans import assign, choose_k, fit_centroids, sample_size


@pytest.mark.parametrize(
    ("count", "k"), [(0, 1), (1, 1), (100, 10), (1_000_000, 1_000), (10**10, MAX_CLUSTERS)]
)
def test_k_is_the_square_root_of_the_count_within_the_limits(count, k):
    assert choose_k(count) == k
    assert sample_size(k) > 4 * k


def test_separate_groups_each_get_a_centroid_at_their_mean():
    random = np.random.default_rng(0)
    groups = 50 * random.normal(size=(6, 1, 5)) + random.normal(size=(6, 40, 5))
    centroids = fit_centroids(groups.reshape(-1, 5), 6)
    assert centroids.dtype == np.float32
    assert cdist(groups.mean(axis=1), centroids).min(axis=1).max() < 1e-3


def test_the_same_sample_gives_the_same_centroids_and_is_left_unchanged():
    sample = np.random.default_rng(0).random((500, 8), np.float32)
    original = sample.copy()
    assert np.array_equal(fit_centroids(sample, 20), fit_centroids(sample, 20))
    assert np.array_equal(sample, original)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(("distinct", "copies"), [(1, 1), (3, 1), (1, 50), (3, 50)])
def test_too_few_distinct_vectors_become_the_centroids_themselves(distinct, copies, dtype):
    vectors = np.random.default_rng(0).random((distinct, 7)).astype(dtype)
    centroids = fit_centroids(np.repeat(vectors, copies, axis=0), 10)
    assert len(centroids) == distinct
    assert cdist(vectors, centroids).min(axis=1).max() < 1e-5


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_each_vector_is_assigned_its_nearest_centroid_even_far_from_the_origin(metric):
    vectors, centroids = np.split(
        1000 + np.random.default_rng(0).random((900, 12), np.float32), [850]
    )
    expected = cdist(vectors, centroids, metric).argmin(axis=1)
    assert np.array_equal(assign(vectors, centroids, metric), expected)
    assert assign(vectors[:0], centroids, metric).shape == (0,)


def test_a_vector_midway_between_centroids_is_assigned_alike_alone_and_in_a_batch():
    centroids = np.random.default_rng(0).normal(size=(300, 200)).astype(np.float32)
    midway = (centroids[:-1] + centroids[1:]) / 2
    alone = [assign(vector[None], centroids)[0] for vector in midway]
    assert assign(midway, centroids).tolist() == alone
