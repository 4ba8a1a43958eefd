"""What a key that is published in a page may ask, and all that it is told."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints

from lookalike import limits
from lookalike.schemas.base import Answer, Attribute, AttributeName, Body, ImageId, Region, Words
from lookalike.schemas.filters import Conditions

_USUAL_PORTS = {"http": 80, "https": 443}


def _as_browsers_send_it(origin: str) -> str:
    parts = urlsplit(origin.lower())
    is_bare = parts.path in ("", "/") and not (parts.query or parts.fragment or parts.username)
    if parts.scheme not in _USUAL_PORTS or not parts.hostname or "*" in origin or not is_bare:
        raise ValueError("An origin is a scheme and a host, as in https://shop.example")
    host = (
        f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
    )
    port = "" if parts.port in (None, _USUAL_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


Origin = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=300),
    AfterValidator(_as_browsers_send_it),
]


class Storefront(Body):
    """The terms of a key that is safe to publish."""

    origins: list[Origin] = Field(min_length=1, max_length=50, description="Whose pages may use it")
    attributes: list[AttributeName] = Field(
        default=[],
        max_length=limits.MAX_ATTRIBUTES_PER_IMAGE,
        description="The only ones that it sees, filters and groups by. `key` shows a file's key.",
    )
    per_minute: int = Field(default=600, ge=1, le=10**6, description="Searches, by all visitors")
    per_visitor: int = Field(default=60, ge=1, le=10**6, description="A minute, from one address")
    thumbnail_seconds: int = Field(
        default=3_600, ge=1, le=30 * 86_400, description="How long a thumbnail's address works"
    )


class StorefrontQuery(Body):
    """Words are compared with the pictures alone, never with names, captions or tags."""

    text: Words | None = None
    like: list[ImageId] = Field(default=[], max_length=10)
    k: int = Field(default=20, ge=1, le=100)
    offset: int = Field(default=0, ge=0, le=1_000)
    where: Conditions = Field(default_factory=dict)
    group_by: AttributeName | None = None
    crop: Region | None = Field(default=None, description="Of the image that is sent along")
    regions: bool = Field(default=False, description="Likewise. It counts as ten searches.")


class StorefrontResult(Answer):
    id: str
    score: float = Field(description="Higher is closer")
    thumbnail: str = Field(description="An address that needs no key, and expires")
    attributes: dict[str, Attribute] = Field(description="Those of the first of `files`")
    files: list[dict[str, Attribute]] = Field(
        description="The attributes of each product that has this picture and passes `where`"
    )
    region: list[float] | None = Field(description="The part of the query that it matched")


class StorefrontResults(Answer):
    results: list[StorefrontResult]
