import pytest
from PIL import Image, ImageOps
from skimage import data

from lookalike.errors import BadInput, NotFound
from lookalike.library.duplicates import listing
from lookalike.library.duplicates.families import Scope
from lookalike.schemas.duplicates import DuplicatePage
from lookalike.schemas.images import ManifestEntry
from lookalike.storage import consistency, lineup
from lookalike_clusterer import duplicates as job
from lookalike_clusterer import neighbours
from lookalike_clusterer.runner import JobRunner
from tests.benchmarks.pairs import camera_data, opened, pair, saved
from tests.support.pictures import encoded, jpeg
from tests.support.stack import eventually

COFFEE, CAT = Image.fromarray(data.coffee()), Image.fromarray(data.chelsea())


@pytest.fixture
def add(stack, collection):
    def upload(files, to=collection, **entry):
        """Pictures or bytes, by name. Gives their ids by name."""
        contents = [it if isinstance(it, bytes) else encoded(it) for it in files.values()]
        items = stack.upload(to, contents, [ManifestEntry(name=name, **entry) for name in files])
        return {item.name: item.id for item in items}

    return upload


@pytest.fixture
def photos(stack, collection, colours, add):
    cats = {"cat": CAT, "cat small": CAT.reduce(2), "cat tiny": CAT.reduce(3)}
    ids = add({"coffee small": COFFEE.reduce(2), "coffee": COFFEE} | cats)
    assert stack.client.wait(collection.find_duplicates()).finished == 29
    return ids


def groups(collection, kind="copies", **page):
    found = collection.duplicates(kind=kind, **page).groups
    return {group.images[0].name: {image.name for image in group.images[1:]} for group in found}


def test_copies_are_grouped_behind_the_one_to_keep_and_nothing_is_deleted(collection, photos):
    assert groups(collection) == {"coffee": {"coffee small"}, "cat": {"cat small", "cat tiny"}}
    assert groups(collection, k=1) | groups(collection, offset=1) == groups(collection)
    assert collection.info().images == 29
    found = collection.duplicates(kind="copies")
    group, spare = found.groups[0], found.groups[0].images[1]
    assert (group.reason, spare.note, group.bytes) == (
        "it has the most detail",
        "smaller",
        spare.size,
    )
    assert [it.id for it in group.settlement.spare] == [spare.id]
    assert (found.kinds["copies"].groups, found.kinds["copies"].spare_files) == (2, 3)

    collection.delete(photos["cat"], photos["coffee small"])
    assert groups(collection) == {"cat small": {"cat tiny"}}
    assert collection.duplicates(kind="copies").total == 1


def test_pictures_are_checked_as_they_arrive_and_as_they_come_back(collection, add):
    ids = add({"coffee": COFFEE, "cat": CAT})
    eventually(lambda: collection.duplicates().found)
    collection.delete(ids["cat"])
    add({"coffee small": COFFEE.reduce(2), "cat small": CAT.reduce(2)})
    assert eventually(lambda: groups(collection)) == {"coffee": {"coffee small"}}
    collection.restore(ids["cat"])
    eventually(lambda: groups(collection).get("cat") == {"cat small"})


def test_nothing_is_spare_that_the_keeper_could_not_replace(stack, collection, add):
    add({"coffee": COFFEE, "crop": COFFEE.crop((0, 0, 300, 400)), "grey": COFFEE.convert("L")})
    add({"dated": saved(COFFEE.reduce(2), exif=camera_data()), "plain": COFFEE.reduce(3)})
    add({"mirrored": ImageOps.mirror(COFFEE.reduce(2))})
    add({"product": COFFEE.reduce(4)}, key="sku-1")
    stack.client.wait(collection.find_duplicates())
    copies, versions = collection.duplicates().groups
    assert {it.name: it.note for it in copies.images[1:] + versions.images[1:]} == {
        "dated": "smaller, has its own camera data, has its own capture time",
        "mirrored": "smaller, mirrored",
        "product": "smaller, has its own key",
        "plain": "smaller",
        "crop": "a crop",
        "grey": "black and white",
    }
    assert (versions.kind, versions.settlement) == ("versions", None)
    assert [it.spare for it in collection.settling_plan("copies")] == [["plain"]]


def test_identical_files_and_folders_are_listed_but_two_products_are_not(collection, add):
    add({f"{folder}/{n}.jpg": jpeg(n) for folder in ("2020/trip", "Backup/trip") for n in (1, 2)})
    add({"2020/trip/3.jpg": jpeg(3), "mixed/1.jpg": jpeg(1), "mixed/4.jpg": jpeg(4)})
    for key in ("red shirt", "blue shirt"):
        add({key: jpeg(5)}, key=key)
    found = collection.duplicates(kind="identical").groups
    assert [group.images[0].paths for group in found] == [
        ["mixed/1.jpg", "2020/trip/1.jpg", "Backup/trip/1.jpg"],
        ["2020/trip/2.jpg", "Backup/trip/2.jpg"],
    ]
    [folder] = collection.copied_folders().folders
    assert (folder.path, folder.copy_of, folder.files) == ("Backup", "2020/trip", 2)

    collection.prefer_folder("Backup")
    assert [it.kept for it in collection.settling_plan("identical")] == [
        "Backup/trip/1.jpg",
        "Backup/trip/2.jpg",
    ]
    done = collection.settle_all(collection.settling_plan("identical", "Backup"))
    assert (done.files, collection.copied_folders().total) == (2, 0)
    assert collection.duplicates(kind="identical").total == 1
    collection.undo(done.step)
    assert collection.copied_folders().total == 1


def test_the_keeper_gains_what_the_others_have_at_that_moment_until_it_is_undone(
    collection, photos
):
    [plan] = [it for it in collection.settling_plan("copies") if it.kept == "cat"]
    collection.edit(photos["cat"], add_tags=["pet"], set_attributes={"year": 2020})
    collection.edit(photos["cat small"], add_tags=["Tom"], reject_tags=["dog"])
    collection.edit(photos["cat tiny"], set_attributes={"year": 1999, "album": "A"})
    before = collection.look_up(list(photos.values()))

    done = collection.settle_all([plan])

    kept = collection.get(photos["cat"])
    assert (kept.tags, kept.rejected_tags) == (["pet", "Tom"], ["dog"])
    assert (kept.names, len(kept.files)) == (["cat", "cat small", "cat tiny"], 1)
    assert kept.attributes == {"year": 2020, "album": "A"}
    assert (done.files, set(groups(collection)), collection.trash().total) == (2, {"coffee"}, 2)
    with pytest.raises(NotFound, match="is in the trash"):  # as from a page that is out of date
        collection.settle(photos["cat small"], photos["cat"])
    with pytest.raises(BadInput, match="both kept and spare"):
        collection.settle(photos["cat"], photos["cat"])

    collection.undo(done.step)
    assert collection.look_up(list(photos.values())) == before
    assert set(groups(collection)) == {"cat", "coffee"}


def test_a_picture_taken_out_of_a_group_stays_out_until_that_is_taken_back(
    stack, collection, photos
):
    rest = [photos["cat small"], photos["cat tiny"]]
    taken_out = collection.not_duplicates([photos["cat"]], apart_from=rest)
    collection.not_duplicates([photos["coffee"], photos["coffee small"]])
    stack.client.wait(collection.find_duplicates())
    assert groups(collection, None) == {"cat small": {"cat tiny"}}
    listed = collection.dismissals().dismissals
    assert [(len(it.images), len(it.apart_from)) for it in listed] == [(2, 0), (1, 2)]

    collection.take_back_dismissal(taken_out)
    assert groups(collection, None) == {"cat": {"cat small", "cat tiny"}}
    assert collection.dismissals().total == 1


def test_a_leak_is_found_and_dismissing_it_hides_no_copies_inside(stack, collection, photos, add):
    other = stack.client.create_collection(f"{collection.name} test", ["classic"])
    leak = add({"leak": COFFEE.reduce(3), "clean": Image.fromarray(data.rocket())}, other)["leak"]
    stack.client.wait(other.find_duplicates(against=collection.name))
    [group] = other.duplicates(against=collection.name).groups
    assert group.settlement is None
    assert [(image.collection, image.name) for image in group.images] == [
        (collection.name, "coffee"),
        (collection.name, "coffee small"),
        (other.name, "leak"),
    ]
    dismissal = other.not_duplicates(
        [leak, photos["coffee"], photos["coffee small"]], collection.name
    )
    assert other.duplicates(against=collection.name).total == 0
    assert groups(collection)["coffee"] == {"coffee small"}
    assert other.dismissals().dismissals[0].against == collection.name
    other.take_back_dismissal(dismissal)
    assert (other.duplicates(against=collection.name).total, collection.dismissals().total) == (
        1,
        0,
    )
    other.drop()


def test_a_stored_query_may_be_the_original_itself(collection, photos, add):
    def originals(name, **query):
        found = collection.search(like=[photos[name]], copies=True, **query).results
        return {it.name: it.match.likely_original for it in found}

    assert originals("coffee small") == {"coffee": True}
    add({"mirrored": saved(ImageOps.mirror(opened(encoded(COFFEE))), quality=98)})
    for query in ({}, {"crop": [0.1, 0.1, 0.8, 0.9]}):
        assert originals("coffee", **query) == {"coffee small": False, "mirrored": False}


@pytest.mark.parametrize("kind", ["screenshot", "later_frame", "tripod", "time_lapse"])
def test_a_search_for_copies_leaves_out_what_only_looks_the_same(collection, add, kind):
    first, second = pair(kind, COFFEE, 1)
    ids = add({"first": first, "second": second})
    assert [it.name for it in collection.search(first, copies=True).results] == ["first"]
    assert collection.search(like=[ids["second"]], copies=True).results == []
    assert len(collection.differences(*ids.values()).places) == (kind == "screenshot")


def copies_in(collection):
    return listing.groups(Scope(collection, collection), DuplicatePage(kind="copies")).total


def test_a_descriptor_that_is_being_extracted_is_not_used(bench):
    collection = bench.store.collections.create("growing", ["haar"])
    records = bench.add([encoded(COFFEE), encoded(COFFEE.reduce(2))], collection=collection)
    collection = lineup.want(collection, ["haar", "classic"])
    consistency.requeue(collection, records)
    bench.store.tasks.submit(collection, "duplicates", against=collection.uid)
    JobRunner(bench.store, bench.descriptors).run(bench.store.jobs.claim(1))
    assert copies_in(collection) == 1


def test_a_tiny_picture_looks_further_for_its_original(bench, monkeypatch):
    monkeypatch.setattr(job, "NEIGHBOURS", 1)  # each finds itself alone
    bench.add([encoded(COFFEE), encoded(COFFEE.reduce(7)), encoded(CAT), encoded(CAT.reduce(2))])
    job.ask_for_checks(bench.store)
    bench.work()
    assert copies_in(bench.collection) == 1


def test_a_check_compares_only_what_is_new_and_is_not_asked_for_twice(bench, monkeypatch):
    def check():
        job.ask_for_checks(bench.store)
        tasks = bench.store.tasks.open_jobs(bench.collection)
        bench.work()
        return [bench.store.tasks.get(task.id).total for task in tasks]

    bench.add([encoded(COFFEE), *map(jpeg, range(5))])
    assert (check(), check()) == ([6], [])
    bench.add([encoded(COFFEE.reduce(2))])
    monkeypatch.setattr(neighbours, "_PRODUCTS", 0)  # as in a vast collection
    assert (check(), copies_in(bench.collection)) == ([1], 1)
