"""A tag is a path of levels, as `Places|Italy|Arezzo`; a flat tag has one level.

A tag keeps its spelling, and is matched by its key. It implies its ancestors.
"""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

SEPARATOR = "|"


def levels(tag: str) -> list[str]:
    """The names along a path, from the root. Spaces around a name and empty names are dropped."""
    return [name for part in tag.split(SEPARATOR) if (name := part.strip())] or [tag.strip()]


def path_of(names: Iterable[str]) -> str:
    return SEPARATOR.join(names)


def tidy(tag: str) -> str:
    """`Places | Italy` as `Places|Italy`."""
    return path_of(levels(tag))


def leaf(tag: str) -> str:
    return levels(tag)[-1]


@lru_cache(maxsize=1 << 16)
def tag_key(tag: str) -> str:
    """The form in which tags are compared: Unicode's canonical caseless match, level by level."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", tidy(tag)).casefold())


def ancestors(tag: str) -> list[str]:
    """`a|b|c` gives `a` and `a|b`. The ancestors of a key are keys."""
    names = levels(tag)
    return [path_of(names[:depth]) for depth in range(1, len(names))]


def with_ancestors(tags: Iterable[str]) -> list[str]:
    """The tags and all that they imply, each once, and a parent before its children."""
    return distinct(path for tag in tags for path in (*ancestors(tag), tag))


def is_within(tag: str, branch: str) -> bool:
    """Whether `tag` is `branch` or lies below it."""
    return (tag_key(tag) + SEPARATOR).startswith(tag_key(branch) + SEPARATOR)


def moved(tag: str, branch: str, to: str) -> str:
    """What `tag` becomes when `branch`, with all below it, is given the path `to`."""
    if not is_within(tag, branch):
        return tag
    return path_of(levels(to) + levels(tag)[len(levels(branch)) :])


def covering_keys(tag: str) -> set[str]:
    """The keys by which a filter finds `tag`: its own, its ancestors', and each level's name."""
    key = tag_key(tag)
    return {key, *ancestors(key), *levels(key)}


def covers(wanted: str, tag: str) -> bool:
    """Whether a filter for `wanted`, a path or the name of any level, includes `tag`."""
    return tag_key(wanted) in covering_keys(tag)


def without_flat_copies(tags: Iterable[str]) -> list[str]:
    """Editors write `Italy` and `Arezzo` beside `Italy|Arezzo`. Those are no further tags."""
    tags = list(tags)
    paths = (names for tag in tags if len(names := levels(tag)) > 1)
    return without(tags, (name for names in paths for name in names))


def most_specific(tags: Iterable[str]) -> list[str]:
    """Without the tags that another of them implies."""
    tags = list(tags)
    return without(tags, (ancestor for tag in tags for ancestor in ancestors(tag)))


def distinct(tags: Iterable[str]) -> list[str]:
    """Each tag once, in its first spelling."""
    spellings: dict[str, str] = {}
    for tag in tags:
        spellings.setdefault(tag_key(tag), tag)
    return list(spellings.values())


def without(tags: Iterable[str], unwanted: Iterable[str]) -> list[str]:
    keys = {tag_key(tag) for tag in unwanted}
    return [tag for tag in tags if tag_key(tag) not in keys]


def outside(tags: Iterable[str], branches: Iterable[str]) -> list[str]:
    """The tags that neither are one of the branches nor lie below one."""
    if not (keys := {tag_key(branch) for branch in branches}):
        return list(tags)
    return [tag for tag in tags if keys.isdisjoint((tag_key(tag), *ancestors(tag_key(tag))))]
