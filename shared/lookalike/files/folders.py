"""Finding the images under the paths that a user names."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.files.clutter import reason_to_pass_over
from lookalike.files.formats import HEAD_BYTES
from lookalike.files.walking import Walk, as_text

_NEARBY = 3  # steps below the folder that holds all the paths given


@dataclass(frozen=True, slots=True)
class LocalImage:
    path: Path
    name: str


@dataclass
class Found:
    images: list[LocalImage] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


def problem(path: Path, cause: Exception) -> str:
    return f"{as_text(path)}: {getattr(cause, 'strerror', None) or cause}"


def digest(path: Path) -> str | None:
    """The id that the file would have; None if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def find_images(paths: Sequence[Path]) -> Found:
    """The images in the order of `paths`, and within a folder in the order of their names."""
    finder = _Finder()
    for path, steps in zip(paths, _steps_from_common_folder(paths), strict=True):
        finder.add(path, "".join(f"{as_text(step)}/" for step in steps))
    return finder.found


def _steps_from_common_folder(paths: Sequence[Path]) -> list[tuple[str, ...]]:
    """So that `photos/*` gives the names of `photos`. Paths far apart keep their last part."""
    whole = [Path(os.path.normpath(path.absolute())) for path in paths]
    common = os.path.commonpath(whole) if whole else ""
    steps = [path.relative_to(common).parts for path in whole]
    return steps if all(len(it) <= _NEARBY for it in steps) else [it[-1:] for it in steps]


class _Finder:
    def __init__(self) -> None:
        self.found = Found()
        self._walk = Walk(passed_over=self.found.passed_over)
        self._files_seen: set[str] = set()

    def add(self, path: Path, prefix: str) -> None:
        try:
            if path.is_dir():
                self.found.images += sorted(
                    self._images_under(path, prefix), key=lambda image: image.name
                )
            elif not path.is_file():
                path.stat()
                self.found.problems.append(f"{as_text(path)}: not a regular file or a folder")
            elif self._is_new(path.parent.resolve(), path.name):
                self.found.images.append(LocalImage(path, prefix[:-1] or as_text(path.name)))
        except OSError as error:
            self.found.problems.append(problem(path, error))

    def _is_new(self, real_folder: Path, name: str) -> bool:
        count = len(self._files_seen)
        self._files_seen.add(f"{real_folder}/{name}")
        return len(self._files_seen) > count

    def _images_under(self, root: Path, prefix: str) -> Iterator[LocalImage]:
        for listing in self._walk.listings(root):
            if listing.error:
                self.found.problems.append(problem(listing.path, listing.error))
            for name, error in listing.broken.items():
                self.found.problems.append(problem(listing.path / name, error))
            for name in (*listing.images, *self._by_content(listing.path, listing.doubtful)):
                if self._is_new(listing.real_path, name):
                    yield LocalImage(listing.path / name, prefix + as_text(listing.prefix + name))

    def _by_content(self, folder: Path, names: list[str]) -> Iterator[str]:
        for name in names:
            try:
                with (folder / name).open("rb", buffering=0) as file:
                    reason = reason_to_pass_over(name, file.read(HEAD_BYTES))
            except OSError as error:
                self.found.problems.append(problem(folder / name, error))
                continue
            if reason:
                self.found.passed_over[reason] += 1
            else:
                yield name
