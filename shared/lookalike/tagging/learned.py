"""Annotation learned from the nearest tagged images and the tags' names, with no training step."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lookalike.arrays import Floats
from lookalike.tagging import Suggestion, calibrator
from lookalike.tagging.examples import Examples
from lookalike.tagging.names import CLUES as NAME_CLUES
from lookalike.tagging.names import Names
from lookalike.tagging.neighbourhood import Neighbourhood

NEIGHBOURS = 128
LIKELY = 0.4  # F1 is highest with a threshold of about half that F1
_LIKELY_BY_NAME = 0.65  # for a tag with no example: below this, meaningless names fit by chance
_RARITY = 0.4
_SHORTLIST = 16  # tags weighed from each source, unless an image here has more than half as many


@dataclass(frozen=True)
class Evidence:
    tags: list[str]
    clues: Floats  # (len(tags), c), for the calibrator
    unopposed: Floats  # (len(tags),), what rejections leave of a confidence


def annotate(
    vector: Floats,
    examples: Examples,
    names: Names | None,
    *,
    top: int | None = None,
    skip: Collection[str] = frozenset(),
) -> list[Suggestion]:
    """The tags likely to be right for `vector` (d,), or exactly `top` tags; best first.

    Tags in `skip` are never returned. With `top`, fewer come only if the vocabulary runs out.
    """
    context, wanted = examples.context, (top or 0) + len(skip)
    weighed: dict[str, float] = {}
    if len(context) < len(examples.counts):
        # An image with only context tags is as unknown as an untagged one.
        plain = _weigh(gather(vector, examples.without_context(), names, wanted))
        weighed |= {tag: confidence for tag, confidence in plain if tag not in context}
    if context.difference(skip):
        whole = _weigh(gather(vector, examples, names, wanted))
        weighed |= {tag: confidence for tag, confidence in whole if tag in context}
    found = sorted((pair for pair in weighed.items() if pair[0] not in skip), key=_best_first)
    likely = [pair for pair in found if pair[1] >= LIKELY]
    if top is None:
        return [p for p in likely if p[1] >= _LIKELY_BY_NAME or examples.counts.get(p[0])]
    # Among long shots, a rare tag says more about a picture than one that half the others bear.
    sure = max(len(likely), 1)
    spare = sorted(
        found[sure:], key=lambda pair: -pair[1] / (examples.counts.get(pair[0], 0) + 2) ** _RARITY
    )
    chosen = sorted((found[:sure] + spare)[:top], key=_best_first)
    rest = (tag for tag in examples.counts if tag not in weighed and tag not in skip)
    return chosen + [(tag, 0.0) for tag in islice(rest, top - len(chosen))]


def gather(vector: Floats, examples: Examples, names: Names | None, wanted: int = 0) -> Evidence:
    """The tags worth weighing, `wanted` or more if there are that many, and the clues to each."""
    near = examples.nearest(vector, NEIGHBOURS)
    around = Neighbourhood(vector, examples, near)
    usual = max(_SHORTLIST, 2 * max(map(len, near.taught), default=0))
    tags = around.best(max(usual, wanted))
    if names is not None:
        tags = list(dict.fromkeys(tags + names.best(vector, max(_SHORTLIST, wanted))))
    labels = around.labels(tags)
    of_names = np.zeros((len(tags), NAME_CLUES), np.float32)
    if names is not None and (named := names.among(tags)):
        of_names[named] = names.clues(
            vector, [tags[at] for at in named], around.vectors, around.weights, labels[:, named]
        )
    clues = np.hstack([around.clues(tags, labels), of_names])
    return Evidence(tags, clues, around.unopposed(tags, labels))


def _weigh(evidence: Evidence) -> list[Suggestion]:
    confidences = calibrator.fitted()(evidence.clues) * evidence.unopposed
    return list(zip(evidence.tags, confidences.tolist(), strict=True))


def _best_first(suggestion: Suggestion) -> tuple[float, str]:
    return -suggestion[1], suggestion[0]
