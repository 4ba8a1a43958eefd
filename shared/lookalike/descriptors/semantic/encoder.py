"""The transformer layers that both towers are made of."""

import numpy as np
from scipy.fft import dct

from lookalike.arrays import Floats
from lookalike.descriptors.semantic import int8
from lookalike.descriptors.semantic.checkpoint import HEADS, WIDTH, Affine, Tensors
from lookalike.descriptors.semantic.graph import CONTRIB, Graph

HEAD_WIDTH = WIDTH // HEADS


def spreading_rotation(width: int) -> Floats:
    """An orthogonal (width, width) matrix that spreads each channel over all of them.

    It maps the vector of ones to itself, and so commutes with a layer norm that has no gain.
    """
    signs = np.random.RandomState(0).choice([-1, 1], (width, 1))  # a stream that NumPy has frozen
    spread = signs * dct(np.eye(width), norm="ortho")
    mirror = spread.sum(axis=0) - 1
    mirror /= np.linalg.norm(mirror)
    return np.asarray(spread - 2 * np.outer(spread @ mirror, mirror), np.float32)


class Encoder:
    """Writes layers that work on rotated tokens (count, width).

    A few channels dwarf the rest, which ruins 8-bit rounding. Rotated tokens are near Gaussian,
    and the rotation folds into the weights on either side, so it changes no result and costs
    nothing (Ashkboos et al., "QuaRot", 2024).
    """

    def __init__(self, graph: Graph, tensors: Tensors, quantised: bool) -> None:
        self._g, self._tensors, self._quantised = graph, tensors, quantised
        self.rotation = spreading_rotation(WIDTH)

    def reading(self, layer: Affine, norm: str) -> Affine:
        """The layer with the gain and shift of the norm before it, for rotated tokens."""
        layer = layer.after(*self._tensors.norm(norm))
        return Affine(self.rotation.T @ layer.weight, layer.bias)

    def writing(self, layer: Affine) -> Affine:
        """The layer with its output rotated."""
        return Affine(layer.weight @ self.rotation, layer.bias @ self.rotation)

    def attend(self, index: int, x: str, sizes: str | None = None) -> tuple[str, str]:
        """-> the new tokens, and their keys. A token of size n draws the attention of n."""
        g, at = self._g, f"encoder.layers.{index}"
        parts = [self._tensors.linear(f"{at}.self_attn.{name}_proj") for name in "qkv"]
        joined = Affine(np.hstack([p.weight for p in parts]), np.hstack([p.bias for p in parts]))
        joined = self.reading(joined, f"{at}.layer_norm1")
        qkv = self._dense(int8.after_norm, g.normalise(x), joined)
        by_head = g("Transpose", g("Reshape", qkv, [-1, 3 * HEADS, HEAD_WIDTH]), perm=[1, 0, 2])
        q, k, v = g.several(3, "Split", by_head, num_outputs=3)
        scores = g("FusedMatMul", q, k, transB=1, alpha=HEAD_WIDTH**-0.5, domain=CONTRIB)
        if sizes:
            scores = g("Add", scores, g("Transpose", g("Log", sizes)))
        mixed = g("Transpose", g("MatMul", g("Softmax", scores), v), perm=[1, 0, 2])
        out = self.writing(self._tensors.linear(f"{at}.self_attn.out_proj"))
        change = self._dense(int8.around_zero, g("Reshape", mixed, [-1, WIDTH]), out)
        return g("Add", x, change), g("Slice", qkv, [WIDTH], [2 * WIDTH], [1])

    def feed_forward(self, index: int, x: str, widen_with: int8.Dense = int8.after_norm) -> str:
        at = f"encoder.layers.{index}"
        return self.mlp(x, f"{at}.layer_norm2", f"{at}.mlp", widen_with)

    def mlp(self, x: str, norm: str, name: str, widen_with: int8.Dense = int8.after_norm) -> str:
        g = self._g
        widen = self.reading(self._tensors.linear(f"{name}.fc1"), norm)
        hidden = g("Gelu", self._dense(widen_with, g.normalise(x), widen), approximate="tanh")
        narrow = self.writing(self._tensors.linear(f"{name}.fc2"))
        return g("Add", x, self._dense(int8.after_gelu, hidden, narrow))

    def _dense(self, in_int8: int8.Dense, x: str, layer: Affine) -> str:
        return in_int8(self._g, x, layer) if self._quantised else self._g.affine(x, layer)
