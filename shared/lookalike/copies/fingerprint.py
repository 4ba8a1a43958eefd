"""What is kept of a picture in order to recognise its copies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from lookalike.arrays import Floats, Pixels
from lookalike.copies.keypoints import Keypoints

LONG_SIDE = 384
SKETCH_SIDE = 64


_PAPER_LEVELS = 5
_PAPER_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """`luma` is (height, width), at most 384 a side; `sketch` is (3, 64, 64): Y, Cr, Cb."""

    luma: Pixels
    sketch: Pixels

    @classmethod
    def of(cls, picture: Image) -> Self:
        """From upright RGB pixels of any size."""
        rgb = np.asarray(picture)
        shrink = min(1, LONG_SIDE / max(picture.size))
        width, height = (max(1, round(side * shrink)) for side in picture.size)
        luma = resized(np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8), width, height)
        sketch = cv2.cvtColor(resized(rgb, SKETCH_SIDE, SKETCH_SIDE), cv2.COLOR_RGB2YCrCb)
        return cls(luma, np.ascontiguousarray(sketch.transpose(2, 0, 1), np.uint8))

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.luma.shape
        return width, height

    @property
    def aspect(self) -> float:
        width, height = self.size
        return width / height

    @cached_property
    def keypoints(self) -> Keypoints:
        return Keypoints.of(self.luma)

    @cached_property
    def mirrored_keypoints(self) -> Keypoints:
        return Keypoints.of(self.luma[:, ::-1])

    @cached_property
    def is_page(self) -> bool:
        """Whether one grey level fills much of it, as in a document, a screenshot or a chart."""
        sample = self.luma[::2, ::2].ravel()
        commonest = np.convolve(np.bincount(sample), np.ones(_PAPER_LEVELS)).max()
        return bool(commonest > _PAPER_SHARE * sample.size)

    @property
    def is_grey(self) -> bool:
        return bool(abs(self.chroma() - 128).max() <= 2)

    def grey(self, width: int, height: int) -> Floats:
        """The brightness, squashed to (height, width)."""
        source = self.sketch[0] if max(width, height) <= SKETCH_SIDE else self.luma
        return resized(source.astype(np.float32), width, height)

    def chroma(self) -> Floats:
        """(2, 64, 64): Cr and Cb."""
        return self.sketch[1:].astype(np.float32)


def resized[Depth: (np.uint8, np.float32)](
    pixels: NDArray[Depth], width: int, height: int
) -> NDArray[Depth]:
    """Averages where it shrinks and interpolates where it enlarges."""
    # INTER_AREA stops averaging along both axes if either one grows.
    shrunk = min(width, pixels.shape[1]), min(height, pixels.shape[0])
    result = cv2.resize(pixels, shrunk, interpolation=cv2.INTER_AREA)
    if shrunk != (width, height):
        result = cv2.resize(result, (width, height), interpolation=cv2.INTER_LINEAR)
    return np.asarray(result, pixels.dtype)
