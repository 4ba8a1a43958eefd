"""What a format's reader hands on: an image not yet decoded, and what its header says."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from PIL import ExifTags, Image

from lookalike.errors import TooLarge
from lookalike.files.formats import Format
from lookalike.imaging.colour import ADOBE_RGB, ColourSpace
from lookalike.limits import MAX_PIXELS

# Decoders keep something for each row and column, so a hairline costs more than its pixels.
_THINNEST = 16

Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is lower


@dataclass
class Exif:
    """As it stands in the file, and perhaps broken. Of all metadata, only this changes pixels."""

    block: bytes = b""

    @cached_property
    def tags(self) -> Image.Exif:
        tags = Image.Exif()
        with suppress(Exception):
            tags.load(self.block)
            return tags
        return Image.Exif()

    def orientation(self) -> int:
        with suppress(Exception):
            return int(self.tags.get(ExifTags.Base.Orientation, 1))
        return 1

    def colour(self) -> ColourSpace | None:
        """A camera set to Adobe RGB embeds no profile; it says "R03" in EXIF, as DCF 2.0 asks."""
        if b"R03\0" in self.block:
            with suppress(Exception):
                if self.tags.get_ifd(ExifTags.IFD.Interop).get(1) == "R03":
                    return ADOBE_RGB
        return None


@dataclass(frozen=True)
class Opened:
    """`size` is the original's, before `orientation` (as in EXIF, 1 to 8) is undone."""

    format: Format
    image: Image.Image
    size: tuple[int, int]
    exif: Exif
    orientation: int = 1
    colour: bytes | ColourSpace | None = None
    frames: int = 1
    has_film: bool = False  # behind the picture, as phones record it
    preview: Image.Image | None = None  # a smaller copy of `image`, to be decoded in its place


def check_size(size: tuple[int, int], limit: int = MAX_PIXELS) -> tuple[int, int]:
    width, height = size
    if max(width, _THINNEST) * max(height, _THINNEST) > limit:
        raise TooLarge(
            f"the image is {width:,} x {height:,} pixels; the limit is {limit // 10**6} megapixels"
            f" and {limit // _THINNEST:,} pixels a side"
        )
    return size
