"""Every tag of a collection: those in use, those declared, and the ancestors of both."""

import hashlib
from collections.abc import Mapping
from functools import cached_property

from lookalike.files.keyword_lists import Keyword
from lookalike.mirror.catalog import Catalog
from lookalike.tagging.names import name_texts
from lookalike.tags import ancestors, tag_key


class Vocabulary:
    """As it is at one moment, but for `spelling`, which follows the catalog."""

    def __init__(self, catalog: Catalog, declared: Mapping[str, Keyword]) -> None:
        self.declared, self._catalog = declared, catalog
        self._in_use = catalog.keys_in_use()
        given = sorted(self._in_use | declared.keys())
        self._implied: dict[str, str] = {}
        for key in given:
            for ancestor in ancestors(self.spelling(key)):
                self._implied.setdefault(tag_key(ancestor), ancestor)
        self.keys = dict.fromkeys(sorted({*given, *self._implied}))

    def spelling(self, key: str) -> str:
        """The declared one, or else the most used."""
        if key in self.declared:
            return self.declared[key].tag
        if key in self._in_use or key not in self._implied:
            return self._catalog.spelling(key)
        return self._implied[key]

    def keyword(self, key: str) -> Keyword:
        return self.declared.get(key) or Keyword(self.spelling(key))

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        """For each key, what the model is to read. A category only groups other tags."""
        keywords = {key: self.keyword(key) for key in self.keys}
        return {
            key: [] if it.is_category else name_texts(it.tag, it.synonyms)
            for key, it in keywords.items()
        }

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.texts).encode()).hexdigest()[:16]
