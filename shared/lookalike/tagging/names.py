"""What the tags' names say about a picture, for descriptors with a text side."""

from collections.abc import Collection, Sequence

import numpy as np

from lookalike.arrays import Floats, Rows

# Texts that describe nothing. A name counts only as far as it fits a picture better than these.
BLANK_TEXTS = ("untitled", "misc", "todo", "qzxv", "xq", "2009", "anna", "photo")
CLUES = 11  # the width of `Names.clues`

_UNIT = 0.02  # about one standard deviation of a name's cosine over a varied collection
_PRIOR_IMAGES = 8  # a smaller background than this is outweighed by what is usual
_EXACT_UP_TO = 2_048
_SKETCH_WIDTH = 96
_SKETCH_SHORTLIST = 256


def name_text(spelling: str) -> str:
    """The one text to embed for a tag. Different tags may share a text; cache by the text.

    A name with a digit is taken for a year, an event or a code, and gets a blank text.
    """
    words = spelling.replace("_", " ").lower().split()
    if any(map(str.isdecimal, spelling)) or not any(map(str.isalpha, spelling)):
        return BLANK_TEXTS[0]
    return " ".join(words)


class Names:
    """A vocabulary's text vectors, set against a collection. Read-only once built.

    `vectors` (len(tags), d) embed each tag's `name_text`, `background` (m, d) is the sample that
    `Examples` gives, and `blanks` embed `BLANK_TEXTS`. A tag left out, or one with a blank text,
    is learned from its examples alone.

    The fit of a name t to a picture x is x . (t - mean blank).
    """

    def __init__(
        self, tags: Sequence[str], vectors: Floats, background: Floats, blanks: Floats
    ) -> None:
        telling = np.flatnonzero((vectors @ blanks.T).max(axis=1) < 0.999)
        self.tags = [tags[row] for row in telling.tolist()]
        self._rows = {tag: row for row, tag in enumerate(self.tags)}
        blank = blanks.mean(axis=0)
        self._vectors = (vectors[telling] - blank) / _UNIT
        self._vagueness = vectors[telling] @ blank / np.linalg.norm(blank)
        self._typical = self._vectors.sum(axis=0) / (len(self.tags) + 8)

        # How a name fits the pictures that it does not describe: the lower half of the sample,
        # as a third of a collection may well be dogs.
        pictures = background if len(background) else np.zeros_like(blanks)
        fits = np.sort(self._vectors @ pictures.T)
        low, middle = fits[:, fits.shape[1] // 10], fits[:, fits.shape[1] * 2 // 5]
        trust = len(background) / (len(background) + _PRIOR_IMAGES)
        self._usual = trust * middle - (1 - trust)  # most names fit a picture worse than a blank
        self._deviations = trust * (middle - low) + (1 - trust) * 0.7 + 0.1
        self._peaks = fits[:, -1].copy()
        self._typical_usual = self._usual.sum() / (len(self.tags) + 8)

        self._sketch: tuple[Floats, Floats] | None = None
        if len(self.tags) > _EXACT_UP_TO:
            # Reading 20,000 whole vectors takes longer than all the rest of an annotation.
            sample = self._vectors[:: len(self.tags) // _EXACT_UP_TO]
            axes = np.linalg.eigh(sample.T @ sample)[1][:, -_SKETCH_WIDTH:].copy()
            self._sketch = axes, self._vectors @ axes

    def best(self, vector: Floats, count: int) -> list[str]:
        """The `count` names that stand out most for this picture, best first."""
        if self._sketch is None:
            rows, fits = np.arange(len(self.tags)), self._vectors @ vector
        else:
            axes, sketches = self._sketch
            rough = sketches @ (vector @ axes) - self._usual / 2
            rows = _largest(rough, max(count, _SKETCH_SHORTLIST))
            fits = self._vectors[rows] @ vector
        return [self.tags[row] for row in rows[_largest(fits - self._usual[rows] / 2, count)]]

    def among(self, tags: Collection[str]) -> list[int]:
        """The places in `tags` of those that have a name."""
        return [place for place, tag in enumerate(tags) if tag in self._rows]

    def clues(
        self, vector: Floats, tags: Sequence[str], near: Floats, weights: Floats, labels: Floats
    ) -> Floats:
        """-> (len(tags), CLUES), for tags that all have a name.

        `near` (n, d) are the nearest examples, `weights` (n,) their regression weights, and
        `labels` (n, len(tags)) is 1 where an example teaches a tag.
        """
        rows = [self._rows[tag] for tag in tags]
        names, usual, deviations = self._vectors[rows], self._usual[rows], self._deviations[rows]
        fit = names @ vector
        lift = fit - usual
        lifts = near @ names.T - usual
        taught = labels.sum(axis=0)
        # Whether the name fits the pictures that bear it: "tiger" may be the owner's cat.
        agreement = (lifts * labels).sum(axis=0) / np.maximum(taught, 1)
        overrated = np.where(labels > 0, 0, lifts).max(axis=0, initial=0)
        clues = np.empty((len(tags), CLUES), np.float32)
        clues[:, 0] = 1
        clues[:, 1] = fit
        clues[:, 2] = lift / deviations
        clues[:, 3] = lift - (self._typical @ vector - self._typical_usual)
        clues[:, 4] = fit - fit.max()
        clues[:, 5] = lift - weights @ lifts
        clues[:, 6] = agreement
        clues[:, 7] = lift - overrated
        clues[:, 8] = np.maximum(self._peaks[rows], fit)
        clues[:, 9] = (self._vagueness[rows] - 0.88) * 20
        clues[:, 10] = np.log1p(min(len(self.tags), 300))
        return clues


def _largest(values: Floats, count: int) -> Rows:
    rows = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    return rows[np.argsort(-values[rows], kind="stable")]
