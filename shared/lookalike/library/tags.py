"""Suggestions accepted in bulk, and clearing away what belongs to tags that are gone."""

from collections import Counter
from collections.abc import Sequence

from lookalike.errors import NotFound
from lookalike.library.presenting import present
from lookalike.records import ImageRecord
from lookalike.records.base import new_step, time_of
from lookalike.schemas.base import Changed
from lookalike.schemas.tagging import BulkAccept, BulkStep, least_percent
from lookalike.storage import suggesting, vocabulary
from lookalike.storage.collection import Collection
from lookalike.storage.lineup import Lineup
from lookalike.storage.vectors import Vectors
from lookalike.storage.write import Write
from lookalike.tagging.names import REFERENCE_TEXTS, name_texts
from lookalike.tags import distinct, tag_key, with_ancestors

PICTURES_OF_A_STEP = 6


def accept_in_bulk(collection: Collection, asked: BulkAccept, suggested: Sequence[int]) -> BulkStep:
    step, least = new_step(), least_percent(asked.min_confidence)
    threshold = suggesting.Threshold(min_confidence=asked.min_confidence)
    changed = collection.update(
        suggested,
        lambda record: record.accepted_in_bulk(step, asked.tag, least),
        lambda write: suggesting.thresholds(collection).put(write, step, threshold),
    )
    given = Counter(tag for record in changed for tag, origin in record.bulk if origin == step)
    return bulk_step(step, len(changed), given, asked.min_confidence, changed)


def bulk_step(
    step: str,
    images: int,
    given: Counter[str],
    min_confidence: float | None,
    first: Sequence[ImageRecord],
) -> BulkStep:
    return BulkStep(
        step=step,
        created=time_of(step),
        images=images,
        tags=distinct(tag for tag, _ in given.most_common()),
        min_confidence=min_confidence,
        pictures=[present(record) for record in first[:PICTURES_OF_A_STEP]],
    )


def undo_bulk_step(collection: Collection, step: str, rows: Sequence[int]) -> Changed:
    """Tags that a person has confirmed since then stay."""
    if not rows:
        raise NotFound(f"No image has tags from the bulk step {step[:80]!r}.")
    every_row = [*rows, *collection.hidden_rows()]
    return Changed(images=len(collection.update(every_row, lambda it: it.without_bulk_step(step))))


def forget_unused(collection: Collection) -> None:
    """Drop all that was derived for tags that no image has and nobody declared."""
    declared = vocabulary.declared(collection).values()
    tags, suggested_on = {it.tag for it in declared}, dict[str, list[int]]()
    for record in collection.scan(with_hidden=True):
        tags.update(record.tags)
        for tag, _ in record.suggested:
            suggested_on.setdefault(tag_key(tag), []).append(record.row)
    in_use = tags.union(with_ancestors(tags))
    keys = set(map(tag_key, in_use))
    unused = suggested_on.keys() - keys

    def without_unused(record: ImageRecord) -> ImageRecord:
        return record.but(suggested=[it for it in record.suggested if tag_key(it[0]) not in unused])

    rows = (row for key in unused for row in suggested_on[key])
    collection.update(rows, without_unused, frees_memory=True)
    checks, write = suggesting.checks(collection), Write(frees_memory=True)
    for key in checks.all().keys() - keys:
        checks.drop(write, key)
    collection.commit(write)
    texts = {text for tag in in_use for text in name_texts(tag)}
    texts.update(REFERENCE_TEXTS, *(name_texts(it.tag, it.synonyms) for it in declared))
    for vectors in (Vectors(collection, spec) for spec in Lineup.of(collection).kept):
        vectors.forget_names(vectors.named_texts() - texts)
