"""What the tags' names say about a picture, for descriptors with a text side."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from typing import Self

import numpy as np

from lookalike.arrays import Floats, Rows
from lookalike.descriptors import Words
from lookalike.tagging.hierarchy import is_proper_name
from lookalike.tags import leaf

Embed = Callable[[Sequence[str]], Floats]  # a descriptor's `describe_texts`

# Texts that describe nothing. A name counts only as far as it fits a picture better than these.
_BLANKS = ("untitled", "misc", "todo", "qzxv", "xq", "2009", "anna", "photo")
# What is in many pictures and the subject of few. A model hardly mentions it, so a name like one
# of these is true at a far weaker fit than `zebra` is.
_BACKDROPS = ("sky", "tree", "grass", "water", "road", "building", "wall", "floor", "person")
_PROPER_NAMES = ("rex", "bella", "fido", "john", "emma", "smith")
_PLACES = ("paris", "italy", "texas", "tokyo", "berlin", "kenya")
REFERENCE_TEXTS = (*_BLANKS, *_BACKDROPS, *_PROPER_NAMES, *_PLACES)
_PLACE_MARGIN = 0.22  # `soho` and `lake district` are above it, `harbour` and `holiday` below

_PRIOR_IMAGES = 8  # a smaller background than this is outweighed by what is usual


def name_texts(tag: str, synonyms: Iterable[str] = ()) -> list[str]:
    """The texts whose mean stands for a tag. Different tags may share one; cache by the text.

    A name with a digit is taken for a year, an event or a code, and gives no text.
    """
    if is_proper_name(tag):
        return []
    texts = (" ".join(text.replace("_", " ").lower().split()) for text in (leaf(tag), *synonyms))
    return [
        text
        for text in dict.fromkeys(texts)
        if any(map(str.isalpha, text)) and not any(map(str.isdecimal, text)) and text not in _BLANKS
    ]


class Names:
    """A vocabulary's text vectors. `texts` holds each tag's `name_texts`.

    The fit of a name t to a picture x is x . (t - mean blank), in units of the model's spread.
    A tag with no text is learned from its examples alone. The last row of each array stands for
    all such tags, and is zero.
    """

    def __init__(self, texts: Mapping[str, Sequence[str]], embed: Embed, model: Words) -> None:
        self.tags = [tag for tag, own in texts.items() if own]
        self._rows = {tag: row for row, tag in enumerate(self.tags)}
        embedded = embed([*REFERENCE_TEXTS, *(text for own in texts.values() for text in own)])
        references, vectors = np.split(embedded, [len(REFERENCE_TEXTS)])
        if len(vectors) > len(self.tags):
            sizes = np.array([len(texts[tag]) for tag in self.tags])
            vectors = _unit(np.add.reduceat(vectors, sizes.cumsum() - sizes))
        blank = references[: len(_BLANKS)].mean(axis=0)
        self.vectors = np.zeros((len(vectors) + 1, len(blank)), np.float32)
        np.divide(vectors - blank, model.spread, out=self.vectors[:-1])
        self._model, self._blank = model, blank
        self._centre = references[: -len(_PLACES)].mean(axis=0)
        self._references = _unit(references - self._centre)
        self._places: list[frozenset[str]] = []  # shared with the copies that `against` makes
        self._background = vectors[:0]
        self._traits: dict[int, Floats] = {}

    def against(self, background: Floats) -> Self:
        """These names, set against a sample (m, d) of a collection. It costs nothing until used."""
        names = copy(self)
        names._background, names._traits = background, {}
        return names

    def rows(self, tags: Iterable[str]) -> Rows:
        """The place of each tag in `vectors`; -1 for one with no name."""
        return np.array([self._rows.get(tag, -1) for tag in tags], np.int64)

    def traits(self, rows: Rows) -> dict[str, Floats]:
        """What is known of these names before any picture is asked about; each (len(rows),)."""
        if new := [row for row in set(rows.tolist()) if row not in self._traits]:
            self._traits.update(zip(new, self._measure(self.vectors[new]), strict=True))
        table = np.array([self._traits[row] for row in rows.tolist()]) * (rows >= 0)[:, None]
        kinds = ("usual", "deviation", "peak", "vagueness", "backdrop", "proper", "blank")
        return dict(zip(kinds, table.T, strict=True))

    def sounding_like_places(self) -> frozenset[str]:
        if not self._places:
            *others, place = self._likeness(self.vectors[:-1])
            rows = np.flatnonzero(place > np.max(others, axis=0) + _PLACE_MARGIN)
            self._places.append(frozenset(self.tags[row] for row in rows.tolist()))
        return self._places[0]

    def _measure(self, names: Floats) -> Floats:
        # How a name fits the pictures that it does not describe: the lower half of the sample,
        # as a third of a collection may well be dogs.
        pictures = self._background if len(self._background) else 0 * self._references
        fits = np.sort(names @ pictures.T)
        low, middle = fits[:, len(pictures) // 10], fits[:, len(pictures) * 2 // 5]
        trust = len(self._background) / (len(self._background) + _PRIOR_IMAGES)
        usual = trust * middle - (1 - trust)  # most names fit a picture worse than a blank
        deviation = trust * (middle - low) + (1 - trust) * 0.7 + 0.1

        texts = names * self._model.spread + self._blank
        vagueness = texts @ _unit(self._blank) - self._model.vagueness
        blank, backdrop, proper, _ = self._likeness(names)
        return np.column_stack([usual, deviation, fits[:, -1], vagueness, backdrop, proper, blank])

    def _likeness(self, names: Floats) -> list[Floats]:
        """To the nearest blank, backdrop, proper name and place; each (len(names),)."""
        texts = _unit(names * self._model.spread + (self._blank - self._centre))
        edges = np.cumsum([len(_BLANKS), len(_BACKDROPS), len(_PROPER_NAMES)])
        return [group.max(axis=1) for group in np.split(texts @ self._references.T, edges, axis=1)]


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
    return units
