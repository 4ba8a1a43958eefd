import numpy as np
import pytest

from lookalike.retrieval.sketches import Sketches

COUNT = 640


def sketched(width):
    random = np.random.default_rng(0)
    centroids = (0.5 + random.normal(size=(4, width)).astype(np.float32)) / (2 * width**0.5)
    clusters = random.integers(4, size=COUNT)
    vectors = centroids[clusters] + random.normal(size=(COUNT, width)) / (2 * width**0.5)
    return centroids, clusters, vectors.astype(np.float16)


@pytest.mark.parametrize(("width", "is_words"), [(50, False), (768, False), (768, True)])
def test_estimates_are_unbiased_and_err_no_more_than_they_claim(width, is_words):
    centroids, clusters, vectors = sketched(width)
    sketches = Sketches(centroids)
    sketches.put(np.arange(COUNT), vectors, clusters)
    query = np.random.default_rng(1).normal(size=width).astype(np.float32) / (2 * width**0.5)
    if is_words:
        query[653] = -0.9
    else:
        query += centroids.mean(axis=0)
    true = np.square(vectors - query).sum(axis=1)
    to_centroid = np.square(centroids - query).sum(axis=1)[clusters]
    for form in sketches.prepare(query):
        assert form.is_words == is_words
        estimates, scales = (part.ravel() for part in sketches.estimate(form, np.arange(COUNT)))
        claimed = scales * [form.error(distance) for distance in np.sqrt(true)]
        errors = (estimates + to_centroid - true) / claimed
        assert abs(errors.mean()) < 0.15
        assert 0.7 < errors.std() < 1.1


@pytest.mark.parametrize("width", [50, 768])
def test_a_sketch_is_the_same_alone_and_in_a_batch(width):
    centroids, clusters, vectors = sketched(width)
    together, alone, slots = Sketches(centroids), Sketches(centroids), np.arange(COUNT)
    together.put(slots, vectors, clusters)
    for slot in slots[:, None]:
        alone.put(slot, vectors[slot], clusters[slot])
    _, query = together.prepare(centroids[0])
    assert np.array_equal(together.estimate(query, slots), alone.estimate(query, slots))
