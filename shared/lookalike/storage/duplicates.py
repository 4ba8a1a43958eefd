"""The groups that the last search for duplicates found."""

import time

from pydantic import BaseModel

from lookalike.schemas.duplicates import GroupKind
from lookalike.storage.collection import Collection

Place = tuple[bool, int]  # (is it in the other collection, its row)


class StoredGroup(BaseModel):
    kind: GroupKind
    members: list[Place]  # the keeper first


class Findings(BaseModel):
    found: int
    groups: list[StoredGroup]


def save(collection: Collection, against: Collection, groups: list[StoredGroup]) -> None:
    stored = Findings(found=int(time.time()), groups=groups).model_dump_json()
    collection.write(("HSET", collection.key("duplicates"), against.uid, stored))


def load(collection: Collection, against: Collection) -> Findings | None:
    stored = collection.database.call("HGET", collection.key("duplicates"), against.uid)
    return Findings.model_validate_json(stored) if stored else None
