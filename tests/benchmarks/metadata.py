"""Facts against the exiftool command, and what reading and writing metadata cost."""

import json
import re
import shutil
import time
from collections import defaultdict

import psutil

from lookalike import imaging, metadata
from tests.benchmarks.bench import report
from tests.support.exiftool import exiftool

SETS = ("formats", "camera")
ROUNDS = 5
# DateCreated is XMP's name for when a picture was taken, and CreateDate is when it became a file.
DATES = (
    ("DateTimeOriginal",),
    ("DateTimeOriginal", "CreateDate"),
    ("DateTimeOriginal", "DateCreated", "CreateDate"),
)


def facts(bench):
    folders = [bench.data / name / "images" for name in SETS]
    asked = ("-DateTimeOriginal", "-CreateDate", "-Model", "-GPSLatitude", "-GPSLongitude")
    asked += ("-XMP-photoshop:DateCreated",)
    agreed = defaultdict(list)
    with bench.fresh_stack(descriptors="classic") as stack:
        for name, folder in zip(SETS, folders, strict=True):
            collection = stack.client.create_collection(name)
            collection.add(folder)
            found = {name: image.facts for image in collection.export() for name in image.names}
            for tags in json.loads(exiftool("-json", "-n", "-r", "-ext", "*", *asked, folder)):
                ours = found[tags["SourceFile"].removeprefix(f"{folder}/")]
                for kind, agrees in _comparisons(ours, tags):
                    agreed[kind].append(agrees)
    for kind, results in agreed.items():
        report(f"as ExifTool: {kind}", f"{sum(results)} of {len(results)}")


def _comparisons(ours, tags):
    for names in DATES:
        date = re.findall(r"\d+", str(next(filter(None, map(tags.get, names)), "")))[:6]
        if date and int(date[0]):
            agrees = re.findall(r"\d+", ours.taken or "")[: len(date)] == date
            yield f"dates ({', else '.join(names)})", agrees
    if model := " ".join(str(tags.get("Model", "")).split()):
        yield "cameras", (ours.camera or "").endswith(model)
    if tags.get("GPSLatitude") or tags.get("GPSLongitude"):
        pairs = (ours.latitude, tags["GPSLatitude"]), (ours.longitude, tags["GPSLongitude"])
        yield "positions", all(a is not None and abs(a - b) < 1e-5 for a, b in pairs)


def _cpu_ms(count, action, *arguments):
    """Of this process and of its ExifTools, for each of `count` files."""

    def used():
        helpers = [it for it in psutil.Process().children() if it.name() == "perl"]
        return time.process_time() + sum(sum(it.cpu_times()[:2]) for it in helpers)

    before = used()
    action(*arguments)
    return 1_000 * (used() - before) / count


def _decode(path):
    with path.open("rb") as file:
        return imaging.decode(file)


def costs(bench):
    photos = sorted((bench.data / "camera" / "images").iterdir())
    small = sorted((bench.data / "wang1k" / "images").rglob("*.jpg"))[:100]
    for title, paths in {"a camera JPEG": photos, "a small JPEG": small}.items():
        for work, action in {"decoding": _decode, "facts and keywords": metadata.read}.items():
            list(map(action, paths))
            taken = _cpu_ms(len(paths) * ROUNDS, list, map(action, paths * ROUNDS))
            report(f"CPU for {title}: {work}", f"{taken:.1f} ms")

    folder = bench.work / "exported"
    shutil.rmtree(folder, ignore_errors=True)
    for copy in range(ROUNDS):
        (folder / str(copy)).mkdir(parents=True)
        for photo in photos:
            shutil.copyfile(photo, folder / str(copy) / photo.name)
    with bench.fresh_stack(descriptors="classic") as stack:
        collection = stack.client.collection()
        collection.add(folder, tags=["Places|Denmark|Odense", "quay"])
        runs = {"to sidecars": False, "with nothing to do": False, "into the file": True}
        for title, embed in runs.items():
            taken = _cpu_ms(len(photos) * ROUNDS, collection.export_to, folder, embed)
            report(f"CPU of the command for a camera JPEG: export {title}", f"{taken:.0f} ms")
    shutil.rmtree(folder)
