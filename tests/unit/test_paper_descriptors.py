import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

from lookalike.descriptors import SPECS, classic, haar, haar_color
from lookalike.descriptors.miniature import AREA, miniature
from lookalike.descriptors.scaling import Scaling
from tests.benchmarks import paper_descriptors as plain
from tests.benchmarks.fit_scalings import as_jpeg
from tests.support.pictures import COLOURS, scene

each_descriptor = pytest.mark.parametrize("name", plain.NAMES)


def noise(*shape, below=256):
    return np.random.default_rng(0).integers(below, size=shape, dtype=np.uint8)


def describe(name, pictures):
    descriptor = SPECS[name].load(None)
    return np.array([descriptor.describe(picture) for picture in pictures])


def stripes(period, upright, colours=((30, 30, 30), (220, 220, 220)), shift=0):
    row = np.array(colours, np.uint8)[(np.arange(400) + shift) * 2 // period % 2]
    pixels = np.broadcast_to(row if upright else row[:, None], (400, 400, 3))
    return Image.fromarray(pixels.copy())


def test_signatures_agree_with_pywavelets():
    planes = noise(3, 24, 40).astype(np.float32)
    expected = [plain.plain_signatures(plane) for plane in planes]
    np.testing.assert_allclose(haar.signatures(planes), expected, rtol=1e-5)


def test_a_flat_picture_has_eight_times_its_value_as_its_only_signature():
    assert haar.printed(Image.new("RGB", (50, 30), (100,) * 3)).tolist() == [0] * 6 + [800, 0, 0, 0]
    coloured = haar_color.printed(Image.new("RGB", (50, 30), (10, 20, 30))).reshape(3, 10)
    assert coloured[:, 6].tolist() == [80, 160, 240]


def test_moments_are_the_mean_and_the_population_deviation():
    planes = np.array([[[2, 4, 4, 4], [5, 5, 7, 9]]], np.float32)
    assert classic.moments(planes).tolist() == [[5], [2]]


def test_cooccurrence_agrees_with_scikit_image():
    levels = np.sort(noise(24, 40, below=classic.LEVELS), axis=1)
    expected = plain.plain_cooccurrence(levels, classic.OFFSETS)
    np.testing.assert_allclose(classic.cooccurrence([levels], classic.OFFSETS), expected, rtol=1e-4)


def test_cooccurrence_of_a_small_case_worked_out():
    # The pairs (0, 0) and (0, 2), both ways: p[0, 0] = 1/2 and p[0, 2] = p[2, 0] = 1/4.
    found = classic.cooccurrence([np.array([[0, 0, 2]], np.uint8)], [(0, 1)])
    assert found.ravel() == pytest.approx([2, 1.5 * np.log(2), 3 / 8, 1 / 2 + 1 / 10])


def test_edge_directions_agree_with_scikit_image():
    grey = noise(48, 64, below=128)
    expected = plain.plain_edge_directions(grey, classic.THRESHOLDS)
    found = classic.edge_directions(grey, classic.THRESHOLDS)
    np.testing.assert_allclose(found, expected, atol=1.5 / grey.size)  # one pixel at a bin's border


def test_edges_are_counted_as_a_share_of_all_pixels():
    step = np.zeros((8, 8), np.uint8)
    step[:, 4:] = 100  # a gradient of 300 in the two columns beside it
    assert classic.edge_directions(step, [299, 300]).tolist() == [[0.25] + [0] * 7, [0] * 8]
    assert classic.edge_directions(step.T.copy(), [299])[0, 4] == 0.25


def test_the_printed_classic_of_a_flat_picture():
    found = classic.printed(Image.new("RGB", (9, 9), (10, 20, 30)))
    assert found.tolist() == [10, 20, 30, 0, 0, 0, 0, 0, 1, 1] + [0] * 8


@each_descriptor
def test_whole_vectors_agree_with_the_plain_version(name):
    pictures = [scene(1, colour) for colour in COLOURS]
    expected = [Scaling.read(name).apply(plain.plain_measurements(it)[name]) for it in pictures]
    assert np.linalg.norm(describe(name, pictures) - expected, axis=1).max() < 0.08


@each_descriptor
def test_flat_tiny_and_thin_pictures_give_finite_vectors_of_the_stated_width(name):
    sizes = [(1, 1), (2, 3), (1, 900), (3000, 2), (7, 7), (1001, 333)]
    pictures = [
        Image.new("RGB", size, fill) for size in sizes for fill in ("black", "white", "red")
    ]
    pictures += [Image.fromarray(noise(height, width, 3)) for width, height in sizes]
    vectors = describe(name, pictures)
    assert vectors.dtype == np.float32
    assert vectors.shape == (len(pictures), SPECS[name].width)
    assert (np.linalg.norm(vectors, axis=1) < 1).all()


@each_descriptor
def test_a_half_size_copy_is_nearest_to_its_original(name):
    sizes = [(384, 256), (432, 288), (750, 1000), (501, 333)]
    originals = [scene(seed, colour, size) for seed, size in enumerate(sizes) for colour in COLOURS]
    copies = [it.resize((it.width // 2, it.height // 2)) for it in originals]
    distances = cdist(describe(name, copies), describe(name, originals))
    assert distances.argmin(axis=1).tolist() == list(range(len(originals)))


@each_descriptor
def test_a_half_size_jpeg_in_muted_colours_is_nearest_to_its_original(name):
    scenes = [scene(seed, colour, (384, 256)) for seed, colour in enumerate(COLOURS)]
    originals = [Image.blend(it, it.convert("L").convert("RGB"), 0.7) for it in scenes]
    copies = [as_jpeg(it.resize((192, 128))) for it in originals]
    distances = cdist(describe(name, copies), describe(name, originals))
    assert distances.argmin(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["classic", "haar-color"])
def test_pictures_of_the_same_colours_are_neighbours(name):
    first, second = ([scene(seed, colour) for colour in COLOURS] for seed in (1, 2))
    assert cdist(describe(name, first), describe(name, second)).argmin(axis=1).tolist() == [0, 1, 2]


def test_haar_tells_textures_apart_by_direction_and_period():
    kinds = [(period, upright) for period in (14, 70) for upright in (True, False)]
    known = describe("haar", [stripes(*kind) for kind in kinds])
    moved = describe("haar", [stripes(*kind, shift=5) for kind in kinds])
    assert cdist(moved, known).argmin(axis=1).tolist() == [0, 1, 2, 3]


def test_haar_sees_a_pattern_of_pure_colours():
    assert haar.measure(stripes(30, True, ((255, 0, 0), (0, 255, 0))))[2] > 1


@pytest.mark.parametrize("size", [(100, 100), (640, 480), (200, 600)])
def test_a_miniature_keeps_the_shape(size):
    height, width, _ = miniature(Image.new("RGB", size)).shape
    assert width / height == pytest.approx(size[0] / size[1], rel=0.1)
    assert width * height == pytest.approx(AREA, rel=0.1)


def test_the_list_of_descriptors_loads_without_numpy():
    check = "import sys, lookalike.descriptors; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
