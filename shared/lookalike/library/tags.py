"""Changes to tags across a collection. The searcher says which rows they concern."""

from collections.abc import Sequence

from lookalike.errors import NotFound
from lookalike.library import steps
from lookalike.records import ImageRecord
from lookalike.records.base import new_step
from lookalike.schemas.base import Changed
from lookalike.schemas.tagging import BulkAccept, BulkStep, bulk_step, least_percent
from lookalike.storage import vocabulary
from lookalike.storage.collection import Collection
from lookalike.storage.lineup import Lineup
from lookalike.storage.steps import StepRecord, stage_step
from lookalike.storage.vectors import Vectors
from lookalike.storage.write import Write
from lookalike.tagging.names import BLANK_TEXTS, name_text
from lookalike.tags import tag_key, with_ancestors

DELETION = "delete-tags"


def require_known(collection: Collection, tags: Sequence[str], mentioning: Sequence[int]) -> None:
    if not mentioning and vocabulary.declared(collection).keys().isdisjoint(map(tag_key, tags)):
        raise NotFound(f"The collection {collection.name!r} has no tag {tags[0]!r}.")


def rename(
    collection: Collection, tags: Sequence[str], to: str | None, mentioning: Sequence[int]
) -> Changed:
    """Rename or merge tags, or with None delete them, as one step.

    It reaches hidden images too, or they would bring the old name back with them.
    """
    require_known(collection, tags, mentioning)
    keys, declared, step = set(map(tag_key, tags)), vocabulary.declared(collection), new_step()
    touched = keys & declared.keys()
    if touched and to:
        touched.add(tag_key(to))
    fields = {"declared": {key: declared.get(key) for key in touched}} if touched else {}
    summary = StepRecord(
        kind="rename-tags" if to else DELETION, tags=tuple(tags), to=to, fields=fields
    )
    changed = steps.take(
        collection,
        summary,
        [*mentioning, *collection.hidden_rows()],
        lambda record: record.renamed(lambda tag: to if tag_key(tag) in keys else tag),
        step,
    )
    if touched:
        stage_step(collection, write := Write(), step, summary)
        collection.commit(write)
        vocabulary.redeclare(collection, remove=tags, add=[to] if to else [])
    return changed


def accept_in_bulk(collection: Collection, asked: BulkAccept, suggested: Sequence[int]) -> BulkStep:
    step, least = new_step(), least_percent(asked.min_confidence)
    key = tag_key(asked.tag) if asked.tag else None
    changed = collection.update(suggested, lambda it: it.accepted_in_bulk(step, key, least))
    return bulk_step(step, len(changed))


def undo_bulk_step(collection: Collection, step: str, rows: Sequence[int]) -> Changed:
    """Tags that a person has confirmed since then stay."""
    if not rows:
        raise NotFound(f"There is nothing left to undo of the step {step[:80]!r}.")
    every_row = [*rows, *collection.hidden_rows()]
    return Changed(images=len(collection.update(every_row, lambda it: it.without_bulk_step(step))))


def forget_unused(collection: Collection) -> None:
    """Drop the name vectors and the suggestions of tags that no image has and nobody declared."""
    tags, suggesting = set(vocabulary.declared(collection).values()), dict[str, list[int]]()
    for record in collection.scan(with_hidden=True):
        tags.update(record.tags)
        for tag, _ in record.suggested:
            suggesting.setdefault(tag_key(tag), []).append(record.row)
    in_use = tags.union(with_ancestors(tags))
    unused = suggesting.keys() - set(map(tag_key, in_use))

    def without_unused(record: ImageRecord) -> ImageRecord:
        return record.but(suggested=[it for it in record.suggested if tag_key(it[0]) not in unused])

    rows = (row for key in unused for row in suggesting[key])
    collection.update(rows, without_unused, frees_memory=True)
    for vectors in (Vectors(collection, spec) for spec in Lineup.of(collection).kept):
        vectors.forget_names(vectors.named_texts() - {*BLANK_TEXTS, *map(name_text, in_use)})
