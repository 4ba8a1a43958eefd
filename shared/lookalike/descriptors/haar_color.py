"""The ten Haar signatures of each colour channel (Malge and Pasnur's future work)."""

import cv2
import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats
from lookalike.descriptors.base import Descriptor, Runtime
from lookalike.descriptors.haar import signatures
from lookalike.descriptors.miniature import colour_planes, miniature
from lookalike.descriptors.scaling import Scaled, Scaling


def printed(picture: Image) -> Floats:
    """The paper's ten numbers for each of red, green and blue, unscaled."""
    return signatures(np.array(cv2.split(miniature(picture)), np.float32)).ravel()


def measure(picture: Image) -> Floats:
    """The planes keep their offset: around 0, a root mean square could not tell red from green."""
    planes = colour_planes(miniature(picture)).astype(np.float32)
    logarithms: Floats = np.log(0.5 + signatures(planes).ravel())
    return logarithms


def load(runtime: Runtime) -> Descriptor:
    return Scaled(measure, Scaling.read("haar-color"))
