"""Further API keys. Each is 256 random bits, so a plain hash is enough to protect it."""

import hashlib
import secrets
import time

from lookalike.errors import NotFound
from lookalike.schemas.service import IssuedKey, Key, NewKey
from lookalike.storage.database import Database, Transaction
from lookalike.storage.keys import stack_key

_KEY = stack_key("keys")


def digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


class AccessKeys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, wanted: NewKey) -> IssuedKey:
        secret = secrets.token_urlsafe(32)
        key = Key(id=secrets.token_hex(6), created=int(time.time()), **wanted.model_dump())
        self.stage(transaction := Transaction(), digest(secret), key)
        self._database.commit(transaction)
        return IssuedKey(key=secret, **key.model_dump())

    def stage(self, transaction: Transaction, key_digest: str, key: Key) -> None:
        transaction.do("HSET", _KEY, key_digest, key.model_dump_json())

    def find(self, key_digest: str) -> Key | None:
        stored = self._database.call("HGET", _KEY, key_digest)
        return Key.model_validate_json(stored) if stored else None

    def all(self) -> dict[str, Key]:
        """By digest."""
        stored = self._database.hash(_KEY)
        return {key_digest: Key.model_validate_json(key) for key_digest, key in stored.items()}

    def revoke(self, key_id: str) -> None:
        for key_digest, key in self.all().items():
            if key.id == key_id:
                self._database.call("HDEL", _KEY, key_digest)
                return
        raise NotFound(f"There is no key with the id {key_id[:80]!r}.")

    def withdraw(self, transaction: Transaction, collection: str) -> dict[str, Key]:
        """Take out those limited to a collection, which would open a later one of its name."""
        keys = {it: key for it, key in self.all().items() if key.collection == collection}
        for key_digest in keys:
            transaction.do("HDEL", _KEY, key_digest)
        return keys
