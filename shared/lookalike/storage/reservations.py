"""Numbers for new rows, and for the originals that are written before their records."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from lookalike.errors import Unavailable
from lookalike.storage.collection import Collection
from lookalike.storage.garbage import UPLOAD_SECONDS
from lookalike.storage.write import Write

_LATE_PUT_SECONDS = 60  # a put that timed out may still arrive


@dataclass(frozen=True)
class Reservation:
    """Originals may be written under these numbers, and are collected again unless kept."""

    collection: Collection
    numbers: range
    due: int

    def has_lapsed(self) -> bool:
        return time.time() >= self.due

    def keep(self, write: Write, number: int) -> None:
        self.collection.garbage.keep(write, "originals", number, self.due)


def take_rows(collection: Collection, count: int, due: int | None = None) -> range:
    """No number is handed out twice. With `due`, the originals so numbered are then collected."""

    def plan(write: Write) -> range:
        last = collection.database.call("HGET", collection.key("state"), "rows")
        write.expect_field(collection.key("state"), "rows", last)
        collection.count(write, rows=count)
        rows = range(int(last or 0) + 1, int(last or 0) + count + 1)
        for row in rows if due else ():
            collection.garbage.add(write, "originals", row, due or 0)
        return rows

    return collection.transact(plan) if count else range(0)


@contextmanager
def reserve(collection: Collection, count: int) -> Iterator[Reservation]:
    due, delay = int(time.time()) + UPLOAD_SECONDS, _LATE_PUT_SECONDS
    numbers = take_rows(collection, count, due)
    try:
        yield Reservation(collection, numbers, due)
        delay = 0
    finally:
        with suppress(Unavailable):  # they then lapse by themselves
            collection.garbage.hasten("originals", numbers, delay)
