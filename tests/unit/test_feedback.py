import numpy as np
import pytest

from lookalike.retrieval.feedback import refine


def vectors(*rows):
    return np.array(rows, np.float32).reshape(-1, 2)


@pytest.mark.parametrize("unit", [False, True])
def test_one_positive_is_its_own_query(unit):
    only = vectors([0.6001, 0.7998])
    assert refine(only, vectors(), unit).tolist() == only[0].tolist()


def test_a_small_case_worked_out():
    # The positives' mean is (1, 0.1) and the gap (0, 0.2); two negatives push by 2 * 2 / 8 of it.
    positives, negatives = vectors([1, 0], [1, 0.2]), vectors([1, -0.1], [1, -0.1])
    assert refine(positives, negatives, False) == pytest.approx([1, 0.2])
    assert refine(positives, negatives, True) == pytest.approx(np.array([1, 0.2]) / 1.04**0.5)
    assert positives.tolist() == vectors([1, 0], [1, 0.2]).tolist()


def test_one_unlike_moves_the_query_only_a_little_however_far_it_is():
    moved = refine(vectors([1, 0]), vectors([-1, 0]), False) - [1, 0]
    assert 0 < moved[0] < 0.15


@pytest.mark.parametrize("unit", [False, True])
def test_feedback_that_cancels_itself_gives_a_finite_query(unit):
    assert np.isfinite(refine(vectors([1, 0], [-1, 0]), vectors([0, 0]), unit)).all()
    assert refine(vectors([1, 0]), vectors([1, 0]), unit).tolist() == [1, 0]


def test_negatives_improve_on_likes_alone():
    chance = np.random.default_rng(0)
    classes = np.arange(600) % 6
    points = np.float32(chance.normal(size=(6, 16))[classes] + 2 * chance.normal(size=(600, 16)))

    def nearest(query):
        return np.argsort(np.linalg.norm(points - query, axis=1))

    hits = np.zeros(3)
    for row in range(100):
        seen = nearest(points[row])[:21]
        liked, unliked = (
            points[seen[(classes[seen] == classes[row]) == it]] for it in (True, False)
        )
        queries = points[row], refine(liked, unliked[:0], False), refine(liked, unliked, False)
        for number, ranked in enumerate(map(nearest, queries)):
            hits[number] += (classes[ranked[~np.isin(ranked, seen)][:20]] == classes[row]).sum()
    assert hits[0] < hits[1] < hits[2]
