"""Relevance on data that it was not fitted on, filters at a million images, and batches."""

import itertools
from contextlib import suppress
from functools import partial

import numpy as np

from lookalike.errors import NotFound
from lookalike.finding.bearings import blank_pictures
from lookalike.schemas.images import ManifestEntry
from tests.benchmarks.bench import medians, report, searcher_of, settle
from tests.benchmarks.filling import (
    fill,
    made_up_record,
    real_vectors,
    synthetic_collection,
    synthetic_id,
)
from tests.benchmarks.fit_relevance import mean_f1
from tests.benchmarks.relevance_data import ABSENT, gibberish
from tests.benchmarks.scale import await_indexes
from tests.benchmarks.synthetic import synthetic_vectors
from tests.support.pictures import encoded
from tests.support.stack import Stack

BLANKS = 12


def _holding(stack, name, vectors, record_of):
    with suppress(NotFound):
        stack.client.collection(name).drop()
    collection = stack.client.create_collection(name, ["semantic"])
    fill(stack.store.collections.get(name), [{"semantic": vectors}], record_of)
    return collection


def _untagged(bench, name, keep=lambda sample: True, title=lambda place: None):
    """The data set's vectors under names that say nothing. Gives the samples by id, too."""
    samples = bench.samples(name)
    places = [at for at, sample in enumerate(samples) if keep(sample)]
    collection = _holding(
        bench.stack,
        f"untagged-{name}",
        bench.vectors(name)[places],
        lambda row: made_up_record(row, f"{row}.jpg", caption=title(places[row - 1])),
    )
    return collection, {synthetic_id(row): samples[at] for row, at in enumerate(places, 1)}


def _compare_cuts(title, collection, samples, asked):
    """`asked` are pairs of a query and the tag that it is after."""
    relevances, wanted, kept = [], [], []
    for query, tag in asked:
        search = partial(collection.search, k=1_000, annotate=False, **query)
        found = {it.id: it.relevance for it in search().results}
        passing = {it.id for it in search(min_relevance=0.5).results}
        others = [it for it in samples if it not in query.get("like", ())]
        relevances.append([found.get(it, 0) for it in others])
        kept.append([it in passing for it in others])
        wanted.append([tag in samples[it].tags for it in others])
    relevances, wanted, kept = map(np.array, (relevances, wanted, kept))
    best, cut = max((mean_f1(relevances >= it, wanted), it) for it in np.arange(0.02, 1, 0.02))
    figures = f"{100 * mean_f1(kept, wanted):.1f}; with hindsight {100 * best:.1f}, at {cut:.2f}"
    report(f"{title}: F1 at 0.5", figures)
    bands = np.digitize(relevances, [0.1, 0.3, 0.5, 0.7, 0.9])
    shares = (f"{100 * wanted[bands == band].mean():.0f}%" for band in np.unique(bands))
    report("  labelled so, by relevance (cut at .1 .3 .5 .7 .9)", " ".join(shares))


def relevance(bench):
    for name, keep in (("wang1k", lambda _: True), ("coco200", lambda it: it.is_test)):
        collection, samples = _untagged(bench, name, keep)
        if name == "wang1k":
            queries = [({"like": [it]}, min(samples[it].tags)) for it in list(samples)[::25]]
            _compare_cuts("wang1k, pictures", collection, samples, queries)
        pictures = [encoded(it) for it in blank_pictures(BLANKS, seed=1)]
        manifest = [ManifestEntry(name=f"x{at}.jpg") for at in range(BLANKS)]
        blanks = {it.id for it in bench.stack.upload(collection, pictures, manifest)}
        words = sorted({tag for sample in samples.values() for tag in sample.tags})
        _compare_cuts(f"{name}, words", collection, samples, [({"text": it}, it) for it in words])
        with_blank = 0
        for kind, texts in (("absent", ABSENT), ("gibberish", gibberish(40, 1)), ("", words)):
            found = [collection.search(text=it, k=200, annotate=False).results for it in texts]
            with_blank += sum(any(it.id in blanks for it in results[:10]) for results in found)
            counts = [sum(it.relevance >= 0.5 for it in results) for results in found]
            if kind:
                report(
                    f"{name}, {kind}: matches", f"median {np.median(counts):g}, most {max(counts)}"
                )
        report(f"{name}: queries with a blank picture in the first ten", with_blank)

    # In the second round, each picture has the first words of another's caption as its own.
    captions = [sample.caption.split() for sample in bench.samples("flickr500")]
    misleading = {
        "": lambda at: None,
        ", misleading captions": lambda at: " ".join(captions[at - 1][:4]),
    }
    for remark, title in misleading.items():
        collection, samples = _untagged(bench, "flickr500", title=title)
        firsts = {it: collection.search(text=samples[it].caption, k=1).results[0] for it in samples}
        recall = np.mean([first.id == it for it, first in firsts.items()])
        shown = np.mean([first.relevance >= 0.5 for first in firsts.values()])
        report(f"flickr500 text recall@1{remark}", f"{100 * recall:.1f}; {shown:.0%} with a match")


def batches(bench):
    """100 queries by vector. Both sides keep their connection open, and parse no answer."""
    real = bench.vectors("wang1k")
    for count in (1_000, 10_000):
        vectors = np.concatenate(list(synthetic_vectors(real, count)))
        collection = _holding(
            bench.stack, "batches", vectors, lambda row: made_up_record(row, f"{row}.jpg")
        )
        bench.stack.client.wait(collection.recluster())
        settle(bench.stack)
        post = partial(_post, bench.stack, collection)
        for k in (10, 20):
            hundreds = (  # neither side repeats the other's queries
                [{"vector": vector, "k": k} for vector in real[start::10].tolist()]
                for start in range(10)
            )
            singly, together = medians(
                list(itertools.batched(hundreds, 2)),
                lambda both, post=post: [post("search", query) for query in both[0]],
                lambda both, post=post: post("search/batch", {"queries": both[1]}),
            )
            figures = f"{together:.0f} ms against {singly:.0f} ms: {singly / together:.1f}x"
            report(f"a batch of 100 among {count:,}, k = {k}", figures)


def _post(stack, collection, path, body):
    return stack.http.post(
        f"/api/v1/collections/{collection.name}/{path}", json=body
    ).raise_for_status()


def filters(bench):
    """On the collections of `scale`, which are made if they are not there."""
    real, sizes = real_vectors(bench), (10_000, bench.million)
    with Stack(bench.work / "large", refit_seconds=86_400) as stack:
        small, large = (synthetic_collection(bench, stack, real, it) for it in sizes)
        for collection in (small, large):
            if not collection.info().last_refit:
                stack.client.wait(collection.recluster())
            await_indexes(stack, collection)
        settle(stack)
        _time_filters(stack, small, large)


def _time_filters(stack, small, large):
    def narrow(turn):
        year = 1996 + turn % 20
        dates = {"gte": year, "lte": year + 4}
        return {"facts": {"taken": dates, "country": "Denmark"}, "folder": "Scans"}

    def never_again(turn):
        """The searcher keeps the files that passed a filter, and tells filters by their text."""
        return narrow(turn) | {"folder": "Scans" + "/" * turn}

    # The searcher keeps its latest answers, so no question below is asked twice.
    search, turns, offsets = searcher_of(stack, large), range(1, 101), itertools.count()
    for words in ABSENT:  # or the first to ask would pay for the model
        search(text=words, k=1)
    total = large.search(**narrow(0), k=1).total
    for kind, query in {
        "id": lambda turn: {"like": [synthetic_id(turn)]},
        "words": lambda turn: {"text": ABSENT[turn % len(ABSENT)], "k": 20 + turn // len(ABSENT)},
    }.items():
        whole, part, first = medians(
            turns,
            lambda turn, query=query: search(**query(turn)),
            lambda turn, query=query: search(**query(turn), **narrow(turn)),
            lambda turn, query=query: search(**query(turn), **never_again(turn)),
        )
        figures = f"{part:.1f} ms against {whole:.1f} ms: {part / whole:.2f}x"
        report(f"by {kind}, with dates, place and folder ({total:,} pass)", figures)
        report("  the first time in that folder", f"{first:.1f} ms: {first / whole:.2f}x")

    def timeline(collection, by, wanted, turn):
        page = {"sort": "-taken", "k": 100, "offset": next(offsets)}
        _post(stack, collection, "search", page | wanted(turn))
        _post(stack, collection, "facets", {"by": by, **wanted(turn)})

    every_chip = ["month", "country", "city", "camera", "rating", "tags", "folder", "attributes"]
    for title, by, wanted in (
        ("a timeline page with its months", "month", lambda turn: {}),
        ("the same, filtered", "month", narrow),
        ("a timeline page with every kind of count", every_chip, lambda turn: {}),
        ("the same, filtered", every_chip, narrow),
    ):
        few, many = medians(turns, *(partial(timeline, it, by, wanted) for it in (small, large)))
        report(title, f"{many:.1f} ms against {few:.1f} ms: {many / few:.2f}x")
