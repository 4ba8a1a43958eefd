"""The keywords in a file's own metadata: XMP, IPTC and Windows' EXIF field."""

import re
from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags

from lookalike.errors import BadInput
from lookalike.files import xmp
from lookalike.imaging.opened import Metadata

_CHARSET, _KEYWORD = b"\x01\x5a", b"\x02\x19"
_IPTC_KEYWORD_BYTES = 64
# The last byte of the ISO 2022 escape that names a part of ISO 8859.
_ISO_8859_PARTS = {b"B": 2, b"C": 3, b"D": 4, b"L": 5, b"G": 6, b"F": 7, b"H": 8, b"M": 9, b"b": 15}
_PHOTOSHOP_IPTC = b"\x04\x04"


def embedded_keywords(metadata: Metadata) -> list[str]:
    """Each keyword once. A broken block gives none, and does not hide those of the others."""
    keywords = []
    for packet in metadata.xmp:
        with suppress(BadInput):
            keywords += xmp.read_keywords(packet.lstrip())
    keywords += _iptc_keywords(metadata.iptc, xmp.usable(keywords))
    with suppress(Exception):
        typed = metadata.windows_keywords or metadata.exif_tags.get(ExifTags.Base.XPKeywords, b"")
        keywords += bytes(typed).decode("utf-16-le").split(";")
    return xmp.usable(keywords)


def _iptc_keywords(block: bytes, from_xmp: list[str]) -> Iterator[str]:
    """Without those that are only a cut or garbled copy of a keyword in the XMP."""
    charset, is_utf8 = "cp1252", False
    skeletons = {_skeleton(keyword) for keyword in from_xmp}
    for kind, value in _datasets(block if block.startswith(b"\x1c") else _iptc_resource(block)):
        if kind == _CHARSET and b"\x1b%" in value:
            is_utf8 = True
        elif kind == _CHARSET and (escape := re.search(rb"\x1b[-./](.)", value)):
            charset = f"iso8859-{_ISO_8859_PARTS.get(escape[1], 1)}"
        elif kind == _KEYWORD:
            may_be_cut = _IPTC_KEYWORD_BYTES - 3 <= len(value) <= _IPTC_KEYWORD_BYTES
            # Many writers use UTF-8 without saying so, and other text is almost never valid UTF-8.
            keyword = value.decode("utf-8", "replace")
            if may_be_cut and (is_utf8 or not keyword[:-1].isascii()):
                keyword = keyword.removesuffix("\ufffd")
            is_doubtful = "\ufffd" in keyword or "?" in keyword
            if "\ufffd" in keyword:
                keyword = value.decode(charset, "replace")
            if is_doubtful and _skeleton(keyword) in skeletons:
                continue
            if not (may_be_cut and any(whole.startswith(keyword) for whole in from_xmp)):
                yield keyword


def _skeleton(keyword: str) -> str:
    """What is left of a keyword in any character set."""
    return re.sub(r"[^!->@-~]", "", keyword)


def _datasets(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """IPTC IIM: 0x1C, record, dataset, two bytes of length (or of the length's length), value."""
    at = 0
    while block[at : at + 1] == b"\x1c":
        kind, length, at = block[at + 1 : at + 3], int.from_bytes(block[at + 3 : at + 5]), at + 5
        if length & 0x8000:
            length, at = int.from_bytes(block[at : at + length - 0x8000]), at + length - 0x8000
        if at + length <= len(block):
            yield kind, block[at : at + length]
        at += length


def _iptc_resource(resources: bytes) -> bytes:
    """Photoshop resources: "8BIM", a number, a name and a sized value, each padded to even."""
    at = 0
    while resources[at : at + 4] == b"8BIM":
        number = resources[at + 4 : at + 6]
        at += 6 + (int.from_bytes(resources[at + 6 : at + 7]) + 2) // 2 * 2
        length = int.from_bytes(resources[at : at + 4])
        if number == _PHOTOSHOP_IPTC:
            return resources[at + 4 : at + 4 + length]
        at += 4 + length + length % 2
    return b""
