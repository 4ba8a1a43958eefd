from typing import Literal, Self

from pydantic import Field, model_validator

from lookalike.schemas.base import Parameters
from lookalike.schemas.filters import Filter
from lookalike.schemas.images import Image

Format = Literal["jsonl", "csv", "parquet", "txt"]


class Export(Parameters):
    format: Format = Field("jsonl", description="`txt` lists the files' names, one on each line")
    filter: str = Field("{}", description="As JSON. Only the files that pass it are exported.")
    with_vectors: bool = Field(False, description="For `jsonl`; `parquet` always has them")
    descriptor: str | None = Field(None, description="Whose vectors. Default: the first")

    @property
    def wanted(self) -> Filter:
        return Filter.model_validate_json(self.filter)

    @model_validator(mode="after")
    def _has_room_for_vectors(self) -> Self:
        if self.with_vectors and self.format not in ("jsonl", "parquet"):
            raise ValueError("Only jsonl and parquet can hold vectors")
        return self


class ExportedImage(Image):
    vector: list[float] | None = Field(
        default=None,
        description="If asked for, and once it has one",
        exclude_if=lambda vector: vector is None,
    )
