"""Durable work. A member stays in its queue until the transaction that finishes it."""

import time
from collections.abc import Iterable
from enum import IntEnum
from typing import Any

from lookalike.storage.connection import Argument, Command
from lookalike.storage.database import Database, Transaction

MAX_ATTEMPTS = 3


class Priority(IntEnum):
    """Seconds added to a place in line."""

    EXPRESS = -3_600  # finite, so that a stream of express work starves nothing
    USUAL = 0
    BACKGROUND = 10**12


# Leases run on Redis's clock, so the workers' clocks need not agree.
_NOW = "local clock = redis.call('TIME') local now = clock[1] + clock[2] / 1e6\n"
_CLAIM = f"""{_NOW}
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
# Not for finished work, whose count would stay for ever.
_SET_ATTEMPTS = """
if redis.call('ZSCORE', KEYS[1], ARGV[1]) or redis.call('ZSCORE', KEYS[2], ARGV[1]) then
    redis.call('HSET', KEYS[3], ARGV[1], ARGV[2])
end
"""


class WorkQueue:
    def __init__(self, database: Database, name: str, lease_seconds: float) -> None:
        self._database = database
        self._lease_seconds = lease_seconds
        self._waiting = f"queue:{name}:waiting"
        self._leased = f"queue:{name}:leased"
        self._attempts = f"queue:{name}:attempts"

    def add(
        self, transaction: Transaction, member: str, priority: Priority = Priority.USUAL
    ) -> None:
        transaction.do("ZADD", self._waiting, "NX", time.time() + priority, member)

    def finish(self, transaction: Transaction, member: str) -> None:
        transaction.do("ZREM", self._waiting, member)
        transaction.do("ZREM", self._leased, member)
        transaction.do("HDEL", self._attempts, member)

    def withdraw(self, transaction: Transaction, member: str) -> None:
        """Leaves a lease in place, so that someone tidies up even if its holder dies."""
        transaction.do("ZREM", self._waiting, member)
        transaction.do("HDEL", self._attempts, member)

    def drop(self, member: str) -> None:
        transaction = Transaction()
        self.finish(transaction, member)
        self._database.commit(transaction)

    def claim(self, count: int) -> list[str]:
        members = self._database.call(
            "EVAL", _CLAIM, 2, self._waiting, self._leased, count, self._lease_seconds
        )
        return [member.decode() for member in members]

    def renew(self, members: Iterable[str]) -> None:
        if held := list(members):
            self._database.call("EVAL", _RENEW, 1, self._leased, self._lease_seconds, *held)

    def requeue_overdue(self) -> int:
        """Put work whose worker has gone quiet back at the front of the line."""
        return int(self._database.call("EVAL", _REQUEUE, 2, self._waiting, self._leased))

    def attempts(self, member: str) -> int:
        return int(self._database.call("HGET", self._attempts, member) or 0)

    def expect_attempts(self, transaction: Transaction, member: str, count: int) -> None:
        transaction.expect_field(self._attempts, member, count)

    def set_attempts(self, member: str, count: int) -> None:
        """Set, not incremented, so that sending it again after an outage counts nothing twice."""
        if count:
            keys = (self._waiting, self._leased, self._attempts)
            self._database.call("EVAL", _SET_ATTEMPTS, 3, *keys, member, count)
        else:
            self._database.call("HDEL", self._attempts, member)

    def waiting(self) -> int:
        return int(self._database.call("ZCARD", self._waiting))

    def backlog(self) -> int:
        """Waiting work that is not background work."""
        return int(self._database.call("ZCOUNT", self._waiting, "-inf", Priority.BACKGROUND.value))

    def depth(self) -> int:
        return sum(self._in_both("ZCARD"))

    def holds(self, member: str) -> bool:
        return any(self._database.read_at_once(self.lookups(member)))

    def lookups(self, member: str) -> list[Command]:
        """Reads of which one is true while the queue holds the member."""
        return [("ZSCORE", key, member) for key in (self._waiting, self._leased)]

    def any_leased(self, members: list[str]) -> bool:
        return bool(members) and any(self._database.call("ZMSCORE", self._leased, *members))

    def members(self) -> set[str]:
        return {member.decode() for part in self._in_both("ZRANGE", 0, -1) for member in part}

    def _in_both(self, command: str, *arguments: Argument) -> list[Any]:
        """Ask of the waiting and the leased at one instant, as members move between them."""
        keys = (self._waiting, self._leased)
        return self._database.read_at_once([(command, key, *arguments) for key in keys])
