"""All the groups of a collection, kept current in memory by following its log."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

from lookalike.library.duplicates import advice
from lookalike.library.duplicates.advice import Advice
from lookalike.library.duplicates.copied_folders import FolderContents
from lookalike.library.duplicates.families import Scope, groups_around
from lookalike.library.duplicates.grouping import Group
from lookalike.library.duplicates.paths import Paths
from lookalike.schemas.duplicates import GroupKind
from lookalike.storage import index
from lookalike.storage.duplicates import Node, Verdicts

_COLLECTIONS = 8  # kept in each process


@dataclass(frozen=True, slots=True)
class Entry:
    """`group` is None for the identical files of one image."""

    keeper: Node
    group: Group[Node] | None
    spare_files: int
    bytes: int

    @property
    def members(self) -> tuple[Node, ...]:
        return self.group.members if self.group else (self.keeper,)


@dataclass
class Overview:
    by_kind: defaultdict[GroupKind, dict[Node, Entry]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    _contents: FolderContents | None = None
    _paths: Paths | None = None
    _position: int | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def entries(self, kind: GroupKind) -> list[Entry]:
        """In the order in which their keepers were added."""
        return sorted(self.by_kind[kind].values(), key=lambda it: abs(it.keeper))

    def contents(self, scope: Scope) -> FolderContents:
        """Read on first use, as it takes every record."""
        if self._contents is None:
            contents = FolderContents(scope.paths())
            for record in scope.collection.scan():
                contents.put(record.row, record)
            self._contents = contents
        return self._contents

    def _catch_up(self, scope: Scope) -> None:
        collection, verdicts = scope.collection, Verdicts(scope.collection, scope.other)
        changes = collection.changes_since(self._position)
        rows: Iterable[int]
        # A log that is shorter than before belongs to a collection restored from a backup.
        is_behind = collection.changes_since(None).position < (self._position or 0)
        is_afresh = changes.rows is None or is_behind or self._paths != scope.paths()
        self._position = None  # should this break off
        if is_afresh:
            self.by_kind.clear()
            self._contents, self._paths = None, scope.paths()
            changes = collection.changes_since(None)
            [rows], nodes = collection.rows_under([index.IDENTICAL]), verdicts.judged()
        else:
            rows = nodes = list(set(changes.rows or ()))
        self._forget(nodes)
        for family, groups, records in groups_around(scope, verdicts, nodes):
            self._forget(family)
            for group in groups:
                self._put(group.keeper, group, advice.on_group(scope, group, records))
        shown = {} if scope.is_across else scope.records(rows)
        for row in rows:
            self.by_kind["identical"].pop(row, None)
            if (record := shown.get(row)) and record.browsable and record.identical_files:
                self._put(row, None, advice.on_identical(record, scope.paths()))
            if self._contents:
                self._contents.put(row, record)
        self._position = changes.position

    def _forget(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            for kind in self.by_kind.keys() - {"identical"}:
                self.by_kind[kind].pop(node, None)

    def _put(self, keeper: Node, group: Group[Node] | None, given: Advice) -> None:
        entry = Entry(keeper, group, len(given.spare), given.bytes)
        self.by_kind[group.kind if group else "identical"][keeper] = entry


@contextmanager
def overview_of(scope: Scope) -> Iterator[Overview]:
    """As of now, and for this thread alone. One across two collections is made anew each time."""
    overview = Overview() if scope.is_across else _kept(scope.collection.uid)
    with overview._lock:
        overview._catch_up(scope)
        yield overview


@lru_cache(_COLLECTIONS)
def _kept(uid: str) -> Overview:
    return Overview()
