from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score, precision_recall_curve

from lookalike.evaluation import retrieval, sweeps
from lookalike.evaluation.dataset import Item
from lookalike.evaluation.retrieval import Protocol


def items(*tags, test=()):
    return [Item(Path(), list(each), is_test=row in test) for row, each in enumerate(tags)]


def blobs(classes, each, spread):
    chance = np.random.default_rng(0)
    labels = np.arange(classes * each) % classes
    points = chance.normal(size=(classes, 8))[labels] + spread * chance.normal(
        size=(len(labels), 8)
    )
    return points.astype(np.float16), labels


@pytest.mark.parametrize("metric", retrieval.METRICS)
def test_ranking_scores_agree_with_scikit_learn(metric):
    vectors, labels = blobs(4, 14, 1.5)
    found = retrieval.score_ranking(vectors, Protocol(items(*map(str, labels))), metric)
    distances = cdist(vectors, vectors, metric)
    averages, curves, hits = [], [], []
    for row in range(len(labels)):
        truth, score = np.delete(labels == labels[row], row), -np.delete(distances[row], row)
        averages.append(average_precision_score(truth, score))
        precision, recall, _ = (each[:-1] for each in precision_recall_curve(truth, score))
        curves.append([precision[recall >= step / 20].max() for step in range(21)])
        hits.append(truth[np.argsort(-score)[:20]].sum())
    assert found.mean_average_precision == pytest.approx(np.mean(averages))
    assert found.curve == pytest.approx(np.mean(curves, axis=0))
    assert found.precision_at[20] == pytest.approx(np.mean(hits) / 20)
    assert found.recall_at[20] == pytest.approx(np.mean(hits) / 13)
    assert found.precision_at[100] == pytest.approx(13 / 55)


def test_test_images_search_the_training_images_for_any_shared_tag():
    protocol = Protocol(items("ab", "c", "b", "", "bc", "z", test=(4, 5)))
    assert (protocol.queries, protocol.searched.tolist()) == ([4], [0, 1, 2])
    assert protocol.relevant(4).tolist() == [True, True, True, False, False, False]


def test_an_image_alone_in_its_class_is_searched_but_does_not_ask():
    protocol = Protocol(items("a", "a", "b"))
    assert (protocol.queries, protocol.searched.tolist()) == ([0, 1], [0, 1, 2])


@pytest.mark.parametrize(("size", "count"), [(30, 30), (5_000, 1_000), (1_000_000, 100)])
def test_fewer_queries_are_asked_of_larger_sets(size, count):
    assert len(set(retrieval.sample_queries(range(size), size))) == count


def test_the_nearest_cluster_loses_some_of_what_exact_search_finds():
    vectors, labels = blobs(4, 30, 1)
    protocol = Protocol(items(*map(str, labels)))
    exact, clustered, auto = retrieval.compare_strategies(vectors, protocol)[:3]
    full = retrieval.score_ranking(vectors, protocol, "euclidean")
    assert exact.precision == pytest.approx(full.precision_at[20])
    assert exact.recall == auto.recall == 1
    assert 0.2 < clustered.recall < 0.9


def test_a_caption_is_found_at_its_rank_and_a_tie_is_a_loss():
    vectors = np.array([[0], [1], [2], [2]], np.float16)
    found = retrieval.score_texts(vectors, np.array([[0.1], [0.1], [2]], np.float32), [0, 1, 2])
    assert found.recall_at == {1: pytest.approx(1 / 3), 5: 1, 10: 1}


def test_cluster_scores_of_a_small_case_worked_out():
    # The four images score precision 1/2, 1/2, 0, 0 and recall 1, 1, 0, 0.
    assert sweeps.cluster_scores(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1])) == (0.25, 0.5)


def test_a_collection_is_drawn_evenly_from_no_more_classes_than_it_needs():
    classes = [np.arange(start, start + 30) for start in range(0, 300, 30)]
    for images, counts in [(50, [17, 17, 16]), (100, [25] * 4)]:
        rows, truth = sweeps.draw(classes, images, clusters=3, seed=0)
        assert len(set(rows)) == images
        assert np.bincount(truth).tolist() == counts
        assert len(set(zip(rows // 30, truth, strict=True))) == len(counts)


def test_sweeps_are_perfect_on_separate_classes_and_stop_at_the_size_of_the_set():
    vectors, labels = blobs(7, 10, 0.01)
    found = sweeps.run_sweeps(vectors, sweeps.classes_of([[str(label)] for label in labels]))
    assert [(it.varies, len(it.points)) for it in found] == [
        ("clusters", 11),
        ("images", 3),
        ("images", 3),
    ]
    assert {(point.precision, point.recall) for point in found[1].points} == {(1, 1)}
    assert found[0].points[-1].recall < 1  # 12 clusters must split 7 classes
