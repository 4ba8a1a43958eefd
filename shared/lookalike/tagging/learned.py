"""Annotation learned from the nearest tagged images, with no training step."""

from collections.abc import Collection

import numpy as np

from lookalike.arrays import Floats
from lookalike.tagging import Suggestion
from lookalike.tagging.examples import Examples
from lookalike.tagging.names import Names

NEIGHBOURS = 128


def annotate(
    vector: Floats,
    examples: Examples,
    names: Names | None,
    *,
    top: int | None = None,
    skip: Collection[str] = frozenset(),
) -> list[Suggestion]:
    """The tags likely to be right for `vector` (d,), or exactly `top` tags; best first."""
    near = examples.nearest(vector, NEIGHBOURS)
    scores = dict.fromkeys(examples.counts, 0.0)
    if len(near.vectors):
        offsets = (near.vectors - vector).astype(np.float64)
        gram = offsets @ offsets.T
        reach = gram.diagonal()
        scale = reach.mean() + 1e-12
        kernel = np.exp(-(reach[:, None] + reach - 2 * gram) / scale)
        weights = np.linalg.solve(kernel + 0.1 * np.eye(len(reach)), np.exp(-reach / scale))
        for weight, taught, rejected in zip(weights, near.taught, near.rejected, strict=True):
            for tag in taught:
                scores[tag] = scores.get(tag, 0.0) + weight
            for tag in rejected:
                scores[tag] = scores.get(tag, 0.0) - abs(weight)
    ranked = sorted((-score, tag) for tag, score in scores.items() if tag not in skip)
    found = [(tag, float(np.clip(-score, 0, 1))) for score, tag in ranked]
    return [pair for pair in found if pair[1] >= 0.4] if top is None else found[:top]
