"""The harness's own record of what the service acknowledged, and the audit against it."""

import hashlib
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from lookalike.errors import LookalikeError
from tests.support.pictures import COLOURS, jpeg

SHELF = 500  # pictures with the same `shelf` attribute fit on one page of results


@dataclass
class Picture:
    seed: int
    number: int
    tags: set[str] = field(default_factory=set)
    rejected: set[str] = field(default_factory=set)
    deleted: bool = False
    task: str = ""  # of its last upload

    def __post_init__(self):
        self.shelf = self.number // SHELF
        self.content = jpeg([self.seed, self.number], list(COLOURS)[self.number % 3], (96, 72))
        self.id = hashlib.sha256(self.content).hexdigest()


@dataclass(frozen=True)
class Success:
    kind: str  # upload (to searchable), recluster or search
    began: float
    ended: float


class Ledger:
    def __init__(self):
        self.pictures: dict[str, Picture] = {}
        self.open_tasks: dict[str, float] = {}  # with the time at which each was asked for
        self.successes: list[Success] = []
        self.takeover_seconds: list[float] = []
        self.counts: Counter[str] = Counter()
        self.violations: list[str] = []
        self._lock = threading.Lock()

    def count(self, event):
        with self._lock:
            self.counts[event] += 1

    def succeeded(self, kind, began):
        self.successes.append(Success(kind, began, time.monotonic()))

    def waits_after(self, moment):
        """By kind of work, the seconds until some was begun and ended after that moment."""
        waits = {}
        for success in self.successes:
            if success.began >= moment:
                waits.setdefault(success.kind, success.ended - moment)
        return waits

    def resumed_after(self, moment):
        """The longest of those, or None while a kind is missing."""
        waits = self.waits_after(moment)
        return max(waits.values()) if len(waits) == 3 else None


def audit(stack, collection, ledger):
    """Every way in which the service now differs from what it acknowledged."""
    kept = {it.id: it for it in ledger.pictures.values() if not it.deleted}
    found = [f"stuck: the task {task} never ended" for task in ledger.open_tasks]
    listed = list(collection.export())
    pending = {image.id for image in listed if not image.ready}
    found += [f"stuck: {image_id} is still pending" for image_id in pending]
    found += _audit_records(listed, kept)
    found += _audit_searches(collection, [it for it in kept.values() if it.id not in pending])
    with ThreadPoolExecutor(4) as pool:
        found += filter(None, pool.map(lambda it: _audit_bytes(collection, it), kept.values()))
    for _ in range(30):  # the service queues jobs of its own, too
        status = stack.client.status()
        if not (status.queued_images or status.queued_jobs):
            break
        time.sleep(1)
    if status.queued_images or status.queued_jobs:
        found.append(f"stuck: {status.queued_images} images and {status.queued_jobs} jobs queued")
    checked = json.loads(stack.cli("check", "--json", check=False).stdout)
    return found + [f"check: {problem}" for problem in checked["problems"]]


def _audit_records(listed, kept):
    yield from _compare("export", [image.id for image in listed], kept.keys())
    for image in listed:
        if picture := kept.get(image.id):
            wanted = (sorted(picture.tags), sorted(picture.rejected))
            if (has := (sorted(image.tags), sorted(image.rejected_tags))) != wanted:
                yield f"tags: {image.id} has {has}, and {wanted} was acknowledged"


def _audit_searches(collection, pictures):
    query = jpeg(0)
    for descriptor in collection.info().descriptors:
        for shelf in {picture.shelf for picture in pictures}:
            wanted = {picture.id for picture in pictures if picture.shelf == shelf}
            options = {"descriptor": descriptor, "where": {"shelf": shelf}, "annotate": False}
            for _ in range(2):  # idle searchers take turns
                answer = collection.search(query, k=2 * SHELF, strategy="exact", **options)
                yield from _compare(descriptor, [it.id for it in answer.results], wanted)


def _compare(where, ids, wanted):
    times = Counter(ids)
    yield from (f"lost: {it} is not in {where}" for it in wanted - times.keys())
    yield from (f"not deleted: {it} is in {where}" for it in times.keys() - wanted)
    yield from (f"doubled: {it} in {where}" for it, count in times.items() if count > 1)


def _audit_bytes(collection, picture):
    try:
        same = collection.download(picture.id) == picture.content
    except LookalikeError as error:
        return f"lost: the original of {picture.id}: {error}"
    return None if same else f"changed: the original of {picture.id}"
