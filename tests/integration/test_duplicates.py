import pytest
from PIL import Image
from skimage import data

from lookalike.schemas.images import ManifestEntry
from lookalike.storage.consistency import requeue
from lookalike.storage.duplicates import Findings
from lookalike.storage.lineup import want
from lookalike_clusterer.runner import JobRunner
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


def test_crops_are_not_copies_of_each_other_once_their_original_is_gone(stack, collection, photos):
    coffee = Image.fromarray(data.coffee())
    halves = [encoded(coffee.crop((left, 0, left + 300, 400))) for left in (0, 300)]
    stack.upload(collection, halves, [ManifestEntry(name="left"), ManifestEntry(name="right")])
    stack.client.wait(collection.find_duplicates())
    assert copies(collection)["coffee"] == {"coffee small", "left", "right"}
    collection.delete(photos["coffee"])
    assert copies(collection)["coffee small"] == {"left", "right"}
    collection.delete(photos["coffee small"])
    assert set(copies(collection)) == {"cat"}


def test_a_stored_query_may_be_the_original_itself(collection, photos):
    def originals(name):
        found = collection.search(like=[photos[name]], copies=True).results
        return {it.name: it.match.likely_original for it in found}

    assert originals("coffee") == {"coffee small": False}
    assert originals("coffee small") == {"coffee": True}


def test_a_descriptor_that_is_being_extracted_is_not_used(bench):
    coffee = Image.fromarray(data.coffee())
    collection = bench.store.collections.create("growing", ["haar"])
    records = bench.add([encoded(coffee), encoded(coffee.reduce(2))], collection=collection)
    collection = want(collection, ["haar", "classic"])
    requeue(collection, records)
    bench.store.tasks.submit(collection, "duplicates", against=collection.uid)
    JobRunner(bench.store, bench.descriptors).run(bench.store.jobs.claim(1))
    assert Findings(collection, collection).count("copies") == 1
