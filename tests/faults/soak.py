"""Many clients search during an import. Exits 1 on any error, or if memory keeps growing.

A bounded number of imported images is kept, and the oldest are deleted. After the first part of the
run the collection stays the same size, so any growth that remains comes from the traffic.
"""

import argparse
import itertools
import json
import random
import tempfile
import threading
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress
from statistics import median, quantiles

import psutil

from lookalike.schemas.images import ManifestEntry
from tests.faults.ledger import Picture
from tests.support.stack import WITHOUT_MODEL, Stack

_PATH = "/api/v1/collections/default"
_KEPT = 1_000
_BATCH = 25
_SLACK_MB, _SLACK_SHARE = 5, 0.05


class Soak:
    """Plain HTTP, so that no retry hides an error."""

    def __init__(self, stack):
        self.stack = stack
        self.errors = Counter()
        self.latencies = []
        self.imported = 0
        self.stopping = threading.Event()
        self._queries = [Picture(0, number) for number in range(200)]
        stack.upload(
            stack.client.collection(),
            [picture.content for picture in self._queries],
            [ManifestEntry(tags=[f"tag {it.number % 12}"]) for it in self._queries],
        )

    def search(self, seed):
        chance, http = random.Random(seed), self.stack.http_with(self.stack.key)
        while not self.stopping.is_set():
            picture, began = chance.choice(self._queries), time.monotonic()
            query = {"descriptor": chance.choice(WITHOUT_MODEL.split(","))}
            if chance.random() < 0.5:
                parts = {"json": query | {"like": [picture.id]}}
            else:
                parts = {"data": {"query": json.dumps(query)}, "files": {"image": picture.content}}
            if answer := self._send(http, "POST", f"{_PATH}/search", **parts):
                self.latencies.append(time.monotonic() - began)
                if len(answer["results"]) != 20:
                    self.errors["a short page"] += 1

    def keep_importing(self):
        http, numbers = self.stack.http_with(self.stack.key), itertools.count()
        tasks, ids = deque(), deque()
        while not self.stopping.is_set():
            batch = [Picture(1, next(numbers)) for _ in range(_BATCH)]
            files = [("files", (f"{it.number}.jpg", it.content)) for it in batch]
            if accepted := self._send(http, "POST", f"{_PATH}/images", files=files):
                tasks.append(accepted["task_id"])
            if len(tasks) > 4:
                items = self.stack.client.wait(tasks.popleft()).items
                self.errors.update(item.error for item in items if item.error)
                ids.extend(item.id for item in items)
                self.imported += len(items)
            if old := [ids.popleft() for _ in range(len(ids) - _KEPT)]:
                self._send(http, "POST", f"{_PATH}/delete", json={"ids": old})

    def start(self, work, *arguments):
        def run():
            try:
                work(*arguments)
            except Exception as error:
                self.errors[repr(error)] += 1

        thread = threading.Thread(target=run)
        thread.start()
        return thread

    def _send(self, http, method, path, **parts):
        response = http.request(method, path, **parts)
        if response.is_success:
            return response.json()
        self.errors[response.text] += 1
        return None


def resident_megabytes(pid):
    process, total = psutil.Process(pid), 0
    for member in (process, *process.children()):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total / 1e6


def keeps_growing(fifths):
    """Still rising at the end, and by more than an allocator's slack over the last two fifths."""
    *_, third, fourth, fifth = fifths
    return third < fourth < fifth and fifth - third > _SLACK_MB + _SLACK_SHARE * third


def soak(stack, clients, seconds):
    run, pids, memory = Soak(stack), stack.pids(), defaultdict(list)
    threads = [run.start(run.search, seed) for seed in range(clients)]
    threads.append(run.start(run.keep_importing))
    try:
        for _ in range(100):
            time.sleep(seconds / 100)
            for name, pid in pids.items():
                memory[name].append(resident_megabytes(pid))
    finally:
        run.stopping.set()
        for thread in threads:
            thread.join()
    fifths = {
        name: [round(median(samples[at : at + 20])) for at in range(0, 100, 20)]
        for name, samples in memory.items()
    }
    percentiles = quantiles(run.latencies, n=100)
    return {
        "searches": len(run.latencies),
        "imported": run.imported,
        "median_ms": round(1_000 * percentiles[49]),
        "p99_ms": round(1_000 * percentiles[98]),
        "errors": dict(run.errors),
        "megabytes_by_fifth": fifths,
        "growing": [name for name, its in fifths.items() if keeps_growing(its)],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=300)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="lookalike-soak-") as data,
        Stack(data, descriptors=WITHOUT_MODEL) as stack,
    ):
        figures = soak(stack, options.clients, options.seconds)
    print(json.dumps(figures, indent=2))
    raise SystemExit(bool(figures["errors"] or figures["growing"]))


if __name__ == "__main__":
    main()
