"""Everything that the disk says about a set of images, short of opening them."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lookalike.files.folders import find_images
from lookalike.files.labels import (
    Attributes,
    Label,
    Matched,
    match_labels,
    read_labels,
    repeated_key,
)
from lookalike.files.sidecars import SidecarIndex
from lookalike.files.walking import as_text
from lookalike.limits import MAX_TAG_LENGTH, MAX_TAGS_PER_IMAGE
from lookalike.tags import distinct


@dataclass(frozen=True, slots=True)
class GatheredImage:
    path: Path
    name: str
    tags: list[str]  # from the sheet and the folder's name
    sidecars: list[Path]
    attributes: Attributes
    key: str | None = None  # a file that has several keys is gathered once for each
    guesses: list[str] = field(default_factory=list)  # further tags, accepted in bulk


@dataclass(frozen=True)
class Gathered:
    images: list[GatheredImage]
    passed_over: Counter[str]
    problems: list[str]
    unmatched: list[Label]
    notes: list[str]


def folder_tags(name: str) -> list[str]:
    """A folder's name as a tag, if it can be one."""
    tag = re.sub(r"[\x00-\x1f\x7f]+", " ", name).strip()
    return [tag] if 0 < len(tag) <= MAX_TAG_LENGTH else []


def gather(
    paths: Sequence[Path], labels: Path | None = None, tags_from_folder: bool = False
) -> Gathered:
    """The images under `paths`, each with its sidecars and the tags of its row and its folder.

    Raises BadInput if the label sheet cannot be read, or is for other pictures. Anything
    else is one of `problems`.
    """
    rows = read_labels(labels) if labels else []
    found = find_images(paths)
    matched = match_labels(rows, found.images, labels) if labels else Matched()
    problems = found.problems + matched.problems
    sidecars = SidecarIndex()
    images = []
    for image, label in ((it, row) for it in found.images for row in matched.of(it)):
        tags = list(label.tags) if label else []
        own = sidecars.sidecars_of(image.path)
        if tags_from_folder:
            folder = Path(os.path.normpath(image.path.absolute())).parent
            tags += folder_tags(as_text(folder.name))
        tags = distinct(tags)
        if len(tags) > MAX_TAGS_PER_IMAGE:
            problems.append(f"{image.name}: only the first {MAX_TAGS_PER_IMAGE:,} tags are used")
            del tags[MAX_TAGS_PER_IMAGE:]
        attributes = dict(label.attributes) if label else {}
        key = label.key if label and label.key else None
        guesses = label.guesses if label else []
        images.append(GatheredImage(image.path, image.name, tags, own, attributes, key, guesses))
    notes = []
    if rows and not any(row.tags or row.key for row in rows):
        notes.append("The labels hold no tags, only attributes. Tags go in a column named 'tags'.")
    if pair := repeated_key(rows):
        notes.append(
            f"The labels give {pair[0].file!r} and {pair[1].file!r} one key, so the column 'key' "
            "was read as a plain attribute. Give each file its own, to replace or delete by key."
        )
    problems = list(dict.fromkeys(problems))
    return Gathered(images, found.passed_over, problems, matched.unmatched, notes)
