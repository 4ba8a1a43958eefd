"""The examples around each of a batch of pictures, and a regression over them.

Shapes: b pictures, k nearest examples of each, m companions of each, n examples in all,
t tags that those bear, d coordinates.
"""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from pyroaring import BitMap
from scipy.linalg import lapack

from lookalike.arrays import Floats, Rows
from lookalike.tagging.examples import Asked, Examples
from lookalike.tagging.hierarchy import implied

NEIGHBOURS = 64
FAR = 1.5  # stands for the distance to an example that is not there
SAME = 0.02  # the least distance, so that ratios of distances are finite
BANDWIDTH = 0.8
RIDGE = 0.2

_COMPANIONS = 16
_CROWD = 10


class Neighbourhood:
    """Kernel ridge regression over the examples nearest to each picture.

    With K the Gaussian kernel among a picture's examples, and k their kernel with the picture,
    `weights` = (K + ridge I)^-1 k, and a tag's score is the sum of the weights of the examples
    that bear it. Distances are in units of the picture's mean distance to the collection, so the
    scale of the descriptor does not matter.

    The crowd is the mean of the ten pictures of the background that are nearest, tagged or not.
    It is regressed in the same way: what holds for all of a tight group holds for its members.
    """

    def __init__(self, asked: Sequence[Asked], examples: Examples) -> None:
        self.examples = examples
        self.pictures = np.array([it.vector for it in asked], np.float32)  # (b, d)
        self._look_at_background()
        self._find_examples(asked)
        self._regress()

    def _look_at_background(self) -> None:
        background, lengths = self.examples.background, _squares(self.pictures)
        squares = lengths[:, None] + _squares(background) - 2 * (self.pictures @ background.T)
        distances = np.sqrt(np.maximum(squares, 0))
        # The origin counts as half a picture, so that a collection of one still has a scale.
        scale = (distances.sum(axis=1) + np.sqrt(lengths) / 2) / (len(background) + 0.5)
        self.scale = np.where(scale > 0, scale, 1)  # (b,)
        distances /= self.scale[:, None]
        distances[distances < SAME] = np.inf  # the picture itself
        self.background = np.sort(distances)  # (b, background)
        size = min(_CROWD, len(background) // 4)
        self.crowd, self.crowd_distance = self.pictures, np.full_like(scale, FAR)
        self._crowd_variance = np.zeros_like(scale)
        if size:
            members = background[np.argpartition(distances, size)[:, :size]]
            self.crowd = members.mean(axis=1)  # (b, d)
            self.crowd_distance = np.minimum(self.background[:, :size], FAR).mean(axis=1)
            self._crowd_variance = _squares(members).mean(axis=1) - _squares(self.crowd)

    def _find_examples(self, asked: Sequence[Asked]) -> None:
        examples = self.examples
        barred = [{*it.leave_out, it.row} - {None} for it in asked]
        found = examples.nearest(self.pictures, NEIGHBOURS + max(map(len, barred)))
        near = np.pad(found, ((0, 0), (0, 1)), constant_values=-1)  # never empty
        company = np.full((len(asked), _COMPANIONS), -1, np.int64)
        left_out, together = np.zeros((2, *near.shape), np.bool_)
        for at, it in enumerate(asked):
            rows = near[at].tolist()
            if barred[at]:
                left_out[at] = [row in barred[at] for row in rows]
            if it.row is not None and (others := examples.company(it.row)):
                together[at] = [row >= 0 and row in others for row in rows]
                beside = _beside(it.row, others, barred[at])
                company[at, : len(beside)] = beside

        # Place 0 of the pool is row -1: no example, with no tags.
        pool, places = np.unique(np.hstack([near, company]), return_inverse=True)
        places, self.companions = np.hsplit(places, [near.shape[1]])  # (b, k), (b, m)
        self.taught = [{}, *(implied(examples.taught(row)) for row in pool[1:].tolist())]
        self.rejected: list[Collection[str]] = [(), *map(examples.rejected, pool[1:].tolist())]
        self.sizes = np.array([len(tags) for tags in self.taught], np.float32)  # (n,)
        vectors = np.zeros((len(pool), self.pictures.shape[1]), np.float32)
        wanted = np.unique(places)[1:]
        vectors[wanted] = examples.vectors(pool[wanted])
        gone = np.isnan(vectors[:, 0])
        vectors[gone] = 0

        self.left_out = np.where(left_out, places, 0)  # (b, k)
        self.places = np.where(left_out | gone[places], 0, places)  # (b, k)
        self.offsets = vectors[self.places]  # (b, k, d), from the picture to each example
        self.offsets -= self.pictures[:, None]
        # An image with only rejections says nothing of other tags.
        self.teaches = self.sizes[self.places] > 0  # (b, k)
        self.together = together & self.teaches

    def _regress(self) -> None:
        units = self.scale[:, None] ** 2
        gram = self.offsets @ self.offsets.mT / units[:, None]
        squares = gram.diagonal(axis1=1, axis2=2)
        self.distances = np.maximum(np.sqrt(squares), SAME)  # (b, k)
        self.between = np.maximum(squares[:, None] + squares[:, :, None] - 2 * gram, 0)  # squared
        kernels = np.exp(self.between / -BANDWIDTH)
        kernels *= self.teaches[:, None] & self.teaches[:, :, None]
        self.inverse = np.array([_invert(kernel) for kernel in kernels])  # (b, k, k)

        shift = self.crowd - self.pictures
        beyond = (_squares(shift) + self._crowd_variance)[:, None] - 2 * np.matvec(
            self.offsets, shift
        )
        kernel = np.exp(squares / -BANDWIDTH) * self.teaches
        crowd_kernel = np.exp(np.maximum(squares + beyond / units, 0) / -BANDWIDTH) * self.teaches
        self.weights = np.matvec(self.inverse, kernel)  # (b, k)
        self.crowd_weights = np.matvec(self.inverse, crowd_kernel)
        self.explained = np.vecdot(self.weights, kernel)  # (b,), 1 less the variance that is left


def incidence(images: Sequence[Iterable[str]], columns: dict[str, int]) -> Floats:
    """-> (len(images), len(columns)), 1 where an image has a tag."""
    width = len(columns)
    matrix = np.zeros((len(images), width), np.float32)
    matrix.put([at * width + columns[tag] for at, tags in enumerate(images) for tag in tags], 1)
    return matrix


def largest(values: Floats, count: int) -> Rows:
    """(b, t) -> (b, min(count, t)): the places of the largest values, in any order."""
    count = min(count, values.shape[1])
    return np.argpartition(-values, count - 1)[:, :count]


def _beside(row: int, company: BitMap, barred: Collection[int | None]) -> list[int]:
    """Those nearest in the order of import, which within a folder is mostly that of taking."""
    start = max(company.rank(row) - _COMPANIONS // 2 - 1, 0)
    places = range(start, min(start + _COMPANIONS + 1, len(company)))
    return [other for other in map(company.__getitem__, places) if other not in barred][
        :_COMPANIONS
    ]


def _squares(vectors: Floats) -> Floats:
    squares: Floats = np.vecdot(vectors, vectors)
    return squares


def _invert(kernel: Floats) -> Floats:
    """(kernel + ridge I)^-1, by Cholesky's factor, which is quicker than the general way."""
    np.fill_diagonal(kernel, 1 + RIDGE)
    factor, failed = lapack.spotrf(kernel, lower=True)
    if failed:  # rounding in float32, for examples some hundred times further than is usual
        return np.eye(len(kernel), dtype=np.float32) / np.float32(1 + RIDGE)
    root = lapack.strtri(factor, lower=True)[0]
    inverse: Floats = root.T @ root
    return inverse
