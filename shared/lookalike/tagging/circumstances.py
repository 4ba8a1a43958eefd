"""When and where each picture of a collection was taken, and where it is kept."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from lookalike.arrays import Rows
from lookalike.retrieval.growing import with_room

Group = tuple[Literal["day", "folder", "place"], str]
Position = tuple[float, float]  # degrees north and east
Points = NDArray[np.float64]

_EARTH_KM = 6_371


class Circumstances:
    def __init__(self) -> None:
        self.positioned = BitMap()
        self.version = 0  # changes when a picture gets a place
        self._members: defaultdict[Group, BitMap] = defaultdict(BitMap)
        self._groups: list[tuple[Group, ...]] = []  # by row; equal ones are one object
        self._known: dict[tuple[Group, ...], tuple[Group, ...]] = {}
        self._positions = np.zeros(0, np.complex64)

    def put(
        self,
        row: int,
        folder: str,
        taken: str | None = None,
        position: Position | None = None,
        places: Iterable[str] = (),
    ) -> None:
        """`taken` begins with the date. `places` are the keys of a city, region and country."""
        days: list[Group] = [("day", taken[:10])] if taken and len(taken) >= 10 else []
        groups: tuple[Group, ...] = (*days, ("folder", folder), *(("place", it) for it in places))
        self._groups += [()] * (row + 1 - len(self._groups))
        if groups != self._groups[row]:
            self.remove(row)
            self.version += groups[-1][0] == "place"
        self.positioned.discard(row)
        self._groups[row] = self._known.setdefault(groups, groups)
        for group in groups:
            self._members[group].add(row)
        if position:
            self._positions = with_room(self._positions, row + 1)
            self._positions[row] = complex(*map(math.radians, position))
            self.positioned.add(row)

    def remove(self, row: int) -> None:
        if row < len(self._groups):
            for group in self._groups[row]:
                self._members[group].discard(row)
            self._groups[row] = ()
            self.positioned.discard(row)

    def company(self, row: int, examples: BitMap) -> BitMap:
        """The examples of the same day or, if that has none, of the same folder."""
        for group in self._groups[row]:
            if group[0] != "place" and len(found := self._members[group] & examples) > (
                row in found
            ):
                return found
        return BitMap()

    def knows_place(self, row: int) -> bool:
        return row in self.positioned or bool(self.places_of(row))

    def places_of(self, row: int) -> list[str]:
        return [name for kind, name in self._groups[row] if kind == "place"]

    def taken_in(self, place: str) -> BitMap:
        return self._members.get(("place", place)) or BitMap()

    def points(self, rows: Rows) -> Points:
        """-> (n, 3), in kilometres from the centre of the Earth, for rows that have a position."""
        positions = self._positions[rows].astype(np.complex128)
        north, east = positions.real, positions.imag
        flat = np.cos(north)
        return _EARTH_KM * np.column_stack(
            [flat * np.cos(east), flat * np.sin(east), np.sin(north)]
        )
