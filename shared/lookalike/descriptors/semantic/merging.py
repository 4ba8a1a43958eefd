"""Token merging: tokens that say the same thing go through the later layers as one."""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from lookalike.arrays import Floats
from lookalike.descriptors.semantic.graph import CONTRIB, Graph

# Whatever the picture, this model gathers its summary in the patches at these positions.
REGISTERS = (1, 13, 28, 41, 55, 153, 167)
_TWIN_COSINE = 0.95
_END = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Tokens:
    """Names of the values (count, width), and of how many tokens each stands for (count, 1)."""

    values: str
    sizes: str

    @classmethod
    def single(cls, g: Graph, values: str, count: int) -> Tokens:
        return cls(values, g("Identity", np.ones((count, 1), np.float32)))


def merge(
    g: Graph, tokens: Tokens, keys: str, importance: Floats, keep: int, dearest: float
) -> Tokens:
    """Reduce a picture's tokens to `keep`, but join none at a cost above `dearest`.

    After Bolya et al., "Token Merging: Your ViT But Faster" (2023), with Ward's criterion:
    joining i and j costs (1 - cos(key_i, key_j)) / (1 / w_i + 1 / w_j), where
    w = size * exp(normalised token @ importance) predicts how much the final vector depends on a
    token. Those that would cost most to join to a weightier one stay, and the others each join
    the cheapest of them. The registers lead, and are left alone.
    """
    names = (tokens.values, tokens.sizes, keys)
    registers, register_sizes = (g("Slice", name, [0], [len(REGISTERS)]) for name in names[:2])
    x, sizes, keys = (g("Slice", name, [len(REGISTERS)], [_END]) for name in names)
    salience = g("Exp", g("MatMul", g.normalise(x), importance[:, None]))
    weights = g("Mul", sizes, salience)
    distances = g("Sub", 1.0, _cosines(g, keys))
    # Below any rounding error, so that a token which stays is always in its own group.
    distances = g("Sub", distances, g("EyeLike", distances))
    ease = g("Reciprocal", weights)
    costs = g("Div", distances, g("Add", ease, g("Transpose", ease)))

    lighter = g("LessOrEqual", g("Transpose", weights), weights)
    barred = g("Mul", g("Cast", lighter, to=TensorProto.FLOAT), 1e30)
    cheapest = g("ReduceMin", g("Add", costs, barred), [1], keepdims=0)
    too_dear = g("ReduceSum", g("Cast", g("Greater", cheapest, dearest), to=TensorProto.INT64))
    _, staying = g.several(2, "TopK", cheapest, g("Max", too_dear, [keep - len(REGISTERS)]))
    leaders = g("Gather", staying, g("ArgMin", g("Gather", costs, staying), axis=0))

    votes = g("Mul", sizes, g("Sqrt", salience))
    joined = _join(g, Tokens(x, sizes), votes, leaders, staying)
    return Tokens(
        g("Concat", registers, joined.values, axis=0),
        g("Concat", register_sizes, joined.sizes, axis=0),
    )


def merge_twins(g: Graph, tokens: Tokens, keys: str) -> Tokens:
    """Join each token to the first whose key is nearly its own. The first token stays first."""
    twins = g("Cast", g("Greater", _cosines(g, keys), _TWIN_COSINE), to=TensorProto.FLOAT)
    leaders = g("ArgMax", twins, axis=0)
    return _join(g, tokens, tokens.sizes, leaders, g("Unique", leaders))


def _join(g: Graph, tokens: Tokens, votes: str, leaders: str, staying: str) -> Tokens:
    """`leaders` (1, count) has one of `staying` for each token. Those with the same one become
    their mean, weighted by `votes`, at their mean length."""
    members = g("Cast", g("Equal", leaders, g("Unsqueeze", staying, [1])), to=TensorProto.FLOAT)
    shares = g("Div", g("Mul", members, g("Transpose", votes)), g("MatMul", members, votes))
    means = g("MatMul", shares, tokens.values)
    stretch = g("Div", g("MatMul", shares, _lengths(g, tokens.values)), _lengths(g, means))
    return Tokens(g("Mul", means, stretch), g("MatMul", members, tokens.sizes))


def _cosines(g: Graph, x: str) -> str:
    x = g("Div", x, _lengths(g, x))
    return g("FusedMatMul", x, x, transB=1, domain=CONTRIB)


def _lengths(g: Graph, x: str) -> str:
    return g("Sqrt", g("ReduceSum", g("Mul", x, x), [1]))  # quicker than ReduceL2
