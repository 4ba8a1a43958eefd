"""When and where each picture of a collection was taken, and where it is kept."""

import math
from collections import Counter, defaultdict
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from lookalike.arrays import Rows
from lookalike.retrieval.growing import with_room
from lookalike.schemas.facts import Facts
from lookalike.tags import tag_key

Group = tuple[Literal["day", "folder", "place"], str]
Points = NDArray[np.float64]

_EARTH_KM = 6_371


class Whereabouts(NamedTuple):
    point: Points | None  # (3,)
    places: list[str]  # the keys of its city, region and country

    @staticmethod
    def of(facts: Facts) -> Whereabouts | None:
        (alone := Circumstances()).put(0, "", facts)
        return alone.whereabouts(0)


class Circumstances:
    def __init__(self) -> None:
        self.positioned = BitMap()
        self.version = 0  # changes when a picture gets a place
        self._members: defaultdict[Group, BitMap] = defaultdict(BitMap)
        self._groups: list[tuple[Group, ...]] = []  # by row; equal ones are one object
        self._known: dict[tuple[Group, ...], tuple[Group, ...]] = {}
        self._uses: Counter[tuple[Group, ...]] = Counter()
        self._positions = np.zeros(0, np.complex64)

    def put(self, row: int, folder: str, facts: Facts) -> None:
        taken, north, east = facts.taken, facts.latitude, facts.longitude
        places = [tag_key(name) for name in (facts.city, facts.region, facts.country) if name]
        days: list[Group] = [("day", taken[:10])] if taken and len(taken) >= 10 else []
        groups: tuple[Group, ...] = (*days, ("folder", folder), *(("place", it) for it in places))
        self._groups += [()] * (row + 1 - len(self._groups))
        if groups != self._groups[row]:
            self.remove(row)
            self.version += bool(places)
            self._groups[row] = self._known.setdefault(groups, groups)
            self._uses[groups] += 1
            for group in groups:
                self._members[group].add(row)
        self.positioned.discard(row)
        if north is not None and east is not None:
            self._positions = with_room(self._positions, row + 1)
            self._positions[row] = complex(math.radians(north), math.radians(east))
            self.positioned.add(row)

    def remove(self, row: int) -> None:
        """A folder's or a place's name goes with its last picture."""
        if row < len(self._groups) and (groups := self._groups[row]):
            for group in set(groups):
                self._members[group].discard(row)
                if not self._members[group]:
                    del self._members[group]
            self._uses[groups] -= 1
            if not self._uses[groups]:
                del self._uses[groups], self._known[groups]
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

    def whereabouts(self, row: int) -> Whereabouts | None:
        point = self.points(np.array([row]))[0] if row in self.positioned else None
        places = [name for kind, name in self._groups[row] if kind == "place"]
        return Whereabouts(point, places) if places or point is not None else None

    def taken_in(self, place: str) -> BitMap:
        return self._members.get(("place", place)) or BitMap()

    def points(self, rows: Rows) -> Points:
        """-> (n, 3), in kilometres from the centre of the Earth, for rows that have a position."""
        positions = self._positions[rows].astype(np.complex128)
        north, east = positions.real, positions.imag
        flat = np.cos(north)
        directions: Points = np.column_stack(
            [flat * np.cos(east), flat * np.sin(east), np.sin(north)]
        )
        return _EARTH_KM * directions
