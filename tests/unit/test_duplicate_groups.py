from random import Random

import pytest
from PIL import ImageOps

from lookalike.copies import signature
from lookalike.copies.duplicates import Facts, find_duplicates, judge
from lookalike.retrieval import duplicates
from tests.benchmarks import alterations
from tests.benchmarks.alterations import jpeg, recompressed, scaled
from tests.unit.copy_pictures import blotches, collage, page, part, photo, shot, sky, stored


def find(pictures, places=None, images=None, among=None, **options):
    """Each picture's descriptor is one number: its place, or else its position in `pictures`."""
    places = places or {key: position for position, key in enumerate(pictures)}
    fingerprints = {key: picture and stored(picture) for key, picture in pictures.items()}
    signatures = {key: signature(picture) for key, picture in pictures.items() if picture}

    def neighbours(key, count):
        distances = [(other, abs(places[other] - places[key])) for other in among or pictures]
        return sorted(distances, key=lambda pair: pair[1])[:count]

    def facts(key):
        return Facts(*pictures[key].size, len(jpeg(pictures[key])))

    options.setdefault("signatures", lambda keys: signatures)
    return find_duplicates(images or list(pictures), neighbours, fingerprints.get, facts, **options)


def summary(groups):
    return [(group.kind, group.keeper, set(group.members[1:])) for group in groups]


@pytest.fixture
def comparisons(monkeypatch):
    made = []
    monkeypatch.setattr(duplicates, "judge", lambda *pair: made.append(pair) or judge(*pair))
    return made


def test_the_keeper_is_uncropped_and_unaltered_though_others_have_more_pixels():
    original = photo("coffee", 300)
    pictures = {
        "crop": scaled(part(original, 0.1, 0.1, 0.8, 0.8), 2),
        "captioned": alterations.captioned(photo("coffee", 380), Random(1)),
        "bordered": ImageOps.expand(original, 20, "white"),
        "grey": photo("coffee", 340).convert("L").convert("RGB"),
        "small": scaled(original, 0.5),
        "original": original,
        "other": photo("chelsea"),
    }
    [group] = find(pictures)
    assert (group.kind, group.keeper, group.members[0]) == ("copies", "original", "original")
    assert {key: (match.relation, match.altered) for key, match in group.matches.items()} == {
        "crop": ("query-is-crop", False),
        "captioned": ("same", True),
        "bordered": ("result-is-crop", False),
        "grey": ("same", True),
        "small": ("same", False),
    }


def test_between_equal_pictures_the_larger_file_is_kept():
    fingerprint, sizes = stored(photo("coffee")), {"a": 10, "b": 30, "c": 20}
    [group] = find_duplicates(
        list(sizes),
        lambda key, count: [(other, 0.0) for other in sizes],
        lambda key: fingerprint,
        lambda key: Facts(600, 400, sizes[key]),
    )
    assert group.members == ("b", "c", "a")


def test_a_burst_is_similar_and_each_shot_keeps_its_own_copies():
    scene = photo("motorcycle_left")
    pictures = {
        "first": shot(scene, (0, 0), (150, 100)),
        "first, small": scaled(shot(scene, (0, 0), (150, 100)), 0.5),
        "second": shot(scene, (5, 2), (180, 100)),
        "third": shot(scene, (-4, 3), (220, 100)),
        "other": photo("coffee"),
    }
    copies, similar = find(pictures)
    assert (copies.kind, copies.members) == ("copies", ("first", "first, small"))
    assert (similar.kind, set(similar.members)) == ("similar", {"first", "second", "third"})


def test_two_views_of_one_scene_are_similar():
    left, right = (stored(photo(f"motorcycle_{side}")) for side in ("left", "right"))
    assert judge(left, right).kind == "similar"


def test_pages_skies_and_photos_with_one_caption_are_unrelated():
    def captioned(picture):
        return alterations.captioned(picture.resize((300, 200)), Random(1))

    for one, other in [
        (page(1), page(2)),
        (sky(1), sky(2)),
        (captioned(sky(1)), captioned(sky(2))),
        (captioned(photo("coffee")), captioned(photo("chelsea"))),
    ]:
        assert judge(stored(one), stored(other)).kind is None


def test_disjoint_crops_are_grouped_only_under_their_original():
    original = photo("motorcycle_left")
    crops = {"left": part(original, 0, 0.2, 0.5, 0.8), "right": part(original, 0.5, 0.2, 1, 0.8)}
    assert find(crops) == []
    assert summary(find(crops | {"whole": original})) == [("copies", "whole", {"left", "right"})]


def test_a_shared_crop_does_not_chain_two_pictures_together():
    original = photo("motorcycle_left", 512)
    pictures = {
        "left": part(original, 0, 0, 0.7, 1),
        "middle": part(original, 0.3, 0.1, 0.7, 0.9),
        "right": part(original, 0.3, 0, 0.98, 1),
    }
    copies = [group for group in find(pictures) if group.kind == "copies"]
    assert summary(copies) == [("copies", "left", {"middle"})]


def test_a_collage_neither_joins_nor_replaces_its_pictures():
    cat, cup = photo("chelsea", 240), photo("coffee", 240)
    pictures = {"cat": cat, "both": collage(cat, cup), "cup": cup, "small cup": scaled(cup, 0.6)}
    assert summary(find(pictures)) == [("copies", "cup", {"small cup"})]


@pytest.mark.parametrize("pair", [("a", "b"), ("b", "a"), ("b", "c"), ("c", "a")])
def test_a_distinct_pair_never_shares_a_group(pair):
    pictures = {key: photo("coffee", side) for key, side in [("a", 240), ("b", 200), ("c", 160)]}
    [group] = find(pictures, distinct_pairs={pair})
    assert len(group.members) == 2
    assert set(group.members) != set(pair)


def test_a_burst_marked_distinct_stays_apart_through_its_copies():
    scene = photo("coffee")
    pictures = {
        "first": shot(scene),
        "small": scaled(shot(scene), 0.5),
        "next": shot(scene, (6, 3)),
    }
    groups = find(pictures, distinct_pairs={("small", "next")})
    assert summary(groups) == [("copies", "first", {"small"})]


def test_two_hundred_copies_in_far_apart_clumps_make_one_group_at_linear_cost(comparisons):
    clumps = [
        blotches(0),
        ImageOps.mirror(blotches(0)),
        recompressed(blotches(0), 70),
        ImageOps.flip(blotches(0)),
    ]
    pictures = {n: clumps[n % 4] for n in range(200)} | {n: blotches(n) for n in range(200, 210)}
    places = {n: n % 4 if n < 200 else n for n in pictures}

    [group] = find(pictures, places)

    assert sorted(group.members) == list(range(200))
    assert len(comparisons) < 3 * len(pictures)


def test_unrelated_images_cost_at_most_four_comparisons_each_and_report_progress(comparisons):
    reported = []
    assert find({n: blotches(n) for n in range(40)}, progress=reported.append) == []
    assert 0 < len(comparisons) <= 4 * 40
    assert reported == list(range(1, 41))


def test_signatures_find_a_copy_that_the_descriptor_puts_far_away():
    pictures = {n: blotches(n) for n in range(12)} | {12: ImageOps.mirror(scaled(blotches(0), 0.8))}
    assert summary(find(pictures)) == [("copies", 0, {12})]
    assert find(pictures, signatures=lambda keys: {}) == []


def test_across_collections_only_leaks_are_reported():
    test = {
        "leak": scaled(photo("coffee"), 0.5),
        "twin": photo("chelsea"),
        "twin 2": photo("chelsea"),
    }
    train = {"source": photo("coffee"), "pair": photo("rocket"), "pair 2": photo("rocket")}
    groups = find(test | train, images=list(test), among=list(train), across=True)
    assert summary(groups) == [("copies", "source", {"leak"})]


def test_an_image_that_is_gone_is_left_out():
    pictures = {"large": photo("coffee"), "gone": None, "small": photo("coffee", 200)}
    assert summary(find(pictures)) == [("copies", "large", {"small"})]


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        (Facts(384, 256, 40_000), Facts(400, 267, 7_000)),
        (Facts(384, 256, 40_000, "image/jpeg"), Facts(384, 256, 90_000, "image/gif")),
        (Facts(4_000, 3_000, 1_000_000), Facts(2_000, 1_500, 6_000_000, "image/png")),
    ],
)
def test_the_better_file_ranks_first(better, worse):
    assert better.rank < worse.rank
