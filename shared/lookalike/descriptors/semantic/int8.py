"""Dense layers in 8-bit integers, with no calibration data."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Floats
from lookalike.descriptors.semantic.checkpoint import Affine
from lookalike.descriptors.semantic.graph import CONTRIB, Graph

Dense = Callable[[Graph, str, Affine], str]

MIDDLE = np.array(128, np.uint8)
NORMAL_STEP = 4.2 / 127
GELU_DIP = 0.17  # GELU never goes below minus this
GELU_ZERO = np.array(24, np.uint8)


def round_weights(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """(inputs, outputs) -> codes of that shape, and a step for each output.

    Without VNNI, x86 adds each two neighbouring products in 16 bits and saturates. Keeping each
    such pair of codes, and its sum, within 128 rules that out, so that every CPU gets the same
    sums, and is half a bit finer than 7-bit codes.
    """
    reach = np.maximum(np.abs(weight).max(axis=0), np.abs(weight[::2] + weight[1::2]).max(axis=0))
    step = np.maximum(reach / 127, np.finfo(np.float32).tiny)
    return np.rint(weight / step).astype(np.int8), step


def on_codes(g: Graph, codes: str, step: float, zero: NDArray[np.uint8], layer: Affine) -> str:
    """layer((codes - zero) * step)."""
    weight, steps = round_weights(layer.weight)
    operands = (codes, weight, step, steps, zero, "", layer.bias)
    return g("MatMulIntegerToFloat", *operands, domain=CONTRIB)


def after_norm(g: Graph, x: str, layer: Affine) -> str:
    """For rows that are near standard normal, so that one fixed step suits them all."""
    return on_codes(g, g("QuantizeLinear", x, NORMAL_STEP, MIDDLE), NORMAL_STEP, MIDDLE, layer)


def after_gelu(g: Graph, x: str, layer: Affine) -> str:
    """A step for each row, as a few tokens have values a thousand times the others'."""
    step = g("Div", g("ReduceMax", x, [1], keepdims=0), 255.0 - float(GELU_ZERO))
    return _by_row(g, x, g("Max", step, GELU_DIP / float(GELU_ZERO)), GELU_ZERO, layer)


def around_zero(g: Graph, x: str, layer: Affine) -> str:
    """For rows of either sign whose sizes differ widely, so that each needs its own step."""
    step = g("Div", g("ReduceMax", g("Abs", x), [1], keepdims=0), 127.0)
    return _by_row(g, x, step, MIDDLE, layer)


def _by_row(g: Graph, x: str, step: str, zero: NDArray[np.uint8], layer: Affine) -> str:
    codes = g("QuantizeLinear", x, step, g("Expand", zero, g("Shape", step)), axis=0)
    y = on_codes(g, codes, 1.0, zero, Affine(layer.weight, np.zeros_like(layer.bias)))
    return g("Add", g("Mul", y, g("Unsqueeze", step, [1])), layer.bias)
