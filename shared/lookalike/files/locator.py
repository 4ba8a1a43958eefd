"""Which of the images found does a path in a label sheet mean?"""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from lookalike.files.folders import LocalImage
from lookalike.files.walking import as_text

_Index = dict[str, list[LocalImage]]


def _normal(path: str) -> str:
    return unicodedata.normalize("NFC", posixpath.normpath(path.replace("\\", "/")))


def _loose(path: str) -> str:
    """Blind also to letter case, no-break spaces and full-width letters."""
    return unicodedata.normalize("NFKC", _normal(path)).casefold()


class Locator:
    """Tries the strictest reading of a path first. Each index is built when it is first needed."""

    def __init__(self, images: Sequence[LocalImage], sheet_path: Path) -> None:
        self._images = images
        folder = sheet_path if sheet_path.is_dir() else sheet_path.parent
        self._sheet_folder = as_text(folder.resolve())
        self._real_folder = cache(lambda folder: as_text(os.path.realpath(folder)))
        self._paths = {image: self._real(str(image.path)) for image in images}
        self._indexes: dict[object, _Index] = {}

    def locate(self, file: str) -> list[LocalImage]:
        """No image, the one image, or all those between which the path does not decide."""
        return next((images for images in self._readings(file) if images), [])

    def _readings(self, file: str) -> Iterator[list[LocalImage]]:
        if "\0" in file:
            return
        from_sheet = self._real(posixpath.join(self._sheet_folder, file.replace("\\", "/")))
        spellings: list[Callable[[str], str]] = [str, _normal, _loose]
        for level, spell in enumerate(spellings):
            yield self._by_name_or_path(level, spell, file, from_sheet)
        ending = _loose(file)
        depth = ending.count("/") + 1
        yield self._index(("ending", depth), lambda image: self._ending(image, depth)).get(
            ending, []
        )

    def _by_name_or_path(
        self, level: int, spell: Callable[[str], str], file: str, from_sheet: str
    ) -> list[LocalImage]:
        names = self._index(("name", level), lambda image: spell(image.name))
        paths = self._index(("path", level), lambda image: spell(self._paths[image]))
        by_name, by_path = names.get(spell(file), []), paths.get(spell(from_sheet), [])
        return [image for image in by_path if image in by_name] or by_name + by_path

    def _ending(self, image: LocalImage, depth: int) -> str:
        return "/".join(_loose(self._paths[image]).split("/")[-depth:])

    def _real(self, path: str) -> str:
        folder, name = posixpath.split(path)
        return posixpath.join(self._real_folder(folder), as_text(name))

    def _index(self, kind: object, key: Callable[[LocalImage], str]) -> _Index:
        if kind not in self._indexes:
            index = self._indexes[kind] = defaultdict(list)
            for image in self._images:
                index[key(image)].append(image)
        return self._indexes[kind]
