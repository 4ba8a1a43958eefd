"""Camera RAW, through the preview that the camera embedded."""

import io
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

from PIL import Image

from lookalike.errors import UnreadableImage
from lookalike.files.formats import Format
from lookalike.imaging.jpeg import open_jpeg
from lookalike.imaging.opened import Exif, Opened, check_size
from lookalike.imaging.shrink import Need

if TYPE_CHECKING:
    from rawpy._rawpy import RawPy

# LibRaw's "flip" as an EXIF orientation.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
# A preview this long is as good as the sensor data for every use but enlargement.
_GOOD_PREVIEW = 1_024


def open_raw(source: BinaryIO, need: Need) -> Opened:
    from rawpy import _rawpy as libraw  # loaded on first use, as it starts OpenMP

    data = source.read()
    try:
        with libraw.RawPy() as raw:
            raw.open_buffer(io.BytesIO(data))
            sizes = raw.sizes
            size = check_size((sizes.width, sizes.height))
            opened = Opened(Format.RAW, Image.Image(), size, Exif(), _ORIENTATIONS[sizes.flip & 7])
            preview = None
            with suppress(libraw.LibRawError, OSError, EOFError, SyntaxError):
                preview = _with_preview(opened, raw, data, need)
            if preview and max(preview.image.size) >= min(need.long, _GOOD_PREVIEW, max(size)):
                return preview
            need.reserve(size, 4 if need.factor(size) >= 2 else 16)
            try:
                half_size = need.factor(size) >= 2
                pixels = raw.postprocess(half_size=half_size, use_camera_wb=True, user_flip=0)
            except libraw.LibRawFileUnsupportedError:
                if preview:
                    return preview
                raise
            return replace(opened, image=Image.fromarray(pixels.squeeze()))
    except libraw.LibRawError as error:
        raise UnreadableImage(
            "the camera RAW file is truncated, damaged or from a camera that is not supported"
        ) from error


def _with_preview(opened: Opened, raw: RawPy, file: bytes, need: Need) -> Opened:
    data = raw.extract_thumb().data
    if isinstance(data, bytes):
        # LibRaw makes up a preview that is cut short with whatever its memory held.
        if data[-256:] not in file:
            raise EOFError
        jpeg = open_jpeg(io.BytesIO(data), need)
        shown = jpeg.preview or jpeg.image
        shown.load()
        opened = replace(opened, image=shown, colour=jpeg.colour)
    else:
        opened = replace(opened, image=Image.fromarray(data.squeeze()))
    (width, height), (across, down) = opened.size, opened.image.size
    if opened.orientation >= 5 and (width - height) * (across - down) < 0:
        return replace(opened, size=(height, width), orientation=1)  # the preview is upright
    return opened
