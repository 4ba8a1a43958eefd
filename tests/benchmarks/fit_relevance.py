"""Fits and checks the constants of lookalike/finding/relevance.py, on training data only.

python -m tests.benchmarks.fit_relevance DATA CACHE
"""

import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from lookalike.descriptors import SPECS
from lookalike.finding import relevance
from lookalike.finding.bearings import Bearings
from tests.benchmarks.tagging_data import descriptor, embedder, read_labels, vectors_of

SPEC = SPECS["semantic"]
THEMES_IN_A_COLLECTION = (5, 10, 10, 10, 10, 10, 10, 20, 50)
QUERIES = 100
PAIRS = 10_000  # of a query and a picture, from each task

# Corel's albums whose subjects do not overlap, so that their labels are complete. The names are
# model-labelled. Albums with the subject of one of wang1k's classes are left out.
THEMES = {
    **{"1000": "sunsets", "10000": "aircraft", "12000": "coral reefs", "21000": "racing cars"},
    **{"22000": "bridges", "33000": "ruins", "100000": "bears", "104000": "deer"},
    **{"108000": "tigers", "109000": "foxes", "119000": "streets", "130000": "safari"},
    **{"131000": "gardens", "143000": "canyons", "144000": "coast", "153000": "swimmers"},
    **{"163000": "birds", "171000": "frost", "182000": "trains"},
}


def mean_f1(found, wanted):
    """Masks, (queries, pictures)."""
    return np.mean(2 * (found & wanted).sum(1) / np.maximum(found.sum(1) + wanted.sum(1), 1))


def training_part(folder, kept):
    labels = [row for row in read_labels(folder) if row["split"] != "test"]
    return vectors_of(folder, SPEC.name, kept, [row["file"] for row in labels]), labels


def logistic(features, wanted):
    fitted = LogisticRegression(alpha=1e-4).fit(np.concatenate(features), np.concatenate(wanted))
    return fitted.coef_[0], fitted.intercept_[0]


def albums_of(labels):
    return np.array([Path(row["file"]).parent.name for row in labels])


def word_tasks(corel, coco, textures, chance):
    """By kind of collection: (vectors, words, which pictures each word is after)."""

    def labelled(vectors, labels):
        words = sorted({tag for row in labels for tag in row["tags"]})
        wanted = np.array([[word in row["tags"] for row in labels] for word in words])
        return vectors, [word.replace("_", " ") for word in words], wanted

    def themed(count):
        chosen = chance.choice(list(THEMES), count, replace=False)
        inside = np.isin(albums, chosen)
        return corel[0][inside], [THEMES[it] for it in chosen], albums[inside] == chosen[:, None]

    albums = albums_of(corel[1])
    return {
        "corel5k": [labelled(*corel)],
        "coco200": [labelled(*coco)],
        "kth_tips": [labelled(*textures)],
        **{f"{n} themes": [themed(n) for _ in range(160 // n)] for n in (4, 10, len(THEMES))},
    }


def fit_words(corel, coco, textures, bearings, embed, chance):
    """Labels leave out much that a picture shows. So the slope is that of a logistic regression,
    and the cuts are judged by their mean F1, on each kind of collection."""

    def measured(vectors, words, wanted):
        offsets = (embed(words) - bearings.mean_word) / SPEC.words.spread
        sample = chance.permutation(vectors)[: relevance.BACKGROUND_SIZE]
        return offsets @ vectors.T, offsets @ relevance.background_of(bearings, sample).T, wanted

    def margins(cuts, tasks):
        """For each task, how far each fit lies above its cut, and what is wanted."""
        for fits, background, wanted in tasks:
            at = [*map(cuts.at, fits.max(axis=1), background, strict=True)]
            yield fits - np.array(at)[:, None], wanted

    def f1(found, shift=0):
        return 100 * np.mean([mean_f1(margin >= shift, wanted) for margin, wanted in found])

    kinds = word_tasks(corel, coco, textures, chance)
    kinds = {kind: [measured(*task) for task in tasks] for kind, tasks in kinds.items()}
    cuts = relevance.WordCuts()
    for kind, tasks in kinds.items():
        found = list(margins(cuts, tasks))
        margin, wanted = (np.concatenate(it, axis=None) for it in zip(*found, strict=True))
        pairs = chance.choice(margin.size, 10 * PAIRS)
        slope = logistic([margin[pairs, None]], [wanted[pairs]])[0][0]
        best = max(f1(found, shift) for shift in np.arange(-2, 2, 0.1))
        print(f"{kind}: slope {slope:.2f}, F1 {f1(found):.1f}, with hindsight {best:.1f}")
    for name, value in asdict(cuts).items():
        for tried in (0.8 * value, value, 1.2 * value):
            other = replace(cuts, **{name: tried})
            scores = [f1(margins(other, tasks)) for tasks in kinds.values()]
            print(f"  {name} = {tried:.2f}: F1 {np.round(scores, 1)}, mean {np.mean(scores):.1f}")


def picture_task(bearings, chance, vectors, kinds, strangers=None):
    """Queries from the collection itself, or `strangers`, of whose kind it has none."""
    features, wanted = [], []
    sample = vectors[chance.choice(len(vectors), relevance.BACKGROUND_SIZE, replace=False)]
    background = relevance.background_of(bearings, sample)
    queries = vectors if strangers is None else strangers
    for at in chance.choice(len(queries), QUERIES, replace=False):
        others = np.arange(len(vectors)) != (at if strangers is None else 0)
        distances = np.linalg.norm(vectors[others] - queries[at], axis=1).clip(1e-3)
        to_background = np.linalg.norm(background - queries[at], axis=1)
        median, fixed = relevance.picture_features(to_background, np.sort(distances))
        named = {"distance": np.log(distances / median), **fixed}
        features.append(
            np.stack(np.broadcast_arrays(*map(named.get, relevance.PICTURE_WEIGHTS)), 1)
        )
        wanted.append(kinds[others] == (kinds[at] if strangers is None else None))
    return np.array(features), np.array(wanted)


def fit_pictures(corel, coco, textures, bearings, chance):
    """Pictures are of a kind if they share a Corel theme, or a material."""
    themes = albums_of(corel[1])
    materials = np.array([row["tags"][0] for row in textures[1]])
    present = [picture_task(bearings, chance, textures[0], materials) for _ in range(3)]
    absent = [picture_task(bearings, chance, textures[0], materials, corel[0])]
    for count in THEMES_IN_A_COLLECTION:
        chosen = np.isin(themes, chance.choice(np.unique(themes), count, replace=False))
        collection = corel[0][chosen], themes[chosen]
        present.append(picture_task(bearings, chance, *collection))
        if count == 10:
            strangers = np.vstack([corel[0][~chosen][::20], coco[0], textures[0][::4]])
            absent.append(picture_task(bearings, chance, *collection, strangers))
    drawn = [(*task, chance.choice(task[1].size, PAIRS)) for task in present + absent]
    weights, constant = logistic(
        [features.reshape(wanted.size, -1)[pairs, :-1] for features, wanted, pairs in drawn],
        [wanted.ravel()[pairs] for _, wanted, pairs in drawn],
    )
    print(dict(zip(relevance.PICTURE_WEIGHTS, weights.round(1).tolist(), strict=False)))
    for shift in np.arange(0, 2.1, 0.25):  # other themes also have beaches and tigers
        full = np.array([*weights, constant + shift])
        f1 = np.mean([mean_f1(features @ full >= 0, wanted) for features, wanted in present])
        strays = np.median([(features @ full >= 0).sum(axis=1) for features, _ in absent])
        print(f"  constant {full[-1]:.2f}: F1 {100 * f1:.1f}, {strays:.0f} found for a stranger")


def main(data, kept):
    sets = [training_part(data / name, kept) for name in ("corel5k", "coco200", "kth_tips")]
    bearings = Bearings.kept_in(kept, SPEC.identity, descriptor(SPEC.name))
    fit_words(*sets, bearings, embedder(kept), np.random.default_rng(0))
    fit_pictures(*sets, bearings, np.random.default_rng(0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
