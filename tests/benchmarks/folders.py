"""Watched folders: the room that they take, and how quickly their changes are followed."""

import hashlib
import os
import shutil

import numpy as np

from lookalike.files.stamps import stamp_of
from lookalike.records import Place
from tests.benchmarks.bench import medians, report, seconds, settle
from tests.benchmarks.filling import fill, made_up_record
from tests.benchmarks.speed import camera_files
from tests.support.pictures import jpeg
from tests.support.stack import eventually

FILES, RENAMED = 100_000, 10_000


def size_on_disk(folder, *left_out):
    files = (it for it in folder.rglob("*") if not set(left_out) & set(it.parts))
    return sum(it.lstat().st_blocks * 512 for it in files)


def plain_walk(folder):
    with os.scandir(folder) as entries:
        for entry in entries:
            plain_walk(entry) if entry.is_dir() else entry.stat()


def room(bench):
    folder = camera_files(bench)
    with bench.fresh_stack() as stack:
        before = size_on_disk(stack.data)
        stack.cli("watch", folder)
        settle(stack)
        growth, whole = size_on_disk(stack.data) - before, size_on_disk(folder)
        report("growth of the data folder", f"{growth / 1e6:.1f} MB: {growth / whole:.1%}")


def scans(bench):
    """The records and vectors are made up, as a scan reads neither."""
    root = bench.work / "archive"
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    with bench.fresh_stack(refit_seconds=3_600, suggest_seconds=0) as stack:
        collection = stack.client.create_collection("archive", ["semantic"])
        stack.client.wait(collection.watch(root, exclude=["*"]))
        [folder] = collection.folders()
        _fill(stack.store.collections.get("archive"), root, folder.id)
        stack.client.wait(collection.change_folder(folder.id, exclude=[]))
        settle(stack)
        assert collection.folders()[0].files == collection.images(k=1).total == FILES

        def scan(_=None):
            stack.client.wait(collection.scan())

        ours, plain, command = medians(
            range(5), scan, lambda _: plain_walk(root), lambda _: stack.cli("scan", "-c", "archive")
        )
        figures = f"{ours:.0f} ms ({command:.0f} by the command) against a walk's {plain:.0f}"
        report(f"a scan of {FILES:,} unchanged files", figures)

        (root / "0").rename(root / "renamed")
        taken = seconds(eventually, lambda: collection.search(folder="renamed").total == RENAMED)
        report(f"a folder of {RENAMED:,} is renamed, until it is listed so", f"{taken:.1f} s")
        settle(stack)
        waits = []
        for seed in range(5):
            (root / "1" / f"new {seed}.jpg").write_bytes(content := jpeg(seed, size=(1_600, 1_200)))
            image_id = hashlib.sha256(content).hexdigest()
            waits.append(seconds(eventually, lambda it=image_id: _is_found(collection, it)))
        report(
            "a new file, until it is searchable",
            f"{np.median(waits):.1f} s, at most {max(waits):.1f}",
        )


def _is_found(collection, image_id):
    return any(it.ready for it in collection.look_up([image_id])) and collection.search(
        like=[image_id]
    )


def _fill(collection, root, folder_id):
    def record_of(row):
        name = f"{(row - 1) // RENAMED}/{(row - 1) // 250}/IMG_{row:06}.jpg"
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"%d" % row)
        record, place = (
            made_up_record(row, name),
            Place(folder=folder_id, stamp=stamp_of((root / name).stat())),
        )
        return record.with_files(lambda file: file.but(stored=None, place=place))

    def chunks():
        for seed in range(FILES // 10_000):
            vectors = np.random.default_rng(seed).standard_normal((10_000, 768), np.float32)
            yield {"semantic": vectors / np.linalg.norm(vectors, axis=1, keepdims=True)}

    fill(collection, chunks(), record_of)
