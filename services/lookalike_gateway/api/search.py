import io
from typing import Annotated, Any, BinaryIO, cast

from flask import request

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.files.formats import HEAD_BYTES, sniff
from lookalike.schemas.base import Body
from lookalike.schemas.filters import FacetQuery, Facets, Filter
from lookalike.schemas.questions import Nothing, Passing
from lookalike.schemas.search import Answers, Batch, Query, Results
from lookalike.storage.collection import Collection
from lookalike_gateway.context import ask
from lookalike_gateway.openapi import FILE, multipart, reference
from lookalike_gateway.routing import Api, json_body
from lookalike_gateway.uploads import json_field, part_of, refuse_other_parts

api = Api("search", "/api/v1/collections/<collection>")


def bodies_of(kind: type[Body]) -> dict[str, Any]:
    return {
        "application/json": {"schema": reference(kind)},
        **multipart("image", image=FILE, query=reference(kind)),
    }


@api.route("POST /search", access="read", takes=bodies_of(Query))
def search(collection: Collection) -> Annotated[bytes, Results]:
    """Search by image, by stored images, by words or by a vector

    With none of these, list what passes the filter. A query image is not kept.
    """
    return ask("search", collection, *read_query(Query))


def read_query[Asked: Body](kind: type[Asked]) -> tuple[Asked, BinaryIO | None]:
    """From JSON, or from a form that may also hold an image."""
    if request.mimetype != "multipart/form-data":
        if sniff((body := json_body())[:HEAD_BYTES]):
            raise BadInput("Send the image as multipart/form-data, in a part named `image`.")
        return kind.model_validate_json(body), None
    refuse_other_parts("image", "query")
    images = [part_of(file) for file in request.files.getlist("image")]
    query = kind.model_validate_json(json_field("query") or "{}", context={"image": bool(images)})
    if len(images) > 1:
        raise BadInput("A query takes one `image`. Add the others, and name them in `like`.")
    for image in images:
        limits.check_file_size(image.size)
    return query, cast(BinaryIO, images[0]) if images else None


@api.route("POST /search/batch", access="read")
def search_batch(collection: Collection, body: Batch) -> Annotated[bytes, Answers]:
    """Answer many queries at once"""
    # Attached, as a message would take longer to encode so many vectors than to search for them.
    return ask("search-batch", collection, Nothing(), io.BytesIO(json_body()))


@api.route("POST /facets", access="read")
def facets(collection: Collection, body: FacetQuery) -> Annotated[bytes, Facets]:
    """Count the images that pass a filter, by date, place, camera, tag, folder or attribute"""
    return ask("facets", collection, body)


def passing(collection: Collection, wanted: Filter) -> Passing:
    return Passing.model_validate_json(ask("rows-passing", collection, wanted.only_filter()))
