"""Task records. An upload's progress is not stored: it is read off its images."""

import secrets
import time
from collections.abc import Container
from itertools import batched
from typing import Any, Self

from pydantic import BaseModel, Field

from lookalike.errors import NotFound
from lookalike.schemas.tasks import TaskKind, TaskState
from lookalike.storage.collection import Collection
from lookalike.storage.collections import TRASHED
from lookalike.storage.connection import Argument
from lookalike.storage.database import Database, Transaction
from lookalike.storage.keys import COLLECTIONS, collection_key, reference
from lookalike.storage.queues import Priority, WorkQueue
from lookalike.storage.write import Write

KEEP_SECONDS = 7 * 24 * 3_600
_LISTED = 1_000


class TaskItem(BaseModel):
    name: str
    id: str | None = None
    row: int = 0  # 0: refused on arrival
    duplicate: bool = False
    error: str | None = None
    notes: list[str] = Field(default_factory=list)


class TaskRecord(BaseModel):
    id: str
    kind: TaskKind
    collection: str
    uid: str
    created: float
    items: list[TaskItem] = Field(default_factory=list)  # uploads only
    options: dict[str, Any] = Field(default_factory=dict)  # this and the rest: jobs only
    state: TaskState = "queued"
    total: int = 0
    finished: int = 0
    error: str | None = None

    @classmethod
    def new(cls, kind: TaskKind, collection: Collection, **options: Any) -> Self:
        return cls(
            id=secrets.token_hex(16),
            kind=kind,
            collection=collection.name,
            uid=collection.uid,
            created=time.time(),
            options=options,
        )

    @property
    def queued_as(self) -> str:
        return reference(self.uid, self.id)


def stage_expiring(
    transaction: Transaction, key: str, name: Argument, value: Argument, seconds: int = KEEP_SECONDS
) -> None:
    transaction.do("HSET", key, name, value)
    transaction.do("HEXPIRE", key, seconds, "FIELDS", 1, name)


def stage_update(transaction: Transaction, task: TaskRecord) -> None:
    stored = task.model_dump_json(exclude_defaults=True)
    stage_expiring(transaction, collection_key(task.uid, "tasks"), task.id, stored)


def stage_task(collection: Collection, write: Write, task: TaskRecord) -> None:
    stage_update(write, task)
    write.do("LPUSH", collection.key("recent"), task.id)
    write.do("LTRIM", collection.key("recent"), 0, _LISTED - 1)
    write.do("EXPIRE", collection.key("recent"), KEEP_SECONDS)


def note_failure(collection: Collection, write: Write, row: int, cause: str) -> None:
    stage_expiring(write, collection.key("failures"), row, cause)


def failures_of(collection: Collection, rows: list[int]) -> dict[int, str]:
    causes = collection.database.call("HMGET", collection.key("failures"), *rows) if rows else []
    return {row: cause.decode() for row, cause in zip(rows, causes, strict=True) if cause}


def forget_names(collection: Collection, names: Container[str]) -> None:
    """Take the names of erased files out of their uploads, and tags out of ended jobs."""
    for _, stored in collection.database.scan(collection.key("tasks")):
        before, task = (
            TaskRecord.model_validate_json(stored),
            TaskRecord.model_validate_json(stored),
        )
        for item in task.items:
            if item.name in names:
                item.name, item.notes = "(erased)", []
        if task.state in ("done", "failed"):
            task.options = {}
        if task != before:
            stage_update(write := Write(frees_memory=True), task)
            collection.commit(write)


class Tasks:
    def __init__(self, database: Database, jobs: WorkQueue) -> None:
        self._database = database
        self._jobs = jobs

    def submit(self, collection: Collection, kind: TaskKind, **options: Any) -> TaskRecord:
        """Queue a job for the clusterer, unless the last of its kind is the same and waits."""

        def plan(write: Write) -> TaskRecord:
            task = TaskRecord.new(kind, collection, **options)
            waiting = self.find(collection.uid, self._jobs.watch_waiting(write, collection.uid))
            for last in [job for job in waiting if job.kind == kind][-1:]:
                if (
                    last.state == "queued"
                    and last.options == task.model_dump(mode="json")["options"]
                ):
                    return last
            stage_task(collection, write, task)
            self._jobs.add(write, task.queued_as)
            return task

        return collection.transact(plan)

    def save(self, job: TaskRecord) -> None:
        """Record a job's progress or its end. Once any worker has ended it, it stays so."""
        while attempts := self._jobs.attempts(job.queued_as):  # ending a job clears its count
            transaction = Transaction()
            self._jobs.expect_attempts(transaction, job.queued_as, attempts)
            stage_update(transaction, job)
            if job.state in ("done", "failed"):
                self._jobs.finish(transaction, job.queued_as)
            if self._database.commit(transaction):
                return

    def get(self, task_id: str) -> TaskRecord:
        """From whichever collection has it, be that in the trash."""
        listed, trashed = self._database.pipeline([("HVALS", COLLECTIONS), ("HKEYS", TRASHED)])
        keys = (collection_key(uid.decode(), "tasks") for uid in listed + trashed)
        for stored in filter(None, self._database.pipeline([("HGET", it, task_id) for it in keys])):
            return TaskRecord.model_validate_json(stored)
        raise NotFound(f"There is no task {task_id[:80]!r}. Tasks are kept for seven days.")

    def find(self, uid: str, ids: list[str]) -> list[TaskRecord]:
        found = self._database.call("HMGET", collection_key(uid, "tasks"), *ids) if ids else []
        return [TaskRecord.model_validate_json(stored) for stored in found if stored]

    def recent(self, collection: Collection, count: int = _LISTED) -> list[TaskRecord]:
        """Newest first."""
        return self.find(collection.uid, self._listed(collection, count))

    def active(self, collection: Collection) -> list[TaskRecord]:
        """Newest first. Reads back only as far as the upload of the oldest pending image."""
        found = [*self.open_jobs(collection), *self.open_scans(collection)]
        members = collection.extraction.members(collection.uid, ahead_of=Priority.WATCHED)
        pending = collection.records(int(member) for member in members if member.isdigit())
        queued = {row for row, record in pending.items() if record.task}
        for ids in batched(self._listed(collection, _LISTED), 20):
            if not queued:
                break
            for task in self.find(collection.uid, list(ids)):
                if any(item.row in queued for item in task.items):
                    found.append(task)
                    queued -= {item.row for item in task.items if not item.duplicate}
        return sorted(found, key=lambda task: -task.created)

    def open_jobs(self, collection: Collection) -> list[TaskRecord]:
        return self.find(collection.uid, list(self._jobs.members(collection.uid)))

    def request_scan(self, collection: Collection, write: Write) -> TaskRecord:
        """Scans are no jobs: they must not wait for one, and they end with the extractors' work."""
        stage_task(collection, write, task := TaskRecord.new("scan", collection))
        write.do("SADD", collection.key("scans"), task.id)
        return task

    def open_scans(self, collection: Collection) -> list[TaskRecord]:
        ids = self._database.call("SMEMBERS", collection.key("scans"))
        return self.find(collection.uid, [task_id.decode() for task_id in ids])

    def save_scan(self, collection: Collection, scan: TaskRecord) -> None:
        write = Write()
        write.expectations.append(("SISMEMBER", collection.key("scans"), scan.id, 1))
        stage_update(write, scan)
        if scan.state in ("done", "failed"):
            write.do("SREM", collection.key("scans"), scan.id)
        collection.commit(write)

    def _listed(self, collection: Collection, count: int) -> list[str]:
        ids = self._database.call("LRANGE", collection.key("recent"), 0, count - 1)
        return [task_id.decode() for task_id in ids]
