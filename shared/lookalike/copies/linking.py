"""Chooses which of an image's nearest neighbours to compare it with.

Those whose signatures look like its own, and those that are unusually near, until a few in a row
are neither copies nor versions. Images that are already linked are passed over, so the comparisons
stay linear in the images even when hundreds show one picture.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from lookalike.copies.judging import CLOSE
from lookalike.copies.screening import suspects
from lookalike.verdicts import Verdict

NEIGHBOURS = 48  # asked for at first
MOST_NEIGHBOURS = 4 * NEIGHBOURS

_PATIENCE = 2  # neighbours in a row that are neither copies nor versions
_NEAR_MISS = 0.5  # of a miss: among invoices that all match in small, the copy may come late


@dataclass(frozen=True)
class _Leads[Key: Hashable]:
    """Neighbours worth comparing, likeliest first, with their relative distances. `suspects` have
    a signature that looks like a copy's, or none; `close` are unusually near."""

    suspects: dict[Key, float]
    close: dict[Key, float]


@dataclass
class Linker[Key: Hashable]:
    """`neighbours(key, count)` gives up to `count` (key, distance), nearest first, and may include
    `key`. `signatures` gives those that it has. `compare` is also given the relative distance, and
    keeps its verdicts. `kin` gives the copies and versions that are known from before."""

    neighbours: Callable[[Key, int], Sequence[tuple[Key, float]]]
    signatures: Callable[[Sequence[Key]], Mapping[Key, bytes]]
    compare: Callable[[Key, Key, float], Verdict]
    kin: Callable[[Key], Iterable[Key]] = lambda key: ()
    _linked: DisjointSet = field(default_factory=DisjointSet)
    _refused: dict[frozenset[Key], float] = field(default_factory=dict)

    def visit(self, images: Sequence[Key], count: int = NEIGHBOURS) -> Iterator[Key]:
        """Goes from an image to its neighbours, whose fingerprints have just been loaded."""
        waiting, stack = self._leads(images, count), list(reversed(images))
        while stack:
            if leads := waiting.pop(key := stack.pop(), None):
                stack.extend(self._link(key, leads))
                yield key

    def _link(self, key: Key, leads: _Leads[Key]) -> list[Key]:
        """Returns the neighbours that were compared with `key`."""
        self._linked.add(key)
        unlinked = [other for other in leads.suspects if not self._are_linked(key, other)]
        compared = self._follow(key, leads)
        # The first of many copies looks further; the rest then need not.
        if 4 * sum(self._are_linked(key, other) for other in unlinked) >= NEIGHBOURS:
            compared += self._follow(key, self._leads([key], MOST_NEIGHBOURS)[key])
        return compared

    def _follow(self, key: Key, leads: _Leads[Key]) -> list[Key]:
        return [*self._walk(key, leads.suspects), *self._walk(key, leads.close)]

    def _leads(self, images: Sequence[Key], count: int) -> dict[Key, _Leads[Key]]:
        """Screening is quicker for many images at once, as they share their neighbours."""
        nearest = {key: dict(self.neighbours(key, count)) for key in images}
        known = self.signatures(list({*images}.union(*nearest.values())))
        keys, places = list(known), {key: place for place, key in enumerate(known)}
        pairs = [
            (places[key], places[other])
            for key in places.keys() & images
            for other in places.keys() & nearest[key].keys() - {key}
        ]
        found = suspects(list(known.values()), np.array(pairs, np.int64).reshape(-1, 2))
        alike: defaultdict[Key, list[Key]] = defaultdict(list)
        for first, second in sorted(found, key=lambda pair: (found[pair], pair)):
            alike[keys[first]].append(keys[second])
            alike[keys[second]].append(keys[first])
        leads = {}
        for key, distances in nearest.items():
            ordinary = max(distances.values(), default=0) or np.inf
            unsigned = [it for it in distances if key not in places or it not in places]
            leads[key] = _Leads(
                {it: distances[it] / ordinary for it in alike[key] + unsigned if it in distances},
                {it: near / ordinary for it, near in distances.items() if near <= CLOSE * ordinary},
            )
        return leads

    def _walk(self, key: Key, distances: Mapping[Key, float]) -> Iterator[Key]:
        misses = 0.0
        for other, distance in distances.items():
            if self._are_linked(key, other):
                continue
            if (pair := frozenset((key, other))) not in self._refused:
                yield other
                verdict = self.compare(key, other, distance)
                if verdict.is_kin:
                    self._join(key, other)
                    misses = 0
                    continue
                self._refused[pair] = _NEAR_MISS if "detail" in verdict.traits else 1
            if (misses := misses + self._refused[pair]) >= _PATIENCE:
                return

    def _join(self, key: Key, other: Key) -> None:
        for relative in (other, *(() if other in self._linked else self.kin(other))):
            self._linked.add(relative)
            self._linked.merge(key, relative)

    def _are_linked(self, key: Key, other: Key) -> bool:
        return other in self._linked and bool(self._linked.connected(key, other))
