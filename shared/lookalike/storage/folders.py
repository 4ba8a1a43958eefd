"""A collection's watched folders, and what is noted about files that are no image's."""

from collections.abc import Iterator

from pydantic import Field

from lookalike.errors import NotFound
from lookalike.records import FolderRecord
from lookalike.records.base import Record
from lookalike.schemas.base import Attribute
from lookalike.storage import index
from lookalike.storage.collection import Collection
from lookalike.storage.table import Table
from lookalike.storage.write import Write

_PAGE = 20_000


class Due(Record, frozen=True):
    """A new or changed file, which an extractor is to read."""

    stamp: str
    escaped: str | None = None
    sidecars: tuple[str, ...] = ()  # their names in the file's own folder, with %-escapes
    tags: tuple[str, ...] = ()  # these from the folder's label sheet and name
    guesses: tuple[str, ...] = ()  # tags that the sheet marks as accepted in bulk
    attributes: dict[str, Attribute] = Field(default_factory=dict)
    key: str | None = None


class Failure(Record, frozen=True):
    """A file that is not read again until it changes."""

    stamp: str  # empty if each scan is to try again
    cause: str = ""


class Erased(Record, frozen=True):
    """A file whose image was erased from the trash, and which is to stay out."""

    stamp: str
    sha256: str
    pixels: str | None


class KnownSubfolder(Record, frozen=True):
    """As it was when it last held files."""

    inode: int
    is_attached: bool = False


def folders(collection: Collection) -> Table[FolderRecord]:
    """By id."""
    return Table(collection, "folders", FolderRecord)


def require_folder(collection: Collection, folder: str, write: Write | None = None) -> FolderRecord:
    if found := folders(collection).get(folder, write):
        return found
    raise NotFound(f"The collection {collection.name!r} watches no folder {folder[:80]!r}.")


def due(collection: Collection, folder: str) -> Table[Due]:
    return Table(collection, f"due:{folder}", Due)


def failures(collection: Collection, folder: str) -> Table[Failure]:
    return Table(collection, f"failed:{folder}", Failure)


def passed_over(collection: Collection, folder: str) -> Table[Failure]:
    """Files that only their first bytes showed to be no images."""
    return Table(collection, f"passed:{folder}", Failure)


def subfolders(collection: Collection, folder: str) -> Table[KnownSubfolder]:
    """By blinded name."""
    return Table(collection, f"subfolders:{folder}", KnownSubfolder)


def erased(collection: Collection, folder: str) -> Table[Erased]:
    """By blinded name."""
    return Table(collection, f"erased:{folder}", Erased)


def stamps(
    collection: Collection, folder: str, prefix: str = "", *, missing: bool = False
) -> Iterator[list[str]]:
    """[name, stamp, row] of the files that are there, or of the missing. It reads no record."""
    start, end = index.span(index.below(folder, prefix, missing=missing))
    skip, key = len(index.below(folder)), collection.key("index")
    while page := collection.database.call("ZRANGEBYLEX", key, start, end, "LIMIT", 0, _PAGE):
        yield from (entry[skip:].decode().split(index.END) for entry in page)
        start = b"(" + page[-1]
