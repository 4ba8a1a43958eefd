"""The small copy of a picture that the papers' descriptors measure."""

import math

import cv2
import numpy as np
from PIL.Image import Image, Resampling

from lookalike.arrays import Pixels

AREA = 144 * 96
STEP = 8  # three Haar levels halve each side three times
LONGEST_SHAPE = 4.0


def miniature(picture: Image) -> Pixels:
    """RGB pixels of any size -> (height, width, 3), of about `AREA` pixels and the same shape.

    Texture is measured between neighbouring pixels, so at the picture's own size it would
    describe the resolution as much as the subject.
    """
    shape = min(max(picture.width / picture.height, 1 / LONGEST_SHAPE), LONGEST_SHAPE)
    width = STEP * round(math.sqrt(AREA * shape) / STEP)
    height = STEP * round(math.sqrt(AREA / shape) / STEP)
    # A gap above 1 keeps the filter from vanishing at sizes that divide evenly, where it would
    # leave the miniature sharper than that of the same picture at another size.
    return np.asarray(picture.resize((width, height), Resampling.BILINEAR, reducing_gap=1.25))


def colour_planes(pixels: Pixels) -> Pixels:
    """(height, width, 3) -> (4, height, width): CIELAB's L, a + 128, b + 128, and saturation."""
    saturation = cv2.extractChannel(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), 1)
    return np.array([*cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)), saturation], np.uint8)
