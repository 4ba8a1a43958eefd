"""What the nearest examples say about a picture."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.linalg import lapack

from lookalike.arrays import Floats
from lookalike.tagging.examples import Examples, Neighbours

CLUES = 21  # the width of `Neighbourhood.clues`

_BANDWIDTH = 0.7
_RIDGE = 0.15
_SAME = 0.02  # the least distance, so that ratios of distances are finite
_FAR = 1.5  # stands for the distance to an example that is not there
# A rejection this near weighs fully, however far off the tag's examples are. It reaches further
# against a tag that no example nearby has confirmed.
_ALIKE = 0.5
_ALIKE_UNCONFIRMED = 0.65
_REJECTION_WEIGHT = 2.0
_REJECTION_FALLOFF = 16


class Neighbourhood:
    """Kernel ridge regression over the examples nearest to one picture.

    With K the Gaussian kernel among the n examples that teach a tag, and k their kernel with the
    picture, `weights` = (K + ridge I)^-1 k, and a tag's score is the sum of the weights of the
    examples that bear it. Distances are in units of the picture's mean distance to the
    collection, so the scale of the descriptor does not matter.
    """

    def __init__(self, vector: Floats, examples: Examples, near: Neighbours) -> None:
        self._examples, self._rejected = examples, near.rejected
        offsets = near.vectors - vector
        distances = _lengths(offsets)
        others = examples.background if len(examples.background) >= len(offsets) else near.vectors
        length = float(np.linalg.norm(vector))
        squares = np.einsum("ij,ij->i", others, others) - 2 * (others @ vector) + length**2
        background = np.sqrt(np.maximum(squares, 0))
        # The origin counts as half a picture, so that a collection of one still has a scale.
        scale = float(background.sum() + length / 2) / (len(background) + 0.5) or 1.0
        self._background = np.sort(background) / scale
        self._all_distances = np.maximum(distances / scale, _SAME)
        self._unit_scale = scale if abs(length - 1) < 0.01 and len(vector) > 128 else None

        # An image with only rejections says nothing of other tags.
        rows = [row for row in np.argsort(distances, kind="stable").tolist() if near.taught[row]]
        self.vectors = near.vectors[rows]
        self._taught = [near.taught[row] for row in rows]
        self._distances = self._all_distances[rows]
        offsets = offsets[rows] / scale
        gram = offsets @ offsets.T
        squares = gram.diagonal()
        self._between = np.maximum(squares[:, None] + squares - 2 * gram, 0)
        self._inverse = _invert(np.exp(self._between / -_BANDWIDTH))
        kernel = np.exp(squares / -_BANDWIDTH)
        self.weights: Floats = self._inverse @ kernel
        self._explained = float(self.weights @ kernel)
        np.fill_diagonal(self._between, _FAR**2)

    def best(self, count: int) -> list[str]:
        """The `count` tags of the highest score, best first."""
        scores: dict[str, float] = {}
        for weight, tags in zip(self.weights.tolist(), self._taught, strict=True):
            for tag in tags:
                scores[tag] = scores.get(tag, 0.0) + weight
        return sorted(sorted(scores), key=scores.__getitem__, reverse=True)[:count]

    def labels(self, tags: Sequence[str]) -> Floats:
        """-> (n, len(tags)), 1 where an example teaches a tag."""
        return _incidence(self._taught, tags)

    def clues(self, tags: Sequence[str], labels: Floats) -> Floats:
        """-> (len(tags), CLUES), all independent of the descriptor's scale but for one."""
        clues = np.zeros((len(tags), CLUES), np.float32)
        total = self._examples.total
        counts = np.array([self._examples.counts.get(tag, 0) for tag in tags], np.float32)
        clues[:, 0] = np.log1p(total)
        clues[:, 1] = np.log1p(counts)
        clues[:, 2] = np.log1p(len(self._background))
        if self._unit_scale:  # a model's distances mean something even in a narrow collection
            clues[:, 3], clues[:, 4] = 1, self._unit_scale
        if not labels.size:
            clues[:, 5:7] = _FAR
            return clues

        distances = self._distances
        taught = labels.sum(axis=0)
        first = labels.argmax(axis=0)
        nearest = np.where(taught > 0, distances[first], _FAR)
        clues[:, 5] = min(distances[0], _FAR)
        clues[:, 6] = np.minimum(nearest, _FAR)
        clues[:, 7] = np.log(nearest / distances[0])
        rival = np.where(labels > 0, max(_FAR, distances[-1]), distances[:, None]).min(axis=0)
        clues[:, 8] = np.tanh(2 * np.log(rival / nearest))
        # Many untagged pictures nearer than any example mark a subject that nobody has tagged.
        nearer = np.searchsorted(self._background, nearest * 0.999)
        clues[:, 9] = np.log((nearer + 0.5) / (len(self._background) + 1))
        clues[:, 10] = self._explained

        scores = self.weights @ labels
        clues[:, 11] = scores
        runner_up, leader = np.sort(np.pad(scores, (0, 1)))[-2:]
        clues[:, 12] = scores - np.where(scores < leader, leader, runner_up)
        votes = (distances[0] / distances) ** 8
        votes /= votes.sum()
        clues[:, 13] = np.sqrt(votes @ labels)
        clues[:, 14] = np.log(votes @ np.array([len(each) for each in self._taught]))
        clues[:, 15] = np.log1p(taught)

        # How well each example is predicted from the others, in closed form, tells how far a
        # score can be trusted here (Rasmussen and Williams, equation 5.12).
        held_out = labels - self._inverse @ labels / self._inverse.diagonal()[:, None]
        hits = held_out * labels
        clues[:, 16] = hits.sum(axis=0) / np.maximum(taught, 1)
        clues[:, 17] = hits.sum() / max(taught.sum(), 1)
        clues[:, 18] = labels[np.arange(len(labels)), held_out.argmax(axis=1)].mean()
        clues[:, 19] = np.where(taught > 0, scores - clues[:, 16], 0).clip(-0.25, 0.25)
        fellow = np.where(labels.T > 0, self._between[first], _FAR**2).min(axis=1)
        usual = np.maximum(np.sqrt(fellow), _SAME)
        clues[:, 20] = np.where(taught > 1, np.tanh(2 * np.log(nearest / usual)), 0)
        return clues

    def unopposed(self, tags: Sequence[str], labels: Floats) -> Floats:
        """-> (len(tags),), the share of a confidence that the rejections nearby leave standing.

        It is P / (P + 2 R), where P and R sum distance^-16 over the examples that teach the tag
        and over those that reject it. P has one more term, for an imagined example.
        """
        if not any(self._rejected):
            return np.ones(len(tags), np.float32)
        imagined = np.where(labels.any(axis=0), _ALIKE, _ALIKE_UNCONFIRMED)
        support = self._distances**-_REJECTION_FALLOFF @ labels + imagined**-_REJECTION_FALLOFF
        pull = self._all_distances**-_REJECTION_FALLOFF
        against = _REJECTION_WEIGHT * pull @ _incidence(self._rejected, tags)
        share: Floats = (support / (support + against)).astype(np.float32)
        return share


def _incidence(images: Sequence[Collection[str]], tags: Sequence[str]) -> Floats:
    columns = {tag: column for column, tag in enumerate(tags)}
    matrix = np.zeros((len(images), len(tags)), np.float32)
    cells = [
        row * len(tags) + columns[tag]
        for row, held in enumerate(images)
        for tag in held
        if tag in columns
    ]
    matrix.put(cells, 1)
    return matrix


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return lengths


def _invert(kernel: Floats) -> Floats:
    """(kernel + ridge I)^-1, by Cholesky's factor, which is quicker than the general way."""
    if not len(kernel):
        return kernel
    np.fill_diagonal(kernel, 1 + _RIDGE)
    factor, failed = lapack.spotrf(kernel, lower=True)
    if failed:  # rounding in float32, for examples some hundred times further than is usual
        return np.eye(len(kernel), dtype=np.float32) / np.float32(1 + _RIDGE)
    root = lapack.strtri(factor, lower=True)[0]
    inverse: Floats = root.T @ root
    return inverse
