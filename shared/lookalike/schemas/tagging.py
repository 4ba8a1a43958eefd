import math

from pydantic import Field

from lookalike import limits
from lookalike.schemas.base import Answer, Body, Fraction, Page, Parameters, Tag, Tags
from lookalike.schemas.images import Image


class TagCount(Answer):
    tag: str
    images: int
    suggested: int = Field(description="Open suggestions")
    declared: bool


class TagCounts(Answer):
    tags: list[TagCount]


class TagList(Body):
    tags: list[Tag] = Field(min_length=1, max_length=limits.MAX_DECLARED_TAGS)


class Rename(Body):
    """Several tags, or a name that is already in use, make it a merge."""

    tags: Tags = Field(min_length=1)
    to: Tag


class SuggestionPage(Page):
    """Most confident first."""

    tag: Tag | None = None
    min_confidence: Fraction = 0


class Suggestion(Answer):
    tag: str
    confidence: float
    image: Image


class Suggestions(Answer):
    suggestions: list[Suggestion]
    total: int


class BulkAccept(Body):
    tag: Tag | None = Field(None, description="Default: every tag")
    min_confidence: Fraction


class BulkStep(Answer):
    step: str
    created: int = Field(description="Unix time")
    images: int


class BulkSteps(Answer):
    steps: list[BulkStep]


class ReviewSize(Parameters):
    k: int = Field(20, ge=1, le=100)


def least_percent(min_confidence: float) -> int:
    """Suggestions are stored in whole percent."""
    return math.ceil(round(100 * min_confidence, 6))


def bulk_step(step: str, images: int) -> BulkStep:
    return BulkStep(step=step, created=int(step.partition("-")[0]), images=images)
