"""A scan compares a folder with the library. It reads no file: what has to be read, it queues."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import batched
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from lookalike.errors import BadInput
from lookalike.files.stamps import changed_at, content_part, escape, own_part, real_name, stamp_of
from lookalike.files.survey import Tree
from lookalike.files.walking import as_text
from lookalike.library import folder_labels
from lookalike.library.folder_labels import Labels
from lookalike.library.identity import vacate
from lookalike.library.outages import filled_subfolders, find_offline, prefixes_of
from lookalike.records import FileRecord, FolderRecord, ImageRecord, Place
from lookalike.records.base import blind
from lookalike.records.tagged import GUESSED, SHEET
from lookalike.storage import folders
from lookalike.storage.collection import BATCH, Collection
from lookalike.storage.folders import Due, Failure, KnownSubfolder
from lookalike.storage.queues import FEW, Priority
from lookalike.storage.write import Write

SETTLE_SECONDS = 1.0  # a file that has not changed for so long is taken to be whole


class Listed(NamedTuple):
    """A file as the index has it."""

    name: str
    stamp: str
    row: str


def scan(
    collection: Collection, folder: FolderRecord, own_folders: Sequence[Path] = (), below: str = ""
) -> bool:
    """Of the whole folder, or one subfolder. False if a file was still being written."""
    # A row of a label sheet can only be matched among all the files.
    return _Scan(collection, folder, own_folders, "" if folder.labels else below).run()


class _Scan:
    def __init__(
        self, collection: Collection, folder: FolderRecord, own_folders: Sequence[Path], below: str
    ) -> None:
        self._collection = collection
        self._folder = folder
        self._scope = as_text(below)
        # The library is read first, so that what it gains meanwhile is not taken for gone.
        self._listed = list(folders.stamps(collection, folder.id, self._scope))
        self._survey = Tree(Path(folder.path), folder.exclude, own_folders).survey(below)

    def run(self) -> bool:
        found = self._survey.stamps
        unchanged = {name for name, stamp, _ in self._listed if found.get(name) == stamp}
        changed = [name for name in found if name not in unchanged]
        vanished = [Listed(*it) for it in self._listed if it[0] not in found]
        known = {name for name, _, _ in self._listed} if changed else set()

        moves = self._follow_moves(vanished, [name for name in changed if name not in known])
        known |= moves.keys()
        changed = [
            name for name in changed if name not in moves or moves[name].stamp != found[name]
        ]
        offline = self._hide(set(vanished) - set(moves.values()))

        version = folder_labels.version_of(self._folder)
        relabel = version != self._folder.labels_version and not self._scope and "" not in offline
        due = self._unread(changed, offline, again=relabel)
        whole = self._settled(due)
        is_needed = relabel or any(name not in known for name in whole)
        labels = Labels.read(self._folder, self._survey) if is_needed else None
        if labels and relabel:
            self._relabel(labels)
        self._queue(whole, labels, known if not relabel else set())
        self._note(offline, labels, version if relabel else self._folder.labels_version)
        return len(whole) == len(due)

    def _follow_moves(self, vanished: list[Listed], new: list[str]) -> dict[str, Listed]:
        """By new name. A file keeps its old stamp, so it is read again if anything else changed."""
        if not new:
            return {}
        found = self._survey.stamps
        missing = map(Listed._make, folders.stamps(self._collection, self._folder.id, missing=True))
        # Renaming a folder leaves the stamps in it as they are; renaming a file changes one time.
        moves = _pairs(
            [*vanished, *missing], new, found, lambda it, at: (basename(it), own_part(at))
        )
        rest = set(vanished) - set(moves.values())
        unmatched = [name for name in new if name not in moves]
        moves |= _pairs(rest, unmatched, found, lambda _, stamp: content_part(stamp))
        names = {old: name for name, old in moves.items()}

        def move(record: ImageRecord, file: FileRecord, old: Listed) -> ImageRecord:
            escaped = self._survey.escaped.get(names[old])
            place = Place(folder=self._folder.id, stamp=old.stamp, escaped=escaped)
            record = record.replacing(file, file.but(name=names[old], place=place))
            is_moved = names[old] != old.name
            return folder_labels.moved(self._folder, record, old.name) if is_moved else record

        self._change(names, move)
        return moves

    def _hide(self, vanished: set[Listed]) -> dict[str, str]:
        """Mark them as missing, but for those that are only offline. Returns what is."""
        known = folders.subfolders(self._collection, self._folder.id).all()
        offline = find_offline(self._survey, known, (it.name for it in vanished))
        offline = {name: cause for name, cause in offline.items() if name.startswith(self._scope)}
        offline |= {name: it for name, it in self._survey.errors.items() if name[-1:] in ("", "/")}
        gone = [it for it in vanished if not self._is_out_of_reach(it.name, offline)]
        self._change(gone, lambda record, file, _: record.replacing(file, file.gone_missing()))

        self._remember_subfolders(known, forget_others=not (self._scope or offline))
        return offline

    def _remember_subfolders(self, known: dict[str, KnownSubfolder], forget_others: bool) -> None:
        table, found = (
            folders.subfolders(self._collection, self._folder.id),
            self._survey.subfolders,
        )
        write = Write()
        for name in filled_subfolders(self._survey) & found.keys():
            now = KnownSubfolder(inode=found[name].inode, is_attached=found[name].is_attached)
            if known.get(blind(name)) != now:
                table.put(write, blind(name), now)
        for name in known.keys() - set(map(blind, found)) if forget_others else ():
            table.drop(write, name)
        self._collection.commit(write)

    def _is_out_of_reach(self, name: str, offline: dict[str, str]) -> bool:
        return name in self._survey.errors or any(it in offline for it in prefixes_of(name))

    def _unread(self, changed: list[str], offline: dict[str, str], again: bool) -> list[str]:
        """Without those that wait already, have failed as they are, or were erased."""
        collection, folder, found = self._collection, self._folder.id, self._survey.stamps
        write, names = Write(), changed
        for table in (
            folders.passed_over(collection, folder),
            folders.failures(collection, folder),
        ):
            noted = {
                name: it.stamp for name, it in table.all().items() if name.startswith(self._scope)
            }
            for name in noted.keys() - found.keys():
                if not self._is_out_of_reach(name, offline):
                    table.drop(write, name)
            names = [name for name in names if noted.get(name) != found[name]]
        for name in self._survey.errors.keys() - offline.keys():
            failure = Failure(stamp="", cause=self._survey.errors[name])
            folders.failures(collection, folder).put(write, name, failure)
        waiting = {} if again else folders.due(collection, folder).among(names)
        names = [
            name for name in names if name not in waiting or waiting[name].stamp != found[name]
        ]
        names = self._without_erased(names, write) if names else []
        collection.commit(write)
        return names

    def _without_erased(self, names: list[str], write: Write) -> list[str]:
        table, found = folders.erased(self._collection, self._folder.id), self._survey.stamps
        if not (marks := table.all()):
            return names
        by_content = {content_part(mark.stamp): mark for mark in marks.values()}
        unread = []
        for name in names:
            mark = marks.get(blind(name))
            if not mark and (moved := by_content.get(content_part(found[name]))):
                table.put(write, blind(name), moved)  # reading it will tell whether it is that one
            if not mark or mark.stamp != found[name]:
                unread.append(name)
        return unread

    def _settled(self, names: list[str]) -> list[str]:
        """Two looks decide, as a share's clock need not agree with ours."""
        found, recently = self._survey.stamps, time.time() - SETTLE_SECONDS
        fresh = {name for name in names if changed_at(found[name]) > recently}
        if fresh:
            youngest = max(changed_at(found[name]) for name in fresh)
            time.sleep(min(youngest - recently, SETTLE_SECONDS))
        return [name for name in names if name not in fresh or self._is_as_found(name)]

    def _is_as_found(self, name: str) -> bool:
        path = Path(self._folder.path, real_name(name, self._survey.escaped.get(name)))
        try:
            return stamp_of(path.stat()) == own_part(self._survey.stamps[name])
        except OSError:
            return False

    def _queue(self, names: list[str], labels: Labels | None, labelled: set[str]) -> None:
        collection, survey = self._collection, self._survey
        table = folders.due(collection, self._folder.id)
        priority = Priority.EXPRESS if len(names) <= FEW else Priority.WATCHED
        for batch in batched(names, BATCH):
            write = Write()
            write.expectations.append(("HEXISTS", collection.key("folders"), self._folder.id, 1))
            for name in batch:
                sidecars = tuple(map(escape, survey.sidecars.get(name, ())))
                due = Due(
                    stamp=survey.stamps[name], escaped=survey.escaped.get(name), sidecars=sidecars
                )
                table.put(
                    write,
                    name,
                    labels.added_to(due, name) if labels and name not in labelled else due,
                )
                collection.extraction.add(
                    write, collection.reference(f"{self._folder.id}/{name}"), priority
                )
            collection.commit(write)

    def _relabel(self, labels: Labels) -> None:
        """The files that are there already gain their labels without being read."""
        keyed: list[tuple[int, FileRecord]] = []

        def label(record: ImageRecord, file: FileRecord, _: Listed) -> ImageRecord:
            given = labels.added_to(Due(stamp=""), file.name)
            with suppress(BadInput):  # past a limit
                labelled = file.with_attributes(given.attributes).but(key=given.key or file.key)
                record = record.replacing(file, labelled).tagged(given.tags, SHEET)
                record = record.tagged(given.guesses, GUESSED)
                if labelled.key != file.key:
                    keyed.append((record.row, labelled))
            return record

        def take_keys(write: Write) -> None:
            for row, file in batch:
                for record in self._collection.watch(write, [row]).values():
                    vacate(self._collection, write, record, file)

        self._change(map(Listed._make, folders.stamps(self._collection, self._folder.id)), label)
        for batch in batched(keyed, BATCH):  # noqa: B007 - `take_keys` reads it
            self._collection.transact(take_keys)

    def _note(self, offline: dict[str, str], labels: Labels | None, version: str | None) -> None:
        def plan(write: Write) -> None:
            before = folders.require_folder(self._collection, self._folder.id, write)
            elsewhere = [it for it in before.offline if not it[0].startswith(self._scope)]
            after = before.but(offline=sorted([*elsewhere, *offline.items()]))
            if not self._scope:
                after = after.but(scanned=int(time.time()))
            if before.labels_version == self._folder.labels_version:  # or they were given anew
                after = after.but(labels_version=version)
            after = after.but(problems=labels.problems) if labels else after
            folders.folders(self._collection).put(write, after.id, after)

        self._collection.transact(plan)

    def _change(
        self,
        files: Iterable[Listed],
        change: Callable[[ImageRecord, FileRecord, Listed], ImageRecord],
    ) -> None:
        """Of each file that is still as it was listed."""
        by_row: defaultdict[int, dict[tuple[str, str], Listed]] = defaultdict(dict)
        for it in files:
            by_row[int(it.row)][it.name, it.stamp] = it

        def changed(record: ImageRecord) -> ImageRecord:
            for file in record.files:
                if file.place and file.folder == self._folder.id:
                    listed = by_row[record.row].get((file.name, file.place.stamp))
                    record = change(record, file, listed) if listed else record
            return record

        self._collection.update(sorted(by_row), changed)


def _pairs(
    old: Iterable[Listed],
    new: Iterable[str],
    stamps: dict[str, str],
    key: Callable[[str, str], object],
) -> dict[str, Listed]:
    """Where a key belongs to just one old file and one new name."""
    sides: defaultdict[object, tuple[list[Listed], list[str]]] = defaultdict(lambda: ([], []))
    for listed in old:
        sides[key(listed.name, listed.stamp)][0].append(listed)
    for name in new if sides else ():
        sides[key(name, stamps[name])][1].append(name)
    return {names[0]: olds[0] for olds, names in sides.values() if len(olds) == len(names) == 1}
