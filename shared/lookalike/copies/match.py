"""How a copy relates to the query, in the terms that a user sees."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from lookalike.copies.fingerprint import Fingerprint
from lookalike.copies.keypoints import Matrix
from lookalike.copies.placement import CORNERS, Placement

Relation = Literal["same", "query-is-crop", "result-is-crop", "overlap"]
Box = tuple[float, float, float, float]

_EDGE_TOLERANCE = 0.02


@dataclass(frozen=True)
class Match:
    """Mirror the query left to right if `mirrored`, then turn it `rotation` degrees clockwise
    (0 to 359), and its `query_region` shows what the result's `region` does.

    Regions are (left, top, right, bottom), as fractions of each upright picture. `altered` says
    that part of the shared area, or its tone, differs. `strength` is from 0 to 1.
    """

    relation: Relation
    mirrored: bool
    rotation: int
    altered: bool
    query_region: Box
    region: Box
    strength: float

    @classmethod
    def of(cls, query: Fingerprint, placement: Placement, altered: bool, strength: float) -> Self:
        there, back = placement.matrix, np.linalg.inv(placement.matrix).astype(np.float64)
        linear = placement.linear
        if placement.inner is not query:
            there, back, linear = back, there, np.linalg.inv(linear).astype(np.float64)
        mirrored = bool(np.linalg.det(linear) < 0)
        (a, b), (c, d) = linear * [-1 if mirrored else 1, 1]
        rotation = round(math.degrees(math.atan2(c - b, a + d))) % 360
        relation: Relation
        if _fits(there):
            relation = "same" if _fits(back) else "query-is-crop"
        else:
            relation = "result-is-crop" if _fits(back) else "overlap"
        return cls(
            relation,
            mirrored,
            rotation,
            altered,
            box_around(back),
            box_around(there),
            round(strength, 3),
        )


def _fits(matrix: Matrix) -> bool:
    return bool(abs((matrix @ CORNERS)[:2] - 0.5).max() <= 0.5 + _EDGE_TOLERANCE)


def box_around(matrix: Matrix) -> Box:
    """The box around the part of the unit square that the moved unit square covers."""
    corners = (matrix @ CORNERS)[:2].T.clip(0, 1)
    left, top = corners.min(axis=0).round(3).tolist()
    right, bottom = corners.max(axis=0).round(3).tolist()
    return left, top, right, bottom
