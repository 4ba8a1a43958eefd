"""Searches among other questions: many clients at once, and beside one slow question."""

import http.client
import json
import os
import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import numpy as np
import psutil
from PIL import Image

from tests.benchmarks.bench import report, seconds, settle
from tests.support.pictures import encoded, scene
from tests.support.stack import Stack

CLIENTS = 16
IMAGES = 250
SECONDS = 4
KINDS = {2: "each query new", 1: f"by one of {IMAGES} ids"}
SEARCH = "/api/v1/collections/default/search"


def searching(stack, ids, goes_on, pause=0, likes=2):
    """The times of searches by id, from a client that takes little of the machine itself.

    Two random ids make a query that is new to the searcher. One soon repeats an earlier one.
    """
    headers = {"Authorization": f"Bearer {stack.key}", "Content-Type": "application/json"}

    def search(like):
        connection.request("POST", SEARCH, json.dumps({"like": like}), headers)
        answer = connection.getresponse()
        assert (answer.read(), answer.status)[1] == 200

    times, chance = [], random.Random()
    with closing(http.client.HTTPConnection("127.0.0.1", stack.port)) as connection:
        while goes_on():
            times.append(seconds(search, chance.sample(ids, likes)))
            time.sleep(pause)
    return times


def during(duration):
    end = time.monotonic() + duration
    return lambda: time.monotonic() < end


def rate(stack, ids, likes):
    """Searches a second, and what each costs the gateway and the searcher."""
    processes = [psutil.Process(stack.pids()[name]) for name in ("gateway", "searcher-1")]

    def spent():
        families = ([it, *it.children()] for it in processes)
        return np.array([sum(sum(it.cpu_times()[:2]) for it in family) for family in families])

    searching(stack, ids, during(1))
    before, goes_on = spent(), during(SECONDS)
    with ThreadPoolExecutor(CLIENTS) as pool:
        done = sum(
            pool.map(lambda _: len(searching(stack, ids, goes_on, 0, likes)), range(CLIENTS))
        )
    costs = "CPU ms: gateway {:.1f}, searcher {:.1f}".format(*1_000 * (spent() - before) / done)
    return done / SECONDS, costs


def crowd(bench):
    """With `--earlier`, that version imports and is measured first. This one takes its data."""
    bench.stop()
    shutil.rmtree(data := bench.work / "crowd", ignore_errors=True)
    samples = bench.samples("corel5k")
    samples = samples[:: len(samples) // IMAGES][:IMAGES]
    earlier, ids = bench.earlier, [sample.id for sample in samples]
    paths = os.pathsep.join(f"{earlier}/{part}" for part in ("shared", "services"))
    with Stack(data, environment={"PYTHONPATH": paths} if earlier else {}) as stack:
        labels = bench.data / "corel5k/labels.csv"
        stack.cli("add", *(it.path for it in samples), "--labels", labels, check=False)
        while stack.http.get("/api/v1/status").json()["queued_jobs"] or not stack.http.post(
            SEARCH, json={"like": ids[:1]}
        ).json().get("annotations"):
            time.sleep(0.5)
        time.sleep(3)  # for the names of the tags
        before = earlier and [rate(stack, ids, likes) for likes in KINDS]
    with Stack(data) as stack:
        settle(stack)
        for at, (likes, kind) in enumerate(KINDS.items()):
            ours, costs = rate(stack, ids, likes)
            report(f"{CLIENTS} clients, {kind}", f"{ours:.0f} /s; {costs}")
            if before:
                theirs, costs = before[at]
                report("the earlier version", f"{theirs:.0f} /s; {costs}: {ours / theirs:.2f}x")
        _beside_slow_questions(stack, ids)


def _beside_slow_questions(stack, ids):
    collection, numbers = stack.client.collection(), count()
    huge = encoded(scene(0, size=(800, 600)).resize((8_000, 6_000), Image.NEAREST), "PNG")
    slow = {
        "a 48-megapixel PNG": lambda: collection.search(huge),
        "new words": lambda: collection.search(text=f"a boat number {next(numbers)}"),
        "a search for copies": lambda: collection.search(like=ids[:1], copies=True),
        "a page of 1,000": lambda: collection.search(like=random.sample(ids, 2), k=1_000),
        "images to review": collection.to_review,
    }
    alone = 1_000 * np.percentile(searching(stack, ids, during(SECONDS / 2), 0.01), 95)
    for title, question in slow.items():

        def repeat(question=question, goes_on=during(SECONDS / 2)):  # noqa: B008
            while goes_on():
                question()

        (thread := threading.Thread(target=repeat)).start()
        p95 = 1_000 * np.percentile(searching(stack, ids, thread.is_alive, 0.01), 95)
        report(f"95th percentile beside {title}", f"{p95:.1f} ms, {alone:.1f}: {p95 / alone:.1f}x")
