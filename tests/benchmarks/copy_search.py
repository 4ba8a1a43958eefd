"""Copies and duplicates through the service, with wang1k and corel5k in one collection."""

import io

import numpy as np
from PIL import Image

from tests.benchmarks.alterations import KINDS, altered_file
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
    chance, called, disputed, timed = np.random.default_rng(11), 0, set(), []
    for kind in KINDS:
        found = 0
        for at in chance.permutation(len(unseen))[:QUERIES].tolist():
            sample = unseen[at]
            file = altered_file(kind, Image.open(sample.path), at)
            results = collection.search(file, copies=True, annotate=False).results
            found += any(result.id == sample.id for result in results)
            called += len(results)
            disputed |= {(kind, sample.id, it.id) for it in results if it.id != sample.id}
        timed += [altered_file(kind, Image.open(unseen[at].path), 0) for at in range(0, 1_400, 200)]
        report(f"the original comes back: {kind}", f"{100 * found / QUERIES:.0f}%")
    report("called copies, and of these not the query's source", f"{called}, {len(disputed)}")
    if disputed:
        report("look at those pairs in", _contact_sheet(bench, collection, disputed))
    copy, plain = medians(timed, lambda it: collection.search(it, copies=True), collection.search)
    report("a copy query", f"{copy:.0f} ms against {plain:.0f} ms: {copy / plain:.1f}x")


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
