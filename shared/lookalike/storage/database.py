"""The durable Redis, and the one way in which several things are written to it at once."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from lookalike.storage.connection import Argument, Command, Connection
from lookalike.storage.keys import stack_key
from lookalike.storage.room import Room

ORIGIN = stack_key("origin")

# WATCH would guard a whole hash, and so make every writer to a collection fight every other.
_APPLY = """
local at = 2
for _ = 1, tonumber(ARGV[1]) do
    local last = at + tonumber(ARGV[at])
    if tostring(redis.call(unpack(ARGV, at + 1, last - 1)) or '') ~= ARGV[last] then return 0 end
    at = last + 1
end
while at <= #ARGV do
    local last = at + tonumber(ARGV[at])
    redis.call(unpack(ARGV, at + 1, last))
    at = last + 1
end
return 1
"""
# With a first line, Redis refuses or runs a whole script, never a part, when memory is full.
_COMMIT = f"#!lua{_APPLY}"
_COMMIT_WHEN_FULL = f"#!lua flags=allow-oom{_APPLY}"
_READ = """#!lua flags=no-writes
local at, replies = 1, {}
while at <= #ARGV do
    local last = at + tonumber(ARGV[at])
    replies[#replies + 1] = redis.call(unpack(ARGV, at + 1, last))
    at = last + 1
end
return replies
"""


@dataclass
class Transaction:
    """Commands that all run if every expectation holds, and otherwise do not run at all.

    Each command names one key, first, and all the keys are one collection's or the stack's.
    """

    expectations: list[Command] = field(default_factory=list)  # each a read, then its reply
    commands: list[Command] = field(default_factory=list)
    frees_memory: bool = False  # such as a deletion, which must work when memory or disk is full

    def expect_field(self, key: str, name: Argument, value: Argument | None) -> None:
        self.expectations.append(("HGET", key, name, "" if value is None else value))

    def expect_score(self, key: str, member: Argument, score: int) -> None:
        self.expectations.append(("ZSCORE", key, member, score))

    def do(self, *command: Argument) -> None:
        self.commands.append(command)


class Database(Connection):
    def __init__(self, url: str, room: Room) -> None:
        super().__init__(url, "Redis")
        self._room = room

    def commit(self, transaction: Transaction) -> bool:
        if not transaction.commands:
            return True
        if not transaction.frees_memory:
            self._room.require_for_records()
        script = _COMMIT_WHEN_FULL if transaction.frees_memory else _COMMIT
        commands = [*transaction.expectations, *transaction.commands]
        count = len(transaction.expectations)
        return bool(self.call("EVAL", script, *_declared(commands), count, *_flat(commands)))

    def read_at_once(self, commands: list[Command]) -> list[Any]:
        """With no write in between. Unlike MULTI, this is served when memory is full."""
        return list(self.call("EVAL", _READ, *_declared(commands), *_flat(commands)))

    def check_writable(self) -> None:
        """Fails as a write would when memory or disk is full, and writes nothing."""
        self.call("EVAL", _COMMIT, 1, ORIGIN, 0)

    def keys(self, pattern: str, kind: str | None = None) -> list[str]:
        found: set[bytes] = set()
        options: Command = ("MATCH", pattern, "COUNT", 1_000, *(("TYPE", kind) if kind else ()))
        for server in self.masters():
            cursor = None
            while cursor != b"0":
                cursor, some = server.call("SCAN", cursor or 0, *options)
                found.update(some)
        return sorted(key.decode() for key in found)

    def origin(self) -> str:
        """A random name for this stack's data, which a backup notes and a restore carries over."""
        while (found := self.call("GET", ORIGIN)) is None:
            self.call("SET", ORIGIN, secrets.token_hex(8), "NX")
        return str(found.decode())

    def forget_origin(self) -> None:
        """For a copy of another stack's data, whose backups are not its own."""
        self.call("DEL", ORIGIN)


def _flat(commands: list[Command]) -> list[Argument]:
    return [argument for command in commands for argument in (len(command), *command)]


def _declared(commands: list[Command]) -> list[Argument]:
    """The keys of a script, after their count. A cluster needs them all in one slot."""
    keys = {str(command[1]) for command in commands}
    assert len({key.partition("}")[0] for key in keys}) == 1, f"in several slots: {keys}"
    return [len(keys), *keys]
