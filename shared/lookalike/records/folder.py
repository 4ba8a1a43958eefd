"""A folder: a root that the service reads in place."""

from lookalike.records.base import Record
from lookalike.schemas.folders import KeepInStep


class FolderRecord(Record, frozen=True):
    id: str
    path: str
    writable: bool = False
    keep_in_step: KeepInStep = "off"
    exclude: tuple[str, ...] = ()  # patterns of names that are left out
    labels: str | None = None  # the path of a label sheet
    tags_from_folder: bool = False

    # What the last scan found:
    scanned: int | None = None
    offline: tuple[tuple[str, str], ...] = ()  # ("subfolder/", or "" for the root; the cause)
    labels_version: str | None = None  # of those that have been given
    problems: tuple[str, ...] = ()  # with the sheet
    paces: tuple[float, ...] = (0, 0)  # files a second in each pass, once measured

    @property
    def online(self) -> bool:
        return "" not in dict(self.offline)

    @property
    def is_kept_in_step(self) -> bool:
        return self.keep_in_step != "off" and self.writable and self.online
