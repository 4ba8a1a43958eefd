import threading
from collections import defaultdict
from functools import reduce
from typing import Annotated
from urllib.parse import quote

from flask import Response
from pydantic import ValidationError

from lookalike import imaging
from lookalike.errors import BadInput, Conflict
from lookalike.records import ImageRecord
from lookalike.schemas.base import Changed, explain
from lookalike.schemas.images import (
    Browse,
    Edit,
    Edits,
    ExportFormat,
    Ids,
    Image,
    Images,
    Manifest,
    ManifestEntry,
)
from lookalike.schemas.tasks import Accepted
from lookalike.storage import lifecycle
from lookalike.storage.collection import Collection
from lookalike_gateway import exports, uploads
from lookalike_gateway.context import ask
from lookalike_gateway.openapi import FILE, multipart, reference
from lookalike_gateway.routing import Api

api = Api("images", "/api/v1/collections/<collection>")

_UPLOAD = multipart("files", files={"type": "array", "items": FILE}, manifest=reference(Manifest))
_FOREVER = "private, max-age=31536000, immutable"  # an id always means the same bytes
_PREVIEW_TURNS = threading.Semaphore(2)  # each holds a whole decoded picture


@api.route("POST /images", 202, takes=_UPLOAD)
def upload(collection: Collection) -> Accepted:
    """Add images

    Once this answers 202, the files are stored and will be extracted whatever fails.
    """
    files, manifest = uploads.received_files(), uploads.json_field("manifest")
    uploads.refuse_other_parts("files", "manifest")
    try:
        entries = Manifest.model_validate_json(manifest).root if manifest else None
    except ValidationError as error:
        raise BadInput(
            f"The manifest, a list with an entry for each file: {explain(error)}"
        ) from error
    plain = [ManifestEntry()] * len(files)
    return Accepted(
        task_id=uploads.accept(collection, files, plain if entries is None else entries)
    )


@api.route("GET /images")
def browse(collection: Collection, asked: Browse) -> Annotated[bytes, Images]:
    """List images, newest first"""
    return ask("browse", collection, asked)


@api.route("PATCH /images")
def edit_images(collection: Collection, body: Edits) -> Changed:
    """Edit many images at once

    Either all the edits are made, or none.
    """
    by_id: defaultdict[str, list[Edit]] = defaultdict(list)
    for edit in body.edits:
        by_id[edit.id].append(edit)
    rows = [record.row for record in collection.require(list(by_id))]
    changed = collection.update(rows, lambda it: reduce(ImageRecord.edited, by_id[it.id], it))
    return Changed(images=len(changed))


@api.route("POST /lookup", access="read")
def look_up(collection: Collection, body: Ids) -> Images:
    """Get those of these images that the collection has"""
    found = collection.find(body.ids)
    return Images(images=[record.public() for record in found.values()], total=len(found))


@api.route("POST /delete")
def delete_images(collection: Collection, body: Ids) -> Changed:
    """Delete many images at once

    Ids that the collection lacks are passed over.
    """
    rows = [row for row in collection.rows_of(body.ids) if row]
    return Changed(images=lifecycle.delete(collection, rows))


@api.route("GET /export", media=tuple(exports.MEDIA_TYPES.values()))
def export(collection: Collection, asked: ExportFormat) -> Response:
    """Export every image's names, tags and attributes"""
    chunks = exports.export(collection, asked.format)
    response = Response(chunks, mimetype=exports.MEDIA_TYPES[asked.format])
    return _as_download(response, f"{collection.name}.{asked.format}")


@api.route("GET /images/<image_id>")
def get_image(collection: Collection, image_id: str) -> Image:
    """Get an image's record"""
    return collection.require([image_id])[0].public()


@api.route("PATCH /images/<image_id>")
def edit_image(collection: Collection, image_id: str, body: Edit) -> Image:
    """Edit an image's tags, names and attributes"""
    [record] = collection.require([image_id])
    collection.update([record.row], lambda current: current.edited(body))
    return get_image(collection, image_id)


@api.route("DELETE /images/<image_id>")
def delete_image(collection: Collection, image_id: str) -> Image:
    """Delete an image

    The answer is what it was.
    """
    [record] = collection.require([image_id])
    lifecycle.delete(collection, [record.row])
    return record.public()


@api.route("GET /images/<image_id>/original", media=("*/*",))
def original(collection: Collection, image_id: str) -> Response:
    """Download the file, byte for byte"""
    [record] = collection.require([image_id])
    response = Response(collection.stream_original(record.row), mimetype=record.media_type)
    response.content_length = record.size
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'"
    return _as_download(response, record.names[0])


@api.route("GET /images/<image_id>/thumbnail", media=("image/jpeg",))
def thumbnail(collection: Collection, image_id: str) -> Response:
    """Get a small JPEG"""
    return _jpeg(collection.thumbnail(_extracted(collection, image_id).row))


@api.route("GET /images/<image_id>/preview", media=("image/jpeg",))
def preview(collection: Collection, image_id: str) -> Response:
    """Get a large JPEG, whatever the original's format"""
    with _PREVIEW_TURNS, collection.original(_extracted(collection, image_id).row) as file:
        return _jpeg(imaging.preview(file))


def _extracted(collection: Collection, image_id: str) -> ImageRecord:
    [record] = collection.require([image_id])
    if not record.ready:
        raise Conflict("The image has not been extracted yet.")
    return record


def _jpeg(content: bytes) -> Response:
    return Response(content, mimetype="image/jpeg", headers={"Cache-Control": _FOREVER})


def _as_download(response: Response, name: str) -> Response:
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return response
