"""Tags that name a place are judged by where a picture was taken, and not by how it looks.

A red bus looks like London wherever it runs.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

import numpy as np
from pyroaring import BitMap
from scipy.spatial import KDTree

from lookalike.tagging.circumstances import Circumstances, Points, Whereabouts
from lookalike.tagging.hierarchy import implied, is_filed_as_place, is_proper_name
from lookalike.tagging.names import Names
from lookalike.tags import leaf

_CERTAIN = 0.97
_LEAST_REACH_KM = 15
_WIDEST_KM = 1_500  # a tag whose examples lie further apart is no one place
_SAME_SPOT_KM = 0.5
_VOTERS = 8
_SAMPLE = 512


class Places:
    """`tags` are the vocabulary's keys. `taught(tag)` and `rejected(tag)` give rows of examples.

    A tag may be a place if a picture's city, region or country has its name, if it lies in a
    branch such as `Places`, or if its name reads like a place to the model. Its examples have the
    last word: `turkey` on pictures from Ohio is a bird.
    """

    def __init__(
        self,
        tags: Collection[str],
        names: Names | None,
        circumstances: Circumstances,
        examples: BitMap,
        taught: Callable[[str], BitMap],
        rejected: Callable[[str], BitMap],
    ) -> None:
        self._circumstances = where = circumstances
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        self._named: set[str] = set()
        self._extents: dict[str, tuple[Points, float]] = {}  # a centre and a reach
        sounding = names.sounding_like_places() if names and where.positioned else ()
        for tag in tags:
            there = where.taken_in(leaf(tag))
            if is_proper_name(tag) or not (there or tag in sounding or is_filed_as_place(tag)):
                continue
            located = taught(tag) & where.positioned
            doubts = len(located - there) + len(rejected(tag) & there)
            is_named = bool(there) and len(taught(tag) & there) >= doubts
            if is_named:
                self._by_name[leaf(tag)].append(tag)
                self._named.add(tag)
            if located and (is_named or not there or is_filed_as_place(tag)):
                self._measure(tag, located)
        self._voters = np.array(examples & where.positioned if self._extents else [], np.int64)
        self._tree = KDTree(where.points(self._voters))

    def __bool__(self) -> bool:
        return bool(self._extents or self._named)

    def judge(
        self,
        confidences: dict[str, float],
        whereabouts: Whereabouts,
        row: int | None,
        taught: Callable[[int], Iterable[str]],
    ) -> None:
        """Correct a picture's confidences. `taught(row)` gives the tags of an example."""
        point, places = whereabouts
        if point is not None:
            for tag, vote in self._votes(row, point, taught).items():
                confidences[tag] = max(confidences.get(tag, 0.0), _CERTAIN * vote)
            for tag in [tag for tag in confidences if self._is_elsewhere(tag, point)]:
                del confidences[tag]
        for place in places:
            confidences.update(dict.fromkeys(self._by_name.get(place, ()), _CERTAIN))

    def _measure(self, tag: str, rows: BitMap) -> None:
        points = self._circumstances.points(np.array(rows[:: len(rows) // _SAMPLE + 1], np.int64))
        centre = np.median(points, axis=0)
        radius = float(np.quantile(np.linalg.norm(points - centre, axis=1), 0.95))
        if radius <= _WIDEST_KM:
            self._extents[tag] = centre, max(2 * radius, _LEAST_REACH_KM)

    def _is_elsewhere(self, tag: str, point: Points) -> bool:
        if tag not in self._extents:
            return tag in self._named
        centre, reach = self._extents[tag]
        return bool(np.linalg.norm(point - centre) > reach)

    def _votes(
        self, row: int | None, point: Points, taught: Callable[[int], Iterable[str]]
    ) -> dict[str, float]:
        """Of the examples taken nearest, each weighing as one over the square of its distance."""
        if not len(self._voters):
            return {}
        distances, found = self._tree.query(point, range(1, min(_VOTERS, len(self._voters)) + 1))
        voters = self._voters[found]
        weights = (voters != row) / (distances + _SAME_SPOT_KM) ** 2
        weights /= weights.sum() + _LEAST_REACH_KM**-2
        votes: defaultdict[str, float] = defaultdict(float)
        for voter, weight in zip(voters.tolist(), weights.tolist(), strict=True):
            for tag in self._extents.keys() & implied(taught(voter)):
                votes[tag] += weight
        return votes
