"""Picks, from hundreds of near images, the few whose thumbnails are worth fetching.

A descriptor can put dozens of other photos before the original of a crop or of a tiny, blocky
copy. A signature, a 14 x 14 miniature, is small enough to be read for all of them, and shows
whether one picture could be the other, or a window of it.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats
from lookalike.copies.cosines import cosines, frequencies, oriented, summed_up
from lookalike.copies.fingerprint import Fingerprint, resized

POOL = 500
_LUMA_SIDE, _CHROMA_SIDE = 14, 5  # the most that Redis stores in a block of 256 bytes
SIGNATURE_BYTES = _LUMA_SIDE**2 + 2 * _CHROMA_SIDE**2

_LUMA_ORDER, _CHROMA_ORDER = 3, 2
_SIDES = (1, 0.82, 0.67, 0.55, 0.46)
_STOPS_PER_SIDE = 5
_BATCH = 64  # signatures whose windows fit the processor's cache

# The gaps that nearly all copies stay under.
_FRAME_GAP = 3.5
_WINDOW_GAP = 0.15
_CAP = 8  # levels; a pixel under a caption counts for no more

# A second look, at more coefficients of more windows, clears three in four false suspects.
_FINE_ORDER, _FINE_STOPS = 5, 8
_FINE_SIDES = tuple(0.88**step for step in range(7))
_FINE_GAP = 0.12
_MOST_CLEARED = 6

_CHROMA_WEIGHT = 2.5  # colour varies less than brightness, and tells as much
_IS_DETAIL = np.concatenate(
    [frequencies(order) > 0 for order in (_LUMA_ORDER, _CHROMA_ORDER, _CHROMA_ORDER)]
).astype(np.float32)


def signature(picture: Image) -> bytes:
    """`SIGNATURE_BYTES` to store with an image, from upright RGB pixels of any size."""
    luma, *chroma = Fingerprint.of(picture).sketch
    planes = [resized(luma, _LUMA_SIDE, _LUMA_SIDE)]
    planes += [resized(plane, _CHROMA_SIDE, _CHROMA_SIDE) for plane in chroma]
    return b"".join(plane.tobytes() for plane in planes)


def screen(query: bytes, pool: Sequence[bytes]) -> list[int]:
    """Every position in `pool`, which is nearest first by descriptor, in the order to verify them.

    Each third place goes to the descriptor, which sees past a slant or a change of colour.
    """
    places = np.empty(len(pool))
    places[np.argsort(gaps(query, pool), kind="stable")] = np.arange(len(pool))
    by_descriptor = 2 * np.arange(len(pool)) + 0.5
    return [int(at) for at in np.argsort(np.minimum(places, by_descriptor), kind="stable")]


def gaps(query: bytes, pool: Sequence[bytes]) -> Floats:
    """(len(pool),): under 1 where one picture looks like the other or like a crop of it."""
    found = [np.empty(0, np.float32)]
    for start in range(0, len(pool), _BATCH):
        batch = _Signatures([query, *pool[start : start + _BATCH]])
        frame = _frame_gaps(batch.ways[:, :1], batch.luma)
        found.append(np.minimum(frame, batch.gaps_to_first() / _WINDOW_GAP)[1:])
    return np.concatenate(found)


def suspects(query: bytes, pool: Sequence[bytes]) -> Iterator[int]:
    """The positions in `pool` that look like the query or a part of it, likeliest first."""
    found, own, cleared = gaps(query, pool), _luma(query), 0
    for at in np.argsort(found, kind="stable")[: np.count_nonzero(found < 1)].tolist():
        other = _luma(pool[at])
        if (
            _frame_gaps(oriented(own[None]), other)[0] < 1
            or min(_fine_gap(own, other), _fine_gap(other, own)) < _FINE_GAP
        ):
            yield at
        elif (cleared := cleared + 1) == _MOST_CLEARED:
            return


def _luma(stored: bytes) -> Floats:
    levels = np.frombuffer(stored, np.uint8, _LUMA_SIDE**2) - np.float32(128)
    square: Floats = levels.reshape(_LUMA_SIDE, _LUMA_SIDE)
    return square


def _frame_gaps(ways: Floats, lumas: Floats) -> Floats:
    means = np.minimum(abs(ways - lumas), _CAP).mean(axis=(2, 3))
    return np.asarray(means.min(axis=0) / _FRAME_GAP, np.float32)


def _fine_gap(inner: Floats, outer: Floats) -> float:
    basis = _basis(_LUMA_SIDE, _FINE_ORDER, _FINE_SIDES, _FINE_STOPS)
    windows = ((basis @ outer)[:, None] @ basis.swapaxes(1, 2)).reshape(_FINE_ORDER**2, -1)
    wholes, weights = summed_up(oriented(inner), _FINE_ORDER), frequencies(_FINE_ORDER)
    energy = weights @ np.square(windows) + weights @ np.square(wholes[0])
    return float(((energy - 2 * ((wholes * weights) @ windows).max(axis=0)) / (energy + 1)).min())


class _Signatures:
    def __init__(self, signatures: Sequence[bytes]) -> None:
        count = len(signatures)
        levels = np.frombuffer(b"".join(signatures), np.uint8).reshape(count, SIGNATURE_BYTES)
        luma, chroma = np.split(levels - np.float32(128), [_LUMA_SIDE**2], axis=1)
        self.luma = luma.reshape(count, _LUMA_SIDE, _LUMA_SIDE)
        self.ways = oriented(self.luma)
        chroma = _CHROMA_WEIGHT * chroma.reshape(count, 2, _CHROMA_SIDE, _CHROMA_SIDE)
        self._wholes = np.concatenate(  # (8, count, coefficients)
            [
                summed_up(self.ways, _LUMA_ORDER),
                summed_up(oriented(chroma), _CHROMA_ORDER).reshape(8, count, -1),
            ],
            axis=2,
        )
        self._windows = np.concatenate(  # (coefficients, windows * count)
            [
                _windows(self.luma, _LUMA_ORDER),
                *(_windows(chroma[:, c], _CHROMA_ORDER) for c in (0, 1)),
            ]
        )
        self._energy, self._detail = np.stack([np.ones_like(_IS_DETAIL), _IS_DETAIL]) @ np.square(
            self._windows
        )

    def gaps_to_first(self) -> Floats:
        """(count,): the squared distance of one to the other's best window, over their detail."""
        count, squares = len(self.luma), np.square(self._wholes[0])
        energy, detail = self._energy.reshape(-1, count), self._detail.reshape(-1, count)
        whole_energy, whole_detail = squares.sum(axis=1), squares @ _IS_DETAIL + 4
        # (windows, count) both: the first within each of the others, and each within the first.
        inside = (self._wholes[:, 0] @ self._windows).max(axis=0).reshape(-1, count)
        around = (self._wholes @ self._windows[:, ::count].copy()).max(axis=0).T
        return np.asarray(
            np.minimum(
                (whole_energy[0] + energy - 2 * inside) / (whole_detail[0] + detail),
                (whole_energy + energy[:, :1] - 2 * around) / (whole_detail + detail[:, :1]),
            ).min(axis=0),
            np.float32,
        )


def _windows(planes: Floats, order: int) -> Floats:
    """(count, side, side) -> (order * order, windows * count)."""
    count, side, _ = planes.shape
    basis = _basis(side, order, _SIDES, _STOPS_PER_SIDE)
    rows = (basis @ planes.transpose(1, 2, 0).reshape(side, -1)).reshape(order, 1, -1, side, count)
    coefficients: Floats = (basis[:, None] @ rows).reshape(order * order, -1)
    return coefficients


@cache
def _basis(pixels: int, order: int, sides: tuple[float, ...], stops: int) -> Floats:
    return np.concatenate([cosines(side, stops, pixels, order) for side in sides], 1)
