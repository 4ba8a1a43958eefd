import numpy as np
from sklearn.metrics import precision_score

from lookalike.tagging.trust import THRESHOLDS, Checks, Tally


def checks_of(*pictures):
    tally = Tally()
    for picture in pictures:
        tally.add(*picture)
    return tally.checks()


def test_the_share_that_is_right_is_the_precision_at_each_threshold():
    rng = np.random.default_rng(0)
    confidences = rng.integers(101, size=300) / 100
    truth = rng.random(300) < confidences
    pairs = zip(confidences, truth, strict=True)
    found = checks_of(*(({"a": it}, ["a" if true else "b"], []) for it, true in pairs))["a"]
    assert (found.examples, found.others) == (truth.sum(), (~truth).sum())
    for threshold, right, wrong in zip(THRESHOLDS, found.right, found.wrong, strict=True):
        assert right / (right + wrong) == precision_score(truth, confidences >= threshold / 100)


def test_a_picture_counts_only_against_what_it_was_asked():
    offered = {"birds": 0.9, "birds|wren": 0.9, "cat": 0.9}
    found = checks_of(
        (offered, ["birds"], []), (offered, [], ["cat"]), (offered, ["birds|tit"], [])
    )
    assert {tag: (found[tag].right[0], found[tag].wrong[0]) for tag in offered} == {
        "birds": (2, 0),
        "birds|wren": (0, 1),
        "cat": (0, 3),
    }


def test_the_words_claim_no_more_than_was_checked():
    def words(examples, others, right, wrong):
        return Checks(examples, others, [right] * 7, [wrong] * 7).in_words

    assert words(200, 900, 190, 10) == "At 80%, about 19 of 20 are right."
    assert words(999, 900, 999, 1) == "At 80%, about 19 of 20 are right."
    assert words(4, 50, 3, 0) == "At 80%, 3 of 3 checked are right; 6 more examples would help."
    assert "mistakes would not show" in words(40, 0, 40, 0)
    assert "None of its examples" in words(2, 50, 0, 0)
    assert "unchecked" in words(0, 50, 0, 3)
