"""Label files: the tags, attributes and keys that a sheet or a data set gives to image files."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from lookalike.errors import BadInput
from lookalike.files import cells
from lookalike.files.folders import problem
from lookalike.files.labels import coco, objects, parquet, table, yolo
from lookalike.files.labels.label import Attributes, Label
from lookalike.files.labels.matching import Matched, match_labels
from lookalike.files.walking import as_text

__all__ = ["Attributes", "Label", "Matched", "match_labels", "read_labels", "repeated_key"]


def read_labels(path: Path) -> list[Label]:
    """One label for each file and key, in the order given. BadInput names the place and the cause.

    A folder is a YOLO data set, or holds COCO or Parquet files.
    """
    labels = [label for part in _parts(path) for label in _read(part)]
    return [replace(it, key="") for it in labels] if repeated_key(labels) else labels


def repeated_key(labels: Iterable[Label]) -> tuple[Label, Label] | None:
    """Two files with one value in the column `key`, which is then only an attribute.

    As keys, the second would replace the first, and a sheet of musical keys would lose pictures.
    """
    first: dict[str, Label] = {}
    for label in labels:
        value = "" if label.id else str(label.attributes.get(cells.KEY, ""))
        if value and first.setdefault(value, label).file != label.file:
            return first[value], label
    return None


def _parts(path: Path) -> list[Path]:
    if not path.is_dir() or yolo.description_in(path):
        return [path]
    if parts := sorted([*path.glob("[!.]*.json"), *path.glob("[!.]*.parquet")]):
        return parts
    raise BadInput(
        f"{as_text(path)}: the folder holds no COCO or Parquet file, and no data.yaml or "
        "classes.txt that names YOLO's classes"
    )


def _read(path: Path) -> list[Label]:
    try:
        labels: dict[tuple[str, str, str], Label] = {}
        for label in _by_format(path):
            same = label.file, label.id, label.key
            labels[same] = labels[same].merged_with(label) if same in labels else label.checked()
        return list(labels.values())
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f'{as_text(path)}: line {line} is not UTF-8 text; save it as UTF-8, or "CSV UTF-8"'
        ) from error
    except (OSError, BadInput) as error:
        raise BadInput(problem(path, error)) from error


def _by_format(path: Path) -> Iterable[Label]:
    if description := yolo.description_in(path):
        return yolo.read(description)
    if parquet.is_parquet(path):
        return parquet.read(path)
    text = path.read_bytes().decode("utf-8-sig")
    if path.suffix.lower() == ".jsonl":
        return objects.read_lines(text)
    if path.suffix.lower() == ".json" or re.match(r'\s*\[?\s*\{\s*"', text):
        return coco.read(text, path) if coco.is_coco(text) else objects.read_lines(text)
    return table.read(text)
