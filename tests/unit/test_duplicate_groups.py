"""From neighbours to groups, with no stores: which pairs are compared, and who is the keeper."""

from functools import cache
from random import Random

import pytest
from PIL import ImageOps

from lookalike.copies import signature
from lookalike.copies.judging import judge
from lookalike.copies.linking import Linker
from lookalike.library.duplicates.grouping import Standing, groups_of
from lookalike.mirror.catalog import Catalog
from lookalike.verdicts import UNRELATED, Verdict
from tests.benchmarks import alterations
from tests.benchmarks.alterations import jpeg, recompressed, scaled
from tests.benchmarks.filling import made_up_record
from tests.unit.copy_pictures import blotches, candidate, collage, part, photo, shot


def find(pictures, places=None, marks=None, signed=True, compared=None):
    """Each picture's descriptor is one number: its place, or else its position in `pictures`."""
    places = places or {key: position for position, key in enumerate(pictures)}
    files = {key: jpeg(picture) for key, picture in pictures.items()}
    signatures = {key: signature(picture) for key, picture in pictures.items() if signed}
    candidates, links = cache(candidate), []

    def neighbours(key, count):
        distances = [(other, abs(places[other] - places[key])) for other in pictures]
        return sorted(distances, key=lambda pair: pair[1])[:count]

    @cache
    def on_files(first, second, relative_distance):
        return judge(candidates(first), candidates(second), relative_distance)

    def verdict(first, second, relative_distance=0):
        ([] if compared is None else compared).append((first, second))
        return on_files(
            files[first], files[second], relative_distance and round(relative_distance, 1)
        )

    def link(first, second, relative_distance):
        if (found := verdict(first, second, relative_distance)).kind:
            links.append((first, second, found.kind))
        return found

    assert len(
        list(Linker(neighbours, lambda keys: signatures, link).visit(list(pictures)))
    ) == len(pictures)
    standings = {
        key: Standing(
            it.width * it.height, len(files[key]), marks=frozenset((marks or {}).get(key, ()))
        )
        for key, it in pictures.items()
    }
    return groups_of(standings, links, verdict)


def summary(groups):
    return [(group.kind, group.keeper, set(group.others)) for group in groups]


def test_versions_stand_beside_the_original_though_they_have_more_pixels():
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
    copies, versions = find(pictures)
    assert (copies.kind, copies.members) == ("copies", ("original", "small"))
    assert (versions.kind, versions.keeper) == ("versions", "original")
    assert {key: verdict.traits for key, verdict in versions.others.items()} == {
        "crop": ("crop",),
        "captioned": ("marked",),
        "bordered": ("bordered",),
        "grey": ("grey",),
    }


@pytest.mark.parametrize(
    ("verdict", "second", "keeper"),
    [
        (Verdict("copies"), Standing(9, 30), "second"),
        (Verdict("copies"), Standing(9, 5, is_jpeg=True), "second"),
        (Verdict("copies", 0, is_slight=True), Standing(9, 30), "first"),
        (Verdict("copies", 0, is_slight=True), Standing(9, 5, has_camera_data=True), "second"),
        (Verdict("copies", 0, is_slight=True), Standing(9, 5, is_preferred=True), "second"),
        (Verdict("copies", 0), Standing(99, 99, has_camera_data=True, is_preferred=True), "first"),
    ],
)
def test_detail_decides_then_camera_data_then_the_preferred_folder(verdict, second, keeper):
    [group] = groups_of(
        {"first": Standing(9, 10), "second": second},
        [("first", "second", "copies")],
        lambda one, other: verdict if one == "first" else verdict.swapped(),
    )
    assert group.keeper == keeper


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
    left, right = (candidate(jpeg(photo(f"motorcycle_{side}"))) for side in ("left", "right"))
    assert judge(left, right).kind == "similar"


def test_disjoint_crops_are_grouped_only_under_their_original():
    original = photo("motorcycle_left")
    crops = {"left": part(original, 0, 0.2, 0.5, 0.8), "right": part(original, 0.5, 0.2, 1, 0.8)}
    assert find(crops) == []
    assert summary(find(crops | {"whole": original})) == [("versions", "whole", {"left", "right"})]


def test_a_thumbnail_of_two_documents_does_not_chain_them_together():
    small = Verdict("copies", 0, ("smaller",))
    verdicts = {("one", "small"): small, ("two", "small"): small}
    verdicts |= {pair[::-1]: it.swapped() for pair, it in verdicts.items()}
    standings = {"one": Standing(9, 2), "two": Standing(9, 1), "small": Standing(1, 1)}
    links = [(*pair, "copies") for pair in verdicts]
    groups = groups_of(standings, links, lambda *pair: verdicts.get(pair, UNRELATED))
    assert summary(groups) == [("copies", "one", {"small"})]


def test_a_collage_neither_joins_nor_replaces_its_pictures():
    cat, cup = photo("chelsea", 240), photo("coffee", 240)
    pictures = {"cat": cat, "both": collage(cat, cup), "cup": cup, "small cup": scaled(cup, 0.6)}
    assert summary(find(pictures)) == [("copies", "cup", {"small cup"})]


@pytest.mark.parametrize(
    ("sides", "together"),
    [
        ({"a": "", "b": ""}, {"a", "c"}),
        ({"a": "1", "b": "2", "c": "2"}, {"b", "c"}),
        ({"a": "2", "b": "1", "c": "2"}, {"a", "c"}),
    ],
)
def test_only_those_on_one_side_of_a_dismissal_share_a_group(sides, together):
    pictures = {key: photo("coffee", side) for key, side in [("a", 240), ("b", 200), ("c", 160)]}
    [group] = find(pictures, marks={key: [("x", side)] for key, side in sides.items()})
    assert set(group.members) == together


def test_a_burst_that_was_dismissed_stays_apart_through_its_copies():
    scene = photo("coffee")
    first, second = shot(scene), shot(scene, (6, 3))
    pictures = {"first": first, "small": scaled(first, 0.5), "next": second}
    groups = find(pictures, marks={"small": [("x", "")], "next": [("x", "")]})
    assert summary(groups) == [("copies", "first", {"small"})]


def test_two_hundred_copies_in_far_apart_clumps_make_one_group_at_linear_cost():
    one, compared = blotches(0), []
    clumps = [one, ImageOps.mirror(one), recompressed(one, 70), ImageOps.flip(one)]
    pictures = {n: clumps[n % 4] for n in range(200)} | {n: blotches(n) for n in range(200, 210)}
    places = {n: n % 4 if n < 200 else n for n in pictures}

    [group] = find(pictures, places, compared=compared)

    assert sorted(group.members) == list(range(200))
    assert len(compared) < 6 * len(pictures)  # once to link, and once for each keeper tried


def test_unrelated_images_cost_at_most_four_comparisons_each():
    compared = []
    assert find({n: blotches(n) for n in range(40)}, compared=compared) == []
    assert 0 < len(compared) <= 4 * 40


def test_signatures_find_a_copy_that_the_descriptor_puts_far_away():
    pictures = {n: blotches(n) for n in range(12)} | {12: ImageOps.mirror(scaled(blotches(0), 0.8))}
    assert [set(group.members) for group in find(pictures)] == [{0, 12}]
    assert find(pictures, signed=False) == []


def test_words_find_a_keeper_by_the_names_that_it_gained_until_that_is_undone():
    catalog, record = Catalog(), made_up_record(1, "IMG_1.jpg")
    for names, rows in [((), []), (("Weddings/Ingrid.jpg",), [1]), ((), [])]:
        catalog.put(record.but(gained_names=names))
        for word in ("weddings", "ingrid"):
            assert catalog.table.rows_with_word(word, ["name"]).tolist() == rows
