from typing import Annotated

from pydantic import Field, StringConstraints

from lookalike import limits
from lookalike.schemas.base import SEGMENT_PATTERN, Answer, Body, Page
from lookalike.schemas.images import Image

CollectionName = Annotated[str, StringConstraints(max_length=100, pattern=SEGMENT_PATTERN)]
DescriptorNames = Annotated[list[str], Field(min_length=1, max_length=16)]


class NewCollection(Body):
    name: CollectionName
    descriptors: DescriptorNames | None = Field(None, description="Default: the built-in ones")


class CollectionChange(Body):
    descriptors: DescriptorNames


class Changeover(Answer):
    """Until every image has the vectors of a new descriptor, the former ones go on answering."""

    default: str = Field(description="The descriptor of a query that names none, meanwhile")
    images_left: int


class CollectionInfo(Answer):
    name: str
    descriptors: list[str]
    images: int = Field(description="Searchable images")
    pending: int = Field(description="Images accepted and not yet extracted")
    last_refit: int | None = Field(description="Unix time")
    changeover: Changeover | None = None


class Collections(Answer):
    collections: list[CollectionInfo]


class Recluster(Body):
    k: int | None = Field(
        None, ge=1, le=limits.MAX_CLUSTERS, description="Default: chosen from the size"
    )


class ClusterPage(Page):
    """Largest first."""

    k: int = Field(limits.MAX_CLUSTERS, ge=1, le=limits.MAX_CLUSTERS, description="Page size")
    descriptor: str | None = None


class Cluster(Answer):
    id: int
    size: int
    typical: list[Image]
    name: str | None = Field(description="What the model sees in it, if it sees one subject")
    tags: list[str] = Field(description="Tags that set it apart from the rest")


class Clusters(Answer):
    version: int = Field(description="0 before the first refit")
    descriptor: str
    total: int
    clusters: list[Cluster]
