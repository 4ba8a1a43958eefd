"""JPEG XL. Its decoder has no way to read only the header, so the size is read here."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

from PIL import Image

from lookalike.files.formats import Format
from lookalike.imaging.jpeg import open_jpeg
from lookalike.imaging.opened import Metadata, Opened, check_size
from lookalike.imaging.shrink import Need

_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def open_jxl(source: BinaryIO, need: Need) -> Opened:
    from pillow_jxl import Decoder

    data = source.read()
    check_size(_size(_codestream_head(data)))
    is_jpeg, info, samples, profile, boxes = Decoder(num_threads=0)(data)
    packets = [bytes(box.data) for box in boxes if box.box_type == b"xml "]
    if is_jpeg:  # a JPEG that was packed without loss comes back as that JPEG
        opened = open_jpeg(io.BytesIO(samples), need)
        opened.metadata.xmp += packets
        return replace(opened, format=Format.JXL)
    mode = "F" if info.mode == "F;16" else info.mode
    image = Image.frombuffer(mode, (info.width, info.height), samples, "raw", mode, 0, 1)
    # The decoder has turned the picture upright, and the format says to ignore EXIF's word on it.
    return Opened(
        Format.JXL, image, image.size, Metadata(xmp=packets), colour=bytes(profile or b"")
    )


def _codestream_head(data: bytes) -> bytes:
    if data.startswith(b"\xff\x0a"):
        return data[:16]
    head = b""
    for kind, start, end in _boxes(data):
        if kind in (b"jxlc", b"jxlp"):
            start += 4 * (kind == b"jxlp")  # a part starts with its number
            head += data[start : min(end, start + 16)]
            if len(head) >= 16:
                break
    return head


def _boxes(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    at = 0
    while at + 8 <= len(data):
        length, header = int.from_bytes(data[at : at + 4]), 8
        if length == 1:
            length, header = int.from_bytes(data[at + 8 : at + 16]), 16
        end = at + length if length >= header else len(data)
        yield data[at + 4 : at + 8], at + header, end
        at = end


def _size(head: bytes) -> tuple[int, int]:
    """The SizeHeader of ISO/IEC 18181-1, whose bits are read from the lowest up."""
    bits = int.from_bytes(head[2:], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height = side()
    if ratio := take(3):
        across, down = _RATIOS[ratio - 1]
        return height * across // down, height
    return side(), height
