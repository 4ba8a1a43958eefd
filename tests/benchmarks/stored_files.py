"""The features that read every file, at two sizes. Drawn pictures and no model keep it feasible."""

import shutil
from contextlib import contextmanager
from functools import partial
from itertools import batched

from lookalike.maintenance.backup import backup
from lookalike.maintenance.check import check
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


def backups(bench, size=3_000):
    """A later backup and check against the first, once a few images have changed."""
    folder = bench.work / "generations"
    with filled(bench, min(size, bench.million)) as (stack, collection):
        cache = bench.work / "checked"
        steps = {
            "backup": partial(backup, stack.store, folder, lambda *_: None),
            "check": partial(check, stack.store, ["classic"], lambda *_: None, cache=cache),
        }
        first = {title: seconds(step) for title, step in steps.items()}
        room = _size_of(folder)
        [item, *_] = stack.upload(collection, [_file(10**7 + 2 + it) for it in range(10)])
        collection.edit(item.id, add_tags=["new"])
        for title, step in steps.items():
            later = seconds(step)
            figure = f"{first[title]:.2f} s, then {later:.2f} s: {first[title] / later:.1f}x"
            report(f"{title}: the first, and one after ten uploads", figure)
        report("the second generation's size", f"{_size_of(folder) / room - 1:.1%} of the first")
    for made in (folder, cache):
        shutil.rmtree(made)


def _size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
