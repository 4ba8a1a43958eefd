"""The two blocks of metadata that ExifTool cannot reach, in wrappings that it can open."""

from contextlib import suppress
from typing import BinaryIO

from lookalike.limits import MAX_JSON_BYTES


def iptc_of_heic(source: BinaryIO) -> bytes | None:
    """As the Photoshop resource of a JPEG file without a picture."""
    if b"\0\0iptc" not in source.read(65_536):
        return None
    from pillow_heif import open_heif

    with suppress(ValueError, EOFError, RuntimeError, SyntaxError, OverflowError, StopIteration):
        items = open_heif(source).info["metadata"]
        block: bytes = next(item["data"] for item in items if item["type"] == "iptc")
        resource = b"Photoshop 3.0\08BIM\4\4\0\0" + len(block).to_bytes(4) + block
        return b"\xff\xd8\xff\xed" + (len(resource) + 2).to_bytes(2) + resource + b"\xff\xd9"
    return None


def unpacked_jxl(data: bytes) -> bytes:
    """Only its metadata, unpacked: conda-forge's ExifTool has no module for Brotli."""
    import imagecodecs

    boxes = {}
    at = len(data) if data.startswith(b"\xff\x0a") else 0  # a bare codestream has none
    while at + 8 <= len(data):
        length, kind, start = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8], at + 8
        if length == 1:
            length, start = int.from_bytes(data[start : start + 8]), start + 8
        at = at + length if length >= 8 else len(data)
        if kind in (b"JXL ", b"ftyp", b"Exif", b"xml "):
            boxes[kind] = data[start:at]
        elif kind == b"brob" and (kind := data[start : start + 4]) in (b"Exif", b"xml "):
            with suppress(RuntimeError):
                packed = data[start + 4 : at]
                boxes[kind] = bytes(imagecodecs.brotli_decode(packed, out=MAX_JSON_BYTES))
    return b"".join((len(box) + 8).to_bytes(4) + kind + box for kind, box in boxes.items())
