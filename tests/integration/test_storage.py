import io
import random
import time
from dataclasses import replace

import numpy as np
import pytest

from lookalike.descriptors import SPECS
from lookalike.errors import Conflict, NotFound, Unavailable
from lookalike.files.keyword_lists import Keyword
from lookalike.library import uploads
from lookalike.library.images import edited
from lookalike.schemas.images import Edit
from lookalike.schemas.service import Worker
from lookalike.storage import Store, objects, vocabulary, write
from lookalike.storage.database import Transaction
from lookalike.storage.duplicates import Verdicts, found_at, note_found
from lookalike.storage.garbage import Garbage
from lookalike.storage.lineup import want
from lookalike.storage.migration import FORMAT
from lookalike.storage.queues import Priority
from lookalike.storage.reservations import reserve
from lookalike.storage.tasks import KEEP_SECONDS
from lookalike.storage.vectors import Vectors
from lookalike.tagging.names import REFERENCE_TEXTS
from lookalike.verdicts import Verdict
from lookalike_clusterer import schedule
from tests.faults.stores import Killed, die, once_before
from tests.support.pictures import jpeg

HAAR = SPECS["haar"]


@pytest.mark.parametrize("size", [0, 1, 17 * 1024 * 1024])
def test_an_object_comes_back_byte_for_byte(bench, size):
    stored, content = bench.store.objects, random.Random(size).randbytes(size)
    stored.put("a/b/1", io.BytesIO(content), size)
    assert stored.open("a/b/1").read() == content
    assert (list(stored.names("a/")), list(stored.names("b/"))) == (["a/b/1"], [])
    assert stored.exists("a/b/1")

    stored.remove(["a/b/1", "never/there"])
    assert not stored.exists("a/b/1")
    with pytest.raises(NotFound):
        stored.read("a/b/1")


def test_wrong_credentials_are_an_outage_and_not_a_missing_file(bench):
    bench.store.objects.put_bytes("a", b"a")
    wrong = bench.settings.model_copy(update={"s3_secret_key": "not the secret"})
    with pytest.raises(Unavailable):
        Store.connect(wrong).objects.read("a")


def test_a_transaction_runs_whole_or_not_at_all(bench):
    database, transaction = bench.store.database, Transaction()
    transaction.expect_field("{a}hash", "field", None)
    transaction.do("INCR", "{a}count")
    transaction.do("HSET", "{a}hash", "field", "set")
    assert [database.commit(transaction), database.commit(transaction)] == [True, False]
    assert database.call("GET", "{a}count") == b"1"


def test_uploads_go_before_background_work_and_held_work_is_not_handed_out_again(bench):
    queue, transaction = bench.store.extraction, Transaction()
    background, upload = map(bench.collection.reference, ("background", "upload"))
    queue.add(transaction, background, Priority.BACKGROUND)
    queue.add(transaction, upload)
    bench.store.database.commit(transaction)
    assert (queue.backlog(), queue.claim(1), queue.requeue_overdue()) == (1, [upload], 0)
    assert (queue.claim(5), queue.depth()) == ([background], 2)


def test_a_few_files_pass_a_running_import(bench):
    many, few = bench.accept(map(jpeg, range(12))), bench.accept(map(jpeg, (12, 13)))
    bench.extractor.extract(bench.store.extraction.claim(2))
    assert (set(bench.outcomes(few)), set(bench.outcomes(many))) == ({"added"}, {"pending"})


def test_the_active_tasks_are_those_that_have_not_ended(bench):
    bench.add([jpeg(0)])
    first = bench.accept([jpeg(1)])
    for _ in range(25):
        bench.accept([jpeg(0)])
    again, job = bench.accept([jpeg(1)]), bench.store.tasks.submit(bench.collection, "recluster")
    bench.accept([jpeg(1)], collection=bench.store.collections.create("other", ["haar"]))
    active = bench.store.tasks.active(bench.collection)
    assert [task.id for task in active] == [job.id, again.id, first.id]
    bench.work()
    assert bench.store.tasks.active(bench.collection) == []


def test_a_newer_format_is_refused_untouched(bench):
    bench.store.database.call("FLUSHDB")
    bench.store.database.call("SET", "format", FORMAT + 1)
    with pytest.raises(Conflict, match="Upgrade"):
        bench.store.open(bench.offered)
    assert bench.redis_keys() == {"format"}


def test_a_full_temporary_folder_does_not_fail_the_image(bench, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(28, "No space left on device")

    task = bench.accept([jpeg(1)])
    members = bench.store.extraction.claim(1)
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(objects, "SpooledTemporaryFile", lambda _: Full())
        bench.extractor.extract(members)
    assert bench.store.extraction.attempts(members[0]) == 0
    bench.extractor.extract(members)
    assert bench.outcomes(task) == ["added"]


def test_traffic_leaves_only_keys_that_expire(bench):
    before, other = bench.redis_keys(), bench.store.collections.create("other", bench.offered)
    for collection in (bench.collection, other):
        task = bench.accept([jpeg(1), jpeg(2), b"not an image"], ["tag"], collection)
        bench.store.submit(collection, "recluster")
        bench.work()
    bench.store.submit(other, "suggest")
    bench.work()
    bench.erase([item.row for item in task.items])
    bench.drop(other)
    bench.work()

    assert bench.objects() == set()
    lives = {key: bench.store.database.call("TTL", key) for key in bench.redis_keys() - before}
    lasting = {key for key, life in lives.items() if life < 0}
    assert lasting == {
        "{stack}:doomed",
        "{stack}:backups",
        *map(bench.collection.key, ("log", "tasks", "failures")),
    }
    for key in map(bench.collection.key, ("tasks", "failures")):
        for field in bench.store.database.call("HKEYS", key):
            assert 0 < bench.store.database.call("HTTL", key, "FIELDS", 1, field)[0] <= KEEP_SECONDS
    assert max(lives.values()) <= KEEP_SECONDS


def test_the_log_is_trimmed(bench, monkeypatch):
    monkeypatch.setattr(write, "LOG_LENGTH", 10)
    [record] = bench.add([jpeg(1)])
    for number in range(300):
        bench.collection.update([record.row], lambda it, n=number: it.but(tags={str(n): "person"}))
    assert bench.store.database.call("XLEN", bench.collection.key("log")) <= 110


def test_the_files_of_an_upload_that_died_are_collected_after_an_hour(bench, monkeypatch):
    with (
        once_before(uploads, "stage_task", die),
        once_before(Garbage, "hasten", die),
        pytest.raises(Killed),
    ):
        bench.accept([jpeg(1)])
    bench.work()
    assert (len(bench.objects()), list(bench.collection.scan())) == (1, [])

    an_hour_ago = time.time() - 3_601
    with monkeypatch.context() as patch, once_before(Garbage, "hasten", die), pytest.raises(Killed):
        patch.setattr(time, "time", lambda: an_hour_ago)
        with reserve(bench.collection, 1) as reservation:
            bench.collection.put_original(reservation.numbers[0], io.BytesIO(b"old"), 3)
    bench.work()
    assert bench.objects() == {objects.object_name(bench.collection.uid, "originals", 1)}


def test_what_was_derived_for_vanished_tags_and_collections_is_dropped(bench):
    bench.add([jpeg(1)], ["In Use"])
    bench.collection.transact(
        lambda write: vocabulary.stage(bench.collection, write, add=[Keyword("declared")])
    )
    vectors, needed = Vectors(bench.collection, HAAR), {"In Use", "declared"}
    texts = {*REFERENCE_TEXTS, *map(str.lower, needed)}
    vectors.put_names(dict.fromkeys([*texts, "vanished"], np.ones(HAAR.width)))
    other = bench.store.collections.create("other", bench.offered)
    for against in (bench.collection, other):
        verdicts = Verdicts(bench.collection, against)
        verdicts.put(1, 2, Verdict("copies"))
        verdicts.save()
        note_found(bench.collection, against)
    bench.drop(other)

    schedule.tidy(bench.store)

    assert vectors.named_texts() == texts
    own, across = (Verdicts(bench.collection, it).judged() for it in (bench.collection, other))
    assert (sorted(own), across, found_at(bench.collection, other)) == ([1, 2], [], None)


def test_nothing_stays_in_the_broker_when_nobody_collects_it(bench):
    broker = bench.store.broker
    raw = Store.connect(bench.settings.model_copy(update={"redis_url": bench.settings.broker_url}))
    raw.database.call("FLUSHDB")
    broker.wake("extractor")
    broker.reply("gone", "{}")
    searcher = Worker(id="1", role="searcher", host="", pid=1, descriptors=[])
    broker.announce(searcher)
    assert raw.database.call("HTTL", "workers", "FIELDS", 1, "1")[0] > 0

    def die_with_the_question():
        [image] = raw.database.call("KEYS", "attachment:*")
        assert raw.database.call("TTL", image) > 0
        raise Unavailable("The broker is gone.")

    with once_before(broker.celery, "send_task", die_with_the_question), pytest.raises(Unavailable):
        broker.ask("search", "default", "{}", io.BytesIO(jpeg(1)))
    broker.retire(searcher)
    left = raw.database.call("KEYS", "*")
    assert {key.partition(b":")[0] for key in left} == {b"reply", b"withdrawn"}
    assert all(raw.database.call("TTL", key) > 0 for key in left)


def test_a_changed_descriptor_is_extracted_again_and_never_mixed(bench, monkeypatch):
    rows = [record.row for record in bench.add([jpeg(seed) for seed in range(6)], ["kept"])]
    bench.collection.update(rows, lambda it: edited(it, Edit(reject_tags=["wrong"])))
    bench.store.submit(bench.collection, "recluster", k=2)
    bench.work()
    records, old = list(bench.collection.scan()), Vectors(bench.collection, HAAR)
    expected = old.fetch(np.array(rows))

    monkeypatch.setitem(SPECS, "haar", replace(HAAR, version="next"))
    new = Vectors(bench.collection, SPECS["haar"])
    assert new.count() == 0
    schedule.extractions(bench.store, bench.offered)
    bench.work()
    schedule.refits(bench.store, bench.descriptors)
    bench.work()
    assert old.count() == len(rows)
    schedule.changeovers(bench.store)

    assert np.array_equal(new.fetch(np.array(rows)), expected)
    assert len(new.clustering().centroids) == 2
    assert not any(key.endswith(HAAR.identity) for key in bench.redis_keys())
    assert list(bench.collection.scan()) == records


def test_a_descriptor_added_to_a_collection_is_extracted_from_the_originals(bench):
    narrow = want(bench.collection, ["classic"])
    records = bench.add([jpeg(1), jpeg(2)], ["kept"])
    assert Vectors(narrow, HAAR).count() == 0

    wide = want(narrow, ["classic", "haar"])
    bench.store.submit(wide, "extract")
    bench.work()
    assert (Vectors(wide, HAAR).count(), list(wide.scan())) == (2, records)
