"""A collection by page, by tag and by cluster."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np
from pyroaring import BitMap

from lookalike.arrays import Rows
from lookalike.finding.bearings import SUBJECTS
from lookalike.library.presenting import present
from lookalike.mirror.catalog import HELD, Catalog, union
from lookalike.mirror.collection import Mirror
from lookalike.mirror.space import Space
from lookalike.schemas.collections import Cluster, ClusterPage, Clusters
from lookalike.schemas.images import Browse, Images
from lookalike.storage.vectors import Vectors
from lookalike.turns import give_way

_SAMPLE = 128  # members that stand for a cluster, so that its cost does not grow with its size
_TYPICAL = 4
_TELLING = 3
_NAMING = 16  # members whose vectors name a cluster
_LEAST_FIT = 1.5  # in spreads; a cluster of mixed subjects fits nothing
_NEARLY = 0.85


def images(mirror: Mirror, asked: Browse) -> Images:
    members = None
    if asked.cluster is not None:
        spec = mirror.descriptors.choose(mirror.collection, asked.descriptor)
        labels = mirror.space(spec, current=True).index.clusters
        members = BitMap(np.flatnonzero(labels == asked.cluster).tolist())
    catalog = mirror.catalog
    rows = catalog.browsable if members is None else catalog.ready & members
    if asked.tag:
        rows = rows & catalog.with_tag(asked.tag)
    if asked.untagged:
        rows = rows - catalog.tagged
    newest_first = range(len(rows) - 1, -1, -1)[asked.window]
    records = mirror.collection.records(rows[place] for place in newest_first)
    return Images(images=[present(record) for record in records.values()], total=len(rows))


def clusters(mirror: Mirror, asked: ClusterPage) -> Clusters:
    spec = mirror.descriptors.choose(mirror.collection, asked.descriptor)
    name_of = _namer(mirror)
    space = mirror.space(spec, current=True)
    rows = np.flatnonzero(space.index.clusters >= 0)
    labels = space.index.clusters[rows]
    sizes = np.bincount(labels)
    members = np.split(rows[np.argsort(labels, kind="stable")], np.cumsum(sizes)[:-1])
    largest_first = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    shares: dict[str, float] = {}
    described = []
    for label in largest_first[asked.window].tolist():
        give_way()
        sample = members[label][:: math.ceil(sizes[label] / _SAMPLE)]
        typical = mirror.collection.records(_typical(space, label, sample))
        described.append(
            Cluster(
                id=label,
                size=sizes[label],
                name=name_of(sample),
                typical=[present(record) for record in typical.values()],
                tags=[mirror.spelling(key) for key in _telling(mirror.catalog, sample, shares)],
            )
        )
    return Clusters(
        version=space.version, descriptor=spec.name, total=len(largest_first), clusters=described
    )


def _images_with(catalog: Catalog, key: str) -> int:
    return union(catalog.postings(key, *HELD)).intersection_cardinality(catalog.browsable)


def _typical(space: Space, label: int, sample: Rows) -> list[int]:
    assert space.index.centroids is not None
    distances = np.linalg.norm(space.index.vectors(sample) - space.index.centroids[label], axis=1)
    return list(sample[np.argsort(distances, kind="stable")[:_TYPICAL]].tolist())


def _namer(mirror: Mirror) -> Callable[[Rows], str | None]:
    """Names images by the common subject that fits them best, and one that fits nearly as well."""
    spec = next((it for it in mirror.descriptors.of(mirror.collection) if it.words), None)
    if not (spec and spec.words):
        return lambda sample: None
    subjects = mirror.descriptors.bearings(spec).subjects / spec.words.spread
    vectors = Vectors(mirror.collection, spec)

    def name_of(sample: Rows) -> str | None:
        _, members = vectors.present(sample[:: math.ceil(len(sample) / _NAMING)])
        fits = subjects @ members.sum(axis=0, dtype=np.float32) / max(len(members), 1)
        least = max(_NEARLY * fits.max(), _LEAST_FIT)
        return ", ".join(SUBJECTS[at] for at in np.argsort(-fits)[:2] if fits[at] >= least) or None

    return name_of


def _telling(catalog: Catalog, sample: Rows, shares: dict[str, float]) -> list[str]:
    """Tags that are common here and rarer elsewhere: the largest terms of the KL divergence."""
    tagged = [keys for row in sample.tolist() if (keys := catalog.keys_of(row, *HELD))]
    worth = {}
    for key, count in Counter(key for keys in tagged for key in keys).items():
        if key not in shares:
            shares[key] = _images_with(catalog, key) / len(catalog.tagged)
        share = count / len(tagged)
        if share >= 0.15 and share > shares[key]:
            worth[key] = share * math.log(share / shares[key])
    return sorted(worth, key=lambda key: (-worth[key], key))[:_TELLING]
