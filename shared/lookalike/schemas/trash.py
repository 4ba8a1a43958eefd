from typing import Annotated

from pydantic import Field, StringConstraints

from lookalike import limits
from lookalike.schemas.base import Answer, Body, ImageId, ImageIds
from lookalike.schemas.collections import CollectionName
from lookalike.schemas.images import Image, Lookup


class FileOnDisk(Body):
    sha256: ImageId
    path: Annotated[str, StringConstraints(min_length=1, max_length=4_096)] = Field(
        description="Its absolute path. An upload is found by its name, in which the path ends."
    )


class Deletion(Lookup):
    """An id deletes an image with all its files. A key or a path deletes that one file."""

    files: Annotated[list[FileOnDisk], Field(max_length=limits.MAX_PAGE_SIZE)] = Field(
        default_factory=list
    )


class Restoration(Body):
    ids: ImageIds


class TrashedImage(Image):
    """Its `files` are those in the trash. It may have others that are not."""

    deleted: int = Field(description="Unix time")


class Step(Answer):
    step: str
    kind: str = Field(description="Such as `edit`, `rename-tags` or `delete-tags`")
    created: int = Field(description="Unix time")
    images: int
    tags: list[str] = Field(description="That it was about")
    to: str | None = Field(description="Their new name")


class Steps(Answer):
    steps: list[Step]
    total: int


class Trash(Answer):
    images: list[TrashedImage] = Field(description="Last deleted first")
    total: int
    tags: list[Step] = Field(description="Deletions of tags. Undoing the step restores them.")


class TrashedCollection(Answer):
    id: str
    name: str
    deleted: int = Field(description="Unix time")
    images: int


class TrashedCollections(Answer):
    collections: list[TrashedCollection]


class RestoreCollection(Body):
    name: CollectionName | None = Field(None, description="Default: the name that it had")
