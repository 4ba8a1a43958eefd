"""Colour moments, co-occurrence texture and edge directions (Patil and Agrawal)."""

import cv2
import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats
from lookalike.descriptors.base import Descriptor, Runtime
from lookalike.descriptors.miniature import miniature


class Classic:
    def describe(self, picture: Image) -> Floats:
        pixels = miniature(picture)
        moments = np.concatenate(cv2.meanStdDev(pixels)).ravel() / 40
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        level = grey // 32
        p = np.bincount((level[:, :-1] * 8 + level[:, 1:]).ravel(), minlength=64)
        p = p / p.sum()
        gap = (np.subtract.outer(np.arange(8), np.arange(8)) ** 2).ravel()
        texture = [np.log1p(p @ gap), -p @ np.log(p + 1e-12), p @ p, p @ (1 / (1 + gap))]
        prewitt = np.array([[-1, 0, 1]] * 3, np.float32)
        dx, dy = (cv2.filter2D(grey, cv2.CV_32F, kernel) for kernel in (prewitt, prewitt.T))
        bins = np.rint(np.arctan2(dy, dx) * 8 / np.pi).astype(int) % 8
        edges = np.bincount(bins[np.hypot(dx, dy) > 40], minlength=8) / grey.size
        return np.concatenate([moments, texture, 10 * np.sqrt(edges)]).astype(np.float32)


def load(runtime: Runtime) -> Descriptor:
    return Classic()
