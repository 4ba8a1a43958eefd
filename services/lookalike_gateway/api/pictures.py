import threading
from urllib.parse import quote

from flask import Response

from lookalike import imaging
from lookalike.errors import Conflict, NotFound
from lookalike.records import ImageRecord
from lookalike.schemas.images import Version
from lookalike.storage.collection import Collection
from lookalike.storage.originals import open_original, reachable_file, stream_file
from lookalike_gateway.routing import Api

api = Api("pictures", "/api/v1/collections/<collection>/images/<image_id>")

_FOREVER = "private, max-age=31536000, immutable"
_PREVIEW_TURNS = threading.Semaphore(2)  # each holds a whole decoded picture


@api.route("GET /original", media=("*/*",))
def original(collection: Collection, image_id: str) -> Response:
    """Download the file, byte for byte

    Of an image with several files, ask by the hash of the one that you want.
    """
    [record] = collection.require([image_id])
    asked = [file for file in record.present_files if file.sha256 == image_id]
    file = reachable_file(collection, record.but(files=asked or record.files))
    response = Response(stream_file(collection, file), mimetype=record.media_type)
    response.content_length = file.size
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'"
    return as_download(response, file.name)


@api.route("GET /thumbnail", media=("image/jpeg",))
def thumbnail(collection: Collection, image_id: str, asked: Version) -> Response:
    """Get a small JPEG

    With `v`, also of an image in the trash.
    """
    record = _version(collection, image_id, asked)
    return _jpeg(collection.thumbnail(record.row), lasts=asked.v == record.row)


@api.route("GET /preview", media=("image/jpeg",))
def preview(collection: Collection, image_id: str, asked: Version) -> Response:
    """Get a large JPEG, whatever the original's format

    While the original is offline, this is the thumbnail.
    """
    record = _version(collection, image_id, asked)
    try:
        with _PREVIEW_TURNS, open_original(collection, record) as file:
            return _jpeg(imaging.preview(file), lasts=asked.v == record.row)
    except NotFound:
        return _jpeg(collection.thumbnail(record.row), lasts=False)


def as_download(response: Response, name: str) -> Response:
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return response


def _version(collection: Collection, image_id: str, asked: Version) -> ImageRecord:
    versions = collection.records_with_hidden([asked.v] if asked.v else []).values()
    record = next((it for it in versions if it.id == image_id), None)
    record = record or collection.require([image_id])[0]
    if record.stage == "accepted":
        raise Conflict("The image has not been extracted yet.")
    return record


def _jpeg(content: bytes, lasts: bool) -> Response:
    """An id outlives an edit of the pixels, so only an address with the version can be kept."""
    headers = {"Cache-Control": _FOREVER if lasts else "private, no-cache"}
    return Response(content, mimetype="image/jpeg", headers=headers)
