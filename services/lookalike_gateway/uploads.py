"""Accepting the files of a multipart request."""

from typing import BinaryIO, cast

from flask import g, request
from werkzeug.datastructures import FileStorage

from lookalike import limits
from lookalike.errors import BadInput, TooLarge
from lookalike.library import uploads
from lookalike.schemas.images import ManifestEntry
from lookalike.storage.collection import Collection
from lookalike_gateway.context import store
from lookalike_gateway.health import require_room
from lookalike_gateway.spooling import Part


def received_files() -> list[FileStorage]:
    """Refuses before it reads the body, if the extractors are too far behind."""
    require_room()
    # A browser sends one nameless, empty part when no file was chosen.
    return [it for it in request.files.getlist("files") if it.filename or part_of(it).size]


def refuse_other_parts(*known: str) -> None:
    for name in sorted({*request.form, *request.files} - {*known}):
        raise BadInput(f"There is no part {name[:80]!r}. This request takes: {', '.join(known)}.")


def part_of(file: FileStorage) -> Part:
    return cast(Part, file.stream)


def json_field(name: str) -> str | bytes | None:
    """Clients send JSON either as a plain field or as a file."""
    if name not in request.files:
        return request.form.get(name) or None
    if part_of(request.files[name]).size > limits.MAX_JSON_BYTES:
        raise TooLarge(f"`{name}` is larger than {limits.MAX_JSON_BYTES >> 20} MiB.")
    return part_of(request.files[name]).read()


def accept(
    collection: Collection, files: list[FileStorage], manifest: list[ManifestEntry] | None
) -> str:
    """Returns the task's id, once the originals and their records are safely stored."""
    if not (files or manifest):
        raise BadInput("Send one or more files as multipart/form-data, in parts named `files`.")
    sidecars = [_sent(file) for file in request.files.getlist("sidecars")]
    g.task = task_id = uploads.accept(
        collection, [_sent(it) for it in files], manifest, sidecars
    ).id
    store().broker.wake("extractor")
    return task_id


def _sent(file: FileStorage) -> uploads.Sent:
    part = part_of(file)
    return uploads.Sent(
        file.filename or "", part.sha256.hexdigest(), part.size, cast(BinaryIO, part)
    )
