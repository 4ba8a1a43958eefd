"""Annotation by adaptive threshold (Patil and Agrawal)."""

from collections import Counter
from collections.abc import Collection, Sequence

from lookalike.tagging import Suggestion


def annotate(
    retrieved: Sequence[Collection[str]],
    *,
    top: int | None = None,
    skip: Collection[str] = frozenset(),
) -> list[Suggestion]:
    """The tags whose count over the retrieved images is strictly above the mean count.

    `retrieved` holds each image's tags, nearest image first. Confidence is the share of the
    tagged ones that bear the tag, and a tie goes to the tag of the nearer image. `top` replaces
    the threshold with that many of the most frequent tags. Tags in `skip` count toward the mean
    and are not returned.
    """
    counts = Counter(tag for tags in retrieved for tag in sorted(set(tags)))
    ranked = [(tag, count) for tag, count in counts.most_common() if tag not in skip]
    if top is None:
        total = counts.total()
        ranked = [(tag, count) for tag, count in ranked if count * len(counts) > total]
    tagged = sum(1 for tags in retrieved if tags)
    return [(tag, count / tagged) for tag, count in ranked[:top]]
