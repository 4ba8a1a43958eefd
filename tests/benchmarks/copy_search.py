"""Copies and duplicates through the service, with wang1k and corel5k in one collection."""

import io
from itertools import batched, cycle

import numpy as np
from PIL import Image, ImageOps

from tests.benchmarks.alterations import KINDS, altered_file, jpeg, scaled
from tests.benchmarks.bench import medians, report, settle

QUERIES = 100


def _both(bench):
    """The corel5k collection with wang1k added, since importing both again takes long."""
    collection = bench.collection("corel5k")
    assert collection.add(bench.data / "wang1k/images").complete
    return _refitted(bench, collection)


def _refitted(bench, collection):
    bench.stack.client.wait(collection.recluster())
    settle(bench.stack)
    return collection


def copies(bench):
    collection = _both(bench)
    unseen = [*bench.samples("wang1k"), *(it for it in bench.samples("corel5k") if it.is_test)]
    chance, called, disputed = np.random.default_rng(11), 0, set()
    for kind in KINDS:
        found = 0
        for at in chance.permutation(len(unseen))[:QUERIES].tolist():
            sample = unseen[at]
            file = altered_file(kind, Image.open(sample.path), at)
            results = collection.search(file, copies=True, annotate=False).results
            found += any(result.id == sample.id for result in results)
            called += len(results)
            disputed |= {(kind, sample.id, it.id) for it in results if it.id != sample.id}
        report(f"the original comes back: {kind}", f"{100 * found / QUERIES:.0f}%")
    report("called copies, and of these not the query's source", f"{called}, {len(disputed)}")
    if disputed:
        report("look at those pairs in", _contact_sheet(bench, collection, disputed))


def copy_times(bench):
    """The searcher keeps recent vectors and answers, so no picture or id is asked for twice."""
    collection, samples = _both(bench), bench.samples("wang1k")
    kinds = cycle(kind for kind in KINDS for _ in range(2))
    small = [altered_file(next(kinds), Image.open(it.path), 1) for it in samples[::21]]
    paths = sorted((bench.data / "camera/images").iterdir())
    stored = [it.id for it in bench.stack.upload(collection, paths)]
    settle(bench.stack)
    upright = [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths]
    large = [jpeg(scaled(it, factor)) for it in upright for factor in (0.99, 0.98)]
    for title, field, queries in [
        ("a small copy of a stored photo", "image", small),
        ("a camera-sized copy of a stored photo", "image", large),
        ("a stored id", "like", [[it.id] for it in samples[10::21]]),
    ]:
        copy, plain = medians(
            batched(queries, 2, strict=True),
            lambda two, field=field: collection.search(**{field: two[0]}, copies=True),
            lambda two, field=field: collection.search(**{field: two[1]}),
        )
        report(title, f"{copy:.0f} ms against {plain:.0f} ms: {copy / plain:.1f}x")
    collection.delete(*stored)


def _contact_sheet(bench, collection, disputed):
    pairs = sorted({pair[1:] for pair in disputed})
    sheet = Image.new("RGB", (4 * 340, 164 * -(-len(pairs) // 4)), "white")
    for number, pair in enumerate(pairs):
        for side, image_id in enumerate(pair):
            picture = Image.open(io.BytesIO(collection.download(image_id, "thumbnail")))
            picture.thumbnail((160, 160))
            sheet.paste(picture, (number % 4 * 340 + side * 162, number // 4 * 164))
    sheet.save(path := bench.work / "disputed.png")
    return path
