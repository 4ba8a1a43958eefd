import pytest
from pydantic import ValidationError

from lookalike.errors import BadInput
from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import encoded, scene

PLACE = [330 / 640, 60 / 480, 590 / 640, 255 / 480]


def test_a_product_in_a_scene_comes_first_and_its_place_is_told(
    stack, collection, colours, tmp_path
):
    room, product = scene(99, "red", (640, 480)), colours["blue"][5]
    room.paste(scene([5, len("blue")], "blue").resize((260, 195)), (330, 60))
    query = encoded(room, quality=90)
    plain = collection.search(query).results[0]
    assert plain.id not in colours["blue"] and plain.region is None

    found = collection.search(query, regions=True, tags=["blue"], k=20).results
    assert (found[0].id, found[0].region) == (product, pytest.approx(PLACE, abs=0.02))
    assert sorted(it.id for it in found) == sorted(colours["blue"])
    second_page = collection.search(query, regions=True, tags=["blue"], k=3, offset=3).results
    assert second_page == found[3:6]
    [cropped] = collection.search(query, regions=True, crop=[0.3, 0, 1, 0.7], k=1).results
    assert (cropped.id, cropped.region) == (product, pytest.approx(PLACE, abs=0.02))

    [stored] = stack.upload(collection, [query], [ManifestEntry(tags=["blue"])])
    options = ("--like", stored.id, "--regions", "--looser", "-t", "blue", "-c", collection.name)
    printed = stack.cli("search", *options).stdout
    assert "blue/5.jpg" in printed.splitlines()[0] and " at 0.5" in printed.splitlines()[0]


def test_regions_take_one_image_and_nothing_else(collection):
    with pytest.raises(BadInput, match="needs an image"):
        collection.search(regions=True)
    with pytest.raises(ValidationError, match="regions takes one image"):
        collection.search(regions=True, text="a chair")
    assert collection.search(encoded(scene(1)), regions=True).results == []
