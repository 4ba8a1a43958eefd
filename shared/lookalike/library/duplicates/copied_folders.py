"""Folders of which every picture has an identical file in one other folder."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from posixpath import dirname

from lookalike.library.duplicates.paths import Paths
from lookalike.records import FileRecord, ImageRecord
from lookalike.schemas.duplicates import CopiedFolder

_MOST_FILES = 20  # of one image that are paired up; a logo can be in every folder


@dataclass
class FolderContents:
    """How many pictures lie in or below each folder."""

    paths: Paths
    _direct: dict[int, tuple[str, ...]] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)

    def put(self, row: int, record: ImageRecord | None) -> None:
        self._counts.subtract(self._direct.pop(row, ()))
        if record:
            own = (sys.intern(dirname(self.paths.path(it))) for it in record.present_files)
            self._direct[row] = tuple(own)
            self._counts.update(self._direct[row])

    def copied(self, identical: Iterable[tuple[ImageRecord, FileRecord]]) -> list[CopiedFolder]:
        """From the images with identical files, each with the file that would be kept.

        Of nested ones, the outermost. Of two that are copies of each other, the one less kept.
        """
        totals: Counter[str] = Counter()
        for folder, count in self._counts.items():
            totals.update(dict.fromkeys(self._above(folder), count))
        covered: defaultdict[str, Counter[str]] = defaultdict(Counter)
        sizes, keepers = Counter[str](), Counter[str]()
        for record, kept in identical:
            files = record.identical_files
            places = [self._above(dirname(self.paths.path(file))) for file in files]
            for file, own in zip(files, places, strict=True):
                others = {it for place in places[:_MOST_FILES] for it in place} - set(own)
                for folder in own if not file.key else ():
                    covered[folder].update(it for it in others if not _is_below(it, folder))
                    sizes[folder] += file.size
                    keepers[folder] += file is kept
        found: dict[str, CopiedFolder] = {}
        needed: set[str] = set()  # as the place where another folder's pictures stay
        for folder in sorted(covered, key=lambda it: (keepers[it], it.count("/"), it)):
            wholes = [
                it
                for it, count in covered[folder].items()
                if count == totals[folder] and found.keys().isdisjoint(self._above(it))
            ]
            if wholes and folder not in needed:
                deepest = max(wholes, key=lambda it: (it.count("/"), keepers[it]))
                needed.update(self._above(deepest))
                found[folder] = CopiedFolder(
                    path=folder, copy_of=deepest, files=totals[folder], bytes=sizes[folder]
                )
        outermost = (
            it for it in found.values() if found.keys().isdisjoint(self._above(it.path)[1:])
        )
        return sorted(outermost, key=lambda it: -it.bytes)

    def _above(self, folder: str) -> list[str]:
        """Itself and its parents, up to a watched root."""
        chain = []
        while folder.strip("/"):
            chain.append(folder)
            folder = "" if folder in self.paths.roots.values() else dirname(folder)
        return chain


def _is_below(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
