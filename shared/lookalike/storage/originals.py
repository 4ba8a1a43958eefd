"""The one way to open an original, whether it was uploaded or lies in a watched folder."""

import io
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from lookalike.errors import NotFound
from lookalike.files.stamps import is_same_content, own_part, real_name, stamp_of
from lookalike.records import FileRecord, ImageRecord
from lookalike.storage.collection import Collection
from lookalike.storage.folders import require_folder
from lookalike.storage.objects import object_name

_CHUNK_BYTES = 256 * 1024


def path_of(collection: Collection, file: FileRecord) -> Path:
    """Of a watched file."""
    assert file.place
    root = require_folder(collection, file.place.folder).path
    return Path(root, real_name(file.name, file.place.escaped))


def has_left(collection: Collection, file: FileRecord) -> bool:
    """Whether a watched file's path now has another file, or none. A scan may not know yet."""
    assert file.place
    try:
        return stamp_of(path_of(collection, file).stat()) != own_part(file.place.stamp)
    except OSError:
        return True


def open_file(collection: Collection, file: FileRecord) -> BinaryIO:
    """Raises NotFound if it is lost, offline, or no longer the file that was read."""
    if file.stored:
        return collection.objects.open(object_name(collection.uid, "originals", file.stored))
    assert file.place
    try:
        opened = open_regular(path_of(collection, file))
    except OSError as error:
        raise NotFound(f"{file.name} cannot be read now: {error.strerror}.") from error
    if not is_same_content(stamp_of(os.fstat(opened.fileno())), file.place.stamp):
        opened.close()
        raise NotFound(f"{file.name} has changed since its folder was scanned.")
    return opened


def open_regular(path: Path) -> BinaryIO:
    """A named pipe in a file's place would block a plain `open` for good."""
    opened = os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb")
    if not stat.S_ISREG(os.fstat(opened.fileno()).st_mode):
        opened.close()
        raise OSError(0, "it is not a regular file")
    return opened


def stream_file(collection: Collection, file: FileRecord) -> Iterator[bytes]:
    """As `open_file`, for a reader that needs no seeking. It fails at once, or not at all."""
    if file.stored:
        return collection.objects.stream(object_name(collection.uid, "originals", file.stored))
    opened = open_file(collection, file)

    def chunks() -> Iterator[bytes]:
        with opened:
            yield from iter(lambda: opened.read(_CHUNK_BYTES), b"")

    return chunks()


def reachable_file(collection: Collection, record: ImageRecord) -> FileRecord:
    """The first of its files that is not offline."""
    *earlier, last = record.present_files or record.files
    for file in earlier:
        try:
            if not file.stored:
                open_file(collection, file).close()
        except NotFound:
            continue
        return file
    return last


def open_original(collection: Collection, record: ImageRecord) -> BinaryIO:
    return open_file(collection, reachable_file(collection, record))


def open_picture(collection: Collection, record: ImageRecord) -> BinaryIO:
    """The original, or while that is out of reach the thumbnail."""
    try:
        return open_original(collection, record)
    except NotFound:
        return io.BytesIO(collection.thumbnail(record.row))
