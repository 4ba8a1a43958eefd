"""The list of collections, and of those in the trash."""

import secrets
import time
from itertools import islice

from pydantic import BaseModel

from lookalike.errors import Conflict, NotFound
from lookalike.schemas.service import Key
from lookalike.storage.collection import Collection
from lookalike.storage.database import Database, Transaction
from lookalike.storage.garbage import UPLOAD_SECONDS
from lookalike.storage.keys import COLLECTIONS, collection_key, stack_key
from lookalike.storage.objects import Objects
from lookalike.storage.queues import WorkQueue

DEFAULT = "default"
TRASHED = stack_key("trashed")  # uid -> Trashed
_DOOMED = stack_key("doomed")  # the uids of erased collections, by when to sweep up after them
_PARTS_OF_IDENTITY = ("vectors", "clusters", "names")
_CONTENT = ("images", "declared", "folders")
_OBJECTS_AT_ONCE = 5_000


class Trashed(BaseModel):
    name: str
    deleted: int
    keys: dict[str, Key]  # those that were limited to it, by digest


def keys_of_identity(collection: Collection, identity: str) -> list[str]:
    return [collection.key(f"{part}:{identity}") for part in _PARTS_OF_IDENTITY]


def is_used(collection: Collection) -> bool:
    return bool(collection.database.call("EXISTS", *map(collection.key, _CONTENT)))


def erase_if_unused(collection: Collection) -> bool:
    """So that another can take its name. After this, no write to it succeeds."""
    transaction = Transaction()
    transaction.expectations += [("EXISTS", collection.key(part), 0) for part in _CONTENT]
    transaction.do("UNLINK", collection.key("state"))
    return collection.database.commit(transaction)


def stage_erasure(transaction: Transaction, uid: str) -> None:
    """The transaction also takes it off its list. A second sweep catches what was being written."""
    transaction.do("ZADD", _DOOMED, 0, uid, int(time.time()) + UPLOAD_SECONDS, f"{uid} again")


class Collections:
    def __init__(self, database: Database, objects: Objects, extraction: WorkQueue) -> None:
        self._database = database
        self._objects = objects
        self._extraction = extraction

    def all(self) -> list[Collection]:
        return self.listed_in(COLLECTIONS)

    def listed_in(self, key: str) -> list[Collection]:
        return self.handles([uid.decode() for _, uid in sorted(self._database.hash(key).items())])

    def trashed(self) -> dict[str, Trashed]:
        """By uid."""
        stored = self._database.hash(TRASHED)
        return {uid: Trashed.model_validate_json(entry) for uid, entry in stored.items()}

    def handles(self, uids: list[str]) -> list[Collection]:
        """Of those that have not been erased, whether or not they are listed."""
        states = self._database.pipeline(
            [("HMGET", collection_key(uid, "state"), "name", "descriptors") for uid in uids]
        )
        parts = (self._database, self._objects, self._extraction)
        return [
            Collection(name.decode(), uid, descriptors.decode().split(), *parts)
            for uid, (name, descriptors) in zip(uids, states, strict=True)
            if name
        ]

    def get(self, name: str) -> Collection:
        uid = self._database.call("HGET", COLLECTIONS, name)
        for collection in self.handles([uid.decode()] if uid else []):
            return collection
        raise NotFound(f"There is no collection named {name[:100]!r}.")

    def by_uid(self, uid: str) -> Collection:
        for collection in self.handles([uid]):
            if self._database.call("HGET", COLLECTIONS, collection.name) == uid.encode():
                return collection
        raise NotFound("The collection has been deleted.")

    def create(self, name: str, descriptors: list[str]) -> Collection:
        transaction = Transaction()
        transaction.expect_field(COLLECTIONS, name, None)
        collection = self.stage(transaction, name, descriptors)
        if not self._database.commit(transaction):
            erase_if_unused(collection)
            raise Conflict(f"A collection named {name!r} exists already.")
        return collection

    def create_default(self, descriptors: list[str]) -> None:
        """Also if it is listed but erased, as when a restore was killed at its last step."""
        listed = self._database.call("HGET", COLLECTIONS, DEFAULT)
        if not (listed and self.handles([listed.decode()])):
            transaction = Transaction()
            transaction.expect_field(COLLECTIONS, DEFAULT, listed)
            default = self.stage(transaction, DEFAULT, descriptors)
            if not self._database.commit(transaction):
                erase_if_unused(default)

    def stage(
        self, transaction: Transaction, name: str, descriptors: list[str], key: str = COLLECTIONS
    ) -> Collection:
        """Make an empty collection, which the transaction then adds to the list at `key`."""
        uid, state = secrets.token_hex(8), Transaction(frees_memory=transaction.frees_memory)
        words = " ".join(descriptors)
        state.do("HSET", collection_key(uid, "state"), "name", name, "descriptors", words)
        self._database.commit(state)
        transaction.do("HSET", key, name, uid)
        return self.handles([uid])[0]

    def is_doomed(self, uid: str) -> bool:
        return any(self._database.call("ZMSCORE", _DOOMED, uid, f"{uid} again"))

    def unlink_doomed(self) -> list[str]:
        """Take the erased collections out of Redis. Returns the sweeps that are due."""
        due = [it.decode() for it in self._database.call("ZRANGEBYSCORE", _DOOMED, 0, time.time())]
        for sweep in due:
            uid = sweep.split()[0]
            self._database.call("UNLINK", collection_key(uid, "state"))  # now no write succeeds
            for key in self._database.keys(collection_key(uid, "*")):
                self._database.call("UNLINK", key)
        return due

    def sweep_doomed(self) -> bool:
        """Remove one batch of what erased collections left. Returns whether there may be more."""
        for sweep in self.unlink_doomed():
            if names := list(islice(self._objects.names(f"{sweep.split()[0]}/"), _OBJECTS_AT_ONCE)):
                self._objects.remove(names)
            else:
                self._database.call("ZREM", _DOOMED, sweep)
            return True
        return False
