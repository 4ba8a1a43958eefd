import hashlib
import io
import json
from urllib.parse import unquote

import psutil
import pytest
from PIL import Image

from lookalike import limits
from lookalike.errors import BadInput, NotFound, TooLarge
from lookalike.schemas.images import ImageEdit, ManifestEntry
from tests.support.pictures import encoded, jpeg, scene


def post(stack, collection, files, **fields):
    parts = [("files", file) for file in files]
    return stack.http.post(
        f"/api/v1/collections/{collection.name}/images", files=parts, data=fields
    )


def test_an_upload_is_stored_before_it_is_acknowledged(stack, collection):
    content = jpeg(1)
    manifest = json.dumps([{"tags": ["sea"], "attributes": {"year": 2017}}])
    answer = post(stack, collection, [("a.jpg", content)], manifest=manifest)
    assert answer.status_code == 202

    image_id = hashlib.sha256(content).hexdigest()
    assert collection.download(image_id) == content
    task = stack.client.wait(answer.json()["task_id"])
    assert (task.state, task.total, task.finished) == ("done", 1, 1)
    assert task.items[0].model_dump(exclude_none=True) == {
        "name": "a.jpg",
        "id": image_id,
        "outcome": "added",
    }
    image = collection.get(image_id)
    assert (image.tags, image.attributes, image.width) == (["sea"], {"year": 2017}, 192)
    assert collection.info().images == 1


def test_a_bad_file_fails_alone_and_the_others_keep_their_own_tags(stack, collection):
    files = [jpeg(1), b"", b"plain text", jpeg(2)[:900], jpeg(3)]
    items = stack.upload(collection, files, [ManifestEntry(tags=[f"t{n}"]) for n in range(5)])
    assert [item.outcome for item in items] == ["added", "failed", "failed", "failed", "added"]
    for item, cause in zip(items[1:4], ("empty", "not an image", "truncated"), strict=True):
        assert cause in item.error
    assert [collection.get(items[n].id).tags for n in (0, 4)] == [["t0"], ["t4"]]
    assert {count.tag for count in collection.tags()} == {"t0", "t4"}
    assert (collection.info().images, collection.info().pending) == (2, 0)


def test_the_same_bytes_again_gain_names_tags_and_attributes(stack, collection):
    first = ManifestEntry(name="a.jpg", tags=["Sea"], attributes={"shelf": 1})
    second = ManifestEntry(name="b/a.jpg", tags=["sea", "boat"], attributes={"sold": True})
    items = stack.upload(collection, [jpeg(1)] * 2, [first, second])
    items += stack.upload(collection, [jpeg(1)], [ManifestEntry(name="c.jpg")])
    assert [item.outcome for item in items] == ["added", "duplicate", "duplicate"]
    [image] = collection.images().images
    assert image.names == ["a.jpg", "b/a.jpg", "c.jpg"]
    assert (image.tags, image.attributes) == (["Sea", "boat"], {"shelf": 1, "sold": True})


def test_keywords_in_the_file_become_tags(stack, collection):
    words = ["dänemark", "for_mom", "2017", "british columbia"]
    packet = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:dc="http://purl.org/dc/elements/1.1/" '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description><dc:subject>'
        f"<rdf:Bag>{''.join(f'<rdf:li>{word}</rdf:li>' for word in words)}</rdf:Bag>"
        "</dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"
    )
    [item] = stack.upload(collection, [encoded(scene(1), xmp=packet.encode())])
    assert collection.get(item.id).tags == words


def test_a_download_keeps_its_name_and_cannot_run_in_a_browser(stack, collection):
    name = 'été/"<b>" 🌊\r\n.html'
    [item] = stack.upload(collection, [jpeg(1) + b"<script>"], [ManifestEntry(name=name)])
    answer = stack.http.get(f"/api/v1/collections/{collection.name}/images/{item.id}/original")
    kind, _, quoted = answer.headers["Content-Disposition"].partition("; filename*=UTF-8''")
    assert (kind, unquote(quoted)) == ("attachment", name)
    assert answer.headers["Content-Type"] == "image/jpeg"
    assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert collection.search(jpeg(1)).results[0].name == name


@pytest.mark.parametrize(("kind", "side"), [("thumbnail", 384), ("preview", 900)])
def test_any_format_is_shown_as_a_jpeg(stack, collection, kind, side):
    [item] = stack.upload(collection, [encoded(scene(1, size=(900, 600)), "TIFF")])
    shown = Image.open(io.BytesIO(collection.download(item.id, kind)))
    assert (shown.format, shown.width) == ("JPEG", side)


def test_edits_of_many_images_are_all_or_nothing(collection, colours):
    edits = [ImageEdit(id=image_id, add_tags=["x"]) for image_id in colours["red"]]
    with pytest.raises(NotFound):
        collection.edit_many([*edits, ImageEdit(id="0" * 64)])
    assert collection.images(tag="x").total == 0
    assert collection.edit_many(edits) == 8


def test_a_deleted_image_is_gone_and_can_be_added_afresh(stack, collection):
    [item] = stack.upload(collection, [jpeg(1)], [ManifestEntry(tags=["old"])])
    path = f"/api/v1/collections/{collection.name}/images/{item.id}"
    assert stack.http.delete(path).json()["tags"] == ["old"]
    assert stack.http.get(path).status_code == 404
    assert collection.search(jpeg(1)).results == []
    [again] = stack.upload(collection, [jpeg(1)])
    assert (again.outcome, collection.get(item.id).tags) == ("added", [])
    assert collection.download(item.id) == jpeg(1)


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("[{}, {}]", "2 entries for 1 files"),
        ("[]", "0 entries for 1 files"),
        ("[{", "Invalid JSON"),
        ('[{"tag": ["a"]}]', "0.tag"),
        ('[{"tags": "a"}]', "0.tags"),
        (json.dumps([{"tags": ["a" * (limits.MAX_TAG_LENGTH + 1)]}]), "at most 200"),
    ],
)
def test_a_bad_manifest_is_named_and_nothing_is_stored(stack, collection, manifest, cause):
    answer = post(stack, collection, [("a.jpg", jpeg(1))], manifest=manifest)
    assert (answer.status_code, answer.headers["Content-Type"]) == (422, "application/problem+json")
    assert cause in answer.json()["detail"]
    assert (collection.info().images, collection.info().pending) == (0, 0)


def test_unknown_things_are_named(stack, collection):
    with pytest.raises(NotFound, match="no collection named 'nowhere'"):
        stack.client.collection("nowhere").upload([jpeg(1)])
    with pytest.raises(NotFound, match="no image abc"):
        collection.get("abc")
    with pytest.raises(NotFound, match="no task"):
        stack.client.task("0" * 32)
    with pytest.raises(BadInput, match="no descriptor 'sift'"):
        stack.client.create_collection("other", ["sift"])


def test_too_many_files_are_refused(stack, collection):
    answer = post(stack, collection, [("a", b"x")] * (limits.MAX_FILES_PER_REQUEST + 1))
    assert answer.status_code == 413
    assert "1000 files" in answer.json()["detail"]


def test_an_oversized_file_fails_alone_and_never_sits_in_memory(stack, collection, tmp_path):
    with (tmp_path / "big").open("wb") as big:
        big.truncate(limits.MAX_FILE_BYTES + 1)
    [worker] = psutil.Process(stack.pids()["gateway"]).children()
    before = worker.memory_info().rss
    items = stack.upload(collection, [tmp_path / "big", jpeg(1)])
    assert [item.outcome for item in items] == ["failed", "added"]
    assert "256 MiB" in items[0].error
    assert worker.memory_info().rss - before < 50_000_000


def test_too_many_pixels_are_refused_from_the_header(stack, collection):
    header = bytearray(jpeg(1))
    at = header.index(b"\xff\xc0") + 5
    header[at : at + 4] = (20_000).to_bytes(2) * 2
    items = stack.upload(collection, [bytes(header), jpeg(1)])
    assert [item.outcome for item in items] == ["failed", "added"]
    assert "250" in items[0].error
    with pytest.raises(TooLarge, match="250"):
        collection.search(bytes(header))


def test_a_collection_name_is_only_a_name(stack):
    name = "Ærø: *?%2F #1"
    created = stack.client.create_collection(name, ["haar"])
    stack.upload(created, [jpeg(1)])
    assert (created.info().name, created.info().images) == (name, 1)
    created.drop()
    assert name not in [it.name for it in stack.client.collections()]
