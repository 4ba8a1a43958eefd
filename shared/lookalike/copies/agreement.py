"""Decides from aligned pixels whether two pictures are one picture.

Each cell is confirmed (it has detail, the same in both), changed, or neither (it is smooth).
Confirmed detail buys tolerance: with plenty, the tone may differ; with little, colours must be
equal. Changes are forgiven only where they look laid on, as a caption is.
"""

import math
from dataclasses import dataclass
from typing import Literal, Self

import cv2
import numpy as np

from lookalike.arrays import Floats, Mask
from lookalike.copies.cells import Cells
from lookalike.copies.overlays import are_overlays
from lookalike.copies.placement import Placement
from lookalike.copies.tone import colour_discord, in_one_tone, vividness

Side = Literal["inner", "outer"]

# Energies are squared slopes, in grey levels per pixel, summed over both pictures.
_DETAIL = 1.0  # less than this is smooth
_NOISE = 5.0  # what hard compression can add to a smooth cell
_CONFIRMED_MISFIT = 0.15
_CHANGED_MISFIT = 0.3

_RICH_SHARE = 0.35  # of cells confirmed, for tone and shape to be free
_CROP_SHARE = 0.12  # of cells confirmed, for a place within a picture to mean anything
_MIN_CELLS = 10
_MIN_KEPT = 0.55  # share of cells
_BLOTCHED = 0.99  # share of cells kept
_MIN_CORRELATION = 0.91
_MIN_ALTERED_CORRELATION = 0.96  # of what is left; a second shot of the scene falls short
_EQUAL_COLOUR = 2.0  # levels
_CHANGED_COLOUR = 10.0
_BLURRED = 1.7  # ratio of grain
_HALVABLE = 200  # cells


@dataclass(frozen=True)
class Agreement:
    """`edited` is the picture that seems to have been altered, when that can be told. `blotched`
    says that a few cells differ in colour alone, as where a palette lacks one."""

    strength: float
    altered: bool
    edited: Side | None
    overlaid: bool = False
    blotched: bool = False

    @classmethod
    def of(cls, placement: Placement) -> Self | None:
        """None unless the two are copies when placed so."""
        cells = _at_common_sharpness(placement)
        covered = cells.covered
        if not covered.any():
            return None
        detail = _Detail(cells)
        confirmed = int(detail.confirmed.sum())
        rich = confirmed >= max(_MIN_CELLS, _RICH_SHARE * covered.sum())
        if placement.is_whole():
            telling = rich or placement.keeps_shape()
        else:
            telling = confirmed >= max(_MIN_CELLS, _CROP_SHARE * covered.sum())
        if not telling:
            return None

        discord = colour_discord(cells.colour)
        tone_shift = float(np.quantile(discord[detail.confirmed], 0.85)) if rich else 0
        if tone_shift > _EQUAL_COLOUR / 2:
            discord = colour_discord(in_one_tone(cells, detail.confirmed))
        retoned = tone_shift > 2 * _EQUAL_COLOUR
        changed = covered & (detail.redrawn | (discord > _CHANGED_COLOUR))
        kept = covered & ~changed
        kept_share = float(kept.sum() / covered.sum())
        altered = retoned or bool(changed.any())
        correlation = detail.correlation(kept)
        if kept_share < _MIN_KEPT or correlation < (
            _MIN_ALTERED_CORRELATION if altered else _MIN_CORRELATION
        ):
            return None

        # Where there is no detail, colour is all that tells one sky from another.
        smooth = discord[kept & ~detail.confirmed]
        if len(smooth) >= min(_MIN_CELLS, kept.sum() / 2):
            unequal = np.quantile(smooth, 0.5 if rich else 0.75)
            if unequal > _EQUAL_COLOUR * (3 if retoned else 1):
                return None

        if not changed.any():
            return cls(correlation, altered, _faded(cells) if retoned else None)
        if retoned and not placement.is_whole():
            return None  # another framing, another light and other things in it: another photo
        blank = (
            confirmed < _MIN_CELLS and cells.colour[0][:, kept].std(axis=1).max() < _EQUAL_COLOUR
        )
        if not blank and are_overlays(cells, changed, placement.is_page):
            return cls(correlation * kept_share, altered, _lettered(cells, changed), overlaid=True)
        is_blotched = rich and kept_share > _BLOTCHED and not (retoned or detail.redrawn.any())
        return cls(correlation, altered, None, blotched=True) if is_blotched else None


class _Detail:
    """Compares slopes a and b by |a - b|^2 / (|a|^2 + |b|^2), once their contrast is balanced."""

    def __init__(self, cells: Cells) -> None:
        ratio = _typical_ratio(cells.energy.sum(axis=1), cells.covered)
        balance = math.sqrt(np.clip(ratio, 1 / 3, 3))
        energies = cells.energy[0] / balance + cells.energy[1] * balance
        misfits = energies - 2 * cells.product
        self._energy, self._misfit = energies.sum(axis=0), misfits.sum(axis=0)
        fitting = self._misfit < _CONFIRMED_MISFIT * self._energy
        self.confirmed: Mask = cells.covered & (self._energy > _DETAIL) & fitting
        # Axis by axis, as the lines of two pages agree down the page though their words differ.
        allowed = _CHANGED_MISFIT * energies + 0.02 * self._energy + _NOISE
        self.redrawn: Mask = (misfits > allowed).any(axis=0)

    def correlation(self, among: Mask) -> float:
        """Up to 1. A few strong edges, such as a shared border, cannot carry it."""
        weight = among / (self._energy + 4 * _NOISE)
        whole = ((self._energy + _DETAIL) * weight).sum() + 1e-9
        return min(1.0, 1 - float((self._misfit * weight).sum() / whole))


def _at_common_sharpness(placement: Placement) -> Cells:
    """A picture that was enlarged has less detail than pixels: compare what both resolve."""
    cells = Cells.of(placement)
    for shrink in (0.5, 0.3):
        ratio = _typical_ratio(cells.grain, cells.covered)
        if max(ratio, 1 / ratio) < _BLURRED or cells.covered.size < _HALVABLE:
            break
        cells = Cells.of(placement, shrink)
    return cells


def _typical_ratio(measure: Floats, covered: Mask) -> float:
    """Of the inner picture to the outer, over the cells where both have something to measure."""
    telling = covered & (measure.min(axis=0) > 0.3) & (measure.max(axis=0) > 2)
    inner, outer = measure[:, telling]
    return float(np.median(inner / outer)) if len(inner) >= _MIN_CELLS else 1.0


def _faded(cells: Cells) -> Side | None:
    """A grey picture was made from the coloured one. Other changes of tone could go either way."""
    inner, outer = vividness(cells) + 0.5
    return "inner" if inner < outer / 2 else "outer" if outer < inner / 2 else None


def _lettered(cells: Cells, changed: Mask) -> Side:
    """Lettering is sharper than what it hides, and its bar stands out from what is around it."""
    around = cv2.dilate(changed.astype(np.uint8), np.ones((3, 3), np.uint8)) > changed
    luma = cells.colour[:, 0]
    contrast = abs(np.median(luma[:, changed], axis=1) - np.median(luma[:, around])) + 10
    inner, outer = contrast * (np.quantile(cells.energy.sum(axis=1)[:, changed], 0.9, axis=1) + 10)
    return "inner" if inner > outer else "outer"
