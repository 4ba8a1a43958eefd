"""Label sheets: the tags and attributes that a CSV or JSON Lines file gives to image files."""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.files import cells
from lookalike.files.folders import LocalImage, as_text, problem
from lookalike.files.locator import Locator
from lookalike.files.sheets import Row, read_rows
from lookalike.tags import distinct

Attributes = dict[str, str | int | float | bool]


@dataclass(frozen=True, slots=True)
class Label:
    """What a sheet says of one file. `id` is set in exports, where names need not be unique."""

    file: str
    tags: list[str]
    attributes: Attributes
    line: int
    id: str = ""

    def merged_with(self, other: "Label") -> "Label":
        for key, value in other.attributes.items():
            if self.attributes.get(key, value) != value:
                raise BadInput(
                    f"lines {self.line} and {other.line} give {self.file!r} two values for "
                    f"{key!r}: {self.attributes[key]!r} and {value!r}"
                )
        tags = distinct(self.tags + other.tags)
        return _checked(replace(self, tags=tags, attributes=self.attributes | other.attributes))


@dataclass
class Matched:
    """`unmatched` rows name no image; `problems` tell of the rows that could mean several."""

    labels: dict[LocalImage, Label] = field(default_factory=dict)
    unmatched: list[Label] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_labels(path: Path) -> list[Label]:
    """One label for each file, in the sheet's order. BadInput names the line and the cause."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
        is_json = path.suffix.lower() == ".jsonl" or re.match(r'\s*\[?\s*\{\s*"', text)
        labels: dict[tuple[str, str], Label] = {}
        for label in _from_json_lines(text) if is_json else _from_sheet(text):
            key = label.file, label.id
            labels[key] = labels[key].merged_with(label) if key in labels else _checked(label)
        return list(labels.values())
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f'{as_text(path)}: line {line} is not UTF-8 text; save the sheet as "CSV UTF-8"'
        ) from error
    except (OSError, BadInput) as error:
        raise BadInput(problem(path, error)) from error


def match_labels(
    labels: Sequence[Label], images: Sequence[LocalImage], sheet_path: Path
) -> Matched:
    """Give each label to the one image that it names, and account for every other label."""
    matched = Matched()
    locator = Locator(images, sheet_path)
    rows_for_name = Counter(label.file for label in labels)
    digest = cache(_digest)
    for label in labels:
        candidates = locator.locate(label.file)
        if label.id and (len(candidates) > 1 or rows_for_name[label.file] > 1):
            candidates = [image for image in candidates if digest(image) == label.id]
        elif len(candidates) > 1:
            first, second = (as_text(image.path) for image in candidates[:2])
            matched.problems.append(
                f"{as_text(sheet_path)}: line {label.line}: {label.file!r} could be {first} or "
                f"{second}, so the row was not used; give more of the path"
            )
            continue
        if not candidates:
            matched.unmatched.append(label)
        for image in candidates:
            try:
                earlier = matched.labels.get(image)
                matched.labels[image] = earlier.merged_with(label) if earlier else label
            except BadInput as error:
                raise BadInput(problem(sheet_path, error)) from error
    return matched


def _digest(image: LocalImage) -> str | None:
    try:
        with image.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None  # the file fails, with its cause, when it is read for its pixels


def _from_sheet(text: str) -> list[Label]:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInput(f'line {line} holds a NUL byte; save the sheet as "CSV UTF-8"')
    rows = list(read_rows(text))
    _refuse_lists_with_other_separators(rows)
    return [_from_row(row) for row in rows]


def _from_row(row: Row) -> Label:
    values = dict(row.cells)
    image_id = values.pop(cells.ID, "").strip()
    file = values.pop(cells.FILE, "")
    if not image_id:  # typed by a person; an export spells each name exactly
        file = file.strip().replace("\\", "/")
    tags = cells.split_tags(cells.unguard(values.pop(cells.TAGS, "")))
    attributes: Attributes = {key: text.strip() for key, text in values.items() if text.strip()}
    packed = values.get(cells.ATTRIBUTES, "").strip()
    if re.match(r'\{\s*["}]', packed):
        del attributes[cells.ATTRIBUTES]
        attributes = (
            _attributes(_parse_json(cells.unguard(packed), row.line), row.line) | attributes
        )
    return Label(cells.unguard(file), distinct(tags), attributes, row.line, image_id)


def _refuse_lists_with_other_separators(rows: list[Row]) -> None:
    """`Paris, France` is one tag, but is ambiguous if its parts recur and no cell has a `;`."""
    typed = {row.cells.get(cells.TAGS, ""): row.line for row in rows if cells.ID not in row.cells}
    if any(";" in cell for cell in typed):
        return
    for separator in ",|":
        parts = Counter(part.strip() for cell in typed for part in set(cell.split(separator)))
        for cell, line in typed.items():
            if separator in cell and any(parts[part.strip()] > 1 for part in cell.split(separator)):
                raise BadInput(
                    f"line {line}: is {cell[:60]!r} one tag or several? "
                    "Put ';' between tags, or after this one to keep it whole"
                )


def _from_json_lines(text: str) -> Iterator[Label]:
    for line, source in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if not source.strip():
            continue
        record = _parse_json(source, line)
        if not isinstance(record, dict):
            raise BadInput(f"line {line}: not a JSON object; JSON Lines has one on each line")
        names = record.get("names") or [record.get("name") or record.get("file")]
        tags = record.get("tags") or []
        if isinstance(tags, str):
            tags = cells.split_tags(tags)
        tags = distinct(tag.strip() for tag in _texts(tags, "tags", line) if tag.strip())
        attributes = _attributes(record.get("attributes") or {}, line)
        image_id = str(record.get("id")) if "names" in record or "name" in record else ""
        image_id = image_id if re.fullmatch("[0-9a-f]{64}", image_id) else ""
        for name in _texts(names, "name", line):
            yield Label(name, list(tags), dict(attributes), line, image_id)


def _parse_json(source: str, line: int) -> object:
    try:
        value = json.loads(source)
        json.dumps(value, ensure_ascii=False).encode()  # JSON can spell half a character
    except (ValueError, RecursionError) as error:
        raise BadInput(f"line {line}: not valid JSON ({getattr(error, 'msg', error)})") from error
    return value


def _texts(value: object, what: str, line: int) -> Iterable[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise BadInput(f"line {line}: {what!r} is missing or is not text")
    return value


def _attributes(value: object, line: int) -> Attributes:
    if not isinstance(value, dict):
        raise BadInput(f"line {line}: 'attributes' is not a JSON object")
    given = {key.strip(): item for key, item in value.items() if item is not None}
    for key, item in given.items():
        if not (isinstance(item, str | int) or (isinstance(item, float) and math.isfinite(item))):
            raise BadInput(f"line {line}: {key!r} must be text, a finite number, true or false")
    return given


def _checked(label: Label) -> Label:
    if not label.file:
        raise BadInput(f"line {label.line}: the row names no file")
    longest_tag = max(map(len, label.tags), default=0)
    longest_value = max((len(str(value)) for value in label.attributes.values()), default=0)
    longest_key = max(map(len, label.attributes), default=0)
    for what, size, limit in (
        ("characters in an attribute's name", longest_key, limits.MAX_TAG_LENGTH),
        ("tags", len(label.tags), limits.MAX_TAGS_PER_IMAGE),
        ("characters in a tag", longest_tag, limits.MAX_TAG_LENGTH),
        ("attributes", len(label.attributes), limits.MAX_ATTRIBUTES_PER_IMAGE),
        ("characters in an attribute", longest_value, limits.MAX_ATTRIBUTE_LENGTH),
    ):
        if size > limit:
            raise BadInput(f"line {label.line}: {size:,} {what}; the limit is {limit:,}")
    return label
