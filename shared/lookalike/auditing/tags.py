"""Tags that are probably wrong or missing, judged by what the other images' tags teach.

Two judges score each tag for each image, and neither sees that image's own tags: ridge regression
over the whole set, and a vote of the nearest tagged images. A logistic model, fitted to this very
set, turns their scores into the chance that a person would give the tag. Further rounds do the
same without the images that the last one doubted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, logit

from lookalike.arrays import Floats, Mask, Rows
from lookalike.auditing.neighbours import Neighbours
from lookalike.retrieval.distances import widen

LEAST_EXAMPLES = 4

_WRONG_BEFOREHAND = 0.05  # the share of wrong tags that is assumed before looking
_MISSING_BEFOREHAND = 0.2  # and of tags left out
_LEAST_WRONG = 0.3
# Where many tags are wrong, the first round finds none surprising. A rival to a lone tag tells.
_LEAST_WRONG_IF_RIVALLED, _RIVAL = 0.12, 0.6
_LEAST_MISSING = 0.5
_LEAST_LIKELIER = 0.3
PENALTY = 0.5  # of the ridge, in units of a vector's mean squared distance from the centre
_ROUNDS = 3
_SETTLED = 0.001  # the share of the teachers on which two rounds may differ
_ONE_IN = 3  # teachers, at most, is left out of a round
_PAIRS_TO_FIT = 60_000
_SCORES_PER_BLOCK = 1_000_000


@dataclass(frozen=True)
class Doubt:
    """`place` is an image's row in the arrays, and tags are columns."""

    place: int
    tag: int
    score: float
    likelier: int | None = None


@dataclass(frozen=True)
class Doubts:
    wrong: list[Doubt]
    missing: list[Doubt]


def doubt_tags(
    vectors: NDArray[np.floating],
    given: csr_array,
    neighbours: Neighbours,
    progress: Callable[[float], None] = lambda share: None,
) -> Doubts:
    """`given` is (n, tags), 1 where an image has a tag; `neighbours` are among the tagged."""
    teachers = np.diff(given.indptr) > 0
    counts = given.sum(axis=0)
    judged = np.flatnonzero(
        (counts >= LEAST_EXAMPLES) & (counts <= teachers.sum() - LEAST_EXAMPLES)
    )
    if not len(judged):
        return Doubts([], [])
    given = given[:, judged].astype(np.float32)
    trusted = teachers
    for number in range(_ROUNDS):
        progress(number / _ROUNDS)
        doubts = _Judges(vectors, given, neighbours, trusted).doubts()
        worst = sorted(doubts.wrong, key=lambda doubt: -doubt.score)[: teachers.sum() // _ONE_IN]
        before, trusted = trusted, teachers.copy()
        trusted[[doubt.place for doubt in worst]] = False
        if np.count_nonzero(before != trusted) <= _SETTLED * teachers.sum():
            break

    def in_all_tags(doubt: Doubt) -> Doubt:
        likelier = None if doubt.likelier is None else int(judged[doubt.likelier])
        return Doubt(doubt.place, int(judged[doubt.tag]), doubt.score, likelier)

    return Doubts([*map(in_all_tags, doubts.wrong)], [*map(in_all_tags, doubts.missing)])


class _Judges:
    def __init__(
        self, vectors: NDArray[np.floating], given: csr_array, near: Neighbours, teachers: Mask
    ) -> None:
        self._given, self._teachers = given, teachers
        taught = csr_array(given.multiply(teachers[:, None]))
        shares = (taught.sum(axis=0) + 0.5) / (teachers.sum() + 1)
        self._usual_log_odds = logit(shares).astype(np.float32)
        self._ridge = Ridge(vectors, taught, teachers)
        self._votes = _voting_weights(near, teachers) @ taught
        self._step = max(_SCORES_PER_BLOCK // max(given.shape[1], vectors.shape[1]), 1)
        self._weights, self._bias = self._calibrate()

    def doubts(self) -> Doubts:
        wrong, missing = [], []
        for places in self._blocks(np.arange(len(self._teachers))):
            has = self._given[places].toarray() > 0
            log_odds = np.tensordot(self._weights, self._clues(places), 1) + self._bias
            # Bayes' rule: a wrong tag is scored as the tag is on images that do not have it.
            wrongness = expit(logit(_WRONG_BEFOREHAND) + self._usual_log_odds - log_odds)
            lacking = np.where(has, 0, expit(log_odds))
            likeliest = lacking.argmax(axis=1)
            is_rivalled = ((lacking.max(axis=1) >= _RIVAL) & (has.sum(axis=1) == 1))[:, None]
            least = np.where(is_rivalled, _LEAST_WRONG_IF_RIVALLED, _LEAST_WRONG)
            for at, tag in np.argwhere(has & (wrongness >= least)).tolist():
                other = int(likeliest[at])
                likelier = other if lacking[at, other] >= _LEAST_LIKELIER else None
                wrong.append(Doubt(int(places[at]), tag, float(wrongness[at, tag]), likelier))
            absence = expit(logit(_MISSING_BEFOREHAND) + log_odds)
            for at, tag in np.argwhere(~has & (absence >= _LEAST_MISSING)).tolist():
                missing.append(Doubt(int(places[at]), tag, float(absence[at, tag])))
        return Doubts(wrong, missing)

    def _clues(self, places: Rows) -> Floats:
        """-> (clues, len(places), tags)."""
        score = (self._ridge.left_out(places) + self._votes[places].toarray()) / 2
        usual = np.broadcast_to(self._usual_log_odds, score.shape)
        # The root spreads the low scores, where a rare tag must be told from a wrong one.
        root = np.sqrt(np.maximum(score, 0))
        return np.array([root, _lead(score), usual], np.float32)

    def _calibrate(self) -> tuple[Floats, float]:
        """On a sample of the pairs of an image and a tag; most are absent, and are thinned."""
        from sklearn.linear_model import LogisticRegression

        chance = np.random.default_rng(0)
        teachers = chance.permutation(np.flatnonzero(self._teachers))
        tags_each = self._given.nnz / max(len(teachers), 1)
        teachers = teachers[: int(_PAIRS_TO_FIT / 6 / max(tags_each, 1)) + 1]
        kept_absent = min(_PAIRS_TO_FIT / (len(teachers) * self._given.shape[1]), 1)
        clues, answers = [], []
        for places in self._blocks(teachers):
            has = self._given[places].toarray() > 0
            kept = has | (chance.random(has.shape) < kept_absent)
            clues.append(self._clues(places)[:, kept].T)
            answers.append(has[kept])
        model = LogisticRegression(C=10).fit(np.vstack(clues), np.concatenate(answers))
        return model.coef_[0].astype(np.float32), float(model.intercept_[0] + np.log(kept_absent))

    def _blocks(self, places: Rows) -> Iterator[Rows]:
        return (places[start : start + self._step] for start in range(0, len(places), self._step))


class Ridge:
    """Ridge regression from vectors to tags, with each teacher's own tags left out of its scores.

    With leverage h, that score is (fitted - h y) / (1 - h), so one fit serves for all images.
    """

    def __init__(self, vectors: NDArray[np.floating], taught: csr_array, teachers: Mask) -> None:
        self._vectors, self._taught, self._teachers = vectors, taught, teachers
        places, width = np.flatnonzero(teachers), vectors.shape[1]
        self._count = len(places)
        blocks = np.array_split(places, len(places) // 4_000 + 1)
        self._centre = sum(widen(vectors[it]).sum(axis=0) for it in blocks) / len(places)
        self._shares = (taught.sum(axis=0) / len(places)).astype(np.float32)
        scatter, products = np.zeros((width, width)), np.zeros((taught.shape[1], width))
        for block in blocks:
            centred = widen(vectors[block]) - self._centre
            scatter += centred.T @ centred
            products += taught[block].T @ centred
        penalty = PENALTY * np.trace(scatter) / len(places) + 1e-9
        inverse = np.linalg.inv(scatter + penalty * np.eye(width))
        self._inverse, self._weights = widen(inverse), widen(inverse @ products.T)

    def left_out(self, places: Rows) -> Floats:
        centred = widen(self._vectors[places]) - self._centre
        leverage = np.vecdot(centred @ self._inverse, centred) + 1 / self._count
        leverage = (np.minimum(leverage, 0.999) * self._teachers[places])[:, None]
        fitted = centred @ self._weights + self._shares
        own = self._taught[places].toarray()
        return np.asarray((fitted - leverage * own) / (1 - leverage), np.float32)


def _voting_weights(near: Neighbours, teachers: Mask) -> csr_array:
    """(n, n). A neighbour counts by the inverse of its rank among those that teach."""
    votes = teachers[near.places] & np.isfinite(near.distances)
    weights = (votes / (votes.cumsum(axis=1) + 1)).astype(np.float32)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    count, each = weights.shape
    return csr_array(
        (weights.ravel(), near.places.ravel(), np.arange(count + 1) * each), (count,) * 2
    )


def _lead(scores: Floats) -> Floats:
    """Each tag's score, less that of the best other tag of its image."""
    if scores.shape[1] < 2:
        return scores
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T[:, :, None]
    return np.asarray(scores - np.where(scores == best, second, best), np.float32)
