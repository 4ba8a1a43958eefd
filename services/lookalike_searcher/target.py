"""What a query is looking for, as vectors."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from PIL.Image import Image

from lookalike import imaging
from lookalike.arrays import Floats
from lookalike.descriptors import Spec
from lookalike.errors import BadInput, Conflict
from lookalike.mirror.collection import Mirror
from lookalike.records import ImageRecord
from lookalike.retrieval.feedback import refine
from lookalike.retrieval.regions import Region
from lookalike.retrieval.words import mix
from lookalike.schemas.search import Query
from lookalike.storage.originals import open_picture
from lookalike.storage.vectors import Vectors
from lookalike.turns import aside
from lookalike_searcher.wording import Wording, interpret

_COPY_SIDE = 384
_REGIONS_SIDE = 600
_LARGEST_SIDE = 4_096


@dataclass(frozen=True)
class Target:
    vector: Floats
    wording: Wording | None  # if it is only words
    appearance: Floats | None  # of its pictures alone; None if it is only words
    picture: Image | None
    named_rows: list[int]  # like and unlike
    subject: ImageRecord | None  # the stored image that the query is, if it is one
    regions: Sequence[Region] = ()  # of the picture, if they were asked for


def resolve(mirror: Mirror, spec: Spec, query: Query, upload: BinaryIO | None) -> Target:
    descriptors = mirror.descriptors
    words = descriptors.describe_query(spec, query.text) if query.text else None
    named = (
        mirror.collection.require([*query.like, *query.unlike])
        if query.like or query.unlike
        else []
    )
    stored = _stored_vectors(Vectors(mirror.collection, spec), named)
    positives, negatives = stored[: len(query.like)], stored[len(query.like) :]

    picture, subject = None, named[0] if len(query.like) == 1 else None
    if upload:
        with aside():
            picture = _picture(upload, query, spec)
            subject = _stored_twin(mirror, upload) if query.annotate else None
        positives = np.vstack([descriptors.describe_query(spec, picture), positives])
    elif query.crop or query.copies or query.regions:
        if not query.like:
            raise BadInput("`crop`, `copies` and `regions` need an image, or one in `like`.")
        with aside(), open_picture(mirror.collection, named[0]) as original:
            picture = _picture(original, query, spec)
        if query.crop:
            positives[0] = descriptors.describe_query(spec, picture)
    if query.vector:
        positives = np.vstack([positives, callers_vector(spec, query.vector)])

    wording = None
    if words is None:
        vector = refine(positives, negatives, unit=spec.unit)
    elif len(positives) or len(negatives) or query.metric != "euclidean":
        vector = mix(words, positives, negatives)
    else:
        vector, wording = interpret(mirror, spec, query, words)
    appearance = refine(positives, negatives[:0], unit=spec.unit) if len(positives) else None
    return Target(vector, wording, appearance, picture, [record.row for record in named], subject)


def callers_vector(spec: Spec, numbers: list[float]) -> Floats:
    if len(numbers) != spec.width:
        raise BadInput(f"vector: It has {len(numbers)} values, and {spec.name} has {spec.width}.")
    vector = np.array(numbers, np.float32)
    if not spec.unit:
        return vector
    if not (length := np.linalg.norm(vector)):
        raise BadInput("vector: It is all zeros, and so has no direction to search in.")
    # One of our own is off by its rounding. Left so, it finds just what its image finds.
    return vector if abs(length - 1) < 1e-3 else vector / length


def _stored_vectors(vectors: Vectors, records: list[ImageRecord]) -> Floats:
    stored = vectors.fetch(np.array([record.row for record in records], np.int64))
    for record, vector in zip(records, stored, strict=True):
        if np.isnan(vector[0]):
            raise Conflict(f"The image {record.id} has no {vectors.spec.name} vector yet.")
    return stored.astype(np.float32)


def _stored_twin(mirror: Mirror, upload: BinaryIO) -> ImageRecord | None:
    upload.seek(0)
    image_id = hashlib.file_digest(upload, "sha256").hexdigest()  # type: ignore[call-overload]
    return mirror.collection.find([image_id]).get(image_id)


def _picture(source: BinaryIO, query: Query, spec: Spec) -> Image:
    """Decoded at a scale that leaves enough pixels in the crop."""
    side = max(_REGIONS_SIDE if query.regions else _COPY_SIDE if query.copies else 0, spec.side)
    if not query.crop:
        return imaging.decode(source, side).pixels
    left, top, right, bottom = query.crop
    share = max(min(right - left, bottom - top), side / _LARGEST_SIDE)
    pixels = imaging.decode(source, math.ceil(side / share)).pixels
    width, height = pixels.size
    box = (round(left * width), round(top * height), round(right * width), round(bottom * height))
    if box[0] == box[2] or box[1] == box[3]:
        raise BadInput("The crop is empty: it is less than one pixel wide or high.")
    return pixels.crop(box)
