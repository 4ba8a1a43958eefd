"""Which server holds which keys. A single Redis is one shard with every key and no replica."""

import random
import time
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from lookalike.errors import Unavailable
from lookalike.storage.keys import COLLECTIONS
from lookalike.storage.server import Command, Server

_FRESH_SECONDS = 1
_CONFIRM_MILLISECONDS = 3_000
# WAIT covers only the writes of its own connection, so this sends the replicas one more.
_FENCE = """#!lua flags=allow-oom
redis.set_repl(redis.REPL_REPLICA)
redis.call('SET', KEYS[1], '')
redis.call('DEL', KEYS[1])
"""


@dataclass(frozen=True)
class Shard:
    master: Server
    replicas: tuple[Server, ...] = ()  # those that the cluster has not given up on
    is_clustered: bool = False

    def pipeline(self, commands: list[Command]) -> list[Any]:
        """Returns once the replicas have all that it wrote or read: no failover takes that back."""
        if not self.is_clustered:
            return self.master.pipeline(commands)
        *replies, (role, *state) = self.master.pipeline([*commands, ("ROLE",)])
        if role != b"master":
            raise Unavailable("Redis is changing its nodes.")
        offset, connected = state
        wanted = max(len(self.replicas), len(connected))
        if sum(int(confirmed) >= offset for _, _, confirmed in connected) < wanted:
            tag = _key_of(commands[0]).rpartition("{")[2].partition("}")[0]
            fence: Command = ("EVAL", _FENCE, 1, f"{{{tag}}}:fence")
            if self.master.pipeline([fence, ("WAIT", wanted, _CONFIRM_MILLISECONDS)])[1] < wanted:
                raise Unavailable("Redis waits for a replica that does not answer.")
        return replies


class Shards:
    """`url` may name several nodes of a cluster, with commas between them."""

    def __init__(self, url: str, title: str) -> None:
        parts = urlsplit(url)
        login, at, addresses = parts.netloc.rpartition("@")

        @cache
        def server(address: str) -> Server:
            return Server(url.replace(parts.netloc, login + at + address, 1), title)

        self._title = title
        self._server = server
        self._known = set(addresses.split(","))
        self._ranges: list[tuple[range, Shard]] = []
        self._stale_at = 0.0

    def all(self) -> list[Shard]:
        return list(dict.fromkeys(shard for _, shard in self._current()))

    def of(self, command: Command) -> Shard:
        ranges = self._current()
        slot = key_slot(_key_of(command).encode()) if ranges[0][1].is_clustered else 0
        for slots, shard in ranges:
            if slot in slots:
                return shard
        raise Unavailable(f"{self._title} has no node for slot {slot}.")

    def _current(self) -> list[tuple[range, Shard]]:
        if not self._ranges or time.monotonic() > self._stale_at:
            self._stale_at = time.monotonic() + _FRESH_SECONDS  # other threads go on meanwhile
            self._ranges = self._discover()
        return self._ranges

    def _discover(self) -> list[tuple[range, Shard]]:
        failure = Unavailable(f"{self._title} is a cluster whose slots are not assigned.")
        for address in random.sample(sorted(self._known), len(self._known)):
            try:
                if listed := self._server(address).call("CLUSTER", "SLOTS"):
                    return [
                        (range(first, last + 1), self._shard(nodes, address))
                        for first, last, *nodes in listed
                    ]
            except Unavailable as error:
                failure = error
            except redis.ResponseError:  # it is no cluster, and will not become one
                self._stale_at = float("inf")
                return [(range(REDIS_CLUSTER_HASH_SLOTS), Shard(self._server(address)))]
        raise failure

    def _shard(self, nodes: list[Any], asked: str) -> Shard:
        addresses = []
        for host, port, *_ in nodes:
            name = f"[{host.decode()}]" if b":" in (host or b"") else (host or b"").decode()
            addresses.append(f"{name or asked.rpartition(':')[0]}:{port}")
        self._known = self._known | set(addresses)
        master, *replicas = map(self._server, addresses)
        return Shard(master, tuple(replicas), is_clustered=True)


def _key_of(command: Command) -> str:
    """A command names its key first, and a script's keys are all in one slot."""
    place = 3 if command[0] == "EVAL" else 1
    key = command[place] if len(command) > place else COLLECTIONS  # PING: all need that shard
    return key.decode() if isinstance(key, bytes) else str(key)
