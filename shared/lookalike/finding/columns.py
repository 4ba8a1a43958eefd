"""One fact of every image, or one attribute of every file, as arrays."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lookalike import dates
from lookalike.arrays import Mask, Rows
from lookalike.finding.values import OPERATORS, Values, date_edge
from lookalike.retrieval.growing import with_room
from lookalike.schemas.base import Value
from lookalike.schemas.filters import AnyOf, Comparison, Condition, One, Operators, as_number

Codes = NDArray[np.int32]
Test = One | AnyOf | Comparison

_FEW_CODES = 4  # up to here, comparing each is quicker than looking all up


class Column(Protocol):
    def having(self, test: Test, size: int) -> Mask:
        """Which of the first `size` images or files have a value that passes. A new array."""
        ...


def meeting(column: Column, condition: Condition | Comparison, size: int) -> Mask:
    if not isinstance(condition, Comparison):
        return column.having(condition, size)
    tests_values = bool(condition.bounds) or condition.prefix is not None
    if condition.exists is False:
        met = np.zeros(size, np.bool_) if tests_values else ~column.having(condition, size)
    elif condition.exists or tests_values:
        met = column.having(condition, size)
    else:
        met = np.ones(size, np.bool_)
    if isinstance(condition, Operators) and condition.negated is not None:
        met &= ~meeting(column, condition.negated, size)
    return met


def _among(codes: Codes, wanted: Mask) -> Mask:
    if np.count_nonzero(wanted) > _FEW_CODES:
        return wanted.take(codes)
    found = np.zeros(len(codes), np.bool_)
    for code in np.flatnonzero(wanted).tolist():
        found |= codes == code
    return found


def _recoded(values: Values, codes: Codes) -> tuple[Values, Codes]:
    """Without the values that are no longer in use."""
    kept, new_codes = Values(values.ignore_case), np.zeros(len(values), np.int32)
    for code in np.unique(codes[codes > 0]).tolist():
        new_codes[code] = kept.code(values[code])
    return kept, new_codes.take(codes)


class TextColumn:
    """At most one text for each row. Letter case is ignored."""

    def __init__(self) -> None:
        self.values = Values(ignore_case=True)
        self._codes: Codes = np.zeros(0, np.int32)

    def make_room(self, size: int) -> None:
        self._codes = with_room(self._codes, size)

    def put(self, row: int, text: str | None) -> None:
        self._codes[row] = self.values.code(text) if text else 0

    def having(self, test: Test, size: int) -> Mask:
        return _among(self._codes[:size], self.values.meeting(test))

    def counts(self, rows: Rows) -> dict[Value, int]:
        counts = np.bincount(self._codes.take(rows), minlength=len(self.values))
        counts[0] = 0
        counts = self.values.merged(counts)
        return {self.values[code]: int(counts[code]) for code in np.flatnonzero(counts).tolist()}

    def compact(self, kept: Mask) -> None:
        self.values, self._codes = _recoded(self.values, self._codes * kept)


class NumberColumn:
    """At most one number for each row, and NaN for none."""

    def __init__(self, holds_dates: bool) -> None:
        self._holds_dates = holds_dates
        self.numbers = np.zeros(0)

    def make_room(self, size: int) -> None:
        self.numbers = with_room(self.numbers, size)

    def put(self, row: int, value: str | float | None) -> None:
        if isinstance(value, str):
            value = (dates.span(value) or (None,))[0]
        self.numbers[row] = math.nan if value is None else value

    def having(self, test: Test, size: int) -> Mask:
        numbers = self.numbers[:size]
        if not isinstance(test, Comparison):
            spans = sorted({*map(self._span, test if isinstance(test, list) else [test])})
            found = np.zeros(size, np.bool_)
            for first, last in spans:
                found |= (numbers >= first) & (numbers <= last)
            return found
        bounds = [*test.bounds.items()]
        if test.prefix is not None:
            bounds += [("gte", test.prefix), ("lte", test.prefix)]
        found = np.ones(size, np.bool_) if bounds else ~np.isnan(numbers)
        for comparison, bound in bounds:
            found &= OPERATORS[comparison](numbers, date_edge(comparison, self._span(bound)))
        return found

    def _span(self, operand: One) -> tuple[float, float]:
        if self._holds_dates and (span := dates.span(operand)):
            return span
        number = as_number(operand)
        assert number is not None, "a Filter's operands suit their facts"
        return number, number


class ListColumn:
    """Any number of values for each file. Entries are only appended, in the order of the files."""

    def __init__(self) -> None:
        self.values = Values(ignore_case=False)
        self._count = 0
        self._has_lists = False
        self._files = np.zeros(0, np.int32)
        self._codes: Codes = np.zeros(0, np.int32)

    @property
    def files(self) -> NDArray[np.int32]:
        return self._files[: self._count]

    @property
    def codes(self) -> Codes:
        return self._codes[: self._count]

    def append(self, file: int, values: Sequence[Value]) -> None:
        self._has_lists |= len(values) > 1
        for value in values:
            at, self._count = self._count, self._count + 1
            if at == len(self._files):
                self._files = with_room(self._files, at + 16)
                self._codes = with_room(self._codes, at + 16)
            self._files[at], self._codes[at] = file, self.values.code(value)

    def having(self, test: Test, size: int) -> Mask:
        passing = _among(self.codes, self.values.meeting(test))
        if self._count == size and not self._has_lists:  # then entry and file have one number
            return passing
        found = np.zeros(size, np.bool_)
        found[self.files.take(np.flatnonzero(passing)).astype(np.intp)] = True
        return found

    def compact(self, kept: Mask, renumbered: NDArray[np.int32]) -> None:
        """Keep the entries of the `kept` files, under their new numbers."""
        staying = kept.take(self.files)
        self.values, self._codes = _recoded(self.values, self.codes[staying])
        self._files = renumbered.take(self.files[staying])
        self._count = len(self._files)
