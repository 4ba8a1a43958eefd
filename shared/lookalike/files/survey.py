"""What a folder holds now, as far as listing it tells. No file is opened."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from lookalike.files.clutter import is_system_folder
from lookalike.files.sidecars import sidecars_among
from lookalike.files.stamps import escape, stamp_of, with_sidecars
from lookalike.files.walking import Listing, Walk, as_text


@dataclass(frozen=True)
class Subfolder:
    inode: int
    is_attached: bool  # a mount point or a link, behind which a disk can go away


@dataclass
class Survey:
    """All by name: the path below the root, as text. A subfolder's ends in a slash."""

    stamps: dict[str, str] = field(default_factory=dict)  # of the files that may be images
    escaped: dict[str, str] = field(default_factory=dict)  # of names that are not UTF-8
    sidecars: dict[str, list[str]] = field(default_factory=dict)
    subfolders: dict[str, Subfolder] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # why a file or a subfolder is unreadable

    def add(self, listing: Listing) -> None:
        prefix = as_text(listing.prefix)
        try:
            if listing.error:
                raise listing.error
            is_attached = listing.path.is_symlink() or os.path.ismount(listing.path)
            self.subfolders[prefix] = Subfolder(listing.path.stat().st_ino, is_attached)
        except OSError as error:
            self.errors[prefix] = _cause(error)
        entries, sidecars = listing.entries, sidecars_among(listing.entries)
        for own in (*listing.images, *listing.doubtful):
            name = prefix + as_text(own)
            try:
                stamp = stamp_of(entries[own].stat())
            except OSError as error:
                listing.broken[own] = error
                continue
            if own in sidecars:
                self.sidecars[name] = sidecars[own]
                stamp = with_sidecars(stamp, (_stamp_or_none(entries[it]) for it in sidecars[own]))
            if name != listing.prefix + own:
                self.escaped[name] = escape(listing.prefix + own)
            self.stamps[name] = stamp
        for own, fault in listing.broken.items():
            if entries[own].is_symlink() or not isinstance(fault, FileNotFoundError):
                self.errors[prefix + as_text(own)] = _cause(fault)


@dataclass(frozen=True)
class Tree:
    """A root, less what is left out of it."""

    root: Path
    patterns: Sequence[str] = ()
    own_folders: Sequence[Path] = ()  # the service's, should they lie inside

    def survey(self, below: str = "") -> Survey:
        walk, found = Walk(self._matcher()), Survey()
        walk.seen.update(self.own_folders)
        for listing in walk.listings(self.root, below):
            found.add(listing)
        return found

    def scope_of(self, paths: Iterable[str]) -> str | None:
        """The subfolder whose survey covers these changed paths; None if none of them matters."""
        is_excluded, folders = self._matcher(), []
        for path in map(Path, paths):
            if any(map(path.is_relative_to, self.own_folders)):
                continue
            parts = path.relative_to(self.root).parts[:-1] if path.is_relative_to(self.root) else ()
            if not (any(map(is_system_folder, parts)) or is_excluded("/".join(parts) + "/")):
                folders.append(parts)
        if not folders:
            return None
        scope = ""
        for part in Path(os.path.commonpath([Path(*parts) for parts in folders])).parts:
            if not (it := self.root / scope / part).is_dir() or it.is_symlink():
                break
            scope += f"{part}/"
        return scope

    def _matcher(self) -> Callable[[str], bool]:
        return GitIgnoreSpec.from_lines(self.patterns).match_file if self.patterns else _never


def _never(name: str) -> bool:
    return False


def _stamp_or_none(entry: os.DirEntry[str]) -> str:
    try:
        return stamp_of(entry.stat())
    except OSError:
        return "none"


def _cause(error: OSError) -> str:
    return error.strerror or str(error)
