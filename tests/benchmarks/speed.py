"""Import and query against the usual pipeline; start-up and memory."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from tests.benchmarks.bench import medians, report, searcher_of, seconds, settle
from tests.support.pictures import encoded, jpeg, scene
from tests.support.stack import eventually

CAMERA_FILES = 240
WORDS = ["a dog on a beach", "red bus in a city street", "snow", "two children play football"]


def small_files(bench, count):
    folder = bench.work / "small"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if bench.data:
        samples = bench.samples("wang1k")
        for sample in samples[:: len(samples) // count]:
            shutil.copy(sample.path, folder)
    else:
        for seed in range(count):
            (folder / f"{seed}.jpg").write_bytes(jpeg(seed, size=(384, 256)))
    return folder


def camera_files(bench, count=CAMERA_FILES):
    """A few camera JPEGs, each made into many files by bytes after its end."""
    if bench.data:
        originals = [path.read_bytes() for path in sorted(bench.data.glob("camera/images/*"))]
    else:
        grain = Image.effect_noise((4_000, 3_000), 40).convert("RGB")
        drawn = (Image.blend(scene(seed, size=grain.size), grain, 0.1) for seed in range(4))
        originals = [encoded(picture, quality=90) for picture in drawn]
    folder = bench.work / "camera"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.jpg").write_bytes(originals[number % len(originals)] + b"%d" % number)
    return folder


def import_rate(stack, folder, name, *arguments, descriptors=None):
    """Images a second, from the start of `lookalike add` until the last is searchable."""
    collection = stack.client.create_collection(name, descriptors)
    taken = seconds(stack.cli, "add", folder, "-c", name, *arguments)
    count = collection.images(k=1).total
    assert count == len(list(folder.iterdir()))
    settle(stack)
    return count / taken


def imports(bench):
    def usual_rate(files):
        return len(files) / seconds(bench.baseline.embed_files, files)

    small, camera = small_files(bench, 1_000), camera_files(bench)
    labels = ["--labels", bench.data / "wang1k/labels.csv"] if bench.data else []
    bench.baseline.embed_files([next(small.iterdir())])
    with bench.fresh_stack() as stack:
        for title, folder, more in (("small images", small, labels), ("camera JPEGs", camera, [])):
            files = sorted(folder.iterdir())[:48]
            before = usual_rate(files)
            ours = import_rate(stack, folder, title, *more)
            usual = (before + usual_rate(files)) / 2
            report(title, f"{ours:.1f} images/s against {usual:.2f}: {ours / usual:.2f}x")
    with bench.fresh_stack(refit_seconds=3_600) as stack:
        some, rates = small_files(bench, 100), {None: [], ("semantic",): []}
        for turn in range(6):
            held = list(rates)[turn in (1, 2, 5)]
            rates[held].append(import_rate(stack, some, str(turn), descriptors=held and list(held)))
        four, one = map(np.median, rates.values())
        report("time that the papers' three descriptors add", f"{one / four - 1:.1%}")


def queries(bench):
    files = sorted(camera_files(bench, 40).iterdir())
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
            here, there = medians(inputs, ours, usual)
            report(title, f"{here:.0f} ms against {there:.0f} ms: {there / here:.2f}x")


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
