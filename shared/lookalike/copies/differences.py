"""Where two superposed pictures differ by more than resizing and compression explain.

Compression leaves errors of about one size along all the edges of a picture. A changed digit leaves
one far larger, in one place. So a difference is measured against the pair's own typical error.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy import ndimage

from lookalike.arrays import Floats, Mask, Pixels
from lookalike.copies.rounding import ORDER, cosine_blocks
from lookalike.copies.superposed import BLOCK, Superposed, by_blocks, shown_blocks

_MAX_PIXELS = 16_000_000  # beyond this, both are halved
_BLURS = (1.0, 1.6, 2.8)  # a blend of these turns the sharper picture into the softer
_SAMPLES = 20_000
_RIM = 3  # pixels, which depend on what a resizer assumed to lie beyond them
_EDGE = 1.5  # grey levels between the first two blurs
_BLURRED = 4  # times less energy in the middle frequencies
_HALVABLE = 200  # blocks
_AT_EDGE = 0.55  # of an edge that both have, which resampling can miss; a changed digit exceeds 1
_WORD = 12  # blocks that a changed word fills

# The least and the most error that is allowed, in levels.
_BRIGHTNESS = 5.0, 18.0
_PRINT = 5.0, 12.0  # more could hide a pale digit, so harder-used pages are not vouched for
_COLOUR = 14.0, 40.0
_PALETTE_ERROR = 14.0  # added, where a rare colour has had to give way to a common one


@dataclass(frozen=True, eq=False)
class Differences:
    """The arrays have an entry for each block of the coarse picture."""

    changed: Mask
    edges: Floats  # (2, rows, columns): how strong the edges of the coarse and the fine one are

    @classmethod
    def of(
        cls,
        pair: Superposed,
        *,
        through_palette: bool = False,
        in_print: bool = False,
        leeway: float = 1,
    ) -> Self:
        shared = shown_blocks(pair.coarse.luma, pair.matrix, pair.fine.luma, to_edge=True)
        if not shared.any():
            return cls(shared, np.zeros((2, *shared.shape), np.float32))
        slack = _PALETTE_ERROR * through_palette
        errors, edges = _brightness_errors(pair.lumas, shared)
        strongest = edges.max(axis=0)
        bounds = _PRINT if in_print else _BRIGHTNESS
        allowed = _allowed(errors, strongest, shared & (strongest > _EDGE), *bounds)
        colour_errors, colour_edges = _colour_errors(pair.chromas, shared)
        colour_allowed = _allowed(colour_errors, colour_edges, shared, *_COLOUR)
        allowed_here = np.clip(_AT_EDGE * edges.min(axis=0), allowed, 2.5 * allowed)
        changed = errors > leeway * allowed_here + slack
        changed |= colour_errors > leeway * colour_allowed + 2 * slack
        return cls(changed & shared, edges)

    def patches(self) -> list[tuple[int, int, int, int]]:
        """(left, top, right, bottom), in blocks. Changes a letter or two apart make one patch."""
        reach = max(2, max(self.changed.shape) // 60)
        joined = cv2.dilate(self.changed.astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
        labels = np.asarray(cv2.connectedComponents(joined)[1]) * self.changed
        return [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(labels)]


def at_common_sharpness(pair: Superposed) -> Superposed:
    """A blurred or enlarged picture has less detail than pixels: go down to what both resolve."""
    while pair.shared.sum() > _HALVABLE and min(pair.shared.shape) > 2 * BLOCK:
        middle = (ORDER > 3) & (ORDER < 7)
        energies = [
            np.square(cosine_blocks(it, pair.shared)[:, middle]).mean() for it in pair.lumas
        ]
        if max(energies) < _BLURRED * (min(energies) + 1):
            break
        pair = pair.halved()
    return pair


def _allowed(errors: Floats, edges: Floats, among: Mask, least: float, most: float) -> float:
    if not among.any():
        return least
    busiest = np.sort(errors[among & (edges >= np.median(edges[among]))])
    middle, count = len(busiest) // 2, len(busiest)
    typical = busiest[max(middle, count * 9 // 10 - _WORD)]
    high = busiest[max(middle, count - _WORD)]
    return float(np.clip(min(2.4 * typical, 1.6 * high) + least / 2, least, most))


def _brightness_errors(lumas: tuple[Pixels, Pixels], shared: Mask) -> tuple[Floats, Floats]:
    """The largest error in each block, once both are equally sharp; and each one's edges."""
    side = BLOCK // 2 if lumas[0].size > _MAX_PIXELS else BLOCK
    planes = [by_blocks(luma, shared, BLOCK, side) for luma in lumas]
    blurs = [[_blurred(plane, sigma) for sigma in _BLURS[:2]] for plane in planes]
    edges = np.array([_peaks(first - second, shared) for first, second in blurs])
    sharper = int(edges[:, shared].sum(axis=1).argmax())
    sources = [planes[sharper], *blurs[sharper], _blurred(planes[sharper], _BLURS[2])]
    residual = blurs[1 - sharper][0] - blurs[sharper][0]
    inner = cv2.erode(
        shared.astype(np.uint8).repeat(side, 0).repeat(side, 1),
        np.ones((2 * _RIM + 1,) * 2, np.uint8),
        borderValue=0,
    )
    height, width = (it * side // BLOCK - _RIM for it in lumas[0].shape)
    inner[height:] = inner[:, width:] = 0
    sample = np.arange(0, inner.size, inner.size // _SAMPLES + 1)
    sample = sample[inner.ravel()[sample] > 0]
    gross = abs(residual.ravel()[sample])  # a caption must not pull on the fit
    sample = sample[gross <= np.quantile(np.append(gross, np.float32(0)), 0.6) * 4 + 15]
    design = np.array([*(it.ravel()[sample] for it in sources), np.ones(len(sample))])
    ridge = 50 * np.eye(len(design))  # where the picture says too little, no further blur
    *weights, offset = np.linalg.solve(design @ design.T + ridge, design @ residual.ravel()[sample])
    for weight, source in zip(weights, sources, strict=True):
        cv2.scaleAdd(source, -weight, residual, residual)
    residual -= offset
    residual *= inner
    return _peaks(residual, shared), edges


def _colour_errors(chromas: tuple[Pixels, Pixels], shared: Mask) -> tuple[Floats, Floats]:
    """Files keep colour far more coarsely than brightness, so it is compared by the block."""
    coarse, fine = (_blurred(by_blocks(it, shared, BLOCK // 2), 0.6) for it in chromas)
    edges = cv2.morphologyEx(coarse + fine, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return abs(coarse - fine).max(axis=2), np.asarray(edges.max(axis=2), np.float32)


def _peaks(plane: Floats, blocks: Mask) -> Floats:
    """The largest magnitude in each block."""
    side = len(plane) // len(blocks)
    by_rows = abs(plane).reshape(len(blocks), side, -1).max(axis=1)
    columns = [by_rows[:, at::side] for at in range(side)]
    largest = np.maximum.reduce(columns)
    return np.asarray(largest, np.float32)


def _blurred(plane: Floats, sigma: float) -> Floats:
    size = (2 * round(2.5 * sigma) + 1,) * 2
    blurred = cv2.GaussianBlur(plane, size, sigma, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(blurred, np.float32)
