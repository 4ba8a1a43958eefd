"""From the clues about a tag to the probability that it is right."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from lookalike.arrays import Floats

WEIGHTS_FILE = Path(__file__).with_name("calibrator.json")


@dataclass(frozen=True)
class Calibrator:
    """sigmoid(relu(clip(clues) W + b) v + c), fitted by `tests.benchmarks.fit_tagging`.

    The weights belong to no tag and no collection. Clues are clipped to the range that the fit
    saw, as nothing is known of the function outside it.
    """

    lowest: Floats  # (c,)
    highest: Floats  # (c,)
    hidden: Floats  # (c, h)
    hidden_bias: Floats  # (h,)
    output: Floats  # (h,)
    output_bias: Floats  # ()

    def __call__(self, clues: Floats) -> Floats:
        """(n, c) -> (n,)."""
        units = clues.clip(self.lowest, self.highest) @ self.hidden + self.hidden_bias
        probabilities: Floats = expit(np.maximum(units, 0) @ self.output + self.output_bias)
        return probabilities


@cache
def fitted() -> Calibrator:
    weights = json.loads(WEIGHTS_FILE.read_bytes())
    return Calibrator(**{name: np.array(values, np.float32) for name, values in weights.items()})
