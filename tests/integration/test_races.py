"""Each race is forced into its worst order, on real stores."""

import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lookalike import imaging
from lookalike.descriptors import SPECS
from lookalike.errors import NotFound
from lookalike.library import extracted
from lookalike.library.images import edited
from lookalike.library.tasks import progress
from lookalike.mirror.collection import Mirror
from lookalike.schemas.images import Edit
from lookalike.schemas.search import Query
from lookalike.storage import Store, write
from lookalike.storage.collection import Collection
from lookalike.storage.lineup import want
from lookalike.storage.objects import Objects, object_name
from lookalike.storage.originals import open_original
from lookalike.storage.vectors import Refit, Vectors
from lookalike_clusterer import refit
from lookalike_clusterer.runner import JobRunner
from lookalike_searcher.search import search
from tests.faults.stores import Killed, die, once_before
from tests.support.pictures import jpeg
from tests.support.stack import eventually

HAAR = SPECS["haar"]


def object_names(uid, row):
    return [object_name(uid, kind, row) for kind in ("originals", "thumbnails")]


def at_once(*actions):
    barrier = threading.Barrier(len(actions))

    def run(action):
        barrier.wait()
        return action()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def delete_and_collect(bench, row):
    bench.erase([row])
    bench.store.collect_garbage()


def test_an_image_deleted_during_extraction_stays_deleted(bench):
    [item] = bench.accept([jpeg(1)]).items
    with once_before(imaging, "thumbnail", lambda: delete_and_collect(bench, item.row)):
        bench.work()
    counts = bench.collection.counts()
    assert (counts.images, counts.pending, Vectors(bench.collection, HAAR).count()) == (0, 0, 0)
    assert bench.objects() == set()


def test_a_deleted_images_thumbnail_goes_even_if_its_extractor_dies(new_bench):
    bench = new_bench(lease_seconds=2)
    [item] = bench.accept([jpeg(1)]).items
    with (
        once_before(imaging, "thumbnail", lambda: delete_and_collect(bench, item.row)),
        once_before(extracted, "finish", die),
        pytest.raises(Killed),
    ):
        bench.work()
    assert len(bench.objects()) == 1
    eventually(bench.store.extraction.requeue_overdue, 10)
    bench.work()
    assert bench.objects() == set()


def test_a_thumbnail_written_while_the_garbage_is_removed_is_collected(bench, monkeypatch):
    [record] = bench.add([jpeg(1)])
    bench.erase([record.row])

    def remove_and_be_overtaken(objects, names):
        monkeypatch.undo()
        objects.remove(names)
        bench.collection.put_thumbnail(record.row, b"late")
        extracted.pass_over(bench.collection, record.row)

    monkeypatch.setattr(Objects, "remove", remove_and_be_overtaken)
    bench.work()
    assert bench.objects() == set()


def test_bytes_deleted_and_sent_again_during_extraction_keep_the_new_upload(bench):
    [item] = bench.accept([jpeg(1)], ["old"]).items

    def delete_and_resend():
        bench.erase([item.row])
        bench.accept([jpeg(1)], ["new"])

    with once_before(imaging, "thumbnail", delete_and_resend):
        bench.work()
    [record] = bench.collection.scan()
    assert (record.ready, record.taught) == (True, ["new"])
    assert bench.objects() == set(object_names(bench.collection.uid, record.row))


def test_a_duplicate_whose_first_copy_is_deleted_as_it_arrives_is_stored(bench):
    [first] = bench.add([jpeg(1)])
    with once_before(Collection, "watch", lambda: delete_and_collect(bench, first.row)):
        [second] = bench.add([jpeg(1)])
    assert open_original(bench.collection, second).read() == jpeg(1)


def test_the_same_files_from_several_clients_are_stored_once_with_all_tags(bench):
    files, clients = [jpeg(seed) for seed in range(5)], ["a", "b", "c", "d"]
    tasks = at_once(*(lambda tag=tag: bench.accept(files, [tag]) for tag in clients))
    bench.work()
    assert [sorted(record.tags) for record in bench.collection.scan()] == [clients] * 5
    for outcomes in zip(*map(bench.outcomes, tasks), strict=True):
        assert sorted(outcomes) == ["added", *["duplicate"] * 3]
    assert len(bench.objects()) == 10


def test_edits_made_during_extraction_and_at_once_are_all_kept(bench):
    [item] = bench.accept([jpeg(1)]).items
    tags = [f"tag {number}" for number in range(8)]

    def add(tag):
        bench.collection.update([item.row], lambda it: edited(it, Edit(add_tags=[tag])))

    def add_all():
        at_once(*(lambda tag=tag: add(tag) for tag in tags))

    with once_before(Collection, "commit", add_all):
        bench.work()
    [record] = bench.collection.scan()
    assert (record.ready, sorted(record.tags)) == (True, tags)


def test_two_extractors_on_one_image_count_it_once(bench):
    bench.accept([jpeg(1)])
    members = bench.store.extraction.claim(1)
    with once_before(extracted, "finish", lambda: bench.extractor.extract(members)):
        bench.extractor.extract(members)
    counts = bench.collection.counts()
    assert (counts.images, counts.pending) == (1, 0)
    assert not any(":queue:" in key for key in bench.redis_keys())


def test_a_descriptor_added_during_extraction_gets_its_vector(bench):
    narrow = want(bench.collection, ["classic"])
    bench.accept([jpeg(1)])

    def widen():
        want(narrow, ["classic", "haar"])

    with once_before(imaging, "thumbnail", widen):
        bench.work()
    assert Vectors(narrow, HAAR).count() == 1


@pytest.mark.parametrize("slow", [{"k": 2}, {"periodic": True}])
def test_of_two_refits_the_one_asked_for_last_stays_even_if_it_ends_first(bench, slow):
    bench.add([jpeg(seed) for seed in range(8)])
    tasks = [bench.store.submit(bench.collection, "recluster", **slow)]

    def overtake():
        tasks.append(bench.store.submit(bench.collection, "recluster", k=5))
        bench.work()

    with once_before(refit, "publish", overtake):
        bench.work()
    assert [bench.store.tasks.get(task).state for task in tasks] == ["done", "done"]
    assert Refit.last(bench.collection).k == 5
    for spec in bench.descriptors.offered():
        clustering = Vectors(bench.collection, spec).clustering()
        assert (clustering.version, len(clustering.centroids)) == (1, 5)


def test_a_job_that_one_worker_has_ended_is_not_reopened_by_another(bench):
    task_id = bench.store.submit(bench.collection, "recluster")
    members = bench.store.jobs.claim(1)
    bench.store.jobs.set_attempts(members[0], 1)
    running = bench.store.tasks.get(task_id).model_copy(update={"state": "running"})
    other = JobRunner(Store.connect(bench.settings), bench.descriptors)
    with once_before(bench.store.database, "commit", lambda: other.run(members)):
        bench.store.tasks.save(running)
    other.run(members)
    assert bench.store.tasks.get(task_id).state == "done"
    assert Refit.last(bench.collection).version == 1
    assert not any(":queue:" in key for key in bench.redis_keys())


def test_a_collection_made_again_gets_nothing_of_the_one_deleted_under_work(bench, monkeypatch):
    collections = bench.store.collections
    old = collections.create("photos", bench.offered)
    extracting = bench.accept([jpeg(1), jpeg(2)], ["old"], old)
    members, job = bench.store.extraction.claim(1), bench.store.tasks.submit(old, "recluster")

    def make_again():
        bench.drop(old)
        bench.store.collect_garbage()
        bench.accept([jpeg(1)], ["new"], collections.create("photos", bench.offered))

    with once_before(imaging, "thumbnail", make_again):
        bench.extractor.extract(members)
    with pytest.raises(NotFound):
        bench.accept([jpeg(3)], collection=old)
    later = time.time() + 3_601
    monkeypatch.setattr(time, "time", lambda: later)
    bench.work()

    new = collections.get("photos")
    assert [(record.ready, record.taught) for record in new.scan()] == [(True, ["new"])]
    assert bench.objects() == set(object_names(new.uid, 1))
    assert not any(old.uid in key for key in bench.redis_keys())
    assert progress(extracting, None).ended
    assert progress(job, None).state == "failed"


def test_an_upload_into_a_collection_deleted_under_it_is_refused_and_collected(bench, monkeypatch):
    def delete():
        bench.drop(bench.collection)
        bench.store.collect_garbage()

    with once_before(Collection, "put_original", delete), pytest.raises(NotFound):
        bench.accept([jpeg(1)])
    later = time.time() + 3_601
    monkeypatch.setattr(time, "time", lambda: later)
    bench.work()
    assert bench.objects() == set()


def test_a_deletion_during_a_search_does_not_shorten_its_page(bench):
    best, *others = bench.add([jpeg(seed) for seed in range(4)])
    mirror = Mirror(bench.collection, bench.descriptors, ThreadPoolExecutor(1))
    mirror.catch_up()
    mirror.space(HAAR)
    query = Query(k=3, descriptor="haar", annotate=False)
    with once_before(imaging, "decode", lambda: bench.erase([best.row])):
        found = search(mirror, query, io.BytesIO(jpeg(0)), None).results
    assert {result.id for result in found} == {record.id for record in others}


def test_a_searcher_that_fell_behind_a_trimmed_log_reloads(bench, monkeypatch):
    monkeypatch.setattr(write, "LOG_LENGTH", 10)
    kept, deleted = bench.add([jpeg(1), jpeg(2)])
    mirror = Mirror(bench.collection, bench.descriptors, ThreadPoolExecutor(1))
    mirror.catch_up()
    mirror.space(HAAR)

    bench.erase([deleted.row])
    [added] = bench.add([jpeg(3)], ["late"])
    for number in range(250):
        bench.collection.update(
            [kept.row], lambda it, n=number: it.but(tags={f"tag {n}": "person"})
        )
    assert bench.collection.changes_since(mirror.position).rows is None

    mirror.catch_up()
    rows, _ = mirror.space(HAAR).index.search(np.zeros(HAAR.width, np.float32), 10)
    assert sorted(rows) == [kept.row, added.row]
    assert mirror.vocabulary.keys.keys() == {"tag 249", "late"}
