"""The files' half of an exchange: read their keywords, have them taken in, write the tags."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from itertools import batched
from pathlib import Path
from typing import Any, Protocol

from lookalike import limits
from lookalike.errors import BadInput, TooLarge
from lookalike.files.folders import digest, problem
from lookalike.files.formats import IMAGE_EXTENSIONS
from lookalike.files.sidecars import SidecarIndex
from lookalike.files.stamps import escape, unescape
from lookalike.files.walking import as_text
from lookalike.metadata.disk import OnDisk, Rewrite
from lookalike.metadata.keywords import Said, one_line
from lookalike.schemas.exchange import (
    Agreed,
    Agreement,
    ExchangeFile,
    ExchangeImage,
    ExportOptions,
    ExportReport,
    FileChange,
    FileKeywords,
    Sighting,
    Sightings,
    Wanted,
    Written,
)
from lookalike.tags import tag_key, with_ancestors, without


class Service(Protocol):
    """`library.exchange.Exchange`, at hand or over HTTP."""

    def take_in(self, asked: Sightings) -> Agreement: ...
    def note(self, written: Written) -> object: ...


@dataclass
class _Item:
    image: ExchangeImage
    file: ExchangeFile
    path: Path
    disk: OnDisk = field(init=False)
    is_changed: bool = False

    @property
    def place(self) -> dict[str, Any]:
        escaped = escape(str(self.path)) if self.disk.has_file else None
        return {"id": self.image.id, "name": self.file.name, "path": escaped}


class Export:
    """To one folder. What cannot be done safely is reported, and stops nothing else.

    With `always_sidecar`, a tagged picture gets one even if the file holds its tags already.
    """

    def __init__(
        self,
        folder: Path | str,
        service: Service,
        options: ExportOptions,
        always_sidecar: bool = True,
    ) -> None:
        self.report, self.failed = ExportReport(), set[str]()  # ids of images that were left out
        self._root, self._service, self._options = Path(folder).resolve(), service, options
        self._always_sidecar = always_sidecar
        self._sidecars, self._taken = SidecarIndex(), dict[Path, str]()
        self._stems = cache(_images_by_stem)
        # In a folder with images, a sidecar is written only beside the very file that it is for.
        self._has_images = cache(lambda: any(map(_is_image, self._root.rglob("*"))))

    def run(self, pages: Iterable[Sequence[ExchangeImage]]) -> ExportReport:
        for images in pages:
            self.exchange(images)
        report = self.report
        if report.elsewhere and not (report.written or report.unchanged or report.problems):
            report.problems.append(
                "No tagged image is there. Name the folder that they were added from."
            )
        return report

    def exchange(self, images: Sequence[ExchangeImage]) -> None:
        items = [it for image in images for it in self._locate(image)]
        read = self._each(items, self._read)
        busy = {item.image.id for item, is_in_step in read if not is_in_step}
        for item, _ in (it for it in read if it[0].image.id not in busy):
            self._count_unchanged(item.image)
        verified = self._each([item for item, _ in read if item.image.id in busy], _verify)
        for batch in batched((item for item, _ in verified), limits.MAX_PAGE_SIZE):
            self._settle(batch)

    def _locate(self, image: ExchangeImage) -> list[_Item]:
        items: dict[Path, _Item] = {}
        for file in image.files:
            try:
                path = self._path_of(file)
                is_there = path.exists()
                if self._is_watched_elsewhere(file, path) or (not is_there and _is_at(file, path)):
                    self.report.elsewhere += 1
                    self.failed.add(image.id)
                elif not is_there and not image.tags and not self._sidecars.sidecars_of(path):
                    self.report.untagged += 1
                elif not is_there and self._has_images():
                    self.report.elsewhere += 1
                elif not is_there and self._taken.setdefault(path, image.id) != image.id:
                    raise BadInput("another image has the same name, and the sidecar has its tags")
                else:
                    items.setdefault(path, _Item(image, file, path))
            except (OSError, BadInput) as error:
                self.report.problems.append(problem(Path(file.name), error))
        return list(items.values())

    def _is_watched_elsewhere(self, file: ExchangeFile, path: Path) -> bool:
        """If its path is not to be found, the service may see this folder under another name."""
        is_other = file.path and not _is_at(file, path) and Path(unescape(file.path)).exists()
        return bool(is_other and self._has_images())

    def _path_of(self, file: ExchangeFile) -> Path:
        if file.path and (watched := Path(unescape(file.path))).is_relative_to(self._root):
            return watched
        if "\0" in file.name or any(part in ("", ".", "..") for part in file.name.split("/")):
            raise BadInput("the name is not a path inside the folder")
        path, not_utf8 = self._root / file.name, self._root / unescape(file.name)
        is_escaped = any("\udc80" <= letter <= "\udcff" for letter in str(not_utf8))
        return not_utf8 if is_escaped and not path.exists() else path

    def _read(self, item: _Item) -> bool:
        """Whether there is nothing to do on either side."""
        stem = self._stems(item.path.parent).get(tag_key(item.path.stem), [])
        namesakes = [path for path in stem if path != item.path]
        item.disk = OnDisk(item.path, self._sidecars.sidecars_of(item.path), namesakes)
        now, last = Said(item.disk.metadata.keywords, []), Said(item.file.keywords, [])
        return now.agrees_with(last) and not self._rewrites(item, item.image)

    def _settle(self, items: Sequence[_Item]) -> None:
        report, dry_run = self.report, self._options.dry_run
        sightings = Sightings(files=list(map(_sighting, items)), step=report.step, dry_run=dry_run)
        agreement = self._service.take_in(sightings)
        report.step, agreed = agreement.step, {it.id: it for it in agreement.images}

        def write(item: _Item) -> list[Rewrite]:
            rewrites = self._rewrites(item, agreed[item.image.id])
            for rewrite in () if dry_run else rewrites:
                rewrite.apply()
            return rewrites

        items = [item for item in items if item.image.id in agreed]
        done = {id(item): rewrites for item, rewrites in self._each(items, write)}
        written = []
        for item in items:
            wanted, rewrites = agreed[item.image.id], done.get(id(item))
            if rewrites or wanted.added or wanted.removed:
                report.changes.append(_change(item, wanted, rewrites or []))
            if rewrites:
                report.written += 1
                written.append(FileKeywords(**item.place, keywords=_said(wanted).keywords))
            elif rewrites is not None:
                self._count_unchanged(wanted)
        if written and not dry_run:
            self._service.note(Written(files=written))

    def _rewrites(self, item: _Item, wanted: Wanted) -> list[Rewrite]:
        rewrites = item.disk.rewrites(_said(wanted), self._options.embed, self._always_sidecar)
        for rewrite in rewrites:
            real = Path(os.path.realpath(rewrite.path))
            is_same_kind = real.suffix.lower() == rewrite.path.suffix.lower()
            if not (real.is_relative_to(self._root) and is_same_kind):
                raise BadInput("a link leads out of the folder, or to another kind of file")
        return rewrites

    def _each[T](self, items: Sequence[_Item], work: Callable[[_Item], T]) -> list[tuple[_Item, T]]:
        """Side by side. The items for which it fails are reported and left out."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            futures = [pool.submit(work, item) for item in items]
        results = []
        for item, future in zip(items, futures, strict=True):
            try:
                results.append((item, future.result()))
            except (OSError, BadInput, TooLarge) as error:
                self.report.problems.append(problem(Path(item.file.name), error))
                self.failed.add(item.image.id)
        return results

    def _count_unchanged(self, image: Wanted) -> None:
        self.report.unchanged += bool(image.tags)
        self.report.untagged += not image.tags


def _verify(item: _Item) -> None:
    """Any change of metadata changes a file's hash, so then its pixels have to tell."""
    if item.disk.has_file and digest(item.path) != item.file.sha256:
        from lookalike import imaging

        with item.path.open("rb") as file:
            if imaging.decode(file).digest != item.image.pixels:
                raise BadInput("the file of that name is another image, or its picture has changed")
        item.is_changed = True


def _sighting(item: _Item) -> Sighting:
    found = item.disk.metadata
    return Sighting(
        **item.place,
        keywords=found.keywords,
        guesses=found.guesses,
        exported=found.exported,
        last=item.file.keywords[: limits.MAX_TAGS_PER_IMAGE],
        has_sidecar=found.has_sidecar,
        is_changed=item.is_changed,
    )


def _change(item: _Item, agreed: Agreed, rewrites: Sequence[Rewrite]) -> FileChange:
    before = item.disk.metadata.keywords
    after = _said(agreed).keywords if rewrites else before
    return FileChange(
        name=item.file.name,
        written=[as_text(rewrite.path.name) for rewrite in rewrites],
        added_on_disk=without(after, before),
        removed_on_disk=without(before, with_ancestors(after)),
        added_here=agreed.added,
        removed_here=agreed.removed,
    )


def _said(wanted: Wanted) -> Said:
    return Said.of(filter(None, map(one_line, wanted.tags)), list(map(one_line, wanted.guesses)))


def _is_at(file: ExchangeFile, path: Path) -> bool:
    return file.path == escape(str(path))


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_EXTENSIONS


def _images_by_stem(folder: Path) -> dict[str, list[Path]]:
    by_stem = defaultdict(list)
    for path in filter(_is_image, folder.glob("*")):
        by_stem[tag_key(path.stem)].append(path)
    return by_stem
