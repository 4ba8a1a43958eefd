"""Records as callers see them."""

from collections.abc import Sequence
from typing import Any

from lookalike.records import FileRecord, ImageRecord
from lookalike.schemas.images import Annotation, Image


def image_fields(record: ImageRecord, files: Sequence[FileRecord] = ()) -> dict[str, Any]:
    """For a schema that extends `Image`. `files` default to those that are present."""
    files = files or record.present_files or record.files
    return {
        "id": record.id,
        "version": record.row,
        "name": files[0].name,
        "names": list(dict.fromkeys([*(file.name for file in files), *record.gained_names])),
        "files": [_file_fields(file) for file in files],
        "facts": record.facts,
        "tags": record.all_tags,
        "attributes": record.attributes,
        "bulk_tags": [tag for tag, _ in record.bulk],
        "rejected_tags": record.rejected,
        "suggestions": [
            Annotation(tag=tag, confidence=percent / 100)
            for tag, percent in record.open_suggestions
        ],
        "ready": record.stage == "ready",
        "width": record.width,
        "height": record.height,
        "size": files[0].size,
        "media_type": record.media_type,
        "added": record.added,
    }


def present(record: ImageRecord) -> Image:
    return Image(**image_fields(record))


def _file_fields(file: FileRecord) -> dict[str, Any]:
    return {
        "name": file.name,
        "key": file.key,
        "sha256": file.sha256,
        "size": file.size,
        "attributes": file.attributes,
        "folder": file.folder,
        "stored": file.stored is not None,
        "keywords": file.keywords,
    }
