"""Which image format a file is, judged by its first bytes."""

import re
from enum import Enum

HEAD_BYTES = 64


class Format(Enum):
    """A format that is read. Its value is its media type."""

    JPEG = "image/jpeg"
    PNG = "image/png"
    WEBP = "image/webp"
    GIF = "image/gif"
    TIFF = "image/tiff"
    BMP = "image/bmp"
    HEIC = "image/heic"
    AVIF = "image/avif"
    JXL = "image/jxl"
    RAW = "image/x-dcraw"


_MAKERS_RAW = (
    ".3fr .arw .cr2 .cr3 .crw .dcr .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf .rw2 "
    ".rwl .sr2 .srf .srw"
)
_OTHERS = (
    ".jpg .jpeg .jpe .jfif .mpo .png .apng .webp .gif .tif .tiff .bmp .heic .heics .heif .hif "
    ".avif .avifs .jxl .dng"
)
RAW_EXTENSIONS = frozenset(_MAKERS_RAW.split())  # of the makers' own formats, so without DNG
IMAGE_EXTENSIONS = RAW_EXTENSIONS.union(_OTHERS.split())

_SIGNATURES = (
    (Format.JPEG, rb"\xff\xd8\xff"),
    (Format.PNG, rb"\x89PNG\r\n\x1a\n"),
    (Format.WEBP, rb"RIFF....WEBP"),
    (Format.GIF, rb"GIF8[79]a"),
    # Canon CR2, CR3 and CRW, Olympus, Panasonic, Fujifilm, Minolta. Other makers' pass for TIFF.
    (Format.RAW, rb"II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|IIR[OS]\x08\0|MMOR\0\0|IIU\0"),
    (Format.RAW, rb"FUJIFILMCCD-RAW|\0MRM"),
    (Format.TIFF, rb"II[*+]\0|MM\0[*+]"),
    (Format.BMP, rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0"),
    (Format.JXL, rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n"),
    (Format.AVIF, rb"....ftyp(avi[fs]|m[is]f1(....)+avi[fs])"),
    (Format.HEIC, rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)"),
)
_PATTERNS = tuple((kind, re.compile(pattern, re.DOTALL)) for kind, pattern in _SIGNATURES)


def sniff(head: bytes) -> Format | None:
    """The format of a file that starts with `head`, which is `HEAD_BYTES` long or the whole."""
    return next((kind for kind, pattern in _PATTERNS if pattern.match(head)), None)
