"""From a queued row to a searchable image."""

import logging
from collections import defaultdict

from lookalike import imaging, limits
from lookalike.copies import signature
from lookalike.errors import LookalikeError, NotFound, Unavailable
from lookalike.records import ImageRecord
from lookalike.storage import Store, lifecycle, signatures
from lookalike.storage.collection import Collection
from lookalike.storage.trash import dereference, reference
from lookalike.storage.vectors import Vectors, encode
from lookalike.workers.descriptors import Descriptors
from lookalike_extractor.guard import DecoderGuard

log = logging.getLogger(__name__)


class Extractor:
    def __init__(self, store: Store, descriptors: Descriptors, guard: DecoderGuard) -> None:
        self._store = store
        self._descriptors = descriptors
        self._guard = guard

    def extract(self, members: list[str]) -> None:
        rows_by_uid = defaultdict(list)
        for uid, row in map(dereference, members):
            rows_by_uid[uid].append(row)
        for uid, rows in rows_by_uid.items():
            try:
                while not self._extract_rows(self._store.collections.by_uid(uid), rows):
                    pass
            except NotFound:  # the collection has been deleted
                self._store.abandon([reference(uid, row) for row in rows])

    def _extract_rows(self, collection: Collection, rows: list[int]) -> bool:
        """False if the collection's descriptors changed meanwhile."""
        records = collection.records(rows)
        if deleted := [collection.reference(row) for row in rows if row not in records]:
            self._store.abandon(deleted)
        done = []
        for record in records.values():
            try:
                done.append(self._extract_image(collection, record))
            except Unavailable:
                raise
            except Exception as error:
                self._fail(collection, record, error)
        if not lifecycle.finish(collection, done):
            return False
        self._store.broker.count("extracted", len(done))
        tasks = sorted({record.task for record in records.values() if record.task})
        log.info("extracted", extra={"images": len(done), "tasks": tasks})
        return True

    def _extract_image(self, collection: Collection, record: ImageRecord) -> lifecycle.Extracted:
        member = collection.reference(record.row)
        with collection.original(record.row) as original, self._guard.decoding(member):
            picture = imaging.decode(original)
        specs = self._descriptors.of(collection)
        if record.ready:
            specs = [spec for spec in specs if Vectors(collection, spec).missing([record.row])]
        collection.put_thumbnail(record.row, imaging.thumbnail(picture))
        keywords = [word for word in picture.keywords if len(word) <= limits.MAX_TAG_LENGTH]
        return lifecycle.Extracted(
            row=record.row,
            width=picture.width,
            height=picture.height,
            media_type=picture.media_type,
            keywords=keywords[: limits.MAX_TAGS_PER_IMAGE],
            vectors={
                spec.identity: encode(self._descriptors[spec].describe(picture.pixels))
                for spec in specs
            }
            | {signatures.IDENTITY: signature(picture.pixels)},
        )

    def _fail(self, collection: Collection, record: ImageRecord, error: Exception) -> None:
        expected = isinstance(error, LookalikeError)
        cause = str(error) if expected else f"Extraction failed: {error!r}"
        if lifecycle.fail(collection, record.row, cause):
            fields = {"task": record.task, "image": record.id, "cause": cause}
            log.warning("an image failed", extra=fields, exc_info=None if expected else error)
            self._store.broker.count("failed")
