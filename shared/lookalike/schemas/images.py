from typing import Annotated, Literal

from pydantic import Field, RootModel

from lookalike import limits
from lookalike.schemas.base import (
    Answer,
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
    Value,
)

_KEYWORDS = "Tags from a sidecar: any that was removed, rejected or bulk-accepted here stays so"


class Annotation(Answer):
    tag: str
    confidence: float


class Image(Answer):
    id: str = Field(description="The SHA-256 of the file")
    name: str = Field(description="The first name that it was added under")
    names: list[str]
    tags: list[str]
    attributes: dict[str, Value]
    bulk_tags: list[str] = Field(description="Those of `tags` that were accepted in bulk")
    rejected_tags: list[str]
    suggestions: list[Annotation] = Field(description="Still open from the last suggestion task")
    ready: bool = Field(description="False until it has been extracted")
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
    tags: Tags = Field(default_factory=list)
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


class ImageEdit(Edit):
    id: ImageId


class Edits(Body):
    edits: list[ImageEdit] = Field(max_length=limits.MAX_PAGE_SIZE)


class Ids(Body):
    ids: ImageIds


class Browse(Page):
    """Newest first."""

    tag: Tag | None = None
    untagged: bool = False
    cluster: int | None = Field(None, ge=0, le=limits.MAX_CLUSTERS)
    descriptor: str | None = Field(None, description="Whose clusters `cluster` refers to")


class ExportFormat(Parameters):
    format: Literal["jsonl", "csv"] = "jsonl"
