"""A table as spreadsheets save it: finds the separator and the header, and yields named cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from lookalike.errors import BadInput
from lookalike.files.cells import FILE, TAGS
from lookalike.limits import MAX_JSON_BYTES

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50
# The first of these that a sheet has is the column. Any others stay attributes.
_SPELLINGS = {
    FILE: ("file", "sourcefile", "path", "filepath", "imagepath", "filename", "files", "image"),
    TAGS: ("tags", "tag", "keywords", "keyword", "labels", "label", "classes", "class", "subject"),
}


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]
    file_heading: str  # as the header spells it, in lower case


def read_rows(text: str) -> Iterator[Row]:
    """The rows below the header that are not empty, by column name in lower case."""
    lines = io.StringIO(text, newline="").readlines()
    header_line, separator, columns = _find_header(lines)
    file_heading = _split(lines[header_line - 1], separator)[columns.index(FILE)].strip().lower()
    # The csv module has no limit for one reader, and its default is below a full cell of tags.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_JSON_BYTES))
    reader = csv.reader(lines[header_line:], delimiter=separator, skipinitialspace=True)
    line = header_line + 1
    for cells in reader:
        last_line = header_line + reader.line_num
        if last_line > line or last_line == len(lines):
            _check_quotes(lines[line - 1 : last_line], separator, line)
        if any(cell.strip() for cell in cells) and not _repeats(cells, columns):
            yield Row(line, _name_cells(cells, columns, separator, line), file_heading)
        line = last_line + 1


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    candidates = []
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER), start=1):
        for separator in _SEPARATORS:
            columns = column_names(_split(line, separator))
            if FILE in columns:
                # A title or a note may hold the word "file" too; the header is more like one.
                likeness = (TAGS in columns, sum(map(bool, columns)) > 1, -number, len(columns))
                candidates.append((likeness, (number, separator, columns)))
    if not candidates:
        raise BadInput("no header with a column named 'file'; the first row should be: file,tags")
    number, separator, columns = max(candidates, key=lambda candidate: candidate[0])[1]
    for name in columns:
        if name not in ("", TAGS) and columns.count(name) > 1:
            raise BadInput(f"line {number}: two columns are named {name!r}")
    return number, separator, columns


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))


def column_names(cells: list[str]) -> list[str]:
    """In lower case, with one name for the spellings of the file's and the tags' columns."""
    names = [cell.lstrip("\ufeff").strip().lower() for cell in cells]
    squeezed = [re.sub(r"[\s_#-]", "", name) for name in names]
    for column, spellings in _SPELLINGS.items():
        if spelling := next((each for each in spellings if each in squeezed), None):
            names[squeezed.index(spelling)] = column
    numbered = (re.fullmatch(r"(tag|keyword|label)\d+", name) for name in squeezed)
    return [TAGS if is_tags else name for name, is_tags in zip(names, numbered, strict=True)]


def _repeats(cells: list[str], columns: list[str]) -> bool:
    """Whether the row is the header again, as in two sheets joined into one."""
    at = columns.index(FILE)
    return at < len(cells) and "." not in cells[at] and column_names(cells) == columns


def _check_quotes(lines: list[str], separator: str, line: int) -> None:
    """A quote that is never closed would swallow the rows below it."""
    unpadded = [re.sub('" +', '"', text) for text in lines]
    try:
        list(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if len(lines) > 1 or "end of data" in str(error):
            raise BadInput(f"line {line}: a quotation mark is opened and not closed") from error


def _name_cells(cells: list[str], columns: list[str], separator: str, line: int) -> dict[str, str]:
    named: dict[str, str] = {}
    last = max(index for index, name in enumerate(columns) if name)
    for index, cell in enumerate(cells):
        name = columns[index] if index < len(columns) else ""
        if index > last and columns[last] == TAGS and separator == ";":
            name = TAGS  # typed as a.jpg;cat;dog
        if name == TAGS and TAGS in named:
            named[TAGS] += f";{cell}"
        elif name:
            named[name] = cell
        elif cell.strip() and index > 0:  # data frames number their rows in a nameless first column
            raise BadInput(
                f"line {line}: {cell.strip()[:40]!r} is in a column that has no name; "
                f"name the column, or put quotes around a cell that holds {separator!r}"
            )
    return named
