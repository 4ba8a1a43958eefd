"""Copies a running stack into a folder: first all that is in Redis, then the pictures."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from lookalike.errors import NotFound
from lookalike.maintenance import THREADS, Meter, Problem, Progress
from lookalike.maintenance.catalog import Catalog, Saved, new_catalog, open_catalog
from lookalike.maintenance.folder import Folder, Manifest, digest_of
from lookalike.storage import Store
from lookalike.storage.collection import Collection
from lookalike.storage.migration import claim_format
from lookalike.storage.originals import stream_file
from lookalike.storage.snapshot import Entry, read_fields, walk


class BackupReport(BaseModel):
    collections: int = 0
    images: int = 0
    originals_copied: int = 0
    bytes_copied: int = 0
    problems: list[Problem] = []


@dataclass
class _Copy:
    copied: list[int] = field(default_factory=list)  # the sizes of the originals, in this run
    flaw: str | None = None
    thumbnail: str | None = None
    deleted: bool = False


def backup(store: Store, target: Path, progress: Progress, *, verify: bool = False) -> BackupReport:
    """`verify` reads the files of earlier runs too, and replaces those that have gone bad."""
    claim_format(store.database)
    folder, origin = Folder(target), store.database.origin()
    with folder.writing(origin):
        created, draft = datetime.now(UTC).isoformat(timespec="seconds"), folder.drafts / "catalog"
        with new_catalog(draft) as catalog:
            report = _Backup(folder, catalog, verify).run(store, progress)
        folder.adopt(draft, digest := digest_of(draft))
        folder.publish(
            Manifest(origin=origin, created=created, images=report.images, catalog=digest)
        )
        with open_catalog(folder.file(digest)) as catalog:
            folder.prune(lambda found: found == digest or catalog.mentions(found))
    return report


class _Backup:
    def __init__(self, folder: Folder, catalog: Catalog, verify: bool) -> None:
        self._folder = folder
        self._catalog = catalog
        self._verify = verify
        self._report = BackupReport()

    def run(self, store: Store, progress: Progress) -> BackupReport:
        collections = store.collections.all()
        self._catalog.put_keys(store.keys.all())
        for collection in collections:
            self._copy_records(collection)
        meter = Meter(self._catalog.count(), progress)
        for collection in collections:
            self._copy_pictures(collection, meter)
        self._report.collections = len(self._catalog.collections())
        return self._report

    def _copy_records(self, collection: Collection) -> None:
        name, unreadable = collection.name, set()

        def save(entries: list[Entry]) -> None:
            for entry in entries:
                self._catalog.remove(name, entry.row)
                if record := entry.record():
                    self._catalog.put(name, record, entry.vectors)
                elif entry.stored:
                    unreadable.add(entry.row)

        try:
            walk(collection, save)
            self._catalog.add_collection(name, collection.descriptors, read_fields(collection))
        except NotFound:  # deleted meanwhile
            self._catalog.remove_collection(name)
        for row in sorted(unreadable):
            cause = f"The record in row {row} cannot be read, and was left out."
            self._report.problems.append(Problem(cause=cause, collection=name))

    def _copy_pictures(self, collection: Collection, meter: Meter) -> None:
        with ThreadPoolExecutor(THREADS) as pool:
            for page in self._catalog.pages(collection.name):
                copies = pool.map(partial(self._copy, collection), page)
                for saved, copy in zip(page, copies, strict=True):
                    self._note(collection.name, saved, copy)
                    meter.advance()

    def _copy(self, collection: Collection, saved: Saved) -> _Copy:
        record, copy = saved.record, _Copy()
        for file in (it for it in record.stored_files if not self._has(it.sha256, it.size)):
            try:
                if self._folder.add(file.sha256, stream_file(collection, file)):
                    copy.copied.append(file.size)
                else:
                    copy.flaw = "Its original is damaged in the object store."
            except NotFound:
                copy.flaw = "Its original is missing from the object store."
        if record.stage != "accepted":
            with suppress(NotFound):  # a restore has it made again
                thumbnail = collection.thumbnail(record.row)
                copy.thumbnail = hashlib.sha256(thumbnail).hexdigest()
                if not self._has(copy.thumbnail, len(thumbnail)):
                    self._folder.add(copy.thumbnail, [thumbnail])
        if copy.flaw or (record.stage != "accepted" and not copy.thumbnail):
            copy.deleted = not collection.records_with_hidden([record.row])
        return copy

    def _has(self, digest: str, size: int) -> bool:
        return self._folder.is_sound(digest) if self._verify else self._folder.has(digest, size)

    def _note(self, name: str, saved: Saved, copy: _Copy) -> None:
        if copy.deleted:
            self._catalog.remove(name, saved.record.row)
            return
        self._catalog.set_thumbnail(name, saved.record.row, copy.thumbnail)
        if copy.flaw:
            self._report.problems.append(Problem.of(name, saved.record, copy.flaw))
        self._report.images += saved.record.shown
        self._report.originals_copied += len(copy.copied)
        self._report.bytes_copied += sum(copy.copied)
