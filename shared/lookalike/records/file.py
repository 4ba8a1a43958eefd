"""A file: one place where an image is."""

from collections.abc import Iterable, Mapping
from typing import Self

from pydantic import Field

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.records.base import Record
from lookalike.schemas.base import Attribute
from lookalike.tags import without

# In place of a path, in `FileRecord.exchanged`:
UNKNOWN_PAST = "?"  # format 1 noted no keywords of files, and held each of their levels as a tag
IN_STEP = "="  # a watched file that the service exchanges with by itself


class Place(Record, frozen=True):
    """Where a file of a watched folder lies, and how it looked when it was last read."""

    folder: str  # the folder's id
    stamp: str  # its size and times, and those of its sidecars
    escaped: str | None = None  # its name with %-escapes, if that is not UTF-8
    missing: bool = False


class FileRecord(Record, frozen=True):
    """An upload has `stored`, and a watched file `place`. An adopted upload has both."""

    name: str
    sha256: str
    size: int
    key: str | None = None  # the caller's own name for it
    stored: int | None = None  # the number of the object that holds its bytes
    place: Place | None = None
    attributes: dict[str, Attribute] = Field(default_factory=dict)
    keywords: tuple[str, ...] = ()  # in the file and its sidecars, when they were last exchanged
    exchanged: str | None = None  # the blinded path of the copy that an upload last did that with
    replaced: bool = False  # whether an upload has got new bytes since
    deleted: str | None = None  # the step that put it in the trash

    @property
    def folder(self) -> str | None:
        return self.place.folder if self.place else None

    @property
    def missing(self) -> bool:
        return bool(self.place and self.place.missing)

    @property
    def present(self) -> bool:
        return not (self.missing or self.deleted)

    def gone_missing(self) -> Self:
        return self.but(place=self.place.but(missing=True)) if self.place else self

    def with_attributes(self, given: Mapping[str, Attribute], removed: Iterable[str] = ()) -> Self:
        """Names ignore letter case, and keep the spelling that they were last given."""
        respelt = [name for name in given if name not in self.attributes]
        names = without(self.attributes, [*removed, *respelt])
        attributes = {name: self.attributes[name] for name in names} | dict(given)
        if len(attributes) > limits.MAX_ATTRIBUTES_PER_IMAGE:
            raise BadInput(f"A file can have at most {limits.MAX_ATTRIBUTES_PER_IMAGE} attributes.")
        return self.but(attributes=attributes)
