"""Objects that no record owns, and their removal.

An object is listed here before it is written, and taken off in the transaction that gives it its
record. The transaction that takes it from its record lists it again. So a crash at any point leaves
neither a record without its object nor an object that is never collected.
"""

import secrets
import time
from dataclasses import dataclass

from lookalike.storage.connection import Command
from lookalike.storage.database import Database, Transaction
from lookalike.storage.keys import collection_key
from lookalike.storage.objects import Kind, Objects

UPLOAD_SECONDS = 3_600
_BATCH = 500


@dataclass(frozen=True)
class Garbage:
    """One collection's: a sorted set of "KIND/NUMBER", by the time at which each is due."""

    uid: str
    database: Database
    objects: Objects

    @property
    def _key(self) -> str:
        return collection_key(self.uid, "garbage")

    def add(self, transaction: Transaction, kind: Kind, number: int, due: int = 0) -> None:
        transaction.do("ZADD", self._key, due, f"{kind}/{number}")

    def keep(self, transaction: Transaction, kind: Kind, number: int, due: int) -> None:
        transaction.expect_score(self._key, f"{kind}/{number}", due)
        transaction.do("ZREM", self._key, f"{kind}/{number}")

    def hasten(self, kind: Kind, numbers: range, delay: int) -> None:
        """Give up whichever of these were not kept, in `delay` seconds."""
        due = int(time.time()) + delay
        self.database.pipeline([("ZADD", self._key, "XX", due, f"{kind}/{it}") for it in numbers])

    def lookup(self, kind: Kind, number: int) -> Command:
        """A read that is true while the object awaits removal."""
        return ("ZSCORE", self._key, f"{kind}/{number}")

    def collect(self) -> bool:
        """Remove one batch of what is due. Returns whether there may be more."""
        due = self.database.call(
            "ZRANGE", self._key, 0, time.time(), "BYSCORE", "LIMIT", 0, _BATCH, "WITHSCORES"
        )
        members = [member.decode() for member in due[::2]]
        # Once they bear this mark, a very late upload cannot keep them. One that loses the mark
        # has been written and listed again during the removal, and stays listed.
        mark = 1 + secrets.randbelow(10**9)
        condemn, forget = Transaction(frees_memory=True), Transaction(frees_memory=True)
        for member, score in zip(members, due[1::2], strict=True):
            condemn.expect_score(self._key, member, int(score))
            condemn.do("ZADD", self._key, mark, member)
            forget.expect_score(self._key, member, mark)
            forget.do("ZREM", self._key, member)
        if members and self.database.commit(condemn):
            self.objects.remove(f"{self.uid}/{member}" for member in members)
            self.database.commit(forget)
        return bool(members)
