"""What is kept of a picture in order to recognise its copies."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats, Pixels
from lookalike.errors import BadInput
from lookalike.retrieval.copies.keypoints import Keypoints

FINGERPRINT_VERSION = 1
LONG_SIDE = 384
SKETCH_SIDE = 64

_HEADER = struct.Struct("<HHH")  # version, height, width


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
        luma = _resized(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), width, height)
        sketch = cv2.cvtColor(_resized(rgb, SKETCH_SIDE, SKETCH_SIDE), cv2.COLOR_RGB2YCrCb)
        return cls(luma, np.ascontiguousarray(sketch.transpose(2, 0, 1), np.uint8))

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(FINGERPRINT_VERSION, *self.luma.shape)
        return header + self.luma.tobytes() + self.sketch.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            version, height, width = _HEADER.unpack_from(data)
            if version != FINGERPRINT_VERSION:
                raise BadInput(f"The fingerprint is version {version}, not {FINGERPRINT_VERSION}.")
            luma, sketch = np.split(np.frombuffer(data, np.uint8)[_HEADER.size :], [height * width])
            return cls(luma.reshape(height, width), sketch.reshape(3, SKETCH_SIDE, SKETCH_SIDE))
        except (struct.error, ValueError) as error:
            raise BadInput(f"{len(data)} bytes are not a whole fingerprint.") from error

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

    def grey(self, width: int, height: int) -> Floats:
        """The brightness, squashed to (height, width)."""
        source = self.sketch[0] if max(width, height) <= SKETCH_SIDE else self.luma
        return np.asarray(
            cv2.resize(
                np.asarray(source, np.float32), (width, height), interpolation=cv2.INTER_AREA
            ),
            np.float32,
        )


def _resized(pixels: cv2.typing.MatLike, width: int, height: int) -> Pixels:
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
