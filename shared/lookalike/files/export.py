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
from lookalike.files.folders import problem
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
    def attributes(self) -> Mapping[str, str | int | float | bool]: ...
    def model_dump_json(self) -> str: ...


@dataclass
class SidecarReport:
    """Counts of names: one image has a sidecar for each of its names."""

    written: int = 0
    unchanged: int = 0
    untagged: int = 0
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
    """Add each image's tags to `folder/NAME.xmp`. What cannot be done safely is reported."""
    report = SidecarReport()
    root = folder.resolve()
    index = SidecarIndex()
    owners: dict[Path, str] = {}
    for record in records:
        tags = xmp.usable(record.tags)
        for name in _names(record):
            if not tags:
                report.untagged += 1
                continue
            try:
                target = _sidecar_for(name, root, index)
                if owners.setdefault(target, record.id) != record.id:
                    raise BadInput("another image has the same name, and the sidecar has its tags")
                changed = _add_tags(target, tags)
            except (OSError, BadInput) as error:
                report.problems.append(problem(Path(f"{name}.xmp"), error))
            else:
                report.written += changed
                report.unchanged += not changed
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


def _add_tags(target: Path, tags: list[str]) -> bool:
    exists = target.exists()
    before = read_packet(target) if exists else xmp.EMPTY_PACKET
    after = xmp.add_keywords(before, tags)
    if after == before:
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(after)
            if exists:  # the owner's own work must be on disk before it replaces the only copy
                shutil.copymode(target, draft)
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True
