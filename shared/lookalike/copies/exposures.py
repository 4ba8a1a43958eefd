"""Tells two exposures of a still scene from two files of one exposure, by light and by noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike.arrays import Pixels
from lookalike.copies.rounding import ORDER, TELLING, Rounding, cosine_blocks
from lookalike.copies.superposed import BLOCK, Superposed, by_blocks
from lookalike.copies.tone import tone_curve

_SHIFT = 3.0  # levels by which resaving can move a tone
_BRACKET = 1.22  # two thirds of a stop, as a factor on sRGB values
_DRIFT = 1.012, 1.07  # too slight for anyone to have edited it so
_GREY = 0.4  # of the other's vividness
_FEWEST_BLOCKS = 100
_PIXEL_ROUNDING = 0.2  # squared levels
_DERIVED = 1.3  # times the error of a file's own rounding; the faintest grain makes it 1.4 to 4
_FLIPPED = 0.3  # of the blocks; saving again leaves under 0.2, the faintest grain 0.4 or more


@dataclass(frozen=True)
class Light:
    """`gain` is the factor, 1 or more, by which most of one picture is lighter than the other.
    `grey` is the picture that has lost its colour: 0 for the coarse one, 1 for the fine."""

    differs: bool
    gain: float
    grey: int | None

    @property
    def is_lighter(self) -> bool:
        return self.gain > _DRIFT[0]

    @property
    def has_drifted(self) -> bool:
        return _DRIFT[0] < self.gain < _DRIFT[1]

    @property
    def is_bracketed(self) -> bool:
        return self.gain > _BRACKET

    @classmethod
    def of(cls, pair: Superposed) -> Self:
        shared = pair.shared
        coarse, fine = (by_blocks(it, shared, BLOCK)[shared] for it in pair.lumas)
        fifths = np.array_split(np.argsort(coarse + fine), min(5, len(coarse)))
        # A caption moves the tones of a minority. Of a change of light, most blocks have a share.
        shifts = np.array([np.median((fine - coarse)[fifth]) for fifth in fifths])
        low, high = np.quantile((fine + 1) / (coarse + 1), [0.35, 0.65])
        is_one_way = min(shifts.max(), -shifts.min()) < _SHIFT / 2  # unlike a change of contrast
        colours = np.array([by_blocks(it, shared, BLOCK // 2)[shared] - 128 for it in pair.chromas])
        vividness = abs(colours).mean(axis=(1, 2))
        tint = np.median(abs(colours[0] - colours[1]).max(axis=1))
        is_grey = vividness.max() > 1 and vividness.min() < _GREY * vividness.max()
        return cls(
            bool(np.median(abs(shifts)) > _SHIFT / 2 or abs(shifts).max() > 2 * _SHIFT)
            or bool(tint > _SHIFT),
            float(max(1, low, 1 / high)) if is_one_way else 1,
            int(vividness.argmin()) if is_grey else None,
        )


def have_own_noise(pair: Superposed) -> bool:
    """Whether, where the scene is smoothest, each picture has a grain that the other lacks.

    A copy takes over the noise of its source, or loses it.
    """
    coarse, fine = (cosine_blocks(it, pair.shared) for it in pair.lumas)
    if len(coarse) < _FEWEST_BLOCKS:
        return False
    is_cut_off = abs(coarse[:, 0, 0] + fine[:, 0, 0] - 255 * BLOCK) > 245 * BLOCK
    # Blocks are chosen by some coefficients and measured by others, so that chance has no part.
    roughness = np.square(coarse + fine)[:, ORDER % 2 == 1].sum(axis=1) + 1e9 * is_cut_off
    smoothest = np.argsort(roughness)[: len(coarse) // 4]
    coarse, fine = (it[smoothest][:, (ORDER == 2) | (ORDER == 4)] for it in (coarse, fine))
    common = np.mean(coarse * fine)
    own = np.array([np.mean(np.square(it)) for it in (coarse, fine)]) - common
    # Small, hard-compressed copies have a grain of their own too, but far more of it in one.
    return bool(own.min() > max(2, 0.7 * common, own.max() / 2))


def differ_beyond_rounding(first: Rounding, second: Rounding, under_first: Pixels) -> bool:
    """Of two pictures of one size, of which neither was made from the other: whether they are
    further apart than two files made from a third would be."""
    one, other = (cosine_blocks(it, first.among)[:, TELLING] for it in (first.plane, under_first))
    if len(one) < _FEWEST_BLOCKS:
        return False
    rounding = np.mean((first.steps**2 + second.steps**2)[TELLING]) / 12
    is_lossless = first.coarseness == second.coarseness == 1
    allowed = 2 * _PIXEL_ROUNDING if is_lossless else 2.2 * rounding + 1
    return bool(np.median(np.square(one - other).mean(axis=1)) > allowed)


def round_apart(first: Rounding, second: Rounding, under_first: Pixels) -> bool:
    """Whether two that were rounded by the same steps, as the frames of a series are, came out
    differently. One picture comes out the same, but the faintest grain tips some roundings."""
    if first.coarseness == 1 or not np.array_equal(first.steps, second.steps):
        return False
    one, other = (cosine_blocks(it, first.among) for it in (first.plane, under_first))
    flipped = (abs(one - other) > first.reach)[:, TELLING].any(axis=1)
    return len(one) >= _FEWEST_BLOCKS and bool(flipped.mean() > _FLIPPED)


def is_retoned_from(picture: Rounding, source: Pixels) -> bool:
    """Whether `picture` is `source`, on the same grid, with other tones and its own rounding.
    Another exposure has a grain and roundings of its own, which leave it further off."""
    before, after = (
        by_blocks(it, picture.among, BLOCK)[picture.among] for it in (source, picture.plane)
    )
    if len(before) < _FEWEST_BLOCKS:
        return False
    curve = tone_curve(before, after, np.ones(len(before), np.bool_), degree=3)
    retoned = curve(np.arange(256, dtype=np.float32))[source]
    own, wanted = (cosine_blocks(it, picture.among)[:, TELLING] for it in (picture.plane, retoned))
    steps = picture.steps[TELLING]
    telling = abs(own) > steps / 2
    errors = np.square(own - wanted) / (steps**2 / 12 + _PIXEL_ROUNDING)
    counts = telling.sum(axis=1)
    means = (errors * telling).sum(axis=1)[counts >= 4] / counts[counts >= 4]
    return len(means) >= _FEWEST_BLOCKS / 4 and bool(np.median(means) < _DERIVED)
