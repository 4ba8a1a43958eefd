"""The values of one attribute or fact, each under a code, and which of them meet a condition."""

import hashlib
import math
import operator
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike import dates
from lookalike.arrays import Mask
from lookalike.retrieval.growing import with_room
from lookalike.schemas.base import Value
from lookalike.schemas.filters import AnyOf, Bound, Comparison, One, as_number

TEXT = np.dtypes.StringDType()
OPERATORS: dict[str, Callable[[Any, Any], Mask]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}

# A dictionary of a million article numbers would take more memory than all the rest. So only this
# many values are remembered, and any other takes a new code each time that it is seen.
_REMEMBERED = 65_536


def caseless(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def digest(text: str) -> int:
    """64 bits that are the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def date_edge(comparison: str, span: tuple[float, float]) -> float:
    """After 2012 is after its end, and from 2012 is from its start."""
    return span[comparison in ("gt", "lte")]


class Values:
    """Code 0 stands for no value, and meets no condition.

    Values are equal if their texts are, since a label sheet cannot tell 2017 from "2017".
    """

    def __init__(self, ignore_case: bool) -> None:
        self.ignore_case = ignore_case
        self._count = 1
        self._codes: dict[str, int] = {}
        self._as_given: list[Value] = [""]  # of the remembered ones
        self._texts: NDArray[Any] = np.zeros(1, TEXT)
        self._digests = np.zeros(1, np.uint64)
        self._numbers = np.full(1, math.nan)
        self._moments = np.full(1, math.nan)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, code: int) -> Value:
        return self._as_given[code] if code < len(self._as_given) else str(self._texts[code])

    @property
    def digests(self) -> NDArray[np.uint64]:
        """By code. Equal values have equal digests, even if their codes differ."""
        return self._digests[: self._count]

    def code(self, value: Value) -> int:
        text = self._text(value)
        if code := self._codes.get(text):
            return code
        code, self._count = self._count, self._count + 1
        if code < _REMEMBERED:
            self._codes[text] = code
            self._as_given.append(value)
        self._texts = with_room(self._texts, self._count)
        self._digests = with_room(self._digests, self._count)
        self._numbers = with_room(self._numbers, self._count)
        self._moments = with_room(self._moments, self._count)
        number = as_number(text)
        self._texts[code], self._digests[code] = text, digest(text)
        self._numbers[code] = math.nan if number is None else number
        self._moments[code] = dates.moment(text) or math.nan
        return code

    def meeting(self, condition: One | AnyOf | Comparison) -> Mask:
        """By code. `exists` is left to the caller."""
        if not isinstance(condition, Comparison):
            met = self._equal_to_any(condition if isinstance(condition, list) else [condition])
        else:
            met = np.ones(self._count, np.bool_)
            for comparison, bound in condition.bounds.items():
                met &= self._compared(comparison, bound)
            if condition.prefix is not None:
                prefix = np.array(self._fold(condition.prefix), TEXT)
                met &= np.strings.startswith(self._texts[: self._count], prefix)
        met[0] = False
        return met

    def merged(self, counts: NDArray[np.int64]) -> NDArray[np.int64]:
        """Counts by code, with those of equal values added up under the first of their codes."""
        if self._count <= _REMEMBERED:
            return counts
        _, firsts, same = np.unique(self.digests, return_index=True, return_inverse=True)
        return np.bincount(firsts[same], counts, self._count).astype(np.int64)

    def _equal_to_any(self, wanted: AnyOf) -> Mask:
        texts = [self._text(value) for value in wanted]
        met: Mask = np.isin(self.digests, np.array([*map(digest, texts)], np.uint64))
        # The number 9.9 is a sheet's 9.90, but 7 is not the article number 007.
        numbers = [as_number(value) for value in wanted if not isinstance(value, str | bool)]
        as_great = np.flatnonzero(np.isin(self._numbers[: self._count], np.array(numbers, float)))
        met[as_great] |= ~np.strings.isdigit(np.strings.lstrip(self._texts[as_great], "-+ "))
        moments = self._moments[: self._count]
        if not np.isnan(moments).all():
            for first, last in filter(None, map(dates.span, wanted)):
                met |= (moments >= first) & (moments <= last)
        return met

    def _compared(self, comparison: str, bound: Bound) -> Mask:
        """Numbers are compared with a number, dates with a date, and other texts with a text."""
        holds = OPERATORS[comparison]
        numbers, moments = self._numbers[: self._count], self._moments[: self._count]
        if (number := as_number(bound)) is not None:
            met = holds(numbers, number)
        else:
            met = holds(self._texts[: self._count], np.array(self._text(bound), TEXT))
            met &= np.isnan(numbers) & np.isnan(moments)
        if span := dates.span(bound):
            met |= holds(moments, date_edge(comparison, span))
        return met

    def _text(self, value: Value) -> str:
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        return text.lower() if text.lower() in ("true", "false") else self._fold(text)

    def _fold(self, text: str) -> str:
        return caseless(text) if self.ignore_case else text
