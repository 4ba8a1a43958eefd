"""Colour moments, co-occurrence texture and edge directions (Patil and Agrawal)."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats, Pixels
from lookalike.descriptors.base import Descriptor, Runtime
from lookalike.descriptors.miniature import colour_planes, miniature
from lookalike.descriptors.scaling import Scaled, Scaling

LEVELS = 16
OFFSETS = ((0, 1), (1, 0), (0, 3), (3, 0), (0, 8), (8, 0))  # (down, right)
DIRECTIONS = 8
THRESHOLDS = (6, 18, 54, 162)

_PREWITT = np.array([[-1, 0, 1]] * 3, np.float32)
_SQUARED_GAP = np.subtract.outer(*[np.arange(LEVELS, dtype=np.float32)] * 2).ravel() ** 2
# Steps of 4 with neutral in the middle of one, so that noise on grey is not texture.
_COLOUR_LEVEL = np.clip((np.arange(256) - 126) // 4 + LEVELS // 2, 0, LEVELS - 1).astype(np.uint8)
_HUES = np.array([[np.cos(a), np.sin(a)] for a in np.arange(8) * np.pi / 4], np.float32)


def moments(planes: Floats) -> Floats:
    """(planes, height, width) -> (2, planes): mean and standard deviation (equations 1 and 2)."""
    values = planes.reshape(len(planes), -1)
    mean = values.mean(axis=1)
    spread = values - mean[:, None]
    return np.array([mean, np.sqrt(np.einsum("pn,pn->p", spread, spread) / values.shape[1])])


def cooccurrence(levels: Sequence[Pixels], offsets: Sequence[tuple[int, int]]) -> Floats:
    """Planes of values below `LEVELS` -> (4, planes * offsets) (equations 3 to 6).

    Of each symmetric co-occurrence matrix p: contrast sum((i - j)^2 p), entropy -sum(p ln p),
    energy sum(p^2) and homogeneity sum(p / (1 + (i - j)^2)).
    """
    tables = []
    for plane in levels:
        height, width = plane.shape
        first = plane * np.uint8(LEVELS)
        for down, right in offsets:
            pairs = first[: height - down, : width - right] + plane[down:, right:]
            tables.append(cv2.calcHist([pairs], [0], None, [LEVELS**2], [0, LEVELS**2]))
    counts = np.array(tables, np.float32).reshape(-1, LEVELS, LEVELS)
    p = (counts + counts.transpose(0, 2, 1)).reshape(len(counts), -1)
    p /= p.sum(axis=1, keepdims=True)
    entropy = -(p * np.log(p + 1e-30)).sum(axis=1)
    return np.array([p @ _SQUARED_GAP, entropy, (p * p).sum(axis=1), p @ (1 / (1 + _SQUARED_GAP))])


def edge_directions(grey: Pixels, thresholds: Sequence[int]) -> Floats:
    """(height, width) -> (thresholds, `DIRECTIONS`), as shares of all pixels.

    An edge is a pixel whose Prewitt gradient is longer than the threshold. The bins divide half a
    turn, and the first is centred on a gradient along the rows.
    """
    across, down = (cv2.filter2D(grey, cv2.CV_32F, kernel) for kernel in (_PREWITT, _PREWITT.T))
    squared = across * across + down * down
    turn = cv2.phase(across, down) * np.float32(DIRECTIONS / np.pi) + np.float32(0.5)
    bins = turn.astype(np.uint8) & np.uint8(DIRECTIONS - 1)
    for threshold in thresholds:
        bins += (squared > threshold**2).view(np.uint8) * np.uint8(DIRECTIONS)
    size = DIRECTIONS * (len(thresholds) + 1)
    counts = np.asarray(cv2.calcHist([bins], [0], None, [size], [0, size]), np.float32)
    strongest_first = counts.reshape(-1, DIRECTIONS)[:0:-1]
    shares: Floats = strongest_first.cumsum(axis=0)[::-1] / np.float32(grey.size)
    return shares


def printed(picture: Image) -> Floats:
    """The paper's 18 numbers, unscaled: RGB, one offset, one threshold, the whole picture."""
    pixels = miniature(picture)
    grey = _grey(pixels)
    parts = (
        moments(np.array(cv2.split(pixels), np.float32)),
        cooccurrence([_grey_level(grey)], OFFSETS[:1]),
        edge_directions(grey, THRESHOLDS[2:3]),
    )
    return np.concatenate(parts, axis=None)


def measure(picture: Image) -> Floats:
    """The same formulas over more channels, regions, offsets and thresholds.

    Roots and logarithms even out the spread of each between its small and large values.
    """
    pixels = miniature(picture)
    grey, planes = _grey(pixels), colour_planes(pixels)
    colours = _colour_channels(planes[:, ::2, ::2])
    rows, columns = colours.shape[1] // 4, colours.shape[2] // 4
    centre = colours[:, rows:-rows, columns:-columns]
    regions = (colours, centre, colours[:, :rows], colours[:, -rows:])
    a, b = (np.asarray(cv2.LUT(plane, _COLOUR_LEVEL), np.uint8) for plane in planes[1:3])
    contrast, entropy, energy, homogeneity = cooccurrence([_grey_level(grey), a, b], OFFSETS)
    parts = (
        np.sqrt([moments(region) for region in regions]),
        [np.log(contrast + 0.05), entropy, np.log(energy), homogeneity],
        np.sqrt(edge_directions(grey, THRESHOLDS)),
    )
    return np.concatenate(parts, axis=None)


def _colour_channels(planes: Pixels) -> Floats:
    """Lightness, saturation, chroma, shadow, highlight, and the colour toward each of 8 hues.

    Each hue has its own channel because in a mean of a or b, red would cancel green.
    """
    lightness, a, b, saturation = planes.astype(np.float32, order="C")
    a, b = a - 128, b - 128
    tones = [lightness, saturation, cv2.magnitude(a, b), 64 - lightness, lightness - 191]
    hues = (_HUES @ np.array([a.ravel(), b.ravel()])).reshape(-1, *a.shape)
    channels: Floats = np.maximum(np.concatenate([tones, hues]), 0)
    return channels


def _grey(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def _grey_level(grey: Pixels) -> Pixels:
    return grey // np.uint8(256 // LEVELS)


def load(runtime: Runtime) -> Descriptor:
    return Scaled(measure, Scaling.read("classic"))
