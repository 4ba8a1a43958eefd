"""A transaction on one collection, and all that follows from the records that it changes.

The index, the counts, the queue, the garbage and the log are derived here, from each record's old
and new value. No use case keeps them up by hand, so none can forget to.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import batched
from typing import TYPE_CHECKING

from lookalike.records import ImageRecord
from lookalike.storage import index
from lookalike.storage.database import Transaction
from lookalike.storage.objects import Kind
from lookalike.storage.queues import Priority

if TYPE_CHECKING:
    from lookalike.storage.collection import Collection

LOG_LENGTH = 20_000
TALLIED = ("images", "pending", "unseen", "described", "missing", "copies")


@dataclass
class Write(Transaction):
    before: dict[int, ImageRecord] = field(default_factory=dict)  # as read, and expected to stay
    after: dict[int, ImageRecord | None] = field(default_factory=dict)  # None: erased
    priority: Priority = Priority.USUAL  # of the images that it accepts
    _staged: dict[str, set[int]] = field(default_factory=dict)

    def put(self, record: ImageRecord) -> None:
        """The record must be new, or have been read for this write. One without files is erased."""
        earlier = self.after.get(record.row)
        self.after[record.row] = record if record.files else None
        # An image can gain a thousand files in one write, so only those that are new are looked at.
        known = earlier.files if earlier and earlier.id == record.id else ()
        added = record.files[len(known) :] if record.files[: len(known)] == known else record.files
        for term in {term for file in added for term in index.terms_of_file(record, file)}:
            self._staged.setdefault(term[: term.index(index.END) + 1], set()).add(record.row)

    def erase(self, record: ImageRecord) -> None:
        self.after[record.row] = None

    def staged_under(self, term: str) -> set[int]:
        """The rows that had this term of a file when they were put."""
        return self._staged.get(term, set())

    def changes(self) -> Iterator[tuple[int, ImageRecord | None, ImageRecord | None]]:
        for row, after in self.after.items():
            before = self.before.get(row)
            if after.differs_from(before) if after and before else after or before:
                yield row, before, after


def tallies(record: ImageRecord | None) -> Counter[str]:
    """What a record adds to the counts of its collection, and to those of its folders."""
    counts: Counter[str] = Counter()
    if record:
        kinds = ["images"] * record.ready + ["pending"] * record.pending
        kinds += ["unseen"] * (record.pending and not record.browsable)
        counts.update(kinds, described=record.stage == "ready")
        for file in record.files:
            if file.folder and file.present:
                counts.update(f"{kind}:{file.folder}" for kind in kinds)
                counts[f"copies:{file.folder}"] += file.stored is not None
            elif file.folder and not file.deleted:
                counts[f"missing:{file.folder}"] += 1
    return counts


def objects_of(records: Iterable[ImageRecord | None]) -> set[tuple[Kind, int]]:
    owned: set[tuple[Kind, int]] = set()
    for record in filter(None, records):
        owned.add(("thumbnails", record.row))
        owned.update(("originals", file.stored) for file in record.files if file.stored)
    return owned


def stage_consequences(collection: Collection, write: Write) -> None:
    changes, counts = list(write.changes()), Counter[str]()
    for row, before, after in changes:
        if after:
            write.do("HSET", collection.key("images"), row, after.as_stored())
        else:
            write.do("HDEL", collection.key("images"), row)
        _stage_index(collection.key("index"), write, index.entries(before), index.entries(after))
        _stage_work(collection, write, row, before, after)
        step = tallies(after)
        step.subtract(tallies(before))
        counts.update(step, turnover=abs(step["images"]))
    collection.count(write, **{name: step for name, step in counts.items() if step})
    if erased := [row for row, _, after in changes if after is None]:
        for identity in collection.watch_identities(write):
            for rows in batched(erased, 1_000):
                write.do("HDEL", collection.key(f"vectors:{identity}"), *rows)
    owned = objects_of(before for _, before, _ in changes)
    for kind, number in owned - objects_of(after for _, _, after in changes):
        collection.garbage.add(write, kind, number)
    for rows in batched((row for row, _, _ in changes), 50):
        stage_log(collection, write, rows)


def stage_log(collection: Collection, write: Transaction, rows: Iterable[int]) -> None:
    entry = " ".join(map(str, rows))
    write.do("XADD", collection.key("log"), "MAXLEN", "~", LOG_LENGTH, "0-*", "rows", entry)


def _stage_index(key: str, write: Write, old: set[str], new: set[str]) -> None:
    for entry in old - new:
        write.do("ZREM", key, entry)
    for entry in new - old:
        write.do("ZADD", key, 0, entry)


def _stage_work(
    collection: Collection,
    write: Write,
    row: int,
    before: ImageRecord | None,
    after: ImageRecord | None,
) -> None:
    """An image waits for an extractor for as long as it is shown and not ready."""
    member = collection.reference(row)
    if after and after.pending:
        if not (before and before.pending and before.stage == after.stage):
            second_pass = Priority.TAGGED if after.taught else Priority.UNTAGGED
            priority = write.priority if after.stage == "accepted" else second_pass
            collection.extraction.add(write, member, priority)
    elif before and (before.pending or not after):
        collection.extraction.withdraw(write, member)
