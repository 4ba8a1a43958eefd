"""Fills a collection with records and vectors through the product's storage code, with no files."""

import hashlib
import random
from datetime import date, timedelta
from functools import lru_cache
from itertools import batched

from pyroaring import BitMap

from lookalike.copies import SIGNATURE_BYTES
from lookalike.descriptors import SPECS
from lookalike.records import FileRecord, ImageRecord
from lookalike.schemas.facts import Facts
from lookalike.storage import signatures
from lookalike.storage.duplicates import Progress, note_asked
from lookalike.storage.reservations import take_rows
from lookalike.storage.vectors import encode, stage_vectors
from lookalike.storage.write import Write
from tests.benchmarks.synthetic import synthetic_vectors

SHARES = {"0.1%": 1, "10%": 100, "90%": 899}  # of a thousand; the values of the attribute `part`
_OUTING = 40  # pictures


def fill(collection, chunks, record_of):
    """`chunks` yields {descriptor: (n, width)}, and `record_of(row)` gives each row's record."""
    collection.write(("HINCRBY", collection.key("state"), "pending", 1))  # an import is under way
    for chunk in chunks:
        for places in batched(range(len(next(iter(chunk.values())))), 1_000):
            write = Write()
            collection.use_identities(
                write, [signatures.IDENTITY, *(SPECS[it].identity for it in chunk)]
            )
            for at, row in zip(places, take_rows(collection, len(places)), strict=True):
                vectors = {SPECS[name].identity: encode(it[at]) for name, it in chunk.items()}
                vectors[signatures.IDENTITY] = bytes(SIGNATURE_BYTES)  # for its memory
                write.put(record_of(row))
                stage_vectors(collection, write, row, vectors)
            assert collection.commit(write)
            note_asked(collection)  # there are no pixels in which to look for duplicates
    checked = BitMap(range(1, collection.counts().rows + 1))
    Progress(checked, collection.changes_since(None).position).save(collection)
    collection.write(("HINCRBY", collection.key("state"), "pending", -1))


def made_up_record(row, name, image_id=None, tags=(), attributes=(), **facts):
    """Of a camera file that was uploaded."""
    image_id = image_id or synthetic_id(row)
    file = FileRecord(
        name=name, sha256=image_id, size=3_500_000, stored=row, attributes=dict(attributes)
    )
    return ImageRecord(
        id=image_id,
        row=row,
        added=1_800_000_000,
        files=(file,),
        media_type="image/jpeg",
        pixels=image_id[:20],
        facts=Facts(**{"width": 4_000, "height": 3_000, "frames": 1} | facts),
        tags=dict.fromkeys(tags, "person"),
    )


@lru_cache(maxsize=1)
def _outing(number):
    """The folder and the facts that a run of pictures shares."""
    chance = random.Random(number)
    day = date(1996, 1, 1) + timedelta(chance.randrange(30 * 365))
    country = chance.choice(["Denmark", "Denmark", "Japan", "Italy", "Norway", "Peru"])
    return f"{chance.choice(['Scans', 'Camera', 'Phone'])}/{day.year}/{day}", {
        "taken": f"{day}T12:00:00",
        "camera": f"Maker Model {chance.randrange(12)}",
        "latitude": round(chance.uniform(-60, 60), 6),
        "longitude": round(chance.uniform(-180, 180), 6),
        "city": f"Town {chance.randrange(300)}",
        "region": f"Region {chance.randrange(20)}",
        "country": country,
        "rating": chance.choice([None, None, 3, 4, 5]),
    }


def synthetic_id(row):
    return hashlib.sha256(b"%d" % row).hexdigest()


def real_vectors(bench):
    """By descriptor. The stack that has them is stopped afterwards."""
    real = {
        name: bench.cached(
            f"real-{SPECS[name].identity}", lambda it=name: bench.vectors("corel5k", it)
        )
        for name in SPECS
    }
    bench.stop()
    return real


def synthetic_collection(bench, stack, real, count):
    """Vectors mixed from real ones. Three images in four have the tags of some Corel image."""
    name = f"synthetic-{count}"
    if name in [it.name for it in stack.client.collections() if it.images >= count]:
        return stack.client.collection(name)
    tags = [tuple(sorted(sample.tags)) for sample in bench.samples("corel5k")]
    parts = [part for part, share in SHARES.items() for _ in range(share)]

    def record_of(row):
        folder, facts = _outing(row // _OUTING)
        return made_up_record(
            row,
            f"{folder}/IMG_{row:07}.jpg",
            tags=tags[row % len(tags)] if row % 4 else (),
            attributes={"part": parts[row * 337 % 1_000]},
            **facts,
        )

    collection = stack.client.create_collection(name)
    streams = zip(*(synthetic_vectors(vectors, count) for vectors in real.values()), strict=True)
    chunks = (dict(zip(real, chunk, strict=True)) for chunk in streams)
    fill(stack.store.collections.get(name), chunks, record_of)
    return collection
