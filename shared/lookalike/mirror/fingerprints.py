"""The fingerprints of stored images, made from their thumbnails when first needed."""

import io
from functools import lru_cache

from PIL import Image

from lookalike.copies import Fingerprint
from lookalike.errors import NotFound
from lookalike.storage.objects import Objects, object_name

_CACHED = 512  # about 125 kB each


class Fingerprints:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._cached = lru_cache(_CACHED)(self._make)

    def get(self, uid: str, row: int) -> Fingerprint | None:
        try:
            return self._cached(uid, row)
        except NotFound:  # deleted a moment ago
            return None

    def _make(self, uid: str, row: int) -> Fingerprint:
        thumbnail = self._objects.read(object_name(uid, "thumbnails", row))
        return Fingerprint.of(Image.open(io.BytesIO(thumbnail), formats=["JPEG"]).convert("RGB"))
