"""The service's half of an exchange with the keywords on disk, by what was last exchanged.

What has changed on disk since then is taken in. After that, the image's tags are what to write.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path

from lookalike.files.stamps import escape, real_name
from lookalike.library import steps
from lookalike.records import FileRecord, ImageRecord
from lookalike.records.base import blind, new_step
from lookalike.records.file import IN_STEP, UNKNOWN_PAST
from lookalike.records.tagged import GUESSED, KEYWORDS
from lookalike.schemas.base import Changed
from lookalike.schemas.exchange import (
    IMAGES_AT_ONCE,
    Agreed,
    Agreement,
    ExchangeFile,
    ExchangeImage,
    ExchangeImages,
    FileKeywords,
    Sighting,
    Sightings,
    Written,
)
from lookalike.storage.collection import Collection
from lookalike.storage.folders import folders
from lookalike.storage.steps import StepRecord, stage_step
from lookalike.storage.write import Write
from lookalike.tags import leaf, levels, tag_key, with_ancestors, without


class Exchange:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._folders = folders(collection).all()

    def page(self, after: int) -> ExchangeImages:
        end, last = after + IMAGES_AT_ONCE, self._collection.counts().rows
        images = self.images(self._collection.records(range(after + 1, end + 1)).values())
        return ExchangeImages(images=images, next=end if end < last else None)

    def images(
        self, records: Iterable[ImageRecord], folder: str | None = None
    ) -> list[ExchangeImage]:
        """With all their files, or those in `folder`; once their own keywords have been read."""
        return [
            ExchangeImage(
                id=record.id,
                tags=record.all_tags,
                guesses=[tag for tag, _ in record.bulk],
                pixels=record.pixels,
                files=[
                    ExchangeFile(
                        name=it.name, sha256=it.sha256, path=self._path(it), keywords=[*it.keywords]
                    )
                    for it in record.present_files
                    if folder in (None, it.folder)
                ],
            )
            for record in records
            if record.browsable
        ]

    def take_in(self, asked: Sightings) -> Agreement:
        by_row, step = self._by_row(asked.files), asked.step or new_step()

        def plan(write: Write) -> Agreement:
            agreed = []
            for before in self._collection.watch(write, by_row).values():
                write.put(after := self._with_sightings(before, by_row[before.row]))
                agreed.append(_agreed(before, after))
            if is_changed := any(it.added or it.removed for it in agreed) and not asked.dry_run:
                stage_step(self._collection, write, step, StepRecord(kind="exchange"))
            return Agreement(images=agreed, step=step if is_changed else asked.step)

        return plan(Write()) if asked.dry_run else self._collection.transact(plan)

    def note(self, written: Written) -> Changed:
        """That these keywords are on disk now."""
        by_row = self._by_row(written.files)
        noted = self._collection.update(by_row, lambda it: reduce(self._noted, by_row[it.row], it))
        return Changed(images=len(noted))

    def _by_row[F: FileKeywords](self, files: Sequence[F]) -> dict[int, list[F]]:
        """An image that has been deleted meanwhile is passed over."""
        records, by_row = self._collection.find([it.id for it in files]), defaultdict(list)
        for file in (it for it in files if it.id in records):
            by_row[records[file.id].row].append(file)
        return by_row

    def _path(self, file: FileRecord) -> str | None:
        if file.place and (folder := self._folders.get(file.place.folder)):
            return escape(str(Path(folder.path, real_name(file.name, file.place.escaped))))
        return None

    def _with_sightings(self, record: ImageRecord, sightings: Sequence[Sighting]) -> ImageRecord:
        """Of two files of one image, the one that gained a keyword wins over one that lost it."""
        lasts = [self._last_exchanged(record, found) for found in sightings]
        for found, last in zip(sightings, lasts, strict=True):
            if any(it.exchanged == UNKNOWN_PAST for it in _named(record, found)):
                record = _with_hierarchy(record, found.keywords)
            record = record.untagged(_removed_on_disk(record, found, last))
        for found, last in zip(sightings, lasts, strict=True):
            record = self._noted(_with_added_on_disk(record, found, last), found)
        return record

    def _last_exchanged(self, record: ImageRecord, found: Sighting) -> Sequence[str] | None:
        """None if that was with another copy of the file, or is not known."""
        for file in _named(record, found) if found.path else ():
            known = (None, IN_STEP, blind(found.path or ""))
            if self._is_its_file(file, found) and file.exchanged in known:
                return file.keywords if found.last is None else found.last
        return None

    def _is_its_file(self, file: FileRecord, found: FileKeywords) -> bool:
        """Any copy can stand for an upload, but a watched file is only where it is watched."""
        return self._path(file) in (None, found.path)

    def _noted(self, record: ImageRecord, found: FileKeywords) -> ImageRecord:
        for file in _named(record, found):
            if found.path and self._is_its_file(file, found):
                exchanged: str | None = blind(found.path)
                if folder := self._folders.get(file.folder or ""):
                    exchanged = IN_STEP if folder.is_kept_in_step else None
                record = record.replacing(
                    file, file.but(keywords=found.keywords, exchanged=exchanged, replaced=False)
                )
        return record


def restore_hierarchy(collection: Collection, dry_run: bool = False) -> Changed:
    """Give flat tags the paths that their files have, as one step."""

    def restored(record: ImageRecord) -> ImageRecord:
        return _with_hierarchy(record, [it for file in record.files for it in file.keywords])

    rows = [it.row for it in collection.scan(with_hidden=True) if restored(it).tags != it.tags]
    if dry_run:
        return Changed(images=len(rows))
    return steps.take(collection, StepRecord(kind="restore-hierarchy"), rows, restored)


def _with_hierarchy(record: ImageRecord, keywords: Sequence[str]) -> ImageRecord:
    """A path takes the place of its levels, unless its last level has been taken off here."""
    origins = {tag_key(tag): origin for tag, origin in record.tags.items()}
    paths = [it for it in keywords if len(levels(it)) > 1 and tag_key(leaf(it)) in origins]
    for path in paths:
        record = record.tagged([path], origins[tag_key(leaf(path))])
    copies = without((name for path in paths for name in levels(path)), keywords)
    return record.withdrawn(copies, *origins.values())


def _removed_on_disk(record: ImageRecord, found: Sighting, last: Sequence[str] | None) -> list[str]:
    """A keyword can also be absent because its sidecar was lost, or its file stripped or put back
    from a backup. So what was confirmed here goes only if the list that held it is still there."""
    gone = _gone(found.exported or () if last is None else last, found)
    from_files = [tag for tag, origin in record.tags.items() if origin in (KEYWORDS, GUESSED)]
    if found.exported is not None:
        return _among(gone, [*found.exported, *from_files])
    if found.has_sidecar:
        return gone
    is_changed = found.is_changed or any(file.replaced for file in _named(record, found))
    return _among(gone, from_files) if is_changed else []


def _with_added_on_disk(
    record: ImageRecord, found: Sighting, last: Sequence[str] | None
) -> ImageRecord:
    """Only what is known to have been typed since overrules a removal or a rejection here."""
    added = without(found.keywords, last or ())
    if last is not None or found.exported is not None:
        typed = without(added, found.exported or ())
        record = record.forgiving(typed).unrejecting(typed)
    else:  # format 1 held each level as a tag, so a removal there was of the last level
        added = [it for it in added if not record.has_lost(leaf(it))]
    return record.with_keywords(added, _among(added, found.guesses))


def _gone(earlier: Sequence[str], found: Sighting) -> list[str]:
    return without(earlier, with_ancestors(found.keywords))


def _among(tags: Sequence[str], others: Iterable[str]) -> list[str]:
    return without(tags, without(tags, others))


def _named(record: ImageRecord, found: FileKeywords) -> list[FileRecord]:
    return [file for file in record.present_files if file.name == found.name]


def _agreed(before: ImageRecord, after: ImageRecord) -> Agreed:
    return Agreed(
        id=after.id,
        tags=after.all_tags,
        guesses=[tag for tag, _ in after.bulk],
        added=without(after.tags, before.tags),
        removed=without(before.tags, after.tags),
    )
