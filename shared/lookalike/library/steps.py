"""Changes that can be undone for thirty days."""

from collections.abc import Iterable
from itertools import batched

from lookalike.library import trash
from lookalike.records import ImageRecord
from lookalike.records.base import new_step, time_of
from lookalike.records.difference import Difference
from lookalike.schemas.base import Changed, Page
from lookalike.schemas.trash import Step, Steps
from lookalike.storage import index, vocabulary
from lookalike.storage.collection import BATCH, Change, Collection
from lookalike.storage.steps import StepRecord, differences, stage_forgetting, stage_step, steps
from lookalike.storage.write import Write


def take(
    collection: Collection,
    summary: StepRecord,
    rows: Iterable[int],
    change: Change,
    step: str | None = None,
) -> Changed:
    """Change these records as one step. For a single transaction of your own, use `stage_step`."""
    step = step or new_step()
    changed = collection.update(
        rows, change, lambda write: stage_step(collection, write, step, summary)
    )
    return Changed(images=len(changed), step=step if changed or summary.fields else None)


def listing(collection: Collection, page: Page, kind: str | None = None) -> Steps:
    """Newest first."""
    found = [pair for pair in steps(collection).all().items() if kind in (None, pair[1].kind)]
    found.sort(key=lambda pair: pair[0], reverse=True)
    listed = [
        Step(
            step=step,
            kind=summary.kind,
            created=time_of(step),
            images=differences(collection, step).count(),
            tags=list(summary.tags),
            to=summary.to,
        )
        for step, summary in found[page.window]
    ]
    return Steps(steps=listed, total=len(found))


def undo(collection: Collection, step: str) -> Changed | None:
    """Takes back what the step did and nobody has changed since. If it breaks off, call it again.

    None if it is no step of the journal's or the trash's. A bulk step is known by its tags alone.
    """
    summary = steps(collection).get(step)
    changed = trash.restore_step(collection, step)
    if not (summary or changed):
        return None
    for batch in batched(differences(collection, step).all().items(), BATCH):
        changed |= _revert(collection, step, dict(batch))
    write = Write()
    for part, fields in summary.fields.items() if summary else ():
        for name, value in fields.items():
            key = collection.key(part)
            write.do(*(("HDEL", key, name) if value is None else ("HSET", key, name, value)))
    vocabulary.stage_change(collection, write)
    stage_forgetting(collection, write, step)
    collection.commit(write)
    return Changed(images=len(changed))


def _revert(collection: Collection, step: str, by_row: dict[str, Difference]) -> set[str]:
    def plan(write: Write) -> set[str]:
        collection.watch(write, map(int, by_row))
        for row, difference in by_row.items():
            if record := _subject(collection, write, int(row), difference):
                write.put(difference.reverted(record))
            differences(collection, step).drop(write, row)
        return {after.id for _, _, after in write.changes() if after}

    return collection.transact(plan)


def _subject(
    collection: Collection, write: Write, row: int, difference: Difference
) -> ImageRecord | None:
    """The image has another row if its pixels were edited since."""
    record = collection.watch(write, [row]).get(row)
    if record and record.shown:
        return record
    later = collection.watch_term(write, index.of_hash(difference.id))
    return next((it for it in later if it.id == difference.id), record)
