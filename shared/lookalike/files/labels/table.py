"""Labels from the rows of a CSV file."""

import ast
import re
from collections import Counter
from contextlib import suppress

from lookalike.errors import BadInput
from lookalike.files import cells
from lookalike.files.labels import exiftool
from lookalike.files.labels.label import Attributes, Label, Scalar
from lookalike.files.labels.objects import attributes_of, is_scalar, parse_json
from lookalike.files.sheets import Row, read_rows
from lookalike.tags import distinct, tag_key

_LIST_MARK = "[]"  # ends the name of a column whose cells are lists


def read(text: str) -> list[Label]:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInput(f'line {line} holds a NUL byte; save the sheet as "CSV UTF-8"')
    rows = list(read_rows(text))
    if rows and exiftool.wrote(rows[0]):
        rows = exiftool.as_typed(rows)
    else:
        _refuse_lists_with_other_separators(rows)
    return [_from_row(row) for row in rows]


def _from_row(row: Row) -> Label:
    values, place = dict(row.cells), f"line {row.line}"
    image_id = values.pop(cells.ID, "").strip()
    file = values.pop(cells.FILE, "")
    cell = cells.unguard(values.pop(cells.TAGS, ""))
    guesses = cells.split_tags(cells.unguard(values.pop(cells.BULK_TAGS, "")))
    if image_id:
        key, listed = cells.unguard(values.pop(cells.KEY, "")), None
    else:  # typed by a person; an export spells each name exactly
        file = file.strip().replace("\\", "/")
        key, listed = values.get(cells.KEY, "").strip(), _printed_list(cell)
    tags = cells.split_tags(cell) if listed is None else [str(tag) for tag in listed]
    attributes: Attributes = {}
    if re.match(r'\s*\{\s*["}]', values.get(cells.ATTRIBUTES, "")):
        packed = cells.unguard(values.pop(cells.ATTRIBUTES).strip())
        attributes = attributes_of(parse_json(packed, place), place)
    for name, text in values.items():
        if value := _value(name, text.strip()):
            attributes[name.removesuffix(_LIST_MARK).strip()] = value
    label = Label(cells.unguard(file), distinct(tags), attributes, row.line, image_id, key)
    return label.guessing(guesses)


def _value(column: str, cell: str) -> str | list[Scalar]:
    if (listed := _printed_list(cell)) is not None:
        return listed
    return [*cells.split_tags(cell)] if column.endswith(_LIST_MARK) else cell


def _printed_list(cell: str) -> list[Scalar] | None:
    """The items of `['cat', 'dog']`, as a data frame saves a list."""
    if re.fullmatch(r"""\s*\[(\s*['"].*)?\]\s*""", cell, re.S):
        # NumPy prints an array without commas, and Python would join its texts into one.
        with_commas = re.sub(r"(?<=[^\[\s,]')\s+(?='[^,\]])", ", ", cell.strip())
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            items = ast.literal_eval(with_commas)
            if all(map(is_scalar, items)):
                stripped = (item.strip() if isinstance(item, str) else item for item in items)
                return [item for item in stripped if item != ""]
    return None


def _refuse_lists_with_other_separators(rows: list[Row]) -> None:
    """Where no cell has a `;`, commas or bars may be doing its work."""
    typed = {row.cells.get(cells.TAGS, ""): row.line for row in rows if cells.ID not in row.cells}
    typed = {cell: line for cell, line in typed.items() if cell and _printed_list(cell) is None}
    if any(";" in cell for cell in typed):
        return
    for cell in [*_lists_with_commas(list(typed)), *_lists_with_bars(list(typed))]:
        raise BadInput(
            f"line {typed[cell]}: is {cell[:60]!r} one tag or several? "
            "Put ';' between tags, or after this one to keep it whole"
        )


def _lists_with_commas(typed: list[str]) -> list[str]:
    """`Paris, France` is one tag, unless its parts recur or most cells are like it."""
    parts = {cell: {*map(tag_key, cell.split(","))} for cell in typed}
    uses = Counter(part for own in parts.values() for part in own)
    lists = [cell for cell in typed if "," in cell]
    are_usual = len(lists) > max(1, len(typed) / 2)
    return [cell for cell in lists if are_usual or any(uses[part] > 1 for part in parts[cell])]


def _lists_with_bars(typed: list[str]) -> list[str]:
    """`cat|dog` is a path, unless `dog` begins another: the top of a tree lies below nothing."""
    levels = {cell: [*map(tag_key, cell.split("|"))] for cell in typed if "|" in cell}
    tops = {own[0] for own in levels.values()}
    return [cell for cell, own in levels.items() if tops.intersection(own[1:]) - {own[0]}]
