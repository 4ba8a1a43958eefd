"""How blurred and how blank a picture is, as two numbers that are small enough to store.

Blurring an edge of width s again by r lowers its slope by sqrt(1 + r^2 / s^2), whatever its
contrast (Zhuo and Sim, "Defocus map estimation from a single image", 2011). Only the steepest
edges count, so a sharp subject before a soft background is sharp.
"""

import math
import struct
from typing import NamedTuple, Self

import cv2
import numpy as np
from PIL.Image import Image, Resampling

from lookalike.arrays import Floats

_SIDE = 384
_SECOND_BLUR = 2.0  # pixels
_STEEPEST = 0.0015  # the share of the pixels that stand for the edges
_GRAIN = 2.0  # levels: steps as steep as this come of rounding and compression
_WIDEST = 20.0
_FORMAT = struct.Struct("<2e")

_BLURRED = 1.1  # edges as wide as this, in pixels, are as likely blurred as not
_BLANK = 14.0  # levels of 255


class Clarity(NamedTuple):
    edge_width: float  # in pixels of a thumbnail, in the softest direction
    contrast: float  # between its darkest and its lightest spot, in levels

    @classmethod
    def of(cls, picture: Image) -> Self:
        """From upright RGB pixels of any size."""
        scale = min(_SIDE / max(picture.size), 1)
        width, height = (max(round(side * scale), 3) for side in picture.size)
        colours = np.asarray(picture.resize((width, height), Resampling.HAMMING))
        # Averaged first, so that grain and a hot pixel are no contrast.
        spots = cv2.resize(colours, (-(-width // 4), -(-height // 4)), interpolation=cv2.INTER_AREA)
        contrast = max(float(np.ptp(plane)) for plane in cv2.split(spots))
        grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY).astype(np.float32)
        return cls(_edge_width(grey), contrast)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(*_FORMAT.unpack(stored))

    def to_bytes(self) -> bytes:
        return _FORMAT.pack(*self)

    @property
    def blankness(self) -> float:
        """From 0 to 1; above a half, the picture shows nothing."""
        return 1 / (1 + (self.contrast / _BLANK) ** 2)

    @property
    def blur(self) -> float:
        """From 0 to 1; above a half, nothing in the picture is sharp."""
        return self.edge_width**2 / (self.edge_width**2 + _BLURRED**2)


def _edge_width(grey: Floats) -> float:
    """A shaken camera blurs in one direction only, so four are measured."""
    softer = np.asarray(cv2.GaussianBlur(grey, (0, 0), _SECOND_BLUR), np.float32)
    widths = []
    for own, soft in zip(_steepest_slopes(grey), _steepest_slopes(softer), strict=True):
        if soft > _GRAIN / 4:
            gain = (own**2 - _GRAIN**2) / soft**2
            widths.append(_SECOND_BLUR / math.sqrt(max(gain - 1, 1e-6)))
    return min(max(widths, default=0), _WIDEST)


def _steepest_slopes(grey: Floats) -> list[float]:
    steps = (
        grey[::2, 1:] - grey[::2, :-1],
        grey[1:, ::2] - grey[:-1, ::2],
        grey[1::2, 1:] - grey[:-1:2, :-1],
        grey[1::2, :-1] - grey[:-1:2, 1:],
    )
    slopes = []
    for step in steps:
        count = math.ceil(_STEEPEST * step.size)
        slopes.append(float(np.partition(np.abs(step).ravel(), -count)[-count:].mean()))
    return slopes
