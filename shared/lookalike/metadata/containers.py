"""The two blocks of metadata that ExifTool cannot reach, in wrappings that it can open."""

from contextlib import suppress
from typing import BinaryIO

from lookalike.files.boxes import boxes
from lookalike.limits import MAX_JSON_BYTES

_JXL_METADATA = (b"Exif", b"xml ")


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

    kept = {}
    for kind, box in boxes(memoryview(data)):
        if kind in (b"JXL ", b"ftyp", *_JXL_METADATA):
            kept[kind] = bytes(box)
        elif kind == b"brob" and (packed := bytes(box[:4])) in _JXL_METADATA:
            with suppress(RuntimeError):
                plain = imagecodecs.brotli_decode(bytes(box[4:]), out=MAX_JSON_BYTES)
                kept[packed] = bytes(plain)
    return b"".join((len(box) + 8).to_bytes(4) + kind + box for kind, box in kept.items())
