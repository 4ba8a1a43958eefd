"""Fits the constants of lookalike/finding/relevance.py, on training data only, and prints them.

python -m tests.benchmarks.fit_relevance DATA CACHE
"""

import sys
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


def mean_f1(found, wanted):
    """Masks, (queries, pictures)."""
    return np.mean(2 * (found & wanted).sum(1) / np.maximum(found.sum(1) + wanted.sum(1), 1))


def training_part(folder, kept):
    labels = read_labels(folder)
    rows = [at for at, row in enumerate(labels) if row["split"] != "test"]
    return vectors_of(folder, SPEC.name, kept)[rows], [labels[at] for at in rows]


def logistic(features, wanted):
    fitted = LogisticRegression(C=1e4).fit(np.concatenate(features), np.concatenate(wanted))
    return fitted.coef_[0], fitted.intercept_[0]


def fit_words(sets, bearings, embed, chance):
    """Labels leave out much that a picture shows. So the slope is that of a logistic regression,
    and the cut is the one with the best mean F1."""
    tasks = []
    for vectors, labels in sets:
        words = sorted({tag for row in labels for tag in row["tags"]})
        texts = embed([word.replace("_", " ") for word in words])
        fits = (texts - bearings.mean_word) @ vectors.T / SPEC.words.spread
        excess = np.maximum(fits.max(axis=1, keepdims=True) - relevance.CLEAR_FIT, 0)
        wanted = np.array([[word in row["tags"] for row in labels] for word in words])
        tasks.append((fits - relevance.CUT_RISE * excess, wanted))
    slopes = []
    for fits, wanted in tasks:
        pairs = chance.choice(fits.size, 10 * PAIRS)
        slopes.append(logistic([fits.ravel()[pairs, None]], [wanted.ravel()[pairs]])[0][0])
    print(f"WORD_SLOPE = {np.mean(slopes):.2f}")
    for cut in np.arange(2, 3.3, 0.2):
        scores = [100 * mean_f1(fits >= cut, wanted) for fits, wanted in tasks]
        print(f"  WORD_CUT = {cut:.2f}: F1 {np.round(scores, 1)}, mean {np.mean(scores):.1f}")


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
    themes = np.array([Path(row["file"]).parent.name for row in corel[1]])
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
    fit_words(sets, bearings, embedder(kept), np.random.default_rng(0))
    fit_pictures(*sets, bearings, np.random.default_rng(0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
