"""The XMP sidecars of an image: `a.jpg.xmp` and `a.xmp`."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

from lookalike.errors import BadInput
from lookalike.files import xmp
from lookalike.files.folders import problem
from lookalike.limits import MAX_JSON_BYTES
from lookalike.tags import distinct, tag_key

_SUFFIXES = tuple("".join(letters) for letters in product(".", "xX", "mM", "pP"))


def sidecar_tags(image_path: Path) -> list[str]:
    """The keywords in one image's sidecars, found without listing its folder.

    Raises BadInput, with the sidecar's path, if one is broken.
    """
    stem, extension = image_path.stem, image_path.suffix
    bases = dict.fromkeys(
        [image_path.name, stem + extension.lower(), stem + extension.upper(), stem]
    )
    paths = (image_path.with_name(base + suffix) for base in bases for suffix in _SUFFIXES)
    return distinct(tag for path in paths if path.is_file() for tag in read_sidecar(path))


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
        return self._find(image_path, image_path.name, image_path.stem)

    def own_sidecars_of(self, image_path: Path) -> list[Path]:
        """Without `a.xmp`, which `a.jpg` may share with `a.png`."""
        return self._find(image_path, image_path.name)

    def _find(self, image_path: Path, *bases: str) -> list[Path]:
        folder = image_path.parent
        if folder not in self._folders:
            self._folders[folder] = _Listing(path.name for path in folder.glob("*"))
        listing = self._folders[folder]
        return [folder / name for base in dict.fromkeys(bases) for name in listing.sidecars(base)]


class _Listing:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_key: dict[str, list[str]] = {}
        self._owners: set[str] = set()
        for name in sorted(names):
            if name.endswith(_SUFFIXES):
                self._by_key.setdefault(tag_key(name[:-4]), []).append(name)
            else:
                self._owners |= {name, name.rpartition(".")[0]}

    def sidecars(self, base: str) -> list[str]:
        """Letter case is ignored, unless the sidecar is spelled exactly like another file."""
        names = self._by_key.get(tag_key(base), [])
        return [name for name in names if name[:-4] == base or name[:-4] not in self._owners]
