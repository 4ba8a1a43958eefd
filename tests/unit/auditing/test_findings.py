import numpy as np
import pytest
from PIL import Image, ImageFilter
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors

from lookalike.auditing import neighbours, tags
from lookalike.auditing.clarity import Clarity
from lookalike.auditing.findings import Subject, audit
from tests.support.pictures import scene

CLASSES = ["cat", "dog", "fox", "owl"]


def classes(count, seed=0, width=24):
    """Vectors around one centre for each class, and the class of each."""
    chance = np.random.default_rng(seed)
    kinds = np.arange(count) % len(CLASSES)
    vectors = chance.normal(size=(len(CLASSES), width))[kinds]
    vectors += chance.normal(scale=0.5, size=vectors.shape)
    return vectors.astype(np.float16), [CLASSES[kind] for kind in kinds]


def subject(*own, splits=(), **more):
    return Subject(frozenset(own), frozenset(splits), **more)


def found(subjects, vectors, kind, are_copies=lambda first, second: False):
    return [it for it in audit(subjects, vectors, are_copies) if it.kind == kind]


@pytest.mark.parametrize(("seed", "one_in"), [(0, 99), (1, 21), (2, 21)])
def test_swapped_tags_come_first_with_the_true_one(seed, one_in):
    vectors, truth = classes(200, seed)
    swapped = {place: truth[(place + 1) % 200] for place in range(seed, 200, one_in)}
    subjects = [subject(swapped.get(place, tag)) for place, tag in enumerate(truth)]
    findings = audit(subjects, vectors, lambda first, second: False)
    assert {(it.kind, it.place, it.tag, it.likelier) for it in findings[: len(swapped)]} == {
        ("wrong-tag", place, tag, truth[place]) for place, tag in swapped.items()
    }
    assert {it.kind for it in findings[len(swapped) :]} <= {"outlier"}


def test_swaps_are_found_even_if_one_tag_in_seven_is_wrong():
    vectors, truth = classes(200, 3)
    swapped = {place: truth[(place + 1) % 200] for place in range(3, 200, 7)}
    subjects = [subject(swapped.get(place, tag)) for place, tag in enumerate(truth)]
    doubted = {it.place for it in found(subjects, vectors, "wrong-tag")}
    assert doubted == swapped.keys()


def test_a_tag_that_pictures_do_not_show_is_not_doubted():
    vectors, truth = classes(400)
    years = np.random.default_rng(1).choice(["1998", "2004", "2019"], 400)
    subjects = [subject(tag, year) for tag, year in zip(truth, years, strict=True)]
    assert len(found(subjects, vectors, "wrong-tag")) <= 8


def test_a_missing_tag_is_found_unless_tagging_has_hardly_begun():
    vectors, truth = classes(200)
    subjects = [subject(tag, *["pet"] * (tag in ("cat", "dog"))) for tag in truth]
    subjects[0], subjects[2] = subject("cat"), subject()
    missing = {(it.place, it.tag) for it in found(subjects, vectors, "missing-tag")}
    assert missing == {(0, "pet"), (2, "fox")}
    subjects[80:] = [subject()] * 120
    assert [it.place for it in found(subjects, vectors, "missing-tag")] == [0]


def test_a_few_strays_are_outliers_even_when_they_resemble_each_other():
    vectors, truth = classes(300)
    vectors[:4] = vectors[4] + np.linspace(3, 3.1, 4)[:, None]
    outliers = found([subject(tag) for tag in truth], vectors, "outlier")
    assert {it.place for it in outliers[:4]} == {0, 1, 2, 3}


def test_copies_are_found_across_splits_and_under_other_tags():
    vectors, truth = classes(200)
    subjects = [subject(tag, splits=["train"]) for tag in truth]
    vectors[[100, 101, 102, 103]] = vectors[[0, 1, 2, 3]] + 0.01
    subjects[0] = subject("cat", splits=["test"])
    subjects[1] = subject("owl", splits=["train"])
    subjects[3] = subject("owl", splits=["test"])  # near by its vector, and no copy
    subjects[6] = subject("fox", splits=["train", "test"], files=2)
    subjects[8] = subject("cat", "dog", splits=["train"], files=2)
    compared = []

    def are_copies(*pair):
        compared.append(sorted(pair))
        return 3 not in pair

    findings = audit(subjects, vectors, are_copies)
    assert sorted(compared) == [[0, 100], [1, 101], [3, 103]]
    assert [(it.place, it.other) for it in findings if it.kind == "leak"] == [(6, None), (100, 0)]
    conflicts = {
        (it.place, it.tag, it.likelier, it.other) for it in findings if it.kind == "conflict"
    }
    assert conflicts == {(8, "dog", "cat", None), (1, "owl", "dog", 101)}


@pytest.mark.parametrize("count", [0, 1, 2, 9, 40])
@pytest.mark.parametrize("own", [(), ("cat",)])
def test_small_sets_and_equal_vectors_give_no_finding(count, own):
    assert audit([subject(*own)] * count, np.ones((count, 8), np.float16), lambda *_: True) == []


def test_ridge_leaves_each_image_out_as_a_fit_without_it_would():
    vectors, truth = classes(40)
    given = np.array([[tag == it for it in CLASSES] for tag in truth], np.float32)
    scores = tags.Ridge(vectors, csr_array(given), np.ones(40, bool)).left_out(np.arange(3))
    wide = vectors.astype(float)
    for place in range(3):
        model = Ridge(tags.PENALTY * wide.var(axis=0).sum())
        model.fit(np.delete(wide, place, 0), np.delete(given, place, 0))
        assert scores[place] == pytest.approx(model.predict(wide[[place]])[0], abs=1e-3)


@pytest.mark.parametrize(("count", "least_recall"), [(300, 0.999), (6_000, 0.95)])
def test_neighbours_agree_with_a_full_scan(count, least_recall):
    vectors, _ = classes(count, width=8)
    among = np.flatnonzero(np.arange(count) % 10)
    near = neighbours.find_neighbours(vectors, among)
    wide = vectors.astype(np.float32)
    scan = NearestNeighbors(n_neighbors=neighbours.COUNT).fit(wide[among])
    expected = among[scan.kneighbors(return_distance=False)]
    assert (near.places[among, :, None] == expected[:, None]).any(axis=2).mean() >= least_recall
    measured = np.linalg.norm(wide[near.places] - wide[:, None], axis=2)
    np.testing.assert_allclose(near.distances, measured, atol=1e-2)


def shaken(picture):
    pixels = np.asarray(picture, float)
    return Image.fromarray(np.mean([np.roll(pixels, it, 1) for it in range(12)], 0).astype("uint8"))


@pytest.mark.parametrize("size", [(384, 288), (1536, 1152)])
def test_blur_is_told_from_a_soft_background_and_from_dimness(size):
    sharp = scene(3, "green", size).convert("L").convert("RGB")
    soft = sharp.filter(ImageFilter.GaussianBlur(size[0] / 128))
    portrait = soft.copy()
    portrait.paste(sharp.crop(middle := tuple(at * n // 3 for n in (1, 2) for at in size)), middle)
    dim = sharp.point(lambda level: level // 3)
    pictures = [sharp, portrait, dim, soft, shaken(sharp.resize((384, 288)))]
    measured = [Clarity.from_bytes(Clarity.of(it).to_bytes()) for it in pictures]
    assert [it.blur > 0.5 for it in measured] == [False, False, False, True, True]
    assert all(it.blankness < 0.5 for it in measured)


def test_grain_is_blank_and_one_word_on_a_page_is_not():
    grain = np.random.default_rng(0).normal(20, 4, (300, 400, 3)).astype(np.uint8)
    page = Image.new("RGB", (400, 300), "white")
    blanks = [Image.fromarray(grain), page.copy(), Image.new("RGB", (1, 1))]
    page.paste("black", (40, 40, 70, 43))
    assert [Clarity.of(it).blankness > 0.5 for it in (*blanks, page)] == [True, True, True, False]
