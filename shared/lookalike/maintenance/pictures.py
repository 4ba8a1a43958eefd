"""Whether an image's originals and thumbnail are sound."""

import hashlib
import io
from collections.abc import Callable
from functools import partial

from PIL import Image

from lookalike.errors import NotFound
from lookalike.maintenance.verified import Verified
from lookalike.records import FileRecord, ImageRecord
from lookalike.storage.collection import Collection
from lookalike.storage.objects import Objects, object_name
from lookalike.storage.originals import has_left, stream_file


class Pictures:
    """Reads only those that have been written since they were last found sound."""

    def __init__(self, objects: Objects, verified: Verified) -> None:
        self._verified = verified
        self.stamps = dict(objects.stamps())

    def flaw_of_original(self, collection: Collection, record: ImageRecord) -> str | None:
        """A watched file that is changed, missing or offline is a matter for the next scan."""
        watched = [file for file in record.present_files if not file.stored]
        for file in (*record.stored_files, *watched):
            if file.stored:
                name = object_name(collection.uid, "originals", file.stored)
                stamp = self.stamps.get(name)
            else:
                name, stamp = f"{file.folder}/{file.name}", file.place.stamp if file.place else None
            try:
                inspect = partial(_has_checksum, collection, file)
                if self._is_sound(f"{name} {file.sha256}", stamp, inspect):
                    continue
                if file.stored or not has_left(collection, file):
                    return "Its original fails its checksum."
            except NotFound:
                if file.stored:
                    return "Its original is missing."
        return None

    def flaw_of_thumbnail(self, collection: Collection, record: ImageRecord) -> str | None:
        name = object_name(collection.uid, "thumbnails", record.row)
        try:
            if self._is_sound(name, self.stamps.get(name), partial(_decodes, collection, record)):
                return None
        except NotFound:
            return "Its thumbnail is missing."
        return "Its thumbnail is damaged."

    def _is_sound(self, name: str, stamp: str | None, inspect: Callable[[], bool]) -> bool:
        if stamp and self._verified.knows(f"{name} {stamp}"):
            return True
        if (is_sound := inspect()) and stamp:
            self._verified.add(f"{name} {stamp}")
        return is_sound


def _has_checksum(collection: Collection, file: FileRecord) -> bool:
    digest = hashlib.sha256()
    for chunk in stream_file(collection, file):
        digest.update(chunk)
    return digest.hexdigest() == file.sha256


def _decodes(collection: Collection, record: ImageRecord) -> bool:
    try:
        with Image.open(io.BytesIO(collection.thumbnail(record.row)), formats=["JPEG"]) as picture:
            picture.draft("L", (1, 1))
            picture.load()
    except OSError, Image.DecompressionBombError:
        return False
    return True
