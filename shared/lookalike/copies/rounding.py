"""Reads from JPEG's rounding which of two pictures was made from the other.

JPEG rounds each cosine coefficient of each block to a multiple of a step. That shows in the pixels
for good, even in a PNG saved from them (Fan and de Queiroz, "Identification of bitmap compression
history", 2003). Against its source, a JPEG is off by up to half a step, evenly. A picture made from
the JPEG is nearer to it than that, as it has taken over the rounding.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from lookalike.arrays import Floats, Mask, Pixels, Rows
from lookalike.copies.superposed import BLOCK, by_blocks

ORDER = np.add.outer(np.arange(BLOCK), np.arange(BLOCK))  # of each coefficient

_COSINES = fft.dct(np.eye(BLOCK, dtype=np.float32), axis=0, norm="ortho")
_SMALL_COSINES = fft.dct(np.eye(4, dtype=np.float32), axis=0, norm="ortho")[1:]
TELLING = (ORDER > 0) & (ORDER < 6)  # higher coefficients are mostly rounded to nothing
_BLOCKS = 1_500
_FILTERED_BLOCKS = 250
_REACH = 3  # of the filter that stands for a resizer, in pixels
_ENOUGH = 20  # coefficients

_STEPS = np.arange(3, 100)
_SIZES = np.arange(0, 256, 0.5)
_COUNTS = (0.6 * _STEPS[:, None] < _SIZES).astype(np.float32)  # zero fits every step
_COMBS = _COUNTS * np.cos(2 * np.pi * _SIZES / _STEPS[:, None]).astype(np.float32)
_ON_COMB = 0.7
_CLEAR_STEP = 3  # smaller ones are blurred by the rounding of the pixels
_STRAYS = 0.0025
_ON_STEPS = 0.14  # of a step; the median for a source is 0.25


def cosine_blocks(plane: Pixels | Floats, among: Mask, most: int = _BLOCKS) -> Floats:
    """(n, 8, 8): the coefficients of up to `most` blocks, evenly spread."""
    rows, columns = _spread(among, most)
    return _transformed(sliding_window_view(plane, (BLOCK, BLOCK))[rows, columns])


@dataclass(frozen=True, eq=False)
class Rounding:
    """`steps` are (8, 8): the coarsest that the picture has been through, 1 where none shows."""

    plane: Pixels
    among: Mask
    steps: Floats

    @classmethod
    def of(cls, plane: Pixels, among: Mask, declared: tuple[int, ...]) -> Self:
        steps = np.array(declared or [1] * BLOCK**2, np.float32).reshape(BLOCK, BLOCK)
        # Black and white are cut off after the rounding, which blurs its traces.
        among = among & (by_blocks((plane < 2) | (plane > 253), among, BLOCK) == 0)
        coefficients = cosine_blocks(plane, among)[:, TELLING]
        # A drawing repeats its blocks, and any one value fits some step.
        _, firsts = np.unique(coefficients.sum(axis=1).round(2), return_index=True)
        places = np.rint(2 * abs(coefficients[firsts])).astype(int)
        counts = np.array(
            [np.bincount(it, minlength=len(_SIZES))[: len(_SIZES)] for it in places.T]
        )
        tallies = counts.T.astype(np.float32)
        fits = _COMBS @ tallies / np.maximum(_COUNTS @ tallies, _ENOUGH)
        # Every divisor of the step fits too, but less well, as noise weighs more on it.
        shown = np.where(fits.max(axis=0) > _ON_COMB, _STEPS[fits.argmax(axis=0)], 1)
        if (shown > 1).mean() > 1 / 3:
            steps[TELLING] = np.maximum(steps[TELLING], shown)
        return cls(plane, among, steps)

    @property
    def coarseness(self) -> float:
        return float(self.steps[TELLING].mean())

    @property
    def reach(self) -> Floats:
        """(8, 8): how far this rounding, and that of the pixels, can have moved a coefficient."""
        return 0.55 * self.steps + 0.7

    def could_come_from(self, other: Pixels) -> bool:
        """Whether rounding `other`, which lies on the same grid, would give this picture."""
        own, source = (cosine_blocks(it, self.among) for it in (self.plane, other))
        telling = TELLING & (self.steps > 1) & (abs(own) + abs(source) > self.steps / 2)
        beyond = (abs(own - source) > self.reach)[telling]
        return len(beyond) >= _ENOUGH and float(beyond.mean()) < 0.03

    def lives_on_in(self, other: Pixels, finer_steps: Floats) -> bool:
        """Whether `other` was saved from this picture, and not the other way round. It then lies
        near this one's steps, where a source lies between them; and no further off than half its
        own steps, which those of a source with nearly the same steps now and then exceed."""
        own, theirs = (cosine_blocks(it, self.among) for it in (self.plane, other))
        # Where a colour was cut off, a block has left its steps.
        is_whole = abs(own - self.steps * np.rint(own / self.steps)).max(axis=(1, 2)) < 1.3
        own, theirs = own[is_whole], theirs[is_whole]
        present = (ORDER > 0) & (abs(own) + abs(theirs) > finer_steps / 2 + 1)
        kept = present & (abs(own) > self.steps / 2) & (self.steps >= _CLEAR_STEP)
        offsets = (abs(own - theirs) / self.steps)[kept]
        if len(offsets) >= _ENOUGH and np.median(offsets) < _ON_STEPS:
            return True
        rounded = finer_steps * np.rint(theirs / finer_steps)
        strays = (abs(own - rounded) > finer_steps / 2 + 0.5)[
            present & (finer_steps >= _CLEAR_STEP)
        ]
        return len(strays) >= _ENOUGH and float(strays.mean()) < _STRAYS

    def distance_of(self, other: Pixels) -> float:
        """How far `other` is, once filtered to fit. This picture's source would be at 1 or more."""
        inner = self.among.copy()
        inner[[0, -1]] = inner[:, [0, -1]] = False
        rows, columns = _spread(inner, _FILTERED_BLOCKS)
        own = sliding_window_view(self.plane, (BLOCK, BLOCK))[rows, columns]
        coefficients = _transformed(own)
        telling = TELLING & (self.steps > 1) & (abs(coefficients) > self.steps / 2)
        if telling.sum() < 5 * _ENOUGH:
            return np.inf
        side, taps = BLOCK + 2 * _REACH, 2 * _REACH + 1
        around = sliding_window_view(other, (side, side))[rows - _REACH, columns - _REACH]
        design = sliding_window_view(around - 128.0, (taps, taps), (1, 2)).reshape(-1, taps**2)
        kernel = np.linalg.solve(
            design.T @ design + np.eye(taps**2), (own.ravel() - 128.0) @ design
        )
        fitted = _transformed((design @ kernel).astype(np.float32).reshape(own.shape))
        return 4 * float(np.median((abs(fitted - coefficients) / self.steps)[telling]))


def blockiness(plane: Pixels, among: Mask) -> float:
    """Above 1 if squares of 4 x 4 on the file's grid are plainer than those off it. WebP and video
    round in such squares, after a prediction that hides their steps."""
    rows, columns = _spread(among, _BLOCKS)
    blocks = sliding_window_view(plane, (BLOCK, BLOCK))[rows, columns].astype(np.float32)
    on_grid, off_grid = (
        np.log1p(np.square(_SMALL_COSINES @ it @ _SMALL_COSINES.T)).sum() + 1
        for it in (blocks[:, :4, :4], blocks[:, 2:6, 2:6])
    )
    return float(off_grid / on_grid)


def _spread(among: Mask, most: int) -> list[Rows]:
    """The tops and the lefts of blocks."""
    return [BLOCK * it[:: len(it) // most + 1] for it in np.nonzero(among)]


def _transformed(blocks: Pixels | Floats) -> Floats:
    return np.asarray(_COSINES @ blocks.astype(np.float32) @ _COSINES.T, np.float32)
