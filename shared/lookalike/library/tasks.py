"""A task as callers see it."""

from contextlib import suppress

from lookalike.errors import NotFound
from lookalike.schemas.tasks import Item, Task
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.storage.tasks import TaskRecord, failures_of

_DELETED = "The collection has been deleted."


def look_up(store: Store, task_id: str) -> Task:
    task, collection = store.tasks.get(task_id), None
    with suppress(NotFound):
        collection = store.collections.by_uid(task.uid)
    return progress(task, collection)


def progress(task: TaskRecord, collection: Collection | None) -> Task:
    """`collection` is None if it has been deleted."""
    fields = task.model_dump(exclude={"uid", "options", "items"})
    if collection is None:
        items = [
            Item(name=it.name, id=it.id, outcome="failed", error=_DELETED) for it in task.items
        ]
        if task.state not in ("done", "failed"):
            fields |= {"state": "failed", "error": _DELETED, "total": len(items)}
        return Task(**fields | {"finished": fields["total"]}, items=items)
    fields["collection"] = collection.name
    if task.kind != "upload":
        return Task(**fields, items=[])
    items = _items(task, collection)
    waiting = {
        str(it.row) for it, now in zip(task.items, items, strict=True) if now.outcome == "pending"
    }
    finished = sum(item.outcome != "pending" for item in items)
    begun = finished or waiting & collection.extraction.leased(collection.uid)
    state = "done" if not waiting else "running" if begun else "queued"
    fields |= {"state": state, "total": len(items), "finished": finished}
    return Task(**fields, failed=sum(item.outcome == "failed" for item in items), items=items)


def _items(task: TaskRecord, collection: Collection) -> list[Item]:
    rows = [item.row for item in task.items]
    # Records are read first: a failure removes the record and notes the cause in one step.
    records = collection.records(rows)
    causes = failures_of(collection, rows)
    # A file that turned out to be an edit of an earlier one has joined that image.
    joined = collection.find([it.id for it in task.items if it.id and it.row not in records])
    items = []
    for stored in task.items:
        item = Item(name=stored.name, id=stored.id, outcome="added", notes=stored.notes)
        if error := stored.error or causes.get(stored.row):
            item.outcome, item.error = "failed", error
        elif record := records.get(stored.row) or joined.get(stored.id or ""):
            item.id = record.id
            item.outcome = "pending" if record.pending else item.outcome
        if stored.duplicate and item.outcome == "added":
            item.outcome = "duplicate"
        items.append(item)
    return items
