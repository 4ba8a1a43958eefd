import numpy as np
import pytest
from PIL import Image

from lookalike.retrieval.regions import LEADS_A_REGION, WHOLE, find_regions
from tests.support.pictures import COLOURS, scene

CATALOGUE = [scene([seed, len(colour)], colour) for colour in COLOURS for seed in range(4)]


def describe(picture):
    return np.asarray(picture.resize((4, 4), Image.Resampling.BOX), np.float32).ravel() / 255


VECTORS = np.array([describe(picture) for picture in CATALOGUE])


def nearest(vector):
    rows = np.argsort(np.linalg.norm(VECTORS - vector, axis=1))[:LEADS_A_REGION]
    return {int(row): VECTORS[row] for row in rows}


def best(query, thumbnails):
    regions = find_regions(query, describe, nearest, thumbnails)
    distances = np.array([np.linalg.norm(VECTORS - it.vector, axis=1) for it in regions])
    region, row = np.unravel_index(distances.argmin(), distances.shape)
    return row, regions[region].box


@pytest.fixture
def room():
    query = scene(99, "red", (640, 480))
    query.paste(CATALOGUE[9].resize((260, 195)), (330, 60))
    return query, (330 / 640, 60 / 480, 590 / 640, 255 / 480)


def test_a_picture_in_a_scene_is_found_where_it_lies(room):
    query, place = room
    row, box = best(query, lambda rows: [CATALOGUE[row] for row in rows])
    assert (row, box) == (9, pytest.approx(place, abs=0.02))


def test_where_no_thumbnail_fits_the_vectors_lead_near_it(room):
    query, place = room
    row, box = best(query, lambda rows: [])
    assert (row // 4, box) == (9 // 4, pytest.approx(place, abs=0.1))


def test_a_query_that_is_the_picture_matches_as_a_whole():
    assert best(CATALOGUE[2], lambda rows: [CATALOGUE[row] for row in rows]) == (2, WHOLE)


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (900, 2)])
def test_any_shape_has_regions(size):
    _, box = best(Image.new("RGB", size), lambda rows: [CATALOGUE[row] for row in rows])
    assert len(box) == 4
