"""Duplicates through the service: verdicts on generated pairs, a full run, and new arrivals."""

import hashlib
import shutil
import time
from collections import Counter, defaultdict
from itertools import batched

import numpy as np
import psutil
from PIL import Image

from lookalike.descriptors import SPECS
from lookalike.schemas.images import ManifestEntry
from lookalike.storage import signatures
from tests.benchmarks.alterations import altered_file
from tests.benchmarks.bench import report, settle
from tests.benchmarks.filling import fill, made_up_record
from tests.benchmarks.pairs import COPIES, DISTINCT, VERSIONS, pair
from tests.benchmarks.synthetic import synthetic_vectors
from tests.support.released import ReleasedStack, unpack
from tests.support.stack import Stack, eventually

FIRST_SEED = 90_000  # the rules were tuned on seeds below 81,000
EACH = dict.fromkeys(DISTINCT, 16) | dict.fromkeys(VERSIONS, 10) | dict.fromkeys(COPIES, 20)
NEW, SAMPLED = 100, 8_000


def _unseen_photos(bench):
    """The rules on files were tuned on the Flickr photos, and on parts of the camera files."""
    samples = bench.samples("coco200") + bench.samples("wang1k")[::5]
    assert len(samples) >= sum(EACH.values())
    order = np.random.default_rng(FIRST_SEED).permutation(len(samples))
    return (Image.open(samples[at].path).convert("RGB") for at in order)


def pairs(bench):
    kinds = [kind for kind, count in EACH.items() for _ in range(count)]
    made = []
    for seed, (kind, photo) in enumerate(
        zip(kinds, _unseen_photos(bench), strict=False), FIRST_SEED
    ):
        files = pair(kind, photo, seed)
        made.append((kind, files, [hashlib.sha256(it).hexdigest() for it in files]))
    with bench.fresh_stack() as stack:
        collection = stack.client.collection()
        # In the order of their hashes, which must tell nothing about the keeper.
        files = {
            sha256: file for _, both, ids in made for sha256, file in zip(ids, both, strict=True)
        }
        tasks = [
            collection.upload([files[it] for it in some], [ManifestEntry(name=it) for it in some])
            for some in batched(sorted(files), 50)
        ]
        for task in tasks:
            stack.client.wait(task)
        eventually(lambda: collection.duplicates(k=1).found, 3_600)
        settle(stack)
        groups = collection.duplicates(k=1_000).groups
        tally, faults = Counter(), defaultdict(list)
        for number, (kind, files, ids) in enumerate(made, FIRST_SEED):
            shared = (it for it in groups if {*ids} <= {image.id for image in it.images})
            group = next(shared, None)
            is_copies = bool(group and group.kind == "copies")
            outcomes = {"": True, "called copies": is_copies}
            if kind in DISTINCT:
                found = collection.search(files[0], copies=True, annotate=False).results
                outcomes["returned by a search for copies"] = ids[1] in {it.id for it in found}
            else:
                order = [it.id for it in group.images if it.id in ids] if group else []
                outcomes |= {"grouped": bool(group), "right keeper": order == ids}
                if kind in COPIES:
                    spare = group.settlement.spare if group and group.settlement else []
                    outcomes["the better file is spare"] = ids[0] in {it.id for it in spare}
            family = (
                "distinct" if kind in DISTINCT else "versions" if kind in VERSIONS else "copies"
            )
            for name, outcome in outcomes.items():
                tally[family, name] += outcome
                is_wanted = name in ("", "grouped", "right keeper") or (
                    name == "called copies" and kind in COPIES
                )
                if outcome != is_wanted:
                    faults[family, name].append(f"{kind} {number}")
    for (family, name), count in tally.items():
        if name:
            exceptions = ", ".join(faults[family, name])
            report(f"{family}: {name}", f"{count} of {tally[family, '']}   {exceptions}")


def _full_run(stack):
    """Seconds on the clock, and of the clusterer's processor time."""
    clusterer, path = psutil.Process(stack.pids()["clusterer"]), "/api/v1/collections/corel5k"
    eventually(lambda: stack.http.get("/api/v1/status").json().get("queued_jobs") == 0, 3_600)
    start = np.array([time.perf_counter(), sum(clusterer.cpu_times()[:2])])
    task = stack.http.post(f"{path}/duplicates").json()["task_id"]
    while (state := stack.http.get(f"/api/v1/tasks/{task}").json()["state"]) != "done":
        assert state != "failed"
        time.sleep(0.25)
    taken = [time.perf_counter(), sum(clusterer.cpu_times()[:2])] - start
    kinds = Counter(
        it["kind"] for it in stack.http.get(f"{path}/duplicates?k=1000").json()["groups"]
    )
    return taken, f"{taken[0]:.1f} s; {taken[1]:.1f} s of processor time; {dict(kinds)}"


def full_run(bench):
    """Version 0.1 imports 2,000 photos, and is measured first. This one takes over its data."""
    bench.stop()
    earlier, later = bench.work / "duplicates-0.1", bench.work / "duplicates"
    is_new = not earlier.exists()
    with ReleasedStack(earlier, unpack(bench.work / "release")) as stack:
        if is_new:
            stack.http.post("/api/v1/collections", json={"name": "corel5k"}).raise_for_status()
            samples = bench.samples("wang1k") + bench.samples("corel5k")[:1_000]
            stack.cli("add", *(it.path for it in samples), "-c", "corel5k")
        before, figures = _full_run(stack)
        report("version 0.1", figures)
    if not later.exists():
        shutil.copytree(earlier, later, ignore=shutil.ignore_patterns("run"))
    with Stack(later) as stack:
        eventually(lambda: stack.client.collection("corel5k").duplicates(k=1).found, 3_600)
        settle(stack)
        after, figures = _full_run(stack)
    report("this version", figures)
    report("faster, by the clock and by processor time", "{:.1f}x; {:.1f}x".format(*before / after))


def arrivals(bench):
    """Among synthetic images with real signatures. Those have no thumbnails to compare, so the
    full run is quicker than a real one. It is timed on its first images, and scaled up."""
    real, samples = bench.vectors("corel5k"), bench.samples("corel5k")
    source = bench.stack.store.collections.get("corel5k")
    signed = list(signatures.signatures(source, range(1, len(samples))).values())
    count, chance = bench.million // 10, np.random.default_rng(5)
    with bench.fresh_stack(refit_seconds=86_400) as stack:
        collection = stack.client.create_collection("large", ["semantic"])
        stored = stack.store.collections.get("large")
        chunks = ({SPECS["semantic"].name: it} for it in synthetic_vectors(real, count))
        fill(stored, chunks, lambda row: made_up_record(row, f"{row}.jpg"))
        for rows in batched(range(1, count + 1), 1_000):
            fields = (it for row in rows for it in (row, signed[chance.integers(len(signed))]))
            stored.write(("HSET", stored.key(f"vectors:{signatures.IDENTITY}"), *fields))
        settle(stack)

        photos = [it.path for it in samples[:: len(samples) // NEW][: NEW - 10]]
        copies = [altered_file("half_size_quality_40", Image.open(it), 0) for it in photos[:10]]
        stack.upload(collection, photos + copies)
        start = time.perf_counter()
        eventually(lambda: collection.duplicates(k=1).found, 600)
        current = time.perf_counter() - start
        groups = collection.duplicates(kind="copies").total
        report(
            f"after {NEW} new among {count:,}", f"current in {current:.1f} s; {groups} of 10 pairs"
        )

        task, start, finished = collection.find_duplicates(), time.perf_counter(), 0
        while finished < min(SAMPLED, count) * 0.95:
            time.sleep(0.25)
            finished = stack.http.get(f"/api/v1/tasks/{task}").json()["finished"]
        full = (time.perf_counter() - start) * count / finished
        report(
            "a full run, scaled up", f"{full:.0f} s; the new ones took {current / full:.2%} of that"
        )
