"""Token merging: tokens that say the same thing go through the later layers as one."""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from lookalike.arrays import Floats
from lookalike.descriptors.semantic.graph import CONTRIB, Graph

# Whatever the picture, this model gathers its summary in the patches at these positions.
REGISTERS = (1, 13, 28, 41, 55, 153, 167)


@dataclass(frozen=True)
class Tokens:
    """Names of the values (count, width), and of how many patches each stands for (count, 1)."""

    values: str
    sizes: str
    count: int


def merge(g: Graph, tokens: Tokens, keys: str, importance: Floats, keep: int) -> Tokens:
    """Reduce the tokens to `keep`. The registers lead, and are left alone.

    After Bolya et al., "Token Merging: Your ViT But Faster" (2023), with Ward's criterion:
    joining i and j costs (1 - cos(key_i, key_j)) / (1 / w_i + 1 / w_j), where
    w = size * exp(normalised token @ importance) predicts how much the final vector depends on a
    token. Those that would cost most to join to a weightier one stay, and the others each join
    the cheapest of them. A group becomes its weighted mean, at its members' mean length.
    """
    count, kept = tokens.count - len(REGISTERS), keep - len(REGISTERS)
    (registers, x), (register_sizes, sizes), (_, keys) = (
        g.several(2, "Split", name, [len(REGISTERS), count])
        for name in (tokens.values, tokens.sizes, keys)
    )
    salience = g("Exp", g("MatMul", g.normalise(x), importance[:, None]))
    weights = g("Mul", sizes, salience)
    keys = g("Div", keys, _lengths(g, keys))
    distances = g("Sub", 1.0, g("FusedMatMul", keys, keys, transB=1, domain=CONTRIB))
    # Below any rounding error, so that a token which stays is always in its own group.
    distances = g("Sub", distances, np.eye(count, dtype=np.float32))
    ease = g("Reciprocal", weights)
    costs = g("Div", distances, g("Add", ease, g("Transpose", ease)))

    lighter = g("LessOrEqual", g("Transpose", weights), weights)
    barred = g("Mul", g("Cast", lighter, to=TensorProto.FLOAT), 1e30)
    cheapest = g("ReduceMin", g("Add", costs, barred), [1], keepdims=0)
    _, staying = g.several(2, "TopK", cheapest, [kept])
    group = g("ArgMin", g("Gather", costs, staying), axis=0)

    members = g("Cast", g("Equal", group, np.arange(kept)[:, None]), to=TensorProto.FLOAT)
    votes = g("Mul", sizes, g("Sqrt", salience))
    shares = g("Div", g("Mul", members, g("Transpose", votes)), g("MatMul", members, votes))
    means = g("MatMul", shares, x)
    stretch = g("Div", g("MatMul", shares, _lengths(g, x)), _lengths(g, means))
    return Tokens(
        g("Concat", registers, g("Mul", means, stretch), axis=0),
        g("Concat", register_sizes, g("MatMul", members, sizes), axis=0),
        keep,
    )


def _lengths(g: Graph, x: str) -> str:
    return g("Sqrt", g("ReduceSum", g("Mul", x, x), [1]))  # quicker than ReduceL2
