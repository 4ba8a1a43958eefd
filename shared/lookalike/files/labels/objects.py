"""Labels from objects with named fields: the lines of JSON Lines, and the rows of Parquet."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from lookalike.errors import BadInput
from lookalike.files import cells
from lookalike.files.labels.label import Attributes, Label
from lookalike.files.sheets import column_names
from lookalike.tags import distinct


def read_lines(text: str) -> Iterator[Label]:
    for line, source in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if not source.strip():
            continue
        fields = parse_json(source, f"line {line}")
        if not isinstance(fields, dict):
            raise BadInput(f"line {line}: not a JSON object; JSON Lines has one on each line")
        if "names" in fields:
            yield from _from_export(fields, line)
        else:
            names = column_names(list(fields))
            yield from_columns(dict(zip(names, fields.values(), strict=True)), line, "line")


def from_columns(fields: dict[str, Any], line: int, unit: str) -> Label:
    """`fields` are named as a sheet's columns are. Objects and lists of numbers are passed over."""
    place = f"{unit} {line}"
    file = fields.pop(cells.FILE if cells.FILE in fields else "name", None)
    if not isinstance(file, str):
        raise BadInput(f"{place}: 'file' is missing or is not text")
    tags = _tags(fields.pop(cells.TAGS, None), place)
    guesses = _tags(fields.pop(cells.BULK_TAGS, None), place)
    packed = attributes_of(fields.pop(cells.ATTRIBUTES, None) or {}, place)
    key = "" if fields.get(cells.KEY) is None else str(fields[cells.KEY]).strip()
    if image_id := fields.get(cells.ID):  # an export, whose other columns are the file's facts
        return Label(file, tags, packed, line, str(image_id), key, unit).guessing(guesses)
    plain = {name: value for name, value in fields.items() if _is_plain(value)}
    attributes = packed | attributes_of(plain, place)
    key = key if cells.KEY in plain else ""
    return Label(file, tags, attributes, line, "", key, unit).guessing(guesses)


def parse_json(source: str, place: str) -> object:
    try:
        value = json.loads(source)
        json.dumps(value, ensure_ascii=False).encode()  # JSON can spell half a character
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{place}: not valid JSON ({getattr(error, 'msg', error)})") from error
    return value


def attributes_of(value: object, place: str) -> Attributes:
    if not isinstance(value, dict):
        raise BadInput(f"{place}: 'attributes' is not a JSON object")
    given = {name.strip(): item for name, item in value.items() if item not in (None, [])}
    for name, item in given.items():
        if not all(map(is_scalar, item if isinstance(item, list) else [item])):
            raise BadInput(
                f"{place}: {name!r} must be text, a finite number, true, false or a list of these"
            )
    return given


def is_scalar(value: object) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _is_plain(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return not isinstance(value, dict)


def _tags(value: object, place: str) -> list[str]:
    """A class may be a number."""
    items = cells.split_tags(value) if isinstance(value, str) else value
    items = [] if items is None else items if isinstance(items, list) else [items]
    if not all(type(item) in (str, int) for item in items):
        raise BadInput(f"{place}: 'tags' must be text, a whole number or a list of these")
    return distinct(filter(None, (str(item).strip() for item in items)))


def _from_export(image: dict[str, Any], line: int) -> Iterator[Label]:
    place = f"line {line}"
    tags = _tags(image.get("tags"), place)
    files = image.get("files")
    if files is None and isinstance(image["names"], list):  # the first release exported none
        shared = {"sha256": image.get("id"), "attributes": image.get("attributes")}
        files = [{"name": name, **shared} for name in image["names"] or [image.get("name")]]
    for file in files if isinstance(files, list) else [None]:
        if not isinstance(file, dict) or not isinstance(file.get("name"), str):
            raise BadInput(f"{place}: 'name' is missing or is not text")
        sha256 = str(file.get("sha256"))
        sha256 = sha256 if re.fullmatch("[0-9a-f]{64}", sha256) else ""
        attributes = attributes_of(file.get("attributes") or {}, place)
        label = Label(file["name"], tags, attributes, line, sha256, str(file.get("key") or ""))
        yield label.guessing(_tags(image.get(cells.BULK_TAGS), place))
