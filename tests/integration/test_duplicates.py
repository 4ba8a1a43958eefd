import pytest
from PIL import Image
from skimage import data

from lookalike.schemas.images import ManifestEntry
from tests.support.pictures import encoded


@pytest.fixture
def photos(stack, collection, colours):
    coffee, cat = Image.fromarray(data.coffee()), Image.fromarray(data.chelsea())
    pictures = {"coffee small": coffee.reduce(2), "coffee": coffee, "cat": cat}
    pictures |= {"cat small": cat.reduce(2), "cat tiny": cat.reduce(3)}
    files = [encoded(picture) for picture in pictures.values()]
    items = stack.upload(collection, files, [ManifestEntry(name=name) for name in pictures])
    return {item.name: item.id for item in items}


def copies(collection, **page):
    groups = collection.duplicates(kind="copies", **page).groups
    return {group.images[0].name: {image.name for image in group.images[1:]} for group in groups}


def test_copies_are_grouped_behind_the_one_to_keep_and_nothing_is_deleted(
    stack, collection, photos
):
    assert collection.duplicates().found is None
    assert stack.client.wait(collection.find_duplicates()).finished == 29
    assert copies(collection) == {"coffee": {"coffee small"}, "cat": {"cat small", "cat tiny"}}
    assert copies(collection, k=1) | copies(collection, offset=1) == copies(collection)
    assert collection.info().images == 29

    collection.delete(photos["cat tiny"], photos["coffee small"])
    assert copies(collection) == {"cat": {"cat small"}}
    assert collection.duplicates(kind="copies").total == 1


def test_not_a_duplicate_is_remembered(stack, collection, photos):
    stack.client.wait(collection.find_duplicates())
    collection.not_duplicates([photos["coffee"], photos["coffee small"]])
    assert set(copies(collection)) == {"cat"}
    stack.client.wait(collection.find_duplicates())
    assert set(copies(collection)) == {"cat"}


def test_a_leak_between_two_collections_is_found(stack, collection, photos):
    test_set = stack.client.create_collection("test set", ["classic"])
    files = [collection.download(photos["coffee"]), encoded(Image.fromarray(data.rocket()))]
    stack.upload(test_set, files, [ManifestEntry(name="leak"), ManifestEntry(name="clean")])
    stack.client.wait(test_set.find_duplicates(against=collection.name))
    [group] = test_set.duplicates(against=collection.name, kind="copies").groups
    assert {(image.collection, image.name) for image in group.images} == {
        ("test set", "leak"),
        (collection.name, "coffee"),
        (collection.name, "coffee small"),
    }
