"""Suggestions among tags that imply their ancestors."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from lookalike.tags import SEPARATOR, ancestors, levels

# Below these, a level is somebody's name: `People|Rose` is no flower.
_BRANCHES_OF_NAMES = frozenset(
    {"people", "persons", "who", "family", "friends", "pets", "personen", "personnes", "personas"}
)
_BRANCHES_OF_PLACES = frozenset(
    {"places", "place", "locations", "location", "where", "orte", "lieux", "lugares", "luoghi"}
)
_SURE = 0.65  # a tag this likely stands, whatever its siblings' chances
_RIVAL = 0.5  # a sibling with this share of a tag's confidence puts it in doubt


@lru_cache(maxsize=1 << 16)
def lineage(tag: str) -> tuple[str, ...]:
    """The tag's ancestors, and then the tag."""
    return (*ancestors(tag), tag)


def implied(tags: Iterable[str]) -> dict[str, None]:
    """The tags with their ancestors, as an ordered set."""
    return {path: None for tag in tags for path in lineage(tag)}


def is_proper_name(tag: str) -> bool:
    return not _BRANCHES_OF_NAMES.isdisjoint(levels(tag.lower())[:-1])


def is_filed_as_place(tag: str) -> bool:
    return not _BRANCHES_OF_PLACES.isdisjoint(levels(tag.lower())[:-1])


def raise_ancestors(confidences: dict[str, float]) -> None:
    """Make each tag at least as likely as any below it."""
    for tag in [tag for tag in confidences if SEPARATOR in tag]:
        for ancestor in lineage(tag)[:-1]:
            confidences[ancestor] = max(confidences.get(ancestor, 0.0), confidences[tag])


def as_far_as_sure(likely: Collection[str], confidences: Mapping[str, float]) -> list[str]:
    """The lowest of the likely tags in each branch; the parent, where its children are in doubt."""
    siblings = defaultdict(list)
    for tag in confidences:
        if SEPARATOR in tag:
            siblings[lineage(tag)[-2]].append(tag)
    doubtful = set()
    for tags in siblings.values():
        for tag in tags:
            if tag in likely and confidences[tag] < _SURE:
                rival = max((confidences[other] for other in tags if other != tag), default=0)
                if rival >= _RIVAL * confidences[tag]:
                    doubtful.add(tag)
    standing = [tag for tag in likely if doubtful.isdisjoint(lineage(tag))]
    said = {ancestor for tag in standing for ancestor in lineage(tag)[:-1]}
    return [tag for tag in standing if tag not in said]
