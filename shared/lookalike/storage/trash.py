"""Objects that no record owns, and their removal.

An upload lists its objects here before it writes them, and takes them off in the transaction that
creates their records. A deletion lists them in the transaction that removes the record. So a crash
at any point leaves neither a record without its file nor a file that is never collected.
"""

import secrets
import time
from itertools import islice

from lookalike.storage.connection import Command
from lookalike.storage.database import Database, Transaction
from lookalike.storage.objects import Objects, object_names

_ROWS = "trash:rows"
_COLLECTIONS = "trash:collections"
_UPLOAD_SECONDS = 3_600
_BATCH = 500


def reference(uid: str, row: int) -> str:
    """How queues and the trash refer to one image."""
    return f"{uid}:{row}"


def dereference(member: str) -> tuple[str, int]:
    uid, row = member.split(":")
    return uid, int(row)


class Trash:
    def __init__(self, database: Database, objects: Objects) -> None:
        self._database = database
        self._objects = objects

    def reserve(self, members: list[str]) -> int:
        """List objects that are about to be written. Returns the ticket that `keep` needs."""
        due = int(time.time()) + _UPLOAD_SECONDS
        self._database.pipeline([("ZADD", _ROWS, due, member) for member in members])
        return due

    def keep(self, transaction: Transaction, member: str, ticket: int) -> None:
        transaction.expect_score(_ROWS, member, ticket)
        transaction.do("ZREM", _ROWS, member)

    def release(self, members: list[str], delay: int) -> None:
        """Give up whichever of these reservations were not kept, in `delay` seconds."""
        due = int(time.time()) + delay
        self._database.pipeline([("ZADD", _ROWS, "XX", due, member) for member in members])

    def lookups(self, uid: str, row: int) -> list[Command]:
        """Reads of which one is true while the row's objects await removal."""
        return [("ZSCORE", _ROWS, reference(uid, row)), ("SISMEMBER", _COLLECTIONS, uid)]

    def add(self, transaction: Transaction, member: str) -> None:
        transaction.do("ZADD", _ROWS, 0, member)

    def add_collection(self, transaction: Transaction, uid: str) -> None:
        transaction.do("SADD", _COLLECTIONS, uid)

    def members(self) -> set[str]:
        """The references of rows, and the uids of collections, that await removal."""
        replies = self._database.pipeline([("ZRANGE", _ROWS, 0, -1), ("SMEMBERS", _COLLECTIONS)])
        return {member.decode() for reply in replies for member in reply}

    def empty(self) -> bool:
        """Remove one batch of what is due. Returns whether there may be more."""
        return any([self._empty_rows(), self._empty_collection()])

    def _empty_rows(self) -> bool:
        due = self._database.call(
            "ZRANGE", _ROWS, 0, time.time(), "BYSCORE", "LIMIT", 0, _BATCH, "WITHSCORES"
        )
        members = [member.decode() for member in due[::2]]
        # Once they bear this mark, a very late upload cannot keep them. One that loses the mark
        # has been written and listed again during the removal, and stays listed.
        mark = 1 + secrets.randbelow(10**9)
        condemn, forget = Transaction(frees_memory=True), Transaction(frees_memory=True)
        for member, score in zip(members, due[1::2], strict=True):
            condemn.expect_score(_ROWS, member, int(score))
            condemn.do("ZADD", _ROWS, mark, member)
            forget.expect_score(_ROWS, member, mark)
            forget.do("ZREM", _ROWS, member)
        if members and self._database.commit(condemn):
            self._objects.remove(name for it in members for name in object_names(*dereference(it)))
            self._database.commit(forget)
        return bool(members)

    def _empty_collection(self) -> bool:
        found = self._database.call("SRANDMEMBER", _COLLECTIONS)
        if found is None:
            return False
        uid = found.decode()
        if names := list(islice(self._objects.names(f"{uid}/"), 10 * _BATCH)):
            self._objects.remove(names)
        else:
            self._database.call("SREM", _COLLECTIONS, uid)
        return True
