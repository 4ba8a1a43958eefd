"""The output of `exiftool -csv`, which joins lists with commas and has several for keywords."""

import re

from lookalike.files import cells
from lookalike.files.sheets import Row
from lookalike.tags import path_of, without_flat_copies

_FLAT = {cells.TAGS, "subject", "keywords", "xpkeywords"}
_BETWEEN_LEVELS = {"hierarchicalsubject": "|", "tagslist": "/"}
_WHOLE_DUMP = "exiftoolversion"  # printed only when no fields were asked for
_ABSENT = "-"  # with the option -f


def wrote(row: Row) -> bool:
    return re.sub(r"[\s_]", "", row.file_heading) == "sourcefile"


def as_typed(rows: list[Row]) -> list[Row]:
    """With all keywords in one cell. Of a whole dump, the hundreds of other fields are left out."""
    lists = _FLAT | _BETWEEN_LEVELS.keys()
    keywords = [text for row in rows for name, text in row.cells.items() if _field(name) in lists]
    windows = {text for row in rows for name, text in row.cells.items() if "xpkeywords" in name}
    has_own_separator = any(";" in text and text not in windows for text in keywords)  # by -sep
    return [_as_typed(row, ";" if has_own_separator else ", |;") for row in rows]


def _as_typed(row: Row, separator: str) -> Row:
    flat: list[str] = []
    paths: list[list[str]] = []
    others = {}
    for name, text in row.cells.items():
        items = [item.strip() for item in re.split(separator, text) if item.strip()]
        if text.strip() == _ABSENT:
            continue
        if _field(name) in _FLAT:
            flat += items
        elif between := _BETWEEN_LEVELS.get(_field(name)):
            paths += [item.split(between) for item in items]
        else:
            others[name] = text
    if _WHOLE_DUMP in map(_field, others):
        others = {cells.FILE: others[cells.FILE]}
    tags = without_flat_copies([*map(path_of, paths), *flat])
    return Row(row.line, others | {cells.TAGS: cells.join_tags(tags)}, row.file_heading)


def _field(column: str) -> str:
    """Without the group that the option -G puts before it."""
    return column.rpartition(":")[2]
