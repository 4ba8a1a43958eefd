"""The job that works out suggestions: when it runs by itself, and what may happen meanwhile."""

import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.files.keyword_lists import Keyword
from lookalike.library import vocabulary
from lookalike.mirror import annotator, upkeep
from lookalike.mirror.collection import Mirror
from lookalike.schemas.questions import Branches
from lookalike.storage.collection import Collection
from lookalike_clusterer import suggest as suggesting
from lookalike_searcher.vocabulary import mentions
from tests.faults.stores import once_before
from tests.support.pictures import COLOURS, jpeg
from tests.support.stack import WITHOUT_MODEL, Stack, eventually


@pytest.fixture
def mirror(bench):
    """Five tagged pictures of each colour, and then one more of each."""
    for colour in COLOURS:
        bench.add([jpeg([seed, len(colour)], colour) for seed in range(5)], [colour])
    bench.add([jpeg(9, colour) for colour in COLOURS])
    return Mirror(bench.collection, bench.descriptors, ThreadPoolExecutor(1))


def asking(mirror):
    return lambda tags: mirror.catch_up() or mentions(mirror, Branches(tags=list(tags)))


def suggest(bench, **options):
    job = SimpleNamespace(
        collection=bench.collection, descriptors=bench.descriptors, report=lambda *_: None
    )
    suggesting.suggest(job, **options)


def suggested(bench):
    return sorted(tag for record in bench.collection.scan() for tag, _ in record.suggested)


@pytest.mark.parametrize("first", ["the job", "the rename"])
def test_a_rename_during_a_job_leaves_no_suggestion_of_the_old_name(bench, mirror, first):
    def rename():
        vocabulary.rename(bench.collection, ["red"], "warm", asking(mirror))

    if first == "the job":  # it has worked them out, and is about to store them
        with once_before(suggesting, "_store", rename):
            suggest(bench)
    else:  # it has found the images that concern it, and is about to change them
        with once_before(Collection, "hidden_rows", lambda: suggest(bench)):
            rename()
        assert suggested(bench) == ["blue", "green"]
        suggest(bench, periodic=True)
    assert suggested(bench) == ["blue", "green", "warm"]


def test_a_periodic_run_takes_only_new_images_until_much_has_been_taught(bench, mirror):
    suggest(bench)
    bench.collection.update(range(1, 19), lambda record: record.but(suggested=[]))
    bench.add([jpeg(10, "red")])
    suggest(bench, periodic=True)
    assert suggested(bench) == ["red"]
    bench.add([jpeg(seed, "green") for seed in (11, 12)], ["green"])
    suggest(bench, periodic=True)
    assert suggested(bench) == ["blue", "green", "red", "red"]


def test_a_run_is_due_after_a_pause_and_not_again_until_something_changes(
    bench, mirror, monkeypatch
):
    clock, watcher = SimpleNamespace(now=time.time() + 100), upkeep.Upkeep(quiet_seconds=5)
    monkeypatch.setattr(upkeep, "time", SimpleNamespace(time=lambda: clock.now))

    def due_after(*pauses):
        mirror.catch_up()
        for pause in pauses:
            clock.now += pause
            yield watcher.is_due(mirror)

    assert list(due_after(0, 4, 2, 2)) == [False, False, True, False]
    suggest(bench, periodic=True)
    assert list(due_after(0, 1_000)) == [False, False]
    bench.collection.update([16], lambda record: record.tagged(["new"], "person"))
    assert list(due_after(0, 20, 20)) == [False, False, True], "someone may still be tagging"


def test_suggestions_follow_arriving_pictures_unasked(tmp_path):
    with Stack(tmp_path, descriptors=WITHOUT_MODEL, suggest_seconds=0.1) as stack:
        collection = stack.client.collection("default")
        for colour in COLOURS:
            for item in stack.upload(collection, [jpeg(seed, colour) for seed in range(1, 5)]):
                collection.edit(item.id, add_tags=[colour])
        [new] = stack.upload(collection, [jpeg(0, "red")])
        eventually(lambda: [it.tag for it in collection.get(new.id).suggestions] == ["red"])


@pytest.mark.parametrize("fewest_sharing", [1, 1_000])
def test_past_the_limit_of_a_scan_the_index_finds_the_same_examples(
    bench, mirror, monkeypatch, fewest_sharing
):
    bench.store.submit(bench.collection, "recluster", k=3)
    bench.work()
    mirror.catch_up()
    spec, rows = bench.descriptors.choose(bench.collection, None), mirror.catalog.ready
    scanned = mirror.annotator(spec).weigh(rows)
    monkeypatch.setattr(annotator, "SCAN_LIMIT", 3)
    monkeypatch.setattr(annotator, "_FEWEST_SHARING", fewest_sharing)
    assert len(mirror.annotator(spec).groups(rows)) == 3
    indexed = mirror.annotator(spec).weigh(rows)
    assert indexed == {row: pytest.approx(it, abs=1e-3) for row, it in scanned.items()}


def test_a_collection_has_only_so_many_declared_tags(bench, mirror, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DECLARED_TAGS", 2)
    for tags in ("ab", "A"):
        vocabulary.declare(bench.collection, [*map(Keyword, tags)], asking(mirror))
    with pytest.raises(BadInput, match="would make 3 declared tags"):
        vocabulary.declare(bench.collection, [Keyword("c")], asking(mirror))
