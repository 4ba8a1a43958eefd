"""Pairs of images that show one picture, among the pairs that it would be a fault for."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lookalike.arrays import Mask
from lookalike.auditing.neighbours import Neighbours
from lookalike.copies import SIGNATURE_BYTES, gaps

# Distances are relative to that of an image's farthest neighbour.
_NEAR = 0.8
_VERY_NEAR = 0.55
_SAME_FRAME = 5  # levels by which two signatures differ, on average
_TRIES = 3  # comparisons that fail, for one image
_BLOCK = 2_000


def find_twins(
    neighbours: Neighbours,
    signatures: Sequence[bytes | None],
    matters: Callable[[int, int], bool],
    are_copies: Callable[[int, int], bool],
    progress: Callable[[float], None] = lambda share: None,
) -> Iterator[tuple[int, int]]:
    """At most one new pair for each image, so that a heap of copies costs no more than its size.

    Vectors and signatures choose the pairs; `are_copies` then compares the pixels.
    """
    # Among many copies, even the farthest neighbour is near.
    reach = np.maximum(neighbours.reach, np.median(neighbours.reach) / 2)
    relative = neighbours.distances / np.maximum(reach, 1e-9)[:, None]
    is_candidate = (relative <= _NEAR) | _in_same_frame(neighbours, signatures)
    is_candidate &= np.isfinite(relative)
    tried: set[frozenset[int]] = set()
    for place in np.flatnonzero(is_candidate.any(axis=1)).tolist():
        progress(place / len(signatures))
        others = {
            other: distance
            for other, distance in zip(
                neighbours.places[place, is_candidate[place]].tolist(),
                relative[place, is_candidate[place]].tolist(),
                strict=True,
            )
            if frozenset((place, other)) not in tried and matters(place, other)
        }
        for other in _screened(place, others, signatures)[:_TRIES]:
            tried.add(frozenset((place, other)))
            if are_copies(place, other):
                yield place, other
                break


def _in_same_frame(neighbours: Neighbours, signatures: Sequence[bytes | None]) -> Mask:
    """(n, k). A copy that is much smaller or duller can be far off by its vector."""
    is_known = np.array([it is not None for it in signatures])
    joined = b"".join(it or bytes(SIGNATURE_BYTES) for it in signatures)
    levels = np.frombuffer(joined, np.uint8).reshape(-1, SIGNATURE_BYTES).astype(np.int16)
    alike = []
    for start in range(0, len(levels), _BLOCK):
        block = slice(start, start + _BLOCK)
        steps = np.abs(levels[neighbours.places[block]] - levels[block, None])
        alike.append(steps.sum(axis=2) <= _SAME_FRAME * SIGNATURE_BYTES)
    both_known = is_known[:, None] & is_known[neighbours.places]
    is_twin = np.vstack(alike) & both_known
    return np.asarray(is_twin)


def _screened(place: int, others: dict[int, float], stored: Sequence[bytes | None]) -> list[int]:
    own, known = stored[place], {other: it for other in others if (it := stored[other])}
    gap = dict(zip(known, gaps(own, [*known.values()]), strict=True)) if own and known else {}
    return [it for it, distance in others.items() if distance <= _VERY_NEAR or gap.get(it, 1) < 1]
