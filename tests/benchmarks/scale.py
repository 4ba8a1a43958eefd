"""A million synthetic images against ten thousand."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from itertools import cycle, islice

import numpy as np
import psutil

from lookalike import Client
from lookalike.descriptors import SPECS
from tests.benchmarks.bench import medians, report, searcher_of, seconds, settle
from tests.benchmarks.filling import SHARES, real_vectors, synthetic_collection, synthetic_id
from tests.benchmarks.speed import camera_files, memory, p95_while, small_files, wait_until_served
from tests.benchmarks.tagging_data import embedder
from tests.support.stack import Stack, eventually


def refit(stack, collection):
    """Until the searcher serves the new clusters of every descriptor."""
    stack.client.wait(collection.recluster())
    await_indexes(stack, collection)


def await_indexes(stack, collection):
    """Only `nearest-cluster` waits for the newest."""
    patient = Client(stack.url, stack.key, patience=900).collection(collection.name)
    for descriptor in SPECS:
        patient.search(like=[synthetic_id(1)], descriptor=descriptor, strategy="nearest-cluster")


def scale(bench):
    real = real_vectors(bench)
    with bench.fresh_stack() as empty:
        settle(empty)
        idle_searcher = memory(psutil.Process(empty.pids()["searcher-1"]))
    with Stack(bench.work / "large", "--searchers", "0", refit_seconds=86_400) as filling:
        for count in (10_000, bench.million):
            collection = synthetic_collection(bench, filling, real, count)
            if not collection.info().last_refit:
                filling.client.wait(collection.recluster())
        used = (
            filling.store.database.call("INFO", "memory").partition(b"used_memory:")[2].split()[0]
        )
        report("Redis, for each image", f"{int(used) / (bench.million + 10_000):.0f} bytes")
    with Stack(bench.work / "large", refit_seconds=86_400) as stack:
        small, large = (
            synthetic_collection(bench, stack, real, it) for it in (10_000, bench.million)
        )
        await_indexes(stack, large)
        settle(stack)
        # More than the searcher keeps answers for, so that each is worked out.
        ids = cycle(map(synthetic_id, np.random.default_rng(3).permutation(10_000) + 1))
        _queries(stack, small, large, ids)
        _under_load(bench, stack, large, ids)
        beyond = memory(psutil.Process(stack.pids()["searcher-1"])) - idle_searcher
        report("the searcher, beyond an empty one with its model", f"{beyond:.0f} MB")


def restart(bench):
    """A killed searcher, without a snapshot and with one."""
    real = real_vectors(bench)
    with Stack(bench.work / "large", "--searchers", "0", refit_seconds=86_400) as filling:
        large = synthetic_collection(bench, filling, real, bench.million)
        if not large.info().last_refit:
            filling.client.wait(large.recluster())
    with Stack(bench.work / "large", refit_seconds=86_400) as stack:
        search = partial(searcher_of(stack, large), like=[synthetic_id(1)])
        snapshot = stack.data / "snapshots" / stack.store.collections.get(large.name).uid
        eventually(snapshot.exists, 900)
        report("the snapshot", f"{snapshot.stat().st_size / 1e6:.0f} MB")
        for title in ("from its snapshot", "from Redis"):
            settle(stack)
            os.kill(pid := stack.pids()["searcher-1"], signal.SIGKILL)
            if title == "from Redis":
                snapshot.unlink()
            eventually(lambda pid=pid: stack.pids()["searcher-1"] != pid)
            process = psutil.Process(stack.pids()["searcher-1"])
            began = time.perf_counter()
            eventually(
                lambda it=process: it.pid in {w.pid for w in stack.store.broker.workers()}, 900
            )
            wait_until_served(search)
            taken, spent = time.perf_counter() - began, sum(process.cpu_times()[:2])
            report(
                f"serves {bench.million:,} images {title} after",
                f"{taken:.1f} s; CPU {spent:.1f} s",
            )
            report("its memory, with the model", f"{memory(process):.0f} MB")


def _queries(stack, small, large, ids):
    def by_id(collection, _, **query):
        return searcher_of(stack, collection)(like=[next(ids)], **query)

    few, many, few_plain, many_plain = medians(
        range(150),
        *(partial(by_id, it, annotate=on) for on in (True, False) for it in (small, large)),
    )
    report("query by id, large against small", f"{many:.1f} ms, {few:.1f} ms: {many / few:.2f}x")
    report("of which annotation", f"{many - many_plain:.1f} ms, {few - few_plain:.1f} ms")
    whole, *filtered = medians(
        range(150),
        partial(by_id, large),
        *(partial(by_id, large, where={"part": it}) for it in SHARES),
    )
    for share, taken in zip(SHARES, filtered, strict=True):
        report(f"with a filter that matches {share}", f"{taken:.1f} ms: {taken / whole:.2f}x")
    for descriptor in SPECS:
        found = [
            [
                {
                    it.id
                    for it in large.search(
                        like=[one], k=10, descriptor=descriptor, strategy=how
                    ).results
                }
                for how in ("auto", "exact")
            ]
            for one in islice(ids, 4)
        ]
        recall = np.mean([len(auto & exact) / 10 for auto, exact in found])
        report(f"recall@10 of `auto` on 4 queries, {descriptor}", f"{recall:.2f}")


def _under_load(bench, stack, large, ids):
    search, files = searcher_of(stack, large), sorted(camera_files(bench, 8).iterdir())

    def by_image(file):  # each crop is new to the searcher, which remembers recent queries
        large.search(file, crop=(0, 0, *np.random.default_rng().uniform(0.8, 1, 2).tolist()))

    kinds = {"id": (lambda _: search(like=[next(ids)]), [None]), "image": (by_image, files)}
    idle = {kind: p95_while(lambda: time.sleep(10), *kinds[kind]) for kind in kinds}

    def during(title, kind, background):
        p95 = p95_while(background, *kinds[kind])
        figures = f"{p95:.0f} ms against {idle[kind]:.0f} ms: {p95 / idle[kind]:.2f}x"
        report(f"95th percentile by {kind}, during {title}", figures)

    for turn, kind in enumerate(kinds):
        folder = small_files(bench, 125, turn)
        during("an import", kind, partial(stack.cli, "add", folder, "-c", large.name))
        large.delete(*(image.id for image in large.images(k=125).images))
    during(
        "a refit", "id", lambda: report("a refit and swap", f"{seconds(refit, stack, large):.0f} s")
    )


def index(bench):
    real_vectors(bench)
    real = bench.work / f"real-{SPECS['semantic'].identity}.npy"
    np.save(words := bench.work / "words.npy", embedder(bench.work)(_words(bench)))
    command = ["-m", "tests.benchmarks.index", real, "--words", words, "--count", bench.million]
    earlier = ["--earlier", bench.earlier] if bench.earlier else []
    subprocess.run([sys.executable, *map(str, command + earlier)], check=True)


def _words(bench):
    return (bench.data / "corel5k/words.txt").read_text().split()
