"""Places one picture on another by trying every upright window, in all eight orientations.

This needs no corners, so it finds the tiny and the smooth crops that keypoints miss. A window is
summed up by its 6 x 6 lowest cosine coefficients. Those are separable, so all the windows of one
size cost two small matrix products.
"""

import math
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from lookalike.arrays import Floats
from lookalike.copies.cosines import (
    ORIENTATIONS,
    cosines,
    frequencies,
    oriented,
    starts,
    summed_up,
)
from lookalike.copies.fingerprint import Fingerprint
from lookalike.copies.keypoints import Matrix

_SIDE = 32
_ORDER = 6
_SHRINK = 0.93  # a window's side is _SHRINK ** step of the picture's
_MAX_STEP = 20  # of one side: 23%
_MAX_STEPS = 24  # of both sides together: 17% of the area
_STOPS_PER_SIDE = 11  # a window moves by this part of its own side

# Photos are mostly low frequencies, and alike in those; the weights even that out.
_WEIGHTS = frequencies(_ORDER) ** 1.5
_BRIGHTNESS_WEIGHT = 0.05

_MIN_RELIEF_SCORE = 0.4
_MAX_SMOOTH_ERROR = 9  # squared grey levels


class Outline:
    """A picture at 32 x 32, ready to be looked for and to be looked in."""

    def __init__(self, fingerprint: Fingerprint) -> None:
        self.aspect = fingerprint.aspect
        self._grey = fingerprint.grey(_SIDE, _SIDE)
        self._coefficients = summed_up(oriented(self._grey), _ORDER)
        detail = self._grey - cv2.blur(self._grey, (3, 3))
        self._relief = np.asarray(detail / (abs(detail) + 1), np.float32)
        self._windows: dict[int, _Windows] = {}

    def frame_on(self, other: Outline) -> Matrix | None:
        """The orientation in which the two whole frames might be the same picture."""
        relief = other._relief.ravel()
        turned = oriented(self._relief).reshape(8, -1)
        # Every pixel has about the same say, so a caption costs no more than its area.
        scores = 2 * turned @ relief / (turned[0] @ turned[0] + relief @ relief + 1e-6)
        best = int(scores.argmax())
        if scores[best] > _MIN_RELIEF_SCORE:
            return _matrix(best, 0, 0, 1, 1)
        # A smooth picture has no relief, and may be symmetric: prefer the plainest orientation.
        errors = np.square(self._coefficients - other._coefficients[0]).sum(axis=1)
        best = int(np.argmax(errors < errors.min() * 1.5 + 0.25))
        return _matrix(best, 0, 0, 1, 1) if errors[best] < _MAX_SMOOTH_ERROR else None

    def windows_in(self, other: Outline) -> Iterator[tuple[float, Matrix]]:
        """The best window of `other` for this picture, lying and standing, each with its error."""
        for first, aspect in ((0, self.aspect), (4, 1 / self.aspect)):
            shape = round(math.log(aspect / other.aspect, _SHRINK))
            if abs(shape) > _MAX_STEP:
                continue
            if shape not in other._windows:
                other._windows[shape] = _Windows(other._grey, shape)
            error, way, box = other._windows[shape].nearest(self._coefficients[first : first + 4])
            yield error, _matrix(first + way, *box)


class _Windows:
    """All the windows of one shape: `shape` is how many steps narrower than tall they are."""

    def __init__(self, grey: Floats, shape: int) -> None:
        steps, self._boxes = _layout(shape)
        self._coefficients = np.empty((_ORDER**2, len(self._boxes)), np.float32)
        table, start = self._coefficients.reshape(_ORDER, _ORDER, -1), 0
        for across, down in steps:
            block = _cosines(down) @ grey @ _cosines(across).T
            rows, columns = len(block) // _ORDER, block.shape[1] // _ORDER
            table[:, :, start : start + rows * columns].reshape(_ORDER, _ORDER, rows, columns)[
                :
            ] = block.reshape(_ORDER, rows, _ORDER, columns).transpose(0, 2, 1, 3)
            start += rows * columns
        self._energy = _WEIGHTS @ np.square(self._coefficients)

    def nearest(self, wanted: Floats) -> tuple[float, int, list[float]]:
        """(ways, 36) -> the least |a - b|^2 / (|a|^2 + |b|^2), its way and its box."""
        weighted = wanted * _WEIGHTS
        energy = self._energy + weighted[0] @ wanted[0]
        brightness = _BRIGHTNESS_WEIGHT * np.square(self._coefficients[0] - wanted[0, 0])
        products = weighted @ self._coefficients
        errors = (energy + brightness - 2 * products.max(axis=0)) / (energy + 1e-3)
        best = int(errors.argmin())
        return float(errors[best]), int(products[:, best].argmax()), self._boxes[best].tolist()


def _cosines(step: int) -> Floats:
    return cosines(_SHRINK**step, _STOPS_PER_SIDE, _SIDE, _ORDER).reshape(-1, _SIDE)


def _starts(step: int) -> Matrix:
    return starts(_SHRINK**step, _STOPS_PER_SIDE)


@cache
def _layout(shape: int) -> tuple[list[tuple[int, int]], Matrix]:
    """The (across, down) steps of each size, and every window's (left, top, width, height)."""
    steps = [
        (down + shape, down)
        for down in range(_MAX_STEP + 1)
        if 0 <= down + shape <= _MAX_STEP and 2 * down + shape <= _MAX_STEPS
    ]
    boxes = [
        np.stack(np.meshgrid(_starts(x), _starts(y), _SHRINK**x, _SHRINK**y), -1).reshape(-1, 4)
        for x, y in steps
    ]
    return steps, np.concatenate(boxes)


def _matrix(way: int, left: float, top: float, width: float, height: float) -> Matrix:
    transposed, across, down = ORIENTATIONS[way]
    matrix = np.array(
        [
            [-width if across else width, 0, left + across * width],
            [0, -height if down else height, top + down * height],
            [0, 0, 1],
        ],
        np.float64,
    )
    return matrix[:, [1, 0, 2]] if transposed else matrix
