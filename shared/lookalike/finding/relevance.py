"""From a picture's distance to the query, to the log-odds that it is what was asked for.

The constants come from `python -m tests.benchmarks.fit_relevance`. See docs/methods/finding.md.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats, Mask
from lookalike.finding.bearings import Bearings

BACKGROUND_SIZE = 256

# Words. A fit is in spreads: standard deviations of a word's cosine over a varied collection.
WORD_SLOPE = 1.36
WORD_CUT = 2.6
CLEAR_FIT = 3.5  # a best fit beyond this raises the cut for the others,
CUT_RISE = 0.35  # by this share of the excess
_NONSENSE_HANDICAP = 2.5
_BLANK_HANDICAP = 3.0
_BLANK_COSINE = 0.91

# Pictures: the weights of `picture_features`.
PICTURE_WEIGHTS = {"distance": -13.1, "near_tenth": 7.4, "third_nearest": -4.7, "constant": -3.3}
_CLOSEST_COUNTED = -0.5  # copies of the query say nothing about how close its kind lies
_BLANKS_IN_BACKGROUND = 12  # they stand in for unrelated pictures, which a tiny collection lacks


class Judge(Protocol):
    def log_odds(self, distance: float) -> float: ...


def chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


@dataclass(frozen=True)
class WordJudge:
    """For unit pictures x and a query q, |x - q|^2 = 1 + |q|^2 - 2 x.q, which gives the fit x.q."""

    level: float  # the squared distance at which the fit is 0
    spread: float
    cut: float = WORD_CUT

    @classmethod
    def of(cls, level: float, spread: float, nearest: float, meaninglessness: float) -> WordJudge:
        best = (level - nearest**2) / 2 / spread
        cut = WORD_CUT + CUT_RISE * max(best - CLEAR_FIT, 0) + _NONSENSE_HANDICAP * meaninglessness
        return cls(level, spread, cut)

    @classmethod
    def against(cls, background: Floats, nearest: float) -> WordJudge:
        """For words mixed with pictures, whose level and spread only the collection can tell."""
        middle, far = np.quantile(np.square(background), [0.5, 0.84]).tolist()
        return cls.of(middle, max((far - middle) / 2, 1e-6), nearest, 0)

    def log_odds(self, distance: float) -> float:
        return WORD_SLOPE * ((self.level - distance**2) / 2 / self.spread - self.cut)

    def fit_at(self, log_odds: float) -> float:
        """The x.q that these log-odds stand for."""
        return (log_odds / WORD_SLOPE + self.cut) * self.spread


def blank_handicaps(bearings: Bearings, pictures: Floats) -> Floats:
    """(n, width) -> (n,), in log-odds. A blank picture fits every text a little."""
    is_blank: Mask = (pictures @ bearings.blanks.T).max(axis=1) > _BLANK_COSINE
    return (WORD_SLOPE * _BLANK_HANDICAP * is_blank).astype(np.float32)


def background_of(bearings: Bearings, sample: NDArray[np.floating]) -> Floats:
    return np.vstack([sample, bearings.blanks[:_BLANKS_IN_BACKGROUND]], dtype=np.float32)


def picture_features(background: Floats, leading: Floats) -> tuple[float, dict[str, float]]:
    """From the query's distances to the background and to the first results, nearest first.

    -> its median distance, and the features that do not depend on a result. Each distance counts
    as the logarithm of its ratio to that median, so any descriptor and metric will do.
    """
    ordered = np.maximum(np.sort(background), 1e-6)
    near_tenth, median = (float(ordered[len(ordered) // parts]) for parts in (10, 2))
    third = max(float(leading[:3][-1]), 1e-9)
    return median, {
        "near_tenth": max(math.log(near_tenth / median), _CLOSEST_COUNTED),
        "third_nearest": max(math.log(third / median), _CLOSEST_COUNTED),
        "constant": 1,
    }


@dataclass(frozen=True)
class PictureJudge:
    median: float
    offset: float

    @classmethod
    def against(cls, background: Floats, leading: Floats) -> PictureJudge:
        median, features = picture_features(background, leading)
        return cls(median, sum(PICTURE_WEIGHTS[name] * value for name, value in features.items()))

    def log_odds(self, distance: float) -> float:
        ratio = max(distance / self.median, 1e-3)
        return PICTURE_WEIGHTS["distance"] * math.log(ratio) + self.offset
