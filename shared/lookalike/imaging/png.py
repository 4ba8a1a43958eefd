"""PNG. Metadata is taken out before Pillow sees the file, so that it cannot fail the file."""

import io
import struct
import zlib
from contextlib import suppress
from typing import BinaryIO

from PIL.PngImagePlugin import PngImageFile

from lookalike.files.formats import Format
from lookalike.imaging.colour import coded_space
from lookalike.imaging.opened import Exif, Opened, check_size
from lookalike.imaging.shrink import Need, bytes_a_pixel
from lookalike.limits import MAX_JSON_BYTES

_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_PLAIN_CHUNKS = (b"eXIf", b"cICP", b"acTL")
# ImageMagick and Exiv2 keep EXIF as hexadecimal text under these names.
_HEX = b"Raw profile type "


def open_png(source: BinaryIO, need: Need) -> Opened:
    header = source.read(25)
    size = check_size(struct.unpack(">II", header[16:24]))
    source.seek(0)
    bare, notes = _split(source)
    image = PngImageFile(bare)
    need.reserve(check_size(image.size), bytes_a_pixel(image))
    _scale_transparent_colour(image, depth=header[24])

    def block(*names: bytes) -> bytes:
        return next((_contents(name, *notes[name]) for name in names if name in notes), b"")

    exif = Exif(block(b"eXIf", _HEX + b"exif", _HEX + b"APP1"))
    coded = block(b"cICP")
    colour = coded_space(coded[0], coded[1]) if len(coded) == 4 else block(b"iCCP")
    frames = int.from_bytes(block(b"acTL")[:4]) or 1
    return Opened(Format.PNG, image, size, exif, exif.orientation(), colour, frames)


def _split(source: BinaryIO) -> tuple[io.BytesIO, dict[bytes, tuple[bytes, bytes]]]:
    """The file with only its pixel chunks; and the kind and contents of the others, by name."""
    bare, notes = io.BytesIO(), {}
    bare.write(source.read(8))
    while len(head := source.read(8)) == 8 and head[4:] != b"IEND" and head[4:].isalpha():
        kind, length = head[4:], int.from_bytes(head[:4])
        if kind in _PIXEL_CHUNKS:
            bare.write(head)
            for start in range(0, length + 4, 1 << 20):
                bare.write(source.read(min(1 << 20, length + 4 - start)))
        elif kind in (*_TEXT_CHUNKS, b"iCCP", *_PLAIN_CHUNKS) and length <= MAX_JSON_BYTES:
            contents = source.read(length + 4)[:length]
            name = contents[:80].partition(b"\0")[0] if kind in _TEXT_CHUNKS else kind
            notes[name] = kind, contents
        else:
            source.seek(length + 4, io.SEEK_CUR)
    bare.seek(0)
    return bare, notes


def _contents(name: bytes, kind: bytes, contents: bytes) -> bytes:
    if kind in _PLAIN_CHUNKS:
        return contents
    with suppress(ValueError, IndexError, zlib.error):
        value, is_packed = contents.partition(b"\0")[2], kind != b"tEXt"
        if kind == b"iTXt":  # a flag, a method, a language and a translated name come first
            value, is_packed = value[2:].split(b"\0", 2)[2], value[0] == 1
        elif is_packed:
            value = value[1:]
        if is_packed:
            value = zlib.decompressobj().decompress(value, MAX_JSON_BYTES)
        return bytes.fromhex(value.split(b"\n", 3)[3].decode()) if name.startswith(_HEX) else value
    return b""


def _scale_transparent_colour(image: PngImageFile, depth: int) -> None:
    """Pillow brings 16-bit colours to 8 bits, but not the one colour that is transparent."""
    key = image.info.get("transparency")
    if key is not None and image.mode == "RGB" and depth == 16:
        image.info["transparency"] = tuple(sample >> 8 for sample in key)
