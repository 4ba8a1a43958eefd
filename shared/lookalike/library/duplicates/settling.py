"""Keeping one image or file in place of others.

Each group is one transaction, between a check that the keeper is really there and the moving of
the spare files. Wherever that breaks off, every file is in its place or in the holding folder.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from lookalike.errors import BadInput, Conflict, LookalikeError, NotFound, Unavailable
from lookalike.files.walking import as_text
from lookalike.library import holding
from lookalike.library.holding import SETTLING
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.base import new_step
from lookalike.schemas.duplicates import Choice, Refusal, Settled, Settlement, Settlements
from lookalike.storage.collection import Collection
from lookalike.storage.folders import require_folder
from lookalike.storage.originals import open_file, path_of
from lookalike.storage.steps import StepRecord, differences, stage_step, steps
from lookalike.storage.write import Write
from lookalike.tags import without


@dataclass(frozen=True)
class _Pick:
    record: ImageRecord
    files: list[FileRecord]


def settle(collection: Collection, asked: Settlements) -> Settled:
    """A group that is refused does not hold up the others. One asked for alone raises its cause."""
    if asked.step and getattr(steps(collection).get(asked.step), "kind", None) != SETTLING:
        raise NotFound(f"There is no settling with the step {asked.step!r} to add to.")
    step, answer = (
        asked.step or new_step(),
        Settled(images=0, files=0, held=[], left=[], refused=[]),
    )
    for group in asked.groups:
        try:
            spare = _settle(collection, group, step)
        except LookalikeError as error:
            if isinstance(error, Unavailable) or not (asked.pass_over_refused or asked.groups[1:]):
                raise
            answer.refused.append(Refusal(keep=group.keep.id, cause=str(error)))
            continue
        answer.images += 1
        for pick in spare:
            answer.files += len(pick.files)
            for file in (it for it in pick.files if it.place):
                held = holding.put_aside(collection, pick.record.row, file, step)
                (answer.held if held else answer.left).append(
                    as_text(held or path_of(collection, file))
                )
    answer.step = step if answer.images or asked.step else None
    return answer


def _settle(collection: Collection, group: Settlement, step: str) -> list[_Pick]:
    rows = [it.row for it in collection.require([group.keep.id, *(it.id for it in group.spare)])]
    verified: set[str] = set()  # a plan is run again whenever a tag is changed meanwhile

    def plan(write: Write) -> list[_Pick]:
        records = collection.watch(write, rows)
        keeper, spare = _picked(group, [records.get(row) for row in rows])
        if any(differences(collection, step).get(str(row)) for row in rows):
            raise Conflict(f"{keeper.record.file.name} has been settled in this step already.")
        at_stake = repr([it.files for it in (keeper, *spare)])
        if at_stake not in verified:
            _verify(collection, keeper, [file for it in spare for file in it.files])
            verified.add(at_stake)
        merged = _merged(keeper, spare)
        _secure_tags(collection, write, keeper.record, spare)
        for pick in spare:
            record = merged if pick.record.row == merged.row else pick.record
            write.put(_trashed(record, pick.files, step))
        if all(pick.record.row != merged.row for pick in spare):
            write.put(merged)
        stage_step(collection, write, step, StepRecord(kind=SETTLING))
        return spare

    return collection.transact(plan)


def _picked(group: Settlement, records: Sequence[ImageRecord | None]) -> tuple[_Pick, list[_Pick]]:
    keeper, *others = map(_pick, [group.keep, *group.spare], records, strict=True)
    if group.keep.name:
        keeper = _Pick(keeper.record, keeper.files[:1])
    by_row: dict[int, _Pick] = {}
    for choice, pick in zip(group.spare, others, strict=True):
        files = by_row.setdefault(pick.record.row, _Pick(pick.record, [])).files
        free = [it for it in pick.files if not _among(it, files)]
        if pick.record.row == keeper.record.row:
            free = [it for it in free if not _among(it, keeper.files)]
            if not (group.keep.name and choice.name and free):
                raise BadInput(f"{keeper.files[0].name} cannot be both kept and spare.")
        files += free[-1:] if choice.name else free
    return keeper, list(by_row.values())


def _pick(choice: Choice, record: ImageRecord | None) -> _Pick:
    """Of files of one name, those with a key come first."""
    if record is None or not record.shown:
        raise NotFound(f"The image {choice.id} is no longer there.")
    if choice.version not in (None, record.row):
        raise Conflict(f"{record.file.name} has been edited since it was compared.")
    files = record.present_files
    if choice.name:
        named = (it for it in files if (it.name, it.folder) == (choice.name, choice.folder))
        files = sorted(named, key=lambda it: not it.key)
    if not files:
        raise NotFound(f"The image {record.file.name} has no file {choice.name!r} now.")
    return _Pick(record, files)


def _verify(collection: Collection, keeper: _Pick, spare: list[FileRecord]) -> None:
    """That one of the keeper's files is whole and stays, and that what moves is what was seen."""
    on_disk = [it for it in spare if it.place]
    causes = []
    for kept in keeper.files:
        try:
            _require_unchanged(collection, kept)
            for file in on_disk if kept.place else ():
                if holding.is_one_file(path_of(collection, kept), path_of(collection, file)):
                    raise Conflict(f"{kept.name} and {file.name} are links to one file.")
            break
        except Conflict as error:
            causes.append(error)
    else:
        raise causes[0]
    for file in on_disk:
        if file.folder and require_folder(collection, file.folder).writable:
            _require_unchanged(collection, file)


def _require_unchanged(collection: Collection, file: FileRecord) -> None:
    try:
        # An adopted upload has a stored copy too, but its owner counts on the file on disk.
        with open_file(collection, file.but(stored=None) if file.place else file) as opened:
            found = hashlib.file_digest(opened, "sha256").hexdigest()  # type: ignore[call-overload]
    except (NotFound, OSError) as error:
        raise Conflict(f"{error} Nothing was changed.") from error
    if found != file.sha256:
        raise Conflict(f"{file.name} is no longer the file that was compared. Nothing was changed.")


def _merged(keeper: _Pick, spare: list[_Pick]) -> ImageRecord:
    """The keeper with the tags, names and attributes of the others. Its own attributes win."""
    record, kept = keeper.record, keeper.files[0]
    names, attributes = list(record.gained_names), kept
    marks = {mark.partition(":")[0]: mark for mark in record.distinct_marks}
    for pick in spare:
        if pick.record.row != record.row:
            record = record.gaining(pick.record)
            names += pick.record.gained_names
            marks = {it.partition(":")[0]: it for it in pick.record.distinct_marks} | marks
        for file in pick.files:
            names.append(file.name)
            gained = file.with_attributes(attributes.attributes).attributes
            attributes = attributes.but(attributes=gained)
    return record.replacing(kept, attributes).but(
        gained_names=list(dict.fromkeys(names)), distinct_marks=list(marks.values())
    )


def _secure_tags(
    collection: Collection, write: Write, keeper: ImageRecord, spare: list[_Pick]
) -> None:
    """Undoing an earlier settling must not take a tag that the keeper now holds for these too."""
    theirs = [tag for pick in spare if pick.record is not keeper for tag in pick.record.tags]
    earlier = steps(collection).all() if theirs and keeper.gained_names else {}
    for table in (differences(collection, it) for it in earlier if earlier[it].kind == SETTLING):
        if change := table.get(str(keeper.row), write):
            tags = {tag: change.after.tags[tag] for tag in without(change.after.tags, theirs)}
            table.put(write, str(keeper.row), change.but(after=change.after.but(tags=tags)))


def _trashed(record: ImageRecord, files: list[FileRecord], step: str) -> ImageRecord:
    return record.with_files(lambda it: it.but(deleted=step) if _among(it, files) else it)


def _among(file: FileRecord, files: list[FileRecord]) -> bool:
    return any(file is it for it in files)
