"""A file, decoded at the resolution that a verdict needs."""

import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO, Self

import cv2
import numpy as np
from PIL import Image

from lookalike import imaging
from lookalike.arrays import Pixels
from lookalike.copies.match import Box
from lookalike.files.formats import Format
from lookalike.imaging.frames import Traces, is_transparent, later_frames, traces

Opener = Callable[[], AbstractContextManager[BinaryIO]]


@dataclass(frozen=True, eq=False)
class Planes:
    """`luma` is (height, width); `chroma` is Cr and Cb at half that size, (rows, columns, 2)."""

    luma: Pixels
    chroma: Pixels

    @classmethod
    def of(cls, picture: Image.Image) -> Self:
        rgb = np.asarray(picture)
        rows, columns = (max(1, side // 2) for side in rgb.shape[:2])
        even = rgb[: 2 * rows, : 2 * columns]
        half = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
        return cls(
            np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8),
            np.ascontiguousarray(cv2.cvtColor(half, cv2.COLOR_RGB2YCrCb)[..., 1:], np.uint8),
        )


@dataclass(frozen=True, eq=False)
class Original:
    """`reduction` is how many of the file's pixels lie along one of `planes`. `frames` is 0 for a
    region, which stands for no whole file."""

    planes: Planes
    reduction: float
    media_type: str
    bytes: int
    frames: int
    has_palette: bool
    traces: Traces
    open: Opener
    side: int

    @classmethod
    def read(cls, opener: Opener, side: int, region: Box | None = None) -> Self:
        """A shorter side of twice `side` or more is reduced. Raises as `opener` and `decode` do."""
        if region:  # as many pixels are wanted of the region, within reason
            side = round(side / max(min(region[2] - region[0], region[3] - region[1]), 1 / 4))
        with opener() as source:
            picture, found = imaging.decode(source, side), traces(source)
            size = source.seek(0, io.SEEK_END)
        pixels = picture.pixels
        reduction = picture.width / pixels.width
        if region:
            left, top, right, bottom = np.round(np.multiply(region, pixels.size * 2)).tolist()
            pixels = pixels.crop((left, top, max(right, left + 1), max(bottom, top + 1)))

        has_palette = _is_photo_in_few_colours(pixels, picture.media_type)
        return cls(
            Planes.of(pixels),
            reduction,
            picture.media_type,
            size,
            0 if region else picture.frames,
            has_palette,
            found,
            opener,
            side,
        )

    def later_frames(self) -> Iterator[Planes]:
        with self.open() as source:
            yield from map(Planes.of, later_frames(source, self.side))

    @cached_property
    def is_transparent(self) -> bool:
        if self.media_type == Format.JPEG.value:
            return False
        with self.open() as source:
            return is_transparent(source)

    @property
    def is_reduced(self) -> bool:
        return self.reduction > 1


def _is_photo_in_few_colours(pixels: Image.Image, media_type: str) -> bool:
    """A grey picture or a drawing has few colours by nature."""
    if media_type not in (Format.GIF.value, Format.PNG.value, Format.BMP.value):
        return False
    counts, colours = zip(*pixels.getcolors(256) or [(1, 0)], strict=True)
    is_full = media_type == Format.GIF.value and len(counts) >= 250
    return (is_full or max(counts) < sum(counts) / 4) and bool(np.ptp(colours, axis=1).any())
