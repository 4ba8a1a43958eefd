import numpy as np
import pytest

from lookalike.retrieval.cluster_pages import PAGE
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
    sketches = Sketches(centroids, np.eye(width, dtype=np.float32)[653] if is_words else None)
    sketches.put(np.arange(COUNT), vectors, clusters)
    query = np.random.default_rng(1).normal(size=width).astype(np.float32) / (2 * width**0.5)
    if is_words:
        query[653] = -0.9
    else:
        query += centroids.mean(axis=0)
    true = np.square(vectors - query).sum(axis=1)
    to_centroid = np.square(centroids - query).sum(axis=1)[clusters]
    form = sketches.prepare(query)
    assert (form.leaning is not None) == is_words
    estimates, scales = sketches.estimate(form, np.arange(COUNT))
    claimed = scales * [form.error(distance) for distance in np.sqrt(true)]
    errors = (estimates + to_centroid - true) / claimed
    assert abs(errors.mean()) < 0.15
    assert 0.7 < errors.std() < 1.1


def test_the_screen_passes_as_many_as_its_margin_promises_in_pages_far_apart():
    """Each page holds one vector, so that its limit can be that vector's true value."""
    centroids, clusters, vectors = sketched(768)
    sketches, pages = Sketches(centroids, None), np.flatnonzero(np.arange(COUNT) % 5)
    sketches.put(np.arange(COUNT) * PAGE, vectors, clusters)
    query = centroids[0] + np.random.default_rng(1).normal(size=768).astype(np.float32) / 55
    true = np.square(vectors - query).sum(axis=1)
    limits = (true - np.square(centroids - query).sum(axis=1)[clusters])[pages]
    form = sketches.prepare(query)
    for errors, least, most in [(0, 0.43, 0.57), (2, 0.96, 1), (-2, 0, 0.04)]:
        margin = errors * form.error(np.sqrt(true.max()), rough=True)
        passed = np.concatenate([*sketches.screen(form, pages, limits, margin)])
        assert least <= np.isin(pages * PAGE, passed).mean() <= most


@pytest.mark.parametrize("width", [50, 768])
def test_a_sketch_is_the_same_alone_and_in_a_batch(width):
    centroids, clusters, vectors = sketched(width)
    together, alone, slots = Sketches(centroids, None), Sketches(centroids, None), np.arange(COUNT)
    together.put(slots, vectors, clusters)
    for slot in slots[:, None]:
        alone.put(slot, vectors[slot], clusters[slot])
    query = together.prepare(centroids[0])
    assert np.array_equal(together.estimate(query, slots), alone.estimate(query, slots))
