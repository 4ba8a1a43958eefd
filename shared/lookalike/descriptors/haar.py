"""Texture as ten Haar wavelet signatures (Malge and Pasnur)."""

import cv2
import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats
from lookalike.descriptors.base import Descriptor, Runtime
from lookalike.descriptors.miniature import miniature


def signatures(plane: Floats) -> Floats:
    """(height, width), both multiples of 8 -> (10,): the root mean square of each sub-band."""
    bands = []
    for _ in range(3):
        low, high = plane[0::2] + plane[1::2], plane[0::2] - plane[1::2]
        plane = (low[:, 0::2] + low[:, 1::2]) / 2
        bands.append((high[:, 0::2] + high[:, 1::2]) / 2)
        bands.append((high[:, 0::2] - high[:, 1::2]) / 2)
        bands.append((low[:, 0::2] - low[:, 1::2]) / 2)
    bands.insert(6, plane)
    return np.sqrt(np.array([np.vdot(band, band) / band.size for band in bands], np.float32))


class Haar:
    def describe(self, picture: Image) -> Floats:
        grey = cv2.cvtColor(miniature(picture), cv2.COLOR_RGB2GRAY)
        return np.log1p(signatures(grey.astype(np.float32)))


def load(runtime: Runtime) -> Descriptor:
    return Haar()
