"""Which of two copies has more real detail. Pixels and bytes can be added; detail cannot."""

from dataclasses import dataclass

import cv2
import numpy as np

from lookalike.arrays import Floats, Mask, Pixels
from lookalike.copies.exposures import differ_beyond_rounding, round_apart
from lookalike.copies.original import Original
from lookalike.copies.placement import slopes
from lookalike.copies.rounding import ORDER, Rounding, blockiness, cosine_blocks
from lookalike.copies.superposed import BLOCK, Superposed, by_blocks, pulled, shown_blocks
from lookalike.verdicts import Loss

_BANDS = [(low <= ORDER) & (high > ORDER) for low, high in ((1, 4), (4, 7), (7, 10), (10, 15))]
_FAINT, _STRONG = 3, 8  # coefficients, in levels
_CRISP = 4  # squared levels, in the fine band of the sharpest blocks
_WINDOW = 640  # pixels a side of the finer picture, in which two sizes are compared
SAME_SIZE = 1.01
_TAKEN_OVER, _TOO_FAR = 0.9, 2.5  # see `Rounding.distance_of`
_BLOCKY = 1.15  # times the other's `blockiness`
_EQUAL, _SLIGHT = 0.3, 2.5  # root mean square differences, in levels
_UNSEEN_LOSS = ("image/webp", "image/avif", "image/heic", "image/jxl")  # their rounding is not read


@dataclass(frozen=True)
class Advantage:
    """`better` is 0 for the coarse picture, 1 for the fine one, and None if they are equal. `loss`
    is what has befallen the other. `are_apart` says that neither can have come from the other, nor
    both from a third."""

    better: int | None
    loss: Loss | None = None
    is_slight: bool = False
    are_apart: bool = False


def advantage(pair: Superposed, coarse: Original, fine: Original) -> Advantage:
    if coarse.is_reduced:  # the finest detail of both is out of sight
        scale = pair.scale * fine.reduction / coarse.reduction
        if max(scale, 1 / scale) > SAME_SIZE:
            return Advantage(int(scale > 1), "smaller")
    if pair.scale > SAME_SIZE:
        is_real = _has_finer_detail(pair, coarse)
        return Advantage(1, "smaller") if is_real else Advantage(0, "enlarged")
    return _at_one_size(pair, coarse, fine)


def _has_finer_detail(pair: Superposed, coarse: Original) -> bool:
    windows, shown = _busiest_window(pair)
    if not shown.any():
        return True
    finer, enlarged, in_squares = (cosine_blocks(it, shown) for it in windows)
    if np.square(finer - in_squares).mean() < np.square(finer - enlarged).mean() / 4:
        return False  # its sharp edges are those of the smaller one's pixels
    faint, strong = (_detail(finer, it) / _detail(enlarged, it) for it in (_FAINT, _STRONG))
    # In a drawing, the smaller file's flaws outnumber the details, but its edges are less steep.
    steeper = _steepness(windows[0], shown) / _steepness(windows[1], shown)
    margin = min(0.05, (pair.scale - 1) / 4)
    if faint > 1 + 1.2 * margin or strong > 1 + margin or steeper > 1 + 4 * margin:
        return True
    # A picture too smooth to fill even the smaller file can show no gain in the larger.
    crispness = np.square(cosine_blocks(pair.lumas[0], pair.shared)[:, _BANDS[2]]).mean(axis=1)
    if np.quantile(crispness, 0.98) > _CRISP or strong < 0.5:
        return False
    return rounding_of(pair, coarse).distance_of(pair.lumas[1]) > _TAKEN_OVER


def _at_one_size(pair: Superposed, *originals: Original) -> Advantage:
    one, other = (cosine_blocks(it, pair.shared) for it in pair.lumas)
    apart = float(np.sqrt(np.square(one - other).mean()))
    palettes = [it.has_palette for it in originals]
    if apart < _EQUAL and abs(one - other).max() < 10 * _EQUAL:  # a page is mostly blank
        return Advantage(None)
    if sum(palettes) == 1:
        return Advantage(palettes.index(False), "palette")

    def found(better: int, loss: Loss, are_apart: bool = False) -> Advantage:
        return Advantage(int(better), loss, apart < _SLIGHT, are_apart)

    views = pair, pair.swapped()
    roundings = [rounding_of(view, it) for view, it in zip(views, originals, strict=True)]
    others = [view.lumas[1] for view in views]
    coarser = int(roundings[1].coarseness > roundings[0].coarseness)
    ratio = _detail(other, _FAINT) / _detail(one, _FAINT)
    richer, gap = int(ratio > 1), max(ratio, 1 / ratio) - 1
    if gap < 0.05 and round_apart(roundings[0], roundings[1], others[0]):
        return found(richer, "softer", are_apart=True)
    rounded = [it.could_come_from(other) for it, other in zip(roundings, others, strict=True)]
    if rounded[coarser]:  # so would a file that was saved from it with finer steps
        if roundings[coarser].lives_on_in(others[coarser], roundings[1 - coarser].steps):
            return found(coarser, "resaved")
        return found(1 - coarser, "compressed")
    if any(rounded):
        return found(coarser, "compressed")

    is_drawing = np.median(np.square(one[:, ORDER > 0]).mean(axis=1)) < _EQUAL
    distances = [
        np.inf if is_drawing or gap > 0.3 else it.distance_of(under)
        for it, under in zip(roundings, others, strict=True)
    ]
    is_sharpened = _is_sharpened(*((other, one) if richer else (one, other)))
    if is_sharpened or distances[1 - richer] < _TAKEN_OVER:
        return found(1 - richer, "resaved")
    if any(it.media_type in _UNSEEN_LOSS for it in originals) and gap < 0.08:
        return found(originals[1].bytes > originals[0].bytes, "compressed")
    blocky = [blockiness(view.lumas[0], view.shared) for view in views]
    worse, is_blocky = int(np.argmax(blocky)), max(blocky) > _BLOCKY * min(blocky)
    if is_blocky and gap < 0.3 and not is_drawing and roundings[worse].coarseness == 1:
        return found(1 - worse, "compressed")
    are_apart = gap < 0.05 and differ_beyond_rounding(roundings[0], roundings[1], others[0])
    # One bears no rounding, yet is too far off to be the other's source: it has an unseen loss.
    if gap < 0.08 and _TOO_FAR < distances[coarser] < distances[1 - coarser] == np.inf:
        return found(coarser, "compressed", are_apart)
    if gap > 0.015 or roundings[0].coarseness == roundings[1].coarseness:
        return found(richer, "softer", are_apart)
    return found(1 - coarser, "compressed", are_apart)


def _is_sharpened(richer: Floats, softer: Floats) -> bool:
    """Sharpening lifts all fine detail alike, where a blur takes the more, the finer it is."""
    middle, fine = (
        np.log(np.square(richer[:, it]).sum() / (richer * softer)[:, it].sum().clip(1) + 1e-6)
        for it in _BANDS[1:3]
    )
    # Compression drops some detail whole, and leaves the rest as strong as it was.
    is_lifted = (richer * softer)[:, _BANDS[1]].sum() > 1.2 * np.square(softer[:, _BANDS[1]]).sum()
    return bool(is_lifted and 0.25 < middle < 1.2 and fine < 1.55 * middle)


def rounding_of(pair: Superposed, original: Original) -> Rounding:
    """Of the coarse picture."""
    declared = () if original.is_reduced else original.traces.steps
    return Rounding.of(pair.coarse.luma, pair.shared, declared)


def _detail(blocks: Floats, level: float) -> float:
    """About the bits that a block takes, if all below `level` is noise (Shannon's formula)."""
    energy = np.square(blocks / level)
    bits = sum(it.sum() * np.log2(1 + energy[:, it].mean(axis=1)).mean() for it in _BANDS)
    return float(bits) + 1e-3


def _steepness(plane: Pixels, among: Mask) -> float:
    across, down = slopes(plane.astype(np.float32))
    return float(by_blocks(across**2 + down**2, among, BLOCK)[among].mean()) + 1


def _busiest_window(pair: Superposed) -> tuple[list[Pixels], Mask]:
    """A part of the fine picture, the coarse one enlarged to match, smoothly and in squares; and
    the blocks that all of them show."""
    means = by_blocks(pair.coarse.luma, pair.shared, BLOCK)
    reach = max(1, round(_WINDOW / pair.scale / BLOCK))
    relief = abs(cv2.Laplacian(means, cv2.CV_32F)) * pair.shared
    busy = cv2.blur(relief, (reach, reach), borderType=cv2.BORDER_CONSTANT) + pair.shared
    row, column = np.unravel_index(busy.argmax(), busy.shape)
    centre = (pair.matrix @ [BLOCK * column, BLOCK * row, 1])[1::-1]
    last = [max(side - _WINDOW, 0) for side in pair.fine.luma.shape]
    corner = np.clip(centre - _WINDOW / 2, 0, last)
    # Half a block off the file's own grid, on which its detail would look sparser than it is.
    top, left = (corner.astype(int) // BLOCK * BLOCK + BLOCK // 2).tolist()
    window = pair.fine.luma[top : top + _WINDOW, left : left + _WINDOW]
    matrix = np.linalg.inv(pair.matrix) @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
    shown = shown_blocks(window, matrix, pair.coarse.luma)
    methods = cv2.INTER_LANCZOS4, cv2.INTER_NEAREST
    enlarged = (pulled(pair.coarse.luma, matrix, window.shape, method) for method in methods)
    return [window, *enlarged], shown
