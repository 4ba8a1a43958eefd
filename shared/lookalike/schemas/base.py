"""The field types and base classes of every schema."""

import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from lookalike import limits

ID_PATTERN = r"^[0-9a-f]{64}$"
SEGMENT_PATTERN = r"^[^/\\\x00-\x20.][^/\\\x00-\x1f]*$"  # one segment of a URL

_PATTERNS_IN_WORDS = {
    ID_PATTERN: "An image's id is 64 hexadecimal digits in lower case",
    SEGMENT_PATTERN: "A name has no slash or control character, and starts with no dot or space",
}
_FAULTS_IN_WORDS = {
    "string_too_long": "{text} has at most {max_length:,} characters",
    "too_long": "{named} holds at most {max_length:,} items",
    "too_short": "{named} needs at least {min_length:,} items",
    "missing": "{named} is missing",
    "extra_forbidden": "There is no field {named}",
}
# What a text is, by the end of its field's name.
_TEXTS = dict.fromkeys(("tag", "tags", "keywords"), "A tag") | {
    "name": "A name",
    "names": "A name",
    "[key]": "An attribute's name",
    "path": "A path",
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


class Fault(Answer):
    field: str = Field(description="Its path in the request, as in `edits.0.add_tags`")
    detail: str = Field(description="Fit to show beside a form")


class Problem(Answer):
    """An error, as RFC 9457 describes it."""

    title: str
    status: int
    detail: str
    errors: list[Fault] = Field(
        default_factory=list, description="What is invalid", exclude_if=lambda errors: not errors
    )


class Changed(Answer):
    images: int = Field(description="How many images changed")
    step: str | None = Field(
        default=None,
        description="By which the change can be undone",
        exclude_if=lambda step: step is None,
    )


def faults_of(error: ValidationError) -> list[Fault]:
    """The first few, in plain words. No value is repeated."""
    causes: dict[str, list[str]] = {}
    for fault in error.errors()[:20]:
        steps = [step for step in fault["loc"] if not _UNION_BRANCH.fullmatch(str(step))]
        field = next((step[:80] for step in reversed(steps) if isinstance(step, str)), "")
        place = ".".join(str(step)[:80] for step in steps)
        causes.setdefault(place, []).append(_in_words(fault, field))
    return [
        Fault(field=place, detail=re.sub(" or [^.]*? must be a valid", " or", " or ".join(each)))
        for place, each in list(causes.items())[:5]
    ]


def explain(error: ValidationError) -> str:
    """The faults as one line that names their fields."""
    return "; ".join(f"{it.field}: {it.detail}".removeprefix(": ") for it in faults_of(error))


def _in_words(fault: ErrorDetails, field: str) -> str:
    context, named = fault.get("ctx", {}), f"“{field}”" if field else "It"
    if sentence := _PATTERNS_IN_WORDS.get(context.get("pattern", "")):
        return sentence
    if fault["type"] in ("string_too_short", "too_short") and context["min_length"] == 1:
        template = "{text} cannot be empty" if fault["type"] != "too_short" else "{named} is empty"
    elif not (template := _FAULTS_IN_WORDS.get(fault["type"], "")):
        return fault["msg"].removeprefix("Value error, ").replace("Input should", f"{named} must")
    text = next((noun for end, noun in _TEXTS.items() if field.endswith(end)), named)
    return template.format(named=named, text=text, **context)
