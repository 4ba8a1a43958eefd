"""TIFF, and the camera RAW formats that are built on it."""

import io
from contextlib import suppress
from typing import BinaryIO

from PIL import ExifTags, ImageFile
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from lookalike.errors import UnreadableImage
from lookalike.files.formats import Format
from lookalike.imaging.opened import Metadata, Opened, check_size
from lookalike.imaging.raw import open_raw
from lookalike.imaging.shrink import Need

_Tag = ExifTags.Base
_SENSOR_DATA = (32803, 34892)  # photometric interpretations: colour filter array, linear RAW


class _PlainTiff(TiffImageFile):
    """The first page as it is stored: not turned, and held to our pixel limit, not Pillow's."""

    def _setup(self) -> None:
        self.tag_v2.pop(_Tag.Orientation, None)
        super()._setup()

    def load_prepare(self) -> None:
        ImageFile.ImageFile.load_prepare(self)

    def load_end(self) -> None:
        """Pillow would parse all of EXIF here, and fail with it."""


def open_tiff(source: BinaryIO, need: Need) -> Opened:
    tags = _first_directory(source)
    metadata = Metadata(
        xmp=[_bytes(tags, _Tag.XMLPacket)],
        iptc=_bytes(tags, _Tag.IPTCNAA) or _bytes(tags, _Tag.ImageResources),
    )
    profile = _bytes(tags, _Tag.InterColorProfile)
    photometric = tags.get(_Tag.PhotometricInterpretation)
    is_raw = _Tag.DNGVersion in tags or photometric in _SENSOR_DATA
    # In most makers' RAW files the first page is a tiny thumbnail, and the picture hangs below it.
    if is_raw or (_Tag.Make in tags and (_Tag.SubIFDs in tags or _Tag.DNGPrivateData in tags)):
        source.seek(0)
        try:
            return open_raw(source, need, metadata)
        except UnreadableImage:
            if is_raw or tags.get(_Tag.NewSubfileType, 0) & 1:
                raise
    source.seek(0)
    image = _PlainTiff(source)
    size = check_size(image.size)
    check_size((tags.get(_Tag.TileWidth, 1), tags.get(_Tag.TileLength, 1)))
    image.info["white_is_zero"] = photometric == 0
    orientation = 1
    with suppress(Exception):
        orientation = int(tags[_Tag.Orientation])
    return Opened(Format.TIFF, image, size, metadata, orientation, profile)


def _first_directory(source: BinaryIO) -> ImageFileDirectory_v2:
    header = source.read(16)
    tags = ImageFileDirectory_v2(header if header[2] == 43 else header[:8])
    if tags.next >= source.seek(0, io.SEEK_END):
        raise EOFError("its directory lies beyond its end")
    source.seek(tags.next)
    tags.load(source)
    return tags


def _bytes(tags: ImageFileDirectory_v2, tag: int) -> bytes:
    # Writers declare these blocks as bytes, text or longs. Only the undecoded form is dependable.
    return tags._tagdata.get(tag, b"")
