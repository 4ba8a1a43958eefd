"""Tells something laid on a picture (a caption, a logo) from a difference in what it shows."""

from collections.abc import Iterator

import cv2
import numpy as np

from lookalike.arrays import Floats, Mask
from lookalike.copies.cells import Cells

# As shares of the width or height.
_EDGE = 0.2
_MARGIN = 0.3
_WIDE = 0.3

_STRIP = 2.5  # length over thickness
_ONE_SIDED = 0.6  # net change over total change
_MIN_NOTE = 8  # cells; less on a page may be one more digit
_BAR_LEVELS = 10
_BAR_LENGTH = 0.8


def are_overlays(cells: Cells, changed: Mask, is_page: bool) -> bool:
    """Whether each patch of changed cells is a caption, a logo or a watermark.

    Those add detail to one picture, or shift its brightness one way, and lie in a margin or a
    strip. What moves between two shots changes both pictures, anywhere. On a page, other words
    make another document, so there only a bar, or writing in a blank margin, counts.
    """
    inner, outer = cells.energy.sum(axis=1)
    shift = cells.colour[0, 0] - cells.colour[1, 0]
    columns = changed.shape[1]
    bearers = set()
    for patch in _patches(changed):
        (height, from_end), (width, from_side) = (
            _extent(patch),
            _extent(patch.T),
        )
        in_margin = min(from_end, from_side) <= _MARGIN
        at_edge = min(from_end, from_side) <= _EDGE
        if _is_bar(patch, shift) and (in_margin or not is_page):
            continue
        gained, brightened = _lean((inner - outer)[patch]), _lean(shift[patch])
        if is_page:
            beneath, above = sorted([inner[patch].sum(), outer[patch].sum()])
            if not in_margin or beneath > above / 4 or patch.sum() < _MIN_NOTE:
                return False
        elif (width >= _STRIP * height and (in_margin or width >= _WIDE * columns)) or (
            height >= _STRIP * width and from_side <= _MARGIN
        ):
            if max(abs(gained), abs(brightened)) < _ONE_SIDED / (2 if at_edge else 1):
                return False
            continue
        else:
            is_logo = at_edge or max(from_end, from_side) <= _MARGIN
            is_watermark = (
                width >= _WIDE * columns
                and height * width > 2 * patch.sum()
                and abs(brightened) > 0.9
            )
            if not (is_watermark or (is_logo and abs(gained) >= _ONE_SIDED)):
                return False
        bearers.add(gained > 0)
    return len(bearers) <= 1


def _patches(changed: Mask) -> Iterator[Mask]:
    """Changed cells up to two apart, such as a caption's words, make one patch."""
    count, labels = cv2.connectedComponents(
        cv2.dilate(changed.astype(np.uint8), np.ones((3, 3), np.uint8))
    )
    return (changed & (labels == label) for label in range(1, count))


def _extent(patch: Mask) -> tuple[int, float]:
    """Its height in cells, and how far in it reaches from the nearer end, as a share."""
    first, last = np.nonzero(patch)[0][[0, -1]].tolist()
    return last + 1 - first, (min(last + 1, len(patch) - first) - 0.5) / len(patch)


def _lean(differences: Floats) -> float:
    """From -1, all negative, to 1, all positive."""
    return float(differences.sum() / (abs(differences).sum() + 1e-6))


def _is_bar(patch: Mask, shift: Floats) -> bool:
    """A band of another brightness from one side of the picture to the other."""
    return any(
        (patch & (sign * shift > _BAR_LEVELS)).mean(axis=axis).max() > _BAR_LENGTH
        for sign in (1, -1)
        for axis in (0, 1)
    )
