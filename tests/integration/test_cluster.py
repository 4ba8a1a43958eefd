"""The same code on Redis Cluster: three masters, each with a replica."""

import json

import pytest

from lookalike import Client
from lookalike.errors import Unavailable
from lookalike.schemas.images import ManifestEntry
from tests.faults import signals
from tests.faults.cluster import NODES, ClusterStack
from tests.support.pictures import jpeg
from tests.support.stack import eventually


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with ClusterStack(tmp_path_factory.mktemp("cluster"), descriptors="haar") as running:
        running.client = Client(running.url, running.key, patience=60)
        yield running


@pytest.fixture(scope="module")
def collections(stack):
    """One on each shard, by the name of its master."""
    found, masters = {}, stack.masters()
    while len(found) < len(masters):
        collection = stack.client.create_collection(f"c{len(stack.client.collections())}")
        if found.setdefault(stack.master_of(collection.name), collection) is collection:
            manifest = [ManifestEntry(tags=["stays"]), ManifestEntry(tags=["a secret"])]
            stack.upload(collection, [jpeg(1), jpeg(2, "blue")], manifest)
    return found


def test_collections_on_every_shard_are_searched_backed_up_checked_and_erased(
    stack, collections, tmp_path
):
    for collection in collections.values():
        stack.client.wait(collection.recluster())
        [first, second] = collection.search(jpeg(2, "blue")).results
        assert (first.tags, second.tags) == (["a secret"], ["stays"])
        collection.delete(first.id)
        collection.empty_trash()
    logs = [it.read_bytes() for name in NODES for it in stack.data.glob(f"{name}/append*/*.*")]
    assert not any(b"a secret" in log for log in logs)
    assert json.loads(stack.cli("backup", tmp_path, "--json").stdout)["images"] == 3
    stack.cli("check")


def test_nothing_is_answered_that_a_replica_lacks_and_a_failover_loses_nothing(
    stack, collections, monkeypatch
):
    master, collection = next(iter(collections.items()))
    key = stack.store.collections.get(collection.name).key("trial")
    database = stack.store.database
    monkeypatch.setattr("lookalike.storage.shards._CONFIRM_MILLISECONDS", 100)
    with signals.paused(stack, stack.masters()[master]):
        for command in (("HSET", key, "a", 1), ("HGET", key, "a")):
            with pytest.raises(Unavailable, match="waits for a replica"):
                database.call(*command)
    [image] = collection.export()
    collection.edit(image.id, add_tags=["acknowledged"])

    stack.fail_over(master)

    eventually(lambda: master not in stack.masters())
    assert collection.search(jpeg(1)).results[0].tags == ["stays", "acknowledged"]
    assert [item.outcome for item in stack.upload(collection, [jpeg(3)])] == ["added"]
