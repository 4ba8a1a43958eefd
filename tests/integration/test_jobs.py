import threading
from concurrent.futures import ThreadPoolExecutor

from lookalike.storage import queues
from lookalike_clusterer import runner
from lookalike_clusterer.runner import JobRunner


def test_identical_jobs_merge_only_while_they_wait_and_nothing_else_comes_between(bench):
    def submit(k):
        return bench.store.submit(bench.collection, "recluster", k=k)

    with ThreadPoolExecutor(8) as pool:
        [first] = set(pool.map(submit, [5] * 8))
    other, again = submit(7), submit(5)
    assert len({first, other, again}) == 3
    assert bench.store.submit(bench.collection, "suggest") not in (first, other, again)
    assert submit(5) == again
    bench.store.jobs.claim(9)
    assert submit(5) != again


def test_one_collections_long_jobs_leave_room_for_anothers(bench, monkeypatch):
    other = bench.store.collections.create("b", ["haar"])
    begun, go = threading.Event(), threading.Event()

    def job(job, k):
        if job.collection.name == "default":
            begun.set()
            assert go.wait(60)

    monkeypatch.setitem(runner._JOBS, "recluster", job)
    for k in range(4):
        bench.store.submit(bench.collection, "recluster", k=k)
    small = bench.store.submit(other, "recluster", k=1)
    jobs = JobRunner(bench.store, bench.descriptors)
    with ThreadPoolExecutor(2) as lanes:
        held = [bench.store.jobs.claim(1, share=2) for _ in range(2)]
        for members in held:
            lanes.submit(jobs.run, members)
        assert begun.wait(60)
        bench.store.jobs.renew(member for members in held for member in members)
        jobs.run(bench.store.jobs.claim(1, share=2))
        state = bench.store.tasks.get(small).state
        go.set()
    assert state == "done"


def test_the_jobs_of_a_silent_worker_hold_up_no_others_while_their_leases_last(bench, monkeypatch):
    jobs = queues.WorkQueue(bench.store.database, "jobs", lease_seconds=3_600)
    for k in (1, 2):
        bench.store.submit(bench.collection, "recluster", k=k)
    [first] = jobs.claim(1, share=1)
    monkeypatch.setattr(queues, "_SILENT_SECONDS", 600)
    assert jobs.claim(1, share=1) == []
    monkeypatch.setattr(queues, "_SILENT_SECONDS", 0)
    assert jobs.claim(1, share=1) not in ([], [first])
    assert jobs.requeue_overdue() == 0
