"""Redis's append-only file, in which deleted names and tags stay readable until it is rewritten."""

import secrets
import time

import redis

from lookalike.errors import Conflict
from lookalike.storage.database import Database, Transaction
from lookalike.storage.keys import stack_key

_STALE = stack_key("history")  # there while the file may hold what has been erased


def mark_stale(database: Database) -> None:
    """Before anything is erased, so that a kill cannot leave it readable for good."""
    transaction = Transaction(frees_memory=True)
    transaction.do("HSET", _STALE, "mark", secrets.token_hex(8))
    database.commit(transaction)


def rewrite_if_stale(database: Database) -> None:
    """Returns when the old file is gone."""
    if not (mark := database.call("HGET", _STALE, "mark")):
        return
    if "aof_enabled:1" in _settled(database):  # a rewrite that began earlier would not do
        try:
            database.call("BGREWRITEAOF")
        except redis.ResponseError as error:
            if "in progress" not in str(error):
                raise Conflict(
                    f"It is erased, but Redis does not rewrite its log: {error}"
                ) from error
        if "aof_last_bgrewrite_status:ok" not in _settled(database):
            raise Conflict("It is erased, but Redis could not rewrite its log. Is its disk full?")
    transaction = Transaction(frees_memory=True)
    transaction.expect_field(_STALE, "mark", mark)
    transaction.do("UNLINK", _STALE)
    database.commit(transaction)


def _settled(database: Database) -> set[str]:
    """The lines of INFO, once no rewrite is under way."""
    while True:
        lines = set(database.call("INFO", "persistence").decode().split())
        if {"aof_rewrite_in_progress:0", "aof_rewrite_scheduled:0"} <= lines:
            return lines
        time.sleep(0.05)
