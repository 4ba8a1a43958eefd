"""Chooses which of an image's nearest neighbours to compare it with.

Those whose signatures look like its own, and those that are unusually near, until a few in a row
are neither copies nor versions. Images that are already linked are passed over, so the comparisons
stay linear in the images even when hundreds show one picture.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from scipy.cluster.hierarchy import DisjointSet

from lookalike.copies.judging import CLOSE
from lookalike.copies.screening import suspects
from lookalike.verdicts import Verdict

NEIGHBOURS = 48  # asked for at first
MOST_NEIGHBOURS = 4 * NEIGHBOURS

_PATIENCE = 2  # neighbours in a row that are neither copies nor versions
_NEAR_MISS = 0.5  # of a miss: among invoices that all match in small, the copy may come late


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
    _cleared: defaultdict[Key, set[Key]] = field(default_factory=lambda: defaultdict(set))
    _refused: dict[frozenset[Key], float] = field(default_factory=dict)

    def visit(self, images: Sequence[Key]) -> Iterator[Key]:
        """Goes from an image to its neighbours, whose fingerprints have just been loaded."""
        waiting, stack = set(images), list(reversed(images))
        while stack:
            if (key := stack.pop()) in waiting:
                waiting.remove(key)
                stack.extend(self._link(key, waiting))
                yield key

    def _link(self, key: Key, waiting: set[Key]) -> list[Key]:
        """Returns the neighbours that were compared with `key`."""
        compared: list[Key] = []
        screened = self._cleared.pop(key, ())
        self._linked.add(key)
        for count in (NEIGHBOURS, MOST_NEIGHBOURS):
            nearest = self.neighbours(key, count)
            ordinary = nearest[-1][1] if nearest else 0
            distances = {
                other: distance / ordinary if ordinary else 0
                for other, distance in nearest
                if not self._are_linked(key, other)
            }
            close = [other for other, distance in distances.items() if distance <= CLOSE]
            unscreened = [other for other in distances if other not in screened]
            for candidates in (self._suspects(key, unscreened, waiting), close):
                compared += self._walk(key, candidates, distances)
            # The first of many copies looks further; the rest then need not.
            if 4 * sum(self._are_linked(key, other) for other in distances) < count:
                break
        return compared

    def _suspects(self, key: Key, others: list[Key], waiting: set[Key]) -> Iterator[Key]:
        """Those whose signatures look like copies, likeliest first; then those that have none."""
        known = self.signatures([key, *others]) if others else {}
        if key not in known:
            yield from others
            return
        signed = [other for other in others if other in known]
        yield from (signed[at] for at in suspects(known[key], [known[it] for it in signed]))
        for other in waiting.intersection(signed):  # its own turn need not screen this pair again
            self._cleared[other].add(key)
        yield from (other for other in others if other not in known)

    def _walk(
        self, key: Key, others: Iterable[Key], distances: Mapping[Key, float]
    ) -> Iterator[Key]:
        misses = 0.0
        for other in others:
            if self._are_linked(key, other):
                continue
            if (pair := frozenset((key, other))) not in self._refused:
                yield other
                verdict = self.compare(key, other, distances[other])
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
