"""Acting on the files that pass a filter. A searcher tells which images have such a file."""

from collections.abc import Sequence
from itertools import compress

from lookalike.errors import BadInput
from lookalike.finding.table import File, Table
from lookalike.library import trash
from lookalike.records import ImageRecord
from lookalike.records.base import new_step
from lookalike.schemas.base import Changed
from lookalike.schemas.facts import Facts
from lookalike.schemas.filters import Filter
from lookalike.schemas.questions import Passing
from lookalike.storage.collection import Collection


def narrowed(record: ImageRecord, wanted: Filter) -> ImageRecord:
    """An image that has passed the filter, with only the files by which it did."""
    if len(record.files) == 1 or not (wanted.where or wanted.folder) or not record.shown:
        return record
    return record.but(files=passing_files(record.present_files, wanted))


def passing_files[F: File](files: Sequence[F], wanted: Filter) -> list[F]:
    """Those that meet the filter's `where` and `folder`."""
    table = Table()
    table.put(0, 0, Facts(), files)
    passing = table.select(Filter(where=wanted.where, folder=wanted.folder)).files
    return [*(files if passing is None else compress(files, passing))]


def delete(collection: Collection, wanted: Filter, passing: Passing) -> Changed:
    if passing.unknown and passing.rows:
        raise BadInput(
            f"No image has the attribute {passing.unknown[0]!r}, so nothing was deleted. "
            f"Near names: {', '.join(passing.near[passing.unknown[0]]) or 'none'}."
        )

    step = new_step()

    def change(record: ImageRecord) -> ImageRecord:
        chosen = {*map(id, narrowed(record, wanted).files)}
        return trash.trashed(record, step, lambda _, file: id(file) in chosen)

    changed = collection.update(passing.rows, change, frees_memory=True)
    return Changed(images=len(changed), step=step if changed else None)
