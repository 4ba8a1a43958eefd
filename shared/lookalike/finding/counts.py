"""How many of the selected images have each value, and which images share one."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Mask
from lookalike.finding.columns import ListColumn
from lookalike.finding.table import Selection, Table, folder_path
from lookalike.schemas.base import Value
from lookalike.tags import tag_key

DATES = ("taken", "year", "month", "day")  # `taken` is counted by year
FACTS = ("camera", "lens", "city", "region", "country", "rating", "width", "height", "frames")

Counts = dict[Value, int]


def of_fact(table: Table, selection: Selection, name: str) -> Counts:
    """`name` is one of `DATES` or `FACTS`."""
    rows = np.flatnonzero(selection.rows)
    if name in table.texts:
        return table.texts[name].counts(rows)
    if name in ("taken", "year"):
        years: Counter[Value] = Counter()
        for month, count in table.texts["month"].counts(rows).items():
            years[str(month)[:4]] += count
        return years
    numbers = table.numbers["taken" if name == "day" else name].numbers.take(rows)
    known = numbers[~np.isnan(numbers)].astype(np.int64)
    values, counts = np.unique(known // 10**6 if name == "day" else known, return_counts=True)
    return {
        f"{it // 10_000:04}-{it // 100 % 100:02}-{it % 100:02}" if name == "day" else it: count
        for it, count in zip(values.tolist(), counts.tolist(), strict=True)
    }


def of_attribute(table: Table, selection: Selection, name: str, most: int) -> Counts:
    column = table.attributes.get(tag_key(name)) or ListColumn()
    return _of_values(table, column, _files(table, selection), most)


def of_folders(table: Table, selection: Selection, within: str | None, most: int) -> Counts:
    """Of the folders directly in the one that the selection was limited to."""
    column = table.folders_at(len(folder_path(within)))
    counts = _of_values(table, column, _files(table, selection), most)
    return {str(path).removesuffix("/"): count for path, count in counts.items()}


def of_attribute_names(table: Table, selection: Selection) -> Counts:
    files, counts = _files(table, selection), Counts()
    for key, column in table.attributes.items():
        rows = table.row_of_file.take(column.files[files.take(column.files)])
        if len(rows):  # an image's entries are neighbours
            counts[table.spellings[key]] = 1 + int(np.count_nonzero(rows[1:] != rows[:-1]))
    return counts


def groups(table: Table, selection: Selection, name: str) -> NDArray[np.uint64]:
    """By row, a number for the first value that a selected file has of the attribute, or 0."""
    column = table.attributes.get(tag_key(name)) or ListColumn()
    entries = np.flatnonzero(_files(table, selection).take(column.files))
    rows = table.row_of_file.take(column.files.take(entries))
    firsts = np.flatnonzero(np.diff(rows, prepend=-1))
    found = np.zeros(table.size, np.uint64)
    found[rows.take(firsts)] = column.values.digests.take(column.codes.take(entries.take(firsts)))
    return found


def _files(table: Table, selection: Selection) -> Mask:
    candidates = table.alive if selection.files is None else selection.files
    return candidates & selection.rows.take(table.row_of_file)


def _of_values(table: Table, column: ListColumn, files: Mask, most: int) -> Counts:
    """An image counts once for a value, however many of its files and list items have it."""
    entries = np.flatnonzero(files.take(column.files))
    rows, codes = table.row_of_file.take(column.files.take(entries)), column.codes.take(entries)
    follows = np.diff(rows, prepend=-1) == 0  # an image's entries are neighbours
    several = np.flatnonzero(follows | np.roll(follows, -1))
    digests = column.values.digests.take(codes[several])
    _, firsts = np.unique(digests + rows[several].astype(np.uint64), return_index=True)
    counts = np.bincount(codes, minlength=len(column.values))
    np.subtract.at(counts, codes[np.delete(several, firsts)], 1)
    counts = column.values.merged(counts)
    used = np.flatnonzero(counts)
    commonest = used[np.argsort(-counts[used], kind="stable")[:most]]
    return {column.values[code]: int(counts[code]) for code in commonest.tolist()}
