"""WebP. Pillow takes four copies of the picture, two of them before it tells the size."""

import io
import struct
from collections import defaultdict
from typing import BinaryIO

import imagecodecs
from PIL import Image
from PIL.WebPImagePlugin import WebPImageFile

from lookalike.files.formats import Format
from lookalike.imaging.opened import Exif, Opened, check_size
from lookalike.imaging.shrink import Need


def open_webp(source: BinaryIO, need: Need) -> Opened:
    data = source.read()
    chunks = _chunks(memoryview(data))
    size = check_size(_size(chunks))
    frames = len(chunks[b"ANMF"])
    need.reserve(size, 16 if frames else 8)
    image: Image.Image
    if frames:
        image = WebPImageFile(io.BytesIO(data))
    else:
        image = Image.fromarray(imagecodecs.webp_decode(data))
    exif = Exif(b"".join(chunks[b"EXIF"][:1]))
    profile = b"".join(chunks[b"ICCP"][:1])
    return Opened(Format.WEBP, image, size, exif, exif.orientation(), profile, frames or 1)


def _chunks(data: memoryview) -> defaultdict[bytes, list[memoryview]]:
    chunks, at, end = defaultdict(list), 12, int.from_bytes(data[4:8], "little") + 8
    if end > len(data):
        raise EOFError("it is shorter than its header says")
    while at + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, at)
        chunks[kind].append(data[at + 8 : at + 8 + length])
        at += 8 + length + length % 2
    return chunks


def _size(chunks: defaultdict[bytes, list[memoryview]]) -> tuple[int, int]:
    """RFC 9649: of the canvas, the lossless picture or the lossy one."""
    if chunks[b"VP8X"]:
        bits = int.from_bytes(chunks[b"VP8X"][0][4:10], "little")
        return (bits & 0xFFFFFF) + 1, (bits >> 24) + 1
    if chunks[b"VP8L"]:
        bits = int.from_bytes(chunks[b"VP8L"][0][1:5], "little")
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", chunks[b"VP8 "][0], 6)
    return width & 0x3FFF, height & 0x3FFF
