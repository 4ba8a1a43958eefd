import json
import secrets
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from lookalike import Client
from lookalike.errors import NotFound, Unavailable
from lookalike.library import extracted
from lookalike.storage.collection import Collection
from lookalike.storage.objects import Objects
from lookalike.storage.queues import MAX_ATTEMPTS
from lookalike.workers import patience
from lookalike_clusterer import refit
from tests.faults import signals, stalls
from tests.support.pictures import jpeg
from tests.support.stack import Stack, eventually

BACKLOG = 10
LEASE = 2


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    data = tmp_path_factory.mktemp("outages")
    settings = {"lease_seconds": LEASE, "max_backlog": BACKLOG, "stall_seconds": 3}
    with Stack(data, descriptors="haar", **settings) as running:
        yield running


@pytest.fixture
def collection(stack):
    eventually(lambda: stack.http.get("/readyz").is_success)
    return stack.client.create_collection(secrets.token_hex(4))


def post(stack, collection, content):
    path = f"/api/v1/collections/{collection.name}/images"
    return stack.http.post(path, files={"files": ("a.jpg", content)})


def assert_refused_for_now(response, cause):
    assert response.status_code == 503
    assert int(response.headers["Retry-After"]) > 0
    assert cause in response.json()["detail"]


def log_of(stack, name):
    lines = (stack.data / "logs" / f"{name}.log").read_text().splitlines()
    return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}")]


def count_in_log(stack, name, **fields):
    return sum(fields.items() <= line.items() for line in log_of(stack, name))


@pytest.mark.parametrize(("store", "cause"), [("minio", "object store"), ("redis", "Redis")])
def test_a_store_that_is_down_gives_503_and_costs_accepted_work_nothing(
    stack, collection, store, cause
):
    extractor = signals.process_of(stack, "extractor-1")
    extractor.suspend()
    try:
        task = collection.upload([jpeg(1), jpeg(2)])
        with signals.down(stack, store):
            extractor.resume()
            assert_refused_for_now(post(stack, collection, jpeg(3)), cause)
            assert_refused_for_now(stack.http.get("/readyz"), cause)
            assert any(cause in problem for problem in stack.client.status().problems)
            time.sleep(LEASE + 1)
    finally:
        extractor.resume()

    assert [item.outcome for item in stack.client.wait(task).items] == ["added", "added"]
    assert len(list(collection.export())) == 2
    assert signals.process_of(stack, "extractor-1") == extractor
    eventually(lambda: any(task in it.get("tasks", ()) for it in log_of(stack, "extractor-1")))


def test_a_store_that_fails_during_a_delete_loses_nothing_and_leaves_nothing(stack, collection):
    kept, restored, erased = (
        it.id for it in stack.upload(collection, [jpeg(it) for it in range(3)])
    )
    url, stored = (
        f"/api/v1/collections/{collection.name}",
        stack.store.collections.get(collection.name),
    )
    row = stored.require([erased])[0].row
    with signals.down(stack, "redis"):
        assert_refused_for_now(stack.http.post(f"{url}/delete", json={"ids": [kept]}), "Redis")
    assert len(collection.look_up([kept, restored, erased])) == 3
    eventually(lambda: stack.http.get("/readyz").is_success)

    with signals.down(stack, "minio"):
        assert collection.delete(restored, erased) == 2
        assert collection.restore(restored) == 1
        assert collection.empty_trash() == 1
    eventually(lambda: stack.http.get("/readyz").is_success)
    assert {image.id for image in collection.export()} == {kept, restored}
    assert stack.http.get(f"{url}/images/{restored}/original").content == jpeg(1)
    stack.store.collect_garbage()
    with pytest.raises(NotFound):
        stored.thumbnail(row)


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (Objects, "open"),
        (Collection, "put_thumbnail"),
        (extracted, "finish"),
        (refit, "publish"),
    ],
)
def test_outages_in_the_middle_of_work_use_up_no_attempts(bench, monkeypatch, owner, step):
    sound, outages = getattr(owner, step), [Unavailable("Down.")] * 2 * MAX_ATTEMPTS

    def unreliable(*arguments):
        if outages:
            raise outages.pop()
        return sound(*arguments)

    monkeypatch.setattr(owner, step, unreliable)
    monkeypatch.setattr(patience, "PAUSE_SECONDS", 0)
    upload = bench.accept([jpeg(1)])
    members = bench.store.extraction.claim(1)
    patience.patiently(lambda: bench.extractor.extract(members))
    job = bench.store.submit(bench.collection, "recluster")
    bench.work()
    assert (outages, bench.outcomes(upload)) == ([], ["added"])
    assert bench.store.tasks.get(job).state == "done"


def test_a_searcher_whose_broker_died_during_a_query_takes_the_next_one(stack, collection):
    [item] = stack.upload(collection, [jpeg(1)])
    searcher = signals.process_of(stack, "searcher-1")
    with ExitStack() as pause:
        pause.enter_context(signals.paused(stack, "redis"))  # holds the searcher inside the query
        question = ("nobody", "search", collection.name, json.dumps({"like": [item.id]}), None)
        stack.store.broker.celery.send_task("search", question, queue="search")
        time.sleep(1)
        with signals.down(stack, "broker"):
            pause.close()
            time.sleep(1)

    assert collection.search(jpeg(1)).results[0].id == item.id
    assert signals.process_of(stack, "searcher-1") == searcher


def test_uploads_go_on_without_the_broker_and_searches_come_back_with_it(stack, collection):
    with signals.down(stack, "broker"):
        [item] = stack.upload(collection, [jpeg(1)])
        path = f"/api/v1/collections/{collection.name}/search"
        assert_refused_for_now(stack.http.post(path, files={"image": jpeg(1)}), "broker")
    patient = Client(stack.url, stack.key, patience=60).collection(collection.name)
    assert [result.id for result in patient.search(jpeg(1)).results] == [item.id]


def test_silent_clients_hold_nobody_up_and_are_dropped(stack, collection):
    with stalls.stalled(stack, 210) as clients:
        assert [item.outcome for item in stack.upload(collection, [jpeg(1)])] == ["added"]
        assert all(map(stalls.is_dropped, clients))
        assert stack.http_with(None).get("/healthz", timeout=30).is_success
    assert stack.client.collection().info().pending == 0


@contextmanager
def redis_full(stack):
    stack.store.database.call("CONFIG", "SET", "maxmemory", 1)
    try:
        yield
    finally:
        stack.store.database.call("CONFIG", "SET", "maxmemory", 0)


def test_a_full_redis_refuses_uploads_and_still_searches_deletes_and_backs_up(
    stack, collection, tmp_path
):
    first, second = stack.upload(collection, [jpeg(1), jpeg(2)])
    with redis_full(stack):
        assert_refused_for_now(post(stack, collection, jpeg(3)), "refuses writes")
        assert "refuses writes" in stack.client.status().problems[0]
        assert collection.delete(second.id) == 1
        assert [result.id for result in collection.search(jpeg(2)).results] == [first.id]
        stack.cli("backup", tmp_path)
    assert [image.id for image in collection.export()] == [first.id]


@pytest.mark.skipif(sys.platform != "linux", reason="limits a running process")
def test_an_object_store_that_cannot_write_gives_503_and_leaves_no_record(stack, collection):
    minio = signals.process_of(stack, "minio")
    limits = minio.rlimit(psutil.RLIMIT_FSIZE)
    minio.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))  # as on a full disk
    try:
        assert_refused_for_now(post(stack, collection, jpeg(1)), "object store")
        assert "object store" in stack.client.status().problems[0]
    finally:
        minio.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert list(collection.export()) == []
    assert [item.outcome for item in stack.upload(collection, [jpeg(1)])] == ["added"]


def test_a_backlog_holds_the_importer_back_and_not_the_searches(stack, collection, tmp_path):
    for seed in range(100, 105):
        (tmp_path / f"{seed}.jpg").write_bytes(jpeg(seed))
    [known] = stack.upload(collection, [jpeg(0)])

    def refusals():
        return count_in_log(stack, "gateway", endpoint="images.upload", status=503)

    with ThreadPoolExecutor(1) as pool, signals.paused(stack, "extractor-1"):
        collection.upload([jpeg(seed) for seed in range(1, 2 * BACKLOG)])
        before = refusals()
        importing = pool.submit(stack.cli, "add", tmp_path, "-c", collection.name, "--json")
        eventually(lambda: refusals() > before)
        assert_refused_for_now(post(stack, collection, jpeg(99)), "wait for extraction")
        assert collection.search(jpeg(0)).results[0].id == known.id

    assert json.loads(importing.result().stdout)["added"] == 5
    eventually(lambda: collection.info().images == 2 * BACKLOG + 5)
