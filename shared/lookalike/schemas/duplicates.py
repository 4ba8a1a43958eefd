from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from lookalike import limits
from lookalike.schemas.base import (
    Answer,
    Body,
    Changed,
    ImageId,
    ImageIds,
    Page,
    Parameters,
    Region,
)
from lookalike.schemas.collections import CollectionName
from lookalike.schemas.images import Image

GroupKind = Literal["identical", "copies", "versions", "similar"]
PathText = Annotated[str, StringConstraints(min_length=1, max_length=4_096)]

MAX_SETTLEMENTS = 25  # in one request, which reads every file that it keeps or moves


class FindDuplicates(Body):
    against: CollectionName | None = Field(None, description="Look only across the two collections")


class DuplicatePage(Page):
    against: CollectionName | None = None
    kind: GroupKind | None = None


class Choice(Body):
    """An image, or with `name` one of its files."""

    id: ImageId
    version: int | None = Field(None, description="Refuse if its pixels have changed since")
    name: PathText | None = None
    folder: str | None = Field(None, max_length=80, description="The file's watched folder, by id")


class Settlement(Body):
    keep: Choice
    spare: list[Choice] = Field(min_length=1, max_length=limits.MAX_PAGE_SIZE)


class Member(Image):
    collection: str
    paths: list[str] = Field(description="Of each of `files`: on disk, or the name of an upload")
    note: str = Field(description="How it relates to the first image, in a few words")


class Group(Answer):
    kind: GroupKind
    images: list[Member] = Field(description="The suggested keeper comes first")
    reason: str = Field(description="Why that one")
    settlement: Settlement | None = Field(description="What the keeper can replace with no loss")
    bytes: int = Field(description="That the settlement would gain")


class Tally(Answer):
    groups: int
    spare_files: int
    bytes: int = Field(description="Of the spare files")


class Duplicates(Answer):
    found: int | None = Field(description="Unix time of the last check")
    groups: list[Group]
    total: int
    kinds: dict[str, Tally] = Field(description="Of each kind, whichever was asked for")
    preferred_folder: str | None


class CopiedFolder(Answer):
    path: str
    copy_of: str = Field(description="A folder that has an identical file for each of its pictures")
    files: int
    bytes: int


class CopiedFolders(Answer):
    folders: list[CopiedFolder] = Field(description="Largest first")
    total: int


class PlanPage(Page):
    kind: Literal["identical", "copies"]
    folder: PathText | None = Field(
        None, description="Of identical files: give up those in this folder, and no others"
    )


class Planned(Answer):
    settlement: Settlement
    kept: str = Field(description="The keeper's path")
    spare: list[str] = Field(description="The paths of the spare files")
    bytes: int


class Plan(Answer):
    groups: list[Planned]
    total: int


class Settlements(Body):
    groups: list[Settlement] = Field(min_length=1, max_length=MAX_SETTLEMENTS)
    step: str | None = Field(
        None, max_length=40, description="An earlier answer's, to be undone together with that"
    )
    pass_over_refused: bool = Field(
        False, description="List a group that cannot be settled, and go on. Implied by several."
    )


class Refusal(Answer):
    keep: str = Field(description="The id of the group's keeper")
    cause: str


class Settled(Changed):
    """`images` is the number of groups that were settled."""

    files: int = Field(description="That went to the trash")
    held: list[str] = Field(description="Where files of writable folders have been moved to")
    left: list[str] = Field(description="Spare files that stay on disk, as in a read-only folder")
    refused: list[Refusal] = Field(description="Groups in which nothing was changed")


class NotDuplicates(Body):
    """No two of these images are duplicates of each other."""

    ids: ImageIds = Field(min_length=1)
    apart_from: ImageIds = Field(
        default_factory=list, description="Instead: none of `ids` is a duplicate of any of these"
    )
    against: CollectionName | None = Field(
        None, description="Instead: none in this collection is a duplicate of any in that one"
    )


class Dismissed(Changed):
    dismissal: str = Field(description="By which it can be taken back")


class Dismissal(Answer):
    id: str
    created: int | None = Field(description="Unix time, if known")
    images: list[Image]
    apart_from: list[Image] = Field(description="If empty, `images` are apart from each other")
    against: str | None = Field(description="The collection in which their counterparts are")


class Dismissals(Answer):
    dismissals: list[Dismissal] = Field(description="Newest first")
    total: int


class Preference(Body):
    folder: PathText | None = Field(
        description="A path on disk, or how names begin, such as `Originals`. Null: none."
    )


class Preferred(Answer):
    folder: str | None


class ImagePair(Parameters):
    first: ImageId
    second: ImageId
    against: CollectionName | None = Field(None, description="The collection that has `second`")


class RegionPair(Answer):
    """One place, in each of the two pictures."""

    first: Region
    second: Region


class Differences(Answer):
    shared: RegionPair | None = Field(description="Null if neither can be laid on the other")
    places: list[RegionPair] = Field(description="Where they differ, largest first")
