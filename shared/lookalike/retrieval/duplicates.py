"""Groups the duplicates of a collection, given each image's nearest neighbours."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from lookalike.retrieval.copies import CopyFinder, Fingerprint

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Facts:
    """Of the original file."""

    width: int
    height: int
    bytes: int


@dataclass(frozen=True)
class Group(Generic[Key]):
    """`members` begins with `keeper`, the one to keep."""

    kind: Literal["copies", "similar"]
    keeper: Key
    members: tuple[Key, ...]


def find_duplicates(
    images: Sequence[Key],
    neighbours: Callable[[Key, int], Sequence[tuple[Key, float]]],
    load: Callable[[Key], Fingerprint | None],
    facts: Callable[[Key], Facts],
    distinct_pairs: Collection[tuple[Key, Key]] = (),
    progress: Callable[[int], None] = lambda finished: None,
) -> list[Group[Key]]:
    """`neighbours(key, count)` gives up to `count` (key, distance), nearest first.

    Between two collections, `images` are the left one's and the neighbours the right one's, under
    keys that differ. `progress` is told how many of `images` are finished.
    """
    groups: list[Group[Key]] = []
    taken: set[Key] = set()
    for finished, key in enumerate(images, 1):
        if key not in taken and (own := load(key)):
            members = [key]
            for other, _ in neighbours(key, 4):
                if other == key or other in taken:
                    continue
                if (key, other) in distinct_pairs or (other, key) in distinct_pairs:
                    continue
                if (theirs := load(other)) and CopyFinder(own).match(theirs):
                    members.append(other)
            if len(members) > 1:
                members.sort(key=lambda k: -facts(k).width * facts(k).height)
                taken.update(members)
                groups.append(Group("copies", members[0], tuple(members)))
        progress(finished)
    return groups
