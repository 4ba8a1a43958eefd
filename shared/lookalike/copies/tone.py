"""Compares the colours of aligned cells, with or without a change of tone."""

from collections.abc import Callable

import cv2
import numpy as np

from lookalike.arrays import Floats, Mask
from lookalike.copies.cells import Cells

_MAX_TINT = 10  # levels; more is another colour
_OUTLIER = 10  # levels


def colour_discord(colour: Floats) -> Floats:
    """(rows, columns): the largest difference in any channel, less what a nearby edge explains."""
    planes = np.ascontiguousarray(colour.reshape(6, *colour.shape[2:]))
    spread = np.array(
        [cv2.morphologyEx(p, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) for p in planes]
    )
    # Files keep colour far more coarsely than brightness.
    slack = spread.reshape(colour.shape).max(axis=0) * np.array([0.05, 0.4, 0.4])[:, None, None]
    return np.asarray((abs(colour[0] - colour[1]) - slack).max(axis=0), np.float32)


def in_one_tone(cells: Cells, confirmed: Mask) -> Floats:
    """The colours with a change of brightness, contrast, saturation or tint undone."""
    colour = cells.colour.copy()
    # Clipped highlights can be reached from the other picture but not mapped back, so try each way.
    luma = cells.colour[:, 0]
    curved = [tone_curve(luma[side], luma[1 - side], confirmed)(luma[side]) for side in (0, 1)]
    errors = abs(np.array(curved) - luma[::-1])
    source = int(errors[:, cells.covered].mean(axis=1).argmin())
    colour[source, 0] = curved[source]
    trusted = confirmed & (errors[source] < _OUTLIER)
    vivid = int(vividness(cells).argmax())
    strong, weak = colour[vivid, 1:] - 128, colour[1 - vivid, 1:] - 128
    saturation = (strong * weak)[:, trusted].sum() / (np.square(strong)[:, trusted].sum() + 1)
    strong *= max(0, saturation)
    tint = np.median((weak - strong)[:, confirmed], axis=1).clip(-_MAX_TINT, _MAX_TINT)
    colour[vivid, 1:] = 128 + strong + tint[:, None, None]
    return colour


def tone_curve(
    source: Floats, target: Floats, trusted: Mask, degree: int = 2
) -> Callable[[Floats], Floats]:
    """The polynomial that takes `source` nearest to `target`, outliers aside."""

    def powers(levels: Floats) -> Floats:
        return np.asarray((levels[..., None] / 128 - 1) ** np.arange(degree + 1), np.float32)

    design = powers(source)
    weights = np.linalg.lstsq(design[trusted], target[trusted])[0]
    error = abs((design @ weights).clip(0, 255) - target)
    trusted = trusted & (error <= np.quantile(error[trusted], 0.8))
    weights = np.linalg.lstsq(design[trusted], target[trusted])[0]
    return lambda levels: np.asarray((powers(levels) @ weights).clip(0, 255), np.float32)


def vividness(cells: Cells) -> Floats:
    """(2,): how far from grey each picture is."""
    return np.asarray(abs(cells.colour[:, 1:] - 128).mean(axis=(1, 2, 3)), np.float32)
