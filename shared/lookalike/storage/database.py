"""The durable Redis, and the one way in which several things are written to it at once."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from lookalike.errors import Conflict
from lookalike.storage.connection import Argument, Command, Connection

FORMAT = 1
ORIGIN = "origin"

# WATCH would guard a whole hash, and so make every writer to a collection fight every other.
_APPLY = """
local at = 2
for _ = 1, tonumber(ARGV[1]) do
    local found = redis.call(ARGV[at], ARGV[at + 1], ARGV[at + 2]) or ''
    if found ~= ARGV[at + 3] then return 0 end
    at = at + 4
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
    """Commands that all run if every expectation holds, and otherwise do not run at all."""

    expectations: list[Command] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    frees_memory: bool = False  # such as a deletion, which must work when Redis is full

    def expect_field(self, key: str, name: Argument, value: Argument | None) -> None:
        self.expectations.append(("HGET", key, name, "" if value is None else value))

    def expect_score(self, key: str, member: Argument, score: int) -> None:
        self.expectations.append(("ZSCORE", key, member, score))

    def do(self, *command: Argument) -> None:
        self.commands.append(command)


class Database(Connection):
    def __init__(self, url: str) -> None:
        super().__init__(url, "Redis")

    def commit(self, transaction: Transaction) -> bool:
        if not transaction.commands:
            return True
        arguments: list[Argument] = [len(transaction.expectations)]
        for expectation in transaction.expectations:
            arguments += expectation
        script = _COMMIT_WHEN_FULL if transaction.frees_memory else _COMMIT
        return bool(self.call("EVAL", script, 0, *arguments, *_flat(transaction.commands)))

    def read_at_once(self, commands: list[Command]) -> list[Any]:
        """With no write in between. Unlike MULTI, this is served when memory is full."""
        return list(self.call("EVAL", _READ, 0, *_flat(commands)))

    def check_writable(self) -> None:
        """Fails as a write would when memory or disk is full, and writes nothing."""
        self.call("EVAL", _COMMIT, 0, 0)

    def claim_format(self) -> None:
        found = self.call("GET", "format")
        if found is None:
            self.call("SET", "format", FORMAT, "NX")
        elif int(found) > FORMAT:
            raise Conflict(
                f"The stored data has format {int(found)}, and this release reads format {FORMAT}. "
                "Nothing was changed. Upgrade Lookalike."
            )

    def origin(self) -> str:
        """A random name for this stack's data, which a backup notes and a restore carries over."""
        while (found := self.call("GET", ORIGIN)) is None:
            self.call("SET", ORIGIN, secrets.token_hex(8), "NX")
        return str(found.decode())


def _flat(commands: list[Command]) -> list[Argument]:
    return [argument for command in commands for argument in (len(command), *command)]
