"""Every protocol that a data set allows, for every descriptor."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import threadpool_limits

from lookalike.descriptors import Spec
from lookalike.errors import BadInput
from lookalike.evaluation import annotation, retrieval
from lookalike.evaluation.annotation import AnnotationReport, Labelled
from lookalike.evaluation.cache import VectorFile
from lookalike.evaluation.dataset import Dataset, Item
from lookalike.evaluation.describing import Progress, Variant, cached_texts
from lookalike.evaluation.retrieval import Protocol, Ranking, Search, TextRanking
from lookalike.evaluation.sweeps import Sweep, classes_of, run_sweeps
from lookalike.retrieval.distances import Halves, widen
from lookalike.tagging.names import Embed

MAX_TEACHERS = 20_000
HELD_OUT_EVERY = 5


@dataclass
class Result:
    descriptor: str
    printed: bool
    identity: str
    width: int
    ranking: list[Ranking] = field(default_factory=list)
    searches: list[Search] = field(default_factory=list)
    sweeps: list[Sweep] = field(default_factory=list)
    annotation: AnnotationReport | None = None
    text: TextRanking | None = None

    @property
    def name(self) -> str:
        return f"{self.descriptor} as printed" if self.printed else self.descriptor


@dataclass(frozen=True)
class Study:
    dataset: str
    images: int
    unlabelled: int
    tags: int
    is_split: bool
    queries: int
    searched: int
    results: list[Result]
    problems: list[str]


def usable_descriptors(dataset: Dataset, reads_text: dict[str, bool]) -> list[str]:
    """Those that the data set can score, known before any time is spent on its images."""
    if Protocol(dataset.items).queries:
        return list(reads_text)
    if not any(item.captions for item in dataset.items):
        raise BadInput("Nothing can be scored: no query shares a tag with an image to search.")
    if not any(reads_text.values()):
        raise BadInput("Captions can only be scored by a descriptor that reads text.")
    return [name for name, reads in reads_text.items() if reads]


def run_study(
    dataset: Dataset,
    variants: Sequence[Variant],
    arrays: Sequence[Halves],
    stored: VectorFile,
    progress: Progress,
) -> Study:
    """`dataset` and `arrays` are what `describe_images` gave for these variants."""
    items = dataset.items
    usable_descriptors(dataset, {it.descriptor: bool(it.describe_texts) for it in variants})
    protocol, classes = Protocol(items), classes_of([item.tags for item in items])
    results: list[Result] = []
    for variant, vectors in zip(variants, arrays, strict=True):
        progress(len(results), len(variants))
        result = Result(variant.descriptor, variant.printed, variant.identity, vectors.shape[1])
        embed = cached_texts(variant, stored)
        with threadpool_limits(1):  # idle threads would count as CPU time
            if protocol.queries:
                for metric in retrieval.METRICS:
                    result.ranking.append(retrieval.score_ranking(vectors, protocol, metric))
                result.searches = retrieval.compare_strategies(vectors, protocol)
                result.sweeps = run_sweeps(vectors, classes)
                result.annotation = _annotate(vectors, items, protocol, embed, variant.spec)
            if embed:
                result.text = _search_captions(vectors, items, embed)
        results.append(result)
    return Study(
        dataset.name,
        len(items),
        dataset.unlabelled,
        len({tag for item in items for tag in item.tags}),
        protocol.is_split,
        len(protocol.queries),
        len(protocol.searched),
        results,
        dataset.problems,
    )


def _annotate(
    vectors: Halves,
    items: Sequence[Item],
    protocol: Protocol,
    embed: Embed | None,
    spec: Spec | None,
) -> AnnotationReport | None:
    train = np.random.default_rng(0).permutation(protocol.searched).tolist()
    if protocol.is_split:
        test = [row for row, item in enumerate(items) if item.tags and item.is_test]
    else:
        held_out = len(train) // HELD_OUT_EVERY
        train, test = train[held_out:], train[:held_out]
    test = np.random.default_rng(0).permutation(test)[: annotation.MAX_QUERIES].tolist()

    def part(rows: list[int]) -> Labelled:
        return Labelled(widen(vectors[rows]), [items[row].tags for row in rows])

    teachers, pupils = part(sorted(train[:MAX_TEACHERS])), part(sorted(test))
    if set().union(*teachers.tags).isdisjoint(set().union(*pupils.tags)):
        return None
    return annotation.evaluate(teachers, pupils, embed, spec)


def _search_captions(vectors: Halves, items: Sequence[Item], embed: Embed) -> TextRanking | None:
    captions = [(row, text) for row, item in enumerate(items) for text in item.captions]
    if not captions:
        return None
    chosen = [captions[at] for at in retrieval.sample_queries(range(len(captions)), len(items))]
    owners, texts = zip(*chosen, strict=True)
    return retrieval.score_texts(vectors, embed(texts), owners)
