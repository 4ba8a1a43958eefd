"""HEIC and AVIF, which share a container."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

from PIL.AvifImagePlugin import AvifImageFile

from lookalike.files.boxes import boxes
from lookalike.files.formats import Format
from lookalike.imaging.colour import coded_space
from lookalike.imaging.opened import Exif, Opened, check_size
from lookalike.imaging.shrink import Need


def open_avif(source: BinaryIO, need: Need) -> Opened:
    data = source.read()
    try:
        image = AvifImageFile(io.BytesIO(data))
    except Exception:
        # Broken EXIF fails the whole file. Under another type, the decoder passes over the item.
        image = AvifImageFile(io.BytesIO(data.replace(b"\0\0Exif", b"\0\0skip", 1)))
    size = check_size(image.size)
    need.reserve(size, 9)
    colour = image.info.get("icc_profile")
    if not colour and (at := data.find(b"colrnclx", 0, 65_536)) >= 0:
        colour = coded_space(*struct.unpack_from(">HH", data, at + 8))
    exif = Exif(image.info.get("exif", b""))
    return Opened(Format.AVIF, image, size, exif, exif.orientation(), colour, image.n_frames)


def open_heic(source: BinaryIO, need: Need) -> Opened:
    from pillow_heif import HeifImageFile

    data = source.read()
    # The decoder would paint the tiles that are missing green, and say nothing.
    if max(_ends_of_items(memoryview(data)), default=0) > len(data):
        raise EOFError("a part of it lies beyond its end")
    image = HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]
    size = check_size(image.size)
    image.draft(None, need.least(size))
    need.reserve(image.size, 7)
    info = image.info
    exif = Exif(info.get("exif") or b"")
    colour = info.get("icc_profile")
    if not colour and (coded := info.get("nclx_profile")):
        colour = coded_space(coded["color_primaries"], coded["transfer_characteristics"])
    # The decoder turns the picture as the container says. EXIF only repeats that.
    return Opened(Format.HEIC, image, size, exif, colour=colour, frames=image.n_frames)


def _ends_of_items(data: memoryview) -> Iterator[int]:
    """Where in the file each extent of the item location box ends (ISO/IEC 14496-12, 8.11.3)."""
    meta = next((contents for kind, contents in boxes(data) if kind == b"meta"), data[:0])
    locations = io.BytesIO(dict(boxes(meta[4:])).get(b"iloc", bytes(8)))

    def take(length: int) -> int:
        field = locations.read(length)
        if len(field) < length:
            raise EOFError("its list of parts is cut short")
        return int.from_bytes(field)

    version = take(4) >> 24
    offset_size, length_size = divmod(take(1), 16)
    base_size, index_size = divmod(take(1), 16)
    number_size = 4 if version == 2 else 2
    for _ in range(take(number_size)):
        take(number_size)
        is_in_file = not (version and take(2) & 15)
        take(2)
        base, extents = take(base_size), take(2)
        for _ in range(extents if length_size else 0):
            take(index_size if version else 0)
            end = base + take(offset_size) + take(length_size)
            if is_in_file:
                yield end
