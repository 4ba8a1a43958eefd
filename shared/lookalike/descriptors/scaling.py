"""The fixed scaling that makes plain distances between the papers' measurements meaningful."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL.Image import Image

from lookalike.arrays import Floats

FOLDER = Path(__file__).with_name("scalings")
SOFTENING = 0.1


@dataclass(frozen=True)
class Scaling:
    """z = (x - centre) @ weights, and then z / sqrt(|z|^2 + `SOFTENING`).

    The weights give |z| a root mean square of 1 on ordinary photos. Dividing by the length keeps
    average pictures from being everyone's neighbours; the softening keeps that division stable
    near the centre, and loses nothing of z. `tests/benchmarks/fit_scalings.py` fits the constants.
    """

    centre: Floats  # (measurements,)
    weights: Floats  # (measurements, width)

    @classmethod
    def read(cls, name: str) -> Self:
        with np.load(FOLDER / f"{name}.npz") as stored:
            return cls(stored["centre"], stored["weights"])

    def apply(self, measurements: Floats) -> Floats:
        """(..., measurements) -> (..., width), each shorter than 1."""
        z = (measurements - self.centre) @ self.weights
        scaled: Floats = z / np.sqrt((z * z).sum(axis=-1, keepdims=True) + SOFTENING)
        return scaled


@dataclass(frozen=True)
class Scaled:
    """A descriptor made of measurements and their scaling."""

    measure: Callable[[Image], Floats]
    scaling: Scaling

    def describe(self, picture: Image) -> Floats:
        return self.scaling.apply(self.measure(picture))
