"""A query of words and pictures together."""

import numpy as np

from lookalike.arrays import Floats

# Likeness to a text varies over a collection about a third as much as likeness to a picture.
_WORDS = 3.0
_UNLIKE = 0.5


def mix(words: Floats, positives: Floats, negatives: Floats) -> Floats:
    """Unit vectors (d,), (p, d) and (n, d), where p and n may be 0 -> unit (d,)."""
    query = _WORDS * words
    if len(positives):
        query += positives.mean(axis=0)
    if len(negatives):
        query -= _UNLIKE * negatives.mean(axis=0)
    return query / np.linalg.norm(query)
