"""Exchanging tags with the keywords of files. Whoever can reach the files reads and writes them."""

from typing import Annotated

from pydantic import Field, StringConstraints

from lookalike import limits
from lookalike.schemas.base import Answer, Body, ImageId, ImageName, Parameters, Tags

IMAGES_AT_ONCE = 200
MOST_REPORTED = 1_000


class ExchangeCursor(Parameters):
    after: int = Field(0, ge=0, le=2**31, description="The `next` of the page before")


class ExchangeFile(Answer):
    name: str
    sha256: str
    path: str | None = Field(description="Where a watched file lies, with %-escapes")
    keywords: list[str] = Field(description="Those that it had when they were last exchanged")


class Wanted(Answer):
    id: str
    tags: list[str]
    guesses: list[str] = Field(description="Those of the tags that were accepted in bulk")


class ExchangeImage(Wanted):
    pixels: str | None = Field(description="A digest of the picture, which metadata leaves alone")
    files: list[ExchangeFile]


class ExchangeImages(Answer):
    images: list[ExchangeImage]
    next: int | None


class FileKeywords(Body):
    id: ImageId
    name: ImageName
    path: Annotated[str, StringConstraints(max_length=8_192)] | None = Field(
        description="Where the file lies, with %-escapes; null for a sidecar without its file"
    )
    keywords: Tags


class Sighting(FileKeywords):
    """What a file and its sidecars say now."""

    guesses: Tags = Field([], description="Those of the keywords that are marked as guesses")
    exported: Tags | None = Field(None, description="What they note as last written by an export")
    last: Tags | None = Field(
        None, description="The file's `keywords` as listed, should another exchange run meanwhile"
    )
    has_sidecar: bool = False
    is_changed: bool = Field(False, description="Whether the file's bytes are not the known ones")


class Sightings(Body):
    files: list[Sighting] = Field(max_length=limits.MAX_PAGE_SIZE)
    step: Annotated[str, StringConstraints(pattern=r"^\d{1,12}-[0-9a-f]{9}$")] | None = Field(
        None, description="Of an earlier answer, to be undone together with it"
    )
    dry_run: bool = False


class Agreed(Wanted):
    added: list[str] = Field(description="The tags that the image has gained from its files")
    removed: list[str]


class Agreement(Answer):
    images: list[Agreed]
    step: str | None


class Written(Body):
    files: list[FileKeywords] = Field(max_length=limits.MAX_PAGE_SIZE)


class ExportOptions(Body):
    embed: bool = Field(False, description="Write into the files themselves, where that can be")
    dry_run: bool = Field(False, description="Only tell what would change")


class FileChange(Answer):
    name: str
    written: list[str] = Field(description="The names of the sidecars, or of the file itself")
    added_on_disk: list[str]
    removed_on_disk: list[str]
    added_here: list[str]
    removed_here: list[str]


class ExportReport(Answer):
    """The counts are of files. One image may have several."""

    written: int = 0
    unchanged: int = 0
    untagged: int = 0
    elsewhere: int = Field(0, description="Not in this folder")
    changes: list[FileChange] = Field(default_factory=list)
    problems: list[str] = Field(default_factory=list)
    step: str | None = Field(None, description="Undoes what was changed here")


class LastExport(ExportReport):
    """`changes` and `problems` list only their first thousand."""

    folder: str
    embed: bool
    dry_run: bool
    ended: int = Field(description="Unix time")
    changed: int = Field(description="Files that changed on either side")
    failed: int


class LastExports(Answer):
    exports: list[LastExport]


class RestoreHierarchy(Body):
    dry_run: bool = Field(False, description="Only count the images that would change")
