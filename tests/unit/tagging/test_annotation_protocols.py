import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_fscore_support

from lookalike.errors import BadInput
from lookalike.evaluation.annotation import Labelled, evaluate, image_scores, word_scores


def test_the_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    words = [f"w{at}" for at in range(12)]
    confidence = rng.random((80, 12))
    present, given = rng.random((80, 12)) < confidence**2, rng.random((80, 12)) < 0.4
    given[:, 0] = False
    truth = [[words[at] for at in np.flatnonzero(row)] for row in present]
    answers = [
        [(words[at], confidence[row, at]) for at in np.flatnonzero(given[row])] for row in range(80)
    ]

    p, r, _, _ = precision_recall_fscore_support(present, given, average="macro", zero_division=0)
    per_word = word_scores(answers, truth, words)
    assert (per_word.precision, per_word.recall) == pytest.approx((p, r))
    assert (per_word.f1, per_word.recalled_words) == pytest.approx((2 * p * r / (p + r), 11))

    per_image = image_scores(answers, truth)
    micro = precision_recall_fscore_support(present, given, average="micro")[:3]
    assert (per_image.precision, per_image.recall, per_image.f1) == pytest.approx(micro)
    right, stated = calibration_curve(present[given], confidence[given], n_bins=10)
    sizes = np.histogram(confidence[given], 10, (0, 1))[0]
    assert per_image.calibration_error == pytest.approx(
        np.average(abs(right - stated), None, sizes)
    )


def test_no_suggestions_score_nothing():
    scores = image_scores([[], []], [["a"], ["b"]])
    assert (scores.f1, scores.tags_per_image, scores.calibration) == (0, 0, [])


def labelled(size, seed, tags_of):
    kinds = np.arange(size) % 4
    vectors = 4 * np.eye(16)[kinds] + np.random.default_rng(seed).normal(0, 0.2, (size, 16))
    return Labelled(vectors.astype(np.float32), [tags_of(kind) for kind in kinds])


def test_separate_classes_are_scored_as_perfect_under_each_protocol():
    report = evaluate(*(labelled(size, size, lambda kind: [f"c{kind}"]) for size in (104, 8)))
    assert (report.top, report.queries, report.learned.tagged) == (1, 8, 104)
    assert report.learned.per_word.f1 == report.learned.per_image.f1 == 1
    assert [(run.tagged, run.per_word.f1) for run in report.few_labels] == [(100, 1)]
    assert (report.coded_classes.classes, report.coded_classes.accuracy) == (4, 1)


def test_the_answers_do_not_see_the_test_labels():
    train = labelled(40, 0, lambda kind: [f"c{kind}", f"d{kind}"])
    report = evaluate(train, labelled(8, 1, lambda kind: [f"c{(kind + 1) % 4}"]))
    assert (report.top, report.coded_classes) == (5, None)
    assert report.learned.per_image.tags_per_image == 2
    assert report.learned.per_image.f1 == report.adaptive_per_image.f1 == 0


def test_splits_with_no_tag_in_common_are_refused():
    with pytest.raises(BadInput, match="no tag is on both"):
        evaluate(labelled(8, 0, lambda _: ["a"]), labelled(4, 1, lambda _: ["b"]))
