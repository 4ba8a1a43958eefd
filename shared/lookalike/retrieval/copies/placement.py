"""Where one picture lies on another, and how to make that exact."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from lookalike.arrays import Floats, Mask
from lookalike.retrieval.copies.fingerprint import Fingerprint
from lookalike.retrieval.copies.keypoints import Matrix

CORNERS = np.array([[0.0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])

_MIN_AREA = 0.03
_MAX_STRETCH = 1.12
_STEPS = 5
_SETTLED = 0.05  # pixels


@dataclass(frozen=True, eq=False)
class Placement:
    """`matrix` takes the unit square of `inner`, which shows less, to that of `outer`."""

    inner: Fingerprint
    outer: Fingerprint
    matrix: Matrix

    @classmethod
    def between(cls, first: Fingerprint, second: Fingerprint, matrix: Matrix) -> Self:
        if abs(np.linalg.det(matrix)) <= 1:
            return cls(first, second, matrix)
        return cls(second, first, np.linalg.inv(matrix).astype(np.float64))

    @property
    def area(self) -> float:
        """The inner picture's area, as a share of the outer's."""
        (a, b, _), (c, d, _), _ = self.matrix.tolist()
        return float(abs(a * d - b * c))

    @property
    def linear(self) -> Matrix:
        """(2, 2): one inner pixel's sides, in outer pixels."""
        return self.matrix[:2, :2] / self.inner.size * np.array(self.outer.size)[:, None]

    def is_plausible(self) -> bool:
        """A crop keeps its shape; a free affine fit that does not has merely bent to fit."""
        if not _MIN_AREA < self.area < 2:
            return False
        longest, shortest = np.linalg.svd(self.linear, compute_uv=False)
        return bool(longest < shortest * _MAX_STRETCH)

    def shared_size(self) -> tuple[float, float]:
        """The inner picture's size at the resolution that both pictures have."""
        across, down = np.minimum(1, np.hypot(*self.linear)) * self.inner.size
        return across, down

    def outer_size(self, width: int, height: int) -> tuple[int, int]:
        """The outer picture's size when the inner one is shown at this size."""
        (a, b, _), (c, d, _), _ = self.matrix.tolist()
        return (
            max(1, round(1 / math.hypot(a / width, b / height))),
            max(1, round(1 / math.hypot(c / width, d / height))),
        )

    def pulled(self, plane: Floats, width: int, height: int) -> Floats:
        """A plane of the outer picture, resampled to lie under the inner one: (height, width)."""
        rows, columns = plane.shape
        (a, b, x), (c, d, y), _ = self.matrix.tolist()
        a, b, c, d = a * columns / width, b * columns / height, c * rows / width, d * rows / height
        # OpenCV counts from the centre of the first pixel, the unit square from its corner.
        warp = np.array([[a, b, x * columns + (a + b - 1) / 2], [c, d, y * rows + (c + d - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pulled = cv2.warpAffine(plane, warp, (width, height), None, flags, cv2.BORDER_REPLICATE)
        return np.asarray(pulled, np.float32)

    def covered(self, width: int, height: int) -> Mask:
        """(height, width): which parts of the inner picture the outer one shows too."""
        across, down = _centres(width), _centres(height)[:, None]
        (a, b, x), (c, d, y), _ = self.matrix.tolist()
        inside = np.maximum(
            abs(a * across + (b * down + x - 0.5)), abs(c * across + (d * down + y - 0.5))
        )
        return np.asarray(inside <= 0.5)

    def aligned(self, width: int, height: int) -> tuple[Self, float]:
        """Refine the matrix at this resolution; also how well the edges then agree, up to 1.

        Gauss-Newton on inner = gain * outer(matrix(x)) + offset (Lucas and Kanade, 1981), with
        Cauchy weights so that a caption does not pull on the fit.
        """
        target = smoothed(self.inner.grey(width, height))
        plane = self.outer.grey(*self.outer_size(width, height))
        slope_x, slope_y = slopes(target)
        across, down = _centres(width) - 0.5, _centres(height)[:, None] - 0.5
        terms = np.ones((8, height, width), np.float32)
        terms[0], terms[1], terms[2] = slope_x * across, slope_x * down, slope_x
        terms[3], terms[4], terms[5] = slope_y * across, slope_y * down, slope_y
        terms[6] = target - target.mean()
        design = terms.reshape(8, -1)
        covered = self.covered(width, height).ravel().astype(np.float32)
        placement, tone = self, np.zeros(2, np.float32)
        for _ in range(_STEPS):
            seen = smoothed(placement.pulled(plane, width, height))
            difference = (seen - target).ravel()
            misfit = np.square(difference - tone @ design[6:])
            typical = 4 * float(np.sqrt(misfit) @ covered / (covered.sum() + 1)) ** 2 + 1
            weighted = design * (covered / (1 + misfit / typical))
            step = np.linalg.solve(weighted @ design.T + _DAMPING, weighted @ difference)
            tone = step[6:].astype(np.float32)
            move = step[:6].reshape(2, 3) / max(0.3, 1 + step[6])
            largest = abs(move).max()
            move *= min(1, 3 / (largest + 1e-9)) / np.array([[width], [height]])
            move[:, 2] -= (move[:, 0] + move[:, 1]) / 2
            placement = replace(placement, matrix=placement.matrix - placement.matrix[:, :2] @ move)
            if largest < _SETTLED:
                break
        seen_x, seen_y = slopes(smoothed(placement.pulled(plane, width, height)))
        energy = (slope_x**2 + slope_y**2 + seen_x**2 + seen_y**2).ravel()
        shared = 2 * (slope_x * seen_x + slope_y * seen_y).ravel()
        weight = covered / (energy + 2)
        return placement, float(shared @ weight / (energy @ weight + 1e-6))


_DAMPING = np.eye(8)


def smoothed(plane: Floats) -> Floats:
    """Without the finest detail, where resampling and compression leave their marks."""
    return np.asarray(cv2.GaussianBlur(plane, (5, 5), 1), np.float32)


def slopes(plane: Floats) -> tuple[Floats, Floats]:
    """Grey levels per pixel, across and down."""
    across = cv2.Sobel(plane, cv2.CV_32F, 1, 0, ksize=1, scale=0.5)
    down = cv2.Sobel(plane, cv2.CV_32F, 0, 1, ksize=1, scale=0.5)
    return np.asarray(across, np.float32), np.asarray(down, np.float32)


def _centres(count: int) -> Floats:
    return (np.arange(count, dtype=np.float32) + np.float32(0.5)) / np.float32(count)
