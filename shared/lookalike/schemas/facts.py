"""What a file and its sidecars say about a picture."""

from typing import Any

from pydantic import ConfigDict, Field

from lookalike.schemas.base import Answer


def _optional(description: str | None = None) -> Any:
    return Field(default=None, description=description, exclude_if=lambda value: value is None)


class Facts(Answer):
    """Only the facts that are known are listed."""

    model_config = ConfigDict(frozen=True)

    taken: str | None = _optional("The camera's wall clock, as 2024-01-01T10:26:12")
    camera: str | None = _optional("Maker and model")
    lens: str | None = _optional()
    latitude: float | None = _optional("Degrees north")
    longitude: float | None = _optional("Degrees east")
    city: str | None = _optional()
    region: str | None = _optional()
    country: str | None = _optional()
    title: str | None = _optional()
    caption: str | None = _optional()
    rating: int | None = _optional("1 to 5 stars, or -1 for a picture marked as rejected")
    width: int | None = _optional("Of the upright picture, in pixels")
    height: int | None = _optional()
    frames: int | None = _optional("Of an animation, or the pages of a TIFF; 1 for a still")

    def updated(self, newer: Facts) -> Facts:
        """These facts, with those that `newer` knows in their place."""
        return self.model_copy(update=newer.model_dump())
