"""Measures two aligned pictures on a common grid."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lookalike.arrays import Floats, Mask
from lookalike.copies.fingerprint import resized
from lookalike.copies.placement import Placement, slopes, smoothed

_CELLS = 24  # along the longer side
_PAGE_CELLS = 48  # on a page, one changed word must fill a cell
_MIN_CELL = 6  # pixels
_RIM = 2  # pixels left out all round, where whatever surrounds a crop bleeds in


@dataclass(frozen=True, eq=False)
class Cells:
    """Means over a grid laid on the inner picture. A leading axis of 2 is (inner, outer)."""

    covered: Mask  # (rows, columns): shown by both pictures
    colour: Floats  # (2, 3, rows, columns): Y, Cr, Cb
    energy: Floats  # (2, 2, rows, columns): squared slope, across and down
    product: Floats  # (2, rows, columns): inner slope times outer slope, across and down
    grain: Floats  # (2, rows, columns): the finest detail, which the slopes leave out

    @classmethod
    def of(cls, placement: Placement, shrink: float = 1) -> Self:
        across, down = (side * shrink - 2 * _RIM for side in placement.shared_size())
        cell = max(
            _MIN_CELL, round(max(across, down) / (_PAGE_CELLS if placement.is_page else _CELLS))
        )
        columns, rows = max(1, round(across / cell)), max(1, round(down / cell))
        width, height = columns * cell + 2 * _RIM, rows * cell + 2 * _RIM

        def means(*planes: Floats) -> list[Floats]:
            return [resized(plane, columns, rows) for plane in planes]

        inner, outer = placement.inner, placement.outer
        under = placement.pulled(outer.grey(*placement.outer_size(width, height)), width, height)
        greys = [grey[_RIM:-_RIM, _RIM:-_RIM] for grey in (inner.grey(width, height), under)]
        smooth = [smoothed(grey) for grey in greys]
        first, second = (slopes(grey) for grey in smooth)
        chroma_under = (placement.pulled(plane, columns * 4, rows * 4) for plane in outer.chroma())
        covered = placement.covered(columns, rows).astype(np.uint8)
        return cls(
            covered=cv2.erode(covered, np.ones((3, 3), np.uint8)) > 0,
            colour=np.array([means(greys[0], *inner.chroma()), means(greys[1], *chroma_under)]),
            energy=np.array([means(x * x, y * y) for x, y in (first, second)]),
            product=np.array(means(first[0] * second[0], first[1] * second[1])),
            grain=np.array(means(abs(greys[0] - smooth[0]), abs(greys[1] - smooth[1]))),
        )
