"""Annotation learned from the nearest tagged images and the tags' names, with no training step."""

from collections.abc import Mapping, Sequence
from itertools import batched, islice

from lookalike.tagging import Suggestion, calibrator
from lookalike.tagging.clues import clues_to
from lookalike.tagging.examples import Asked, Examples
from lookalike.tagging.hierarchy import as_far_as_sure, implied, lineage, raise_ancestors
from lookalike.tagging.names import Names
from lookalike.tagging.neighbourhood import Neighbourhood
from lookalike.tagging.shortlist import Shortlist

LIKELY = 0.4  # F1 is highest with a threshold of about half that F1
BATCH = 32  # pictures weighed together; more would fall out of the processor's cache

_RARITY = 0.4

Confidences = dict[str, float]


def annotate(
    asked: Sequence[Asked], examples: Examples, names: Names | None, *, top: int | None = None
) -> list[list[Suggestion]]:
    """For each picture the tags likely to be right, or exactly `top` tags; best first."""
    weighed = weigh(asked, examples, names, top or 0)
    return [choose(*pair, examples.counts, top) for pair in zip(asked, weighed, strict=True)]


def weigh(
    asked: Sequence[Asked], examples: Examples, names: Names | None, wanted: int = 0
) -> list[Confidences]:
    """For each picture, the chance of each tag that is worth weighing, its own tags included.

    A tag that is left out has next to no chance.
    """
    weighed: list[Confidences] = []
    context, with_ancestors = examples.context, implied(examples.context)
    for batch in batched(asked, BATCH):
        size = wanted and wanted + max(len(it.held) + len(it.rejected) for it in batch)
        # An image with only context tags is as unknown as an untagged one.
        found = _weigh(batch, examples.without_context(), names, size)
        if context:
            for plain, whole in zip(found, _weigh(batch, examples, names, size), strict=True):
                for tag in context.intersection(plain):
                    del plain[tag]
                for tag in with_ancestors.keys() & whole.keys():
                    plain[tag] = max(plain.get(tag, 0.0), whole[tag])
        weighed += found
    for confidences in weighed:
        raise_ancestors(confidences)
    return weighed


def choose(
    asked: Asked, confidences: Confidences, counts: Mapping[str, int], top: int | None = None
) -> list[Suggestion]:
    """With `top`, fewer tags come only if the vocabulary runs out."""
    held, rejected = implied(asked.held), set(asked.rejected)

    def is_open(tag: str) -> bool:
        return tag not in held and rejected.isdisjoint(lineage(tag))

    def best_first(tag: str) -> tuple[float, str]:
        return -confidences.get(tag, 0.0), tag

    least = LIKELY if top is None else 0
    offered = [tag for tag, it in confidences.items() if it >= least and is_open(tag)]
    likely = [tag for tag in offered if confidences[tag] >= LIKELY]
    chosen = sorted(as_far_as_sure(likely, confidences), key=best_first)
    if top is not None:
        chosen = chosen or sorted(offered, key=best_first)[:1]
        said = implied(chosen)

        # Among long shots, a rare tag says more about a picture than one that half the others bear.
        def worth(tag: str) -> tuple[bool, float, str]:
            return tag in said, -confidences[tag] / (counts.get(tag, 0) + 2) ** _RARITY, tag

        spare = sorted(set(offered).difference(chosen), key=worth)
        chosen = sorted((chosen + spare)[:top], key=best_first)
        rest = (tag for tag in counts if tag not in confidences and is_open(tag))
        chosen += islice(rest, top - len(chosen))
    return [(tag, confidences.get(tag, 0.0)) for tag in chosen]


def _weigh(
    asked: Sequence[Asked], examples: Examples, names: Names | None, wanted: int
) -> list[Confidences]:
    shortlist = Shortlist(Neighbourhood(asked, examples), names, wanted)
    if not shortlist.tags:
        return [{} for _ in asked]
    confidences = calibrator.fitted()(clues_to(shortlist)) * shortlist.unopposed()
    rows = (it.tolist() for it in (shortlist.columns, confidences, shortlist.weighed))
    return [
        {shortlist.tags[at]: it for at, it, is_weighed in zip(*row, strict=True) if is_weighed}
        for row in zip(*rows, strict=True)
    ]
