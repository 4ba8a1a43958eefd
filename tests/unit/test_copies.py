from itertools import combinations
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy.fft import dctn

from lookalike.copies import (
    SHORTLIST,
    SIGNATURE_BYTES,
    CopyFinder,
    Fingerprint,
    find_copies,
    screen,
    signature,
)
from lookalike.copies.cosines import cosines
from tests.benchmarks import alterations
from tests.benchmarks.alterations import FURTHER_KINDS, KINDS, recompressed, scaled
from tests.unit.copy_pictures import blotches, page, part, photo, screenshot, shot, sky, stored

PHOTOS = ["astronaut", "chelsea", "coffee", "motorcycle_left"]
WHOLE = (0, 0, 1, 1)


def match(query, original):
    return CopyFinder(query).match(stored(original))


def called_copies(pictures):
    prints = [stored(picture) for picture in pictures]
    pairs = combinations(range(len(prints)), 2)
    return [(a, b) for a, b in pairs if CopyFinder(prints[a]).match(prints[b])]


def watermarked(picture, opacity=110):
    copy = picture.copy()
    centre, font = (copy.width / 2, copy.height / 2), ImageFont.load_default(copy.width / 7)
    ImageDraw.Draw(copy, "RGBA").text(centre, "SPECIMEN", (255, 255, 255, opacity), font, "mm")
    return copy


@pytest.mark.parametrize(
    ("kind", "relation", "altered"),
    [
        ("half_size_quality_40", "same", False),
        ("mirrored", "same", False),
        ("turned", "same", False),
        ("captioned", "same", True),
        ("half_crop", "query-is-crop", False),
        ("quarter_crop", "query-is-crop", False),
        ("straightened", "query-is-crop", False),
        ("bordered", "result-is-crop", False),
        ("retoned", "same", True),
        ("captioned_crop", "query-is-crop", True),
        ("enlarged", "same", False),
    ],
)
def test_each_kind_of_copy_is_found_in_both_directions(kind, relation, altered):
    opposite = {"query-is-crop": "result-is-crop", "result-is-crop": "query-is-crop"}
    for name, long_side in [("motorcycle_left", 192), ("coffee", 512)]:
        original = photo(name, long_side)
        copy = recompressed((KINDS | FURTHER_KINDS)[kind](original, Random(name)))
        there, back = match(copy, original), match(original, copy)
        assert (there.relation, there.altered) == (relation, altered)
        assert (back.relation, back.altered) == (opposite.get(relation, relation), altered)


@pytest.mark.parametrize("transpose", list(Image.Transpose))
def test_mirroring_and_turning_the_query_as_reported_gives_the_matched_region(transpose):
    original, box = photo("coffee"), (0.25, 0.125, 0.875, 0.75)
    query = part(original, *box).transpose(transpose)

    found = match(query, original)

    restored = (ImageOps.mirror(query) if found.mirrored else query).rotate(
        -found.rotation, expand=True
    )
    assert np.array_equal(restored, part(original, *box))
    assert found.region == pytest.approx(box, abs=0.005)
    assert found.query_region == WHOLE


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("angle", [7, 33, 200])
def test_a_crop_at_any_angle_reports_that_angle(angle, mirrored):
    original = photo("astronaut")
    query = part(original.rotate(angle, Image.Resampling.BICUBIC), 0.2, 0.2, 0.8, 0.8)
    found = match(ImageOps.mirror(query) if mirrored else query, original)
    assert (found.relation, found.rotation, found.mirrored) == ("query-is-crop", angle, mirrored)


def test_two_crops_that_overlap_report_what_they_share():
    original = photo("motorcycle_left", 512)
    found = match(part(original, 0, 0, 0.7, 0.8), part(original, 0.3, 0.2, 1, 1))
    assert found.relation == "overlap"
    assert found.query_region == pytest.approx((3 / 7, 0.25, 1, 1), abs=0.01)
    assert found.region == pytest.approx((0, 0, 4 / 7, 0.75), abs=0.01)


def test_a_watermarked_or_squashed_photo_is_a_copy():
    for original in map(photo, PHOTOS):
        assert match(watermarked(original), original).altered
        assert match(original.resize((224, 300)), original).relation == "same"


@pytest.mark.parametrize(
    "make",
    [
        sky,
        page,
        screenshot,
        lambda _: Image.new("RGB", (300, 200), "teal"),
        lambda _: photo("horse"),
    ],
    ids=["sky", "page", "screenshot", "flat", "silhouette"],
)
def test_a_picture_with_few_features_matches_its_resized_copy(make):
    original = make(1)
    for copy in (recompressed(scaled(original, 0.5), 40), scaled(original, 0.77)):
        found = match(copy, original)
        assert (found.relation, found.mirrored, found.rotation) == ("same", False, 0)
        assert not found.altered


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1, 900), (900, 2), (1000, 30), (17, 17)])
def test_a_picture_of_any_shape_matches_itself_and_no_photo(size):
    noise = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8)
    for picture in (Image.fromarray(noise), Image.new("RGB", size, "red")):
        assert CopyFinder(picture).match(Fingerprint.of(picture)).relation == "same"
        assert match(picture, photo("coffee")) is None
        assert match(photo("coffee"), picture) is None


def test_any_crop_of_a_repeating_or_plain_picture_gives_a_sane_answer():
    random = Random(0)
    for _ in range(25):
        original = random.choice([photo("chessboard_GRAY"), photo("brick"), photo("horse"), sky(0)])
        left, top = random.uniform(0, 0.9), random.uniform(0, 0.9)
        crop = part(
            original, left, top, random.uniform(left + 0.02, 1), random.uniform(top + 0.02, 1)
        )
        if found := match(crop, original):
            for left, top, right, bottom in (found.region, found.query_region):
                assert 0 <= left < right <= 1 and 0 <= top < bottom <= 1
            assert 0 < found.strength <= 1
        assert match(crop, photo("chelsea")) is None


def test_different_skies_are_not_copies():
    assert called_copies([sky(seed) for seed in range(8)]) == []


def test_flat_pictures_of_another_colour_or_shape_are_not_copies():
    flats = [Image.new("RGB", (90, 60), c) for c in ("#808080", "#868686", "#8c7c80", "black")]
    assert called_copies([*flats, Image.new("RGB", (90, 90), "black")]) == []


def test_different_documents_and_screenshots_of_one_layout_are_not_copies():
    assert called_copies([page(seed) for seed in range(3)]) == []
    assert called_copies([screenshot(seed) for seed in range(3)]) == []


@pytest.mark.parametrize("line", [0, 14, 29])
def test_form_letters_that_differ_in_one_line_are_not_copies(line):
    assert match(page(1, [line]), page(2, [line])) is None


def test_a_blank_page_is_not_the_original_of_a_written_one():
    blank = Image.new("RGB", (400, 300), "white")
    titled = blank.copy()
    ImageDraw.Draw(titled).text((20, 20), "Agenda", "black", ImageFont.load_default(30))
    assert match(titled, blank) is None


@pytest.mark.parametrize(
    "decorate",
    [
        lambda picture: alterations.captioned(picture, Random(1)),
        lambda picture: watermarked(picture, 255),
        lambda picture: ImageOps.expand(ImageOps.expand(picture, 20, "gold"), 30, "maroon"),
    ],
    ids=["caption", "watermark", "border"],
)
def test_pictures_that_share_only_a_decoration_are_not_copies(decorate):
    pictures = [photo("chelsea"), photo("coffee"), sky(1), sky(2), sky(3)]
    assert called_copies([decorate(picture.resize((300, 200))) for picture in pictures]) == []


@pytest.mark.parametrize("scene", ["coffee", "rocket"])
def test_shots_of_a_burst_are_not_copies(scene):
    scene = photo(scene)
    shaken = [shot(scene, shift) for shift in [(0, 0), (3, 1), (-9, 6)]]
    moved = [shot(scene, subject_at=place) for place in [(150, 100), (160, 102), (250, 90)]]
    assert called_copies(shaken + moved) == []


def test_two_views_of_one_scene_are_not_copies():
    assert match(photo("motorcycle_left"), photo("motorcycle_right")) is None


def test_a_product_in_another_colour_is_not_a_copy():
    red, green, blue = photo("coffee").split()
    assert match(Image.merge("RGB", (blue, green, red)), photo("coffee")) is None


def test_a_shortlist_gives_its_copies_in_order_and_skips_images_that_are_gone():
    original = photo("chelsea")
    rows = {row: stored(photo("coffee")) for row in range(20)}
    rows |= {3: stored(ImageOps.mirror(original)), 18: stored(original), 19: None}

    found = find_copies(stored(part(original, 0.3, 0.3, 0.8, 0.8)), range(19, -1, -1), rows.get)

    assert [(row, it.match.mirrored) for row, it in found] == [(18, False), (3, True)]


@pytest.mark.parametrize("kind", KINDS)
def test_screening_brings_the_original_from_the_end_of_the_pool_to_the_front(kind):
    pool = [signature(photo(name)) for name in PHOTOS]
    others = [signature(blotches(seed)) for seed in range(70)]
    for position, name in enumerate(PHOTOS, len(others)):
        copy = signature(KINDS[kind](photo(name), Random(name)))
        order = screen(copy, others + pool)
        assert order[0] == position
        assert sorted(order) == list(range(len(others + pool)))


def test_screening_finds_a_crop_of_the_query_and_keeps_the_nearest_by_descriptor():
    original = photo("coffee")
    pool = [
        Image.new("RGB", (1, 1), "blue"),
        *map(blotches, range(40)),
        part(original, 0.4, 0, 1, 0.5),
    ]
    order = screen(signature(original), [signature(picture) for picture in pool])
    assert order[:2] == [41, 0]
    assert {1, 2, 3} < set(order[:SHORTLIST])
    assert {len(signature(picture)) for picture in pool} == {SIGNATURE_BYTES}
    assert screen(signature(original), []) == []


def test_window_coefficients_are_the_cosine_transform_of_the_window():
    plane = np.random.default_rng(0).random((16, 16))
    first, last = cosines(0.5, 4, 16, 3)[:, 0], cosines(0.5, 4, 16, 3)[:, -1]
    window = np.kron(plane[:8, 8:], np.ones((32, 32)))
    assert first @ plane @ last.T == pytest.approx(
        dctn(window, norm="ortho")[:3, :3] / 256, abs=1e-4
    )
