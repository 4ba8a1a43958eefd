"""What the parts of `make bench` share: a stack with the data sets in it, and stopwatches."""

import csv
import hashlib
import shutil
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lookalike.descriptors import SPECS
from lookalike.errors import Conflict
from lookalike.storage.vectors import Vectors
from tests.benchmarks.baseline import Baseline
from tests.support.stack import Stack, eventually


@dataclass(frozen=True)
class Sample:
    path: Path
    id: str
    tags: frozenset[str]
    is_test: bool
    caption: str


def report(title, figure):
    print(f"  {title:<58} {figure}", flush=True)


def seconds(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def medians(inputs, *actions):
    """Each action's median time in ms. They take turns, so that drift hits all alike."""
    times = [[seconds(action, given) for action in actions] for given in inputs]
    return 1_000 * np.median(times, axis=0)


def searcher_of(stack, collection):
    """A search as plain HTTP, without the client's parsing."""
    path = f"/api/v1/collections/{collection.name}/search"
    return lambda **query: stack.http.post(path, json=query).raise_for_status()


def settle(stack):
    """Wait for background work, such as a refit, to end."""

    def idle():
        status = stack.client.status()
        return not (status.queued_images or status.queued_jobs)

    for _ in range(2):  # a searcher asks for the names of new tags within a second
        eventually(idle, 3_600)
        time.sleep(1.5)


class Bench:
    def __init__(self, data, work, million, earlier=None):
        self.data, self.work, self.million = data, work, million
        self.earlier = earlier and earlier.resolve()
        self._main = None

    @cached_property
    def baseline(self):
        return Baseline()

    @property
    def stack(self):
        """The stack that holds the data sets. It has default settings."""
        self._main = self._main or Stack(self.work / "data-sets").start()
        return self._main

    def stop(self):
        if self._main:
            self._main.stop()
        self._main = None

    @contextmanager
    def fresh_stack(self, *arguments, **settings):
        self.stop()
        shutil.rmtree(self.work / "fresh", ignore_errors=True)
        with Stack(self.work / "fresh", *arguments, **settings) as stack:
            yield stack

    def samples(self, name):
        folder = self.data / name
        with next(folder.glob("*.csv")).open(encoding="utf-8") as sheet:
            rows = list(csv.DictReader(sheet))
        return [
            Sample(
                path := folder / "images" / row["file"],
                hashlib.sha256(path.read_bytes()).hexdigest(),
                frozenset(filter(None, row.get("tags", "").split(";"))),
                row.get("split") == "test",
                row.get("caption", ""),
            )
            for row in rows
        ]

    def collection(self, name):
        """A data set's images, imported once. Whatever needs tags sets its own."""
        with suppress(Conflict):
            self.stack.client.create_collection(name)
        collection = self.stack.client.collection(name)
        if collection.info().images < len({sample.id for sample in self.samples(name)}):
            assert collection.add(self.data / name / "images").complete
        return collection

    def vectors(self, name, descriptor="semantic"):
        """As the service made them, in the order of `samples`."""
        stored = self.stack.store.collections.get(self.collection(name).name)
        rows = np.array([it.row for it in stored.require([it.id for it in self.samples(name)])])
        return Vectors(stored, SPECS[descriptor]).fetch(rows).astype(np.float32)

    def cached(self, name, compute):
        path = self.work / f"{name}.npy"
        if not path.exists():
            np.save(path, compute())
        return np.load(path)
