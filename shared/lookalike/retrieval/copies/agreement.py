"""Compares two aligned pictures, cell by cell."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lookalike.arrays import Floats, Mask
from lookalike.retrieval.copies.placement import Placement, slopes, smoothed

_CELLS = 24  # along the longer side
_MIN_CELL = 6  # pixels


@dataclass(frozen=True, eq=False)
class Cells:
    """Means over a grid laid on the inner picture. A leading axis of 2 is (inner, outer)."""

    covered: Mask  # (rows, columns)
    colour: Floats  # (2, 3, rows, columns): Y, Cr, Cb
    energy: Floats  # (2, 2, rows, columns): squared slope, across and down
    product: Floats  # (2, rows, columns): inner slope times outer slope, across and down

    @classmethod
    def of(cls, placement: Placement, shrink: float = 1) -> Self:
        across, down = (side * shrink for side in placement.shared_size())
        cell = max(_MIN_CELL, round(max(across, down) / _CELLS))
        columns, rows = max(1, round(across / cell)), max(1, round(down / cell))
        width, height = columns * cell, rows * cell

        def means(plane: Floats) -> Floats:
            return np.asarray(
                cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_AREA), np.float32
            )

        outer = placement.outer.grey(*placement.outer_size(width, height))
        greys = [placement.inner.grey(width, height), placement.pulled(outer, width, height)]
        first, second = (slopes(smoothed(grey)) for grey in greys)
        chromas = [
            placement.inner.sketch[1:].astype(np.float32),
            [
                placement.pulled(plane, columns * 4, rows * 4)
                for plane in placement.outer.sketch[1:].astype(np.float32)
            ],
        ]
        return cls(
            placement.covered(columns, rows),
            np.array(
                [
                    [means(p) for p in (grey, *chroma)]
                    for grey, chroma in zip(greys, chromas, strict=True)
                ]
            ),
            np.array([[means(slope * slope) for slope in side] for side in (first, second)]),
            np.array([means(a * b) for a, b in zip(first, second, strict=True)]),
        )
