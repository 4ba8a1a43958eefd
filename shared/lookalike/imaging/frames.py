"""What a file holds beyond its first picture: more frames, and traces of how it was made."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

from PIL import ExifTags, Image, ImageSequence
from PIL.AvifImagePlugin import AvifImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from lookalike.errors import UnreadableImage
from lookalike.files.formats import HEAD_BYTES, Format, sniff
from lookalike.imaging.colour import to_srgb
from lookalike.imaging.memory import Allowance
from lookalike.imaging.opened import check_size
from lookalike.imaging.readers import open_image
from lookalike.imaging.shrink import Need, shrink

_Tag = ExifTags.Base
_BYTES_A_PIXEL = 8  # a frame, and the one before it that it is drawn over
_MOMENT = (_Tag.DateTimeOriginal, _Tag.SubsecTimeOriginal)
_SETTINGS = (_Tag.ExposureTime, _Tag.FNumber, _Tag.ISOSpeedRatings, _Tag.ExposureBiasValue)


@dataclass(frozen=True)
class Traces:
    """`shot` has, by EXIF tag, what tells one press of the shutter from the next. `steps` are the
    64 by which a JPEG's brightness was rounded, row by row."""

    shot: dict[int, str]
    steps: tuple[int, ...]
    has_film: bool

    def is_other_shot(self, other: Traces) -> bool:
        return any(other.shot.get(tag, value) != value for tag, value in self.shot.items())

    def is_same_shot(self, other: Traces) -> bool:
        """The time alone does not say so, as the shots of a bracket share their second."""
        shared = self.shot.keys() & other.shot.keys()
        return shared >= {_Tag.DateTimeOriginal, _Tag.ExposureTime} and not self.is_other_shot(
            other
        )


def traces(source: BinaryIO) -> Traces:
    """Of a file that `decode` has read."""
    opened = open_image(_rewound(source), source, Need(1, 1))
    shot: dict[int, str] = {}
    with suppress(Exception):  # EXIF can be broken in every way
        exif = opened.exif.tags.get_ifd(ExifTags.IFD.Exif)
        shot |= {tag: str(exif[tag]).strip("\0 ") for tag in _MOMENT if tag in exif}
        # Programs rewrite fractions, so they are compared as rounded numbers.
        shot |= {tag: f"{float(exif[tag]) + 0:.2g}" for tag in _SETTINGS if tag in exif}
    tables = getattr(opened.image, "quantization", {}) if opened.format is Format.JPEG else {}
    return Traces(
        {int(tag): value for tag, value in shot.items() if value},
        tuple(tables.get(0, ())),
        opened.has_film,
    )


def is_transparent(source: BinaryIO) -> bool:
    """Whether any of it is. Of a file that `decode` has read."""
    image = open_image(_rewound(source), source, Need(1, 1)).image
    return image.has_transparency_data and image.convert("RGBA").getchannel("A").getextrema() != (
        255,
        255,
    )


def later_frames(source: BinaryIO, side: int) -> Iterator[Image.Image]:
    """The frames or pages after the first, in RGB, reduced as far as leaves `side` pixels."""
    reader = _READERS.get(_rewound(source))
    if reader is None:
        return
    file_bytes = source.seek(0, io.SEEK_END)
    source.seek(0)
    try:
        for number, frame in enumerate(ImageSequence.Iterator(reader(source))):
            # A TIFF may follow a page with previews of it.
            if number and not getattr(frame, "tag_v2", {}).get(_Tag.NewSubfileType, 0) & 1:
                with Allowance(file_bytes) as memory:
                    memory.reserve(check_size(frame.size), _BYTES_A_PIXEL)
                    reduced = shrink(frame, Need(side, side))
                yield to_srgb(reduced, None)
    except Exception as error:  # decoders raise every kind of error on damaged input
        raise UnreadableImage(f"a later frame or page cannot be read ({error})") from error


def _rewound(source: BinaryIO) -> Format:
    source.seek(0)
    kind = sniff(source.read(HEAD_BYTES))
    source.seek(0)
    assert kind
    return kind


def _heic(source: BinaryIO) -> Image.Image:
    from pillow_heif import HeifImageFile

    return HeifImageFile(source)  # type: ignore[no-untyped-call]


_READERS: dict[Format, Callable[[BinaryIO], Image.Image]] = {
    Format.GIF: GifImageFile,
    Format.PNG: PngImageFile,
    Format.WEBP: WebPImageFile,
    Format.TIFF: TiffImageFile,
    Format.AVIF: AvifImageFile,
    Format.HEIC: _heic,
}
