"""What the tags' names say about a picture, for descriptors with a text side."""

from collections.abc import Sequence

from lookalike.arrays import Floats

# Texts that describe nothing. A name counts only as far as it fits a picture better than these.
BLANK_TEXTS = ("a photo.", "a photo of xq.", "a photo of 2009.", "a photo of anna.")


def name_text(spelling: str) -> str:
    """The one text to embed for a tag. Different tags may share a text; cache by the text."""
    return f"a photo of {' '.join(spelling.replace('_', ' ').lower().split())}."


class Names:
    """A vocabulary's text vectors, set against a collection. Read-only once built.

    `vectors` (len(tags), d) embed each tag's `name_text`, `background` (m, d) is the sample that
    `Examples` gives, and `blanks` embed `BLANK_TEXTS`. A tag left out is learned from its
    examples alone.
    """

    def __init__(
        self, tags: Sequence[str], vectors: Floats, background: Floats, blanks: Floats
    ) -> None:
        self.tags = list(tags)
        self.vectors = vectors - blanks.mean(axis=0)
