"""A search for copies: screen the nearest by signature, then verify the likeliest by geometry."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import islice

from PIL.Image import Image

from lookalike import copies
from lookalike.batches import batched
from lookalike.copies.duplicates import Facts, judge
from lookalike.mirror.fingerprints import Fingerprints
from lookalike.records import ImageRecord
from lookalike.retrieval.paging import Hit
from lookalike.schemas.search import Copy
from lookalike.storage.collection import Collection
from lookalike.storage.signatures import signatures

_CONTENDERS = 5  # for being the original


def verify(
    collection: Collection,
    picture: Image,
    itself: int | None,
    hits: Iterator[Hit],
    fingerprints: Fingerprints,
) -> tuple[list[Hit], dict[int, Copy]]:
    """Check one shortlist, and the next for as long as most of the last were copies.

    `itself` is the row of a stored query, which is no result but may well be the original.
    """
    distances = dict(islice(hits, copies.POOL))
    pool = signatures(collection, list(distances))
    rows, load = list(pool), partial(fingerprints.get, collection.uid)
    order = copies.screen(copies.signature(picture), list(pool.values()))
    matches: dict[int, copies.Match] = {}
    for shortlist in batched((rows[place] for place in order), copies.SHORTLIST):
        matches.update(found := copies.find_copies(picture, shortlist, load))
        if 2 * len(found) < copies.SHORTLIST:
            break
    records = collection.records(matches)
    contenders = records | collection.records([itself] if itself and records else [])
    original = _original(list(contenders.values()), load)
    found_copies = {
        row: Copy(**asdict(matches[row]), likely_original=row == original) for row in records
    }
    nearest_first = sorted(records, key=lambda row: (distances[row], row))
    return [(row, distances[row]) for row in nearest_first], found_copies


def _original(
    records: list[ImageRecord], load: Callable[[int], copies.Fingerprint | None]
) -> int | None:
    """The best file, unless it was cut or altered from another of the best few."""
    records.sort(key=lambda it: Facts(it.width, it.height, it.file.size, it.media_type).rank)
    best = None
    for record in records[:_CONTENDERS]:
        fingerprint = load(record.row)
        if fingerprint and (best is None or judge(best[1], fingerprint).original == "second"):
            best = record.row, fingerprint
    return best[0] if best else None
