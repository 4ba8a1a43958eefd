"""Where files lie, as their owner thinks of it."""

from dataclasses import dataclass
from typing import Self

from lookalike.records import FileRecord
from lookalike.storage.collection import Collection
from lookalike.storage.duplicates import preferred_folder
from lookalike.storage.folders import folders


@dataclass(frozen=True)
class Paths:
    roots: dict[str, str]  # by the id of the watched folder
    preferred: str | None

    @classmethod
    def of(cls, collection: Collection) -> Self:
        roots = {name: it.path.rstrip("/") for name, it in folders(collection).all().items()}
        return cls(roots, preferred_folder(collection))

    def path(self, file: FileRecord) -> str:
        """On disk, or the name of an upload."""
        return f"{self.roots[file.folder]}/{file.name}" if file.folder in self.roots else file.name

    def is_in(self, file: FileRecord, folder: str) -> bool:
        """`folder` is a path on disk, or how names begin."""
        prefix = folder.rstrip("/") + "/"
        return file.name.startswith(prefix) or self.path(file).startswith(prefix)

    def is_preferred(self, file: FileRecord) -> bool:
        return self.preferred is not None and self.is_in(file, self.preferred)
