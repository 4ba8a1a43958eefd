"""What the gateway asks a searcher, beyond the bodies of the public API."""

from typing import Literal

from lookalike.schemas.base import Answer, Body, Page
from lookalike.schemas.filters import NamesUnknown

Question = Literal[
    "search",
    "search-batch",
    "facets",
    "rows-passing",
    "differences",
    "browse",
    "clusters",
    "tags",
    "suggestions",
    "steps",
    "review",
    "keyword-list",
    "trust",
    "mentions",
    "images-of-step",
    "rows-suggested",
    "rows-of-step",
]


class Nothing(Body):
    pass


class Step(Body):
    step: str


class StepPage(Page):
    step: str


class Branches(Body):
    tags: list[str]


class Mentions(Answer):
    """Of some branches: the images that have, reject or are offered their tags, and those tags."""

    rows: list[int]
    tags: list[str]


class RowList(Answer):
    rows: list[int]


class Passing(NamesUnknown):
    rows: list[int]
