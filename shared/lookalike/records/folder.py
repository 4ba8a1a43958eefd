"""A folder: a root that the service reads in place."""

from lookalike.records.base import Record


class FolderRecord(Record, frozen=True):
    id: str
    path: str
    writable: bool = False
    exclude: tuple[str, ...] = ()  # patterns of names that are left out
    labels: str | None = None  # the path of a label sheet
    tags_from_folder: bool = False

    # What the last scan found:
    scanned: int | None = None
    offline: tuple[tuple[str, str], ...] = ()  # (a subfolder, or "" for the root; the cause)
    labels_stamp: str | None = None  # of the sheet that has been applied
    problems: tuple[str, ...] = ()  # with the sheet

    @property
    def online(self) -> bool:
        return "" not in dict(self.offline)
