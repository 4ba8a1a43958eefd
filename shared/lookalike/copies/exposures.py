"""Tells two exposures of a still scene from two files of one exposure, by light and by noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike.arrays import Pixels
from lookalike.copies.rounding import ORDER, Rounding, cosine_blocks
from lookalike.copies.superposed import BLOCK, Superposed, by_blocks

_SHIFT = 3.0  # levels by which resaving can move a tone
_BRACKET = 1.22  # two thirds of a stop, as a factor on sRGB values
_GREY = 0.4  # of the other's vividness
_FEWEST_BLOCKS = 100


@dataclass(frozen=True)
class Light:
    """`grey` is the picture that has lost its colour: 0 for the coarse one, 1 for the fine."""

    differs: bool
    is_bracketed: bool
    grey: int | None

    @classmethod
    def of(cls, pair: Superposed) -> Self:
        shared = pair.shared
        coarse, fine = (by_blocks(it, shared, BLOCK)[shared] for it in pair.lumas)
        fifths = np.array_split(np.argsort(coarse + fine), min(5, len(coarse)))
        # A caption moves the tones of a minority. Of a change of light, most blocks have a share.
        shifts = np.array([np.median((fine - coarse)[fifth]) for fifth in fifths])
        gains = abs(np.quantile(np.log((fine + 1) / (coarse + 1)), [0.35, 0.65]))
        colours = np.array([by_blocks(it, shared, BLOCK // 2)[shared] - 128 for it in pair.chromas])
        vividness = abs(colours).mean(axis=(1, 2))
        tint = np.median(abs(colours[0] - colours[1]).max(axis=1))
        is_grey = vividness.max() > 1 and vividness.min() < _GREY * vividness.max()
        return cls(
            bool(np.median(abs(shifts)) > _SHIFT / 2 or abs(shifts).max() > 2 * _SHIFT)
            or bool(tint > _SHIFT),
            bool(gains.min() > np.log(_BRACKET) and shifts.min() * shifts.max() >= 0),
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
    one, other = (cosine_blocks(it, first.among) for it in (first.plane, under_first))
    if len(one) < _FEWEST_BLOCKS:
        return False
    low = (ORDER > 0) & (ORDER < 5)
    rounding = np.mean((first.steps**2 + second.steps**2)[low]) / 12 + 0.5
    # One picture, rounded twice by the same steps, comes out the same.
    allowed = rounding / 3 if np.array_equal(first.steps, second.steps) else 2.2 * rounding
    return bool(np.median(np.square(one - other)[:, low].mean(axis=1)) > max(allowed, 1))
