"""Where erased names and tags stay readable for a while: Redis's log, and the daily backups."""

import secrets
import time

import redis

from lookalike.errors import Conflict
from lookalike.storage.database import Database, Transaction
from lookalike.storage.keys import stack_key
from lookalike.storage.server import Server

_STALE = stack_key("history")  # there while the file may hold what has been erased
_BACKUPS = stack_key("backups")


def mark_stale(database: Database, *, on_request: bool = False) -> None:
    """Before anything is erased, so that a kill cannot leave it readable for good."""
    transaction, mark = Transaction(frees_memory=True), secrets.token_hex(8)
    transaction.do("HSET", _STALE, "mark", mark)
    if on_request:
        transaction.do("HSET", _BACKUPS, "emptying", mark)
    database.commit(transaction)


def last_emptying(database: Database) -> str | None:
    """A mark that changes whenever the owner empties a trash."""
    return _backups_field(database, "emptying")


def backup_failure(database: Database) -> str | None:
    return _backups_field(database, "failure")


def note_backup_failure(database: Database, failure: str | None) -> None:
    if failure != backup_failure(database):
        transaction = Transaction(frees_memory=True)
        transaction.do("HSET", _BACKUPS, "failure", failure or "")
        database.commit(transaction)


def rewrite_if_stale(database: Database) -> None:
    """Returns when the old file is gone, on every server that is up."""
    if not (mark := database.call("HGET", _STALE, "mark")):
        return
    for server in (*database.masters(), *database.replicas()):
        _rewrite(server)
    transaction = Transaction(frees_memory=True)
    transaction.expect_field(_STALE, "mark", mark)
    transaction.do("UNLINK", _STALE)
    database.commit(transaction)


def _rewrite(server: Server) -> None:
    if _settled(server)["aof_enabled"] != "1":  # a rewrite that began earlier would not do
        return
    try:
        server.call("BGREWRITEAOF")
    except redis.ResponseError as error:
        if "in progress" not in str(error):
            raise Conflict(f"It is erased, but Redis does not rewrite its log: {error}") from error
    if _settled(server)["aof_last_bgrewrite_status"] != "ok":
        raise Conflict("It is erased, but Redis could not rewrite its log. Is its disk full?")


def _settled(server: Server) -> dict[str, str]:
    """Its INFO, once no rewrite is under way."""
    while True:
        info = server.info("persistence")
        if info["aof_rewrite_in_progress"] == info["aof_rewrite_scheduled"] == "0":
            return info
        time.sleep(0.05)


def _backups_field(database: Database, name: str) -> str | None:
    stored: bytes | None = database.call("HGET", _BACKUPS, name)
    return stored.decode() if stored else None
