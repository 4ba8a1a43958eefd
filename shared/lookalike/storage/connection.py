"""A Redis client whose outages all look the same to callers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis

from lookalike.errors import Conflict, Unavailable

Argument = str | bytes | int | float
Command = tuple[Argument, ...]

_TIMEOUT_SECONDS = 10
_REFUSALS = ("MISCONF", "OOM ", "BUSY ", "MASTERDOWN")  # disk full, memory full, and the like


class Connection:
    def __init__(self, url: str, title: str) -> None:
        self._title = title
        self._client = redis.Redis.from_url(
            url,
            protocol=2,
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=3,
            max_connections=1_000,
        )

    def call(self, *command: Argument) -> Any:
        return self.pipeline([command])[0]

    def pipeline(self, commands: list[Command]) -> list[Any]:
        """Send commands in one round trip. Replies are as the Redis manual gives them."""
        pool = self._client.connection_pool
        with self._outages():
            connection: Any = pool.get_connection()
            try:
                connection.send_packed_command(connection.pack_commands(commands))
                return [connection.read_response() for _ in commands]
            except BaseException:
                connection.disconnect()  # unread replies must not reach the next caller
                raise
            finally:
                pool.release(connection)

    def hash(self, key: str) -> dict[str, bytes]:
        reply = self.call("HGETALL", key)
        return dict(zip((field.decode() for field in reply[::2]), reply[1::2], strict=True))

    def scan(self, key: str) -> Iterator[tuple[bytes, bytes]]:
        """A large hash, a little at a time. A field can come twice."""
        cursor = None
        while cursor != b"0":
            cursor, flat = self.call("HSCAN", key, cursor or 0, "COUNT", 500)
            yield from zip(flat[::2], flat[1::2], strict=True)

    def info(self) -> list[dict[str, str]]:
        """The fields of INFO, for each server that holds data."""
        lines = self.call("INFO").decode().splitlines()
        return [dict(line.split(":", 1) for line in lines if ":" in line)]

    def check_server(self, command: str, since: str) -> None:
        """By the newest command that is needed, since Redis's forks have their own versions."""
        servers = self.info()
        if self.call("COMMAND", "INFO", command) == [None]:
            found = servers[0]["redis_version"]
            raise Conflict(f"{self._title} has version {found}. Lookalike needs {since} or newer.")
        for server in servers:
            policy = server.get("maxmemory_policy", "noeviction")
            if policy != "noeviction" and server.get("maxmemory") != "0":
                raise Conflict(
                    f"{self._title} would throw data away when it is full, as its "
                    f"maxmemory-policy is {policy}. Set that to noeviction."
                )

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise Unavailable(f"{self._title} cannot be reached: {error}") from error
        except redis.ResponseError as error:
            refused = isinstance(error, redis.OutOfMemoryError | redis.ReadOnlyError)
            if refused or str(error).startswith(_REFUSALS):
                raise Unavailable(f"{self._title} refuses writes: {error}") from error
            raise
