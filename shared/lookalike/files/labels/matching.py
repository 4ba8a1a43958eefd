"""Gives each label to the image file that it names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from lookalike.errors import BadInput
from lookalike.files.folders import LocalImage, digest, problem
from lookalike.files.labels.label import SPLIT, Label
from lookalike.files.locator import Locator
from lookalike.files.walking import as_text


@dataclass
class Matched:
    """An image has a label for each of its keys: two products may share a picture.

    `unmatched` rows name no image; `problems` tell of the rows that could mean several.
    """

    labels: dict[LocalImage, list[Label]] = field(default_factory=dict)
    unmatched: list[Label] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def of(self, image: LocalImage) -> Sequence[Label | None]:
        return self.labels.get(image, [None])


def match_labels(
    labels: Sequence[Label], images: Sequence[LocalImage], sheet_path: Path
) -> Matched:
    """Account for every label. Raises BadInput if not one of them names any of the images."""
    matched = Matched()
    locator = Locator(images, sheet_path)
    rows_for_name = Counter(label.file for label in labels)
    id_of = cache(digest)
    for label in labels:
        candidates = locator.locate(label.file)
        where = f"{as_text(sheet_path)}: {label.place}"
        if label.id:
            named, candidates = candidates, [it for it in candidates if id_of(it.path) == label.id]
            if len(named) == rows_for_name[label.file] == 1 and not candidates:
                matched.problems.append(
                    f"{where}: {as_text(named[0].path)} is not the file that was exported, so the "
                    "row was not used; remove its id to use it"
                )
                continue
        elif len(candidates) > 1 and len(candidates := _in_its_split(label, candidates)) > 1:
            first, second = (as_text(image.path) for image in candidates[:2])
            matched.problems.append(
                f"{where}: {label.file!r} could be {first} or {second}, so the row was not used; "
                "give more of the path"
            )
            continue
        if not candidates:
            matched.unmatched.append(label)
        for image in candidates:
            matched.labels.setdefault(image, []).append(label)
    if images and labels and len(matched.unmatched) == len(labels):
        raise BadInput(
            f"{as_text(sheet_path)}: these labels are for other pictures. They name files such as "
            f"{labels[0].file!r}, and the pictures have names such as {images[0].name!r}."
        )
    try:
        matched.labels = {image: _one_for_each_key(own) for image, own in matched.labels.items()}
    except BadInput as error:
        raise BadInput(problem(sheet_path, error)) from error
    return matched


def _in_its_split(label: Label, candidates: list[LocalImage]) -> list[LocalImage]:
    """Data sets number the pictures of `train2017/` and `val2017/` alike."""
    split = str(label.attributes.get(SPLIT, "")).lower()
    inside = [it for it in candidates if it.path.parent.name.lower().startswith(split)]
    return inside or candidates


def _one_for_each_key(labels: list[Label]) -> list[Label]:
    """A row without a key speaks of the file under all its keys."""
    keys = [label.key for label in labels if label.key] or [""]
    merged: dict[str, Label] = {}
    for label in sorted(labels, key=lambda label: not label.key):
        for key in [label.key] if label.key else dict.fromkeys(keys):
            merged[key] = merged[key].merged_with(label) if key in merged else label
    return list(merged.values())
