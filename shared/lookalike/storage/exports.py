"""What the service has exported to watched folders. No backup has it: it can be made again."""

from lookalike.records.base import Record
from lookalike.schemas.exchange import LastExport
from lookalike.storage.collection import Collection
from lookalike.storage.table import Table


class Reported(Record, frozen=True):
    last: LastExport


class InStep(Record, frozen=True):
    digest: str  # of an image's tags and files, when they last agreed


def reports(collection: Collection) -> Table[Reported]:
    """By folder."""
    return Table(collection, "exports", Reported)


def in_step(collection: Collection, folder: str) -> Table[InStep]:
    """By row."""
    return Table(collection, f"exports:{folder}", InStep)
