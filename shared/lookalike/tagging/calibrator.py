"""From the clues about a tag to the probability that it is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from lookalike.arrays import Floats

WEIGHTS_FILE = Path(__file__).with_name("calibrator.npz")


@dataclass(frozen=True)
class Calibrator:
    """sigmoid(relu(clip(clues) W + b) v + c), fitted by `tests.benchmarks.fit_tagging`.

    The weights belong to no tag and no collection. Clues are clipped to the range that the fit
    saw, as nothing is known of the function outside it.
    """

    clues: Sequence[str]  # (c,), the names that `clues.py` gives them
    lowest: Floats  # (c,)
    highest: Floats  # (c,)
    hidden: Floats  # (c, h)
    hidden_bias: Floats  # (h,)
    output: Floats  # (h,)
    output_bias: Floats  # ()

    def __call__(self, clues: Mapping[str, Floats]) -> Floats:
        """-> the shape to which the clues broadcast."""
        table = tabulate(clues, self.clues).clip(self.lowest, self.highest)
        units = table.reshape(-1, len(self.clues)) @ self.hidden + self.hidden_bias
        probabilities: Floats = expit(np.maximum(units, 0) @ self.output + self.output_bias)
        return probabilities.reshape(table.shape[:-1])


def tabulate(clues: Mapping[str, Floats], order: Sequence[str]) -> Floats:
    """-> (..., len(order)). A clue that is not given, as those of names may not be, is 0."""
    shape = np.broadcast_shapes(*{clue.shape for clue in clues.values()})
    table = np.zeros((len(order), *shape), np.float32)
    for name, clue in clues.items():
        table[order.index(name)] = clue
    return np.moveaxis(table, 0, -1)


@cache
def fitted() -> Calibrator:
    with np.load(WEIGHTS_FILE) as weights:
        return Calibrator(**{**weights, "clues": weights["clues"].tolist()})
