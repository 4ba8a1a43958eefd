"""The XMP sidecars of an image: `a.jpg.xmp` and `a.xmp`."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

from lookalike.errors import BadInput
from lookalike.files import xmp
from lookalike.files.folders import problem
from lookalike.limits import MAX_JSON_BYTES
from lookalike.tags import tag_key

_SUFFIXES = tuple("".join(letters) for letters in product(".", "xX", "mM", "pP"))


def read_sidecar(path: Path) -> list[str]:
    try:
        return xmp.read_keywords(read_packet(path))
    except (OSError, BadInput) as error:
        raise BadInput(problem(path, error)) from error


def read_packet(path: Path) -> bytes:
    if not path.is_file():
        raise BadInput("not a regular file")
    if path.stat().st_size > MAX_JSON_BYTES:
        raise BadInput(f"larger than {MAX_JSON_BYTES >> 20} MiB")
    return path.read_bytes().lstrip() or xmp.EMPTY_PACKET


class SidecarIndex:
    """Finds the sidecars of many images with one listing of each folder, and no call for each."""

    def __init__(self) -> None:
        self._folders: dict[Path, _Listing] = {}

    def sidecars_of(self, image_path: Path) -> list[Path]:
        folder = image_path.parent
        if folder not in self._folders:
            self._folders[folder] = _Listing(path.name for path in folder.glob("*"))
        return self._folders[folder].sidecars(image_path)


class _Listing:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_key: dict[str, list[str]] = {}
        self._files: set[str] = set()
        for name in sorted(names):
            if name.endswith(_SUFFIXES):
                self._by_key.setdefault(tag_key(name[:-4]), []).append(name)
            else:
                self._files.add(name)
        self._stems = {name.rpartition(".")[0] for name in self._files} if self._by_key else set()

    def sidecars(self, image_path: Path) -> list[Path]:
        """Letter case is ignored, unless the sidecar is spelled exactly like another file."""
        own, stem = image_path.name, image_path.stem
        return [
            image_path.with_name(name)
            for key in dict.fromkeys([tag_key(own), tag_key(stem)])
            for name in self._by_key.get(key, [])
            if (base := name[:-4]) == own
            or (base not in self._files and (base == stem or base not in self._stems))
        ]
