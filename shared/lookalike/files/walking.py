"""The one walk over a tree of folders, for an import and for a scan. It opens no file."""

import errno
import os
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.files.clutter import NO_IMAGE, SYSTEM_FOLDER, is_system_folder, reason_by_name

_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def as_text(path: str | Path) -> str:
    """A path as valid Unicode: a byte that is not UTF-8 is spelled as in a URL, `%E9`."""
    text = str(path)
    return text if text.isascii() else _NOT_UTF8.sub(lambda it: f"%{ord(it[0]) & 0xFF:02X}", text)


@dataclass
class Listing:
    """One folder. Names are as the system gives them."""

    prefix: str  # its path below the root, with a closing slash; empty for the root
    path: Path
    real_path: Path
    error: OSError | None = None  # if it cannot be read
    entries: dict[str, os.DirEntry[str]] = field(default_factory=dict)  # all, by name
    images: list[str] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)  # only their first bytes can tell
    broken: dict[str, OSError] = field(default_factory=dict)  # such as links that lead nowhere


@dataclass
class Walk:
    """Links are followed, and each folder is read once, over all the roots of one walk."""

    is_excluded: Callable[[str], bool] = lambda name: False  # by its path below the root
    passed_over: Counter[str] = field(default_factory=Counter)
    seen: set[Path] = field(default_factory=set)

    def listings(self, root: Path, below: str = "") -> Iterator[Listing]:
        real_root = root.resolve()
        # Links wait at the back, so that a folder is named by its own path where it has one.
        waiting = deque([below])
        while waiting:
            path = root / (prefix := waiting.popleft())
            listing = Listing(prefix, path, Path(os.path.realpath(path)))
            if listing.real_path in self.seen:
                self.passed_over["folder already read"] += 1
                continue
            self.seen.add(listing.real_path)
            for entry in self._read(listing, real_root):
                put = waiting.append if entry.is_symlink() else waiting.appendleft
                put(f"{prefix}{entry.name}/")
            yield listing

    def _read(self, listing: Listing, real_root: Path) -> Iterator[os.DirEntry[str]]:
        """Fills the listing in, and yields its subfolders."""
        try:
            with os.scandir(listing.path) as entries:
                listing.entries = dict(sorted((entry.name, entry) for entry in entries))
        except OSError as error:
            listing.error = error
        for name, entry in listing.entries.items():
            try:
                if reason := self._reason(listing, entry, real_root):
                    self.passed_over[reason] += 1
                elif entry.is_dir():
                    yield entry
            except OSError as error:
                if error.errno == errno.ELOOP:
                    self.passed_over["link loop"] += 1
                else:
                    listing.broken[name] = error

    def _reason(self, listing: Listing, entry: os.DirEntry[str], real_root: Path) -> str | None:
        if self.is_excluded(listing.prefix + entry.name + "/" * entry.is_dir()):
            return "left out"
        if entry.is_dir():
            return (
                SYSTEM_FOLDER if is_system_folder(entry.name) else _loop(listing, entry, real_root)
            )
        reason = reason_by_name(entry.name)
        if reason not in (None, NO_IMAGE):
            return reason
        if not entry.is_file():
            if reason is None:
                entry.stat()  # a link to a picture that is gone is a problem, not clutter
            return NO_IMAGE
        (listing.doubtful if reason else listing.images).append(entry.name)
        return None


def _loop(listing: Listing, entry: os.DirEntry[str], real_root: Path) -> str | None:
    if not entry.is_symlink():
        return None
    target = Path(entry).resolve()
    if listing.real_path.is_relative_to(target) or real_root.is_relative_to(target):
        return "link loop"
    return "folder already read" if _is_walked(target, real_root) else None


def _is_walked(target: Path, real_root: Path) -> bool:
    """Whether a walk of the whole root reaches it by its own path."""
    inside = target.is_relative_to(real_root)
    return inside and not any(map(is_system_folder, target.relative_to(real_root).parts))
