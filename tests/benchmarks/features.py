"""Every other feature through HTTP, the client and the command, at two sizes."""

import time

from lookalike.schemas.images import ImageEdit
from tests.benchmarks.bench import medians, report, seconds, settle
from tests.benchmarks.filling import real_vectors, synthetic_collection, synthetic_id
from tests.benchmarks.scale import refit

SIZES = (1_000, 100_000)


def features(bench):
    real = real_vectors(bench)
    with bench.fresh_stack(refit_seconds=86_400) as stack:
        collections = [synthetic_collection(bench, stack, real, size) for size in SIZES]
        for collection in collections:
            refit(stack, collection)
        settle(stack)
        report("ms through HTTP, the client and the command", "at 1,000 | at 100,000")
        rows = [_measure(stack, collection) for collection in collections]
        for title in rows[0]:
            report(title, " | ".join(", ".join(f"{ms:.0f}" for ms in row[title]) for row in rows))


def _measure(stack, collection):
    base = f"/api/v1/collections/{collection.name}"

    def read(path, call, *command, turns=3):
        return medians(
            range(turns),
            lambda _: stack.http.get(base + path).raise_for_status(),
            lambda _: call(),
            lambda _: stack.cli(*command, "-c", collection.name),
        )

    def once(action, *arguments):
        return [1_000 * seconds(action, *arguments)]

    collection.edit_many([ImageEdit(id=synthetic_id(row), add_tags=["a"]) for row in range(1, 101)])
    return {
        "a page of images": read("/images?k=20", lambda: collection.images(k=20), "images"),
        "a page of one tag": read(
            "/images?k=20&tag=sky",
            lambda: collection.images(k=20, tag="sky"),
            "images",
            "-t",
            "sky",
        ),
        "the tags": read("/tags", collection.tags, "tags"),
        "a page of clusters": read("/clusters?k=20", lambda: collection.clusters(k=20), "clusters"),
        "images to review": read("/suggestions/review", collection.to_review, "tags", "review"),
        "export": read("/export", lambda: list(collection.export()), "export", turns=1),
        "rename a tag of 100 images": once(collection.rename_tags, ["a"], "b"),
        "rename a tag of 15% of them": once(collection.rename_tags, ["sky"], "heaven"),
        "suggest, for each 1,000 images": _suggest(stack, collection),
        "a page of suggestions": read(
            "/suggestions?k=20", lambda: collection.suggestions(k=20), "tags", "suggestions"
        ),
        "delete the collection": once(collection.drop),
    }


def _suggest(stack, collection):
    """From its progress, over at most 3,000 images."""
    task_id, marks = collection.suggest(), []
    while not marks or marks[-1][1] < min(3_000, collection.info().images):
        if finished := stack.client.task(task_id).finished:
            marks.append((time.perf_counter(), finished))
        time.sleep(0.1)
    (began, first), (ended, last) = marks[0], marks[-1]
    return [1e6 * (ended - began) / (last - first)]
