"""Where words are cut, on made-up fits: unrelated pictures near 0, and matches well above."""

import numpy as np

from lookalike.finding.relevance import BACKGROUND_SIZE, WordJudge, chance

LEVEL, SPREAD = 1.2, 0.02


def distance(fit):
    return np.sqrt(LEVEL - 2 * SPREAD * fit)


def relevance(fit, matches, best=6.5, others=0, meaninglessness=0):
    """Of one fit, in a collection whose sample holds this many matches."""
    rest = others + np.linspace(-1.5, 1.5, BACKGROUND_SIZE - matches)
    background = distance(np.concatenate([rest, np.linspace(3.6, best, matches)]))
    judge = WordJudge.of(LEVEL, SPREAD, background, distance(best), meaninglessness)
    return chance(judge.log_odds(distance(fit)))


def test_a_middling_fit_is_a_match_only_where_the_thing_is_common():
    assert relevance(3, matches=1) < relevance(3, matches=10) < 0.5 < relevance(3, matches=30)


def test_it_is_no_match_if_everything_else_fits_nearly_as_well():
    assert relevance(3, matches=30, others=1.8) < 0.5


def test_a_collection_of_nothing_else_keeps_its_clear_matches():
    assert relevance(3.6, matches=BACKGROUND_SIZE) > 0.5


def test_gibberish_that_fits_many_pictures_is_not_taken_for_a_common_thing():
    often, once = (relevance(4, matches, best=5, meaninglessness=1) for matches in (100, 1))
    assert often == once < 0.5
