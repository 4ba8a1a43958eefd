"""From a position to a town, by the extract of GeoNames (CC BY 4.0) that comes with ExifTool."""

import math
from functools import lru_cache
from typing import NamedTuple

from lookalike.metadata import exiftool
from lookalike.schemas.facts import Facts

_TOWN_REACH_KM = 25
_COUNTRY_REACH_KM = 100
_LARGE_CITY = 250_000
_INHABITANTS_PER_KM2 = 4_000


class _Town(NamedTuple):
    distance: float
    inhabitants: float
    place: Facts

    @property
    def radius(self) -> float:
        """The gazetteer has only its centre, so its extent is judged by its size."""
        return math.sqrt(self.inhabitants / _INHABITANTS_PER_KM2 / math.pi)


def place_of(latitude: float, longitude: float) -> Facts:
    """City, region and country, as far as a town is near enough to tell."""
    return _place_of(f"{latitude:.3f},{longitude:.3f}")


@lru_cache(maxsize=4_096)
def _place_of(position: str) -> Facts:
    nearest = _nearest(position, 0, _COUNTRY_REACH_KM)
    if nearest is None:
        return Facts()
    if nearest.distance > _TOWN_REACH_KM:
        return nearest.place.model_copy(update={"city": None})
    if nearest.inhabitants < _LARGE_CITY:
        # Within a large city, a suburb's centre is often nearer than the city's own.
        city = _nearest(position, _LARGE_CITY, _TOWN_REACH_KM)
        if (
            city
            and city.place.region == nearest.place.region
            and city.distance / city.radius < min(1, nearest.distance / nearest.radius)
        ):
            return city.place
    return nearest.place


def _nearest(position: str, inhabitants: int, reach: int) -> _Town | None:
    entry = [
        each.decode() for each in exiftool.ask("locate", position, str(inhabitants), str(reach))
    ]
    if not entry:
        return None
    distance, city, region, _, _, country, _, _, population, *_ = entry
    place = Facts(city=city, region=region or None, country=country)
    return _Town(float(distance), max(float(population), 1), place)
