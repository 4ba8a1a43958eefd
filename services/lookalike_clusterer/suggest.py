"""Suggestions for a whole collection, or for the images that have come since."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from pyroaring import BitMap
from threadpoolctl import threadpool_limits

from lookalike.descriptors import Spec
from lookalike.mirror import upkeep
from lookalike.mirror.collection import Mirror
from lookalike.mirror.names import embed_names
from lookalike.storage import suggesting, vocabulary
from lookalike.storage.vectors import Vectors
from lookalike.storage.write import Write
from lookalike.tagging.names import name_texts
from lookalike.tagging.trust import Checks, Tally
from lookalike_clusterer.job import Job

Suggested = dict[int, tuple[tuple[str, int], ...]]  # by row, as a record holds them


def embed_vocabulary(job: Job, tags: list[str]) -> None:
    texts = [text for tag in tags for text in name_texts(tag)]
    for spec in job.descriptors.of(job.collection):
        if spec.reads_text:
            for left in embed_names(job.descriptors, Vectors(job.collection, spec), texts):
                job.report(max(len(texts) - left, 0), len(texts))


def suggest(job: Job, periodic: bool = False) -> None:
    """Replace each image's stored suggestions. An image is never its own example.

    A periodic run leaves those of earlier images as they are, unless they are outdated.
    """
    started, spec = time.time(), job.descriptors.choose(job.collection, None)
    mirror = Mirror(job.collection, job.descriptors, ThreadPoolExecutor(1))
    mirror.catch_up()
    if texts := [text for own in mirror.vocabulary.texts.values() for text in own]:
        embed_vocabulary(job, texts)
    run, keys = mirror.last_run, mirror.vocabulary.keys
    is_whole = not periodic or upkeep.is_outdated(mirror)
    if is_whole:
        run = suggesting.Run(lessons=mirror.catalog.lessons, vocabulary=mirror.vocabulary.digest)
    rows, done = mirror.catalog.ready - run.done, BitMap()
    groups, tally = mirror.annotator(spec).groups(rows), Tally(mirror.catalog.context)
    with threadpool_limits(1):  # on matrices this small, further threads only spin
        for group in groups:
            job.report(len(done), len(rows))
            done.update(_suggest_for(mirror, spec, group.tolist(), tally))
    if done or is_whole:
        run = run.having_done(run.done | done).but(ended=time.time(), seconds=time.time() - started)
        checked = {key: Checks() for key in keys} | tally.checks() if is_whole else None
        suggesting.end_run(job.collection, run, checked)


def _suggest_for(mirror: Mirror, spec: Spec, rows: list[int], tally: Tally) -> Iterable[int]:
    """What the owner corrects or renames meanwhile counts from here on."""
    while True:
        mirror.catch_up()
        annotator, version = mirror.annotator(spec), mirror.state.get(vocabulary.COUNTER)
        weighed = {it.row: (it, confidences) for it, confidences in annotator.each(rows) if it.row}
        # Tags accepted in bulk stay among the suggestions, for an undo to reopen.
        chosen = {row: annotator.choose(*pair) for row, pair in weighed.items()}
        keys = {key for found in chosen.values() for key, _ in found}
        spelling = {key: mirror.spelling(key) for key in keys & mirror.vocabulary.keys.keys()}
        suggested = {
            row: tuple((spelling[key], round(100 * it)) for key, it in found if key in spelling)
            for row, found in chosen.items()
        }
        if _store(mirror, suggested, version):
            break
    for asked, confidences in weighed.values():
        if asked.held or asked.rejected:
            tally.add(confidences, asked.held, asked.rejected)
    return weighed


def _store(mirror: Mirror, suggested: Suggested, version: bytes | None) -> bool:
    """False if the vocabulary is no longer at that version, as a tag may have been renamed."""
    collection = mirror.collection
    while collection.state().get(vocabulary.COUNTER) == version:
        write = Write()
        write.expect_field(collection.key("state"), vocabulary.COUNTER, version)
        for row, record in collection.watch(write, suggested).items():
            if record.suggested != suggested[row]:
                write.put(record.but(suggested=suggested[row]))
        if not write.after or collection.commit(write):
            return True
    return False
