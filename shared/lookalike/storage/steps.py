"""The journal of steps that can be undone: each one's summary, and what it did to each image."""

from collections.abc import Iterator

from pydantic import Field

from lookalike.records.base import Record
from lookalike.records.difference import Difference
from lookalike.storage.collection import Collection
from lookalike.storage.table import Table
from lookalike.storage.write import Write


class StepRecord(Record, frozen=True):
    kind: str
    tags: tuple[str, ...] = ()  # that it was about
    to: str | None = None  # their new name
    # What other hashes of the collection held before: {part: {field: value, or None for none}}.
    fields: dict[str, dict[str, str | None]] = Field(default_factory=dict)


def steps(collection: Collection) -> Table[StepRecord]:
    return Table(collection, "steps", StepRecord)


def differences(collection: Collection, step: str) -> Table[Difference]:
    """By row."""
    return Table(collection, f"step:{step}", Difference)


def stage_step(collection: Collection, write: Write, step: str, summary: StepRecord) -> None:
    """Note what the write does to its records, as part of a step. Call it last."""
    changed = list(_differences(write))
    if changed or summary.fields:
        steps(collection).put(write, step, summary)
    for row, difference in changed:
        differences(collection, step).put(write, str(row), difference)


def stage_forgetting(collection: Collection, write: Write, step: str) -> None:
    steps(collection).drop(write, step)
    differences(collection, step).clear(write)


def _differences(write: Write) -> Iterator[tuple[int, Difference]]:
    for row, before, after in write.changes():
        if before and after:
            yield row, Difference.between(before, after)
