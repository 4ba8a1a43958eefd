"""Mirrors saved on disk, so that a restarted searcher need not read every record and vector.

A snapshot is only a cache: the log brings it up to date, and any that is in doubt is passed over.
"""

import gc
import hashlib
import logging
import os
import pickle
import secrets
import shutil
import sys
import time
from collections.abc import Container
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import lookalike
from lookalike.errors import Unavailable
from lookalike.mirror.collection import Mirror
from lookalike.storage import receipts
from lookalike.storage.collection import Collection

log = logging.getLogger(__name__)

LEAST_IMAGES = 20_000  # fewer load in about a second
PAUSE_SECONDS = 600

_BYTES = 1_000  # for each image, at most
_SPARE = 2 * 1024**3


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._saved: dict[str, tuple[object, float]] = {}  # by uid: of which contents, and when
        self._erased: dict[str, bytes | None] = {}  # by uid: the state's count, when it was saved
        self._writer: int | None = None

    def restore(self, mirror: Mirror) -> bool:
        """Into a mirror that has read nothing yet."""
        collection = mirror.collection
        try:
            with (self._folder / collection.uid).open("rb") as file:
                code, receipt, _ = _heading_of(file)
                if code != _code_digest() or not receipts.holds(collection, receipt):
                    Path(file.name).unlink(missing_ok=True)
                    return False
                mirror.resume(_Reader(file, collection).load())
        except FileNotFoundError:
            return False
        except Unavailable:
            raise
        except Exception:  # unpickling can fail in any way
            log.exception("passing over a damaged snapshot")
            return False
        self._note(mirror)
        return True

    def save_if_due(self, mirror: Mirror) -> None:
        """Call it in the mirror's turn. A fork writes, as Redis's does, so no question waits.

        One that was made before the trash was last emptied goes at once.
        """
        uid = mirror.collection.uid
        is_writing, is_small = self._is_writing(), len(mirror.catalog.ready) < LEAST_IMAGES
        erased = mirror.state.get("erased")
        if is_small or self._erased.get(uid, erased) != erased:
            (self._folder / uid).unlink(missing_ok=True)
            self._saved.pop(uid, None)
        saved, at = self._saved.get(uid, (None, -PAUSE_SECONDS))
        is_due = saved != mirror.contents_version and time.monotonic() - at >= PAUSE_SECONDS
        if is_small or is_writing or not is_due or mirror.is_building:
            return
        heading = f"{_code_digest()} {receipts.issue(mirror.collection)} {int(erased or 0)}\n"
        self._note(mirror)
        self._writer = os.fork()
        if not self._writer:
            try:
                gc.disable()
                os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # its parent's connections
                os.nice(10)
                self._write(uid, heading, mirror)
                os._exit(0)
            finally:
                os._exit(1)

    def drop_if_erased(self, collection: Collection) -> None:
        """For one that is no longer mirrored here, and so would not be replaced."""
        path = self._folder / collection.uid
        with suppress(FileNotFoundError), path.open("rb") as file:
            if _heading_of(file)[2] != str(int(collection.state().get("erased", 0))):
                path.unlink()

    def keep_only(self, uids: Container[str]) -> None:
        """Remove those of deleted collections, and what a killed writer left."""
        for path in self._folder.glob("*"):
            try:
                is_partial = path.suffix and time.time() - path.stat().st_mtime > PAUSE_SECONDS
                if path.stem not in uids or is_partial:
                    path.unlink()
            except FileNotFoundError:  # another searcher was quicker
                pass

    def _note(self, mirror: Mirror) -> None:
        self._saved[mirror.collection.uid] = mirror.contents_version, time.monotonic()
        self._erased[mirror.collection.uid] = mirror.state.get("erased")

    def _is_writing(self) -> bool:
        if self._writer:
            ended, status = os.waitpid(self._writer, os.WNOHANG)
            if ended:
                self._writer = None
            if status:
                log.warning(
                    "a snapshot failed: is the disk nearly full?",
                    extra={"folder": str(self._folder)},
                )
        return bool(self._writer)

    def _write(self, uid: str, heading: str, mirror: Mirror) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        if shutil.disk_usage(self._folder).free < _SPARE + _BYTES * len(mirror.catalog.ready):
            (self._folder / uid).unlink(missing_ok=True)
            raise OSError("The stores need the room that is left.")
        partial = self._folder / f"{uid}.{secrets.token_hex(4)}"
        try:
            with partial.open("wb") as file:
                file.write(heading.encode())
                _Writer(file, pickle.HIGHEST_PROTOCOL).dump(mirror.contents())
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self._folder / uid)
        finally:
            partial.unlink(missing_ok=True)


class _Writer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """The handle holds connections, so the reader's own takes its place."""
        return (_handle, ()) if isinstance(value, Collection) else NotImplemented


class _Reader(pickle.Unpickler):
    def __init__(self, file: BinaryIO, collection: Collection) -> None:
        super().__init__(file)
        self._collection = collection

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return (lambda: self._collection) if found is _handle else found


def _heading_of(file: BinaryIO) -> list[str]:
    """The digest of the code, the receipt, and the log's position at the last erasure."""
    return [*file.readline(200).decode(errors="replace").split(), "", "", ""][:3]


def _handle() -> None:
    """Stands for the collection in a snapshot."""


@cache
def _code_digest() -> str:
    """A snapshot is objects as they lie in memory, so only the same code may read it."""
    digest = hashlib.sha256(f"{sys.version} {version('numpy')} {version('pyroaring')}".encode())
    for path in sorted(Path(lookalike.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
