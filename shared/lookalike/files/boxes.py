"""The boxes of which HEIC, AVIF and JPEG XL files are made (ISO/IEC 14496-12)."""

from collections.abc import Iterator


def boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """The type and the contents of each box at this level."""
    at = 0
    while at + 8 <= len(data):
        length, kind, start = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8], at + 8
        if length == 1:
            length, start = int.from_bytes(data[start : start + 8]), start + 8
        at = at + length if length >= 8 else len(data)
        yield bytes(kind), data[start:at]
