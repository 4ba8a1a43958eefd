"""The sessions of signed-in browsers. A cookie holds only a token, so ending one here is final."""

import secrets
from datetime import timedelta

from lookalike.storage.access_keys import digest
from lookalike.storage.connection import Connection

LIFETIME = timedelta(days=30)

# Also when memory is full, or the owner could not sign in to delete something.
_BEGIN = "#!lua flags=allow-oom\nredis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])"


class Sessions:
    def __init__(self, database: Connection) -> None:
        self._database = database

    def begin(self, credential: str) -> str:
        token = secrets.token_urlsafe(32)
        seconds = int(LIFETIME.total_seconds())
        self._database.call("EVAL", _BEGIN, 1, _key(token), credential, seconds)
        return token

    def credential(self, token: str) -> str | None:
        """What the browser signed in with, unless its session has ended."""
        found: bytes | None = self._database.call("GET", _key(token))
        return found.decode() if found else None

    def end(self, token: str) -> None:
        self._database.call("DEL", _key(token))


def _key(token: str) -> str:
    return f"session:{digest(token)}"
