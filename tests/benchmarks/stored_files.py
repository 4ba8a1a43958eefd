"""The features that read every file, at two sizes. Drawn pictures and no model keep it feasible."""

import shutil
from contextlib import contextmanager

from lookalike.batches import batched
from tests.benchmarks.bench import report, seconds, settle
from tests.benchmarks.features import SIZES
from tests.support.pictures import COLOURS, encoded, scene
from tests.support.stack import Stack, eventually

COPY_EVERY = 20


def _file(number):
    seed = number - (is_copy := number % COPY_EVERY == 1)
    picture = scene(seed, list(COLOURS)[seed % len(COLOURS)])
    return encoded(picture.resize((144, 108)) if is_copy else picture, quality=85)


@contextmanager
def filled(bench, size):
    bench.stop()
    with Stack(bench.work / f"drawn-{size}", descriptors="classic") as stack:
        collection = stack.client.collection()
        settle(stack)
        for numbers in batched(range(collection.info().images, size), 250):
            eventually(lambda: stack.client.status().queued_images < 500, 600)
            collection.upload([_file(number) for number in numbers])
        settle(stack)
        stack.client.wait(collection.recluster())
        settle(stack)
        yield stack, collection


def stored_files(bench):
    folder = bench.work / "backup"
    for size in SIZES:
        with filled(bench, size) as (stack, collection):
            times = {
                "duplicates": seconds(stack.client.wait, collection.find_duplicates()),
                "a backup": seconds(stack.cli, "backup", folder),
                "the next backup": seconds(stack.cli, "backup", folder),
                "check": seconds(stack.cli, "check"),
            }
            for title, taken in times.items():
                report(f"{size} images: {title}", f"{taken:.1f} s")
            groups = collection.duplicates(kind="copies", k=1).total
            report(f"{size} images: groups of copies", f"{groups} of {size // COPY_EVERY}")
        shutil.rmtree(folder)
