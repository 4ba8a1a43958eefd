"""Keyword lists into an image file itself, with proof that nothing else in it has changed."""

import os
import re
from pathlib import Path

from lookalike.errors import BadInput
from lookalike.metadata import exiftool
from lookalike.metadata.keywords import IPTC, Lists
from lookalike.metadata.lists import holds, iptc_encoding
from lookalike.metadata.reading import file_tags

# ExifTool's names. No other program expects keywords inside a maker's own RAW format.
FILE_TYPES = re.compile(r"JPEG|MPO|TIFF|DNG|A?PNG|(Extended )?WEBP.*|HEI[CF]|AVIF")

_IPTC_DIGEST = "Photoshop:IPTCDigest"
_PICTURE = "File:ImageDataHash"
# These say where things lie in the file, or who wrote it last.
_LAYOUT = re.compile(
    r"File:(?!Comment|ImageDataHash|Preview).*|(ExifTool|Composite):.*|Photoshop:IPTCDigest"
    r"|(?!XMP)[\w-]+:(\w*(Offsets?|ImageStart|RawStart)|MPImageLength|MediaData\w*|WebP_Flags)"
    r"|[\w-]+:(XMPToolkit|HasExtendedXMP|Padding|OffsetSchema)"
)


def write_copy(original: Path, copy: Path, own: Lists, lists: dict[str, list[str]]) -> None:
    """Write `original` with these lists to `copy`. Raises BadInput if that fails its check."""
    before = _everything(original)
    values = dict(lists)
    # Adobe's programs take a stale digest as a sign that IPTC is newer than XMP.
    if IPTC in lists and before.get(_IPTC_DIGEST, [""]) == before.get("File:CurrentIPTCDigest"):
        values[_IPTC_DIGEST] = ["new"]
    fields = []
    for name, items in values.items():
        encoding = iptc_encoding(own) if name == IPTC else "utf-8"
        fields += [name.encode(), "\0".join(items).encode(encoding)]
    if failure := exiftool.ask("write", os.fsencode(original), os.fsencode(copy), *fields):
        raise BadInput(f"ExifTool cannot write to it ({exiftool.text(failure[0])})")
    after = _everything(copy)
    if _PICTURE not in before:
        raise BadInput("its picture could not be checked after writing")
    for name, held in before.items():
        if name in lists or _LAYOUT.fullmatch(name):
            continue
        if set(held) - set(after.get(name, ())):
            raise BadInput(f"writing keywords would change its {name}")
    if not holds(Lists(file_tags(copy)), lists):
        raise BadInput("its keywords did not read back as they were written")


def _everything(path: Path) -> exiftool.Tags:
    return exiftool.read_tags(
        path, ".*", Unknown=1, Binary=1, RequestTags="ImageDataHash,Trailer", Digests=1
    )
