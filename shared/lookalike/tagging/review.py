"""Which images a person should look at next."""

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Floats
from lookalike.tagging import Suggestion

_LESSON_REACH = 0.7  # as a share of the median squared distance in the pool


def most_instructive(
    vectors: Floats, suggestions: Sequence[Sequence[Suggestion]], count: int
) -> list[int]:
    """Rows of the pool `vectors` (n, d) whose review would teach most, best first.

    `suggestions[i]` is what `learned.annotate` gave for row i, and may be empty. A review settles
    the doubt about its own image, and part of that about similar ones. Each pick is the one that
    settles most of what is left (greedy facility location), so picks are uncertain, typical of
    many others, and unlike each other. Time and memory grow as n^2: pass a sample of a collection.
    """
    if not len(vectors):
        return []
    centred = vectors - vectors.mean(axis=0)
    gram = centred @ centred.T
    squares = np.maximum(gram.diagonal()[:, None] + gram.diagonal() - 2 * gram, 0)
    settles = np.exp(-((squares / (_LESSON_REACH * float(np.median(squares)) + 1e-12)) ** 2))
    settles *= np.array([_doubt(found) for found in suggestions], np.float32)
    chosen: list[int] = []
    for _ in range(min(count, len(vectors))):
        gains = settles.sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        settles = np.maximum(settles - settles[chosen[-1]], 0)
    return chosen


def _doubt(found: Sequence[Suggestion]) -> float:
    """1 for an image with no suggestion, and near 0 if all its suggestions are certain."""
    return 1 - sum(confidence for _, confidence in found) / len(found) if found else 1.0
