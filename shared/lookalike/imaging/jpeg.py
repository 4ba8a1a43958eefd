"""JPEG. Metadata is taken out before Pillow sees the file, so that it cannot fail the file."""

import io
import shutil
from typing import BinaryIO

from PIL.JpegImagePlugin import JpegImageFile

from lookalike.files.formats import Format
from lookalike.imaging.opened import Metadata, Opened, check_size
from lookalike.imaging.shrink import Need

_EXIF = b"Exif\0"
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_MORE_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP = b"Photoshop 3.0\0"
_PROFILE = b"ICC_PROFILE\0"
_START_OF_SCAN = 0xDA
# Lets a whole picture that lacks its end marker finish. A marker would hide real truncation.
_READ_AHEAD = b"\xff\0" * 8
_MOST_HEADER_STEPS = 1_000_000  # segments and stray bytes; ends the search in a file of litter


def open_jpeg(source: BinaryIO, need: Need) -> Opened:
    bare, notes = _split(source)
    image = JpegImageFile(bare)
    size = check_size(image.size)
    image.draft(None, need.least(size))

    def parts(prefix: bytes) -> list[bytes]:
        return [note[len(prefix) :] for note in notes if note.startswith(prefix)]

    # Extended XMP: a 32-byte id, the total length, this part's offset, the part.
    more_xmp = b"".join(part[40:] for part in sorted(parts(_MORE_XMP)))
    metadata = Metadata(
        exif=b"".join(part[1:] for part in parts(_EXIF)),
        xmp=parts(_XMP) + ([more_xmp] if more_xmp else []),
        iptc=b"".join(parts(_PHOTOSHOP)),
    )
    profile = b"".join(part[2:] for part in sorted(parts(_PROFILE)))
    colour = profile or metadata.colour()
    return Opened(Format.JPEG, image, size, metadata, metadata.orientation(), colour)


def _split(source: BinaryIO) -> tuple[io.BytesIO, list[bytes]]:
    """The file without its application segments and comments, and their contents."""
    bare, notes = io.BytesIO(), []
    bare.write(source.read(2))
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
            notes.append(contents)
            continue
        bare.write(b"\xff" + byte + length + contents)
        if byte[0] == _START_OF_SCAN:
            shutil.copyfileobj(source, bare, 1 << 20)
            bare.write(_READ_AHEAD)
            bare.seek(0)
            return bare, notes
    raise EOFError("no picture follows the header")
