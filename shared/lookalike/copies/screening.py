"""Picks, from hundreds of near images, the few whose thumbnails are worth fetching.

A descriptor can put dozens of other photos before the original of a crop or of a tiny, blocky
copy. A signature, a 14 x 14 miniature, is small enough to be read for all of them, and shows
whether one picture could be the other, or a window of it.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import batched

import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats, Pixels, Rows
from lookalike.copies.cosines import cosines, frequencies, oriented, summed_up
from lookalike.copies.fingerprint import Fingerprint, resized

POOL = 500
_LUMA_SIDE, _CHROMA_SIDE = 14, 5  # the most that Redis stores in a block of 256 bytes
SIGNATURE_BYTES = _LUMA_SIDE**2 + 2 * _CHROMA_SIDE**2

_LUMA_ORDER, _CHROMA_ORDER = 3, 2
_SIDES = (1, 0.91, 0.82, 0.67, 0.55, 0.46)
_STOPS_PER_SIDE = 5
_BATCH = 16  # signatures whose windows fit the processor's cache

# The gaps that nearly all copies stay under.
_FRAME_GAP = 3.5
_WINDOW_GAP = 0.15
_CAP = 8  # levels; a pixel under a caption counts for no more

# A second look, at more coefficients of more windows, clears three in four false suspects.
_FINE_ORDER, _FINE_STOPS = 5, 8
_FINE_SIDES = tuple(0.88**step for step in range(7))
_FINE_GAP = 0.12

_CHROMA_WEIGHT = 2.5  # colour varies less than brightness, and tells as much
_IS_DETAIL = np.concatenate(
    [frequencies(order) > 0 for order in (_LUMA_ORDER, _CHROMA_ORDER, _CHROMA_ORDER)]
).astype(np.float32)
_SUMS = np.stack([np.ones_like(_IS_DETAIL), _IS_DETAIL])
_WAYS = oriented(np.arange(_LUMA_SIDE**2).reshape(_LUMA_SIDE, _LUMA_SIDE)).reshape(8, -1)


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
    own, found = _Signatures([query]), [np.empty(0, np.float32)]
    own_windows = own.windows(np.s_[:])
    for some in batched(pool, _BATCH):
        others = _Signatures(some)
        around = _misfits(others.wholes, own_windows)[:, 0]
        inside = _misfits(own.wholes, others.windows(np.s_[:]))[0]
        frame = _frame_gaps(own.luma[0], others.luma)
        found.append(np.minimum(frame, np.minimum(around, inside) / _WINDOW_GAP))
    return np.concatenate(found)


def suspects(signatures: Sequence[bytes], pairs: Rows) -> dict[tuple[int, int], float]:
    """The gap of those of `pairs`, (n, 2) places in `signatures`, that look like one picture or
    like a picture and its crop. The lower place comes first.

    Windows cost the most, so each picture's are made once, for all of its partners.
    """
    known, found = _Signatures(signatures), dict[tuple[int, int], float]()
    both_ways = np.unique(np.r_[pairs @ [len(signatures), 1], pairs @ [1, len(signatures)]])
    outers, inners = np.divmod(both_ways, len(signatures))
    places, starts = np.unique(outers, return_index=True)
    for some in batched(zip(places.tolist(), np.split(inners, starts[1:]), strict=False), _BATCH):
        windows = known.windows([outer for outer, _ in some])
        for at, (outer, partners) in enumerate(some):
            for inner, gap in known.within(outer, partners, windows[at : at + 1]):
                pair = min(inner, outer), max(inner, outer)
                found[pair] = min(gap, found.get(pair, gap))
    return found


class _Signatures:
    def __init__(self, signatures: Sequence[bytes]) -> None:
        levels = np.frombuffer(b"".join(signatures), np.uint8).reshape(-1, SIGNATURE_BYTES)
        self.luma = levels[:, : _LUMA_SIDE**2]
        self._levels = levels - np.float32(128)
        self._levels[:, _LUMA_SIDE**2 :] *= _CHROMA_WEIGHT
        self.wholes = (self._levels @ _summing()).reshape(-1, 8, len(_IS_DETAIL))

    def windows(self, among: slice | list[int]) -> Floats:
        """(pictures, coefficients + 2, windows): the last two are their energy, and its detail."""
        luma, *chroma = _planes(self._levels[among])
        parts = [_windows(luma, _LUMA_ORDER), *(_windows(it, _CHROMA_ORDER) for it in chroma)]
        coefficients = np.concatenate(parts, axis=1)
        return np.concatenate([coefficients, _SUMS @ np.square(coefficients)], axis=1)

    def within(self, outer: int, inners: Rows, windows: Floats) -> Iterator[tuple[int, float]]:
        """Those of `inners` that look like `outer` or a part of it, with their gaps."""
        if len(later := inners[inners > outer]):  # this test is the same both ways
            frames = _frame_gaps(self.luma[outer], self.luma[later])
            yield from zip(later[frames < 1].tolist(), frames[frames < 1].tolist(), strict=True)
        found = _misfits(self.wholes[inners], windows)[:, 0] / _WINDOW_GAP
        if len(inners := inners[found < 1]):
            fine = _fine_gaps(_planes(self._levels[[outer, *inners]])[0]) < _FINE_GAP
            yield from zip(inners[fine].tolist(), found[found < 1][fine].tolist(), strict=True)


def _misfits(wholes: Floats, windows: Floats) -> Floats:
    """(wholes, pictures): the squared distance to a picture's best window, over their detail."""
    by_way = wholes.swapaxes(0, 1).reshape(-1, wholes.shape[2])
    products = (by_way @ windows[:, :-2]).reshape(len(windows), 8, len(wholes), -1).max(axis=1)
    energy, detail = (_SUMS @ np.square(wholes[:, 0]).T)[:, :, None]
    distances = windows[:, -2:-1] + energy - 2 * products
    return np.asarray((distances / (windows[:, -1:] + (detail + 4))).min(axis=2).T, np.float32)


def _frame_gaps(own: Pixels, others: Pixels) -> Floats:
    """Of lumas, each as one row."""
    ways, others = own[_WAYS], others[:, None]
    apart = np.maximum(ways, others) - np.minimum(ways, others)
    sums = np.minimum(apart, _CAP).sum(axis=2, dtype=np.uint16)
    return np.asarray(sums.min(axis=1) / (_FRAME_GAP * len(own)), np.float32)


def _fine_gaps(lumas: Floats) -> Floats:
    """Of each of the others within the first."""
    windows = _windows(lumas[:1], _FINE_ORDER, _FINE_SIDES, _FINE_STOPS)[0]
    wholes, weights = summed_up(oriented(lumas[1:]), _FINE_ORDER), frequencies(_FINE_ORDER)
    products = (wholes * weights).reshape(-1, len(weights)) @ windows
    energy = weights @ np.square(windows) + (np.square(wholes[0]) @ weights)[:, None]
    distances = energy - 2 * products.reshape(8, *energy.shape).max(axis=0)
    return np.asarray((distances / (energy + 1)).min(axis=1), np.float32)


def _planes(levels: Floats) -> list[Floats]:
    """Y, Cr and Cb, each (count, side, side)."""
    luma, chroma = levels[:, : _LUMA_SIDE**2], levels[:, _LUMA_SIDE**2 :]
    both = chroma.reshape(-1, 2, _CHROMA_SIDE, _CHROMA_SIDE)
    return [luma.reshape(-1, _LUMA_SIDE, _LUMA_SIDE), both[:, 0], both[:, 1]]


@cache
def _summing() -> Floats:
    """Takes a signature to the coefficients of its whole, in each of eight ways."""
    planes = _planes(np.eye(SIGNATURE_BYTES, dtype=np.float32))
    orders = _LUMA_ORDER, _CHROMA_ORDER, _CHROMA_ORDER
    ways = [summed_up(oriented(it), order) for it, order in zip(planes, orders, strict=True)]
    return np.concatenate(ways, axis=2).swapaxes(0, 1).reshape(SIGNATURE_BYTES, -1)


def _windows(
    planes: Floats, order: int, sides: tuple[float, ...] = _SIDES, stops: int = _STOPS_PER_SIDE
) -> Floats:
    """(count, side, side) -> (count, order * order, windows)."""
    basis = _basis(planes.shape[1], order, sides, stops)
    rows = basis @ planes[:, None]
    coefficients: Floats = rows[:, :, None] @ basis.swapaxes(1, 2).copy()
    return coefficients.reshape(len(planes), order * order, -1)


@cache
def _basis(pixels: int, order: int, sides: tuple[float, ...], stops: int) -> Floats:
    return np.concatenate([cosines(side, stops, pixels, order) for side in sides], 1)
