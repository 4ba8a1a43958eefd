"""Rows in a chosen order, by page."""

import base64
import json
from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Mask, Rows
from lookalike.errors import BadInput

Keys = NDArray[Any]  # by row: numbers or texts
Position = tuple[Any, int]  # a key and a row, which settles ties

_FIRST_STRIDE = 4_096


def to_cursor(sort: str, position: Position) -> str:
    """It holds a place in the order and not a count, so no edit of other images can shift it."""
    return base64.urlsafe_b64encode(json.dumps([sort, *position]).encode()).decode()


def from_cursor(sort: str, cursor: str) -> Position:
    try:
        made_for, key, row = json.loads(base64.urlsafe_b64decode(cursor))
    except ValueError, TypeError, RecursionError:
        made_for = key = row = None
    key_type = str if sort.endswith("name") else float
    if made_for != sort or not isinstance(key, key_type) or not isinstance(row, int):
        raise BadInput("cursor: Send the `cursor` of the page before, with the same `sort`.")
    return key, row


class Order:
    """Rows sorted by key and then by row. It is mended when next read, after keys have changed."""

    def __init__(self) -> None:
        self._rows = np.zeros(0, np.int32)
        self._moved: set[int] = set()

    def note_change(self, row: int) -> None:
        if row < len(self._rows):
            self._moved.add(row)

    def page(
        self, keys: Keys, wanted: Mask, skip: int, count: int, after: Position | None, falling: bool
    ) -> Rows:
        """Up to `count` of the wanted rows that follow `after`, less the first `skip` of them."""
        self._mend(keys)
        rows = self._rows
        if after:
            find = bisect_left if falling else bisect_right
            at = find(rows, after, key=lambda row: position_of(keys, row))
            rows = rows[:at] if falling else rows[at:]
        if falling:
            rows = rows[::-1]
        found: list[NDArray[np.int32]] = [rows[:0]]
        start, stride, lacking = 0, _FIRST_STRIDE + skip, skip + count
        while start < len(rows) and lacking > 0:
            stretch = rows[start : start + stride]
            found.append(stretch[wanted.take(stretch)])
            start, stride, lacking = start + stride, 4 * stride, lacking - len(found[-1])
        return np.concatenate(found)[skip : skip + count].astype(np.int64)

    def _mend(self, keys: Keys) -> None:
        new = range(len(self._rows), len(keys))
        if 32 * (len(self._moved) + len(new)) > len(keys):
            self._rows = np.argsort(keys, kind="stable").astype(np.int32)
        elif self._moved or new:
            rows = self._rows
            if self._moved:
                rows = rows[~np.isin(rows, list(self._moved))]
            arriving = sorted(position_of(keys, row) for row in (*self._moved, *new))
            places = [
                bisect_left(rows, it, key=lambda row: position_of(keys, row)) for it in arriving
            ]
            self._rows = np.insert(rows, places, [row for _, row in arriving])
        self._moved.clear()


def position_of(keys: Keys, row: int | np.integer) -> Position:
    return keys.item(row), int(row)
