"""Backup, restore and check. They work on the stores, and not through the gateway."""

from collections.abc import Callable

from pydantic import BaseModel

from lookalike.records import ImageRecord

THREADS = 4  # for objects and files

Progress = Callable[[int, int], None]  # (images finished, images in all)


class Problem(BaseModel):
    cause: str
    collection: str | None = None
    image: str | None = None
    name: str | None = None
    repairable: bool = False
    repaired: bool = False

    @classmethod
    def of(cls, collection: str, record: ImageRecord, cause: str) -> Problem:
        return cls(cause=cause, collection=collection, image=record.id, name=record.file.name)


class Meter:
    def __init__(self, total: int, progress: Progress) -> None:
        self._finished = 0
        self._total = total
        self._progress = progress

    def advance(self, count: int = 1) -> None:
        self._finished += count
        self._progress(self._finished, max(self._total, self._finished))
