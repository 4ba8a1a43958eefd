"""Places one picture on another by ORB keypoints: any angle, any partial overlap.

Rublee, Rabaud, Konolige and Bradski, "ORB: an efficient alternative to SIFT or SURF", 2011.
"""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Pixels

Matrix = NDArray[np.float64]  # (3, 3), affine, from one unit square to another

_AREA = 256 * 176  # pictures are brought to this many pixels, so that tiny ones have corners too
_LONGEST = 512
_COUNT = 250
_PATCH = 23
_MAX_HAMMING = 64
_BEST = 50  # matches that are tried
_MIN_INLIERS = 7


@dataclass(frozen=True, eq=False)
class Keypoints:
    """`points` is (n, 2) in a picture of `size`; `codes` is (n, 32)."""

    size: tuple[int, int]
    points: Floats
    codes: Pixels

    @classmethod
    def of(cls, luma: Pixels) -> Self:
        zoom = min(math.sqrt(_AREA / luma.size), _LONGEST / max(luma.shape))
        height, width = (max(_PATCH, round(side * zoom)) for side in luma.shape)
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        orb = cv2.ORB.create(
            _COUNT, 1.3, nlevels=5, edgeThreshold=12, patchSize=_PATCH, fastThreshold=10
        )
        found, codes = orb.detectAndCompute(
            cv2.resize(luma, (width, height), interpolation=method), None
        )
        points = np.asarray(cv2.KeyPoint.convert(found), np.float32).reshape(-1, 2) + 0.5
        return cls((width, height), points, np.asarray(codes if found else [], np.uint8))

    def place_on(self, other: Self) -> Matrix | None:
        """The turn, zoom and shift that most keypoints agree on, between the unit squares."""
        if min(len(self.points), len(other.points)) < _MIN_INLIERS:
            return None
        distances = _hamming(self.codes, other.codes)
        own, nearest = np.arange(len(distances)), distances.argmin(axis=1)
        least = distances[own, nearest]
        own = own[(least == distances.min(axis=0)[nearest]) & (least <= _MAX_HAMMING)]
        close = own[np.argsort(least[own], kind="stable")[:_BEST]]
        if len(close) < _MIN_INLIERS:
            return None
        fitted, inliers = cv2.estimateAffinePartial2D(
            self.points[close],
            other.points[nearest[close]],
            ransacReprojThreshold=3,
            maxIters=150,
        )
        if fitted is None or np.count_nonzero(inliers) < _MIN_INLIERS:
            return None
        return np.vstack([fitted * [*self.size, 1] / np.c_[list(other.size)], [0, 0, 1]])


def _hamming(first: Pixels, second: Pixels) -> NDArray[np.uint16]:
    """Between every two codes, in a third of the time that OpenCV's matcher takes."""
    distances = np.zeros((len(first), len(second)), np.uint16)
    for one, other in zip(first.view(np.uint64).T, second.view(np.uint64).T.copy(), strict=True):
        distances += np.bitwise_count(one[:, None] ^ other)
    return distances
