"""The two towers as ONNX graphs, written straight from the weights."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from onnx import ModelProto, TensorProto

from lookalike.descriptors.semantic import int8
from lookalike.descriptors.semantic.checkpoint import (
    HEADS,
    LAYERS,
    PATCH,
    SIDE,
    TEXT_LENGTH,
    WIDTH,
    Affine,
    Tensors,
)
from lookalike.descriptors.semantic.encoder import HEAD_WIDTH, Encoder, spreading_rotation
from lookalike.descriptors.semantic.graph import Graph
from lookalike.descriptors.semantic.merging import REGISTERS, Tokens, merge, merge_twins
from lookalike.descriptors.semantic.narrowing import drawn_pictures, narrow
from lookalike.descriptors.sessions import open_session

GRID = SIDE // PATCH
CALIBRATION = Path(__file__).with_name("calibration.npz")

# For each layer that merges after its attention: the tokens left, and the dearest join allowed,
# the median of what photos need for that count. The same on every machine, or vectors would differ.
SCHEDULE = {
    2: (188, 0.054),
    3: (164, 0.030),
    4: (140, 0.036),
    5: (116, 0.052),
    6: (100, 0.017),
    7: (88, 0.018),
    8: (76, 0.042),
    9: (68, 0.035),
    10: (64, 0.010),
    11: (60, 0.011),
}
_FIRST_MLP_RANK = 432
_DRAWN_PICTURES = 32
# By this layer a text's meaning has moved into the padding, and many tokens have become alike.
_TWINS_AT = 1


def vision(
    weights: Path, quantised: bool, schedule: Mapping[int, tuple[int, float]] = SCHEDULE
) -> ModelProto:
    """RGB bytes (224, 224, 3) -> (1, width)."""
    g, tensors = Graph(), Tensors(weights, "vision")
    encoder = Encoder(g, tensors, quantised)
    with np.load(CALIBRATION) as calibration:
        importance = calibration["importance"] @ encoder.rotation
    tokens, merged = Tokens.single(g, _embed_patches(g, tensors, encoder), GRID**2), False
    for index in range(LAYERS):
        x, keys = encoder.attend(index, tokens.values, tokens.sizes if merged else None)
        tokens = Tokens(x, tokens.sizes)
        if index in schedule:
            tokens, merged = merge(g, tokens, keys, importance[index], *schedule[index]), True
        widen_with = int8.after_norm if index else partial(_widen_first, tensors)
        tokens = Tokens(encoder.feed_forward(index, tokens.values, widen_with), tokens.sizes)
    x = encoder.mlp(_pool(g, tensors, encoder, tokens), "head.layernorm", "head.mlp")
    return g.model(g("MatMul", x, encoder.rotation.T))


def text(weights: Path, quantised: bool) -> ModelProto:
    """Rows of the token table (64, width) -> (1, width)."""
    g, tensors = Graph(), Tensors(weights, "text")
    encoder = Encoder(g, tensors, quantised)
    x = g.input("input", np.float32, [TEXT_LENGTH, WIDTH])
    x = g("MatMul", g("Add", x, tensors["embeddings.position_embedding.weight"]), encoder.rotation)
    # Only the last token is read. It goes first, where merging leaves it.
    tokens = Tokens.single(g, g("Gather", x, np.arange(-1, TEXT_LENGTH - 1)), TEXT_LENGTH)
    for index in range(LAYERS):
        x, keys = encoder.attend(index, tokens.values, tokens.sizes if index > _TWINS_AT else None)
        tokens = Tokens(g("Gather", x, [0]) if index == LAYERS - 1 else x, tokens.sizes)
        if index == _TWINS_AT:
            tokens = merge_twins(g, tokens, keys)
        tokens = Tokens(encoder.feed_forward(index, tokens.values), tokens.sizes)
    head = encoder.reading(tensors.linear("head"), "final_layer_norm")
    return g.model(g.affine(g.normalise(tokens.values), head))


def _widen_first(tensors: Tensors, g: Graph, x: str, layer: Affine) -> str:
    """The first MLP reads faint detail that 8 bits would drown. Its inputs are still little more
    than patches, so they can be narrowed first, in fp32."""
    start = Graph()
    encoder = Encoder(start, tensors, quantised=False)
    attended, _ = encoder.attend(0, _embed_patches(start, tensors, encoder))
    session = open_session(start.model(start.normalise(attended)).SerializeToString(), threads=1)
    inputs = [session.run(None, {"input": it})[0] for it in drawn_pictures(_DRAWN_PICTURES)]
    first, second = narrow(layer, np.vstack(inputs), spreading_rotation(_FIRST_MLP_RANK))
    return int8.around_zero(g, g.affine(x, first), second)


def _embed_patches(g: Graph, tensors: Tensors, encoder: Encoder) -> str:
    """-> (196, width), the registers first."""
    order = [*REGISTERS, *(index for index in range(GRID**2) if index not in REGISTERS)]
    x = g("Reshape", g.input("input", np.uint8, [SIDE, SIDE, 3]), [GRID, PATCH, GRID, PATCH * 3])
    x = g("Reshape", g("Transpose", x, perm=[0, 2, 1, 3]), [GRID**2, -1])
    x = g("Sub", g("Cast", g("Gather", x, order), to=TensorProto.FLOAT), 127.5)
    kernel = tensors["embeddings.patch_embedding.weight"].transpose(2, 3, 1, 0).reshape(-1, WIDTH)
    positions = tensors["embeddings.position_embedding.weight"][order]
    bias = tensors["embeddings.patch_embedding.bias"] + positions
    return g.affine(x, encoder.writing(Affine(kernel / 127.5, bias)))


def _pool(g: Graph, tensors: Tensors, encoder: Encoder, tokens: Tokens) -> str:
    """Attention from one fixed query, which folds into the keys; values come after the mean."""
    matrices = np.split(tensors["head.attention.in_proj_weight"], 3)
    biases = np.split(tensors["head.attention.in_proj_bias"], 3)
    q, k, v = (Affine(matrix.T, bias) for matrix, bias in zip(matrices, biases, strict=True))
    k, v = (encoder.reading(layer, "post_layernorm") for layer in (k, v))
    query = (tensors["head.probe"].ravel() @ q.weight + q.bias) * HEAD_WIDTH**-0.5
    scoring = (k.weight * query).reshape(WIDTH, HEADS, HEAD_WIDTH).sum(axis=2)

    x = g.normalise(tokens.values)
    scores = g("Transpose", g("Add", g("MatMul", x, scoring), g("Log", tokens.sizes)))
    means = g("Unsqueeze", g("MatMul", g("Softmax", scores), x), [1])
    values = g("MatMul", means, v.weight.reshape(WIDTH, HEADS, HEAD_WIDTH).transpose(1, 0, 2))
    out = encoder.writing(tensors.linear("head.attention.out_proj"))
    return g.affine(g("Add", g("Reshape", values, [1, WIDTH]), v.bias), out)
