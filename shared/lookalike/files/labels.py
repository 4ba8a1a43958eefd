"""Label sheets: the tags and attributes that a CSV or JSON Lines file gives to image files."""

import ast
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from lookalike import limits
from lookalike.errors import BadInput
from lookalike.files import cells
from lookalike.files.folders import LocalImage, as_text, digest, problem
from lookalike.files.locator import Locator
from lookalike.files.sheets import Row, column_names, read_rows
from lookalike.tags import distinct, tag_key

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
    id_of = cache(digest)
    for label in labels:
        candidates = locator.locate(label.file)
        if label.id:
            named, candidates = candidates, [it for it in candidates if id_of(it.path) == label.id]
            if len(named) == rows_for_name[label.file] == 1 and not candidates:
                matched.problems.append(
                    f"{as_text(sheet_path)}: line {label.line}: {as_text(named[0].path)} is not "
                    "the file that was exported, so the row was not used; remove its id to use it"
                )
                continue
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
    cell = cells.unguard(values.pop(cells.TAGS, ""))
    listed = None if image_id else _printed_list(cell)
    tags = cells.split_tags(cell) if listed is None else listed
    attributes: Attributes = {key: text.strip() for key, text in values.items() if text.strip()}
    packed = values.get(cells.ATTRIBUTES, "").strip()
    if re.match(r'\{\s*["}]', packed):
        del attributes[cells.ATTRIBUTES]
        attributes = (
            _attributes(_parse_json(cells.unguard(packed), row.line), row.line) | attributes
        )
    return Label(cells.unguard(file), distinct(tags), attributes, row.line, image_id)


def _printed_list(cell: str) -> list[str] | None:
    """The tags of `['cat', 'dog']`, as a data frame saves a list."""
    if re.fullmatch(r"""\s*\[(\s*['"].*)?\]\s*""", cell, re.S):
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            items = ast.literal_eval(cell.strip())
            if all(isinstance(item, str) for item in items):
                return [item.strip() for item in items if item.strip()]
    return None


def _refuse_lists_with_other_separators(rows: list[Row]) -> None:
    """`Paris, France` is one tag, unless no cell has a `;` and commas seem to do its work."""
    typed = {row.cells.get(cells.TAGS, ""): row.line for row in rows if cells.ID not in row.cells}
    typed = {cell: line for cell, line in typed.items() if cell and _printed_list(cell) is None}
    if any(";" in cell for cell in typed):
        return
    for separator in ",|":
        split = {cell: {*map(tag_key, cell.split(separator))} for cell in typed}
        uses = Counter(part for parts in split.values() for part in parts)
        lists = {cell: line for cell, line in typed.items() if separator in cell}
        are_usual = len(lists) > max(1, len(typed) / 2)
        for cell, line in lists.items():
            if are_usual or any(uses[part] > 1 for part in split[cell]):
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
        others = {}
        if "names" not in record:  # not an export, so its keys are a sheet's columns
            record = dict(zip(column_names(list(record)), record.values(), strict=True))
            own = (cells.FILE if cells.FILE in record else "name", cells.TAGS, cells.ATTRIBUTES)
            flat = (pair for pair in record.items() if not isinstance(pair[1], list | dict))
            others = {key: value for key, value in flat if key not in own}
        names = record.get("names") or [record.get("file") or record.get("name")]
        tags = record.get("tags") or []
        if isinstance(tags, str):
            tags = cells.split_tags(tags)
        tags = distinct(tag.strip() for tag in _texts(tags, "tags", line) if tag.strip())
        attributes = _attributes(record.get("attributes") or {}, line) | _attributes(others, line)
        image_id = str(record.get("id")) if "names" in record else ""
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
