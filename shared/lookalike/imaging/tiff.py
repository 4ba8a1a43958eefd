"""TIFF, and the camera RAW formats that are built on it."""

import io
from contextlib import suppress
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from lookalike.errors import UnreadableImage
from lookalike.files.formats import Format
from lookalike.imaging.opened import Exif, Opened, check_size
from lookalike.imaging.raw import open_raw
from lookalike.imaging.shrink import Need, bytes_a_pixel
from lookalike.limits import MAX_PIXELS

_Tag = ExifTags.Base
_SENSOR_DATA = (32803, 34892)  # photometric interpretations: colour filter array, linear RAW
_COLOURS = {0: "L", 1: "L", 2: "RGB", 5: "CMYK"}  # by photometric interpretation
_IMAGE_DEPTH = 32997  # the slices of a volume
_MOST_PAGES = 10_000


class _Tiff(TiffImageFile):
    """Pillow turns a page upright as it loads it, for which it would parse all of EXIF, and XMP."""

    def getexif(self) -> Image.Exif:
        exif = Image.Exif()
        if _Tag.Orientation in self.tag_v2:
            exif[_Tag.Orientation] = self.tag_v2[_Tag.Orientation]
        return exif


def open_tiff(source: BinaryIO, need: Need) -> Opened:
    tags = _first_directory(source)
    profile = tags.get(_Tag.InterColorProfile)
    photometric = tags.get(_Tag.PhotometricInterpretation)
    is_raw = _Tag.DNGVersion in tags or photometric in _SENSOR_DATA
    # In most makers' RAW files the first page is a tiny thumbnail, and the picture hangs below it.
    is_thumbnail = tags.get(_Tag.NewSubfileType) == 1
    has_more = _Tag.SubIFDs in tags or _Tag.DNGPrivateData in tags
    if is_raw or (_Tag.Make in tags and (is_thumbnail or has_more)):
        source.seek(0)
        try:
            return open_raw(source, need)
        except UnreadableImage:
            if is_raw or (is_thumbnail and has_more):
                raise
    size = check_size((tags[_Tag.ImageWidth], tags[_Tag.ImageLength]))
    check_size((tags.get(_Tag.TileWidth, 1), tags.get(_Tag.TileLength, 1)))
    orientation = 1
    with suppress(Exception):
        orientation = int(tags[_Tag.Orientation])
    frames = _pages(source, tags)
    image = _first_page(source, tags, need)
    image.info["white_is_zero"] = photometric == 0
    if isinstance(image, _Tiff):
        rows_at_once = tags.get(_Tag.TileLength) or tags.get(_Tag.RowsPerStrip, size[1])
        copies = 1 + (1 if orientation != 1 else min(1, rows_at_once / size[1]))
        need.reserve(size, bytes_a_pixel(image) * copies)
        size, orientation = image.size, 1
    colour = profile if isinstance(profile, bytes) else None
    return Opened(Format.TIFF, image, size, Exif(), orientation, colour, frames)


def _pages(source: BinaryIO, first: ImageFileDirectory_v2) -> int:
    """Without the reduced copies that scanners and pyramids add."""
    source.seek(0)
    tags, seen, pages = _directory(source.read(16)), {0}, 1
    tags.next = first.next
    with suppress(Exception):  # a damaged later page does not spoil the first
        while tags.next not in seen and len(seen) < _MOST_PAGES:
            seen.add(source.seek(tags.next))
            tags.load(source)
            pages += _Tag.ImageWidth in tags and not tags.get(_Tag.NewSubfileType, 0) & 1
    return pages


def _first_page(source: BinaryIO, tags: ImageFileDirectory_v2, need: Need) -> Image.Image:
    depth = max(tags.get(_Tag.BitsPerSample, (1,)))
    channels = tags.get(_Tag.SamplesPerPixel, 1)
    in_planes = channels > 1 and tags.get(_Tag.PlanarConfiguration) == 2
    source.seek(0)
    # Pillow misreads deep samples in separate planes, and has no mode for some other layouts.
    if not (in_planes and depth > 8):
        with suppress(SyntaxError):
            return _Tiff(source)
    colours = _COLOURS.get(tags.get(_Tag.PhotometricInterpretation, 1))
    if colours is None or depth not in (8, 16, 32, 64) or channels < len(colours):
        raise UnreadableImage(
            "the TIFF file is truncated or damaged,"
            f" or its {channels} samples of {depth} bits are not supported"
        )
    size = tags[_Tag.ImageWidth], tags[_Tag.ImageLength]
    bits = depth * channels * tags.get(_IMAGE_DEPTH, 1)
    need.reserve(check_size(size, MAX_PIXELS * 32 // max(32, bits)), bits / 4 + 8)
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


def _directory(header: bytes) -> ImageFileDirectory_v2:
    return ImageFileDirectory_v2(header if header[2] == 43 else header[:8])


def _first_directory(source: BinaryIO) -> ImageFileDirectory_v2:
    tags = _directory(source.read(16))
    if tags.next >= source.seek(0, io.SEEK_END):
        raise EOFError("its directory lies beyond its end")
    source.seek(tags.next)
    tags.load(source)
    if _Tag.ImageWidth not in tags and _Tag.SubIFDs not in tags:
        raise EOFError("its directory gives no size")
    return tags
