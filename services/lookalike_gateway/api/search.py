from typing import Annotated, BinaryIO, cast

from flask import request

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.files.formats import HEAD_BYTES, sniff
from lookalike.schemas.search import Query, Results
from lookalike.storage.collection import Collection
from lookalike_gateway.context import ask
from lookalike_gateway.openapi import FILE, multipart, reference
from lookalike_gateway.routing import Api, json_body
from lookalike_gateway.uploads import json_field, part_of, refuse_other_parts

api = Api("search", "/api/v1/collections/<collection>")

_BODIES = {
    "application/json": {"schema": reference(Query)},
    **multipart("image", image=FILE, query=reference(Query)),
}


@api.route("POST /search", access="read", takes=_BODIES)
def search(collection: Collection) -> Annotated[bytes, Results]:
    """Search by image, by stored images and by words

    A query image is not kept.
    """
    if request.mimetype != "multipart/form-data":
        if sniff((body := json_body())[:HEAD_BYTES]):
            raise BadInput("Send the image as multipart/form-data, in a part named `image`.")
        return ask("search", collection, Query.model_validate_json(body))
    refuse_other_parts("image", "query")
    query = Query.model_validate_json(json_field("query") or "{}")
    images = [part_of(file) for file in request.files.getlist("image")]
    if len(images) > 1:
        raise BadInput("A query takes one `image`. Add the others, and name them in `like`.")
    for image in images:
        limits.check_file_size(image.size)
    return ask("search", collection, query, cast(BinaryIO, images[0]) if images else None)
