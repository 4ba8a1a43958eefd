"""The tags, attributes and keys that a watched folder's label sheet and subfolders give."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.errors import BadInput
from lookalike.files.folders import LocalImage
from lookalike.files.gather import folder_tags as tags_of_name
from lookalike.files.labels import Label, match_labels, read_labels
from lookalike.files.stamps import real_name, stamp_of
from lookalike.files.survey import Survey
from lookalike.records import FolderRecord, ImageRecord
from lookalike.records.tagged import SHEET
from lookalike.storage.folders import Due
from lookalike.tags import distinct, without

_LISTED_PROBLEMS = 20


def version_of(folder: FolderRecord) -> str | None:
    """Changes whenever the labels are to be given again. None if there are none to give."""
    try:
        sheet = stamp_of(Path(folder.labels).stat()) if folder.labels else ""
    except OSError:
        sheet = "unreadable"
    return f"{sheet} {folder.tags_from_folder}" if sheet or folder.tags_from_folder else None


def folder_tags(folder: FolderRecord, names: Iterable[str]) -> list[str]:
    parents = (Path(folder.path, name).parent.name for name in names)
    return (
        distinct(tag for it in parents for tag in tags_of_name(it))
        if folder.tags_from_folder
        else []
    )


def moved(folder: FolderRecord, record: ImageRecord, old_name: str) -> ImageRecord:
    """A picture that is sorted into another subfolder changes its tag."""
    now = folder_tags(folder, (it.name for it in record.present_files if it.folder == folder.id))
    return record.withdrawn(without(folder_tags(folder, [old_name]), now), SHEET).tagged(now, SHEET)


@dataclass
class Labels:
    folder: FolderRecord
    rows: dict[str, list[Label]] = field(default_factory=dict)  # by the file's name
    problems: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: FolderRecord, survey: Survey) -> Labels:
        """A sheet that cannot be used holds no picture up."""
        if not folder.labels:
            return cls(folder)
        root, sheet = Path(folder.path), Path(folder.labels)
        images = [
            LocalImage(root / real_name(name, survey.escaped.get(name)), name)
            for name in survey.stamps
        ]
        try:
            matched = match_labels(read_labels(sheet), images, sheet)
        except BadInput as error:
            return cls(folder, problems=[str(error)])
        problems = matched.problems + [
            f"The labels' {row.place} matches no image: {row.file}" for row in matched.unmatched
        ]
        if (more := len(problems) - _LISTED_PROBLEMS) > 0:
            problems[_LISTED_PROBLEMS:] = [f"And {more:,} more."]
        return cls(folder, {image.name: rows for image, rows in matched.labels.items()}, problems)

    def added_to(self, due: Due, name: str) -> Due:
        rows = self.rows.get(name, [])
        tags = [*(tag for row in rows for tag in row.tags), *folder_tags(self.folder, [name])]
        guesses = [tag for row in rows for tag in row.guesses]
        due = due.but(tags=distinct(tags), guesses=distinct(guesses))
        return due.but(attributes=rows[0].attributes, key=rows[0].key or None) if rows else due
