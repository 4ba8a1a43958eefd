"""Stored images, as the code that compares pixels wants them."""

from functools import cache, partial

from lookalike.copies import Fingerprint
from lookalike.copies.judging import Candidate
from lookalike.copies.original import Original
from lookalike.files.formats import Format
from lookalike.records import ImageRecord
from lookalike.storage.collection import Collection
from lookalike.storage.originals import open_original


def candidate(collection: Collection, record: ImageRecord, fingerprint: Fingerprint) -> Candidate:
    """It keeps its full-size pixels once they have been read, so hold on to few."""
    read = cache(partial(Original.read, partial(open_original, collection, record)))
    return Candidate(fingerprint, read, record.facts.taken, record.media_type == Format.RAW.value)
