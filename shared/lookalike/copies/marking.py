"""Where two pictures differ, for a person to look at."""

from dataclasses import dataclass

import numpy as np

from lookalike.copies.differences import Differences, at_common_sharpness
from lookalike.copies.finder import CopyFinder
from lookalike.copies.judging import FULL_SIDE, Candidate
from lookalike.copies.keypoints import Matrix
from lookalike.copies.match import Box, box_around
from lookalike.copies.superposed import BLOCK, Superposed

_MOST_PLACES = 50


@dataclass(frozen=True)
class Marking:
    """Each pair of boxes is one place, in the first picture and in the second, as fractions."""

    shared: tuple[Box, Box]
    places: list[tuple[Box, Box]]  # the largest first


def marking(first: Candidate, second: Candidate) -> Marking | None:
    """None if neither picture can be laid on the other."""
    placed = CopyFinder(first.fingerprint).compare(second.fingerprint).placed
    if placed is None:
        return None
    one, other = first.original(FULL_SIDE), second.original(FULL_SIDE)
    pair = Superposed.of(one.planes, other.planes, placed)
    back = np.linalg.inv(placed).astype(np.float64)
    coarse_to = (np.eye(3), placed) if pair.coarse is one.planes else (back, np.eye(3))
    pair = at_common_sharpness(pair)
    differences = Differences.of(pair, through_palette=one.has_palette != other.has_palette)
    down, across = BLOCK / np.array(pair.coarse.luma.shape)
    patches: list[Matrix] = [
        np.array(
            [[across * (x1 - x0), 0, across * x0], [0, down * (y1 - y0), down * y0], [0, 0, 1]]
        )
        for x0, y0, x1, y1 in differences.patches()
    ]
    patches.sort(key=np.linalg.det, reverse=True)
    return Marking(
        (box_around(back), box_around(placed)),
        [
            (box_around(coarse_to[0] @ it), box_around(coarse_to[1] @ it))
            for it in patches[:_MOST_PLACES]
        ],
    )
