"""One picture's keywords on disk: in its file, and in its sidecars."""

import os
import secrets
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from lookalike.errors import BadInput
from lookalike.files.formats import RAW_EXTENSIONS
from lookalike.files.sidecars import read_packet
from lookalike.files.walking import as_text
from lookalike.metadata import embedding, xmp
from lookalike.metadata.keywords import FOR, Lists, Said, said_by, standing
from lookalike.metadata.lists import holds, lists_for, shows
from lookalike.metadata.reading import Metadata, file_tags, from_lists, sidecar_tags, too_long

_Stamp = tuple[int, int] | None


@dataclass(frozen=True)
class Rewrite:
    """`make` writes the new contents of `path`, which was read when it had `stamp`, to a draft."""

    path: Path
    stamp: _Stamp
    make: Callable[[Path], object]

    def apply(self) -> None:
        """In one step, so that a reader or a power cut finds the old contents or the new."""
        path = Path(os.path.realpath(self.path))
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            if self.stamp and not path.stat().st_mode & 0o200:
                raise BadInput("it is read-only")
            self.make(draft)
            if self.stamp:
                _inherit(path, draft)
            if _stamp(path) != self.stamp:
                raise BadInput("another program changed it meanwhile")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


class OnDisk:
    """`namesakes` are the other pictures of its folder that have the same name before the dot.

    Raises BadInput or OSError if anything cannot be read: absent keywords must mean removed ones.
    """

    def __init__(self, path: Path, sidecars: Sequence[Path], namesakes: Sequence[Path]) -> None:
        self.path, self._namesakes = path, namesakes
        self._stamps = {each: _stamp(each) for each in (path, *sidecars)}
        self._file = Lists(file_tags(path)) if self._stamps[path] else None
        self._packets, self._sidecars = dict[Path, bytes](), dict[Path, Lists]()
        for sidecar in sidecars:
            try:
                self._packets[sidecar] = read_packet(sidecar)
                lists = Lists(sidecar_tags(self._packets[sidecar]))
            except BadInput as error:
                raise BadInput(f"its sidecar {as_text(sidecar.name)} is {error}") from error
            if lists.is_for(self._file):
                self._sidecars[sidecar] = lists
        self._said = said_by(self._file, list(self._sidecars.values()))

    @property
    def has_file(self) -> bool:
        return self._file is not None

    @cached_property
    def metadata(self) -> Metadata:
        return from_lists(self._file, list(self._sidecars.values()))

    def rewrites(self, tags: Said, embed: bool, always_sidecar: bool) -> list[Rewrite]:
        """What it takes for every program to find just these keywords, in the order to do it.

        With `always_sidecar`, a picture gets one even if its file has these keywords itself.
        """
        wanted = Said.of([*tags.keywords, *too_long(self._said.keywords)], tags.guesses)
        file, rewrites = self._file, []
        embeds = embed and not _is_raw(self.path)
        embeds = bool(embeds and file and embedding.FILE_TYPES.fullmatch(file.file_type))
        if file and embeds and not shows(file, wanted):
            lists = lists_for(file, wanted, file.people)
            if not holds(file, lists):
                make = partial(embedding.write_copy, self.path, own=file, lists=lists)
                rewrites.append(Rewrite(self.path, self._stamps[self.path], make))
                file = Lists({name: it for name, it in (file.tags | lists).items() if it})
        own = {path: lists for path, lists in self._sidecars.items() if self._owns(path)}
        shared = [lists for path, lists in self._sidecars.items() if path not in own]
        is_said = said_by(file, list(self._sidecars.values())).agrees_with(wanted)
        # Where keywords stand twice, only notes can tell later that one was taken out.
        holders = sum(bool(it and it.keywords) for it in (file, *self._sidecars.values()))
        if not own and (not is_said or (always_sidecar and wanted.keywords and not embeds)):
            own = {path: Lists({}) for path in self._new_sidecars()}
        elif is_said and holders <= 1 and all(shows(lists, wanted) for lists in own.values()):
            return rewrites
        beside = standing(list(own.values()), said_by(file, shared).keywords)
        in_use = file.hierarchies if file else {}
        for path, sidecar in own.items():
            lists = lists_for(sidecar, wanted, beside, in_use)
            is_shared = file and self._namesakes and not self._is_named_in_full(path)
            lists[FOR] = [file.file_type] if file and is_shared else []
            if not holds(sidecar, lists):
                packet = xmp.with_lists(self._packets.get(path, b""), lists)
                rewrites.append(Rewrite(path, self._stamps.get(path), _writer(packet, lists)))
        return rewrites

    def _is_named_in_full(self, sidecar: Path) -> bool:
        return sidecar.stem.casefold() != self.path.stem.casefold() or not self.path.suffix

    def _owns(self, sidecar: Path) -> bool:
        """Lightroom keeps `a.xmp` for the RAW file of a pair. Among equals, it is nobody's."""
        if self._is_named_in_full(sidecar) or not self._namesakes:
            return True
        if FOR in self._sidecars.get(sidecar, Lists({})).tags:
            return True
        return _is_raw(self.path) and not any(map(_is_raw, self._namesakes))

    def _new_sidecars(self) -> list[Path]:
        """darktable and digiKam read `a.nef.xmp`, and Lightroom `a.xmp`."""
        full, short = Path(f"{self.path}.xmp"), self.path.with_suffix(".xmp")
        is_free = self._owns(short) and not self._packets
        return [full, short] if _is_raw(self.path) and is_free else [full]


def _writer(packet: bytes, lists: dict[str, list[str]]) -> Callable[[Path], object]:
    if not holds(Lists(sidecar_tags(packet)), lists):
        raise BadInput("its sidecar is laid out in a way that keywords cannot be written to")
    return lambda draft: draft.write_bytes(packet)


def _is_raw(path: Path) -> bool:
    return path.suffix.lower() in RAW_EXTENSIONS


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def _inherit(path: Path, draft: Path) -> None:
    """The time of change is new, so that backups and other programs notice."""
    status = path.stat()
    with suppress(OSError):  # many shares have no owners
        os.chown(draft, status.st_uid, status.st_gid)
    shutil.copystat(path, draft)
    os.utime(draft)
    with draft.open("rb") as file:  # it is about to be the only copy of the owner's work
        os.fsync(file.fileno())
