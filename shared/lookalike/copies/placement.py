"""Where one picture lies on another, and how to make that exact."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Mask
from lookalike.copies.fingerprint import Fingerprint
from lookalike.copies.keypoints import Matrix

CORNERS = np.array([[0.0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])

_MIN_AREA = 0.03
_MAX_STRETCH = 0.08
_SEAM_SHARE = 0.5
_RIM = np.s_[1:-1, 1:-1]  # whatever surrounds a crop bleeds into its outermost pixels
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
        linear: NDArray[np.float64] = np.diag(self.outer.size) @ (
            self.matrix[:2, :2] / self.inner.size
        )
        return linear

    @property
    def overhang(self) -> float:
        """How far the inner picture sticks out of the outer, as a share of the outer's side."""
        return float(abs((self.matrix @ CORNERS)[:2] - 0.5).max() - 0.5)

    @property
    def drift(self) -> float:
        """From the inner picture's centre to the outer's, as a share of the outer's side."""
        return float(abs((self.matrix @ [0.5, 0.5, 1])[:2] - 0.5).max())

    @property
    def is_page(self) -> bool:
        return self.inner.is_page or self.outer.is_page

    def is_whole(self) -> bool:
        return abs(self.area - 1) < 0.01 and self.overhang < 0.005

    def keeps_shape(self, tolerance: float = 0.03) -> bool:
        longest, shortest = np.linalg.svd(self.linear, compute_uv=False)
        rounding = 1 / min(*self.inner.size, *self.outer.size)
        return bool(longest <= shortest * (1 + tolerance + rounding))

    def is_plausible(self) -> bool:
        """A crop keeps its shape; a free affine fit that does not has merely bent to fit."""
        return _MIN_AREA < self.area < 2 and self.keeps_shape(_MAX_STRETCH)

    def is_same_view(self) -> bool:
        """Whether a camera held by hand could have moved so between two shots."""
        (a, b, _), (c, d, _), _ = self.matrix.tolist()
        return bool(min(a, d) > 0.75 and max(abs(b), abs(c)) < 0.3 and self.drift < 0.2)

    def is_camera_shake(self) -> bool:
        """Whether each frame shows a sliver that the other lacks. No edit does that, but for a
        turn about the very centre."""
        pixel = max(0.004, 0.6 / min(self.outer.size))
        moved = self.overhang > pixel and self.drift > pixel
        return moved and self.area > 0.85 and self.is_same_view()

    def has_seam(self) -> bool:
        """Whether the outer picture has an edge along most of the inner one's outline."""
        width, height = (max(1, round(side / 2.5)) for side in self.shared_size())
        grow = np.array(
            [[1 + 2 / width, 0, -1 / width], [0, 1 + 2 / height, -1 / height], [0, 0, 1]]
        )
        around = replace(self, matrix=self.matrix @ grow)
        seen = around.pulled(self.outer.luma.astype(np.float32), width + 2, height + 2)
        shown = around.covered(width + 2, height + 2)
        steps: list[bool] = []
        for turns in range(4):
            across, within = abs(np.diff(np.rot90(seen, turns)[:3], axis=0))
            steps.extend((across > 1.5 * within + 4)[np.rot90(shown, turns)[0]])
        return sum(steps) > _SEAM_SHARE * max(len(steps), min(width, height))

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

    def aligned(self, width: int, height: int) -> Self:
        """With the matrix refined at this resolution.

        Gauss-Newton on inner = gain * outer(matrix(x)) + offset (Lucas and Kanade, 1981), with
        Geman-McClure weights so that a caption does not pull on the fit.
        """
        target = smoothed(self.inner.grey(width, height)[_RIM])
        plane = self.outer.grey(*self.outer_size(width, height))
        slope_x, slope_y = slopes(target)
        across, down = _centres(width)[1:-1] - 0.5, _centres(height)[1:-1, None] - 0.5
        terms = np.ones((8, *target.shape), np.float32)
        terms[0], terms[1], terms[2] = slope_x * across, slope_x * down, slope_x
        terms[3], terms[4], terms[5] = slope_y * across, slope_y * down, slope_y
        terms[6] = target - target.mean()
        design = terms.reshape(8, -1)
        covered = self.covered(width, height)[_RIM].ravel().astype(np.float32)
        placement, tone = self, None
        for _ in range(_STEPS):
            seen = smoothed(placement.pulled(plane, width, height)[_RIM])
            difference = (seen - target).ravel()
            misfit = np.square(difference - (_median(difference) if tone is None else tone))
            typical = 12 * _median(misfit) + 4
            weighted = design * (covered / np.square(1 + misfit / typical))
            step = np.linalg.solve(weighted @ design.T + np.eye(8), weighted @ difference)
            tone = step[6:].astype(np.float32) @ design[6:]
            move = step[:6].reshape(2, 3) / max(0.3, 1 + step[6])
            largest = abs(move).max()
            move *= min(1, 3 / (largest + 1e-9)) / np.array([[width], [height]])
            move[:, 2] -= (move[:, 0] + move[:, 1]) / 2
            placement = replace(placement, matrix=placement.matrix - placement.matrix[:, :2] @ move)
            if largest < _SETTLED:
                break
        return placement

    def edge_agreement(self, side: int) -> float:
        """The share of their edges that the pictures have in common, at `side` x `side`."""
        shared, present = self._in_common(side, lambda grey: np.array(slopes(grey)))
        return shared / (present + 1e-6)

    def likeness(self, side: int) -> float:
        """The share of the area that has the same shapes in both; a mere gradient has none."""
        return self._in_common(side, lambda grey: (grey - cv2.blur(grey, (5, 5)))[None])[0]

    def _in_common(self, side: int, features: Callable[[Floats], Floats]) -> tuple[float, float]:
        """Means of 2ab and a^2 + b^2, scaled so that a strong feature counts as a clear one."""
        under = self.pulled(self.outer.grey(*self.outer_size(side, side)), side, side)
        first, second = (features(smoothed(g[_RIM])) for g in (self.inner.grey(side, side), under))
        energy = (first**2 + second**2).sum(axis=0)
        weight = self.covered(side, side)[_RIM] / (energy + 2) / energy.size
        return 2 * float((first * second * weight).sum()), float((energy * weight).sum())


def smoothed(plane: Floats) -> Floats:
    """Without the finest detail, where resampling and compression leave their marks."""
    return np.asarray(cv2.GaussianBlur(plane, (5, 5), 1), np.float32)


def slopes(plane: Floats) -> tuple[Floats, Floats]:
    """Grey levels per pixel, across and down."""
    across = cv2.Sobel(plane, cv2.CV_32F, 1, 0, ksize=1, scale=0.5)
    down = cv2.Sobel(plane, cv2.CV_32F, 0, 1, ksize=1, scale=0.5)
    return np.asarray(across, np.float32), np.asarray(down, np.float32)


def _median(values: Floats) -> float:
    """np.median spends several times longer on its own checks."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _centres(count: int) -> Floats:
    return (np.arange(count, dtype=np.float32) + np.float32(0.5)) / np.float32(count)
