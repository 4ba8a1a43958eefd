"""Texture as ten Haar wavelet signatures (Malge and Pasnur)."""

import cv2
import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats
from lookalike.descriptors.base import Descriptor, Runtime
from lookalike.descriptors.miniature import miniature
from lookalike.descriptors.scaling import Scaled, Scaling

# On a logarithmic grey scale a surface has the same details in shade as in sunlight.
LOG_GREY = (70 * np.log1p(np.arange(256) / 8)).astype(np.float32)


def signatures(planes: Floats) -> Floats:
    """(planes, height, width), sides multiples of 8 -> (planes, 10).

    The root mean square of each sub-band of a three-level orthonormal Haar transform, in the
    paper's order: the horizontal, diagonal and vertical details of level 1, those of level 2,
    the approximation, and the details of level 3.
    """
    squares = []
    for level in (1, 2, 3):
        upper, lower = planes[:, 0::2], planes[:, 1::2]
        low, high = upper + lower, upper - lower
        planes = low[..., 0::2] + low[..., 1::2]
        details = (
            high[..., 0::2] + high[..., 1::2],
            high[..., 0::2] - high[..., 1::2],
            low[..., 0::2] - low[..., 1::2],
        )
        # The filters' factor of 1/2 a level is applied to the results, not to every pixel.
        for band in (planes, *details) if level == 3 else details:
            squares.append(np.einsum("pij,pij->p", band, band) / (band[0].size * 4**level))
    return np.sqrt(np.array(squares, np.float32).T)


def printed(picture: Image) -> Floats:
    """The paper's ten numbers, unscaled."""
    grey = cv2.cvtColor(miniature(picture), cv2.COLOR_RGB2GRAY)
    return signatures(np.array([grey], np.float32)).ravel()


def measure(picture: Image) -> Floats:
    """Grey is mostly the darkest of R, G and B, which retrieves better than luma does.

    The quarter of luma keeps patterns of pure colours, whose darkest channel is 0 throughout.
    """
    pixels = miniature(picture)
    red, green, blue = cv2.split(pixels)
    darkest = cv2.min(cv2.min(red, green), blue)
    grey = cv2.addWeighted(darkest, 0.75, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0.25, 0)
    return np.log1p(signatures(np.array([cv2.LUT(grey, LOG_GREY)], np.float32)).ravel())


def load(runtime: Runtime) -> Descriptor:
    return Scaled(measure, Scaling.read("haar"))
