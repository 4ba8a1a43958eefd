"""Sums up a window of a picture by its lowest cosine coefficients, in any of eight orientations."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.copies.keypoints import Matrix

# (transposed, flipped across, flipped down), the first four keeping the picture's shape.
ORIENTATIONS = [(t, x, y) for t in (False, True) for x in (False, True) for y in (False, True)]


def starts(side: float, stops_per_side: int) -> Matrix:
    """Where a window of this side begins as it slides from 0 to 1."""
    return np.linspace(0, 1 - side, 1 + math.ceil((1 - side) / side * stops_per_side))


@cache
def cosines(side: float, stops_per_side: int, pixels: int, order: int) -> Floats:
    """(order, stops, pixels): each window's cosines along one axis, integrated over each pixel.

    They are orthonormal over the window, so the first coefficient is its mean.
    """
    edges = (np.linspace(0, 1, pixels + 1) - starts(side, stops_per_side)[:, None]) / side
    edges, orders = edges.clip(0, 1), np.arange(order)[:, None, None]
    integrals = edges * np.sinc(orders * edges) * np.where(orders, math.sqrt(2), 1)
    weights: Floats = np.diff(integrals).astype(np.float32)
    return weights


def frequencies(order: int) -> Floats:
    """(order * order,)."""
    return np.asarray(np.hypot(*np.indices((order, order))).ravel(), np.float32)


def oriented[Level: np.generic](planes: NDArray[Level]) -> NDArray[Level]:
    """(..., side, side) -> (8, ..., side, side)."""
    return np.stack(
        [
            (planes.swapaxes(-1, -2) if transposed else planes)[
                ..., :: -1 if down else 1, :: -1 if across else 1
            ]
            for transposed, across, down in ORIENTATIONS
        ]
    )


def summed_up(planes: Floats, order: int) -> Floats:
    """(..., side, side) -> (..., order * order): the coefficients of the whole of each plane."""
    whole = cosines(1, 1, planes.shape[-1], order)[:, 0]
    coefficients: Floats = (whole @ planes @ whole.T).reshape(*planes.shape[:-2], -1)
    return coefficients
