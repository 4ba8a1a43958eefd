"""A backup's generations, and the daily ones."""

import gzip
import io
import json
import random
import time
from dataclasses import replace

import pytest

from lookalike.descriptors import SPECS
from lookalike.errors import Conflict, NotFound
from lookalike.library import erasing, trash
from lookalike.library.images import edited
from lookalike.maintenance import daily
from lookalike.maintenance.folder import Damaged, Folder
from lookalike.schemas.images import Edit
from lookalike.storage import history
from lookalike.storage.models import Models
from lookalike.storage.objects import Objects
from lookalike.storage.staging import Staging
from tests.faults.stores import Bench, Killed, die, once_before
from tests.integration.test_maintenance import back_up, files_in, holdings, problems, restore_into
from tests.support.pictures import jpeg


@pytest.fixture
def records(bench):
    return bench.add([jpeg(seed) for seed in range(4)], ["tag"])


def tag(bench, row, name):
    bench.collection.update([row], lambda it: edited(it, Edit(add_tags=[name])))


def restored(new_bench, folder, **options):
    restore_into(target := new_bench(), folder, **options)
    return holdings(target)


def texts_in(folder):
    contents = files_in(folder).values()
    return b"".join(gzip.decompress(it) if it[:2] == b"\x1f\x8b" else it for it in contents)


def test_every_generation_restores_what_the_stack_held_then(
    bench, new_bench, tmp_path, monkeypatch
):
    monkeypatch.setattr("lookalike.maintenance.catalog.PAGE_ROWS", 3)
    chance, held = random.Random(1), {}
    for round_ in range(4):
        bench.add([jpeg([round_, number]) for number in range(3)])
        tagged, erased = chance.sample([it.row for it in bench.collection.scan()], 2)
        tag(bench, tagged, f"round {round_}")
        bench.erase([erased])
        held[back_up(bench, tmp_path).generation] = holdings(bench)
    for name, expected in held.items():
        assert restored(new_bench, tmp_path, generation=name) == expected
    with pytest.raises(NotFound, match="no generation '1999'"):
        restore_into(new_bench(), tmp_path, generation="1999")

    before = len(files_in(tmp_path))
    back_up(bench, tmp_path, keep=2)
    assert [it.name for it in Folder(tmp_path).generations()][:-1] == [name]
    assert len(files_in(tmp_path)) < before
    assert restored(new_bench, tmp_path, generation=name) == expected


def test_a_later_backup_reads_and_writes_only_what_has_changed(
    bench, new_bench, records, tmp_path, monkeypatch
):
    read, stream = [], Objects.stream
    monkeypatch.setattr(
        Objects, "stream", lambda self, name: read.append(name) or stream(self, name)
    )

    def costs():
        """Objects read, and files written."""
        before = set(files_in(tmp_path / "files"))
        read.clear()
        back_up(bench, tmp_path)
        return len(read), len(set(files_in(tmp_path / "files")) - before)

    assert costs()[0] == 8
    assert costs() == (0, 0)
    tag(bench, 1, "new")
    assert costs() == (0, 2)  # a page of records, and the table of contents
    bench.add([jpeg(50)])
    assert costs()[0] == 2
    restore_into(target := new_bench(), tmp_path)
    assert back_up(target, tmp_path).originals_copied == 0


@pytest.mark.parametrize("damage", [("HSET", 2, "{"), ("HDEL", 2)])
def test_a_record_that_goes_bad_is_carried_on_from_its_last_good_state(
    bench, new_bench, records, tmp_path, damage
):
    back_up(bench, tmp_path)
    expected = holdings(bench)
    bench.store.database.call(damage[0], bench.collection.key("images"), *damage[1:])
    for _ in range(2):
        [problem] = back_up(bench, tmp_path, keep=1).problems
        assert (problem.image, "last good one" in problem.cause) == (records[1].id, True)
    assert restored(new_bench, tmp_path) == expected


def test_a_damaged_page_is_mended_by_the_next_backup_and_lost_vectors_are_made_again(
    bench, new_bench, records, tmp_path
):
    back_up(bench, tmp_path)
    folder, expected = Folder(tmp_path), holdings(bench)
    table = json.loads(folder.read(folder.generations()[0].catalog))
    page = table["collections"]["default"]["pages"]["0"]
    folder.file(page["records"]).write_bytes(b"rot")
    with pytest.raises(Damaged, match="Nothing was changed"):
        restore_into(target := new_bench(), tmp_path)
    back_up(bench, tmp_path)

    folder.file(page["vectors"]).unlink()
    restore_into(target, tmp_path, generation=folder.generations()[0].name)
    target.work()
    assert holdings(target)[0]["default"]["entries"] == expected[0]["default"]["entries"]


def test_own_models_come_back_too(bench, new_bench, tmp_path):
    versions = [replace(SPECS["haar"], name="own", version=it) for it in ("1", "2")]
    for spec in versions:
        Models.of(bench.store).add(spec, io.BytesIO(spec.version.encode()), 1)
    back_up(bench, tmp_path, keep=1)
    restore_into(target := new_bench(), tmp_path)
    models = Models.of(target.store)
    assert [models.archive(spec).read() for spec in models.versions("own")] == [b"1", b"2"]


@pytest.fixture
def settings(bench, tmp_path):
    return bench.settings.model_copy(update={"backups_folder": tmp_path, "daily_backups": 2})


def pass_a_day(monkeypatch):
    now = time.time()
    monkeypatch.setattr(daily, "time", type("Later", (), {"time": lambda: now + 86_401}))


def test_a_few_daily_backups_are_kept_until_the_trash_is_emptied(
    bench, settings, tmp_path, monkeypatch
):
    def generations():
        daily.keep_up(bench.store, settings)
        return [it.name for path in daily.folders(tmp_path) for it in Folder(path).generations()]

    assert generations() == []
    [secret] = bench.add([jpeg(9)], ["a secret"])
    [first] = generations()
    assert generations() == [first]
    with monkeypatch.context() as later:
        pass_a_day(later)
        assert [first in generations(), first in generations()] == [True, False]
    assert jpeg(9) not in texts_in(tmp_path)

    erasing.empty_trash(bench.collection)  # there is nothing in it
    assert len(generations()) == 2
    bench.add([jpeg(1)], ["stays"])
    trash.delete_rows(bench.collection, [secret.row])
    assert b"a secret" in texts_in(tmp_path)
    erasing.empty_trash(bench.collection)
    daily.forget_erased(bench.store, settings)
    assert [it in texts_in(tmp_path) for it in (b"a secret", b"stays")] == [False, True]


def test_a_daily_backup_that_fails_is_noted_until_one_succeeds(bench, records, settings, tmp_path):
    (obstacle := tmp_path / bench.store.database.origin()).touch()
    daily.keep_up(bench.store, settings)
    assert str(tmp_path) in history.backup_failure(bench.store.database)
    obstacle.unlink()
    daily.keep_up(bench.store, settings)
    assert history.backup_failure(bench.store.database) is None


def test_a_daily_backup_brings_back_a_stack_that_lost_its_redis_and_harms_no_picture(
    bench, records, settings, tmp_path
):
    daily.keep_up(bench.store, settings)
    [folder], expected = daily.folders(tmp_path), list(bench.collection.scan())
    bench.add([jpeg(50)])
    objects = bench.objects()

    bench = Bench(bench.settings)  # empties Redis
    daily.keep_up(bench.store, settings)
    for _ in range(2):
        with once_before(Staging, "publish", die), pytest.raises(Killed):
            restore_into(bench, folder)
        bench.work()
    restore_into(bench, folder)

    collection = bench.store.collections.get("default")
    assert (list(collection.scan()), bench.store.extraction.depth()) == (expected, 0)
    bench.add([jpeg(51)], collection=collection)
    assert bench.objects() > objects
    assert bench.store.objects.read(f"{collection.uid}/originals/5") == jpeg(50)
    assert all("No image owns" in it.cause for it in problems(bench))
    assert daily.folders(tmp_path) == [folder]
    bench.store.database.call("UNLINK", collection.key("images"))
    with pytest.raises(Conflict, match="whose Redis is new"):
        restore_into(bench, folder)
