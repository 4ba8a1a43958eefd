"""The ten Haar signatures of each colour channel (Malge and Pasnur's future work)."""

import cv2
import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats
from lookalike.descriptors.base import Descriptor, Runtime
from lookalike.descriptors.haar import signatures
from lookalike.descriptors.miniature import miniature


class HaarColor:
    def describe(self, picture: Image) -> Floats:
        planes = cv2.split(cv2.cvtColor(miniature(picture), cv2.COLOR_RGB2Lab))
        return np.log1p(np.concatenate([signatures(p.astype(np.float32)) for p in planes]))


def load(runtime: Runtime) -> Descriptor:
    return HaarColor()
