"""Looks for a stored picture in a part of the query, as for a product in a photo of a room.

The whole query and nine overlapping quarters are searched, and the images that they find are leads.
A lead's thumbnail is slid over the query, and where it fits, that place is a region. If none fits,
a tighter region is centred on each of the best leads, and the best region of all is trimmed.
Whatever proposed a region, only its vector counts.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import cv2
import numpy as np
from PIL.Image import Image, Resampling

from lookalike.arrays import Floats
from lookalike.turns import aside

Box = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the query

WHOLE: Box = (0, 0, 1, 1)
LEADS_A_REGION = 8

_QUARTERS: list[Box] = [(x, y, x + 0.5, y + 0.5) for y in (0, 0.25, 0.5) for x in (0, 0.25, 0.5)]
_SLID = 48  # leads
_SLIDING_AREA = 96 * 72  # pixels of the query
_SLIDING_SHARES = np.geomspace(1 / 20, 2 / 3, 20)  # of its area
_SHADING = 2.0  # pixels; what varies more slowly fits almost anywhere, and is taken out
_RIM = 2  # pixels
_LEAST_FIT = 0.7  # a correlation
_SURE_FIT = 0.85
_FOLLOWED = 4  # leads that get a region of their own
_TIGHT = 0.38  # of the query's side
_SOFTNESS = 0.7  # of the vote on a region's centre, in standard deviations of the distances
_TRIM = 0.2


@dataclass(frozen=True)
class Region:
    box: Box
    vector: Floats


def find_regions(
    query: Image,
    describe: Callable[[Image], Floats],
    nearest: Callable[[Floats], Mapping[int, Floats]],
    thumbnails: Callable[[Sequence[int]], Sequence[Image]],
) -> list[Region]:
    """The regions to search by, the whole first. `describe` is called 11 to 23 times.

    `nearest` gives the vectors of the `LEADS_A_REGION` nearest images by row, nearest first.
    """

    def region(box: Box) -> Region:
        return Region(box, describe(_cut(query, box)))

    regions = [region(box) for box in (WHOLE, *_QUARTERS)]
    found = [(it, leads) for it in regions if (leads := nearest(it.vector))]
    if not found:
        return regions
    found.sort(key=lambda pair: _distance(pair[0], _first(pair[1])))
    in_turn = (row for rows in zip_longest(*(leads for _, leads in found)) for row in rows)
    rows = [row for row in dict.fromkeys(in_turn) if row is not None][:_SLID]
    with aside():
        fits = sorted(_fits(query, thumbnails(rows)), reverse=True)[:_FOLLOWED]
    regions += [region(box) for fit, box in fits if fit >= _LEAST_FIT]
    if fits and fits[0][0] >= _SURE_FIT:
        return regions

    vectors = {row: vector for _, leads in found for row, vector in leads.items()}
    boxes = (_centred_on(vectors[row], regions[1 : len(_QUARTERS) + 1]) for row in rows[:_FOLLOWED])
    regions += map(region, dict.fromkeys(boxes))
    pairs = ((it, vector) for it in regions for vector in vectors.values())
    return [*regions, *_trimmed(*min(pairs, key=lambda pair: _distance(*pair)), region)]


def _cut(query: Image, box: Box) -> Image:
    left, top, right, bottom = (
        round(at * side) for at, side in zip(box, query.size * 2, strict=True)
    )
    return query.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def _first(leads: Mapping[int, Floats]) -> Floats:
    return next(iter(leads.values()))


def _distance(region: Region, lead: Floats) -> float:
    return float(np.square(region.vector - lead).sum())


def _fits(query: Image, pictures: Sequence[Image]) -> Iterator[tuple[float, Box]]:
    """For each picture, its best correlation with a part of the query, and that part."""
    scene = _detail(query, _SLIDING_AREA)
    height, width = scene.shape
    for picture in pictures:
        small, places = picture.convert("L").reduce(max(min(picture.size) // 64, 1)), []
        for share in _SLIDING_SHARES:
            patch = _detail(small, share * _SLIDING_AREA)
            high, wide = patch.shape
            inner = patch[_RIM:-_RIM, _RIM:-_RIM]  # in the query, the rim mixes with the scene
            if 2 * _RIM < high <= height and 2 * _RIM < wide <= width and inner.std() > 1:
                fits = cv2.matchTemplate(scene[_RIM:-_RIM, _RIM:-_RIM], inner, cv2.TM_CCOEFF_NORMED)
                _, fit, _, (x, y) = cv2.minMaxLoc(fits)
                places.append(
                    (fit, (x / width, y / height, (x + wide) / width, (y + high) / height))
                )
        if places:
            yield max(places)


def _detail(picture: Image, pixels: float) -> Floats:
    zoom = (pixels / (picture.width * picture.height)) ** 0.5
    width, height = (max(round(side * zoom), 1) for side in picture.size)
    grey = np.asarray(picture.resize((width, height), Resampling.BILINEAR).convert("L"), np.float32)
    return np.asarray(grey - cv2.GaussianBlur(grey, (0, 0), _SHADING), np.float32)


def _centred_on(lead: Floats, quarters: list[Region]) -> Box:
    distances = np.array([_distance(it, lead) for it in quarters])
    best = np.argsort(distances)[:4]  # no point lies in more quarters than these
    weights = np.exp((distances.min() - distances[best]) / (_SOFTNESS * distances.std() + 1e-9))
    left, top, right, bottom = np.average([quarters[at].box for at in best], 0, weights).tolist()
    x, y, half = (left + right) / 2, (top + bottom) / 2, _TIGHT / 2
    return x - half, y - half, x + half, y + half


def _trimmed(start: Region, lead: Floats, region: Callable[[Box], Region]) -> Iterator[Region]:
    """Each edge moved in by itself, and then together all those that it helped to move."""
    left, top, right, bottom = start.box
    moves = _TRIM * np.diag([right - left, bottom - top, left - right, top - bottom])
    helpful = []
    for move in moves:
        yield (tried := region(tuple((start.box + move).tolist())))
        if _distance(tried, lead) < _distance(start, lead):
            helpful.append(move)
    if len(helpful) > 1:
        yield region(tuple(np.sum([start.box, *helpful], axis=0).tolist()))
