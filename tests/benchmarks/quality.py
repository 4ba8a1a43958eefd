"""Retrieval quality through the service, and the fast model path against the fp32 model."""

from contextlib import suppress

import numpy as np

from lookalike.descriptors import SPECS
from lookalike.errors import NotFound
from tests.benchmarks.bench import report
from tests.benchmarks.filling import fill, made_up_record
from tests.benchmarks.tagging import top_five_f1


def _relevance(collection, classes, image_id, **query):
    """Whether each result has the query's class, and the results' ids."""
    query.setdefault("like", [image_id])
    ids = [it.id for it in collection.search(annotate=False, **query).results]
    return np.array([classes[it] == classes[image_id] for it in ids]), ids


def _text_recall(bench):
    collection, samples = bench.collection("flickr500"), bench.samples("flickr500")
    return np.mean(
        [collection.search(text=it.caption, k=1).results[0].id == it.id for it in samples]
    )


def retrieval(bench):
    collection = bench.collection("wang1k")
    classes = {sample.id: sample.tags for sample in bench.samples("wang1k")}
    bench.stack.client.wait(collection.recluster())
    for descriptor in SPECS:
        hits = [_relevance(collection, classes, it, descriptor=descriptor)[0] for it in classes]
        report(f"wang1k P@20, {descriptor}", f"{100 * np.mean(hits):.1f}")

    plain, refined = [], []
    for image_id in list(classes)[::2]:
        hits, ids = _relevance(collection, classes, image_id, descriptor="classic", k=40)
        seen = np.array(ids[:20])
        marks = {"like": [image_id, *seen[hits[:20]].tolist()], "unlike": seen[~hits[:20]].tolist()}
        plain.append(hits[20:])
        refined.append(_relevance(collection, classes, image_id, descriptor="classic", **marks)[0])
    before, after = 100 * np.mean(plain), 100 * np.mean(refined)
    report("wang1k, classic: the next 20, before and after feedback", f"{before:.1f}, {after:.1f}")
    report("flickr500 text recall@1", f"{100 * _text_recall(bench):.1f}")


def _mean_average_precision(vectors, samples):
    classes = np.array([min(sample.tags) for sample in samples])
    ranked = np.argsort(-vectors @ vectors.T, axis=1)[:, 1:]
    hits = classes[ranked] == classes[:, None]
    precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return np.mean((precisions * hits).sum(axis=1) / hits.sum(axis=1))


def against_fp32(bench):
    def fp32(name):
        paths = [sample.path for sample in bench.samples(name)]
        return bench.cached(f"fp32-{name}", lambda: bench.baseline.embed_files(paths))

    def compare(title, fast, exact):
        report(title, f"{100 * fast:.1f} against {100 * exact:.1f}: {100 * (fast - exact):+.1f}")

    wang = bench.samples("wang1k")
    both = (bench.vectors("wang1k"), fp32("wang1k"))
    compare("wang1k mAP", *(_mean_average_precision(vectors, wang) for vectors in both))

    captions = [sample.caption for sample in bench.samples("flickr500")]
    texts = bench.cached("fp32-captions", lambda: [*map(bench.baseline.embed_text, captions)])
    exact = np.mean((texts @ fp32("flickr500").T).argmax(axis=1) == np.arange(len(texts)))
    compare("flickr500 text recall@1", _text_recall(bench), exact)

    # The fp32 vectors go into a collection of their own, so that the same service tags from them.
    corel = bench.samples("corel5k")
    with suppress(NotFound):
        bench.stack.client.collection("fp32").drop()
    twin = bench.stack.client.create_collection("fp32", ["semantic"])
    places = list({sample.id: at for at, sample in enumerate(corel)}.values())
    fill(
        bench.stack.store.collections.get("fp32"),
        [{"semantic": fp32("corel5k")[places]}],
        lambda row: made_up_record(row, "-", corel[places[row - 1]].id),
    )
    scores = [top_five_f1(bench, it, corel) for it in (bench.collection("corel5k"), twin)]
    compare("Corel-5k F1", *scores)
    twin.drop()
