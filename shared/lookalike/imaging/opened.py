"""What a format's reader hands on: an image not yet decoded, and what its header says."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from PIL import ExifTags, Image

from lookalike.errors import TooLarge
from lookalike.files.formats import Format
from lookalike.imaging.colour import ADOBE_RGB, ColourSpace
from lookalike.limits import MAX_JSON_BYTES, MAX_PIXELS

# Decoders keep something for each row and column, so a hairline costs more than its pixels.
_THINNEST = 16

Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is lower


@dataclass
class Metadata:
    """Blocks as they stand in the file. Any of them may be broken."""

    exif: bytes = b""
    xmp: list[bytes] = field(default_factory=list)
    iptc: bytes = b""
    windows_keywords: bytes = b""  # for TIFF, which has no separate EXIF block

    @cached_property
    def exif_tags(self) -> Image.Exif:
        tags = Image.Exif()
        with suppress(Exception):
            tags.load(self.exif)
            return tags
        return Image.Exif()

    def orientation(self) -> int:
        with suppress(Exception):
            return int(self.exif_tags.get(ExifTags.Base.Orientation, 1))
        return 1

    def colour(self) -> ColourSpace | None:
        """A camera set to Adobe RGB embeds no profile; it says "R03" in EXIF, as DCF 2.0 asks."""
        if b"R03\0" in self.exif:
            with suppress(Exception):
                if self.exif_tags.get_ifd(ExifTags.IFD.Interop).get(1) == "R03":
                    return ADOBE_RGB
        return None


@dataclass(frozen=True)
class Opened:
    """`size` is the original's, before `orientation` (as in EXIF, 1 to 8) is undone."""

    format: Format
    image: Image.Image
    size: tuple[int, int]
    metadata: Metadata
    orientation: int = 1
    colour: bytes | ColourSpace | None = None
    frames: int = 1
    preview: Image.Image | None = None  # a smaller copy of `image`, to be decoded in its place


def check_size(size: tuple[int, int], limit: int = MAX_PIXELS) -> tuple[int, int]:
    width, height = size
    if max(width, _THINNEST) * max(height, _THINNEST) > limit:
        raise TooLarge(
            f"the image is {width:,} x {height:,} pixels; the limit is {limit // 10**6} megapixels"
            f" and {limit // _THINNEST:,} pixels a side"
        )
    return size


def find_xmp(data: bytes) -> list[bytes]:
    """The first XMP packet in a file, found by its text as the XMP specification allows."""
    start = data.find(b"<x:xmpmeta")
    end = data.find(b"</x:xmpmeta>", start, start + MAX_JSON_BYTES) if start >= 0 else -1
    return [data[start : end + len(b"</x:xmpmeta>")]] if end >= 0 else []
