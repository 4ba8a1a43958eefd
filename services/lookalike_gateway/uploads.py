"""Accepting the files of a multipart request."""

from typing import BinaryIO, cast

from flask import g, request
from pydantic import ValidationError
from werkzeug.datastructures import FileStorage

from lookalike import limits
from lookalike.errors import BadInput, TooLarge
from lookalike.schemas.base import explain
from lookalike.schemas.images import Edit, ManifestEntry
from lookalike.storage import lifecycle
from lookalike.storage.collection import Collection
from lookalike.storage.tasks import TaskItem
from lookalike_gateway.context import store
from lookalike_gateway.health import require_room
from lookalike_gateway.spooling import Part


def received_files() -> list[FileStorage]:
    """Refuses before it reads the body, if the extractors are too far behind."""
    require_room()
    # A browser sends one nameless, empty part when no file was chosen.
    files = [it for it in request.files.getlist("files") if it.filename or part_of(it).size]
    if not files:
        raise BadInput("Send one or more files as multipart/form-data, in parts named `files`.")
    if len(files) > limits.MAX_FILES_PER_REQUEST:
        raise TooLarge(f"A request holds at most {limits.MAX_FILES_PER_REQUEST} files.")
    return files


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


def accept(collection: Collection, files: list[FileStorage], entries: list[ManifestEntry]) -> str:
    """Returns the task's id, once the originals and their records are safely stored."""
    if len(entries) != len(files):
        raise BadInput(f"The manifest has {len(entries)} entries for {len(files)} files.")
    uploads = [_upload(file, entry) for file, entry in zip(files, entries, strict=True)]
    g.task = task_id = lifecycle.accept(collection, uploads).id
    store().broker.wake("extractor")
    return task_id


def _upload(file: FileStorage, entry: ManifestEntry) -> lifecycle.Upload | TaskItem:
    part, name = part_of(file), entry.name or file.filename or "unnamed"
    try:
        limits.check_file_size(part.size)
        edit = Edit(
            add_names=[name],
            add_tags=entry.tags,
            add_keywords=entry.keywords,
            set_attributes=entry.attributes,
        )
    except TooLarge as error:
        return TaskItem(name=name, error=str(error))
    except ValidationError as error:
        return TaskItem(name=name[: limits.MAX_NAME_LENGTH], error=explain(error))
    return lifecycle.Upload(name, part.sha256.hexdigest(), part.size, cast(BinaryIO, part), edit)
