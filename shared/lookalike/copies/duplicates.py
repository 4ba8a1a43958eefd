"""Groups the duplicates of a collection, given each image's nearest neighbours.

Each image is compared with the neighbours whose signatures look like its own, and with those that
are unusually near, until a few in a row are not copies.
Copies that are already linked are passed over, so the comparisons stay linear in the images even
when hundreds show one picture. Links only say where to look: an image joins a group once it has
been compared with the group's keeper, so nothing is chained on by way of a third picture.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Generic, Literal, TypeVar

from scipy.cluster.hierarchy import DisjointSet

from lookalike.copies import CopyFinder, Fingerprint, Match, gaps

Key = TypeVar("Key", bound=Hashable)
Kind = Literal["copies", "similar"]

_NEIGHBOURS = 48  # asked for at first
_PATIENCE = 2  # neighbours in a row that are not copies
_CLOSE = 0.6  # a relative distance that stands out from the neighbourhood
_SURE_LIKENESS = 0.5
_CLOSE_LIKENESS = 0.35
_FRAMED_AREA = 0.55  # a picture pasted into more than about twice its area is part of a collage
_MAX_KEEPERS = 5  # tried for one group
_DETOURS = 8  # images that a group may look past, beyond one for each member
_AMPLE_BYTES_A_PIXEL = 0.3  # as in a good JPEG
_CACHED = 512  # fingerprints


@dataclass(frozen=True)
class Facts:
    """Of the original file."""

    width: int
    height: int
    bytes: int
    media_type: str = ""

    @property
    def rank(self) -> tuple[float, int]:
        """Lower is better: more pixels, discounted if they are starved of bytes or of colours."""
        pixels = max(self.width * self.height, 1)
        worth = pixels * min(self.bytes / pixels, _AMPLE_BYTES_A_PIXEL) ** 0.25
        return -worth / (2 if self.media_type == "image/gif" else 1), -self.bytes


@dataclass(frozen=True)
class Verdict:
    """`kind` is None for unrelated pictures. Between copies, `original` is the one that the other
    was cut or altered from, when that shows, and `match` has the first picture as its query."""

    kind: Kind | None
    original: Literal["first", "second"] | None = None
    match: Match | None = None


@dataclass(frozen=True)
class Group(Generic[Key]):
    """`members` begins with `keeper`, the one to keep. In a group of copies, `matches` relates
    each other member, as the query, to the keeper."""

    kind: Kind
    keeper: Key
    members: tuple[Key, ...]
    matches: Mapping[Key, Match] = field(default_factory=dict)


def judge(first: Fingerprint, second: Fingerprint, relative_distance: float = 0) -> Verdict:
    """`relative_distance` is their distance over that of an ordinary neighbour, which means the
    same for every descriptor. A close pair is searched harder, and needs less to be similar."""
    close = relative_distance <= _CLOSE
    comparison = CopyFinder(first).compare(second, thorough=close)
    match = comparison.match
    if match is None:
        alike = comparison.likeness >= (_CLOSE_LIKENESS if close else _SURE_LIKENESS)
        # Pages of one layout look alike whatever they say.
        return Verdict("similar" if alike and not (first.is_page and second.is_page) else None)
    if match.relation == "overlap":  # each shows something of its own, so neither can stand in
        return Verdict("similar")
    if match.relation == "same":
        if comparison.edited is None:
            return Verdict("copies", None, match)
        return Verdict("copies", "second" if comparison.edited is first else "first", match)
    first_is_part = match.relation == "query-is-crop"
    if not comparison.pasted:
        return Verdict("copies", "second" if first_is_part else "first", match)
    left, top, right, bottom = match.region if first_is_part else match.query_region
    if (right - left) * (bottom - top) < _FRAMED_AREA:
        return Verdict(None)
    return Verdict("copies", "first" if first_is_part else "second", match)


def find_duplicates(
    images: Sequence[Key],
    neighbours: Callable[[Key, int], Sequence[tuple[Key, float]]],
    load: Callable[[Key], Fingerprint | None],
    facts: Callable[[Key], Facts],
    distinct_pairs: Collection[tuple[Key, Key]] = (),
    progress: Callable[[int], None] = lambda finished: None,
    *,
    signatures: Callable[[Sequence[Key]], Mapping[Key, bytes]] = lambda keys: {},
    across: bool = False,
) -> list[Group[Key]]:
    """The groups of copies, then those of similar shots, in which a keeper stands for its copies.

    `neighbours(key, count)` gives up to `count` (key, distance), nearest first; it may include
    `key`. `load` gives None for an image that is gone. No group holds both of a distinct pair.
    `progress` is told how many of `images` are finished. `signatures` gives those that it has;
    without one, an image's copies are found only if they are its very nearest neighbours.

    With `across`, `images` are one collection's and the neighbours another's, under keys that
    differ, and every group has members from both.
    """
    cached_load, cached_facts = lru_cache(_CACHED)(load), cache(facts)

    def compare(first: Key, second: Key, relative_distance: float = 0) -> Verdict:
        one, other = cached_load(first), cached_load(second)
        return judge(one, other, relative_distance) if one and other else Verdict(None)

    def rank(key: Key) -> tuple[float, int]:
        return cached_facts(key).rank

    linker = _Linker(neighbours, signatures, compare)
    for finished, _ in enumerate(linker.visit(images), 1):
        progress(finished)

    copies = _Grouper("copies", linker.links["copies"], distinct_pairs, compare, rank).groups()
    keepers = {} if across else {key: group.keeper for group in copies for key in group.members}

    def of_keepers(pairs: Iterable[tuple[Key, Key]]) -> list[tuple[Key, Key]]:
        return [(keepers.get(one, one), keepers.get(other, other)) for one, other in pairs]

    similar = _Grouper(
        "similar", of_keepers(linker.links["similar"]), of_keepers(distinct_pairs), compare, rank
    ).groups()
    if not across:
        return copies + similar
    own = set(images)
    return [group for group in copies + similar if len({key in own for key in group.members}) == 2]


class _Linker(Generic[Key]):
    """Chooses which neighbours to compare, and keeps the pairs that are related."""

    def __init__(
        self,
        neighbours: Callable[[Key, int], Sequence[tuple[Key, float]]],
        signatures: Callable[[Sequence[Key]], Mapping[Key, bytes]],
        compare: Callable[[Key, Key, float], Verdict],
    ) -> None:
        self.links: dict[Kind, list[tuple[Key, Key]]] = {"copies": [], "similar": []}
        self._neighbours = neighbours
        self._signatures = signatures
        self._compare = compare
        self._linked = DisjointSet()
        self._refused: set[tuple[Key, Key]] = set()

    def visit(self, images: Sequence[Key]) -> Iterator[Key]:
        """Goes from an image to its neighbours, whose fingerprints have just been loaded."""
        waiting, stack = set(images), list(reversed(images))
        while stack:
            if (key := stack.pop()) in waiting:
                waiting.remove(key)
                stack.extend(self._link(key))
                yield key

    def _link(self, key: Key) -> list[Key]:
        """Returns the neighbours that were compared with `key`."""
        compared: list[Key] = []
        self._linked.add(key)
        count = _NEIGHBOURS
        while True:
            nearest = self._neighbours(key, count)
            ordinary = nearest[-1][1] if nearest else 0
            distances = {
                other: distance / ordinary if ordinary else 0
                for other, distance in nearest
                if not self._are_linked(key, other)
            }
            close = [other for other, distance in distances.items() if distance <= _CLOSE]
            for candidates in (self._suspects(key, list(distances)), close):
                compared += self._walk(key, {other: distances[other] for other in candidates})
            # The first of many copies looks further until it has them all; the rest then need not.
            found = sum(self._are_linked(key, other) for other in distances)
            if len(nearest) < count or 4 * found < count:
                return compared
            count *= 4

    def _suspects(self, key: Key, others: list[Key]) -> list[Key]:
        """Those whose signatures look like copies, likeliest first; then those that have none."""
        known = self._signatures([key, *others]) if others else {}
        if key not in known:
            return others
        signed = [other for other in others if other in known]
        gap = dict(zip(signed, gaps(known[key], [known[other] for other in signed]), strict=True))
        suspects = sorted((other for other in signed if gap[other] < 1), key=gap.__getitem__)
        return suspects + [other for other in others if other not in known]

    def _walk(self, key: Key, distances: Mapping[Key, float]) -> Iterator[Key]:
        misses = 0
        for other, distance in distances.items():
            if self._are_linked(key, other):
                continue
            kind = None
            if (key, other) not in self._refused and (other, key) not in self._refused:
                yield other
                if kind := self._compare(key, other, distance).kind:
                    self.links[kind].append((key, other))
            if kind == "copies":
                self._linked.add(other)
                self._linked.merge(key, other)
                misses = 0
            else:
                self._refused.add((key, other))
                misses += 1
                if misses == _PATIENCE:
                    return

    def _are_linked(self, key: Key, other: Key) -> bool:
        return other in self._linked and bool(self._linked.connected(key, other))


class _Grouper(Generic[Key]):
    """Turns links of one kind into groups, each around its keeper."""

    def __init__(
        self,
        kind: Kind,
        links: Iterable[tuple[Key, Key]],
        distinct_pairs: Iterable[tuple[Key, Key]],
        compare: Callable[[Key, Key], Verdict],
        rank: Callable[[Key], tuple[float, int]],
    ) -> None:
        self._kind = kind
        self._links = _both_ways(links)
        self._distinct = _both_ways(distinct_pairs)
        self._compare = compare
        self._rank = rank
        self._taken: set[Key] = set()

    def groups(self) -> list[Group[Key]]:
        groups = []
        for seed in sorted(self._links, key=self._rank):
            while seed not in self._taken:
                group = self._group_from(seed)
                self._taken.update(group.members)
                if len(group.members) > 1:
                    groups.append(group)
        return groups

    def _group_from(self, seed: Key) -> Group[Key]:
        tried = [seed]
        while True:
            keeper = tried[-1]
            others = self._gather(keeper)
            better = [
                key
                for key, verdict in others.items()
                if key not in tried
                and (
                    verdict.original == "first"
                    if verdict.original
                    else self._rank(key) < self._rank(keeper)
                )
            ]
            if not better or len(tried) == _MAX_KEEPERS:
                matches = {key: verdict.match for key, verdict in others.items() if verdict.match}
                return Group(self._kind, keeper, (keeper, *sorted(others, key=self._rank)), matches)
            tried.append(min(better, key=self._rank))

    def _gather(self, keeper: Key) -> dict[Key, Verdict]:
        """Those along the links from `keeper` that are related to it directly."""
        others: dict[Key, Verdict] = {}
        barred = set(self._distinct.get(keeper, ()))
        for looked, key in enumerate(self._reachable(keeper)):
            if looked > _DETOURS + 2 * len(others) + len(barred):
                break
            if key in self._taken or key in barred:
                continue
            if (verdict := self._compare(key, keeper)).kind == self._kind:
                others[key] = verdict
                barred.update(self._distinct.get(key, ()))
        return others

    def _reachable(self, start: Key) -> Iterator[Key]:
        seen, queue = {start}, deque([start])
        while queue:
            for key in self._links[queue.popleft()]:
                if key not in seen:
                    seen.add(key)
                    queue.append(key)
                    yield key


def _both_ways(pairs: Iterable[tuple[Key, Key]]) -> dict[Key, list[Key]]:
    partners = defaultdict(list)
    for one, other in pairs:
        partners[one].append(other)
        partners[other].append(one)
    return dict(partners)
