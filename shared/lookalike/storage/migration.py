"""The number of the stored format, and the upgrade from format 1.

Each step can be repeated, and removes the old only after it has written the new, so a kill at any
point costs only time. The old list of collections goes last: while it is there, work is left.
"""

import json
import secrets
from collections.abc import Callable
from itertools import batched, groupby
from typing import TYPE_CHECKING

from lookalike.errors import Conflict, Unavailable
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.base import blind
from lookalike.records.file import UNKNOWN_PAST
from lookalike.records.tagged import PERSON
from lookalike.schemas.facts import Facts
from lookalike.storage.collection import Collection
from lookalike.storage.collections import stage_erasure
from lookalike.storage.database import Database, Transaction
from lookalike.storage.keys import COLLECTIONS, collection_key, stack_key
from lookalike.storage.queues import Priority
from lookalike.storage.tasks import TaskRecord, stage_expiring
from lookalike.storage.write import Write
from lookalike.tags import tag_key

if TYPE_CHECKING:
    from lookalike.storage import Store

FORMAT = 2

_OLD_LIST = "collections"
_RUNNER = stack_key("migration:runner")
_PROGRESS = stack_key("migration:progress")
_RUNNER_SECONDS = 10
_BATCH = 1_000


def upgraded_record(stored: str | bytes) -> ImageRecord:
    """Of format 1, where an image had one set of bytes and attributes under all of its names."""
    old = json.loads(stored)
    attributes = dict(old.get("attributes", ()))
    return ImageRecord(
        id=old["id"],
        row=old["row"],
        added=old["added"],
        files=tuple(
            FileRecord(
                name=name,
                sha256=old["id"],
                size=old["size"],
                stored=old["row"],
                attributes=attributes,
                exchanged=UNKNOWN_PAST,
            )
            for name in old["names"]
        ),
        stage="accepted" if old.get("task") else "ready",
        task=old.get("task"),
        unread=True,
        media_type=old.get("media_type", "application/octet-stream"),
        facts=Facts(width=old.get("width"), height=old.get("height")),
        # Where a tag came from was not kept, so none may be taken away by a file.
        tags=dict.fromkeys(old.get("tags", ()), PERSON) | dict(old.get("bulk", ())),
        rejected=old.get("rejected", ()),
        removed=tuple(blind(tag_key(key)) for key in old.get("removed", ())),
        suggested=old.get("suggested", ()),
        distinct_marks=old.get("distinct_marks", ()),
    )


def claim_format(database: Database) -> None:
    """Raises unless the data is in today's format, or there is none yet."""
    found = database.call("GET", "format")
    if found is not None and int(found) > FORMAT:
        raise Conflict(
            f"The stored data has format {int(found)}, and this release reads format {FORMAT}. "
            "Nothing was changed. Upgrade Lookalike."
        )
    if database.call("EXISTS", _OLD_LIST):
        done = (database.call("GET", _PROGRESS) or b"starting").decode()
        raise Unavailable(f"The stored data is being upgraded to format {FORMAT} ({done}).")
    if found is None or int(found) < FORMAT:
        database.call("SET", "format", FORMAT)


def migrate(store: Store, progress: Callable[[str], None] = lambda done: None) -> None:
    """Upgrade the data if it is old and no other process is at it."""
    database, me = store.database, secrets.token_hex(8).encode()

    def hold(done: str) -> None:
        if database.call("SET", _RUNNER, me, "NX", "GET", "EX", _RUNNER_SECONDS) not in (None, me):
            claim_format(database)
            raise Unavailable("Another process has upgraded the stored data.")
        database.pipeline([("EXPIRE", _RUNNER, _RUNNER_SECONDS), ("SET", _PROGRESS, done)])
        progress(done)

    if int(database.call("GET", "format") or 0) <= FORMAT and database.call("EXISTS", _OLD_LIST):
        hold("starting")
        database.call("SET", "format", FORMAT)  # from here on, the old release keeps its hands off
        _upgrade(store, hold)
        database.pipeline([("UNLINK", key) for key in (_OLD_LIST, _PROGRESS, _RUNNER)])


def _upgrade(store: Store, hold: Callable[[str], None]) -> None:
    database, collections = store.database, {}
    for name, stored in database.hash(_OLD_LIST).items():
        collection = _move_collection(store, name, **json.loads(stored))
        collections[collection.uid] = collection
    for collection in collections.values():
        _move_records(collection, hold)
    _move_tasks(store, collections, lambda: hold("tasks"))
    _move_garbage(database, collections)
    for part in ("origin", "keys"):
        _rename(database, part, stack_key(part))
    # What is left is derived, or belongs to a restore that was never finished.
    for pattern in ("c:[0-9a-f]*", "queue:*", "trash:*", "restore", "restore:collections"):
        for key in database.keys(pattern):
            database.call("UNLINK", key)


def _move_collection(store: Store, name: str, uid: str, descriptors: list[str]) -> Collection:
    database, state = store.database, collection_key(uid, "state")
    for field, value in database.hash(f"c:{uid}:state").items():
        if field not in ("images", "pending"):  # they are counted again as the records arrive
            database.call("HSETNX", state, field, value)
    database.call("HSET", state, "descriptors", " ".join(descriptors))
    _rename(database, f"c:{uid}:tasks", collection_key(uid, "recent"))
    for key in database.keys(f"c:{uid}:*"):
        if (part := key.split(":", 2)[2]) not in ("state", "images", "rows", "log"):
            _rename(database, key, collection_key(uid, part))
    database.call("HSET", COLLECTIONS, name, uid)
    return store.collections.handles([uid])[0]


def _move_records(collection: Collection, hold: Callable[[str], None]) -> None:
    database, old_key = collection.database, f"c:{collection.uid}:images"
    new_key = collection.key("images")
    total = database.call("HLEN", old_key) + database.call("HLEN", new_key)
    for rows in batched(range(1, collection.counts().rows + 1), _BATCH):
        hold(
            f"{collection.name}: {min(database.call('HLEN', new_key), total):,} of {total:,} images"
        )
        olds, news = database.pipeline([("HMGET", key, *rows) for key in (old_key, new_key)])
        write, ready = Write(), 0
        for row, old, new in zip(rows, olds, news, strict=True):
            if old and not new:
                write.expect_field(new_key, row, None)
                try:
                    write.put(record := upgraded_record(old))
                except ValueError, KeyError, TypeError:  # kept as it is, for `check` to name
                    write.do("HSET", new_key, row, old)
                    continue
                if record.ready:  # for its facts; its vectors are there, so no model runs
                    collection.extraction.add(write, collection.reference(row), Priority.BACKGROUND)
                    ready += 1
        collection.count(write, turnover=-ready)  # they are not new, and call for no refit
        if not collection.commit(write):
            raise Unavailable("Another process is upgrading the stored data.")
        database.call("HDEL", old_key, *rows)


def _move_tasks(store: Store, collections: dict[str, Collection], hold: Callable[[], None]) -> None:
    database = store.database
    jobs = [("ZRANGE", f"queue:jobs:{part}", 0, -1) for part in ("waiting", "leased")]
    open_jobs = {job.decode() for part in database.pipeline([*jobs]) for job in part}
    for keys in batched([*database.keys("task:*"), *database.keys("failure:*")], 100):
        hold()
        for key in keys:
            stored, seconds = database.pipeline([("GET", key), ("TTL", key)])
            write, task = Transaction(), None
            if stored and key.startswith("task:"):
                task = TaskRecord.model_validate_json(stored)
            uid, part, field = (task.uid, "tasks", task.id) if task else _failure_place(key)
            if stored and uid in collections:
                stage_expiring(write, collection_key(uid, part), field, stored, max(seconds, 1))
                if task and task.id in open_jobs:
                    store.jobs.add(write, task.queued_as)
                database.commit(write)
            database.call("UNLINK", key)


def _failure_place(key: str) -> tuple[str, str, str]:
    uid, _, row = key.partition(":")[2].partition(":")
    return uid, "failures", row


def _move_garbage(database: Database, collections: dict[str, Collection]) -> None:
    doomed = {uid.decode() for uid in database.call("SMEMBERS", "trash:collections")}
    doomed |= {json.loads(it)["uid"] for it in database.hash("restore:collections").values()}
    members = sorted(it.decode().split(":") for it in database.call("ZRANGE", "trash:rows", 0, -1))
    for uid, listed in groupby(members, key=lambda member: member[0]):
        if uid not in collections:
            doomed.add(uid)
            continue
        write = Transaction()
        for _, row in listed:
            collections[uid].garbage.add(write, "originals", int(row))
            collections[uid].garbage.add(write, "thumbnails", int(row))
        database.commit(write)
    for uid in doomed:
        stage_erasure(write := Transaction(), uid)
        database.commit(write)


def _rename(database: Database, old: str, new: str) -> None:
    if database.call("EXISTS", old):
        database.call("RENAME", old, new)
