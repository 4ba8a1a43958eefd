"""Durable work. A member stays in its queue until the transaction that finishes it.

Each collection has its own part of a queue, so that work is queued in the transaction that causes
it. A member is a `reference`, which says whose it is.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from lookalike.storage.connection import Command
from lookalike.storage.database import Database, Transaction
from lookalike.storage.keys import COLLECTIONS, collection_key, dereference, reference

MAX_ATTEMPTS = 3
FEW = 10  # someone is waiting for so few files, so they pass a running import
_SILENT_SECONDS = 3  # a live worker renews its leases each second


class Priority(IntEnum):
    """Seconds added to a place in line."""

    NEXT = -(10**9)  # the rest of work that has had its turn
    EXPRESS = -3_600  # finite, so that a stream of express work starves nothing
    USUAL = 0
    WATCHED = 10**10  # the first pass over watched files
    TAGGED = 2 * 10**10  # the second pass, which begins with what the tagger can learn from
    UNTAGGED = 3 * 10**10
    BACKGROUND = 10**12


# Leases run on Redis's clock, so the workers' clocks need not agree.
_NOW = "local clock = redis.call('TIME') local now = clock[1] + clock[2] / 1e6\n"
_CLAIM = f"""{_NOW}
local renewed = now + math.max(ARGV[2] - ARGV[4], 0)
if redis.call('ZCOUNT', KEYS[2], renewed, '+inf') >= tonumber(ARGV[3]) then return {{}} end
local members = redis.call('ZRANGE', KEYS[1], 0, ARGV[1] - 1)
for _, member in ipairs(members) do
    redis.call('ZADD', KEYS[2], now + ARGV[2], member)
    redis.call('ZREM', KEYS[1], member)
end
return members
"""
_RENEW = f"""{_NOW}
for at = 2, #ARGV do redis.call('ZADD', KEYS[1], 'XX', now + ARGV[1], ARGV[at]) end
"""
_REQUEUE = f"""{_NOW}
local members = redis.call('ZRANGE', KEYS[2], '-inf', now, 'BYSCORE')
for _, member in ipairs(members) do
    redis.call('ZADD', KEYS[1], 0, member)
    redis.call('ZREM', KEYS[2], member)
end
return #members
"""
_DEPTH = "return redis.call('ZCARD', KEYS[1]) + redis.call('ZCARD', KEYS[2])"
# Not for finished work, whose count would stay for ever.
_SET_ATTEMPTS = """
if redis.call('ZSCORE', KEYS[1], ARGV[1]) or redis.call('ZSCORE', KEYS[2], ARGV[1]) then
    redis.call('HSET', KEYS[3], ARGV[1], ARGV[2])
end
"""


class _Keys(NamedTuple):
    waiting: str
    leased: str
    attempts: str


class WorkQueue:
    def __init__(self, database: Database, name: str, lease_seconds: float) -> None:
        self._database = database
        self._name = name
        self._lease_seconds = lease_seconds

    def add(
        self, transaction: Transaction, queued: str, priority: Priority = Priority.USUAL
    ) -> None:
        """One that is waiting already keeps the better place."""
        keys, member = self._locate(queued)
        transaction.do("ZADD", keys.waiting, "LT", time.time() + priority, member)

    def finish(self, transaction: Transaction, queued: str) -> None:
        keys, member = self._locate(queued)
        self.withdraw(transaction, queued)
        transaction.do("ZREM", keys.leased, member)

    def withdraw(self, transaction: Transaction, queued: str) -> None:
        """Leaves a lease in place, so that someone tidies up even if its holder dies."""
        keys, member = self._locate(queued)
        transaction.do("ZREM", keys.waiting, member)
        transaction.do("HDEL", keys.attempts, member)

    def drop(self, queued: str) -> None:
        transaction = Transaction(frees_memory=True)
        self.finish(transaction, queued)
        self._database.commit(transaction)

    def claim(self, count: int, share: int = sys.maxsize) -> list[str]:
        """The first in line, with as many of those behind it in the same collection.

        A collection that has its `share` of members under way is passed over. Those of a worker
        that has fallen silent do not count, or its death would stop the collection for a lease.
        """
        heads, terms = self._heads(), (count, self._lease_seconds, share, _SILENT_SECONDS)
        for uid in sorted(heads, key=heads.__getitem__):
            keys = self._keys(uid)
            if members := self._database.call("EVAL", _CLAIM, 2, keys.waiting, keys.leased, *terms):
                return [reference(uid, member.decode()) for member in members]
        return []

    def watch_waiting(self, transaction: Transaction, uid: str) -> list[str]:
        """A collection's members that nobody has taken. The write fails if their number changes."""
        members = self._database.call("ZRANGE", self._keys(uid).waiting, 0, -1)
        transaction.expectations.append(("ZCARD", self._keys(uid).waiting, len(members)))
        return [member.decode() for member in members]

    def renew(self, held: Iterable[str]) -> None:
        by_key = defaultdict(list)
        for keys, member in map(self._locate, held):
            by_key[keys.leased].append(member)
        for key, members in by_key.items():
            self._database.call("EVAL", _RENEW, 1, key, self._lease_seconds, *members)

    def requeue_overdue(self) -> int:
        """Put work whose worker has gone quiet back at the front of the line."""
        return self._sum([("EVAL", _REQUEUE, 2, it.waiting, it.leased) for it in self._all()])

    def attempts(self, queued: str) -> int:
        keys, member = self._locate(queued)
        return int(self._database.call("HGET", keys.attempts, member) or 0)

    def expect_attempts(self, transaction: Transaction, queued: str, count: int) -> None:
        keys, member = self._locate(queued)
        transaction.expect_field(keys.attempts, member, count)

    def set_attempts(self, queued: str, count: int) -> None:
        """Set, not incremented, so that sending it again after an outage counts nothing twice."""
        keys, member = self._locate(queued)
        if count:
            self._database.call("EVAL", _SET_ATTEMPTS, 3, *keys, member, count)
        else:
            self._database.call("HDEL", keys.attempts, member)

    def waiting(self) -> int:
        return self._sum([("ZCARD", keys.waiting) for keys in self._all()])

    def ahead_of(self, priority: Priority) -> int:
        """How many wait with a better priority."""
        return self._sum([("ZCOUNT", it.waiting, "-inf", priority.value) for it in self._all()])

    def backlog(self) -> int:
        """Waiting uploads. A watched folder's files can wait on disk."""
        return self.ahead_of(Priority.WATCHED)

    def depth(self) -> int:
        return self._sum([("EVAL", _DEPTH, 2, it.waiting, it.leased) for it in self._all()])

    def holds(self, queued: str) -> bool:
        return any(self._database.read_at_once(self.lookups(queued)))

    def lookups(self, queued: str) -> list[Command]:
        """Reads of which one is true while the queue holds the member."""
        keys, member = self._locate(queued)
        return [("ZSCORE", key, member) for key in (keys.waiting, keys.leased)]

    def leased(self, uid: str) -> set[str]:
        found = self._database.call("ZRANGE", self._keys(uid).leased, 0, -1)
        return {member.decode() for member in found}

    def members(self, uid: str, ahead_of: Priority = Priority.BACKGROUND) -> set[str]:
        """Of one collection, and at one instant, as they move between waiting and leased."""
        keys = self._keys(uid)
        waiting = ("ZRANGE", keys.waiting, "-inf", ahead_of.value, "BYSCORE")
        parts = self._database.read_at_once([waiting, ("ZRANGE", keys.leased, 0, -1)])
        return {member.decode() for part in parts for member in part}

    def _heads(self) -> dict[str, float]:
        uids = self._uids()
        firsts = self._database.pipeline(
            [("ZRANGE", self._keys(uid).waiting, 0, 0, "WITHSCORES") for uid in uids]
        )
        return {uid: float(first[1]) for uid, first in zip(uids, firsts, strict=True) if first}

    def _sum(self, commands: list[Command]) -> int:
        return sum(self._database.pipeline(commands))

    def _uids(self) -> list[str]:
        """Work in a deleted collection rests until the collection is restored."""
        return [uid.decode() for uid in self._database.call("HVALS", COLLECTIONS)]

    def _all(self) -> list[_Keys]:
        return [self._keys(uid) for uid in self._uids()]

    def _keys(self, uid: str) -> _Keys:
        return _Keys(*(collection_key(uid, f"queue:{self._name}:{it}") for it in _Keys._fields))

    def _locate(self, queued: str) -> tuple[_Keys, str]:
        uid, member = dereference(queued)
        return self._keys(uid), member
