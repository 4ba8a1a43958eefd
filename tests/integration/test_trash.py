import json
import random
import secrets
import time

import pytest

from lookalike import Client
from lookalike.errors import Conflict, Unauthorized
from lookalike.library import collections, erasing, images, steps, trash, vocabulary
from lookalike.schemas.base import Page
from lookalike.schemas.images import ImageEdit, ManifestEntry
from lookalike.schemas.questions import Mentions
from tests.support.watching import photo, write


def test_an_image_comes_back_from_the_trash_as_it_was(stack, collection, colours):
    image = collection.edit(colours["red"][0], reject_tags=["blue"], set_attributes={"box": 4})
    stack.cli("delete", image.id, "-c", collection.name)
    assert image.id not in [
        it.id for it in collection.search(like=[colours["red"][1]], k=99).results
    ]
    [listed] = json.loads(stack.cli("trash", "-c", collection.name, "--json").stdout)["images"]
    address = f"/api/v1/collections/{collection.name}/images/{image.id}/thumbnail"
    statuses = [stack.http.get(address + it).status_code for it in ("", f"?v={listed['version']}")]
    assert statuses == [404, 200]

    stack.cli("trash", "restore", listed["id"], "-c", collection.name)
    assert (collection.get(image.id), collection.trash().total) == (image, 0)
    assert collection.search(collection.download(image.id)).results[0].id == image.id


def test_deleting_by_path_removes_only_that_file(stack, collection, tmp_path):
    write(tmp_path, {f"{it}/a.jpg": photo(1) for it in ("main", "spare")} | {"other.jpg": photo(1)})
    collection.add(tmp_path / "main", tmp_path / "spare", tags=["mine"])
    stack.cli("delete", tmp_path / "spare/a.jpg", "-c", collection.name)
    refused = stack.cli("delete", tmp_path / "other.jpg", "-c", collection.name, check=False)
    assert (refused.returncode, "its bytes are there as main/a.jpg" in refused.stderr) == (1, True)
    collection.empty_trash()
    [image] = collection.images().images
    assert (image.names, image.tags) == (["main/a.jpg"], ["mine"])
    assert collection.download(image.id) == photo(1)


def test_an_image_that_was_added_afresh_gains_its_old_tags_when_restored(bench):
    [old] = bench.add([photo(1)], ["old"], attributes={"box": 4})
    trash.delete_rows(bench.collection, [old.row])
    [new] = bench.add([photo(1)], ["new"])
    assert (new.id, new.taught) == (old.id, ["new"])
    trash.restore(bench.collection, [old.id])
    bench.work()
    [record] = bench.collection.scan(with_hidden=True)
    assert (record.taught, record.attributes, len(bench.objects())) == (
        ["new", "old"],
        {"box": 4},
        2,
    )


def test_a_deleted_tag_comes_back_and_a_rename_reaches_the_trash(stack, collection, colours):
    stack.client.wait(collection.declare_tags(["Red"]))
    collection.edit(colours["blue"][0], reject_tags=["red"])
    before = list(collection.export()), collection.tags()
    collection.delete_tags(["red"])
    [deletion] = collection.trash().tags
    assert (deletion.tags, deletion.images) == (["red"], 9)
    stack.cli("trash", "restore", deletion.step, "-c", collection.name)
    assert (list(collection.export()), collection.tags()) == before

    collection.delete(colours["red"][0])
    collection.rename_tags(["red"], "crimson")
    collection.restore(colours["red"][0])
    assert collection.get(colours["red"][0]).tags == ["crimson"]


@pytest.mark.parametrize("seed", range(4))
def test_undoing_steps_in_reverse_gives_back_each_earlier_state(bench, seed):
    chance, collection, words = random.Random(seed), bench.collection, ["sea", "SEA", "hill", "dog"]
    records, history = bench.add([photo(it) for it in range(3)], ["sea"]), []

    def ask(tags):
        return Mentions(tags=list(tags), rows=[it.row for it in records])

    def state():
        return [
            (it.tags, {*it.rejected}, {*it.removed}, it.files)
            for it in collection.scan(with_hidden=True)
        ]

    for _ in range(25):
        before, record, word = state(), chance.choice(records), chance.choice(words)
        field = chance.choice(["add_tags", "remove_tags", "reject_tags", "unreject_tags"])
        edit = ImageEdit(
            id=record.id, set_attributes={"box": chance.randrange(3)}, **{field: [word]}
        )
        if (action := chance.random()) < 0.1:
            changed = trash.delete_rows(collection, [record.row])
        elif action < 0.3:
            to = chance.choice([*words, None])
            changed = (
                vocabulary.rename(collection, [word], to, ask)
                if to
                else vocabulary.delete(collection, [word], ask)
            )
        elif collection.find([record.id]):
            changed = images.edit(collection, [edit], undoable=True)
        if state() != before:
            history.append((changed.step, before))
    for step, before in reversed(history):
        steps.undo(collection, step)
        assert state() == before


def test_an_undo_leaves_what_the_step_did_not_do(bench):
    [record] = bench.add([photo(1)], ["had"])

    def edit(**fields):
        return images.edit(bench.collection, [ImageEdit(id=record.id, **fields)], undoable=True)

    step = edit(add_tags=["had", "new", "later rejected"]).step
    edit(add_tags=["later"], reject_tags=["later rejected"])
    steps.undo(bench.collection, step)
    [record] = bench.collection.scan()
    assert (sorted(record.tags), record.rejected) == (["had", "later"], ("later rejected",))


def test_a_collection_comes_back_with_its_keys(stack):
    shop = stack.client.create_collection(name := secrets.token_hex(4), ["haar"])
    stack.upload(shop, [photo(1)], [ManifestEntry(tags=["linen"])])
    limited = Client(stack.url, stack.client.issue_key("app", collection=name).key)
    shop.drop()
    with pytest.raises(Unauthorized):
        limited.collections()
    stack.client.create_collection(name, ["haar"])
    [trashed] = (it for it in stack.client.trashed_collections() if it.name == name)
    with pytest.raises(Conflict, match="another name"):
        stack.client.restore_collection(trashed.id)

    stack.cli("trash", "restore-collection", name, "--as", f"{name} again")
    assert limited.collection(f"{name} again").search(photo(1)).results[0].tags == ["linen"]
    for it in (name, f"{name} again"):
        stack.client.collection(it).drop()


def test_the_trash_erases_what_is_thirty_days_old(bench, monkeypatch):
    old, recent = bench.add([photo(1), photo(2)])
    trash.delete_rows(bench.collection, [old.row])
    collections.delete(bench.store, bench.store.collections.create("old", ["haar"]), bench.offered)
    for days in (29, 31):
        with monkeypatch.context() as patch:
            later = time.time() + days * 24 * 3_600
            patch.setattr(time, "time", lambda now=later: now)
            patch.setattr(time, "time_ns", lambda now=later: int(now * 1e9))
            trash.delete_rows(bench.collection, [recent.row])
            erasing.erase_expired(bench.store)
        listed = [it.id for it in trash.listing(bench.collection, Page())[0]]
        expected = ([recent.id, old.id], 1) if days == 29 else ([recent.id], 0)
        assert (listed, len(collections.in_trash(bench.store))) == expected


def test_emptying_the_trash_leaves_no_name_and_no_tag_on_the_disk(stack, collection, tmp_path):
    secret = {
        it: secrets.token_hex(8) for it in ("name", "tag", "value", "deleted", "path", "shop")
    }
    entry = ManifestEntry(
        name=secret["name"], tags=[secret["tag"]], attributes={"a": secret["value"]}
    )
    manifest = [entry, ManifestEntry(tags=[secret["deleted"], "kept"])]
    erased, kept = stack.upload(collection, [photo(1), photo(2)], manifest)
    write(tmp_path, {f"{secret['path']}/{secret['path']}.jpg": photo(3)})
    stack.client.wait(collection.watch(tmp_path))
    stack.client.wait(collection.declare_tags([secret["deleted"]]))
    stack.client.wait(collection.suggest())
    stack.client.wait(collection.audit())
    stack.upload(
        shop := stack.client.create_collection(secret["shop"], ["haar"]), [photo(1)], [entry]
    )

    def readable():
        files = (it for it in stack.data.rglob("*") if it.is_file() and "objects" not in it.parts)
        stored = b"".join(it.read_bytes() for it in files)
        live = b"".join(
            stack.store.database.call("DUMP", it) or b"" for it in stack.store.database.keys("*")
        )
        return {kind for kind, text in secret.items() if text.encode() in stored + live}

    stack.store.database.call("CONFIG", "SET", "rdbcompression", "no")
    collection.delete(erased.id, paths=tmp_path.rglob("*.jpg"))
    collection.delete_tags([secret["deleted"]])
    shop.drop()
    assert readable() == secret.keys()

    stack.cli("trash", "erase-collection", secret["shop"], "--yes")
    stack.cli("trash", "empty", "-c", collection.name, "--yes")
    stack.client.wait(collection.scan())
    assert readable() == set()
    assert [(it.id, it.tags) for it in collection.export()] == [(kept.id, ["kept"])]
    assert (collection.restore(erased.id), collection.steps().total) == (0, 0)
