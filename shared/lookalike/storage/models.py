"""The owner's own models: their descriptions in Redis, and their files in the object store."""

from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO

from pydantic import TypeAdapter

from lookalike.descriptors import EARLIER, SPECS, Spec
from lookalike.storage import Store
from lookalike.storage.database import Database, Transaction
from lookalike.storage.keys import stack_key
from lookalike.storage.objects import Objects

_MODELS = stack_key("models")  # name -> its versions, oldest first
_VERSIONS = TypeAdapter(tuple[Spec, ...])

_parse = lru_cache(64)(_VERSIONS.validate_json)


@dataclass(frozen=True)
class Models:
    database: Database
    objects: Objects

    @classmethod
    def of(cls, store: Store) -> Models:
        return cls(store.database, store.objects)

    def newest(self) -> list[Spec]:
        return [_parse(stored)[-1] for _, stored in sorted(self.database.hash(_MODELS).items())]

    def versions(self, name: str) -> tuple[Spec, ...]:
        """Of any descriptor, built in or not, oldest first. Empty for an unknown name."""
        if name in SPECS:
            return (*(spec for spec in EARLIER if spec.name == name), SPECS[name])
        return _parse(self.database.call("HGET", _MODELS, name) or b"[]")

    def add(self, spec: Spec, archive: BinaryIO, size: int) -> None:
        """As the newest version under its name."""
        self.objects.put(_object_name(spec), archive, size)
        while True:
            transaction, stored = Transaction(), self.database.call("HGET", _MODELS, spec.name)
            transaction.expect_field(_MODELS, spec.name, stored)
            others = (it for it in _parse(stored or b"[]") if it != spec)
            transaction.do("HSET", _MODELS, spec.name, _VERSIONS.dump_json((*others, spec)))
            if self.database.commit(transaction):
                return

    def remove(self, name: str) -> None:
        versions = self.versions(name)
        self.database.call("HDEL", _MODELS, name)
        self.objects.remove(map(_object_name, versions))

    def archive(self, spec: Spec) -> BinaryIO:
        return self.objects.open(_object_name(spec))


def _object_name(spec: Spec) -> str:
    return f"models/{spec.name}/{spec.version}.zip"
