"""The two towers as ONNX graphs, written straight from the weights."""

from collections.abc import Sequence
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
from lookalike.descriptors.semantic.encoder import HEAD_WIDTH, Encoder
from lookalike.descriptors.semantic.graph import Graph
from lookalike.descriptors.semantic.merging import REGISTERS, Tokens, merge

GRID = SIDE // PATCH
CALIBRATION = Path(__file__).with_name("calibration.npz")

# Tokens left after each layer's attention. The same on every machine, or vectors would differ.
SCHEDULE = (196, 196, 188, 164, 140, 116, 100, 88, 76, 68, 64, 60)


def vision(weights: Path, quantised: bool, schedule: Sequence[int] = SCHEDULE) -> ModelProto:
    """RGB bytes (224, 224, 3) -> (1, width)."""
    g, tensors = Graph(), Tensors(weights, "vision")
    encoder = Encoder(g, tensors, quantised)
    with np.load(CALIBRATION) as calibration:
        importance = calibration["importance"] @ encoder.rotation
    ones = g("Identity", np.ones((GRID**2, 1), np.float32))
    tokens = Tokens(_embed_patches(g, tensors, encoder), ones, GRID**2)
    for index, keep in enumerate(schedule):
        merged = tokens.count < GRID**2
        x, keys = encoder.attend(index, tokens.values, tokens.sizes if merged else None)
        tokens = Tokens(x, tokens.sizes, tokens.count)
        if keep < tokens.count:
            tokens = merge(g, tokens, keys, importance[index], keep)
        # The first MLP reads faint detail that 8 bits would drown.
        x = encoder.feed_forward(index, tokens.values, int8.after_norm if index else Graph.affine)
        tokens = Tokens(x, tokens.sizes, keep)
    x = encoder.mlp(_pool(g, tensors, encoder, tokens), "head.layernorm", "head.mlp")
    return g.model(g("MatMul", x, encoder.rotation.T))


def text(weights: Path, quantised: bool) -> ModelProto:
    """Rows of the token table (64, width) -> (1, width)."""
    g, tensors = Graph(), Tensors(weights, "text")
    encoder = Encoder(g, tensors, quantised)
    x = g.input("input", np.float32, [TEXT_LENGTH, WIDTH])
    x = g("MatMul", g("Add", x, tensors["embeddings.position_embedding.weight"]), encoder.rotation)
    for index in range(LAYERS):
        x, _ = encoder.attend(index, x)
        if index == LAYERS - 1:
            x = g("Gather", x, [-1])  # only the last token is read
        x = encoder.feed_forward(index, x)
    head = encoder.reading(tensors.linear("head"), "final_layer_norm")
    return g.model(g.affine(g.normalise(x), head))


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
