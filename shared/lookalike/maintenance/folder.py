"""A backup on disk. docs/reference/storage.md describes the format.

Files are named by their SHA-256 and never changed. A new backup adds its files, replaces the
manifest in one step, and only then removes what the old one alone needed.
"""

import fcntl
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints, ValidationError

from lookalike.errors import BadInput, Conflict, NotFound
from lookalike.storage.migration import FORMAT as STORAGE_FORMAT

FORMAT = 2
MANIFEST = "lookalike-backup.json"

_LOCK = "lookalike-backup.lock"
_DIGEST = r"^[0-9a-f]{64}$"


class Versions(BaseModel):
    """The part of the manifest that every later format keeps."""

    format: int = FORMAT
    storage_format: int = STORAGE_FORMAT


class Manifest(Versions):
    origin: str
    created: str
    images: int
    catalog: Annotated[str, StringConstraints(pattern=_DIGEST)]


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.drafts = path / "drafts"

    @contextmanager
    def writing(self, origin: str) -> Iterator[None]:
        """Refuses, untouched, a folder that holds anything but this stack's backup."""
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        names = {it.name for it in self.path.iterdir() if not it.name.startswith(".")}
        if names - {"lost+found"} and not names & {MANIFEST, _LOCK}:
            raise BadInput(f"{self.path} holds other files. Name a new or an empty folder.")
        (self.path / _LOCK).touch(0o600)
        with self._locked(fcntl.LOCK_EX, "r+b"):
            if (self.path / MANIFEST).exists() and self._manifest().origin != origin:
                raise Conflict(
                    f"{self.path} holds the backup of another stack, which this one would replace. "
                    "Restore it, or name another folder."
                )
            self.path.chmod(0o700)
            self.drafts.mkdir(0o700, exist_ok=True)
            try:
                yield
            finally:
                shutil.rmtree(self.drafts)

    @contextmanager
    def reading(self) -> Iterator[Manifest]:
        if not (self.path / MANIFEST).exists():
            raise NotFound(f"{self.path} holds no finished backup: it has no {MANIFEST}.")
        if not (self.path / _LOCK).exists():  # a copy, which no backup has written to
            yield self._manifest()
            return
        with self._locked(fcntl.LOCK_SH, "rb"):
            yield self._manifest()

    def file(self, digest: str) -> Path:
        return self.path / "files" / digest[:2] / digest

    def has(self, digest: str, size: int) -> bool:
        return self.file(digest).is_file() and self.file(digest).stat().st_size == size

    def is_sound(self, digest: str) -> bool:
        return self.file(digest).is_file() and digest_of(self.file(digest)) == digest

    def add(self, digest: str, chunks: Iterable[bytes]) -> bool:
        """False, with nothing added, if the bytes have another digest."""
        found = hashlib.sha256()
        with tempfile.NamedTemporaryFile(dir=self.drafts, delete=False) as draft:
            for chunk in chunks:
                found.update(chunk)
                draft.write(chunk)
        if found.hexdigest() != digest:
            Path(draft.name).unlink()
            return False
        self.adopt(Path(draft.name), digest)
        return True

    def adopt(self, draft: Path, digest: str) -> None:
        for folder in (self.path / "files", self.file(digest).parent):
            folder.mkdir(0o700, exist_ok=True)
        _settle(draft, self.file(digest))

    def publish(self, manifest: Manifest) -> None:
        for folder in (*self.path.glob("files/??"), self.path / "files", self.path):
            _sync(folder)
        draft = self.drafts / MANIFEST
        draft.write_text(manifest.model_dump_json(indent=2))
        _settle(draft, self.path / MANIFEST)
        _sync(self.path)

    def prune(self, is_needed: Callable[[str], bool]) -> None:
        for file in self.path.glob("files/??/*"):
            if re.match(_DIGEST, file.name) and not is_needed(file.name):
                file.unlink()

    def _manifest(self) -> Manifest:
        text = (self.path / MANIFEST).read_bytes()
        try:
            found = Versions.model_validate_json(text)
            if found.format > FORMAT or found.storage_format > STORAGE_FORMAT:
                raise Conflict(
                    f"The backup in {self.path} has a newer format than this release reads. "
                    "Nothing was changed. Upgrade Lookalike."
                )
            return Manifest.model_validate_json(text)
        except ValidationError as error:
            raise BadInput(f"{self.path / MANIFEST} is damaged.") from error

    @contextmanager
    def _locked(self, how: int, mode: str) -> Iterator[None]:
        with (self.path / _LOCK).open(mode) as lock:
            try:
                fcntl.flock(lock, how | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Conflict(f"Another backup or restore is using {self.path}.") from None
            yield


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _settle(draft: Path, target: Path) -> None:
    """A file has its name only once it is whole on the disk, so later runs can trust the name."""
    draft.chmod(0o600)
    _sync(draft)
    draft.replace(target)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
