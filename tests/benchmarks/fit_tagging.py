"""Refit `lookalike/tagging/calibrator.npz` on training splits alone.

    python -m tests.benchmarks.fit_tagging DATA CACHE [--without SET]

It fits small networks to the clues that the queries of many imagined owners give. `--without`
changes no file: it prints figures on that set's test split, of a calibrator that never saw the set.
"""

import argparse
import csv
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from lookalike.evaluation.annotation import image_scores, word_scores
from lookalike.tagging import calibrator, learned
from lookalike.tagging.calibrator import WEIGHTS_FILE, tabulate
from lookalike.tagging.clues import clues_to
from lookalike.tagging.examples import Asked, ExamplesInMemory
from lookalike.tagging.names import Names, name_texts
from lookalike.tagging.neighbourhood import Neighbourhood
from lookalike.tagging.shortlist import Shortlist
from tests.benchmarks import tagging_owners as owners
from tests.benchmarks.tagging_data import embedder, read_labels, vectors_of
from tests.benchmarks.tagging_owners import Corpus

OWNERS = 7_000
NETWORKS = 3  # their mean predicts held-out owners better than any one of them
HIDDEN_UNITS = 64
FEW_EXAMPLES = {"coco200": (0, 30, 100), "corel5k": (100, 450)}
MODEL_LABELS = Path(__file__).with_name("model_labels.csv")


def read_corpus(folder, kept, labels, descriptor="semantic"):
    files = [row["file"] for row in labels]
    albums = np.array([Path(file).parent.name for file in files])
    vectors = vectors_of(folder, descriptor, kept, files)
    return Corpus(vectors, [row["tags"] for row in labels], albums if len({*albums}) > 1 else None)


def training_split(folder):
    rows = read_labels(folder)
    tested = {row["file"] for row in rows if row["split"] == "test"}
    return [row for row in rows if row["tags"] and row["file"] not in tested]


def model_labelled(name):
    """Complete labels for some of a set's pictures. Corel's own stop at five words an image."""
    with MODEL_LABELS.open(newline="", encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["set"] == name]
    return [row | {"tags": row["tags"].split(";")} for row in rows]


def kinds_of_owner(data, kept):
    """(the set that it draws on, its share, a function from a random generator to an owner)."""
    embed, folder = embedder(kept), data / "corel5k"
    labels = training_split(folder)
    corel = replace(read_corpus(folder, kept, labels), is_complete=False)
    classic = replace(read_corpus(folder, kept, labels[::3], "classic"), is_complete=False)
    classes, albums = owners.classes_of(corel), corel.by_album()
    complete = read_corpus(folder, kept, model_labelled("corel5k"))
    flickr = read_corpus(data / "flickr500", kept, model_labelled("flickr500"))
    coco = read_corpus(data / "coco200", kept, training_split(data / "coco200"))

    def filer(rng):
        return owners.with_strangers(rng, owners.filer(rng, classes, embed), classes)

    def album_keeper(rng):
        owner = owners.owner_of(rng, albums.of_some_albums(rng, 1, 20), embed)
        return owners.with_strangers(rng, owner, albums)

    return [
        ("corel5k", 0.13, lambda rng: owners.keyworder(rng, corel, embed)),
        ("corel5k", 0.03, lambda rng: owners.owner_of(rng, corel, embed, lambda _, held, __: held)),
        ("corel5k", 0.04, lambda rng: owners.keyworder(rng, classic, None)),
        ("corel5k", 0.18, lambda rng: owners.keyworder(rng, complete, embed)),
        ("corel5k", 0.09, lambda rng: owners.beginner(rng, corel, embed)),
        ("corel5k", 0.12, filer),
        ("corel5k", 0.04, lambda rng: owners.misnamer(rng, classes, embed)),
        ("corel5k", 0.05, album_keeper),
        ("flickr500", 0.1, lambda rng: owners.keyworder(rng, flickr, embed)),
        ("coco200", 0.17, lambda rng: owners.keyworder(rng, coco, embed)),
        ("drawn", 0.05, owners.sorter),
    ]


def observe(kinds, count=OWNERS):
    """-> the clues' names, clues (n, c), whether each tag was right (n,), and its kind of owner."""
    seen, right, sources = [], [], []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        kind = rng.choice(len(kinds), p=[share for _, share, _ in kinds])
        owner = kinds[kind][2](rng)
        shortlist = Shortlist(Neighbourhood(owner.asked, owner.examples), owner.names)
        if shortlist.tags:
            clues = clues_to(shortlist)
            seen.append((list(clues), tabulate(clues, list(clues))[shortlist.weighed]))
            tags = np.array(shortlist.tags)[shortlist.columns]
            hits = np.array([np.isin(*pair) for pair in zip(tags, owner.truth, strict=True)])
            right.append(hits[shortlist.weighed])
            sources.append(np.full(len(right[-1]), kind))
    order = max((names for names, _ in seen), key=len)  # those of names come last, or not at all
    clues = [np.pad(table, ((0, 0), (0, len(order) - len(names)))) for names, table in seen]
    return order, *map(np.concatenate, (clues, right, sources))


def fit(clues, right, networks=NETWORKS):
    """One wide network, whose logit is the mean of several narrow ones'."""
    lowest, highest = np.quantile(clues[::5], [0.0005, 0.9995], axis=0).astype(np.float32)
    centre, spread = clues[::5].mean(axis=0), clues[::5].std(axis=0)
    standard = (clues.clip(lowest, highest) - centre) / spread

    # Most tags are plainly wrong, so after a first pass few of those are kept, at more weight.
    scout = MLPClassifier((16,), batch_size=1024, learning_rate_init=0.01, random_state=0)
    scout.partial_fit(standard, right, classes=[False, True])
    chance = np.where(right, 1, np.clip(scout.predict_proba(standard)[:, 1] * 8, 0.05, 1))
    kept = np.random.default_rng(0).random(len(right)) < chance
    sample = standard[kept], right[kept], (1 / chance[kept]).astype(np.float32)

    fitted = []
    for seed in range(networks):
        network = MLPClassifier(
            (HIDDEN_UNITS,), alpha=0.1, batch_size=1024, random_state=seed, warm_start=True
        )
        for rate, passes in ((0.005, 14), (0.0005, 4)):
            network.set_params(learning_rate_init=rate, max_iter=passes).fit(*sample)
        fitted.append([*network.coefs_, *network.intercepts_])
    hidden, output, hidden_bias, output_bias = zip(*fitted, strict=True)
    return {
        "lowest": lowest,
        "highest": highest,
        "hidden": np.hstack(hidden) / spread[:, None],
        "hidden_bias": np.hstack(hidden_bias) - centre / spread @ np.hstack(hidden),
        "output": np.vstack(output)[:, 0] / networks,
        "output_bias": np.mean(output_bias),
    }


def report_unseen(folder, kept):
    train, test = (
        training_split(folder),
        [it for it in read_labels(folder) if it["split"] == "test"],
    )
    corpus, truth = read_corpus(folder, kept, test + train), [row["tags"] for row in test]
    words, model = (folder / "words.txt").read_text().splitlines(), owners.MODEL
    names = Names({word: name_texts(word) for word in words}, embedder(kept), model.words)
    for count in FEW_EXAMPLES[folder.name]:
        # Corel's list is in the order of its albums, so its examples are spread over it.
        stride = len(train) // count if folder.name == "corel5k" else 1
        chosen = set(range(len(test), len(corpus.tags), stride)[:count])
        taught = [tags if row in chosen else [] for row, tags in enumerate(corpus.tags)]
        examples = ExamplesInMemory(
            corpus.vectors, taught, None, words, usual_distance=model.usual_distance
        )
        asked = [*map(Asked, corpus.vectors[: len(test)])]
        annotate = partial(learned.annotate, asked, examples, names.against(examples.background))
        scores, per_word = (
            image_scores(annotate(), truth),
            word_scores(annotate(top=5), truth, words),
        )
        print(
            f"{count} examples: per-image F1 {100 * scores.f1:.1f}, calibration error "
            f"{scores.calibration_error:.3f}, per-word F1 {100 * per_word.f1:.1f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--without", choices=sorted(FEW_EXAMPLES))
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the number of passes is set on purpose
    kinds = kinds_of_owner(options.data, options.cache)
    order, clues, right, sources = observe(kinds)
    used = np.array([name != options.without for name, _, _ in kinds])[sources]
    weights = fit(clues[used], right[used])
    if options.without:
        with patch.object(calibrator, "fitted", lambda: calibrator.Calibrator(order, **weights)):
            report_unseen(options.data / options.without, options.cache)
    else:
        np.savez(WEIGHTS_FILE, clues=order, **weights)


if __name__ == "__main__":
    main()
