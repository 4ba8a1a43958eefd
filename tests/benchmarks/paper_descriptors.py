"""The papers' descriptors against the same measurements in plain scikit-image and PyWavelets.

    python -m tests.benchmarks.paper_descriptors DATA/wang1k

Times are mean CPU time on one thread for the three together, from decoded pixels. The plain
version is given two advantages: Pillow's resize, and one miniature for all three. Then come two
figures that `lookalike evaluate` lacks: how half-size copies rank, and what feedback gains.
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pywt
from PIL import Image
from skimage import color, feature, filters
from threadpoolctl import threadpool_limits

from lookalike.descriptors import SPECS, classic
from lookalike.descriptors.miniature import miniature
from lookalike.descriptors.scaling import Scaling
from lookalike.evaluation.dataset import read_dataset
from lookalike.retrieval.distances import distances_to
from lookalike.retrieval.feedback import refine
from tests.benchmarks.fit_scalings import as_jpeg

NAMES = ("classic", "haar", "haar-color")
PICTURES = 60
COPY_EVERY = 4
SIZES = ((384, 256), (500, 375), (1000, 750))


def plain_signatures(plane):
    approximation, *levels = pywt.wavedec2(np.float64(plane), "haar", level=3)
    third, second, first = ([rows, diagonal, columns] for rows, columns, diagonal in levels)
    bands = [*first, *second, approximation, *third]
    return np.array([np.sqrt(np.mean(band**2)) for band in bands])


def plain_cooccurrence(levels, offsets):
    """-> (4, offsets). Each offset is along a row or a column."""
    matrices = [
        feature.graycomatrix(
            levels, [down + right], [np.arctan2(down, right)], classic.LEVELS, True, True
        )
        for down, right in offsets
    ]
    stacked = np.concatenate(matrices, axis=2)
    names = ("contrast", "entropy", "ASM", "homogeneity")
    return np.array([feature.graycoprops(stacked, name)[:, 0] for name in names])


def plain_edge_directions(grey, thresholds):
    padded = np.pad(np.float64(grey), 1, "reflect")
    # scikit-image divides Prewitt's sums by 3.
    across = np.rint(3 * filters.prewitt_v(padded)[1:-1, 1:-1])
    down = np.rint(3 * filters.prewitt_h(padded)[1:-1, 1:-1])
    angle = (np.degrees(np.arctan2(down, across)) + 11.25) % 180
    length = np.hypot(across, down)
    return (
        np.array([np.histogram(angle[length > t], 8, (0, 180))[0] for t in thresholds]) / grey.size
    )


def plain_measurements(picture):
    """What `measure` of each module gives, but for the rounding of colour conversions."""
    pixels = miniature(picture)
    grey = np.rint(pixels @ [0.299, 0.587, 0.114]).astype(np.uint8)
    lightness, a, b = np.rint(color.rgb2lab(pixels) * [2.55, 1, 1]).transpose(2, 0, 1)
    saturation = np.rint(255 * color.rgb2hsv(pixels)[..., 1])

    hues = [a * np.cos(angle) + b * np.sin(angle) for angle in np.arange(8) * np.pi / 4]
    tones = [lightness, saturation, np.hypot(a, b), 64 - lightness, lightness - 191]
    channels = np.maximum([plane[::2, ::2] for plane in tones + hues], 0)
    h, w = channels.shape[1] // 4, channels.shape[2] // 4
    regions = channels, channels[:, h:-h, w:-w], channels[:, :h], channels[:, -h:]
    moments = [[region.mean(axis=(1, 2)), region.std(axis=(1, 2))] for region in regions]
    levels = [grey // 16, *(np.uint8(np.clip((plane + 2) // 4 + 8, 0, 15)) for plane in (a, b))]
    contrast, entropy, energy, homogeneity = np.hstack(
        [plain_cooccurrence(plane, classic.OFFSETS) for plane in levels]
    )
    texture = np.log(contrast + 0.05), entropy, np.log(energy), homogeneity
    edges = plain_edge_directions(grey, classic.THRESHOLDS)

    dark = np.rint(0.75 * pixels.min(axis=2) + 0.25 * grey)
    colours = [plain_signatures(plane) for plane in (lightness, a + 128, b + 128, saturation)]
    return {
        "classic": np.concatenate([np.sqrt(moments), texture, np.sqrt(edges)], axis=None),
        "haar": np.log1p(plain_signatures(70 * np.log1p(dark / 8))),
        "haar-color": np.log(0.5 + np.concatenate(colours)),
    }


def timed(describe, pictures):
    describe(pictures[0])
    start = time.process_time()
    vectors = [describe(picture) for picture in pictures]
    return vectors, 1000 * (time.process_time() - start) / len(pictures)


def compare_speed(originals):
    descriptors = [SPECS[name].load(None) for name in NAMES]
    scalings = {name: Scaling.read(name) for name in NAMES}

    def ours(picture):
        return [descriptor.describe(picture) for descriptor in descriptors]

    def plain(picture):
        return [scalings[name].apply(each) for name, each in plain_measurements(picture).items()]

    print("picture     Lookalike ms  plain ms  ratio  largest distance between their vectors")
    for size in SIZES:
        pictures = [picture.resize(size) for picture in originals]
        (first, fast), (second, slow) = timed(ours, pictures), timed(plain, pictures)
        gap = max(
            np.linalg.norm(a - b)
            for vectors in zip(first, second, strict=True)
            for a, b in zip(*vectors, strict=True)
        )
        print(f"{size[0]:>4}x{size[1]:<6} {fast:12.2f} {slow:9.2f} {slow / fast:6.1f}  {gap:.3f}")


def compare_rankings(pictures, classes):
    print("descriptor  half-size JPEG finds its original  results 21-40  after feedback on 20")
    copies = [as_jpeg(it.resize((it.width // 2, it.height // 2))) for it in pictures[::COPY_EVERY]]
    for name in NAMES:
        describe = SPECS[name].load(None).describe
        vectors = np.float32(np.float16([describe(picture) for picture in pictures]))
        firsts = [ranked(describe(copy), vectors)[0] for copy in copies]
        found = np.mean(firsts == np.arange(0, len(pictures), COPY_EVERY))
        before, after = np.mean([feedback(row, vectors, classes) for row in range(len(classes))], 0)
        print(f"{name:<10} {found:34.1%} {before:14.1%} {after:21.1%}")


def feedback(row, vectors, classes):
    """The precision of the next 20 unseen results, without and with a verdict on the first 20."""
    relevant = classes == classes[row]
    first = ranked(vectors[row], vectors)
    seen = first[:21]  # the query, and its results
    query = refine(vectors[seen[relevant[seen]]], vectors[seen[~relevant[seen]]], unit=False)
    second = ranked(query, vectors)
    return relevant[first[21:41]].mean(), relevant[second[~np.isin(second, seen)][:20]].mean()


def ranked(query, vectors):
    return np.argsort(distances_to(query, vectors, "euclidean"))


def main(folder):
    items = read_dataset(folder).items
    pictures = [Image.open(item.path).convert("RGB") for item in items]
    compare_speed(pictures[:: max(len(items) // PICTURES, 1)][:PICTURES])
    compare_rankings(pictures, np.array([item.tags[0] for item in items]))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
