from typing import Literal

from pydantic import Field

from lookalike.schemas.base import Answer, Body, ImageIds, Page
from lookalike.schemas.collections import CollectionName
from lookalike.schemas.images import Image

GroupKind = Literal["copies", "similar"]


class FindDuplicates(Body):
    against: CollectionName | None = Field(None, description="Look only across the two collections")


class DuplicatePage(Page):
    against: CollectionName | None = None
    kind: GroupKind | None = None


class NotDuplicates(Body):
    """No two of these images are duplicates of each other."""

    ids: ImageIds = Field(min_length=2)
    against: CollectionName | None = None


class Member(Image):
    collection: str


class Group(Answer):
    kind: GroupKind
    images: list[Member] = Field(description="The suggested keeper comes first")


class Duplicates(Answer):
    found: int | None = Field(description="Unix time of the last run")
    groups: list[Group]
    total: int
