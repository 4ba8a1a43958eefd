"""The tags worth weighing for each of a batch of pictures, and which examples bear them.

Shapes are as in `neighbourhood.py`, with c tags weighed for each picture.
"""

import numpy as np
from scipy.special import expit

from lookalike.arrays import Floats, Mask
from lookalike.tagging.hierarchy import lineage
from lookalike.tagging.names import Names
from lookalike.tagging.neighbourhood import Neighbourhood, incidence, largest
from lookalike.tags import SEPARATOR

_SHORTLIST = 24  # unless an example here has more than half as many tags
PLAIN_FIT = 2.5  # a name that fits this well is nearly always true
_FIT_MARGIN = 1.0
# A rejection this near weighs fully, however far off the tag's examples are. It reaches further
# against a tag that no example nearby has confirmed.
_ALIKE = 0.5
_ALIKE_UNCONFIRMED = 0.65
_REJECTION_WEIGHT = 2.0
_REJECTION_FALLOFF = 16


class Shortlist:
    """`tags[columns[i, j]]` is the j-th tag weighed for picture i. It weighs `wanted` or more."""

    def __init__(self, near: Neighbourhood, names: Names | None, wanted: int = 0) -> None:
        self.near, self.names = near, names if names and names.tags else None
        size = max(_SHORTLIST, 2 * int(near.sizes[near.places].max()), wanted)
        tags = {tag for tags in near.taught for tag in tags}
        if self.names:
            self.all_fits = near.pictures @ self.names.vectors[:-1].T
            best = np.unique(largest(self.all_fits, size)).tolist()
            tags.update(self.names.tags[row] for row in best)
        self.tags = sorted(tags)
        pool = incidence(near.taught, {tag: at for at, tag in enumerate(self.tags)})  # (n, t)

        weights = np.zeros((len(near.pictures), len(pool)), np.float32)
        np.put_along_axis(weights, near.places, np.maximum(near.weights, 1e-4), axis=1)
        np.add.at(weights, (np.arange(len(weights))[:, None], near.companions), 0.02)
        promise = weights @ pool
        if self.names:
            self.name_rows = self.names.rows(self.tags)
            promise += belief(self.all_fits[:, self.name_rows]) * (self.name_rows >= 0)
        self.columns = largest(promise, size)  # (b, c)
        # A tag that only came up for another picture of the batch is not weighed.
        self.weighed = np.take_along_axis(promise, self.columns, axis=1) > 0

        chosen = self.columns[:, None]
        self.labels = pool[near.places[:, :, None], chosen]  # (b, k, c)
        self.of_company = pool[near.companions[:, :, None], chosen]  # (b, m, c)
        counts = np.array([near.examples.counts.get(tag, 0) for tag in self.tags], np.float32)
        left_out = np.zeros_like(weights)
        np.put_along_axis(left_out, near.left_out, 1, axis=1)
        self.counts = np.take_along_axis(counts - left_out @ pool, self.columns, axis=1).clip(0)
        self.examples = (near.examples.total - total(left_out * (near.sizes > 0))).clip(0)
        self.given, self.overlooked = self.labels, np.zeros_like(self.labels)
        if self.names:
            self._read_names(self.names)
        self.bearers = self.labels.sum(axis=1)

    def _read_names(self, names: Names) -> None:
        """A picture of a horse that is tagged only `Anna` is still an example of `horse`.

        A tag was overlooked where its name fits plainly, about as well as it fits the tag's own
        examples, and better than any tag that the picture was given.
        """
        near, given = self.near, self.given
        self.name_vectors = names.vectors[self.name_rows[self.columns]]  # (b, c, d)
        self.fit = np.matvec(self.name_vectors, near.pictures)  # (b, c)
        self.fits = fits = near.offsets @ self.name_vectors.mT + self.fit[:, None]  # (b, k, c)
        of_bearers = share((fits * given).sum(axis=1), given.sum(axis=1))
        of_bearers = np.where(self.counts > 0, of_bearers, PLAIN_FIT + 2 * _FIT_MARGIN)[:, None]
        of_own_tags = (fits * given).max(axis=2, keepdims=True)
        least = np.maximum(of_own_tags + _FIT_MARGIN, of_bearers - _FIT_MARGIN)
        least = np.maximum(least, PLAIN_FIT)
        is_judged = (of_bearers >= PLAIN_FIT) & given.any(axis=2, keepdims=True)
        self.overlooked = ((fits >= least) & is_judged).astype(np.float32)
        self.labels = given + self.overlooked

    def unopposed(self) -> Floats:
        """-> (b, c), the share of a confidence that the rejections nearby leave standing.

        It is P / (P + 2 R), where P and R sum distance^-16 over the examples that teach the tag
        and over those that reject it or an ancestor. P has one more term, for an imagined example.
        """
        near = self.near
        if not any(near.rejected):
            return np.ones(self.columns.shape, np.float32)
        refused = {tag for tags in near.rejected for tag in tags}
        columns = {tag: column for column, tag in enumerate(refused)}
        below = incidence([refused.intersection(lineage(tag)) for tag in self.tags], columns)
        pool = incidence(near.rejected, columns) @ below.T
        pull = near.distances**-_REJECTION_FALLOFF
        imagined = (
            np.where(self.given.any(axis=1), _ALIKE, _ALIKE_UNCONFIRMED) ** -_REJECTION_FALLOFF
        )
        support = np.vecmat(pull, self.given) + imagined
        against = np.vecmat(pull, pool[near.places[:, :, None], self.columns[:, None]])
        left: Floats = (support / (support + _REJECTION_WEIGHT * against)).astype(np.float32)
        return left

    def silent_on_branch(self) -> Floats:
        """(b, k, c): 1 where an example has neither a tag nor any sibling of it, and so may not
        have been asked: one with only `People|Anna`, or only `Birds`, about `Birds|Wren`."""
        parents = [lineage(tag)[-2] if SEPARATOR in tag else None for tag in self.tags]
        columns = {it: at for at, it in enumerate(dict.fromkeys(filter(None, parents)))}
        if not columns:
            nothing: Floats = np.zeros_like(self.labels)
            return nothing
        parent_of = dict(zip(self.tags, parents, strict=True))
        answered = [filter(None, map(parent_of.get, tags)) for tags in self.near.taught]
        silent = np.pad(1 - incidence(answered, columns), ((0, 0), (0, 1)))  # for flat tags, 0
        chosen = np.array([columns[it] if it else -1 for it in parents])[self.columns]
        found: Floats = silent[self.near.places[:, :, None], chosen[:, None]]
        return found


def belief(fits: Floats) -> Floats:
    """Roughly the chance that a name of this fit is true, where nothing else is known."""
    beliefs: Floats = 0.7 * expit(1.3 * (fits - 1.6))
    return beliefs


def total(values: Floats | Mask) -> Floats:
    totals: Floats = values.sum(axis=1, keepdims=True, dtype=np.float32)
    return totals


def share(part: Floats, whole: Floats) -> Floats:
    shares: Floats = part / whole.clip(1e-12) * (whole > 0)
    return shares
