"""Tags that say where a picture comes from, and not what it shows: `archive`, `2019`, `box 4`.

Nobody had to look at an image to give it such a tag, so it says nothing of what else is there.
Nor does a tag that only says who is in it or where it was taken.
"""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Floats, Rows
from lookalike.tagging.hierarchy import is_filed_as_place, is_proper_name

Members = Mapping[str, BitMap]  # the rows that bear each tag

_FEWEST = 8  # a tag on fewer images does little harm
_MOST = 0.8  # of a collection
_OVERLAP = 0.1
_RUN = 8  # images in a row: a tag that was given to whole folders
_SAMPLE = 64
_SEPARATION = 0.1  # one Corel album is above it, and a mix of five or more below
_BARE_SHARE = 0.1


class ContextFinder:
    """`vectors_of(rows)` gives (n, d), and may leave out rows that have no vector."""

    def __init__(self, vectors_of: Callable[[Rows], Floats]) -> None:
        self._vectors_of = vectors_of
        self._verdicts: dict[str, tuple[tuple[int, int], bool]] = {}

    def find(self, members: Members, everything: BitMap) -> frozenset[str]:
        """The context tags of the collection whose rows are `everything`."""
        self._verdicts = {tag: it for tag, it in self._verdicts.items() if tag in members}
        runs = {tag: _run_length(rows) for tag, rows in members.items() if len(rows) >= _FEWEST}
        order = sorted(runs, key=lambda tag: (-runs[tag].bit_length(), -len(members[tag]), tag))
        context: set[str] = set()
        while layer := _layer([tag for tag in order if tag not in context], members, everything):
            above = _rows_of(members.keys() - context - layer, members)
            # Classes fill a collection too, but nothing lies on top of them.
            if _share(above, _rows_of(layer, members)) < 0.5 if above else len(layer) > 1:
                break
            context |= layer
        filed = [tag for tag in order if runs[tag] >= _RUN and tag not in context]
        context.update(tag for tag in filed if self._is_varied(tag, members[tag], everything))
        context.update(tag for tag in members if is_proper_name(tag) or is_filed_as_place(tag))
        while context:  # a tag that always comes with others hides nothing
            described = _rows_of(members.keys() - context, members)
            kept = {tag for tag in context if _share(members[tag], described) <= 1 - _BARE_SHARE}
            if kept == context:
                break
            context = kept
        return frozenset(context)

    def _is_varied(self, tag: str, rows: BitMap, everything: BitMap) -> bool:
        """Whether its images look like all the others. Asked again as either doubles."""
        sizes = (len(rows).bit_length(), (len(everything) - len(rows)).bit_length())
        if tag not in self._verdicts or self._verdicts[tag][0] != sizes:
            samples = (self._vectors_of(_sample(it)) for it in (rows, everything - rows))
            self._verdicts[tag] = sizes, separation(*samples) < _SEPARATION
        return self._verdicts[tag][1]


def separation(one: Floats, other: Floats) -> float:
    """The squared distance between two samples' means, over their mean variance.

    What chance adds to that distance is taken off, so samples of one population give about 0.
    """
    if min(len(one), len(other)) < 2:
        return np.inf
    variances = np.array([it.var(axis=0, ddof=1).sum() for it in (one, other)])
    gap = np.square(one.mean(axis=0) - other.mean(axis=0)).sum()
    return float((gap - (variances / (len(one), len(other))).sum()) / (variances.mean() + 1e-30))


def _layer(order: list[str], members: Members, everything: BitMap) -> set[str]:
    """Tags that share out most of the collection between them, as years do; or none."""
    layer, covered = set(), BitMap()
    for tag in order:
        if _share(members[tag], covered) < _OVERLAP:
            layer.add(tag)
            covered |= members[tag]
            if 2 * len(members[tag]) > len(everything):  # what stands beside it is no sibling
                break
    return layer if len(covered) >= _MOST * len(everything) else set()


def _run_length(rows: BitMap) -> int:
    """How many follow each other on average. Rows are numbered in the order of import."""
    return len(rows) // rows.difference_cardinality(rows.shift(1))


def _rows_of(tags: Iterable[str], members: Members) -> BitMap:
    return BitMap.union(BitMap(), *(members[tag] for tag in tags))


def _share(rows: BitMap, within: BitMap) -> float:
    return rows.intersection_cardinality(within) / len(rows)


def _sample(rows: BitMap) -> Rows:
    places = np.random.default_rng(0).choice(len(rows), min(len(rows), _SAMPLE), replace=False)
    return np.array([rows[place] for place in places.tolist()], np.int64)
