import numpy as np
import pytest

from lookalike.retrieval.paging import Grouping, page, ranking


def lossy_search(distances, chance):
    """Like an approximate index: it misses some near rows, and fewer the deeper it looks."""
    hidden_until = chance.choice([0, 0, 0, 100, 400], len(distances))

    def search(depth, allowed):
        rows = np.flatnonzero(allowed)
        rows = rows[np.lexsort((distances[rows], hidden_until[rows] > depth))[:depth]]
        rows = rows[np.argsort(distances[rows])]
        return rows, distances[rows]

    return search


@pytest.mark.parametrize("seed", range(20))
def test_pages_of_an_approximate_search_neither_repeat_nor_skip(seed):
    chance = np.random.default_rng(seed)
    distances, allowed = chance.random(700, np.float32), chance.random(700) < chance.random()
    groups = chance.integers(-50, chance.integers(1, 300), 700)
    search, k = lossy_search(distances, chance), int(chance.integers(10, 200))

    def group_of(row):
        return groups[row] if groups[row] >= 0 else None

    def mates_of(row):
        return np.flatnonzero(groups == groups[row]) if groups[row] >= 0 else np.array([row])

    for grouping in (None, Grouping(group_of), Grouping(group_of, mates_of)):
        pages = [page(ranking(search, allowed, [0], grouping), at, k) for at in range(0, 700, k)]
        assert all([d for _, d in hits] == sorted(d for _, d in hits) for hits in pages)

        def identity(row, grouping=grouping):
            return groups[row] if grouping and groups[row] >= 0 else -1 - row

        found = [identity(row) for hits in pages for row, _ in hits]
        assert sorted(found) == sorted({identity(row) for row in np.flatnonzero(allowed) if row})
