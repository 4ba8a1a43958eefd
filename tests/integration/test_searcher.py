"""A searcher within the test's own process, so that the test decides what is slow and when."""

import gc
import io
import json
import socket
import threading
import weakref
from contextlib import nullcontext, suppress
from types import SimpleNamespace

import flask
import pytest

from lookalike.descriptors import SPECS
from lookalike.errors import Withdrawn
from lookalike.mirror import snapshots
from lookalike.mirror.snapshots import Snapshots
from lookalike.schemas.service import Worker
from lookalike.storage.collection import Collection
from lookalike.storage.vectors import Vectors
from lookalike.workers.share import Share
from lookalike_gateway.context import _has_left
from lookalike_searcher import searcher as searcher_module
from lookalike_searcher.searcher import Searcher
from tests.support.pictures import jpeg
from tests.support.stack import eventually


@pytest.fixture
def start(bench, tmp_path, monkeypatch):
    """Starts a searcher, which then gets whatever is sent through the broker."""

    def started():
        no_watchdog = SimpleNamespace(watching=nullcontext)
        share = Share(bench.store.broker, "here", "seat", 1)
        searcher = Searcher(bench.store, bench.descriptors, no_watchdog, Snapshots(tmp_path), share)
        searcher.warm_up()
        monkeypatch.setattr(bench.store.broker, "_send", lambda _, *it, to: searcher.handle(*it))
        return searcher

    present = Worker(id="here", role="searcher", host="", pid=0, descriptors=[])
    monkeypatch.setattr(
        bench.store.broker, "workers", lambda role: [present] * (role == "searcher")
    )
    return started


def search(bench, image=None, has_left=lambda: False, **query):
    image = image and io.BytesIO(image)
    answer = bench.store.broker.ask("search", "default", json.dumps(query), image, has_left)
    return [result["id"] for result in json.loads(answer)["results"]]


@pytest.fixture
def slow_model(bench, monkeypatch):
    """Holds each query picture until `go` is set."""
    gate = SimpleNamespace(reached=threading.Event(), go=threading.Event())
    real = bench.descriptors[SPECS["classic"]]
    describe = type(real).describe

    def held(self, picture):
        if threading.current_thread() is not threading.main_thread():
            gate.reached.set()
            assert gate.go.wait(60)
        return describe(self, picture)

    monkeypatch.setattr(type(real), "describe", held)
    yield gate
    gate.go.set()


def test_searches_and_writes_go_on_while_a_slow_question_is_open(bench, start, slow_model):
    first, second = bench.add([jpeg(1), jpeg(2)])
    start()
    found = []
    slow = threading.Thread(target=lambda: found.extend(search(bench, jpeg(3))))
    slow.start()
    assert slow_model.reached.wait(60)
    bench.erase([second.row])
    [third] = bench.add([jpeg(3)])
    assert search(bench, like=[first.id]) == [third.id]
    assert slow.is_alive()
    slow_model.go.set()
    slow.join()
    assert found == [third.id, first.id]


def test_a_question_whose_caller_has_left_goes_no_further(bench, start, slow_model):
    bench.add([jpeg(1)])
    start()
    with pytest.raises(Withdrawn):
        search(bench, jpeg(3), slow_model.reached.is_set)
    before = bench.store.broker.counters().get("withdrawn", 0)
    slow_model.go.set()
    eventually(lambda: bench.store.broker.counters().get("withdrawn") == before + 1)


def test_a_repeated_search_is_not_worked_out_again_until_something_changes(
    bench, start, monkeypatch
):
    first, second = bench.add([jpeg(1), jpeg(2)])
    start()
    runs, real = [], searcher_module.search
    monkeypatch.setattr(searcher_module, "search", lambda *it: runs.append(1) or real(*it))
    assert [search(bench, like=[first.id]) for _ in range(3)] == [[second.id]] * 3
    assert len(runs) == 1
    bench.erase([second.row])
    assert search(bench, like=[first.id]) == []


def test_a_mirror_that_is_handed_over_is_freed_without_the_garbage_collector(
    bench, start, monkeypatch
):
    first, _ = bench.add([jpeg(1), jpeg(2)], tags=["a"])
    searcher = start()
    gc.disable()
    try:
        searcher.keep_up()
        search(bench, like=[first.id], tags=["a"])
        mirror = searcher._mirrors[bench.collection.uid]
        space = mirror.space(SPECS["classic"])
        parts = [weakref.ref(it) for it in (mirror, mirror.catalog, space, space.index)]
        del mirror, space
        monkeypatch.setattr(Share, "includes", lambda *_: False)
        monkeypatch.setattr(Share, "is_handed_over", lambda *_: True)
        searcher.keep_up()
        eventually(lambda: not any(part() is not None for part in parts), 10)
    finally:
        gc.enable()


def test_a_caller_has_left_when_it_has_closed_its_connection():
    ours, theirs = socket.socketpair()
    with ours, flask.Flask("").test_request_context(environ_base={"gunicorn.socket": ours}):
        assert not _has_left()
        theirs.send(b"the next request")
        assert not _has_left()
        ours.recv(99)
        theirs.close()
        assert _has_left()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
class TestSnapshots:
    @pytest.fixture
    def saved(self, bench, start, tmp_path, monkeypatch):
        monkeypatch.setattr(snapshots, "LEAST_IMAGES", 3)
        records = bench.add([jpeg(seed) for seed in range(4)], tags=["old"])
        searcher, path = start(), tmp_path / bench.collection.uid
        eventually(lambda: searcher.keep_up() or path.exists())
        return SimpleNamespace(records=records, path=path, searcher=searcher)

    def test_a_restart_reads_only_what_changed_since(self, bench, start, saved, monkeypatch):
        first, second, *rest = saved.records
        bench.erase([second.row])
        [new] = bench.add([jpeg(9)], tags=["new"])
        monkeypatch.setattr(Collection, "scan", None)
        monkeypatch.setattr(Vectors, "scan", None)
        start()
        assert set(search(bench, like=[first.id], tags=["old"])) == {it.id for it in rest}
        assert search(bench, like=[first.id], tags=["new"], descriptor="haar") == [new.id]

    @pytest.mark.parametrize("mishap", ["cut short", "other code", "an older Redis"])
    def test_one_in_doubt_is_passed_over(self, bench, start, saved, monkeypatch, mishap):
        if mishap == "cut short":
            saved.path.write_bytes(saved.path.read_bytes()[:-999])
        elif mishap == "other code":
            monkeypatch.setattr(snapshots, "_code_digest", lambda: "other")
        else:
            bench.store.database.call("DEL", bench.collection.key("receipts"))
        monkeypatch.setattr(snapshots.Mirror, "resume", None)
        start()
        assert len(search(bench, like=[saved.records[0].id])) == 3

    def test_it_holds_nothing_of_an_erased_image(self, bench, start, saved, monkeypatch):
        secrets = {"name": "xanadu/quokka.jpg", "attributes": {"zebedee": "yggdrasil"}}
        [record] = bench.add([jpeg(8)], tags=["wombat|vorpal"], **secrets)
        words = [b"xanadu", b"quokka", b"zebedee", b"yggdrasil", b"wombat", b"vorpal"]

        def held():
            saved.searcher.keep_up()
            with suppress(FileNotFoundError):
                return [word for word in words if word in saved.path.read_bytes()]

        with monkeypatch.context() as patch:
            patch.setattr(snapshots, "PAUSE_SECONDS", 0.5)
            eventually(lambda: held() == words)
        bench.erase([record.row])
        assert not held()
        assert eventually(lambda: (found := held()) is not None and [found]) == [[]]

    def test_one_that_was_handed_over_stays_until_something_is_erased(
        self, bench, saved, monkeypatch
    ):
        monkeypatch.setattr(Share, "includes", lambda *_: False)
        monkeypatch.setattr(Share, "is_handed_over", lambda *_: True)
        saved.searcher.keep_up()
        assert saved.path.exists()
        bench.erase([saved.records[0].row])
        saved.searcher.keep_up()
        assert not saved.path.exists()

    def test_a_searcher_that_takes_over_begins_from_it(self, bench, start, saved, monkeypatch):
        monkeypatch.setattr(Share, "includes", lambda *_: False)
        start()
        monkeypatch.setattr(Collection, "scan", None)
        monkeypatch.setattr(Vectors, "scan", None)
        assert len(search(bench, like=[saved.records[0].id])) == 3

    def test_it_goes_with_its_collection(self, bench, saved):
        bench.drop(bench.collection)
        saved.searcher.keep_up()
        assert not saved.path.exists()
