"""Task records. An upload's progress is not stored: it is read off its images."""

import secrets
import time
from typing import Any, Self

from pydantic import BaseModel, Field

from lookalike.batches import batched
from lookalike.errors import NotFound
from lookalike.schemas.tasks import Item, Task, TaskKind, TaskState
from lookalike.storage.collection import Collection, Write
from lookalike.storage.database import Database, Transaction
from lookalike.storage.queues import WorkQueue
from lookalike.storage.trash import dereference

KEEP_SECONDS = 7 * 24 * 3_600
_LISTED = 1_000


class TaskItem(BaseModel):
    name: str
    id: str | None = None
    row: int = 0  # 0: refused on arrival
    duplicate: bool = False
    error: str | None = None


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


def _save(transaction: Transaction, task: TaskRecord) -> None:
    stored = task.model_dump_json(exclude_defaults=True)
    transaction.do("SET", f"task:{task.id}", stored, "EX", KEEP_SECONDS)


def stage_task(collection: Collection, write: Write, task: TaskRecord) -> None:
    _save(write, task)
    write.do("LPUSH", collection.key("tasks"), task.id)
    write.do("LTRIM", collection.key("tasks"), 0, _LISTED - 1)
    write.do("EXPIRE", collection.key("tasks"), KEEP_SECONDS)


def note_failure(collection: Collection, write: Write, row: int, cause: str) -> None:
    write.do("SET", _failure_key(collection, row), cause, "EX", KEEP_SECONDS)


def _failure_key(collection: Collection, row: int) -> str:
    return f"failure:{collection.reference(row)}"


class Tasks:
    def __init__(self, database: Database, jobs: WorkQueue) -> None:
        self._database = database
        self._jobs = jobs

    def submit(self, collection: Collection, kind: TaskKind, **options: Any) -> TaskRecord:
        """Queue a job for the clusterer."""
        task, write = TaskRecord.new(kind, collection, **options), Write()
        stage_task(collection, write, task)
        self._jobs.add(write, task.id)
        collection.commit(write)
        return task

    def save(self, job: TaskRecord) -> None:
        """Record a job's progress or its end. Once any worker has ended it, it stays so."""
        while attempts := self._jobs.attempts(job.id):  # ending a job clears its count
            transaction = Transaction()
            self._jobs.expect_attempts(transaction, job.id, attempts)
            _save(transaction, job)
            if job.state in ("done", "failed"):
                self._jobs.finish(transaction, job.id)
            if self._database.commit(transaction):
                return

    def get(self, task_id: str) -> TaskRecord:
        if found := self.find([task_id] if task_id.isascii() and task_id.isalnum() else []):
            return found[0]
        raise NotFound(f"There is no task {task_id[:80]!r}. Tasks are kept for seven days.")

    def find(self, ids: list[str]) -> list[TaskRecord]:
        found = self._database.call("MGET", *(f"task:{it}" for it in ids)) if ids else []
        return [TaskRecord.model_validate_json(stored) for stored in found if stored]

    def recent(self, collection: Collection, count: int = _LISTED) -> list[TaskRecord]:
        """Newest first."""
        return self.find(self._listed(collection, count))

    def active(self, collection: Collection) -> list[TaskRecord]:
        """Newest first. Reads back only as far as the upload of the oldest pending image."""
        found = [job for job in self.open_jobs() if job.uid == collection.uid]
        members = collection.extraction.members() if collection.counts().pending else set()
        queued = {row for uid, row in map(dereference, members) if uid == collection.uid}
        for ids in batched(self._listed(collection, _LISTED), 20):
            if not queued:
                break
            for task in self.find(ids):
                if any(item.row in queued for item in task.items):
                    found.append(task)
                    queued -= {item.row for item in task.items if not item.duplicate}
        return sorted(found, key=lambda task: -task.created)

    def open_jobs(self) -> list[TaskRecord]:
        return self.find(list(self._jobs.members()))

    def _listed(self, collection: Collection, count: int) -> list[str]:
        ids = self._database.call("LRANGE", collection.key("tasks"), 0, count - 1)
        return [task_id.decode() for task_id in ids]


def progress(task: TaskRecord, collection: Collection | None) -> Task:
    """The task as callers see it. `collection` is None if it has been deleted."""
    fields = task.model_dump(exclude={"uid", "options", "items"})
    if task.kind != "upload":
        return Task(**fields, items=[])
    if collection is None:
        cause = "The collection has been deleted."
        items = [Item(name=it.name, id=it.id, outcome="failed", error=cause) for it in task.items]
        fields |= {"state": "failed", "error": cause, "total": len(items), "finished": len(items)}
        return Task(**fields, items=items)

    rows = [item.row for item in task.items]
    # Records are read first: a failure removes the record and notes the cause in one step.
    pending = {row for row, record in collection.records(rows).items() if not record.ready}
    causes = collection.database.call("MGET", *(_failure_key(collection, row) for row in rows))
    items = [
        _outcome(item, item.row in pending, cause and cause.decode())
        for item, cause in zip(task.items, causes, strict=True)
    ]
    finished = sum(item.outcome != "pending" for item in items)
    begun = finished or collection.extraction.any_leased(list(map(collection.reference, pending)))
    state = "done" if finished == len(items) else "running" if begun else "queued"
    return Task(**fields | {"state": state, "total": len(items), "finished": finished}, items=items)


def _outcome(item: TaskItem, pending: bool, cause: str | None) -> Item:
    if error := item.error or cause:
        return Item(name=item.name, id=item.id, outcome="failed", error=error)
    if pending:
        return Item(name=item.name, id=item.id, outcome="pending")
    return Item(name=item.name, id=item.id, outcome="duplicate" if item.duplicate else "added")
