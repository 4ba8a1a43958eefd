"""Import and query against the usual pipeline; start-up and memory."""

import io
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from PIL import Image, JpegImagePlugin

from tests.benchmarks.bench import medians, report, searcher_of, seconds, settle
from tests.support.pictures import encoded, jpeg, scene
from tests.support.stack import eventually

CAMERA_FILES = 120
SMALL_FILES = 500
WORDS = ["a dog on a beach", "red bus in a city street", "snow", "two children play football"]


def small_files(bench, count, first=0):
    """Another `first` gives other pictures, since no model sees the same pixels twice."""
    folder = bench.work / "small"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if bench.data:
        samples = bench.samples("wang1k")
        for sample in samples[first :: len(samples) // count][:count]:
            shutil.copy(sample.path, folder)
    else:
        for seed in range(count):
            (folder / f"{seed}.jpg").write_bytes(jpeg([seed, first], size=(384, 256)))
    return folder


def camera_files(bench, count=CAMERA_FILES):
    """A few camera JPEGs, each saved many times with a mark in another place.

    They keep their quantisation and their EXIF, but not a large preview.
    """
    if bench.data:
        originals = [Image.open(path) for path in sorted(bench.data.glob("camera/images/*"))]
    else:
        grain = Image.effect_noise((4_000, 3_000), 40).convert("RGB")
        drawn = (Image.blend(scene(seed, size=grain.size), grain, 0.1) for seed in range(4))
        originals = [Image.open(io.BytesIO(encoded(it, quality=90))) for it in drawn]
    folder = bench.work / f"camera-{count}"
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(len(list(folder.iterdir())), count):
        picture = originals[number % len(originals)]
        left, top = 32 * (number % 50), 32 * (number // 50)
        picture.paste("magenta", (left, top, left + 32, top + 32))
        tables, exif = picture.quantization, picture.info.get("exif", b"")
        sampling = JpegImagePlugin.get_sampling(picture)
        picture.save(folder / f"{number}.jpg", qtables=tables, subsampling=sampling, exif=exif)
    return folder


def import_rate(stack, folder, name, descriptors=None):
    """Images a second, from the start of `lookalike add` until the last is searchable."""
    collection = stack.client.create_collection(name, descriptors)
    taken = seconds(stack.cli, "add", folder, "-c", name)
    count = collection.images(k=1).total
    assert count == len(list(folder.iterdir()))
    settle(stack)
    return count / taken


def watch_rates(stack, folder, name):
    """Images a second, from the start of `lookalike watch` until browsable and until searchable."""
    stack.client.create_collection(name)
    stored, count = stack.store.collections.get(name), len(list(folder.iterdir()))

    def browsable():
        counts = stored.counts()
        return watching.done() or counts.images + counts.pending - counts.unseen == count

    with ThreadPoolExecutor(1) as pool:
        began, watching = time.perf_counter(), pool.submit(stack.cli, "watch", folder, "-c", name)
        first = seconds(eventually, browsable, 3_600)
        watching.result()
        second = time.perf_counter() - began
    assert stored.counts().images == count
    settle(stack)
    return {"browsable": count / first, "searchable": count / second}


def _against_usual(bench, rates_of):
    small, camera = small_files(bench, SMALL_FILES), camera_files(bench)
    bench.baseline.embed_files([next(small.iterdir())])
    with bench.fresh_stack() as stack:
        for title, folder in (("small images", small), ("camera JPEGs", camera)):
            files = sorted(folder.iterdir())[:32]
            before = seconds(bench.baseline.embed_files, files)
            rates = rates_of(stack, folder, title)
            usual = 2 * len(files) / (before + seconds(bench.baseline.embed_files, files))
            for stage, ours in rates.items():
                figures = f"{ours:.1f} images/s against {usual:.2f}: {ours / usual:.2f}x"
                report(f"{title}, {stage}", figures)


def imports(bench):
    _against_usual(bench, lambda *where: {"searchable": import_rate(*where)})


def in_place(bench):
    _against_usual(bench, watch_rates)


def papers(bench):
    with bench.fresh_stack(refit_seconds=3_600) as stack:
        rates = {None: [], ("semantic",): []}
        for turn in range(6):
            some, held = small_files(bench, 100, turn), list(rates)[turn in (1, 2, 5)]
            rates[held].append(import_rate(stack, some, str(turn), descriptors=held and list(held)))
        four, one = map(np.median, rates.values())
        report("time that the papers' three descriptors add", f"{one / four - 1:.1%}")


def queries(bench):
    files = sorted(camera_files(bench, 24).iterdir())
    with bench.fresh_stack() as stack:
        collection = stack.client.collection()
        if bench.data:
            labelled = bench.data / "wang1k"
            collection.add(*sorted(labelled.glob("images/*"))[::5], labels=labelled / "labels.csv")
        else:
            collection.add(small_files(bench, 200), tags=["drawn"])
        settle(stack)
        search = searcher_of(stack, collection)
        for title, inputs, ours, usual in (
            ("by a camera JPEG", files, collection.search, bench.baseline.embed_file),
            (
                "by words",
                [f"{words} {number}" for number in range(10) for words in WORDS],
                lambda text: search(text=text),
                bench.baseline.embed_text,
            ),
        ):
            ours(inputs[0]), usual(inputs[0])
            here, there, again = medians(inputs[1:], ours, usual, ours)
            report(title, f"{here:.0f} ms against {there:.0f} ms: {there / here:.2f}x")
            report("the same again", f"{again:.0f} ms")


def extractors(bench):
    """Each extractor is held to a core of its own; the rest of the stack runs where it can."""
    if not hasattr(os, "sched_setaffinity"):
        return report("skipped", "this system cannot pin a process to a core")
    folder, rates = small_files(bench, 250), []
    for count in (1, 2):
        with bench.fresh_stack("--extractors", str(count), threads=1) as stack:
            for core in range(count):
                for thread in psutil.Process(stack.pids()[f"extractor-{core + 1}"]).threads():
                    os.sched_setaffinity(thread.id, {sorted(os.sched_getaffinity(0))[core]})
            rates.append(import_rate(stack, folder, "pinned"))
    one, two = rates
    return report("two against one", f"{two:.1f} images/s against {one:.1f}: {two / one:.2f}x")


def memory(process):
    """Proportional set size in MB where the system has it: a shared page counts once."""
    sizes = (it.memory_full_info() for it in (process, *process.children(recursive=True)))
    return sum(getattr(size, "pss", size.rss) for size in sizes) / 1e6


def footprint(bench):
    query = bench.samples("corel5k")[0].path
    bench.collection("corel5k")
    bench.stop()
    report("a warm start, with the data sets loaded", f"{seconds(lambda: bench.stack):.1f} s")
    collection = bench.stack.client.collection("corel5k")
    for descriptor in collection.info().descriptors:
        collection.search(query, descriptor=descriptor)
    collection.search(text="a tiger")
    bench.stack.client.wait(collection.recluster())
    settle(bench.stack)
    report(
        "memory of the whole stack", f"{memory(psutil.Process(bench.stack.launcher.pid)):.0f} MB"
    )
    command = [Path(sys.executable).with_name("lookalike"), "--help"]
    [taken] = medians(range(9), lambda _: subprocess.check_output(command))
    report("`lookalike --help`", f"{taken:.0f} ms")


def p95_while(background, action, inputs):
    """The 95th percentile in ms of an action, repeated for as long as `background` runs."""
    thread = threading.Thread(target=background)
    thread.start()
    times = []
    while thread.is_alive():
        times.append(seconds(action, inputs[len(times) % len(inputs)]))
        thread.join(2 * times[-1])  # a busy user, not a load test
    return 1_000 * np.percentile(times, 95)


def wait_until_served(action):
    def served():
        try:
            return action()
        except Exception:
            return False

    return seconds(eventually, served, 600)
