from typing import Annotated

from pydantic import Field, RootModel

from lookalike import limits
from lookalike.schemas.base import (
    Answer,
    Attribute,
    AttributeName,
    Attributes,
    Body,
    ImageId,
    ImageIds,
    ImageName,
    Page,
    Parameters,
    Tag,
    Tags,
)
from lookalike.schemas.facts import Facts

_KEYWORDS = "Tags from a sidecar: any that was removed, rejected or bulk-accepted here stays so"


class Annotation(Answer):
    tag: str
    confidence: float


class File(Answer):
    """One place where an image is: an upload, or a path in a watched folder."""

    name: str
    key: str | None = Field(description="The caller's own name for it")
    sha256: str
    size: int = Field(description="In bytes")
    attributes: dict[str, Attribute]
    folder: str | None = Field(description="The id of the watched folder that it lies in")
    stored: bool = Field(description="Whether the service holds a copy of it")
    keywords: list[str] = Field(description="In it and its sidecars, when last exchanged")


class Image(Answer):
    id: str = Field(description="The SHA-256 of its first file. It stays when the file is edited.")
    version: int = Field(description="Changes with its pixels")
    name: str = Field(description="That of its first file")
    names: list[str]
    files: list[File]
    facts: Facts
    tags: list[str]
    attributes: dict[str, Attribute] = Field(description="Those of all its files together")
    bulk_tags: list[str] = Field(description="Those of `tags` that were accepted in bulk")
    rejected_tags: list[str]
    suggestions: list[Annotation] = Field(description="Still open from the last suggestion task")
    ready: bool = Field(description="False until searches find it")
    width: int
    height: int
    size: int = Field(description="In bytes")
    media_type: str
    added: int = Field(description="Unix time")


class Images(Answer):
    images: list[Image]
    total: int


class ManifestEntry(Body):
    name: ImageName | None = Field(None, description="Replaces the file name of the part")
    key: ImageName | None = Field(None, description="New bytes under a known key replace that file")
    sha256: ImageId | None = Field(
        None, description="In place of a part, for bytes that the collection has stored already"
    )
    sidecars: Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=16)] | None = Field(
        None, description="Places among the `sidecars` parts. Default: those named after the file"
    )
    tags: Tags = Field(default_factory=list, description="They undo no rejection or bulk mark")
    bulk_tags: Tags = Field(
        default_factory=list, description="Further tags, as accepted in bulk: they never teach"
    )
    keywords: Tags = Field(default_factory=list, description=_KEYWORDS)
    attributes: Attributes = Field(default_factory=dict)


class Manifest(RootModel[list[ManifestEntry]]):
    """One entry for each file of an upload."""


class Edit(Body):
    add_tags: Tags = Field(default_factory=list, description="Also accepts a suggestion")
    add_keywords: Tags = Field(default_factory=list, description=_KEYWORDS)
    remove_tags: Tags = Field(default_factory=list)
    reject_tags: Tags = Field(default_factory=list)
    unreject_tags: Tags = Field(default_factory=list)
    add_names: Annotated[list[ImageName], Field(max_length=limits.MAX_PAGE_SIZE)] = Field(
        default_factory=list
    )
    set_attributes: Attributes = Field(default_factory=dict)
    remove_attributes: Annotated[
        list[AttributeName], Field(max_length=limits.MAX_ATTRIBUTES_PER_IMAGE)
    ] = Field(default_factory=list)
    file: ImageName | None = Field(
        None, description="The key or name of the one file whose attributes change. Default: all"
    )


class ImageEdit(Edit):
    id: ImageId


class Edits(Body):
    edits: list[ImageEdit] = Field(max_length=limits.MAX_PAGE_SIZE)
    undoable: bool = Field(False, description="Answer with a `step` that takes the edits back")


class Lookup(Body):
    ids: ImageIds = Field(default_factory=list, description="Or the hashes of files")
    keys: Annotated[list[ImageName], Field(max_length=limits.MAX_PAGE_SIZE)] = Field(
        default_factory=list
    )


class Names(Body):
    names: list[ImageName] = Field(description="Paths of all the files chosen, with / in them")
    heads: dict[ImageName, Annotated[str, Field(pattern=r"^([0-9a-f]{2}){0,64}$")]] = Field(
        default_factory=dict,
        description="By name, the first 64 bytes in hex, which can show an image with an odd name",
    )


class PlannedFile(Answer):
    name: str
    sidecars: list[str] = Field(description="To send along with it")
    passed_over: str | None = Field(description="Why it is not to be sent")


class UploadPlan(Answer):
    files: list[PlannedFile]


class Version(Parameters):
    v: int | None = Field(None, description="The image's `version`, which lets a browser keep it")


class Since(Parameters):
    since: int | None = Field(None, ge=0, le=2**53, description="An earlier `revision`")


class ChangedImages(Answer):
    revision: int
    images: list[Image] = Field(description="Those that changed, and can be browsed")
    gone: list[str] = Field(description="The ids of those that no longer can")
    complete: bool = Field(description="False if too much has changed to list: read it all again")


class Browse(Page):
    """Newest first."""

    tag: Tag | None = None
    untagged: bool = False
    cluster: int | None = Field(None, ge=0, le=limits.MAX_CLUSTERS)
    descriptor: str | None = Field(None, description="Whose clusters `cluster` refers to")
