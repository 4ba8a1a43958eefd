"""Lays two full-size pictures on each other, to a fraction of a pixel."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Mask, Pixels
from lookalike.copies.keypoints import Matrix
from lookalike.copies.original import Planes
from lookalike.copies.placement import CORNERS

BLOCK = 8  # as in JPEG

_FIRST_LEVEL = 250  # pixels a side, at which a thumbnail's placement is within a pixel
_LEVEL_STEP = 4
_PROBES, _STEEPEST = 12_000, 1_500
_STEPS = 4
_FEWEST_BLOCKS = 4  # along each side
_ON_GRID = 0.3  # pixels
_MARKED = 30  # levels; more than grain or compression makes


@dataclass(frozen=True, eq=False)
class Superposed:
    """`coarse` is the picture with fewer pixels in the shared area, and is never resampled.
    `matrix` takes its pixels to those of `fine`, both counted from the corner."""

    coarse: Planes
    fine: Planes
    matrix: Matrix
    is_mark_ignored: bool = False

    @classmethod
    def of(cls, first: Planes, second: Planes, placed: Matrix) -> Self:
        """`placed` takes the unit square of `first` roughly to that of `second`."""
        matrix = _stretch(second.luma) @ placed @ np.linalg.inv(_stretch(first.luma))
        pair = cls(first, second, matrix)
        if pair.scale < 0.999:
            pair = pair.swapped()
        is_whole = np.array_equal(placed, placed.round())
        return pair if is_whole and pair._on_grid() else pair._refined()

    def swapped(self) -> Self:
        back = np.linalg.inv(self.matrix).astype(np.float64)
        return type(self)(self.fine, self.coarse, back, self.is_mark_ignored)

    @property
    def scale(self) -> float:
        """Fine pixels along one coarse pixel."""
        return math.sqrt(abs(np.linalg.det(self.matrix)))

    @cached_property
    def lumas(self) -> tuple[Pixels, Pixels]:
        """Coarse and fine, on the grid of the coarse one."""
        return self.coarse.luma, pulled(self.fine.luma, self.matrix, self.coarse.luma.shape)

    @cached_property
    def chromas(self) -> tuple[Pixels, Pixels]:
        matrix = _at_half_size(self.matrix)
        return self.coarse.chroma, pulled(self.fine.chroma, matrix, self.coarse.chroma.shape)

    @cached_property
    def shared(self) -> Mask:
        """For each whole block of the coarse picture: whether the fine one shows all of it. With
        `is_mark_ignored`, those in and around a gross difference are left out."""
        shown = shown_blocks(self.coarse.luma, self.matrix, self.fine.luma)
        if not self.is_mark_ignored:
            return shown
        is_gross = by_blocks(cv2.absdiff(*self.lumas) > _MARKED, shown, BLOCK) > 0
        return shown & (cv2.dilate(is_gross.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0)

    @property
    def is_too_small(self) -> bool:
        """To tell noise from a difference, as in an icon or a strip."""
        return bool(min(self.shared.any(axis=axis).sum() for axis in (0, 1)) < _FEWEST_BLOCKS)

    @property
    def are_equal(self) -> bool:
        one, other = self.coarse, self.fine
        return np.array_equal(one.luma, other.luma) and np.array_equal(one.chroma, other.chroma)

    def halved(self) -> Self:
        coarse, fine = (
            Planes(_reduced(it.luma, 2)[0], _reduced(it.chroma, 2)[0])
            for it in (self.coarse, self.fine)
        )
        return type(self)(coarse, fine, _at_half_size(self.matrix))

    def _on_grid(self) -> bool:
        """Whether each pixel lies on one pixel, as after a mere crop, mirroring or quarter turn."""
        slip = (self.matrix - self.matrix.round()) @ _stretch(self.coarse.luma) @ CORNERS
        return bool(abs(slip).max() < _ON_GRID and abs(self.scale - 1) < 0.01)

    def _refined(self) -> Self:
        shape, matrix = self.coarse.luma.shape, self.matrix
        levels = max(0, math.ceil(math.log(max(shape) / _FIRST_LEVEL / 2, _LEVEL_STEP)))
        for level in range(levels, -1, -1):
            coarse, to_coarse = _reduced(self.coarse.luma, _LEVEL_STEP**level)
            fine = pulled(self.fine.luma, matrix @ to_coarse, coarse.shape)
            shown = shown_blocks(coarse, matrix @ to_coarse, self.fine.luma)
            matrix = matrix @ to_coarse @ _slip(coarse, fine, shown) @ np.linalg.inv(to_coarse)
        pair = replace(self, matrix=matrix)
        return replace(self, matrix=matrix.round()) if pair._on_grid() else pair


def shown_blocks(plane: Pixels, matrix: Matrix, other: Pixels, *, to_edge: bool = False) -> Mask:
    """The blocks of `plane` that lie on `other`, to whose pixels `matrix` takes its own. Those
    that the edge cuts short count only with `to_edge`."""
    down, across = (
        np.arange(0, side + (BLOCK if to_edge else 1), BLOCK).clip(max=side) for side in plane.shape
    )
    inside = np.ones((len(down), len(across)), np.bool_)
    for (a, b, shift), side in zip(matrix[:2], other.shape[::-1], strict=True):
        inside &= (
            abs(a * across + b * down[:, None] + shift - side / 2) <= (side + math.hypot(a, b)) / 2
        )
    return inside[1:, 1:] & inside[:-1, 1:] & inside[1:, :-1] & inside[:-1, :-1]


def by_blocks(plane: NDArray[Any], blocks: Mask, before: int, after: int = 1) -> Floats:
    """The blocks of `plane`, each averaged from `before` pixels a side to `after`."""
    rows, columns = blocks.shape
    whole = plane[: rows * before, : columns * before].astype(np.float32)
    lacking = rows * before - whole.shape[0], columns * before - whole.shape[1]
    if any(lacking):
        whole = np.pad(whole, [(0, it) for it in lacking] + [(0, 0)] * (whole.ndim - 2), "edge")
    size = columns * after, rows * after
    if before == after:
        return whole
    return np.asarray(cv2.resize(whole, size, interpolation=cv2.INTER_AREA), np.float32)


def pulled(
    plane: Pixels, matrix: Matrix, shape: tuple[int, ...], method: int = cv2.INTER_CUBIC
) -> Pixels:
    """`plane` under a grid of `shape`, whose pixels `matrix` takes to those of `plane`."""
    if np.allclose(matrix, np.eye(3)) and plane.shape[:2] == shape[:2]:
        return plane
    scale = math.sqrt(abs(np.linalg.det(matrix)))
    plane, to_plane = _reduced(plane, max(1, int(scale / 2)))
    matrix = np.linalg.inv(to_plane) @ matrix
    if (rest := scale / to_plane[0, 0]) > 1.1:
        plane = np.asarray(cv2.GaussianBlur(plane, (0, 0), 0.45 * math.sqrt(rest**2 - 1)), np.uint8)
    # OpenCV counts from the centre of the first pixel.
    warp = np.c_[matrix[:2, :2], matrix[:2] @ [0.5, 0.5, 1] - 0.5]
    flags = method | cv2.WARP_INVERSE_MAP
    size = shape[1], shape[0]
    return np.asarray(
        cv2.warpAffine(plane, warp, size, None, flags, cv2.BORDER_REPLICATE), np.uint8
    )


def _reduced(plane: Pixels, factor: int) -> tuple[Pixels, Matrix]:
    """With the matrix that takes its pixels to those of `plane`."""
    factor = min(factor, *plane.shape[:2])
    rows, columns = (side // factor for side in plane.shape[:2])
    if factor > 1:
        whole = plane[: rows * factor, : columns * factor]
        plane = np.asarray(cv2.resize(whole, (columns, rows), None, 0, 0, cv2.INTER_AREA), np.uint8)
    return plane, np.diag([factor, factor, 1.0])


def _at_half_size(matrix: Matrix) -> Matrix:
    halved: NDArray[np.float64] = np.diag([0.5, 0.5, 1]) @ matrix @ np.diag([2, 2, 1.0])
    return halved


def _stretch(plane: Pixels) -> Matrix:
    """From the unit square to its pixels."""
    return np.diag([plane.shape[1], plane.shape[0], 1.0])


def _slip(still: Pixels, moving: Pixels, shown: Mask) -> Matrix:
    """From the pixels of `still` to where `moving` has them: Lucas-Kanade on the steepest few."""
    height, width = still.shape
    if min(height, width) < 2 * BLOCK or not shown.any():
        return np.eye(3)
    still, moving = (
        np.asarray(cv2.GaussianBlur(it, (7, 7), 1.3), np.uint8) for it in (still, moving)
    )
    probes = np.random.default_rng(0).integers(3, [[width - 3], [height - 3]], (2, _PROBES))
    x, y = probes
    x, y = probes[:, shown[y * len(shown) // height, x * shown.shape[1] // width]]
    slope_x = (still[y, x + 1] - still[y, x - 1].astype(np.float32)) / 2
    slope_y = (still[y + 1, x] - still[y - 1, x].astype(np.float32)) / 2
    slopes = abs(slope_x) + abs(slope_y)
    steepest = np.argsort(-slopes)[:_STEEPEST]
    steepest = steepest[slopes[steepest] > slopes.max(initial=0) / 10]  # not a page's blank paper
    if len(steepest) < 20:
        return np.eye(3)
    x, y, slope_x, slope_y = x[steepest], y[steepest], slope_x[steepest], slope_y[steepest]
    wanted, span = still[y, x].astype(np.float32), max(height, width)
    place = np.array([(x + 0.5) / span, (y + 0.5) / span, np.ones(len(x))])
    design = np.vstack([slope_x * place, slope_y * place, wanted / 32, np.ones(len(x))])
    move = np.zeros((2, 3))
    for _ in range(_STEPS):
        at: Floats = (np.array([x, y]) + move @ place).astype(np.float32)
        misfit = cv2.remap(moving, at[:1], at[1:], cv2.INTER_LINEAR)[0] - wanted
        spread = np.square(misfit - np.median(misfit))
        weighted = design / np.square(1 + spread / (12 * np.median(spread) + 4))
        step = np.linalg.solve(weighted @ design.T + np.eye(8), weighted @ misfit)
        move -= step[:6].reshape(2, 3).clip(-3, 3)
    return np.eye(3) + np.vstack([move / [span, span, 1], np.zeros(3)])
