"""A tag keeps its spelling, and is matched by its key."""

import unicodedata
from collections.abc import Iterable


def tag_key(tag: str) -> str:
    """The form in which tags are compared: Unicode's canonical caseless match."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", tag.strip()).casefold())


def distinct(tags: Iterable[str]) -> list[str]:
    """Each tag once, in its first spelling."""
    spellings: dict[str, str] = {}
    for tag in tags:
        spellings.setdefault(tag_key(tag), tag)
    return list(spellings.values())


def without(tags: Iterable[str], unwanted: Iterable[str]) -> list[str]:
    keys = {tag_key(tag) for tag in unwanted}
    return [tag for tag in tags if tag_key(tag) not in keys]
