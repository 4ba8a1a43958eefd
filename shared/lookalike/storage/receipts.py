"""Proof that Redis still has all that it had at some moment, and is no older copy of itself."""

import secrets

from lookalike.storage.collection import Collection


def issue(collection: Collection) -> str:
    receipt = secrets.token_hex(8)
    key = collection.key("receipts")
    collection.write(("LPUSH", key, receipt), ("LTRIM", key, 0, 99))
    return receipt


def holds(collection: Collection, receipt: str) -> bool:
    return collection.database.call("LPOS", collection.key("receipts"), receipt) is not None
