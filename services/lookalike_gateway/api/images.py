from typing import Annotated

from flask import Response
from pydantic import ValidationError

from lookalike.errors import BadInput
from lookalike.library import exporting, images
from lookalike.library.presenting import present
from lookalike.library.uploads import plan
from lookalike.schemas.base import Changed, explain
from lookalike.schemas.exports import Export
from lookalike.schemas.images import (
    Browse,
    ChangedImages,
    Edit,
    Edits,
    Image,
    ImageEdit,
    Images,
    Lookup,
    Manifest,
    Names,
    Since,
    UploadPlan,
)
from lookalike.schemas.tasks import Accepted
from lookalike.storage.collection import Collection
from lookalike_gateway import uploads
from lookalike_gateway.api.pictures import as_download
from lookalike_gateway.api.search import passing
from lookalike_gateway.context import ask
from lookalike_gateway.openapi import FILE, multipart, reference
from lookalike_gateway.routing import Api

api = Api("images", "/api/v1/collections/<collection>")

_FILES = {"type": "array", "items": FILE}
_UPLOAD = multipart("files", files=_FILES, sidecars=_FILES, manifest=reference(Manifest))


@api.route("POST /images", 202, takes=_UPLOAD)
def upload(collection: Collection) -> Accepted:
    """Add images

    Once this answers 202, the files are stored and will be extracted whatever fails.
    """
    files, manifest = uploads.received_files(), uploads.json_field("manifest")
    uploads.refuse_other_parts("files", "sidecars", "manifest")
    try:
        entries = Manifest.model_validate_json(manifest).root if manifest else None
    except ValidationError as error:
        raise BadInput(
            f"The manifest, a list with an entry for each file: {explain(error)}"
        ) from error
    return Accepted(task_id=uploads.accept(collection, files, entries))


@api.route("POST /uploads/plan")
def plan_upload(collection: Collection, body: Names) -> UploadPlan:
    """Ask which files of a folder to upload, and with which sidecars"""
    return UploadPlan(files=plan(body))


@api.route("GET /images")
def browse(collection: Collection, asked: Browse) -> Annotated[bytes, Images]:
    """List images, newest first"""
    return ask("browse", collection, asked)


@api.route("GET /changes")
def list_changes(collection: Collection, asked: Since) -> ChangedImages:
    """List the images that changed since a revision"""
    return images.changes(collection, asked.since)


@api.route("PATCH /images")
def edit_images(collection: Collection, body: Edits) -> Changed:
    """Edit many images at once

    Either all the edits are made, or none.
    """
    return images.edit(collection, body.edits, body.undoable)


@api.route("POST /lookup", access="read")
def look_up(collection: Collection, body: Lookup) -> Images:
    """Get those of these images that the collection has"""
    found = images.look_up(collection, body)
    return Images(images=[present(record) for record in found], total=len(found))


@api.route("GET /export", media=tuple(exporting.MEDIA_TYPES.values()))
def export(collection: Collection, asked: Export) -> Response:
    """Export names, tags, attributes, facts and vectors"""
    rows = None if (wanted := asked.wanted).lets_all_pass else passing(collection, wanted)
    chunks = exporting.export(collection, asked, rows)
    response = Response(chunks, mimetype=exporting.MEDIA_TYPES[asked.format])
    return as_download(response, f"{collection.name}.{asked.format}")


@api.route("GET /images/<image_id>")
def get_image(collection: Collection, image_id: str) -> Image:
    """Get an image's record"""
    return present(collection.require([image_id])[0])


@api.route("PATCH /images/<image_id>")
def edit_image(collection: Collection, image_id: str, body: Edit) -> Image:
    """Edit an image's tags, names and attributes"""
    [record] = collection.require([image_id])
    images.edit(collection, [ImageEdit(id=record.id, **dict(body))])
    return get_image(collection, image_id)
