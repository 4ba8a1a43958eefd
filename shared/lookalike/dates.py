"""Dates on a wall clock, as numbers that sort: 2024-01-31T10:26:12 is 20240131102612."""

import re
from datetime import datetime

_DATE = re.compile(
    r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:[T ](\d\d)(?::(\d\d)(?::(\d\d))?)?)?)?)?", re.ASCII
)
_DIGITS = 14


def span(date: object) -> tuple[int, int] | None:
    """The first and last number of all that a date covers, such as `2012` or `2012-05-17T14`.

    None if it is no date.
    """
    if not (found := _DATE.fullmatch(str(date))):
        return None
    parts = [part for part in found.groups() if part]
    year, month, day, hour, minute, second = [*map(int, parts), 1, 1, 1, 1, 1][:6]
    try:
        datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    digits = "".join(parts)
    return int(digits.ljust(_DIGITS, "0")), int(digits.ljust(_DIGITS, "9"))


def moment(text: str) -> int | None:
    """The number of a text that starts with a date of a day or finer. A time zone is ignored."""
    found = _DATE.match(text)
    if not found or not found[3] or (found.end() < len(text) and not found[5]):
        return None
    return int("".join(found.groups("00")))
