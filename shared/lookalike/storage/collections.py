"""The list of collections."""

import secrets
from contextlib import suppress
from dataclasses import replace

from lookalike.errors import Conflict, NotFound
from lookalike.storage.collection import COLLECTIONS, Collection, Listing, Write
from lookalike.storage.database import Database, Transaction
from lookalike.storage.objects import Objects
from lookalike.storage.queues import WorkQueue
from lookalike.storage.trash import Trash

DEFAULT = "default"
_PARTS = ("state", "images", "rows", "log", "declared", "tasks", "duplicates")
_PARTS_OF_IDENTITY = ("vectors", "clusters", "names")


def keys_of_identity(collection: Collection, identity: str) -> list[str]:
    return [collection.key(f"{part}:{identity}") for part in _PARTS_OF_IDENTITY]


def stage_destruction(collection: Collection, write: Write) -> None:
    """Remove all that it stores, but not its line in the list."""
    keys = [collection.key(part) for part in _PARTS]
    for identity in collection.watch_identities(write):
        keys += keys_of_identity(collection, identity)
    write.do("UNLINK", *keys)
    collection.trash.add_collection(write, collection.uid)


class Collections:
    def __init__(
        self, database: Database, objects: Objects, extraction: WorkQueue, trash: Trash
    ) -> None:
        self._database = database
        self._parts = (database, objects, extraction, trash)

    def all(self) -> list[Collection]:
        return self.listed_in(COLLECTIONS)

    def listed_in(self, key: str) -> list[Collection]:
        return [self._handle(*entry) for entry in sorted(self._database.hash(key).items())]

    def get(self, name: str) -> Collection:
        stored = self._database.call("HGET", COLLECTIONS, name)
        if stored is None:
            raise NotFound(f"There is no collection named {name[:100]!r}.")
        return self._handle(name, stored)

    def by_uid(self, uid: str) -> Collection:
        name = self._database.call("HGET", f"c:{uid}:state", "name")
        if name is None or (collection := self.get(name.decode())).uid != uid:
            raise NotFound("The collection has been deleted.")
        return collection

    def create(self, name: str, descriptors: list[str]) -> Collection:
        transaction = Transaction()
        transaction.expect_field(COLLECTIONS, name, None)
        collection = self.stage(transaction, name, descriptors)
        if not self._database.commit(transaction):
            raise Conflict(f"A collection named {name!r} exists already.")
        return collection

    def create_default(self, descriptors: list[str]) -> None:
        if not self._database.call("HEXISTS", COLLECTIONS, DEFAULT):
            with suppress(Conflict):
                self.create(DEFAULT, descriptors)

    def set_descriptors(self, collection: Collection, descriptors: list[str]) -> Collection:
        entry = Listing(uid=collection.uid, descriptors=descriptors)
        collection.write(("HSET", COLLECTIONS, collection.name, entry.model_dump_json()))
        return replace(collection, descriptors=descriptors)

    def delete(self, collection: Collection, default_descriptors: list[str]) -> None:
        """`default` always exists, so deleting it leaves an empty one."""
        while True:
            write = Write(frees_memory=True)
            stage_destruction(collection, write)
            write.do("HDEL", COLLECTIONS, collection.name)
            if collection.name == DEFAULT:
                self.stage(write, DEFAULT, default_descriptors)
            if collection.commit(write):
                return

    def stage(
        self, transaction: Transaction, name: str, descriptors: list[str], key: str = COLLECTIONS
    ) -> Collection:
        """Add an empty collection to the list at `key`."""
        stored = Listing(uid=secrets.token_hex(8), descriptors=descriptors).model_dump_json()
        collection = self._handle(name, stored.encode())
        transaction.do("HSET", key, name, stored)
        transaction.do("HSET", collection.key("state"), "name", name)
        return collection

    def _handle(self, name: str, stored: bytes) -> Collection:
        entry = Listing.model_validate_json(stored)
        return Collection(name, entry.uid, entry.descriptors, *self._parts)
