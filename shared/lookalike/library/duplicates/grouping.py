"""Turns the links between images into groups, each around the one to keep.

Links only say where to look: an image joins a group once it has been compared with the group's
keeper, so nothing is chained on by way of a third picture. No pixels are read here.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from lookalike.verdicts import Kind, Verdict

Mark = tuple[str, str]  # (a dismissal, a side of it)

_MAX_KEEPERS = 5  # tried for one group
_DETOURS = 8  # images that a group may look past, beyond one for each member


@dataclass(frozen=True)
class Standing:
    """What speaks for an image beside its pixels. Of two with a mark of one dismissal, neither
    joins the other, unless both are on the same named side of it."""

    pixels: int
    bytes: int
    is_jpeg: bool = False
    has_camera_data: bool = False
    is_preferred: bool = False
    marks: frozenset[Mark] = frozenset()

    @property
    def favour(self) -> tuple[bool, bool]:
        return self.has_camera_data, self.is_preferred

    @property
    def merit(self) -> tuple[int, ...]:
        """A JPEG goes before a larger file of the same pixels, which was made from it."""
        return *self.favour, self.pixels, self.is_jpeg, self.bytes


@dataclass(frozen=True)
class Group[Key: Hashable]:
    """`others` has the verdict of `keeper`, as the first, against each other member."""

    kind: Kind
    keeper: Key
    others: Mapping[Key, Verdict]

    @property
    def members(self) -> tuple[Key, ...]:
        return self.keeper, *self.others


def is_displaced(keeper: Standing, other: Standing, verdict: Verdict) -> bool:
    """Whether `other`, the second in `verdict`, is the one to keep."""
    if verdict.better is None or (verdict.is_slight and keeper.favour != other.favour):
        return other.merit > keeper.merit
    return verdict.better == 1


def groups_of[Key: Hashable](
    standings: Mapping[Key, Standing],
    links: Iterable[tuple[Key, Key, Kind]],
    verdict: Callable[[Key, Key], Verdict],
    *,
    across: bool = False,
) -> list[Group[Key]]:
    """Copies, then versions, then similar shots. Images without a standing are only looked past.

    A keeper stands for its group in the later kinds, unless `across` two collections.
    """
    standings, links = dict(standings), list(links)
    groups: list[Group[Key]] = []
    keepers: dict[Key, Key] = {}
    kinds: tuple[Kind, ...] = ("copies", "versions", "similar")
    for kind in kinds:
        partners = defaultdict(list)
        for one, other, linked_as in links:
            if (linked_as == "similar") == (kind == "similar"):
                one, other = keepers.get(one, one), keepers.get(other, other)
                partners[one].append(other)
                partners[other].append(one)
        found = list(_Grouper(kind, partners, standings, verdict).groups())
        groups += found
        for group in [] if across else found:
            marks = frozenset().union(*(standings[key].marks for key in group.members))
            standings[group.keeper] = replace(standings[group.keeper], marks=marks)
            keepers |= dict.fromkeys(group.others, group.keeper)
        keepers = {key: keepers.get(keeper, keeper) for key, keeper in keepers.items()}
    return groups


class _Grouper[Key: Hashable]:
    def __init__(
        self,
        kind: Kind,
        partners: Mapping[Key, list[Key]],
        standings: Mapping[Key, Standing],
        verdict: Callable[[Key, Key], Verdict],
    ) -> None:
        self._kind = kind
        self._partners = partners
        self._free = {key: standings[key] for key in partners if key in standings}
        self._verdict = verdict

    def groups(self) -> Iterator[Group[Key]]:
        for seed in self._best_first(self._free):
            while seed in self._free:
                group = self._group_from(seed)
                for key in group.members:
                    del self._free[key]
                if group.others:
                    yield group

    def _group_from(self, seed: Key) -> Group[Key]:
        tried = [seed]
        while True:
            keeper = tried[-1]
            others = self._gather(keeper)
            better = [
                key
                for key, verdict in others.items()
                if key not in tried and is_displaced(self._free[keeper], self._free[key], verdict)
            ]
            if not better or len(tried) == _MAX_KEEPERS:
                return Group(self._kind, keeper, others)
            tried.append(better[0])

    def _gather(self, keeper: Key) -> dict[Key, Verdict]:
        """Those along the links from `keeper` that are related to it directly."""
        others: dict[Key, Verdict] = {}
        sides, detours = dict(self._free[keeper].marks), 0
        for key in self._reachable(keeper):
            marks = self._free[key].marks if key in self._free else ()
            if any(it in sides and (not side or side != sides[it]) for it, side in marks):
                continue
            if key in self._free and (verdict := self._verdict(keeper, key)).kind == self._kind:
                others[key] = verdict
                sides.update(marks)
            elif (detours := detours + 1) > _DETOURS + len(others):
                break
        return {key: others[key] for key in self._best_first(others)}

    def _best_first(self, keys: Iterable[Key]) -> list[Key]:
        return sorted(keys, key=lambda key: self._free[key].merit, reverse=True)

    def _reachable(self, start: Key) -> Iterator[Key]:
        seen, queue = {start}, deque([start])
        while queue:
            for key in self._partners[queue.popleft()]:
                if key not in seen:
                    seen.add(key)
                    queue.append(key)
                    yield key
