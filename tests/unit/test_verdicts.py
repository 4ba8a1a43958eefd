"""What is said of two files: pairs of each kind, of other photos than any was tuned on."""

import io
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from lookalike.copies.judging import judge
from lookalike.copies.marking import marking
from lookalike.copies.rounding import Rounding
from lookalike.errors import NotFound
from lookalike.verdicts import Verdict
from tests.benchmarks import pairs
from tests.benchmarks.alterations import captioned, scaled
from tests.benchmarks.pairs import opened, pair, saved
from tests.unit.copy_pictures import candidate, page, part, photo, sky
from tests.unit.imaging.samples import dng

PHOTOS = ["coffee", "chelsea"]


def verdict_on(files):
    """The same whichever file comes first."""
    first, second = map(candidate, files)
    verdict, turned = judge(first, second), judge(second, first).swapped()
    assert verdict.kind == turned.kind
    assert verdict.kind == "similar" or verdict.better == turned.better
    return verdict


@pytest.mark.parametrize("kind", pairs.DISTINCT)
def test_two_pictures_that_an_owner_wants_both_of_are_similar_at_most(kind):
    assert verdict_on(pair(kind, photo("coffee"), 1)).kind == "similar"


def exposed(picture, seed, noise, gain=1.0):
    grain = np.random.default_rng(seed).normal(0, noise, (picture.height, picture.width, 3))
    return Image.fromarray((np.asarray(picture) * gain + grain).round().clip(0, 255).astype("u1"))


@pytest.mark.parametrize("saving", [{"quality": 75}, {"quality": 92}, {"kind": "PNG"}], ids=str)
@pytest.mark.parametrize("gain", [1, 0.97, 1.04, 1.11])
def test_frames_with_the_faintest_grain_are_distinct_in_any_light(gain, saving):
    frames = exposed(photo("coffee"), 1, 1.2), exposed(photo("coffee"), 2, 1.2, gain)
    assert verdict_on([saved(it, **saving) for it in frames]).are_distinct


def test_a_frame_in_another_light_is_distinct_though_it_was_made_smaller():
    lighter = scaled(exposed(photo("coffee"), 1, 1.2, 1.11), 0.6)
    assert verdict_on([saved(photo("coffee")), saved(lighter)]).traits == ("relit",)


def test_a_frame_in_which_something_stands_at_the_edge_is_no_watermarked_version():
    frames = [exposed(photo("coffee", 600), seed, 3) for seed in (1, 2)]
    frames[1] = pairs.watermarked(frames[1], Random(1))
    assert verdict_on([saved(it, quality=90) for it in frames]).traits == ("exposure",)


@pytest.mark.parametrize(
    ("enhancer", "amount"), [(ImageEnhance.Brightness, 0.87), (ImageEnhance.Contrast, 0.8)]
)
def test_a_file_that_was_retoned_is_a_version_of_its_source(enhancer, amount):
    original = saved(photo("chelsea"), quality=90)
    verdict = verdict_on([original, saved(enhancer(opened(original)).enhance(amount), quality=90)])
    assert (verdict.kind, verdict.traits) == ("versions", ("retoned",))


@pytest.mark.parametrize(
    ("first", "second"), [(88, 85), (85, 88), (92, 90), (90, 92), (95, 94), (75, 92), (94, 100)]
)
def test_a_jpeg_is_kept_before_one_that_was_saved_from_it_at_any_quality(first, second):
    original = saved(photo("coffee"), quality=first)
    verdict = verdict_on([original, saved(opened(original), quality=second)])
    assert (verdict.kind, verdict.better) == ("copies", 0)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda it: opened(saved(it, "WEBP", quality=70)),
        lambda it: it.filter(ImageFilter.SHARPEN),
        lambda it: it.filter(ImageFilter.GaussianBlur(2.5)),
    ],
    ids=["through WebP", "strongly sharpened", "strongly blurred"],
)
def test_a_lossless_file_is_kept_before_a_spoilt_one(spoil):
    original = photo("motorcycle_left", 300)
    verdict = verdict_on([saved(original, "PNG"), saved(spoil(original), "PNG")])
    assert (verdict.kind, verdict.better) == ("copies", 0)


def test_a_spot_in_another_colour_is_no_copy():
    planes = np.array(photo("coffee").convert("YCbCr"))
    plain = Image.fromarray(planes, "YCbCr").convert("RGB")
    planes[112:128, 176:192, 1] += 35
    spotted = Image.fromarray(planes, "YCbCr").convert("RGB")
    assert verdict_on([saved(plain, "PNG"), saved(spotted, "PNG")]).kind == "similar"


@pytest.mark.parametrize(
    ("kind", "trait"),
    [
        ("crop", "crop"),
        ("black and white", "grey"),
        ("captioned", "marked"),
        ("watermarked", "marked"),
    ],
)
def test_a_deliberate_version_is_no_copy_and_no_keeper(kind, trait):
    assert verdict_on(pair(kind, photo("coffee", 600), 1)) == Verdict("versions", 0, (trait,))


@pytest.mark.parametrize("name", PHOTOS)
@pytest.mark.parametrize(
    "kind", ["shrunk", "enlarged", "blurred", "recompressed", "rewrapped", "sharpened", "trimmed"]
)
def test_the_copy_with_more_real_detail_is_the_better(kind, name):
    verdict = verdict_on(pair(kind, photo(name, 600), 2))
    assert (verdict.kind, verdict.better) == ("copies", 0)


def test_an_enlargement_of_a_thumbnail_is_a_copy_though_it_has_flaws_of_its_own():
    original = photo("coffee", 600)
    blown_up = scaled(opened(saved(scaled(original, 0.25), quality=70)), 6)
    verdict = verdict_on([saved(original, quality=90), saved(blown_up, quality=92)])
    assert verdict == Verdict("copies", 0, ("enlarged",))


def test_a_picture_with_no_fine_detail_is_kept_at_its_larger_size():
    assert verdict_on([saved(sky(1), "PNG"), saved(scaled(sky(1), 0.5), "PNG")]).better == 0


def test_a_mirrored_file_is_a_copy_that_says_so():
    original = saved(photo("coffee", 301), quality=90)
    verdict = verdict_on([original, saved(ImageOps.mirror(opened(original)), quality=80)])
    assert verdict == Verdict("copies", 0, ("compressed", "mirrored"), verdict.is_slight)


@pytest.mark.parametrize("place", [(300, 400), (607, 862), (4, 2)])
def test_one_digit_is_noticed_and_marked_wherever_it_stands(place):
    def numbered(digit):
        picture = page(1)
        ImageDraw.Draw(picture).rectangle((*place, place[0] + 8, place[1] + 12), "white")
        ImageDraw.Draw(picture).text(place, digit, "dimgray")
        return saved(picture, quality=90)

    files = numbered("3"), numbered("8")
    assert verdict_on(files).traits == ("detail",)
    [(box, other_box)] = marking(*map(candidate, files)).places
    assert box == other_box
    assert np.allclose(np.multiply(box[:2], (620, 877)), place, atol=12)


def test_a_difference_is_marked_in_each_picture_though_one_is_a_crop():
    whole = photo("coffee", 600)
    crop = part(whole, 0.5, 0, 1, 1)
    ImageDraw.Draw(crop).rectangle((150, 200, 160, 210), "blue")
    found = marking(candidate(saved(crop, "PNG")), candidate(saved(whole, "PNG")))
    assert np.allclose(found.shared, [(0, 0, 1, 1), (0.5, 0, 1, 1)], atol=0.01)
    [(in_crop, in_whole)] = found.places
    assert np.allclose([in_crop[:2], in_whole[:2]], [(0.5, 0.5), (0.75, 0.5)], atol=0.04)


def test_a_raw_file_and_its_jpeg_are_versions():
    picture = photo("coffee", 600)
    files = [dng(picture, preview_side=600), saved(picture, quality=95)]
    assert verdict_on(files) == Verdict("versions", 0, ("developed",))


def test_transparency_is_not_given_up():
    flat = photo("coffee", 400)
    ImageDraw.Draw(flat).rectangle((0, 0, 40, 400), "white")
    clear = flat.convert("RGBA")
    ImageDraw.Draw(clear).rectangle((0, 0, 30, 400), (255, 255, 255, 0))
    assert verdict_on([saved(clear, "PNG"), saved(flat, "PNG")]) == Verdict(
        "copies", 0, ("flattened",)
    )
    assert "transparent" in verdict_on([saved(clear.reduce(2), "PNG"), saved(flat, "PNG")]).traits


@pytest.mark.parametrize("size", [(1, 1), (7, 7), (16, 16), (700, 2), (9, 3_000)])
def test_an_icon_or_a_strip_is_a_copy_only_with_equal_pixels(size):
    picture = Image.new("RGB", size, "teal")
    assert verdict_on([saved(picture, "PNG"), saved(picture, "BMP")]).kind == "copies"
    dotted = picture.copy()
    dotted.putpixel((0, 0), (2, 130, 131))
    assert verdict_on([saved(picture, "PNG"), saved(dotted, "PNG")]).kind != "copies"


def test_a_motion_photo_is_not_replaced_by_its_still():
    film = saved(photo("coffee"), xmp=b'<x:xmpmeta GCamera:MotionPhoto="1"></x:xmpmeta>') + b"film"
    assert verdict_on([film, saved(photo("coffee"))]) == Verdict("versions", 0, ("still",))


def test_a_file_that_cannot_be_read_is_never_vouched_for():
    def offline():
        raise NotFound("The folder is offline.")

    file = saved(photo("coffee"))
    verdict = judge(candidate(file), candidate(file, offline))
    assert (verdict.traits, verdict.are_distinct) == (("unread",), True)


def test_pages_skies_and_photos_with_one_caption_are_unrelated():
    def lettered(picture):
        return captioned(picture.resize((300, 200)), Random(1))

    for pictures in [
        (page(1), page(2)),
        (sky(1), sky(2)),
        (lettered(sky(1)), lettered(sky(2))),
        (lettered(photo("coffee")), lettered(photo("chelsea"))),
    ]:
        assert verdict_on(saved(it, quality=90) for it in pictures).kind is None


@pytest.mark.parametrize("quality", [30, 60, 80])
def test_the_steps_of_a_jpeg_are_read_from_its_bare_pixels(quality):
    file = Image.open(io.BytesIO(saved(photo("astronaut", 512).convert("L"), quality=quality)))
    found = Rounding.of(np.asarray(file), np.ones((64, 64), bool), declared=()).steps
    assert np.array_equal(found[:2, 1:3], np.reshape(file.quantization[0], (8, 8))[:2, 1:3])


def test_a_smooth_photo_is_not_taken_for_a_sharpened_copy_of_its_webp():
    original = saved(photo("retina", 600), quality=90)
    verdict = verdict_on([original, saved(opened(original), "WEBP", quality=40)])
    assert (verdict.kind, verdict.better) == ("copies", 0)
