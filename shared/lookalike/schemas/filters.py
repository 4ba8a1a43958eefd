"""The one filter that serves searching, listing, counting, exporting and deleting."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from lookalike import dates, limits
from lookalike.schemas.base import Answer, AttributeName, Body, Tags
from lookalike.schemas.facts import Facts

NUMERIC_FACTS = ("latitude", "longitude", "rating", "width", "height", "frames")
Sort = Literal["taken", "-taken", "name", "-name", "added", "-added"]

_Text = Annotated[str, StringConstraints(max_length=limits.MAX_ATTRIBUTE_LENGTH)]
Bound = _Text | int | float
One = _Text | bool | int | float
AnyOf = Annotated[list[One], Field(max_length=limits.MAX_PAGE_SIZE)]

_NUMERAL = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*|,\d\d?)?|\.\d+)(?:[eE][-+]?\d+)?\s*", re.ASCII)
_FORMS = (
    "Write a value, a list of values, or an object with any of gt, gte, lt, lte, prefix, exists "
    'and not, as in {"gte": 4, "lt": 10}, {"prefix": "A-"}, {"exists": true} or {"not": "sold"}'
)


def as_number(value: object) -> float | None:
    """A number, or the number in a text that is nothing else, as a sheet's `9.90` or `9,90`."""
    return float(text.replace(",", ".")) if _NUMERAL.fullmatch(text := str(value)) else None


class Comparison(Body):
    """All the operators that are given must hold, and of a list for the same one of its values."""

    model_config = ConfigDict(serialize_by_alias=True)

    gt: Bound | None = None
    gte: Bound | None = None
    lt: Bound | None = None
    lte: Bound | None = None
    prefix: _Text | None = None
    exists: bool | None = None

    @property
    def bounds(self) -> dict[str, Bound]:
        given = {"gt": self.gt, "gte": self.gte, "lt": self.lt, "lte": self.lte}
        return {operator: bound for operator, bound in given.items() if bound is not None}

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if all(value is None for value in vars(self).values()):
            raise ValueError("no operator is given")
        return self


class Operators(Comparison):
    negated: One | AnyOf | Comparison | None = Field(
        default=None, alias="not", description="No value meets this. Having none also passes."
    )


def _explained(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(
            f"{_FORMS}. A list has at most {limits.MAX_PAGE_SIZE} values, "
            f"and a text {limits.MAX_ATTRIBUTE_LENGTH} characters"
        ) from None


Condition = Annotated[One | AnyOf | Operators, WrapValidator(_explained)]
Conditions = Annotated[
    dict[AttributeName, Condition], Field(max_length=limits.MAX_ATTRIBUTES_PER_IMAGE)
]


def _operands(condition: One | AnyOf | Comparison | None) -> Iterator[tuple[str, One]]:
    if isinstance(condition, Comparison):
        yield from condition.bounds.items()
        if condition.prefix is not None:
            yield "prefix", condition.prefix
        if isinstance(condition, Operators):
            yield from _operands(condition.negated)
    elif condition is not None:
        yield from (("", it) for it in (condition if isinstance(condition, list) else [condition]))


def near_names(name: str, known: Iterable[str]) -> list[str]:
    return get_close_matches(name.casefold(), known, n=3, cutoff=0.65)


class Filter(Body):
    """An image passes if it meets every field, and one of its files both `where` and `folder`."""

    where: Conditions = Field(
        default_factory=dict,
        description="For each attribute a value, a list of which one must match, or operators",
    )
    facts: Conditions = Field(
        default_factory=dict,
        description="As `where`, for facts. A partial date stands for its whole span.",
    )
    folder: str | None = Field(
        default=None, max_length=limits.MAX_NAME_LENGTH, description="Only files below this name"
    )
    tags: Tags = Field(default_factory=list, description="It has all of these, or a tag below each")
    without_tags: Tags = Field(default_factory=list, description="It has none of these")
    untagged: bool = Field(default=False, description="It has no tag at all")
    added_until: int | None = Field(
        default=None, ge=0, le=2**40, description="Its `added` is no later than this Unix time"
    )

    @property
    def lets_all_pass(self) -> bool:
        of_files = self.where or (self.folder or "").strip("/")
        of_tags = self.tags or self.without_tags or self.untagged
        return not (of_files or of_tags or self.facts) and self.added_until is None

    def only_filter(self) -> Filter:
        """Without the other fields of the query or request that this is."""
        return Filter.model_construct(**{name: getattr(self, name) for name in Filter.model_fields})

    @field_validator("facts")
    @classmethod
    def _suit_their_facts(cls, facts: dict[str, Condition]) -> dict[str, Condition]:
        for name, condition in facts.items():
            if name not in Facts.model_fields:
                offered = near_names(name, Facts.model_fields) or Facts.model_fields
                raise ValueError(f"There is no fact {name!r}. Try {', '.join(offered)}")
            for operator, operand in _operands(condition):
                if name == "taken" and not dates.span(operand):
                    raise ValueError(
                        f"taken needs a date such as 2012, 2012-05, 2012-05-17 or "
                        f"2012-05-17T14:30:00, not {str(operand)[:40]!r}"
                    )
                if name in NUMERIC_FACTS and (operator == "prefix" or as_number(operand) is None):
                    raise ValueError(f'{name} is a number. Write it as 4, [4, 5] or {{"gte": 4}}')
        return facts


class NamesUnknown(Answer):
    """Part of each answer to a filter, since a misspelt attribute would silently match nothing."""

    unknown: list[str] = Field(
        default_factory=list, description="The attributes asked for that no image has"
    )
    near: dict[str, list[str]] = Field(
        default_factory=dict, description="For each of `unknown`, the most similar names in use"
    )


class FacetQuery(Filter):
    by: AttributeName | Annotated[list[AttributeName], Field(min_length=1, max_length=50)] = Field(
        description="year, month, day, camera, lens, city, region, country, rating, tags, folder, "
        "attributes (their names), or an attribute, as `NAME` or `attributes.NAME`"
    )
    k: int = Field(
        default=1_000,
        ge=1,
        le=limits.MAX_DECLARED_TAGS,
        description="The most values for each. Dates are always listed in full.",
    )

    @property
    def names(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else self.by


class FacetValue(Answer):
    value: str | bool | int | float
    count: int = Field(description="Images that pass the filter and have this value")


class Facets(NamesUnknown):
    total: int = Field(description="Images that pass the filter")
    facets: dict[str, list[FacetValue]] = Field(
        description="For each name in `by`: dates newest first, and others most common first"
    )
