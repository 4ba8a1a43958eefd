"""From a queued row to a browsable or a searchable image."""

import io
import logging
from collections.abc import Callable
from functools import cache

from PIL.Image import Image

from lookalike import imaging, metadata
from lookalike.auditing.clarity import Clarity
from lookalike.copies import is_same_picture, signature
from lookalike.descriptors import Spec
from lookalike.errors import LookalikeError, NotFound, Unavailable, UnreadableImage
from lookalike.library import extracted
from lookalike.library.extracted import Extracted, Look
from lookalike.library.intake import take_in_files
from lookalike.records import ImageRecord
from lookalike.storage import Store, signatures
from lookalike.storage.audit import CLARITY
from lookalike.storage.collection import Collection
from lookalike.storage.keys import dereference
from lookalike.storage.originals import has_left, open_file, open_original, reachable_file
from lookalike.storage.vectors import encode, stored_vectors, vectors_of_twins
from lookalike.workers.descriptors import Descriptors
from lookalike_extractor.guard import DecoderGuard

log = logging.getLogger(__name__)

_MEASURES: dict[str, Callable[[Image], bytes]] = {
    signatures.IDENTITY: signature,
    CLARITY: lambda pixels: Clarity.of(pixels).to_bytes(),
}


class Extractor:
    def __init__(self, store: Store, descriptors: Descriptors, guard: DecoderGuard) -> None:
        self._store = store
        self._descriptors = descriptors
        self._guard = guard

    def extract(self, claimed: list[str]) -> None:
        """What is claimed at once is one collection's."""
        self._store.objects.require_room()  # before the work, which would be repeated in vain
        uid, members = dereference(claimed[0])[0], [dereference(it)[1] for it in claimed]
        rows = [int(member) for member in members if member.isdigit()]
        try:
            if files := [member for member in members if not member.isdigit()]:
                take_in_files(self._store.collections.by_uid(uid), files)
            while rows and not self._extract_rows(self._store.collections.by_uid(uid), rows):
                pass
        except NotFound:
            pass  # the collection has been deleted, and its work waits for a restore

    def _extract_rows(self, collection: Collection, rows: list[int]) -> bool:
        """False if the collection's descriptors changed meanwhile."""
        records, done = collection.records_with_hidden(rows), []
        everywhere = self._store.collections.all()
        for row in rows:
            record = records.get(row)
            if not record or (record.stage == "accepted" and not record.shown):
                extracted.pass_over(collection, row)
                continue
            try:
                done.append(self._extract_image(collection, record, everywhere))
            except Unavailable:
                raise
            except Exception as error:
                self._fail(collection, record, error)
        if not extracted.finish(collection, done):
            return False
        self._store.broker.count("extracted", sum(it.is_described for it in done))
        tasks = sorted({record.task for record in records.values() if record.task})
        log.info("extracted", extra={"images": len(done), "tasks": tasks})
        return True

    def _extract_image(
        self, collection: Collection, record: ImageRecord, everywhere: list[Collection]
    ) -> Extracted:
        look = None
        try:
            picture, look = self._read_original(collection, record)
        except NotFound:
            if record.stage == "accepted":
                raise
            picture = imaging.decode(io.BytesIO(collection.thumbnail(record.row)))
        if look and record.stage != "browsable":
            collection.put_thumbnail(record.row, imaging.thumbnail(picture))
        specs = {spec.identity: spec for spec in self._descriptors.of(collection)}
        had = stored_vectors(collection, record.row, [*specs, *_MEASURES])
        vectors = {it: take(picture.pixels) for it, take in _MEASURES.items() if it not in had}
        lacking = [identity for identity in specs if identity not in had]
        if look and lacking:
            vectors |= vectors_of_twins(everywhere, look.pixels, lacking)
        if lacking := [identity for identity in lacking if identity not in vectors]:
            if extracted.may_wait_for_model(collection, record):
                return Extracted(record.row, look, vectors, is_described=False)
            for spec in map(specs.__getitem__, lacking):
                is_too_small = look and spec.side > Spec.side
                seen = self._read_larger(collection, record, spec.side) if is_too_small else picture
                vectors[spec.identity] = encode(self._descriptors[spec].describe(seen.pixels))
        return Extracted(record.row, look, vectors, is_described=True)

    def _read_original(
        self, collection: Collection, record: ImageRecord
    ) -> tuple[imaging.Picture, Look]:
        file = reachable_file(collection, record)
        with open_file(collection, file) as original:
            with self._guard.decoding(collection.reference(record.row)):
                picture = imaging.decode(original)
            embedded = metadata.read(original) if record.unread else None
        pixels = picture.digest
        if not file.stored and pixels != record.pixels and has_left(collection, file):
            raise NotFound(f"{file.name} has changed since its folder was scanned.")
        is_edit_of = _comparison(collection, picture.pixels)
        return picture, Look(pixels, picture.media_type, picture.size, embedded, is_edit_of)

    def _read_larger(
        self, collection: Collection, record: ImageRecord, side: int
    ) -> imaging.Picture:
        """Apart from the first reading, whose pixels must not depend on the descriptors."""
        decoding = self._guard.decoding(collection.reference(record.row))
        with open_original(collection, record) as original, decoding:
            return imaging.decode(original, side)

    def _fail(self, collection: Collection, record: ImageRecord, error: Exception) -> None:
        expected = isinstance(error, LookalikeError)
        cause = str(error) if expected else f"Extraction failed: {error!r}"
        if isinstance(error, NotFound) and not record.file.stored:  # changed or gone since its scan
            extracted.fail(collection, record.row, None)
        elif extracted.fail(collection, record.row, cause):
            fields = {"task": record.task, "image": record.id, "cause": cause}
            log.warning("an image failed", extra=fields, exc_info=None if expected else error)
            self._store.broker.count("failed")


def _comparison(collection: Collection, pixels: Image) -> Callable[[int], bool]:
    @cache
    def is_edit_of(row: int) -> bool:
        try:
            earlier = imaging.decode(io.BytesIO(collection.thumbnail(row))).pixels
        except NotFound, UnreadableImage:
            return False
        return is_same_picture(earlier, pixels)

    return is_edit_of
