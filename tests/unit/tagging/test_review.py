import numpy as np

from lookalike.tagging.review import most_instructive


def clusters(*sizes):
    rng = np.random.default_rng(0)
    kinds = np.repeat(np.arange(len(sizes)), sizes)
    vectors = 5 * np.eye(8)[kinds] + rng.normal(0, 0.2, (len(kinds), 8))
    return vectors.astype(np.float32), kinds


def test_each_unknown_subject_is_offered_once_and_the_largest_first():
    vectors, kinds = clusters(10, 30, 20, 1, 15)
    assert kinds[most_instructive(vectors, [[]] * len(kinds), 5)].tolist() == [1, 2, 4, 0, 3]


def test_a_subject_that_is_tagged_with_certainty_comes_last():
    vectors, kinds = clusters(20, 10, 10, 10)
    found = [[("a", 0.99)], [("b", 0.5)], [], [("c", 0.8)]]
    picks = most_instructive(vectors, [found[kind] for kind in kinds], 3)
    assert kinds[picks].tolist() == [2, 1, 3]


def test_a_small_pool_of_copies_is_offered_whole_with_no_repeat():
    assert sorted(most_instructive(np.ones((3, 4), np.float32), [[]] * 3, 10)) == [0, 1, 2]
    assert most_instructive(np.ones((0, 4), np.float32), [], 10) == []
