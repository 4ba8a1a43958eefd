from typing import Literal

from pydantic import Field

from lookalike import limits
from lookalike.schemas.base import Answer, AttributeName, Body, ImageId, Page, Tag
from lookalike.schemas.images import Image

FindingKind = Literal["wrong-tag", "missing-tag", "conflict", "leak", "blurred", "blank", "outlier"]
Decision = Literal["fix", "dismiss"]


def is_training(split: str) -> bool:
    """A leak is mended by taking the picture out of such a split, so that test sets stay whole."""
    return split.startswith("train")


class StartAudit(Body):
    split: AttributeName = Field(
        "split", description="The attribute between whose values a picture must not leak"
    )
    afresh: bool = Field(False, description="Bring back the findings that were dismissed")


class FindingPage(Page):
    kind: FindingKind | None = None
    min_score: float = Field(0, ge=0, le=1)


class AuditFinding(Answer):
    kind: FindingKind
    id: str = Field(description="The image that a fix would change")
    score: float = Field(description="From 0 to 1; higher is worse")
    tag: str | None = Field(description="The tag that is wrong, missing or disputed")
    likelier: str | None = Field(description="The tag that a fix puts in its place")
    splits: list[str] = Field(description="Those of a leak. A fix keeps it in the first.")
    fix: str = Field(description="What a fix would do, in words")
    image: Image
    other: Image | None = Field(description="Its copy, in a leak or a conflict")


class Audit(Answer):
    findings: list[AuditFinding] = Field(description="Worst first")
    total: int
    counts: dict[FindingKind, int] = Field(description="Of every kind, whichever was asked for")
    audited: int | None = Field(description="When the last audit ended, in Unix time")


class FindingName(Body):
    kind: FindingKind
    id: ImageId
    tag: Tag | None = None


class Decisions(Body):
    decision: Decision = Field(description="A dismissed finding stays away after later audits too")
    findings: list[FindingName] = Field(min_length=1, max_length=limits.MAX_PAGE_SIZE)


class Decided(Answer):
    findings: int = Field(description="How many of them were still to be decided")
    step: str | None = Field(description="By which the decisions can be undone")
