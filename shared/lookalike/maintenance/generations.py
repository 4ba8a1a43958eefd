"""Opening the generations of a backup, and dropping old ones."""

from collections.abc import Iterable

from lookalike.maintenance.catalog import Catalog, Readable, TableOfContents
from lookalike.maintenance.first_catalog import FirstCatalog
from lookalike.maintenance.folder import Folder, Generation


def open_catalog(folder: Folder, generation: Generation) -> Readable:
    if generation.format == 1:
        folder.require_sound(generation.catalog)
        return FirstCatalog(folder.file(generation.catalog))
    return Catalog(folder, TableOfContents.model_validate_json(folder.read(generation.catalog)))


def drop(folder: Folder, unwanted: Iterable[Generation]) -> None:
    """With every file that no other needs. If a remaining one cannot be read, no file goes."""
    folder.unlist(unwanted)
    needed: set[str] = set()
    for generation in folder.generations(strictly=True):
        needed.update([generation.catalog, *open_catalog(folder, generation).digests(needed)])
    folder.prune(needed)
