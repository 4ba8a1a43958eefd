"""One Redis server, whose outages all look the same to callers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis import exceptions

from lookalike.errors import Unavailable

Argument = str | bytes | int | float
Command = tuple[Argument, ...]

_TIMEOUT_SECONDS = 10
_REFUSALS = ("MISCONF", "OOM ", "BUSY ", "NOREPLICAS")  # disk full, memory full, and the like
_RESHUFFLES = (exceptions.AskError, exceptions.TryAgainError, exceptions.ClusterDownError)


class Server:
    def __init__(self, url: str, title: str) -> None:
        self._title = title
        self._pool = redis.ConnectionPool.from_url(
            url,
            protocol=2,
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=3,
            max_connections=1_000,
        )

    def call(self, *command: Argument) -> Any:
        return self.pipeline([command])[0]

    def pipeline(self, commands: list[Command]) -> list[Any]:
        with self._outages():
            connection: Any = self._pool.get_connection()
            try:
                connection.send_packed_command(connection.pack_commands(commands))
                return [connection.read_response() for _ in commands]
            except BaseException:
                connection.disconnect()  # unread replies must not reach the next caller
                raise
            finally:
                self._pool.release(connection)

    def info(self, *sections: str) -> dict[str, str]:
        lines = self.call("INFO", *sections).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise Unavailable(f"{self._title} cannot be reached: {error}") from error
        except redis.ResponseError as error:
            if isinstance(error, _RESHUFFLES) or str(error).startswith("UNBLOCKED"):
                raise Unavailable(f"{self._title} is changing its nodes: {error}") from error
            refused = isinstance(error, redis.OutOfMemoryError | redis.ReadOnlyError)
            if refused or str(error).startswith(_REFUSALS):
                raise Unavailable(f"{self._title} refuses writes: {error}") from error
            raise
