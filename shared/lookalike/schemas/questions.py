"""What the gateway asks a searcher, beyond the bodies of the public API."""

from typing import Literal

from lookalike.schemas.base import Answer, Body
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
    "rows-mentioning",
    "rows-suggested",
    "rows-of-step",
]


class Nothing(Body):
    pass


class Step(Body):
    step: str


class RowList(Answer):
    rows: list[int]


class Passing(NamesUnknown):
    rows: list[int]
