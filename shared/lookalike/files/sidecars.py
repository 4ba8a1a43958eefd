"""The XMP sidecars of an image: `a.jpg.xmp` and `a.xmp`."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from posixpath import split, splitext

from lookalike.errors import BadInput
from lookalike.limits import MAX_JSON_BYTES
from lookalike.tags import tag_key


def read_packet(path: Path) -> bytes:
    if not path.is_file():
        raise BadInput("not a regular file")
    if path.stat().st_size > MAX_JSON_BYTES:
        raise BadInput(f"larger than {MAX_JSON_BYTES >> 20} MiB")
    return path.read_bytes()


def match_sidecars(paths: Iterable[str]) -> dict[str, list[str]]:
    """For each of these paths that has sidecars among the others, those."""
    by_folder = defaultdict(list)
    for folder, name in map(split, paths):
        by_folder[f"{folder}/" if folder else ""].append(name)
    return {
        folder + name: [folder + sidecar for sidecar in sidecars]
        for folder, names in by_folder.items()
        for name, sidecars in sidecars_among(names).items()
    }


def sidecars_among(names: Iterable[str]) -> dict[str, list[str]]:
    """The same for the names in one folder."""
    listing = _Listing(names)
    return {name: found for name in listing.owners if (found := listing.sidecars(name))}


class SidecarIndex:
    """Finds the sidecars of many images with one listing of each folder, and no call for each."""

    def __init__(self) -> None:
        self._folders: dict[Path, _Listing] = {}

    def sidecars_of(self, image_path: Path) -> list[Path]:
        folder = image_path.parent
        if folder not in self._folders:
            self._folders[folder] = _Listing(path.name for path in folder.glob("*"))
        return [folder / name for name in self._folders[folder].sidecars(image_path.name)]


class _Listing:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_key: dict[str, list[str]] = {}
        self._files: set[str] = set()
        for name in sorted(names):
            if name[-4:].lower() == ".xmp":
                self._by_key.setdefault(tag_key(name[:-4]), []).append(name)
            else:
                self._files.add(name)
        self.owners = self._files if self._by_key else set()
        self._stems = {name.rpartition(".")[0] for name in self.owners}

    def sidecars(self, own: str) -> list[str]:
        """Letter case is ignored, unless the sidecar is spelled exactly like another file."""
        stem = splitext(own)[0]
        return [
            name
            for key in dict.fromkeys([tag_key(own), tag_key(stem)])
            for name in self._by_key.get(key, [])
            if (base := name[:-4]) == own
            or (base not in self._files and (base == stem or base not in self._stems))
        ]
