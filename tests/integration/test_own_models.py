"""Own models through the running service, and each step of a change-over on the stores alone."""

import io
import json
import secrets
import threading
from dataclasses import replace

import numpy as np
import pytest

from lookalike import descriptors as built_in
from lookalike.descriptors import SPECS
from lookalike.descriptors.own import layout, trial
from lookalike.errors import BadInput, Conflict, NotFound
from lookalike.library import collections, descriptors
from lookalike.storage import lineup
from lookalike.storage.vectors import Vectors
from lookalike_clusterer import schedule
from tests.support.models import write_model
from tests.support.pictures import jpeg
from tests.support.stack import eventually


@pytest.fixture
def name(stack):
    yield (name := f"tiny-{secrets.token_hex(3)}")
    if name in stack.client.status().descriptors:
        stack.store.database.call("HDEL", "{stack}:models", name)


def test_a_collection_changes_over_to_an_own_model_with_no_gap(
    stack, collection, colours, name, tmp_path
):
    added = json.loads(
        stack.cli("descriptors", "add", name, write_model(tmp_path), "--json").stdout
    )
    assert (added["width"], added["reads_text"], added["own"]) == (12, True, True)
    assert name in stack.client.status().descriptors

    answers, done = [], threading.Event()

    def keep_searching():
        while not done.is_set():
            found = stack.http.post(
                f"/api/v1/collections/{collection.name}/search",
                json={"like": colours["red"][:1], "k": 50},
            ).json()
            answers.append((found.get("descriptor", found), len(found.get("results", []))))

    (searching := threading.Thread(target=keep_searching)).start()
    try:
        eventually(lambda: answers)
        assert collection.set_descriptors([name]).descriptors == [name]
        eventually(lambda: answers[-1][0] == name)
    finally:
        done.set()
        searching.join()
    assert list(dict.fromkeys(map(str, answers))) == [str(("classic", 23)), str((name, 23))]
    assert collection.info().changeover is None

    for query in ({"text": "Blue!"}, {"image": jpeg(77, "blue")}):
        assert {it.id for it in collection.search(**query, k=8).results} == set(colours["blue"])
    assert collection.search(jpeg(78, "green")).annotations[0].tag == "green"
    with pytest.raises(Conflict, match=f"{collection.name}.* still uses"):
        stack.client.remove_model(name)


def test_a_model_that_is_refused_changes_nothing(stack, name, tmp_path):
    before = stack.client.descriptors(), set(stack.store.objects.names("models/"))
    folder = write_model(tmp_path)
    with pytest.raises(Conflict, match="built in"):
        stack.client.add_model("semantic", folder)
    with pytest.raises(BadInput, match="lower-case"):
        stack.client.add_model("a b@1", folder)
    (folder / layout.VISION).write_text("no graph")
    with pytest.raises(BadInput, match=r"visual/model\.onnx does not load"):
        stack.client.add_model(name, folder)
    assert stack.http.put(f"/api/v1/descriptors/{name}", content=b"no zip").status_code == 422
    writer = stack.client.issue_key("writer")
    assert stack.http_with(writer.key).put(f"/api/v1/descriptors/{name}").status_code == 403
    stack.client.revoke_key(writer.id)
    assert (stack.client.descriptors(), set(stack.store.objects.names("models/"))) == before


@pytest.fixture
def bench(new_bench, tmp_path, monkeypatch):
    monkeypatch.setattr(descriptors, "try_apart", trial.try_here)
    return new_bench(cache=tmp_path / "cache")


def add_model(bench, tmp_path, **options):
    layout.pack(write_model(tmp_path / "model", **options), archive := io.BytesIO())
    return descriptors.add(bench.store, "tiny", archive)


def want(bench, *names):
    bench.collection = collections.set_descriptors(
        bench.store, bench.collection, names, bench.offered
    )


def default(bench):
    schedule.changeovers(bench.store)
    return bench.descriptors.choose(bench.collection, None)


@pytest.mark.parametrize("kind", ["another descriptor", "own version", "built-in version"])
def test_the_old_vectors_serve_until_the_new_are_complete(bench, tmp_path, monkeypatch, kind):
    old = add_model(bench, tmp_path) if kind == "own version" else SPECS["haar"]
    want(bench, old.name)
    bench.add([jpeg(1), jpeg(2)])
    if kind == "built-in version":
        monkeypatch.setitem(SPECS, "haar", new := replace(old, version="next"))
        monkeypatch.setattr("lookalike.storage.models.EARLIER", [*built_in.EARLIER, old])
        schedule.extractions(bench.store, bench.offered)
    else:
        new = add_model(bench, tmp_path, seed=1)
        want(bench, "tiny")
    former, coming = (Vectors(bench.collection, spec) for spec in (old, new))

    bench.accept([jpeg(3)])
    bench.extractor.extract(bench.store.extraction.claim(1))
    changeover = collections.describe_collection(bench.collection).changeover
    assert (default(bench), changeover.images_left) == (old, 2)
    assert (former.count(), coming.count()) == (3, 1)

    position = bench.collection.changes_since(None).position
    bench.work()
    assert sorted(bench.collection.changes_since(position).rows) == [1, 2]  # for the indexes
    assert (default(bench), former.count(), coming.count()) == (new, 3, 3)
    monkeypatch.setattr(lineup, "GRACE_SECONDS", 0)
    assert (default(bench), former.count(), coming.count()) == (new, 0, 3)


def test_a_change_that_is_taken_back_loses_nothing(bench, tmp_path):
    add_model(bench, tmp_path)
    bench.add([jpeg(1)])
    want(bench, "tiny")
    want(bench, "tiny", "haar")
    assert default(bench).name == "classic"
    want(bench, "haar", "classic")
    assert default(bench).name == "haar"
    assert Vectors(bench.collection, SPECS["classic"]).count() == 1
    descriptors.remove(bench.store, "tiny")
    assert not [name for name in bench.objects() if name.startswith("models/")]
    with pytest.raises(NotFound):
        descriptors.remove(bench.store, "tiny")


def test_vectors_wait_for_a_model_that_this_stack_lacks(bench, tmp_path):
    """As after restoring a backup on a new stack."""
    spec = add_model(bench, tmp_path)
    want(bench, "tiny")
    bench.add([jpeg(1)])
    bench.store.database.call("DEL", "{stack}:models")
    with pytest.raises(BadInput, match="does not offer tiny"):
        default(bench)
    add_model(bench, tmp_path)
    assert (default(bench), Vectors(bench.collection, spec).count()) == (spec, 1)


def test_no_model_sees_the_same_pixels_twice_even_in_another_collection(bench, monkeypatch):
    [first] = bench.add([jpeg(1)])
    other = bench.store.collections.create("other", ["haar"])
    monkeypatch.setattr(type(bench.descriptors[SPECS["haar"]]), "describe", None)
    [second] = bench.add([jpeg(1) + b"other bytes"], collection=other)
    vectors = [
        Vectors(collection, SPECS["haar"]).fetch(np.array([record.row]))
        for collection, record in ((bench.collection, first), (other, second))
    ]
    assert np.array_equal(*vectors)


def test_a_model_for_large_pictures_gets_them_large(bench, tmp_path, monkeypatch):
    spec, seen = replace(SPECS["haar"], side=900), []
    monkeypatch.setitem(SPECS, "haar", spec)
    kind = type(bench.descriptors[spec])
    describe = kind.describe
    monkeypatch.setattr(kind, "describe", lambda *it: seen.append(min(it[1].size)) or describe(*it))
    bench.add([jpeg(1, size=(2_400, 1_800))])
    assert sorted(side >= 900 for side in seen) == [False, False, True]
