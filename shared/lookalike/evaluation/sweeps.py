"""Malge and Pasnur's four experiments: retrieve the whole nearest cluster, and score it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from lookalike.arrays import Rows
from lookalike.retrieval.distances import Halves
from lookalike.retrieval.kmeans import assign, fit_centroids

DRAWS = 5  # random collections for each point; figures are their mean
PLANS = {  # (images, clusters), as in the paper's tables 3 to 6
    "50 images, 2 to 12 clusters": [(50, k) for k in range(2, 13)],
    "50 to 100 images, 7 clusters": [(n, 7) for n in range(50, 101, 10)],
    "50 to 400 images, 5 clusters": [(n, 5) for n in (*range(50, 101, 10), 200, 250, 300, 400)],
    "400 images, 4 to 6 clusters": [(400, k) for k in (4, 5, 6)],
}


@dataclass(frozen=True)
class Point:
    images: int
    clusters: int
    classes: float  # in a collection, on average
    precision: float
    recall: float


@dataclass(frozen=True)
class Sweep:
    title: str
    varies: str  # "images" or "clusters"
    points: list[Point]


def classes_of(tags: Sequence[Collection[str]]) -> list[Rows]:
    """The rows of each class of two or more. An image with several tags goes by its commonest."""
    counts = Counter(tag for each in tags for tag in each)
    members = defaultdict(list)
    for row, each in enumerate(tags):
        if each:
            members[max(sorted(each), key=counts.__getitem__)].append(row)
    return [np.array(rows) for _, rows in sorted(members.items()) if len(rows) > 1]


def run_sweeps(vectors: Halves, classes: Sequence[Rows]) -> list[Sweep]:
    """Points that need more images than there are, and sweeps with no point, are left out."""

    @cache
    def point(images: int, clusters: int) -> Point:
        scores = []
        for seed in range(DRAWS):
            rows, truth = draw(classes, images, clusters, seed)
            found = assign(vectors[rows], fit_centroids(vectors[rows], clusters))
            scores.append((len(np.unique(truth)), *cluster_scores(found, truth)))
        return Point(images, clusters, *np.mean(scores, axis=0).tolist())

    available = sum(map(len, classes))
    sweeps = []
    for title, plan in PLANS.items():
        if points := [point(images, k) for images, k in plan if images <= available]:
            sweeps.append(
                Sweep(title, "clusters" if plan[0][0] == plan[1][0] else "images", points)
            )
    return sweeps


def draw(classes: Sequence[Rows], images: int, clusters: int, seed: int) -> tuple[Rows, Rows]:
    """-> (rows, the class of each): evenly from as many classes as there are clusters.

    The paper's perfect score for two clusters is possible only with two classes. More classes
    are taken when those hold too few images.
    """
    chance = np.random.default_rng(seed)
    chosen: list[Rows] = []
    for number in chance.permutation(len(classes)):
        if len(chosen) >= clusters and sum(map(len, chosen)) >= images:
            break
        chosen.append(chance.permutation(classes[int(number)])[:images])
    truth = np.repeat(np.arange(len(chosen)), [len(rows) for rows in chosen])
    turns = np.concatenate([np.arange(len(rows)) for rows in chosen])
    taken = np.argsort(turns, kind="stable")[:images]
    return np.concatenate(chosen)[taken], truth[taken]


def cluster_scores(clusters: Rows, classes: Rows) -> tuple[float, float]:
    """Mean precision and recall when each image retrieves the other members of its cluster."""
    others = ~np.eye(len(clusters), dtype=np.bool_)
    retrieved = (clusters[:, None] == clusters) & others
    relevant = (classes[:, None] == classes) & others
    right = (retrieved & relevant).sum(axis=1)
    precision = right / np.maximum(retrieved.sum(axis=1), 1)
    recall = right / np.maximum(relevant.sum(axis=1), 1)
    return float(precision.mean()), float(recall.mean())
