"""TIFF, and the camera RAW formats that are built on it."""

import io
from contextlib import suppress
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from lookalike.errors import UnreadableImage
from lookalike.files.formats import Format
from lookalike.imaging.opened import Metadata, Opened, check_size
from lookalike.imaging.raw import open_raw
from lookalike.imaging.shrink import Need
from lookalike.limits import MAX_PIXELS

_Tag = ExifTags.Base
_SENSOR_DATA = (32803, 34892)  # photometric interpretations: colour filter array, linear RAW
_COLOURS = {0: "L", 1: "L", 2: "RGB", 5: "CMYK"}  # by photometric interpretation
_IMAGE_DEPTH = 32997  # the slices of a volume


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
        windows_keywords=_bytes(tags, _Tag.XPKeywords),
    )
    profile = _bytes(tags, _Tag.InterColorProfile)
    photometric = tags.get(_Tag.PhotometricInterpretation)
    is_raw = _Tag.DNGVersion in tags or photometric in _SENSOR_DATA
    # In most makers' RAW files the first page is a tiny thumbnail, and the picture hangs below it.
    is_thumbnail = tags.get(_Tag.NewSubfileType) == 1
    has_more = _Tag.SubIFDs in tags or _Tag.DNGPrivateData in tags
    if is_raw or (_Tag.Make in tags and (is_thumbnail or has_more)):
        source.seek(0)
        try:
            return open_raw(source, need, metadata)
        except UnreadableImage:
            if is_raw or (is_thumbnail and has_more):
                raise
    size = check_size((tags[_Tag.ImageWidth], tags[_Tag.ImageLength]))
    check_size((tags.get(_Tag.TileWidth, 1), tags.get(_Tag.TileLength, 1)))
    image = _first_page(source, tags)
    image.info["white_is_zero"] = photometric == 0
    orientation = 1
    with suppress(Exception):
        orientation = int(tags[_Tag.Orientation])
    return Opened(Format.TIFF, image, size, metadata, orientation, profile)


def _first_page(source: BinaryIO, tags: ImageFileDirectory_v2) -> Image.Image:
    depth = max(tags.get(_Tag.BitsPerSample, (1,)))
    channels = tags.get(_Tag.SamplesPerPixel, 1)
    in_planes = channels > 1 and tags.get(_Tag.PlanarConfiguration) == 2
    source.seek(0)
    # Pillow misreads deep samples in separate planes, and has no mode for some other layouts.
    if not (in_planes and depth > 8):
        with suppress(SyntaxError):
            return _PlainTiff(source)
    colours = _COLOURS.get(tags.get(_Tag.PhotometricInterpretation, 1))
    if colours is None or depth not in (8, 16, 32, 64) or channels < len(colours):
        raise UnreadableImage(
            f"the TIFF file is damaged, or its {channels} samples of {depth} bits are not supported"
        )
    size = tags[_Tag.ImageWidth], tags[_Tag.ImageLength]
    check_size(size, MAX_PIXELS * 32 // max(32, depth * channels * tags.get(_IMAGE_DEPTH, 1)))
    source.seek(0)
    samples = imagecodecs.tiff_decode(source.read(), index=0)
    planes = samples if in_planes else np.moveaxis(samples.reshape(size[1], size[0], -1), 2, 0)
    if tags.get(_Tag.ExtraSamples, ())[:1] in ((1,), (2,)) and colours != "CMYK":
        colours += "A"
    if colours == "L" and depth > 8:
        return Image.fromarray(planes[0].astype(np.float32 if depth > 16 else samples.dtype))
    return Image.merge(colours, [_eight_bits(plane) for plane in planes[: len(colours)]])


def _eight_bits(plane: NDArray[Any]) -> Image.Image:
    if plane.dtype.kind == "f":
        return Image.fromarray((np.nan_to_num(plane).clip(0, 1) * 255 + 0.5).astype(np.uint8))
    shift = int(np.iinfo(plane.dtype).max).bit_length() - 8
    return Image.fromarray((plane.clip(min=0) >> max(shift, 0)).astype(np.uint8))


def _first_directory(source: BinaryIO) -> ImageFileDirectory_v2:
    header = source.read(16)
    tags = ImageFileDirectory_v2(header if header[2] == 43 else header[:8])
    if tags.next >= source.seek(0, io.SEEK_END):
        raise EOFError("its directory lies beyond its end")
    source.seek(tags.next)
    tags.load(source)
    if _Tag.ImageWidth not in tags and _Tag.SubIFDs not in tags:
        raise EOFError("its directory gives no size")
    return tags


def _bytes(tags: ImageFileDirectory_v2, tag: int) -> bytes:
    # Writers declare these blocks as bytes, text or longs. Only the undecoded form is dependable.
    return tags._tagdata.get(tag, b"")
