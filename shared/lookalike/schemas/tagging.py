import math
from typing import Literal

from pydantic import Field

from lookalike import limits
from lookalike.schemas.base import Answer, Body, Fraction, Page, Parameters, Tag, Tags
from lookalike.schemas.images import Image
from lookalike.schemas.tasks import Accepted


class TagCount(Answer):
    """The counts include all that lies below the tag."""

    tag: str = Field(description="Its whole path, as Places|Denmark|Odense")
    images: int
    suggested: int = Field(description="Open suggestions")
    suggested_itself: int = Field(description="Those that are not of a tag below it")
    declared: bool
    synonyms: list[str]


class TagCounts(Answer):
    tags: list[TagCount]


class TagList(Body):
    tags: list[Tag] = Field(min_length=1, max_length=limits.MAX_DECLARED_TAGS)


class KeywordList(Body):
    text: str = Field(description="A keyword a line, indented by tabs; {a synonym}; [a category]")


class ExportedKeywords(Answer):
    text: str = Field(description="As `POST /tags/list` takes it")


class Declared(Accepted):
    tags: int = Field(description="How many the list holds")


class Synonyms(Body):
    tag: Tag
    synonyms: Tags = Field(description="They replace those that it had")


class Rename(Body):
    """Several tags, or a name that is already in use, make it a merge."""

    tags: Tags = Field(min_length=1)
    to: Tag


class Move(Body):
    tags: Tags = Field(min_length=1)
    under: Tag | None = Field(None, description="Default: to the top")


class TagChoice(Parameters):
    tag: Tag | None = Field(None, description="Default: every tag")


class TrustLevel(Answer):
    min_confidence: float
    suggested: int = Field(description="Examples that would have been offered the tag")
    right: int = Field(description="Those of them that have it")


class Trust(Answer):
    """From the owner's examples, each left out in turn when suggestions were last worked out."""

    tag: str
    examples: int
    levels: list[TrustLevel]
    more_examples: int = Field(description="How many more would help")
    summary: str


class Trusts(Answer):
    tags: list[Trust]


class SuggestionPage(Page):
    """Most confident first."""

    tag: Tag | None = None
    below: bool = Field(True, description="Whether the tag includes all that lies below it")
    min_confidence: Fraction = 0


class Suggestion(Answer):
    tag: str
    confidence: float
    image: Image


SuggestionState = Literal["open", "reviewed", "not-worked-out", "no-such-tag"]


class Suggestions(Answer):
    suggestions: list[Suggestion]
    total: int
    state: SuggestionState = Field(
        description="`open` while the tag has suggestions of any confidence; or else why not"
    )
    waiting: int = Field(description="Images whose suggestions have not been worked out")


class BulkAccept(Body):
    tag: Tag | None = Field(None, description="Default: every tag")
    min_confidence: Fraction


class BulkStep(Answer):
    step: str
    created: int = Field(description="Unix time")
    images: int
    tags: list[str] = Field(description="That it gave, as they are named now; most used first")
    min_confidence: float | None = Field(description="Null if it is not known")
    pictures: list[Image] = Field(description="The first few")


class BulkSteps(Answer):
    steps: list[BulkStep]


class ReviewSize(Parameters):
    k: int = Field(20, ge=1, le=100)


def least_percent(min_confidence: float) -> int:
    """Suggestions are stored in whole percent."""
    return math.ceil(round(100 * min_confidence, 6))
