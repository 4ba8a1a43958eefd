"""What is kept about suggestions, beyond those on each image's record."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import asdict
from typing import Self

from pyroaring import BitMap

from lookalike.records.base import Record
from lookalike.storage.collection import Collection
from lookalike.storage.table import Table
from lookalike.storage.write import Write, stage_log
from lookalike.tagging.trust import Checks

COUNTER = "suggested"  # in the collection's state; it moves when a run ends


class Run(Record, frozen=True):
    """The last time that suggestions were worked out."""

    rows: str = ""  # all that have had their turn, as a bitmap in base 64
    ended: float = 0
    seconds: float = 0
    # What was known when all images last had their turn:
    lessons: int = 0  # tags given and rejected
    vocabulary: str = ""  # a digest of the names

    @property
    def done(self) -> BitMap:
        return BitMap.deserialize(b64decode(self.rows)) if self.rows else BitMap()

    def having_done(self, rows: BitMap) -> Self:
        rows.run_optimize()
        return self.but(rows=b64encode(rows.serialize()).decode())


class StoredChecks(Record, frozen=True):
    examples: int
    others: int
    right: list[int]
    wrong: list[int]


class Threshold(Record, frozen=True):
    min_confidence: float


def last_run(collection: Collection) -> Run:
    return Table(collection, "suggesting", Run).get("run") or Run()


def checks(collection: Collection) -> Table[StoredChecks]:
    """By key, for each tag that was in the vocabulary when all images last had their turn."""
    return Table(collection, "checks", StoredChecks)


def thresholds(collection: Collection) -> Table[Threshold]:
    """Of bulk steps, by their id."""
    return Table(collection, "thresholds", Threshold)


def end_run(collection: Collection, run: Run, checked: Mapping[str, Checks] | None) -> None:
    write = Write()
    Table(collection, "suggesting", Run).put(write, "run", run)
    if checked is not None:
        checks(collection).clear(write)
        for key, each in checked.items():
            checks(collection).put(write, key, StoredChecks(**asdict(each)))
    collection.count(write, **{COUNTER: 1})
    stage_log(collection, write, [])
    collection.commit(write)
