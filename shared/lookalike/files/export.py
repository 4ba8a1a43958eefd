"""Tags on their way out: CSV, JSON Lines and XMP sidecars."""

import csv
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TextIO

from lookalike.errors import BadInput
from lookalike.files import cells, xmp
from lookalike.files.folders import digest, problem
from lookalike.files.formats import IMAGE_EXTENSIONS
from lookalike.files.sidecars import SidecarIndex, read_packet
from lookalike.tags import tag_key


class Record(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def names(self) -> Sequence[str]: ...
    @property
    def tags(self) -> Sequence[str]: ...
    @property
    def attributes(self) -> Mapping[str, object]: ...
    def model_dump_json(self) -> str: ...


@dataclass
class SidecarReport:
    """Counts of names: one image has a sidecar for each of its names."""

    written: int = 0
    unchanged: int = 0
    untagged: int = 0
    elsewhere: int = 0  # not in this folder
    problems: list[str] = field(default_factory=list)


def write_csv(records: Iterable[Record], stream: TextIO) -> None:
    """One row for each name of each image. Open `stream` as UTF-8 with `newline=""`."""
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
    csv.writer(stream).writerow([cells.FILE, cells.TAGS, cells.ATTRIBUTES, cells.ID])
    for record in records:
        tags = cells.join_tags(record.tags)
        attributes = json.dumps(dict(record.attributes), ensure_ascii=False)
        for name in _names(record):
            row = [name, tags, attributes if record.attributes else "", record.id]
            writer.writerow(map(cells.guard, row))


def write_jsonl(records: Iterable[Record], stream: TextIO) -> None:
    for record in records:
        stream.write(record.model_dump_json() + "\n")


def write_sidecars(records: Iterable[Record], folder: Path) -> SidecarReport:
    """Add each image's tags to `folder/NAME.xmp`. What cannot be done safely is reported.

    In a folder with images, a sidecar is written only beside the very file that it is for.
    """
    report, root, index = SidecarReport(), folder.resolve(), SidecarIndex()
    beside_images = any(path.suffix.lower() in IMAGE_EXTENSIONS for path in root.rglob("*"))
    owners: dict[Path, str] = {}
    for record in records:
        tags = xmp.usable(record.tags)
        for name in _names(record):
            if not tags:
                report.untagged += 1
                continue
            try:
                target, image = _sidecar_for(name, root, index), root / name
                if beside_images and not image.exists():
                    report.elsewhere += 1
                    continue
                packet = _with_tags(target, tags)
                if packet and image.exists() and digest(image) != record.id:
                    raise BadInput("the file of that name is another image, or has been changed")
                if not image.exists() and owners.setdefault(target, record.id) != record.id:
                    raise BadInput("another image has the same name, and the sidecar has its tags")
                if packet:
                    _replace(target, packet)
            except (OSError, BadInput) as error:
                report.problems.append(problem(Path(f"{name}.xmp"), error))
            else:
                report.written += bool(packet)
                report.unchanged += not packet
    if report.elsewhere and not (report.written or report.unchanged):
        report.problems.append(
            "No tagged image is there. Name the folder that they were added from."
        )
    return report


def _names(record: Record) -> list[str]:
    return list(dict.fromkeys([record.name, *record.names]))


def _sidecar_for(name: str, root: Path, index: SidecarIndex) -> Path:
    if "\0" in name or any(part in ("", ".", "..") for part in name.split("/")):
        raise BadInput("the name is not a path inside the folder")
    image = root / name
    # Never `a.xmp`, which `a.jpg` may share with `a.png`.
    own = (path for path in index.sidecars_of(image) if tag_key(path.stem) == tag_key(image.name))
    sidecar = next(own, root / f"{name}.xmp")
    target = Path(os.path.realpath(sidecar))
    if not target.is_relative_to(root) or target.suffix.lower() != ".xmp":
        raise BadInput("a link leads out of the folder, or to a file that is no sidecar")
    return target


def _with_tags(target: Path, tags: list[str]) -> bytes | None:
    """None if the sidecar has them all."""
    before = read_packet(target) if target.exists() else xmp.EMPTY_PACKET
    after = xmp.add_keywords(before, tags)
    return None if after == before else after


def _replace(target: Path, packet: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(packet)
            if (
                target.exists()
            ):  # the owner's own work must be on disk before it replaces the only copy
                shutil.copymode(target, draft)
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
