"""Data and backups that the last release wrote, and programs that follow its manual."""

import json
import shutil
from types import SimpleNamespace

import pytest

from lookalike.errors import Unavailable
from lookalike.maintenance.backup import backup
from lookalike.maintenance.restore import restore
from lookalike.storage import migration
from lookalike.storage.connection import Connection
from lookalike.storage.snapshot import read_entries, read_fields
from lookalike_extractor import extraction
from tests.faults import signals
from tests.faults.stores import Killed
from tests.faults.upgrading import FILL, PHOTOS, answers
from tests.support.pictures import jpeg
from tests.support.released import ReleasedStack, unpack
from tests.support.stack import WITHOUT_MODEL, Stack, eventually

SETTINGS = {"descriptors": WITHOUT_MODEL, "refit_seconds": 3_600}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    release = unpack(folder / "release")
    with ReleasedStack(folder / "data", release, **SETTINGS) as stack:
        key, expected = stack.run(FILL, 24).strip(), answers(stack)
        stack.cli("backup", folder / "backup")
        # Work that is under way when the stack is stopped for its upgrade.
        for worker in ("extractor-1", "clusterer"):
            signals.process_of(stack, worker).suspend()
        default = "/api/v1/collections/default"
        upload = stack.http.post(f"{default}/images", files={"files": ("late.jpg", jpeg(99))})
        tasks = [it.json()["task_id"] for it in (upload, stack.http.post(f"{default}/recluster"))]
        database = stack.store.database
        dumps = {it: database.pipeline([("PTTL", it), ("DUMP", it)]) for it in database.keys("*")}
        for worker in ("extractor-1", "clusterer"):
            signals.process_of(stack, worker).kill()
            stack.launcher.terminate()
    expected["counts"] = [(name, count or 1) for name, count in expected["counts"]]
    return SimpleNamespace(**locals())


def test_a_stack_of_format_1_answers_as_before_and_finishes_its_work(old):
    with Stack(old.folder / "data", **SETTINGS) as new:
        assert [new.client.wait(task).state for task in old.tasks] == ["done", "done"]
        assert answers(new) == old.expected
        assert new.http_with(old.key).get(f"{PHOTOS}/tags").is_success
        photos = new.client.collection("Фото 2024")
        eventually(lambda: "Pinhole 1" in [it.facts.camera for it in photos.export()])
        removed = old.expected["images"][1]["id"]
        assert "gone" not in photos.edit(removed, add_keywords=["gone"]).tags
        assert json.loads(new.cli("check", "--json").stdout)["problems"] == []
        assert all(it == "format" or "{" in it for it in new.store.database.keys("*"))
        new.environment |= old.release
        assert "Upgrade Lookalike" in new.cli("check", check=False).stderr


def holdings(store):
    def of(collection):
        rows, state = range(1, collection.counts().rows + 1), collection.state()
        queued = store.extraction.depth(), store.tasks.open_jobs(collection)
        entries = read_entries(collection, rows)
        return (
            state,
            entries,
            sorted(read_fields(collection)),
            queued,
            store.tasks.recent(collection),
        )

    return [of(it) for it in store.collections.all()], store.keys.all(), store.database.keys("*")


def test_an_upgrade_that_is_killed_at_any_point_ends_as_one_that_is_not(old, bench, monkeypatch):
    database, send = bench.store.database, Connection.pipeline
    monkeypatch.setattr(migration, "_BATCH", 10)

    def upgrade(killed_at=None):
        """Returns the number of its requests."""
        sent = []

        def dying(connection, commands):
            sent.append(commands)
            if len(sent) == killed_at:
                raise Killed
            return send(connection, commands)

        database.call("FLUSHDB")
        database.pipeline(
            [("RESTORE", key, max(life, 0), it) for key, (life, it) in old.dumps.items()]
        )
        with monkeypatch.context() as patch:
            patch.setattr(Connection, "pipeline", dying)
            try:
                migration.migrate(bench.store)
                return len(sent)
            except Killed:
                pass
        if database.call("EXISTS", "collections"):
            with pytest.raises(Unavailable, match="being upgraded"):
                bench.store.open(bench.offered)
        database.call("DEL", "{stack}:migration:runner")  # as it lapses
        migration.migrate(bench.store)
        return None

    requests, expected = upgrade(), holdings(bench.store)
    for killed_at in range(1, requests + 1):
        upgrade(killed_at)
        assert holdings(bench.store) == expected, killed_at


def test_a_backup_of_format_1_is_restored_whole_with_its_vectors(old, bench, monkeypatch):
    monkeypatch.setattr(extraction, "encode", None)
    restore(bench.store, old.folder / "backup", bench.offered, lambda *_: None)
    bench.work()
    records = list(bench.store.collections.get("Фото 2024").scan())
    assert [
        (it.id, [file.name for file in it.files], it.all_tags, it.attributes, list(it.rejected))
        for it in records
    ] == [
        (it["id"], it["names"], it["tags"], it["attributes"], it["rejected_tags"])
        for it in old.expected["images"]
    ]
    assert all(it.ready and it.pixels for it in records)
    assert "Pinhole 1" in [it.facts.camera for it in records]


def test_a_backup_of_format_1_stays_restorable_as_the_first_generation(old, new_bench, tmp_path):
    shutil.copytree(old.folder / "backup", tmp_path, dirs_exist_ok=True)
    first, second = new_bench(), new_bench()
    before = restore(first.store, tmp_path, first.offered, lambda *_: None)
    first.drop(first.store.collections.get("Фото 2024"))
    assert backup(first.store, tmp_path, lambda *_: None, keep=2).images == 0
    again = restore(
        second.store, tmp_path, second.offered, lambda *_: None, generation=before.generation
    )
    assert (again, again.problems) == (before, [])
