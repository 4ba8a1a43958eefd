"""Watched folders, on real stores, with each scan and each extractor's turn made by the test."""

import errno
import os
import shutil
import time

import pytest

from lookalike import imaging, limits
from lookalike.errors import BadInput, Conflict, NotFound
from lookalike.library import (
    arrivals,
    erasing,
    folder_status,
    folders,
    images,
    intake,
    scanning,
    trash,
)
from lookalike.library.presenting import present
from lookalike.maintenance.backup import backup
from lookalike.maintenance.check import check
from lookalike.maintenance.restore import restore
from lookalike.schemas.base import Page
from lookalike.schemas.folders import FolderChange, NewFolder
from lookalike.schemas.images import ImageEdit
from lookalike.schemas.trash import Deletion, FileOnDisk
from lookalike.storage import folders as stored
from lookalike.storage.originals import open_original, open_picture
from lookalike_extractor import extraction
from tests.faults.shuffling import Shuffler
from tests.support.exiftool import packet
from tests.support.pictures import encoded, scene
from tests.support.watching import photo, write


class Watched:
    def __init__(self, bench, root, monkeypatch):
        self.bench, self.collection, self.root = bench, bench.collection, root
        self.read, self.described = [], []
        monkeypatch.setattr(scanning, "SETTLE_SECONDS", 0.02)
        spy(monkeypatch, intake, "open_regular", lambda path: self.read.append(path.name))
        spy(monkeypatch, extraction, "encode", self.described.append)

    def watch(self, files=(), **settings):
        self.root.mkdir(exist_ok=True)
        write(self.root, dict(files))
        asked = NewFolder(path=str(self.root), **settings)
        folders.watch(self.bench.store, self.collection, asked, [])
        return self.scan()

    def scan(self, work=True):
        self.read.clear()
        self.described.clear()
        for folder in stored.folders(self.collection).all().values():
            scanning.scan(self.collection, folder)
        if work:
            self.bench.work()
        return self.shown()

    def shown(self):
        return {name: it for it in map(present, self.collection.scan()) for name in it.names}

    def edit(self, image_id, **fields):
        images.edit(self.collection, [ImageEdit(id=image_id, **fields)])

    @property
    def status(self):
        [folder] = folder_status.describe_folders(self.collection)
        return folder

    def failures(self):
        listed = folder_status.list_failures(self.collection, self.status.id, Page()).failures
        return {it.name: it.cause for it in listed}

    def problems(self):
        return check(self.bench.store, self.bench.offered, lambda *_: None).problems


def spy(monkeypatch, owner, name, note):
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: (note(*given), original(*given))[1])


@pytest.fixture
def it(bench, tmp_path, monkeypatch):
    return Watched(bench, tmp_path / "photos", monkeypatch)


def originals(bench):
    return [name for name in bench.objects() if "/originals/" in name]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", 3))))
def test_after_each_scan_the_library_equals_the_folder_and_no_work_is_lost(it, seed):
    folder = Shuffler(it.root, seed)
    it.watch()
    for _ in range(12):
        shown = list(map(present, it.collection.scan()))
        assert folder.differences(shown) == [], folder.log[-20:]
        folder.curate(it.edit)
        if folder.chance.random() < 0.2:
            folder.unmount()
            it.scan()
            assert folder.differences(list(map(present, it.collection.scan()))) == []
            assert it.status.offline
        folder.change(folder.chance.randrange(1, 7))
        it.scan()
        assert (it.status.offline, it.status.files) == ([], len(folder.present))
        assert it.status.missing <= len(folder.away)
    assert (it.problems(), originals(it.bench)) == ([], [])


def test_only_what_changed_is_read_and_only_new_pixels_meet_the_model(it):
    before = it.watch({"a/1.jpg": photo(1), "a/2.jpg": photo(2), "notes.dat": b"words"})
    assert (sorted(it.read), len(it.described)) == (["1.jpg", "2.jpg", "notes.dat"], 6)
    assert (it.scan(), it.read) == (before, [])

    (it.root / "a").rename(it.root / "b")
    assert (sorted(it.scan(work=False)), it.read) == (["b/1.jpg", "b/2.jpg"], [])
    assert it.bench.store.extraction.depth() == 0

    (it.root / "b/1.jpg").rename(it.root / "one.jpg")
    write(it.root, {"b/2.jpg": photo(2, "sea")})
    assert sorted(it.scan(work=False)) == ["b/2.jpg", "one.jpg"], "neither leaves meanwhile"
    it.bench.work()
    assert (it.shown()["b/2.jpg"].id, it.described) == (before["a/2.jpg"].id, [])


def test_a_keyword_removed_in_the_file_goes_unless_it_was_confirmed(it):
    image = it.watch({"a.jpg": photo(1, "kept", "confirmed", "dropped", "unwanted")})["a.jpg"]
    it.edit(image.id, add_tags=["confirmed"], remove_tags=["unwanted"])
    write(it.root, {"a.jpg": photo(1, "kept", "unwanted", "new")})
    assert it.scan()["a.jpg"].tags == ["kept", "confirmed", "new"]

    write(it.root, {"a.xmp": packet(["beside"])})
    assert "beside" in it.scan()["a.jpg"].tags
    write(it.root, {"a.xmp": b"<x:xmpmeta"})
    assert "beside" in it.scan()["a.jpg"].tags, "what cannot be read has not been removed"
    assert "not valid XMP" in it.failures()["a.jpg"]


@pytest.mark.parametrize("backup_name", ["a.jpg_original", "a before.jpg"])
def test_an_editors_backup_does_not_take_the_image_from_its_file(it, backup_name):
    image = it.watch({"a.jpg": photo(1)})["a.jpg"]
    it.edit(image.id, add_tags=["mine"], set_attributes={"box": 4})
    (it.root / "a.jpg").rename(it.root / backup_name)
    write(it.root, {"a.jpg": photo(1, "sea")})
    edited = it.scan()["a.jpg"]
    assert (edited.id, edited.tags, edited.files[0].attributes) == (
        image.id,
        ["mine", "sea"],
        {"box": 4},
    )


def test_edited_pixels_keep_the_tags_and_another_picture_does_not_get_them(it):
    image = it.watch({"a.jpg": photo(1)})["a.jpg"]
    it.edit(image.id, add_tags=["mine"])
    write(it.root, {"a.jpg": encoded(scene(1, "green").crop((20, 10, 180, 130)))})
    cropped = it.scan()["a.jpg"]
    assert (cropped.id, cropped.tags, cropped.width) == (image.id, ["mine"], 160)
    assert it.collection.require([cropped.files[0].sha256])[0].id == image.id

    write(it.root, {"uncropped.jpg": photo(1)})
    assert it.scan()["uncropped.jpg"].id != image.id, "the id stays with the edited file"
    content = (it.root / "a.jpg").read_bytes()
    write(it.root, {"a.jpg": photo(4)})
    assert it.scan()["a.jpg"].tags == []
    write(it.root, {"back.jpg": content})
    assert (it.scan()["back.jpg"].id, it.problems()) == (image.id, [])


def test_of_two_identical_files_the_one_that_is_edited_becomes_an_image_of_its_own(it):
    image = it.watch({"a.jpg": photo(1), "b.jpg": photo(1)})["a.jpg"]
    it.edit(image.id, add_tags=["mine"])
    write(it.root, {"b.jpg": photo(1, turns=1)})
    shown = it.scan()
    assert (shown["a.jpg"].id, shown["a.jpg"].names) == (image.id, ["a.jpg"])
    assert (shown["b.jpg"].id != image.id, shown["b.jpg"].tags) == (True, ["mine"])


def test_identical_files_past_the_limit_fail_with_the_cause(it, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES_PER_IMAGE", 20)
    looks = []
    spy(monkeypatch, arrivals, "has_left", lambda *_: looks.append(1))
    assert len(it.watch({f"{number:02}.jpg": photo(1) for number in range(21)})) == 20
    [cause] = it.failures().values()
    assert "20 files are identical to this one" in cause
    assert len(looks) < 2 * 20, "a file does not cost a look at each earlier one"


def test_a_failed_file_is_listed_and_tried_again_only_when_it_changes(it):
    image = it.watch({"a.jpg": photo(1), "empty.jpg": b""})["a.jpg"]
    write(it.root, {"a.jpg": photo(1, "sea")[:900]})
    assert it.scan() == {}
    assert ["truncated" in it.failures()["a.jpg"], "empty" in it.failures()["empty.jpg"]] == [
        True
    ] * 2
    assert (it.scan(), it.read) == ({}, [])

    write(it.root, {"a.jpg": photo(1, "sea")})
    (it.root / "empty.jpg").unlink()
    assert (it.scan()["a.jpg"].id, it.failures()) == (image.id, {})


def test_a_file_that_is_still_being_written_is_taken_when_it_is_whole(it, monkeypatch):
    it.watch()
    with (it.root / "a.jpg").open("wb", buffering=0) as file:
        file.write(photo(1)[:900])
        with monkeypatch.context() as patch:
            patch.setattr(scanning, "SETTLE_SECONDS", 60)
            patch.setattr(time, "sleep", lambda _: file.write(photo(1)[900:]))
            assert (it.scan(work=False), it.bench.store.extraction.depth()) == ({}, 0)
    assert (list(it.scan()), it.failures()) == (["a.jpg"], {})


def test_an_unreadable_subfolder_and_a_dead_link_are_offline_but_an_emptied_one_is_not(
    it, tmp_path, monkeypatch
):
    write(tmp_path / "disk", {"3.jpg": photo(3)})
    write(it.root, {"locked/1.jpg": photo(1), "emptied/2.jpg": photo(2)})
    (it.root / "link").symlink_to(tmp_path / "disk")
    it.watch()
    (tmp_path / "disk").rename(tmp_path / "unplugged")
    (it.root / "emptied/2.jpg").unlink()

    def refuse(path):
        if str(path).endswith("locked"):
            raise PermissionError(errno.EACCES, "Permission denied")

    spy(monkeypatch, os, "scandir", refuse)
    assert sorted(it.scan()) == ["link/3.jpg", "locked/1.jpg"]
    assert ([each.name for each in it.status.offline], it.status.missing) == (["link", "locked"], 1)
    assert "Permission denied" in folder_status.outages(it.collection)[1]
    [record] = it.collection.require([it.shown()["link/3.jpg"].id])
    with pytest.raises(NotFound, match="cannot be read now"):
        open_original(it.collection, record)
    assert imaging.decode(open_picture(it.collection, record)).width == 192

    assert folders.forget_missing(it.collection, it.status.id).images == 3
    assert (it.shown(), trash.listing(it.collection, Page())[1]) == ({}, 3)


def test_a_root_can_be_pointed_at_its_new_path_or_at_the_folder_above(it, tmp_path):
    image = it.watch({"a.jpg": photo(1), "b/c.jpg": photo(2)})["a.jpg"]
    shutil.copytree(it.root, tmp_path / "disk" / "photos")
    shutil.rmtree(it.root)
    assert (len(it.scan()), it.status.online) == (2, False)
    asked = FolderChange(path=str(tmp_path / "disk"))
    folders.change(it.bench.store, it.collection, it.status.id, asked, [])
    assert (it.scan()["photos/a.jpg"].id, it.described, it.status.online) == (image.id, [], True)


def test_an_uploaded_folder_is_adopted_and_its_copies_can_be_freed(it):
    files = {"2019/a.jpg": photo(1), "2019/b.jpg": photo(2)}
    for name, content in files.items():
        it.bench.add([content], ["mine"], name=name.removeprefix("2019/"), attributes={"box": 4})
    shown = it.watch(files)
    assert [(each.names, each.tags, each.attributes) for each in shown.values()] == [
        ([name], ["mine"], {"box": 4}) for name in files
    ]
    assert (it.described, it.status.stored_copies, len(originals(it.bench))) == ([], 2, 2)

    write(it.root, {"2019/b.jpg": b"ruined"})
    assert folders.free_copies(it.collection, it.status.id).images == 1
    it.bench.work()
    assert len(originals(it.bench)) == 1, "the only good copy stays"
    [record] = it.collection.require([shown["2019/a.jpg"].id])
    assert open_original(it.collection, record).read() == photo(1)


def test_pictures_are_browsable_first_and_the_tagged_ones_are_described_first(it):
    it.watch()
    write(it.root, {f"{n:02}.jpg": photo(n, *["sea"] * (n == 5)) for n in range(24)})
    it.scan(work=False)
    assert (it.status.first_pass.left, it.bench.store.extraction.backlog()) == (24, 0)
    while it.status.first_pass.left:
        it.bench.extractor.extract(it.bench.store.extraction.claim(4))
    waiting = [name for name, image in it.shown().items() if not image.ready]
    assert (it.status.files, it.status.second_pass.left) == (24, len(waiting))
    assert {"00.jpg", "05.jpg"} <= set(waiting)
    assert it.collection.thumbnail(it.shown()["00.jpg"].version)

    it.bench.extractor.extract(it.bench.store.extraction.claim(1))
    assert [it.shown()[name].ready for name in ("00.jpg", "05.jpg")] == [False, True]
    it.root.rename(it.root.with_name("away"))
    it.bench.work()
    assert all(image.ready for image in it.shown().values()), "from their thumbnails"


def test_a_deleted_image_stays_out_through_moves_edits_and_the_emptied_trash(it):
    shown = it.watch({"a.jpg": photo(1), "spare.jpg": photo(2), "main.jpg": photo(2)})
    spare = FileOnDisk(sha256=shown["spare.jpg"].id, path=str(it.root / "spare.jpg"))
    trash.delete(it.collection, Deletion(ids=[shown["a.jpg"].id], files=[spare]))
    (it.root / "a.jpg").rename(it.root / "b.jpg")
    assert list(it.scan()) == ["main.jpg"]
    write(it.root, {"b.jpg": photo(1, "sea")})
    assert list(it.scan()) == ["main.jpg"]
    trash.restore(it.collection, [shown["a.jpg"].id])
    assert it.shown()["b.jpg"].tags == ["sea"]

    trash.delete(it.collection, Deletion(ids=[shown["a.jpg"].id]))
    erasing.empty_trash(it.collection)
    assert (list(it.scan()), it.read) == (["main.jpg"], [])
    write(it.root, {"b.jpg": photo(1, "hill")})
    assert list(it.scan()) == ["main.jpg"]
    (it.root / "b.jpg").rename(it.root / "c.jpg")
    (it.root / "main.jpg").rename(it.root / "moved.jpg")
    assert list(it.scan()) == ["moved.jpg"]
    write(it.root, {"c.jpg": photo(3)})
    assert sorted(it.scan()) == ["c.jpg", "moved.jpg"]
    assert (it.root / "spare.jpg").read_bytes() == photo(2)


def test_a_folder_that_is_watched_again_has_all_its_tags(it):
    image = it.watch({"a.jpg": photo(1)})["a.jpg"]
    it.edit(image.id, add_tags=["mine"])
    assert folders.stop_watching(it.collection, it.status.id).images == 1
    assert (it.shown(), folder_status.describe_folders(it.collection)) == ({}, [])
    with pytest.raises(Conflict, match="Watch it again"):
        trash.restore(it.collection, [image.id])
    assert (it.watch()["a.jpg"].tags, it.read) == (["mine"], [])


def test_labels_and_folder_names_are_given_once_and_followed(it):
    sheet = it.root / "labels.csv"
    write(it.root, {"labels.csv": b"file,tags,box\ncats/a.jpg,Tom;indoor,4\nnone.jpg,x,1\n"})
    image = it.watch({"cats/a.jpg": photo(1)}, labels=str(sheet), tags_from_folder=True)[
        "cats/a.jpg"
    ]
    assert (image.tags, image.attributes) == (["Tom", "indoor", "cats"], {"box": "4"})
    assert "none.jpg" in it.status.problems[0]

    it.edit(image.id, remove_tags=["indoor"], set_attributes={"box": "5"})
    write(it.root, {"cats/a.jpg": photo(1, "sea")})
    image = it.scan()["cats/a.jpg"]
    assert (image.tags, image.attributes) == (["Tom", "cats", "sea"], {"box": "5"})

    (it.root / "cats").rename(it.root / "pets")
    sheet.write_bytes(b"file,tags\npets/a.jpg,old\n")
    assert (it.scan()["pets/a.jpg"].tags, it.read) == (
        ["Tom", "sea", "pets", "old"],
        ["labels.csv"],
    )
    assert it.status.problems == []


def test_patterns_odd_names_and_what_is_no_file(it):
    it.root.mkdir()
    os.mkfifo(it.root / "pipe.jpg")
    files = {"drafts/a.jpg": photo(1), "x/b.png": photo(2), ".git/c.jpg": photo(3)}
    files |= {os.fsdecode(b"caf\xe9/\xe9.jpg"): photo(4), "no extension": photo(5)}
    shown = it.watch(files, exclude=["drafts/", "*.png"])
    assert sorted(shown) == ["caf%E9/%E9.jpg", "no extension"]
    [record] = it.collection.require([shown["caf%E9/%E9.jpg"].id])
    assert open_original(it.collection, record).read() == photo(4)
    assert len(it.watch(exclude=[])) == 4


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("nowhere", "does not exist"),
        ("photos/in/a.jpg", "is a file"),
        ("photos/in", "is inside .* watched already"),
        ("link/in", "is inside .* watched already"),
        ("data/objects", "inside Lookalike's data folder"),
        ("", "holds .* watched already"),
    ],
)
def test_a_path_that_cannot_be_watched_says_why(it, tmp_path, path, cause):
    it.watch({"in/a.jpg": photo(1)})
    (tmp_path / "data/objects").mkdir(parents=True)
    (tmp_path / "link").symlink_to(it.root)
    asked = NewFolder(path=str(tmp_path / path))
    with pytest.raises(BadInput, match=cause):
        folders.watch(it.bench.store, it.collection, asked, [tmp_path / "data"])
    assert len(folder_status.describe_folders(it.collection)) == 1


def test_a_backup_holds_a_watched_folders_tags_and_not_its_originals(it, new_bench, tmp_path):
    image = it.watch({"a.jpg": photo(1), "b.jpg": photo(2)})["a.jpg"]
    it.edit(image.id, add_tags=["mine"])
    before = it.shown()
    assert backup(it.bench.store, tmp_path / "copy", lambda *_: None).originals_copied == 0
    it.bench = new_bench()
    restore(it.bench.store, tmp_path / "copy", it.bench.offered, lambda *_: None)
    it.collection = it.bench.store.collections.get("default")
    assert (it.scan(), it.read, it.problems()) == (before, [], [])
