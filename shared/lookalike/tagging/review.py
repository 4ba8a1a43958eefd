"""Which images a person should look at next."""

from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Floats
from lookalike.tagging import Suggestion


def most_instructive(
    vectors: Floats, suggestions: Sequence[Sequence[Suggestion]], count: int
) -> list[int]:
    """Rows of the pool `vectors` (n, d) whose review would teach most, best first.

    `suggestions[i]` is what `learned.annotate` gave for row i, and may be empty.
    """
    doubt = np.array([1 - min((c for _, c in found), default=0.0) for found in suggestions])
    gaps = np.full(len(vectors), np.inf)
    chosen: list[int] = []
    for _ in range(min(count, len(vectors))):
        worth = (doubt + 0.01) * (gaps if chosen else 1)
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(vectors - vectors[chosen[-1]], axis=1))
    return chosen
