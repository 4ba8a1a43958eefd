"""Redis, whether it is one server or a cluster."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lookalike.errors import Conflict
from lookalike.storage.server import Argument as Argument
from lookalike.storage.server import Command as Command
from lookalike.storage.server import Server
from lookalike.storage.shards import Shard, Shards


class Connection:
    def __init__(self, url: str, title: str) -> None:
        self._title = title
        self._shards = Shards(url, title)

    def call(self, *command: Argument) -> Any:
        return self._shards.of(command).pipeline([command])[0]

    def pipeline(self, commands: list[Command]) -> list[Any]:
        """Send commands in one round trip to each shard. Replies are as Redis's manual has them."""
        places: dict[Shard, list[int]] = defaultdict(list)
        for place, command in enumerate(commands):
            places[self._shards.of(command)].append(place)
        replies: dict[int, Any] = {}
        for shard, own in places.items():
            replies.update(zip(own, shard.pipeline([commands[it] for it in own]), strict=True))
        return [replies[place] for place in range(len(commands))]

    def hash(self, key: str) -> dict[str, bytes]:
        reply = self.call("HGETALL", key)
        return dict(zip((field.decode() for field in reply[::2]), reply[1::2], strict=True))

    def scan(self, key: str) -> Iterator[tuple[bytes, bytes]]:
        """A large hash, a little at a time. A field can come twice."""
        cursor = None
        while cursor != b"0":
            cursor, flat = self.call("HSCAN", key, cursor or 0, "COUNT", 500)
            yield from zip(flat[::2], flat[1::2], strict=True)

    def masters(self) -> list[Server]:
        return [shard.master for shard in self._shards.all()]

    def replicas(self) -> list[Server]:
        return [replica for shard in self._shards.all() for replica in shard.replicas]

    def check_server(self) -> None:
        """By the newest command that is needed, since Redis's forks have their own versions."""
        for server in self.masters():
            info = server.info()
            if server.call("COMMAND", "INFO", "HEXPIRE") == [None]:
                found = f"{self._title} has version {info['redis_version']}"
                raise Conflict(f"{found}. Lookalike needs 7.4 or newer.")
            policy = info.get("maxmemory_policy", "noeviction")
            if policy != "noeviction" and info.get("maxmemory") != "0":
                raise Conflict(
                    f"{self._title} would throw data away when it is full, as its "
                    f"maxmemory-policy is {policy}. Set that to noeviction."
                )
