"""An image and its files: names, keys, sidecars, and what an import may override."""

import hashlib

import pytest

from lookalike.errors import Conflict
from lookalike.library import trash
from lookalike.schemas.base import Page
from lookalike.schemas.images import ManifestEntry
from tests.support.exiftool import packet
from tests.support.watching import photo


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def send(stack, collection, content, **entry):
    [item] = stack.upload(collection, [content], [ManifestEntry(**entry)])
    return item


def test_two_products_that_share_a_picture_keep_their_own_attributes(stack, collection):
    send(stack, collection, photo(1), key="sku-1", attributes={"colour": "red", "price": 5})
    item = send(stack, collection, photo(1), key="sku-2", attributes={"colour": "blue", "price": 9})
    collection.edit(item.id, file="sku-1", set_attributes={"price": 6})
    [image] = collection.look_up(keys=["sku-1", "sku-2", "none"])
    assert {file.key: file.attributes["price"] for file in image.files} == {"sku-1": 6, "sku-2": 9}

    assert item.id in stack.cli("images", "--key", "sku-2", "-c", collection.name).stdout
    assert collection.delete(keys=["sku-2"]) == 1
    assert [file.key for file in collection.get(item.id).files] == ["sku-1"]
    assert collection.download(item.id) == photo(1)
    assert collection.restore(item.id) == 1
    assert len(collection.get(item.id).files) == 2


def test_new_bytes_under_a_key_replace_the_file(stack, collection):
    first = send(stack, collection, photo(1), key="sku", tags=["linen"], attributes={"price": 5})
    for content in (photo(1, "sea"), photo(1, turns=1)):
        assert send(stack, collection, content, key="sku").id == first.id
        [image] = collection.images().images
        assert (image.id, image.tags, image.attributes) == (
            first.id,
            ["linen", "sea"],
            {"price": 5},
        )
        assert collection.download(first.id) == collection.download(sha256(content)) == content

    assert send(stack, collection, b"not an image", key="sku").outcome == "failed"
    assert collection.look_up(keys=["sku"])[0].id == first.id
    other = send(stack, collection, photo(2), key="sku")
    [image] = collection.images().images
    assert (image.id, image.tags, image.attributes) == (other.id, [], {"price": 5})
    assert collection.restore(first.id) == 1
    assert [it.id for it in collection.look_up(keys=["sku"])] == [other.id]


def test_a_replaced_picture_is_searchable_until_the_last_replacement_is(bench):
    [old] = bench.add([photo(1)], key="sku")
    for seed in (2, 3):
        bench.accept([photo(seed)], key="sku")
        assert [it.id for it in bench.collection.scan() if it.ready] == [old.id]
    bench.work()
    assert [(it.id, it.ready) for it in bench.collection.scan()] == [(sha256(photo(3)), True)]
    assert trash.listing(bench.collection, Page())[1] == 2


def test_a_file_sent_again_with_a_new_keyword_is_the_same_image(stack, collection):
    first = send(stack, collection, photo(1, "one"), name="a.jpg", tags=["mine"])
    assert send(stack, collection, photo(1, "one", "two"), name="a.jpg").id == first.id
    [image] = collection.images().images
    assert (sorted(image.tags), image.files[0].sha256) == (
        ["mine", "one", "two"],
        sha256(photo(1, "one", "two")),
    )
    send(stack, collection, photo(2), name="a.jpg")
    assert collection.images().total == 2, "another picture of the same name replaces nothing"


def test_an_import_over_http_undoes_no_rejection_and_confirms_no_guess(stack, collection):
    item, stored = send(stack, collection, photo(1)), stack.store.collections.get(collection.name)
    [record] = stored.require([item.id])
    stored.update([record.row], lambda it: it.tagged(["guess"], "1-a"))
    collection.edit(item.id, reject_tags=["wrong"])
    send(stack, collection, photo(1), tags=["wrong", "guess", "new"], keywords=["wrong", "guess"])
    image = collection.get(item.id)
    assert (image.tags, image.bulk_tags, image.rejected_tags) == (
        ["new", "guess"],
        ["guess"],
        ["wrong"],
    )


def test_the_server_matches_and_reads_sidecars(stack, collection):
    path, names = (
        f"/api/v1/collections/{collection.name}",
        ["x/a.jpg", "x/A.XMP", "x/b.jpg", "x/b.jpg.xmp"],
    )
    planned = stack.http.post(f"{path}/uploads/plan", json={"names": [*names, ".git/c.jpg"]}).json()
    wanted = {it["name"]: it["sidecars"] for it in planned["files"] if not it["passed_over"]}
    assert wanted == {"x/a.jpg": ["x/A.XMP"], "x/b.jpg": ["x/b.jpg.xmp"]}

    contents = [photo(1), packet(["sea"]), photo(2), b"<broken"]
    parts = list(zip(["files", "sidecars"] * 2, zip(names, contents, strict=True), strict=True))
    first, second = stack.client.wait(
        stack.http.post(f"{path}/images", files=parts).json()["task_id"]
    ).items
    assert (collection.get(first.id).tags, first.notes) == (["sea"], [])
    assert (second.outcome, "not valid XMP" in second.notes[0]) == ("added", True)


def test_stored_bytes_can_be_named_by_their_hash(stack, collection):
    item = send(stack, collection, photo(1), name="a.jpg")
    [again] = stack.upload(collection, [], [ManifestEntry(name="b.jpg", sha256=item.id)])
    assert (again.outcome, collection.get(item.id).names) == ("duplicate", ["a.jpg", "b.jpg"])
    with pytest.raises(Conflict, match="Send the file"):
        collection.upload([], [ManifestEntry(sha256="0" * 64)])


def test_changes_are_listed_from_a_revision(stack, collection):
    kept, deleted = (send(stack, collection, photo(seed)) for seed in (1, 2))
    revision = collection.changes().revision
    collection.edit(kept.id, add_tags=["sea"])
    collection.delete(deleted.id)
    changes = collection.changes(revision)
    assert ([it.tags for it in changes.images], changes.gone) == ([["sea"]], [deleted.id])
    assert collection.changes(changes.revision).images == []
    collection.empty_trash()
    assert not collection.changes(revision).complete, "the erased image can no longer be named"
