from typing import Literal, Self

from pydantic import Field, model_validator

from lookalike import limits
from lookalike.schemas.base import (
    Answer,
    AttributeName,
    AttributeValue,
    AttributeValues,
    Body,
    ImageIds,
    Region,
    Tags,
    Words,
)
from lookalike.schemas.images import Annotation, Image


class Annotate(Body):
    method: Literal["learned", "adaptive-threshold"] = "learned"
    top: int | None = Field(None, ge=1, le=limits.MAX_PAGE_SIZE, description="Exactly that many")


class Query(Body):
    text: Words | None = None
    like: ImageIds = Field(default_factory=list)
    unlike: ImageIds = Field(default_factory=list)
    k: int = Field(20, ge=1, le=limits.MAX_PAGE_SIZE)
    offset: int = Field(0, ge=0, le=limits.MAX_SEARCH_OFFSET)
    descriptor: str | None = Field(None, description="Default: the collection's first")
    metric: Literal["euclidean", "cityblock"] = "euclidean"
    strategy: Literal["auto", "exact", "nearest-cluster"] = "auto"
    tags: Tags = Field(default_factory=list, description="Results have all of these")
    without_tags: Tags = Field(default_factory=list, description="Results have none of these")
    where: dict[AttributeName, AttributeValue | AttributeValues] = Field(
        default_factory=dict,
        max_length=limits.MAX_ATTRIBUTES_PER_IMAGE,
        description="For each attribute a value, or a list of values of which one must match",
    )
    group_by: AttributeName | None = None
    crop: Region | None = None
    copies: bool = False
    annotate: bool | Annotate = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.crop and not (self.crop[0] < self.crop[2] and self.crop[1] < self.crop[3]):
            raise ValueError("crop is empty: left must be less than right, and top than bottom")
        if set(self.like) & set(self.unlike):
            raise ValueError("an image is in both like and unlike")
        return self


class Copy(Answer):
    """How a result relates to the query image."""

    relation: Literal["same", "query-is-crop", "result-is-crop", "overlap"]
    mirrored: bool
    rotation: float = Field(description="In degrees")
    altered: bool = Field(description="Part of the shared area differs, as under a caption")
    query_region: list[float]
    region: list[float] = Field(description="The shared area, as fractions of the result")
    likely_original: bool = Field(description="The others seem to be made from this one")


class Result(Image):
    score: float = Field(description="Higher is closer")
    match: Copy | None = Field(None, description="Only in a search for copies")


class Results(Answer):
    descriptor: str = Field(description="The one that was searched")
    results: list[Result]
    annotations: list[Annotation]
    unindexed: int = Field(
        description="Images left out because this descriptor is still being extracted for them"
    )
