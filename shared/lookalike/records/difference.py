"""What one step did to one image, kept so that it can be taken back after later changes."""

from collections.abc import Sequence
from typing import Self

from lookalike.records.base import Record
from lookalike.records.file import FileRecord
from lookalike.records.image import ImageRecord
from lookalike.records.tagged import Tagged
from lookalike.tags import tag_key, without


class _Side(Tagged, frozen=True):
    """What an image had on one side of a step, and not on the other."""

    files: tuple[FileRecord, ...] = ()
    distinct_marks: tuple[str, ...] = ()
    gained_names: tuple[str, ...] = ()

    @classmethod
    def of(cls, own: ImageRecord, other: ImageRecord) -> Self:
        # Files in the trash name their step themselves, and are restored by it.
        files, other_files = ([it.but(deleted=None) for it in side.files] for side in (own, other))
        return cls(
            tags=dict(_less(list(own.tags.items()), list(other.tags.items()))),
            rejected=_less(own.rejected, other.rejected),
            removed=_less(own.removed, other.removed),
            suggested=_less(own.suggested, other.suggested),
            distinct_marks=_less(own.distinct_marks, other.distinct_marks),
            gained_names=_less(own.gained_names, other.gained_names),
            files=_less(files, other_files),
        )


class Difference(Record, frozen=True):
    id: str
    before: _Side = _Side()
    after: _Side = _Side()

    @classmethod
    def between(cls, before: ImageRecord, after: ImageRecord) -> Self:
        return cls(id=after.id, before=_Side.of(before, after), after=_Side.of(after, before))

    def reverted(self, record: ImageRecord) -> ImageRecord:
        """Only what the step did and what still stands. Later decisions are left as they are."""
        before, after = self.before, self.after
        tags = dict(_less(list(record.tags.items()), list(after.tags.items())))
        rejected = _less(record.rejected, after.rejected)
        removed = _less(record.removed, after.removed)
        kept = record.but(tags=tags, rejected=rejected, removed=removed)
        lost_since = [tag for tag in before.tags if kept.has_lost(tag)]
        settled = [*tags, *rejected]
        tags |= {tag: before.tags[tag] for tag in without(before.tags, [*settled, *lost_since])}
        suggested = {
            tag_key(tag): (tag, percent)
            for tag, percent in (*before.suggested, *_less(record.suggested, after.suggested))
        }
        return record.but(
            tags=tags,
            rejected=[*rejected, *without(before.rejected, settled)],
            removed=[*removed, *before.removed],
            suggested=sorted(suggested.values(), key=lambda pair: -pair[1]),
            distinct_marks=[
                *_less(record.distinct_marks, after.distinct_marks),
                *before.distinct_marks,
            ],
            gained_names=_less(record.gained_names, after.gained_names),
            files=self._reverted_files(record.files),
        )

    def _reverted_files(self, files: Sequence[FileRecord]) -> list[FileRecord]:
        earlier = {_identity(file): file for file in self.before.files}
        later = {_identity(file): file for file in self.after.files}
        reverted = []
        for file in files:
            before, after = earlier.get(_identity(file)), later.get(_identity(file))
            if before and after:
                touched = before.attributes.keys() | after.attributes.keys()
                standing = {
                    it for it in touched if file.attributes.get(it) == after.attributes.get(it)
                }
                old = {name: it for name, it in before.attributes.items() if name in standing}
                reverted.append(file.with_attributes(old, removed=standing - old.keys()))
            elif not after:
                reverted.append(file)
        return reverted or list(files)


def _identity(file: FileRecord) -> tuple[str | None, ...]:
    return file.name, file.key, file.folder


def _less[T](items: Sequence[T], others: Sequence[T]) -> tuple[T, ...]:
    return tuple(item for item in items if item not in others)
