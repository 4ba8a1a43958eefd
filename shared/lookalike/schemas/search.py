from typing import Annotated, Literal, Self, get_args

from pydantic import Field, ValidationInfo, model_validator

from lookalike import limits
from lookalike.schemas.base import (
    Answer,
    AttributeName,
    Body,
    Fraction,
    ImageIds,
    Region,
    Words,
)
from lookalike.schemas.filters import Filter, NamesUnknown, Sort
from lookalike.schemas.images import Annotation, Image

LIKELY = 0.5  # the relevance from which the page and the command call a result a match
_MOST_BATCH_RESULTS = 20_000

TextSource = Literal["tags", "title", "caption", "place", "name"]
_Coordinate = Annotated[float, Field(ge=-65_504, le=65_504)]  # vectors are stored as float16


class Annotate(Body):
    method: Literal["learned", "adaptive-threshold"] = "learned"
    top: int | None = Field(None, ge=1, le=limits.MAX_PAGE_SIZE, description="Exactly that many")


class Query(Filter):
    """With no image, `text`, `like` or `vector`, it lists what passes the filter."""

    text: Words | None = None
    text_in: list[TextSource] = Field(
        default=list(get_args(TextSource)),
        description="Which of the owner's texts the words also match",
    )
    vector: Annotated[list[_Coordinate], Field(min_length=1, max_length=65_536)] | None = None
    like: ImageIds = Field(default_factory=list)
    unlike: ImageIds = Field(default_factory=list)
    k: int = Field(20, ge=1, le=limits.MAX_PAGE_SIZE)
    offset: int = Field(0, ge=0, le=2**31)
    sort: Sort | None = Field(None, description="Of a listing. Default: -added")
    cursor: str | None = Field(None, max_length=20_000, description="From the page before")
    min_relevance: Fraction = 0
    with_vectors: bool = False
    descriptor: str | None = Field(None, description="Default: the collection's first")
    metric: Literal["euclidean", "cityblock"] = "euclidean"
    strategy: Literal["auto", "exact", "nearest-cluster"] = "auto"
    group_by: AttributeName | None = None
    crop: Region | None = None
    regions: bool = Field(
        False, description="Also try parts of the image, as for a product in a scene"
    )
    copies: bool = False
    annotate: bool | Annotate = True

    @model_validator(mode="after")
    def _consistent(self, info: ValidationInfo) -> Self:
        if self.crop and not (self.crop[0] < self.crop[2] and self.crop[1] < self.crop[3]):
            raise ValueError("crop is empty: left must be less than right, and top than bottom")
        if set(self.like) & set(self.unlike):
            raise ValueError("an image is in both like and unlike")
        has_image = bool((info.context or {}).get("image"))
        others = self.text or self.vector or self.unlike or self.copies
        if self.regions and (others or len(self.like) + has_image > 1):
            raise ValueError("regions takes one image, and no text, vector, unlike or copies")
        if self.ranks or has_image:
            if self.sort or self.cursor:
                raise ValueError("sort and cursor are for listings; a search is ordered by score")
            if self.offset > limits.MAX_SEARCH_OFFSET:
                raise ValueError(f"offset: A search goes up to {limits.MAX_SEARCH_OFFSET}")
        return self

    @property
    def ranks(self) -> bool:
        """Whether it is a search even without an uploaded image."""
        return bool(self.text or self.like or self.vector)


class Batch(Body):
    queries: list[Query] = Field(max_length=limits.MAX_PAGE_SIZE)

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if sum(query.k for query in self.queries) > _MOST_BATCH_RESULTS:
            raise ValueError(f"queries: Their k may add up to {_MOST_BATCH_RESULTS} at most")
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
    relevance: float = Field(description="The chance that it is what was asked for; 1 in a listing")
    vector: list[float] | None = Field(
        default=None, description="If asked for", exclude_if=lambda vector: vector is None
    )
    region: list[float] | None = Field(
        default=None,
        description="With `regions`: the part of the query that it matched, in the form of `crop`",
        exclude_if=lambda region: region is None,
    )
    match: Copy | None = Field(None, description="Only in a search for copies")


class Results(NamesUnknown):
    descriptor: str = Field(description="The one that was searched")
    results: list[Result]
    annotations: list[Annotation]
    unindexed: int = Field(
        description="Images left out because this descriptor is still being extracted for them"
    )
    total: int | None = Field(default=None, description="Of a listing: how many images pass")
    cursor: str | None = Field(default=None, description="For a listing's next page, if it has one")


class Answers(Answer):
    answers: list[Results] = Field(description="In the order of the queries")
