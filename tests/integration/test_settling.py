"""Settling duplicates in a watched folder, on real stores and a real disk."""

import os
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

import pytest

from lookalike.errors import Conflict, LookalikeError
from lookalike.library import erasing, folders, images, scanning, steps, trash
from lookalike.library.duplicates import listing, settling
from lookalike.library.holding import HOLDING
from lookalike.maintenance.check import check
from lookalike.schemas.base import Page
from lookalike.schemas.duplicates import Choice, PlanPage, Settlement, Settlements
from lookalike.schemas.folders import NewFolder
from lookalike.schemas.images import ImageEdit
from lookalike.storage import folders as stored
from lookalike.storage.database import Database
from lookalike_clusterer.duplicates import ask_for_checks
from tests.support.exiftool import packet
from tests.support.pictures import encoded, scene
from tests.support.watching import photo, write


class Folder:
    def __init__(self, bench, root):
        self.bench, self.collection, self.root = bench, bench.collection, root

    def watch(self, files, writable=True):
        write(self.root, files)
        asked = NewFolder(path=str(self.root), writable=writable)
        folders.watch(self.bench.store, self.collection, asked, [])
        self.scan()

    def scan(self):
        for folder in stored.folders(self.collection).all().values():
            scanning.scan(self.collection, folder)
        self.bench.work()

    def shown(self):
        return {file.name: it for it in self.collection.scan() for file in it.present_files}

    def choice(self, name):
        [folder] = stored.folders(self.collection).all()
        return Choice(id=self.shown()[name].id, name=name, folder=folder)

    def settle(self, keep, *spare):
        group = Settlement(keep=self.choice(keep), spare=[*map(self.choice, spare)])
        return settling.settle(self.collection, Settlements(groups=[group]))

    def on_disk(self, held=False):
        """The contents by name: of the files in their places, or of those that are held."""
        paths = (
            it for it in self.root.rglob("*") if it.is_file() and (HOLDING in it.parts) == held
        )
        return {it.relative_to(self.root).as_posix(): it.read_bytes() for it in paths}


@pytest.fixture
def it(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "SETTLE_SECONDS", 0.02)
    return Folder(bench, tmp_path / "photos")


def smaller(seed, factor=2):
    return encoded(scene(seed, ("red", "green", "blue")[seed % 3]).reduce(factor), quality=90)


def test_spare_files_and_their_own_sidecars_are_held_and_come_back(it):
    files = {"a.jpg": photo(1), "old/a.jpg": photo(1), "old/a.jpg.xmp": packet(["quay"])}
    files |= {"web/b.jpg": smaller(1), "web/b.png": photo(2), "web/b.xmp": packet(["shared"])}
    it.watch(files)
    done = it.settle("a.jpg", "old/a.jpg", "web/b.jpg")
    it.scan()

    assert set(it.on_disk()) == {"a.jpg", "web/b.png", "web/b.xmp"}
    held = {f"{HOLDING}/{done.step}/{name}" for name in ("old/a.jpg", "old/a.jpg.xmp", "web/b.jpg")}
    assert (set(it.on_disk(held=True)), len(done.held), done.left) == (held, 2, [])
    assert set(it.shown()["a.jpg"].tags) == {"quay", "shared"}

    steps.undo(it.collection, done.step)
    assert (it.on_disk(), set(it.shown())) == (files, {name for name in files if "xmp" not in name})
    assert not (it.root / HOLDING).exists()


def test_a_read_only_folder_is_left_as_it_is_and_its_paths_are_given(it):
    it.watch(files := {"a.jpg": photo(1), "b.jpg": photo(1)}, writable=False)
    assert it.settle("a.jpg", "b.jpg").left == [str(it.root / "b.jpg")]
    it.scan()
    assert (it.on_disk(), set(it.shown())) == (files, {"a.jpg"})


def keep_the_stamp(path, content):
    found = path.stat()
    path.write_bytes(content.ljust(found.st_size)[: found.st_size])
    os.utime(path, ns=(found.st_atime_ns, found.st_mtime_ns))


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (lambda keeper, spare: keeper.unlink(), "cannot be read now"),
        (lambda keeper, spare: keep_the_stamp(keeper, b"rot"), "no longer the file"),
        (lambda keeper, spare: keep_the_stamp(spare, photo(2)), "no longer the file"),
    ],
)
def test_nothing_moves_unless_the_files_are_those_that_were_compared(it, mishap, cause):
    it.watch({"a.jpg": photo(1), "b.jpg": photo(1)})
    mishap(it.root / "a.jpg", it.root / "b.jpg")
    with pytest.raises(Conflict, match=cause):
        it.settle("a.jpg", "b.jpg")
    assert (it.on_disk(held=True), len(it.shown())) == ({}, 2)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_is_not_kept_in_place_of_its_own_file(it, link):
    write(it.root, {"real.jpg": photo(1)})
    link(it.root / "a.jpg", it.root / "real.jpg")
    it.watch({})
    with pytest.raises(Conflict, match="links to one file"):
        it.settle("a.jpg", "real.jpg")
    assert listing.plan(it.collection, PlanPage(kind="identical")).total == 1


def test_coming_back_overwrites_nothing(it):
    it.watch({"a.jpg": photo(1), "b.jpg": smaller(1)})
    spare = it.shown()["b.jpg"].id
    it.settle("a.jpg", "b.jpg")
    write(it.root, {"b.jpg": photo(2)})
    it.scan()
    trash.restore(it.collection, [spare])
    it.scan()
    assert it.on_disk() == {"a.jpg": photo(1), "b.jpg": photo(2), "b (restored 1).jpg": smaller(1)}
    assert it.shown()["b (restored 1).jpg"].id == spare
    assert "b.jpg" in it.shown()


@pytest.mark.parametrize("emptied", [False, True])
def test_a_keeper_that_is_renamed_is_not_taken_for_its_spare_twin(it, emptied):
    it.watch({"a.jpg": photo(1), "b.jpg": photo(1)})
    it.settle("b.jpg", "a.jpg")
    if emptied:
        erasing.empty_trash(it.collection)
    (it.root / "b.jpg").rename(it.root / "c.jpg")
    it.scan()
    assert (set(it.shown()), len(it.on_disk(held=True))) == ({"c.jpg"}, 1)


def test_undoing_an_earlier_settling_leaves_the_tags_of_a_later_one(it):
    it.watch({"a.jpg": photo(1), "b.jpg": smaller(1), "b.xmp": packet(["quay"])})
    spare, earlier = it.shown()["b.jpg"].id, it.settle("a.jpg", "b.jpg").step
    trash.restore(it.collection, [spare])
    it.settle("a.jpg", "b.jpg")
    steps.undo(it.collection, earlier)
    assert {name: [*image.tags] for name, image in it.shown().items()} == {"a.jpg": ["quay"]}


class Killed(BaseException):
    """Nothing in the product handles it, so all that follows is left undone, as after SIGKILL."""


@contextmanager
def killed_at(monkeypatch, moment):
    """Moments are just before and just after each write to Redis and each rename."""
    moments = iter(range(1_000))

    def deadly(action):
        def run(*given, **options):
            if next(moments) == moment:
                raise Killed
            done = action(*given, **options)
            if next(moments) == moment:
                raise Killed
            return done

        return run

    with monkeypatch.context() as patch, suppress(Killed, LookalikeError):
        patch.setattr(Path, "rename", deadly(Path.rename))
        patch.setattr(Database, "commit", deadly(Database.commit))
        yield


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", 2))))
def test_no_last_file_leaves_and_no_tag_is_lost_whatever_is_settled_undone_or_killed(
    it, seed, monkeypatch
):
    chance, files, given = Random(seed), {}, {number: set() for number in range(4)}
    for number in given:
        for place in chance.sample(["a", "a/b", "c", "copy"], chance.randint(2, 4)):
            content = chance.choice(
                [photo(number), photo(number), smaller(number), smaller(number, 3)]
            )
            files[f"{place}/{number}.jpg"] = content
            if chance.random() < 0.4:
                files[f"{place}/{number}.xmp"] = packet([tag := f"beside {place[-1]}{number}"])
                given[number].add(tag)
    it.watch(files)

    def names_of(number):
        return sorted(name for name in it.shown() if name.endswith(f"/{number}.jpg"))

    def settle_one(number):
        if len(names := names_of(number)) > 1:
            it.settle(*chance.sample(names, chance.randint(2, len(names))))

    def settle_with_a_file_away(number):
        path, away = it.root / chance.choice(names_of(number)), it.root.parent / "away"
        if path.exists():
            os.rename(path, away)  # noqa: PTH104 - not one of the product's moves
            try:
                settle_one(number)
                assert any(name.endswith(f"/{number}.jpg") for name in it.on_disk()) or (
                    len(names_of(number)) == 1
                )
            finally:
                os.rename(away, path)  # noqa: PTH104

    def settle_all(_):
        plan = listing.plan(it.collection, PlanPage(kind=chance.choice(["identical", "copies"])))
        if groups := [planned.settlement for planned in plan.groups]:
            settling.settle(it.collection, Settlements(groups=groups))

    def undo(_):
        if known := steps.listing(it.collection, Page()).steps:
            steps.undo(it.collection, chance.choice(known).step)

    for turn in range(30):
        number = chance.choice(list(given))
        image = it.shown()[chance.choice(names_of(number))]
        images.edit(it.collection, [ImageEdit(id=image.id, add_tags=[f"tag {turn}"])])
        given[number].add(f"tag {turn}")
        action = chance.choice(
            [settle_one, settle_one, settle_with_a_file_away, settle_all, undo, undo]
        )
        with killed_at(monkeypatch, chance.randrange(12)):
            action(number)
        if chance.random() < 0.4:
            it.scan()
            ask_for_checks(it.bench.store)
            it.bench.work()
        placed, shown = it.on_disk(), it.shown()
        assert Counter([*placed.values(), *it.on_disk(held=True).values()]) == Counter(
            files.values()
        )
        for number, tags in given.items():
            assert set(names_of(number)) & set(placed), (turn, action)
            assert {tag for name in names_of(number) for tag in shown[name].tags} >= tags

    for step in steps.listing(it.collection, Page()).steps:
        steps.undo(it.collection, step.step)
    it.scan()
    assert (it.on_disk(), set(it.shown())) == (files, {name for name in files if "xmp" not in name})
    assert check(it.bench.store, it.bench.offered, lambda *_: None).problems == []
