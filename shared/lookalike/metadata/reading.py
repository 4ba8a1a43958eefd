"""From a file and its sidecars to their tags, and on to facts and keywords."""

import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.files.formats import HEAD_BYTES, Format, sniff
from lookalike.metadata import containers, exiftool, facts, keywords
from lookalike.metadata.exiftool import Tags
from lookalike.metadata.keywords import Lists
from lookalike.schemas.facts import Facts
from lookalike.tags import distinct, without

_NAMES = exiftool.pattern_of([*facts.TAGS, *keywords.TAGS, "Warning"])
_END = re.compile(rb"</[\w:]*(RDF|xmpmeta)\s*>|/>\s*(<\?xpacket|\Z)")
_PROLOGUE = re.compile(r"\A(\s|<\?xml [^>]*>|<!--.*?-->)*+", re.DOTALL)


@dataclass(frozen=True)
class Metadata:
    facts: Facts = field(default_factory=Facts)
    keywords: list[str] = field(default_factory=list)  # whole paths
    guesses: list[str] = field(default_factory=list)  # the keywords that were accepted in bulk
    problems: list[str] = field(default_factory=list)
    # False if something could not be read. A keyword that is absent may then still be there.
    complete: bool = True
    exported: list[str] | None = None  # what an export last wrote there, if one did
    has_sidecar: bool = False


def read(original: Path | BinaryIO | None, sidecars: Sequence[bytes] = ()) -> Metadata:
    """What a file and its sidecars say, from any thread. A stream is left at its start.

    What cannot be understood is one of `problems`. Raises OSError if the file cannot be opened.
    """
    problems, file, beside = [], None, []
    try:
        file = None if original is None else Lists(file_tags(original))
    except BadInput as error:
        problems.append(f"its metadata could not be read: {error}")
    for packet in sidecars:
        try:
            beside.append(Lists(sidecar_tags(packet)))
        except BadInput as error:
            problems.append(f"its sidecar is {error}")
    found = from_lists(file, beside)
    return replace(found, problems=[*problems, *found.problems], complete=not problems)


def from_lists(file: Lists | None, sidecars: Sequence[Lists]) -> Metadata:
    own = [lists for lists in sidecars if lists.is_for(file)]
    said = keywords.said_by(file, own)
    usable = _usable(said.keywords)
    # Every export keeps the sidecars up, so the notes in the file itself may be older.
    exported = [it for it in own if it.is_exported] or [
        it for it in [file] if it and it.is_exported
    ]
    return Metadata(
        facts=facts.facts_from([lists.tags for lists in (*sidecars, *filter(None, [file]))]),
        keywords=usable,
        guesses=without(usable, without(usable, said.guesses)),
        problems=list(_beyond_limits(said.keywords)),
        exported=_usable([it for lists in exported for it in lists.written]) if exported else None,
        has_sidecar=any(lists.tags for lists in own),
    )


def file_tags(original: Path | BinaryIO) -> Tags:
    """ExifTool reads hundreds of formats, and is shown only those that are images here."""
    with original.open("rb") if isinstance(original, Path) else _from_start(original) as stream:
        kind = sniff(stream.read(HEAD_BYTES))
        if kind in (None, Format.BMP) or stream.seek(0, io.SEEK_END) > limits.MAX_FILE_BYTES:
            return {}
        stream.seek(0)
        iptc = containers.iptc_of_heic(stream) if kind is Format.HEIC else None
        stream.seek(0)
        source: Path | bytes
        if kind is Format.JXL:
            source = containers.unpacked_jxl(stream.read())
        else:
            source = original if isinstance(original, Path) else stream.read()
    # In a JPEG all metadata comes before the picture, so the rest need not be searched.
    tags = exiftool.read_tags(source, _NAMES, FastScan=int(kind is Format.JPEG))
    return (exiftool.read_tags(iptc, _NAMES) if iptc else {}) | tags


def sidecar_tags(packet: bytes) -> Tags:
    if len(packet) > limits.MAX_JSON_BYTES:
        raise BadInput(f"larger than {limits.MAX_JSON_BYTES >> 20} MiB")
    if not (packet := plain_utf8(packet)):
        return {}
    if not (packet.startswith(b"<") and _END.search(packet)):
        raise BadInput("not valid XMP")
    try:
        tags = exiftool.read_tags(packet, _NAMES)
    except BadInput as error:
        raise BadInput(f"not valid XMP ({error})") from error
    faults = [it for it in tags.get("ExifTool:Warning", []) if "format error" in it]
    if faults or tags.get("File:FileType") != ["XMP"]:
        raise BadInput("not valid XMP" + "".join(f" ({fault})" for fault in faults[:1]))
    return tags


def plain_utf8(packet: bytes) -> bytes:
    """ExifTool knows XMP by its first bytes, so whatever an editor put before them has to go."""
    encoding = "utf-16" if packet.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    try:
        if declared := re.match(rb"\s*<\?xml [^>]*encoding=.((?i:iso|windows)[\w-]+)", packet):
            encoding = declared[1].decode()
        return _PROLOGUE.sub("", packet.decode(encoding)).encode()
    except (UnicodeError, LookupError) as error:
        raise BadInput(
            f"not valid XMP (its text is not {encoding.removesuffix('-sig')[:20]})"
        ) from error


def too_long(found: Sequence[str]) -> list[str]:
    return [keyword for keyword in found if len(keyword) > limits.MAX_TAG_LENGTH]


def _usable(found: Sequence[str]) -> list[str]:
    return distinct(without(found, too_long(found)))[: limits.MAX_TAGS_PER_IMAGE]


def _beyond_limits(found: Sequence[str]) -> Iterator[str]:
    long = too_long(found)
    for keyword in long[:5]:
        yield f"the keyword '{keyword[:40]}...' is over {limits.MAX_TAG_LENGTH} characters long"
    if len(found) - len(long) > limits.MAX_TAGS_PER_IMAGE:
        yield f"only its first {limits.MAX_TAGS_PER_IMAGE:,} keywords are used"


@contextmanager
def _from_start(stream: BinaryIO) -> Iterator[BinaryIO]:
    stream.seek(0)
    try:
        yield stream
    finally:
        stream.seek(0)
