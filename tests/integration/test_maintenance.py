import io
import json
import random
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from lookalike import imaging
from lookalike.descriptors import SPECS
from lookalike.errors import BadInput, Conflict, NotFound
from lookalike.files.keyword_lists import Keyword
from lookalike.library.images import edited
from lookalike.maintenance.backup import backup
from lookalike.maintenance.catalog import Catalog
from lookalike.maintenance.check import check
from lookalike.maintenance.folder import MANIFEST, Folder
from lookalike.maintenance.restore import restore
from lookalike.schemas.images import Edit, ManifestEntry
from lookalike.schemas.service import NewKey
from lookalike.storage import index, vocabulary
from lookalike.storage.collection import Collection
from lookalike.storage.objects import Objects, object_name
from lookalike.storage.originals import open_original
from lookalike.storage.snapshot import read_entries, read_fields
from lookalike.storage.staging import Staging
from lookalike.storage.vectors import Vectors
from tests.faults.stores import Killed, die, once_before
from tests.support.pictures import COLOURS, jpeg
from tests.support.stack import Stack

HAAR = SPECS["haar"]


def quietly(finished, total):
    assert finished <= total


def back_up(bench, folder, **options):
    return backup(bench.store, folder, quietly, **options)


def restore_into(bench, folder, **options):
    return restore(bench.store, folder, bench.offered, quietly, **options)


def problems(bench, **options):
    return check(bench.store, bench.offered, quietly, **options).problems


def holdings(bench):
    """All that a restore must bring back."""

    def of(collection):
        records = list(collection.scan())
        return {
            "descriptors": collection.descriptors,
            "counts": collection.counts(),
            "entries": read_entries(collection, range(1, collection.counts().rows + 2)),
            "fields": sorted(read_fields(collection)),
            "originals": [open_original(collection, it).read() for it in records],
            "thumbnails": [collection.thumbnail(it.row) for it in records if it.ready],
        }

    return {it.name: of(it) for it in bench.store.collections.all()}, bench.store.keys.all()


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def records(bench):
    found = bench.add([jpeg(seed) for seed in range(8)], ["tag"])
    bench.store.submit(bench.collection, "recluster", k=2)
    bench.work()
    return found


def test_a_restored_stack_answers_as_the_old_one_did_without_extracting(tmp_path):
    def answers(stack):
        photos = stack.client.collection("Фото 2024")
        searches = [
            photos.search(jpeg(99, "green"), descriptor=descriptor, strategy=strategy)
            for descriptor in ("classic", "haar")
            for strategy in ("auto", "nearest-cluster")
        ]
        listings = [list(photos.export()), photos.images(), photos.tags(), photos.suggestions()]
        return photos.clusters(), searches, listings, stack.client.collections()

    options = {"descriptors": "classic,haar", "refit_seconds": 3_600}
    with Stack(tmp_path / "old", **options) as old:
        photos = old.client.create_collection("Фото 2024")
        wanted = [(seed, colour) for colour in COLOURS for seed in range(6)]
        manifest = [ManifestEntry(tags=[it] * (n > 0), attributes={"n": n}) for n, it in wanted]
        items = old.upload(photos, [jpeg(*it) for it in wanted], manifest)
        photos.edit(items[1].id, reject_tags=["blue"])
        photos.delete(items[2].id)
        for task in (photos.declare_tags(["unused"]), photos.recluster(3), photos.suggest()):
            old.client.wait(task)
        key, expected = old.client.issue_key("shop", read_only=True).key, answers(old)
        assert json.loads(old.cli("backup", tmp_path / "copy", "--json").stdout)["images"] == 17

    with Stack(tmp_path / "new", "--extractors", "0", **options) as new:
        assert "Restored 17 images" in new.cli("restore", tmp_path / "copy").stdout
        assert answers(new) == expected
        assert new.http_with(key).get("/api/v1/collections").is_success
        assert new.client.status().queued_images == 0

        refused = new.cli("restore", tmp_path / "copy", check=False)
        assert (refused.returncode, "empty stack" in refused.stderr) == (1, True)

        # As in a container, which has the settings in its environment and no local stack.
        for name in ("redis_url", "s3_url", "s3_access_key", "s3_secret_key"):
            new.environment[f"LOOKALIKE_{name.upper()}"] = new.settings.required(name)
        new.environment["LOOKALIKE_DATA"] = str(tmp_path / "nothing")
        uid = new.store.collections.get("Фото 2024").uid
        new.store.objects.remove([object_name(uid, "thumbnails", 1)])
        checked = new.cli("check", check=False)
        assert (checked.returncode, "thumbnail is missing" in checked.stdout) == (1, True)
        assert "Repaired: 1" in new.cli("check", "--repair").stdout


def test_all_that_is_stored_comes_back_and_pending_images_go_on(
    bench, new_bench, records, tmp_path
):
    bench.collection.transact(
        lambda write: vocabulary.stage(bench.collection, write, add=[Keyword("declared")])
    )
    Vectors(bench.collection, HAAR).put_names({"declared": np.ones(HAAR.width)})
    bench.store.keys.issue(NewKey(name="shop"))
    bench.add([jpeg(0)], ["same bytes"], bench.store.collections.create("other", ["haar"]))
    bench.accept([jpeg(50)], ["pending"])
    assert back_up(bench, tmp_path / "copy").originals_copied == 9

    target = new_bench()
    assert restore_into(target, tmp_path / "copy").pending == 1
    assert holdings(target) == holdings(bench)
    for either in (bench, target):
        either.work()
    assert holdings(target) == holdings(bench)
    assert problems(target) == []
    for path in (tmp_path / "copy", *(tmp_path / "copy").rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


@pytest.mark.parametrize("step", [(Folder, "add"), (Folder, "publish")])
def test_an_interrupted_backup_leaves_the_last_one_whole(bench, new_bench, records, tmp_path, step):
    back_up(bench, tmp_path)
    expected = holdings(bench)
    bench.erase([records[0].row])
    bench.add([jpeg(50)])
    with once_before(*step, die), pytest.raises(Killed):
        back_up(bench, tmp_path)
    restore_into(target := new_bench(), tmp_path)
    assert holdings(target) == expected


def test_a_backup_never_replaces_another_stacks_or_other_files(bench, new_bench, records, tmp_path):
    back_up(bench, tmp_path / "copy")
    before = files_in(tmp_path)
    with pytest.raises(Conflict, match="another stack"):
        back_up(new_bench(), tmp_path / "copy")
    with pytest.raises(BadInput, match="other files"):
        back_up(bench, tmp_path)
    with Folder(tmp_path / "copy").reading(), pytest.raises(Conflict, match="is using"):
        back_up(bench, tmp_path / "copy")
    assert files_in(tmp_path) == before


def test_damage_in_the_store_is_named_and_does_not_reach_a_good_copy(bench, records, tmp_path):
    back_up(bench, tmp_path / "earlier")
    bench.collection.put_original(records[0].row, io.BytesIO(b"rot"), 3)
    back_up(bench, tmp_path / "earlier", verify=True)
    assert Folder(tmp_path / "earlier").is_sound(records[0].id)
    [problem] = back_up(bench, tmp_path / "later").problems
    assert (problem.image, "damaged" in problem.cause) == (records[0].id, True)


def test_writes_during_a_backup_are_in_it_whole(bench, new_bench, records, tmp_path):
    def while_records_are_read():
        bench.collection.update([records[0].row], lambda it: edited(it, Edit(add_tags=["late"])))
        bench.erase([records[1].row, records[2].row])
        bench.add([jpeg(1), jpeg(50)], ["again"])

    def while_pictures_are_copied():
        bench.erase([records[3].row])
        bench.work()

    with (
        once_before(Catalog, "put_page", while_records_are_read),
        once_before(Catalog, "page_numbers", while_pictures_are_copied),
    ):
        assert back_up(bench, tmp_path).problems == []
    restore_into(target := new_bench(), tmp_path)
    assert list(target.store.collections.get("default").scan()) == list(bench.collection.scan())
    assert problems(target) == []


@pytest.mark.parametrize("step", [(Collection, "put_thumbnail"), (Staging, "publish")])
def test_an_interrupted_restore_shows_nothing_and_can_be_run_again(
    bench, new_bench, records, tmp_path, step
):
    back_up(bench, tmp_path)
    with once_before(*step, die), pytest.raises(Killed):
        restore_into(target := new_bench(), tmp_path)
    assert (list(target.store.collections.get("default").scan()), problems(target)) == ([], [])
    if step[0] is Staging:  # this time, from a newer backup
        bench.erase([records[0].row])
        back_up(bench, tmp_path)
    restore_into(target, tmp_path)
    for either in (bench, target):
        either.work()
    assert holdings(target) == holdings(bench)
    assert len(target.objects()) == len(bench.objects())


def test_an_upload_during_a_restore_is_kept_and_the_restore_can_be_cleared(
    bench, new_bench, records, tmp_path
):
    back_up(bench, tmp_path)
    target = new_bench()
    with once_before(Staging, "publish", lambda: target.add([jpeg(50)])), pytest.raises(Conflict):
        restore_into(target, tmp_path)
    [problem] = problems(target, repair=True)
    target.work()
    assert (problem.repaired, target.collection.counts().images) == (True, 1)
    assert len(target.objects()) == 2


def test_what_cannot_be_restored_is_refused_untouched(bench, new_bench, records, tmp_path):
    def assert_refused(target, error, cause):
        before = target.contents()
        with pytest.raises(error, match=cause):
            restore_into(target, tmp_path)
        assert target.contents() == before

    assert_refused(empty := new_bench(), NotFound, "no finished backup")
    back_up(bench, tmp_path)
    assert_refused(bench, Conflict, "empty stack")
    (newer := new_bench()).store.database.call("INCR", "format")
    assert_refused(newer, Conflict, "Upgrade")

    manifest = json.loads((tmp_path / MANIFEST).read_text())
    with Folder(tmp_path).file(manifest["catalog"]).open("r+b") as catalog:
        catalog.write(b"rot")
    assert_refused(empty, BadInput, "catalog")
    for version in ("format", "storage_format"):
        (tmp_path / MANIFEST).write_text(json.dumps(manifest | {version: manifest[version] + 1}))
        assert_refused(empty, Conflict, "newer format")
        with pytest.raises(Conflict, match="newer format"):
            back_up(bench, tmp_path)


def test_a_damaged_original_in_a_backup_is_named_and_can_be_skipped_or_mended(
    bench, new_bench, records, tmp_path
):
    back_up(bench, tmp_path)
    Folder(tmp_path).file(records[0].id).write_bytes(bytes(records[0].file.size))
    with pytest.raises(BadInput, match=records[0].file.name):
        restore_into(target := new_bench(), tmp_path)
    assert target.store.collections.get("default").counts().images == 0
    [problem] = restore_into(target, tmp_path, skip_damaged=True).problems
    assert problem.image == records[0].id
    assert list(target.store.collections.get("default").scan()) == records

    assert back_up(bench, tmp_path, verify=True).originals_copied == 1
    assert restore_into(new_bench(), tmp_path).problems == []


def test_check_finds_and_repairs_each_kind_of_derived_damage(bench, records):
    collection, redis, objects = bench.collection, bench.store.database.call, bench.store.objects
    [pending] = bench.accept([jpeg(50)]).items
    vectors, expected = collection.key(f"vectors:{HAAR.identity}"), holdings(bench)[0]["default"]
    objects.remove([object_name(collection.uid, "thumbnails", 1)])
    collection.put_thumbnail(2, collection.thumbnail(2)[:700])
    redis("HDEL", vectors, 3)
    redis("HSET", vectors, 4, b"short")
    redis("ZREM", collection.key("index"), f"{index.of_hash(records[4].id)}5")
    redis("ZADD", collection.key("index"), 0, f"{index.of_hash('f' * 64)}77")
    redis("HINCRBY", collection.key("state"), "images", 2)
    redis("HSET", collection.key(f"clusters:{HAAR.identity}"), "centroids", b"odd")
    redis("HSET", collection.key(f"names:{HAAR.identity}"), "tag", b"short")
    bench.store.extraction.drop(collection.reference(pending.row))
    collection.put_original(78, io.BytesIO(b"precious"), 8)
    damaged = bench.contents()

    found = problems(bench)
    assert bench.contents() == damaged
    assert len(found) == 11
    assert {it.image for it in found} >= {pending.id, *(record.id for record in records[:5])}
    assert all(problem.repaired for problem in problems(bench, repair=True))
    bench.work()

    assert problems(bench) == []
    mended = holdings(bench)[0]["default"]
    assert all(mended[part][:8] == expected[part][:8] for part in ("entries", "thumbnails"))
    assert objects.read(f"{collection.uid}/lost/78") == b"precious"


def test_check_reports_what_it_cannot_repair_and_destroys_nothing(bench, records):
    collection = bench.collection
    collection.put_original(1, io.BytesIO(bytes(records[0].file.size)), records[0].file.size)
    bench.store.objects.remove([object_name(collection.uid, "originals", 2)])
    bench.store.database.call("HSET", collection.key("images"), 3, "{")
    bench.store.objects.put_bytes(object_name("0" * 16, "originals", 1), b"another stack's")
    before = bench.contents()

    found = problems(bench, repair=True)

    causes = ["fails its checksum", "original is missing", "cannot be read", "no collection"]
    assert all(cause in it.cause for cause, it in zip(causes, found, strict=True))
    assert not any(problem.repairable or problem.repaired for problem in found)
    assert bench.contents() == before


@contextmanager
def busy(bench):
    stopping, chance, pictures = threading.Event(), random.Random(0), list(map(jpeg, range(30)))

    def churn():
        while not stopping.is_set():
            items = bench.accept([*chance.sample(pictures, 4), b"not an image"], ["tag"]).items
            bench.erase([item.row for item in chance.sample(items, 2)])
            passing = bench.store.collections.create("passing", ["haar"])
            bench.accept(pictures[:1], collection=passing)
            bench.drop(passing)

    def repeat_work():
        while not stopping.wait(0.01):
            bench.work()

    with ThreadPoolExecutor(2) as pool:
        running = [pool.submit(churn), pool.submit(repeat_work)]
        try:
            yield
        finally:
            stopping.set()
    for future in running:
        future.result()


def test_check_and_backup_raise_no_alarm_on_a_busy_service(bench, new_bench, records, tmp_path):
    with busy(bench):
        assert [problems(bench) for _ in range(2)] == [[], []]
        assert back_up(bench, tmp_path).problems == []
    restore_into(target := new_bench(), tmp_path)
    assert problems(target) == []


def test_check_raises_no_alarm_for_an_image_deleted_under_it(bench, records):
    def delete():
        bench.erase([record.row for record in records])
        bench.work()

    with once_before(Objects, "stream", delete):
        assert problems(bench) == []


def test_a_thumbnail_that_a_backup_lacks_is_made_again(bench, new_bench, records, tmp_path):
    expected = holdings(bench)
    bench.store.objects.remove([object_name(bench.collection.uid, "thumbnails", 1)])
    back_up(bench, tmp_path)
    restore_into(target := new_bench(), tmp_path)
    with once_before(imaging, "thumbnail", lambda: None):
        target.work()
    assert holdings(target) == expected


def test_a_second_check_reads_only_the_pictures_that_were_written_since(
    bench, records, tmp_path, monkeypatch
):
    read, stream = [], Objects.stream
    monkeypatch.setattr(
        Objects, "stream", lambda self, name: read.append(name) or stream(self, name)
    )

    def reads(**options):
        read.clear()
        return [it.cause for it in problems(bench, cache=tmp_path, **options)], len(set(read))

    assert [reads(), reads(), reads(verify=True)] == [([], 16), ([], 0), ([], 16)]
    bench.add([jpeg(50)])
    bench.collection.put_original(1, io.BytesIO(bytes(records[0].file.size)), records[0].file.size)
    bench.store.objects.remove([object_name(bench.collection.uid, "thumbnails", 2)])
    causes = ["Its original fails its checksum.", "Its thumbnail is missing."]
    assert [reads(), reads()] == [(causes, 4), (causes, 2)]
