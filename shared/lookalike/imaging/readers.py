"""One reader for each format. Pillow is never left to choose, so no other decoder can run."""

import io
import struct
from collections.abc import Callable
from typing import BinaryIO

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.WebPImagePlugin import WebPImageFile

from lookalike.files.formats import Format
from lookalike.imaging.colour import ColourSpace, coded_space
from lookalike.imaging.jpeg import open_jpeg
from lookalike.imaging.jxl import open_jxl
from lookalike.imaging.opened import Metadata, Opened, check_size, find_xmp
from lookalike.imaging.png import open_png
from lookalike.imaging.raw import open_raw
from lookalike.imaging.shrink import Need
from lookalike.imaging.tiff import open_tiff


def open_image(kind: Format, source: BinaryIO, need: Need) -> Opened:
    """Read the header and check the size. Where a format can decode less, ask it to."""
    return _READERS[kind](source, need)


def _open_bmp(source: BinaryIO, need: Need) -> Opened:
    image = BmpImageFile(source)
    return Opened(Format.BMP, image, check_size(image.size), Metadata())


def _open_gif(source: BinaryIO, need: Need) -> Opened:
    data = source.read()
    check_size(struct.unpack("<HH", data[6:10]))
    image = GifImageFile(io.BytesIO(data))
    return Opened(Format.GIF, image, check_size(image.size), Metadata(xmp=find_xmp(data)))


def _open_webp(source: BinaryIO, need: Need) -> Opened:
    return _described_by_pillow(Format.WEBP, WebPImageFile(source))


def _open_avif(source: BinaryIO, need: Need) -> Opened:
    data = source.read()
    try:
        image = AvifImageFile(io.BytesIO(data))
    except Exception:
        # Broken EXIF fails the whole file. Under another type, the decoder passes over the item.
        image = AvifImageFile(io.BytesIO(data.replace(b"\0\0Exif", b"\0\0skip", 1)))
    at = data.find(b"colrnclx", 0, 65_536)
    if at >= 0 and not image.info.get("icc_profile"):
        return _described_by_pillow(
            Format.AVIF, image, coded_space(*struct.unpack_from(">HH", data, at + 8))
        )
    return _described_by_pillow(Format.AVIF, image)


def _open_heic(source: BinaryIO, need: Need) -> Opened:
    from pillow_heif import HeifImageFile

    image = HeifImageFile(source)  # type: ignore[no-untyped-call]
    size = check_size(image.size)
    image.draft(None, need.least(size))
    info = image.info
    blocks = [block["data"] for block in info.get("metadata", []) if block["type"] == "iptc"]
    metadata = Metadata(info.get("exif") or b"", [info.get("xmp") or b""], b"".join(blocks))
    colour = info.get("icc_profile")
    if not colour and (coded := info.get("nclx_profile")):
        colour = coded_space(coded["color_primaries"], coded["transfer_characteristics"])
    # The decoder turns the picture as the container says. EXIF only repeats that.
    return Opened(Format.HEIC, image, size, metadata, colour=colour)


def _described_by_pillow(
    kind: Format, image: Image.Image, space: ColourSpace | None = None
) -> Opened:
    metadata = Metadata(image.info.get("exif", b""), [image.info.get("xmp", b"")])
    colour = image.info.get("icc_profile") or space
    return Opened(kind, image, check_size(image.size), metadata, metadata.orientation(), colour)


_READERS: dict[Format, Callable[[BinaryIO, Need], Opened]] = {
    Format.JPEG: open_jpeg,
    Format.PNG: open_png,
    Format.WEBP: _open_webp,
    Format.GIF: _open_gif,
    Format.TIFF: open_tiff,
    Format.BMP: _open_bmp,
    Format.HEIC: _open_heic,
    Format.AVIF: _open_avif,
    Format.JXL: open_jxl,
    Format.RAW: open_raw,
}
