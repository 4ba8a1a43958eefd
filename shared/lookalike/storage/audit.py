"""What the last audit found, which findings were dismissed, and how clear each picture is.

Tags are stored blinded, so that emptying the trash leaves none behind here.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import Field

from lookalike.records.base import Record
from lookalike.schemas.audit import FindingKind
from lookalike.storage.collection import Collection
from lookalike.storage.vectors import stage_vectors
from lookalike.storage.write import Write

CLARITY = "clarity@1"  # the identity under which it is stored, as vectors are
DISMISSED = "audit:dismissed"

_LAST = "audit"


class StoredFinding(NamedTuple):
    kind: FindingKind
    row: int
    score: float
    tag: str | None
    likelier: str | None
    other: int | None

    @property
    def name(self) -> str:
        """The same in every audit."""
        return f"{self.kind}:{self.row}:{self.tag or self.other or ''}"


class StoredAudit(Record, frozen=True):
    ended: int | None = None
    split: str = "split"
    findings: tuple[StoredFinding, ...] = ()
    # For each tag, some rows that have it, and so can spell it.
    witnesses: dict[str, list[int]] = Field(default_factory=dict)


def last_audit(collection: Collection) -> StoredAudit:
    stored = collection.database.call("HGET", collection.key(_LAST), "last")
    return StoredAudit.model_validate_json(stored) if stored else StoredAudit()


def keep_audit(collection: Collection, audit: StoredAudit) -> None:
    collection.write(("HSET", collection.key(_LAST), "last", audit.as_stored()))


def dismissed(collection: Collection) -> set[str]:
    return {name.decode() for name, _ in collection.database.scan(collection.key(DISMISSED))}


def stage_dismissal(collection: Collection, write: Write, finding: StoredFinding) -> None:
    write.do("HSET", collection.key(DISMISSED), finding.name, 1)


def forget_dismissals(collection: Collection) -> None:
    collection.write(("UNLINK", collection.key(DISMISSED)))


def clarities(collection: Collection, rows: Sequence[int]) -> dict[int, bytes]:
    """Of those rows that have one."""
    key = collection.key(f"vectors:{CLARITY}")
    found = collection.database.call("HMGET", key, *rows) if rows else []
    return {row: stored for row, stored in zip(rows, found, strict=True) if stored}


def put_clarities(collection: Collection, measured: Mapping[int, bytes]) -> None:
    def plan(write: Write) -> None:
        collection.use_identities(write, [CLARITY])
        for row in collection.watch(write, measured):
            stage_vectors(collection, write, row, {CLARITY: measured[row]})

    collection.transact(plan)
