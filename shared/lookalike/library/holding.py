"""The holding folder, to which the spare files of a writable folder are moved.

A file lies at ROOT/.lookalike-held/STEP/NAME, so the disk alone tells what to bring back. Files
are only ever renamed: none is copied, overwritten or unlinked.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from lookalike.errors import Conflict, NotFound
from lookalike.files.sidecars import sidecars_among
from lookalike.files.stamps import is_same_content, stamp_of
from lookalike.records import FileRecord
from lookalike.storage.collection import Collection
from lookalike.storage.folders import folders
from lookalike.storage.originals import path_of
from lookalike.storage.steps import steps

HOLDING = ".lookalike-held"
SETTLING = "settle"  # the kind of step


def is_one_file(path: Path, other: Path) -> bool:
    with suppress(OSError):
        return path.samefile(other)
    return False


def put_aside(collection: Collection, row: int, file: FileRecord, step: str) -> Path | None:
    """Of a file that `step` has put in the trash. None if it stays where it is."""
    folder = folders(collection).get(file.folder or "")
    if not (folder and folder.writable):
        return None
    path = path_of(collection, file)
    try:
        disk = path.parent.stat().st_dev
        held = next(
            held
            for top, held in _places(Path(folder.path), path, step)
            if top.stat().st_dev == disk
        )
        owners = _sidecars_in(path.parent)
        held.parent.mkdir(parents=True, exist_ok=True)
        path.rename(held)
    except OSError:
        return None
    # `a.xmp` stays for as long as `a.cr2` does.
    for sidecar in set(owners.pop(path.name, ())).difference(*owners.values()):
        with suppress(OSError):
            path.with_name(sidecar).rename(held.with_name(sidecar))
    record = collection.records_with_hidden([row]).get(row)
    if record and not any(it.deleted == step and it.name == file.name for it in record.files):
        bring_back(collection, file.but(deleted=step))  # it was undone in this very moment
        return None
    return held


def bring_back(collection: Collection, file: FileRecord) -> None:
    """Of a file in the trash, if it is held. Should its name be taken, it gets one beside that."""
    if not (file.deleted and file.folder and (folder := folders(collection).get(file.folder))):
        return
    path = path_of(collection, file)
    try:
        for _, held in _places(Path(folder.path), path, file.deleted):
            if os.path.lexists(held):
                _move_back(held, path)
    except OSError as error:
        raise Conflict(f"{file.name} cannot be moved back: {error.strerror}.") from error
    is_settled = getattr(steps(collection).get(file.deleted), "kind", None) == SETTLING
    if is_settled and folder.writable and not (folder.online and Path(folder.path).is_dir()):
        raise Conflict(f"{file.name} cannot be moved back while {folder.path} is offline.")


def as_found(collection: Collection, file: FileRecord) -> FileRecord:
    """No longer missing, if it is back in its place. A scan would take a moment to see that."""
    if file.place and file.missing:
        with suppress(OSError, NotFound):
            if is_same_content(stamp_of(path_of(collection, file).stat()), file.place.stamp):
                return file.but(place=file.place.but(missing=False))
    return file


def _move_back(held: Path, path: Path) -> None:
    names = (path.with_stem(f"{path.stem} (restored {number})") for number in count(1))
    free = next(it for it in chain([path], names) if not os.path.lexists(it))
    path.parent.mkdir(parents=True, exist_ok=True)
    # Sidecars go first, so that breaking off leaves the picture to be found here again.
    for sidecar in _sidecars_in(held.parent).get(held.name, ()):
        beside = free.with_name(free.stem + sidecar[len(path.stem) :])
        if not os.path.lexists(beside):
            held.with_name(sidecar).rename(beside)
    held.rename(free)
    with suppress(OSError):  # as far as they are empty
        for parent in held.parents:
            parent.rmdir()
            if parent.name == HOLDING:
                break


def _sidecars_in(folder: Path) -> dict[str, list[str]]:
    return sidecars_among(it.name for it in folder.iterdir())


def _places(root: Path, path: Path, step: str) -> Iterator[tuple[Path, Path]]:
    """The root's holding folder, then those further down, for a subfolder on another disk."""
    for top in reversed(path.relative_to(root).parents):
        yield root / top, root / top / HOLDING / step / path.relative_to(root / top)
