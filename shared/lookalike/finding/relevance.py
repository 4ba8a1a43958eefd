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
WORD_CUT = 2.4
_CLEAR_FIT = 3.5  # hardly any picture fits a word this well by accident
_COMMON_SHARE = 0.1  # of the collection, with a clear fit
_HIGHEST_LEVEL = 2.0  # a median fit beyond this belongs to the matches themselves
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
class WordCuts:
    """The fit at which a picture is as likely wanted as not, for a rare and for a common thing.

    A clear best result raises the cut, as a middling fit is then something else. But where many
    pictures fit clearly, the best of them is high by chance, and a middling one is more likely one
    of them, unless the whole collection resembles the thing.
    """

    rare: float = WORD_CUT
    rare_rise: float = 0.45
    common: float = 1.8
    common_rise: float = 0.25
    common_level: float = 0.5

    def at(self, best: float, background: Floats) -> float:
        """From the best fit, and the fits of a sample of the collection."""
        excess = max(best - _CLEAR_FIT, 0)
        level = min(max(float(np.median(background)), 0), _HIGHEST_LEVEL)
        if_rare = self.rare + self.rare_rise * excess
        if_common = self.common + self.common_rise * excess + self.common_level * level
        commonness = min(float(np.mean(background > _CLEAR_FIT)) / _COMMON_SHARE, 1)
        return if_rare + commonness * (if_common - if_rare)


@dataclass(frozen=True)
class WordJudge:
    """For unit pictures x and a query q, |x - q|^2 = 1 + |q|^2 - 2 x.q, which gives the fit x.q."""

    level: float  # the squared distance at which the fit is 0
    spread: float
    cut: float = WORD_CUT

    @classmethod
    def of(
        cls, level: float, spread: float, background: Floats, nearest: float, meaninglessness: float
    ) -> WordJudge:
        """From the query's distances to the background and to its first result."""
        handicap = _NONSENSE_HANDICAP * meaninglessness
        best, fits = (level - nearest**2) / 2 / spread, (level - background**2) / 2 / spread
        return cls(level, spread, WordCuts().at(best, fits - handicap) + handicap)

    @classmethod
    def against(cls, background: Floats, nearest: float) -> WordJudge:
        """For words mixed with pictures, whose level and spread only the collection can tell."""
        middle, far = np.quantile(np.square(background), [0.5, 0.84]).tolist()
        return cls.of(middle, max((far - middle) / 2, 1e-6), background, nearest, 0)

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
