"""Labels from COCO JSON: each image gets the categories of its objects or its panoptic segments.

The format is described at https://cocodataset.org/#format-data.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from lookalike.errors import BadInput
from lookalike.files.labels.label import SPLIT, Attributes, Label
from lookalike.schemas.base import explain
from lookalike.tags import distinct

_SPLIT_IN_NAME = re.compile(r"(?<![a-z])(train|val(?:id(?:ation)?)?|test)(?![a-z])")
_Id = int | str


class _Image(BaseModel):
    id: _Id
    file_name: str


class _Category(BaseModel):
    id: _Id
    name: str


class _Segment(BaseModel):
    category_id: _Id


class _Annotation(BaseModel):
    image_id: _Id
    category_id: _Id | None = None
    segments_info: list[_Segment] = []

    @property
    def categories(self) -> list[str]:
        ids = [self.category_id, *(segment.category_id for segment in self.segments_info)]
        return [str(it) for it in ids if it is not None]  # a caption has none


class _Document(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[_Category] = []


_WANTED = {
    name
    for model in (_Image, _Category, _Segment, _Annotation, _Document)
    for name in model.model_fields
}


def is_coco(text: str) -> bool:
    return bool(re.search(r'"images"\s*:\s*\[\s*[{\]]', text))


def read(text: str, path: Path) -> Iterator[Label]:
    """A file named as `instances_val2017.json`, or in a folder `val`, also gives its `split`."""
    document = _parse(text)
    names = {str(category.id): category.name.strip() for category in document.categories}
    tags: dict[str, list[str]] = {str(image.id): [] for image in document.images}
    if len(tags) < len(document.images):
        raise BadInput("two of the 'images' have one id")
    for number, annotation in enumerate(document.annotations, start=1):
        if (own := tags.get(str(annotation.image_id))) is None:
            raise BadInput(f"annotation {number}: no image has the id {annotation.image_id}")
        for category in annotation.categories:
            if category not in names:
                raise BadInput(f"annotation {number}: no category has the id {category}")
            own.append(names[category])
    folder = path.absolute().parent.name.lower()
    split = _SPLIT_IN_NAME.search(path.name.lower()) or _SPLIT_IN_NAME.fullmatch(folder)
    attributes: Attributes = {SPLIT: split[0]} if split else {}
    for number, image in enumerate(document.images, start=1):
        own = distinct(filter(None, tags[str(image.id)]))
        yield Label(image.file_name, own, dict(attributes), number, unit="image")


def _parse(text: str) -> _Document:
    def without_outlines(fields: dict[str, Any]) -> dict[str, Any]:
        """They are most of a file, and would take gigabytes as Python's numbers."""
        return {name: value for name, value in fields.items() if name in _WANTED}

    try:
        return _Document.model_validate(json.loads(text, object_hook=without_outlines))
    except ValidationError as error:
        raise BadInput(f"not as COCO describes it: {explain(error)}") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not valid JSON ({error})") from error
