"""Facts from tags. Each fact has its tags in order of trust, and a sidecar overrules its file."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from lookalike.limits import MAX_ATTRIBUTE_LENGTH
from lookalike.metadata.exiftool import Tags
from lookalike.metadata.places import place_of
from lookalike.schemas.facts import Facts

_TAKEN = (
    "EXIF:DateTimeOriginal",
    "XMP-exif:DateTimeOriginal",
    "XMP-photoshop:DateCreated",
    "MakerNotes:DateTimeOriginal",
    "IPTC:DateCreated",
)
_DIGITISED = (
    "EXIF:CreateDate",
    "XMP-xmp:CreateDate",
    "XMP-exif:DateTimeDigitized",
    "QuickTime:CreateDate",
)
_MAKER = ("EXIF:Make", "XMP-tiff:Make", "MakerNotes:Make")
_MODEL = ("EXIF:Model", "XMP-tiff:Model", "MakerNotes:Model")
_LENS = (
    "EXIF:LensModel",
    "XMP-exifEX:LensModel",
    "MakerNotes:LensModel",
    "XMP-aux:Lens",
    "Composite:LensID",
)
_TITLE = ("XMP-dc:Title", "IPTC:ObjectName", "EXIF:XPTitle", "XMP-photoshop:Headline")
_CAPTION = (
    "XMP-dc:Description",
    "IPTC:Caption-Abstract",
    "EXIF:ImageDescription",
    "EXIF:XPComment",
)
_RATING = ("XMP-xmp:Rating", "EXIF:Rating")
_TYPED_PLACE = {
    "city": ("XMP-photoshop:City", "IPTC:City"),
    "region": ("XMP-photoshop:State", "IPTC:Province-State"),
    "country": ("XMP-photoshop:Country", "IPTC:Country-PrimaryLocationName"),
}
TAGS = (
    *(*_TAKEN, *_DIGITISED, *_MAKER, *_MODEL, *_LENS, *_TITLE, *_CAPTION, *_RATING),
    *(name for names in _TYPED_PLACE.values() for name in names),
    *("TimeCreated", "GPSLatitude", "GPSLatitudeRef", "GPSLongitude", "GPSLongitudeRef"),
)

_DATE = re.compile(
    r"(\d{4})(?:[:/.-](\d\d?)(?:[:/.-](\d\d?)(?:[ T]+(\d\d?):(\d\d)(?::(\d\d))?)?)?)?\b"
)
_FIRST_PHOTOGRAPH = 1826
# What a clock shows that was never set.
_UNSET_CLOCKS = {datetime(year, 1, 1) for year in (1904, 1970, 1980)}
_COMPANY = re.compile(
    r"[ ,]+(corp|corporation|co|company|inc|ltd|imaging|optical|camera|ag|gmbh)\b.*", re.I
)
_CAMERAS_OWN_CAPTION = re.compile(
    r"[A-Z ]*DIGITAL (STILL )?CAMERA.*|SONY DSC|SAMSUNG( CSC)?"
    r"|<[^<>]*>|DCIM[\\/\d].*|default|[ ._-]*"
)
_NO_LENS = re.compile(r"unknown.*|n/a|none|[\W\d_]*(mm[\Wf0]*)?", re.I)


def facts_from(sources: Sequence[Tags]) -> Facts:
    """`sources` are the tags of the sidecars, then those of the file."""
    position = next(_positions(sources), None)
    if position:
        place = place_of(*position).updated(Facts(latitude=position[0], longitude=position[1]))
    else:
        typed = {fact: next(_texts(sources, names), None) for fact, names in _TYPED_PLACE.items()}
        place = Facts.model_validate(typed)
    maker, model = next(_texts(sources, _MAKER), ""), next(_texts(sources, _MODEL), "")

    def typed_words(names: Sequence[str]) -> str | None:
        """Many cameras fill these fields with their own name."""
        found = (it for it in _texts(sources, names) if it not in (maker, model))
        return next((it for it in found if not _CAMERAS_OWN_CAPTION.fullmatch(it)), None)

    return place.updated(
        Facts(
            taken=next(_dates(sources, _TAKEN), None) or next(_dates(sources, _DIGITISED), None),
            camera=_camera(maker, model),
            lens=next((it for it in _texts(sources, _LENS) if not _NO_LENS.fullmatch(it)), None),
            title=typed_words(_TITLE),
            caption=typed_words(_CAPTION),
            rating=_stars(next(_texts(sources, _RATING), "")),
        )
    )


def _texts(sources: Sequence[Tags], names: Sequence[str]) -> Iterator[str]:
    for tags in sources:
        for name in names:
            translations = (tags[other][0] for other in tags if other.startswith(f"{name}-"))
            for value in (*tags.get(name, ()), *translations):
                if tidy := re.sub(r"[\0-\t\v-\x1f\x7f]", " ", value.partition("\0")[0]).strip():
                    if name == "IPTC:DateCreated":
                        tidy += " " + tags.get("IPTC:TimeCreated", [""])[0]
                    yield tidy[:MAX_ATTRIBUTE_LENGTH]


def _dates(sources: Sequence[Tags], names: Sequence[str]) -> Iterator[str]:
    """The wall clock: a zone is ignored. A year or a month alone stands for its start."""
    for value in _texts(sources, names):
        if match := _DATE.match(value):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
            with suppress(ValueError):
                moment = datetime(year, month or 1, day or 1, hour, minute, second)
                if year >= _FIRST_PHOTOGRAPH and not (match[4] and moment in _UNSET_CLOCKS):
                    yield moment.isoformat()


def _camera(maker: str, model: str) -> str | None:
    """Most models begin with their maker's name, which is not said twice."""
    maker = _COMPANY.sub("", maker)
    is_named = any(word in model.casefold() for word in re.findall(r"\w{2,}", maker.casefold()))
    return " ".join((model if is_named else f"{maker} {model}").split()) or None


def _positions(sources: Sequence[Tags]) -> Iterator[tuple[float, float]]:
    for tags in sources:
        for group in ("EXIF", "XMP-exif"):
            with suppress(KeyError, ValueError):
                latitude = _degrees(tags, f"{group}:GPSLatitude", negative="S")
                longitude = _degrees(tags, f"{group}:GPSLongitude", negative="W")
                # A receiver without a fix writes zeros.
                if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
                    yield latitude, longitude


def _degrees(tags: Tags, name: str, negative: str) -> float:
    degrees = round(float(tags[name][0]), 6)
    is_negative = tags.get(f"{name}Ref", [""])[0].upper().startswith(negative)
    return -abs(degrees) if is_negative else degrees


def _stars(rating: str) -> int | None:
    """Zero means that the picture has not been rated."""
    with suppress(ValueError):
        if -1 <= float(rating) <= 5:
            return math.floor(float(rating) + 0.5) or None
    return None
