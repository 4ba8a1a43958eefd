"""A backup on disk. docs/reference/storage.md describes the format.

Files are named by their SHA-256 and never changed, so all generations share them. A generation
adds its files, and is then listed in one step.
"""

import fcntl
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from io import BufferedReader
from pathlib import Path
from typing import Annotated, BinaryIO, cast

from pydantic import BaseModel, StringConstraints, ValidationError

from lookalike.errors import BadInput, Conflict, NotFound
from lookalike.storage.migration import FORMAT as STORAGE_FORMAT

FORMAT = 2
MANIFEST = "lookalike-backup.json"  # the newest generation, where every release looks for it

_LOCK = "lookalike-backup.lock"
_DIGEST = r"^[0-9a-f]{64}$"


class Damaged(BadInput):
    """A file of a backup is missing, or is not what was written."""


class Versions(BaseModel):
    """The part of the manifest that every later format keeps."""

    format: int = FORMAT
    storage_format: int = STORAGE_FORMAT


class Generation(Versions):
    origin: str
    created: datetime
    images: int
    catalog: Annotated[str, StringConstraints(pattern=_DIGEST)]
    pictures: bool = True  # False: they were left in the object store
    emptying: str | None = None  # the mark of the last emptying of a trash before it

    @property
    def name(self) -> str:
        return f"{self.created:%Y-%m-%dT%H-%M-%S.%f}"[:-3]


class Folder:
    """With `verify`, a file that is already there is read before it is trusted."""

    def __init__(self, path: Path, *, verify: bool = False) -> None:
        self.path = path
        self.written: set[str] = set()  # by `put`
        self._drafts = path / "drafts"
        self._verify = verify

    @contextmanager
    def writing(self, origin: str, *, wait: bool = False) -> Iterator[None]:
        """Refuses, untouched, a folder that holds anything but this stack's backup."""
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        names = {it.name for it in self.path.iterdir() if not it.name.startswith(".")}
        if names - {"lost+found"} and not names & {MANIFEST, _LOCK}:
            raise BadInput(f"{self.path} holds other files. Name a new or an empty folder.")
        (self.path / _LOCK).touch(0o600)
        with self._locked(fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), "r+b"):
            if any(generation.origin != origin for generation in self.generations()):
                raise Conflict(
                    f"{self.path} holds the backup of another stack. "
                    "Restore it, or name another folder."
                )
            self.path.chmod(0o700)
            self._drafts.mkdir(0o700, exist_ok=True)
            try:
                yield
            finally:
                shutil.rmtree(self._drafts)

    @contextmanager
    def reading(self, name: str = "") -> Iterator[Generation]:
        """Gives the newest generation whose name begins so."""
        if not (self.path / _LOCK).exists():  # a copy, which no backup has written to
            yield self._choose(name)
            return
        with self._locked(fcntl.LOCK_SH | fcntl.LOCK_NB, "rb"):
            yield self._choose(name)

    def generations(self, *, strictly: bool = False) -> list[Generation]:
        """Oldest first. Unless `strictly`, one whose manifest is damaged is passed over."""
        found = {}
        for path in (*self.path.glob("generations/[0-9]*.json"), *self.path.glob(MANIFEST)):
            try:
                generation = self._parse(path)
            except Damaged:
                if strictly:
                    raise
            else:
                found[generation.name] = generation
        return [found[name] for name in sorted(found)]

    def next_moment(self) -> datetime:
        """Now, unless the clock was set back: the last generation must be the newest."""
        later = (it.created + timedelta(milliseconds=1) for it in self.generations())
        return max([datetime.now(UTC), *later])

    def file(self, digest: str) -> Path:
        return self.path / "files" / digest[:2] / digest

    def has(self, digest: str, size: int | None = None) -> bool:
        if self._verify:
            return self.is_sound(digest)
        try:
            return size in (self.file(digest).stat().st_size, None)
        except FileNotFoundError:
            return False

    def is_sound(self, digest: str) -> bool:
        if not self.file(digest).is_file():
            return False
        with self.file(digest).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == digest

    def require_sound(self, digest: str) -> None:
        if not self.is_sound(digest):
            raise Damaged(f"A part of the catalog, {self.file(digest)}, is missing or damaged.")

    def read(self, digest: str) -> bytes:
        self.require_sound(digest)
        return self.file(digest).read_bytes()

    def put(self, content: bytes, *, mend: bool = False) -> str:
        """Returns its digest. `mend` is `verify` for this file."""
        digest = hashlib.sha256(content).hexdigest()
        if not (self.is_sound(digest) if mend else self.has(digest, len(content))):
            if not self.file(digest).exists():
                self.written.add(digest)
            self.add(digest, [content])
        return digest

    def add(self, digest: str, chunks: Iterable[bytes]) -> bool:
        """False, with nothing added, if the bytes have another digest."""
        found = hashlib.sha256()
        with tempfile.NamedTemporaryFile(dir=self._drafts, delete=False) as draft:
            for chunk in chunks:
                found.update(chunk)
                draft.write(chunk)
        if found.hexdigest() != digest:
            Path(draft.name).unlink()
            return False
        for folder in (self.path / "files", self.file(digest).parent):
            folder.mkdir(0o700, exist_ok=True)
        _settle(Path(draft.name), self.file(digest))
        return True

    def add_file(self, file: BinaryIO) -> str:
        """Returns its digest."""
        digest = hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()
        file.seek(0)
        self.add(digest, iter(lambda: file.read(1 << 20), b""))
        return digest

    def publish(self, generation: Generation) -> None:
        (listing := self.path / "generations").mkdir(0o700, exist_ok=True)
        for folder in (*self.path.glob("files/??"), self.path / "files", self.path):
            _sync(folder)
        for listed in (*self.generations(), generation):  # format 1 had only the one manifest
            if not (path := listing / f"{listed.name}.json").exists():
                self._write_manifest(listed, path)
        self._write_manifest(generation, self.path / MANIFEST)

    def unlist(self, generations: Iterable[Generation]) -> None:
        """Their files stay until `prune`."""
        for generation in generations:
            for path in self.path.glob(MANIFEST):
                if self._parse(path) == generation:
                    path.unlink()
            (self.path / "generations" / f"{generation.name}.json").unlink(missing_ok=True)
        for folder in (*self.path.glob("generations"), self.path):
            _sync(folder)

    def prune(self, needed: Container[str]) -> None:
        for file in self.path.glob("files/??/*"):
            if re.match(_DIGEST, file.name) and file.name not in needed:
                file.unlink()

    def _choose(self, name: str) -> Generation:
        if not (found := self.generations() or self.generations(strictly=True)):
            raise NotFound(f"{self.path} holds no finished backup: it has no {MANIFEST}.")
        if not (matching := [it for it in found if it.name.startswith(name)]):
            raise NotFound(
                f"{self.path} has no generation {name[:80]!r}. `lookalike backups` lists them."
            )
        return matching[-1]

    def _write_manifest(self, generation: Generation, path: Path) -> None:
        (draft := self._drafts / MANIFEST).write_text(generation.model_dump_json(indent=2))
        _settle(draft, path)
        _sync(path.parent)

    def _parse(self, path: Path) -> Generation:
        text = path.read_bytes()
        try:
            found = Versions.model_validate_json(text)
            if found.format > FORMAT or found.storage_format > STORAGE_FORMAT:
                raise Conflict(
                    f"The backup in {self.path} has a newer format than this release reads. "
                    "Nothing was changed. Upgrade Lookalike."
                )
            return Generation.model_validate_json(text)
        except ValidationError as error:
            raise Damaged(f"{path} is damaged.") from error

    @contextmanager
    def _locked(self, how: int, mode: str) -> Iterator[None]:
        with (self.path / _LOCK).open(mode) as lock:
            try:
                fcntl.flock(lock, how)
            except BlockingIOError:
                raise Conflict(f"Another backup or restore is using {self.path}.") from None
            yield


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
