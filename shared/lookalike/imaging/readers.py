"""One reader for each format. Pillow is never left to choose, so no other decoder can run."""

import io
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile

from lookalike.files.formats import Format
from lookalike.imaging.heif import open_avif, open_heic
from lookalike.imaging.jpeg import open_jpeg
from lookalike.imaging.jxl import open_jxl
from lookalike.imaging.opened import Exif, Opened, check_size
from lookalike.imaging.png import open_png
from lookalike.imaging.raw import open_raw
from lookalike.imaging.shrink import Need, bytes_a_pixel
from lookalike.imaging.tiff import open_tiff
from lookalike.imaging.webp import open_webp


def open_image(kind: Format, source: BinaryIO, need: Need) -> Opened:
    """Read the header and check the size. Where a format can decode less, ask it to."""
    return _READERS[kind](source, need)


def _open_bmp(source: BinaryIO, need: Need) -> Opened:
    image = BmpImageFile(source)
    need.reserve(check_size(image.size), bytes_a_pixel(image))
    return Opened(Format.BMP, image, image.size, Exif())


def _open_gif(source: BinaryIO, need: Need) -> Opened:
    data = source.read()
    need.reserve(check_size(struct.unpack("<HH", data[6:10])), 2)
    image = GifImageFile(io.BytesIO(data))
    need.reserve(check_size(image.size), 2)  # a frame may reach beyond the canvas
    frames = 1
    with suppress(Exception):  # a damaged later frame does not spoil the first
        frames = GifImageFile(io.BytesIO(data)).n_frames
    return Opened(Format.GIF, image, image.size, Exif(), frames=frames)


_READERS: dict[Format, Callable[[BinaryIO, Need], Opened]] = {
    Format.JPEG: open_jpeg,
    Format.PNG: open_png,
    Format.WEBP: open_webp,
    Format.GIF: _open_gif,
    Format.TIFF: open_tiff,
    Format.BMP: _open_bmp,
    Format.HEIC: open_heic,
    Format.AVIF: open_avif,
    Format.JXL: open_jxl,
    Format.RAW: open_raw,
}
