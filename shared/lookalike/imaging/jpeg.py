"""JPEG. Metadata is taken out before Pillow sees the file, so that it cannot fail the file."""

import io
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from lookalike.files.formats import Format
from lookalike.imaging.opened import Exif, Opened, check_size
from lookalike.imaging.previews import previews, stands_in
from lookalike.imaging.shrink import Need

_EXIF = b"Exif\0"
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_MOTION = (b"MotionPhoto", b"MicroVideo")  # how phones announce the film after the picture
_PROFILE = b"ICC_PROFILE\0"
_PREVIEWS = b"MPF\0"
_START_OF_FRAME = (0xC0, 0xC1, 0xC2)
_START_OF_SCAN = 0xDA
# Lets a whole picture that lacks its end marker finish. A marker would hide real truncation.
_READ_AHEAD = b"\xff\0" * 8
_ZEROS = bytes(1_024)
_MOST_HEADER_STEPS = 1_000_000  # segments and stray bytes; ends the search in a file of litter


@dataclass
class _Split:
    """A file without its application segments and comments, and those as `notes`."""

    bare: bytes = b""
    notes: list[bytes] = field(default_factory=list)
    height_at: int = 0  # in `bare`
    previews: list[tuple[int, int]] = field(default_factory=list)  # offset and length in the file


def open_jpeg(source: BinaryIO, need: Need) -> Opened:
    split = _split(source)
    image = JpegImageFile(io.BytesIO(split.bare))
    size = check_size(image.size)
    image.draft(None, need.least(size))
    preview = None
    if image.info.get("progressive"):  # all its coefficients are held, at two bytes each
        shares = [across * down for _, across, down, _ in image.layer]
        need.reserve(size, 2 * sum(shares) / max(shares) + 4 * (image.width / size[0]) ** 2)
    else:
        need.reserve(image.size, 4)
        preview = _preview(source, split, need)

    def parts(prefix: bytes) -> list[bytes]:
        return [note[len(prefix) :] for note in split.notes if note.startswith(prefix)]

    exif = Exif(b"".join(part[1:] for part in parts(_EXIF)))
    colour = b"".join(part[2:] for part in sorted(parts(_PROFILE))) or exif.colour()
    has_film = any(sign in packet for packet in parts(_XMP) for sign in _MOTION)
    return Opened(Format.JPEG, image, size, exif, exif.orientation(), colour, 1, has_film, preview)


def _preview(source: BinaryIO, split: _Split, need: Need) -> Image.Image | None:
    for offset, length in sorted(split.previews, key=lambda it: it[1])[:2]:
        with suppress(Exception):  # the picture itself is still there
            source.seek(offset)
            data = source.read(min(length, len(split.bare)))
            preview = JpegImageFile(io.BytesIO(_split(io.BytesIO(data)).bare))
            if stands_in(preview, split.bare, split.height_at, need):
                return preview
    return None


def _split(source: BinaryIO) -> _Split:
    split, header = _Split(), bytearray(source.read(2))
    previous = b""
    for _ in range(_MOST_HEADER_STEPS):
        byte = source.read(1)
        if not byte:
            break
        is_marker, previous = previous == b"\xff" and b"\xc0" <= byte < b"\xff", byte
        if not is_marker or 0xD0 <= byte[0] <= 0xD9:
            continue  # padding, litter, or a marker that has no contents
        length = source.read(2)
        contents = source.read(max(0, int.from_bytes(length) - 2))
        # JFIF and Adobe segments say how the colours are coded.
        is_needed = contents.startswith((b"JFIF\0", b"Adobe")) and len(contents) >= 12
        if byte[0] >= 0xE0 and not is_needed:
            split.notes.append(contents)
            if contents.startswith(_PREVIEWS):
                index = contents.removeprefix(_PREVIEWS)
                split.previews += previews(index, source.tell() - len(index))
            continue
        if byte[0] in _START_OF_FRAME:
            split.height_at = len(header) + 5
        header += b"\xff" + byte + length + contents
        if byte[0] == _START_OF_SCAN:
            bare = io.BytesIO()
            bare.write(header)
            shutil.copyfileobj(source, bare, 1 << 18)
            # A download that broke off leaves zeros, which would decode to a flat colour.
            is_padded = bare.getbuffer()[-len(_ZEROS) :] == _ZEROS
            if is_padded and bare.getvalue().find(b"\xff\xd9", len(header)) < 0:
                raise EOFError("it ends in zeros")
            bare.write(_READ_AHEAD)
            split.bare = bare.getvalue()
            return split
    raise EOFError("no picture follows the header")
