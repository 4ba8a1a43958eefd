"""Decoding, in stages: judge the bytes, read the header, shrink, convert colour, turn upright."""

import hashlib
import io
from dataclasses import dataclass, replace
from typing import BinaryIO

from PIL import Image

from lookalike.errors import LookalikeError, TooLarge, UnreadableImage
from lookalike.files.formats import HEAD_BYTES, Format, sniff
from lookalike.imaging.colour import to_srgb
from lookalike.imaging.memory import Allowance
from lookalike.imaging.readers import open_image
from lookalike.imaging.shrink import Need, shrink
from lookalike.limits import MAX_FILE_BYTES, MAX_PIXELS, check_file_size
from lookalike.schemas.facts import Facts

THUMBNAIL_SIDE = 384
PREVIEW_SIDE = 2048

# What undoes each EXIF orientation.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_NAMES = {Format.WEBP: "WebP", Format.JXL: "JPEG XL", Format.RAW: "camera RAW"}


@dataclass(frozen=True)
class Picture:
    """`pixels` are upright sRGB, often reduced; `width` and `height` are the upright original's."""

    pixels: Image.Image
    width: int
    height: int
    media_type: str
    frames: int = 1  # of an animation, or pages; `pixels` are the first

    @property
    def size(self) -> Facts:
        return Facts(width=self.width, height=self.height, frames=self.frames)

    @property
    def digest(self) -> str:
        """Tells a file's picture again after its metadata has changed."""
        described = self.size.model_dump_json().encode() + self.pixels.tobytes()
        return hashlib.sha256(described).hexdigest()[:20]


def decode(source: BinaryIO, side: int = 224) -> Picture:
    """Read an image, no larger than needed for a thumbnail and for `side` pixels on both sides.

    Raises UnreadableImage or TooLarge, whatever the bytes. `source` stays open.
    """
    return _decode(source, Need(short=max(side, 1), long=max(side, THUMBNAIL_SIDE)))


def thumbnail(picture: Picture) -> bytes:
    return _jpeg(picture, THUMBNAIL_SIDE, quality=80)


def preview(source: BinaryIO) -> bytes:
    return _jpeg(_decode(source, Need(short=1, long=PREVIEW_SIDE)), PREVIEW_SIDE, quality=85)


def _decode(source: BinaryIO, need: Need) -> Picture:
    if not source.seekable():
        source = io.BytesIO(source.read(MAX_FILE_BYTES + 1))
    file_bytes = source.seek(0, io.SEEK_END)
    check_file_size(file_bytes)
    kind = _format_of(source)
    with Allowance(file_bytes) as memory:
        try:
            opened = open_image(kind, source, replace(need, memory=memory))
            pixels = to_srgb(shrink(opened.preview or opened.image, need), opened.colour)
        except TooLarge:
            raise
        except Image.DecompressionBombError as error:
            raise TooLarge(f"the image is past {MAX_PIXELS // 10**6} megapixels") from error
        except Exception as error:  # decoders raise every kind of error on damaged input
            if isinstance(error, MemoryError) or not memory.is_at_hand():
                raise TooLarge("the image is too large to decode in the memory at hand") from error
            if isinstance(error, LookalikeError):
                raise
            name, detail = _NAMES.get(kind, kind.name), " ".join(str(error).split())
            raise UnreadableImage(f"the {name} file is truncated or damaged ({detail})") from error
    width, height = opened.size
    if opened.orientation in _TURNS:
        pixels = pixels.transpose(_TURNS[opened.orientation])
        if opened.orientation >= 5:
            width, height = height, width
    pixels.info = {}
    return Picture(pixels, width, height, opened.format.value, opened.frames)


def _format_of(source: BinaryIO) -> Format:
    source.seek(0)
    head = source.read(HEAD_BYTES)
    source.seek(0)
    if not head:
        raise UnreadableImage("the file is empty")
    kind = sniff(head)
    if kind is None:
        known = ", ".join(_NAMES.get(each, each.name) for each in Format)
        raise UnreadableImage(f"the file is not an image in a supported format ({known})")
    return kind


def _jpeg(picture: Picture, side: int, quality: int) -> bytes:
    scale = min(side, max(picture.pixels.size)) / max(picture.width, picture.height)
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    pixels = picture.pixels.resize(size, Image.Resampling.HAMMING)
    pixels.info = {}
    encoded = io.BytesIO()
    pixels.save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()
