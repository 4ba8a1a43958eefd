"""The smaller copy that many cameras put behind a JPEG's picture (CIPA DC-007, "MPF")."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from lookalike.imaging.shrink import Need

_ENTRIES = 0xB002
_LARGE_THUMBNAIL = 0x01  # the class of a type; others are panoramas, stereo views and gain maps
_BAND_ROWS = 128
_BAND_CELLS = (32, 1)
_MOST_DIFFERENCE = 8  # of 255, in any cell and channel


def previews(index: bytes, index_at: int) -> Iterator[tuple[int, int]]:
    """The offset and length of each, by the index that stands at `index_at` in the file."""
    with suppress(Exception):  # an index can be broken in every way
        directory, stream = ImageFileDirectory_v2(index[:8]), io.BytesIO(index)
        stream.seek(directory.next)
        directory.load(stream)
        order = ">" if index.startswith(b"MM") else "<"
        for kind, length, offset, _ in struct.iter_unpack(f"{order}4I", directory[_ENTRIES]):
            if kind >> 16 & 0xFF == _LARGE_THUMBNAIL and offset:
                yield index_at + offset, length


def stands_in(preview: Image.Image, bare: bytes, height_at: int, need: Need) -> bool:
    """Whether a preview, which this loads, serves in place of the picture in the JPEG `bare`.

    It is found by its offset, which new pixels would have moved. In case an editor kept the index
    true and the preview stale, the top of the picture is decoded too, and compared.
    """
    height, width = struct.unpack_from(">HH", bare, height_at)
    least = need.least((width, height))
    if (
        abs(preview.width * height / (preview.height * width) - 1) > 0.005
        or not (least[0] <= preview.width < width and least[1] <= preview.height)
        or height < 4 * _BAND_ROWS
    ):
        return False
    preview.draft(None, least)
    preview.load()
    # Told that it is this short, the decoder stops early.
    rest = bare[height_at + 2 : height_at + 4_096 + 4 * len(bare) * _BAND_ROWS // height]
    band = JpegImageFile(io.BytesIO(bare[:height_at] + _BAND_ROWS.to_bytes(2) + rest))
    band.draft(None, (width // 8, _BAND_ROWS // 8))
    top = 0, 0, preview.width, preview.height * _BAND_ROWS / height
    theirs = np.asarray(preview.resize(_BAND_CELLS, Image.Resampling.BOX, top), int)
    ours = np.asarray(band.resize(_BAND_CELLS, Image.Resampling.BOX), int)
    return ours.shape == theirs.shape and int(np.abs(ours - theirs).max()) <= _MOST_DIFFERENCE
