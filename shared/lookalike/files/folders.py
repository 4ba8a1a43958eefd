"""Finding the images under the paths that a user names."""

import errno
import hashlib
import os
import re
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.files.formats import HEAD_BYTES, IMAGE_EXTENSIONS, sniff

_SYSTEM_FILE = re.compile(r"\._.*|\.ds_store|(eh)?thumbs\.db|desktop\.ini", re.I | re.S)
_SYSTEM_FOLDER = re.compile(
    r"\..*|@eadir|@recycle|#recycle|[#@]snapshot|\$recycle\.bin|__macosx|lost\+found"
    r"|system volume information|.*\.lrdata",
    re.I | re.S,
)
# A .thm file is a JPEG by content, but it is a camera's thumbnail of the video beside it.
_SIDECAR = re.compile(r"\.(xmp|aae|thm|pp3|dop)")
_VIDEO = re.compile(r"\.(mp4|m4v|mov|avi|mkv|webm|wmv|mpe?g|m2?ts|3gp|lrv)")
_NEARBY = 3  # steps below the folder that holds all the paths given
_OTHER_IMAGE = re.compile(r"\.(ps[db]|xcf|svg|eps|jp2|j2k|ico|tga|exr|hdr|p[bgpn]m|pcx|dcm|x3f)")


@dataclass(frozen=True, slots=True)
class LocalImage:
    path: Path
    name: str


@dataclass
class Found:
    images: list[LocalImage] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


def as_text(path: str | Path) -> str:
    """A path as valid Unicode: a byte that is not UTF-8 is spelled as in a URL, `%E9`."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", str(path))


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
    walk = _Walk()
    for path, steps in zip(paths, _steps_from_common_folder(paths), strict=True):
        walk.add(path, "".join(f"{as_text(step)}/" for step in steps))
    return walk.found


def _steps_from_common_folder(paths: Sequence[Path]) -> list[tuple[str, ...]]:
    """So that `photos/*` gives the names of `photos`. Paths far apart keep their last part."""
    whole = [Path(os.path.normpath(path.absolute())) for path in paths]
    common = os.path.commonpath(whole) if whole else ""
    steps = [path.relative_to(common).parts for path in whole]
    return steps if all(len(it) <= _NEARBY for it in steps) else [it[-1:] for it in steps]


class _Walk:
    def __init__(self) -> None:
        self.found = Found()
        self._folders_seen: set[Path] = set()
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

    def _images_under(self, root: Path, root_prefix: str) -> list[LocalImage]:
        images = []
        # Links wait at the back, so that a folder is named by its own path where it has one.
        waiting = deque([(root, root_prefix)])
        while waiting:
            folder, prefix = waiting.popleft()
            real_folder = folder.resolve()
            for entry in self._entries(folder, real_folder):
                path, name = folder / entry.name, prefix + as_text(entry.name)
                try:
                    if reason := _reason_to_pass_over(entry, real_folder, root):
                        self.found.passed_over[reason] += 1
                    elif entry.is_dir():
                        put = waiting.append if entry.is_symlink() else waiting.appendleft
                        put((path, f"{name}/"))
                    elif self._is_new(real_folder, entry.name):
                        images.append(LocalImage(path, name))
                except OSError as error:
                    if error.errno == errno.ELOOP:
                        self.found.passed_over["link loop"] += 1
                    else:
                        self.found.problems.append(problem(path, error))
        return images

    def _entries(self, folder: Path, real_folder: Path) -> list[os.DirEntry[str]]:
        if real_folder in self._folders_seen:
            self.found.passed_over["folder already read"] += 1
            return []
        self._folders_seen.add(real_folder)
        try:
            with os.scandir(folder) as entries:
                return sorted(entries, key=lambda entry: entry.name)
        except OSError as error:
            self.found.problems.append(problem(folder, error))
            return []


def _reason_to_pass_over(entry: os.DirEntry[str], real_folder: Path, root: Path) -> str | None:
    if entry.is_dir():
        if _SYSTEM_FOLDER.fullmatch(entry.name):
            return "hidden or system folder"
        if entry.is_symlink():
            target = Path(entry).resolve()
            if real_folder.is_relative_to(target) or root.resolve().is_relative_to(target):
                return "link loop"
        return None
    if _SYSTEM_FILE.fullmatch(entry.name):
        return "system file"
    extension = Path(entry.name).suffix.lower()
    if not entry.is_file():
        if extension in IMAGE_EXTENSIONS:
            entry.stat()  # a link to a picture that is gone is a problem, not clutter
        return "not an image"
    if extension in IMAGE_EXTENSIONS:
        return None
    if _SIDECAR.fullmatch(extension):
        return "sidecar"
    with Path(entry).open("rb", buffering=0) as file:
        if sniff(file.read(HEAD_BYTES)):
            return None
    if _VIDEO.fullmatch(extension):
        return "video"
    return "unsupported image format" if _OTHER_IMAGE.fullmatch(extension) else "not an image"
