"""Tagging through the service. The queries are in the collection, with no tags."""

from collections import defaultdict
from itertools import batched

import numpy as np

from lookalike.evaluation.annotation import image_scores, word_scores
from lookalike.schemas.images import ImageEdit
from tests.benchmarks.bench import report, settle

PETS = [
    "Bello",
    "Schnuffi",
    "Daisy",
    "Buddy",
    "Pepper",
    "Blacky",
    "Sunny",
    "Minka",
    "Rocky",
    "Coco",
]


def teach(bench, collection, tags_by_id, declared=()):
    """Make these the collection's only tags."""
    if old := [count.tag for count in collection.tags()]:
        collection.delete_tags(old)
    for batch in batched(tags_by_id.items(), 1_000):
        collection.edit_many([ImageEdit(id=it, add_tags=sorted(tags)) for it, tags in batch])
    if declared:
        bench.stack.client.wait(collection.declare_tags(declared))
    settle(bench.stack)


def answers(collection, queries, **annotate):
    found = (collection.search(like=[it.id], k=1, annotate=annotate) for it in queries)
    return [[(it.tag, it.confidence) for it in answer.annotations] for answer in found]


def top_five_f1(bench, collection, corel):
    words = (bench.data / "corel5k/words.txt").read_text().split()
    test = [sample for sample in corel if sample.is_test]
    held_out = {sample.id for sample in test}  # a file that is in both splits must not teach
    train = [sample for sample in corel if sample.tags and sample.id not in held_out]
    teach(bench, collection, {it.id: it.tags for it in train}, words)
    return word_scores(answers(collection, test, top=5), [it.tags for it in test], words).f1


def _defaults(collection, queries, truth):
    scores = image_scores(answers(collection, queries), truth)
    return f"micro F1 {100 * scores.f1:.1f}, calibration error {scores.calibration_error:.3f}"


def tagging(bench):
    _few_examples(bench)
    collection, corel = bench.collection("corel5k"), bench.samples("corel5k")
    _under_context(bench, collection, corel)
    report("Corel-5k per-word F1", f"{100 * top_five_f1(bench, collection, corel):.1f}")
    test = [sample for sample in corel if sample.is_test]
    truth, words = [it.tags for it in test], (bench.data / "corel5k/words.txt").read_text().split()
    report("the same at default settings", _defaults(collection, test, truth))
    # Corel's folders are its albums. A query by vector is in none, as in the published protocol.
    vectors = bench.vectors("corel5k")[[it.is_test for it in corel]].tolist()
    found = (collection.search(vector=it, k=1, annotate={"top": 5}).annotations for it in vectors)
    f1 = word_scores([[(it.tag, it.confidence) for it in each] for each in found], truth, words).f1
    report("Corel-5k per-word F1 without the folders", f"{100 * f1:.1f}")

    for name in ("wang1k", "kth_tips"):
        _coded_classes(bench, name)
    _first_example(bench)
    _meaningless_names(bench)


def _few_examples(bench):
    collection, coco = bench.collection("coco200"), bench.samples("coco200")
    words = (bench.data / "coco200/words.txt").read_text().splitlines()
    train, test = ([it for it in coco if it.is_test == side] for side in (False, True))
    for count in (0, 30, 100):
        teach(bench, collection, {it.id: it.tags for it in train[:count]}, words)
        figures = _defaults(collection, test, [it.tags for it in test])
        report(f"coco200, its words declared, {count} examples", figures)
    collection, wang = bench.collection("wang1k"), bench.samples("wang1k")
    teach(bench, collection, {}, sorted({tag for it in wang for tag in it.tags}))
    figures = _defaults(collection, wang[::2], [it.tags for it in wang[::2]])
    report("wang1k, its ten words declared, no example", figures)


def _first_example(bench):
    """One image of one class has the only tag: a pet's name that the calibrator has not seen."""
    collection, samples = bench.collection("wang1k"), bench.samples("wang1k")
    found, truth = [], []
    for example, name in zip(samples[7::100], PETS, strict=True):
        teach(bench, collection, {example.id: {name}})
        found += answers(collection, samples[::10])
        truth += [{name} if it.tags == example.tags else set() for it in samples[::10]]
    scores = image_scores(found, truth)
    figures = f"precision {100 * scores.precision:.0f}, recall {100 * scores.recall:.0f}"
    report("wang1k, one example under a pet's name", figures)


def _meaningless_names(bench):
    collection, samples = bench.collection("flickr500"), bench.samples("flickr500")
    teach(bench, collection, {}, [*PETS, "Onkel Fritz", "later", "PX-104", "2017", "qwrt"])
    noise = sum(map(len, answers(collection, samples)))
    report("flickr500, 15 meaningless names and no example", f"{noise} suggestions")
    teach(bench, collection, {})


def _under_context(bench, collection, corel):
    """450 keyworded images, alone and with tags on all images that say nothing of their content."""
    test = [sample for sample in corel if sample.is_test]
    some = {it.id: it.tags for it in [sample for sample in corel if not sample.is_test][::10]}
    for title, context_of in (
        ("no other tags", lambda _: set()),
        ("`archive` on all", lambda _: {"archive"}),
        ("an album's number on each", lambda it: {it.path.parent.name}),
    ):
        teach(bench, collection, {it.id: context_of(it) | some.get(it.id, set()) for it in corel})
        found = [
            [pair for pair in answer if pair[0] not in context_of(it) and not pair[0].isdecimal()]
            for it, answer in zip(test, answers(collection, test), strict=True)
        ]
        f1 = image_scores(found, [it.tags for it in test]).f1
        report(f"micro F1 from 450, with {title}", f"{100 * f1:.1f}")


def _coded_classes(bench, name):
    chance, members = np.random.default_rng(1), defaultdict(list)
    for sample in bench.samples(name):
        members[sample.tags].append(sample)
    taught, queries, truth = {}, [], []
    for samples in members.values():
        code = {"".join(chance.choice(list("bcdfghjkqvwxz"), 5))}
        shuffled = [samples[at] for at in chance.permutation(len(samples))]
        taught |= {sample.id: code for sample in shuffled[:5]}
        queries += shuffled[5:]
        truth += [code] * len(shuffled[5:])
    collection = bench.collection(name)
    teach(bench, collection, taught)
    best = answers(collection, queries, top=1)
    right = np.mean([found[0][0] in code for found, code in zip(best, truth, strict=True)])
    figures = f"first tag right {100 * right:.1f}, {_defaults(collection, queries, truth)}"
    report(f"{name}, five examples a class under codes", figures)
