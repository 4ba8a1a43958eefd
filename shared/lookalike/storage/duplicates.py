"""The groups that the last search for duplicates found."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from pydantic import BaseModel

from lookalike.schemas.duplicates import GroupKind
from lookalike.storage.collection import Collection
from lookalike.storage.connection import Command

Place = tuple[bool, int]  # (is it in the other collection, its row)

KINDS: tuple[GroupKind, ...] = get_args(GroupKind)
_BATCH = 100
_TIME_FIELD = "duplicates:"


class StoredGroup(BaseModel):
    number: int = 0  # rises from run to run, so that dropping a group cannot hit a later run's
    members: list[Place]  # the keeper first
    parts: list[Place] = []  # copies that are framed otherwise, and so cannot stand in for it


def forget_findings(collection: Collection, living: Callable[[], set[str]]) -> None:
    """Drop what was found against collections whose uid is no longer among the living."""
    state = collection.key("state")
    others = {
        field.removeprefix(_TIME_FIELD)
        for field in collection.database.hash(state)
        if field.startswith(_TIME_FIELD)
    }
    for uid in others - living():
        collection.write(
            ("ZREMRANGEBYLEX", collection.key("duplicates"), f"[{uid}:", f"({uid}:~"),
            ("HDEL", state, f"{_TIME_FIELD}{uid}"),
        )


@dataclass(frozen=True)
class Findings:
    """One sorted set holds every run's groups, as "<other uid>:<kind>:<number>:<JSON>"."""

    collection: Collection
    other: Collection

    def replace(self, groups: Mapping[GroupKind, Sequence[StoredGroup]]) -> None:
        first = time.time_ns()
        commands: list[Command] = []
        for kind in KINDS:
            commands.append(("ZREMRANGEBYLEX", self._key, *self._span(kind)))
            for number, group in enumerate(groups.get(kind, ()), first):
                stored = group.model_copy(update={"number": number}).model_dump_json()
                commands.append(("ZADD", self._key, 0, f"{self._prefix(kind, number)}{stored}"))
        state = self.collection.key("state")
        self.collection.write(*commands, ("HSET", state, self._time_field, int(time.time())))

    def found(self) -> int | None:
        at = self.collection.database.call("HGET", self.collection.key("state"), self._time_field)
        return int(at) if at else None

    def count(self, kind: GroupKind) -> int:
        return int(self.collection.database.call("ZLEXCOUNT", self._key, *self._span(kind)))

    def batches(self, kind: GroupKind) -> Iterator[list[StoredGroup]]:
        start, end = self._span(kind)
        read = self.collection.database.call
        while found := read("ZRANGE", self._key, start, end, "BYLEX", "LIMIT", 0, _BATCH):
            yield [StoredGroup.model_validate_json(it.split(b":", 3)[3]) for it in found]
            start = f"({found[-1].decode()}"

    def drop(self, kind: GroupKind, numbers: list[int]) -> None:
        spans = (self._span(kind, number) for number in numbers)
        self.collection.database.pipeline([("ZREMRANGEBYLEX", self._key, *it) for it in spans])

    @property
    def _key(self) -> str:
        return self.collection.key("duplicates")

    @property
    def _time_field(self) -> str:
        return f"{_TIME_FIELD}{self.other.uid}"

    def _prefix(self, kind: GroupKind, number: int | None = None) -> str:
        return f"{self.other.uid}:{kind}:" + ("" if number is None else f"{number}:")

    def _span(self, kind: GroupKind, number: int | None = None) -> tuple[str, str]:
        prefix = self._prefix(kind, number)
        return f"[{prefix}", f"({prefix}~"
