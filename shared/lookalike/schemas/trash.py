from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from lookalike import limits
from lookalike.schemas.base import Answer, Body, ImageId, ImageIds
from lookalike.schemas.collections import CollectionName
from lookalike.schemas.filters import Filter
from lookalike.schemas.images import Image, Lookup


class FileOnDisk(Body):
    sha256: ImageId
    path: Annotated[
        str, StringConstraints(min_length=1, max_length=4_096, pattern=r"^[^\x00]*$")
    ] = Field(
        description="Its absolute path. An upload is found by its name, in which the path ends."
    )


class Deletion(Lookup, Filter):
    """An id deletes an image with all its files, a key or a path that one file, and a filter the
    files that pass it."""

    files: Annotated[list[FileOnDisk], Field(max_length=limits.MAX_PAGE_SIZE)] = Field(
        default_factory=list
    )

    @model_validator(mode="after")
    def _names_or_filters(self) -> Self:
        if not self.lets_all_pass and (self.ids or self.keys or self.files):
            raise ValueError("give either a filter, or ids, keys and files")
        if self.lets_all_pass and self.model_fields_set & Filter.model_fields.keys():
            raise ValueError("the filter is empty, and would delete every image")
        return self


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
