"""Relevance feedback: move a query toward what was liked and away from what was not."""

import numpy as np

from lookalike.arrays import Floats


def refine(positives: Floats, negatives: Floats, unit: bool) -> Floats:
    """Rocchio's query from positives (p, d), p >= 1, and negatives (n, d) -> (d,)."""
    query = positives.mean(axis=0, dtype=np.float32)
    if len(negatives):
        query += 0.5 * len(negatives) / (len(negatives) + 3) * (query - negatives.mean(axis=0))
    if unit and len(positives) + len(negatives) > 1:
        query /= np.linalg.norm(query) or 1
    return query
