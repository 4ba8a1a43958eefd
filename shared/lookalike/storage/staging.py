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
from lookalike.storage.keys import COLLECTIONS, stack_key
from lookalike.storage.objects import Kind, parse_name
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


def discard(store: Store) -> None:
    """Remove what an unfinished restore has written. If it is still running, it fails."""
    while True:
        transaction = Transaction(frees_memory=True)
        transaction.expect_field(_RESTORE, "run", store.database.call("HGET", _RESTORE, "run"))
        for collection in store.collections.listed_in(_STAGED):
            stage_erasure(transaction, collection.uid)
        _stage_end(transaction)
        if store.database.commit(transaction):
            store.collections.unlink_doomed()
            return


class Staging:
    def __init__(self, store: Store, source: str, descriptors: Mapping[str, list[str]]) -> None:
        """Goes on from an unfinished restore of the same `source`, and discards any other."""
        self._store = store
        self._run = secrets.token_hex(8)
        if has_content(store):
            raise _not_empty()
        earlier, run = store.database.call("HMGET", _RESTORE, "source", "run")
        transaction = Transaction()
        if earlier != source.encode():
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

    def _commit(self, transaction: Transaction) -> None:
        if not self._store.database.commit(transaction):
            raise Conflict("Another restore, or another writer, has taken this stack over.")


def _stage_end(transaction: Transaction) -> None:
    for key in (_RESTORE, _STAGED):
        transaction.do("UNLINK", key)


def _not_empty() -> Conflict:
    return Conflict(
        "This stack has images, declared tags or collections, and they were left as they are. "
        "Restore into an empty stack."
    )
