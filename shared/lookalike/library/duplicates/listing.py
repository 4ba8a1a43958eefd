"""The groups as callers see them, and what settling them all would do."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched
from typing import get_args

from lookalike.errors import BadInput
from lookalike.library.duplicates import advice
from lookalike.library.duplicates.advice import Advice
from lookalike.library.duplicates.families import Records, Scope
from lookalike.library.duplicates.overview import Entry, overview_of
from lookalike.library.presenting import image_fields
from lookalike.schemas import duplicates as schemas
from lookalike.schemas.base import Page
from lookalike.storage import duplicates
from lookalike.storage.collection import BATCH, Collection

_KINDS: tuple[schemas.GroupKind, ...] = get_args(schemas.GroupKind)


def groups(scope: Scope, asked: schemas.DuplicatePage) -> schemas.Duplicates:
    with overview_of(scope) as overview:
        by_kind = {kind: overview.entries(kind) for kind in _KINDS}
    wanted = [it for kind in _KINDS if asked.kind in (None, kind) for it in by_kind[kind]]
    return schemas.Duplicates(
        found=duplicates.found_at(scope.collection, scope.other),
        groups=[_presented(scope, *it) for it in _advised(scope, wanted[asked.window])],
        total=len(wanted),
        kinds={
            kind: schemas.Tally(
                groups=len(entries),
                spare_files=sum(it.spare_files for it in entries),
                bytes=sum(it.bytes for it in entries),
            )
            for kind, entries in by_kind.items()
        },
        preferred_folder=scope.paths().preferred,
    )


def plan(collection: Collection, asked: schemas.PlanPage) -> schemas.Plan:
    scope = Scope(collection, collection)
    if asked.folder and asked.kind != "identical":
        raise BadInput("`folder` chooses among identical files only.")
    with overview_of(scope) as overview:
        entries = overview.entries(asked.kind)
    if asked.folder:
        advised = [it for _, it, _ in _advised(scope, entries, asked.folder) if it.settlement]
        total, advised = len(advised), advised[asked.window]
    else:
        entries = [it for it in entries if it.spare_files]
        total, advised = len(entries), [it for _, it, _ in _advised(scope, entries[asked.window])]
    path = scope.paths().path
    planned = [
        schemas.Planned(
            settlement=it.settlement,
            kept=path(it.kept),
            spare=[*map(path, it.spare)],
            bytes=it.bytes,
        )
        for it in advised
        if it.settlement
    ]
    return schemas.Plan(groups=planned, total=total)


def copied_folders(collection: Collection, page: Page) -> schemas.CopiedFolders:
    scope = Scope(collection, collection)
    with overview_of(scope) as overview:
        advised = _advised(scope, entries := overview.entries("identical"))
        identical = ((records[entry.keeper], given.kept) for entry, given, records in advised)
        found = overview.contents(scope).copied(identical) if entries else []
    return schemas.CopiedFolders(folders=found[page.window], total=len(found))


def prefer(collection: Collection, asked: schemas.Preference) -> schemas.Preferred:
    folder = asked.folder and (asked.folder.rstrip("/") or "/")
    duplicates.prefer_folder(collection, folder)
    return schemas.Preferred(folder=folder)


def _advised(
    scope: Scope, entries: Sequence[Entry], folder: str | None = None
) -> Iterator[tuple[Entry, Advice, Records]]:
    """One that has changed in the last moment is left out."""
    may_go = partial(scope.paths().is_in, folder=folder) if folder else None
    for some in batched(entries, BATCH):
        records = scope.records(node for entry in some for node in entry.members)
        for entry in (it for it in some if records.keys() >= set(it.members)):
            if entry.group:
                yield entry, advice.on_group(scope, entry.group, records), records
            elif (record := records[entry.keeper]).identical_files:
                yield entry, advice.on_identical(record, scope.paths(), may_go), records


def _presented(scope: Scope, entry: Entry, given: Advice, records: Records) -> schemas.Group:
    members = []
    for node in entry.members:
        files = records[node].present_files
        if not entry.group:
            files = sorted(records[node].identical_files, key=lambda it: it is not given.kept)
        members.append(
            schemas.Member(
                **image_fields(records[node], files),
                collection=scope.holder(node).name,
                paths=[*map(scope.paths(node).path, files)],
                note=given.notes.get(node, ""),
            )
        )
    return schemas.Group(
        kind=entry.group.kind if entry.group else "identical",
        images=members,
        reason=given.reason,
        settlement=given.settlement,
        bytes=given.bytes,
    )
