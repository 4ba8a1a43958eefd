"""The field types and base classes of every schema."""

import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from lookalike import limits

ID_PATTERN = r"^[0-9a-f]{64}$"
SEGMENT_PATTERN = r"^[^/\\\x00-\x20.][^/\\\x00-\x1f]*$"  # one segment of a URL

_PATTERNS_IN_WORDS = {
    ID_PATTERN: "An image's id is 64 hexadecimal digits in lower case",
    SEGMENT_PATTERN: "A name has no slash or control character, and starts with no dot or space",
}
_UNION_BRANCH = re.compile(r"constrained-str|bool|int|float|list\[.*|Annotate")


def _text(longest: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=longest)


Tag = Annotated[str, _text(limits.MAX_TAG_LENGTH)]
Tags = Annotated[list[Tag], Field(max_length=limits.MAX_TAGS_PER_IMAGE)]
Words = Annotated[str, _text(limits.MAX_QUERY_TEXT_LENGTH)]
ImageId = Annotated[str, StringConstraints(pattern=ID_PATTERN)]
ImageIds = Annotated[list[ImageId], Field(max_length=limits.MAX_PAGE_SIZE)]
ImageName = Annotated[str, StringConstraints(min_length=1, max_length=limits.MAX_NAME_LENGTH)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Region = Annotated[
    list[Fraction],
    Field(min_length=4, max_length=4, description="[left, top, right, bottom], as fractions"),
]

Value = str | bool | int | float
Attribute = Value | list[Value]
AttributeName = Annotated[str, _text(limits.MAX_TAG_LENGTH)]
AttributeValue = (
    Annotated[str, StringConstraints(max_length=limits.MAX_ATTRIBUTE_LENGTH)] | bool | int | float
)
AttributeValues = Annotated[list[AttributeValue], Field(max_length=limits.MAX_PAGE_SIZE)]
Attributes = Annotated[
    dict[AttributeName, AttributeValue | AttributeValues],
    Field(max_length=limits.MAX_ATTRIBUTES_PER_IMAGE),
]


class Body(BaseModel):
    """What a caller sends. A misspelt field is an error, not a default."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class Parameters(Body):
    """A query string, in which numbers arrive as text."""

    model_config = ConfigDict(strict=False)


class Page(Parameters):
    k: int = Field(100, ge=1, le=limits.MAX_PAGE_SIZE, description="Page size")
    offset: int = Field(0, ge=0, le=2**31)

    @property
    def window(self) -> slice:
        return slice(self.offset, self.offset + self.k)


class Answer(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Problem(Answer):
    """An error, as RFC 9457 describes it."""

    title: str
    status: int
    detail: str


class Changed(Answer):
    images: int = Field(description="How many images changed")
    step: str | None = Field(
        default=None,
        description="By which the change can be undone",
        exclude_if=lambda step: step is None,
    )


def explain(error: ValidationError) -> str:
    """Name the fields at fault, without repeating their values."""
    causes: dict[str, list[str]] = {}
    for fault in error.errors()[:20]:
        steps = (str(step)[:80] for step in fault["loc"])
        place = ".".join(step for step in steps if not _UNION_BRANCH.fullmatch(step))
        in_words = _PATTERNS_IN_WORDS.get(fault.get("ctx", {}).get("pattern", ""), fault["msg"])
        causes.setdefault(place, []).append(in_words.removeprefix("Value error, "))
    faults = [f"{place}: {' or '.join(each)}".removeprefix(": ") for place, each in causes.items()]
    return "; ".join(faults[:5]).replace(" or Input should be a valid", " or")
