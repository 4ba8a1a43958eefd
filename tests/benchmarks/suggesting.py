"""What suggestions cost, as the collection, its examples and its vocabulary grow."""

import itertools
from functools import partial
from itertools import batched
from string import ascii_lowercase

import numpy as np
import psutil

from lookalike.descriptors import SPECS
from lookalike.limits import MAX_FILES_PER_IMAGE
from lookalike.schemas.images import ManifestEntry
from lookalike.storage.vectors import Vectors
from lookalike.tagging.names import REFERENCE_TEXTS
from tests.benchmarks.bench import medians, report, searcher_of, seconds, settle
from tests.benchmarks.filling import fill, made_up_record, synthetic_id
from tests.support.pictures import jpeg

MODEL = SPECS["semantic"]
WORDS = ["".join(it) for it in itertools.product(ascii_lowercase, repeat=3)][:5_000]
SUBJECTS = 260


def suggestions(bench):
    large = min(max(bench.million, 700), 25_000)
    with bench.fresh_stack(refit_seconds=86_400) as stack:
        clusterer = psutil.Process(stack.pids()["clusterer"])
        for images, examples in ((large // 5, large // 6), (large, large // 6), (large, large)):
            collection = _collection(stack, images, examples)
            before = sum(clusterer.cpu_times()[:2])
            stack.client.wait(collection.suggest())
            each = 1_000 * (sum(clusterer.cpu_times()[:2]) - before) / images
            added, plain = _annotation(stack, collection)
            figures = f"job {each:.2f} ms of CPU an image; a query {plain:.1f} + {added:.1f} ms"
            report(f"{images:,} images, {examples:,} tagged", figures)
        _ten_times("tags declared", min(large // 5, len(WORDS)), partial(_among_tags, stack))
        _ten_times("file names", min(large // 5, MAX_FILES_PER_IMAGE), partial(_as_files, stack))


def _collection(stack, images, examples, words=SUBJECTS):
    """Drawn vectors with the model's usual distances. An example has four tags."""
    rng = np.random.default_rng(0)
    common, *centres = _directions(rng, SUBJECTS + 1)
    subjects = rng.integers(SUBJECTS, size=images)
    vectors = 0.75 * common + 0.5 * np.array(centres)[subjects] + 0.43 * _directions(rng, images)

    def record_of(row):
        tags = {WORDS[(subjects[row - 1] + step) % SUBJECTS] for step in (0, 1, 7, row % 5)}
        name = f"{row // 200}/{row}.jpg"
        return made_up_record(row, name, tags=tags if row <= examples else ())

    collection = stack.client.create_collection(f"{images}-{examples}-{words}", [MODEL.name])
    stored = stack.store.collections.get(collection.name)
    fill(stored, [{MODEL.name: vectors}], record_of)
    texts = [*REFERENCE_TEXTS, *WORDS[:words]]
    Vectors(stored, MODEL).put_names(dict(zip(texts, _directions(rng, len(texts)), strict=True)))
    stack.client.wait(collection.declare_tags(WORDS[:words]))
    stack.client.wait(collection.recluster())
    collection.search(like=[synthetic_id(1)], strategy="nearest-cluster")
    settle(stack)
    return collection


def _directions(rng, count):
    vectors = rng.standard_normal((count, MODEL.width), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _annotation(stack, collection):
    search = searcher_of(stack, collection)
    annotated, plain = medians(
        range(1, 120, 2),  # a repeated query would reuse the last scan
        lambda row: search(like=[synthetic_id(row)]),
        lambda row: search(like=[synthetic_id(row + 1)], annotate=False),
    )
    return annotated - plain, plain


def _ten_times(title, many, milliseconds_under):
    few, most = map(milliseconds_under, (many // 10, many))
    figures = f"{most:.0f} ms, {most / few:.1f}x what {many // 10:,} cost"
    report(f"one picture under {many:,} {title}", figures)


def _among_tags(stack, count):
    """From its upload to its annotation."""
    collection = _collection(stack, 100, 50, count)

    def add(seed):
        [added] = stack.upload(collection, [jpeg(seed)])
        collection.search(like=[added.id])

    return medians(range(count, count + 5), add)[0]


def _as_files(stack, count):
    collection = stack.client.create_collection(f"files-{count}", ["haar"])
    entries = (ManifestEntry(name=f"{at}.jpg") for at in range(count))
    picture = jpeg(0, size=(16, 16))
    uploads = [([picture] * len(manifest), manifest) for manifest in batched(entries, 500)]
    return 1_000 * sum(seconds(stack.upload, collection, *upload) for upload in uploads)
