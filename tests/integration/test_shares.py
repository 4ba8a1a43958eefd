"""Three searchers, of which one holds each collection."""

import pytest

from lookalike import Client
from lookalike.storage.broker import Broker
from lookalike.storage.server import Server
from tests.faults import signals
from tests.support.pictures import jpeg
from tests.support.stack import Stack, eventually


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    settings = {"descriptors": "haar", "searchers_per_collection": 1}
    with Stack(tmp_path_factory.mktemp("shares"), "--searchers=3", **settings) as running:
        running.client = Client(running.url, running.key, patience=0)  # no retry hides a refusal
        yield running


@pytest.fixture(scope="module")
def image_in(stack):
    """The one image of each collection, by the collection's name."""
    collections = [stack.client.collection()]
    collections += [stack.client.create_collection(f"c{number}") for number in range(7)]
    return {it.name: stack.upload(it, [jpeg(seed)])[0].id for seed, it in enumerate(collections)}


def settled(stack, names, searchers):
    """What each searcher holds, once so many run and each collection is with one of them."""

    def shares():
        found = stack.shares()
        is_settled = sorted(name for share in found.values() for name in share) == sorted(names)
        return is_settled and len(found) == searchers and found

    return eventually(shares)


def listeners(broker):
    return [it for it in broker.call("CLIENT", "LIST").splitlines() if b"cmd=brpop" in it]


def found_in(stack, name):
    return stack.client.collection(name).search(jpeg(0)).results[0].id


def test_a_dead_searchers_share_is_taken_over_and_given_back(stack, image_in):
    before = settled(stack, image_in, 3)
    victim = max(before, key=lambda it: len(before[it]))
    broker = Server(stack.settings.required("broker_url"), "The broker")
    listening = len(listeners(broker))
    with signals.down(stack, victim):
        eventually(lambda: len(listeners(broker)) < listening)  # or it takes the question along
        assert {name: found_in(stack, name) for name in before[victim]}.items() <= image_in.items()
        meanwhile = settled(stack, image_in, 2)
        assert all(set(before[name]) <= set(share) for name, share in meanwhile.items())
        [left] = broker.call("KEYS", "*search.*")
        assert broker.call("TTL", left) > 0

    def is_back():
        assert {name: found_in(stack, name) for name in image_in} == image_in
        return stack.shares() == before

    eventually(is_back)


def test_the_usual_question_does_not_ask_who_is_alive(stack, image_in, monkeypatch):
    settled(stack, image_in, 3)
    monkeypatch.setattr("lookalike.storage.broker._LIST_SECONDS", 3_600)
    broker = Broker(stack.settings.required("broker_url"))
    first = broker.ask("tags", "c1", "{}")
    monkeypatch.setattr(broker._redis, "hash", None)
    assert broker.ask("tags", "c2", "{}") == first


def test_status_names_only_the_collections_that_the_caller_may_see(stack, image_in):
    shares = settled(stack, image_in, 3)
    listed = stack.cli("status").stdout
    assert all(
        f"holds {', '.join(share) or 'no collection'}" in listed for share in shares.values()
    )
    limited = Client(stack.url, stack.client.issue_key("one", collection="c1").key)
    assert [name for it in limited.status().workers for name in it.collections] == ["c1"]
