"""Adds a generation to a backup: first all that is in Redis, then the pictures that are new."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel

from lookalike.errors import NotFound
from lookalike.maintenance import THREADS, Meter, Problem, Progress
from lookalike.maintenance.catalog import Catalog, Contents, Model, Readable, Saved, page_of
from lookalike.maintenance.folder import Damaged, Folder, Generation
from lookalike.maintenance.generations import drop, open_catalog
from lookalike.storage import Store, history, index
from lookalike.storage.collection import Collection
from lookalike.storage.migration import claim_format
from lookalike.storage.models import Models
from lookalike.storage.originals import stream_file
from lookalike.storage.snapshot import Entry, read_fields, read_records, walk


class BackupReport(BaseModel):
    generation: str = ""
    collections: int = 0
    images: int = 0
    originals_copied: int = 0
    bytes_copied: int = 0
    problems: list[Problem] = []


def backup(
    store: Store, target: Path, progress: Progress, *, verify: bool = False, keep: int | None = None
) -> BackupReport:
    """`verify` reads the files of earlier runs too, and replaces those that have gone bad."""
    claim_format(store.database)
    folder = Folder(target, verify=verify)
    with folder.writing(store.database.origin()):
        report = Backup(store, folder, pictures=True).run(progress)
        if keep:
            try:
                drop(folder, folder.generations()[:-keep])
            except Damaged as error:
                report.problems.append(Problem(cause=f"No old file was removed. {error}"))
    return report


@dataclass
class _Copy:
    saved: Saved | None  # None: erased meanwhile
    sizes: list[int] = field(default_factory=list)  # of the originals that were copied
    flaw: str | None = None


class Backup:
    """The caller holds the folder."""

    def __init__(self, store: Store, folder: Folder, *, pictures: bool) -> None:
        self._store = store
        self._folder = folder
        self._pictures = pictures
        self._catalog = Catalog(folder)
        self._earlier: Readable = Catalog(folder)
        self._report = BackupReport()
        for generation in reversed(folder.generations()):
            with suppress(Damaged):
                self._earlier = open_catalog(folder, generation)
                break

    def run(self, progress: Progress) -> BackupReport:
        created, catalog, report = self._folder.next_moment(), self._catalog, self._report
        emptying = history.last_emptying(self._store.database)
        collections = self._store.collections.all()
        catalog.table.keys = self._store.keys.all()
        for collection in list(collections):
            try:
                self._copy_records(collection)
            except NotFound:  # deleted meanwhile
                collections.remove(collection)
                del catalog.table.collections[collection.name]
        counts = map(Collection.counts, collections)
        meter = Meter(sum(it.images + it.pending for it in counts), progress)
        with ThreadPoolExecutor(THREADS) as pool:
            for collection in collections:
                for number in catalog.page_numbers(collection.name):
                    self._copy_pictures(collection, number, pool, meter)
        self._copy_models()
        for outdated in self._folder.written - {*catalog.own_digests()}:
            self._folder.file(outdated).unlink()
        generation = Generation(
            origin=self._store.database.origin(),
            created=created,
            images=report.images,
            catalog=self._folder.put(catalog.table.model_dump_json().encode(), mend=True),
            pictures=self._pictures,
            emptying=emptying,
        )
        self._folder.publish(generation)
        report.generation, report.collections = generation.name, len(collections)
        return report

    def _copy_records(self, collection: Collection) -> None:
        name = collection.name
        contents = Contents(uid=collection.uid, descriptors=collection.descriptors)
        self._catalog.table.collections[name] = contents
        seen: set[int] = set()
        late: dict[int, Entry] = {}  # kept for the end, so that the walk catches up with writers

        def visit(entries: list[Entry]) -> None:
            for number, on_page in groupby(entries, lambda entry: page_of(entry.row)):
                if number in seen:
                    late.update((entry.row, entry) for entry in on_page)
                else:
                    seen.add(number)
                    self._save(collection, number, list(on_page))

        walk(collection, visit)
        self._catalog.put_fields(name, read_fields(collection))
        for number, rows in groupby(sorted(late), page_of):
            self._save(collection, number, [late[row] for row in rows])

    def _save(self, collection: Collection, number: int, entries: list[Entry]) -> None:
        name, earlier = collection.name, {}
        with suppress(Damaged):
            earlier = self._earlier.records(name, number)
        records, vectors = self._catalog.records(name, number), self._catalog.vectors(name, number)
        for entry in entries:
            if saved := self._saved(collection, entry, earlier.get(entry.row)):
                records[entry.row], vectors[entry.row] = saved, entry.vectors
            elif records.pop(entry.row, None):
                vectors.pop(entry.row, None)
        self._catalog.put_page(name, number, records, vectors)

    def _saved(self, collection: Collection, entry: Entry, earlier: Saved | None) -> Saved | None:
        if earlier and earlier.stored.encode() == entry.stored:
            return earlier
        if entry.stored and (record := entry.record()):
            thumbnail = earlier.thumbnail if earlier and earlier.id == record.id else None
            return Saved.of(record, entry.stored.decode(), thumbnail)
        if earlier and _is_listed(collection, earlier):
            cause = "Its record cannot be read, so the backup keeps the last good one."
            self._report.problems.append(Problem.of(collection.name, earlier.record, cause))
            return earlier
        if entry.stored:
            cause = f"The record in row {entry.row} cannot be read, and was left out."
            self._report.problems.append(Problem(cause=cause, collection=collection.name))
        return None

    def _copy_pictures(
        self, collection: Collection, number: int, pool: ThreadPoolExecutor, meter: Meter
    ) -> None:
        name, report = collection.name, self._report
        records = self._catalog.records(name, number)
        lacking = [it for it in records.values() if self._pictures and not self._has_pictures(it)]
        meter.advance(len(records) - len(lacking))
        for saved, copy in zip(
            lacking, pool.map(partial(self._copy, collection), lacking), strict=True
        ):
            if copy.saved:
                records[saved.row] = copy.saved
            else:
                del records[saved.row]
            if copy.flaw:
                report.problems.append(Problem.of(name, saved.record, copy.flaw))
            report.originals_copied += len(copy.sizes)
            report.bytes_copied += sum(copy.sizes)
            meter.advance()
        if lacking:
            self._catalog.put_page(name, number, records)
        report.images += sum(saved.shown for saved in records.values())

    def _copy_models(self) -> None:
        models = Models.of(self._store)
        known = {model.spec: model.archive for model in self._earlier.models()}
        for spec in (it for newest in models.newest() for it in models.versions(newest.name)):
            digest = known.get(spec)
            if self._pictures and not (digest and self._folder.has(digest)):
                try:
                    with models.archive(spec) as archive:
                        digest = self._folder.add_file(archive)
                except NotFound:
                    cause = f"The model {spec.name} is missing from the object store."
                    self._report.problems.append(Problem(cause=cause))
            self._catalog.table.models.append(Model(spec=spec, archive=digest))

    def _has_pictures(self, saved: Saved) -> bool:
        has = self._folder.has
        thumbnail = has(saved.thumbnail) if saved.thumbnail else not saved.lacks_thumbnail
        return thumbnail and all(has(*original) for original in saved.originals.items())

    def _copy(self, collection: Collection, saved: Saved) -> _Copy:
        record, copy = saved.record, _Copy(saved)
        for file in (it for it in record.stored_files if not self._folder.has(it.sha256, it.size)):
            try:
                if self._folder.add(file.sha256, stream_file(collection, file)):
                    copy.sizes.append(file.size)
                else:
                    copy.flaw = "Its original is damaged in the object store."
            except NotFound:
                copy.flaw = "Its original is missing from the object store."
        if record.stage != "accepted" and not (
            saved.thumbnail and self._folder.has(saved.thumbnail)
        ):
            digest = None
            with suppress(NotFound):  # a restore has it made again
                thumbnail = collection.thumbnail(record.row)
                self._folder.add(digest := hashlib.sha256(thumbnail).hexdigest(), [thumbnail])
            saved = copy.saved = replace(saved, thumbnail=digest, lacks_thumbnail=not digest)
        if (copy.flaw or saved.lacks_thumbnail) and not read_records(collection, [saved.row])[
            0
        ].stored:
            return _Copy(None)
        return copy


def _is_listed(collection: Collection, saved: Saved) -> bool:
    """The index loses an image only when it is erased, so this tells damage from erasure."""
    entries = index.entries(saved.record)
    return any(collection.database.call("ZMSCORE", collection.key("index"), *entries))
