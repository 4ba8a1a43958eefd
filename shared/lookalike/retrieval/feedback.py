"""Relevance feedback: move a query toward what was liked and away from what was not."""

import numpy as np

from lookalike.arrays import Floats

# Chosen on the Corel-5k training split, for the precision of the next 20 results.
PUSH = 2.0
HALF_TRUST = 6  # this many negatives earn half of the push
LONGEST_GAP = 0.5  # relative to the mean length of the vectors


def refine(positives: Floats, negatives: Floats, unit: bool) -> Floats:
    """Rocchio's query from positives (p, d), p >= 1, and negatives (n, d) -> (d,).

    mean(positives) + PUSH * n / (n + HALF_TRUST) * gap, where the gap runs from the negatives'
    mean to the positives'. It is capped, or the least similar negative would push hardest.
    With `unit`, the result has length 1.
    """
    query: Floats = positives.mean(axis=0, dtype=np.float32)
    if count := len(negatives):
        gap = query - negatives.mean(axis=0, dtype=np.float32)
        longest = LONGEST_GAP * np.linalg.norm(np.vstack([positives, negatives]), axis=1).mean()
        if (length := np.linalg.norm(gap)) > longest:
            gap *= longest / length
        query += PUSH * count / (count + HALF_TRUST) * gap
    if unit and len(positives) + count > 1:
        query /= np.linalg.norm(query) or 1
    return query
