"""A restore, which fills collections that nobody can see and then lists them all in one step."""

import secrets
from collections.abc import Iterable, Mapping, Sequence

from pyroaring import BitMap

from lookalike.errors import Conflict
from lookalike.records import ImageRecord
from lookalike.schemas.service import Key
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.storage.collections import DEFAULT, erase_if_unused, is_used, stage_erasure
from lookalike.storage.database import ORIGIN, Transaction
from lookalike.storage.keys import COLLECTIONS, collection_key, stack_key
from lookalike.storage.objects import Kind, parse_name
from lookalike.storage.reservations import take_rows
from lookalike.storage.snapshot import Field
from lookalike.storage.vectors import stage_vectors
from lookalike.storage.write import Write

_RESTORE = stack_key("restore")
_STAGED = stack_key("restore:collections")


def written_objects(collection: Collection) -> dict[Kind, BitMap]:
    """The numbers of the objects that an earlier run has written."""
    written: dict[Kind, BitMap] = {"originals": BitMap(), "thumbnails": BitMap()}
    names = collection.objects.names(f"{collection.uid}/")
    for _, kind, number in filter(None, map(parse_name, names)):
        written[kind].add(number)
    return written


def has_content(store: Store) -> bool:
    return any(it.name != DEFAULT or is_used(it) for it in store.collections.all())


def is_unfinished(store: Store) -> bool:
    return bool(store.database.call("EXISTS", _RESTORE))


def uids(store: Store) -> set[str]:
    """Of the collections that an unfinished restore is filling."""
    return {collection.uid for collection in store.collections.listed_in(_STAGED)}


def discard(store: Store) -> None:
    """Remove what an unfinished restore has written. If it is still running, it fails."""
    while True:
        transaction = Transaction(frees_memory=True)
        transaction.expect_field(_RESTORE, "run", store.database.call("HGET", _RESTORE, "run"))
        in_place = store.database.call("HGET", _RESTORE, "in_place")
        for uid in store.database.call("HVALS", _STAGED):
            if in_place:  # its objects were there before, and may be the only copies
                _unlink(store, uid.decode())
            else:
                stage_erasure(transaction, uid.decode())
        _stage_end(transaction)
        if store.database.commit(transaction):
            store.collections.unlink_doomed()
            return


class Staging:
    def __init__(
        self,
        store: Store,
        source: str,
        descriptors: Mapping[str, list[str]],
        old_uids: Mapping[str, str] | None = None,
    ) -> None:
        """Goes on from an unfinished restore of the same `source`, and discards any other.

        With `old_uids`, the collections take those, and with them the objects that are stored.
        """
        self._store = store
        self._run = secrets.token_hex(8)
        if has_content(store):
            raise _not_empty()
        earlier, run = store.database.call("HMGET", _RESTORE, "source", "run")
        transaction = Transaction()
        if old_uids:  # with no objects to write, starting again costs little
            discard(store)
            self._take_uids(descriptors, old_uids)
            run = self._run
        elif earlier != source.encode():
            discard(store)
            run = None
            for name, its_descriptors in descriptors.items():
                store.collections.stage(transaction, name, its_descriptors, _STAGED)
        transaction.expect_field(_RESTORE, "run", run)
        transaction.do("HSET", _RESTORE, "source", source, "run", self._run)
        self._commit(transaction)
        self.collections = store.collections.listed_in(_STAGED)

    def put_images(
        self, collection: Collection, images: Sequence[tuple[ImageRecord, Mapping[str, bytes]]]
    ) -> None:
        """Records with their vectors. They go before their objects, which are then never stray."""

        def plan(write: Write) -> None:
            collection.watch(write, [record.row for record, _ in images])
            collection.use_identities(write, {name: None for _, it in images for name in it})
            for record, vectors in images:
                write.put(record)
                stage_vectors(collection, write, record.row, vectors)

        collection.transact(plan)

    def put_fields(self, collection: Collection, fields: Iterable[Field]) -> None:
        """After the images, as some are counters that adding those would move."""

        def plan(write: Write) -> None:
            identities = set()
            for part, name, value in fields:
                write.do("HSET", collection.key(part), name, value)
                if part.startswith(("clusters:", "names:")):
                    identities.add(part.partition(":")[2])
            collection.use_identities(write, identities)
            collection.count(write, vocabulary=1)

        collection.transact(plan)

    def pass_numbers(self, collection: Collection, highest: int) -> None:
        """So that no later upload overwrites an object that is newer than the backup."""
        take_rows(collection, max(highest - collection.counts().rows, 0))

    def publish(self, origin: str, keys: Mapping[str, Key]) -> None:
        transaction, default = Transaction(), self._store.collections.get(DEFAULT)
        transaction.expect_field(_RESTORE, "run", self._run)
        if has_content(self._store):
            raise _not_empty()
        for collection in self.collections:
            if collection.name != DEFAULT:
                transaction.expect_field(COLLECTIONS, collection.name, None)
            elif erase_if_unused(default):
                transaction.expect_field(COLLECTIONS, DEFAULT, default.uid)
                stage_erasure(transaction, default.uid)
            else:
                raise _not_empty()
            transaction.do("HSET", COLLECTIONS, collection.name, collection.uid)
        for key_digest, key in keys.items():
            self._store.keys.stage(transaction, key_digest, key)
        transaction.do("SET", ORIGIN, origin)
        _stage_end(transaction)
        try:
            self._commit(transaction)
        finally:
            self._store.collections.create_default(default.descriptors)

    def _take_uids(self, descriptors: Mapping[str, list[str]], uids: Mapping[str, str]) -> None:
        collections, transaction = self._store.collections, Transaction()
        if collections.handles([*uids.values()]) or any(map(collections.is_doomed, uids.values())):
            raise Conflict(
                "This backup has no pictures, and its collections are still in this stack, or in "
                "its trash, or have been erased. It is for a stack whose Redis is new."
            )
        transaction.expect_field(_RESTORE, "run", None)
        transaction.do("HSET", _RESTORE, "run", self._run, "in_place", 1)
        for name, uid in uids.items():
            transaction.do("HSET", _STAGED, name, uid)
        self._commit(transaction)
        for name, uid in uids.items():
            state = ("name", name, "descriptors", " ".join(descriptors[name]))
            self._store.database.call("HSET", collection_key(uid, "state"), *state)

    def _commit(self, transaction: Transaction) -> None:
        if not self._store.database.commit(transaction):
            raise Conflict("Another restore, or another writer, has taken this stack over.")


def _unlink(store: Store, uid: str) -> None:
    for key in (collection_key(uid, "state"), *store.database.keys(collection_key(uid, "*"))):
        store.database.call("UNLINK", key)


def _stage_end(transaction: Transaction) -> None:
    for key in (_RESTORE, _STAGED):
        transaction.do("UNLINK", key)


def _not_empty() -> Conflict:
    return Conflict(
        "This stack has images, declared tags or collections, and they were left as they are. "
        "Restore into an empty stack."
    )
